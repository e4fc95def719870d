/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks values along one axis, or mixes several: this resizes, pads and tiles.
 * All the lanes of a vector have the same positions. */

INLINE Vector
pick (const NnGather *gather, __global const float *values, int stride,
    int count, float position)
{
  if (position < 0)
    position += gather->size;
  if (!(position >= 0 && position < gather->size))
    return (Vector) (gather->fill);
  return load (values + (int) position * gather->stride, stride, count);
}

INLINE void
gather_patch (BUFFERS, const NnGather *gather, int unit)
{
  const NnWalk *walk = &gather->walk;
  const Patch patch = find_patch (walk, unit);

  FOR_EACH (row, column) {
    __global const float *positions = SOURCE (2, row, 0);
    __global const float *shares = SOURCE (3, row, 0);
    const int count = patch.n_columns - column;
    Vector sum = ZERO;

    for (int tap = 0; tap < gather->n_taps; tap++) {
      const Vector value = pick (
          gather, SOURCE (1, row, column), STRIDE (1), count, positions[tap]);

      sum = gather->is_weighted ? value * shares[tap] + sum : value;
    }
    store (sum, heap + PLACE (0, row, column), STRIDE (0), count);
  }
}

DEFINE_KERNEL (nn_gather, NnGather, walk.n_units, gather_patch)
