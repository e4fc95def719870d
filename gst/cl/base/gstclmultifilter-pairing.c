/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a frame of each side for a frame of "sink", and waits for them. */
#include "gstclmultifilter-private.h"

#include <gst/cl/gstclerror.h>

/* A decoder links its pad only once it knows its stream, which may be after the
 * first frame has reached "sink". A camera is as slow to start. */
#define LINK_PATIENCE (2 * G_TIME_SPAN_SECOND)
/* After this long, a wait with no deadline is worth a warning. */
#define STALL_PATIENCE (10 * G_TIME_SPAN_SECOND)
/* A side that is being removed is still linked for a moment after its last
 * frame. */
#define LAG_PATIENCE G_TIME_SPAN_SECOND
/* A side that was held back is not late: it gets this long to go on. */
#define CATCH_UP_TIME (10 * GST_MSECOND)

typedef struct {
  GstCLSpan span;
  gboolean past_deadline;
  gboolean past_link_patience;

  /* What the last attempt found. */
  gboolean lacks_link;
  gboolean unblocked_a_side;
  GstCLSidePad *awaited;
} Attempt;

GstCLSpan
gst_cl_span_of (
    const GstSegment *segment, GstClockTime pts, GstClockTime duration)
{
  GstCLSpan span = { GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE };

  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID (pts))
    return span;
  if (GST_CLOCK_TIME_IS_VALID (duration))
    span.duration = (GstClockTime) ((gdouble) duration / ABS (segment->rate));
  if (gst_segment_to_running_time_full (
          segment, GST_FORMAT_TIME, pts, &span.start) < 0) {
    if (GST_CLOCK_TIME_IS_VALID (span.duration))
      span.duration -= MIN (span.duration, span.start);
    span.start = 0;
  }
  return span;
}

GstCLSpan
gst_cl_span_of_frame (
    const GstSegment *segment, GstBuffer *buffer, const GstCaps *caps)
{
  GstClockTime duration = GST_BUFFER_DURATION (buffer);
  gint frames, seconds;

  if (!GST_CLOCK_TIME_IS_VALID (duration) && caps &&
      gst_structure_get_fraction (
          gst_caps_get_structure (caps, 0), "framerate", &frames, &seconds) &&
      frames > 0)
    duration = gst_util_uint64_scale_int (GST_SECOND, seconds, frames);
  return gst_cl_span_of (segment, GST_BUFFER_PTS (buffer), duration);
}

gboolean
gst_cl_check_forward (GstPad *pad, const GstSegment *segment, GError **error)
{
  return segment->rate > 0 ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Pad %s plays in reverse, at rate %g, and several inputs can only be "
          "paired going forward. Seek with a positive rate.",
          GST_PAD_NAME (pad), segment->rate);
}

static gboolean
are_timed (GstCLSpan main, GstCLSpan side)
{
  return GST_CLOCK_TIME_IS_VALID (main.start) &&
      GST_CLOCK_TIME_IS_VALID (side.start);
}

/* The latest start of a side frame that belongs to @main. The margin keeps
 * jitter from picking the frame before. */
static GstClockTime
latest_start (GstCLSpan main, GstCLSpan side)
{
  GstClockTime shorter = MIN (main.duration, side.duration);

  return main.start + (GST_CLOCK_TIME_IS_VALID (shorter) ? shorter / 2 : 0);
}

/* Whether no later frame could suit @main better. */
static gboolean
covers (const GstCLSideFrame *frame, GstCLSpan main)
{
  GstCLSpan span = frame->span;

  if (!are_timed (main, span))
    return !frame->was_paired;
  if (!GST_CLOCK_TIME_IS_VALID (span.duration))
    return span.start >= main.start;
  return span.start + span.duration > latest_start (main, span);
}

static void
advance (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt)
{
  GstCLSpan main = attempt->span, next = side->frames[1].span;

  if (side->n_frames < GST_CL_SIDE_FRAMES ||
      !(are_timed (main, next) ? next.start <= latest_start (main, next)
                               : side->frames[0].was_paired))
    return;
  gst_cl_side_pad_drop_current (side);
  attempt->unblocked_a_side |= side->blocked;
  g_cond_broadcast (&self->priv->changed);
}

