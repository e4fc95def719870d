/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the median's kernels. The host compiles this file too. */
#ifndef KERNELS_MEDIAN_ABI_H
#define KERNELS_MEDIAN_ABI_H

#ifdef __OPENCL_VERSION__
typedef ulong MedianSlope;
#else
typedef cl_ulong MedianSlope;
#endif

/* One plane's work, for every method. */
typedef struct {
  /* With IGNORE_ZERO, the wanted one of j + 1 samples is j * rank_slope >> 40;
   * without, it is @rank. Both count from 0. */
  MedianSlope rank_slope;
  int radius;
  int rank;
  /* Across, a sample's neighbours are @step samples away. */
  int row_samples;
  int step;
  /* Down, they are @row_step rows away: 2 for Bayer and for fields. The plane
   * has @layers pictures of @height rows. */
  int height;
  int row_step;
  int layers;
  /* A sample is filtered if its bit in @filtered is set. The bit is its layer
   * modulo @layer_period if that is above 1, else its column modulo @period.
   * The others are copied, or with @keeps_output stay as an earlier pass left
   * them. */
  int period;
  int layer_period;
  int filtered;
  int keeps_output;
  /* A sample stays if it is within this of the result; negative for never. */
  float threshold;
} Pass;

/* How a pass is cut into tiles; see tile.cl. */
typedef struct {
  /* Outputs across and down a whole tile. */
  int width;
  int height;
  /* Tiles across and down a picture, and in the whole pass. */
  int across;
  int down;
  int count;
} Tiling;

/* The labels of that many rows fill a 64-bit word. */
#define BLOCK_ROWS 8
/* A work-item's counters, and the labels that they tell apart; see counts.cl.
 */
#define COUNTERS 16
#define LANE_LABELS (COUNTERS - 1)

/* The tiles that a GPU takes at once; see batch.cl. */
typedef struct {
  int first_tile;
  int n_tiles;
  /* The most columns of a tile's input, and blocks of rows of its output. */
  int columns;
  int blocks;
  /* Parts of a block's width that are walked at the same time: by count_rows,
   * and by find_ranks. */
  int runs;
  int rank_runs;
  /* Work-items that share the labels between them. */
  int lanes;
  /* Sorted samples that have the same label. */
  int bucket_size;
  /* The size of a tile's scratch, which starts with its labels, and the offsets
   * of the rest. The items are dead before checkpoints and picks are written,
   * and lie in the same place. */
  int tile_bytes;
  int members;
  int items;
  int checkpoints;
  int ranks;
  int picks;
} Batch;

#endif
