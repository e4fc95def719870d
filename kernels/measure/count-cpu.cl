/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts a band in one work-item. */

/* Neighbours go to different copies of a small table, since an addition to a
 * counter waits for the one before. The gap makes room for NO_BIN. */
#define COPIES 8
#define GAP 8

#if LOCAL_BINS
typedef uint *Bins;
#define COUNT(copy, bin) \
  bins[(copy) * (LOCAL_BINS + GAP) + GAP + (long) (bin)]++
#else
typedef __global uint *Bins;
#define COUNT(copy, bin) \
  if ((bin) != NO_BIN) \
  bins[bin]++
#endif

INLINE void
count_run (
    Sorter *s, __global const uchar *from, long pitch, int length, Bins bins)
{
  for (; length >= COPIES; length -= COPIES, from += COPIES * pitch) {
    UNROLL
    for (int i = 0; i < COPIES; i++) {
      int bin = sort_sample (s, one_load (from + i * pitch));

      COUNT (i, bin);
    }
  }
  NO_UNROLL
  for (int i = 0; i < length; i++) {
    int bin = sort_sample (s, one_load (from + i * pitch));

    COUNT (i, bin);
  }
}

#if IS_PLAIN && frame_SIZE == 1
#define LINE_WORDS 8

typedef struct __attribute__ ((packed)) {
  ulong words[LINE_WORDS];
} Line;

/* A count is a load and a store, so the samples are loaded eight at once. A
 * line of equal ones is one count. Returns the samples that are done. */
INLINE int
count_lines (__global const uchar *from, int length, Bins bins)
{
  for (long i = 0; i < length / (int) sizeof (Line); i++) {
    __global const Line *line = (__global const Line *) from + i;
    ulong first = line->words[0];

    if (SELDOM (first == line->words[LINE_WORDS - 1])) {
      ulong differences = first ^ rotate (first, 8UL);

      UNROLL
      for (int w = 1; w < LINE_WORDS - 1; w++)
        differences |= first ^ line->words[w];
      if (!differences) {
        bins[GAP + to_key ((one_scalar) first)] += sizeof (Line);
        continue;
      }
    }
    UNROLL
    for (int w = 0; w < LINE_WORDS; w++) {
      ulong word = line->words[w];

      UNROLL
      for (int copy = 0; copy < COPIES; copy++)
        COUNT (copy, to_key ((one_scalar) (word >> 8 * copy)));
    }
  }
  return length & -(int) sizeof (Line);
}
#else
#define count_lines(from, length, bins) 0
#endif

OUT_OF_LINE void
count_band (const Sorter *sorter, __global const uchar *channel, int4 band,
    const Grid *given_grid, __global uint *table, __global Totals *totals)
{
  Sorter s = *sorter;
  Grid grid = *given_grid;
  int inside = max (min (band.s2, grid.width) - band.s0, 0);
#if LOCAL_BINS
  uint bins[COPIES * (LOCAL_BINS + GAP)] = { 0 };
#else
  Bins bins = table;
#endif

  for (int y = band.s1; y < band.s3; y++) {
    __global const uchar *row = channel + mirror (y, grid.height) * grid.stride;
    int done = grid.pitch == 1 ? count_lines (row + band.s0, inside, bins) : 0;

    count_run (&s, row + (band.s0 + done) * grid.pitch, grid.pitch,
        inside - done, bins);
    for (int x = band.s0 + inside; x < band.s2; x++)
      count_run (&s, row + mirror (x, grid.width) * grid.pitch, 0, 1, bins);
  }

  for (int bin = 0; LOCAL_BINS && bin < s.tables.n_bins; bin++) {
    uint count = 0;

    for (int i = 0; i < COPIES; i++)
      count += bins[i * (LOCAL_BINS + GAP) + GAP + bin];
    add_count (table, s.tables, bin, count);
  }
  if (HAS_TOTALS)
    ADD_TOTALS (totals, s);
}
