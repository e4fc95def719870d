/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames in GStreamer's CUDA memory. A decoder's surfaces cannot be exported,
 * so CUDA copies each frame, on the device, into a buffer that both APIs know.
 * The result is ordinary OpenCL memory, and the surface is free at once. */
#pragma once

#include "gstclchannel-private.h"
#include "gstclframe-private.h"

#ifdef HAVE_GST_CUDA

gboolean gst_cl_buffer_is_cuda (GstBuffer *buffer);

/* Returns a buffer with the samples of @buffer in the default placement, from
 * @pool, which is made if it is NULL. The caller deactivates and frees that. */
GstBuffer *gst_cl_cuda_copy (GstBufferPool **pool, GstCLChannel *channel,
    const GstCLFrameInfo *info, GstBuffer *buffer, GError **error);

#else

#define gst_cl_buffer_is_cuda(buffer) FALSE
#define gst_cl_cuda_copy(pool, channel, info, buffer, error) NULL

#endif
