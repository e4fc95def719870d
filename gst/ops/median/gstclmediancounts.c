/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Large windows on a GPU; kernels/median/batch.cl and counts.cl explain the
 * method. */
#include "gstclmediantiles.h"

#include "kernels/median/batch.cl.h"
#include "kernels/median/counts-bytes.cl.h"
#include "kernels/median/counts-ranks.cl.h"
#include "kernels/median/counts-rows.cl.h"
#include "kernels/median/counts-write.cl.h"
#include "kernels/median/counts.cl.h"
#include "kernels/median/sort.cl.h"

#define GROUP 128
#define SORT_GROUP 256
#define BYTE_TILE_OUTPUTS 512
#define MAX_SHORT_ROW 127
/* A work-item counts a window's width before its first result, so a run is a
 * few radii long. find_ranks has one lane, and needs more runs to fill a GPU.
 */
#define RUN_RADII 4
#define MIN_RUN 128
#define MAX_RUN 256
#define RANK_RUNS_PER_RUN 4
/* Buckets are whole chunks of members. */
#define MAX_CHUNK 16
#define ALIGNMENT 128
/* Some drivers take no more groups along a launch's second dimension. */
#define MAX_BATCH_TILES 65535

/* A larger sorted tile spends less on its margins, but leaves fewer work-groups
 * and longer buckets to scan. More lanes shorten those. */
static const struct {
  gint max_radius;
  gint sorted_inputs;
  gint sorted_lanes;
} shapes[] = {
  { 36, 128, 4 },
  { 80, 256, 8 },
  { G_MAXINT, 512, 17 },
};

enum {
  LABEL_TILES,
  COUNT_COLUMNS,
  FIND_RANKS,
  COUNT_ROWS,
  WRITE_TILES,
  N_KERNELS
};

typedef struct {
  GstCLKernel *kernels[N_KERNELS];
  GstMemory **scratch;
  gboolean sorts;
  gint sort_group;
  gint tile_outputs;
  /* Tiles that the scratch has room for. */
  gint capacity;
  Batch batch;
} State;

static void
free_state (gpointer data)
{
  State *state = data;

  for (guint i = 0; i < N_KERNELS; i++)
    g_clear_pointer (&state->kernels[i], gst_cl_kernel_free);
  g_free (state);
}

static cl_int
take_bytes (gint *used, gint bytes)
{
  gint offset = *used;

  *used += GST_ROUND_UP_N (bytes, ALIGNMENT);
  return offset;
}

static void
shape_tiles (State *state, const GstCLMedianJob *job)
{
  Batch *batch = &state->batch;
  gint margin = 2 * job->pass.radius, zero_labels = job->ignore_zero ? 1 : 0;
  guint i = 0;

  while (job->pass.radius > shapes[i].max_radius)
    i++;
  if (state->sorts) {
    gint side = shapes[i].sorted_inputs;

    state->tile_outputs = side - margin;
    batch->columns = side;
    batch->lanes = shapes[i].sorted_lanes;
    batch->bucket_size =
        GST_ROUND_UP_N (GST_CL_DIVIDE_UP (side * side,
                            batch->lanes * LANE_LABELS + 1 - zero_labels),
            MAX_CHUNK);
  } else {
    state->tile_outputs = BYTE_TILE_OUTPUTS;
    batch->columns =
        gst_cl_median_tiling (&job->pass, state->tile_outputs).width + margin;
    batch->lanes = GST_CL_DIVIDE_UP (G_MAXUINT8, LANE_LABELS);
  }

  /* A field's tiles may be higher than the frame's. */
  GstCLMedianPass fields = job->pass;
  fields.row_step = 2;
  batch->blocks = GST_CL_DIVIDE_UP (
      MAX (gst_cl_median_tiling (&job->pass, state->tile_outputs).height,
          gst_cl_median_tiling (&fields, state->tile_outputs).height),
      BLOCK_ROWS);
}

static void
lay_out_scratch (State *state, const GstCLMedianJob *job)
{
  Batch *batch = &state->batch;
  gint side = batch->columns, margin = 2 * job->pass.radius;
  gint rows = batch->blocks * BLOCK_ROWS, used = 0, sorting = 0;

  take_bytes (&used,
      side * (MAX (rows + margin, state->sorts ? side : 0) + BLOCK_ROWS));
  if (state->sorts) {
    gint coordinate_size = side <= 128 ? 1 : 2;

    batch->members = take_bytes (&used, 2 * side * side * coordinate_size);
    batch->items = used;
    sorting =
        used + 2 * side * side * gst_cl_median_item_size (&job->sample, side);
  }
  batch->checkpoints =
      take_bytes (&used, batch->blocks * side * (batch->lanes + 1) * COUNTERS);
  batch->ranks = take_bytes (&used,
      job->ignore_zero ? rows * (side - margin) * (gint) sizeof (cl_ushort)
                       : 0);
  batch->picks =
      take_bytes (&used, rows * (side - margin) * (gint) sizeof (cl_uint));
  batch->tile_bytes = MAX (used, sorting);
  g_assert (batch->tile_bytes > 0);
}

