/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a CPU: finds a rank in every window of a tile of 8-bit labels, at a cost
 * that does not depend on the radius (Perreault and Hebert, 2007).
 *
 * Each column has a coarse histogram of the labels' high halves, and for each
 * coarse bin a fine one of the low halves. A move down changes two labels in a
 * column, and a window's histogram is a sum of columns'. All are cumulative:
 * counter i says how many are below i. So one comparison finds a rank's bin.
 *
 * A row is searched in runs of RUN windows, with no branch that depends on one
 * sample. SIDE is the most columns and rows of a tile's input. With
 * IGNORE_ZERO, the label 0 marks the zeros. */

#define BINS 16
#define RUN 16
/* The last run may reach into columns that count nothing. */
#define COLUMNS (SIDE + 2 * RUN)
/* Keeps the rows of an array out of each other's cache sets. */
#define CACHE_SKEW 1
#define FINE_STRIDE (BINS + CACHE_SKEW)

typedef union {
  ushort16 all;
  ushort bins[BINS];
} Counts;

typedef struct {
  /* For each window: its rank, less the samples below each coarse bin. */
  Counts coarse_ranks[COLUMNS];
  /* The same for its fine bins. */
  Counts fine_ranks[COLUMNS];
  /* The fine histograms of a run's windows, for the bins that it uses. */
  ushort16 fine_windows[BINS][RUN];
  uchar16 coarse[COLUMNS];
  uchar16 fine[COLUMNS][FINE_STRIDE];
  /* A row's results. */
  uchar found[COLUMNS];
  uchar labels[SIDE][SIDE];
} Histograms;

#define ABOVE(i) \
  (uchar16) (0 > i, 1 > i, 2 > i, 3 > i, 4 > i, 5 > i, 6 > i, 7 > i, 8 > i, \
      9 > i, 10 > i, 11 > i, 12 > i, 13 > i, 14 > i, 15 > i)

#define EACH_BIN \
  ABOVE (0), ABOVE (1), ABOVE (2), ABOVE (3), ABOVE (4), ABOVE (5), ABOVE (6), \
      ABOVE (7), ABOVE (8), ABOVE (9), ABOVE (10), ABOVE (11), ABOVE (12), \
      ABOVE (13), ABOVE (14), ABOVE (15)
#define FOUR_TIMES(list) list, list, list, list

/* The histogram of a single sample, by bin. It repeats, so that a whole label
 * can stand for its fine bin. */
__constant uchar16 single[BINS * BINS] = { FOUR_TIMES (EACH_BIN),
  FOUR_TIMES (EACH_BIN), FOUR_TIMES (EACH_BIN), FOUR_TIMES (EACH_BIN) };

/* Stop the compiler from folding a value into longer sums at each use. */
#if X86_AVX2
#define IN_REGISTER(pointer) __asm__("" : "+r"(pointer))
#define IN_VECTOR_REGISTER(vector) __asm__("" : "+x"(vector))
#else
#define IN_REGISTER(pointer)
#define IN_VECTOR_REGISTER(vector)
#endif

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

/* How far each counter exceeds @rank, or 0. */
INLINE ushort16
excess (ushort16 counts, ushort16 rank)
{
  return (counts > rank ? counts : rank) - rank;
}

/* The bin of each window of a run: the last one without an excess. */
#if X86_AVX2

typedef short Words __attribute__ ((ext_vector_type (16)));
typedef int DoubleWords __attribute__ ((ext_vector_type (8)));

#define PACK_DOUBLE_WORDS(a, b) \
  __builtin_ia32_packusdw256 ( \
      __builtin_astype (a, DoubleWords), __builtin_astype (b, DoubleWords))

/* Counts the excesses of two windows, in four halves. */
INLINE long4
count_excesses (const ushort16 *excesses)
{
  uchar_32 bytes = as_uchar_32 (__builtin_ia32_packsswb256 (
      as_short16 (excesses[0]), as_short16 (excesses[1])));

  return __builtin_ia32_psadbw256 (
      as_char_32 (__builtin_elementwise_min (bytes, (uchar_32) 1)), (Bytes) 0);
}

INLINE uchar16
find_bins (const ushort16 excesses[RUN])
{
  Words fours[RUN / 4];

  UNROLL
  for (int i = 0; i < RUN / 4; i++) {
    fours[i] = PACK_DOUBLE_WORDS (count_excesses (excesses + 4 * i),
        count_excesses (excesses + 4 * i + 2));
  }

  uchar_32 halves = as_uchar_32 (
      __builtin_ia32_packuswb256 (PACK_DOUBLE_WORDS (fours[0], fours[1]),
          PACK_DOUBLE_WORDS (fours[2], fours[3])));
  return (uchar) (BINS - 1) - halves.lo - halves.hi;
}

#else

