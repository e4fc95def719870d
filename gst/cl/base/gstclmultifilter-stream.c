/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What arrives on "sink". A frame whose partners are there is processed at
 * once. Any other goes to the waiter, a thread of the element's, and upstream
 * is held up only by what it sends next. So a tee with no queues gets to
 * deliver the same frame to a side. */
#include "gstclmultifilter-private.h"

#include "gstclfilter-private.h"

#define MOST_HELD_GAPS 64
#define PARENT gst_cl_multi_filter_base_class

/* Held caps go out with a frame, but none need come after an event that
 * downstream is waiting for. If the output has older caps, this sends what is
 * held under those. Returns whether the way is clear. */
static gboolean
clear_the_way (GstCLMultiFilter *self)
{
  if (self->priv->caps_held &&
      !gst_pad_has_current_caps (GST_BASE_TRANSFORM_SRC_PAD (self)))
    return FALSE;
  gst_cl_multi_filter_release_events (self);
  return TRUE;
}

/* Takes @gap. Before the first caps, it may wait for them or is lost. */
static gboolean
send_gap (GstCLMultiFilter *self, GstEvent *gap, gboolean may_wait)
{
  GstCLMultiFilterPrivate *priv = self->priv;

  if (clear_the_way (self))
    return PARENT->sink_event (GST_BASE_TRANSFORM (self), gap);
  if (may_wait && priv->held_events.length < MOST_HELD_GAPS)
    g_queue_push_tail (&priv->held_events, gap);
  else
    gst_event_unref (gap);
  return TRUE;
}

static void
set_ended (GstCLMultiFilter *self, gboolean ended)
{
  g_mutex_lock (&self->priv->lock);
  self->priv->ended = ended;
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

static gboolean
end_stream (GstCLMultiFilter *self, GstEvent *eos)
{
  if (self->priv->ended) {
    gst_event_unref (eos);
    return TRUE;
  }
  set_ended (self, TRUE);
  gst_cl_multi_filter_release_events (self);
  return PARENT->sink_event (GST_BASE_TRANSFORM (self), eos);
}

/* Takes @buffer, and tells downstream that there is no frame for its time. */
static GstFlowReturn
skip_frame (GstCLMultiFilter *self, GstBuffer *buffer)
{
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);
  g_autoptr (GstBuffer) input = buffer;

  if (gst_cl_buffer_is_gap (input) && !self->priv->caps_held) {
    return self->priv->parent_chain (
        trans->sinkpad, GST_OBJECT (self), g_steal_pointer (&input));
  }
  if (!GST_BUFFER_PTS_IS_VALID (input))
    return GST_FLOW_OK;

  GstEvent *gap =
      gst_event_new_gap (GST_BUFFER_PTS (input), GST_BUFFER_DURATION (input));
  send_gap (self, gap, gst_cl_buffer_is_gap (input));
  return GST_FLOW_OK;
}

static GstFlowReturn
process_picks (GstCLMultiFilter *self, GstBuffer *buffer)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstBaseTransform *trans = GST_BASE_TRANSFORM (self);
  g_autoptr (GstBuffer) input = buffer;
  g_autoptr (GError) error = NULL;

  if (priv->caps_held || gst_cl_multi_filter_sides_changed (priv)) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (trans->sinkpad);
    GstFlowReturn flow = caps ? gst_cl_multi_filter_negotiate (self, caps)
                              : GST_FLOW_NOT_NEGOTIATED;

    if (flow != GST_FLOW_OK)
      return flow;
  }
  if (priv->picks->len > 0 &&
      !gst_cl_timeline_check_forward (&priv->timeline, trans->sinkpad, &error))
    return gst_cl_filter_post_error (GST_CL_FILTER (self), error);
  return priv->parent_chain (
      trans->sinkpad, GST_OBJECT (self), g_steal_pointer (&input));
}

static GstFlowReturn
conclude (GstCLMultiFilter *self, GstBuffer *buffer, GstCLPairing pairing,
    const GError *error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstFlowReturn flow = GST_FLOW_FLUSHING;

  if (pairing == GST_CL_PAIRING_READY) {
    priv->has_paired = TRUE;
    flow = process_picks (self, g_steal_pointer (&buffer));
    g_array_set_size (priv->picks, 0);
  } else if (pairing == GST_CL_PAIRING_SKIP) {
    flow = skip_frame (self, g_steal_pointer (&buffer));
  } else if (pairing == GST_CL_PAIRING_END) {
    /* In a segment seek, upstream answers this with segment-done. */
    if (!(priv->timeline.segment.flags & GST_SEGMENT_FLAG_SEGMENT))
      end_stream (self, gst_event_new_eos ());
    flow = GST_FLOW_EOS;
  } else if (pairing == GST_CL_PAIRING_ERROR) {
    flow = gst_cl_filter_post_error (GST_CL_FILTER (self), error);
  }
  gst_clear_buffer (&buffer);

  g_mutex_lock (&priv->lock);
  priv->idle_since = g_get_monotonic_time ();
  g_mutex_unlock (&priv->lock);
  return flow;
}

