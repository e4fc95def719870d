/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a network's last output means. */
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

/* An entry of a detector's output. */
typedef struct {
  gfloat image, class_id, score;
  GstTidlBox box;
} GstTidlRecord;

/* The pixels of each class in a class map. */
typedef struct {
  guint pixels[TIDL_MAP_CLASSES];
} GstTidlShares;

GstTidlTask gst_tidl_results_get_task (const GstTidlGraph *graph);

/* The length of a detector's output. */
guint gst_tidl_results_get_n_records (const GstTidlGraph *graph);

/* Sorts GstTidlResult by score, keeping the order of ties, and drops all after
 * the first @count. */
void gst_tidl_results_keep_best (GArray *results, guint count);

/* Gives GstTidlResult, best first, from the last output. @top_k limits classes,
 * but not boxes: the network has its own limit for those. Only segmentation
 * reads @shares. */
GArray *gst_tidl_results_rank (const GstTidlGraph *graph, GBytes *output,
    const GstTidlShares *shares, guint top_k, gdouble threshold);

G_END_DECLS
