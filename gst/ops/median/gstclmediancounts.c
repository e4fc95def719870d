/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Large windows on a GPU; kernels/median/wave.cl and counts.cl explain the
 * method. */
#include "gstclmediantiles.h"

#include "kernels/median/counts-bytes.cl.h"
#include "kernels/median/counts-ranks.cl.h"
#include "kernels/median/counts-rows.cl.h"
#include "kernels/median/counts-sort.cl.h"
#include "kernels/median/counts-write.cl.h"
#include "kernels/median/counts.cl.h"
#include "kernels/median/sort.cl.h"
#include "kernels/median/wave.cl.h"

#define GROUP 128
#define SORT_GROUP 256
#define SORT_OWN_ITEMS 8
/* An upper bound on the local memory that the sort takes. */
#define SORT_BYTES(group) (4096 + (guint64) (group) * (38 + 5 * SORT_OWN_ITEMS))
#define MAX_SHORT_ROW 127
/* A work-item counts a window's width before its first result, so a run is a
 * few radii long. find_ranks has one slice, and needs more runs to fill a GPU.
 */
#define RUN_RADII 4
#define MIN_RUN 128
#define MAX_SORTED_RUN 256
#define MAX_BYTE_RUN 384
#define RANK_RUNS_PER_RUN 4
/* Buckets are whole chunks of members. */
#define MAX_CHUNK 16
#define ALIGNMENT 128
/* Some drivers take no more groups along a launch's second dimension. */
#define MAX_WAVE_TILES 65535

/* A larger tile spends less on its margins, but leaves fewer work-groups
 * and, if it is sorted, longer buckets to scan. More slices shorten those. */
static const struct {
  gint max_radius;
  gint sorted_inputs;
  gint sorted_slices;
  gint byte_outputs;
} shapes[] = {
  { 36, 128, 4, 512 },
  { 80, 256, 8, 512 },
  { G_MAXINT, 512, 17, 768 },
};

enum {
  LABEL_TILES,
  COUNT_DIGITS,
  MOVE_ITEMS,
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
  gint key_bytes;
  gint sort_group;
  gint tile_outputs;
  /* Tiles that the scratch has room for. */
  gint capacity;
  Wave wave;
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
  Wave *wave = &state->wave;
  gint margin = 2 * job->pass.radius, zero_labels = job->ignore_zero ? 1 : 0;
  guint i = 0;

  while (job->pass.radius > shapes[i].max_radius)
    i++;
  if (state->sorts) {
    gint side = shapes[i].sorted_inputs;

    state->tile_outputs = side - margin;
    wave->columns = side;
    wave->slices = shapes[i].sorted_slices;
    wave->bucket_size =
        GST_ROUND_UP_N (GST_CL_DIVIDE_UP (side * side,
                            wave->slices * SLICE_LABELS + 1 - zero_labels),
            MAX_CHUNK);
  } else {
    state->tile_outputs = shapes[i].byte_outputs;
    wave->columns =
        gst_cl_median_tiling (&job->pass, state->tile_outputs).width + margin;
    wave->slices = GST_CL_DIVIDE_UP (G_MAXUINT8, SLICE_LABELS);
  }

  /* A field's tiles may be higher than the frame's. */
  GstCLMedianPass fields = job->pass;
  fields.grid.row_spacing = 2;
  wave->blocks = GST_CL_DIVIDE_UP (
      MAX (gst_cl_median_tiling (&job->pass, state->tile_outputs).height,
          gst_cl_median_tiling (&fields, state->tile_outputs).height),
      BLOCK_ROWS);
}

