/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes a model from its files to a device. Its outputs are known only once its
 * input has a shape, which may come from the stream. */
#pragma once

#include <gst/nn/decode/gstnndecoder.h>
#include <gst/nn/onnx/gstonnxfile.h>
#include <gst/nn/run/gstnnmodel.h>

G_BEGIN_DECLS

typedef struct {
  gchar *name;
  GstNnType type;
  GstNnShape shape;
} GstOnnxPort;

/* What the model is for one shape of input. */
typedef struct {
  GstNnShape shape;
  GArray *outputs; /* GstOnnxPort */
  /* Where no decoder could be chosen, this has `none` and the error says why.
   */
  GstNnDecoding decoding;
  GError *undecodable;

  /*< private >*/
  GstNnGraph *graph; /* until it is compiled */
  GstNnModel *model; /* from then on */
} GstOnnxVariant;

typedef struct {
  GstOnnxPort input; /* with -1 for a free size */
  /* This has no channels if the model takes no video, and -1 for a free side.
   */
  GstNnPicture picture;
  GStrv names; /* of the classes, or NULL */
  GKeyFile *info;
  /* The latest. Before any caps it may be a trial at a usual size, or NULL. */
  GstOnnxVariant *variant;

  /*< private >*/
  gchar *path, *identity;
  GstNnDecoderId decoder;
} GstOnnxSetup;

/* @width and @height fix the free sides of a picture, unless they are 0. */
GstOnnxSetup *gst_onnx_setup_new (const gchar *path, GstNnDecoderId decoder,
    guint width, guint height, GError **error);
void gst_onnx_setup_free (GstOnnxSetup *setup);

/* Makes the variant suit the frames of @in. */
gboolean gst_onnx_setup_adapt (
    GstOnnxSetup *setup, const GstCLFrameInfo *in, GError **error);

/* Returns the variant's model, which the setup keeps. It is shared with any
 * other setup of the same file on @context. */
GstNnModel *gst_onnx_setup_get_model (
    GstOnnxSetup *setup, GstCLContext *context, GError **error);

/* Gives the dimensions of caps for @shape. The last holds all outer axes. */
void gst_onnx_shape_to_dimensions (const GstNnShape *shape, guint *dimensions);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOnnxSetup, gst_onnx_setup_free)

G_END_DECLS
