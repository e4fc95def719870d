/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that carries a frame's results to the host. Mapping the heap instead
 * would read all of it, and keep the next frame waiting. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* A pool of buffers that each have one OpenCL memory. */
typedef GstBufferPool GstNnReadbacks;

GstNnReadbacks *gst_nn_readbacks_new (
    GstCLContext *context, gsize size, GError **error);
void gst_nn_readbacks_free (GstNnReadbacks *readbacks);

/* Returns a buffer for kernels to fill. */
GstBuffer *gst_nn_readback_acquire (GstNnReadbacks *readbacks, GError **error);

/* Submits @queue, and starts the transfer of @readback behind its kernels. */
gboolean gst_nn_readback_start (
    GstBuffer *readback, GstCLQueue *queue, GError **error);

/* Waits for the transfer. Any thread may call this, and free the bytes, which
 * may outlive the pool. */
GBytes *gst_nn_readback_await (GstBuffer *readback, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnReadbacks, gst_nn_readbacks_free)

G_END_DECLS
