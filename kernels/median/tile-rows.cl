/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows tile-keys.cl, and keys.cl under the prefix "wide". Moves whole rows
 * of a tile for a CPU: as vectors where a component's samples are adjacent. */

/* A tile's rows are too short for the processor to foresee the next. */
#define ROWS_AHEAD 8

typedef struct __attribute__ ((packed, aligned (one_SIZE))) {
  wide_bits keys;
} UnalignedKeys;

/* Reads row @y of the tile's input. */
INLINE void
load_row (Tile tile, Pass pass, int y, __global Key *keys)
{
  int columns = tile.width + 2 * pass.radius;
  int before = max (pass.radius - tile.left, 0);
  int end = min (columns, tile.row_length - tile.left + pass.radius);
  __global const uchar *from =
      clamped_row (tile.picture, tile.top + y - pass.radius) +
      column_offset (tile, pass, -pass.radius);
  int x = before;

  for (; pass.grid.spacing == 1 && x + wide_LANES <= end; x += wide_LANES) {
    PREFETCH (from + ROWS_AHEAD * (long) tile.picture.in_stride);
    ((__global UnalignedKeys *) (keys + x))->keys =
        wide_to_key (wide_load (from));
    from += sizeof (wide_vector);
  }
  UNROLL_4
  for (long i = x; i < end; i++, from += (long) pass.grid.spacing * one_SIZE)
    keys[i] = one_to_key (one_load (from));

  Key first = keys[before], last = keys[end - 1];
  for (x = 0; x < before; x++)
    keys[x] = first;
  for (x = end; x < columns; x++)
    keys[x] = last;
}

/* Writes row @y of a filtered tile's output. */
INLINE void
store_row (Tile tile, Pass pass, int y, __global const Key *keys)
{
  int offset = column_offset (tile, pass, 0), x = 0;
  __global const uchar *centres =
      clamped_row (tile.picture, tile.top + y) + offset;
  __global uchar *to =
      tile.picture.out + (tile.top + y) * tile.picture.out_stride + offset;

  for (; pass.grid.spacing == 1 && x + wide_LANES <= tile.width;
       x += wide_LANES) {
    wide_vector result =
        wide_from_key (((__global const UnalignedKeys *) (keys + x))->keys);

    if (pass.threshold >= 0) {
      result = wide_apply_threshold (
          result, wide_load (centres + x * one_SIZE), pass.threshold);
    }
    wide_store (to + x * one_SIZE, result);
  }
  if (pass.threshold >= 0) {
    for (; x < tile.width; x++)
      store_key (tile, pass, x, y, keys[x]);
    return;
  }
  UNROLL_4
  for (long i = x; i < tile.width; i++)
    one_store (to + i * pass.grid.spacing * one_SIZE, one_from_key (keys[i]));
}

INLINE void
copy_tile (Tile tile, Pass pass)
{
  for (int y = 0; y < tile.height && !pass.grid.keeps_output; y++) {
    for (int x = 0; x < tile.width; x++)
      store_key (tile, pass, x, y, 0);
  }
}
