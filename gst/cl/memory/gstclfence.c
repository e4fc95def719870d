/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclfence-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclpocl-private.h>
#include <gst/cl/device/gstclpolling-private.h>
#include <gst/cl/device/gstclprocess-private.h>

/* Who waits for one frame is likely to wait for this many more. */
#define AWAITED_SUBMISSIONS 64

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
gst_cl_fence_new_shared (
    GstCLChannel *channel, const GstCLTicket *ticket, GPtrArray *inputs)
{
  GstCLFence *fence = gst_cl_fence_new (channel,
      gst_cl_shared_queue_get_handle (channel->shared_queue), NULL, TRUE,
      inputs);

  fence->ticket = *ticket;
  return fence;
}

GstCLFence *
gst_cl_fence_new_ended (GstCLChannel *channel)
{
  GstCLFence *fence = gst_cl_fence_new (channel, NULL, NULL, FALSE, NULL);

  fence->status = CL_COMPLETE;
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
  gst_cl_ticket_clear (&fence->ticket);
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

cl_event
gst_cl_fence_get_event (GstCLFence *fence)
{
  return fence->ticket.mark ? gst_cl_ticket_get_event (&fence->ticket)
                            : fence->event;
}

GstClockTime
gst_cl_fence_get_duration (GstCLFence *fence)
{
  cl_ulong start, end;

  if (clGetEventProfilingInfo (fence->event, CL_PROFILING_COMMAND_START,
          sizeof start, &start, NULL) != CL_SUCCESS ||
      clGetEventProfilingInfo (fence->event, CL_PROFILING_COMMAND_END,
          sizeof end, &end, NULL) != CL_SUCCESS)
    return GST_CLOCK_TIME_NONE;
  return end - start;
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
  if (fence->is_kernel && fence->channel->timed) {
    GstClockTime duration = gst_cl_fence_get_duration (fence);

    if (GST_CLOCK_TIME_IS_VALID (duration))
      fence->channel->counters->kernel_time += duration;
  }
  g_atomic_int_set (&fence->status, status);
}

static cl_int
ask_status (GstCLFence *fence)
{
  cl_int status;

  if (fence->ticket.mark) {
    if (gst_cl_ticket_close (&fence->ticket))
      g_atomic_int_set (&fence->channel->n_awaited, AWAITED_SUBMISSIONS);
    return gst_cl_ticket_poll (&fence->ticket);
  }

  cl_int result = clGetEventInfo (fence->event,
      CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  if (result == CL_SUCCESS)
    return status;

  /* The command may still be using memory that the caller would free. */
  if (fence->commands)
    clFinish (fence->commands);
  else
    clWaitForEvents (1, &fence->event);
  return result;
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

  status = ask_status (fence);
  if (status <= CL_COMPLETE)
    settle (fence, status);
  return status <= CL_COMPLETE;
}

/* The event's status tells the outcome, whatever this call returns. */
static void
block (gpointer fence)
{
  cl_event event = gst_cl_fence_get_event (fence);

  clWaitForEvents (1, &event);
}

gboolean
gst_cl_fence_wait (GstCLFence *fence, GError **error)
{
  const GstCLDeviceInfo *device =
      gst_cl_context_get_device (fence->channel->context);

  if (!gst_cl_fence_poll (fence)) {
    if (device->type & CL_DEVICE_TYPE_CPU)
      gst_cl_wait_for_cpu ((GstCLPollFunc) gst_cl_fence_poll, block, fence);
    else if (!device->nvidia_capability)
      block (fence);
    gst_cl_wait_by_polling ((GstCLPollFunc) gst_cl_fence_poll, fence);
  }

  cl_int status = g_atomic_int_get (&fence->status);
  if (status == CL_COMPLETE)
    return TRUE;
  if (!gst_cl_process_check_fork (error))
    return FALSE;
  gst_cl_check (status,
      fence->is_kernel ? "run a kernel" : "compute or transfer a frame", error);
  if (device->is_pocl)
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
    events[(*count)++] = gst_cl_fence_get_event (fence);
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
