/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclqueue-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/gstclerror.h>
#include "gstclmemory-private.h"

/* Enough to keep a GPU busy through one of the host's sleeps. */
#define MAX_RUNNING_BATCHES 8

static gint timing_enabled;

void
gst_cl_stats_enable_timing (void)
{
  g_atomic_int_set (&timing_enabled, TRUE);
}

GstCLQueue *
gst_cl_queue_ref (GstCLQueue *queue)
{
  return g_atomic_rc_box_acquire (queue);
}

static void
queue_clear (gpointer data)
{
  GstCLQueue *queue = data;

  g_ptr_array_unref (queue->batch.waits);
  g_ptr_array_unref (queue->batch.inputs);
  g_array_unref (queue->batch.uses);
  g_clear_pointer (&queue->kernel_lane, clReleaseCommandQueue);
  g_clear_pointer (&queue->upload_lane, clReleaseCommandQueue);
  g_clear_pointer (&queue->download_lane, clReleaseCommandQueue);
  g_atomic_rc_box_release (queue->counters);
  g_weak_ref_clear (&queue->owner);
  gst_object_unref (queue->context);
}

void
gst_cl_queue_unref (GstCLQueue *queue)
{
  g_atomic_rc_box_release_full (queue, queue_clear);
}

static gboolean
open_lane (GstCLContext *context, gboolean timed, cl_command_queue *lane,
    GError **error)
{
  cl_int status;

  *lane = clCreateCommandQueue (context->handle, context->device->id,
      timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
  return gst_cl_check (status, "create a command queue", error);
}

static void
clear_use (gpointer use)
{
  gst_memory_unref (((GstCLArg *) use)->memory);
}

GstCLQueue *
gst_cl_queue_new (GstCLContext *context, GstElement *owner, GError **error)
{
  g_autoptr (GstCLQueue) queue = g_atomic_rc_box_new0 (GstCLQueue);

  queue->context = gst_object_ref (context);
  g_weak_ref_init (&queue->owner, owner);
  queue->counters = g_atomic_rc_box_new0 (GstCLCounters);
  queue->timed = g_atomic_int_get (&timing_enabled);
  queue->batch.waits = gst_cl_fence_array_new ();
  queue->batch.inputs = gst_cl_fence_array_new ();
  queue->batch.uses = g_array_new (FALSE, FALSE, sizeof (GstCLArg));
  g_array_set_clear_func (queue->batch.uses, clear_use);

  if (!open_lane (context, queue->timed, &queue->kernel_lane, error) ||
      !open_lane (context, FALSE, &queue->upload_lane, error) ||
      !open_lane (context, FALSE, &queue->download_lane, error))
    return NULL;
  return g_steal_pointer (&queue);
}

GstCLQueue *
gst_cl_queue_new_sibling (GstCLQueue *queue, GError **error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&queue->owner);
  GstCLQueue *sibling = gst_cl_queue_new (queue->context, owner, error);

  if (sibling) {
    g_atomic_rc_box_release (sibling->counters);
    sibling->counters = g_atomic_rc_box_acquire (queue->counters);
  }
  return sibling;
}

void
gst_cl_queue_close (GstCLQueue *queue)
{
  gst_cl_queue_cancel (queue);
  gst_cl_queue_finish (queue, NULL);
  gst_cl_queue_unref (queue);
}

GstCLContext *
gst_cl_queue_get_context (GstCLQueue *queue)
{
  return queue->context;
}

void
gst_cl_queue_get_stats (GstCLQueue *queue, GstCLStats *stats)
{
  *stats = (GstCLStats){ 0 };
  stats->launches = queue->counters->launches;
  stats->kernel_time = queue->counters->kernel_time;
  stats->bytes_uploaded = queue->counters->bytes_uploaded;
  stats->bytes_downloaded = queue->counters->bytes_downloaded;
  stats->bytes_staged = queue->counters->bytes_staged;
}

void
gst_cl_queue_report (GstCLQueue *queue, const GError *error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&queue->owner);

  if (owner)
    gst_cl_element_post_error (owner, error);
}

