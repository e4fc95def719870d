/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first and the last rank; kernels/median/extreme.cl explains the method.
 */
#include "gstclmedianmethod.h"
#include "gstclmedianop.h"

#include "kernels/median/extreme.cl.h"

#define GPU_GROUP 128
/* Rows that a work-item reads at once; more where the radius is above that. */
#define GPU_DEPTH 8
#define GPU_TALL_DEPTH 32
/* Samples of a row that are in local memory at once, besides the margins. */
#define MAX_SEGMENT 2048
#define MIN_SEGMENT 256
#define CPU_LANES 16
/* The widest window's reach to both sides, and room for whole vectors. */
#define MARGINS \
  (2 * GST_CL_MEDIAN_MAX_RADIUS * GST_CL_MAX_COMPONENTS + 3 * CPU_LANES)
/* Vectors side by side that a CPU takes down the picture: whole cache lines. */
#define CPU_SPAN 32

typedef struct {
  GstCLKernel *across;
  GstCLKernel *down;
  GstMemory **scratch;
  gint across_group;
  gint down_group;
  gint segment;
  /* Samples across that a work-item takes down the picture. */
  gint width;
  gint pitch;
} State;

static void
free_state (gpointer data)
{
  State *state = data;

  g_clear_pointer (&state->across, gst_cl_kernel_free);
  g_clear_pointer (&state->down, gst_cl_kernel_free);
  g_free (state);
}

/* extreme_across keeps two copies of a segment and its margins. */
static gint
choose_segment (const GstCLMedianJob *job)
{
  guint64 keys = gst_cl_context_get_device (job->context)->local_memory / 2 /
      job->sample.size;
  guint segment = MAX_SEGMENT;

  while (segment > MIN_SEGMENT && segment + MARGINS > keys)
    segment /= 2;
  return (gint) segment;
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  const GstCLMedianPass *pass = &job->pass;
  gboolean gpu =
      gst_cl_context_has_trait (job->context, GST_CL_TRAIT_GPU_SCHEDULE);
  /* Tall bands are few, so narrow work-items must make up for them. */
  gboolean tall = pass->radius > GPU_TALL_DEPTH;
  gint gpu_lanes = tall ? 1 : job->sample.size == 1 ? 4 : 2;
  gint down_lanes = gpu ? gpu_lanes : CPU_LANES;
  gint span = gpu ? 1 : CPU_SPAN;
  g_autoptr (GString) source = gst_cl_median_source_new (job->ignore_zero);
  State *state = g_new0 (State, 1);

  state->scratch = job->scratch;
  state->across_group = gpu ? GPU_GROUP : 1;
  state->segment = choose_segment (job);
  state->width = span * down_lanes;
  state->pitch = GST_ROUND_UP_N (pass->grid.row_samples, CPU_LANES);

  gst_cl_median_source_add_keys (
      source, "across", &job->sample, gpu ? 1 : CPU_LANES);
  gst_cl_median_source_add_keys (source, "sample", &job->sample, down_lanes);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_VECTORS);
  gst_cl_source_define (source, "SEGMENT", state->segment);
  gst_cl_source_define (source, "SPAN", span);
  gst_cl_source_define (source, "DEPTH",
      !gpu       ? 1
          : tall ? GPU_TALL_DEPTH
                 : GPU_DEPTH);
  gst_cl_source_define (source, "MARGINS", MARGINS);
  g_string_append (source, extreme_cl);

  guint64 plane_bytes = (guint64) state->pitch * pass->grid.height *
      pass->grid.layers * job->sample.size;
  if (gst_cl_window_reserve (
          job->context, job->scratch, 2 * plane_bytes, error))
    state->across = gst_cl_median_build_for_group (job->context, source->str,
        "extreme_across", &state->across_group, error);
  state->down_group = state->across_group;
  if (state->across)
    state->down = gst_cl_median_build_for_group (
        job->context, source->str, "extreme_down", &state->down_group, error);
  if (!state->down)
    g_clear_pointer (&state, free_state);
  return state;
}

static gboolean
run (gpointer data, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  const State *state = data;
  gsize across_group = state->across_group, down_group = state->down_group;
  gint segments = GST_CL_DIVIDE_UP (pass->grid.row_samples, state->segment);
  gint strips = GST_CL_DIVIDE_UP (
      pass->grid.row_samples, state->down_group * state->width);
  gint bands = GST_CL_DIVIDE_UP (
      pass->grid.height, pass->grid.row_spacing * (2 * pass->radius + 1));
  GstCLRange rows = { { across_group * segments * pass->grid.height *
                          pass->grid.layers },
    { across_group } };
  GstCLRange columns = { { down_group * strips * bands *
                             pass->grid.row_spacing * pass->grid.layers },
    { down_group } };
  const GstCLArg across[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARG_VALUE (*pass), GST_CL_ARG_INOUT (*state->scratch),
    GST_CL_ARG_INT (state->pitch) };
  const GstCLArg down[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
    GST_CL_ARG_INOUT (*state->scratch), GST_CL_ARG_INT (state->pitch),
    GST_CL_ARG_INT (strips), GST_CL_ARG_INT (bands) };

  return gst_cl_queue_launch (queue, state->across, &rows, across,
             G_N_ELEMENTS (across), error) &&
      gst_cl_queue_launch (
          queue, state->down, &columns, down, G_N_ELEMENTS (down), error);
}

const GstCLMedianMethod gst_cl_median_extreme_method = { "extremes", configure,
  run, free_state };
