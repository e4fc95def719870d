/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Crops, mirrors and transposes planes whose samples stay as they are. A group
 * is the bytes of one pixel, or of one place of chroma, in a plane. A
 * work-group moves a square tile of TILE groups a side. */
#include "kernels/convert/abi.h"

#define FOR_EACH(i, count) \
  UNROLL \
  for (int i = 0; i < (count); i++)
#define SWAP_IF_TRANSPOSED(pair) (TRANSPOSES ? (pair).yx : (pair).xy)

typedef struct {
  TurnPlane plane[N_SLOTS];
} TurnPlanes;

/* A rectangle of the output, and the one of the input that it comes from. */
typedef struct {
  __global const uchar *from;
  int from_stride;
  __global uchar *to;
  int to_stride;
  int2 out_size;
} Tile;

/* Returns the input's corner of the part of @tile that has this @size and
 * starts at @at in the output. */
INLINE int2
find_source (Tile tile, int2 at, int2 size)
{
  int2 straight = SWAP_IF_TRANSPOSED (at);
  int2 mirrored = SWAP_IF_TRANSPOSED (tile.out_size - at - size);

  return (int2) (MIRRORS_X ? mirrored.x : straight.x,
      MIRRORS_Y ? mirrored.y : straight.y);
}

INLINE Tile
cut_tile (Tile tile, int bytes, int2 at, int2 size)
{
  int2 source = find_source (tile, at, size);

  tile.from += source.y * tile.from_stride + source.x * bytes;
  tile.to += at.y * tile.to_stride + at.x * bytes;
  tile.out_size = size;
  return tile;
}

#if GPU_SCHEDULE

/* The tile goes through local memory, so that both the loads and the stores of
 * neighbouring work-items are neighbouring words. An odd pitch spreads a column
 * over the banks. */
#define ROW_WORDS(bytes) (TILE * (bytes) / 4)
#define PITCH(bytes) (ROW_WORDS (bytes) | 1)
#define MOST_BYTES (FIRST_BYTES > SECOND_BYTES ? FIRST_BYTES : SECOND_BYTES)
#define LOADS_IN_FLIGHT 8

INLINE bool
is_in_words (__global const uchar *plane, int stride, int row_bytes)
{
  return IS_ALIGNED ((size_t) plane | stride | row_bytes, 4);
}

INLINE void
load_tile (Tile tile, int bytes, __local uint *words)
{
  int2 size = SWAP_IF_TRANSPOSED (tile.out_size);
  uint row_bytes = size.x * bytes, step = get_local_size (0);

  if (!is_in_words (tile.from, tile.from_stride, row_bytes)) {
    for (uint i = get_local_id (0); i < size.y * TILE * bytes; i += step) {
      uint y = i / (TILE * bytes), x = i % (TILE * bytes);

      if (x < row_bytes)
        ((__local uchar *) (words + y * PITCH (bytes)))[x] =
            tile.from[y * tile.from_stride + x];
    }
    return;
  }

  NO_UNROLL
  for (uint i = get_local_id (0); i < size.y * ROW_WORDS (bytes);
       i += LOADS_IN_FLIGHT * step) {
    uint loaded[LOADS_IN_FLIGHT];

    FOR_EACH (n, LOADS_IN_FLIGHT) {
      uint y = min ((i + n * step) / ROW_WORDS (bytes), (uint) size.y - 1);
      uint x = min ((i + n * step) % ROW_WORDS (bytes) * 4, row_bytes - 4);

      loaded[n] =
          *(__global const uint *) (tile.from + (y * tile.from_stride + x));
    }
    FOR_EACH (n, LOADS_IN_FLIGHT) {
      uint y = (i + n * step) / ROW_WORDS (bytes);

      if (y < TILE)
        words[y * PITCH (bytes) + (i + n * step) % ROW_WORDS (bytes)] =
            loaded[n];
    }
  }
}

/* Finds what becomes byte @x of the tile's row @y. */
INLINE __local const uchar *
find_byte (Tile tile, int bytes, __local const uint *words, uint x, uint y)
{
  int2 source = find_source (tile, (int2) (x / bytes, y), (int2) 1);

  return (__local const uchar *) (words + source.y * PITCH (bytes)) +
      source.x * bytes + x % bytes;
}

