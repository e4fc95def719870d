/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 8-connected regions of a mask. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

typedef struct _GstCLRegionsOp GstCLRegionsOp;

/* In the mask's pixels. */
typedef struct {
  GstVideoRectangle box;
  guint area;
} GstCLRegion;

GstCLRegionsOp *gst_cl_regions_op_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error);
void gst_cl_regions_op_free (GstCLRegionsOp *op);

/* Submits the queue, and returns the results on their way back. */
GstBuffer *gst_cl_regions_op_run (GstCLRegionsOp *op, GstCLQueue *queue,
    const GstCLFrame *frame, guint min_area, guint max_regions, GError **error);

/* Waits for @results, and returns an array of GstCLRegion: the largest first,
 * and equal ones in the reading order of their first pixels. @omitted is set to
 * the number of further regions that are large enough. */
GArray *gst_cl_regions_read (
    GstBuffer *results, guint *omitted, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLRegionsOp, gst_cl_regions_op_free)

G_END_DECLS
