/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLMultiFilter has its life, pads and latency in gstclmultifilter.c, and
 * its other parts in:
 *
 * gstclmultifilter-side.c     what arrives on a side
 * gstclmultifilter-history.c  the frames that a side keeps
 * gstclmultifilter-stream.c   what arrives on "sink"
 * gstclmultifilter-pairing.c  the choice of frames, and the wait for them
 * gstclmultifilter-stall.c    what is done about a pad that stays silent
 * gstclmultifilter-inputs.c   the caps of the chosen frames, and their use
 * gstclmultifilter-import.c   their way to the device
 * gstclmultifilter-seek.c     seeks
 */
#pragma once

#include "gstclmultifilter.h"
#include "gstclworker-private.h"

#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_BASE)

/* A side that is not live holds the current frame and the next. */
#define GST_CL_SIDE_FRAMES 2
/* No side holds more than this. */
#define GST_CL_MAX_SIDE_FRAMES 256
/* How long a pad is silent before a warning. */
#define GST_CL_STALL_TIME (3 * G_TIME_SPAN_SECOND)
/* How often a wait looks around, and after how long "sink" counts as idle. */
#define GST_CL_IDLE_TIME (50 * G_TIME_SPAN_MILLISECOND)

/* A frame's place in its stream. Segment seeks play a stream in several loops,
 * and inputs of different lengths agree only on the time since a loop began. So
 * @start is the running time less that at the beginning of loop number @loop.
 * It and @duration may be GST_CLOCK_TIME_NONE. */
typedef struct {
  GstClockTime start;
  GstClockTime duration;
  guint loop;
} GstCLSpan;

/* The segments of one input since its last flush. */
typedef struct {
  GstSegment segment;
  guint32 seqnum;
  guint loop;
  GstClockTime loop_base;
  /* Whether the input obeys segment seeks, and has finished the current one. */
  gboolean loops;
  gboolean done;
} GstCLTimeline;

typedef struct {
  GstBuffer *buffer;
  GstCaps *caps;
  GstCLSpan span;
  /* Tells the frames of a pad apart, since a pool reuses buffers. */
  guint64 serial;
  gboolean was_paired;
  /* Whether upstream may run short of buffers while this one is held. */
  gboolean is_borrowed;
} GstCLSideFrame;

typedef struct {
  /* GstCLSideFrame, oldest first. */
  GQueue frames;
  /* Whether a frame had to go before "sink" had passed it. */
  gboolean was_trimmed;
} GstCLSideHistory;

/* What a pad has been warned of, so that it is told once. */
typedef enum {
  GST_CL_WARNED_OF_STALL = 1 << 0,
  GST_CL_WARNED_OF_LINK = 1 << 1,
  GST_CL_WARNED_OF_SKIP = 1 << 2,
  GST_CL_WARNED_OF_LAG = 1 << 3,
} GstCLWarned;

G_DECLARE_FINAL_TYPE (GstCLSidePad, gst_cl_side_pad, GST, CL_SIDE_PAD, GstPad)

struct _GstCLSidePad {
  GstPad parent;
  guint number;

  /* The rest is under the element's pairing lock. */
  GstCLTimeline timeline;
  GstCLSideHistory history;
  /* The newest frame from before a flush. It serves again if the seek finds no
   * frame. */
  GstCLSideFrame *fallback;
  /* The side has no other frame that starts before this ends. */
  GstCLSpan gap;
  guint64 n_received;
  /* Frames of this segment that came after "sink" had finished its loop. */
  guint n_overdue;
  gchar *stream_id;
  guint32 flush_seqnum;
  /* The seek that went past the side's end, and was sent to its last frames
   * instead. */
  guint32 past_end_seqnum;
  /* The flushing seek that the side was sent, until a frame comes of it. */
  GstEvent *unanswered_seek;
  GstCLWarned warned;
  gboolean linked;
  /* The pad was linked after its last stream began. */
  gboolean relinked;
  gboolean flushing;
  gboolean ended;
  /* A seek is on its way, so the frames are from the wrong place. */
  gboolean stale;
  /* The side has let a frame of "sink" wait in vain, and sent nothing since. */
  gboolean silent;
  gint64 silent_since;
  gboolean is_live;
  gboolean knows_liveness;
};

/* A side's share of one output. */
typedef struct {
  GstCLSidePad *pad;
  GstCLSideFrame frame;
  GstClockTime lag;
} GstCLPick;

/* Where sides disagree, the later value prevails. */
typedef enum {
  GST_CL_PAIRING_READY,
  GST_CL_PAIRING_WAIT,
  /* The frame of a live "sink" has no partner, and is dropped. */
  GST_CL_PAIRING_SKIP,
  GST_CL_PAIRING_END,
  GST_CL_PAIRING_FLUSHING,
  GST_CL_PAIRING_ERROR,
} GstCLPairing;

struct _GstCLMultiFilterPrivate {
  /* The pairing lock. Nothing is sent or posted under it. */
  GMutex lock;
  GCond changed;
  GstClockID deadline;
  GList *sides;
  GstCLEosAction eos_action;
  GstClockTime latency;
  /* What the last latency query found. */
  GstClockTime total_latency;
  gboolean sink_is_live;
  /* Of "sink": the thread that feeds it, its stream and its segments. */
  GThread *thread;
  gchar *stream_id;
  GstCLTimeline timeline;
  /* When "sink" last finished with a frame; G_MAXINT64 while it has one. */
  gint64 idle_since;
  gboolean playing;
  gboolean flushing;
  gboolean ended;
  /* Warnings about a pad that is missing. */
  GstCLWarned warned;
  /* The last one that was accepted. */
  GstEvent *seek;
  /* Held while a seek is sent on, and taken before the pairing lock. */
  GRecMutex seek_lock;

