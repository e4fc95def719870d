/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnmodel.h>

#include <gst/cl/gstcldebug.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* This many groups for each core even out a CPU's load. */
#define GROUPS_PER_CORE 4
#define GPU_GROUP_SIZE 64
#define GPU_MAX_GROUPS (1 << 16)

gboolean
gst_nn_is_profiled (void)
{
  return gst_debug_category_get_threshold (GST_CAT_DEFAULT) >= GST_LEVEL_TRACE;
}

static GstNnSchedule
choose_for_gpu (GstCLContext *context, gint n_cores)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);
  GstNnSchedule schedule = { GPU_GROUP_SIZE, GPU_MAX_GROUPS, n_cores,
    .largest_group = GPU_GROUP_SIZE };

  schedule.has_tensor_cores = device->nvidia_capability >= 80 &&
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE);
  if (schedule.has_tensor_cores)
    schedule.largest_group *= 4;
  else if (device->max_group_size >= 2UL * GPU_GROUP_SIZE &&
      device->local_memory >= 32 << 10)
    schedule.largest_group *= 2;
  return schedule;
}

GstNnSchedule
gst_nn_schedule_choose (GstCLContext *context)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);
  gint n_cores = (gint) CLAMP (device->compute_units, 1, G_MAXUINT16);

  if (gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE))
    return choose_for_gpu (context, n_cores);
  return (GstNnSchedule){ 1, n_cores * GROUPS_PER_CORE, n_cores,
    .joins_layers = device->is_pocl && device->type & CL_DEVICE_TYPE_CPU &&
        !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE) &&
        !gst_nn_is_profiled () };
}

GPtrArray *
gst_nn_model_create_kernels (const GstNnModel *model, GError **error)
{
  const GArray *planned = model->plan->kernels;
  g_autoptr (GPtrArray) kernels =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_kernel_free);

  /* All builds start before the first is waited for, and so run side by side.
   */
  for (guint i = 0; i < planned->len; i++) {
    const GstNnKernel *wanted = &g_array_index (planned, GstNnKernel, i);

    if (i == 0 || wanted->source != wanted[-1].source)
      gst_cl_kernel_prepare (model->context, wanted->source, wanted->name);
  }
  for (guint i = 0; i < planned->len; i++) {
    const GstNnKernel *wanted = &g_array_index (planned, GstNnKernel, i);
    GstCLKernel *kernel =
        gst_cl_kernel_new (model->context, wanted->source, wanted->name, error);

    if (!kernel)
      return NULL;
    g_ptr_array_add (kernels, kernel);
  }
  return g_steal_pointer (&kernels);
}

static gboolean
groups_fit (const GstNnPlan *plan, const GPtrArray *kernels)
{
  for (guint i = 0; i < plan->launches->len; i++) {
    const GstNnLaunch *launch = &g_array_index (plan->launches, GstNnLaunch, i);

    if (launch->needs_whole_groups &&
        gst_cl_kernel_get_max_group_size (kernels->pdata[launch->kernel]) <
            (gsize) launch->group_size)
      return FALSE;
  }
  return TRUE;
}

/* glibc keeps the freed constants of a graph for later, and they would add to
 * the peak that the two copies of the weights make. */
static void
return_freed_memory (void)
{
#ifdef __GLIBC__
  malloc_trim (0);
#endif
}

static void
clear_model (gpointer data)
{
  GstNnModel *model = data;

  g_clear_pointer (&model->weights, gst_memory_unref);
  gst_nn_plan_free (model->plan);
  gst_object_unref (model->context);
}

GstNnModel *
gst_nn_model_new (GstCLContext *context, GstNnPlan *plan, GError **error)
{
  static const guint8 margin[GST_NN_MARGIN];
  g_autoptr (GstNnModel) model =
      gst_nn_shared_new (sizeof (GstNnModel), clear_model);
  g_autoptr (GPtrArray) kernels = NULL;
  gsize heap_size = gst_nn_plan_get_heap_size (plan);

  model->context = gst_object_ref (context);
  model->plan = plan;
  GST_INFO ("%u layers take %u launches of %u kernels, %u bytes of weights "
            "and a heap of %" G_GSIZE_FORMAT,
      plan->graph->layers->len, plan->launches->len, plan->kernels->len,
      plan->weights->len, heap_size);

  g_byte_array_append (plan->weights, margin, sizeof (margin));
  if (!gst_cl_context_check_size (context, heap_size, "The network", error) ||
      !gst_cl_context_check_size (
          context, plan->weights->len, "The network", error))
    return NULL;
  return_freed_memory ();
  model->weights = gst_cl_memory_new (
      context, plan->weights->len, plan->weights->data, error);
  g_clear_pointer (&plan->weights, g_byte_array_unref);
  if (!model->weights ||
      !(kernels = gst_nn_model_create_kernels (model, error)))
    return NULL;
  model->fits_device = groups_fit (plan, kernels);
  return g_steal_pointer (&model);
}

GstNnModel *
gst_nn_model_ref (GstNnModel *model)
{
  return gst_nn_shared_ref (model);
}

void
gst_nn_model_unref (GstNnModel *model)
{
  gst_nn_shared_unref (model);
}

static gboolean
have_same_bytes (GstMemory *a, GstMemory *b)
{
  GstMapInfo left, right;
  gboolean same = FALSE;

  if (a->size != b->size || !gst_memory_map (a, &left, GST_MAP_READ))
    return FALSE;
  if (gst_memory_map (b, &right, GST_MAP_READ)) {
    same = memcmp (left.data, right.data, left.size) == 0;
    gst_memory_unmap (b, &right);
  }
  gst_memory_unmap (a, &left);
  return same;
}

void
gst_nn_model_share_weights (GstNnModel *model, const GstNnModel *other)
{
  if (!have_same_bytes (model->weights, other->weights)) {
    GST_INFO ("this plan packs its weights in another way, and keeps its own");
    return;
  }
  gst_memory_unref (model->weights);
  model->weights = gst_memory_ref (other->weights);
}
