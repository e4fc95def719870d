/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution for CPUs that skips zero weights, as that of sparse.cl does,
 * but keeps its inputs as bytes, so that a vector holds twice as many.
 *
 * Products are added up in 16 bits, over a series of taps whose weights are
 * small enough together that no input can overflow them. Then they go into
 * 32-bit sums. Signed inputs are raised by 128, and a series starts high enough
 * to stay positive; each filter has a correction for both.
 *
 * A tile is two or four vectors. Each is a row of 32 outputs, or several whole
 * rows of a narrow plane, where a row's right padding is the next one's left.
 * As x86 interleaves them, the front half of a vector is bytes 0 to 7 and 16 to
 * 23, and the back half is the rest. */

#define N_HALVES (2 * TIDL_MAX_VECTORS)
#define STRIP 16

/* The even and the odd outputs of half a vector. */
typedef struct {
  int8 even, odd;
} Half;

/* The sums of pairs of products must fit in 16 bits, with their sign. */
INLINE void
multiply_bytes (uint8 a, uint8 b, uint weights, ushort16 *front, ushort16 *back)
{
#if X86_AVX2
#define INTERLEAVE(i) \
  __builtin_shufflevector (as_char_32 (a), as_char_32 (b), FOUR_PAIRS (i), \
      FOUR_PAIRS (i + 4), FOUR_PAIRS (i + 16), FOUR_PAIRS (i + 20))
#define FOUR_PAIRS(i) i, i + 32, i + 1, i + 33, i + 2, i + 34, i + 3, i + 35
  char_32 all = as_char_32 ((uint8) weights);

  *front += as_ushort16 (__builtin_ia32_pmaddubsw256 (INTERLEAVE (0), all));
  *back += as_ushort16 (__builtin_ia32_pmaddubsw256 (INTERLEAVE (8), all));
#else
  short first = as_char4 (weights).x, second = as_char4 (weights).y;

  *front += as_ushort16 (CAST (short16, as_uchar16 (a.s0145)) * first +
      CAST (short16, as_uchar16 (b.s0145)) * second);
  *back += as_ushort16 (CAST (short16, as_uchar16 (a.s2367)) * first +
      CAST (short16, as_uchar16 (b.s2367)) * second);
#endif
}

/* The low bytes of the values. */
INLINE uint8
join_halves (short16 front, short16 back)
{
  front &= (short) UCHAR_MAX;
  back &= (short) UCHAR_MAX;
#if X86_AVX2
  return as_uint8 (__builtin_ia32_packuswb256 (front, back));
#else
  uint4 a = as_uint4 (CAST (uchar16, front));
  uint4 b = as_uint4 (CAST (uchar16, back));

  return (uint8) (a.lo, b.lo, a.hi, b.hi);
#endif
}

/* Fills a strip of the patch in one phase of every channel. A vector may run
 * into other rows, and into the tensor's margins. */
INLINE void
gather_byte_strip (
    __global uchar *heap, TidlArgs args, __global uchar *strip, int3 corner)
{
  const int stride = args.x.stride, depth = args.side.channels / stride;
  const short16 columns = LANES_16 * (short) stride;
  const uchar16 inside = as_uchar16 (CAST (char16,
      (columns >= (short) clamp (-corner.x, 0, SHRT_MAX)) &
          (columns < (short) clamp (args.in.width - corner.x, 0, SHRT_MAX))));
  const uchar16 sign = (uchar) SIGN_OF (args.in);
  const bool is_near = corner.x > -STRIP * stride && corner.x < args.in.width;
  const int height = args.side.height;
  const int first = clamp (-corner.y, 0, height);
  const int end =
      clamp (is_near ? args.in.height - corner.y : 0, first, height);

  for (int channel = 0; channel < depth; channel++) {
    __global uchar *to = strip + channel * stride * height * args.side.width;
    long from = args.in.offset + corner.x +
        ((long) (corner.z + channel) * args.in.height + corner.y + first) *
            args.in.width;
    int y = 0;

    NO_UNROLL
    for (; y < first; y++, to += args.side.width)
      UNALIGNED (uchar16, to) = sign;
    NO_UNROLL
    for (; y < end; y++, to += args.side.width, from += args.in.width) {
      uchar16 bytes = stride == 1
          ? UNALIGNED (uchar16, heap + from)
          : CAST (uchar16, as_ushort16 (UNALIGNED (short16, heap + from)));

      UNALIGNED (uchar16, to) = bytes & inside ^ sign;
    }
    NO_UNROLL
    for (; y < height; y++, to += args.side.width)
      UNALIGNED (uchar16, to) = sign;
  }
}

/* The last strip overlaps the one before. A row that is narrower than a strip
 * is overrun, but only into rows that are filled after it. */
