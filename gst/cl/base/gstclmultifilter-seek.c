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

/* A side that is sought past its end would give no frame, or refuse. Returns a
 * seek to its last frames in that case, and else @seek. */
static GstEvent *
fit_to_side (GstCLMultiFilter *self, GstCLSidePad *side, GstEvent *seek)
{
  GstSeekType start_type;
  GstSeekFlags flags;
  GstFormat format;
  gint64 start, duration;
  gdouble rate;

  gst_event_parse_seek (
      seek, &rate, &format, &flags, &start_type, &start, NULL, NULL);
  if (format != GST_FORMAT_TIME || start_type != GST_SEEK_TYPE_SET ||
      rate < 0 || !(flags & GST_SEEK_FLAG_FLUSH) ||
      !gst_pad_peer_query_duration (GST_PAD (side), format, &duration) ||
      duration <= 0 || start < duration)
    return gst_event_ref (seek);

  GstEvent *earlier = gst_event_new_seek (rate, format,
      flags & (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT), GST_SEEK_TYPE_SET,
      MAX (duration - (gint64) LAST_STRETCH, 0), GST_SEEK_TYPE_SET, -1);
  gst_event_set_seqnum (earlier, gst_event_get_seqnum (seek));
  GST_DEBUG_OBJECT (side, "the seek is past the end; finding the last frame");
  g_mutex_lock (&self->priv->lock);
  side->past_end_seqnum = gst_event_get_seqnum (seek);
  g_mutex_unlock (&self->priv->lock);
  return earlier;
}

gboolean
gst_cl_multi_filter_seek (GstCLMultiFilter *self, GstEvent *event)
{
  g_autoptr (GstEvent) seek = event;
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
        !(accepted &&
            gst_pad_push_event (
                GST_PAD (side), fit_to_side (self, side, seek))))
      set_stale (self, side, seek, FALSE);
  }
  return accepted;
}
