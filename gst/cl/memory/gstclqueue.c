/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclqueue-private.h"

#include "gstclmemory-private.h"
#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclkernel-private.h>
#include <gst/cl/device/gstclprocess-private.h>
#include <gst/cl/device/gstclprogress-private.h>
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

/* This many keep a GPU busy through one of the host's sleeps. */
#define MAX_RUNNING_SUBMISSIONS 8

static gint timing_enabled;

void
gst_cl_stats_enable_timing (void)
{
  g_atomic_int_set (&timing_enabled, TRUE);
}

static void
clear_use (gpointer use)
{
  gst_memory_unref (((GstCLArg *) use)->memory);
}

static GArray *
uses_new (void)
{
  GArray *uses = g_array_new (FALSE, FALSE, sizeof (GstCLArg));

  g_array_set_clear_func (uses, clear_use);
  return uses;
}

/* Takes @channel, and returns NULL if that is NULL. */
static GstCLQueue *
queue_new (GstCLChannel *channel)
{
  if (!channel)
    return NULL;

  GstCLQueue *queue = g_new0 (GstCLQueue, 1);
  queue->channel = channel;
  queue->next.waits = gst_cl_fence_array_new ();
  queue->next.inputs = gst_cl_fence_array_new ();
  queue->next.uses = uses_new ();
  return queue;
}

GstCLQueue *
gst_cl_queue_new (GstCLContext *context, GstElement *owner, GError **error)
{
  return queue_new (gst_cl_channel_new (
      context, owner, NULL, g_atomic_int_get (&timing_enabled), error));
}

GstCLQueue *
gst_cl_queue_new_beside (GstCLChannel *channel, GError **error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&channel->owner);

  return queue_new (gst_cl_channel_new (
      channel->context, owner, channel->counters, channel->timed, error));
}

void
gst_cl_queue_close (GstCLQueue *queue)
{
  gst_cl_queue_cancel (queue);
  gst_cl_queue_finish (queue, NULL);
  g_ptr_array_unref (queue->next.waits);
  g_ptr_array_unref (queue->next.inputs);
  g_array_unref (queue->next.uses);
  gst_cl_channel_unref (queue->channel);
  g_free (queue);
}

GstCLContext *
gst_cl_queue_get_context (GstCLQueue *queue)
{
  return queue->channel->context;
}

void
gst_cl_queue_get_stats (GstCLQueue *queue, GstCLStats *stats)
{
  const GstCLCounters *counters = queue->channel->counters;

  *stats = (GstCLStats){ 0 };
  stats->launches = counters->launches;
  stats->kernel_time = counters->kernel_time;
  stats->bytes_uploaded = counters->bytes_uploaded;
  stats->bytes_downloaded = counters->bytes_downloaded;
  stats->bytes_staged = counters->bytes_staged;
}

/* A command that has already failed is on no wait list, so the driver would
 * run the kernel. One that reads a table which never arrived may write
 * anywhere. */
static gboolean
check_inputs (GstCLSubmission *next, GError **error)
{
  for (guint i = 0; i < next->waits->len; i++) {
    GstCLFence *fence = g_ptr_array_index (next->waits, i);

    if (g_atomic_int_get (&fence->status) < CL_COMPLETE &&
        g_ptr_array_find (next->inputs, fence, NULL))
      return gst_cl_fence_wait (fence, error);
  }
  return TRUE;
}

/* Enqueues the launch that was held back. @event may be NULL. */
static gboolean
enqueue_held (GstCLQueue *queue, cl_event *event, GError **error)
{
  GstCLSubmission *next = &queue->next;
  gsize items[3], group[3];
  cl_uint n_events;
  g_autofree cl_event *events = gst_cl_fences_get_wait_list (
      next->waits, queue->channel->kernels, &n_events);

  if (!check_inputs (next, error))
    return FALSE;
  for (guint i = 0; i < 3; i++) {
    group[i] = MAX (next->range.group[i], 1);
    items[i] =
        (MAX (next->range.items[i], 1) + group[i] - 1) / group[i] * group[i];
  }
  g_autoptr (GstCLKernel) kernel = g_steal_pointer (&next->kernel);
  cl_int status = clEnqueueNDRangeKernel (queue->channel->kernels,
      kernel->handle, 3, NULL, items, group, n_events, events, event);

  g_ptr_array_set_size (next->waits, 0);
  if (status != CL_SUCCESS) {
    /* A limit that the launch exceeds says more than the driver's status. */
    return gst_cl_kernel_check_group (
               kernel, group, next->local_bytes, error) &&
        gst_cl_check (status, "launch a kernel", error);
  }

  queue->channel->counters->launches++;
  if (G_UNLIKELY (!kernel->has_run) && !next->new_kernel)
    next->new_kernel = g_strdup (kernel->name);
  kernel->has_run = TRUE;
  return TRUE;
}

static gboolean
make_room_for_launch (GstCLQueue *queue, GError **error)
{
  cl_event event;

  if (!queue->next.kernel)
    return TRUE;
  if (!enqueue_held (queue, queue->channel->timed ? &event : NULL, error))
    return FALSE;
  if (queue->channel->timed) {
    g_ptr_array_add (queue->next.inputs,
        gst_cl_fence_new (
            queue->channel, queue->channel->kernels, event, TRUE, NULL));
  }
  return TRUE;
}

static gboolean
use_memory (
    GstCLQueue *queue, const GstCLArg *arg, cl_mem *handle, GError **error)
{
  GArray *uses = queue->next.uses;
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
  *handle = gst_cl_memory_begin_use (root, queue->channel, new_access,
      queue->next.waits, queue->next.inputs, error);
  return *handle != NULL;
}

