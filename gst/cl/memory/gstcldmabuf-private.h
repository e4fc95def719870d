/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DMABuf memory, whose layout the caps have shown to be linear. */
#pragma once

#include "gstclexternal-private.h"
#include "gstclframe-private.h"
#include "gstclwrap-private.h"

/* Whether @buffer has memory, and all of it is DMABuf. */
gboolean gst_cl_buffer_is_dmabuf (GstBuffer *buffer);

/* Returns the import of @memory, which keeps it for its next frames, once other
 * devices have ended the work that @access must follow. */
GstCLExternal *gst_cl_dmabuf_import (GstCLContext *context, GstMemory *memory,
    GstMapFlags access, GError **error);

/* The backing of a wrap that kernels read through the import. */
extern const GstCLBacking gst_cl_dmabuf_backing;
