/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidlmodel.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* Each layer of a joint kernel adds to the time that a first start takes. */
#define MAX_JOINED_LAYERS 96
/* A driver keeps some of a group's local memory for itself. */
#define RESERVED_LOCAL_MEMORY 1024

static GstTidlSchedule
choose_schedule (GstCLContext *context)
{
  const GstNnSchedule shared = gst_nn_schedule_choose (context);
  GstTidlSchedule cpu = gst_tidl_schedule_cpu, gpu = gst_tidl_schedule_gpu;

  cpu.max_groups = MIN (cpu.max_groups, shared.max_groups);
  gpu.matrix_cores = shared.n_cores;
  /* Without a matrix instruction, the products outweigh what joining saves. */
  gpu.joins_launches = gst_cl_context_get_device (context)->nvidia_capability >=
          TIDL_MATRIX_CAPABILITY &&
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE);
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE) ? gpu
                                                                       : cpu;
}

static GstTidlSchedule
without_matrices (GstTidlSchedule schedule)
{
  if (schedule.matrix_cores)
    GST_INFO ("the device cannot run groups of %d, so convolutions take the "
              "general method",
        TIDL_MATRIX_GROUP_SIZE);
  schedule.matrix_cores = 0;
  schedule.joins_launches = FALSE;
  return schedule;
}

static GstTidlSchedule
fit_to_device (GstTidlSchedule schedule, const GstCLDeviceInfo *device)
{
  gint64 room = ((gint64) MIN (device->local_memory, G_MAXINT32) -
                    RESERVED_LOCAL_MEMORY) /
      (gint64) sizeof (guint32);

  if (device->max_group_size < TIDL_MATRIX_GROUP_SIZE || room <= 0)
    return without_matrices (schedule);
  if (room < schedule.patch_words) {
    schedule.patch_words = GST_ROUND_DOWN_4 ((gint) room);
    schedule.joins_launches = FALSE;
  }
  return schedule;
}

static GstNnModel *
create (GstCLContext *context, const GstTidlFiles *files,
    GstTidlSchedule schedule, GError **error)
{
  GstNnGraph *graph = gst_tidl_files_parse (files, error);
  GstNnPlan *plan;

  if (!graph)
    return NULL;
  schedule.joins_launches &= graph->layers->len <= MAX_JOINED_LAYERS;
  GST_INFO ("planning \"%s\" in groups of %d, with %s", files->net_name,
      schedule.group_size,
      schedule.joins_launches ? "joint kernels" : "a launch for each layer");
  plan = gst_tidl_plan_new (graph, &schedule, error);
  if (!plan)
    return NULL;
  gst_tidl_graph_drop_weights (graph);
  return gst_nn_model_new (context, plan, error);
}

GstNnModel *
gst_tidl_model_new (GstCLContext *context, const GstTidlFiles *files,
    const GstTidlSchedule *schedule, GError **error)
{
  GstTidlSchedule fitted =
      fit_to_device (*schedule, gst_cl_context_get_device (context));
  GstNnModel *model = create (context, files, fitted, error);

  /* A built kernel may allow smaller groups than its device does. */
  if (!model || model->fits_device)
    return model;
  gst_nn_model_unref (model);
  return create (context, files, without_matrices (fitted), error);
}

typedef struct {
  GstCLContext *context;
  const GstTidlFiles *files;
} Order;

static gpointer
make_model (gpointer data, GError **error)
{
  const Order *order = data;
  GstTidlSchedule schedule = choose_schedule (order->context);

  return gst_tidl_model_new (order->context, order->files, &schedule, error);
}

GstNnModel *
gst_tidl_model_obtain (
    GstCLContext *context, const GstTidlFiles *files, GError **error)
{
  g_autofree gchar *net =
      g_compute_checksum_for_bytes (G_CHECKSUM_MD5, files->net);
  g_autofree gchar *params =
      g_compute_checksum_for_bytes (G_CHECKSUM_MD5, files->params);
  g_autofree gchar *key =
      g_strdup_printf ("tidl %s %s on %p", net, params, context);

  return gst_nn_shared_obtain (
      key, make_model, &(Order){ context, files }, error);
}
