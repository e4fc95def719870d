/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies up to 16 rectangles of bytes into one memory. The second dimension of
 * the launch picks the rectangle, and its rows are cut into pieces.
 *
 * On a GPU a piece is an aligned vector of the output. Its source is read as
 * the two aligned vectors around it and shifted into place, so both sides are
 * coalesced at any offset. Only the ends of a row go byte by byte. On a CPU a
 * piece is a long run, or several short rows. */

typedef struct {
  __global const uchar *from;
  __global uchar *to;
  int from_stride;
  int to_stride;
  int row_bytes;
  int rows;
  uint pieces_per_row;
  int rows_per_piece;
} Part;

#if GPU_SCHEDULE
/* The 16 bytes that start @skip bytes into @low and go on in @high. */
INLINE uint4
realign (uint4 low, uint4 high, uint skip)
{
  uint8 words = (uint8) (low, high);
  uint bits = (skip & 3) * 8;

  if (skip & 8)
    words = words.s23456777;
  if (skip & 4)
    words = words.s12345677;
  return convert_uint4 (upsample (words.s1234, words.s0123) >> (ulong) bits);
}

INLINE void
copy_part (Part part)
{
  __global const uchar *from[PIECES_PER_ITEM];
  __global uchar *to[PIECES_PER_ITEM];
  int first[PIECES_PER_ITEM], end[PIECES_PER_ITEM];
  bool is_inner[PIECES_PER_ITEM];
  uint4 low[PIECES_PER_ITEM], high[PIECES_PER_ITEM];

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    uint index = (get_group_id (0) * PIECES_PER_ITEM + i) * get_local_size (0) +
        get_local_id (0);
    uint y = part.rows > 1 ? index / part.pieces_per_row : 0;
    uint column = index - y * part.pieces_per_row;
    bool inside = y < part.rows && column < part.pieces_per_row;
    __global uchar *row = part.to + (inside ? y * part.to_stride : 0);
    int x = inside ? column * PIECE_BYTES - (size_t) row % PIECE_BYTES : 0;

    from[i] = part.from + (inside ? (int) y * part.from_stride + x : 0);
    to[i] = row + x;
    first[i] = max (-x, 0);
    end[i] = inside ? min (part.row_bytes - x, PIECE_BYTES) : 0;

    int skip = (size_t) from[i] % PIECE_BYTES;
    __global const uint4 *vectors = (__global const uint4 *) (from[i] - skip);
#ifdef __ENDIAN_LITTLE__
    is_inner[i] = inside && x >= skip &&
        x - skip + (skip ? 2 : 1) * PIECE_BYTES <= part.row_bytes;
#else
    is_inner[i] = false;
#endif
    low[i] = high[i] = 0;
    if (is_inner[i])
      low[i] = vectors[0];
    if (is_inner[i] && skip)
      high[i] = vectors[1];
  }

  UNROLL
  for (int i = 0; i < PIECES_PER_ITEM; i++) {
    if (is_inner[i]) {
      *(__global uint4 *) to[i] =
          realign (low[i], high[i], (size_t) from[i] % PIECE_BYTES);
    } else if (end[i] > 0) {
      uchar bytes[PIECE_BYTES];

      /* All loads come first, so that they wait for memory together. */
      UNROLL
      for (int n = 0; n < PIECE_BYTES; n++)
        bytes[n] = n >= first[i] && n < end[i] ? from[i][n] : 0;
      UNROLL
      for (int n = 0; n < PIECE_BYTES; n++) {
        if (n >= first[i] && n < end[i])
          to[i][n] = bytes[n];
      }
    }
  }
}
#else
typedef struct __attribute__ ((packed, aligned (1))) {
  uint8 words;
} Block;

INLINE void
copy_run (__global uchar *to, __global const uchar *from, int length,
    bool bypass_cache)
{
  const int block = sizeof (Block), last = length - block;

  if (last < 0) {
    for (int x = 0; x < length; x++)
      to[x] = from[x];
    return;
  }
  ((__global Block *) to)->words = ((__global const Block *) from)->words;
  for (int x = block - (size_t) to % block; x < last; x += block) {
    uint8 words = ((__global const Block *) (from + x))->words;

#if X86_AVX2
    if (bypass_cache) {
      __builtin_nontemporal_store (words, (__global uint8 *) (to + x));
      continue;
    }
#endif
    *(__global uint8 *) (to + x) = words;
  }
  ((__global Block *) (to + last))->words =
      ((__global const Block *) (from + last))->words;
}

INLINE void
copy_part (Part part)
{
  uint index = get_global_id (0);
  int x = index % part.pieces_per_row * PIECE_BYTES;
  long top = (long) (index / part.pieces_per_row) * part.rows_per_piece;
  long bottom = min (top + part.rows_per_piece, (long) part.rows);
  /* Such an output leaves the cache anyway, and need not be read into it. */
  bool is_large =
      part.row_bytes >= 1024 && (long) part.rows * part.row_bytes >= 6 << 20;

  for (long y = top; y < bottom; y++) {
    copy_run (part.to + y * part.to_stride + x,
        part.from + y * part.from_stride + x,
        min (part.row_bytes - x, PIECE_BYTES), is_large);
  }
#if X86_AVX2
  if (is_large)
    __builtin_ia32_sfence ();
#endif
}
#endif

/* A kernel cannot take an array of memories. */
/* clang-format off */
#define FOR_EACH_PART(F) \
  F (0) F (1) F (2) F (3) F (4) F (5) F (6) F (7) \
  F (8) F (9) F (10) F (11) F (12) F (13) F (14) F (15)
/* clang-format on */
#define DECLARE_MEMORY(n) , __global const uchar *from##n
#define DECLARE_SHAPE(n) , int8 shape##n
#define PICK_PART(n) \
  case n: \
    from = from##n; \
    shape = shape##n; \
    break;

/* A shape is the two offsets, and then the numbers of a Part in their order.
 * Between the pointers, their padding would pass the 1 KB of arguments that
 * every device takes. */
__kernel void
concat (__global uchar *out FOR_EACH_PART (DECLARE_MEMORY)
        FOR_EACH_PART (DECLARE_SHAPE))
{
  __global const uchar *from = from0;
  int8 shape = shape0;

  switch (get_group_id (1)) {
    FOR_EACH_PART (PICK_PART)
  }

  Part part = { from + shape.s0, out + shape.s1, shape.s2, shape.s3, shape.s4,
    shape.s5, shape.s6, shape.s7 };
  copy_part (part);
}