static GstCLSpan
span_of (GstCLMultiFilter *self, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self));

  return gst_cl_timeline_place_frame (&self->priv->timeline, buffer, caps);
}

static void
run_waiter (gpointer buffer, gpointer data)
{
  GstCLMultiFilter *self = data;
  g_autoptr (GError) error = NULL;
  GstCLPairing pairing =
      gst_cl_multi_filter_await_pairing (self, span_of (self, buffer), &error);

  self->priv->deferred_flow = conclude (self, buffer, pairing, error);
}

static GstFlowReturn
chain (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);
  GstCLMultiFilterPrivate *priv = self->priv;
  g_autoptr (GError) error = NULL;

  gst_cl_worker_wait (self->priv->waiter, 0);
  GstFlowReturn flow = priv->ended ? GST_FLOW_EOS : priv->deferred_flow;
  priv->deferred_flow = GST_FLOW_OK;
  if (flow != GST_FLOW_OK) {
    gst_buffer_unref (buffer);
    return flow;
  }

  GstCLPairing pairing =
      gst_cl_multi_filter_try_pairing (self, span_of (self, buffer), &error);
  /* A gap has nothing to wait for. */
  if (pairing == GST_CL_PAIRING_WAIT && gst_cl_buffer_is_gap (buffer))
    pairing = GST_CL_PAIRING_SKIP;
  if (pairing != GST_CL_PAIRING_WAIT)
    return conclude (self, buffer, pairing, error);

  gst_cl_worker_add (priv->waiter, buffer);
  return GST_FLOW_OK;
}

static void
set_flushing (GstCLMultiFilter *self, gboolean flushing)
{
  g_mutex_lock (&self->priv->lock);
  self->priv->flushing = flushing;
  self->priv->thread = NULL;
  self->priv->idle_since = g_get_monotonic_time ();
  if (!flushing)
    gst_cl_timeline_init (&self->priv->timeline);
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

static void
stop_flushing (GstCLMultiFilter *self)
{
  GQueue *held = &self->priv->held_events;

  for (guint left = held->length; left > 0; left--) {
    GstEvent *event = g_queue_pop_head (held);

    if (GST_EVENT_IS_STICKY (event) &&
        GST_EVENT_TYPE (event) != GST_EVENT_SEGMENT)
      g_queue_push_tail (held, event);
    else
      gst_event_unref (event);
  }
  self->priv->deferred_flow = GST_FLOW_OK;
  set_ended (self, FALSE);
  set_flushing (self, FALSE);
}

/* The output's caps depend on the sides, so they wait for the first pairing. */
static gboolean
receive_caps (GstCLMultiFilter *self, GstEvent *event)
{
  g_autoptr (GstEvent) owned = event;
  g_autoptr (GPtrArray) sides = gst_cl_multi_filter_get_sides (self);
  GstCaps *caps;

  self->priv->caps_held = TRUE;
  gst_event_parse_caps (owned, &caps);
  return sides->len > 0 ||
      GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides > 0 ||
      gst_cl_multi_filter_negotiate (self, caps) == GST_FLOW_OK;
}

/* A gap prerolls a sink as a frame does, but only after caps. So this takes the
 * sides' current caps for those of their first frames, if all have some. */
static void
negotiate_without_frames (GstCLMultiFilter *self)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  g_autoptr (GPtrArray) sides = gst_cl_multi_filter_get_sides (self);
  g_autoptr (GstCaps) caps =
      gst_pad_get_current_caps (GST_BASE_TRANSFORM_SINK_PAD (self));

  for (guint i = 0; i < sides->len; i++) {
    GstCLPick pick = { .frame.caps =
                           gst_pad_get_current_caps (sides->pdata[i]) };

    if (!pick.frame.caps)
      break;
    pick.pad = gst_object_ref (sides->pdata[i]);
    pick.frame.buffer = gst_buffer_new ();
    g_array_append_val (priv->picks, pick);
  }
  if (caps && priv->picks->len == sides->len &&
      sides->len >= GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides)
    priv->deferred_flow = gst_cl_multi_filter_negotiate (self, caps);
  g_array_set_size (priv->picks, 0);
}

/* Takes @gap. */
static gboolean
pass_gap (GstCLMultiFilter *self, GstEvent *gap)
{
  GstCLMultiFilterPrivate *priv = self->priv;

  if (priv->caps_held && !priv->has_paired &&
      priv->deferred_flow == GST_FLOW_OK)
    negotiate_without_frames (self);
  return send_gap (self, gap, TRUE);
}

static void
follow_stream (GstCLMultiFilter *self, GstEvent *event)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  const gchar *id;

  /* What follows may be welcome where the last frame was refused. */
  if (priv->deferred_flow == GST_FLOW_EOS)
    priv->deferred_flow = GST_FLOW_OK;
  g_mutex_lock (&priv->lock);
  priv->thread = g_thread_self ();
  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START) {
    gst_event_parse_stream_start (event, &id);
    g_free (priv->stream_id);
    priv->stream_id = g_strdup (id);
    priv->ended = FALSE;
  } else {
    gst_cl_timeline_update (&priv->timeline, event);
  }
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&priv->lock);
}

