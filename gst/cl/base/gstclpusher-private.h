/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pushes buffers on a pad from a thread of its own. Whoever maps a frame from a
 * discrete device waits for its upload, kernels and read-back; on this thread
 * that wait does not hold up the next frame. No buffer is held back, so it adds
 * no latency. */
#pragma once

#include "gstclworker-private.h"

/* One frame that downstream is reading, and two on their way back. */
#define GST_CL_MAX_UNPUSHED 3

typedef struct _GstCLPusher GstCLPusher;

typedef gboolean (*GstCLCompletionFunc) (
    GstElement *element, GstBuffer *output, gpointer data, GError **error);

/* What is left to do for a buffer. Without @run, there is nothing. */
typedef struct {
  GstCLCompletionFunc run;
  gpointer data;
  GDestroyNotify free;
  /* The imported input, which shares the buffer's memory. It goes before the
   * buffer does, or upstream's pool would find that memory in use. */
  GstBuffer *input;
} GstCLCompletion;

void gst_cl_completion_clear (GstCLCompletion *completion);

GstCLPusher *gst_cl_pusher_new (GstPad *pad);
void gst_cl_pusher_free (GstCLPusher *pusher);

GstCLWorker *gst_cl_pusher_get_worker (GstCLPusher *pusher);

/* Takes @buffer and what @completion holds, and waits while downstream is
 * behind. Returns a failure of an earlier push, once. */
GstFlowReturn gst_cl_pusher_push (
    GstCLPusher *pusher, GstBuffer *buffer, GstCLCompletion *completion);

/* Waits until every buffer has been pushed. Anything that must stay in order
 * with them comes after this. */
void gst_cl_pusher_drain (GstCLPusher *pusher);

/* Returns a failure that nobody has been told of, and forgets it. */
GstFlowReturn gst_cl_pusher_take_flow (GstCLPusher *pusher);

/* Returns a failure that upstream has no later frame to learn of. That the pad
 * is not linked is none if upstream has been told so before, and went on. */
GstFlowReturn gst_cl_pusher_take_last_flow (GstCLPusher *pusher);

/* Forgets all failures. */
void gst_cl_pusher_restart (GstCLPusher *pusher);

/* A new segment may be welcome where the last frame was refused. */
void gst_cl_pusher_forget_eos (GstCLPusher *pusher);
