/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclfence-private.h"

/* The fields of GstCLStats, for any thread to add to. */
typedef struct {
  _Atomic guint64 launches;
  _Atomic guint64 kernel_time;
  _Atomic guint64 bytes_uploaded;
  _Atomic guint64 bytes_downloaded;
  _Atomic guint64 bytes_staged;
} GstCLCounters;

/* Launches that share one fence. */
typedef struct {
  /* The newest launch is held back, because only the last one of a batch needs
   * an event, and events are not free. */
  cl_kernel kernel;
  GstCLRange range;
  GPtrArray *waits; /* fences on other lanes that it must follow */
  GPtrArray *inputs; /* fences that made what the batch reads */
  GArray *uses; /* GstCLArg, one for each memory, which it refers to */
} GstCLBatch;

struct _GstCLQueue {
  GstCLContext *context;
  GWeakRef owner;
  GstCLCounters *counters;
  gboolean timed;

  /* Transfers overlap kernels, and each other, only on lanes of their own.
   * Any thread may use these two. */
  cl_command_queue upload_lane;
  cl_command_queue download_lane;
  cl_command_queue kernel_lane;

  GstCLBatch batch;
  GQueue running; /* GstCLFence, oldest first */
};

GstCLQueue *gst_cl_queue_ref (GstCLQueue *queue);
void gst_cl_queue_unref (GstCLQueue *queue);

/* Another queue, for another thread, with the same owner and counters. */
GstCLQueue *gst_cl_queue_new_sibling (GstCLQueue *queue, GError **error);

/* Posts a failure that has no caller to return to. Hold no lock. */
void gst_cl_queue_report (GstCLQueue *queue, const GError *error);

/* Copies @size bytes between @host and @device once @waits have ended. It
 * fails if @input, which may be NULL, does. */
GstCLFence *gst_cl_queue_transfer (GstCLQueue *queue, gboolean to_device,
    gpointer host, cl_mem device, gsize size, GPtrArray *waits,
    GstCLFence *input, GError **error);
