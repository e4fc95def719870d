/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an output's values mean. They cannot tell probabilities from logits,
 * which may lie from 0 to 1 as well, so this follows the layers that made them.
 */
#pragma once

#include <gst/nn/graph/gstnngraph.h>

G_BEGIN_DECLS

typedef struct {
  /* No value is negative or above this. It is infinite if that is unknown. Of
   * quantized values, it bounds the numbers that they stand for. */
  gdouble most;
  gboolean is_softmax;
  /* The layer that quantized them, unless they have been dequantized. */
  const GstNnLayer *quantizer;
} GstNnScores;

/* For a graph that no pass has changed. */
GstNnScores gst_nn_scores_describe (
    const GstNnGraph *graph, const GstNnTensor *tensor);

gboolean gst_nn_scores_are_probabilities (const GstNnScores *scores);

/* Whether the values are real, plain integers, or codes of one scale. */
gboolean gst_nn_scores_are_readable (const GstNnScores *scores);

/* For readable ones: returns @tensor, or adds a layer that dequantizes it. */
GstNnTensor *gst_nn_scores_dequantize (
    GstNnGraph *graph, GstNnTensor *tensor, GError **error);

G_END_DECLS
