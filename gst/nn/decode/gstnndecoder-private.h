/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For the files that define decoders. */
#pragma once

#include <gst/nn/decode/gstnndecoder.h>

G_BEGIN_DECLS

#define GST_NN_UNIT_RANGE .deviations = { 255, 255, 255 }
#define GST_NN_BYTE_RANGE .deviations = { 1, 1, 1 }
#define GST_NN_IMAGENET_RANGE \
  .means = { 123.675, 116.28, 103.53 }, .deviations = { 58.395, 57.12, 57.375 }

extern const GstNnDecoder gst_nn_decoder_classification;
extern const GstNnDecoder gst_nn_decoder_segmentation;
extern const GstNnDecoder gst_nn_decoder_picture;
extern const GstNnDecoder gst_nn_decoder_yolo;
extern const GstNnDecoder gst_nn_decoder_yolox;
extern const GstNnDecoder gst_nn_decoder_yunet;
extern const GstNnDecoder gst_nn_decoder_boxes_scores;

static inline GstNnTensor *
gst_nn_get_output (const GstNnGraph *graph, guint index)
{
  return g_ptr_array_index (graph->outputs, index);
}

G_END_DECLS
