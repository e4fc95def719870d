/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The passes that fit a graph to a GPU, after its layouts are chosen. */
#pragma once

#include <gst/nn/plan/gstnnplan.h>

G_BEGIN_DECLS

/* Replaces the layers that the GPU's own kernels run by joints. One joint takes
 * several layers where it can, since launches cost more than small layers. The
 * graph must be pruned afterwards. */
void gst_nn_pass_join (GstNnGraph *graph, const GstNnSchedule *schedule);

/* Stores as halves the tensors that only joints read and write. The graph's
 * inputs and outputs stay floats. */
void gst_nn_pass_narrow (GstNnGraph *graph);

G_END_DECLS
