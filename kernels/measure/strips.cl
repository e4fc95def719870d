/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the searches for 8-connected regions share. A strip is two rows of a
 * mask, and a run is a stretch of its columns that each hold a pixel. Those
 * pixels all touch. Runs are numbered in reading order. */
#include "kernels/measure/abi.h"

#if GPU_SCHEDULE
typedef uint Bits;
#else
typedef ulong Bits;
#endif
#define PIECE_BITS (8 * (int) sizeof (Bits))

/* Some columns of a strip. */
typedef struct {
  Bits upper;
  Bits lower;
  /* The columns at which a run starts, and the number of the run before. */
  Bits starts;
  uint before;
} Piece;

INLINE Bits
shift_in (Bits bits, Bits last)
{
  return bits << 1 | last >> (PIECE_BITS - 1);
}

/* @last is the piece to the left, whose final run may go on in this one. */
INLINE Piece
make_piece (Bits upper, Bits lower, Piece last)
{
  return (Piece){ upper, lower,
    (upper | lower) & ~shift_in (upper | lower, last.upper | last.lower),
    last.before + popcount (last.starts) };
}

INLINE uint
find_lowest (Bits bits)
{
  return popcount (~bits & (bits - 1));
}

/* Clears the lowest set bits that follow each other. */
INLINE Bits
drop_run (Bits bits)
{
  return bits & (bits + (bits & -bits));
}

/* The run in which, or just after which, the lowest of @bits lies. */
INLINE uint
find_run (Piece piece, Bits bits)
{
  return piece.before + popcount (piece.starts & (bits ^ (bits - 1)));
}

/* Keeps the lowest of @bits from each of @starts to the next. */
INLINE Bits
keep_first (Bits bits, Bits starts)
{
  return bits & ~((bits | starts >> 1) - starts);
}

/* Returns one column for each pair of runs that touch, however often they do.
 */
INLINE Bits
find_contacts (Piece here, Piece above, Piece last_here, Piece last_above)
{
  return keep_first ((here.upper | shift_in (here.upper, last_here.upper)) &
          (above.lower | shift_in (above.lower, last_above.lower)),
      here.starts | above.starts | 1);
}

/* Returns the area of some @columns of the piece at @x, @y. Their @bounds are
 * the first pixel in reading order and the left edge, both inverted, and the
 * right and bottom edges. Two runs' bounds are thus merged by max(). */
INLINE uint
measure_runs (
    Piece piece, Bits columns, uint x, uint y, uint width, uint *bounds)
{
  Bits upper = piece.upper & columns, lower = piece.lower & columns;
  uint left = find_lowest (columns);

  bounds[0] = ~(y * width + x) - (upper ? find_lowest (upper) : width + left);
  bounds[1] = ~x - left;
  bounds[2] = x + PIECE_BITS - clz (columns);
  bounds[3] = y + 1 + (lower != 0);
  return popcount (upper) + popcount (lower);
}

INLINE Found
to_found (uint area, uint4 bounds, uint width)
{
  return (Found){ ~bounds.s0, area, ~bounds.s1, ~bounds.s0 / width, bounds.s2,
    bounds.s3 };
}