INLINE void
gather_bytes (
    __global uchar *heap, TidlArgs args, __global uchar *patch, int3 corner)
{
  const int plane_size = args.side.height * args.side.width;

  for (int phase = 0; phase < args.x.stride; phase++) {
    for (int x = 0; x < args.side.width; x += STRIP) {
      int start = max (min (x, args.side.width - STRIP), 0);

      gather_byte_strip (heap, args, patch + phase * plane_size + start,
          corner + (int3) (phase + start * args.x.stride, 0, 0));
    }
  }
  for (int x = 0; x < TIDL_VECTOR_BYTES; x += sizeof (uchar16))
    UNALIGNED (uchar16, patch + args.side.channels * plane_size + x) =
        (uchar) SIGN_OF (args.in);
}

/* @words gets each two neighbours' sums as the halves of one number, and @odd
 * the second alone, from which the first follows. Both may wrap. Unless they
 * are volatile, a compiler keeps a second copy of them in memory. */
INLINE void
add_taps (__global const TidlByteEntry *entry,
    __global const TidlByteEntry *end, __global const uchar *patch,
    size_t pitch, int n_vectors, volatile uint8 *words, volatile uint8 *odd)
{
  while (entry < end) {
    const TidlSeries series = entry++->series;
    __global const uchar *base = patch + series.base;
    __global const TidlByteEntry *stop = entry + series.n_pairs;
    ushort16 totals[N_HALVES];

    UNROLL
    for (int i = 0; i < N_HALVES; i++)
      totals[i] = series.start;

      /* Rusticl panics at a hint before this kind of loop. */
#if CLANG_VECTORS
    NO_UNROLL
#endif
    do {
      __global const uchar *a = base + entry->pair.positions[0];
      __global const uchar *b = base + entry->pair.positions[1];

      UNROLL
      for (int i = 0; i < TIDL_MAX_VECTORS; i++) {
        if (i < n_vectors)
          multiply_bytes (as_uint8 (UNALIGNED (short16, a + i * pitch)),
              as_uint8 (UNALIGNED (short16, b + i * pitch)),
              entry->pair.weights, &totals[2 * i], &totals[2 * i + 1]);
      }
    } while (++entry < stop);

    UNROLL
    for (int i = 0; i < N_HALVES; i++) {
      if (i < 2 * n_vectors) {
        words[i] += as_uint8 (totals[i]);
        odd[i] += as_uint8 (totals[i]) >> 16;
      }
    }
  }
}

