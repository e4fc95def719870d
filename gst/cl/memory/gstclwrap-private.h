/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The backing that wraps another allocator's memory, for a device that shares
 * the host's. A wrap is read-only. */
#pragma once

#include "gstclmemory-private.h"

/* Returns NULL if @foreign cannot be mapped. The wrap holds @lender, because a
 * pool recycles a buffer whose memory is merely referenced. Freeing the wrap
 * waits for the kernels that read it. */
GstMemory *gst_cl_wrap_new (
    GstCLContext *context, GstBuffer *lender, GstMemory *foreign);

/* Has the driver take the bytes of @memory now, with further @flags, so that a
 * refusal is known in time. Does nothing if @memory is no wrap. */
gboolean gst_cl_wrap_attach (
    GstMemory *memory, cl_mem_flags flags, GError **error);

/* The buffer that @memory holds if it is a wrap, else NULL. */
GstBuffer *gst_cl_wrap_get_lender (GstMemory *memory);
