/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/**
 * GstCLTurn:
 * @mirrors_x: whether the input's left and right change places
 * @mirrors_y: whether the input's top and bottom do
 * @transposes: whether the axes are then exchanged
 *
 * One of the eight directions, as three choices.
 */
typedef struct {
  gboolean mirrors_x;
  gboolean mirrors_y;
  gboolean transposes;
} GstCLTurn;

/**
 * gst_cl_turn_of: (skip)
 * @direction: a direction; auto and custom count as the identity
 *
 * Returns: its three choices
 */
GST_CL_API GstCLTurn gst_cl_turn_of (GstVideoOrientationMethod direction);

/**
 * GstCLPointFunc:
 * @data: the contents of #GstCLGeometry.data
 * @x: (inout): a position across; the first pixel's centre is at 0.5
 * @y: (inout): a position down, likewise
 *
 * Moves a point from one picture to another. Any thread may call it.
 *
 * Returns: whether the point has a counterpart, which may lie outside the frame
 */
typedef gboolean (*GstCLPointFunc) (gconstpointer data, gdouble *x, gdouble *y);

/**
 * GstCLGeometry:
 * @in_width: the input's pixels across
 * @in_height: the input's pixels down
 * @out_width: the output's pixels across
 * @out_height: the output's pixels down
 * @source: the part of the input that the output shows. If it is empty, the
 *   output is no picture of the input, and results do not carry over.
 * @direction: how @source is turned; neither auto nor custom
 * @target: the part of the output that the turned @source is scaled to
 * @to_input: (nullable): for a warp, where a point of the output comes from. It
 *   replaces @source, @direction and @target.
 * @to_output: (nullable): the inverse of @to_input. Without it, a box is found
 *   by searching a grid of the output, and landmarks are dropped.
 * @data: (nullable): for the two functions; the geometry owns a reference
 *
 * Where an element puts its input's picture.
 */
typedef struct {
  guint in_width;
  guint in_height;
  guint out_width;
  guint out_height;
  GstVideoRectangle source;
  GstVideoOrientationMethod direction;
  GstVideoRectangle target;
  GstCLPointFunc to_input;
  GstCLPointFunc to_output;
  GBytes *data;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLGeometry;

/**
 * gst_cl_geometry_init:
 * @geometry: (out caller-allocates): scales the whole input to the whole output
 * @in_width: the input's pixels across
 * @in_height: the input's pixels down
 * @out_width: the output's pixels across
 * @out_height: the output's pixels down
 */
GST_CL_API void gst_cl_geometry_init (GstCLGeometry *geometry, guint in_width,
    guint in_height, guint out_width, guint out_height);

/**
 * gst_cl_geometry_to_output:
 * @geometry: a geometry
 * @x: (inout): a position across the input, in pixels from its left edge
 * @y: (inout): a position down the input, in pixels from its top edge
 *
 * Returns: whether the point has a counterpart, which may lie outside the frame
 */
GST_CL_API gboolean gst_cl_geometry_to_output (
    const GstCLGeometry *geometry, gdouble *x, gdouble *y);

/**
 * gst_cl_geometry_to_input:
 * @geometry: a geometry
 * @x: (inout): a position across the output, in pixels from its left edge
 * @y: (inout): a position down the output, in pixels from its top edge
 *
 * Returns: whether the point has a counterpart, which may lie outside the frame
 */
GST_CL_API gboolean gst_cl_geometry_to_input (
    const GstCLGeometry *geometry, gdouble *x, gdouble *y);

G_END_DECLS
