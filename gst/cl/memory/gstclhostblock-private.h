/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Host memory that suits a device: pinned for a discrete one, and otherwise in
 * whole pages. */
#pragma once

#include <gst/cl/device/gstclcontext.h>

typedef struct {
  guint8 *bytes;
  /* One of these two holds @bytes. */
  gpointer allocation;
  cl_mem pinned;
} GstCLHostBlock;

/* Returns the block's bytes, which are zeros. @align is a mask, as in
 * GstAllocationParams. */
guint8 *gst_cl_host_block_init (GstCLHostBlock *block, GstCLContext *context,
    gsize size, gsize align, GError **error);

/* Frees the bytes. @block may also be all zeros. */
void gst_cl_host_block_clear (GstCLHostBlock *block, GstCLContext *context);
