/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows histograms-vectors.cl. For a CPU: finds a rank in every window of a
 * tile of 8-bit labels, at a cost that does not depend on the radius (Perreault
 * and Hebert, 2007).
 *
 * Each column has a coarse histogram of the labels' high halves, and for each
 * coarse bin a fine one of the low halves. A move down changes two labels in a
 * column, and a window's histogram is a sum of columns'. The coarse ones are
 * cumulative: counter i says how many are below i, so one comparison finds a
 * rank's bin. The fine ones are plain, which makes a move two increments, and
 * only the one that a window searches is accumulated.
 *
 * A row is searched in runs of RUN windows, with no branch that depends on one
 * sample. SIDE is the most columns and rows of a tile's input. With
 * IGNORE_ZERO, the label 0 marks the zeros. */

/* Columns that count nothing: the first window starts from one, and the last
 * run may reach into others. BEFORE also keeps the rows of an array out of each
 * other's cache sets. */
#define BEFORE 4
#define COLUMNS (BEFORE + SIDE + 2 * RUN)

typedef union {
  ushort16 all;
  ushort bins[BINS];
} Counts;

typedef struct {
  /* For each window: its rank, less the samples below each coarse bin. */
  Counts coarse_ranks[COLUMNS] __attribute__ ((aligned (64)));
  /* The same for its fine bins. */
  Counts fine_ranks[COLUMNS];
  /* The fine histograms of a run's windows, for the bins that it uses. */
  ushort16 fine_windows[BINS][RUN];
  uchar16 coarse[COLUMNS];
  uchar16 fine[BINS][COLUMNS];
  /* The fine counters of the labels that enter and leave. */
  uint entering[RUN], leaving[RUN];
  /* A row's results. */
  uchar found[SIDE + RUN];
  uchar labels[SIDE][SIDE];
} Histograms;

#define COARSE(h) (&(h)->coarse[BEFORE])
#define FINE(h, bin) (&(h)->fine[bin][BEFORE])
#define WINDOWS_AT(address) (*(__global Windows *) (address))
#define RUN_AT(address) (*(__global uchar16 *) (address))

/* Stores where RUN @labels count, in bytes from their own column of bin 0. */
INLINE void
locate_counters (__global uint *places, uchar16 labels)
{
  uint16 wide = convert_uint16 (labels);

  *(__global uint16 *) places =
      wide + (wide >> 4) * (uint) ((COLUMNS - 1) * sizeof (uchar16));
}

/* Counts row @y, and with @drops takes out the row @side above it. @columns is
 * a whole number of runs. */
INLINE void
move_down (__global Histograms *h, long columns, int side, int y, bool drops)
{
  __global const uchar *bottom = h->labels[y],
                       *top = h->labels[drops ? y - side : y];

  NO_UNROLL
  for (long x = 0; x < columns; x += RUN) {
    __global uchar *counters = (__global uchar *) (FINE (h, 0) + x);
    __global const uint *entering = h->entering, *leaving = h->leaving;

    locate_counters (h->entering, RUN_AT (bottom + x));
    if (drops)
      locate_counters (h->leaving, RUN_AT (top + x));
    /* The last label is below no counter's bin. */
    count_coarse (COARSE (h) + x, RUN_AT (bottom + x),
        drops ? RUN_AT (top + x) : (uchar16) UCHAR_MAX);
    IN_REGISTER (counters);
    IN_REGISTER (entering);
    IN_REGISTER (leaving);
    UNROLL
    for (long i = 0; i < RUN; i++)
      (counters + i * sizeof (uchar16))[entering[i]]++;
    UNROLL
    for (long i = 0; drops && i < RUN; i++)
      (counters + i * sizeof (uchar16))[leaving[i]]--;
  }
}

INLINE void
start_columns (__global Histograms *h, int columns, int side)
{
  for (long x = -1; x < columns + RUN; x++)
    COARSE (h)[x] = 0;
  for (int bin = 0; bin < BINS; bin++) {
    for (long x = -1; x < columns + RUN; x++)
      FINE (h, bin)[x] = 0;
  }
  NO_UNROLL
  for (int y = 0; y < side; y++)
    move_down (h, columns, side, y, false);
}

INLINE int
zeros_in_column (__global const Histograms *h, long x)
{
  return IGNORE_ZERO ? *(__global const uchar *) (FINE (h, 0) + x) : 0;
}

