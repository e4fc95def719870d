/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the buffers of one input usable by kernels, wherever they come from. */
#pragma once

#include "gstclframe-private.h"

typedef struct _GstCLImporter GstCLImporter;

/* @queue must outlive the importer. @info is copied. */
GstCLImporter *gst_cl_importer_new (
    GstCLQueue *queue, const GstCLFrameInfo *info);
void gst_cl_importer_free (GstCLImporter *importer);

/* Returns the buffer behind @frame. Releasing a wrap waits for the kernels that
 * read it, so release the result only after their output has been pushed. */
GstBuffer *gst_cl_importer_import (GstCLImporter *importer, GstBuffer *buffer,
    GstCLFrame *frame, GError **error);

/* Takes an input @buffer, and returns it in a form that the element may also
 * pass on: a frame in CUDA memory is imported, with its metadata. */
GstBuffer *gst_cl_importer_admit (
    GstCLImporter *importer, GstBuffer *buffer, GError **error);

/* Copies the samples of @buffer into OpenCL memory in the default placement. */
GstBuffer *gst_cl_importer_stage (
    GstCLImporter *importer, GstBuffer *buffer, GError **error);

/* Starts to upload an imported @frame ahead of its use. */
gboolean gst_cl_importer_upload (
    GstCLImporter *importer, const GstCLFrame *frame, GError **error);
