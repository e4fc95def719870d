/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Automatic contrast for frames of any format. */
#pragma once

#include "gstclequalizeparams.h"

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef struct _GstCLEqualizeOp GstCLEqualizeOp;

GstCLEqualizeOp *gst_cl_equalize_op_new (GstCLContext *context,
    const GstCLFrameInfo *info, const GstCLEqualizeParams *params,
    GError **error);
void gst_cl_equalize_op_free (GstCLEqualizeOp *op);

/* Whether @op can run with @params. */
gboolean gst_cl_equalize_op_suits (
    const GstCLEqualizeOp *op, const GstCLEqualizeParams *params);

/* @in and @out may be the same frame. */
gboolean gst_cl_equalize_op_run (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLEqualizeOp, gst_cl_equalize_op_free)

G_END_DECLS
