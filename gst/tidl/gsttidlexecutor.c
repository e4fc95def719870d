/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlexecutor.h>
#include <gst/common/gstclarithmetic.h>
#include <gst/tidl/gsttidlboxes.h>
#include <gst/tidl/gsttidlprogram.h>

#include <string.h>

#define EARLY_FRAMES 10
/* Enough to even out the load. Each has its own scratch to bring into cache. */
#define GROUPS_PER_CORE 4
/* Each layer of a chain adds to the time that a first start takes. */
#define MAX_COMPILED_LAYERS 96
#define COPY_GROUP_SIZE 64
#define MAX_COUNTING_GROUPS 128

struct _GstTidlExecutor {
  GstTidlPlan *plan;
  GstTidlHistory history;
  guint64 n_frames; /* since the last restart */
  gboolean scales_are_ready; /* for the next frame */
  GstTidlProgram *program;
  GstMemory *heap;
  /* For copies of the last output: mapping the heap would read all of it. */
  GstTidlReadbackPool *readbacks;
};

/* Some bytes of OpenCL memory. */
typedef struct {
  GstMemory *memory;
  gsize offset;
} Address;

void
gst_tidl_executor_free (GstTidlExecutor *executor)
{
  g_clear_pointer (&executor->program, gst_tidl_program_free);
  g_clear_pointer (&executor->plan, gst_tidl_plan_free);
  g_clear_pointer (&executor->heap, gst_memory_unref);
  g_clear_pointer (&executor->readbacks, gst_tidl_readback_pool_unref);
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

/* What follows a class map in its readback: a row of counts from each group. */
typedef struct {
  gsize offset, n_rows, n_classes;
} Counts;

static Counts
locate_counts (const GstTidlPlan *plan)
{
  const GstTidlGraph *graph = plan->graph;
  gsize size = get_last_span (plan).size;

  if (gst_tidl_results_get_task (graph) != GST_TIDL_TASK_SEGMENTATION)
    return (Counts){ size };
  return (Counts){ GST_ROUND_UP_4 (size),
    MIN (plan->schedule.max_groups, MAX_COUNTING_GROUPS),
    gst_tidl_graph_get_tensor (graph, graph->last_layer->inputs[0])->channels };
}

static gboolean
create_heap (GstTidlExecutor *executor, GstCLContext *context, GError **error)
{
  const GstTidlPlan *plan = executor->plan;
  gsize size = gst_tidl_plan_get_heap_size (plan);
  Counts counts = locate_counts (plan);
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
  executor->readbacks = gst_tidl_readback_pool_new (context,
      counts.offset + counts.n_rows * counts.n_classes * sizeof (gint32));
  return executor->heap != NULL;
}

static GstTidlSchedule
choose_schedule (GstCLContext *context, const GstTidlGraph *graph)
{
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);
  gint n_cores = (gint) CLAMP (device->compute_units, 1, G_MAXUINT16);
  GstTidlSchedule cpu = gst_tidl_schedule_cpu, gpu = gst_tidl_schedule_gpu;

  cpu.max_groups = MIN (cpu.max_groups, n_cores * GROUPS_PER_CORE);
  gpu.matrix_cores = n_cores;
  /* Without a matrix instruction, the products outweigh what this saves. */
  gpu.compiles_chains = device->nvidia_capability >= TIDL_MATRIX_CAPABILITY &&
      !gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE) &&
      graph->layers->len <= MAX_COMPILED_LAYERS;
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE) ? gpu
                                                                       : cpu;
}

static gboolean
prepare (GstTidlExecutor *executor, GstCLContext *context,
    const GstTidlGraph *graph, const GstTidlSchedule *schedule, GError **error)
{
  g_clear_pointer (&executor->program, gst_tidl_program_free);
  g_clear_pointer (&executor->plan, gst_tidl_plan_free);
  executor->plan = gst_tidl_plan_new (graph, schedule, error);
  if (executor->plan)
    executor->program = gst_tidl_program_new (context, executor->plan, error);
  return executor->program != NULL;
}

