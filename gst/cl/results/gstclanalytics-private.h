/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results as metas of GStreamer's analytics library. These functions exist only
 * with HAVE_GST_ANALYTICS. */
#pragma once

#include "gstclgeometry-private.h"
#include "gstclresult.h"

void gst_cl_analytics_add_results (
    GstBuffer *buffer, const GstCLResult *results, guint count);
/* The mask has @width by @height @classes, and covers @place. */
void gst_cl_analytics_add_mask (GstBuffer *buffer, GBytes *classes, gint width,
    gint height, gsize n_classes, GstVideoRectangle place);

gboolean gst_cl_meta_is_analytics (const GstMeta *meta);
void gst_cl_analytics_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