INLINE uchar16
find_bins (const ushort16 excesses[RUN])
{
  uchar bins[RUN];

  UNROLL
  for (int i = 0; i < RUN; i++)
    bins[i] = count_true (excesses[i] == (ushort16) 0) - 1;
  return vload16 (0, bins);
}

#endif

/* A bit for each value among @bins. */
INLINE uint
set_of (uchar16 bins)
{
  ushort16 bits = (ushort16) 1 << widen (bins);
  ushort8 eight = bits.lo | bits.hi;
  ushort4 four = eight.lo | eight.hi;

  return four.x | four.y | four.z | four.w;
}

/* A histogram has 16 bytes, so a mask of a label is its coarse bin's offset. */
#define COARSE_ENTRY(space, array, label) \
  (*(space uchar16 *) ((space uchar *) (array) + ((label) &0xf0)))

#define EACH_BYTE 0x0101010101010101ul

/* Turns the counts of each label in column @x into its histograms. A product
 * with EACH_BYTE has in each byte the sum of the bytes up to it. */
INLINE void
accumulate_column (__global Histograms *h, long x)
{
  __global ulong2 *fine = (__global ulong2 *) h->fine[x];
  __global uchar *coarse = (__global uchar *) &h->coarse[x];
  uchar below = 0;

  UNROLL_4
  for (int bin = 0; bin < BINS; bin++) {
    ulong low = fine[bin].x * EACH_BYTE;
    ulong high = (fine[bin].y + (low >> 56)) * EACH_BYTE;

    fine[bin] = (ulong2) (low << 8, high << 8 | low >> 56);
    coarse[bin] = below;
    below += high >> 56;
  }
}

/* Counts the rows of the first windows, RUN columns at a time so that their
 * counters stay in the cache. */
INLINE void
start_columns (__global Histograms *h, int columns, int side)
{
  for (long first = 0; first < columns; first += RUN) {
    __global uchar *counts = (__global uchar *) h->fine[first];

    for (int i = 0; i < RUN * FINE_STRIDE; i++)
      ((__global uchar16 *) counts)[i] = 0;
    for (int y = 0; y < side; y++) {
      __global const uchar *labels = &h->labels[y][first];

      if (first + RUN <= columns) {
        UNROLL
        for (long i = 0; i < RUN; i++)
          counts[i * sizeof (h->fine[0]) + labels[i]]++;
      } else {
        for (long i = 0; i < columns - first; i++)
          counts[i * sizeof (h->fine[0]) + labels[i]]++;
      }
    }
    for (long i = 0; i < RUN; i++)
      accumulate_column (h, first + i);
  }
  for (long x = columns; x < columns + 2 * RUN; x++) {
    h->coarse[x] = 0;
    for (int bin = 0; bin < BINS; bin++)
      h->fine[x][bin] = 0;
  }
}

INLINE void
move_down (__global uchar16 *coarse, __global uchar16 *fine, size_t entering,
    size_t leaving)
{
  *coarse += COARSE_ENTRY (__constant, single, entering) -
      COARSE_ENTRY (__constant, single, leaving);
  COARSE_ENTRY (__global, fine, entering) += single[entering];
  COARSE_ENTRY (__global, fine, leaving) -= single[leaving];
}

INLINE void
move_columns_down (__global Histograms *h, int columns, int side, int y)
{
  __global const uchar *bottom = h->labels[y + side - 1],
                       *top = h->labels[y - 1];
  long x = 0;

  for (; x + RUN / 2 <= columns; x += RUN / 2) {
    __global uchar16 *coarse = &h->coarse[x], *fine = h->fine[x];

    IN_REGISTER (coarse);
    IN_REGISTER (fine);
    UNROLL
    for (long i = 0; i < RUN / 2; i++)
      move_down (coarse + i, fine + i * FINE_STRIDE, bottom[x + i], top[x + i]);
  }
  for (; x < columns; x++)
    move_down (&h->coarse[x], h->fine[x], bottom[x], top[x]);
}

INLINE int
zeros_in_column (__global const Histograms *h, long x)
{
  return IGNORE_ZERO ? ((__global const uchar *) h->fine[x])[1] : 0;
}

