/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's kernel that was written for FFmpeg's filter program_opencl. It runs
 * once for each plane, with one work-item for each pixel, on OpenCL images. */
#pragma once

#include <gst/cl/cl.h>

typedef struct _GstCLImageOp GstCLImageOp;

/* Whether @text has a kernel whose first argument is an image. It must be
 * called
 * @name, unless that is NULL. */
gboolean gst_cl_image_op_recognizes (const gchar *text, const gchar *name);

/* @file_name serves only for messages. Without a @name, @text must have one
 * such kernel. */
GstCLImageOp *gst_cl_image_op_new (GstCLContext *context, const gchar *text,
    const gchar *file_name, const gchar *name, const GstCLFrameInfo *inputs,
    guint n_inputs, const GstCLFrameInfo *out, GError **error);

void gst_cl_image_op_free (GstCLImageOp *op);

/* @index is the number of the frame. */
gboolean gst_cl_image_op_run (GstCLImageOp *op, GstCLQueue *queue,
    const GstCLFrame *inputs, const GstCLFrame *out, cl_uint index,
    GError **error);
