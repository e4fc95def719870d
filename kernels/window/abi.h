/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of window kernels. The host compiles this file too. */
#ifndef KERNELS_WINDOW_ABI_H
#define KERNELS_WINDOW_ABI_H

/* The value of Grid.filtered that leaves no sample out. */
#define ALL_FILTERED 0xf

/* Where the samples of a plane and their neighbours lie, and which of them one
 * pass over the plane filters. */
typedef struct {
  /* Across, a sample's neighbours are @spacing samples away. */
  int row_samples;
  int spacing;
  /* Down, they are @row_spacing rows away: 2 for Bayer and for fields. The
   * plane has @layers layers of @height rows. */
  int height;
  int row_spacing;
  int layers;
  /* A sample is filtered if its bit in @filtered is set. The bit is its layer
   * modulo @layer_period if that is above 1, else its column modulo @period.
   * The others are copied, or with @keeps_output stay as an earlier pass left
   * them. */
  int period;
  int layer_period;
  int filtered;
  int keeps_output;
} Grid;

/* One launch of a window filter; see filter.cl. */
typedef struct {
  Grid grid;
  int radius_x;
  int radius_y;
  int is_chroma;
  /* Layers from one picture to the next: more than 1 where the channels that
   * are filtered together are layers of one plane. */
  int layer_spacing;
} FilterPass;

#endif
