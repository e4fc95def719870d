/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses a frame of each side for a frame of "sink", and waits for them. */
#include "gstclmultifilter-private.h"

#include <gst/cl/gstclerror.h>

/* How long a frame waits, even in a live pipeline, where there is good reason
 * to expect its partner: from a pad that is about to be linked, a camera that
 * is starting, or another branch of the same source. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)
/* After a hold-up all inputs are past their deadlines. A side is given this
 * long for each frame to catch up. */
#define CATCH_UP_TIME (20 * GST_MSECOND)

typedef struct {
  GstCLSpan span;
  gboolean has_no_deadline;
  gboolean past_deadline;
  gboolean past_patience;

  /* What the last try found: a side that it waits for, if that has a pad, and
   * whether only patience is left to run out. */
  GstCLSidePad *awaited;
  gboolean is_patient;
  /* The side for which the frame is dropped, if it has a pad. */
  GstCLSidePad *lacking;
} Attempt;

/* The frame of "sink" as @side counts time. */
static GstCLSpan
as_seen_by (GstCLMultiFilter *self, GstCLSidePad *side, GstCLSpan main)
{
  if (!side->timeline.loops) {
    main.loop = 0;
    if (GST_CLOCK_TIME_IS_VALID (main.start))
      main.start += self->priv->timeline.loop_base;
  }
  return main;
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

/* Whether the timed @side starts late enough to belong to a later frame. */
static gboolean
follows (GstCLSpan side, GstCLSpan main)
{
  return side.loop != main.loop ? side.loop > main.loop
                                : side.start > latest_start (main, side);
}

/* Whether no frame that starts after the timed @side could suit @main. */
static gboolean
reaches (GstCLSpan side, GstCLSpan main)
{
  if (side.loop != main.loop)
    return side.loop > main.loop;
  if (!GST_CLOCK_TIME_IS_VALID (side.duration))
    return side.start >= main.start;
  return side.start + side.duration > latest_start (main, side);
}

static GstCLSideFrame *
frame_at (GstCLSidePad *side, guint index)
{
  return g_queue_peek_nth (&side->history.frames, index);
}

/* Drops the frames before the one that suits @main best. */
static void
advance (GstCLMultiFilter *self, GstCLSidePad *side, GstCLSpan main)
{
  const GstCLSideFrame *next;

  while ((next = frame_at (side, 1)) &&
      (are_timed (main, next->span) ? !follows (next->span, main)
                                    : frame_at (side, 0)->was_paired)) {
    gst_cl_side_history_drop_oldest (&side->history);
    g_cond_broadcast (&self->priv->changed);
  }
}

/* Whether no frame that is yet to come could suit @main better. */
static gboolean
is_settled (GstCLSidePad *side, GstCLSpan main)
{
  const GstCLSideFrame *current = frame_at (side, 0),
                       *next = frame_at (side, 1);

  if (next && next->span.loop == main.loop)
    return TRUE;
  if (!are_timed (main, current->span))
    return !current->was_paired;
  return reaches (current->span, main) ||
      (are_timed (main, side->gap) && side->gap.loop == main.loop &&
          reaches (side->gap, main));
}

/* Whether the frame that suits @main has been dropped from a live history. */
static gboolean
is_lost (GstCLSidePad *side, GstCLSpan main)
{
  const GstCLSideFrame *oldest = frame_at (side, 0);

  return side->history.was_trimmed && oldest &&
      are_timed (main, oldest->span) && follows (oldest->span, main);
}

static gboolean
has_ended (GstCLSidePad *side, GstCLSpan main)
{
  return side->ended || side->timeline.loop > main.loop ||
      (side->timeline.done && side->timeline.loop == main.loop);
}

static GstCLPairing
be_patient (Attempt *attempt)
{
  attempt->is_patient = TRUE;
  return GST_CL_PAIRING_WAIT;
}

/* For an input that has no frame at all, so that there is no older one to use.
 * A late output beats none, once. */
static GstCLPairing
judge_absence (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt)
{
  if (!attempt->past_deadline || (side && side->linked && !side->is_live) ||
      ((!side || !side->linked) && !self->priv->sink_is_live))
    return GST_CL_PAIRING_WAIT;
  if (!attempt->past_patience && self->priv->skipped_for == 0)
    return be_patient (attempt);
  attempt->lacking = side;
  return GST_CL_PAIRING_SKIP;
}

static gboolean
is_optional (GstCLMultiFilter *self)
{
  return GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides == 0;
}

/* For a side whose frame has not come yet. READY gives up on it. */
static GstCLPairing
judge_lateness (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt)
{
  gboolean is_timed = self->priv->sink_is_live && !attempt->has_no_deadline;
  gboolean is_expected = (!side->linked && !is_timed) ||
      gst_cl_multi_filter_has_same_stream (self, side);

  /* A side that has just been unlinked may be linked again in time. */
  if ((side->linked || (is_timed && !side->silent)) && !attempt->past_deadline)
    return GST_CL_PAIRING_WAIT;
  if (is_expected && !side->silent && !attempt->past_patience)
    return be_patient (attempt);
  if (!side->silent)
    side->silent_since = g_get_monotonic_time ();
  side->silent = TRUE;
  return GST_CL_PAIRING_READY;
}

static GstCLPairing
judge_side (GstCLMultiFilter *self, GstCLSidePad *side, Attempt *attempt,
    GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstCLSpan main = as_seen_by (self, side, attempt->span);
  gboolean ends_output = priv->eos_action == GST_CL_EOS_END;

  if (side->stale || side->flushing)
    return GST_CL_PAIRING_WAIT;
  if (!frame_at (side, 0)) {
    if (!side->linked && is_optional (self))
      return judge_lateness (self, side, attempt);
    if (!has_ended (side, main))
      return judge_absence (self, side, attempt);
    if (ends_output && side->flush_seqnum != GST_SEQNUM_INVALID)
      return GST_CL_PAIRING_END;
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Pad %s ended with no frame. Give it at least one.",
        GST_PAD_NAME (side));
    return GST_CL_PAIRING_ERROR;
  }

  advance (self, side, main);
  if (priv->sink_is_live && is_lost (side, main)) {
    attempt->lacking = side;
    return GST_CL_PAIRING_SKIP;
  }
  if (is_settled (side, main))
    return GST_CL_PAIRING_READY;
  if (has_ended (side, main))
    return ends_output ? GST_CL_PAIRING_END : GST_CL_PAIRING_READY;

  return judge_lateness (self, side, attempt);
}

