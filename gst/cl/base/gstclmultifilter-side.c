/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffers, events and queries that arrive on a side input. */
#include "gstclmultifilter-private.h"

#include "gstclfilter-private.h"

#include <gst/cl/format/gstclcaps.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory.h>

/* More than a queue normally holds. */
#define NEARLY_DONE (3 * GST_SECOND / 2)

G_DEFINE_TYPE (GstCLSidePad, gst_cl_side_pad, GST_TYPE_PAD)

/* Such a frame serves only until the side has a better one. */
static const GstCLSpan long_ago = { 0, 0 };

static void
forget_stream (GstCLSidePad *side)
{
  gst_cl_side_history_clear (&side->history);
  side->gap.start = GST_CLOCK_TIME_NONE;
  side->ended = side->stale = side->silent = FALSE;
}

void
gst_cl_side_pad_reset (GstCLSidePad *side)
{
  forget_stream (side);
  gst_cl_timeline_init (&side->timeline);
  g_clear_pointer (&side->fallback, gst_cl_side_frame_free);
  gst_clear_event (&side->unanswered_seek);
  g_clear_pointer (&side->stream_id, g_free);
  side->flush_seqnum = side->past_end_seqnum = GST_SEQNUM_INVALID;
  side->knows_liveness = FALSE;
  side->warned = 0;
}

/* Gives a buffer back to a foreign pool, which may be small or closing. */
static void
return_to_pool (gpointer data, gpointer unused)
{
  GstCLSideFrame *frame = data;
  GstBuffer *buffer = frame->buffer;

  if (buffer->pool && gst_buffer_n_memory (buffer) > 0 &&
      !gst_cl_memory_get_context (gst_buffer_peek_memory (buffer, 0)))
    gst_cl_side_frame_give_back (frame);
}

/* Whether "sink" has finished the loop that the side is still playing. */
static gboolean
is_overdue (GstCLMultiFilter *self, GstCLSidePad *side)
{
  const GstCLTimeline *main = &self->priv->timeline;

  return (side->timeline.segment.flags & GST_SEGMENT_FLAG_SEGMENT) &&
      side->timeline.loop < main->loop + main->done;
}

/* The application gets segment-done only when every source has finished, so an
 * overdue side is told to end. But a queue that is refused a frame while it
 * holds the next loop's segment stops for good. So a side that is about to end
 * anyway plays on, and frames that were already on their way are taken. A tee
 * would pass a refusal on to the source of "sink". */
static gboolean
should_refuse (GstCLMultiFilter *self, GstCLSidePad *side, GstBuffer *buffer)
{
  const GstSegment *segment = &side->timeline.segment;
  GstClockTime end = MIN (segment->stop, segment->duration);

  if (gst_cl_multi_filter_has_same_stream (self, side) ||
      (GST_CLOCK_TIME_IS_VALID (end) && GST_BUFFER_PTS_IS_VALID (buffer) &&
          GST_BUFFER_PTS (buffer) + NEARLY_DONE > end))
    return FALSE;
  return side->n_overdue++ % GST_CL_MAX_SIDE_FRAMES == 0;
}

/* A side waits for "sink" unless it is live, or the wait might never end: its
 * thread is being taken away, or feeds "sink" too, or it has the stream of an
 * idle "sink" and so may be holding up their tee. */
static gboolean
has_room (GstCLMultiFilter *self, GstCLSidePad *side)
{
  guint held = side->history.frames.length;

  if (held < GST_CL_SIDE_FRAMES || side->is_live || !side->linked)
    return TRUE;
  return held < GST_CL_MAX_SIDE_FRAMES &&
      (self->priv->thread == g_thread_self () ||
          (gst_cl_multi_filter_has_same_stream (self, side) &&
              self->priv->idle_since <
                  g_get_monotonic_time () - GST_CL_IDLE_TIME &&
              !gst_cl_side_history_is_large (&side->history)));
}

