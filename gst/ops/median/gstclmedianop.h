/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The median, and any other rank, over a square window. */
#pragma once

#include <gst/cl/cl.h>

#define GST_CL_MEDIAN_MAX_RADIUS 127

typedef struct {
  guint radius;
  gdouble percentile;
  gboolean ignore_zero;
  gdouble threshold;
  /* The components to filter, as for gst_cl_window_select(). */
  guint components;
} GstCLMedianParams;

typedef struct _GstCLMedianOp GstCLMedianOp;

/* @info must outlive the result. */
GstCLMedianOp *gst_cl_median_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error);
void gst_cl_median_op_free (GstCLMedianOp *op);

/* Chooses methods and builds their kernels; those that still suit are kept. The
 * radius is at least 1. */
gboolean gst_cl_median_op_configure (
    GstCLMedianOp *op, const GstCLMedianParams *params, GError **error);

gboolean gst_cl_median_op_run (GstCLMedianOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);
