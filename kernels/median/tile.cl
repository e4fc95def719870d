/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows pass.cl. The methods for large windows work on tiles: rectangles of
 * one component of one picture. A tile's input is its output with a margin of
 * one radius all round, so the window of output (x, y) starts at input (x, y).
 */

typedef struct {
  Picture picture;
  /* The component's first sample in a row, and how many it has there. */
  int first;
  int row_length;
  /* The outputs, counted in the component's samples. There may be none. */
  int left;
  int top;
  int width;
  int height;
  bool is_filtered;
} Tile;

#define TILE_ARGUMENTS \
  IN_PLANE (in), OUT_PLANE (out), Pass pass, Tiling tiling, \
      __global uchar *scratch

INLINE Tile
find_tile (
    IN_PLANE (in), OUT_PLANE (out), Pass pass, Tiling tiling, uint number)
{
  uint component = number / (tiling.across * tiling.down);
  Tile tile;

  tile.picture = FIND_PICTURE (pass.grid, component / pass.grid.spacing);
  tile.first = component % pass.grid.spacing;
  tile.row_length =
      (pass.grid.row_samples - tile.first + pass.grid.spacing - 1) /
      pass.grid.spacing;
  tile.left = number % tiling.across * tiling.width;
  tile.top = number / tiling.across % tiling.down * tiling.height;
  tile.width = min (tiling.width, tile.row_length - tile.left);
  tile.height = min (tiling.height, tile.picture.height - tile.top);
  tile.is_filtered = tile.picture.filtered >> tile.first % pass.grid.period & 1;
  if (tile.width <= 0 || tile.height <= 0) {
    tile.width = tile.height = 0;
    tile.is_filtered = false;
  }
  return tile;
}

#define FIND_TILE(number) \
  find_tile (in, in_offset, in_stride, out, out_offset, out_stride, pass, \
      tiling, number)
