/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The activation functions of neural networks. */
#pragma once

#include <gst/cl/cl.h>

/* In the order of kernels/steps/activation.cl. */
typedef enum {
  GST_CL_ACTIVATION_IDENTITY,
  GST_CL_ACTIVATION_LINEAR,
  GST_CL_ACTIVATION_RELU,
  GST_CL_ACTIVATION_BOUNDED_RELU,
  GST_CL_ACTIVATION_LU_BOUNDED_RELU,
  GST_CL_ACTIVATION_LEAKY_RELU,
  GST_CL_ACTIVATION_SOFT_RELU,
  GST_CL_ACTIVATION_ELU,
  GST_CL_ACTIVATION_LOGISTIC,
  GST_CL_ACTIVATION_TANH,
  GST_CL_ACTIVATION_ABS,
  GST_CL_ACTIVATION_SQUARE,
  GST_CL_ACTIVATION_SQRT,
  GST_CL_ACTIVATION_HARD_SWISH,
  GST_CL_ACTIVATION_SWISH,
  GST_CL_ACTIVATION_GELU,
} GstCLActivationFunction;

typedef struct {
  GstCLActivationFunction function;
  /* NaN stands for the function's own default. */
  gdouble a;
  gdouble b;
} GstCLActivationParams;

/* @params with the defaults filled in. */
GstCLActivationParams gst_cl_activation_resolve (GstCLActivationParams params);

/* Changes the input's @sample into the output's default. */
void gst_cl_activation_derive_output (
    GstCLActivationFunction function, GstCLSample *sample);

/* @out may differ from @in in scale and zero point. */
gboolean gst_cl_activation_step (GstCLStep *step, const GstCLDeviceInfo *device,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out,
    GstCLActivationParams params, GError **error);
