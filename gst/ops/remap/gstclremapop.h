/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each pixel of the output the value at some point of the input. */
#pragma once

#include "gstclwarp.h"

/* The values are the taps across each filter. */
typedef enum {
  GST_CL_REMAP_NEAREST = 1,
  GST_CL_REMAP_BILINEAR = 2,
  GST_CL_REMAP_BICUBIC = 4,
} GstCLRemapMethod;

typedef struct {
  GstCLWarp warp;
  GstCLRemapMethod method;
  /* 0xAARRGGBB */
  guint32 border_color;
} GstCLRemapParams;

typedef struct _GstCLRemapOp GstCLRemapOp;

gboolean gst_cl_remap_check_map (const GstCLFrameInfo *map, GError **error);

/* @in and @out may differ in width and height only, and must outlive the
 * operation. */
GstCLRemapOp *gst_cl_remap_op_new (GstCLContext *context,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error);

void gst_cl_remap_op_free (GstCLRemapOp *op);

/* Must precede the first run. It builds kernels only if the warp's model or the
 * method is new. */
gboolean gst_cl_remap_op_set (
    GstCLRemapOp *op, const GstCLRemapParams *params, GError **error);

/* @map has the size of @out under MODEL_MAP, and is NULL under the others. */
gboolean gst_cl_remap_op_run (GstCLRemapOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *map, const GstCLFrame *out,
    GError **error);
