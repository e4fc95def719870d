/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlexecutor.h>
#include <gst/tidl/gsttidlresults.h>

#include <string.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/convolution.cl.h"
#include "kernels/tidl/copy.cl.h"
#include "kernels/tidl/layers.cl.h"
#include "kernels/tidl/matrix.cl.h"
#include "kernels/tidl/runs.cl.h"
#include "kernels/tidl/scales.cl.h"
#include "kernels/tidl/scores.cl.h"
#include "kernels/tidl/shared.cl.h"
#include "kernels/tidl/sparse.cl.h"
#include "kernels/tidl/vectors.cl.h"

#define EARLY_FRAMES 10
/* Enough to even out the load. Each has its own scratch to bring into cache. */
#define GROUPS_PER_CORE 4
#define COPY_GROUP_SIZE 64
#define COPY_KERNEL "tidl_copy_bytes"
#define UPDATE_KERNEL "tidl_update_scales"

struct _GstTidlExecutor {
  GstTidlPlan *plan;
  GstTidlHistory history;
  guint64 n_frames; /* since the last restart */
  GHashTable *kernels; /* by name */
  GstMemory *heap;
  /* A copy of the last output: mapping the heap would read all of it back. */
  GstMemory *readback;
};

/* Some bytes of OpenCL memory. */
typedef struct {
  GstMemory *memory;
  gsize offset;
} Address;

void
gst_tidl_executor_free (GstTidlExecutor *executor)
{
  g_clear_pointer (&executor->plan, gst_tidl_plan_free);
  g_clear_pointer (&executor->heap, gst_memory_unref);
  g_clear_pointer (&executor->readback, gst_memory_unref);
  g_hash_table_unref (executor->kernels);
  g_free (executor);
}

static GstTidlSpan
get_output_span (const GstTidlPlan *plan, guint index)
{
  return plan->spans[g_array_index (plan->graph->outputs, guint, index)];
}

static GstTidlSpan
get_last_span (const GstTidlPlan *plan)
{
  return get_output_span (plan, plan->graph->outputs->len - 1);
}

static gboolean
add_kernel (GstTidlExecutor *executor, GstCLContext *context,
    const gchar *source, const gchar *name, GError **error)
{
  GstCLKernel *kernel;

  if (g_hash_table_contains (executor->kernels, name))
    return TRUE;
  kernel = gst_cl_kernel_new (context, source, name, error);
  if (!kernel)
    return FALSE;
  g_hash_table_insert (executor->kernels, (gpointer) name, kernel);
  return TRUE;
}

static gboolean
build_kernels (GstTidlExecutor *executor, GstCLContext *context, GError **error)
{
  const GArray *launches = executor->plan->launches;
  g_autofree gchar *source = g_strconcat (abi_h, shared_cl, scales_cl, copy_cl,
      convolution_cl, vectors_cl, runs_cl, sparse_cl, matrix_cl, layers_cl,
      scores_cl, NULL);

  for (guint i = 0; i < launches->len; i++) {
    if (!add_kernel (executor, context, source,
            g_array_index (launches, GstTidlLaunch, i).kernel, error))
      return FALSE;
  }
  return add_kernel (executor, context, source, COPY_KERNEL, error) &&
      add_kernel (executor, context, source, UPDATE_KERNEL, error);
}

static gboolean
create_heap (GstTidlExecutor *executor, GstCLContext *context, GError **error)
{
  const GstTidlPlan *plan = executor->plan;
  gsize size = gst_tidl_plan_get_heap_size (plan);
  g_autofree guint8 *image = NULL;

  if (!gst_cl_context_check_size (context, size, "The network", error))
    return FALSE;
  image = g_try_malloc0 (size);
  if (!image)
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The host lacks the %" G_GSIZE_FORMAT " bytes that the network needs",
        size);

  memcpy (image + plan->constants_offset, plan->constants->data,
      plan->constants->len);
  executor->heap = gst_cl_memory_new (context, size, image, error);
  if (!executor->heap)
    return FALSE;
  executor->readback =
      gst_cl_memory_new (context, get_last_span (plan).size, NULL, error);
  return executor->readback != NULL;
}

