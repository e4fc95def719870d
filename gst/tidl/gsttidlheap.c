/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Largest first, each into the lowest gap that fits. That is not optimal, but
 * networks are nearly chains, for which it comes close. */
#include <gst/tidl/gsttidlheap.h>

#include <gst/gst.h>

static gint
compare_sizes (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(GstTidlBlock *const *) a)->size;
  gint64 second = (*(GstTidlBlock *const *) b)->size;

  return (first < second) - (first > second);
}

static gint64
get_end (const GstTidlBlock *block)
{
  return block->offset +
      GST_ROUND_UP_N (block->size, (gint64) GST_TIDL_HEAP_ALIGNMENT);
}

gint64
gst_tidl_heap_place (GstTidlBlock *blocks, guint n_blocks)
{
  g_autoptr (GPtrArray) by_size = g_ptr_array_new ();
  g_autoptr (GPtrArray) by_offset = g_ptr_array_new ();
  gint64 heap_size = 0;

  for (guint i = 0; i < n_blocks; i++) {
    if (blocks[i].size > 0)
      g_ptr_array_add (by_size, &blocks[i]);
  }
  g_ptr_array_sort (by_size, compare_sizes);

  for (guint i = 0; i < by_size->len; i++) {
    GstTidlBlock *block = by_size->pdata[i];
    gint position = 0;

    block->offset = 0;
    for (guint j = 0; j < by_offset->len; j++) {
      const GstTidlBlock *other = by_offset->pdata[j];

      if (other->first <= block->last && block->first <= other->last &&
          other->offset < get_end (block))
        block->offset = MAX (block->offset, get_end (other));
      if (other->offset <= block->offset)
        position = (gint) j + 1;
    }
    g_ptr_array_insert (by_offset, position, block);
    heap_size = MAX (heap_size, get_end (block));
  }
  return heap_size;
}