/* The events of those @fences that @lane does not already follow, or NULL. */
static cl_event *
events_to_wait_for (GPtrArray *fences, cl_command_queue lane, cl_uint *count)
{
  cl_event *events = NULL;

  *count = 0;
  for (guint i = 0; i < fences->len; i++) {
    GstCLFence *fence = g_ptr_array_index (fences, i);

    if (fence->lane == lane || gst_cl_fence_poll (fence))
      continue;
    if (!events)
      events = g_new (cl_event, fences->len);
    events[(*count)++] = fence->event;
  }
  return events;
}

/* Nothing but a flush makes a command start. */
static GstCLFence *
flush_fence (GstCLFence *fence, GError **error)
{
  if (gst_cl_check (clFlush (fence->lane), "start its commands", error))
    return fence;
  clFinish (fence->lane);
  gst_cl_fence_unref (fence);
  return NULL;
}

GstCLFence *
gst_cl_queue_transfer (GstCLQueue *queue, gboolean to_device, gpointer host,
    cl_mem device, gsize size, GPtrArray *waits, GstCLFence *input,
    GError **error)
{
  cl_command_queue lane = to_device ? queue->upload_lane : queue->download_lane;
  cl_uint n_events;
  g_autofree cl_event *events = events_to_wait_for (waits, lane, &n_events);
  cl_event event;
  cl_int status = to_device ? clEnqueueWriteBuffer (lane, device, CL_FALSE, 0,
                                  size, host, n_events, events, &event)
                            : clEnqueueReadBuffer (lane, device, CL_FALSE, 0,
                                  size, host, n_events, events, &event);

  if (!gst_cl_check (
          status, to_device ? "upload a frame" : "read a frame back", error))
    return NULL;

  GPtrArray *inputs = NULL;
  if (input) {
    inputs = gst_cl_fence_array_new ();
    g_ptr_array_add (inputs, gst_cl_fence_ref (input));
  }
  return flush_fence (
      gst_cl_fence_new (queue, lane, event, FALSE, inputs), error);
}

/* A driver hears nothing of a command that had ended before the launch, and a
 * kernel that reads a table which never arrived may write anywhere. */
static gboolean
check_inputs (GstCLBatch *batch, GError **error)
{
  for (guint i = 0; i < batch->waits->len; i++) {
    GstCLFence *fence = g_ptr_array_index (batch->waits, i);

    if (g_atomic_int_get (&fence->status) < CL_COMPLETE &&
        g_ptr_array_find (batch->inputs, fence, NULL))
      return gst_cl_fence_wait (fence, error);
  }
  return TRUE;
}

/* Enqueues the launch that was held back. @event may be NULL. */
static gboolean
enqueue_held (GstCLQueue *queue, cl_event *event, GError **error)
{
  GstCLBatch *batch = &queue->batch;
  gsize items[3], group[3];
  cl_uint n_events;
  g_autofree cl_event *events =
      events_to_wait_for (batch->waits, queue->kernel_lane, &n_events);

  if (!check_inputs (batch, error))
    return FALSE;
  for (guint i = 0; i < 3; i++) {
    group[i] = MAX (batch->range.group[i], 1);
    items[i] =
        (MAX (batch->range.items[i], 1) + group[i] - 1) / group[i] * group[i];
  }
  cl_int status = clEnqueueNDRangeKernel (queue->kernel_lane, batch->kernel, 3,
      NULL, items, group, n_events, events, event);

  g_clear_pointer (&batch->kernel, clReleaseKernel);
  g_ptr_array_set_size (batch->waits, 0);
  queue->counters->launches += status == CL_SUCCESS;
  return gst_cl_check (status, "launch a kernel", error);
}

static gboolean
make_room_for_launch (GstCLQueue *queue, GError **error)
{
  cl_event event;

  if (!queue->batch.kernel)
    return TRUE;
  if (!enqueue_held (queue, queue->timed ? &event : NULL, error))
    return FALSE;
  if (queue->timed) {
    g_ptr_array_add (queue->batch.inputs,
        gst_cl_fence_new (queue, queue->kernel_lane, event, TRUE, NULL));
  }
  return TRUE;
}

