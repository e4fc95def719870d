/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidlrun.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/nn/run/gstnnrun.h>
#include <string.h>

#define EARLY_FRAMES 10
#define COPY_GROUP_SIZE 64
#define MAX_COUNTING_GROUPS 128

struct _GstTidlRun {
  GstNnRun *base;
  const GstNnPlan *plan;
  const GstTidlDialect *dialect;
  GstTidlHistory history;
  guint64 n_frames; /* since the last restart */
  gboolean scales_are_ready; /* for the next frame */
  guint slot; /* the selected one */
  GstCLReadbacks *readbacks; /* for copies of the last output */
};

/* Some bytes of the heap. */
typedef struct {
  gsize offset, size;
} Span;

/* Some bytes of OpenCL memory. */
typedef struct {
  GstMemory *memory;
  gsize offset;
} Address;

void
gst_tidl_run_free (GstTidlRun *run)
{
  g_clear_pointer (&run->base, gst_nn_run_free);
  g_clear_pointer (&run->readbacks, gst_cl_readbacks_free);
  g_free (run);
}

static Span
get_span (const GstNnPlan *plan, const GstNnTensor *tensor)
{
  return (Span){ gst_nn_plan_get_offset (plan, tensor),
    gst_nn_tensor_get_size (tensor) };
}

static Span
get_last_span (const GstNnPlan *plan)
{
  return get_span (plan, gst_tidl_graph_get_last_output (plan->graph));
}

/* What follows a class map in its readback: a row of counts from each group. */
typedef struct {
  gsize offset, n_rows, n_classes;
} Counts;

static Counts
locate_counts (const GstNnPlan *plan)
{
  const GstNnGraph *graph = plan->graph;
  gsize size = get_last_span (plan).size;

  if (gst_tidl_results_get_task (graph) != GST_TIDL_TASK_SEGMENTATION)
    return (Counts){ size };
  return (Counts){
    GST_ROUND_UP_4 (size), MIN (plan->schedule.max_groups, MAX_COUNTING_GROUPS),
    gst_tidl_view_of (gst_tidl_graph_get_last_layer (graph)->inputs[0]).channels
  };
}

gsize
gst_tidl_run_get_readback_size (const GstTidlRun *run)
{
  Counts counts = locate_counts (run->plan);

  return GST_ROUND_UP_N (
      counts.offset + counts.n_rows * counts.n_classes * sizeof (gint32),
      (gsize) TIDL_COPY_RUN);
}

static GstTidlRun *
create (GstNnModel *model, const GstTidlHistory *history, guint n_slots,
    GError **error)
{
  g_autoptr (GstTidlRun) run = g_new0 (GstTidlRun, 1);

  run->plan = model->plan;
  run->dialect = gst_tidl_plan_get_dialect (model->plan);
  run->history = *history;
  run->base = gst_nn_run_new_copies (model, n_slots, error);
  if (run->base)
    run->readbacks = gst_cl_readbacks_new (
        model->context, n_slots * gst_tidl_run_get_readback_size (run), error);
  return run->readbacks ? g_steal_pointer (&run) : NULL;
}

GstTidlRun *
gst_tidl_run_new (
    GstNnModel *model, const GstTidlHistory *history, GError **error)
{
  return create (model, history, 1, error);
}

/* The first frame derives the scales of all slots, and they stay. */
GstTidlRun *
gst_tidl_run_new_batch (
    GstNnModel *model, guint n_slots, GstCLQueue *queue, GError **error)
{
  g_autoptr (GstTidlRun) run =
      create (model, &(GstTidlHistory){ 0 }, n_slots, error);

  if (!run || !gst_tidl_run_process (run, queue, NULL, error) ||
      !gst_cl_queue_finish (queue, error))
    return NULL;
  return g_steal_pointer (&run);
}

void
gst_tidl_run_select (GstTidlRun *run, guint slot, guint n_filled)
{
  run->slot = slot;
  run->base->n_active = n_filled;
}

static Address
locate_in_slot (const GstTidlRun *run, gsize offset)
{
  return (Address){ run->base->heap,
    run->slot * gst_nn_plan_get_heap_stride (run->plan) + offset };
}

void
gst_tidl_run_restart (GstTidlRun *run)
{
  run->n_frames = 0;
  run->scales_are_ready = FALSE;
}

/* With @strides, which may be NULL, this copies for each filled slot. */
static gboolean
copy (GstTidlRun *run, GstCLQueue *queue, Address to, Address from, gsize size,
    const cl_int2 *strides, GError **error)
{
  static const cl_int2 no_strides;
  /* The first copy to an output replaces whatever a failed batch left there. */
  gboolean is_first = to.offset == 0 && to.memory != run->base->heap;
  GstCLArg args[] = { GST_CL_ARG_IN (from.memory), GST_CL_ARG_INT (from.offset),
    { to.memory, is_first ? GST_MAP_WRITE : GST_MAP_READWRITE },
    GST_CL_ARG_INT (to.offset), GST_CL_ARG_INT (size),
    GST_CL_ARG_BYTES (strides ? strides : &no_strides, sizeof (cl_int2)) };
  gsize n_groups =
      GST_CL_DIVIDE_UP (size, (gsize) TIDL_COPY_RUN * COPY_GROUP_SIZE);

  return gst_nn_run_call (run->base, queue, run->dialect->copy_kernel, n_groups,
      COPY_GROUP_SIZE, strides ? run->base->n_active : 1, args,
      G_N_ELEMENTS (args), error);
}

