/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packs a picture into a mask with one bit for each pixel. */

/* A sample is marked unless it lies from blank.s0 to blank.s1. */
INLINE uint
pack_lanes (frame_vector samples, int2 blank)
{
#if frame_FLOAT
  frame_mask marks = frame_to_bits (samples) << 1 != (frame_bits) 0;
#else
  frame_mask marks = samples < (frame_vector) ((frame_scalar) blank.s0) ||
      samples > (frame_vector) ((frame_scalar) blank.s1);
#endif
#if X86_AVX2
  return __builtin_ia32_pmovmskb128 (convert_char16 (marks));
#else
  IntLanes bits = { TO_INTS (marks) & (Ints) 1 << LANE_NUMBERS };
  uint word = 0;

  UNROLL
  for (int i = 0; i < LANES; i++)
    word |= bits.lanes[i];
  return word;
#endif
}

INLINE uint
pack_word (IN_GRID (in), int x, int y, int2 blank)
{
  int count = min (in_grid.width - x, WORD_BITS);
  uint word = 0;

  for (int z = 0; z < in_grid.count; z++) {
    __global const uchar *row =
        in + in_grid.offset + z * in_grid.inner_bytes + y * in_grid.stride;

    for (int i = 0; i < count; i += LANES)
      word |= pack_lanes (load_lanes (row, in_grid, x + i), blank) << i;
  }
  return word & UINT_MAX >> (WORD_BITS - count);
}

/* Marks the pixels at which any channel of one picture is marked. With @adds,
 * the marks that are there already stay. */
__kernel void
pack (IN_GRID (in), int2 blank, int adds, int words, __global uint *mask)
{
#if GPU_SCHEDULE
  uint top = get_global_id (0) / words, left = get_global_id (0) % words;
  int bottom = top + 1, right = left + 1;
#else
  int top = get_global_id (0) * CPU_BLOCK_ROWS, left = 0;
  int bottom = top + CPU_BLOCK_ROWS, right = words;
#endif

  for (int y = top; y < min (bottom, in_grid.height); y++) {
    int i = left;

#if !GPU_SCHEDULE
    if (in_grid.count == 1 && in_grid.pitch == frame_SIZE && !adds) {
      __global const uchar *from = in + in_grid.offset + y * in_grid.stride;

      for (; i < in_grid.width / WORD_BITS;
           i++, from += WORD_BITS * frame_SIZE) {
        mask[y * words + i] = pack_lanes (frame_load (from), blank) |
            pack_lanes (frame_load (from + LANES * frame_SIZE), blank) << LANES;
      }
    }
#endif
    for (; i < right; i++) {
      __global uint *word = &mask[y * words + i];

      *word =
          pack_word (in, in_grid, i * WORD_BITS, y, blank) | (adds ? *word : 0);
    }
  }
}
