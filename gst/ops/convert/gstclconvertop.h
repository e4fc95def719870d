/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversion of format, colorimetry and size between any two streams. */
#pragma once

#include "gstclconvertparams.h"

/* Keeps what need not be made again when only the parameters change. */
typedef struct _GstCLConvertOp GstCLConvertOp;

/* Fails if there is no conversion from @in to @out, which are copied. */
GstCLConvertOp *gst_cl_convert_op_new (GstCLContext *context,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error);
void gst_cl_convert_op_free (GstCLConvertOp *op);

/* Adds the launches that convert @in to @out under @params, which may differ in
 * every call. Of @out, only the description and the planes are read. */
gboolean gst_cl_convert_op_run (GstCLConvertOp *op, GstCLQueue *queue,
    const GstCLConvertParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error);

/* Gives the conversion as a step that can be fused, which is valid until the
 * next call. If it takes two kernels, @step is left empty: use the above. */
gboolean gst_cl_convert_op_describe (GstCLConvertOp *op,
    const GstCLConvertParams *params, GstCLStep *step, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLConvertOp, gst_cl_convert_op_free)
