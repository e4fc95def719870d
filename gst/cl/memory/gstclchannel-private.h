/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A channel is the OpenCL command queues behind one GstCLQueue, with the
 * element that answers for them and the counts of what they have done. Fences
 * keep it alive after the queue is closed. Any thread may use it. */
#pragma once

#include <gst/cl/device/gstclsharedqueue-private.h>

/* The fields of GstCLStats. */
typedef struct {
  _Atomic guint64 launches;
  _Atomic guint64 kernel_time;
  _Atomic guint64 bytes_uploaded;
  _Atomic guint64 bytes_downloaded;
  _Atomic guint64 bytes_staged;
} GstCLCounters;

/* What a command queue is for. Each runs its commands in order, so transfers
 * overlap kernels, and each other, only on command queues of their own. */
typedef enum {
  GST_CL_FOR_KERNELS,
  GST_CL_FOR_TRIALS,
  GST_CL_FOR_UPLOADS,
  GST_CL_FOR_DOWNLOADS,
  GST_CL_N_PURPOSES,
} GstCLPurpose;

typedef struct {
  GstCLContext *context;
  GWeakRef owner;
  GstCLCounters *counters;
  gboolean timed;

  GstCLSharedQueue *shared_queue; /* NULL on most drivers */
  /* Each is made when it is first needed. */
  _Atomic (cl_command_queue) commands[GST_CL_N_PURPOSES];
  /* How many of its next submissions to the shared queue get an event, because
   * somebody had to ask for one. */
  gint n_awaited;
} GstCLChannel;

/* The channel adds to @counters, or to new ones if that is NULL. */
GstCLChannel *gst_cl_channel_new (GstCLContext *context, GstElement *owner,
    GstCLCounters *counters, gboolean timed, GError **error);
GstCLChannel *gst_cl_channel_ref (GstCLChannel *channel);
void gst_cl_channel_unref (GstCLChannel *channel);

/* Returns the channel's own command queue for @purpose, or NULL. */
cl_command_queue gst_cl_channel_get_commands (
    GstCLChannel *channel, GstCLPurpose purpose, GError **error);

/* Posts a failure that has no caller to return to. Hold no lock. */
void gst_cl_channel_report (GstCLChannel *channel, const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLChannel, gst_cl_channel_unref)