static GstCLPairing
judge_empty_side (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt,
    GError **error)
{
  if (side->ended) {
    gboolean after_seek = side->flush_seqnum != GST_SEQNUM_INVALID;

    if (after_seek && self->priv->eos_action == GST_CL_EOS_END)
      return GST_CL_PAIRING_END;
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Pad %s ended with no frame. Give it at least one%s.",
        GST_PAD_NAME (side), after_seek ? ", or seek to where it has one" : "");
    return GST_CL_PAIRING_ERROR;
  }
  if (!side->linked) {
    attempt->lacks_link = TRUE;
    if (!attempt->past_link_patience)
      return GST_CL_PAIRING_WAIT;
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Pad %s is not linked. Link a stream to it, or release it.",
        GST_PAD_NAME (side));
    return GST_CL_PAIRING_ERROR;
  }
  if (!attempt->past_deadline || !side->is_live)
    return GST_CL_PAIRING_WAIT;

  /* There is no older frame to use, so a late output beats none: once. */
  if (!attempt->past_link_patience && self->priv->skipped_for == 0) {
    attempt->lacks_link = TRUE;
    return GST_CL_PAIRING_WAIT;
  }
  self->priv->skipped_for = side->number;
  return GST_CL_PAIRING_SKIP;
}

static GstCLPairing
judge_side (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt,
    GError **error)
{
  GstCLSpan main = attempt->span;

  if (side->stale || side->flushing)
    return GST_CL_PAIRING_WAIT;
  if (side->n_frames == 0)
    return judge_empty_side (self, side, attempt, error);

  advance (self, side, attempt);
  const GstCLSideFrame *current = &side->frames[0];
  if (side->n_frames == GST_CL_SIDE_FRAMES || covers (current, main) ||
      (GST_CLOCK_TIME_IS_VALID (main.start) &&
          side->gap_end > latest_start (main, current->span)))
    return GST_CL_PAIRING_READY;
  if (side->ended) {
    return self->priv->eos_action == GST_CL_EOS_END ? GST_CL_PAIRING_END
                                                    : GST_CL_PAIRING_READY;
  }
  return !side->linked || (attempt->past_deadline && !attempt->unblocked_a_side)
      ? GST_CL_PAIRING_READY
      : GST_CL_PAIRING_WAIT;
}

static gboolean
takes_part (GstCLMultiFilter *self, GstCLSidePad *side)
{
  return side->linked || GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides > 0;
}

static void
take_picks (GstCLMultiFilter *self)
{
  for (GList *item = self->priv->sides; item; item = item->next) {
    GstCLSidePad *side = item->data;

    if (takes_part (self, side)) {
      GstCLPick pick = { gst_object_ref (side), side->frames[0] };

      gst_buffer_ref (pick.frame.buffer);
      gst_caps_ref (pick.frame.caps);
      g_array_append_val (self->priv->picks, pick);
      side->frames[0].was_paired = TRUE;
    }
  }
}

static GstCLPairing
attempt_pairing (GstCLMultiFilter *self, Attempt *attempt, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  guint needed = GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides;
  guint n_sides = g_list_length (priv->sides);
  GstCLPairing result = GST_CL_PAIRING_READY;

  attempt->unblocked_a_side = FALSE;
  attempt->awaited = NULL;
  attempt->lacks_link = n_sides < needed;
  if (priv->flushing)
    return GST_CL_PAIRING_FLUSHING;
  if (attempt->lacks_link) {
    if (!attempt->past_link_patience)
      return GST_CL_PAIRING_WAIT;
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Pad sink_%u is missing: this element needs at least %u inputs. Give "
        "it a name, as in name=both, and end another branch with \"! both.\".",
        n_sides + 1, needed + 1);
    return GST_CL_PAIRING_ERROR;
  }

  for (GList *item = priv->sides; item && result != GST_CL_PAIRING_ERROR;
       item = item->next) {
    if (!takes_part (self, item->data))
      continue;

    GstCLPairing verdict = judge_side (self, item->data, attempt, error);
    if (verdict == GST_CL_PAIRING_WAIT)
      attempt->awaited = item->data;
    result = MAX (result, verdict);
  }
  if (result == GST_CL_PAIRING_READY)
    take_picks (self);
  return result;
}

GstCLPairing
gst_cl_multi_filter_try_pairing (
    GstCLMultiFilter *self, GstCLSpan span, GError **error)
{
  Attempt attempt = { span };

  g_mutex_lock (&self->priv->lock);
  self->priv->thread = g_thread_self ();
  GstCLPairing result = attempt_pairing (self, &attempt, error);
  self->priv->pairing = result == GST_CL_PAIRING_WAIT;
  g_mutex_unlock (&self->priv->lock);
  return result;
}

void
gst_cl_multi_filter_pass_time (GstCLMultiFilter *self, GstCLSpan span)
{
  Attempt attempt = { span };

  if (!GST_CLOCK_TIME_IS_VALID (span.start))
    return;
  g_mutex_lock (&self->priv->lock);
  for (GList *item = self->priv->sides; item; item = item->next)
    advance (self, item->data, &attempt);
  g_mutex_unlock (&self->priv->lock);
}

