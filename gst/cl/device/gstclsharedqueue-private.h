/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The command queue that a context lends to all its elements, for a driver on
 * which an event, or a change of queue, costs as much as a launch.
 *
 * It runs in order, so nothing in it may hold up what follows: it takes only
 * launches that are brief and that wait for no other queue. Most of them get no
 * event. A mark stands for several launches in a row, and ends when the last of
 * them has.
 *
 * Such a driver also takes launches from one thread more than twice as fast as
 * from several in turn. So when two senders meet, a server thread enqueues for
 * all, until they fall silent. Thread-safe. */
#pragma once

#include "gstclcall-private.h"

/* A sender has at most this many launches that have not ended. */
#define GST_CL_SHARED_QUEUE_DEPTH 80

typedef struct _GstCLSharedQueue GstCLSharedQueue;
typedef struct _GstCLMark GstCLMark;
/* One series of launches. After one that the driver refuses, none of them runs.
 */
typedef struct _GstCLSender GstCLSender;

/* Where a launch is in the queue. It must not outlive the queue. */
typedef struct {
  GstCLMark *mark;
  GstCLSender *sender;
  /* A later launch has a higher number. */
  guint64 number;
} GstCLTicket;

/* Returns the queue of @context, which makes it at the first call and owns it.
 */
GstCLSharedQueue *gst_cl_shared_queue_obtain (
    GstCLContext *context, GError **error);

cl_command_queue gst_cl_shared_queue_get_handle (GstCLSharedQueue *queue);

/* Takes @call, and waits if the queue is full. With @is_awaited the launch ends
 * its mark, which saves the waiter a command.
 *
 * @sender starts as NULL. If this launch or an earlier one was refused, the
 * result tells why, and @sender is NULL again. */
cl_int gst_cl_shared_queue_launch (GstCLSharedQueue *queue,
    GstCLSender **sender, GstCLCall *call, gboolean is_awaited,
    GstCLTicket *ticket);

/* Waits until the driver has all launches of @sender and of @kernel, which is
 * then free for another queue. It tells of a refusal as a launch does. */
cl_int gst_cl_shared_queue_catch_up (
    GstCLSharedQueue *queue, GstCLSender **sender, const GstCLKernel *kernel);

/* Releases the events that only the queue still holds, if they have ended. */
void gst_cl_shared_queue_tidy (GstCLSharedQueue *queue);

void gst_cl_sender_unref (GstCLSender *sender);

/* Waits until the driver has the launch, and so holds its buffers. */
void gst_cl_ticket_await_driver (const GstCLTicket *ticket);

/* Adds no more launches to the ticket's mark, and sees to it that they start.
 * Returns whether that took a command of its own. */
gboolean gst_cl_ticket_close (const GstCLTicket *ticket);

/* After that: CL_COMPLETE, a negative error, or a positive number if the mark's
 * launches have not ended. */
cl_int gst_cl_ticket_poll (const GstCLTicket *ticket);

/* For a closed mark that has not ended. The mark owns the event. */
cl_event gst_cl_ticket_get_event (const GstCLTicket *ticket);

void gst_cl_ticket_clear (GstCLTicket *ticket);