static void
lay_out_scratch (State *state, const GstCLMedianJob *job)
{
  Wave *wave = &state->wave;
  gint side = wave->columns, margin = 2 * job->pass.radius;
  gint rows = wave->blocks * BLOCK_ROWS, used = 0, sorting = 0;

  take_bytes (&used,
      side * (MAX (rows + margin, state->sorts ? side : 0) + BLOCK_ROWS));
  if (state->sorts) {
    gint coordinate_size = side <= 128 ? 1 : 2;

    wave->members = take_bytes (&used, 2 * side * side * coordinate_size);
    wave->part_counts = take_bytes (&used,
        side * side / PART_ITEMS * PART_COUNTS * (gint) sizeof (cl_uint));
    wave->items = used;
    /* Keys of two bytes need one list of items, and others two of twice the
     * size. */
    sorting = used +
        side * side * (gint) sizeof (cl_uint) * (job->sample.size == 2 ? 1 : 4);
  }
  wave->checkpoints =
      take_bytes (&used, wave->blocks * side * (wave->slices + 1) * COUNTERS);
  wave->ranks = take_bytes (&used,
      job->ignore_zero ? rows * (side - margin) * (gint) sizeof (cl_ushort)
                       : 0);
  wave->picks =
      take_bytes (&used, rows * (side - margin) * (gint) sizeof (cl_uint));
  wave->tile_bytes = MAX (used, sorting);
  g_assert (wave->tile_bytes > 0);
}

static gboolean
reserve_scratch (State *state, const GstCLMedianJob *job, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (job->context);
  guint64 limit = MIN (GST_CL_MEDIAN_MAX_TILE_SCRATCH,
      MIN (device->max_allocation, device->global_memory / 8));
  gint most = (gint) CLAMP (limit / state->wave.tile_bytes, 1, MAX_WAVE_TILES);
  gint tiles = gst_cl_median_tiling (&job->pass, state->tile_outputs).count;

  /* Waves of equal size: a small last one would leave the device idle. */
  state->capacity = GST_CL_DIVIDE_UP (tiles, GST_CL_DIVIDE_UP (tiles, most));
  return gst_cl_window_reserve (job->context, job->scratch,
      (guint64) state->capacity * state->wave.tile_bytes, error);
}

static GString *
source_new (const GstCLMedianJob *job, gboolean with_keys)
{
  return g_string_append (
      gst_cl_median_tile_source_new (job, with_keys), wave_cl);
}

static gboolean
build_kernel (State *state, const GstCLMedianJob *job, guint kernel,
    const GString *source, GError **error)
{
  static const gchar *const names[N_KERNELS] = { "label_tiles", "count_digits",
    "move_items", "count_columns", "find_ranks", "count_rows", "write_tiles" };

  state->kernels[kernel] =
      gst_cl_kernel_new (job->context, source->str, names[kernel], error);
  return state->kernels[kernel] != NULL;
}

/* Builds count_digits and move_items for the largest group that both allow, and
 * leaves the text of their program in @source. */
static gboolean
build_sort (
    State *state, const GstCLMedianJob *job, GString *source, GError **error)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (job->context);
  gsize limit = device->max_group_size, start = source->len;
  gint group = SORT_GROUP;

  do {
    while (group > 1 &&
        ((gsize) group > limit || SORT_BYTES (group) > device->local_memory))
      group /= 2;
    g_string_truncate (source, start);
    gst_cl_source_define (source, "GROUP", group);
    gst_cl_source_define (source, "OWN_ITEMS", SORT_OWN_ITEMS);
    g_string_append (source, sort_cl);
    g_string_append (source, counts_sort_cl);
    for (guint i = COUNT_DIGITS; i <= MOVE_ITEMS; i++) {
      g_clear_pointer (&state->kernels[i], gst_cl_kernel_free);
      if (!build_kernel (state, job, i, source, error))
        return FALSE;
      limit = MIN (limit, gst_cl_kernel_get_max_group_size (state->kernels[i]));
    }
  } while ((gsize) group > limit);
  state->sort_group = group;
  return TRUE;
}

