/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A fence is a submitted command that others can wait for. It fails if the
 * command fails, or any command that made its input. Thread-safe. */
#pragma once

#include "gstclchannel-private.h"
#include <gst/cl/device/gstclsharedqueue-private.h>

typedef struct {
  /* A launch on the shared queue has a ticket in place of an event. */
  cl_event event;
  GstCLTicket ticket;
  /* Who submitted the command, and to which command queue.
   * For an application's command @commands is NULL, and so is @event if the
   * command had already ended. */
  GstCLChannel *channel;
  cl_command_queue commands;
  gboolean is_kernel;

  GMutex lock;
  /* CL_COMPLETE, a negative error, or positive while not yet seen to end. */
  gint status;
  GPtrArray *inputs;
} GstCLFence;

/* An array that owns the fences in it. */
GPtrArray *gst_cl_fence_array_new (void);

/* Takes @event and @inputs, which may be NULL. Flush @commands before another
 * thread or command queue sees the fence. */
GstCLFence *gst_cl_fence_new (GstCLChannel *channel, cl_command_queue commands,
    cl_event event, gboolean is_kernel, GPtrArray *inputs);
/* The same for a launch on the shared queue, whose @ticket it takes. */
GstCLFence *gst_cl_fence_new_shared (
    GstCLChannel *channel, const GstCLTicket *ticket, GPtrArray *inputs);
/* A fence for work that has already ended well. */
GstCLFence *gst_cl_fence_new_ended (GstCLChannel *channel);
GstCLFence *gst_cl_fence_ref (GstCLFence *fence);
void gst_cl_fence_unref (GstCLFence *fence);

/* Makes @slot refer to @fence, which may be NULL. */
void gst_cl_fence_set (GstCLFence **slot, GstCLFence *fence);

/* Returns whether the command has ended, well or badly. This blocks only until
 * the driver has the command, or if the driver fails to answer. */
gboolean gst_cl_fence_poll (GstCLFence *fence);

/* The event to wait for, after gst_cl_fence_poll() has returned FALSE. */
cl_event gst_cl_fence_get_event (GstCLFence *fence);

/* How long a command that has ended took on a command queue with profiling, or
 * GST_CLOCK_TIME_NONE. */
GstClockTime gst_cl_fence_get_duration (GstCLFence *fence);

/* Waits for the command to end, and returns whether it worked. */
gboolean gst_cl_fence_wait (GstCLFence *fence, GError **error);

/* The wait list for a command on @commands that must follow @fences. It leaves
 * out those that have ended or are on the same queue, and may be NULL. */
cl_event *gst_cl_fences_get_wait_list (
    GPtrArray *fences, cl_command_queue commands, cl_uint *count);

/* Flushes the command queue of a new @fence, since nothing else makes a command
 * start. Takes @fence, and returns it or NULL. */
GstCLFence *gst_cl_fence_start (GstCLFence *fence, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLFence, gst_cl_fence_unref)
