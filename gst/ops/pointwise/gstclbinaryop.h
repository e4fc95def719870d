/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the operations on two frames share: shapes, broadcasting and the kernel
 * that calls an OpenCL function combine() for each pair of vectors. */
#pragma once

#include <gst/cl/cl.h>

typedef struct _GstCLBinary GstCLBinary;

/* Video must agree in format and size. Tensors must agree in layout, and in
 * each dimension unless one of the two is 1. Gives the output's shape, with the
 * samples of @a. */
gboolean gst_cl_binary_derive (const GstCLFrameInfo *a, const GstCLFrameInfo *b,
    GstCLFrameInfo *out, GError **error);

GstCLBinary *gst_cl_binary_new (GstCLContext *context, const gchar *combine,
    const GstCLSample *a, const GstCLSample *b, const GstCLSample *out,
    GError **error);
void gst_cl_binary_free (GstCLBinary *binary);

/* Alpha and unused bytes come from @a. combine() gets @mode. */
gboolean gst_cl_binary_run (GstCLBinary *binary, GstCLQueue *queue,
    const GstCLFrame *a, const GstCLFrame *b, const GstCLFrame *out, gint mode,
    GError **error);

/* Runs on a rectangle, with @in as both operands. */
gboolean gst_cl_binary_run_rows (GstCLBinary *binary, GstCLQueue *queue,
    const GstCLPlane *in, const GstCLPlane *out, guint row_samples, guint rows,
    GError **error);
