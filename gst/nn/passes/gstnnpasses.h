/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes rewrite a graph in place, and keep its results. Each takes time in
 * proportion to the graph's size. */
#pragma once

#include <gst/nn/run/gstnnmodel.h>

G_BEGIN_DECLS

#define GST_NN_MAX_OPERATIONS 0x1p40 /* for one frame */

/* Removes the layers and constants that no output depends on, and the NULL that
 * another pass leaves in place of a layer. Each layer gets its own stage. */
void gst_nn_pass_prune (GstNnGraph *graph);

/* The rest is for graphs of real-valued layers. */

/* Joins the functions that exporters spell as several operators. */
void gst_nn_pass_join_formulas (GstNnGraph *graph);

/* Folds into each convolution the padding before it, and the normalisation,
 * activation and residual after it. */
void gst_nn_pass_fuse (GstNnGraph *graph);

/* Chooses the strides of each tensor but the inputs. Slices, transposes and
 * most reshapes become views, and the inputs of most concats are computed in
 * their places. A copy is added where a layer needs another layout, and
 * for a constant output. */
void gst_nn_pass_choose_layouts (GstNnGraph *graph);

/* Takes @graph, runs all those and the schedule's own, and plans it. A graph
 * that needs too many operations is refused. */
GstNnPlan *gst_nn_passes_run (
    GstNnGraph *graph, const GstNnSchedule *schedule, GError **error);

/* Does that, and builds the plan. */
GstNnModel *gst_nn_compile (GstCLContext *context, GstNnGraph *graph,
    const GstNnSchedule *schedule, GError **error);

G_END_DECLS