/* Returns whether the deadline has passed. Drops the pairing lock meanwhile. */
static gboolean
wait_on_clock (GstCLMultiFilter *self, GstClock *clock, GstClockTime time)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstClockID id = gst_clock_new_single_shot_id (clock, time);

  priv->deadline = id;
  g_mutex_unlock (&priv->lock);
  GstClockReturn result = gst_clock_id_wait (id, NULL);
  g_mutex_lock (&priv->lock);
  priv->deadline = NULL;
  gst_clock_id_unref (id);
  return result != GST_CLOCK_UNSCHEDULED;
}

/* The clock and the time on it by which a frame is due, or NULL. */
static GstClock *
find_deadline (GstCLMultiFilter *self, GstCLSpan span, GstClockTime *time)
{
  GstClockTime latency, max;
  gboolean live;

  if (!gst_cl_multi_filter_query_latency (self, &live, &latency, &max) || !live)
    return NULL;

  GstClock *clock = gst_element_get_clock (GST_ELEMENT (self));
  if (clock) {
    GstClockTime start = GST_CLOCK_TIME_IS_VALID (span.start)
        ? gst_element_get_base_time (GST_ELEMENT (self)) + span.start
        : gst_clock_get_time (clock);

    *time = start + MIN (latency, G_MAXINT64 - start);
  }
  return clock;
}

static void
warn_of_stall (GstCLMultiFilter *self, GstCLSidePad *side)
{
  g_autofree gchar *name = g_strdup (GST_PAD_NAME (side));

  g_mutex_unlock (&self->priv->lock);
  GST_ELEMENT_WARNING (self, STREAM, FAILED,
      ("Pad sink is still waiting for a frame on pad %s. If a tee or a demuxer "
       "feeds both, put a queue on each of its branches.",
          name),
      (NULL));
  g_mutex_lock (&self->priv->lock);
}

/* Returns WAIT when the element starts or stops playing, which moves the
 * deadline. */
static GstCLPairing
await_in_state (GstCLMultiFilter *self, GstCLSpan span, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  gint64 began = g_get_monotonic_time ();
  gint64 lags_since = G_MAXINT64;
  GstClockTime deadline = 0;
  Attempt attempt = { span };
  GstCLWatch watch = { 0 };
  gboolean warned = FALSE;
  GstCLPairing result;

  gboolean was_playing = priv->playing;
  g_mutex_unlock (&priv->lock);
  g_autoptr (GstClock) clock =
      was_playing ? find_deadline (self, span, &deadline) : NULL;
  g_mutex_lock (&priv->lock);

  while ((result = attempt_pairing (self, &attempt, error)) ==
          GST_CL_PAIRING_WAIT &&
      priv->playing == was_playing) {
    if (attempt.lacks_link) {
      attempt.past_link_patience = !g_cond_wait_until (
          &priv->changed, &priv->lock, began + LINK_PATIENCE);
    } else if (clock && (!attempt.past_deadline || attempt.unblocked_a_side)) {
      if (attempt.unblocked_a_side)
        deadline = MAX (deadline, gst_clock_get_time (clock) + CATCH_UP_TIME);
      attempt.past_deadline = wait_on_clock (self, clock, deadline);
    } else if (priv->blocked && attempt.awaited->thread == priv->blocked &&
        !attempt.awaited->stale && !attempt.awaited->flushing) {
      gint64 now = g_get_monotonic_time ();

      lags_since = MIN (lags_since, now);
      if (now < lags_since + LAG_PATIENCE) {
        g_cond_wait_until (
            &priv->changed, &priv->lock, lags_since + LAG_PATIENCE);
        continue;
      }
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "Pad %s lags behind pad sink, and one thread feeds both. Put a queue "
          "before each of the two pads.",
          GST_PAD_NAME (attempt.awaited));
      return GST_CL_PAIRING_ERROR;
    } else if (attempt.awaited->is_live && !priv->playing) {
      /* The deadline ends this wait once the pipeline plays again. */
      g_cond_wait (&priv->changed, &priv->lock);
    } else if (!warned && g_get_monotonic_time () >= began + STALL_PATIENCE) {
      warn_of_stall (self, attempt.awaited);
      warned = TRUE;
    } else if (gst_cl_multi_filter_watch (self, &watch, NULL,
                   GST_PAD (attempt.awaited), error) == GST_FLOW_ERROR) {
      return GST_CL_PAIRING_ERROR;
    }
  }
  return result;
}

GstCLPairing
gst_cl_multi_filter_await_pairing (
    GstCLMultiFilter *self, GstCLSpan span, GError **error)
{
  GstCLPairing result = GST_CL_PAIRING_WAIT;

  g_mutex_lock (&self->priv->lock);
  while (result == GST_CL_PAIRING_WAIT)
    result = await_in_state (self, span, error);
  self->priv->pairing = FALSE;
  g_cond_broadcast (&self->priv->changed);
  g_mutex_unlock (&self->priv->lock);
  return result;
}
