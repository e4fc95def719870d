/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLMultiFilter is six files: its life, pads and seeks in
 * gstclmultifilter.c, what arrives on a side in gstclsidepad.c, the choice of
 * frames in gstclmultifilter-pairing.c, their caps and import in
 * gstclmultifilter-inputs.c, deadlocks in gstclmultifilter-stall.c, and what
 * arrives on "sink" in gstclmultifilter-stream.c. */
#pragma once

#include "gstclmultifilter.h"

/* The current frame and the next. */
#define GST_CL_SIDE_FRAMES 2

/* In running time. Either may be GST_CLOCK_TIME_NONE. */
typedef struct {
  GstClockTime start;
  GstClockTime duration;
} GstCLSpan;

typedef struct {
  GstBuffer *buffer;
  GstCaps *caps;
  GstCLSpan span;
  /* Tells the frames of a pad apart; a pool reuses buffers. */
  guint64 serial;
  gboolean was_paired;
} GstCLSideFrame;

G_DECLARE_FINAL_TYPE (GstCLSidePad, gst_cl_side_pad, GST, CL_SIDE_PAD, GstPad)

struct _GstCLSidePad {
  GstPad parent;
  guint number;

  /* Under the pad's stream lock. */
  GstSegment segment;
  guint64 n_received;

  /* Under the element's pairing lock. */
  GstCLSideFrame frames[GST_CL_SIDE_FRAMES];
  guint n_frames;
  /* The last frame of a stream that had ended before a flush. It serves again
   * if the seek went past the end. */
  GstCLSideFrame final_frame;
  /* No new frame starts before this running time. */
  GstClockTime gap_end;
  GThread *thread;
  guint32 flush_seqnum;
  gboolean linked;
  gboolean flushing;
  gboolean ended;
  /* A seek is on its way, so the frames are from the wrong place. */
  gboolean stale;
  /* Upstream is waiting to deliver a frame. */
  gboolean blocked;
  gboolean is_live;
};

/* A side's share of one output. */
typedef struct {
  GstCLSidePad *pad;
  GstCLSideFrame frame;
} GstCLPick;

/* Where sides disagree, the later value prevails. */
typedef enum {
  GST_CL_PAIRING_READY,
  GST_CL_PAIRING_WAIT,
  /* A live side has had no frame at all by the deadline. */
  GST_CL_PAIRING_SKIP,
  GST_CL_PAIRING_END,
  GST_CL_PAIRING_FLUSHING,
  GST_CL_PAIRING_ERROR,
} GstCLPairing;

struct _GstCLMultiFilterPrivate {
  /* The pairing lock. No other is taken, and nothing is sent, under it. */
  GMutex lock;
  GCond changed;
  GstClockID deadline;
  GList *sides;
  GstCLEosAction eos_action;
  GstClockTime latency;
  GThread *thread;
  gboolean playing;
  gboolean flushing;
  gboolean ended;
  /* A frame of "sink" has yet to take its pick of the sides. */
  gboolean pairing;
  /* The waiter has a frame, and this thread is waiting for it to finish. */
  gboolean deferring;
  GThread *blocked;
  /* The last one that was accepted. */
  GstEvent *seek;

  /* The waiter's while it has a frame, and else under the stream lock of
   * "sink". */
  GThreadPool *waiter;
  GstPadChainFunction parent_chain;
  GstPadActivateModeFunction parent_activate;
  GstSegment segment;
  GstFlowReturn deferred_flow;
  gboolean caps_held;
  GQueue held_events;
  gboolean configured;
  /* The number of the side for which a frame was last dropped, or 0. */
  guint skipped_for;
  gboolean warned_of_skip;
  gboolean has_paired;
  GArray *picks;
  GArray *imports;
};

extern GstBaseTransformClass *gst_cl_multi_filter_base_class;

GstCLSidePad *gst_cl_side_pad_new (GstPadTemplate *template, guint number);
void gst_cl_side_frame_clear (GstCLSideFrame *frame);
GstCLSpan gst_cl_span_of (
    const GstSegment *segment, GstClockTime pts, GstClockTime duration);
GstCLSpan gst_cl_span_of_frame (
    const GstSegment *segment, GstBuffer *buffer, const GstCaps *caps);
gboolean gst_cl_check_forward (
    GstPad *pad, const GstSegment *segment, GError **error);

/* These three need the pairing lock. */
void gst_cl_side_pad_reset (GstCLSidePad *side);
void gst_cl_side_pad_drop_current (GstCLSidePad *side);
void gst_cl_multi_filter_wake (GstCLMultiFilter *self);

/* What one wait has seen so far. Starts as zeros. */
typedef struct {
  gint64 next_look;
  guint sightings;
} GstCLWatch;

/* Waits a while for a change, under the pairing lock. Fails once it is clear
 * that @empty gets nothing because @full, or with NULL any other input, holds
 * up a tee that feeds both; or returns EOS if its branch has ended. */
GstFlowReturn gst_cl_multi_filter_watch (GstCLMultiFilter *self,
    GstCLWatch *watch, GstPad *full, GstPad *empty, GError **error);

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

/* Returns once the waiter has no frame. */
void gst_cl_multi_filter_join_waiter (GstCLMultiFilter *self);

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
