/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A request is one frame or region on its way through a network. Those that run
 * as one batch share an outcome, in which each has a slot. */
#pragma once

#include <gst/cl/cl.h>
#include <gst/nn/results/gstnnresults.h>

G_BEGIN_DECLS

typedef struct _GstNnOutcome GstNnOutcome;

typedef struct {
  /* The frames are only valid until the request is launched. @out is NULL if
   * the video passes through. */
  const GstCLFrame *in, *out;
  GstVideoRectangle part; /* what to look at, in the frame's pixels */
  /* Where the network's input lies, in the frame's pixels. It starts as @part,
   * and the launch changes it if it crops or adds borders. */
  GstNnBox view;

  gpointer stream; /* that of the member who made the request */
  GstNnOutcome *outcome; /* NULL if the launch has nothing to read back */
  guint slot;
} GstNnRequest;

void gst_nn_request_clear (GstNnRequest *request);

/* Waits for the request's batch, and returns @size bytes of its result. Any
 * thread may call this.
 *
 * A result's parts lie at offsets that suit a batch of one. In a batch of N,
 * each part starts N times as far in, and holds @size bytes for each slot. */
GBytes *gst_nn_request_await (
    const GstNnRequest *request, gsize offset, gsize size, GError **error);

/* Takes @bytes, which are of the request's result, and returns the same in a
 * form that does not keep the other slots in memory. */
GBytes *gst_nn_request_keep (const GstNnRequest *request, GBytes *bytes);

/* Takes @readback, whose transfer has been started. */
GstNnOutcome *gst_nn_outcome_new (GstBuffer *readback, guint n_slots);
GstNnOutcome *gst_nn_outcome_ref (GstNnOutcome *outcome);
void gst_nn_outcome_unref (GstNnOutcome *outcome);
gboolean gst_nn_outcome_await (GstNnOutcome *outcome, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnOutcome, gst_nn_outcome_unref)

G_END_DECLS
