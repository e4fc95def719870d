/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstclframe.h"

/* Where the planes lie in a buffer. */
typedef struct {
  gssize offsets[GST_CL_MAX_PLANES];
  gssize strides[GST_CL_MAX_PLANES];
  /* Whether a reader that ignores GstVideoMeta would find them. */
  gboolean is_default;
} GstCLPlacement;

/* Fails unless every sample lies inside @buffer. */
gboolean gst_cl_placement_init (GstCLPlacement *placement,
    const GstCLFrameInfo *info, GstBuffer *buffer, GError **error);

/* Copies the samples of @buffer into OpenCL memory in the default placement. */
GstBuffer *gst_cl_importer_stage (
    GstCLImporter *importer, GstBuffer *buffer, GError **error);

/* Starts to upload an imported frame's @memory ahead of its use. */
gboolean gst_cl_memory_upload (
    GstMemory *memory, GstCLQueue *queue, GError **error);
