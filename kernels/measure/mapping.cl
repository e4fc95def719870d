/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels that map samples to samples share. */

/* Under ignore-zero a hole stays one, and no other sample becomes one. */
INLINE frame_vector
keep_holes (Tables tables, Floats before, frame_vector after)
{
  if (!tables.ignore_zero)
    return after;

  float zero = tables.zero;
#if frame_FLOAT
  float next = frame_SIZE == 2 ? 0x1p-14f : FLT_MIN;
#else
  float next = zero < one_max () ? zero + 1 : zero - 1;
#endif
  Floats values = TO_VALUES (after);

  values = values == zero ? (Floats) next : values;
  return FROM_VALUES (before == zero ? (Floats) zero : values);
}

#define CAN_SHUFFLE (X86_AVX2 && frame_SIZE == 1 && !frame_SIGNED)

#if CAN_SHUFFLE
#define PIECE(i) convert_uchar16 (LANE_NUMBERS + 16 * (i))

/* Each of @steps is the difference between two pieces of a table. A shuffle
 * gives zero for a negative index, so they add up to the wanted entry. */
INLINE char_32
shuffle_bytes (const char_32 *steps, char_32 samples)
{
  char_32 index = samples & (char) 127, low = 0, high = 0;

  UNROLL
  for (int i = 0; i < 8; i++, index -= (char) 16) {
    low ^= __builtin_ia32_pshufb256 (steps[i], index);
    high ^= __builtin_ia32_pshufb256 (steps[8 + i], index);
  }
  return samples < (char) 0 ? high : low;
}

/* Maps 32 bytes at once through @table, whose piece i is what PIECE (i)
 * becomes. Returns the samples of each row that are done. */
OUT_OF_LINE int
shuffle_rows (__global const uchar *from, int from_stride, __global uchar *to,
    int to_stride, Block block, const uchar16 *table, char16 is_kept)
{
  typedef union __attribute__ ((packed)) {
    char_32 bytes;
    long first;
  } Unaligned;
  char_32 steps[16], keeps, result = 0;
  /* No samples match both of these. */
  char_32 last = 0;
  long last_first = 1;

  keeps.lo = keeps.hi = is_kept;
  for (int i = 0; i < 16; i++) {
    steps[i].lo = steps[i].hi =
        as_char16 (i % 8 ? table[i] ^ table[i - 1] : table[i]);
  }
  from += block.top * from_stride;
  to += block.top * to_stride;
  for (int y = block.top; y < block.bottom; y++) {
    for (long x = 0; x + 32 <= block.right; x += 32) {
      __global const Unaligned *place = (__global const Unaligned *) (from + x);
      char_32 samples = place->bytes;

      /* A flat area repeats the last result. The first test uses only units
       * that are idle otherwise. */
      if (!SELDOM (place->first == last_first &&
              __builtin_ia32_pmovmskb256 (samples != last) == 0)) {
        last = samples;
        last_first = place->first;
        result = keeps ? samples : shuffle_bytes (steps, samples);
      }
      ((__global Unaligned *) (to + x))->bytes = result;
    }
    from += from_stride;
    to += to_stride;
  }
  return block.right & -32;
}
#endif
