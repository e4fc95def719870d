/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The median, or any other rank, of each sample over the latest frames. */
#pragma once

#include <gst/cl/cl.h>

#define GST_CL_TEMPORAL_MAX_FRAMES 63

typedef struct _GstCLTemporalOp GstCLTemporalOp;

/* Allocates a history of @frames. @info must outlive the result. */
GstCLTemporalOp *gst_cl_temporal_op_new (GstCLContext *context,
    const GstCLFrameInfo *info, guint frames, GError **error);
void gst_cl_temporal_op_free (GstCLTemporalOp *op);

/* Builds the kernel. The history stays. */
gboolean gst_cl_temporal_op_configure (GstCLTemporalOp *op, gdouble percentile,
    gboolean ignore_zero, GError **error);

/* Forgets the frames so far. */
void gst_cl_temporal_op_restart (GstCLTemporalOp *op);

/* Adds @in to the history, and gives the rank over that. */
gboolean gst_cl_temporal_op_run (GstCLTemporalOp *op, GstCLQueue *queue,
    const GstCLFrame *in, const GstCLFrame *out, GError **error);