static gboolean
build_kernels (State *state, const GstCLMedianJob *job, GError **error)
{
  g_autoptr (GString) counting = source_new (job, FALSE);
  g_autoptr (GString) typed = source_new (job, TRUE);

  gst_cl_source_define (counting, "SORTED", state->sorts);
  gst_cl_source_define (
      counting, "SHORT_ROWS", 2 * job->pass.radius + 1 <= MAX_SHORT_ROW);
  g_string_append (counting, counts_cl);
  g_string_append (counting, counts_rows_cl);

  if (state->sorts)
    gst_cl_source_define (typed, "SIDE", state->wave.columns);
  g_string_append (typed, state->sorts ? counts_ranks_cl : counts_bytes_cl);
  g_string_append (typed, counts_write_cl);

  return (state->sorts
                 ? build_sort (state, job, typed, error)
                 : build_kernel (state, job, LABEL_TILES, typed, error)) &&
      build_kernel (state, job, WRITE_TILES, typed, error) &&
      build_kernel (state, job, COUNT_COLUMNS, counting, error) &&
      build_kernel (state, job, COUNT_ROWS, counting, error) &&
      (!job->ignore_zero ||
          build_kernel (state, job, FIND_RANKS, counting, error));
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  State *state = g_new0 (State, 1);

  state->scratch = job->scratch;
  state->sorts = job->sample.size > 1;
  state->key_bytes = (gint) job->sample.size;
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
  Wave wave = state->wave;
  gsize parts =
      GST_CL_DIVIDE_UP (input_blocks * BLOCK_ROWS * wave.columns, PART_ITEMS);

  wave.blocks = GST_CL_DIVIDE_UP (tiling.height, BLOCK_ROWS);
  wave.runs = GST_CL_DIVIDE_UP (tiling.width,
      CLAMP (RUN_RADII * pass->radius, MIN_RUN,
          state->sorts ? MAX_SORTED_RUN : MAX_BYTE_RUN));
  wave.rank_runs = RANK_RUNS_PER_RUN * wave.runs;
  for (; wave.first_tile < tiling.count; wave.first_tile += wave.n_tiles) {
    gsize tiles = wave.n_tiles =
        MIN (state->capacity, tiling.count - wave.first_tile);
    GstCLRange sorting = { { parts * state->sort_group, tiles },
      { state->sort_group } };
    GstCLRange ranges[N_KERNELS] = {
      [LABEL_TILES] = { { wave.columns * input_blocks, tiles }, { GROUP } },
      [COUNT_DIGITS] = sorting,
      [MOVE_ITEMS] = sorting,
      [COUNT_COLUMNS] = { { wave.columns * wave.slices, tiles }, { GROUP } },
      [FIND_RANKS] = { { tiles * wave.rank_runs * wave.blocks }, { GROUP } },
      [COUNT_ROWS] = { { tiles * wave.runs * wave.blocks * wave.slices },
          { GROUP } },
      [WRITE_TILES] = { { tiling.width * wave.blocks, tiles }, { GROUP } },
    };
    const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
      GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
      GST_CL_ARG_VALUE (tiling), GST_CL_ARG_INOUT (*state->scratch),
      GST_CL_ARG_VALUE (wave) };

    for (wave.key_byte = 0; wave.key_byte < state->key_bytes; wave.key_byte++) {
      guint last =
          wave.key_byte == state->key_bytes - 1 ? WRITE_TILES : MOVE_ITEMS;

      for (guint i = 0; i <= last; i++) {
        if (!state->kernels[i])
          continue;
        ranges[i].group[0] = MIN (ranges[i].group[0],
            gst_cl_kernel_get_max_group_size (state->kernels[i]));
        if (!gst_cl_queue_launch (queue, state->kernels[i], &ranges[i], args,
                G_N_ELEMENTS (args), error))
          return FALSE;
      }
    }
  }
  return TRUE;
}

const GstCLMedianMethod gst_cl_median_counts_method = { "counters", configure,
  run, free_state };