static GstFlowReturn
wait_for_room (GstCLMultiFilter *self, GstCLSidePad *side, GstBuffer *buffer)
{
  gint64 since = g_get_monotonic_time ();

  while (!side->flushing && !self->priv->ended) {
    if (is_overdue (self, side)) {
      if (should_refuse (self, side, buffer))
        break;
      while (side->history.frames.length > 1)
        gst_cl_side_history_drop_oldest (&side->history);
    }
    if (has_room (self, side))
      return GST_FLOW_OK;
    if (!gst_cl_multi_filter_watch (
            self, side, GST_BASE_TRANSFORM_SINK_PAD (self), since))
      break;
  }
  return side->flushing ? GST_FLOW_FLUSHING : GST_FLOW_EOS;
}

/* Drops the pairing lock meanwhile. */
static void
learn_liveness (GstCLMultiFilter *self, GstCLSidePad *side)
{
  g_autoptr (GstQuery) query = gst_query_new_latency ();
  GstClockTime min, max;
  gboolean live = FALSE;

  g_mutex_unlock (&self->priv->lock);
  gboolean answered = gst_pad_peer_query (GST_PAD (side), query);
  /* This also learns how far behind "sink" may be, if that can say yet. */
  gst_cl_multi_filter_query_latency (self, &live, &min, &max);
  gst_query_parse_latency (query, &live, NULL, NULL);
  g_mutex_lock (&self->priv->lock);

  side->knows_liveness = answered;
  side->is_live = answered && live;
  if (answered)
    GST_INFO_OBJECT (side, "the side is %s", live ? "live" : "not live");
}

/* Takes @frame if it returns OK. */
static GstFlowReturn
store (GstCLMultiFilter *self, GstCLSidePad *side, GstCLSideFrame *frame)
{
  GstCLSideHistory *history = &side->history;

  if (!side->knows_liveness)
    learn_liveness (self, side);
  GstFlowReturn flow = wait_for_room (self, side, frame->buffer);

  /* A side that does not wait borrows one buffer at most. */
  if (flow == GST_FLOW_OK && frame->is_borrowed &&
      (side->is_live || history->frames.length >= GST_CL_SIDE_FRAMES) &&
      gst_cl_side_history_borrows (history)) {
    g_mutex_unlock (&self->priv->lock);
    gst_cl_side_frame_give_back (frame);
    g_mutex_lock (&self->priv->lock);
  }
  if (flow != GST_FLOW_OK || side->flushing)
    return side->flushing ? GST_FLOW_FLUSHING : flow;

  frame->serial = ++side->n_received;
  side->silent = FALSE;
  if (!side->stale)
    gst_clear_event (&side->unanswered_seek);
  g_clear_pointer (&side->fallback, gst_cl_side_frame_free);
  g_queue_push_tail (&history->frames, frame);
  if (side->is_live)
    gst_cl_side_history_trim (history, self->priv->total_latency);
  return GST_FLOW_OK;
}

static gboolean
is_past_end (GstCLSidePad *side)
{
  return side->past_end_seqnum != GST_SEQNUM_INVALID &&
      (side->past_end_seqnum == side->timeline.seqnum ||
          (side->past_end_seqnum == side->flush_seqnum &&
              side->timeline.loop == 0));
}

