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
  gst_cl_trials_cancel (&queue->trials);
  if (queue->channel->shared_queue && !gst_cl_process_is_forked ())
    gst_cl_shared_queue_tidy (queue->channel->shared_queue);
  g_clear_pointer (&queue->sender, gst_cl_sender_unref);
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

static gboolean
may_share (GstCLQueue *queue)
{
  /* The tracer needs an event for each launch. */
  return queue->channel->shared_queue && !queue->channel->timed;
}

/* Whether the held launch could start as soon as the shared queue reached it.
 */
static gboolean
waits_only_for_shared (GstCLSubmission *next)
{
  for (guint i = 0; i < next->waits->len; i++) {
    GstCLFence *fence = g_ptr_array_index (next->waits, i);

    if (!fence->ticket.mark && !gst_cl_fence_poll (fence))
      return FALSE;
  }
  return TRUE;
}

static GstCLRoute
choose_route (GstCLQueue *queue)
{
  GstCLSubmission *next = &queue->next;
  gboolean all_brief = queue->channel->context->traits & GST_CL_TRAIT_ALL_BRIEF;
  GstCLRoute route = GST_CL_ROUTE_OWN;

  if (next->route == GST_CL_ROUTE_OWN || next->route == GST_CL_ROUTE_TRIAL)
    return next->route;
  if (!may_share (queue))
    return GST_CL_ROUTE_OWN;

  if (next->route == GST_CL_ROUTE_UNDECIDED && !all_brief &&
      gst_cl_trials_is_due (&queue->trials))
    route = GST_CL_ROUTE_TRIAL;
  else if (all_brief ||
      gst_cl_trials_is_brief (&queue->trials, next->signature))
    route = GST_CL_ROUTE_SHARED;
  return route != GST_CL_ROUTE_OWN && waits_only_for_shared (next)
      ? route
      : GST_CL_ROUTE_OWN;
}

static gboolean
check_launch (const GstCLCall *call, cl_int status, GError **error)
{
  /* A limit that the launch exceeds says more than the driver's status. */
  return status == CL_SUCCESS ||
      (gst_cl_kernel_check_group (
           call->kernel, call->group, call->local_bytes, error) &&
          gst_cl_check (status, "launch a kernel", error));
}

/* The submission's own fence fails if any of its inputs does. */
static GPtrArray *
take_inputs (GstCLSubmission *next, gboolean is_last)
{
  GPtrArray *inputs = is_last ? next->inputs : NULL;

  if (inputs)
    next->inputs = gst_cl_fence_array_new ();
  return inputs;
}

static gboolean
enqueue_shared (
    GstCLQueue *queue, gboolean is_last, GstCLFence **fence, GError **error)
{
  GstCLSubmission *next = &queue->next;
  GstCLChannel *channel = queue->channel;
  gboolean is_awaited = is_last && g_atomic_int_get (&channel->n_awaited) > 0;
  const GstCLCall shape = *next->call;
  GstCLTicket ticket;
  cl_int status = gst_cl_shared_queue_launch (channel->shared_queue,
      &queue->sender, g_steal_pointer (&next->call), is_awaited, &ticket);

  if (!check_launch (&shape, status, error))
    return FALSE;
  if (is_awaited)
    g_atomic_int_add (&channel->n_awaited, -1);
  *fence =
      gst_cl_fence_new_shared (channel, &ticket, take_inputs (next, is_last));
  gst_cl_fence_set (&next->shared, *fence);
  return TRUE;
}

static GstCLPurpose
purpose_of (GstCLRoute route)
{
  return route == GST_CL_ROUTE_TRIAL ? GST_CL_FOR_TRIALS : GST_CL_FOR_KERNELS;
}