/* Also gives the set of bins that each run uses. */
INLINE void
find_coarse_bins (
    __global Histograms *h, Pass pass, int width, long side, uint *used)
{
  const uchar16 lanes =
      (uchar16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  ushort16 window = 0;
  int zeros = 0;

  UNROLL_4
  for (long x = 0; x < side - 1; x++) {
    window += widen (h->coarse[x]);
    zeros += zeros_in_column (h, x);
  }
  for (long first = 0; first < width; first += RUN) {
    ushort16 excesses[RUN];

    UNROLL
    for (long i = 0; i < RUN; i++) {
      long x = first + i;

      window += widen (h->coarse[x + side - 1]);
      zeros += zeros_in_column (h, x + side - 1);

      ushort16 rank =
          (ushort) (IGNORE_ZERO ? rank_among (pass, side * side, zeros)
                                : pass.rank);
      h->coarse_ranks[x].all = rank - window;
      excesses[i] = excess (window, rank);
      window -= widen (h->coarse[x]);
      zeros -= zeros_in_column (h, x);
    }

    /* Windows past the row's end should need no bin of their own. */
    uchar16 bins = find_bins (excesses);
    bins = lanes < (uchar) min (width - first, (long) RUN) ? bins : bins.s0;
    *(__global uchar16 *) &h->found[first] = bins;
    used[first / RUN] = set_of (bins);
  }
}

/* For each coarse bin: the sum of its fine histograms over all but the last
 * column of the window at @starts. It lags until a run uses the bin. */
typedef struct {
  ushort16 sums[BINS];
  int starts[BINS];
} Trail;

#define COLUMN(pointer, x) widen ((pointer)[(x) *FINE_STRIDE])

/* A bin's sum for the window at @first: afresh if that is less work. */
INLINE ushort16
catch_up (__global const Histograms *h, const Trail *trail, long bin,
    long first, long side)
{
  long start = trail->starts[bin];
  ushort16 sum = 0;

  if (2 * (first - start) >= side) {
    __global const uchar16 *left = &h->fine[first][bin];
    long count = side - 1;

    NO_UNROLL
    for (; count >= RUN; count -= RUN, left += RUN * FINE_STRIDE) {
      IN_REGISTER (left);
      UNROLL
      for (int i = 0; i < RUN; i++)
        sum += COLUMN (left, i);
    }
    NO_UNROLL
    for (; count > 0; count -= 2, left += 2 * FINE_STRIDE)
      sum += COLUMN (left, 0) + COLUMN (left, 1);
    return sum;
  }
  sum = trail->sums[bin];
  NO_UNROLL
  for (; start < first; start += RUN) {
    __global const uchar16 *left = &h->fine[start][bin],
                           *right = left + (side - 1) * FINE_STRIDE;

    IN_REGISTER (left);
    IN_REGISTER (right);
    UNROLL
    for (int i = 0; i < RUN; i++)
      sum += COLUMN (right, i) - COLUMN (left, i);
  }
  return sum;
}

INLINE void
sum_fine_windows (
    __global Histograms *h, Trail *trail, uint used, long first, long side)
{
  while (used) {
    long bin = 31 - clz (used);
    __global const uchar16 *left = &h->fine[first][bin],
                           *right = left + (side - 1) * FINE_STRIDE;
    __global ushort16 *windows = h->fine_windows[bin];
    ushort16 sum = catch_up (h, trail, bin, first, side);

    IN_REGISTER (left);
    IN_REGISTER (right);
    IN_REGISTER (windows);
    windows[0] = sum += COLUMN (right, 0);
    UNROLL
    for (int i = 1; i < RUN; i++) {
      ushort16 change = COLUMN (right, i) - COLUMN (left, i - 1);

      IN_VECTOR_REGISTER (change);
      windows[i] = sum += change;
    }
    trail->sums[bin] = sum - COLUMN (left, RUN - 1);
    trail->starts[bin] = first + RUN;
    used ^= 1 << bin;
  }
}

INLINE void
find_fine_bins (__global Histograms *h, int width, long side, const uint *used)
{
  Trail trail;

  for (int bin = 0; bin < BINS; bin++)
    trail.starts[bin] = -SIDE;
  for (long first = 0; first < width; first += RUN) {
    __global uchar16 *found = (__global uchar16 *) &h->found[first];
    __global const ushort16 *windows = h->fine_windows[0];
    __global const Counts *ranks = &h->coarse_ranks[first];
    ushort16 excesses[RUN];

    sum_fine_windows (h, &trail, used[first / RUN], first, side);
    IN_REGISTER (windows);
    IN_REGISTER (ranks);
    UNROLL
    for (long i = 0; i < RUN; i++) {
      long x = first + i, coarse = h->found[x];
      ushort16 window = windows[coarse * RUN + i], rank = ranks[i].bins[coarse];

      if (one_SIZE > 1)
        h->fine_ranks[x].all = rank - window;
      excesses[i] = excess (window, rank);
    }
    *found = *found << 4 | find_bins (excesses);
  }
}

/* Finds the labels for output row @y. Rows must come in order, from 0. */
INLINE void
search_row (__global Histograms *h, Pass pass, int width, int y)
{
  int side = 2 * pass.radius + 1;
  uint used[SIDE / RUN];

  if (y == 0)
    start_columns (h, width + side - 1, side);
  else
    move_columns_down (h, width + side - 1, side, y);
  find_coarse_bins (h, pass, width, side, used);
  find_fine_bins (h, width, side, used);
}

/* The rank that window @x wants among its samples with the label found. */
INLINE int
rank_within_label (__global const Histograms *h, long x)
{
  return h->fine_ranks[x].bins[h->found[x] % BINS];
}
