/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * GstCLClassMap:
 * @classes: a byte for each cell, row by row, with no padding
 * @colors: a native 32-bit 0xRRGGBB for each class
 * @width: cells across
 * @height: cells down
 * @left: where the map starts, as a fraction of the frame's width
 * @top: where it starts, as a fraction of the frame's height
 * @right: where it ends, as a fraction of the frame's width
 * @bottom: where it ends, as a fraction of the frame's height
 * @labels: (array zero-terminated=1) (nullable): the names of the first classes
 *
 * The fields of the custom meta `GstCLClassMapMeta`. It owns nothing. A frame
 * that was joined from several may have several maps.
 */
typedef struct {
  GBytes *classes;
  GBytes *colors;
  gint width;
  gint height;
  gdouble left;
  gdouble top;
  gdouble right;
  gdouble bottom;
  const gchar *const *labels;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLClassMap;

/**
 * gst_cl_buffer_add_class_map:
 * @buffer: a writable frame
 * @map: the map, whose bytes are shared
 * @width: the frame's pixels across
 * @height: the frame's pixels down
 *
 * Attaches @map, also as an analytics mask where GStreamer has those.
 */
GST_CL_API void gst_cl_buffer_add_class_map (
    GstBuffer *buffer, const GstCLClassMap *map, guint width, guint height);

/**
 * gst_cl_class_map_from_meta: (skip)
 * @map: the map, which is valid as long as @meta
 * @meta: any meta
 * @error: set only if @meta is a class map whose fields are missing or disagree
 *
 * Returns: whether @meta is a sound class map
 */
GST_CL_API gboolean gst_cl_class_map_from_meta (
    GstCLClassMap *map, GstMeta *meta, GError **error);

G_END_DECLS