static gboolean
copy_span (
    GstTidlRun *run, GstCLQueue *queue, Address *to, Span span, GError **error)
{
  Address start = *to;

  to->offset += span.size;
  return copy (run, queue, start, locate_in_slot (run, span.offset), span.size,
      NULL, error);
}

gboolean
gst_tidl_run_copy_input (GstTidlRun *run, GstCLQueue *queue, GstMemory *source,
    gsize offset, GError **error)
{
  Span span = get_span (run->plan, run->plan->graph->inputs->pdata[0]);

  return copy (run, queue, locate_in_slot (run, span.offset),
      (Address){ source, offset }, span.size, NULL, error);
}

gboolean
gst_tidl_run_copy_outputs (GstTidlRun *run, GstCLQueue *queue,
    GstMemory *destination, gsize offset, GError **error)
{
  Address next = { destination, offset };

  for (guint i = 0; i < run->plan->graph->outputs->len; i++) {
    if (!copy_span (run, queue, &next,
            get_span (run->plan, run->plan->graph->outputs->pdata[i]), error))
      return FALSE;
  }
  return TRUE;
}

/* Fixed ranges need their scales derived only once. */
static gboolean
adapts (const GstTidlHistory *history)
{
  return history->early_weight || history->late_weight || history->margin;
}

static gboolean
update_scales (GstTidlRun *run, GstCLQueue *queue, GError **error)
{
  const GstTidlHistory *history = &run->history;
  TidlUpdate update = {
    .states = run->dialect->states,
    .n_layers = (gint) run->plan->graph->layers->len,
    .restart = run->n_frames == 0 || !adapts (history),
    .weight = run->n_frames <= EARLY_FRAMES ? history->early_weight
                                            : history->late_weight,
    .margin = history->margin,
    .heap_stride = (gint) gst_nn_plan_get_heap_stride (run->plan),
  };
  GstCLArg args[] = { GST_CL_ARG_INOUT (run->base->heap),
    GST_CL_ARG_VALUE (update) };
  gsize group_size = run->plan->schedule.group_size;

  if (run->scales_are_ready)
    return TRUE;
  run->scales_are_ready = TRUE;
  return gst_nn_run_call (run->base, queue, run->dialect->update_kernel, 1,
      group_size, run->base->n_active, args, G_N_ELEMENTS (args), error);
}

/* A kernel that only writes would keep a new heap's state from reaching the
 * device, so the update, which reads it, goes first. */
gboolean
gst_tidl_run_open_input (
    GstTidlRun *run, GstCLQueue *queue, GstCLPlane *plane, GError **error)
{
  const GstNnTensor *input = run->plan->graph->inputs->pdata[0];
  Address start =
      locate_in_slot (run, gst_nn_plan_get_offset (run->plan, input));

  *plane = (GstCLPlane){ start.memory, start.offset,
    gst_tidl_view_of (input).width };
  return update_scales (run, queue, error);
}

static gboolean
copy_last_output (
    GstTidlRun *run, GstCLQueue *queue, GstMemory *memory, GError **error)
{
  Span span = get_last_span (run->plan);
  Counts counts = locate_counts (run->plan);
  cl_int2 strides = { { (cl_int) gst_nn_plan_get_heap_stride (run->plan),
      (cl_int) gst_tidl_run_get_readback_size (run) } };
  GstCLArg args[] = { GST_CL_ARG_IN (run->base->heap),
    GST_CL_ARG_INT (span.offset), GST_CL_ARG_INT (span.size),
    GST_CL_ARG_OUT (memory), GST_CL_ARG_INT (counts.offset),
    GST_CL_ARG_INT (counts.n_classes), GST_CL_ARG_VALUE (strides) };

  if (counts.n_rows == 0)
    return copy (run, queue, (Address){ memory, 0 },
        (Address){ run->base->heap, span.offset }, span.size, &strides, error);
  return gst_nn_run_call (run->base, queue, run->dialect->classes_kernel,
      counts.n_rows, run->plan->schedule.group_size, run->base->n_active, args,
      G_N_ELEMENTS (args), error);
}

GstBuffer *
gst_tidl_run_fetch_output (GstTidlRun *run, GstCLQueue *queue, GError **error)
{
  g_autoptr (GstBuffer) readback =
      gst_cl_readback_acquire (run->readbacks, error);

  if (!readback ||
      !copy_last_output (
          run, queue, gst_buffer_peek_memory (readback, 0), error) ||
      !gst_cl_readback_start (readback, queue, error))
    return NULL;

  /* The device prepares the next frame while the host reads this one. */
  if (update_scales (run, queue, error) && gst_cl_queue_submit (queue, error))
    return g_steal_pointer (&readback);
  gst_tidl_run_restart (run);
  return NULL;
}

