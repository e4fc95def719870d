/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclbufferpool.h"

/* The fewest buffers that keep @context busy. */
guint gst_cl_buffer_pool_depth (GstCLContext *context);

typedef GstMemory *(*GstCLMemoryMaker) (GstCLContext *context, gsize size);

/* An active pool whose buffers each hold one memory from @make, or from the
 * allocator if that is NULL. */
GstBufferPool *gst_cl_buffer_pool_new_backed (
    GstCLContext *context, gsize size, GstCLMemoryMaker make);

/* A configured pool that grows from @min buffers as more are held. */
GstBufferPool *gst_cl_buffer_pool_new_configured (GstCLContext *context,
    GstCaps *caps, gsize size, guint min, gboolean with_video_meta);
