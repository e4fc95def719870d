/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The brightness of a frame as one channel for each picture. */
#pragma once

#include "gstclgrid.h"

G_BEGIN_DECLS

/* It is empty unless the frame is RGB. */
typedef struct {
  GstCLGridKernel find;
  GstCLGrid scratch;
} GstCLLuma;

gboolean gst_cl_luma_init (GstCLLuma *luma, GstCLContext *context,
    const GstCLFrameInfo *info, GError **error);
void gst_cl_luma_clear (GstCLLuma *luma);

/* Computes the luma of RGB. Of Bayer it gives the raw samples, and of anything
 * else the first channel. */
gboolean gst_cl_luma_get (GstCLLuma *luma, GstCLQueue *queue,
    const GstCLFrame *frame, GstCLGrid *grid, GError **error);

/* Builds a kernel of kernels/measure/color.cl. */
gboolean gst_cl_color_kernel_init (GstCLGridKernel *kernel,
    GstCLContext *context, const GstCLSample *sample, const gchar *name,
    GError **error);

/* The first three channels of a frame, as those kernels take them. */
typedef struct {
  GstCLGrid grids[3];
} GstCLColorGrids;

GstCLColorGrids gst_cl_color_grids_of_frame (const GstCLFrame *frame);

#define GST_CL_ARGS_IN_COLOR(color) \
  GST_CL_ARGS_IN_GRID (&(color)->grids[0]), \
      GST_CL_ARGS_IN_GRID (&(color)->grids[1]), \
      GST_CL_ARGS_IN_GRID (&(color)->grids[2])

G_END_DECLS
