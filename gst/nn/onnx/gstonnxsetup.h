/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a model from its files to a device. Its outputs are known only once its
 * input has a shape, which may come from the stream. */
#pragma once

#include <gst/nn/decode/gstnninference.h>
#include <gst/nn/onnx/gstonnxsource.h>

G_BEGIN_DECLS

typedef struct {
  gchar *name;
  GstNnType type;
  GstNnShape shape;
} GstOnnxPort;

/* What the model is for one shape of input. Setups share it. */
typedef struct {
  GstNnShared shared;
  GstNnShape shape;
  GArray *outputs; /* GstOnnxPort */
  /* Where no decoder could be chosen, this has `none` and the error says why.
   */
  GstNnDecoding decoding;
  GError *undecodable;

  /*< private >*/
  GstNnGraph *graph; /* until it is compiled */
} GstOnnxVariant;

typedef struct {
  GstOnnxInput input;
  /* This has no channels if the model takes no video, and -1 for a free side.
   */
  GstNnPicture picture;
  const gchar *const *names; /* of the classes, or NULL */
  GKeyFile *info;
  /* The latest. Before any caps it may be a trial at a usual size, or NULL. */
  GstOnnxVariant *variant;

  /*< private >*/
  GstOnnxSource *source;
  GstNnFamily *family; /* of the variant, once it is asked for */
  GstNnDecoderId decoder;
} GstOnnxSetup;

/* @width and @height fix the free sides of a picture, unless they are 0. */
GstOnnxSetup *gst_onnx_setup_new (const gchar *path, GstNnDecoderId decoder,
    guint width, guint height, GError **error);
void gst_onnx_setup_free (GstOnnxSetup *setup);

/* Makes the variant suit the frames of @in. */
gboolean gst_onnx_setup_adapt (
    GstOnnxSetup *setup, const GstCLFrameInfo *in, GError **error);

/* Returns the variant's models, which the setup keeps. They are shared with any
 * other setup of the same files on @context. @is_half allows 16-bit floats. */
GstNnFamily *gst_onnx_setup_get_family (GstOnnxSetup *setup,
    GstCLContext *context, gboolean is_half, GError **error);

/* Gives the dimensions of caps for @shape. The last holds all outer axes. */
void gst_onnx_shape_to_dimensions (const GstNnShape *shape, guint *dimensions);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOnnxSetup, gst_onnx_setup_free)

G_END_DECLS
