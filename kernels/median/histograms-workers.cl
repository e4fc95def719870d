/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a definition of Scratch and filter_tile(). Each work-item has its own
 * scratch, and takes tiles until there are none left. */

typedef char ScratchFits[sizeof (Scratch) <= WORKER_BYTES ? 1 : -1];

OUT_OF_LINE void
take_tile (__global Scratch *own, const Tile *tile, const Pass *pass)
{
  if (tile->is_filtered)
    filter_tile (own, *tile, *pass);
  else
    copy_tile (*tile, *pass);
}

__kernel void
filter_tiles (TILE_ARGUMENTS)
{
  __global Scratch *own =
      (__global Scratch *) (scratch + get_global_id (0) * WORKER_BYTES);

  for (int i = get_global_id (0); i < tiling.count; i += get_global_size (0)) {
    Tile tile = FIND_TILE (i);

    take_tile (own, &tile, &pass);
  }
}
