/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/format/gstclframeinfo.h>
#include <gst/cl/memory/gstclqueue.h>

G_BEGIN_DECLS

/**
 * GstCLPlane:
 * @memory: the OpenCL memory that holds it
 * @offset: (type gint32): bytes from the start of what a kernel sees of @memory
 * @stride: (type gint32): bytes from row to row
 *
 * Where a plane lies. Its samples are aligned to their size, and no more is
 * promised: a kernel may touch nothing outside the samples of its rows.
 */
typedef struct {
  GstMemory *memory;
  cl_int offset;
  cl_int stride;
} GstCLPlane;

/**
 * GstCLFrame:
 * @info: what it holds
 * @buffer: owns the memories
 * @planes: where its planes lie
 * @interlaced: whether its rows alternate between two fields
 *
 * A buffer as kernels see it.
 */
typedef struct {
  const GstCLFrameInfo *info;
  GstBuffer *buffer;
  GstCLPlane planes[GST_CL_MAX_PLANES];
  gboolean interlaced;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLFrame;

/**
 * GST_CL_ARGS_IN_PLANE: (skip)
 * @plane: points to a #GstCLPlane
 *
 * The three arguments that `IN_PLANE` declares in a kernel.
 */
#define GST_CL_ARGS_IN_PLANE(plane) \
  GST_CL_ARG_IN ((plane)->memory), GST_CL_ARG_VALUE ((plane)->offset), \
      GST_CL_ARG_VALUE ((plane)->stride)

/**
 * GST_CL_ARGS_OUT_PLANE: (skip)
 * @plane: points to a #GstCLPlane
 *
 * The three arguments that `OUT_PLANE` declares in a kernel.
 */
#define GST_CL_ARGS_OUT_PLANE(plane) \
  GST_CL_ARG_OUT ((plane)->memory), GST_CL_ARG_VALUE ((plane)->offset), \
      GST_CL_ARG_VALUE ((plane)->stride)

/**
 * gst_cl_frame_get_component: (skip)
 * @frame: a frame of video
 * @component: one of its components
 * @layout: (out): the bytes from one of its samples to the next, then log2 of
 *   the pixels across and down one sample
 *
 * Lets one kernel read or write a component of any format.
 *
 * Returns: the component's plane, starting at its first sample
 */
GST_CL_API GstCLPlane gst_cl_frame_get_component (
    const GstCLFrame *frame, guint component, cl_int4 *layout);

/**
 * gst_cl_plane_get_alignment: (skip)
 * @plane: a plane
 *
 * Returns: a number that a power of two, up to 64, divides only if it divides
 *   the address of every row
 */
GST_CL_API guint gst_cl_plane_get_alignment (const GstCLPlane *plane);

G_END_DECLS
