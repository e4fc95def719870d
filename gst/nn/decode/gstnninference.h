/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stream of frames through a real-valued network: it prepares each frame,
 * runs the model, and delivers tensors, a picture or results. */
#pragma once

#include <gst/nn/decode/gstnndecoder.h>
#include <gst/nn/run/gstnnmodel.h>

G_BEGIN_DECLS

typedef enum {
  GST_NN_DELIVER_RESULTS = 1 << 0, /* if the decoder has any */
  GST_NN_DELIVER_TENSORS = 1 << 1, /* each in one memory of the output */
  GST_NN_DELIVER_HOST_TENSORS = 1 << 2, /* in the readback */
  GST_NN_DELIVER_PICTURE = 1 << 3,
} GstNnDelivery;

typedef struct {
  GstNnDecoding decoding;
  guint n_outputs; /* the graph's own, without one that a decoder has added */
  GstNnDelivery delivery;
  GstNnConvention convention;
  /* For a picture: sample = output * deviation + mean. */
  GstNnConvention output_convention;
} GstNnInferenceSettings;

typedef struct _GstNnInference GstNnInference;

/* If the model takes pictures, their channels are neighbours in its heap. @out
 * is only read for a picture. */
GstNnInference *gst_nn_inference_new (GstNnModel *model,
    const GstNnInferenceSettings *settings, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error);
void gst_nn_inference_free (GstNnInference *self);

/* Submits the network for @part of @in. For video, @view becomes the rectangle
 * of the frame that the network's input covers. @readback is set if the host
 * has something to read. */
gboolean gst_nn_inference_queue (GstNnInference *self, GstCLQueue *queue,
    const GstCLFrame *in, const GstVideoRectangle *part, const GstCLFrame *out,
    GstNnBox *view, GstBuffer **readback, GError **error);

/* Any thread may call these two, with the bytes of a finished readback. A
 * negative threshold stands for the decoder's. */
void gst_nn_inference_decode (const GstNnInference *self, GBytes *readback,
    GstNnDecodeOptions options, GstNnFindings *findings);
GBytes *gst_nn_inference_get_tensor (
    const GstNnInference *self, GBytes *readback, guint output);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnInference, gst_nn_inference_free)

G_END_DECLS
