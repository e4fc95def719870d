/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Buffers for the results that kernels leave for the host. Several frames may
 * be on their way at once, so each takes one from a pool. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

GstBufferPool *gst_cl_readback_pool_new (
    GstCLContext *context, gsize size, GError **error);
void gst_cl_readback_pool_free (GstBufferPool *pool);

GstBuffer *gst_cl_readback_acquire (GstBufferPool *pool, GError **error);

/* Submits the kernels that write @buffer, and starts to read it back. */
gboolean gst_cl_readback_start (
    GstBuffer *buffer, GstCLQueue *queue, GError **error);

/* Waits for @buffer and maps it. */
gboolean gst_cl_readback_map (
    GstBuffer *buffer, GstMapInfo *map, GError **error);

G_END_DECLS