/* A side that the element can do without counts while it is linked, and for as
 * long as it may be being linked again. */
static gboolean
takes_part (GstCLMultiFilter *self, GstCLSidePad *side)
{
  return side->linked || !is_optional (self) ||
      (side->stream_id && !side->silent && !side->ended);
}

/* See gst_cl_multi_filter_get_side_lag(). */
static GstClockTime
measure_lag (GstCLSidePad *side, GstCLSpan main)
{
  GstCLSpan own = frame_at (side, 0)->span;

  if (!are_timed (main, own) || own.loop != main.loop)
    return 0;
  if (is_lost (side, main))
    return own.start - main.start;
  if (!GST_CLOCK_TIME_IS_VALID (own.duration) ||
      (has_ended (side, main) && !frame_at (side, 1)))
    return 0;
  return main.start - MIN (own.start + own.duration, main.start);
}

static void
take_picks (GstCLMultiFilter *self, GstCLSpan span)
{
  for (GList *item = self->priv->sides; item; item = item->next) {
    GstCLSidePad *side = item->data;

    if (takes_part (self, side)) {
      GstCLPick pick = { gst_object_ref (side), *frame_at (side, 0),
        measure_lag (side, as_seen_by (self, side, span)) };

      gst_buffer_ref (pick.frame.buffer);
      gst_caps_ref (pick.frame.caps);
      g_array_append_val (self->priv->picks, pick);
      frame_at (side, 0)->was_paired = TRUE;
    }
  }
}

