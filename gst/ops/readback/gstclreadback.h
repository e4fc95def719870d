/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that carries a frame's results to the host. Mapping the kernels' own
 * memory instead would read all of it, and keep the next frame waiting. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* A pool of buffers that each have one OpenCL memory. */
typedef GstBufferPool GstCLReadbacks;

GstCLReadbacks *gst_cl_readbacks_new (
    GstCLContext *context, gsize size, GError **error);
void gst_cl_readbacks_free (GstCLReadbacks *readbacks);

/* Returns a buffer for kernels to fill. */
GstBuffer *gst_cl_readback_acquire (GstCLReadbacks *readbacks, GError **error);

/* Submits @queue, and starts the transfer of @readback behind its kernels. */
gboolean gst_cl_readback_start (
    GstBuffer *readback, GstCLQueue *queue, GError **error);

/* Waits for the transfer. Any thread may call this, and free the bytes, which
 * may outlive the pool. */
GBytes *gst_cl_readback_await (GstBuffer *readback, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLReadbacks, gst_cl_readbacks_free)

G_END_DECLS
