/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sends a seek to every input, so that no frame from before it pairs with one
 * from after it. */
#include "gstclmultifilter-private.h"

#include "gstclupstream-private.h"

/* How much of its end a side plays again, to find its last frame. */
#define LAST_STRETCH GST_SECOND

/* Changes nothing if the seek has flushed @side already, as it does when both
 * inputs have one source. */
static void
set_stale (
    GstCLMultiFilter *self, GstCLSidePad *side, GstEvent *seek, gboolean stale)
{
  g_mutex_lock (&self->priv->lock);
  if (side->flush_seqnum != gst_event_get_seqnum (seek))
    side->stale = stale;
  gst_clear_event (&side->unanswered_seek);
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

/* A side that shares its source with "sink" must not seek it again. */
static gboolean
is_due_to_seek (GstCLMultiFilter *self, GstCLSidePad *side, GstEvent *seek)
{
  g_mutex_lock (&self->priv->lock);
  gboolean was_flushed = side->flush_seqnum == gst_event_get_seqnum (seek);
  gboolean awaits_flush = side->stale;
  g_mutex_unlock (&self->priv->lock);

  return !was_flushed &&
      (awaits_flush ||
          !gst_cl_upstream_is_shared (
              GST_BASE_TRANSFORM_SINK_PAD (self), GST_PAD (side)));
}

/* Each sink of a pipeline sends the same seek. Passed on again, it would take
 * "sink" back and leave the sides where they have got to. */
static gboolean
is_repeated (GstCLMultiFilter *self, GstEvent *seek)
{
  g_mutex_lock (&self->priv->lock);
  GstEvent *last = self->priv->seek;
  gboolean same = last &&
      gst_event_get_seqnum (last) == gst_event_get_seqnum (seek) &&
      gst_structure_is_equal (
          gst_event_get_structure (last), gst_event_get_structure (seek));
  g_mutex_unlock (&self->priv->lock);
  return same;
}

/* A seek like @seek, to the last frames before @end. Under the pairing lock. */
static GstEvent *
seek_to_last_frames (
    GstCLSidePad *side, GstEvent *seek, gint64 end, guint32 seqnum)
{
  GstSeekFlags flags;
  gdouble rate;

  gst_event_parse_seek (seek, &rate, NULL, &flags, NULL, NULL, NULL, NULL);
  GstEvent *earlier = gst_event_new_seek (rate, GST_FORMAT_TIME,
      flags & (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT), GST_SEEK_TYPE_SET,
      MAX (end - (gint64) LAST_STRETCH, 0), GST_SEEK_TYPE_SET, -1);
  gst_event_set_seqnum (earlier, seqnum);
  side->past_end_seqnum = seqnum;
  return earlier;
}

/* The time at which @seek starts to play forward, or 0 if it names none. */
static gint64
start_of (GstEvent *seek)
{
  GstSeekType type;
  GstFormat format;
  gint64 start;
  gdouble rate;

  gst_event_parse_seek (seek, &rate, &format, NULL, &type, &start, NULL, NULL);
  return format == GST_FORMAT_TIME && type == GST_SEEK_TYPE_SET && rate > 0
      ? start
      : 0;
}

/* A side that is sought past its end would give no frame, or refuse, so it is
 * sent to its last frames instead. */
static gboolean
send_to_side (GstCLMultiFilter *self, GstCLSidePad *side, GstEvent *seek)
{
  gint64 duration;
  gboolean is_past_end = gst_pad_peer_query_duration (
                             GST_PAD (side), GST_FORMAT_TIME, &duration) &&
      duration > 0 && start_of (seek) >= duration;

  g_mutex_lock (&self->priv->lock);
  GstEvent *event = is_past_end
      ? seek_to_last_frames (side, seek, duration, gst_event_get_seqnum (seek))
      : gst_event_ref (seek);
  gst_event_replace (&side->unanswered_seek, side->stale ? event : NULL);
  g_mutex_unlock (&self->priv->lock);
  return gst_pad_push_event (GST_PAD (side), event);
}

/* A file's duration may be that of a longer sound track. Halving the start each
 * time soon finds the video. */
static void
seek_earlier (GstElement *element, gpointer data)
{
  GstCLMultiFilter *self = GST_CL_MULTI_FILTER (element);
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (&self->priv->seek_lock);
  GstCLSidePad *side = data;
  GstEvent *event = NULL;

  g_mutex_lock (&self->priv->lock);
  if (side->stale && side->unanswered_seek) {
    gint64 start = start_of (side->unanswered_seek);

    event = seek_to_last_frames (side, side->unanswered_seek,
        gst_event_get_seqnum (side->unanswered_seek) == side->past_end_seqnum
            ? start / 2
            : start,
        gst_util_seqnum_next ());
    gst_event_replace (&side->unanswered_seek, event);
  }
  g_mutex_unlock (&self->priv->lock);
  if (!event || gst_pad_push_event (GST_PAD (side), event))
    return;

  g_mutex_lock (&self->priv->lock);
  side->stale = FALSE;
  gst_cl_side_pad_use_fallback (side);
  gst_cl_multi_filter_wake (self);
  g_mutex_unlock (&self->priv->lock);
}

gboolean
gst_cl_multi_filter_seek_earlier (GstCLMultiFilter *self, GstCLSidePad *side)
{
  if (!side->unanswered_seek || side->stale ||
      start_of (side->unanswered_seek) <= 0 ||
      self->priv->eos_action == GST_CL_EOS_END)
    return FALSE;
  GST_DEBUG_OBJECT (side, "the seek is past the end; finding the last frame");
  side->stale = TRUE;
  gst_element_call_async (GST_ELEMENT (self), seek_earlier,
      gst_object_ref (side), gst_object_unref);
  return TRUE;
}

gboolean
gst_cl_multi_filter_seek (GstCLMultiFilter *self, GstEvent *event)
{
  g_autoptr (GstEvent) seek = event;
  G_GNUC_UNUSED g_autoptr (GRecMutexLocker) locker =
      g_rec_mutex_locker_new (&self->priv->seek_lock);
  GstSeekFlags flags;

  if (is_repeated (self, seek))
    return TRUE;

  g_autoptr (GPtrArray) sides = gst_cl_multi_filter_get_sides (self);
  gst_event_parse_seek (seek, NULL, NULL, &flags, NULL, NULL, NULL, NULL);

  /* "sink" restarts first, and must not meet a side's old frames. */
  for (guint i = 0; i < sides->len && (flags & GST_SEEK_FLAG_FLUSH); i++)
    set_stale (self, sides->pdata[i], seek, TRUE);

  gboolean accepted = gst_cl_multi_filter_base_class->src_event (
      GST_BASE_TRANSFORM (self), gst_event_ref (seek));
  g_mutex_lock (&self->priv->lock);
  gst_event_replace (&self->priv->seek, accepted && sides->len ? seek : NULL);
  g_mutex_unlock (&self->priv->lock);
  for (guint i = 0; i < sides->len; i++) {
    GstCLSidePad *side = sides->pdata[i];

    if (is_due_to_seek (self, side, seek) &&
        !(accepted && send_to_side (self, side, seek)))
      set_stale (self, side, seek, FALSE);
  }
  return accepted;
}
