/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The median, and any other rank, over a square window. */
#pragma once

#include <gst/cl/cl.h>

#define GST_CL_MEDIAN_MAX_RADIUS 127
#define GST_CL_MEDIAN_ALL_COMPONENTS 0xf

typedef struct {
  guint radius;
  gdouble percentile;
  gboolean ignore_zero;
  gdouble threshold;
  /* Bit n is set if component n is filtered; those past 3 always are. */
  guint components;
} GstCLMedianParams;

typedef struct _GstCLMedianOp GstCLMedianOp;

gboolean gst_cl_median_op_validate (const GstCLFrameInfo *info, GError **error);

/* @info must be valid, and outlive the result. */
GstCLMedianOp *gst_cl_median_op_new (
    GstCLContext *context, const GstCLFrameInfo *info);
void gst_cl_median_op_free (GstCLMedianOp *op);

/* Chooses methods and builds their kernels; those that still suit are kept. The
 * radius is at least 1. */
gboolean gst_cl_median_op_configure (
    GstCLMedianOp *op, const GstCLMedianParams *params, GError **error);

gboolean gst_cl_median_op_run (GstCLMedianOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);
