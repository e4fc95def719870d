/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adds a grid's samples to tables of counts, which whoever reads them clears.
 * MODE says what is counted. LOCAL_BINS is the size of the table that a group
 * fills first, or 0 where that would be too large. */

#define HAS_TOTALS (MODE == COUNT_BINS || MODE == COUNT_RANGE)
/* Each key then has a bin, so zeros are dropped once and not at each sample. */
#define IS_PLAIN \
  (!frame_FLOAT && LOCAL_BINS && \
      (MODE == COUNT_LEVELS || \
          (MODE == COUNT_DIGITS && KEY_BITS == DIGIT_BITS)))
#define NO_BIN (-1)

/* What a work-item needs to sort samples, and what it has summed so far. */
typedef struct {
  Tables tables;
  Ruler ruler;
  uint prefixes[2];
  int shift;

  uint min_key;
  uint max_key;
  uint count;
  uint zeros;
  ulong sum;
  ulong squares_low;
  ulong squares_high;
} Sorter;

INLINE int
sort_sample (Sorter *s, one_scalar sample)
{
  uint key = to_key (sample);
  bool is_zero = key == ZERO_KEY (s->tables);

  if (IS_PLAIN)
    return key;
  if (!is_finite_key (key) || (is_zero && s->tables.ignore_zero))
    return NO_BIN;

  if (MODE == COUNT_DIGITS) {
    uint prefix = key >> s->shift >> DIGIT_BITS;
    int digit = key >> s->shift & (N_DIGITS - 1);

    if (prefix == s->prefixes[0])
      return digit;
    return prefix == s->prefixes[1] ? N_DIGITS + digit : NO_BIN;
  }
  if (MODE == COUNT_RANGE || (MODE == COUNT_BINS && !frame_FLOAT)) {
    s->min_key = min (s->min_key, key);
    s->max_key = max (s->max_key, key);
  }
  if (MODE == COUNT_RANGE)
    return NO_BIN;

#if frame_FLOAT
  uint distance = measure_distance (s->ruler, from_key (key));
  int bin = find_bin (s->ruler, distance, s->tables.n_bins);
  ulong square = (ulong) distance * distance;
#else
  uint distance = key;
  int bin = MODE == COUNT_BINS ? key * s->tables.n_bins >> KEY_BITS : key;
  ulong square = distance * distance;
#endif
  if (MODE == COUNT_BINS) {
    s->count++;
    s->zeros += is_zero;
    s->sum += distance;
    s->squares_low += (uint) square;
    s->squares_high += square >> 32;
  }
  return bin;
}

/* OpenCL 1.2 has no 64-bit atomics, so the carry is added on its own. */
#define ADD_WIDE(words, value) \
  do { \
    uint low = (value); \
    uint high = ((value) >> 32) + (atomic_add (&(words)[0], low) > ~low); \
\
    if (high) \
      atomic_add (&(words)[1], high); \
  } while (0)

/* A macro, because the totals are in local or in global memory. */
#define ADD_TOTALS(totals, s) \
  do { \
    if (MODE == COUNT_RANGE || !frame_FLOAT) { \
      atomic_max (&(totals)->inverted_min_key, ~(s).min_key); \
      atomic_max (&(totals)->max_key, (s).max_key); \
    } \
    if (MODE == COUNT_BINS && (s).count) { \
      atomic_add (&(totals)->count, (s).count); \
      if ((s).zeros) \
        atomic_add (&(totals)->zeros, (s).zeros); \
      ADD_WIDE ((totals)->sum, (s).sum); \
      ADD_WIDE ((totals)->squares_low, (s).squares_low); \
      if (frame_FLOAT) \
        ADD_WIDE ((totals)->squares_high, (s).squares_high); \
    } \
  } while (0)

INLINE void
add_count (__global uint *table, Tables tables, int bin, uint count)
{
  if (count && !(IS_PLAIN && tables.ignore_zero && bin == ZERO_KEY (tables)))
    atomic_add (&table[bin], count);
}

/* Tiles that reach past the picture see it mirrored about its last sample. */
INLINE int
mirror (int position, int length)
{
  if (position < length)
    return position;
  position %= max (2 * length - 2, 1);
  return position < length ? position : 2 * length - 2 - position;
}

#if GPU_SCHEDULE

#define ROWS_IN_FLIGHT 8

#if LOCAL_BINS
typedef __local uint *Bins;
#else
typedef __global uint *Bins;
#endif

/* A work-item goes down one column, and adds equal neighbours at once. On a
 * flat picture, all work-items would else queue for one counter. */
