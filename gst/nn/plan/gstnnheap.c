/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The largest block goes first, each into the lowest gap that fits. That is not
 * optimal, but it comes close for networks, which have few branches. */
#include <gst/nn/plan/gstnnheap.h>

#include <gst/gst.h>

/* Each block is compared with all that are placed. To keep the time linear, a
 * long network is placed in rounds of this many successive blocks. */
#define ROUND_LENGTH 1024

static gint
compare_starts (gconstpointer a, gconstpointer b)
{
  guint first = (*(GstNnBlock *const *) a)->first;
  guint second = (*(GstNnBlock *const *) b)->first;

  return (first > second) - (first < second);
}

static gint
compare_sizes (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(GstNnBlock *const *) a)->size;
  gint64 second = (*(GstNnBlock *const *) b)->size;

  return (first < second) - (first > second);
}

static gint64
get_end (const GstNnBlock *block)
{
  return block->offset +
      GST_ROUND_UP_N (block->size, (gint64) GST_NN_ALIGNMENT);
}

/* @placed is sorted by offset, and stays so. */
static void
place (GPtrArray *placed, GstNnBlock *block)
{
  gint position = 0;

  block->offset = 0;
  for (guint i = 0; i < placed->len; i++) {
    const GstNnBlock *other = placed->pdata[i];

    if (other->first <= block->last && block->first <= other->last &&
        other->offset < get_end (block))
      block->offset = MAX (block->offset, get_end (other));
    if (other->offset <= block->offset)
      position = (gint) i + 1;
  }
  g_ptr_array_insert (placed, position, block);
}

static void
forget_before (GPtrArray *placed, guint stage)
{
  guint count = 0;

  for (guint i = 0; i < placed->len; i++) {
    if (((GstNnBlock *) placed->pdata[i])->last >= stage)
      placed->pdata[count++] = placed->pdata[i];
  }
  g_ptr_array_set_size (placed, (gint) count);
}

gint64
gst_nn_heap_place (GstNnBlock *blocks, guint n_blocks)
{
  g_autoptr (GPtrArray) by_start = g_ptr_array_new ();
  g_autoptr (GPtrArray) placed = g_ptr_array_new ();
  gint64 heap_size = 0;

  for (guint i = 0; i < n_blocks; i++) {
    if (blocks[i].size > 0)
      g_ptr_array_add (by_start, &blocks[i]);
  }
  g_ptr_array_sort (by_start, compare_starts);

  for (guint start = 0; start < by_start->len; start += ROUND_LENGTH) {
    g_autoptr (GPtrArray) round = g_ptr_array_new ();

    forget_before (placed, ((GstNnBlock *) by_start->pdata[start])->first);
    for (guint i = start; i < MIN (start + ROUND_LENGTH, by_start->len); i++)
      g_ptr_array_add (round, by_start->pdata[i]);
    g_ptr_array_sort (round, compare_sizes);
    for (guint i = 0; i < round->len; i++) {
      place (placed, round->pdata[i]);
      heap_size = MAX (heap_size, get_end (round->pdata[i]));
    }
  }
  return heap_size;
}
