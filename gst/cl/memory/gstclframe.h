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
 * gst_cl_frame_init: (skip)
 * @frame: (out caller-allocates): the frame
 * @info: what @buffer holds; it must outlive @frame
 * @buffer: (transfer none): it must outlive @frame
 * @context: a context
 *
 * Returns: whether kernels of @context can use @buffer as it is; if not, use a
 *   #GstCLImporter
 */
GST_CL_API gboolean gst_cl_frame_init (GstCLFrame *frame,
    const GstCLFrameInfo *info, GstBuffer *buffer, GstCLContext *context);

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

/**
 * GstCLImporter:
 *
 * Makes the buffers of one input usable by kernels, wherever they come from.
 */
typedef struct _GstCLImporter GstCLImporter;

/**
 * gst_cl_importer_new: (skip)
 * @queue: the queue that will use the frames; it must outlive the importer
 * @info: what the buffers hold; it is copied
 *
 * Returns: (transfer full): an importer
 */
GST_CL_API GstCLImporter *gst_cl_importer_new (
    GstCLQueue *queue, const GstCLFrameInfo *info);

/**
 * gst_cl_importer_free: (skip)
 * @importer: (transfer full): an importer
 */
GST_CL_API void gst_cl_importer_free (GstCLImporter *importer);

/**
 * gst_cl_importer_import: (skip)
 * @importer: an importer
 * @buffer: (transfer none): any buffer
 * @frame: (out caller-allocates): the frame, valid while the result is held
 * @error: how @buffer disagrees with its caps
 *
 * Uses OpenCL memory as it is, wraps other memory where the device shares
 * the host's, and else copies. Releasing wrapped memory waits for the kernels
 * that read it, so release the result after their output has been pushed.
 *
 * Returns: (transfer full): the buffer behind @frame
 */
GST_CL_API GstBuffer *gst_cl_importer_import (GstCLImporter *importer,
    GstBuffer *buffer, GstCLFrame *frame, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLImporter, gst_cl_importer_free)

G_END_DECLS
