/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows wave.cl and tile-keys.cl. An 8-bit key is its own label. */

/* A work-item takes BLOCK_ROWS rows of a column. */
__kernel void
label_tiles (WAVE_ARGUMENTS)
{
  Tile tile = FIND_TILE (wave.first_tile + get_global_id (1));
  __global ulong *labels = (__global ulong *) TILE_SCRATCH (get_global_id (1));
  ulong column = 0;
  int x = get_global_id (0) % wave.columns;
  int top = get_global_id (0) / wave.columns * BLOCK_ROWS;

  if (!tile.is_filtered || top >= tile.height + 2 * pass.radius)
    return;
  UNROLL
  for (int row = 0; row < BLOCK_ROWS; row++)
    column |= (ulong) load_key (tile, pass, x, top + row) << 8 * row;
  labels[get_global_id (0)] = column;
}

INLINE Key
find_key (__global const uchar *own, Wave wave, Tile tile, Pass pass, int x,
    int y, uint pick)
{
  return (Key) pick;
}