static GstFlowReturn
side_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);
  GstCLSidePad *side = GST_CL_SIDE_PAD (pad);
  GstCLSideFrame *frame =
      gst_cl_side_frame_new (buffer, gst_pad_get_current_caps (pad));
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_ERROR;

  g_mutex_lock (&self->priv->lock);
  GstCLSpan span = frame->span = is_past_end (side)
      ? (GstCLSpan){ 0, 0, side->timeline.loop }
      : gst_cl_timeline_place_frame (&side->timeline, buffer, frame->caps);
  if (gst_cl_buffer_is_gap (buffer)) {
    side->gap = frame->span;
    side->silent = FALSE;
    flow = GST_FLOW_OK;
  } else if (!frame->caps) {
    gst_cl_fail (&error, GST_CL_ERROR_FORMAT,
        "Pad %s got a buffer with no caps. Put a parser or a caps filter "
        "before it.",
        GST_PAD_NAME (pad));
  } else if (gst_cl_timeline_check_forward (&side->timeline, pad, &error)) {
    flow = store (self, side, frame);
    if (flow == GST_FLOW_OK)
      frame = NULL;
  }
  GST_LOG_OBJECT (side,
      "%s for a frame at %" GST_TIME_FORMAT " in loop %u; %u are held",
      gst_flow_get_name (flow), GST_TIME_ARGS (span.start), span.loop,
      side->history.frames.length);
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);

  g_clear_pointer (&frame, gst_cl_side_frame_free);
  if (error)
    gst_cl_element_post_error (GST_ELEMENT (self), error);
  return flow;
}

/* Ends the stream, and keeps its newest frame as the fallback. */
static void
retire_stream (GstCLSidePad *side)
{
  GstCLSideFrame *newest = g_queue_pop_tail (&side->history.frames);

  if (newest) {
    g_clear_pointer (&side->fallback, gst_cl_side_frame_free);
    side->fallback = newest;
    newest->span = long_ago;
    return_to_pool (newest, NULL);
  }
  forget_stream (side);
  gst_cl_timeline_init (&side->timeline);
}

void
gst_cl_side_pad_use_fallback (GstCLSidePad *side)
{
  if (side->fallback)
    g_queue_push_tail (
        &side->history.frames, g_steal_pointer (&side->fallback));
}

static void
start_stream (GstCLSidePad *side, GstEvent *event)
{
  const gchar *id;

  /* Another source has its own times, which the old frames must not hold up. */
  gst_event_parse_stream_start (event, &id);
  if (side->relinked && side->stream_id) {
    retire_stream (side);
    gst_cl_side_pad_use_fallback (side);
    side->flush_seqnum = GST_SEQNUM_INVALID;
  }
  g_free (side->stream_id);
  side->stream_id = g_strdup (id);
  side->ended = side->relinked = side->knows_liveness = FALSE;
}

/* A side that was linked while "sink" was looping has missed some loops. It is
 * in the loop of "sink" if the same seek began both, and else in the next. */
static void
start_segment (GstCLMultiFilter *self, GstCLSidePad *side, GstEvent *event)
{
  const GstCLTimeline *main = &self->priv->timeline;
  GstCLTimeline *own = &side->timeline;
  gboolean keeps_count = own->loops ||
      (own->segment.format == GST_FORMAT_UNDEFINED &&
          side->flush_seqnum != GST_SEQNUM_INVALID);

  gst_cl_timeline_update (own, event);
  side->n_overdue = 0;
  if (own->loops && main->loops && !keeps_count) {
    own->loop = main->loop + (own->seqnum != main->seqnum);
    own->loop_base = own->loop > 0 ? own->segment.base : 0;
  }
}

/* The output follows "sink" alone, so no event goes further. */
static gboolean
side_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);
  GstCLSidePad *side = GST_CL_SIDE_PAD (pad);

  g_mutex_lock (&self->priv->lock);
  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      side->flushing = TRUE;
      break;
    case GST_EVENT_FLUSH_STOP:
      retire_stream (side);
      side->flush_seqnum = gst_event_get_seqnum (event);
      side->flushing = FALSE;
      break;
    case GST_EVENT_STREAM_START:
      start_stream (side, event);
      break;
    case GST_EVENT_SEGMENT:
      start_segment (self, side, event);
      break;
    case GST_EVENT_GAP:
      side->gap = gst_cl_timeline_place_gap (&side->timeline, event);
      side->silent = FALSE;
      break;
    case GST_EVENT_SEGMENT_DONE:
      gst_cl_timeline_update (&side->timeline, event);
      if (!gst_cl_multi_filter_seek_earlier (self, side))
        gst_cl_side_pad_use_fallback (side);
      break;
    case GST_EVENT_EOS:
      side->ended = TRUE;
      if (!gst_cl_multi_filter_seek_earlier (self, side))
        gst_cl_side_pad_use_fallback (side);
      break;
    default:
      break;
  }
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
  gst_event_unref (event);
  return TRUE;
}