static gboolean
enqueue_own (
    GstCLQueue *queue, gboolean is_last, GstCLFence **fence, GError **error)
{
  GstCLSubmission *next = &queue->next;
  GstCLCall *call = next->call;
  GstCLSharedQueue *shared = queue->channel->shared_queue;
  GstCLChannel *channel = queue->channel;
  gboolean is_trial = next->route == GST_CL_ROUTE_TRIAL;
  gboolean has_event = is_last || channel->timed ||
      (is_trial && !gst_cl_trials_is_full (&queue->trials));
  cl_command_queue commands =
      gst_cl_channel_get_commands (channel, purpose_of (next->route), error);
  cl_uint n_events;
  cl_event event;

  if (!commands ||
      (shared &&
          !check_launch (call,
              gst_cl_shared_queue_catch_up (
                  shared, &queue->sender, call->kernel),
              error)))
    return FALSE;

  /* A trial is no sign that later frames will be awaited too. */
  for (guint i = 0; is_trial && i < next->waits->len; i++) {
    const GstCLFence *wait = g_ptr_array_index (next->waits, i);

    if (wait->ticket.mark)
      gst_cl_ticket_close (&wait->ticket);
  }

  g_autofree cl_event *events =
      gst_cl_fences_get_wait_list (next->waits, commands, &n_events);
  call->is_unwatched = !is_last;
  if (!check_inputs (next, error) ||
      !check_launch (call,
          gst_cl_call_enqueue (
              call, commands, n_events, events, has_event ? &event : NULL),
          error))
    return FALSE;

  if (has_event)
    *fence = gst_cl_fence_new (
        channel, commands, event, TRUE, take_inputs (next, is_last));
  if (is_trial)
    gst_cl_trials_add (&queue->trials, next->signature, *fence);
  return !is_last || (*fence = gst_cl_fence_start (*fence, error));
}

/* Enqueues the launch that was held back. With @last, it ends the submission,
 * whose fence is stored there. */
static gboolean
enqueue_held (GstCLQueue *queue, GstCLFence **last, GError **error)
{
  GstCLSubmission *next = &queue->next;
  g_autoptr (GstCLKernel) kernel = gst_cl_kernel_ref (next->call->kernel);
  GstCLRoute before = next->route;
  GstCLFence *fence = NULL;

  /* Nothing but their order ties the launches of a submission together. */
  next->route = choose_route (queue);
  if (before == GST_CL_ROUTE_SHARED && next->route != before)
    g_ptr_array_add (next->waits, gst_cl_fence_ref (next->shared));

  if (next->route == GST_CL_ROUTE_SHARED
          ? !check_inputs (next, error) ||
              !enqueue_shared (queue, last != NULL, &fence, error)
          : !enqueue_own (queue, last != NULL, &fence, error))
    return FALSE;
  if (last)
    *last = fence;
  else if (fence)
    g_ptr_array_add (next->inputs, fence);

  g_clear_pointer (&next->call, gst_cl_call_free);
  g_ptr_array_set_size (next->waits, 0);
  queue->channel->counters->launches++;
  if (G_UNLIKELY (!kernel->has_run) && !next->new_kernel)
    next->new_kernel = g_strdup (kernel->name);
  kernel->has_run = TRUE;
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
hold_launch (GstCLQueue *queue, GstCLKernel *kernel, const GstCLRange *range,
    const GstCLArg *args, guint n_args, GError **error)
{
  gsize size = 0;

  for (guint i = 0; i < n_args; i++)
    size += args[i].memory ? sizeof (cl_mem) : args[i].value ? args[i].size : 0;

  g_autoptr (GstCLCall) call = gst_cl_call_new (kernel, n_args, size);
  for (guint i = 0; i < n_args; i++) {
    cl_mem handle;

    if (!args[i].memory)
      gst_cl_call_add_arg (call, args[i].value, args[i].size);
    else if (use_memory (queue, &args[i], &handle, error))
      gst_cl_call_add_arg (call, &handle, sizeof (cl_mem));
    else
      return FALSE;
  }
  for (guint i = 0; i < 3; i++) {
    gsize group = call->group[i] = MAX (range->group[i], 1);

    call->items[i] = (MAX (range->items[i], 1) + group - 1) / group * group;
  }
  queue->next.call = g_steal_pointer (&call);
  return TRUE;
}

static guint64
sign_launch (GstCLKernel *kernel, const GstCLRange *range, const GstCLArg *args,
    guint n_args)
{
  guint64 signature = GPOINTER_TO_SIZE (kernel);

  signature =
      gst_cl_signature_add (signature, range->items, sizeof range->items);
  for (guint i = 0; i < n_args; i++) {
    if (args[i].value)
      signature = gst_cl_signature_add (signature, args[i].value, args[i].size);
  }
  return signature;
}

gboolean
gst_cl_queue_launch (GstCLQueue *queue, GstCLKernel *kernel,
    const GstCLRange *range, const GstCLArg *args, guint n_args, GError **error)
{
  if (!gst_cl_process_check_fork (error) ||
      (queue->next.call && !enqueue_held (queue, NULL, error)) ||
      !hold_launch (queue, kernel, range, args, n_args, error)) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }
  if (may_share (queue))
    queue->next.signature = sign_launch (kernel, range, args, n_args);
  return TRUE;
}

