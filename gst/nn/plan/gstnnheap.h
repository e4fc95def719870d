/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places blocks in one heap, sharing space between those that are never in use
 * together. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* This is a cache line of a GPU, and enough for any vector. */
#define GST_NN_ALIGNMENT 128

typedef struct {
  gint64 size; /* 0 for a block that is not needed */
  guint first, last; /* the stages that use it, both included */
  gint64 offset; /* the result */
} GstNnBlock;

/* Returns the size of the heap, which is a multiple of the alignment. */
gint64 gst_nn_heap_place (GstNnBlock *blocks, guint n_blocks);

G_END_DECLS
