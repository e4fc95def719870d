/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a decoder makes of a network's outputs, whatever the model's format. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

/* The edges are fractions of the network's input, unless a field says else. */
typedef struct {
  gfloat left, top, right, bottom;
} GstNnBox;

#define GST_NN_WHOLE_BOX ((GstNnBox){ 0, 0, 1, 1 })

typedef struct {
  gint class_id;
  gdouble score; /* 0 to 1 */
  GstNnBox box; /* the whole input, for a class */
  guint candidate; /* a box's number before suppression */
} GstNnResult;

/* All that one run of a network found. */
typedef struct {
  GstCLResultKind kind;
  GArray *results; /* GstNnResult, best first */
  /* NULL, or the same number of floats for each result in turn: x, y, x, y and
   * so on, as fractions of the input. */
  GArray *landmarks;
  /* NULL, or a byte for each cell of a grid over the input, row by row. */
  GBytes *class_map;
  gint map_width, map_height;
} GstNnFindings;

void gst_nn_findings_clear (GstNnFindings *findings);

GArray *gst_nn_results_new (void);

/* Sorts @results by score, keeping the order of ties. Then drops those below
 * @threshold, and all after the first @count. */
void gst_nn_results_keep_best (GArray *results, guint count, gdouble threshold);

/* Returns the classes that occur in a class map, scored by their share of it.
 * @cells counts the cells of each of @n_classes. */
GArray *gst_nn_results_rank_shares (
    const guint *cells, guint n_classes, guint top_k, gdouble threshold);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstNnFindings, gst_nn_findings_clear)

G_END_DECLS