static GstCLPairing
attempt_pairing (GstCLMultiFilter *self, Attempt *attempt, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  GstCLPairing result = GST_CL_PAIRING_READY;

  attempt->awaited = attempt->lacking = NULL;
  attempt->is_patient = FALSE;
  if (priv->flushing)
    return GST_CL_PAIRING_FLUSHING;
  if (g_list_length (priv->sides) <
      GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides)
    return judge_absence (self, NULL, attempt);

  for (GList *item = priv->sides; item && result != GST_CL_PAIRING_ERROR;
       item = item->next) {
    if (!takes_part (self, item->data))
      continue;

    GstCLPairing verdict = judge_side (self, item->data, attempt, error);
    if (verdict == GST_CL_PAIRING_WAIT) {
      attempt->awaited = item->data;
      GST_LOG_OBJECT (item->data, "awaited for %" GST_TIME_FORMAT " in loop %u",
          GST_TIME_ARGS (attempt->span.start), attempt->span.loop);
    }
    result = MAX (result, verdict);
  }
  if (result == GST_CL_PAIRING_READY)
    take_picks (self, attempt->span);
  return result;
}

/* For @side, or for a pad that is missing if it is NULL. */
static void
warn_of_link (GstCLMultiFilter *self, GstCLSidePad *side, const gchar *outcome)
{
  if (side) {
    gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_LINK,
        "Pad %s is not linked, so %s. Link a stream to it, or release it.",
        GST_PAD_NAME (side), outcome);
    return;
  }
  gst_cl_multi_filter_warn (self, &self->priv->warned, GST_CL_WARNED_OF_LINK,
      "Pad sink_%u is missing, so %s. This element needs at least %u inputs: "
      "give it a name, as in name=both, and end another branch with "
      "\"! both.\".",
      g_list_length (self->priv->sides) + 1, outcome,
      GST_CL_MULTI_FILTER_GET_CLASS (self)->min_sides + 1);
}

static void
explain_skip (GstCLMultiFilter *self, GstCLSidePad *side)
{
  G_GNUC_UNUSED g_autoptr (GstPad) kept = side ? gst_object_ref (side) : NULL;

  self->priv->skipped_for =
      side ? side->number : g_list_length (self->priv->sides) + 1;
  if (side && frame_at (side, 0)) {
    gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_LAG,
        "Pad sink lags so far behind the live pad %s that the frames of the "
        "same moment are gone, so its frames are dropped. Raise the property "
        "\"latency\" to keep more.",
        GST_PAD_NAME (side));
  } else if (side && side->linked) {
    gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_SKIP,
        "Pad %s is live and has sent no frame yet, so frames of pad sink are "
        "dropped. Raise the property \"latency\" to wait longer for it.",
        GST_PAD_NAME (side));
  } else {
    warn_of_link (self, side, "frames of pad sink are dropped");
  }
}

/* Tells of an outcome that is not what the user meant. */
static void
explain (GstCLMultiFilter *self, const Attempt *attempt, GstCLPairing result)
{
  GArray *picks = self->priv->picks;

  if (result == GST_CL_PAIRING_SKIP)
    explain_skip (self, attempt->lacking);
  for (guint i = 0; i < picks->len; i++) {
    GstCLSidePad *side = g_array_index (picks, GstCLPick, i).pad;
    GstCLSpan main = as_seen_by (self, side, attempt->span);

    if (!side->linked && side->silent) {
      warn_of_link (self, side, "its last frame is repeated");
    } else if (side->silent && !has_ended (side, main) &&
        g_get_monotonic_time () > side->silent_since + GST_CL_STALL_TIME) {
      gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_STALL,
          "Pad %s has sent no frame for seconds, so its last one is repeated. "
          "Check its source.",
          GST_PAD_NAME (side));
    } else if (is_lost (side, main)) {
      gst_cl_multi_filter_warn (self, &side->warned, GST_CL_WARNED_OF_LAG,
          "Pad sink lags so far behind the live pad %s that the frames of the "
          "same moment are gone, so its oldest frame is used. Raise the "
          "property \"latency\" to keep more.",
          GST_PAD_NAME (side));
    }
  }
}

