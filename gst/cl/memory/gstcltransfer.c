/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcltransfer-private.h"

#include <gst/cl/device/gstclprocess-private.h>

GstCLFence *
gst_cl_transfer_copy (GstCLChannel *channel, gboolean to_device, gpointer host,
    cl_mem device, gsize size, GPtrArray *waits, GstCLFence *input,
    GError **error)
{
  cl_command_queue commands;

  if (!gst_cl_process_check_fork (error) ||
      !(commands = gst_cl_channel_get_commands (channel,
            to_device ? GST_CL_FOR_UPLOADS : GST_CL_FOR_DOWNLOADS, error)))
    return NULL;

  cl_uint n_events;
  g_autofree cl_event *events =
      gst_cl_fences_get_wait_list (waits, commands, &n_events);
  cl_event event;
  cl_int status = to_device ? clEnqueueWriteBuffer (commands, device, CL_FALSE,
                                  0, size, host, n_events, events, &event)
                            : clEnqueueReadBuffer (commands, device, CL_FALSE,
                                  0, size, host, n_events, events, &event);

  if (!gst_cl_check (
          status, to_device ? "upload a frame" : "read a frame back", error))
    return NULL;

  GPtrArray *inputs = NULL;
  if (input) {
    inputs = gst_cl_fence_array_new ();
    g_ptr_array_add (inputs, gst_cl_fence_ref (input));
  }
  return gst_cl_fence_start (
      gst_cl_fence_new (channel, commands, event, FALSE, inputs), error);
}

GstCLFence *
gst_cl_transfer_clear (
    GstCLChannel *channel, cl_mem device, gsize size, GError **error)
{
  cl_command_queue commands = channel->commands[GST_CL_FOR_KERNELS];
  const cl_uchar zero = 0;
  cl_event event;

  if (!gst_cl_check (clEnqueueFillBuffer (
                         commands, device, &zero, 1, 0, size, 0, NULL, &event),
          "clear a buffer", error))
    return NULL;
  return gst_cl_fence_start (
      gst_cl_fence_new (channel, commands, event, FALSE, NULL), error);
}
