/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows tile.cl. A GPU takes a batch of tiles through these kernels:
 *
 *   label_tiles    gives each input sample an 8-bit label, in the keys' order
 *   count_columns  counts the labels down each column
 *   find_ranks     with IGNORE_ZERO, works out each window's rank
 *   count_rows     sums the columns, and picks each window's label
 *   write_tiles    turns the picks into samples
 *
 * Each tile of the batch has its own part of the scratch. */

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

#define BATCH_ARGUMENTS TILE_ARGUMENTS, Batch batch
#define TILE_SCRATCH(index) (scratch + (size_t) (index) *batch.tile_bytes)

/* A pick is a label, and above it the rank that is wanted among the window's
 * samples with that label. With IGNORE_ZERO, the label 0 marks the zeros. */
#define LABEL_BITS 8

/* The labels of a block's column are the bytes of one ulong. */
#define LABEL_PLACE(x, y, columns) \
  (((y) / BLOCK_ROWS * (columns) + (x)) * BLOCK_ROWS + (y) % BLOCK_ROWS)