static gboolean
reserve_scratch (State *state, const GstCLMedianJob *job, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (job->context);
  guint64 limit = MIN (GST_CL_MEDIAN_MAX_TILE_SCRATCH,
      MIN (device->max_allocation, device->global_memory / 8));
  gint most =
      (gint) CLAMP (limit / state->batch.tile_bytes, 1, MAX_BATCH_TILES);
  gint tiles = gst_cl_median_tiling (&job->pass, state->tile_outputs).count;

  /* Batches of equal size: a small last one would leave the device idle. */
  state->capacity = GST_CL_DIVIDE_UP (tiles, GST_CL_DIVIDE_UP (tiles, most));
  return gst_cl_median_reserve_scratch (
      job, (guint64) state->capacity * state->batch.tile_bytes, error);
}

static GString *
source_new (const GstCLMedianJob *job, gboolean with_keys)
{
  return g_string_append (
      gst_cl_median_tile_source_new (job, with_keys), batch_cl);
}

static gboolean
build_kernels (State *state, const GstCLMedianJob *job, GError **error)
{
  static const gchar *const names[N_KERNELS] = { "label_tiles", "count_columns",
    "find_ranks", "count_rows", "write_tiles" };
  const GstCLDeviceInfo *device = gst_cl_context_get_device (job->context);
  g_autoptr (GString) counting = source_new (job, FALSE);
  g_autoptr (GString) typed = source_new (job, TRUE);
  gint side = state->batch.columns;

  gst_cl_source_define (counting, "SORTED", state->sorts);
  gst_cl_source_define (
      counting, "SHORT_ROWS", 2 * job->pass.radius + 1 <= MAX_SHORT_ROW);
  g_string_append (counting, counts_cl);
  g_string_append (counting, counts_rows_cl);
  if (state->sorts) {
    /* A sort needs a work-item for each value of each digit: 128 for floats. */
    state->sort_group =
        device->max_group_size < SORT_GROUP ? SORT_GROUP / 2 : SORT_GROUP;
    gst_cl_source_define (typed, "SIDE", side);
    gst_cl_source_define (typed, "SORT_GROUP", state->sort_group);
    gst_cl_source_define (
        typed, "ITEM_SIZE", gst_cl_median_item_size (&job->sample, side));
    g_string_append (typed, sort_cl);
  }
  g_string_append (typed, state->sorts ? counts_ranks_cl : counts_bytes_cl);
  g_string_append (typed, counts_write_cl);

  for (guint i = 0; i < N_KERNELS; i++) {
    const GString *source =
        i == LABEL_TILES || i == WRITE_TILES ? typed : counting;

    if (i == FIND_RANKS && !job->ignore_zero)
      continue;
    state->kernels[i] =
        gst_cl_kernel_new (job->context, source->str, names[i], error);
    if (!state->kernels[i])
      return FALSE;
  }
  return TRUE;
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  State *state = g_new0 (State, 1);

  state->scratch = job->scratch;
  state->sorts = job->sample.size > 1;
  shape_tiles (state, job);
  lay_out_scratch (state, job);
  if (!reserve_scratch (state, job, error) ||
      !build_kernels (state, job, error))
    g_clear_pointer (&state, free_state);
  return state;
}

static gboolean
run (gpointer data, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  const State *state = data;
  GstCLMedianTiling tiling = gst_cl_median_tiling (pass, state->tile_outputs);
  gint input_blocks =
      GST_CL_DIVIDE_UP (tiling.height + 2 * pass->radius, BLOCK_ROWS);
  Batch batch = state->batch;

  batch.blocks = GST_CL_DIVIDE_UP (tiling.height, BLOCK_ROWS);
  batch.runs = GST_CL_DIVIDE_UP (
      tiling.width, CLAMP (RUN_RADII * pass->radius, MIN_RUN, MAX_RUN));
  batch.rank_runs = RANK_RUNS_PER_RUN * batch.runs;
  for (; batch.first_tile < tiling.count; batch.first_tile += batch.n_tiles) {
    gsize tiles = batch.n_tiles =
        MIN (state->capacity, tiling.count - batch.first_tile);
    GstCLRange ranges[N_KERNELS] = {
      [LABEL_TILES] = { { batch.columns * input_blocks, tiles }, { GROUP } },
      [COUNT_COLUMNS] = { { batch.columns * batch.lanes, tiles }, { GROUP } },
      [FIND_RANKS] = { { tiles * batch.rank_runs * batch.blocks }, { GROUP } },
      [COUNT_ROWS] = { { tiles * batch.runs * batch.blocks * batch.lanes },
          { GROUP } },
      [WRITE_TILES] = { { tiling.width * batch.blocks, tiles }, { GROUP } },
    };
    const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
      GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
      GST_CL_ARG_VALUE (tiling), GST_CL_ARG_INOUT (*state->scratch),
      GST_CL_ARG_VALUE (batch) };

    if (state->sorts)
      ranges[LABEL_TILES] =
          (GstCLRange){ { state->sort_group, tiles }, { state->sort_group } };
    for (guint i = 0; i < N_KERNELS; i++) {
      if (!state->kernels[i])
        continue;
      ranges[i].group[0] = MIN (ranges[i].group[0],
          gst_cl_kernel_get_max_group_size (state->kernels[i]));
      if (!gst_cl_queue_launch (queue, state->kernels[i], &ranges[i], args,
              G_N_ELEMENTS (args), error))
        return FALSE;
    }
  }
  return TRUE;
}

const GstCLMedianMethod gst_cl_median_counts_method = { configure, run,
  free_state };
