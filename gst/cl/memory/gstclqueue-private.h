/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclfence-private.h"
#include "gstclqueue.h"
#include "gstcltrials-private.h"

/* The command queue that a submission's launches go to. A submission may leave
 * the shared queue for the channel's own, and changes in no other way. */
typedef enum {
  GST_CL_ROUTE_UNDECIDED,
  GST_CL_ROUTE_SHARED,
  GST_CL_ROUTE_OWN,
  GST_CL_ROUTE_TRIAL,
} GstCLRoute;

/* The launches since the last gst_cl_queue_submit(). They share one fence. */
typedef struct {
  /* The newest launch is held back, because only the last one of a submission
   * needs an event, and events are not free. */
  GstCLCall *call;
  guint64 signature; /* of its kernel, range and values */
  GstCLRoute route;
  /* The newest launch that went to the shared queue, or NULL. */
  GstCLFence *shared;
  GPtrArray *waits; /* fences that the held launch must follow */
  GPtrArray *inputs; /* fences that made what the launches read */
  GArray *uses; /* a GstCLArg for each memory, with a reference to it */
  /* The name of a kernel in it that has never run, or NULL. */
  gchar *new_kernel;
} GstCLSubmission;

struct _GstCLQueue {
  GstCLChannel *channel;
  GstCLSubmission next;
  /* The GstCLFence of each submission, oldest first. */
  GQueue running;
  GQueue running_shared;
  GstCLSender *sender;
  GstCLTrials trials;
};

/* A queue for another thread, with the owner and the counters of @channel. */
GstCLQueue *gst_cl_queue_new_beside (GstCLChannel *channel, GError **error);

/* Gives up the launches that were not submitted. Memory that they were to write
 * cannot be read until it has been written anew. */
void gst_cl_queue_cancel (GstCLQueue *queue);
