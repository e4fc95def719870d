/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A matrix that is the product of a column and a row. It follows linear.cl. */

typedef Lanes Sum;

/* On a CPU, a sum for each side halves the wait for the last addition. */
INLINE Lanes
across (const Row *row, Filter filter)
{
  __constant Weight *weights = &NUMBERS->across[MAX_BLUR_RADIUS];
  const bool split = !GPU_SCHEDULE && REACH_X > 3;
  Lanes left = add_weighted (0, at (row, 0), weights[0]), right = 0;

  UNROLL_ACROSS
  for (int dx = 1; dx <= RADIUS_X (filter); dx++) {
    left = add_weighted (left, at (row, -dx), weights[-dx]);
    if (split)
      right = add_weighted (right, at (row, dx), weights[dx]);
    else
      left = add_weighted (left, at (row, dx), weights[dx]);
  }
  return split ? left + right : left;
}

INLINE Sum
start (const Lanes *centres, Filter filter)
{
  return 0;
}

INLINE void
add_row (Sum *sum, const Row *row, int dy, Filter filter)
{
  *sum = add_weighted (*sum, at (row, 0), NUMBERS->down[MAX_BLUR_RADIUS + dy]);
}

INLINE Lanes
finish (const Sum *sum, int channel, Filter filter)
{
  return scale (*sum, filter);
}
