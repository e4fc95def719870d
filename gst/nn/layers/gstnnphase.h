/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the methods of a convolution share.
 *
 * A transposed convolution runs as several ordinary ones, called phases. Each
 * writes the outputs that have the same remainder by the stride, and uses only
 * the taps that reach them. Any other convolution is one phase. */
#pragma once

#include <gst/nn/layers/gstnnwindow.h>

G_BEGIN_DECLS

/* Along one axis, a phase's tap i is the layer's tap first + i * spacing. */
typedef struct {
  gint first, spacing;
} GstNnTaps;

typedef struct {
  const GstNnLayer *layer;
  /* This lacks the filters and the work units. A depthwise convolution has one
   * group with a depth of 1. A phase that no tap reaches has no rows of taps.
   */
  NnWindow window;
  GstNnTaps x, y;
} GstNnPhase;

typedef void (*GstNnPhaseFunc) (GstNnPlan *plan, GstNnPhase *phase);

/* Adds the layer's biases and slopes to the weights, and returns its phases. */
GArray *gst_nn_phases_list (
    GstNnPlan *plan, const GstNnLayer *layer, gint scratch);
/* Does that, and calls @emit for each phase. */
void gst_nn_phases_emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch,
    GstNnPhaseFunc emit);

/* Writes the filter of an output channel as [y][x][depth], with the scale of
 * any fused normalisation. Successive terms go @stride floats apart. */
void gst_nn_phase_read_filter (
    const GstNnPhase *phase, gint64 channel, gfloat *terms, gint64 stride);

/* Adds the filters to the weights in blocks of NN_BLOCK, and returns the
 * phase's window, which then points to them. */
NnWindow *gst_nn_phase_pack_blocks (GstNnPlan *plan, GstNnPhase *phase);

G_END_DECLS