static void
forget_route (GstCLSubmission *next)
{
  next->route = GST_CL_ROUTE_UNDECIDED;
  gst_cl_fence_set (&next->shared, NULL);
}

void
gst_cl_queue_cancel (GstCLQueue *queue)
{
  GstCLSubmission *next = &queue->next;
  cl_command_queue commands =
      queue->channel->commands[purpose_of (next->route)];

  /* No fence guards the memories of the launches that are already queued. */
  if (next->shared)
    gst_cl_fence_wait (next->shared, NULL);
  if (next->uses->len > 0 && commands && !gst_cl_process_is_forked ())
    clFinish (commands);
  if (next->route == GST_CL_ROUTE_TRIAL)
    gst_cl_trials_cancel (&queue->trials);
  forget_route (next);
  for (guint i = 0; i < next->uses->len; i++) {
    const GstCLArg *use = &g_array_index (next->uses, GstCLArg, i);

    if (use->access & GST_MAP_WRITE)
      gst_cl_memory_abandon_write (use->memory);
  }
  g_clear_pointer (&next->call, gst_cl_call_free);
  g_clear_pointer (&next->new_kernel, g_free);
  g_ptr_array_set_size (next->waits, 0);
  g_ptr_array_set_size (next->inputs, 0);
  g_array_set_size (next->uses, 0);
}

/* Waits for all submissions but the newest @keep, and forgets them. */
static gboolean
retire (GQueue *running, guint keep, GError **error)
{
  gboolean ok = TRUE;

  while (running->length > keep) {
    g_autoptr (GstCLFence) oldest = g_queue_pop_head (running);

    ok &= gst_cl_fence_wait (oldest, ok ? error : NULL);
  }
  return ok;
}

/* Takes @fence. The shared queue bounds itself, so its old fences have always
 * ended. */
static gboolean
add_running (GstCLQueue *queue, GstCLFence *fence, GError **error)
{
  gboolean is_shared = fence->ticket.mark != NULL;
  GQueue *running = is_shared ? &queue->running_shared : &queue->running;

  g_queue_push_tail (running, fence);
  return retire (running,
      is_shared ? GST_CL_SHARED_QUEUE_DEPTH : MAX_RUNNING_SUBMISSIONS, error);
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

  if (!next->call)
    return TRUE;
  if (!enqueue_held (queue, &fence, error)) {
    gst_cl_queue_cancel (queue);
    return FALSE;
  }

  forget_route (next);
  for (guint i = 0; i < next->uses->len; i++) {
    const GstCLArg *use = &g_array_index (next->uses, GstCLArg, i);

    gst_cl_memory_end_use (use->memory, use->access, fence);
  }
  if (G_UNLIKELY (next->new_kernel) && !await_first_run (queue, fence, error))
    return FALSE;
  g_array_set_size (next->uses, 0);
  return add_running (queue, fence, error);
}

gboolean
gst_cl_queue_adopt (GstCLQueue *queue, GstMemory *memory, GError **error)
{
  GstCLFence *fence = gst_cl_memory_adopt (memory, queue->channel);

  return !fence || add_running (queue, fence, error);
}

gboolean
gst_cl_queue_finish (GstCLQueue *queue, GError **error)
{
  gboolean ok = gst_cl_queue_submit (queue, error);

  ok &= retire (&queue->running, 0, ok ? error : NULL);
  ok &= retire (&queue->running_shared, 0, ok ? error : NULL);
  return ok;
}

gboolean
gst_cl_queue_await (
    GstCLQueue *queue, GstMemory *memory, GstMapFlags access, GError **error)
{
  g_autoptr (GPtrArray) waits = gst_cl_fence_array_new ();
  g_autoptr (GPtrArray) inputs = gst_cl_fence_array_new ();
  gboolean ok = gst_cl_process_check_fork (error) &&
      ((gst_cl_memory_get_context (memory) &&
           gst_cl_memory_list_users_if_open (memory, waits)) ||
          gst_cl_memory_begin_use (
              memory, queue->channel, access, waits, inputs, error));

  for (guint i = 0; ok && i < waits->len; i++)
    gst_cl_fence_wait (g_ptr_array_index (waits, i), NULL);
  for (guint i = 0; ok && i < inputs->len; i++)
    ok = gst_cl_fence_wait (g_ptr_array_index (inputs, i), error);
  return ok;
}
