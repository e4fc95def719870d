/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLFilter has its life and properties in gstclfilter.c, caps and pools in
 * gstclfilter-negotiation.c, frames in gstclfilter-stream.c, and metas,
 * messages and navigation in gstclfilter-results.c. */
#pragma once

#include "gstclfilter.h"
#include <gst/cl/device/gstclprogress-private.h>
#include <gst/cl/fusion/gstclfuser-private.h>
#include <gst/cl/memory/gstclexporter-private.h>
#include <gst/cl/memory/gstclimporter-private.h>
#include "gstclposter-private.h"
#include "gstclpusher-private.h"

/* Meta types that never appear on a buffer. In an allocation query they say
 * that every consumer downstream reads frames on the device, and that every
 * one can take a point-wise recipe. A tee keeps only what all branches say. */
GType gst_cl_device_consumer_api (void);
GType gst_cl_fusing_consumer_api (void);

struct _GstCLFilterPrivate {
  /* Under the object's lock, as are writes to the context and the queue. */
  gchar *device;
  gboolean settings_changed;
  GstCLStats final_stats;
  /* Navigation events read it on other threads. */
  GstCLGeometry geometry;

  gboolean needs_update;
  /* What the settings asked of the output when it was last negotiated. */
  GstCLFrameInfo derived;
  GstCLImporter *importer;
  GstCLStep step;
  GstCLFuser *fuser;
  GstCLPusher *pusher;
  /* GstCLMultiFilter's thread, whose frames go on to the pusher; or NULL. */
  GstCLWorker *waiter;
  GstPadChainFunction parent_chain;
  GstCLProgress progress;
  GstCLPoster poster;

  /* What the allocation query said of downstream. */
  gboolean takes_video_meta;
  gboolean reads_on_host;
  gboolean fuses;
  guint n_kept_downstream;
  GstCLExporter *exporter; /* NULL unless it wants DMABuf */

  /* Of those frames and the pusher's, how many upstream has been told of. */
  guint n_announced;
  gboolean passes_on, has_passed_on;
  /* Once a frame has left by the pusher, all do, since the parent class would
   * mark the next that it pushed as a discontinuity. */
  gboolean uses_pusher;
  gboolean has_dropped;

  /* The current frame. */
  gboolean has_output;
  GstCLOutput output;
  GPtrArray *held;
  GstCLCompletion completion;
};

extern GstBaseTransformClass *gst_cl_filter_base_class;

void gst_cl_filter_init_negotiation (GstCLFilterClass *klass);
void gst_cl_filter_init_stream (GstCLFilterClass *klass);
void gst_cl_filter_init_results (GstCLFilterClass *klass);
GstFlowReturn gst_cl_filter_chain (
    GstPad *pad, GstObject *parent, GstBuffer *buffer);

/* Notes that the output is the input, and tells upstream if its pool may be too
 * small for that. */
void gst_cl_filter_note_passing_on (GstCLFilter *self);

/* Whether @buffer only marks time in which there is no frame. */
static inline gboolean
gst_cl_buffer_is_gap (GstBuffer *buffer)
{
  return GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) &&
      gst_buffer_get_size (buffer) == 0;
}

/* Takes the application's latest settings. Returns whether they changed. */
gboolean gst_cl_filter_latch_settings (GstCLFilter *self);

/* Calls the class's update method if it is due. */
gboolean gst_cl_filter_update (GstCLFilter *self, GError **error);

/* Where the picture of input number @index, described by @in, goes. The caller
 * releases its data. */
GstCLGeometry gst_cl_filter_describe_geometry (
    GstCLFilter *self, guint index, const GstCLFrameInfo *in);

/* Asks the class for the geometry of "sink" again. */
void gst_cl_filter_update_geometry (GstCLFilter *self);

/* Forgets the caps and all that was made for them. */
void gst_cl_filter_reset (GstCLFilter *self);

/* The output that the class prefers for @in under the current settings. */
GstCLFrameInfo gst_cl_filter_derive_output (
    GstCLFilter *self, const GstCLFrameInfo *in);

/* Offers a pool of OpenCL memory and GstVideoMeta, on any of the sink pads.
 * @n_kept of the frames may stay with the element, or beyond it. */
gboolean gst_cl_filter_propose_allocation (
    GstCLFilter *filter, guint n_kept, GstQuery *query);

/* Returns whether @query asked for the OpenCL context, and now holds it. */
gboolean gst_cl_filter_answer_context_query (
    GstCLFilter *filter, GstQuery *query);

/* Takes an imported @buffer, and keeps it until the output has been pushed. */
void gst_cl_filter_hold (GstCLFilter *filter, GstBuffer *buffer);
