/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames joined along one axis. */
#pragma once

#include <gst/cl/cl.h>

typedef enum {
  GST_CL_AXIS_WIDTH,
  GST_CL_AXIS_HEIGHT,
  GST_CL_AXIS_DEPTH,
  GST_CL_AXIS_BATCH,
} GstCLAxis;

typedef struct _GstCLConcatOp GstCLConcatOp;

/* Says why @inputs cannot be joined, or gives the default output. */
gboolean gst_cl_concat_validate (const GstCLFrameInfo *inputs, guint n_inputs,
    GstCLAxis axis, GstCLFrameInfo *out, GError **error);

GstCLConcatOp *gst_cl_concat_configure (GstCLContext *context,
    const GstCLFrameInfo *inputs, guint n_inputs, GstCLAxis axis,
    const GstCLFrameInfo *out, GError **error);
void gst_cl_concat_free (GstCLConcatOp *op);

/* The planes of @out must lie in one memory. */
gboolean gst_cl_concat_run (GstCLConcatOp *op, GstCLQueue *queue,
    const GstCLFrame *frames, const GstCLFrame *out, GError **error);
