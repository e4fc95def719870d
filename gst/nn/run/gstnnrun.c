/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnrun.h>

#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

void
gst_nn_run_free (GstNnRun *run)
{
  g_clear_pointer (&run->kernels, g_ptr_array_unref);
  g_clear_pointer (&run->heap, gst_memory_unref);
  gst_nn_model_unref (run->model);
  g_free (run);
}

static GstMemory *
create_heap (const GstNnModel *model, guint n_copies, GError **error)
{
  const GstNnPlan *plan = model->plan;
  gsize stride = gst_nn_plan_get_heap_stride (plan);
  gsize size = (n_copies - 1) * stride + gst_nn_plan_get_heap_size (plan);
  g_autofree guint8 *image = NULL;

  if (plan->state->len > 0) {
    image = g_try_malloc0 (size);
    if (!image) {
      gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
          "The host lacks the %" G_GSIZE_FORMAT " bytes that the network needs",
          size);
      return NULL;
    }
    for (guint i = 0; i < n_copies; i++)
      memcpy (image + i * stride + plan->state_offset, plan->state->data,
          plan->state->len);
  }
  return gst_cl_memory_new (model->context, size, image, error);
}

GstNnRun *
gst_nn_run_new_copies (GstNnModel *model, guint n_copies, GError **error)
{
  g_autoptr (GstNnRun) run = g_new0 (GstNnRun, 1);

  run->model = gst_nn_model_ref (model);
  run->n_active = n_copies;
  if (!(run->heap = create_heap (model, n_copies, error)) ||
      !(run->kernels = gst_nn_model_create_kernels (model, error)))
    return NULL;
  return g_steal_pointer (&run);
}

GstNnRun *
gst_nn_run_new (GstNnModel *model, GError **error)
{
  return gst_nn_run_new_copies (model, 1, error);
}

gboolean
gst_nn_run_call (GstNnRun *run, GstCLQueue *queue, guint kernel, gsize n_groups,
    gsize group_size, guint n_copies, const GstCLArg *args, guint n_args,
    GError **error)
{
  GstCLKernel *built = g_ptr_array_index (run->kernels, kernel);
  gsize group = MIN (group_size, gst_cl_kernel_get_max_group_size (built));
  GstCLRange range = { { n_groups * group, n_copies }, { group } };

  return gst_cl_queue_launch (queue, built, &range, args, n_args, error);
}

gboolean
gst_nn_run_launch (
    GstNnRun *run, GstCLQueue *queue, const GstNnLaunch *launch, GError **error)
{
  GstCLArg args[] = { GST_CL_ARG_INOUT (run->heap),
    GST_CL_ARG_IN (run->model->weights),
    GST_CL_ARG_BYTES (g_bytes_get_data (launch->arguments, NULL),
        g_bytes_get_size (launch->arguments)) };

  return gst_nn_run_call (run, queue, launch->kernel, launch->n_groups,
      launch->group_size, run->n_active, args, G_N_ELEMENTS (args), error);
}

/* The device's own clock leaves out the wait, but only a tracer turns it on. */
static gboolean
time_launch (GstNnRun *run, GstCLQueue *queue, guint index, GError **error)
{
  const GstNnPlan *plan = run->model->plan;
  g_autofree gchar *text = gst_nn_plan_describe_launch (plan, index);
  GstCLStats before, after;
  gint64 start;
  gdouble time;

  if (!gst_cl_queue_finish (queue, error))
    return FALSE;
  gst_cl_queue_get_stats (queue, &before);
  start = g_get_monotonic_time ();
  if (!gst_nn_run_launch (run, queue,
          &g_array_index (plan->launches, GstNnLaunch, index), error) ||
      !gst_cl_queue_finish (queue, error))
    return FALSE;
  time = (gdouble) (g_get_monotonic_time () - start);
  gst_cl_queue_get_stats (queue, &after);
  if (after.kernel_time > before.kernel_time)
    time = (gdouble) (after.kernel_time - before.kernel_time) / GST_USECOND;
  GST_TRACE ("profile\t%u\t%.1f\t%s", index, time, text);
  return TRUE;
}

gboolean
gst_nn_run_process (GstNnRun *run, GstCLQueue *queue, GError **error)
{
  const GArray *launches = run->model->plan->launches;
  gboolean is_profiled = gst_nn_is_profiled ();

  for (guint i = 0; i < launches->len; i++) {
    const GstNnLaunch *launch = &g_array_index (launches, GstNnLaunch, i);

    if (!(is_profiled ? time_launch (run, queue, i, error)
                      : gst_nn_run_launch (run, queue, launch, error)))
      return FALSE;
  }
  return TRUE;
}
