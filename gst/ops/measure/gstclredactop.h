/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hides parts of a frame. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef enum {
  GST_CL_REDACT_PIXELATE,
  GST_CL_REDACT_BLUR,
  GST_CL_REDACT_FILL,
} GstCLRedactMethod;

/* A rectangle of pixels by its edges, which may lie far outside the frame. */
typedef struct {
  gint64 left, top, right, bottom;
} GstCLEdges;

/* A class map, and which of its classes to hide. */
typedef struct {
  GstCLClassMap map;
  gboolean hides[G_MAXUINT8 + 1];
} GstCLHiddenClasses;

typedef struct {
  GstCLRedactMethod method;
  /* 0xRRGGBB, for a fill. */
  guint32 color;
  /* GstCLEdges, which the operation reorders. */
  GArray *boxes;
  /* GstCLHiddenClasses. */
  GArray *maps;
  /* As described when the operation was made, or NULL. */
  const GstCLFrame *mask;
} GstCLRedactParams;

typedef struct _GstCLRedactOp GstCLRedactOp;

/* @mask may be NULL. */
GstCLRedactOp *gst_cl_redact_op_new (GstCLContext *context,
    const GstCLFrameInfo *info, const GstCLFrameInfo *mask, GError **error);
void gst_cl_redact_op_free (GstCLRedactOp *op);

/* @in and @out may be the same frame. Boxes are hidden from the smallest to the
 * largest, then the classes, and then the mask. */
gboolean gst_cl_redact_op_run (GstCLRedactOp *op, GstCLQueue *queue,
    const GstCLRedactParams *params, const GstCLFrame *in,
    const GstCLFrame *out, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLRedactOp, gst_cl_redact_op_free)

G_END_DECLS
