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

/* The tile in @column and @row of the component whose first sample is @first.
 */
INLINE Tile
place_tile (
    Picture picture, Pass pass, Tiling tiling, uint first, int column, int row)
{
  Tile tile = { picture, first };

  tile.row_length =
      (pass.grid.row_samples - tile.first + pass.grid.spacing - 1) /
      pass.grid.spacing;
  tile.left = column * tiling.width;
  tile.top = row * tiling.height;
  tile.width = min (tiling.width, tile.row_length - tile.left);
  tile.height = min (tiling.height, picture.height - tile.top);
  tile.is_filtered = picture.filtered >> first % pass.grid.period & 1;
  if (tile.width <= 0 || tile.height <= 0) {
    tile.width = tile.height = 0;
    tile.is_filtered = false;
  }
  return tile;
}

/* The components of one place have consecutive numbers. */
INLINE Tile
find_tile (
    IN_PLANE (in), OUT_PLANE (out), Pass pass, Tiling tiling, uint number)
{
  uint place = number / pass.grid.spacing, row = place / tiling.across;

  return place_tile (FIND_PICTURE (pass.grid, row / tiling.down), pass, tiling,
      number % pass.grid.spacing, place % tiling.across, row % tiling.down);
}

#define FIND_TILE(number) \
  find_tile (in, in_offset, in_stride, out, out_offset, out_stride, pass, \
      tiling, number)