static gboolean
hold_launch (GstCLQueue *queue, GstCLKernel *kernel, const GstCLArg *args,
    guint n_args, GError **error)
{
  queue->next.local_bytes = 0;
  for (guint i = 0; i < n_args; i++) {
    const GstCLArg *arg = &args[i];
    cl_mem handle;

    if (arg->memory && !use_memory (queue, arg, &handle, error))
      return FALSE;
    if (!arg->memory && !arg->value)
      queue->next.local_bytes += arg->size;

    cl_int status = arg->memory
        ? clSetKernelArg (kernel->handle, i, sizeof (cl_mem), &handle)
        : clSetKernelArg (kernel->handle, i, arg->size, arg->value);
    if (!gst_cl_check (status, "set a kernel's argument", error))
      return FALSE;
  }
  queue->next.kernel = gst_cl_kernel_ref (kernel);
  return TRUE;
}

gboolean
gst_cl_queue_launch (GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLRange *range, const GstCLArg *args, guint n_args, GError **error)
{
  if (!gst_cl_process_check_fork (error) ||
      !make_room_for_launch (queue, error) ||
      !hold_launch (queue, kernel, args, n_args, error)) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }
  queue->next.range = *range;
  return TRUE;
}

void
gst_cl_queue_cancel (GstCLQueue *queue)
{
  GstCLSubmission *next = &queue->next;

  /* No fence guards the memories of the launches that are already queued. */
  if (next->uses->len > 0 && !gst_cl_process_is_forked ())
    clFinish (queue->channel->kernels);
  for (guint i = 0; i < next->uses->len; i++) {
    const GstCLArg *use = &g_array_index (next->uses, GstCLArg, i);

    if (use->access & GST_MAP_WRITE)
      gst_cl_memory_abandon_write (use->memory);
  }
  g_clear_pointer (&next->kernel, gst_cl_kernel_free);
  g_clear_pointer (&next->new_kernel, g_free);
  g_ptr_array_set_size (next->waits, 0);
  g_ptr_array_set_size (next->inputs, 0);
  g_array_set_size (next->uses, 0);
}

/* Waits for all submissions but the newest @keep, and forgets them. */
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

static gboolean
poll_until (gpointer fence, gint64 deadline)
{
  gint64 start = g_get_monotonic_time (), now;

  while (!gst_cl_fence_poll (fence)) {
    if ((now = g_get_monotonic_time ()) >= deadline)
      return FALSE;
    g_usleep ((now - start) / 8 + 1);
  }
  return TRUE;
}

/* A submission that nobody waits for any more, with the memories it uses. */
typedef struct {
  GstCLFence *fence;
  GArray *uses;
} Orphan;

static void
bury_orphan (gpointer data)
{
  g_autofree Orphan *orphan = data;

  gst_cl_fence_wait (orphan->fence, NULL);
  g_array_unref (orphan->uses);
  gst_cl_fence_unref (orphan->fence);
}

/* PoCL compiles a kernel's machine code when it first runs. Waiting for that
 * here, and not in a later map, lets the element tell of it and be stopped. The
 * memories then go to a job, because freeing one would wait for the kernel. */
static gboolean
await_first_run (GstCLQueue *queue, GstCLFence *fence, GError **error)
{
  GstCLContext *context = queue->channel->context;
  g_autofree gchar *name = g_steal_pointer (&queue->next.new_kernel);
  gint64 start = g_get_monotonic_time ();

  if (!context->device->is_pocl || !gst_cl_progress_is_watched () ||
      g_atomic_int_get (&context->follows_application))
    return TRUE;
  if (gst_cl_progress_wait (context->device, poll_until, fence, error)) {
    GST_INFO ("the first run of %s, in which PoCL ends its build, took %d ms",
        name, (gint) ((g_get_monotonic_time () - start) / 1000));
    return TRUE;
  }

  Orphan *orphan = g_new (Orphan, 1);
  *orphan = (Orphan){ fence, queue->next.uses };
  queue->next.uses = uses_new ();
  gst_cl_process_run_job (bury_orphan, orphan);
  return FALSE;
}

gboolean
gst_cl_queue_submit (GstCLQueue *queue, GError **error)
{
  GstCLSubmission *next = &queue->next;
  GstCLFence *fence = NULL;
  cl_event event;

  if (!next->kernel)
    return TRUE;

  if (enqueue_held (queue, &event, error)) {
    fence = gst_cl_fence_start (
        gst_cl_fence_new (
            queue->channel, queue->channel->kernels, event, TRUE, next->inputs),
        error);
    next->inputs = gst_cl_fence_array_new ();
  }
  if (!fence) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }

  for (guint i = 0; i < next->uses->len; i++) {
    const GstCLArg *use = &g_array_index (next->uses, GstCLArg, i);

    gst_cl_memory_end_use (use->memory, use->access, fence);
  }
  if (G_UNLIKELY (next->new_kernel) && !await_first_run (queue, fence, error))
    return FALSE;
  g_array_set_size (next->uses, 0);
  g_queue_push_tail (&queue->running, fence);
  return retire (queue, MAX_RUNNING_SUBMISSIONS, error);
}

gboolean
gst_cl_queue_finish (GstCLQueue *queue, GError **error)
{
  gboolean submitted = gst_cl_queue_submit (queue, error);

  return retire (queue, 0, submitted ? error : NULL) && submitted;
}
