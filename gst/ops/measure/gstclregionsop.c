/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclregionsop.h"

#include "gstclmask.h"

#include <gst/ops/readback/gstclreadback.h>
#include <stdlib.h>

#include "kernels/measure/regions-cpu.cl.h"
#include "kernels/measure/regions-gpu.cl.h"
#include "kernels/measure/strips.cl.h"

#define GPU_GROUP (TILE_WORDS * TILE_STRIPS)
#define BANDS_PER_CORE 4
/* One work-item joins all the bands, so they are not made thinner than this. */
#define MIN_BAND_ROWS 16

/* A CPU has only the first two. */
enum {
  LABEL,
  JOIN,
  GATHER,
  LIST,
  CHOOSE,
  N_KERNELS
};

enum {
  NODES,
  BOUNDS,
  ROOTS,
  CANDIDATES,
  TOTALS,
  N_MEMORIES
};

struct _GstCLRegionsOp {
  GstCLContext *context;
  GstCLMask mask;
  GstCLGridKernel kernels[N_KERNELS];
  GstMemory *scratch[N_MEMORIES];
  /* No mask of this size has more regions. */
  guint most_regions;
  /* It is 0 on a GPU. */
  gint band_rows;

  /* Each of its buffers holds @capacity regions. */
  GstCLReadbacks *pool;
  guint capacity;
};

/* Builds the kernels that have @names, and makes the memories that have @sizes.
 */