static GstTidlSchedule
choose_schedule (GstCLContext *context)
{
  GstTidlSchedule schedule = gst_tidl_schedule_cpu;
  guint n_cores = MAX (gst_cl_context_get_device (context)->compute_units, 1);

  if (gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE))
    return gst_tidl_schedule_gpu;
  schedule.max_groups =
      MIN (schedule.max_groups, (gint) n_cores * GROUPS_PER_CORE);
  return schedule;
}

static gboolean
prepare (GstTidlExecutor *executor, GstCLContext *context,
    const GstTidlGraph *graph, const GstTidlSchedule *schedule, GError **error)
{
  g_clear_pointer (&executor->plan, gst_tidl_plan_free);
  executor->plan = gst_tidl_plan_new (graph, schedule, error);
  return executor->plan && build_kernels (executor, context, error);
}

/* The matrix convolution is the one kernel that cannot take smaller groups. */
static gboolean
matrix_groups_fit (const GstTidlExecutor *executor)
{
  GstCLKernel *kernel =
      g_hash_table_lookup (executor->kernels, TIDL_MATRIX_KERNEL);

  return !kernel ||
      gst_cl_kernel_get_max_group_size (kernel) >= TIDL_MATRIX_GROUP_SIZE;
}

GstTidlExecutor *
gst_tidl_executor_new (GstCLContext *context, const GstTidlGraph *graph,
    const GstTidlHistory *history, const GstTidlSchedule *schedule,
    GError **error)
{
  g_autoptr (GstTidlExecutor) executor = g_new0 (GstTidlExecutor, 1);
  GstTidlSchedule chosen = schedule ? *schedule : choose_schedule (context);

  executor->history = *history;
  executor->kernels = g_hash_table_new_full (
      g_str_hash, g_str_equal, NULL, (GDestroyNotify) gst_cl_kernel_free);
  if (!prepare (executor, context, graph, &chosen, error))
    return NULL;
  if (!matrix_groups_fit (executor)) {
    chosen.min_matrix_groups = 0;
    if (!prepare (executor, context, graph, &chosen, error))
      return NULL;
  }
  if (!create_heap (executor, context, error))
    return NULL;
  return g_steal_pointer (&executor);
}

const GstTidlPlan *
gst_tidl_executor_get_plan (const GstTidlExecutor *executor)
{
  return executor->plan;
}

void
gst_tidl_executor_restart (GstTidlExecutor *executor)
{
  executor->n_frames = 0;
}

/* A small device just gets smaller groups. */
static gboolean
launch (GstTidlExecutor *executor, GstCLQueue *queue, const gchar *name,
    gsize n_groups, gsize group_size, const GstCLArg *args, guint n_args,
    GError **error)
{
  GstCLKernel *kernel = g_hash_table_lookup (executor->kernels, name);
  gsize group = MIN (group_size, gst_cl_kernel_get_max_group_size (kernel));
  GstCLRange range = { .items = { n_groups * group }, .group = { group } };

  return gst_cl_queue_launch (queue, kernel, &range, args, n_args, error);
}

static gboolean
copy (GstTidlExecutor *executor, GstCLQueue *queue, Address to, Address from,
    gsize size, GError **error)
{
  /* Whatever else the destination holds must survive. */
  GstCLArg args[] = { GST_CL_ARG_IN (from.memory), GST_CL_ARG_INT (from.offset),
    GST_CL_ARG_INOUT (to.memory), GST_CL_ARG_INT (to.offset),
    GST_CL_ARG_INT (size) };
  GstCLKernel *kernel = g_hash_table_lookup (executor->kernels, COPY_KERNEL);
  GstCLRange range = {
    .items = { (size + TIDL_COPY_RUN - 1) / TIDL_COPY_RUN },
    .group = { MIN (
        COPY_GROUP_SIZE, gst_cl_kernel_get_max_group_size (kernel)) },
  };

  return gst_cl_queue_launch (
      queue, kernel, &range, args, G_N_ELEMENTS (args), error);
}