GstTidlExecutor *
gst_tidl_executor_new (GstCLContext *context, const GstTidlGraph *graph,
    const GstTidlHistory *history, const GstTidlSchedule *schedule,
    GError **error)
{
  g_autoptr (GstTidlExecutor) executor = g_new0 (GstTidlExecutor, 1);
  GstTidlSchedule chosen =
      schedule ? *schedule : choose_schedule (context, graph);

  executor->history = *history;
  if (!prepare (executor, context, graph, &chosen, error))
    return NULL;
  if (!gst_tidl_program_fits_device (executor->program)) {
    chosen.matrix_cores = 0;
    chosen.compiles_chains = FALSE;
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
  executor->scales_are_ready = FALSE;
}

static gboolean
copy (GstTidlExecutor *executor, GstCLQueue *queue, Address to, Address from,
    gsize size, GError **error)
{
  /* Whatever else the destination holds must survive. */
  GstCLArg args[] = { GST_CL_ARG_IN (from.memory), GST_CL_ARG_INT (from.offset),
    GST_CL_ARG_INOUT (to.memory), GST_CL_ARG_INT (to.offset),
    GST_CL_ARG_INT (size) };
  gsize n_groups =
      GST_CL_DIVIDE_UP (size, (gsize) TIDL_COPY_RUN * COPY_GROUP_SIZE);

  return gst_tidl_program_launch (executor->program, queue,
      GST_TIDL_COPY_KERNEL, n_groups, COPY_GROUP_SIZE, args,
      G_N_ELEMENTS (args), error);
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
  gsize group_size = executor->plan->schedule.group_size;

  if (executor->scales_are_ready)
    return TRUE;
  executor->scales_are_ready = TRUE;
  return gst_tidl_program_launch (executor->program, queue,
      GST_TIDL_UPDATE_KERNEL, 1, group_size, args, G_N_ELEMENTS (args), error);
}

static gboolean
copy_last_output (GstTidlExecutor *executor, GstCLQueue *queue,
    GstMemory *memory, GError **error)
{
  GstTidlSpan span = get_last_span (executor->plan);
  Counts counts = locate_counts (executor->plan);
  GstCLArg args[] = { GST_CL_ARG_IN (executor->heap),
    GST_CL_ARG_INT (span.offset), GST_CL_ARG_INT (span.size),
    GST_CL_ARG_OUT (memory), GST_CL_ARG_INT (counts.offset),
    GST_CL_ARG_INT (counts.n_classes) };

  if (counts.n_rows == 0)
    return copy_span (executor, queue, &(Address){ memory, 0 }, span, error);
  return gst_tidl_program_launch (executor->program, queue,
      GST_TIDL_CLASSES_KERNEL, counts.n_rows,
      executor->plan->schedule.group_size, args, G_N_ELEMENTS (args), error);
}

GstTidlReadback *
gst_tidl_executor_fetch_output (
    GstTidlExecutor *executor, GstCLQueue *queue, GError **error)
{
  g_autoptr (GstTidlReadback) readback =
      gst_tidl_readback_new (executor->readbacks, error);

  if (!readback ||
      !copy_last_output (executor, queue, readback->memory, error) ||
      !gst_cl_queue_submit (queue, error))
    return NULL;
  gst_cl_memory_prefetch (readback->memory);

  /* The device prepares the next frame while the host reads this one. */
  if (update_scales (executor, queue, error) &&
      gst_cl_queue_submit (queue, error))
    return g_steal_pointer (&readback);
  gst_tidl_executor_restart (executor);
  return NULL;
}

static GBytes *
complete_output (const GstTidlGraph *graph, GBytes *stored)
{
  return gst_tidl_results_get_task (graph) == GST_TIDL_TASK_DETECTION
      ? gst_tidl_boxes_suppress (graph, stored)
      : g_bytes_ref (stored);
}

GBytes *
gst_tidl_executor_await_output (const GstTidlExecutor *executor,
    GstTidlReadback *readback, GstTidlShares *shares, GError **error)
{
  const GstTidlPlan *plan = executor->plan;
  g_autoptr (GBytes) bytes = gst_tidl_readback_finish (readback, error);
  g_autoptr (GBytes) stored = NULL;
  Counts counts = locate_counts (plan);
  const guint8 *data;

  if (!bytes)
    return NULL;
  data = g_bytes_get_data (bytes, NULL);
  *shares = (GstTidlShares){ 0 };
  for (gsize i = 0; i < counts.n_rows * counts.n_classes; i++)
    shares->pixels[i % counts.n_classes] +=
        ((const guint32 *) (data + counts.offset))[i];
  stored = g_bytes_new_from_bytes (bytes, 0, get_last_span (plan).size);
  return complete_output (plan->graph, stored);
}

/* Outputs are saved as they appear, since later layers take their space. */
static gboolean
run_into_trace (GstTidlExecutor *executor, GstCLQueue *queue, GstMemory *buffer,
    const gsize *offsets, gint64 *times, GError **error)
{
  const GstTidlPlan *plan = executor->plan;

  for (guint i = 0; i < plan->graph->layers->len; i++) {
    guint index = plan->order[i];
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, index);
    gint64 start;

    if (!gst_cl_queue_finish (queue, error))
      return FALSE;
    start = g_get_monotonic_time ();
    if (!gst_tidl_program_run_layer (
            executor->program, queue, executor->heap, index, error) ||
        !gst_cl_queue_finish (queue, error))
      return FALSE;
    times[index] = g_get_monotonic_time () - start;

    for (guint j = 0; j < layer->n_outputs; j++) {
      Address to = { buffer, offsets[layer->outputs[j]] };

      if (!copy_span (
              executor, queue, &to, plan->spans[layer->outputs[j]], error))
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
  g_autofree gsize *offsets = g_new (gsize, graph->tensors->len);
  g_autoptr (GstTidlReadbackPool) pool = NULL;
  g_autoptr (GstTidlReadback) readback = NULL;
  g_autoptr (GBytes) bytes = NULL;
  gint64 size = (gint64) states.size;
  const guint8 *data;

  for (guint i = 0; i < graph->tensors->len; i++) {
    offsets[i] = size;
    size += (gint64) plan->spans[i].size;
  }
  if (!gst_tidl_check_range (
          "The trace's size", size, 1, GST_TIDL_MAX_HEAP_SIZE, error))
    return FALSE;
  pool = gst_tidl_readback_pool_new (gst_cl_queue_get_context (queue), size);
  readback = gst_tidl_readback_new (pool, error);
  if (!readback ||
      !run_into_trace (
          executor, queue, readback->memory, offsets, trace->times, error) ||
      !copy_span (
          executor, queue, &(Address){ readback->memory, 0 }, states, error) ||
      !gst_cl_queue_finish (queue, error))
    return FALSE;
  bytes = gst_tidl_readback_finish (g_steal_pointer (&readback), error);
  if (!bytes)
    return FALSE;

  data = g_bytes_get_data (bytes, NULL);
  memcpy (trace->states, data, states.size);
  for (guint i = 0; i < graph->tensors->len; i++) {
    g_autoptr (GBytes) stored =
        g_bytes_new (data + offsets[i], plan->spans[i].size);

    g_ptr_array_add (trace->tensors,
        i == graph->last_layer->outputs[0] ? complete_output (graph, stored)
                                           : g_bytes_ref (stored));
  }
  return TRUE;
}

gboolean
gst_tidl_executor_process (GstTidlExecutor *executor, GstCLQueue *queue,
    GstTidlTrace *trace, GError **error)
{
  if (update_scales (executor, queue, error) &&
      (trace ? run_traced (executor, queue, trace, error)
             : gst_tidl_program_run (
                   executor->program, queue, executor->heap, error))) {
    executor->n_frames++;
    executor->scales_are_ready = FALSE;
    return TRUE;
  }

  /* Half a frame's extremes must not reach the ranges. */
  gst_tidl_executor_restart (executor);
  return FALSE;
}
