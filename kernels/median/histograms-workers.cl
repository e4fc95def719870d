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
  int me = get_global_id (0), workers = get_global_size (0);
  int spacing = pass.grid.spacing;
  /* A worker takes all the components of a place, which share their cache
   * lines, for as long as there is a place for every worker. */
  int whole_turns = tiling.count / (workers * spacing) * spacing;

  for (int turn = 0; turn * workers + me < tiling.count; turn++) {
    Tile tile = FIND_TILE (turn < whole_turns
            ? (turn / spacing * workers + me) * spacing + turn % spacing
            : turn * workers + me);

    take_tile (own, &tile, &pass);
  }
}
