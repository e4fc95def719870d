/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfence-private.h"

#include <gst/cl/device/gstclpocl-private.h>
#include <gst/cl/device/gstclprocess-private.h>

/* A sleep takes about this long however short it is asked to be. */
#define SPIN_MICROSECONDS 50
#define MICROSECONDS_PER_WAITER 20
#define LONGEST_SLEEP_MICROSECONDS 1000

GPtrArray *
gst_cl_fence_array_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_cl_fence_unref);
}

GstCLFence *
gst_cl_fence_new (GstCLChannel *channel, cl_command_queue commands,
    cl_event event, gboolean is_kernel, GPtrArray *inputs)
{
  GstCLFence *fence = g_atomic_rc_box_new0 (GstCLFence);

  fence->event = event;
  fence->channel = gst_cl_channel_ref (channel);
  fence->commands = commands;
  fence->is_kernel = is_kernel;
  fence->status = CL_QUEUED;
  fence->inputs = inputs;
  g_mutex_init (&fence->lock);
  return fence;
}

GstCLFence *
gst_cl_fence_ref (GstCLFence *fence)
{
  return g_atomic_rc_box_acquire (fence);
}

static void
fence_clear (gpointer data)
{
  GstCLFence *fence = data;

  g_clear_pointer (&fence->inputs, g_ptr_array_unref);
  g_clear_pointer (&fence->event, clReleaseEvent);
  gst_cl_channel_unref (fence->channel);
  g_mutex_clear (&fence->lock);
}

void
gst_cl_fence_unref (GstCLFence *fence)
{
  g_atomic_rc_box_release_full (fence, fence_clear);
}

void
gst_cl_fence_set (GstCLFence **slot, GstCLFence *fence)
{
  GstCLFence *old = *slot;

  *slot = fence ? gst_cl_fence_ref (fence) : NULL;
  if (old)
    gst_cl_fence_unref (old);
}

static void
count_kernel_time (GstCLFence *fence)
{
  cl_ulong start, end;

  if (clGetEventProfilingInfo (fence->event, CL_PROFILING_COMMAND_START,
          sizeof start, &start, NULL) == CL_SUCCESS &&
      clGetEventProfilingInfo (fence->event, CL_PROFILING_COMMAND_END,
          sizeof end, &end, NULL) == CL_SUCCESS)
    fence->channel->counters->kernel_time += end - start;
}

/* Records how the command ended, and releases the fences of its inputs. */
static void
settle (GstCLFence *fence, cl_int status)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&fence->lock);

  if (g_atomic_int_get (&fence->status) <= CL_COMPLETE)
    return;

  for (guint i = 0; fence->inputs && i < fence->inputs->len; i++) {
    GstCLFence *input = g_ptr_array_index (fence->inputs, i);

    if (gst_cl_fence_poll (input))
      status = MIN (status, g_atomic_int_get (&input->status));
  }
  g_clear_pointer (&fence->inputs, g_ptr_array_unref);
  if (fence->is_kernel && fence->channel->timed)
    count_kernel_time (fence);
  g_atomic_int_set (&fence->status, status);
}

gboolean
gst_cl_fence_poll (GstCLFence *fence)
{
  cl_int status = g_atomic_int_get (&fence->status);

  if (status <= CL_COMPLETE)
    return TRUE;
  if (gst_cl_process_is_forked ()) {
    g_atomic_int_set (&fence->status, CL_DEVICE_NOT_AVAILABLE);
    return TRUE;
  }

  cl_int result = clGetEventInfo (fence->event,
      CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  if (result != CL_SUCCESS) {
    /* The command may still be using memory that the caller would free. */
    if (fence->commands)
      clFinish (fence->commands);
    else
      clWaitForEvents (1, &fence->event);
    status = result;
  }
  if (status <= CL_COMPLETE)
    settle (fence, status);
  return status <= CL_COMPLETE;
}

/* NVIDIA's blocking calls spin a core for as long as they wait. Sleeps that
 * grow with the time waited end at most an eighth late, at next to no cost. */
static void
wait_by_polling (GstCLFence *fence)
{
  static gint n_waiting;
  gint64 start = g_get_monotonic_time ();

  g_atomic_int_inc (&n_waiting);
  while (!gst_cl_fence_poll (fence)) {
    gint64 waited = g_get_monotonic_time () - start;
    /* Other waiters keep the device busy, and polls contend with launches. */
    gint64 others = g_atomic_int_get (&n_waiting) - 1;

    if (waited > SPIN_MICROSECONDS || others > 0)
      g_usleep (MIN (waited / 8 + others * MICROSECONDS_PER_WAITER,
          LONGEST_SLEEP_MICROSECONDS));
  }
  g_atomic_int_add (&n_waiting, -1);
}

gboolean
gst_cl_fence_wait (GstCLFence *fence, GError **error)
{
  if (!gst_cl_fence_poll (fence)) {
    /* The event's status tells the outcome, whatever this call returns. */
    if (!gst_cl_context_get_device (fence->channel->context)->nvidia_capability)
      clWaitForEvents (1, &fence->event);
    wait_by_polling (fence);
  }

  cl_int status = g_atomic_int_get (&fence->status);
  if (status == CL_COMPLETE)
    return TRUE;
  if (!gst_cl_process_check_fork (error))
    return FALSE;
  gst_cl_check (status,
      fence->is_kernel ? "run a kernel" : "compute or transfer a frame", error);
  if (gst_cl_context_get_device (fence->channel->context)->is_pocl)
    gst_cl_pocl_explain_failure (error);
  return FALSE;
}

cl_event *
gst_cl_fences_get_wait_list (
    GPtrArray *fences, cl_command_queue commands, cl_uint *count)
{
  cl_event *events = NULL;

  *count = 0;
  for (guint i = 0; i < fences->len; i++) {
    GstCLFence *fence = g_ptr_array_index (fences, i);

    if (fence->commands == commands || gst_cl_fence_poll (fence))
      continue;
    if (!events)
      events = g_new (cl_event, fences->len);
    events[(*count)++] = fence->event;
  }
  return events;
}

GstCLFence *
gst_cl_fence_start (GstCLFence *fence, GError **error)
{
  if (gst_cl_check (clFlush (fence->commands), "start its commands", error))
    return fence;
  clFinish (fence->commands);
  gst_cl_fence_unref (fence);
  return NULL;
}
