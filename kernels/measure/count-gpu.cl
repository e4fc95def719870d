/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts a band in one group. */

#define ROWS_IN_FLIGHT 8
#define VECTORS_IN_FLIGHT 4
#define VECTOR_BYTES (LANES * frame_SIZE)

#if LOCAL_BINS
typedef __local uint *Bins;
#else
typedef __global uint *Bins;
#endif

typedef struct {
  Totals sums;
  uint bins[LOCAL_BINS ? LOCAL_BINS : 1];
} Tally;

/* A work-item adds equal samples that follow each other at once. On a flat
 * picture, all work-items would else queue for one counter. */
typedef struct {
  int bin;
  uint length;
} Streak;

INLINE void
extend (Streak *streak, int bin, uint count, Bins bins)
{
  if (bin != streak->bin) {
    if (streak->bin != NO_BIN)
      atomic_add (&bins[streak->bin], streak->length);
    *streak = (Streak){ bin, 0 };
  }
  streak->length += count;
}

INLINE void
count_column (Sorter *s, __global const uchar *column, Grid grid, int4 band,
    Streak *streak, Bins bins)
{
  int y = band.s1;

  for (; y + ROWS_IN_FLIGHT <= min (band.s3, grid.height);
       y += ROWS_IN_FLIGHT) {
    one_scalar samples[ROWS_IN_FLIGHT];

    UNROLL
    for (int i = 0; i < ROWS_IN_FLIGHT; i++)
      samples[i] = one_load (column + (y + i) * grid.stride);
    UNROLL
    for (int i = 0; i < ROWS_IN_FLIGHT; i++)
      extend (streak, sort_sample (s, samples[i]), 1, bins);
  }
  NO_UNROLL
  for (; y < band.s3; y++) {
    extend (streak,
        sort_sample (
            s, one_load (column + mirror (y, grid.height) * grid.stride)),
        1, bins);
  }
}

/* A GPU may merge the increments of one counter in local memory, but not other
 * additions, so there only a flat vector joins the streak. */
INLINE void
count_vector (Sorter *s, frame_lanes samples, Streak *streak, Bins bins)
{
  IntLanes sorted;

  UNROLL
  for (int i = 0; i < LANES; i++)
    sorted.lanes[i] = sort_sample (s, samples.lanes[i]);
  if (all (sorted.vector == sorted.lanes[0])) {
    extend (streak, sorted.lanes[0], LANES, bins);
    return;
  }
  UNROLL
  for (int i = 0; i < LANES; i++) {
    if (!LOCAL_BINS)
      extend (streak, sorted.lanes[i], 1, bins);
    else if (sorted.lanes[i] != NO_BIN)
      atomic_inc (&bins[sorted.lanes[i]]);
  }
}

/* The group shares the first @across aligned vectors of the band's rows. */
INLINE void
count_vectors (Sorter *s, __global const uchar *corner, Grid grid, int4 band,
    uint across, Streak *streak, Bins bins)
{
  uint step_x = GROUP_SIZE % across, step_y = GROUP_SIZE / across;
  int x = ITEM % across, y = band.s1 + ITEM / across;

  while (y < band.s3) {
    frame_vector vectors[VECTORS_IN_FLIGHT];
    int count = 0;

    UNROLL
    for (int i = 0; i < VECTORS_IN_FLIGHT; i++) {
      count += y < band.s3;
      vectors[i] = frame_load_aligned (
          corner + min (y, band.s3 - 1) * grid.stride + x * VECTOR_BYTES);
      x += step_x;
      y += step_y + (x >= across);
      x -= x >= across ? across : 0;
    }
    NO_UNROLL
    for (; count > 0; count--) {
      count_vector (s, (frame_lanes){ vectors[0] }, streak, bins);
      UNROLL
      for (int i = 1; i < VECTORS_IN_FLIGHT; i++)
        vectors[i - 1] = vectors[i];
    }
  }
}

INLINE void
count_band (Sorter *s, __global const uchar *channel, int4 band, Grid grid,
    __global uint *table, __global Totals *totals, __local Tally *tally)
{
  __global const uchar *corner = channel + band.s0 * frame_SIZE;
  bool has_vectors = grid.pitch == frame_SIZE && band.s3 <= grid.height &&
      IS_ALIGNED ((size_t) corner | grid.stride, VECTOR_BYTES);
  int across =
      has_vectors ? max (min (band.s2, grid.width) - band.s0, 0) / LANES : 0;
  Streak streak = { NO_BIN, 0 };
#if LOCAL_BINS
  Bins bins = tally->bins;
#else
  Bins bins = table;
#endif

  FOR_GROUP (bin, LOCAL_BINS) {
    bins[bin] = 0;
  }
  if (HAS_TOTALS && ITEM == 0)
    tally->sums = (Totals){ 0 };
  GROUP_BARRIER ();

  if (across > 0)
    count_vectors (s, corner, grid, band, across, &streak, bins);
  for (int x = band.s0 + across * LANES + ITEM; x < band.s2; x += GROUP_SIZE) {
    count_column (s, channel + mirror (x, grid.width) * grid.pitch, grid, band,
        &streak, bins);
  }
  extend (&streak, NO_BIN, 0, bins);
  if (HAS_TOTALS)
    ADD_TOTALS (&tally->sums, *s);
  GROUP_BARRIER ();

  FOR_GROUP (bin, LOCAL_BINS ? s->tables.n_bins : 0) {
    add_count (table, s->tables, bin, bins[bin]);
  }
  if (HAS_TOTALS && ITEM == 0) {
    Totals sums = tally->sums;
    Sorter all = { .min_key = ~sums.inverted_min_key,
      .max_key = sums.max_key,
      .count = sums.count,
      .zeros = sums.zeros,
      .sum = upsample (sums.sum[1], sums.sum[0]),
      .squares_low = upsample (sums.squares_low[1], sums.squares_low[0]),
      .squares_high = upsample (sums.squares_high[1], sums.squares_high[0]) };

    ADD_TOTALS (totals, all);
  }
}
