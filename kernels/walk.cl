/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the point-wise kernels share out a plane. The rows are cut into pieces.
 * On a CPU a piece is long and a work-item has one. On a GPU a piece is one
 * vector, and a work-item has a few, so that their loads are in flight
 * together. */
#include "kernels/walk.h"

#if GPU_SCHEDULE
#define PIECE_SAMPLES LANES
#define PIECES_PER_ITEM GPU_PIECES_PER_ITEM
#else
#define PIECE_SAMPLES CPU_PIECE_SAMPLES
#define PIECES_PER_ITEM 1
#endif

typedef struct {
  int x;
  int y;
  /* Samples; 0 past the end of the plane. */
  int length;
} Piece;

INLINE Piece
find_piece (Walk walk, int number)
{
  uint index =
      (get_group_id (0) * PIECES_PER_ITEM + number) * get_local_size (0) +
      get_local_id (0);
  uint y = walk.rows > 1 ? index / walk.pieces_per_row : 0;
  uint column = index - y * walk.pieces_per_row;
  Piece piece = { 0, 0, 0 };

  if (y < walk.rows && column < walk.pieces_per_row) {
    piece.x = column * PIECE_SAMPLES;
    piece.y = y;
    piece.length = min (walk.row_samples - piece.x, PIECE_SAMPLES);
  }
  return piece;
}

INLINE int
first_slot (Walk walk, uint x)
{
  if (walk.period == 3)
    return x % 3;
  return walk.period > 4 ? x % walk.period : x & (walk.period - 1);
}

INLINE int
next_slot (Walk walk, int slot)
{
  return slot + 1 == walk.period ? 0 : slot + 1;
}

INLINE int
component_of_row (Walk walk, uint y)
{
  return walk.row_period > 1 ? y % walk.row_period : 0;
}

INLINE int
component_of (Walk walk, int slot, int row_component)
{
  return walk.period > 4 ? slot : row_component + (walk.slots >> 4 * slot & 15);
}
