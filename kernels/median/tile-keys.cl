/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows tile.cl, and keys.cl under the prefix "one" with one lane. Reads a
 * tile's input as keys, and writes its output from them. */

typedef one_bits Key;

/* The tile's sides may lie outside the picture. */
INLINE int
column_offset (Tile tile, Pass pass, int x)
{
  int column = min (max (tile.left + x, 0), tile.row_length - 1);

  return (tile.first + column * pass.grid.spacing) * one_SIZE;
}

INLINE Key
load_key (Tile tile, Pass pass, int x, int y)
{
  return one_to_key (
      one_load (clamped_row (tile.picture, tile.top + y - pass.radius) +
          column_offset (tile, pass, x - pass.radius)));
}

/* Writes output (@x, @y), for which @key is the result if it is filtered. */
INLINE void
store_key (Tile tile, Pass pass, int x, int y, Key key)
{
  int offset = (tile.first + (tile.left + x) * pass.grid.spacing) * one_SIZE;
  int row = tile.top + y;
  __global const uchar *centre =
      tile.picture.in + row * tile.picture.in_stride + offset;
  one_vector result = one_from_key (key);

  if (!tile.is_filtered) {
    if (pass.grid.keeps_output)
      return;
    result = one_load (centre);
  } else if (pass.threshold >= 0) {
    result = one_apply_threshold (result, one_load (centre), pass.threshold);
  }
  one_store (tile.picture.out + row * tile.picture.out_stride + offset, result);
}