INLINE uint
collect_word (Tile tile, int bytes, __local const uint *words, uint x, uint y)
{
  const int piece = bytes % 4 == 0 ? 4 : 2 - bytes % 2;
  uint word = 0;

  FOR_EACH (n, 4) {
    __local const uchar *from = find_byte (tile, bytes, words, x + n, y);

    if (piece == 4 && n == 0)
      word = *(__local const uint *) from;
    else if (piece == 2 && n % 2 == 0)
      word += (uint) * (__local const ushort *) from << 8 * n;
    else if (piece == 1)
      word += (uint) *from << 8 * n;
  }
  return word;
}

INLINE void
store_tile (Tile tile, int bytes, __local const uint *words)
{
  uint row_bytes = tile.out_size.x * bytes, step = get_local_size (0);

  if (!is_in_words (tile.to, tile.to_stride, row_bytes)) {
    for (uint i = get_local_id (0); i < tile.out_size.y * TILE * bytes;
         i += step) {
      uint y = i / (TILE * bytes), x = i % (TILE * bytes);

      if (x < row_bytes)
        tile.to[y * tile.to_stride + x] = *find_byte (tile, bytes, words, x, y);
    }
    return;
  }

  /* A work-item keeps to a column of words, whose sources differ by a step. */
  uint across = min ((uint) ROW_WORDS (bytes), step), down = step / across;
  uint top = get_local_id (0) / across;

  NO_UNROLL
  for (uint x = get_local_id (0) % across * 4; top < down && x < row_bytes;
       x += across * 4) {
    UNROLL_4
    for (uint y = top; y < tile.out_size.y; y += down) {
      *(__global uint *) (tile.to + (y * tile.to_stride + x)) =
          collect_word (tile, bytes, words, x, y);
    }
  }
}

#else

/* Groups of 1, 2 and 4 bytes move in square blocks with rows of 16 bytes. */
#define UNALIGNED(type, address) \
  (((__global struct __attribute__ ((packed)) { type value; } *) (address)) \
          ->value)

INLINE uchar16
interleave (int bytes, uchar16 a, uchar16 b, bool high)
{
  uchar16 bytewise;
  ushort8 pairwise;
  uint4 wordwise;

  bytewise.even = high ? a.hi : a.lo;
  bytewise.odd = high ? b.hi : b.lo;
  pairwise.even = high ? as_ushort8 (a).hi : as_ushort8 (a).lo;
  pairwise.odd = high ? as_ushort8 (b).hi : as_ushort8 (b).lo;
  wordwise.even = high ? as_uint4 (a).hi : as_uint4 (a).lo;
  wordwise.odd = high ? as_uint4 (b).hi : as_uint4 (b).lo;
  if (bytes == 1)
    return bytewise;
  return bytes == 2 ? as_uchar16 (pairwise) : as_uchar16 (wordwise);
}

INLINE uchar16
reverse (int bytes, uchar16 x)
{
  if (bytes == 1)
    return x.sfedcba9876543210;
  return bytes == 2 ? x.sefcdab8967452301 : x.scdef89ab45670123;
}

/* Interleaving the two halves of the rows, once for each bit of their number,
 * transposes them. */
INLINE void
transpose_block (Tile block, int bytes)
{
  const int side = 16 / bytes;
  uchar16 rows[16], mixed[16];

  FOR_EACH (i, 16) {
    if (i < side) {
      rows[i] = UNALIGNED (uchar16,
          block.from + (MIRRORS_Y ? side - 1 - i : i) * block.from_stride);
    }
  }
  FOR_EACH (bit, 4) {
    FOR_EACH (i, 16) {
      if (1 << bit < side && i < side)
        mixed[i] = interleave (bytes, rows[i / 2], rows[(i + side) / 2], i % 2);
    }
    FOR_EACH (i, 16) {
      if (1 << bit < side && i < side)
        rows[i] = mixed[i];
    }
  }
  FOR_EACH (i, 16) {
    if (i < side) {
      UNALIGNED (uchar16,
          block.to + (MIRRORS_X ? side - 1 - i : i) * block.to_stride) =
          rows[i];
    }
  }
}

INLINE void
move_group (Tile group, int bytes)
{
  FOR_EACH (i, 16) {
    if (i % 4 == 0 && i + 4 <= bytes)
      UNALIGNED (uint, group.to + i) = UNALIGNED (uint, group.from + i);
  }
  if (bytes & 2)
    UNALIGNED (ushort, group.to + (bytes & ~3)) =
        UNALIGNED (ushort, group.from + (bytes & ~3));
  if (bytes & 1)
    group.to[bytes - 1] = group.from[bytes - 1];
}

