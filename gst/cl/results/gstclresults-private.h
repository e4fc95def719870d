/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves what describes a picture along with the picture. */
#pragma once

#include "gstclclassmap.h"
#include "gstclgeometry.h"
#include "gstclresult.h"

/* A rectangle by its edges, in pixels. */
typedef struct {
  gdouble left, top, right, bottom;
} GstCLBounds;

/* Applications look the custom metas up by name, so this comes first. */
void gst_cl_results_register_metas (void);

/* Puts on @output what @meta of @input becomes under @geometry, if anything.
 * Returns whether the caller should copy @meta as it is instead. */
gboolean gst_cl_meta_move (GstMeta *meta, GstBuffer *input, GstBuffer *output,
    const GstCLGeometry *geometry);

/* Moves the results of @input, and none of its other metas. */
void gst_cl_results_move (
    GstBuffer *input, GstBuffer *output, const GstCLGeometry *geometry);

/* Takes an upstream @event, and returns it with the pointer's position in the
 * input. */
GstEvent *gst_cl_navigation_move (
    GstEvent *event, const GstCLGeometry *geometry);

/* Whether the whole input is scaled to the whole output, with no turn. */
gboolean gst_cl_geometry_only_scales (const GstCLGeometry *geometry);
gboolean gst_cl_geometry_swaps_axes (const GstCLGeometry *geometry);

/* These two return whether any part of the rectangle is in the output. */
gboolean gst_cl_geometry_move_bounds (
    const GstCLGeometry *geometry, GstCLBounds *bounds);
gboolean gst_cl_geometry_move_box (
    const GstCLGeometry *geometry, GstVideoRectangle *box);

/* The rows of the table in gstclmove.c. */
gboolean gst_cl_meta_is_class_map (const GstMeta *meta);
void gst_cl_class_map_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
gboolean gst_cl_meta_is_region (const GstMeta *meta);
void gst_cl_region_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
gboolean gst_cl_meta_is_region_keeper (const GstMeta *meta);

void gst_cl_class_map_register_meta (void);
void gst_cl_region_keeper_register_meta (void);

#ifdef HAVE_GST_ANALYTICS
void gst_cl_analytics_add_results (
    GstBuffer *buffer, const GstCLResult *results, guint count);
void gst_cl_analytics_add_class_map (
    GstBuffer *buffer, const GstCLClassMap *map, guint width, guint height);
gboolean gst_cl_meta_is_analytics (const GstMeta *meta);
void gst_cl_analytics_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
#endif
