/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which layer writes each tensor, and how many read it. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>

G_BEGIN_DECLS

typedef struct {
  GstNnLayer **writer; /* its place among the graph's layers, or NULL */
  guint n_readers; /* an output of the graph counts as one */
} GstNnUse;

/* Returns a new array by the tensors' indices. */
GstNnUse *gst_nn_uses_list (const GstNnGraph *graph);

/* Returns the layer that writes @tensor if it is of @kind, and else NULL. */
GstNnLayer *gst_nn_uses_find_writer (
    const GstNnUse *uses, const GstNnTensor *tensor, const GstNnKind *kind);

G_END_DECLS