/* What "sink" has or may get comes first, so that a source with a choice makes
 * the same one. All else is offered too: a mismatch gets a message later. */
static void
answer_caps_query (GstCLMultiFilter *self, GstQuery *query)
{
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);
  g_autoptr (GstCaps) likely = gst_pad_get_current_caps (sink);
  GstCaps *filter;

  if (!likely) {
    g_autoptr (GstCaps) possible = gst_pad_query_caps (sink, NULL);

    likely = gst_pad_peer_query_caps (sink, possible);
  }

  g_autoptr (GstCaps) caps = gst_cl_caps_in_any_memory (likely);
  gst_caps_append (caps, gst_pad_get_pad_template_caps (sink));
  gst_query_parse_caps (query, &filter);

  g_autoptr (GstCaps) result = filter
      ? gst_caps_intersect_full (caps, filter, GST_CAPS_INTERSECT_FIRST)
      : gst_caps_ref (caps);
  gst_query_set_caps_result (query, result);
}

static gboolean
side_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);
  GstCLSidePad *side = GST_CL_SIDE_PAD (pad);

  switch (GST_QUERY_TYPE (query)) {
    case GST_QUERY_CAPS:
      answer_caps_query (self, query);
      return TRUE;
    case GST_QUERY_ALLOCATION:
    case GST_QUERY_DRAIN:
      g_mutex_lock (&self->priv->lock);
      g_queue_foreach (&side->history.frames, return_to_pool, NULL);
      g_mutex_unlock (&self->priv->lock);
      return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN ||
          gst_cl_filter_propose_allocation (
              GST_CL_FILTER (self), GST_CL_SIDE_FRAMES, query);
    default:
      return gst_cl_filter_answer_context_query (GST_CL_FILTER (self), query) ||
          (!GST_QUERY_IS_SERIALIZED (query) &&
              gst_pad_query_default (pad, parent, query));
  }
}

static void
link_changed (GstPad *pad, GstPad *peer)
{
  g_autoptr (GstElement) element = gst_pad_get_parent_element (pad);
  gboolean linked = gst_pad_is_linked (pad);

  if (!element)
    return;

  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (element);
  g_mutex_lock (&self->priv->lock);
  GST_CL_SIDE_PAD (pad)->linked = linked;
  GST_CL_SIDE_PAD (pad)->relinked |= linked;
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

static void
gst_cl_side_pad_finalize (GObject *object)
{
  gst_cl_side_pad_reset (GST_CL_SIDE_PAD (object));
  G_OBJECT_CLASS (gst_cl_side_pad_parent_class)->finalize (object);
}

static void
gst_cl_side_pad_class_init (GstCLSidePadClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = gst_cl_side_pad_finalize;
  GST_PAD_CLASS (klass)->linked = link_changed;
  GST_PAD_CLASS (klass)->unlinked = link_changed;
}

static void
gst_cl_side_pad_init (GstCLSidePad *side)
{
  gst_cl_side_pad_reset (side);
}

GstCLSidePad *
gst_cl_side_pad_new (GstPadTemplate *template, guint number)
{
  g_autofree gchar *name = g_strdup_printf ("sink_%u", number);
  GstPad *pad = g_object_new (gst_cl_side_pad_get_type (), "name", name,
      "direction", GST_PAD_SINK, "template", template, NULL);

  GST_CL_SIDE_PAD (pad)->number = number;
  gst_pad_set_chain_function (pad, side_chain);
  gst_pad_set_event_function (pad, side_event);
  gst_pad_set_query_function (pad, side_query);
  GST_PAD_SET_ACCEPT_INTERSECT (pad);
  return GST_CL_SIDE_PAD (pad);
}
