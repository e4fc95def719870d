/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Thresholding, as OpenCV defines it. */
#pragma once

#include <gst/cl/cl.h>

typedef enum {
  GST_CL_THRESHOLD_BINARY,
  GST_CL_THRESHOLD_BINARY_INVERTED,
  GST_CL_THRESHOLD_TRUNCATE,
  GST_CL_THRESHOLD_TO_ZERO,
  GST_CL_THRESHOLD_TO_ZERO_INVERTED,
} GstCLThresholdMode;

void gst_cl_threshold_step (GstCLStep *step, const GstCLFrameInfo *info,
    GstCLThresholdMode mode, gdouble threshold);
