/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results as metas of GStreamer's analytics library. These functions exist only
 * with HAVE_GST_ANALYTICS. */
#pragma once

#include "gstclgeometry-private.h"

/* Makes room for @n_objects, and returns how many of them may be added. */
guint gst_cl_analytics_reserve (GstBuffer *buffer, guint n_objects);
void gst_cl_analytics_add_object (
    GstBuffer *buffer, GQuark label, gfloat score, GstVideoRectangle box);
void gst_cl_analytics_add_classes (
    GstBuffer *buffer, GQuark *labels, gfloat *scores, guint count);
/* The mask has @width by @height @classes, and covers @place. */
void gst_cl_analytics_add_mask (GstBuffer *buffer, GBytes *classes, gint width,
    gint height, gsize n_classes, GstVideoRectangle place);

gboolean gst_cl_meta_is_analytics (const GstMeta *meta);
void gst_cl_analytics_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