#define COPY_ENDS(type, to, from, count) \
  UNALIGNED (type, to) = ((const Unaligned_##type *) (from))->value; \
  UNALIGNED (type, (to) + (count) - sizeof (type)) = \
      ((const Unaligned_##type *) ((from) + (count) - sizeof (type)))->value

/* Stores as much of a tile of @size at @at as lies in the output. */
INLINE void
store_tile (
    __global uchar *heap, TidlView out, int3 at, int2 size, const uchar *from)
{
  const int width = min (size.x, out.width - at.x);
  __global uchar *to =
      heap + out.offset + (at.z * out.height + at.y) * out.width + at.x;

  NO_UNROLL
  for (int rows = min (size.y, out.height - at.y); rows > 0;
       rows--, from += size.x, to += out.width) {
    if (width >= 16) {
      COPY_ENDS (uchar16, to, from, width);
    } else if (width >= 8) {
      COPY_ENDS (uchar8, to, from, width);
    } else if (width >= 4) {
      COPY_ENDS (uchar4, to, from, width);
    } else if (width > 0) {
      to[0] = from[0];
      to[width / 2] = from[width / 2];
      to[width - 1] = from[width - 1];
    }
  }
}

/* The greatest int for each output of the tile that exists, and the least for
 * each that does not. */
INLINE void
find_ceilings (TidlArgs args, int2 at, Half *ceilings)
{
  const int8 front = (int8) (0, 2, 4, 6, 16, 18, 20, 22);
  const int width = args.tiling.tile_width, shift = 31 - clz (width);

  NO_UNROLL
  for (int i = 0; i < N_HALVES; i++) {
    int8 places = front + i / 2 * TIDL_VECTOR_BYTES + i % 2 * 8;
    int8 x = at.x + (places & (width - 1));
    int8 rows = at.y + (places >> shift) < args.y.length;

    ceilings[i].even = (rows & (x < args.x.length)) ^ INT_MIN;
    ceilings[i].odd = (rows & (x + 1 < args.x.length)) ^ INT_MIN;
  }
}

/* Gives the sums, with the least int for an output that does not exist. */
INLINE Half
read_half (uint8 words, uint8 odd, Half ceiling, Extremes *seen)
{
  Half sums = { as_int8 (words - (odd << 16)), as_int8 (odd) };

  seen->least = min (seen->least,
      min (max (sums.even, ~ceiling.even), max (sums.odd, ~ceiling.odd)));
  sums.even = min (sums.even, ceiling.even);
  sums.odd = min (sums.odd, ceiling.odd);
  seen->greatest = max (seen->greatest, max (sums.even, sums.odd));
  return sums;
}

INLINE short16
limit_values (short16 values, TidlScale scale)
{
  return LIMIT (short16, values, (short) scale.out_min, (short) scale.out_max);
}

INLINE short16
requantize_half (Half sums, Ramp ramp, TidlScale scale)
{
  return limit_values (
      as_short16 (as_uint8 (CLIMB (int8, sums.even, ramp, scale)) & USHRT_MAX |
          as_uint8 (CLIMB (int8, sums.odd, ramp, scale)) << 16),
      scale);
}

/* Max pooling of the same half of two vectors. The greatest sum gives the
 * greatest value. */
INLINE int8
pool_halves (Half first, Half second, int tile_width)
{
  int8 a = max (first.even, first.odd), b = max (second.even, second.odd);

  return tile_width == TIDL_VECTOR_BYTES
      ? max (a, b)
      : max ((int8) (a.lo, b.lo), (int8) (a.hi, b.hi));
}

INLINE void
filter_bytes (BUFFERS, TidlArgs args, TidlScale scale,
    __global const uchar *patch, int3 at, const Half *ceilings, Extremes *all)
{
  const int2 size = (int2) (args.tiling.tile_width, args.tiling.tile_height);
  const int n_vectors = size.x * size.y / TIDL_VECTOR_BYTES;
  const size_t pitch = size.x == TIDL_VECTOR_BYTES
      ? args.y.stride * args.side.width
      : TIDL_VECTOR_BYTES;
  const uint correction = CONSTANT (uint, args.tiling.corrections)[at.z];
  const Bias bias = prepare_bias (heap, constants, args, scale, at.z);
  const Ramp ramp = prepare_ramp (scale, bias);
  __global const TidlByteEntry *entries =
      CONSTANT (TidlByteEntry, args.weights);
  __global const int *starts = CONSTANT (int, args.taps) + at.z;
  uint8 words[N_HALVES], odd[N_HALVES], bytes[TIDL_MAX_VECTORS];
  Extremes seen = NO_EXTREMES;

  UNROLL
  for (int i = 0; i < N_HALVES; i++) {
    words[i] = correction + (correction << 16);
    odd[i] = correction;
  }
  if (n_vectors == TIDL_MAX_VECTORS)
    add_taps (entries + starts[0], entries + starts[1], patch, pitch,
        TIDL_MAX_VECTORS, words, odd);
  else
    add_taps (entries + starts[0], entries + starts[1], patch,
        TIDL_VECTOR_BYTES, TIDL_MAX_VECTORS / 2, words, odd);

#define READ_HALF(i) read_half (words[i], odd[i], ceilings[i], &seen)
  if (args.pooling == TIDL_POOL_NONE) {
    NO_UNROLL
    for (int i = 0; i < n_vectors; i++)
      bytes[i] = join_halves (requantize_half (READ_HALF (2 * i), ramp, scale),
          requantize_half (READ_HALF (2 * i + 1), ramp, scale));
  } else {
    NO_UNROLL
    for (int i = 0; i < 2 * n_vectors; i += 4) {
      int8 front = pool_halves (READ_HALF (i), READ_HALF (i + 2), size.x);
      int8 back = pool_halves (READ_HALF (i + 1), READ_HALF (i + 3), size.x);

      ((uchar16 *) bytes)[i / 4] = CAST (uchar16,
          limit_values (join_row (CLIMB (int8, front, ramp, scale),
                            CLIMB (int8, back, ramp, scale)),
              scale) &
              (short) UCHAR_MAX);
    }
  }

  int halves = args.pooling != TIDL_POOL_NONE;

  store_tile (heap, args.out, (int3) (at.xy >> halves, at.z), size >> halves,
      (const uchar *) bytes);
  /* A lane with no output is at or beyond what the others give. */
  all->least = min (all->least, ACTIVATE (int8, seen.least, bias));
  all->greatest = max (all->greatest, ACTIVATE (int8, seen.greatest, bias));
}

/* A work unit is a tile of one channel, and channels change fastest. A group is
 * one item. */
__kernel void
tidl_convolve_bytes (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const TidlTiling tiling = args.tiling;
  const int n_filters = args.out.channels / args.groups;
  const int depth = args.in.channels / args.groups;
  const int end = get_run_start (args.count, OWN_GROUP, 1);
  __global uchar *patch =
      heap + args.side.offset + get_group_id (0) * tiling.pitch;
  Extremes all = NO_EXTREMES;

  for (int unit = get_run_start (args.count, OWN_GROUP, 0); unit < end;) {
    int tile = unit / args.out.channels;
    int3 at = (int3) (tile % tiling.tiles_across * tiling.tile_width,
        tile / tiling.tiles_across * tiling.tile_height,
        unit % args.out.channels);
    int stop = min (unit + n_filters - at.z % n_filters, end);
    Half ceilings[N_HALVES];

    find_ceilings (args, at.xy, ceilings);
    gather_bytes (heap, args, patch,
        (int3) (args.x.origin + at.x * args.x.stride,
            args.y.origin + at.y * args.y.stride, at.z / n_filters * depth));
    for (; unit < stop; unit++, at.z++)
      filter_bytes (heap, constants, args, scale, patch, at, ceilings, &all);
  }
  report_extremes (STATE (args), fold_extremes (all), extremes);
}
