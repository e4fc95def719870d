/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows histograms.cl. An 8-bit key is its own label. Each work-item has its
 * own scratch, and takes tiles until there are none left. */

typedef char ScratchFits[sizeof (Histograms) <= WORKER_BYTES ? 1 : -1];

__kernel void
filter_tiles (TILE_ARGUMENTS)
{
  __global Histograms *h =
      (__global Histograms *) (scratch + get_global_id (0) * WORKER_BYTES);

  for (int i = get_global_id (0); i < tiling.count; i += get_global_size (0)) {
    Tile tile = FIND_TILE (i);

    if (!tile.is_filtered) {
      copy_tile (tile, pass);
      continue;
    }
    for (int y = 0; y < tile.height + 2 * pass.radius; y++)
      load_row (tile, pass, y, h->labels[y]);
    for (int y = 0; y < tile.height; y++) {
      search_row (h, pass, tile.width, y);
      store_row (tile, pass, y, h->found);
    }
  }
}
