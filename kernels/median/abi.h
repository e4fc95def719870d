/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the median's kernels. The host compiles this file too. */
#ifndef KERNELS_MEDIAN_ABI_H
#define KERNELS_MEDIAN_ABI_H

#include <gst/cl/window/gstclwindowgrid.h>

#ifdef __OPENCL_VERSION__
typedef ulong MedianWord;
#else
typedef cl_ulong MedianWord;
#endif

/* One plane's work, for every method. */
typedef struct {
  /* With IGNORE_ZERO, the wanted one of j + 1 samples is j * rank_slope >> 40;
   * without, it is @rank. Both count from 0. */
  MedianWord rank_slope;
  int radius;
  int rank;
  GstCLWindowGrid grid;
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

/* The work-items, the largest sides of a tile, and the local memory of
 * masks.cl. Its sorter takes no more than 9 buckets' masks. */
#define MASKS_GROUP 256
#define MASKS_MAX_INPUTS 64
#define MASKS_MAX_OUTPUTS 32
#define MASKS_BYTES(buckets) \
  (((buckets) > 9 ? (buckets) : 9) * 2080 + (buckets) *544 + 32)

/* A GPU sorts a large tile by one byte of its keys at a time, and a work-group
 * moves one part of it; see counts-sort.cl. */
#define PART_ITEMS 8192
#define SORT_DIGITS 256
/* A part has a count for each digit, and one of its zeros. */
#define PART_COUNTS (SORT_DIGITS + 1)

/* A block has as many rows as a 64-bit word has labels. */
#define BLOCK_ROWS 8
/* A work-item's counters, and the labels that they tell apart; see counts.cl.
 */
#define COUNTERS 16
#define SLICE_LABELS (COUNTERS - 1)

/* The tiles that a GPU takes at once; see wave.cl. */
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
  /* Slices into which the range of labels is cut, each for one work-item. */
  int slices;
  /* Sorted samples that have the same label. */
  int bucket_size;
  /* The byte of the keys by which this launch sorts. */
  int key_byte;
  /* The size of a tile's scratch, which starts with its labels, and the offsets
   * of the rest. The items are dead before checkpoints and picks are written,
   * and lie in the same place. */
  int tile_bytes;
  int members;
  int part_counts;
  int items;
  int checkpoints;
  int ranks;
  int picks;
} Wave;

/* The state of cltemporalmedian's ring of frames; see temporal.cl. */
typedef struct {
  /* Bit n is what one more ignored zero adds to the rank, after n of them. */
  MedianWord rank_rises;
  /* The rank if no zero is ignored. */
  int rank;
  /* The slots before @filled hold frames; this frame goes into @slot. */
  int filled;
  int slot;
  int row_samples;
  int rows;
  /* Rusticl leaves padding at the end out of a struct's size. */
  int padding;
} Ring;

#endif
