/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclchannel-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprocess-private.h>

#include <stdatomic.h>

cl_command_queue
gst_cl_channel_get_commands (
    GstCLChannel *channel, GstCLPurpose purpose, GError **error)
{
  cl_command_queue commands = channel->commands[purpose];
  cl_int status;

  if (G_LIKELY (commands))
    return commands;

  gboolean timed = purpose == GST_CL_FOR_TRIALS ||
      (purpose == GST_CL_FOR_KERNELS && channel->timed);
  cl_command_queue made = clCreateCommandQueue (channel->context->handle,
      channel->context->device->id, timed ? CL_QUEUE_PROFILING_ENABLE : 0,
      &status);
  if (!gst_cl_check (status, "create a command queue", error))
    return NULL;
  if (atomic_compare_exchange_strong (
          &channel->commands[purpose], &commands, made))
    return made;
  clReleaseCommandQueue (made);
  return commands;
}

GstCLChannel *
gst_cl_channel_new (GstCLContext *context, GstElement *owner,
    GstCLCounters *counters, gboolean timed, GError **error)
{
  if (!gst_cl_process_check_fork (error))
    return NULL;

  g_autoptr (GstCLChannel) channel = g_atomic_rc_box_new0 (GstCLChannel);
  channel->context = gst_object_ref (context);
  g_weak_ref_init (&channel->owner, owner);
  channel->counters = counters ? g_atomic_rc_box_acquire (counters)
                               : g_atomic_rc_box_new0 (GstCLCounters);
  channel->timed = timed;

  if (!gst_cl_channel_get_commands (channel, GST_CL_FOR_KERNELS, error) ||
      ((context->traits & GST_CL_TRAIT_SHARED_QUEUE) &&
          !(channel->shared_queue =
                  gst_cl_shared_queue_obtain (context, error))))
    return NULL;
  return g_steal_pointer (&channel);
}

GstCLChannel *
gst_cl_channel_ref (GstCLChannel *channel)
{
  return g_atomic_rc_box_acquire (channel);
}

static void
channel_clear (gpointer data)
{
  GstCLChannel *channel = data;

  for (guint i = 0; i < GST_CL_N_PURPOSES; i++) {
    if (channel->commands[i])
      clReleaseCommandQueue (channel->commands[i]);
  }
  g_atomic_rc_box_release (channel->counters);
  g_weak_ref_clear (&channel->owner);
  gst_object_unref (channel->context);
}

void
gst_cl_channel_unref (GstCLChannel *channel)
{
  g_atomic_rc_box_release_full (channel, channel_clear);
}

void
gst_cl_channel_report (GstCLChannel *channel, const GError *error)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&channel->owner);

  if (owner)
    gst_cl_element_post_error (owner, error);
}
