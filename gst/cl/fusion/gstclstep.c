/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclstep.h"

#include <float.h>
#include <string.h>

void
gst_cl_step_init (GstCLStep *step, const gchar *source,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  /* Steps are compared byte by byte, padding included. */
  memset (step, 0, sizeof *step);
  step->source = source;
  step->in = in->sample;
  step->out = out->sample;
  step->params.in_quantization = gst_cl_sample_get_quantization (&in->sample);
  step->params.out_quantization = gst_cl_sample_get_quantization (&out->sample);
  step->params.components =
      (1 << MIN (in->n_components, GST_CL_MAX_COMPONENTS)) - 1;
  if (in->alpha != GST_CL_NO_COMPONENT)
    step->params.components &= ~(1 << in->alpha);
}

void
gst_cl_step_set_real (GstCLStep *step, guint index, gdouble value)
{
  const guint n_pairs = G_N_ELEMENTS (step->params.reals) / 2;

  g_return_if_fail (index < n_pairs);
  value = CLAMP (value, -FLT_MAX, FLT_MAX);
  step->params.reals[index] = (cl_float) value;
  step->params.reals[index + n_pairs] =
      (cl_float) (value - step->params.reals[index]);
}
