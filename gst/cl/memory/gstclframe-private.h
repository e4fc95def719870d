/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclframe.h"

/* Where the planes lie in a buffer. */
typedef struct {
  gssize offsets[GST_CL_MAX_PLANES];
  gssize strides[GST_CL_MAX_PLANES];
  /* Whether a reader that ignores GstVideoMeta would find them. */
  gboolean is_default;
} GstCLPlacement;

/* Fails unless every sample lies inside @buffer. */
gboolean gst_cl_placement_init (GstCLPlacement *placement,
    const GstCLFrameInfo *info, GstBuffer *buffer, GError **error);

/* Gives @to the flags, times and metas of @from, which has the same frame in
 * other memory. Metas that describe that memory are left out. */
static inline void
gst_cl_buffer_copy_metadata (GstBuffer *to, GstBuffer *from)
{
  gst_buffer_copy_into (to, from, GST_BUFFER_COPY_METADATA, 0, -1);
}

/* Returns whether kernels of @context can use @buffer as it is. @info and
 * @buffer must outlive @frame. */
gboolean gst_cl_frame_init (GstCLFrame *frame, const GstCLFrameInfo *info,
    GstBuffer *buffer, GstCLContext *context);
