/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses how a convolution is cut into tiles, from its shape alone. */
#pragma once

#include <gst/nn/gpu/gstnnvariant.h>

G_BEGIN_DECLS

typedef struct {
  gint64 n_pixels, n_rounds;
  gint64 n_groups, n_blocks; /* the blocks are those of one group */
  gint fetch; /* such as NN_FETCH_PIECES */
} GstNnProductSize;

/* kernels/nn/gpu/tiles.cl explains these. */
typedef struct {
  gint bands, blocks, stages;
  gint n_teams; /* in a work-group */
  gint part_shift, across_shift;
  gboolean is_split;
} GstNnTiling;

GstNnTiling gst_nn_tiling_choose (
    const GstNnSchedule *schedule, const GstNnProductSize *size);

G_END_DECLS
