/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples as unsigned numbers. A key orders samples exactly. A level numbers an
 * entry of a table: for an integer it is the key, and for a float it is one of
 * equal steps between the frame's extremes. */

#define SIGN_BIT 0x80000000u

/* A table of count.cl that is full, and where its conclusion goes. */
typedef struct {
  Tables tables;
  Goal goal;
  int number;
  __global uint *table;
  __global Totals *totals;
  __global Search *searches;
  __global uchar *out;
} Counted;

#if GPU_SCHEDULE
#define CONCLUSION INLINE void
#else
#define CONCLUSION OUT_OF_LINE void
#endif

INLINE int
find_set (Tables tables, Grid grid, int z)
{
  return (grid.first + z) / tables.pool % tables.n_sets;
}

/* Returns the whole part of @share of @count. */
INLINE uint
take_share (Share share, uint count)
{
  return mul_hi (
      upsample (share.high, share.low), (ulong) count << (64 - SHARE_BITS));
}

#if frame_FLOAT

#define KEY_BITS 32
#define LOWEST_VALUE 0

INLINE uint
to_key (one_scalar sample)
{
  uint bits = as_uint (TO_VALUE (sample));

  return bits == SIGN_BIT ? bits : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

INLINE float
from_key (uint key)
{
  return as_float (key & SIGN_BIT ? key ^ SIGN_BIT : ~key);
}

INLINE bool
is_finite_key (uint key)
{
  return key > ~(as_uint (INFINITY) | SIGN_BIT) &&
      key < (as_uint (INFINITY) | SIGN_BIT);
}

#define ZERO_KEY(tables) SIGN_BIT

/* Measures floats in fixed point, so that their sums cannot overflow and do not
 * depend on the order of the additions. */
typedef struct {
  float least;
  float most;
  float scale;
  int origin;
  uint length;
  float bins_per_unit;
} Ruler;

INLINE Ruler
make_ruler (__global const Totals *totals, int n_bins)
{
  Ruler ruler = { 0, 0 };

  if (totals->max_key) {
    ruler.least = from_key (~totals->inverted_min_key);
    ruler.most = from_key (totals->max_key);
  }

  int exponent =
      max (as_uint (ruler.least) << 1, as_uint (ruler.most) << 1) >> 24;
  ruler.scale = as_float ((FIXED_POINT_POWER (exponent) + 127) << 23);
  ruler.origin = convert_int_rte (ruler.least * ruler.scale);
  ruler.length = max (
      (uint) convert_int_rte (ruler.most * ruler.scale) - ruler.origin, 1u);
  ruler.bins_per_unit = (float) n_bins / ruler.length;
  return ruler;
}

INLINE uint
measure_distance (Ruler ruler, float value)
{
  value = LIMIT (value, ruler.least, ruler.most) * ruler.scale;
  return (uint) convert_int_rte (value) - ruler.origin;
}

/* The estimate is off by at most one, and saves a 64-bit division. */
INLINE int
find_bin (Ruler ruler, uint distance, int n_bins)
{
  ulong product = (ulong) distance * n_bins;
  uint bin = distance * ruler.bins_per_unit;

  bin -= (ulong) bin * ruler.length > product;
  bin += (ulong) (bin + 1) * ruler.length <= product;
  return min ((int) bin, n_bins - 1);
}

#else

#define KEY_BITS frame_DEPTH
#define LOWEST_VALUE ((int) one_min ())
#define ZERO_KEY(tables) ((uint) ((tables).zero - LOWEST_VALUE))

INLINE uint
to_key (one_scalar sample)
{
  return sample - LOWEST_VALUE;
}

INLINE float
from_key (uint key)
{
  return (int) key + LOWEST_VALUE;
}

INLINE bool
is_finite_key (uint key)
{
  return true;
}

typedef int Ruler;

INLINE Ruler
make_ruler (__global const Totals *totals, int n_bins)
{
  return 0;
}

#endif
