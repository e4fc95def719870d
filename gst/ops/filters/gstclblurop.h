/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The Gaussian, box and bilateral blurs. */
#pragma once

#include "gstcllinear.h"

typedef enum {
  GST_CL_BLUR_GAUSSIAN,
  GST_CL_BLUR_BOX,
  GST_CL_BLUR_BILATERAL,
} GstCLBlurMethod;

/* A sigma of 0 stands for the default. */
typedef struct {
  GstCLBlurMethod method;
  guint radius;
  gdouble sigma;
  gdouble sigma_color;
  /* The components to filter, as for gst_cl_window_select(). */
  guint components;
} GstCLBlurParams;

typedef struct _GstCLBlurOp GstCLBlurOp;

/* @info must outlive the result. */
GstCLBlurOp *gst_cl_blur_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error);
void gst_cl_blur_op_free (GstCLBlurOp *op);

/* The radius is at least 1. */
gboolean gst_cl_blur_op_configure (
    GstCLBlurOp *op, const GstCLBlurParams *params, GError **error);

gboolean gst_cl_blur_op_run (GstCLBlurOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);
