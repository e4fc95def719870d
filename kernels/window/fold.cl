/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a filter's arithmetic, and takes OUTPUTS stacked windows through it.
 * Each row is read once for all of them. The schedule defines the rest. */

typedef struct Windows Windows;

/* In these two, @y counts rows from the centre of the first window. */
INLINE void read_row (Row *row, const Windows *windows, int y, Filter filter);
INLINE Lanes read_centre (
    const Windows *windows, int channel, int y, Filter filter);

INLINE void
fold (const Windows *windows, Filter filter, Lanes results[OUTPUTS][CHANNELS])
{
  const int radius = RADIUS_Y (filter);
  Sum sums[OUTPUTS];

  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    Lanes centres[CHANNELS];

    UNROLL
    for (int c = 0; c < CHANNELS; c++)
      centres[c] = read_centre (windows, c, i, filter);
    sums[i] = start (centres, filter);
  }

  UNROLL_DOWN
  for (int y = -radius; y < radius + OUTPUTS; y++) {
    Row row;

    read_row (&row, windows, y, filter);
    UNROLL
    for (int i = 0; i < OUTPUTS; i++) {
      if (y - i < -radius || y - i > radius)
        continue;
#if DOWN
      add_row (&sums[i], &row, y - i, filter);
#else
      sums[i] = across (&row, filter);
#endif
    }
  }

  UNROLL
  for (int i = 0; i < OUTPUTS * CHANNELS; i++) {
#if FINISH
    results[i / CHANNELS][i % CHANNELS] =
        finish (&sums[i / CHANNELS], i % CHANNELS, filter);
#else
    results[i][0] = sums[i];
#endif
  }
}
