/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The middle rank of middling windows on a CPU: a merge network in stages. */
#include "gstclmedianmethod.h"

#include "gstclnetworkstages.h"

#include "kernels/median/network.cl.h"
#include "kernels/median/stages-cpu.cl.h"
#include "kernels/median/stages.cl.h"

#define OUTPUTS 8
#define VECTOR_BYTES 32
/* A strip is one cache line wide, which is also the widest vector. */
#define STRIP_BYTES 64

typedef struct {
  GstCLContext *context;
  GstCLKernel *kernel;
  GstCLWindowSchedule schedule;
} State;

static void
free_state (gpointer data)
{
  State *state = data;

  gst_cl_kernel_free (state->kernel);
  g_free (state);
}

static gpointer
configure (const GstCLMedianJob *job, GError **error)
{
  g_autoptr (GString) source = gst_cl_median_source_new (FALSE);
  State state = { job->context };

  state.schedule.side = 2 * job->pass.radius + 1;
  state.schedule.outputs = OUTPUTS;
  state.schedule.width = STRIP_BYTES / job->sample.size;
  gst_cl_source_define (source, "SIDE", state.schedule.side);
  gst_cl_source_define (source, "OUTPUTS", OUTPUTS);
  gst_cl_source_define (source, "SPACING", job->pass.grid.spacing);
  gst_cl_source_define (source, "STRIP", state.schedule.width);
  gst_cl_median_source_add_keys (source, "sample", &job->sample,
      MIN (VECTOR_BYTES / job->sample.size,
          gst_cl_context_get_byte_lanes (job->context)));
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_VECTORS);
  g_string_append (source, network_cl);
  gst_cl_source_add_window (source, GST_CL_WINDOW_SOURCE_LINES);
  g_string_append (source, stages_cl);
  gst_cl_network_write_stages (source, (gint) state.schedule.side, OUTPUTS);
  g_string_append (source, stages_cpu_cl);

  state.kernel = gst_cl_kernel_new (job->context, source->str, "median", error);
  return state.kernel ? g_memdup2 (&state, sizeof (state)) : NULL;
}

static gboolean
run (gpointer data, GstCLQueue *queue, const GstCLMedianPass *pass,
    const GstCLPlane *in, const GstCLPlane *out, GError **error)
{
  const State *state = data;
  guint band;
  GstCLRange range = gst_cl_window_get_range (
      state->context, state->kernel, &pass->grid, &state->schedule, &band);
  const GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (in),
    GST_CL_ARGS_OUT_PLANE (out), GST_CL_ARG_VALUE (*pass),
    GST_CL_ARG_INT (band) };

  return gst_cl_queue_launch (
      queue, state->kernel, &range, args, G_N_ELEMENTS (args), error);
}

const GstCLMedianMethod gst_cl_median_stages_method = { "stages", configure,
  run, free_state };
