/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The histogram and the statistics of each channel. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

#define GST_CL_HISTOGRAM_MAX_BINS 65536

typedef struct _GstCLHistogramOp GstCLHistogramOp;

/* One frame's histograms on their way back. It may outlive the operation. */
typedef struct _GstCLHistograms GstCLHistograms;

/* Numbers are real ones, and are 0 if no sample was counted. */
typedef struct {
  guint count;
  guint nonzero;
  gdouble min;
  gdouble max;
  gdouble mean;
  gdouble deviation;
  guint n_bins;
  const guint *bins;
} GstCLStatistics;

typedef void (*GstCLStatisticsFunc) (
    guint channel, const GstCLStatistics *statistics, gpointer data);

GstCLHistogramOp *gst_cl_histogram_op_new (GstCLContext *context,
    const GstCLFrameInfo *info, guint n_bins, GError **error);
void gst_cl_histogram_op_free (GstCLHistogramOp *op);

/* Submits the queue. */
GstCLHistograms *gst_cl_histogram_op_run (GstCLHistogramOp *op,
    GstCLQueue *queue, const GstCLFrame *frame, gboolean ignore_zero,
    GError **error);

/* Waits, and calls @func for each channel in turn. */
gboolean gst_cl_histograms_read (GstCLHistograms *histograms,
    GstCLStatisticsFunc func, gpointer data, GError **error);
void gst_cl_histograms_free (GstCLHistograms *histograms);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLHistogramOp, gst_cl_histogram_op_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLHistograms, gst_cl_histograms_free)

G_END_DECLS
