/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Large windows on a CPU; kernels/median/histograms.cl explains the method. */
#include "gstclmediantiles.h"

#include "kernels/median/histograms-bytes.cl.h"
#include "kernels/median/histograms-ranks.cl.h"
#include "kernels/median/histograms-vectors.cl.h"
#include "kernels/median/histograms-workers.cl.h"
#include "kernels/median/histograms.cl.h"
#include "kernels/median/tile-rows.cl.h"

/* The outputs along a tile of bytes. A narrow tile keeps its histograms in the
 * cache, and a wide one spends less on its margins. */
#define MIN_BYTE_TILE 192
#define MAX_BYTE_TILE 512
#define BYTE_TILE_RADII 8
#define BYTE_TILE_INPUTS 768

/* Bounds for the structs in the kernels, which check them. */
#define HISTOGRAM_COLUMN_BYTES 576
#define DIGIT_COUNTER_BYTES (32 * 1024)

typedef struct {
  GstCLKernel *kernel;
  GstMemory **scratch;
  gint tile_outputs;
  gint workers;
} State;

static void
free_state (gpointer data)
{
  State *state = data;

  gst_cl_kernel_free (state->kernel);
  g_free (state);
}

/* The inputs along a sorted tile. A larger one sorts each sample fewer times,
 * and has longer buckets to scan. */
static gint
sorted_side (gint radius)
{
  return radius <= 24 ? 128 : radius <= 72 ? 256 : 512;
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  gint radius = job->pass.radius;
  gboolean sorts = job->sample.size > 1;
  gint side = sorts ? sorted_side (radius) : BYTE_TILE_INPUTS;
  /* An item is a key with its two coordinates. */
  gint item_size = job->sample.size == 2 && side <= 256 ? 4 : 8;
  gint worker_bytes = side * (side + HISTOGRAM_COLUMN_BYTES);
  State state = {
    .scratch = job->scratch,
    .tile_outputs = sorts
        ? side - 2 * radius
        : CLAMP (BYTE_TILE_RADII * radius, MIN_BYTE_TILE, MAX_BYTE_TILE),
    .workers = (gint) gst_cl_context_get_device (job->context)->compute_units,
  };

  if (sorts) {
    gint coordinate_size = side <= 256 ? 1 : 2;

    worker_bytes +=
        2 * side * side * (item_size + coordinate_size) + DIGIT_COUNTER_BYTES;
  }
  state.workers = MIN (state.workers,
      gst_cl_median_tiling (&job->pass, state.tile_outputs).count);
  state.workers =
      CLAMP (state.workers, 1, GST_CL_MEDIAN_MAX_TILE_SCRATCH / worker_bytes);
  if (!gst_cl_window_reserve (job->context, job->scratch,
          (guint64) state.workers * worker_bytes, error))
    return NULL;

  g_autoptr (GString) source = gst_cl_median_tile_source_new (job, TRUE);
  gst_cl_median_source_add_keys (source, "wide", &job->sample, 16);
  gst_cl_source_define (source, "SIDE", side);
  gst_cl_source_define (source, "ITEM_SIZE", item_size);
  gst_cl_source_define (source, "WORKER_BYTES", worker_bytes);
  g_string_append (source, tile_rows_cl);
  g_string_append (source, histograms_vectors_cl);
  g_string_append (source, histograms_cl);
  g_string_append (source, sorts ? histograms_ranks_cl : histograms_bytes_cl);
  g_string_append (source, histograms_workers_cl);

  state.kernel =
      gst_cl_kernel_new (job->context, source->str, "filter_tiles", error);
  return state.kernel ? g_memdup2 (&state, sizeof (state)) : NULL;
}

static gboolean
run (gpointer data, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  const State *state = data;
  GstCLMedianTiling tiling = gst_cl_median_tiling (pass, state->tile_outputs);
  GstCLRange range = { { state->workers } };
  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
    GST_CL_ARG_VALUE (tiling), GST_CL_ARG_INOUT (*state->scratch) };

  return gst_cl_queue_launch (
      queue, state->kernel, &range, args, G_N_ELEMENTS (args), error);
}

const GstCLMedianMethod gst_cl_median_histograms_method = { "histograms",
  configure, run, free_state };