INLINE void
count_column (Sorter *s, __global const uchar *column, Grid grid, int top,
    int bottom, Bins bins)
{
  int last = NO_BIN, y = top;
  uint repeats = 0;

#define COUNT(bin) \
  if ((bin) != last) { \
    if (last != NO_BIN) \
      atomic_add (&bins[last], repeats); \
    last = (bin); \
    repeats = 0; \
  } \
  repeats++

  for (; y + ROWS_IN_FLIGHT <= min (bottom, grid.height); y += ROWS_IN_FLIGHT) {
    one_scalar samples[ROWS_IN_FLIGHT];

    UNROLL
    for (int i = 0; i < ROWS_IN_FLIGHT; i++)
      samples[i] = one_load (column + (y + i) * grid.stride);
    UNROLL
    for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
      int bin = sort_sample (s, samples[i]);

      COUNT (bin);
    }
  }
  for (; y < bottom; y++) {
    int bin = sort_sample (
        s, one_load (column + mirror (y, grid.height) * grid.stride));

    COUNT (bin);
  }
  COUNT (NO_BIN);
}

#else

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

    if (IS_PLAIN && grid.pitch == frame_SIZE)
      count_run (&s, row + band.s0 * frame_SIZE, frame_SIZE, inside, bins);
    else
      count_run (&s, row + band.s0 * grid.pitch, grid.pitch, inside, bins);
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

#endif

/* A group takes one of the @bands of a tile, and on a GPU one of its @columns.
 */
__kernel void
count (IN_GRID (in), Tables tables, int columns, int bands, int shift,
    __global uint *counts, __global Totals *totals,
    __global const Search *searches)
{
  uint rest = get_group_id (0);
  int z = rest % in_grid.count;
  int column = (rest /= in_grid.count) % columns;
  int band = (rest /= columns) % bands;
  int tile = rest / bands;

  int set = find_set (tables, in_grid, z);
  int rows = (tables.tile_height + bands - 1) / bands;
  int left = tile % tables.tiles * tables.tile_width;
  int tile_top = tile / tables.tiles * tables.tile_height;
  int top = tile_top + band * rows;
  int bottom = min (top + rows, tile_top + tables.tile_height);
  int part = (set * tables.tiles * tables.tiles + tile) * tables.parts +
      band % tables.parts;
  __global uint *table = counts + part * tables.n_bins;
  __global const uchar *channel = GRID_ROW (in, z, 0);
  Sorter s = { tables, .shift = shift, .min_key = UINT_MAX };

  if (MODE == COUNT_DIGITS) {
    s.prefixes[0] = searches[set].prefixes[0];
    s.prefixes[1] = searches[set].prefixes[1];
  } else if (MODE != COUNT_RANGE) {
    s.ruler = make_ruler (&totals[set], tables.n_bins);
  }

#if GPU_SCHEDULE
  __local Totals sums;
  int x = column * get_local_size (0) + get_local_id (0);
#if LOCAL_BINS
  __local uint bins[LOCAL_BINS];

  FOR_GROUP (bin, LOCAL_BINS) {
    bins[bin] = 0;
  }
#else
  Bins bins = table;
#endif
  if (HAS_TOTALS && get_local_id (0) == 0)
    sums = (Totals){ 0 };
  barrier (CLK_LOCAL_MEM_FENCE);

  if (x < tables.tile_width) {
    count_column (&s,
        channel + mirror (left + x, in_grid.width) * in_grid.pitch, in_grid,
        top, bottom, bins);
    if (HAS_TOTALS)
      ADD_TOTALS (&sums, s);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  FOR_GROUP (bin, LOCAL_BINS ? tables.n_bins : 0) {
    add_count (table, tables, bin, bins[bin]);
  }
  if (HAS_TOTALS && get_local_id (0) == 0) {
    s.min_key = ~sums.inverted_min_key;
    s.max_key = sums.max_key;
    s.count = sums.count;
    s.zeros = sums.zeros;
    s.sum = upsample (sums.sum[1], sums.sum[0]);
    s.squares_low = upsample (sums.squares_low[1], sums.squares_low[0]);
    s.squares_high = upsample (sums.squares_high[1], sums.squares_high[0]);
    ADD_TOTALS (&totals[set], s);
  }
#else
  count_band (&s, channel, (int4) (left, top, left + tables.tile_width, bottom),
      &in_grid, table, &totals[set]);
#endif
}

/* Moves the totals and then the counts of all sets into @results. */
__kernel void
collect (Tables tables, __global uint *counts, __global uint *totals,
    __global uint *results)
{
  int n_totals = tables.n_sets * (sizeof (Totals) / sizeof (uint));
  int n_counts = tables.n_sets * tables.n_bins;

  for (int i = get_global_id (0); i < n_totals; i += get_global_size (0)) {
    results[i] = totals[i];
    totals[i] = 0;
  }
  for (int i = get_global_id (0); i < n_counts; i += get_global_size (0)) {
    __global uint *count =
        counts + i + i / tables.n_bins * (tables.parts - 1) * tables.n_bins;
    uint sum = 0;

    for (int part = 0; part < tables.parts; part++) {
      sum += count[part * tables.n_bins];
      count[part * tables.n_bins] = 0;
    }
    results[n_totals + i] = sum;
  }
}
