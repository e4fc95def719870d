/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclactivationop.h"

#include "kernels/steps/activation.cl.h"
#include "kernels/steps/clamp.cl.h"
#include "kernels/steps/linear.cl.h"

#include <math.h>

GstCLActivationParams
gst_cl_activation_resolve (GstCLActivationParams params)
{
  if (isnan (params.a)) {
    params.a = 1;
    if (params.function == GST_CL_ACTIVATION_BOUNDED_RELU ||
        params.function == GST_CL_ACTIVATION_LU_BOUNDED_RELU)
      params.a = 6;
    else if (params.function == GST_CL_ACTIVATION_LEAKY_RELU)
      params.a = 0.01;
  }
  if (isnan (params.b))
    params.b = params.function == GST_CL_ACTIVATION_TANH;
  return params;
}

/* These two functions have a known range, and the output spans it. */
void
gst_cl_activation_derive_output (
    GstCLActivationFunction function, GstCLSample *sample)
{
  gboolean logistic = function == GST_CL_ACTIVATION_LOGISTIC;

  if (sample->scale == 0 || (!logistic && function != GST_CL_ACTIVATION_TANH))
    return;

  gint half_range = 1 << (sample->depth - 1);
  if (logistic && sample->type != GST_CL_INT16) {
    sample->scale = 0.5 / half_range;
    sample->zero_point = sample->is_signed ? -half_range : 0;
  } else {
    sample->scale = 1.0 / half_range;
    sample->zero_point = sample->is_signed ? 0 : half_range;
  }
}

static gboolean
is_polynomial (GstCLActivationFunction function)
{
  return function <= GST_CL_ACTIVATION_LEAKY_RELU ||
      function == GST_CL_ACTIVATION_ABS ||
      function == GST_CL_ACTIVATION_SQUARE ||
      function == GST_CL_ACTIVATION_HARD_SWISH;
}

/* Whether the function is min (high, max (low, x)). */
static gboolean
find_bounds (const GstCLActivationParams *params, gdouble *low, gdouble *high)
{
  *low = 0;
  *high = INFINITY;
  switch (params->function) {
    case GST_CL_ACTIVATION_IDENTITY:
      *low = -INFINITY;
      return TRUE;
    case GST_CL_ACTIVATION_RELU:
      return TRUE;
    case GST_CL_ACTIVATION_LU_BOUNDED_RELU:
      *low = params->b;
      G_GNUC_FALLTHROUGH;
    case GST_CL_ACTIVATION_BOUNDED_RELU:
      *high = params->a;
      return TRUE;
    default:
      return FALSE;
  }
}

gboolean
gst_cl_activation_step (GstCLStep *step, const GstCLDeviceInfo *device,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out,
    GstCLActivationParams params, GError **error)
{
  const GstCLSample *sample = &in->sample;
  GstCLFrameInfo requantized = *in;
  gdouble low, high;

  if (sample->scale > 0 && out->sample.scale > 0) {
    requantized.sample.scale = out->sample.scale;
    requantized.sample.zero_point = out->sample.zero_point;
  }
  if (!gst_cl_frame_info_check_output (&requantized, out, error))
    return FALSE;

  params = gst_cl_activation_resolve (params);
  gst_cl_step_init (step, activation_cl, in, out);
  gst_cl_step_set_real (step, 0, params.a);
  gst_cl_step_set_real (step, 1, params.b);
  step->params.mode = params.function;
  step->is_precise = !sample->is_float && sample->size > 2;
  step->is_costly = sample->scale > 0 || !is_polynomial (params.function);

  if (params.function == GST_CL_ACTIVATION_LINEAR && !sample->is_float &&
      sample->size <= 2 && sample->scale == 0)
    step->source = linear_cl;

  if (gst_cl_sample_is_equal (sample, &out->sample) &&
      find_bounds (&params, &low, &high)) {
    step->is_identity = params.function == GST_CL_ACTIVATION_IDENTITY;
    step->is_costly = FALSE;
    if (!sample->is_float) {
      step->source = clamp_cl;
      step->takes_32_lanes = TRUE;
      step->params.integers[0] = gst_cl_sample_from_real (sample, low);
      step->params.integers[1] = gst_cl_sample_from_real (sample, high);
    }
  }

  /* The clamps, abs and square are computed in integers. */
  if (!step->is_precise || device->has_doubles || step->source == clamp_cl ||
      params.function == GST_CL_ACTIVATION_ABS ||
      params.function == GST_CL_ACTIVATION_SQUARE)
    return TRUE;
  return gst_cl_fail (error, GST_CL_ERROR_LIMIT,
      "This function needs doubles to be right on %s, and %s has none. Put "
      "clconvert before it to make float32, or choose another device.",
      gst_cl_sample_type_get_name (sample->type), device->name);
}
