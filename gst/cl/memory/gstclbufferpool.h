/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclcontext.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/**
 * GstCLBufferPool:
 *
 * A pool of OpenCL memory for any caps. For raw video it has the options of
 * #GstVideoBufferPool.
 */
#define GST_TYPE_CL_BUFFER_POOL (gst_cl_buffer_pool_get_type ())
GST_CL_API
G_DECLARE_FINAL_TYPE (GstCLBufferPool, gst_cl_buffer_pool, GST, CL_BUFFER_POOL,
    GstVideoBufferPool)

/**
 * gst_cl_buffer_pool_new:
 * @context: a context
 *
 * Returns: (transfer full): a pool that is not yet configured
 */
GST_CL_API GstBufferPool *gst_cl_buffer_pool_new (GstCLContext *context);

G_END_DECLS
