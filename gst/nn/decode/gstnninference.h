/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream of frames through a real-valued network: it prepares each frame,
 * runs the model, and delivers tensors, a picture or results. */
#pragma once

#include <gst/nn/decode/gstnnengine.h>
#include <gst/nn/run/gstnnbatch.h>

G_BEGIN_DECLS

typedef struct {
  GstNnEngineSettings engine; /* its input's type follows from the frames */
  GstNnConvention convention;
  /* For a picture: sample = output * deviation + mean. */
  GstNnConvention output_convention;
} GstNnInferenceSettings;

/* A model, and the way to make the same for several frames. Its maker extends
 * this with what that needs. */
typedef struct _GstNnFamily GstNnFamily;
struct _GstNnFamily {
  GstNnShared shared;
  /* If it takes pictures, their channels are neighbours in its heap. */
  GstNnModel *model;
  /* Any thread may call this. */
  GstNnModel *(*widen) (GstNnFamily *family, guint n_frames, GError **error);
};

typedef struct _GstNnInference GstNnInference;

/* @out is only read for a picture. */
GstNnInference *gst_nn_inference_new (GstNnFamily *family,
    const GstNnInferenceSettings *settings, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error);
void gst_nn_inference_free (GstNnInference *self);

/* Returns what runs the stream's requests. It lasts as long as @self. */
GstNnMember *gst_nn_inference_get_member (GstNnInference *self);

/* Waits for a launched request. Any thread may call this. A negative threshold
 * stands for the decoder's. */
gboolean gst_nn_inference_decode (const GstNnInference *self,
    const GstNnRequest *request, GstNnDecodeOptions options,
    GstNnFindings *findings, GError **error);
/* For a request whose outcome has been awaited. */
GBytes *gst_nn_inference_get_tensor (
    const GstNnInference *self, const GstNnRequest *request, guint output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnInference, gst_nn_inference_free)

G_END_DECLS
