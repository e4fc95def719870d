/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps an element's frames on time in a live pipeline, although its work takes
 * longer than a sink allows for. It reports the work's time as latency, and
 * skips the frames that would be late all the same.
 *
 * Times are the pipeline's running time. */
#pragma once

#include <gst/base/gstbasetransform.h>

G_BEGIN_DECLS

#define GST_CL_PACE_SAMPLES 3

typedef struct {
  GstBaseTransform *element; /* its owner sets this, once */

  /* The element's lock guards these. */
  gboolean
      has_watcher; /* downstream has sent a QoS event, so lateness matters */
  GstClockTime pipeline_latency, own_latency;

  /* These belong to the streaming thread. */
  gboolean is_live;
  GstClockTime idle_since;
  GstClockTime samples[GST_CL_PACE_SAMPLES]; /* the latest works' times */
  guint64 n_samples, n_skipped;
} GstCLPace;

/* Forgets all that was measured. */
void gst_cl_pace_reset (GstCLPace *pace);
/* Asks upstream whether it is live, and returns that. */
gboolean gst_cl_pace_configure (GstCLPace *pace);

/* For each event from downstream. */
void gst_cl_pace_note_event (GstCLPace *pace, GstEvent *event);
/* For a latency query that upstream has answered. */
void gst_cl_pace_add_latency (GstCLPace *pace, GstQuery *query);

/* Returns the time, or GST_CLOCK_TIME_NONE unless the stream is live. */
GstClockTime gst_cl_pace_now (GstCLPace *pace);
/* Notes that the work on @frame, which began at @start, has ended. */
void gst_cl_pace_note_work (
    GstCLPace *pace, GstBuffer *frame, GstClockTime start);
/* Notes that the element is ready for the next frame. */
void gst_cl_pace_note_idle (GstCLPace *pace);
/* Tells whether to drop @frame instead of working on it, and then posts a QoS
 * message. A frame that the element had to wait for is the freshest there is,
 * and is never dropped. */
gboolean gst_cl_pace_skips (GstCLPace *pace, GstBuffer *frame);

G_END_DECLS