/* Vectors that a compiler gathers are slower than the single moves. */
#if CLANG_VECTORS
#define ONE_BY_ONE _Pragma ("clang loop vectorize(disable) unroll_count(4)")
#else
#define ONE_BY_ONE
#endif

INLINE void
move_tile (Tile tile, int bytes)
{
  const bool in_blocks = bytes == 1 || bytes == 2 || bytes == 4;
  const int side = in_blocks ? 16 / bytes : 1;
  const int2 block_size = (int2) (side, TRANSPOSES ? side : 1);
  int2 whole = in_blocks ? tile.out_size & -block_size : (int2) 0;
  int step = TRANSPOSES ? (MIRRORS_Y ? -tile.from_stride : tile.from_stride)
                        : (MIRRORS_X ? -bytes : bytes);

  NO_UNROLL
  for (int y = 0; y < whole.y; y += block_size.y) {
    NO_UNROLL
    for (int x = 0; x < whole.x; x += side) {
      Tile block = cut_tile (tile, bytes, (int2) (x, y), block_size);
      uchar16 row = UNALIGNED (uchar16, block.from);

      if (TRANSPOSES)
        transpose_block (block, bytes);
      else
        UNALIGNED (uchar16, block.to) = MIRRORS_X ? reverse (bytes, row) : row;
    }
  }

  NO_UNROLL
  for (int y = 0; y < tile.out_size.y; y++) {
    int x = y < whole.y ? whole.x : 0;
    Tile group = cut_tile (tile, bytes, (int2) (x, y), (int2) 1);

    ONE_BY_ONE
    for (; x < tile.out_size.x; x++, group.from += step, group.to += bytes)
      move_group (group, bytes);
  }
}

OUT_OF_LINE void
move_tile_of_kind (Tile tile, bool is_second_kind)
{
  if (is_second_kind && SECOND_KIND)
    move_tile (tile, SECOND_BYTES);
  else
    move_tile (tile, FIRST_BYTES);
}

#endif

#define OF_PLANE(a, b, c, d) (p == 0 ? (a) : p == 1 ? (b) : p == 2 ? (c) : (d))
#define FIELD(name) \
  OF_PLANE (planes.plane[0].name, planes.plane[1].name, planes.plane[2].name, \
      planes.plane[3].name)

__kernel void
convert_turn (IN_PLANE (in0), IN_PLANE (in1), IN_PLANE (in2), IN_PLANE (in3),
    OUT_PLANE (out0), OUT_PLANE (out1), OUT_PLANE (out2), OUT_PLANE (out3),
    TurnPlanes planes)
{
  int group = get_group_id (0), p = 0;

  FOR_EACH (i, N_SLOTS - 1)
    p += group >= planes.plane[i + 1].first_tile;

  Tile tile = {
    OF_PLANE (ROW (in0, 0), ROW (in1, 0), ROW (in2, 0), ROW (in3, 0)),
    OF_PLANE (in0_stride, in1_stride, in2_stride, in3_stride),
    OF_PLANE (ROW (out0, 0), ROW (out1, 0), ROW (out2, 0), ROW (out3, 0)),
    OF_PLANE (out0_stride, out1_stride, out2_stride, out3_stride),
    (int2) (FIELD (width), FIELD (height)),
  };
  uint number = group - FIELD (first_tile), across = FIELD (tiles_across);
  int2 at = (int2) (number % across, number / across) * TILE;
  bool is_second_kind = SECOND_KIND >> p & 1;

  tile = cut_tile (tile, is_second_kind ? SECOND_BYTES : FIRST_BYTES, at,
      min (tile.out_size - at, TILE));
#if GPU_SCHEDULE
  __local uint words[TILE * PITCH (MOST_BYTES)];

  if (is_second_kind)
    load_tile (tile, SECOND_BYTES, words);
  else
    load_tile (tile, FIRST_BYTES, words);
  barrier (CLK_LOCAL_MEM_FENCE);
  if (is_second_kind)
    store_tile (tile, SECOND_BYTES, words);
  else
    store_tile (tile, FIRST_BYTES, words);
#else
  move_tile_of_kind (tile, is_second_kind);
#endif
}
