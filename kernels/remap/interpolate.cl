/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the input between its pixels. It follows locate.cl and these macros:
 *
 *   TAPS         pixels across the filter: 1, 2 or 4
 *   PERIOD       samples from one pixel to the next
 *   PIXEL_BYTES  the same in bytes
 *   CHANNELS     samples of a pixel that the pass reads and writes
 *   SPACING      samples from one of those to the next */

/* The taps before the pixel that a point lies in, and those after it. */
#define BEFORE ((TAPS - 1) / 2)
#define AFTER (TAPS - 1 - BEFORE)
/* Adding this to a float below 2^22 rounds it, and its low bits are then the
 * whole number. */
#define ROUNDER 0x1.8p23f
#define IS_PLAIN_UNSIGNED (!sample_FLOAT && !sample_SIGNED && !sample_QUANTIZED)

/* A row of taps is loaded as words where that is allowed: by a CPU at any
 * address, and by a GPU if pixels are aligned words. */
#if defined(__ENDIAN_LITTLE__) && !PORTABLE && \
    (!GPU_SCHEDULE || (PIXEL_BYTES % 4 == 0 && CHANNELS == PERIOD))
#define BY_WORDS 1
#define WORDS ((TAPS * PIXEL_BYTES + 3) / 4)
/* The pixels that those words touch. Where a pass starts inside a pixel, as for
 * the chroma of YUY2, they touch one more. */
#define REACH \
  ((4 * WORDS + PIXEL_BYTES - 1) / PIXEL_BYTES + (CHANNELS < PERIOD))
#else
#define BY_WORDS 0
#define REACH TAPS
#endif

typedef VECTOR (uint, LANES) Words;

/* A layer of the input's plane, or one field of it. */
typedef struct {
  __global const uchar *data;
  int stride;
  int width;
  int height;
  float2 quantization;
  float border[CHANNELS];
} Source;

typedef struct {
  Floats channels[CHANNELS];
} Pixels;

/* Where the taps lie along one axis, and what each weighs. */
typedef struct {
  Ints first;
  Floats weights[TAPS];
} Taps;

INLINE bool
is_all (Ints mask)
{
#if X86_AVX2
  return __builtin_ia32_movmskps256 (as_float8 (mask)) == 0xff;
#else
  return all (mask);
#endif
}

/* @at must not be NaN, and must be above -2^22. */
INLINE Taps
find_taps (Floats at)
{
  Taps taps;

#if TAPS == 1
  taps.first = REINTERPRET (int, LANES, at + ROUNDER) - as_int (ROUNDER);
  taps.weights[0] = 1;
#else
  /* This is floor(), except that a whole number may become the one below it. */
  Floats rounded = (at - 0.5f) + ROUNDER;
#if sample_FLOAT
  /* For floats that would matter: a weight of 0 does not hide an infinity. */
  rounded = at - (rounded - ROUNDER) == 1 ? rounded + 1 : rounded;
#endif
  Floats f = at - (rounded - ROUNDER), g = 1 - f;

  taps.first = REINTERPRET (int, LANES, rounded) - (as_int (ROUNDER) + BEFORE);
#if TAPS == 2
  taps.weights[0] = g;
  taps.weights[1] = f;
#else
  /* This is Keys's cubic with OpenCV's a = -0.75. */
  taps.weights[0] = -0.75f * f * g * g;
  taps.weights[1] = MAD (MAD (1.25f, f, -2.25f), f * f, 1);
  taps.weights[2] = MAD (MAD (1.25f, g, -2.25f), g * g, 1);
  taps.weights[3] = -0.75f * g * f * f;
#endif
#endif
  return taps;
}

INLINE Floats
to_floats (sample_vector samples, Source source)
{
#if GPU_SCHEDULE && IS_PLAIN_UNSIGNED
  /* A GPU's conversions are slower than its additions. */
  return REINTERPRET (
             float, LANES, CONVERT (uint, LANES, samples) | as_uint (0x1p23f)) -
      0x1p23f;
#else
  return sample_to_real (samples, source.quantization);
#endif
}

INLINE Floats
gather_samples (Source source, Ints offsets, int bytes)
{
  LANES_OF (int) at = { offsets };
  sample_lanes stored;

  UNROLL
  for (int i = 0; i < LANES; i++) {
    stored.lanes[i] = *(__global const sample_scalar *) (source.data +
        (uint) at.lanes[i] + bytes);
  }
  return to_floats (sample_decode (stored.vector), source);
}

#if BY_WORDS
typedef struct __attribute__ ((packed, aligned (GPU_SCHEDULE ? 4 : 1))) {
  uint2 pair;
} UnalignedPair;

typedef struct __attribute__ ((packed, aligned (GPU_SCHEDULE ? 4 : 1))) {
  uint word;
} UnalignedWord;

INLINE void
gather_words (Words words[WORDS], __global const uchar *from, Ints offsets)
{
  LANES_OF (int) at = { offsets };

  UNROLL
  for (int w = 0; w + 1 < WORDS; w += 2) {
    LANES_OF (ulong) pairs;

    UNROLL
    for (int i = 0; i < LANES; i++) {
      pairs.lanes[i] = as_ulong (
          ((__global const UnalignedPair *) (from + (uint) at.lanes[i] + 4 * w))
              ->pair);
    }
    words[w] = REINTERPRET (uint, TWICE_LANES, pairs.vector).even;
    words[w + 1] = REINTERPRET (uint, TWICE_LANES, pairs.vector).odd;
  }
  if (WORDS % 2) {
    LANES_OF (uint) last;

    UNROLL
    for (int i = 0; i < LANES; i++) {
      last.lanes[i] = ((__global const UnalignedWord *) (from +
          (uint) at.lanes[i]))[WORDS - 1]
                          .word;
    }
    words[WORDS - 1] = last.vector;
  }
}

