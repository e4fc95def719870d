/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclregionsop.h"

#include "gstclmask.h"

#include <gst/ops/readback/gstclreadback.h>
#include <stdlib.h>

#include "kernels/measure/regions.cl.h"

#define GPU_GROUP (GPU_TILE_WORDS * TILE_ROWS)

enum {
  LABEL,
  JOIN,
  GATHER,
  LIST,
  CHOOSE,
  N_KERNELS
};

struct _GstCLRegionsOp {
  GstCLContext *context;
  GstCLMask mask;
  GstCLGridKernel kernels[N_KERNELS];
  GstMemory *parents, *extents, *roots, *census, *list;
  /* No mask of this size has more regions. */
  guint most_regions;

  /* Each of its buffers holds @capacity regions. */
  GstCLReadbacks *pool;
  guint capacity;
};

GstCLRegionsOp *
gst_cl_regions_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  static const gchar *const names[] = { "label_tiles", "join_tiles",
    "gather_tiles", "list_regions", "choose_regions" };
  g_autoptr (GstCLRegionsOp) op = g_new0 (GstCLRegionsOp, 1);
  g_autoptr (GString) source = g_string_new (regions_cl);

  op->context = context;
  op->most_regions =
      gst_cl_divide_up (info->width, 2) * gst_cl_divide_up (info->height, 2);
  if (!gst_cl_mask_init (&op->mask, context, info, error))
    return NULL;

  gdouble words = (gdouble) op->mask.words * op->mask.height;
  const struct {
    GstMemory **memory;
    gdouble size;
  } scratch[] = {
    { &op->extents, words * RUNS_PER_WORD * sizeof (Extent) },
    { &op->parents, words * RUNS_PER_WORD * sizeof (cl_uint) },
    { &op->roots, words * sizeof (cl_ushort) },
    { &op->list, (gdouble) op->most_regions * sizeof (cl_uint2) },
    { &op->census, sizeof (Census) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (scratch); i++) {
    *scratch[i].memory = gst_cl_scratch_new (
        context, scratch[i].size, "The search for regions", error);
    if (!*scratch[i].memory)
      return NULL;
  }
  for (guint i = 0; i < N_KERNELS; i++) {
    if (!gst_cl_grid_kernel_init (&op->kernels[i], context, source, names[i],
            i == CHOOSE ? MAX_GROUP : GPU_GROUP, error))
      return NULL;
  }
  return g_steal_pointer (&op);
}

void
gst_cl_regions_op_free (GstCLRegionsOp *op)
{
  gst_cl_mask_clear (&op->mask);
  for (guint i = 0; i < N_KERNELS; i++)
    gst_cl_grid_kernel_clear (&op->kernels[i]);
  g_clear_pointer (&op->parents, gst_memory_unref);
  g_clear_pointer (&op->extents, gst_memory_unref);
  g_clear_pointer (&op->roots, gst_memory_unref);
  g_clear_pointer (&op->census, gst_memory_unref);
  g_clear_pointer (&op->list, gst_memory_unref);
  g_clear_pointer (&op->pool, gst_cl_readbacks_free);
  g_free (op);
}

static GstCLRange
get_range (const GstCLRegionsOp *op, guint index)
{
  const GstCLGridKernel *kernel = &op->kernels[index];
  gsize words = op->mask.words;
  gsize bands = gst_cl_divide_up (op->mask.height, TILE_ROWS);
  gsize groups = bands;

  if (index == CHOOSE)
    groups = 1;
  else if (index == LABEL)
    groups *= gst_cl_divide_up (
        words, kernel->is_gpu ? GPU_TILE_WORDS : CPU_TILE_WORDS);
  else if (kernel->is_gpu)
    groups = gst_cl_divide_up (words * op->mask.height, kernel->group);
  return gst_cl_grid_kernel_groups (kernel, groups);
}

