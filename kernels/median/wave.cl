/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows tile.cl. A GPU takes as many tiles at once as its scratch holds. Such
 * a wave of tiles goes through these kernels:
 *
 *   label_tiles    gives each input sample an 8-bit label, in the keys' order;
 *                  for wider keys, count_digits and move_items do that
 *   count_columns  counts the labels down each column
 *   find_ranks     with IGNORE_ZERO, works out each window's rank
 *   count_rows     sums the columns, and picks each window's label
 *   write_tiles    turns the picks into samples
 *
 * Each tile of the wave has its own part of the scratch. */

#define WAVE_ARGUMENTS TILE_ARGUMENTS, Wave wave
#define TILE_SCRATCH(index) (scratch + (size_t) (index) *wave.tile_bytes)

/* A pick is a label, and above it the rank that is wanted among the window's
 * samples with that label. The rank counts from the last of them if the pick
 * has FROM_THE_END. With IGNORE_ZERO, the label 0 marks the zeros. */
#define LABEL_BITS 8
#define FROM_THE_END 0x80000000u

/* The labels of a block's column are the bytes of one ulong. */
#define LABEL_PLACE(x, y, columns) \
  (((y) / BLOCK_ROWS * (columns) + (x)) * BLOCK_ROWS + (y) % BLOCK_ROWS)