INLINE Floats
unpack (const Words words[WORDS], int byte, Source source)
{
  sample_bits bits = CONVERT (
      UNSIGNED_OF (sample_SIZE), LANES, words[byte / 4] >> byte % 4 * 8);

  return to_floats (sample_decode (sample_from_bits (bits)), source);
}
#endif

#if X86_AVX2 && PIXEL_BYTES == 1 && TAPS == 2
/* Under a lens's warp, the taps of eight neighbours nearly always lie in 16
 * columns of three rows. Three loads then replace sixteen. Returns whether they
 * did; @rows gets the upper and the lower taps as gather_words() would. */
INLINE bool
shuffle_bytes (Words rows[TAPS], Source source, Ints x, Ints y)
{
  typedef char Bytes __attribute__ ((ext_vector_type (32)));
  Ints tops = y.s00000000 < y.s77777777 ? y.s00000000 : y.s77777777;
  Ints across = x - x.s00000000, down = y - tops;
  int left = x.s0, top = tops.s0;

  if (!is_all ((as_uint8 (across) < 15) & (as_uint8 (down) < 2)) ||
      left + 16 > source.width || top + 3 > source.height)
    return false;

  Bytes pairs = __builtin_astype ((across | across << 8) + 0x100, Bytes);
  Words picked[3];
  UNROLL
  for (int i = 0; i < 3; i++) {
    __global const UnalignedPair *from =
        (__global const UnalignedPair *) (source.data +
            (long) (top + i) * source.stride + left);
    uint4 row = (uint4) (from[0].pair, from[1].pair);

    picked[i] =
        __builtin_astype (__builtin_ia32_pshufb256 (
                              __builtin_astype (row.xyzwxyzw, Bytes), pairs),
            Words);
  }
  rows[0] = down == 0 ? picked[0] : picked[1];
  rows[1] = down == 0 ? picked[1] : picked[2];
  return true;
}
#else
#define shuffle_bytes(rows, source, x, y) false
#endif

/* Whether all that the taps of all lanes load lies inside the source. */
INLINE bool
is_inside (Source source, Points at)
{
  /* find_taps() may start one pixel early at 1, but never at 0. */
  const float least = BEFORE ? 0x1.000002p0f : 0;

  return is_all ((at.x >= least) & (at.y >= least) &
      (at.x < (float) (source.width - REACH + BEFORE + (TAPS > 1))) &
      (at.y < (float) (source.height - AFTER - (TAPS == 1))));
}

INLINE Pixels
interpolate_inside (Source source, Points at)
{
  Taps x = find_taps (at.x), y = find_taps (at.y);
  Ints offsets = y.first * source.stride + x.first * PIXEL_BYTES;
  Pixels sum;

#if X86_AVX2 && PIXEL_BYTES > 1
  /* The output's next rows need what lies below these taps. A lens bends them
   * across the input's rows, which the CPU does not foresee. */
  PREFETCH (source.data + offsets.s0 + (long) (TAPS + 1) * source.stride);
#endif
#if BY_WORDS
  Words words[TAPS * WORDS];

  if (!shuffle_bytes (words, source, x.first, y.first)) {
    UNROLL
    for (int j = 0; j < TAPS; j++)
      gather_words (
          words + j * WORDS, source.data + j * source.stride, offsets);
  }
#endif
  UNROLL
  for (int j = 0; j < TAPS; j++) {
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      Floats row;

      UNROLL
      for (int i = 0; i < TAPS; i++) {
        int byte = (i * PERIOD + c * SPACING) * sample_SIZE;
#if BY_WORDS
        Floats tap = unpack (words + j * WORDS, byte, source);
#else
        Floats tap = gather_samples (source, offsets + j * source.stride, byte);
#endif

        row = i ? MAD (tap, x.weights[i], row) : tap * x.weights[0];
      }
      sum.channels[c] =
          j ? MAD (row, y.weights[j], sum.channels[c]) : row * y.weights[0];
    }
  }
  return sum;
}

INLINE Floats
weight_of (Taps taps, int tap)
{
  Floats weight = taps.weights[0];

  UNROLL
  for (int i = 1; i < TAPS; i++)
    weight = tap == i ? taps.weights[i] : weight;
  return weight;
}

/* Takes any points, NaN included. A tap outside the source is the border. */
INLINE Pixels
interpolate_anywhere (Source source, Points at)
{
  const float margin = max (AFTER, 1);
  Ints is_near = (at.x > -margin) & (at.x < source.width - 1 + margin) &
      (at.y > -margin) & (at.y < source.height - 1 + margin);
  Taps x = find_taps (is_near ? at.x : 0), y = find_taps (is_near ? at.y : 0);
  Pixels sum;

  if (source.height == 0)
    is_near = 0;
  UNROLL
  for (int c = 0; c < CHANNELS; c++)
    sum.channels[c] = is_near ? (Floats) -0.0f : source.border[c];
  if (is_all (~is_near))
    return sum;

  NO_UNROLL
  for (int tap = 0; tap < TAPS * TAPS; tap++) {
    Ints column = x.first + tap % TAPS, row = y.first + tap / TAPS;
    Ints exists = (column >= 0) & (column < source.width) & (row >= 0) &
        (row < source.height);
    Ints offsets =
        (row & exists) * source.stride + (column & exists) * PIXEL_BYTES;
    Floats weight = weight_of (x, tap % TAPS) * weight_of (y, tap / TAPS);

    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
      Floats value =
          gather_samples (source, offsets, c * SPACING * sample_SIZE);

      value = MAD (exists ? value : source.border[c], weight, sum.channels[c]);
      sum.channels[c] = is_near ? value : sum.channels[c];
    }
  }
  return sum;
}
