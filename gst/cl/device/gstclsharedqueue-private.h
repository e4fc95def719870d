/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command queue that a context lends to all its elements, for a driver on
 * which an event, or a change of queue, costs as much as a launch.
 *
 * It runs in order, so nothing in it may hold up what follows: it takes only
 * launches that are brief and that wait for no other queue. Most of them get no
 * event. A mark stands for several launches in a row, and ends when the last of
 * them has. Thread-safe. */
#pragma once

#include "gstclopencl.h"

/* The queue holds at most this many launches that have not ended. */
#define GST_CL_SHARED_QUEUE_DEPTH 64

typedef struct _GstCLSharedQueue GstCLSharedQueue;
typedef struct _GstCLMark GstCLMark;

/* Where a launch is in the queue. */
typedef struct {
  /* A reference, which must not outlive the queue. */
  GstCLMark *mark;
  /* A later launch has a higher number. */
  guint64 number;
} GstCLTicket;

GstCLSharedQueue *gst_cl_shared_queue_new (
    cl_context context, cl_device_id device, GError **error);
void gst_cl_shared_queue_free (GstCLSharedQueue *queue);

cl_command_queue gst_cl_shared_queue_get_handle (GstCLSharedQueue *queue);

/* Enqueues @kernel over three dimensions, and waits if the queue is full. With
 * @is_awaited the launch ends its mark, which saves the waiter a command. */
cl_int gst_cl_shared_queue_launch (GstCLSharedQueue *queue, cl_kernel kernel,
    const gsize *items, const gsize *group, gboolean is_awaited,
    GstCLTicket *ticket);

/* Releases the events that only the queue still holds, if they have ended. */
void gst_cl_shared_queue_tidy (GstCLSharedQueue *queue);

/* Adds no more launches to @mark, and sees to it that they start. Returns
 * whether that took a command of its own. */
gboolean gst_cl_mark_close (GstCLMark *mark);

/* For a closed mark: CL_COMPLETE, a negative error, or a positive number if its
 * launches have not ended. */
cl_int gst_cl_mark_poll (GstCLMark *mark);

/* For a closed mark that has not ended. The mark owns the event. */
cl_event gst_cl_mark_get_event (GstCLMark *mark);

void gst_cl_mark_unref (GstCLMark *mark);
