/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnmodel.h>

#include <gst/cl/gstcldebug.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* This many groups for each core even out a CPU's load. */
#define GROUPS_PER_CORE 4
#define GPU_GROUP_SIZE 64
#define GPU_MAX_GROUPS (1 << 16)

/* The shared models by key, with NULL for one that is being made. The table
 * holds no references, so the lock also guards the models' counts. */
static GHashTable *shared;
static GMutex lock;
static GCond made;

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

GstNnModel *
gst_nn_model_new (GstCLContext *context, GstNnPlan *plan, GError **error)
{
  static const guint8 margin[GST_NN_MARGIN];
  g_autoptr (GstNnModel) model = g_new0 (GstNnModel, 1);
  g_autoptr (GPtrArray) kernels = NULL;
  gsize heap_size = gst_nn_plan_get_heap_size (plan);

  model->n_references = 1;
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
  g_mutex_lock (&lock);
  model->n_references++;
  g_mutex_unlock (&lock);
  return model;
}

void
gst_nn_model_unref (GstNnModel *model)
{
  gboolean is_last;

  g_mutex_lock (&lock);
  is_last = --model->n_references == 0;
  if (is_last && model->key)
    g_hash_table_remove (shared, model->key);
  g_mutex_unlock (&lock);
  if (!is_last)
    return;

  g_clear_pointer (&model->weights, gst_memory_unref);
  gst_nn_plan_free (model->plan);
  gst_object_unref (model->context);
  g_free (model->key);
  g_free (model);
}

/* Returns a reference to the model, or NULL after noting that the caller will
 * make it. */
static GstNnModel *
find_or_claim (gchar *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  gpointer model;

  if (!shared)
    shared = g_hash_table_new (g_str_hash, g_str_equal);
  while (g_hash_table_lookup_extended (shared, key, NULL, &model)) {
    if (model) {
      ((GstNnModel *) model)->n_references++;
      return model;
    }
    g_cond_wait (&made, &lock);
  }
  g_hash_table_insert (shared, key, NULL);
  return NULL;
}

GstNnModel *
gst_nn_model_obtain (GstCLContext *context, const gchar *key,
    GstNnModelFunc make, gpointer user_data, GError **error)
{
  g_autofree gchar *whole_key = g_strdup_printf ("%p %s", context, key);
  GstNnModel *model = find_or_claim (whole_key);

  if (model) {
    GST_INFO ("sharing the weights of a model that is in use");
    return model;
  }
  model = make (context, user_data, error);

  g_mutex_lock (&lock);
  g_hash_table_remove (shared, whole_key);
  if (model) {
    model->key = g_steal_pointer (&whole_key);
    g_hash_table_insert (shared, model->key, model);
  }
  g_cond_broadcast (&made);
  g_mutex_unlock (&lock);
  return model;
}
