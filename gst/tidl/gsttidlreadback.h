/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memories that carry results to the host, one for each frame in flight. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef struct _GstTidlReadbackPool GstTidlReadbackPool;

typedef struct {
  GstMemory *memory; /* for a kernel to fill */
  GstTidlReadbackPool *pool;
  GstMapInfo map;
} GstTidlReadback;

GstTidlReadbackPool *gst_tidl_readback_pool_new (
    GstCLContext *context, gsize size);
void gst_tidl_readback_pool_unref (GstTidlReadbackPool *pool);

GstTidlReadback *gst_tidl_readback_new (
    GstTidlReadbackPool *pool, GError **error);
void gst_tidl_readback_free (GstTidlReadback *readback);

/* Takes @readback, and waits for the submitted kernels that fill it. The bytes
 * may outlive the pool, and be freed on any thread. */
GBytes *gst_tidl_readback_finish (GstTidlReadback *readback, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (
    GstTidlReadbackPool, gst_tidl_readback_pool_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlReadback, gst_tidl_readback_free)

G_END_DECLS
