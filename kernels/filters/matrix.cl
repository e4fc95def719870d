/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any matrix. It follows linear.cl. */

typedef Lanes Sum;

INLINE Sum
start (const Lanes *centres, Filter filter)
{
  return 0;
}

INLINE void
add_row (Sum *sum, const Row *row, int dy, Filter filter)
{
  __constant Weight *weights =
      &NUMBERS->matrix[MAX_MATRIX_RADIUS + dy][MAX_MATRIX_RADIUS];
  /* A large matrix is summed row by row. The rows then need not wait for each
   * other, and rounding errors stay small. */
  const bool by_rows = REACH_X > 3;
  Lanes part = by_rows ? 0 : *sum;

  UNROLL_ACROSS
  for (int dx = -RADIUS_X (filter); dx <= RADIUS_X (filter); dx++)
    part = add_weighted (part, at (row, dx), weights[dx]);
  *sum = by_rows ? *sum + part : part;
}

INLINE Lanes
finish (const Sum *sum, int channel, Filter filter)
{
  return scale (*sum, filter);
}
