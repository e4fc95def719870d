/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a network's last output means. This is the only work on the host. */
#pragma once

#include <gst/tidl/gsttidlgraph.h>
#include <kernels/tidl/abi.h>

G_BEGIN_DECLS

typedef enum {
  GST_TIDL_TASK_NONE, /* a feature map, which has no results */
  GST_TIDL_TASK_CLASSIFICATION,
  GST_TIDL_TASK_DETECTION,
  GST_TIDL_TASK_SEGMENTATION,
} GstTidlTask;

/* In fractions of a picture. */
typedef struct {
  gfloat left, top, right, bottom;
} GstTidlBox;

typedef struct {
  gint class_id;
  gdouble score; /* 0 to 1 */
  GstTidlBox box; /* of the network's input; all of it but in detection */
} GstTidlResult;

/* The pixels of each class in a class map. */
typedef struct {
  guint pixels[TIDL_MAP_CLASSES];
} GstTidlShares;

GstTidlTask gst_tidl_results_get_task (const GstTidlGraph *graph);

/* The size of what gst_tidl_results_suppress() writes. */
guint gst_tidl_results_get_n_records (const GstTidlGraph *graph);

/* Turns a detection layer's decoded boxes into its output: the best records
 * first, then unused ones, whose image is -1. */
GBytes *gst_tidl_results_suppress (const GstTidlGraph *graph, GBytes *stored);

/* Gives GstTidlResult, best first, from the last output. @top_k limits classes,
 * but not boxes: the network has its own limit for those. Only segmentation
 * reads @shares. */
GArray *gst_tidl_results_rank (const GstTidlGraph *graph, GBytes *output,
    const GstTidlShares *shares, guint top_k, gdouble threshold);

G_END_DECLS