/* Also gives the set of bins that each run uses. */
INLINE void
find_coarse_bins (
    __global Histograms *h, Pass pass, int width, long side, uint *used)
{
  const uchar16 lanes = (uchar16) (SIXTEEN_FROM (0));
  Slider slider = start_sliding (add_columns (COARSE (h) - 1, side));
  int zeros = 0;

  for (long x = 0; IGNORE_ZERO && x < side - 1; x++)
    zeros += zeros_in_column (h, x);
  for (long first = 0; first < width; first += RUN) {
    __global const uchar16 *left = COARSE (h) + first - 1, *right = left + side;
    Tests tests[STEPS];

    UNROLL
    for (long i = 0; i < RUN; i += ABREAST) {
      Windows counts = slide (&slider, right + i, left + i);
      WindowsView ranks;

      UNROLL
      for (long k = 0; k < ABREAST; k++) {
        long x = first + i + k;

        zeros += zeros_in_column (h, x + side - 1) - zeros_in_column (h, x - 1);
        ranks.each[k] =
            (ushort) (IGNORE_ZERO ? rank_among (pass, side * side, zeros)
                                  : pass.rank);
      }
      WINDOWS_AT (&h->coarse_ranks[first + i]) = ranks.all - counts;
      tests[i / ABREAST] = compare (counts, ranks.all);
    }

    /* Windows past the row's end should need no bin of their own. */
    uchar16 bins = count_reached (tests) - (uchar) 1;
    bins = lanes < (uchar) min (width - first, (long) RUN) ? bins : bins.s0;
    RUN_AT (&h->found[first]) = bins;
    used[first / RUN] = set_of (bins);
  }
}

/* For each coarse bin: its fine histogram of the window before @starts. It lags
 * until a run uses the bin. */
typedef struct {
  ushort16 sums[BINS];
  int starts[BINS];
} Trail;

/* A bin's sum for the window before @first: afresh if that is less work. */
INLINE ushort16
catch_up (__global const Histograms *h, const Trail *trail, long bin,
    long first, long side)
{
  long start = trail->starts[bin];
  Windows change = 0;

  if (start == first)
    return trail->sums[bin];
  if (2 * (first - start) >= side)
    return add_columns (FINE (h, bin) + first - 1, side);
  NO_UNROLL
  for (; start < first; start += RUN) {
    __global const uchar16 *left = FINE (h, bin) + start - 1,
                           *right = left + side;

    UNROLL
    for (int i = 0; i < RUN; i += ABREAST)
      change += load_columns (right + i) - load_columns (left + i);
  }
  return trail->sums[bin] + ADD_WINDOWS (change);
}

INLINE void
sum_fine_windows (
    __global Histograms *h, Trail *trail, uint used, long first, long side)
{
  while (used) {
    long bin = 31 - clz (used);
    __global const uchar16 *left = FINE (h, bin) + first - 1,
                           *right = left + side;
    __global ushort16 *windows = h->fine_windows[bin];
    Slider slider = start_sliding (catch_up (h, trail, bin, first, side));

    IN_REGISTER (left);
    IN_REGISTER (right);
    IN_REGISTER (windows);
    UNROLL
    for (int i = 0; i < RUN; i += ABREAST)
      WINDOWS_AT (windows + i) = slide (&slider, right + i, left + i);
    trail->sums[bin] = LAST_WINDOW (slider.counts);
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
    __global const ushort16 *windows = h->fine_windows[0];
    __global const Counts *coarse_ranks = &h->coarse_ranks[first];
    __global uchar *found = &h->found[first];
    Tests tests[STEPS];

    sum_fine_windows (h, &trail, used[first / RUN], first, side);
    IN_REGISTER (windows);
    IN_REGISTER (coarse_ranks);
    IN_REGISTER (found);
    UNROLL
    for (long i = 0; i < RUN; i += ABREAST) {
      WindowsView counts, ranks;

      UNROLL
      for (long k = i; k < i + ABREAST; k++) {
        counts.each[k - i] = windows[found[k] * (long) RUN + k];
        ranks.each[k - i] = coarse_ranks[k].bins[found[k]];
      }

      Windows up_to = accumulate (counts.all);
      if (one_SIZE > 1)
        WINDOWS_AT (&h->fine_ranks[first + i]) = ranks.all - up_to + counts.all;
      tests[i / ABREAST] = compare (up_to, ranks.all);
    }
    RUN_AT (found) = RUN_AT (found) << 4 | count_reached (tests);
  }
}

/* Finds the labels for output row @y. Rows must come in order, from 0. */
INLINE void
search_row (__global Histograms *h, Pass pass, int width, int y)
{
  int side = 2 * pass.radius + 1;
  int columns = (width + side - 1 + RUN - 1) & -RUN;
  uint used[SIDE / RUN];

  if (y == 0)
    start_columns (h, columns, side);
  else
    move_down (h, columns, side, y + side - 1, true);
  find_coarse_bins (h, pass, width, side, used);
  find_fine_bins (h, width, side, used);
}

/* Whole runs of columns are counted, so this comes before a tile is labelled.
 */
INLINE void
clear_last_runs (__global Histograms *h, int columns, int rows)
{
  for (int y = 0; y < rows; y++)
    RUN_AT (&h->labels[y][(columns - 1) & -RUN]) = 0;
}

/* The rank that window @x wants among its samples with the label found. */
INLINE int
rank_within_label (__global const Histograms *h, long x)
{
  return h->fine_ranks[x].bins[h->found[x] % BINS];
}
