/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A window filter on a CPU. It follows fold.cl and lines.cl. A ring holds the
 * lines of OUTPUTS stacked windows; for a separable filter, it holds what
 * across() made of them. */

#define RING_ROWS (2 * REACH_Y + OUTPUTS)
#define RING_HALO (ACROSS ? 0 : HALO)
#define RING_LINE (ACROSS ? STRIP : LINE)
#define CACHE_LINE 64

struct Windows {
  /* The ring's lines, from the top of the first window. */
  const Lane *rows[RING_ROWS];
  long x;
};

INLINE Lanes
channel_at (const Row *row, int channel, int dx)
{
  return LANES_AT (row->centre + channel * RING_LINE + dx * SPACING);
}

INLINE void
read_row (Row *row, const Windows *windows, int y, Filter filter)
{
  row->centre = windows->rows[y + RADIUS_Y (filter)] + RING_HALO + windows->x;
}

INLINE Lanes
read_centre (const Windows *windows, int channel, int y, Filter filter)
{
  Row row;

  read_row (&row, windows, y, filter);
  return channel_at (&row, channel, 0);
}

/* Puts the picture's row @y into a place of the ring. */
INLINE void
enter_row (Lane *place, Lane *line, const Picture *pictures, Strip strip, int y,
    Pass pass, Filter filter)
{
  NO_UNROLL
  for (int c = 0; c < CHANNELS; c++) {
    stage_row (ACROSS ? line : place + c * RING_LINE,
        clamped_row (pictures[c], y), strip.first, strip.end,
        pass.grid.row_samples);
  }
#if ACROSS
  NO_UNROLL
  for (long x = 0; x < strip.end - strip.first; x += LANES) {
    const Row row = { line + HALO + x };

    LANES_AT (place + x) = across (&row, filter);
  }
#endif
}

/* Filters OUTPUTS rows from row @y on, and asks the cache for the next ones. */
INLINE void
sweep (Windows *windows, Result results[OUTPUTS][CHANNELS][STRIP],
    Picture picture, Strip strip, int y, Filter filter)
{
  __global const uchar *next_in =
      clamped_row (picture, y + OUTPUTS + RADIUS_Y (filter)) +
      strip.first * COLUMN_BYTES;
  __global const uchar *next_out =
      picture.out + y * picture.out_stride + strip.first * COLUMN_BYTES;

  NO_UNROLL
  for (long x = 0; x < strip.end - strip.first; x += LANES) {
    Lanes found[OUTPUTS][CHANNELS];

    if (x * COLUMN_BYTES % CACHE_LINE == 0) {
      UNROLL
      for (long i = 0; i < OUTPUTS; i++) {
        PREFETCH (next_in + i * picture.in_stride + x * COLUMN_BYTES);
        PREFETCH (next_out + i * picture.out_stride + x * COLUMN_BYTES);
      }
    }
    windows->x = x;
    fold (windows, filter, found);
    UNROLL
    for (int i = 0; i < OUTPUTS * CHANNELS; i++) {
      RESULTS_AT (results[i / CHANNELS][i % CHANNELS] + x) = sample_to_bits (
          sample_encode (from_lanes (found[i / CHANNELS][i % CHANNELS])));
    }
  }
}

OUT_OF_LINE void
filter_strip (const Picture *pictures, const Pass *in_pass,
    const Strip *in_strip, __constant uchar *numbers)
{
  const Pass pass = *in_pass;
  const Strip strip = *in_strip;
  const Filter filter = { numbers, pass.radius_x, pass.radius_y,
    pass.is_chroma };
  const int radius = RADIUS_Y (filter), n_rows = 2 * radius + OUTPUTS;
  const bool only_copies = CHANNELS == 1 && pictures[0].filtered == 0;
  Lane ring[RING_ROWS][CHANNELS * RING_LINE]
      __attribute__ ((aligned (CACHE_LINE))) = { { 0 } };
  Lane line[ACROSS ? LINE : 1] __attribute__ ((aligned (CACHE_LINE))) = { 0 };
  Result results[OUTPUTS][CHANNELS][STRIP]
      __attribute__ ((aligned (CACHE_LINE))) = { { { 0 } } };
  sample_mask filtered[CHANNELS][4];
  int entering = strip.top - radius, oldest = 0;

  NO_UNROLL
  for (int c = 0; c < CHANNELS; c++)
    find_filtered (filtered[c], pass.grid, pictures[c], strip.first);

  NO_UNROLL
  for (int y = strip.top; y < strip.bottom; y += OUTPUTS) {
    if (!only_copies) {
      Windows windows;

      NO_UNROLL
      for (; entering < y + radius + OUTPUTS; entering++) {
        enter_row (ring[oldest], line, pictures, strip, entering, pass, filter);
        oldest = oldest + 1 == n_rows ? 0 : oldest + 1;
      }
      for (int i = 0; i < n_rows; i++)
        windows.rows[i] =
            ring[oldest + i < n_rows ? oldest + i : oldest + i - n_rows];
      sweep (&windows, results, pictures[0], strip, y, filter);
    }

    NO_UNROLL
    for (int i = 0; i < min (OUTPUTS, strip.bottom - y) * CHANNELS; i++) {
      const Picture picture = pictures[i % CHANNELS];
      int row = y + i / CHANNELS, left = strip.first * COLUMN_BYTES;

      write_row (results[i / CHANNELS][i % CHANNELS],
          picture.in + row * picture.in_stride + left,
          picture.out + row * picture.out_stride + left,
          strip.end - strip.first, pass, picture.filtered != ALL_FILTERED,
          filtered[i % CHANNELS]);
    }
  }
}

__kernel void
window_filter (FILTER_ARGUMENTS)
{
  Picture pictures[CHANNELS];

  EACH_CHANNEL (FIND_CHANNEL)
  Strip strip = find_strip (pass.grid, pictures[0], band);
  if (strip.top < strip.bottom)
    filter_strip (pictures, &pass, &strip, numbers);
}
