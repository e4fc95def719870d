/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A wrap is another allocator's memory, which kernels read where it is. */
#pragma once

#include "gstclmemory-private.h"

/* The struct of a wrap's backing starts with this. */
typedef struct {
  GstCLMemory memory;
  GstBuffer *lender;
  GstMemory *foreign;
  /* The map of @foreign, once the memory has its bytes on the host. */
  GstMapInfo loan;
} GstCLWrap;

/* Wraps the mapped bytes, for a device that shares the host's memory. Returns
 * NULL if @foreign cannot be mapped. The wrap holds @lender, because a pool
 * recycles a buffer whose memory is merely referenced. Freeing the wrap waits
 * for the kernels that read it. */
GstMemory *gst_cl_wrap_new (
    GstCLContext *context, GstBuffer *lender, GstMemory *foreign);

/* The same for a @backing that gives kernels the whole allocation of @foreign
 * with no map. Its release function ends with gst_cl_wrap_release(). */
GstMemory *gst_cl_wrap_new_backed (GstCLContext *context,
    const GstCLBacking *backing, GstBuffer *lender, GstMemory *foreign);
void gst_cl_wrap_release (GstCLMemory *self);

/* Has the driver take the mapped bytes of @memory now, with further @flags, so
 * that a refusal is known in time. Does nothing for other memory. */
gboolean gst_cl_wrap_attach (
    GstMemory *memory, cl_mem_flags flags, GError **error);

/* The buffer that @memory holds if it is a wrap, else NULL. */
GstBuffer *gst_cl_wrap_get_lender (GstMemory *memory);
