/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where frames lie in time, and how many of them a side keeps. */
#include "gstclmultifilter-private.h"

#include <gst/cl/gstclerror.h>

/* A live side keeps its frames for the pipeline's latency and this much more,
 * since "sink" may be that far behind. */
#define SURE_TIME (500 * GST_MSECOND)
/* It keeps older ones, for a "sink" that is late, within these two bounds. */
#define SPARE_TIME (5 * GST_SECOND)
#define SPARE_BYTES (64 << 20)

static const GstCLSpan no_span = { GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE };

void
gst_cl_timeline_init (GstCLTimeline *timeline)
{
  *timeline = (GstCLTimeline){ 0 };
  gst_segment_init (&timeline->segment, GST_FORMAT_UNDEFINED);
}

void
gst_cl_timeline_update (GstCLTimeline *timeline, GstEvent *event)
{
  gboolean was_looping = timeline->segment.flags & GST_SEGMENT_FLAG_SEGMENT;

  timeline->done = GST_EVENT_TYPE (event) == GST_EVENT_SEGMENT_DONE;
  if (timeline->done)
    return;

  /* The segments that one seek causes all have its number. */
  gst_event_copy_segment (event, &timeline->segment);
  if (was_looping && gst_event_get_seqnum (event) != timeline->seqnum) {
    timeline->loop++;
    timeline->loop_base = timeline->segment.base;
  }
  timeline->seqnum = gst_event_get_seqnum (event);
  timeline->loops |= (timeline->segment.flags & GST_SEGMENT_FLAG_SEGMENT) != 0;
}

static GstCLSpan
place (const GstCLTimeline *timeline, GstClockTime pts, GstClockTime duration)
{
  const GstSegment *segment = &timeline->segment;
  GstCLSpan span = no_span;

  span.loop = timeline->loop;
  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (pts))
    return span;
  if (GST_CLOCK_TIME_IS_VALID (duration))
    span.duration = (GstClockTime) ((gdouble) duration / ABS (segment->rate));

  /* What lies before the loop's beginning is cut off. */
  GstClockTime time;
  gint sign =
      gst_segment_to_running_time_full (segment, GST_FORMAT_TIME, pts, &time);
  GstClockTimeDiff start =
      sign * (GstClockTimeDiff) time - (GstClockTimeDiff) timeline->loop_base;
  if (start < 0 && GST_CLOCK_TIME_IS_VALID (span.duration))
    span.duration -= MIN (span.duration, (GstClockTime) -start);
  span.start = MAX (start, 0);
  return span;
}

GstCLSpan
gst_cl_timeline_place_gap (const GstCLTimeline *timeline, GstEvent *gap)
{
  GstClockTime pts, duration;

  gst_event_parse_gap (gap, &pts, &duration);
  return place (timeline, pts, duration);
}

GstCLSpan
gst_cl_timeline_place_frame (
    const GstCLTimeline *timeline, GstBuffer *buffer, const GstCaps *caps)
{
  GstClockTime duration = GST_BUFFER_DURATION (buffer);
  gint frames, seconds;

  if (!GST_CLOCK_TIME_IS_VALID (duration) && caps &&
      gst_structure_get_fraction (
          gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds) &&
      frames > 0)
    duration = gst_util_uint64_scale_int (GST_SECOND, seconds, frames);
  return place (timeline, GST_BUFFER_PTS (buffer), duration);
}

gboolean
gst_cl_timeline_check_forward (
    const GstCLTimeline *timeline, GstPad *pad, GError **error)
{
  return timeline->segment.rate > 0 ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Pad %s plays in reverse, at rate %g, and several inputs can only be "
          "paired going forward. Seek with a positive rate.",
          GST_PAD_NAME (pad), timeline->segment.rate);
}

/* Only a pool that can grow is known to spare a buffer. */
static gboolean
is_borrowed (GstBuffer *buffer)
{
  g_autoptr (GstStructure) config =
      buffer->pool ? gst_buffer_pool_get_config (buffer->pool) : NULL;
  guint max;

  return !config ||
      !gst_buffer_pool_config_get_params (config, NULL, NULL, NULL, &max) ||
      max > 0;
}

GstCLSideFrame *
gst_cl_side_frame_new (GstBuffer *buffer, GstCaps *caps)
{
  GstCLSideFrame *frame = g_new (GstCLSideFrame, 1);

  *frame = (GstCLSideFrame){ buffer, caps, no_span,
    .is_borrowed = is_borrowed (buffer) };
  return frame;
}

void
gst_cl_side_frame_clear (GstCLSideFrame *frame)
{
  gst_clear_buffer (&frame->buffer);
  gst_clear_caps (&frame->caps);
}

void
gst_cl_side_frame_free (GstCLSideFrame *frame)
{
  gst_cl_side_frame_clear (frame);
  g_free (frame);
}

void
gst_cl_side_frame_give_back (GstCLSideFrame *frame)
{
  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (frame->buffer);

  if (copy) {
    gst_buffer_replace (&frame->buffer, copy);
    frame->is_borrowed = FALSE;
  }
}

void
gst_cl_side_history_drop_oldest (GstCLSideHistory *history)
{
  gst_cl_side_frame_free (g_queue_pop_head (&history->frames));
}

void
gst_cl_side_history_clear (GstCLSideHistory *history)
{
  g_queue_clear_full (
      &history->frames, (GDestroyNotify) gst_cl_side_frame_free);
  history->was_trimmed = FALSE;
}

gboolean
gst_cl_side_history_borrows (const GstCLSideHistory *history)
{
  for (GList *item = history->frames.head; item; item = item->next) {
    if (((GstCLSideFrame *) item->data)->is_borrowed)
      return TRUE;
  }
  return FALSE;
}

gboolean
gst_cl_side_history_is_large (const GstCLSideHistory *history)
{
  const GstCLSideFrame *newest = history->frames.tail->data;

  return history->frames.length * gst_buffer_get_size (newest->buffer) >
      SPARE_BYTES;
}

static gboolean
is_past_bounds (GstCLSideHistory *history, GstClockTime latency)
{
  const GstCLSideFrame *next = g_queue_peek_nth (&history->frames, 1);
  const GstCLSideFrame *newest = g_queue_peek_tail (&history->frames);
  gboolean is_large = gst_cl_side_history_is_large (history);

  if (history->frames.length > GST_CL_MAX_SIDE_FRAMES)
    return TRUE;
  if (!GST_CLOCK_TIME_IS_VALID (next->span.start) ||
      !GST_CLOCK_TIME_IS_VALID (newest->span.start))
    return is_large;

  /* The oldest frame is the right one until the next starts. */
  GstClockTime age =
      newest->span.start - MIN (next->span.start, newest->span.start);
  return age > latency && age - latency > (is_large ? SURE_TIME : SPARE_TIME);
}

void
gst_cl_side_history_trim (GstCLSideHistory *history, GstClockTime latency)
{
  while (history->frames.length > GST_CL_SIDE_FRAMES &&
      is_past_bounds (history, latency)) {
    history->was_trimmed = TRUE;
    gst_cl_side_history_drop_oldest (history);
  }
}
