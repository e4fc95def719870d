/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows one channel, or luma, in the colours of a map. */
#pragma once

#include "gstclcolormaps.h"

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef struct {
  GstCLColormapName map;
  /* The real numbers at its ends. -G_MAXDOUBLE stands for black, and
   * G_MAXDOUBLE for white. */
  gdouble min;
  gdouble max;
  gboolean ignore_zero;
} GstCLColormapParams;

typedef struct _GstCLColormapOp GstCLColormapOp;

/* @out is packed RGB of 8 bits. */
GstCLColormapOp *gst_cl_colormap_op_new (GstCLContext *context,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error);
void gst_cl_colormap_op_free (GstCLColormapOp *op);

/* Must precede the first run. */
gboolean gst_cl_colormap_op_configure (
    GstCLColormapOp *op, const GstCLColormapParams *params, GError **error);

gboolean gst_cl_colormap_op_run (GstCLColormapOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLColormapOp, gst_cl_colormap_op_free)

G_END_DECLS