  /* The waiter's while it has a frame, and else under the stream lock of
   * "sink". */
  GstCLWorker *waiter;
  GstPadChainFunction parent_chain;
  GstPadActivateModeFunction parent_activate;
  GstFlowReturn deferred_flow;
  gboolean caps_held;
  GQueue held_events;
  gboolean configured;
  /* The number of the side for which a frame was last dropped, or 0. */
  guint skipped_for;
  gboolean has_paired;
  GArray *picks;
  GArray *imports;
};

extern GstBaseTransformClass *gst_cl_multi_filter_base_class;

/* Timelines and histories; gstclmultifilter-history.c. */
void gst_cl_timeline_init (GstCLTimeline *timeline);
/* Follows a segment or segment-done event. */
void gst_cl_timeline_update (GstCLTimeline *timeline, GstEvent *event);
GstCLSpan gst_cl_timeline_place_gap (
    const GstCLTimeline *timeline, GstEvent *gap);
GstCLSpan gst_cl_timeline_place_frame (
    const GstCLTimeline *timeline, GstBuffer *buffer, const GstCaps *caps);
gboolean gst_cl_timeline_check_forward (
    const GstCLTimeline *timeline, GstPad *pad, GError **error);

/* Takes @buffer and @caps. */
GstCLSideFrame *gst_cl_side_frame_new (GstBuffer *buffer, GstCaps *caps);
void gst_cl_side_frame_clear (GstCLSideFrame *frame);
void gst_cl_side_frame_free (GstCLSideFrame *frame);
/* Replaces the frame's buffer by a copy, so that upstream has it back. */
void gst_cl_side_frame_give_back (GstCLSideFrame *frame);

void gst_cl_side_history_clear (GstCLSideHistory *history);
void gst_cl_side_history_drop_oldest (GstCLSideHistory *history);
gboolean gst_cl_side_history_borrows (const GstCLSideHistory *history);
/* Whether the frames, of which there is at least one, take much memory. */
gboolean gst_cl_side_history_is_large (const GstCLSideHistory *history);
/* Drops the oldest frames of a live side until it is within its bounds. */
void gst_cl_side_history_trim (GstCLSideHistory *history, GstClockTime latency);

GstCLSidePad *gst_cl_side_pad_new (GstPadTemplate *template, guint number);

/* Lets the frame from before a seek serve, if no other has come. */
void gst_cl_side_pad_use_fallback (GstCLSidePad *side);
/* All in this group need the pairing lock, and the last two drop it a while. */
void gst_cl_side_pad_reset (GstCLSidePad *side);
gboolean gst_cl_multi_filter_has_same_stream (
    GstCLMultiFilter *self, GstCLSidePad *side);
void gst_cl_multi_filter_wake (GstCLMultiFilter *self);
/* Posts a warning, unless @warned has @kind already. */
void gst_cl_multi_filter_warn (GstCLMultiFilter *self, GstCLWarned *warned,
    GstCLWarned kind, const gchar *format, ...) G_GNUC_PRINTF (4, 5);
/* Waits for a change, on behalf of a thread that has needed a frame on @silent
 * since the monotonic time @since, and warns once that is long ago. @side is
 * the side that waits or is waited for. Returns FALSE if the branch before
 * @silent has stopped taking frames. */
gboolean gst_cl_multi_filter_watch (
    GstCLMultiFilter *self, GstCLSidePad *side, GstPad *silent, gint64 since);

/* References to the side pads. */
GPtrArray *gst_cl_multi_filter_get_sides (GstCLMultiFilter *self);

/* Combines the latency of all inputs and adds the element's own. */
gboolean gst_cl_multi_filter_query_latency (GstCLMultiFilter *self,
    gboolean *live, GstClockTime *min, GstClockTime *max);

/* Fills in the picks for a frame of "sink" if the result is READY. */
GstCLPairing gst_cl_multi_filter_try_pairing (
    GstCLMultiFilter *self, GstCLSpan span, GError **error);
/* The same, but it waits instead of returning WAIT. */
GstCLPairing gst_cl_multi_filter_await_pairing (
    GstCLMultiFilter *self, GstCLSpan span, GError **error);
/* Lets the sides move on while "sink" has a gap. */
void gst_cl_multi_filter_pass_time (GstCLMultiFilter *self, GstCLSpan span);

/* Takes the seek @event, and sends it to every input. */
gboolean gst_cl_multi_filter_seek (GstCLMultiFilter *self, GstEvent *event);

/* For a side that has ended, under the pairing lock. If a seek has brought no
 * frame, this arranges for an earlier one and returns TRUE. */
gboolean gst_cl_multi_filter_seek_earlier (
    GstCLMultiFilter *self, GstCLSidePad *side);

/* Whether the picks need another configuration than the current one. */
gboolean gst_cl_multi_filter_sides_changed (GstCLMultiFilterPrivate *priv);
/* Configures the element for @caps on "sink" and for the picks. */
GstFlowReturn gst_cl_multi_filter_negotiate (
    GstCLMultiFilter *self, GstCaps *caps);
/* Sends the events that were held behind the caps. */
void gst_cl_multi_filter_release_events (GstCLMultiFilter *self);

void gst_cl_multi_filter_class_init_inputs (GstCLMultiFilterClass *klass);
void gst_cl_multi_filter_init_inputs (GstCLMultiFilter *self);
void gst_cl_multi_filter_class_init_stream (GstCLMultiFilterClass *klass);
void gst_cl_multi_filter_init_stream (GstCLMultiFilter *self);
