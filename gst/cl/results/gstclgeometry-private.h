/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclgeometry.h"

/* A rectangle by its edges, in pixels. */
typedef struct {
  gdouble left, top, right, bottom;
} GstCLBounds;

/* Reads what a stock element tells a meta's transform function. Fails for a
 * copy, and for anything but scaling, cropping, borders and the eight turns. */
gboolean gst_cl_geometry_from_transform (
    GstCLGeometry *geometry, GQuark type, gconstpointer data);

/* Whether the whole input is scaled to the whole output, with no turn. */
gboolean gst_cl_geometry_only_scales (const GstCLGeometry *geometry);
gboolean gst_cl_geometry_swaps_axes (const GstCLGeometry *geometry);

/* These two return whether any part of the rectangle is in the output. */
gboolean gst_cl_geometry_move_bounds (
    const GstCLGeometry *geometry, GstCLBounds *bounds);
gboolean gst_cl_geometry_move_box (
    const GstCLGeometry *geometry, GstVideoRectangle *box);
