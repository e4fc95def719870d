/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclmedianop.h"

#include "gstclmedianmethod.h"

#include <float.h>
#include <math.h>

typedef struct {
  guint plane;
  GstCLMedianJob job;
  const GstCLMedianMethod *method;
  gpointer state;
} Task;

struct _GstCLMedianOp {
  const GstCLFrameInfo *info;
  GstMemory *scratch;
  guint n_tasks;
  Task tasks[GST_CL_MAX_PLANES];
};

gboolean
gst_cl_median_op_validate (const GstCLFrameInfo *info, GError **error)
{
  if (!gst_cl_median_check_type (info, error))
    return FALSE;
  if (info->planes[0].period > GST_CL_MAX_COMPONENTS) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The median takes up to %d interleaved channels, and this tensor has "
        "%u. Add layout=nchw to its caps if the first dimension is the width, "
        "or use clconvert to change the layout.",
        GST_CL_MAX_COMPONENTS, info->planes[0].period);
  }
  return TRUE;
}

static GstCLMedianPass *
add_task (GstCLMedianOp *op, GstCLContext *context, guint index)
{
  const GstCLFrameInfo *info = op->info;
  const GstCLPlaneInfo *plane = &info->planes[index];
  Task *task = &op->tasks[op->n_tasks++];

  task->plane = index;
  task->job =
      (GstCLMedianJob){ context, info->sample, .scratch = &op->scratch };
  task->job.pass = (GstCLMedianPass){
    .row_samples = (cl_int) plane->row_samples,
    .step = info->kind == GST_CL_BAYER ? 2 : (cl_int) plane->period,
    .height = (cl_int) plane->height,
    .row_step = info->kind == GST_CL_BAYER ? 2 : 1,
    .layers = (cl_int) plane->layers,
    .period = (cl_int) plane->period,
    .layer_period = (cl_int) (plane->layers / info->batch),
  };
  return &task->job.pass;
}

GstCLMedianOp *
gst_cl_median_op_new (GstCLContext *context, const GstCLFrameInfo *info)
{
  GstCLMedianOp *op = g_new0 (GstCLMedianOp, 1);
  const GstCLComponentInfo *luma = &info->components[0];

  op->info = info;
  for (guint p = 0; p < info->n_planes; p++)
    add_task (op, context, p);

  /* In YUY2 and its kin, luma's neighbours are nearer than chroma's. */
  if (info->kind == GST_CL_VIDEO &&
      luma->step < info->planes[luma->plane].period) {
    GstCLMedianPass *pass = add_task (op, context, luma->plane);

    pass->step = (cl_int) luma->step;
    pass->row_samples = (cl_int) (luma->width * luma->step);
    pass->keeps_output = TRUE;
  }
  return op;
}

static void
forget_method (Task *task)
{
  if (task->state)
    task->method->free (g_steal_pointer (&task->state));
}

void
gst_cl_median_op_free (GstCLMedianOp *op)
{
  for (guint i = 0; i < op->n_tasks; i++)
    forget_method (&op->tasks[i]);
  g_clear_pointer (&op->scratch, gst_memory_unref);
  g_free (op);
}

static cl_int
filtered_slots (const GstCLFrameInfo *info, const Task *task, guint components)
{
  const GstCLMedianPass *pass = &task->job.pass;
  cl_int filtered = 0;

  if (info->kind == GST_CL_TENSOR) {
    guint unused = GST_CL_MEDIAN_ALL_COMPONENTS << MIN (info->n_components, 4);

    return (cl_int) ((components | unused) & GST_CL_MEDIAN_ALL_COMPONENTS);
  }
  for (guint slot = 0; slot < GST_CL_MAX_COMPONENTS; slot++) {
    gint c = info->planes[task->plane].slots[slot % pass->period];

    if (c == GST_CL_NO_COMPONENT ||
        ((components >> c & 1) &&
            (info->kind == GST_CL_BAYER ||
                info->components[c].step == (guint) pass->step)))
      filtered |= 1 << slot;
  }
  return filtered;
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

  for (guint i = 0; i < op->n_tasks; i++) {
    Task *task = &op->tasks[i];
    GstCLMedianJob *job = &task->job, old = *job;

    job->ignore_zero = params->ignore_zero;
    job->pass.radius = (cl_int) params->radius;
    job->pass.rank_slope = slope;
    job->pass.rank = (cl_int) gst_cl_rank_of (params->percentile, count);
    job->pass.filtered = filtered_slots (op->info, task, params->components);
    job->pass.threshold = tolerance (&job->sample, params->threshold);

    if (job->pass.radius != old.pass.radius ||
        job->ignore_zero != old.ignore_zero ||
        gst_cl_median_rank_kind (job) != gst_cl_median_rank_kind (&old))
      forget_method (task);
    if (!task->state) {
      task->method = gst_cl_median_plan (job);
      if (!(task->state = task->method->configure (job, error)))
        return FALSE;
    }
  }
  return TRUE;
}

gboolean
gst_cl_median_op_run (GstCLMedianOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error)
{
  for (guint i = 0; i < op->n_tasks; i++) {
    const Task *task = &op->tasks[i];
    GstCLMedianPass pass = task->job.pass;

    if (in->interlaced)
      pass.row_step = 2;
    if (!task->method->run (task->state, queue, &pass, &in->planes[task->plane],
            &out->planes[task->plane], error))
      return FALSE;
  }
  return TRUE;
}
