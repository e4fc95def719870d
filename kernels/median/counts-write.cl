/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows counts-bytes.cl or counts-ranks.cl. */

/* A work-item takes a column of one block of rows. */
__kernel void
write_tiles (WAVE_ARGUMENTS)
{
  Tile tile = FIND_TILE (wave.first_tile + get_global_id (1));
  __global const uchar *own = TILE_SCRATCH (get_global_id (1));
  __global const uint *picks = (__global const uint *) (own + wave.picks);
  int x = get_global_id (0) % tiling.width;
  int top = get_global_id (0) / tiling.width * BLOCK_ROWS;

  if (x >= tile.width)
    return;
  for (int y = top; y < min (top + BLOCK_ROWS, tile.height); y++) {
    Key key = tile.is_filtered
        ? find_key (own, wave, tile, pass, x, y, picks[y * tiling.width + x])
        : 0;

    store_key (tile, pass, x, y, key);
  }
}
