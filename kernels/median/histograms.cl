/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a CPU: finds a rank in every window of a tile of 8-bit labels, at a cost
 * that does not depend on the radius (Perreault and Hebert, 2007).
 *
 * Each column has a coarse histogram of the labels' high halves, and for each
 * coarse bin a fine one of the low halves. A step down changes two labels in a
 * column, and a window's histogram is a sum of columns'. All are cumulative:
 * counter i says how many are below i. So one comparison finds a rank's bin.
 *
 * SIDE is the most columns and rows of a tile's input. With IGNORE_ZERO, the
 * label 0 marks the zeros. */

#define BINS 16
/* Keeps a column's fine histograms out of each other's cache sets. */
#define CACHE_SKEW 4

typedef union {
  ushort16 all;
  ushort below[BINS];
} Counts;

typedef struct {
  Counts coarse_windows[SIDE];
  /* For each coarse bin in use, running sums of its fine histograms. */
  ushort16 fine_sums[BINS * (SIDE + 1)];
  uchar16 coarse[SIDE];
  uchar16 fine[BINS][SIDE + CACHE_SKEW];
  /* A row's results: the label, and the rank among the samples that have it. */
  ushort ranks[SIDE];
  uchar found[SIDE];
  uchar labels[SIDE][SIDE];
} Histograms;

#define ABOVE(i) \
  (uchar16) (0 > i, 1 > i, 2 > i, 3 > i, 4 > i, 5 > i, 6 > i, 7 > i, 8 > i, \
      9 > i, 10 > i, 11 > i, 12 > i, 13 > i, 14 > i, 15 > i)

/* The histogram of a single sample. */
__constant uchar16 single[BINS] = { ABOVE (0), ABOVE (1), ABOVE (2), ABOVE (3),
  ABOVE (4), ABOVE (5), ABOVE (6), ABOVE (7), ABOVE (8), ABOVE (9), ABOVE (10),
  ABOVE (11), ABOVE (12), ABOVE (13), ABOVE (14), ABOVE (15) };

#if X86_AVX2
typedef char Bytes __attribute__ ((ext_vector_type (32)));

#define TOP_BITS(vector) \
  ((uint) __builtin_ia32_pmovmskb256 (__builtin_astype (vector, Bytes)))
#endif

INLINE ushort16
widen (uchar16 counts)
{
#if CLANG_VECTORS
  return __builtin_convertvector(counts, ushort16);
#else
  return convert_ushort16 (counts);
#endif
}

INLINE int
count_true (short16 tests)
{
#if X86_AVX2
  return __builtin_popcount (TOP_BITS (tests)) / 2;
#else
  short8 eight = tests.lo + tests.hi;
  short4 four = eight.lo + eight.hi;

  return -(four.x + four.y + four.z + four.w);
#endif
}

INLINE int
find_bin (ushort16 counts, ushort rank)
{
  return count_true (counts <= (ushort16) rank) - 1;
}

/* Counts the rows of the first windows. */
INLINE void
start_columns (__global Histograms *h, int columns, int side)
{
  for (int x = 0; x < columns; x++)
    h->coarse[x] = 0;
  for (int bin = 0; bin < BINS; bin++) {
    for (int x = 0; x < columns; x++)
      h->fine[bin][x] = 0;
  }
  for (int y = 0; y < side; y++) {
    for (int x = 0; x < columns; x++) {
      uint label = h->labels[y][x];

      h->coarse[x] += single[label / BINS];
      h->fine[label / BINS][x] += single[label % BINS];
    }
  }
}

INLINE void
move_columns_down (__global Histograms *h, int columns, int side, int y)
{
  for (int x = 0; x < columns; x++) {
    uint entering = h->labels[y + side - 1][x], leaving = h->labels[y - 1][x];

    h->coarse[x] += single[entering / BINS] - single[leaving / BINS];
    h->fine[entering / BINS][x] += single[entering % BINS];
    h->fine[leaving / BINS][x] -= single[leaving % BINS];
  }
}

INLINE int
zeros_in_column (__global const Histograms *h, int x)
{
  return IGNORE_ZERO ? ((__global const uchar *) &h->fine[0][x])[1] : 0;
}

INLINE void
find_coarse_bins (__global Histograms *h, Pass pass, int width, int side)
{
  ushort16 window = 0;
  int zeros = 0;

  for (int x = 0; x < side - 1; x++) {
    window += widen (h->coarse[x]);
    zeros += zeros_in_column (h, x);
  }
  for (int x = 0; x < width; x++) {
    window += widen (h->coarse[x + side - 1]);
    zeros += zeros_in_column (h, x + side - 1);

    int rank = IGNORE_ZERO ? rank_among (pass, side * side, zeros) : pass.rank;
    if (IGNORE_ZERO)
      h->ranks[x] = rank;
    h->coarse_windows[x].all = window;
    h->found[x] = find_bin (window, rank);

    window -= widen (h->coarse[x]);
    zeros -= zeros_in_column (h, x);
  }
}

/* Sums a coarse bin's fine histograms only between the first and the last
 * window that needs them, and takes no branch that depends on one sample. */
INLINE void
find_fine_bins (__global Histograms *h, Pass pass, int width, int side)
{
  int first[BINS], last[BINS], origin[BINS], used = 0;

  for (int bin = 0; bin < BINS; bin++)
    last[bin] = -1;
  for (int x = 0; x < width; x++) {
    last[h->found[x]] = x;
    first[h->found[width - 1 - x]] = width - 1 - x;
  }

  for (int bin = 0; bin < BINS; bin++) {
    if (last[bin] < 0)
      continue;

    int length = last[bin] + side - first[bin];
    __global const uchar16 *columns = &h->fine[bin][first[bin]];
    __global ushort16 *sums = &h->fine_sums[used];
    ushort16 sum = sums[0] = 0;

    _Pragma ("unroll 4") for (int i = 0; i < length; i++) sums[i + 1] = sum +=
        widen (columns[i]);
    origin[bin] = used - first[bin];
    used += length + 1;
  }

  for (int x = 0; x < width; x++) {
    int coarse = h->found[x];
    __global const ushort16 *sums = &h->fine_sums[origin[coarse] + x];
    Counts window = { sums[side] - sums[0] };
    int rank = (IGNORE_ZERO ? h->ranks[x] : pass.rank) -
        h->coarse_windows[x].below[coarse];
    int fine = find_bin (window.all, rank);

    h->found[x] = coarse * BINS + fine;
    if (one_SIZE > 1)
      h->ranks[x] = rank - window.below[fine];
  }
}

/* Sets the results for output row @y. Rows must come in order, from 0. */
INLINE void
search_row (__global Histograms *h, Pass pass, int width, int y)
{
  int side = 2 * pass.radius + 1;

  if (y == 0)
    start_columns (h, width + side - 1, side);
  else
    move_columns_down (h, width + side - 1, side, y);
  find_coarse_bins (h, pass, width, side);
  find_fine_bins (h, pass, width, side);
}