static gboolean
copy_span (GstTidlExecutor *executor, GstCLQueue *queue, Address *to,
    GstTidlSpan span, GError **error)
{
  Address start = *to;

  to->offset += span.size;
  return copy (executor, queue, start, (Address){ executor->heap, span.offset },
      span.size, error);
}

GstMemory *
gst_tidl_executor_get_input (const GstTidlExecutor *executor, gsize *offset)
{
  *offset = executor->plan->spans[executor->plan->graph->input].offset;
  return executor->heap;
}

gboolean
gst_tidl_executor_copy_input (GstTidlExecutor *executor, GstCLQueue *queue,
    GstMemory *source, gsize offset, GError **error)
{
  GstTidlSpan span = executor->plan->spans[executor->plan->graph->input];

  return copy (executor, queue, (Address){ executor->heap, span.offset },
      (Address){ source, offset }, span.size, error);
}

gboolean
gst_tidl_executor_copy_outputs (GstTidlExecutor *executor, GstCLQueue *queue,
    GstMemory *destination, gsize offset, GError **error)
{
  Address next = { destination, offset };

  for (guint i = 0; i < executor->plan->graph->outputs->len; i++) {
    if (!copy_span (
            executor, queue, &next, get_output_span (executor->plan, i), error))
      return FALSE;
  }
  return TRUE;
}

static GBytes *
read_memory (GstCLQueue *queue, GstMemory *memory, GError **error)
{
  GstMapInfo map;
  GBytes *bytes;

  if (!gst_cl_queue_submit (queue, error))
    return NULL;
  if (!gst_memory_map (memory, &map, GST_MAP_READ)) {
    /* The queue knows the cause, if a kernel failed. */
    if (gst_cl_queue_finish (queue, error))
      gst_cl_fail (error, GST_CL_ERROR_DRIVER,
          "The network's output could not be read back from the device");
    return NULL;
  }
  bytes = g_bytes_new (map.data, map.size);
  gst_memory_unmap (memory, &map);
  return bytes;
}

static GBytes *
complete_output (const GstTidlGraph *graph, GBytes *stored)
{
  return gst_tidl_results_get_task (graph) == GST_TIDL_TASK_DETECTION
      ? gst_tidl_results_suppress (graph, stored)
      : g_bytes_ref (stored);
}

GBytes *
gst_tidl_executor_read_output (
    GstTidlExecutor *executor, GstCLQueue *queue, GError **error)
{
  Address start = { executor->readback, 0 };
  g_autoptr (GBytes) stored = NULL;

  if (copy_span (
          executor, queue, &start, get_last_span (executor->plan), error))
    stored = read_memory (queue, executor->readback, error);
  return stored ? complete_output (executor->plan->graph, stored) : NULL;
}

static gboolean
update_scales (GstTidlExecutor *executor, GstCLQueue *queue, GError **error)
{
  const GstTidlHistory *history = &executor->history;
  TidlUpdate update = {
    .states = (gint) executor->plan->constants_offset,
    .n_layers = (gint) executor->plan->graph->layers->len,
    .restart = executor->n_frames == 0,
    .weight = executor->n_frames <= EARLY_FRAMES ? history->early_weight
                                                 : history->late_weight,
    .margin = history->margin,
  };
  GstCLArg args[] = { GST_CL_ARG_INOUT (executor->heap),
    GST_CL_ARG_VALUE (update) };

  executor->n_frames++;
  return launch (executor, queue, UPDATE_KERNEL, 1,
      executor->plan->schedule.group_size, args, G_N_ELEMENTS (args), error);
}

