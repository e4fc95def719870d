/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A fence is a submitted command that others can wait for. It fails if the
 * command fails, or any command that made its input. Thread-safe. */
#pragma once

#include "gstclqueue.h"

typedef struct {
  cl_event event;
  /* Who submitted it, and to which of its in-order OpenCL queues. An
   * application's command has no lane, and no event if it came ended. */
  GstCLQueue *queue;
  cl_command_queue lane;
  gboolean is_kernel;

  GMutex lock;
  /* CL_COMPLETE, a negative error, or positive while not yet seen to end. */
  gint status;
  GPtrArray *inputs;
} GstCLFence;

/* An array that owns the fences in it. */
GPtrArray *gst_cl_fence_array_new (void);

/* Takes @event and @inputs, which may be NULL. Flush @lane before another
 * thread or lane sees the fence. */
GstCLFence *gst_cl_fence_new (GstCLQueue *queue, cl_command_queue lane,
    cl_event event, gboolean is_kernel, GPtrArray *inputs);
GstCLFence *gst_cl_fence_ref (GstCLFence *fence);
void gst_cl_fence_unref (GstCLFence *fence);

/* Makes @slot refer to @fence, which may be NULL. */
void gst_cl_fence_set (GstCLFence **slot, GstCLFence *fence);

/* Whether it has ended, well or badly. It blocks only if the driver cannot say.
 */
gboolean gst_cl_fence_poll (GstCLFence *fence);

/* Waits for its end, and says how it went. */
gboolean gst_cl_fence_wait (GstCLFence *fence, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLFence, gst_cl_fence_unref)
