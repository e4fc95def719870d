/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves the vector at column @x of a row. It follows grid.cl, and sample.cl
 * under the prefix "sample". */

/* Samples from one column to the next. It is above 1 only where a row is one
 * channel of interleaved pixels. */
#ifndef INTERLEAVE
#define INTERLEAVE 1
#endif
#define COLUMN_BYTES (INTERLEAVE * sample_SIZE)

/* All ones in the lanes that are filtered, for a vector that starts at @x. */
INLINE sample_mask
filtered_lanes (Grid grid, Picture picture, uint x)
{
  uint slot = x % grid.period;
  sample_lanes mask;

  UNROLL
  for (int i = 0; i < sample_LANES; i++) {
    ((SIGNED_OF (sample_SIZE) *) mask.lanes)[i] =
        -(picture.filtered >> slot & 1);
    slot = slot + 1 == grid.period ? 0 : slot + 1;
  }
  return REINTERPRET (SIGNED_OF (sample_SIZE), sample_LANES, mask.vector);
}

/* These two move only the first @count lanes, for the end of a row. */
INLINE sample_vector
load_some_at (__global const uchar *row, long x, int count)
{
  __global const sample_scalar *from =
      (__global const sample_scalar *) (row + x * COLUMN_BYTES);
  sample_lanes stored = { (sample_vector) 0 };

  UNROLL
  for (int i = 0; i < sample_LANES; i++) {
    if (i < count)
      stored.lanes[i] = from[i * INTERLEAVE];
  }
  return sample_decode (stored.vector);
}

INLINE void
store_some_at (__global uchar *row, long x, sample_vector value, int count)
{
  __global sample_scalar *to =
      (__global sample_scalar *) (row + x * COLUMN_BYTES);
  sample_lanes stored = { sample_encode (value) };

  UNROLL
  for (int i = 0; i < sample_LANES; i++) {
    if (i < count)
      to[i * INTERLEAVE] = stored.lanes[i];
  }
}

INLINE sample_vector
load_at (__global const uchar *row, long x)
{
#if INTERLEAVE == 1
  return sample_load (row + x * sample_SIZE);
#else
  return load_some_at (row, x, sample_LANES);
#endif
}

INLINE void
store_at (__global uchar *row, long x, sample_vector value)
{
#if INTERLEAVE == 1
  sample_store (row + x * sample_SIZE, value);
#else
  store_some_at (row, x, value, sample_LANES);
#endif
}
