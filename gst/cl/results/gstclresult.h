/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/**
 * GstCLResultKind:
 * @GST_CL_RESULT_DETECTION: an object in a box
 * @GST_CL_RESULT_CLASSIFICATION: a class of the picture as a whole
 * @GST_CL_RESULT_SEGMENTATION: a class that occurs in the frame's class map
 *
 * What a result says. Its structure is named `detection`, `classification` or
 * `segmentation`.
 */
typedef enum {
  GST_CL_RESULT_DETECTION,
  GST_CL_RESULT_CLASSIFICATION,
  GST_CL_RESULT_SEGMENTATION,
} GstCLResultKind;

/**
 * GstCLResult:
 * @kind: what it says
 * @class_id: the number of its class
 * @label: the name of its class
 * @score: from 0 to 1; negative if unknown
 * @color: 0xRRGGBB
 * @box: in the frame's pixels; for a class, the part that was looked at
 * @extra: (nullable): further fields. `landmarks`, an array of doubles x, y, x,
 *   y and so on, and the integer `area` are in pixels, and move with the
 *   picture.
 *
 * One thing that was found in a frame. It owns nothing.
 */
typedef struct {
  GstCLResultKind kind;
  gint class_id;
  const gchar *label;
  gdouble score;
  guint32 color;
  GstVideoRectangle box;
  const GstStructure *extra;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLResult;

/**
 * gst_cl_buffer_add_results:
 * @buffer: a writable frame
 * @results: (array length=count): best first
 * @count: how many there are
 *
 * Attaches a #GstVideoRegionOfInterestMeta for each, numbered after those that
 * are there, and analytics metas where GStreamer has them.
 */
GST_CL_API void gst_cl_buffer_add_results (
    GstBuffer *buffer, const GstCLResult *results, guint count);

/**
 * gst_cl_buffer_add_result_to_region:
 * @buffer: a writable frame
 * @region: one of its regions
 * @result: what was found out about the region; its box is not used
 *
 * Adds @result as a further parameter of @region.
 */
GST_CL_API void gst_cl_buffer_add_result_to_region (GstBuffer *buffer,
    GstVideoRegionOfInterestMeta *region, const GstCLResult *result);

/**
 * gst_cl_result_from_region:
 * @result: (out caller-allocates): the region's first result, which is valid
 *   as long as @region. Its box is cut to the frame, and may be empty.
 * @region: a region that any element attached; a foreign one is a detection
 *   with no score
 * @width: the frame's pixels across
 * @height: the frame's pixels down
 */
GST_CL_API void gst_cl_result_from_region (GstCLResult *result,
    const GstVideoRegionOfInterestMeta *region, guint width, guint height);

/**
 * gst_cl_results_to_structure:
 * @name: the name of the message
 * @results: (array length=count): best first
 * @count: how many there are
 *
 * Returns: (transfer full): a structure with the array `results`, for
 *   gst_cl_filter_post_results()
 */
GST_CL_API GstStructure *gst_cl_results_to_structure (
    const gchar *name, const GstCLResult *results, guint count);

G_END_DECLS
