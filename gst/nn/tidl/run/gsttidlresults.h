/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a network's last output means. */
#pragma once

#include <gst/nn/results/gstnnresults.h>
#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

typedef enum {
  GST_TIDL_TASK_NONE, /* a feature map, which has no results */
  GST_TIDL_TASK_CLASSIFICATION,
  GST_TIDL_TASK_DETECTION,
  GST_TIDL_TASK_SEGMENTATION,
} GstTidlTask;

/* An entry of a detector's output. */
typedef struct {
  gfloat image, class_id, score;
  GstNnBox box;
} GstTidlRecord;

/* The pixels of each class in a class map. */
typedef struct {
  guint pixels[TIDL_MAP_CLASSES];
} GstTidlShares;

GstTidlTask gst_tidl_results_get_task (const GstNnGraph *graph);

/* Turns a detection layer's decoded boxes into its output: the best records of
 * at least @threshold first, then unused ones, whose image is -1. */
GBytes *gst_tidl_results_make_records (
    const GstNnGraph *graph, GBytes *stored, gdouble threshold);

/* Returns the number of classes, or 0 for a feature map. */
guint gst_tidl_results_count_classes (
    const GstNnGraph *graph, gboolean *has_background);

/* Returns how many of a class map's last classes only round their number up, as
 * three of JSegNet21's eight do. It needs the graph's weights. */
guint gst_tidl_results_count_padding (const GstNnGraph *graph);

/* Decodes the last output. @top_k limits classes, but not boxes: the network
 * has its own limit for those. Only segmentation reads @shares. */
void gst_tidl_results_find (const GstNnGraph *graph, GBytes *output,
    const GstTidlShares *shares, guint top_k, gdouble threshold,
    GstNnFindings *findings);

G_END_DECLS
