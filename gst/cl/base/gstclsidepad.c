/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The buffers, events and queries that arrive on a side input. */
#include "gstclmultifilter-private.h"

#include <gst/cl/format/gstclcaps.h>
#include <gst/cl/gstclerror.h>
#include <gst/cl/memory/gstclmemory.h>

G_DEFINE_TYPE (GstCLSidePad, gst_cl_side_pad, GST_TYPE_PAD)

void
gst_cl_side_frame_clear (GstCLSideFrame *frame)
{
  gst_clear_buffer (&frame->buffer);
  gst_clear_caps (&frame->caps);
}

void
gst_cl_side_pad_drop_current (GstCLSidePad *side)
{
  gst_cl_side_frame_clear (&side->frames[0]);
  side->frames[0] = side->frames[1];
  side->frames[1] = (GstCLSideFrame){ 0 };
  side->n_frames--;
}

static void
forget_stream (GstCLSidePad *side)
{
  while (side->n_frames > 0)
    gst_cl_side_pad_drop_current (side);
  side->gap_end = 0;
  side->thread = NULL;
  side->ended = side->stale = FALSE;
}

void
gst_cl_side_pad_reset (GstCLSidePad *side)
{
  forget_stream (side);
  gst_cl_side_frame_clear (&side->final_frame);
  side->flush_seqnum = GST_SEQNUM_INVALID;
}

/* Gives a buffer back to a foreign pool, which may be small or closing. */
static void
return_to_pool (GstCLSideFrame *frame)
{
  GstBuffer *buffer = frame->buffer;

  if (!buffer || !buffer->pool || gst_buffer_n_memory (buffer) == 0 ||
      gst_cl_memory_get_context (gst_buffer_peek_memory (buffer, 0)))
    return;

  GstBuffer *copy = gst_buffer_copy_deep (buffer);
  if (copy) {
    frame->buffer = copy;
    gst_buffer_unref (buffer);
  }
}

static GstFlowReturn
wait_for_room (GstCLMultiFilter *self, GstCLSidePad *side, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstCLWatch watch = { 0 };

  while (!side->flushing && !priv->ended) {
    if (side->n_frames < GST_CL_SIDE_FRAMES)
      return GST_FLOW_OK;
    if (priv->thread == g_thread_self () && !priv->pairing) {
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Pad %s is more than %d frames ahead of pad sink, and one thread "
          "feeds both. Put a queue before each of the two pads.",
          GST_PAD_NAME (side), GST_CL_SIDE_FRAMES);
      return GST_FLOW_ERROR;
    }
    side->blocked = TRUE;
    GstFlowReturn flow = gst_cl_multi_filter_watch (self, &watch,
        GST_PAD (side), GST_BASE_TRANSFORM_SINK_PAD (self), error);
    side->blocked = FALSE;
    if (flow != GST_FLOW_OK)
      return flow;
  }
  return side->flushing ? GST_FLOW_FLUSHING : GST_FLOW_EOS;
}

static GstFlowReturn
side_chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);
  GstCLSidePad *side = GST_CL_SIDE_PAD (pad);
  GstCLSideFrame frame = { buffer, gst_pad_get_current_caps (pad) };
  g_autoptr (GError) error = NULL;
  GstFlowReturn flow = GST_FLOW_ERROR;

  if (!frame.caps) {
    gst_cl_fail (&error, GST_CL_ERROR_FORMAT,
        "Pad %s got a buffer with no caps. Put a parser or a caps filter "
        "before it.",
        GST_PAD_NAME (pad));
  } else if (gst_cl_check_forward (pad, &side->segment, &error)) {
    frame.span = gst_cl_span_of_frame (&side->segment, buffer, frame.caps);
    frame.serial = ++side->n_received;

    g_mutex_lock (&self->priv->lock);
    side->thread = g_thread_self ();
    flow = wait_for_room (self, side, &error);
    if (flow == GST_FLOW_OK) {
      side->frames[side->n_frames++] = frame;
      frame = side->final_frame;
      side->final_frame = (GstCLSideFrame){ 0 };
      gst_cl_multi_filter_wake (self);
    }
    g_mutex_unlock (&self->priv->lock);
  }

  gst_cl_side_frame_clear (&frame);
  if (error)
    gst_cl_element_post_error (GST_ELEMENT (self), error);
  return flow;
}

static void
stop_flushing (GstCLSidePad *side, GstEvent *event)
{
  if (side->ended && side->n_frames > 0) {
    side->final_frame = side->frames[--side->n_frames];
    side->frames[side->n_frames] = (GstCLSideFrame){ 0 };
    side->final_frame.span = (GstCLSpan){ 0, 0 };
    return_to_pool (&side->final_frame);
  }
  forget_stream (side);
  gst_segment_init (&side->segment, GST_FORMAT_UNDEFINED);
  side->flush_seqnum = gst_event_get_seqnum (event);
  side->flushing = FALSE;
}

static void
note_gap (GstCLSidePad *side, GstEvent *event)
{
  GstClockTime pts, duration;

  gst_event_parse_gap (event, &pts, &duration);
  GstCLSpan span = gst_cl_span_of (&side->segment, pts, duration);
  if (GST_CLOCK_TIME_IS_VALID (span.start)) {
    side->gap_end = span.start +
        (GST_CLOCK_TIME_IS_VALID (span.duration) ? span.duration : 0);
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
      stop_flushing (side, event);
      break;
    case GST_EVENT_STREAM_START:
      side->ended = FALSE;
      break;
    case GST_EVENT_SEGMENT:
      gst_event_copy_segment (event, &side->segment);
      side->thread = g_thread_self ();
      break;
    case GST_EVENT_GAP:
      note_gap (side, event);
      break;
    case GST_EVENT_SEGMENT_DONE:
      side->gap_end = MAX (side->gap_end,
          gst_cl_span_of (&side->segment, side->segment.stop, 0).start + 1);
      break;
    case GST_EVENT_EOS:
      side->ended = TRUE;
      if (side->final_frame.buffer) {
        side->frames[side->n_frames++] = side->final_frame;
        side->final_frame = (GstCLSideFrame){ 0 };
      }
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
propose_allocation (GstCLMultiFilter *self, GstQuery *query)
{
  GstBufferPool *pool;
  guint size, min;

  if (!gst_cl_filter_propose_allocation (GST_CL_FILTER (self), query))
    return FALSE;

  guint last = gst_query_get_n_allocation_pools (query) - 1;
  gst_query_parse_nth_allocation_pool (query, last, &pool, &size, &min, NULL);
  gst_query_set_nth_allocation_pool (
      query, last, pool, size, min + GST_CL_SIDE_FRAMES, 0);
  gst_clear_object (&pool);
  return TRUE;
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
      for (guint i = 0; i < side->n_frames; i++)
        return_to_pool (&side->frames[i]);
      g_mutex_unlock (&self->priv->lock);
      return GST_QUERY_TYPE (query) == GST_QUERY_DRAIN ||
          propose_allocation (self, query);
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
  gst_segment_init (&side->segment, GST_FORMAT_UNDEFINED);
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