static gboolean
prepare (GstCLRegionsOp *op, const gchar *text, const gchar *const *names,
    const gdouble *sizes, GError **error)
{
  g_autoptr (GString) source = g_string_append (g_string_new (strips_cl), text);

  for (guint i = 0; i < N_MEMORIES; i++) {
    if (sizes[i] > 0 &&
        !(op->scratch[i] = gst_cl_scratch_new (
              op->context, sizes[i], "The search for regions", error)))
      return FALSE;
  }
  for (guint i = 0; i < N_KERNELS && names[i]; i++) {
    if (!gst_cl_grid_kernel_init (&op->kernels[i], op->context, source,
            names[i], i == CHOOSE ? MAX_GROUP : GPU_GROUP, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
prepare_cpu (GstCLRegionsOp *op, GError **error)
{
  const gchar *const names[N_KERNELS] = { "label_bands", "join_bands" };
  guint bands =
      gst_cl_context_get_device (op->context)->compute_units * BANDS_PER_CORE;
  gdouble runs = op->most_regions;
  const gdouble sizes[N_MEMORIES] = { [NODES] = runs * sizeof (Node),
    [BOUNDS] = runs * sizeof (cl_uint4),
    [CANDIDATES] = runs * sizeof (cl_uint),
    [TOTALS] = (gdouble) bands * sizeof (Band) };

  op->band_rows = (gint) GST_ROUND_UP_2 (
      MAX (gst_cl_divide_up (op->mask.height, bands), MIN_BAND_ROWS));
  return prepare (op, regions_cpu_cl, names, sizes, error);
}

static gsize
count_pieces (const GstCLRegionsOp *op)
{
  return (gsize) op->mask.words * gst_cl_divide_up (op->mask.height, 2);
}

static gboolean
prepare_gpu (GstCLRegionsOp *op, GError **error)
{
  const gchar *const names[N_KERNELS] = { "label_tiles", "join_tiles",
    "gather_tiles", "list_regions", "choose_regions" };
  const gint runs_per_piece = RUNS_PER_PIECE;
  gdouble pieces = (gdouble) count_pieces (op);
  const gdouble sizes[N_MEMORIES] = {
    [NODES] = pieces * runs_per_piece * sizeof (cl_uint),
    [BOUNDS] = pieces * runs_per_piece * sizeof (Extent),
    [ROOTS] = pieces * sizeof (cl_ushort),
    [CANDIDATES] = (gdouble) op->most_regions * sizeof (cl_uint4),
    [TOTALS] = sizeof (Census),
  };

  return prepare (op, regions_gpu_cl, names, sizes, error);
}

GstCLRegionsOp *
gst_cl_regions_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  g_autoptr (GstCLRegionsOp) op = g_new0 (GstCLRegionsOp, 1);

  op->context = context;
  op->most_regions =
      gst_cl_divide_up (info->width, 2) * gst_cl_divide_up (info->height, 2);
  return gst_cl_mask_init (&op->mask, context, info, error) &&
          (op->mask.pack.is_gpu ? prepare_gpu : prepare_cpu) (op, error)
      ? g_steal_pointer (&op)
      : NULL;
}

void
gst_cl_regions_op_free (GstCLRegionsOp *op)
{
  gst_cl_mask_clear (&op->mask);
  for (guint i = 0; i < N_KERNELS; i++)
    gst_cl_grid_kernel_clear (&op->kernels[i]);
  for (guint i = 0; i < N_MEMORIES; i++)
    g_clear_pointer (&op->scratch[i], gst_memory_unref);
  g_clear_pointer (&op->pool, gst_cl_readbacks_free);
  g_free (op);
}

#define SCRATCH(index) GST_CL_ARG_INOUT (op->scratch[index])
#define LAUNCH(index, groups, ...) \
  GST_CL_LAUNCH (queue, op->kernels[index].kernel, \
      (GstCLRange[]){ \
          gst_cl_grid_kernel_groups (&op->kernels[index], groups) }, \
      error, GST_CL_ARG_VALUE (op->mask.words), \
      GST_CL_ARG_VALUE (op->mask.height), GST_CL_ARG_VALUE (op->mask.width), \
      __VA_ARGS__)

static gboolean
launch_cpu (GstCLRegionsOp *op, GstCLQueue *queue, guint min_area,
    GstMemory *results, GError **error)
{
#define SHARED_ARGS \
  GST_CL_ARG_VALUE (op->band_rows), GST_CL_ARG_VALUE (min_area), \
      GST_CL_ARG_IN (op->mask.bits), SCRATCH (NODES), SCRATCH (BOUNDS), \
      SCRATCH (CANDIDATES), SCRATCH (TOTALS)
  return LAUNCH (LABEL, gst_cl_divide_up (op->mask.height, op->band_rows),
             SHARED_ARGS) &&
      LAUNCH (JOIN, 1, SHARED_ARGS, GST_CL_ARG_VALUE (op->capacity),
          GST_CL_ARG_OUT (results));
}

static gboolean
launch_gpu (GstCLRegionsOp *op, GstCLQueue *queue, guint min_area,
    GstMemory *results, GError **error)
{
  gsize tiles = (gsize) gst_cl_divide_up (op->mask.words, TILE_WORDS) *
      gst_cl_divide_up (op->mask.height, 2 * TILE_STRIPS);

#define EACH_PIECE(index) \
  gst_cl_divide_up (count_pieces (op), op->kernels[index].group)
  return LAUNCH (LABEL, tiles, GST_CL_ARG_IN (op->mask.bits), SCRATCH (NODES),
             SCRATCH (BOUNDS), SCRATCH (ROOTS), SCRATCH (TOTALS)) &&
      LAUNCH (JOIN, EACH_PIECE (JOIN), GST_CL_ARG_IN (op->mask.bits),
          SCRATCH (NODES)) &&
      LAUNCH (GATHER, EACH_PIECE (GATHER), SCRATCH (NODES), SCRATCH (BOUNDS),
          SCRATCH (ROOTS)) &&
      LAUNCH (LIST, EACH_PIECE (LIST), GST_CL_ARG_VALUE (min_area),
          SCRATCH (BOUNDS), SCRATCH (ROOTS), SCRATCH (TOTALS),
          SCRATCH (CANDIDATES)) &&
      LAUNCH (CHOOSE, 1, GST_CL_ARG_VALUE (op->capacity), SCRATCH (BOUNDS),
          SCRATCH (TOTALS), SCRATCH (CANDIDATES), GST_CL_ARG_OUT (results));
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
          (op->band_rows ? launch_cpu : launch_gpu) (op, queue,
              MAX (min_area, 1), gst_buffer_peek_memory (results, 0), error) &&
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
  return (a->order > b->order) - (a->order < b->order);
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
