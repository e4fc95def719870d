/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows histograms.cl. An 8-bit key is its own label. */

typedef Histograms Scratch;

INLINE void
filter_tile (__global Scratch *h, Tile tile, Pass pass)
{
  clear_last_runs (
      h, tile.width + 2 * pass.radius, tile.height + 2 * pass.radius);
  for (int y = 0; y < tile.height + 2 * pass.radius; y++)
    load_row (tile, pass, y, h->labels[y]);
  for (int y = 0; y < tile.height; y++) {
    search_row (h, pass, tile.width, y);
    store_row (tile, pass, y, h->found);
  }
}