static GBytes *
complete_output (const GstNnGraph *graph, GBytes *stored, gdouble threshold)
{
  return gst_tidl_results_get_task (graph) == GST_TIDL_TASK_DETECTION
      ? gst_tidl_results_make_records (graph, stored, threshold)
      : g_bytes_ref (stored);
}

GBytes *
gst_tidl_run_read_output (const GstTidlRun *run, GBytes *bytes,
    gdouble threshold, GstTidlShares *shares)
{
  const GstNnPlan *plan = run->plan;
  g_autoptr (GBytes) stored = NULL;
  Counts counts = locate_counts (plan);
  const guint8 *data = g_bytes_get_data (bytes, NULL);

  *shares = (GstTidlShares){ 0 };
  for (gsize i = 0; i < counts.n_rows * counts.n_classes; i++)
    shares->pixels[i % counts.n_classes] +=
        ((const guint32 *) (data + counts.offset))[i];
  stored = g_bytes_new_from_bytes (bytes, 0, get_last_span (plan).size);
  return complete_output (plan->graph, stored, threshold);
}

/* Outputs are saved as they appear, since later layers take their space. */
static gboolean
run_into_trace (GstTidlRun *run, GstCLQueue *queue, GstMemory *buffer,
    const gsize *offsets, gint64 *times, GError **error)
{
  const GstNnPlan *plan = run->plan;

  for (guint i = 0; i < plan->graph->layers->len; i++) {
    guint index = run->dialect->order[i];
    const GstTidlLaunch *launch = &run->dialect->launches[index];
    const GstNnLayer *layer = gst_nn_graph_get_layer (plan->graph, index);
    gint64 start;

    if (!gst_cl_queue_finish (queue, error))
      return FALSE;
    start = g_get_monotonic_time ();
    if ((launch->kernel &&
            !gst_nn_run_launch (run->base, queue, &launch->alone, error)) ||
        !gst_cl_queue_finish (queue, error))
      return FALSE;
    times[index] = g_get_monotonic_time () - start;

    for (guint j = 0; j < layer->n_outputs; j++) {
      Address to = { buffer, offsets[layer->outputs[j]->index] };

      if (!copy_span (
              run, queue, &to, get_span (plan, layer->outputs[j]), error))
        return FALSE;
    }
  }
  return TRUE;
}

static gboolean
run_traced (
    GstTidlRun *run, GstCLQueue *queue, GstTidlTrace *trace, GError **error)
{
  const GstNnPlan *plan = run->plan;
  const GstNnGraph *graph = plan->graph;
  Span states = { run->dialect->states,
    graph->layers->len * sizeof (TidlState) };
  g_autofree gsize *offsets = g_new (gsize, graph->tensors->len);
  g_autoptr (GstCLReadbacks) pool = NULL;
  g_autoptr (GstBuffer) readback = NULL;
  g_autoptr (GBytes) bytes = NULL;
  gint64 size = (gint64) states.size;
  const guint8 *data;

  for (guint i = 0; i < graph->tensors->len; i++) {
    offsets[i] = size;
    size += (gint64) gst_nn_tensor_get_size (graph->tensors->pdata[i]);
  }
  if (!gst_nn_check_range (
          "The trace's size", size, 1, GST_NN_MAX_HEAP_SIZE, error))
    return FALSE;
  pool = gst_cl_readbacks_new (gst_cl_queue_get_context (queue), size, error);
  readback = pool ? gst_cl_readback_acquire (pool, error) : NULL;
  if (!readback ||
      !run_into_trace (run, queue, gst_buffer_peek_memory (readback, 0),
          offsets, trace->times, error) ||
      !copy_span (run, queue,
          &(Address){ gst_buffer_peek_memory (readback, 0), 0 }, states,
          error) ||
      !gst_cl_queue_finish (queue, error))
    return FALSE;
  bytes = gst_cl_readback_await (readback, error);
  if (!bytes)
    return FALSE;

  data = g_bytes_get_data (bytes, NULL);
  memcpy (trace->states, data, states.size);
  for (guint i = 0; i < graph->tensors->len; i++) {
    g_autoptr (GBytes) stored = g_bytes_new (
        data + offsets[i], gst_nn_tensor_get_size (graph->tensors->pdata[i]));

    g_ptr_array_add (trace->tensors,
        i == gst_tidl_graph_get_last_output (graph)->index
            ? complete_output (graph, stored, 0)
            : g_bytes_ref (stored));
  }
  return TRUE;
}

gboolean
gst_tidl_run_process (
    GstTidlRun *run, GstCLQueue *queue, GstTidlTrace *trace, GError **error)
{
  /* A trace shows the extremes of its own frame, and the update clears them. */
  if (trace && !adapts (&run->history))
    run->scales_are_ready = FALSE;
  if (update_scales (run, queue, error) &&
      (trace ? run_traced (run, queue, trace, error)
             : gst_nn_run_process (run->base, queue, error))) {
    run->n_frames++;
    run->scales_are_ready = !adapts (&run->history);
    return TRUE;
  }

  /* Half a frame's extremes must not reach the ranges. */
  gst_tidl_run_restart (run);
  return FALSE;
}