static gboolean
sink_event (GstBaseTransform *trans, GstEvent *event)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (trans);
  GstCLMultiFilterPrivate *priv = self->priv;

  if (GST_EVENT_IS_SERIALIZED (event))
    gst_cl_worker_wait (self->priv->waiter, 0);

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_FLUSH_START:
      set_flushing (self, TRUE);
      break;
    case GST_EVENT_FLUSH_STOP:
      stop_flushing (self);
      return PARENT->sink_event (trans, event);
    case GST_EVENT_STREAM_START:
      follow_stream (self, event);
      break;
    case GST_EVENT_CAPS:
      return receive_caps (self, event);
    case GST_EVENT_SEGMENT:
      follow_stream (self, event);
      break;
    case GST_EVENT_SEGMENT_DONE:
      /* A loop cannot go on without this, which needs no caps. */
      follow_stream (self, event);
      clear_the_way (self);
      return PARENT->sink_event (trans, event);
    case GST_EVENT_STREAM_GROUP_DONE:
      if (clear_the_way (self))
        return PARENT->sink_event (trans, event);
      break;
    case GST_EVENT_GAP:
      gst_cl_multi_filter_pass_time (
          self, gst_cl_timeline_place_gap (&priv->timeline, event));
      return pass_gap (self, event);
    case GST_EVENT_EOS:
      /* Upstream will send no other frame to learn of the last one's fate. */
      if (priv->deferred_flow == GST_FLOW_NOT_LINKED ||
          priv->deferred_flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR (self, priv->deferred_flow);
      if (priv->skipped_for > 0 && !priv->has_paired) {
        GST_ELEMENT_ERROR (self, STREAM, FAILED,
            ("Pad sink_%u sent no frame before pad sink ended, so there was no "
             "output. Check its source, or raise the property \"latency\".",
                priv->skipped_for),
            (NULL));
      }
      return end_stream (self, event);
    default:
      break;
  }

  if (GST_EVENT_IS_SERIALIZED (event) && priv->caps_held) {
    g_queue_push_tail (&priv->held_events, event);
    return TRUE;
  }
  return PARENT->sink_event (trans, event);
}

static gboolean
handle_query (
    GstBaseTransform *trans, GstPadDirection direction, GstQuery *query)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (trans);
  GstClockTime min, max;
  gboolean live;

  if (direction == GST_PAD_SRC && GST_QUERY_TYPE (query) == GST_QUERY_LATENCY) {
    if (!gst_cl_multi_filter_query_latency (self, &live, &min, &max))
      return FALSE;
    gst_query_set_latency (query, live, min, max);
    return TRUE;
  }
  /* A query gets through a pad that has stopped. The parent class refuses it.
   */
  if (direction == GST_PAD_SINK && GST_QUERY_IS_SERIALIZED (query) &&
      gst_pad_is_active (trans->sinkpad)) {
    gst_cl_worker_wait (self->priv->waiter, 0);
    if (GST_QUERY_TYPE (query) == GST_QUERY_ALLOCATION && self->priv->caps_held)
      return gst_cl_filter_propose_allocation (GST_CL_FILTER (self), 0, query);
  }
  return PARENT->query (trans, direction, query);
}

static gboolean
stop (GstBaseTransform *trans)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (trans);
  GstCLMultiFilterPrivate *priv = self->priv;

  gst_cl_worker_stop (priv->waiter);
  g_queue_clear_full (
      &priv->held_events, (GDestroyNotify) gst_mini_object_unref);
  g_array_set_size (priv->imports, 0);
  priv->deferred_flow = GST_FLOW_OK;
  priv->caps_held = priv->has_paired = FALSE;
  priv->skipped_for = 0;
  return PARENT->stop (trans);
}

/* GstBaseTransform frees its pool as the pad stops, so the waiter ends first.
 */
static gboolean
activate_sink (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (parent);

  set_flushing (self, !active);
  if (!active) {
    GST_PAD_STREAM_LOCK (pad);
    gst_cl_worker_wait (self->priv->waiter, 0);
    GST_PAD_STREAM_UNLOCK (pad);
  }
  return self->priv->parent_activate (pad, parent, mode, active);
}

void
gst_cl_multi_filter_class_init_stream (GstCLMultiFilterClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->sink_event = sink_event;
  transform_class->query = handle_query;
  transform_class->stop = stop;
}

void
gst_cl_multi_filter_init_stream (GstCLMultiFilter *self)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstPad *sink = GST_BASE_TRANSFORM_SINK_PAD (self);

  gst_cl_timeline_init (&priv->timeline);
  priv->waiter = gst_cl_worker_new (sink, run_waiter, self);
  GST_CL_FILTER (self)->priv->waiter = priv->waiter;
  priv->parent_chain = GST_PAD_CHAINFUNC (sink);
  gst_pad_set_chain_function (sink, chain);
  priv->parent_activate = GST_PAD_ACTIVATEMODEFUNC (sink);
  gst_pad_set_activatemode_function (sink, activate_sink);
}