static gboolean
launch_all (GstCLRegionsOp *op, GstCLQueue *queue, guint min_area,
    GstMemory *results, GError **error)
{
  GstCLRange ranges[N_KERNELS];

  for (guint i = 0; i < N_KERNELS; i++)
    ranges[i] = get_range (op, i);

#define LAUNCH(index, ...) \
  GST_CL_LAUNCH (queue, op->kernels[index].kernel, &ranges[index], error, \
      GST_CL_ARG_VALUE (op->mask.words), GST_CL_ARG_VALUE (op->mask.height), \
      __VA_ARGS__)
  return LAUNCH (LABEL, GST_CL_ARG_IN (op->mask.bits),
             GST_CL_ARG_INOUT (op->parents), GST_CL_ARG_INOUT (op->extents),
             GST_CL_ARG_INOUT (op->roots), GST_CL_ARG_INOUT (op->census)) &&
      LAUNCH (JOIN, GST_CL_ARG_IN (op->mask.bits),
          GST_CL_ARG_INOUT (op->parents)) &&
      LAUNCH (GATHER, GST_CL_ARG_INOUT (op->parents),
          GST_CL_ARG_INOUT (op->extents), GST_CL_ARG_INOUT (op->roots)) &&
      LAUNCH (LIST, GST_CL_ARG_VALUE (min_area), GST_CL_ARG_IN (op->extents),
          GST_CL_ARG_IN (op->roots), GST_CL_ARG_INOUT (op->census),
          GST_CL_ARG_OUT (op->list)) &&
      LAUNCH (CHOOSE, GST_CL_ARG_VALUE (op->capacity),
          GST_CL_ARG_IN (op->extents), GST_CL_ARG_IN (op->census),
          GST_CL_ARG_IN (op->list), GST_CL_ARG_OUT (results));
}

GstBuffer *
gst_cl_regions_op_run (GstCLRegionsOp *op, GstCLQueue *queue,
    const GstCLFrame *frame, guint min_area, guint max_regions, GError **error)
{
  guint capacity = MIN (max_regions, op->most_regions);

  if (!op->pool || capacity != op->capacity) {
    g_clear_pointer (&op->pool, gst_cl_readbacks_free);
    op->capacity = capacity;
    op->pool = gst_cl_readbacks_new (
        op->context, sizeof (Census) + capacity * sizeof (Found), error);
  }

  g_autoptr (GstBuffer) results =
      op->pool ? gst_cl_readback_acquire (op->pool, error) : NULL;
  return results && gst_cl_mask_pack (&op->mask, queue, frame, error) &&
          launch_all (op, queue, min_area, gst_buffer_peek_memory (results, 0),
              error) &&
          gst_cl_readback_start (results, queue, error)
      ? g_steal_pointer (&results)
      : NULL;
}

static int
compare_found (const void *one, const void *other)
{
  const Found *a = one, *b = other;

  if (a->area != b->area)
    return a->area > b->area ? -1 : 1;
  return (a->run > b->run) - (a->run < b->run);
}

GArray *
gst_cl_regions_read (GstBuffer *results, guint *omitted, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_readback_await (results, error);
  gsize size;

  if (!bytes)
    return NULL;

  const Census *census = g_bytes_get_data (bytes, &size);
  guint count = MIN (census->count, (size - sizeof (Census)) / sizeof (Found));
  g_autofree Found *found = g_memdup2 (census + 1, count * sizeof (Found));
  GArray *regions =
      g_array_sized_new (FALSE, FALSE, sizeof (GstCLRegion), count);

  *omitted = census->count - count;
  if (count > 0)
    qsort (found, count, sizeof (Found), compare_found);
  for (const Found *f = found; regions->len < count; f++) {
    GstCLRegion region = { { (gint) f->left, (gint) f->top,
                               (gint) (f->right - f->left),
                               (gint) (f->bottom - f->top) },
      f->area };

    g_array_append_val (regions, region);
  }
  return regions;
}
