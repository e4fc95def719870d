/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which part of a conversion's input goes where in its output. */
#pragma once

#include <gst/cl/cl.h>

typedef enum {
  GST_CL_FIT_AUTO,
  GST_CL_FIT_STRETCH,
  GST_CL_FIT_BORDERS,
  GST_CL_FIT_CROP,
} GstCLFit;

/* The input's rectangle @from is turned, and scaled to fill the output's
 * rectangle @to. The rest of the output is border. */
typedef struct {
  GstVideoRectangle from;
  /* One of the eight directions; never `auto` or `custom`. */
  GstVideoOrientationMethod direction;
  /* Its edges lie between the output's chroma samples or Bayer cells. */
  GstVideoRectangle to;
} GstCLView;

/* Centres @part of @in, or all of it if that is NULL, in @out. It respects the
 * pixel aspect ratios of both; a tensor's pixels are square. */
GstCLView gst_cl_view_fit (const GstCLFrameInfo *in,
    const GstVideoRectangle *part, GstVideoOrientationMethod direction,
    const GstCLFrameInfo *out, GstCLFit fit);

/* Whether the first row of @view's output comes from an odd row of the input,
 * so that the top field becomes the bottom one. */
gboolean gst_cl_view_swaps_fields (const GstCLView *view);

/* Writes the four letters, such as "rggb", of the colour sites that @view makes
 * of those of Bayer @in. */
void gst_cl_view_get_sites (
    const GstCLView *view, const GstCLFrameInfo *in, gchar *sites);
