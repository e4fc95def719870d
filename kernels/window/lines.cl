/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's schedule. A work-item walks down a strip of one band, and the lanes
 * of a vector run along its rows. Each row is copied once into a line, with its
 * borders, so the arithmetic needs no clamps.
 *
 * This follows vectors.cl and these definitions:
 *
 *   SPACING, HALO  samples to a neighbour, and to the side of a window
 *   Lane, Lanes    the scalar and the vector that a line holds
 *   to_lanes ()    makes Lanes of a sample_vector
 *   Pass           a struct whose member "grid" is the Grid
 *   apply_options (pass, filtered, result, centre, other)
 *                  returns what to write; @centre is the input, and @other is
 *                  for the lanes that are not @filtered */

#define LANES sample_LANES
/* A line holds a strip of up to STRIP samples, and a halo on each side. */
#define LINE (STRIP + (2 * HALO + LANES - 1) / LANES * LANES)

typedef struct __attribute__ ((packed)) {
  Lanes lanes;
} UnalignedLanes;

#define LANES_AT(address) (((UnalignedLanes *) (address))->lanes)

/* A work-item's columns from @first to @end of the rows from @top to @bottom.
 */
typedef struct {
  int first;
  int end;
  int top;
  int bottom;
} Strip;

/* The strips are of nearly equal width, in whole units of this many samples. */
#ifndef STRIP_UNIT
#define STRIP_UNIT LANES
#endif

INLINE Strip
find_strip (Grid grid, Picture picture, int band)
{
  int units = (grid.row_samples + STRIP_UNIT - 1) / STRIP_UNIT;
  int first = get_global_id (0) * units / get_global_size (0) * STRIP_UNIT;
  int end = (get_global_id (0) + 1) * units / get_global_size (0) * STRIP_UNIT;
  int top = get_global_id (1) * band;

  return (Strip){ first, min (end, grid.row_samples), top,
    min (top + band, picture.height) };
}

/* Fills @line with columns @first - HALO to @end + HALO of @row. */
INLINE void
stage_row (
    Lane *line, __global const uchar *row, int first, int end, int row_samples)
{
  int from = max (first - HALO, 0), to = min (end + HALO, row_samples);
  Lane *column = line + HALO - first;

  if (to - from >= LANES) {
#if INTERLEAVE == 1
    UNROLL_4
#endif
    for (long x = from; x < to - LANES; x += LANES)
      LANES_AT (column + x) = to_lanes (load_at (row, x));
    LANES_AT (column + to - LANES) = to_lanes (load_at (row, to - LANES));
  } else {
    LANES_AT (column + from) = to_lanes (load_some_at (row, from, to - from));
  }

  /* Each border sample comes from the edge itself. Intel's CPU compiler gets a
   * loop wrong that copies each from the one before it. */
  NO_UNROLL
  for (int x = from - 1; x >= first - HALO; x--)
    column[x] = column[(uint) (x + HALO) % SPACING];
  NO_UNROLL
  for (int x = to; x < end + HALO; x++)
    column[x] = column[to - SPACING + (int) ((uint) (x - to) % SPACING)];
}

/* A row of results waits in private memory, in the frame's own encoding. */
typedef UNSIGNED_OF (sample_SIZE) Result;
typedef struct __attribute__ ((packed)) {
  sample_bits bits;
} UnalignedResults;

#define RESULTS_AT(address) (((UnalignedResults *) (address))->bits)

INLINE sample_vector
load_result (const Result *results)
{
  return sample_decode (sample_from_bits (RESULTS_AT (results)));
}

/* Fills in the mask for each column modulo the period, from column @first. */
INLINE void
find_filtered (sample_mask filtered[4], Grid grid, Picture picture, int first)
{
  NO_UNROLL
  for (int i = 0; i < 4; i++)
    filtered[i] = filtered_lanes (grid, picture, first + i);
}

INLINE sample_vector
apply_options_at (__global const uchar *in, __global const uchar *out, long x,
    Pass pass, const sample_mask *filtered, sample_vector result)
{
  __global const uchar *other = pass.grid.keeps_output ? out : in;

  return apply_options (pass, filtered[SPACING == 3 ? (uint) x % 3 : x & 3],
      result, load_at (in, x), load_at (other, x));
}

/* Writes @width results to @out. @in is the same place in the input. */
INLINE void
write_row (const Result *results, __global const uchar *in, __global uchar *out,
    int width, Pass pass, bool options, const sample_mask *filtered)
{
  __global const uchar *other = pass.grid.keeps_output ? out : in;
  long last = width - LANES;

  if (width < LANES) {
    store_some_at (out, 0,
        apply_options (pass, filtered[0], load_result (results),
            load_some_at (in, 0, width), load_some_at (other, 0, width)),
        width);
  } else if (!options) {
#if INTERLEAVE == 1
    UNROLL_4
#endif
    for (long x = 0; x < last; x += LANES)
      store_at (out, x, load_result (results + x));
    store_at (out, last, load_result (results + last));
  } else {
    for (long next = 0; next < width; next += LANES) {
      long x = next < last ? next : last;

      store_at (out, x,
          apply_options_at (
              in, out, x, pass, filtered, load_result (results + x)));
    }
  }
}
