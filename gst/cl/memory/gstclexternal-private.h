/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory of another API, which the driver imports from a file descriptor.
 * Commands may use it only between an acquisition and a release. */
#pragma once

#include "gstclfence-private.h"

typedef enum {
  GST_CL_EXTERNAL_OPAQUE_FD,
  GST_CL_EXTERNAL_DMA_BUF,
} GstCLExternalKind;

typedef struct _GstCLExternal GstCLExternal;

/* Imports the first @size bytes behind @fd, which stays the caller's and must
 * outlive the result. Fails if the driver has no extension for @kind. */
GstCLExternal *gst_cl_external_new (GstCLContext *context,
    GstCLExternalKind kind, gint fd, gsize size, cl_mem_flags flags,
    GError **error);
GstCLExternal *gst_cl_external_ref (GstCLExternal *external);
void gst_cl_external_unref (GstCLExternal *external);

GstCLContext *gst_cl_external_get_context (GstCLExternal *external);
cl_mem gst_cl_external_get_handle (GstCLExternal *external);

/* Starts to take the memory from the other API, whose work must have ended. */
GstCLFence *gst_cl_external_acquire (
    GstCLExternal *external, GstCLChannel *channel, GError **error);

/* Ends one acquisition, whose commands must have ended. After the last, it
 * gives the memory back and waits for that. */
gboolean gst_cl_external_release (
    GstCLExternal *external, GstCLChannel *channel, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLExternal, gst_cl_external_unref)