/* Runs the launches from number @next on that belong to layers up to @last. */
static gboolean
run_layers (GstTidlExecutor *executor, GstCLQueue *queue, guint *next,
    guint last, GError **error)
{
  const GstTidlPlan *plan = executor->plan;

  for (; *next < plan->launches->len; ++*next) {
    const GstTidlLaunch *planned =
        &g_array_index (plan->launches, GstTidlLaunch, *next);
    GstCLArg args[] = { GST_CL_ARG_INOUT (executor->heap),
      GST_CL_ARG_VALUE (planned->step) };

    if ((guint) planned->step.layer > last)
      break;
    if (!launch (executor, queue, planned->kernel, planned->n_groups,
            planned->group_size, args, G_N_ELEMENTS (args), error))
      return FALSE;
  }
  return TRUE;
}

/* Outputs are saved as they appear, since later layers take their space. */
static gboolean
run_into_trace (GstTidlExecutor *executor, GstCLQueue *queue, Address *end,
    gint64 *times, GError **error)
{
  const GstTidlPlan *plan = executor->plan;
  guint next = 0;

  for (guint i = 0; i < plan->graph->layers->len; i++) {
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, i);
    gint64 start;

    if (!gst_cl_queue_finish (queue, error))
      return FALSE;
    start = g_get_monotonic_time ();
    if (!run_layers (executor, queue, &next, i, error) ||
        !gst_cl_queue_finish (queue, error))
      return FALSE;
    times[i] = g_get_monotonic_time () - start;

    for (guint j = 0; j < layer->n_outputs; j++) {
      if (!copy_span (
              executor, queue, end, plan->spans[layer->outputs[j]], error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
run_traced (GstTidlExecutor *executor, GstCLQueue *queue, GstTidlTrace *trace,
    GError **error)
{
  const GstTidlPlan *plan = executor->plan;
  const GstTidlGraph *graph = plan->graph;
  GstTidlSpan states = { plan->constants_offset,
    graph->layers->len * sizeof (TidlState) };
  g_autoptr (GstMemory) buffer = NULL;
  g_autoptr (GBytes) bytes = NULL;
  gint64 size = (gint64) states.size;
  gsize offset = 0;
  Address end = { NULL, 0 };

  for (guint i = 0; i < graph->tensors->len; i++)
    size += (gint64) plan->spans[i].size;
  if (!gst_tidl_check_range (
          "The trace's size", size, 1, GST_TIDL_MAX_HEAP_SIZE, error))
    return FALSE;
  end.memory = buffer =
      gst_cl_memory_new (gst_cl_queue_get_context (queue), size, NULL, error);
  if (!buffer || !run_into_trace (executor, queue, &end, trace->times, error) ||
      !copy_span (executor, queue, &end, states, error))
    return FALSE;
  bytes = read_memory (queue, buffer, error);
  if (!bytes)
    return FALSE;

  /* Tensors are numbered in the order in which they are written. */
  for (guint i = 0; i < graph->tensors->len; i++) {
    g_autoptr (GBytes) stored =
        g_bytes_new ((const guint8 *) g_bytes_get_data (bytes, NULL) + offset,
            plan->spans[i].size);

    g_ptr_array_add (trace->tensors,
        i == graph->last_layer->outputs[0] ? complete_output (graph, stored)
                                           : g_bytes_ref (stored));
    offset += plan->spans[i].size;
  }
  memcpy (trace->states,
      (const guint8 *) g_bytes_get_data (bytes, NULL) + offset, states.size);
  return TRUE;
}

gboolean
gst_tidl_executor_process (GstTidlExecutor *executor, GstCLQueue *queue,
    GstTidlTrace *trace, GError **error)
{
  guint next = 0;

  if (update_scales (executor, queue, error) &&
      (trace ? run_traced (executor, queue, trace, error)
             : run_layers (executor, queue, &next, G_MAXUINT, error)))
    return TRUE;

  /* Half a frame's extremes must not reach the ranges. */
  gst_tidl_executor_restart (executor);
  return FALSE;
}
