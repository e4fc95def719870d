/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpace.h"

#include <gst/cl/cl.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* A video sink's processing deadline covers shorter work. */
#define LEAST_REPORTED (10 * GST_MSECOND)
#define DEFAULT_FRAME_DURATION (GST_SECOND / 30)

void
gst_cl_pace_reset (GstCLPace *pace)
{
  GST_OBJECT_LOCK (pace->element);
  pace->has_watcher = FALSE;
  pace->pipeline_latency = GST_CLOCK_TIME_NONE;
  pace->own_latency = 0;
  GST_OBJECT_UNLOCK (pace->element);
  pace->is_live = FALSE;
  pace->idle_since = GST_CLOCK_TIME_NONE;
  pace->n_samples = pace->n_skipped = 0;
}

gboolean
gst_cl_pace_configure (GstCLPace *pace)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  gboolean is_live = FALSE;

  if (gst_pad_peer_query (GST_BASE_TRANSFORM_SINK_PAD (pace->element), query))
    gst_query_parse_latency (query, &is_live, NULL, NULL);
  pace->is_live = is_live;
  return is_live;
}

void
gst_cl_pace_note_event (GstCLPace *pace, GstEvent *event)
{
  GST_OBJECT_LOCK (pace->element);
  if (GST_EVENT_TYPE (event) == GST_EVENT_QOS)
    pace->has_watcher = TRUE;
  else if (GST_EVENT_TYPE (event) == GST_EVENT_LATENCY)
    gst_event_parse_latency (event, &pace->pipeline_latency);
  GST_OBJECT_UNLOCK (pace->element);
}

void
gst_cl_pace_add_latency (GstCLPace *pace, GstQuery *query)
{
  GstClockTime min, max, own;
  gboolean is_live;

  GST_OBJECT_LOCK (pace->element);
  own = pace->own_latency;
  GST_OBJECT_UNLOCK (pace->element);
  gst_query_parse_latency (query, &is_live, &min, &max);
  gst_query_set_latency (query, is_live, min + own,
      GST_CLOCK_TIME_IS_VALID (max) ? max + own : max);
}

GstClockTime
gst_cl_pace_now (GstCLPace *pace)
{
  return pace->is_live
      ? gst_element_get_current_running_time (GST_ELEMENT (pace->element))
      : GST_CLOCK_TIME_NONE;
}

static GstClockTime
get_duration (GstBuffer *frame)
{
  return GST_BUFFER_DURATION_IS_VALID (frame) && GST_BUFFER_DURATION (frame) > 0
      ? GST_BUFFER_DURATION (frame)
      : DEFAULT_FRAME_DURATION;
}

/* Returns the least of the samples, so that a work in which kernels were built
 * does not count; and 0 while there is only one. */
static GstClockTime
estimate_work (const GstCLPace *pace)
{
  GstClockTime least = pace->samples[0];

  if (pace->n_samples < 2)
    return 0;
  for (guint i = 1; i < MIN (pace->n_samples, GST_CL_PACE_SAMPLES); i++)
    least = MIN (least, pace->samples[i]);
  return least;
}

static GstClockTime
with_margin (GstClockTime work)
{
  return work + work / 4;
}

/* The latency leaves room for the work to vary, and for a frame to wait for its
 * turn. It changes seldom, because each change makes the sinks jump. */
void
gst_cl_pace_note_work (GstCLPace *pace, GstBuffer *frame, GstClockTime start)
{
  GstClockTime now = gst_cl_pace_now (pace), work, wanted;

  if (!GST_CLOCK_TIME_IS_VALID (start) || !GST_CLOCK_TIME_IS_VALID (now) ||
      now < start)
    return;
  pace->samples[pace->n_samples++ % GST_CL_PACE_SAMPLES] = now - start;
  work = estimate_work (pace);
  wanted = work <= LEAST_REPORTED ? 0
                                  : work + work / 2 +
          (work > get_duration (frame) ? get_duration (frame) : 0);
  if (wanted == pace->own_latency ||
      (wanted > pace->own_latency ? with_margin (work) <= pace->own_latency
                                  : work >= pace->own_latency / 4))
    return;

  GST_INFO_OBJECT (pace->element,
      "the work takes %" GST_TIME_FORMAT
      ", so the latency is %" GST_TIME_FORMAT,
      GST_TIME_ARGS (work), GST_TIME_ARGS (wanted));
  GST_OBJECT_LOCK (pace->element);
  pace->own_latency = wanted;
  GST_OBJECT_UNLOCK (pace->element);
  gst_element_post_message (GST_ELEMENT (pace->element),
      gst_message_new_latency (GST_OBJECT (pace->element)));
}

void
gst_cl_pace_note_idle (GstCLPace *pace)
{
  pace->idle_since = gst_cl_pace_now (pace);
}

gboolean
gst_cl_pace_skips (GstCLPace *pace, GstBuffer *frame)
{
  const GstSegment *segment = &pace->element->segment;
  GstClockTime now = gst_cl_pace_now (pace), time = GST_BUFFER_PTS (frame),
               latency, running_time;
  GstClockTimeDiff lateness;
  GstMessage *message;

  GST_OBJECT_LOCK (pace->element);
  latency = pace->has_watcher ? pace->pipeline_latency : GST_CLOCK_TIME_NONE;
  GST_OBJECT_UNLOCK (pace->element);
  if (!GST_CLOCK_TIME_IS_VALID (now) || !GST_CLOCK_TIME_IS_VALID (latency) ||
      !GST_CLOCK_TIME_IS_VALID (pace->idle_since) ||
      now >= pace->idle_since + get_duration (frame) / 2 ||
      segment->format != GST_FORMAT_TIME ||
      !gst_base_transform_is_qos_enabled (pace->element))
    return FALSE;
  running_time = gst_segment_to_running_time (segment, GST_FORMAT_TIME, time);
  if (!GST_CLOCK_TIME_IS_VALID (running_time))
    return FALSE;
  lateness = GST_CLOCK_DIFF (
      running_time + latency, now + with_margin (estimate_work (pace)));
  if (lateness <= 0)
    return FALSE;

  GST_LOG_OBJECT (pace->element,
      "skipping a frame that would be %" GST_TIME_FORMAT " late",
      GST_TIME_ARGS (lateness));
  message = gst_message_new_qos (GST_OBJECT (pace->element), TRUE, running_time,
      gst_segment_to_stream_time (segment, GST_FORMAT_TIME, time), time,
      GST_BUFFER_DURATION (frame));
  gst_message_set_qos_values (message, lateness, 1, 1000000);
  gst_message_set_qos_stats (
      message, GST_FORMAT_BUFFERS, pace->n_samples, ++pace->n_skipped);
  gst_element_post_message (GST_ELEMENT (pace->element), message);
  gst_cl_pace_note_idle (pace);
  return TRUE;
}
