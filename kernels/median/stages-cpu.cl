/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the generated stages. A work-item walks down its band with one Key's
 * width at a time, so that what it carries stays in the nearest cache. */

#define WARM_UP_ROWS ((SIDE - 1 + OUTPUTS - 1) / OUTPUTS * OUTPUTS)

/* Filters the columns from @first to @end of the rows from @top to @bottom. */
OUT_OF_LINE void
filter_columns (const Picture *in_picture, const Pass *in_pass, int first,
    int end, int top, int bottom)
{
  const Picture picture = *in_picture;
  const Pass pass = *in_pass;
  Line lines[OUTPUTS] = { { 0 } };
  Key carried[N_CARRIED] = { (Key) 0 };
  KeyView found[OUTPUTS];
  sample_mask filtered[4];
  bool options = pass.threshold >= 0 || picture.filtered != ALL_FILTERED;
  long offset = first * sample_SIZE;

  find_filtered (filtered, pass.grid, picture, first);

  NO_UNROLL
  for (int y = top - WARM_UP_ROWS, move = 0; y < bottom; y += OUTPUTS, move++) {
    NO_UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      __global const uchar *later =
          clamped_row (picture, y + RADIUS + OUTPUTS + i) + offset;

      PREFETCH (later - HALO * sample_SIZE);
      PREFETCH (later);
      PREFETCH (later + (KEY_LANES + HALO - 1) * sample_SIZE);
      PREFETCH (picture.out + (long) (y + i) * picture.out_stride + offset);
      stage_row (lines[i], clamped_row (picture, y + RADIUS + i), first, end,
          pass.grid.row_samples);
    }
    merge_rows (carried, move, lines);
    if (y < top)
      continue;
    find_middles (carried, move, &found->key);

    NO_UNROLL
    for (int i = 0; i < min (OUTPUTS, bottom - y); i++) {
      Result results[KEY_LANES];

      UNROLL
      for (int j = 0; j < KEY_PARTS; j++) {
        RESULTS_AT (results + j * LANES) = sample_to_bits (
            sample_encode (sample_from_key (found[i].parts[j])));
      }
      write_row (results, picture.in + (y + i) * picture.in_stride + offset,
          picture.out + (y + i) * picture.out_stride + offset, end - first,
          pass, options, filtered);
    }
  }
}

__kernel void
median (IN_PLANE (in), OUT_PLANE (out), Pass pass, int band)
{
  Picture picture = FIND_PICTURE (pass.grid, get_global_id (2));
  Strip strip = find_strip (pass.grid, picture, band);

  for (int x = strip.first; x < strip.end && strip.top < strip.bottom;
       x += KEY_LANES) {
    filter_columns (&picture, &pass, x, min (x + KEY_LANES, strip.end),
        strip.top, strip.bottom);
  }
}
