/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Automatic contrast for frames of any format. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

#define GST_CL_EQUALIZE_MAX_TILES 64

typedef enum {
  GST_CL_EQUALIZE_STRETCH,
  GST_CL_EQUALIZE_HISTOGRAM,
  GST_CL_EQUALIZE_CLAHE,
} GstCLEqualizeMethod;

typedef struct {
  /* An operation is made for these three. */
  GstCLEqualizeMethod method;
  gboolean per_component;
  guint tiles;

  gboolean ignore_zero;
  gdouble low;
  gdouble high;
  /* This frame's part in the ends of a stretch; 1 forgets earlier frames. */
  gdouble weight;
  gdouble clip_limit;
} GstCLEqualizeParams;

typedef struct _GstCLEqualizeOp GstCLEqualizeOp;

GstCLEqualizeOp *gst_cl_equalize_op_new (GstCLContext *context,
    const GstCLFrameInfo *info, const GstCLEqualizeParams *params,
    GError **error);
void gst_cl_equalize_op_free (GstCLEqualizeOp *op);

/* Whether @op can run with @params. */
gboolean gst_cl_equalize_op_suits (
    const GstCLEqualizeOp *op, const GstCLEqualizeParams *params);

/* @in and @out may be the same frame. */
gboolean gst_cl_equalize_op_run (GstCLEqualizeOp *op, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLEqualizeOp, gst_cl_equalize_op_free)

G_END_DECLS
