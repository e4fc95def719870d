/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianop.h"

#include "gstclmedianmethod.h"

#include <float.h>
#include <math.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_OPS)

/* The work for one of the window's passes. */
typedef struct {
  GstCLMedianJob job;
  const GstCLMedianMethod *method;
  gpointer state;
} Task;

struct _GstCLMedianOp {
  GstCLWindow window;
  GstMemory *scratch;
  Task tasks[GST_CL_MAX_PLANES];
};

GstCLMedianOp *
gst_cl_median_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  if (!gst_cl_window_check (info, "median", error))
    return NULL;

  GstCLMedianOp *op = g_new0 (GstCLMedianOp, 1);
  gst_cl_window_init (&op->window, info, FALSE);
  for (guint i = 0; i < op->window.n_passes; i++) {
    op->tasks[i].job =
        (GstCLMedianJob){ context, info->sample, .scratch = &op->scratch };
  }
  return op;
}

static void
forget_method (Task *task)
{
  if (task->state)
    task->method->free (g_steal_pointer (&task->state));
}

static gboolean
choose_method (Task *task, GError **error)
{
  for (task->method = gst_cl_median_plan (&task->job);;
       task->method = task->method->fallback) {
    GError *failure = NULL;

    task->state = task->method->configure (&task->job, &failure);
    if (task->state)
      return TRUE;
    if (failure) {
      g_propagate_error (error, failure);
      return FALSE;
    }
  }
}

void
gst_cl_median_op_free (GstCLMedianOp *op)
{
  for (guint i = 0; i < op->window.n_passes; i++)
    forget_method (&op->tasks[i]);
  g_clear_pointer (&op->scratch, gst_memory_unref);
  g_free (op);
}

/* The largest difference that is left alone, or -1 for none. */
static cl_float
tolerance (const GstCLSample *sample, gdouble threshold)
{
  if (threshold <= 0)
    return -1;
  if (!sample->is_float)
    return (cl_float) MIN (floor (threshold),
        gst_cl_sample_get_max (sample) - gst_cl_sample_get_min (sample));
  return (cl_float) MIN (threshold, FLT_MAX);
}

gboolean
gst_cl_median_op_configure (
    GstCLMedianOp *op, const GstCLMedianParams *params, GError **error)
{
  guint count = (2 * params->radius + 1) * (2 * params->radius + 1);
  guint64 slope = gst_cl_rank_slope (params->percentile, count);

  gst_cl_window_select (&op->window, params->components);
  for (guint i = 0; i < op->window.n_passes; i++) {
    Task *task = &op->tasks[i];
    GstCLMedianJob *job = &task->job, old = *job;

    job->ignore_zero = params->ignore_zero;
    job->pass.radius = (cl_int) params->radius;
    job->pass.rank_slope = slope;
    job->pass.rank = (cl_int) gst_cl_rank_of (params->percentile, count);
    job->pass.grid = op->window.passes[i].grid;
    job->pass.threshold = tolerance (&job->sample, params->threshold);

    if (job->pass.radius != old.pass.radius ||
        job->ignore_zero != old.ignore_zero ||
        gst_cl_median_rank_kind (job) != gst_cl_median_rank_kind (&old))
      forget_method (task);
    if (!task->state) {
      if (!choose_method (task, error))
        return FALSE;
      GST_INFO (
          "The median of radius %u on plane %u of %s uses the method \"%s\"",
          params->radius, op->window.passes[i].plane, op->window.info->format,
          task->method->name);
    }
  }
  return TRUE;
}

gboolean
gst_cl_median_op_run (GstCLMedianOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  for (guint i = 0; i < op->window.n_passes; i++) {
    const Task *task = &op->tasks[i];
    GstCLMedianPass pass = task->job.pass;
    guint plane = op->window.passes[i].plane;

    pass.grid = gst_cl_window_grid_for (&pass.grid, in);
    if (!task->method->run (task->state, queue, &pass, &in->planes[plane],
            &out->planes[plane], error))
      return FALSE;
  }
  return TRUE;
}
