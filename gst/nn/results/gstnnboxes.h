/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The end of a detector, on the host: non-maximum suppression. */
#pragma once

#include <gst/nn/results/gstnnresults.h>

G_BEGIN_DECLS

typedef struct {
  const GstNnBox *boxes;
  const gfloat *scores; /* a row of @n_boxes for each class */
  guint n_boxes, n_classes;
  gint background; /* the class that is left out, or -1 */
  gfloat score_threshold; /* a box must score more; it is not negative */
  gfloat overlap_threshold;
  guint max_ranked; /* only a class's best boxes are looked at */
  guint max_kept; /* of all classes together */
} GstNnCandidates;

/* Tells whether the intersection over the union is more than @threshold. */
gboolean gst_nn_boxes_overlap (GstNnBox a, GstNnBox b, gfloat threshold);

/* Returns the GstNnResult, best first, that overlap no better one of their
 * class. Boxes that are not finite are left out. */
GArray *gst_nn_boxes_suppress (const GstNnCandidates *candidates);

G_END_DECLS
