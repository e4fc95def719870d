/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsubtractop.h"

#include "kernels/binary/subtract.cl.h"

static gboolean
may_mix (const GstCLSample *sample)
{
  return sample->scale == 0 &&
      (sample->type == GST_CL_UINT8 || sample->type == GST_CL_INT16);
}

gboolean
gst_cl_subtract_validate (const GstCLFrameInfo *a, const GstCLFrameInfo *b,
    GstCLFrameInfo *out, GError **error)
{
  GstCLFrameInfo shape;

  if (!gst_cl_binary_derive (a, b, &shape, error))
    return FALSE;
  if (gst_cl_sample_is_equal (&a->sample, &b->sample) ||
      (a->sample.scale > 0 && b->sample.scale > 0)) {
    *out = shape;
    return TRUE;
  }
  if (!may_mix (&a->sample) || !may_mix (&b->sample)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "They must have one type, or be uint8 and int16, or both be quantized. "
        "Put clconvert before one of them.");
  }
  return gst_cl_frame_info_init_tensor (out,
      a->sample.type == GST_CL_INT16 ? &a->sample : &b->sample, shape.layout,
      shape.dimensions, error);
}

GstCLBinary *
gst_cl_subtract_configure (GstCLContext *context, const GstCLFrameInfo *a,
    const GstCLFrameInfo *b, const GstCLFrameInfo *out, GError **error)
{
  GstCLFrameInfo given = { 0 };

  if (!gst_cl_subtract_validate (a, b, &given, error))
    return NULL;

  gboolean is_choice = given.sample.scale > 0 ? out->sample.scale > 0
                                              : may_mix (&given.sample) &&
          may_mix (&out->sample) && out->sample.type == GST_CL_INT16;
  if (!(is_choice && gst_cl_frame_info_is_same_shape (&given, out)) &&
      !gst_cl_frame_info_check_output (&given, out, error))
    return NULL;
  return gst_cl_binary_new (
      context, subtract_cl, &a->sample, &b->sample, &out->sample, error);
}
