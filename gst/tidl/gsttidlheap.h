/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Places buffers in one heap, sharing space between those that are never in
 * use together. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A cache line of a GPU, and enough for any vector. */
#define GST_TIDL_HEAP_ALIGNMENT 128

typedef struct {
  gint64 size;
  guint first, last; /* the stages that use it, both included */
  gint64 offset; /* the result */
} GstTidlBlock;

/* Gives the size of the heap, which is a multiple of the alignment. */
gint64 gst_tidl_heap_place (GstTidlBlock *blocks, guint n_blocks);

G_END_DECLS