static gboolean
use_memory (
    GstCLQueue *queue, const GstCLArg *arg, cl_mem *handle, GError **error)
{
  GArray *uses = queue->batch.uses;
  GstMemory *root = arg->memory->parent ? arg->memory->parent : arg->memory;
  GstCLArg *use = NULL;

  for (guint i = 0; i < uses->len && !use; i++) {
    if (g_array_index (uses, GstCLArg, i).memory == root)
      use = &g_array_index (uses, GstCLArg, i);
  }
  if (!use) {
    GstCLArg first_use = { gst_memory_ref (root) };

    g_array_append_val (uses, first_use);
    use = &g_array_index (uses, GstCLArg, uses->len - 1);
  }

  GstMapFlags new_access = arg->access & ~use->access;
  use->access |= arg->access;
  *handle = gst_cl_memory_begin_use (
      root, queue, new_access, queue->batch.waits, queue->batch.inputs, error);
  return *handle != NULL;
}

static gboolean
hold_launch (GstCLQueue *queue, cl_kernel kernel, const GstCLArg *args,
    guint n_args, GError **error)
{
  for (guint i = 0; i < n_args; i++) {
    const GstCLArg *arg = &args[i];
    cl_mem handle;

    if (arg->memory && !use_memory (queue, arg, &handle, error))
      return FALSE;

    cl_int status = arg->memory
        ? clSetKernelArg (kernel, i, sizeof (cl_mem), &handle)
        : clSetKernelArg (kernel, i, arg->size, arg->value);
    if (!gst_cl_check (status, "set a kernel's argument", error))
      return FALSE;
  }
  if (!gst_cl_check (clRetainKernel (kernel), "keep a kernel", error))
    return FALSE;
  queue->batch.kernel = kernel;
  return TRUE;
}

gboolean
gst_cl_queue_launch (GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLRange *range, const GstCLArg *args, guint n_args, GError **error)
{
  if (!make_room_for_launch (queue, error) ||
      !hold_launch (
          queue, gst_cl_kernel_get_handle (kernel), args, n_args, error)) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }
  queue->batch.range = *range;
  return TRUE;
}

void
gst_cl_queue_cancel (GstCLQueue *queue)
{
  GstCLBatch *batch = &queue->batch;

  /* No fence guards the memories of the launches that are already queued. */
  if (batch->uses->len > 0)
    clFinish (queue->kernel_lane);
  for (guint i = 0; i < batch->uses->len; i++) {
    const GstCLArg *use = &g_array_index (batch->uses, GstCLArg, i);

    if (use->access & GST_MAP_WRITE)
      gst_cl_memory_abandon_write (use->memory);
  }
  g_clear_pointer (&batch->kernel, clReleaseKernel);
  g_ptr_array_set_size (batch->waits, 0);
  g_ptr_array_set_size (batch->inputs, 0);
  g_array_set_size (batch->uses, 0);
}

/* Waits for all batches but the newest @keep, and forgets them. */
static gboolean
retire (GstCLQueue *queue, guint keep, GError **error)
{
  gboolean ok = TRUE;

  while (queue->running.length > keep) {
    g_autoptr (GstCLFence) oldest = g_queue_pop_head (&queue->running);

    ok &= gst_cl_fence_wait (oldest, ok ? error : NULL);
  }
  return ok;
}

gboolean
gst_cl_queue_submit (GstCLQueue *queue, GError **error)
{
  GstCLBatch *batch = &queue->batch;
  GstCLFence *fence = NULL;
  cl_event event;

  if (!batch->kernel)
    return TRUE;

  if (enqueue_held (queue, &event, error)) {
    fence = flush_fence (gst_cl_fence_new (queue, queue->kernel_lane, event,
                             TRUE, batch->inputs),
        error);
    batch->inputs = gst_cl_fence_array_new ();
  }
  if (!fence) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }

  for (guint i = 0; i < batch->uses->len; i++) {
    const GstCLArg *use = &g_array_index (batch->uses, GstCLArg, i);

    gst_cl_memory_end_use (use->memory, use->access, fence);
  }
  g_array_set_size (batch->uses, 0);
  g_queue_push_tail (&queue->running, fence);
  return retire (queue, MAX_RUNNING_BATCHES, error);
}

gboolean
gst_cl_queue_finish (GstCLQueue *queue, GError **error)
{
  gboolean submitted = gst_cl_queue_submit (queue, error);

  return retire (queue, 0, submitted ? error : NULL) && submitted;
}
