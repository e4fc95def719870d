/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversion of format, colorimetry and size between any two streams. */
#pragma once

#include "gstclview.h"

typedef enum {
  GST_CL_SCALE_BILINEAR,
  GST_CL_SCALE_NEAREST,
  GST_CL_SCALE_AREA,
  GST_CL_SCALE_AUTO,
  GST_CL_SCALE_BICUBIC,
  GST_CL_SCALE_LANCZOS,
} GstCLScaleMethod;

typedef enum {
  GST_CL_CHANNELS_RGB,
  GST_CL_CHANNELS_BGR,
} GstCLChannelOrder;

/* No value, one for all components, or one for each. */
typedef struct {
  guint count;
  gdouble values[GST_CL_MAX_COMPONENTS];
} GstCLConvertList;

typedef struct {
  /* Zeros stand for the whole input, stretched over the whole output. */
  GstCLView view;
  GstCLScaleMethod method;
  /* ARGB. In a tensor it goes through the gains, as the picture does. */
  guint32 border_color;
  GstCLChannelOrder channel_order;
  /* out = in * gain + offset. A tensor's are in the order of its channels, and
   * apply to the video's own numbers: 0 to 255 for 8 bits, 0 to 1023 for 10. */
  GstCLConvertList gains;
  GstCLConvertList offsets;
} GstCLConvertParams;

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
