/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversion of format, colorimetry and size between any two streams. */
#pragma once

#include <gst/cl/cl.h>

typedef enum {
  GST_CL_SCALE_BILINEAR,
  GST_CL_SCALE_NEAREST,
  GST_CL_SCALE_AREA,
} GstCLScaleMethod;

typedef enum {
  GST_CL_CHANNELS_RGB,
  GST_CL_CHANNELS_BGR,
} GstCLChannelOrder;

typedef struct {
  gdouble gain;
  gdouble offset;
  /* Lists that stand in for the two above, unless they are NULL or empty. */
  gchar *gains;
  gchar *offsets;
  GstCLScaleMethod method;
  GstCLChannelOrder channel_order;
} GstCLConvertParams;

/* Keeps what need not be made again when only the parameters change. */
typedef struct _GstCLConvertOp GstCLConvertOp;

/* Fails if there is no conversion from @in to @out, which are copied. */
GstCLConvertOp *gst_cl_convert_op_new (GstCLContext *context,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error);
void gst_cl_convert_op_free (GstCLConvertOp *op);

/* The step is point-wise where the shape stays. It is valid until the next
 * call. */
gboolean gst_cl_convert_op_describe (GstCLConvertOp *op,
    const GstCLConvertParams *params, GstCLStep *step, GError **error);