GstCLPairing
gst_cl_multi_filter_try_pairing (
    GstCLMultiFilter *self, GstCLSpan span, GError **error)
{
  Attempt attempt = { span };

  g_mutex_lock (&self->priv->lock);
  self->priv->thread = g_thread_self ();
  self->priv->idle_since = G_MAXINT64;
  GstCLPairing result = attempt_pairing (self, &attempt, error);
  explain (self, &attempt, result);
  g_mutex_unlock (&self->priv->lock);
  return result;
}

void
gst_cl_multi_filter_pass_time (GstCLMultiFilter *self, GstCLSpan span)
{
  if (!GST_CLOCK_TIME_IS_VALID (span.start))
    return;
  g_mutex_lock (&self->priv->lock);
  for (GList *item = self->priv->sides; item; item = item->next)
    advance (self, item->data, as_seen_by (self, item->data, span));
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
        ? gst_element_get_base_time (GST_ELEMENT (self)) +
            self->priv->timeline.loop_base + span.start
        : gst_clock_get_time (clock);

    *time = start + MIN (latency, G_MAXINT64 - start);
  }
  return clock;
}

/* Waits where no clock sets an end. */
static void
wait_for_input (GstCLMultiFilter *self, GstCLSidePad *side, gint64 since)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  G_GNUC_UNUSED g_autoptr (GstPad) kept = side ? gst_object_ref (side) : NULL;

  if (side && side->linked) {
    if (!gst_cl_multi_filter_watch (self, side, GST_PAD (side), since))
      side->ended = TRUE;
  } else if ((side ? side->warned : priv->warned) & GST_CL_WARNED_OF_LINK) {
    g_cond_wait (&priv->changed, &priv->lock);
  } else if (!g_cond_wait_until (
                 &priv->changed, &priv->lock, since + PATIENCE)) {
    warn_of_link (self, side, "pad sink waits");
  }
}

/* Returns WAIT when the element starts or stops playing, which moves the
 * deadline. */
static GstCLPairing
await_in_state (GstCLMultiFilter *self, GstCLSpan span, GError **error)
{
  GstCLMultiFilterPrivate *priv = self->priv;
  gint64 began = g_get_monotonic_time ();
  guint64 last_seen = G_MAXUINT64;
  GstClockTime deadline = 0;
  Attempt attempt = { span };
  GstCLPairing result;

  gboolean was_playing = priv->playing;
  g_mutex_unlock (&priv->lock);
  g_autoptr (GstClock) clock =
      was_playing ? find_deadline (self, span, &deadline) : NULL;
  attempt.has_no_deadline = !clock;
  g_mutex_lock (&priv->lock);

  while ((result = attempt_pairing (self, &attempt, error)) ==
          GST_CL_PAIRING_WAIT &&
      priv->playing == was_playing) {
    GstCLSidePad *side = attempt.awaited;

    if (attempt.is_patient) {
      attempt.past_patience =
          !g_cond_wait_until (&priv->changed, &priv->lock, began + PATIENCE);
    } else if (clock && !attempt.past_deadline) {
      if (side && !side->silent && side->n_received != last_seen) {
        last_seen = side->n_received;
        deadline = MAX (deadline, gst_clock_get_time (clock) + CATCH_UP_TIME);
      }
      attempt.past_deadline = wait_on_clock (self, clock, deadline);
    } else {
      wait_for_input (self, side, began);
    }
  }
  explain (self, &attempt, result);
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
  g_mutex_unlock (&self->priv->lock);
  return result;
}
