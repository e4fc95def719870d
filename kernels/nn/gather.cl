/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks values along one axis, or mixes several: this resizes, pads and tiles.
 * All the lanes of a vector have the same positions. */

/* Returns the distance to the values at @position, or NO_VALUES. */
#define NO_VALUES INT_MIN
INLINE int
find_values (const NnGather *gather, float position)
{
  if (position < 0)
    position += gather->size;
  return position >= 0 && position < gather->size
      ? (int) position * gather->stride
      : NO_VALUES;
}

/* Computes what it can of a row that copies one row of the input or mixes two,
 * as in a resizing. Returns the number of those columns. */
INLINE int
gather_quickly (const NnGather *gather, __global float *out,
    __global const float *in, __global const float *positions,
    __global const float *shares, int n_columns)
{
  const NnWalk *walk = &gather->walk;
  const int first = find_values (gather, positions[0]);

  if (first != NO_VALUES && !gather->is_weighted) {
    copy_row (out, STRIDE (0), in + first, STRIDE (1), n_columns);
    return n_columns;
  }
  if (gather->n_taps != 2 || STRIDE (0) != 1 || STRIDE (1) != 1)
    return 0;

  const int second = find_values (gather, positions[1]);
  const float share = shares[0], other_share = shares[1];

  if (first == NO_VALUES || second == NO_VALUES)
    return 0;
  for (long i = 0; i + LANES <= n_columns; i += LANES)
    store (LOAD (in + second + i) * other_share + LOAD (in + first + i) * share,
        out + i, 1, LANES);
  return n_columns & -LANES;
}

INLINE void
gather_patch (BUFFERS, const NnGather *gather, int unit)
{
  const NnWalk *walk = &gather->walk;
  const Patch patch = find_patch (walk, unit);

  for (int row = 0; row < patch.n_rows; row++) {
    __global const float *positions = SOURCE (2, row, 0);
    __global const float *shares = SOURCE (3, row, 0);
    int column = LANES == 1
        ? 0
        : gather_quickly (gather, heap + PLACE (0, row, 0), SOURCE (1, row, 0),
              positions, shares, patch.n_columns);

    for (; column < patch.n_columns; column += LANES) {
      const int count = patch.n_columns - column;
      Vector sum = ZERO;

      for (int tap = 0; tap < gather->n_taps; tap++) {
        const int distance = find_values (gather, positions[tap]);
        const Vector value = distance == NO_VALUES
            ? (Vector) (gather->fill)
            : load (SOURCE (1, row, column) + distance, STRIDE (1), count);

        sum = gather->is_weighted ? value * shares[tap] + sum : value;
      }
      store (sum, heap + PLACE (0, row, column), STRIDE (0), count);
    }
  }
}

DEFINE_KERNEL (nn_gather, NnGather, walk.n_units, gather_patch)
