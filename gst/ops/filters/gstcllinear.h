/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The window filters that are weighted sums. */
#pragma once

#include <gst/cl/cl.h>

#include "kernels/filters/abi.h"

typedef enum {
  /* These two use the weights across and down, and the matrix. */
  GST_CL_LINEAR_SEPARABLE,
  GST_CL_LINEAR_MATRIX,
  /* This one has its own weights. */
  GST_CL_LINEAR_SOBEL,
} GstCLLinearMethod;

typedef struct {
  GstCLLinearMethod method;
  guint radius_x;
  guint radius_y;
  guint components;
  /* Whether the scalings in @numbers apply. */
  gboolean scaled;
  /* Whether a weight of 0 must leave out an infinity or a NaN. */
  gboolean skips_zeros;
  gboolean fixed_point;
  Linear numbers;
} GstCLLinear;

gboolean gst_cl_linear_configure (
    GstCLWindowFilter *filter, const GstCLLinear *linear, GError **error);
