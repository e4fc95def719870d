/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsimpleops.h"

#include "kernels/steps/clz.cl.h"
#include "kernels/steps/floor.cl.h"

gboolean
gst_cl_clz_step (GstCLStep *step, const GstCLFrameInfo *info, GError **error)
{
  if (info->sample.is_float) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Leading zeros are counted in integers, not in %s. Put clconvert "
        "before this element to cast the tensor.",
        info->format);
  }
  gst_cl_step_init (step, clz_cl, info, info);
  step->takes_32_lanes = TRUE;
  return TRUE;
}

void
gst_cl_floor_step (GstCLStep *step, const GstCLFrameInfo *info)
{
  gst_cl_step_init (step, floor_cl, info, info);
  step->is_costly = info->sample.scale > 0;
  step->is_identity = !info->sample.is_float && !step->is_costly;
}
