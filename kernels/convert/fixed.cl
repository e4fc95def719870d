/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A decoder's YUV to 8-bit RGB in 16-bit fixed point, which puts twice the
 * samples in an AVX2 register. It is within 1/16 of the exact value before
 * rounding. Every CPU does the same arithmetic, so that all give the same
 * bytes. The stencil in floats does the blocks at the ends of a row. */

#define FIXED_POINT \
  (!GPU_SCHEDULE && SUITS_FIXED_POINT && STENCIL_X && STENCIL_Y)
#if FIXED_POINT

#define FRACTION_BITS 6
/* Samples are scaled up to fill a short, and the product drops 15 bits. */
#define LUMA_BITS 7
#define CHROMA_BITS 8
#define PRODUCT_BITS 15
/* The stencils' weights are whole sixteenths. */
#define WEIGHT_UNIT 16
#define NEUTRAL 128
/* Chroma is loaded from one sample before a block, to this many pixels on. */
#define FIXED_POINT_REACH (2 * LANES)

INLINE short16
to_fixed (float x, int bits)
{
  return (short) (x * (1 << bits) + (x < 0 ? -0.5f : 0.5f));
}

INLINE short16
times (short16 x, int bits, float factor)
{
  short16 fixed = to_fixed (factor, PRODUCT_BITS + FRACTION_BITS - bits);

#if X86_AVX2
  return __builtin_ia32_pmulhrsw256 (x, fixed);
#else
  return convert_short16 (
      (convert_int16 (x) * convert_int16 (fixed) + (1 << (PRODUCT_BITS - 1))) >>
      PRODUCT_BITS);
#endif
}

/* Sixteen consecutive samples of the plane that holds @c. */
INLINE uchar16
load_samples (const Job *job, int c, int x, int y)
{
  Components components = c;

  if (IN_STEP (c) == 2) {
    components.even = IN_FIRST (1) == 0 ? 1 : 2;
    components.odd = IN_FIRST (1) == 0 ? 2 : 1;
  }
  return steps_before (first_load (input_row (job, c, y) + x * first_SIZE),
      components, job->steps.step);
}

#if X86_AVX2

#define add_shorts __builtin_elementwise_add_sat

/* Doubles a row of chroma. A shuffle pairs the two samples that make each
 * pixel, and one instruction weighs and adds them. Shuffles stay within a half
 * of a register, so each half is loaded with the samples of its pixels. */
INLINE short16
double_across (const Job *job, int c, int x, int y)
{
  const int second_half = IN_STEP (c) == 2 ? LANES / 4 : 0;
  int start = x / 2 - 1;
  ByteLanes samples, picks, weights;

  samples.halves[0] = load_samples (job, c, start * IN_STEP (c), y);
  samples.halves[1] =
      load_samples (job, c, (start + second_half) * IN_STEP (c), y);
  FOR_EACH (i, 2 * LANES) {
    int pixel = i / 2, tap = pixel % 2 + i % 2;
    int sample = pixel / 2 + tap - (pixel < LANES / 2 ? 0 : second_half);

    picks.lane[i] = sample * IN_STEP (c) + IN_FIRST (c);
    weights.lane[i] =
        WEIGHT_UNIT * stencil_weight (-1, IN_X_SITING, pixel % 2, tap);
  }
  return __builtin_ia32_pmaddubsw256 (
      __builtin_ia32_pshufb256 (samples.vector, picks.vector), weights.vector);
}

#else

#define add_shorts add_sat

INLINE short16
double_across (const Job *job, int c, int x, int y)
{
  short16 doubled = 0;

  FOR_EACH (tap, STENCIL_TAPS) {
    /* The last tap's load starts a sample early, to stay within reach. */
    const int early = tap == STENCIL_TAPS - 1 && IN_STEP (c) == 1;
    uchar16 bytes =
        load_samples (job, c, (x / 2 - 1 + tap - early) * IN_STEP (c), y);
    short8 samples = convert_short8 (IN_STEP (c) == 2
            ? (IN_FIRST (c) ? bytes.odd : bytes.even)
            : (early ? bytes.s12345678 : bytes.lo));

    doubled.even += samples *
        (short) (WEIGHT_UNIT * stencil_weight (-1, IN_X_SITING, false, tap));
    doubled.odd += samples *
        (short) (WEIGHT_UNIT * stencil_weight (-1, IN_X_SITING, true, tap));
  }
  return doubled;
}

#endif

INLINE short16
chroma_at (const Job *job, int c, int x, int y, int r)
{
  int last_row = subsampled (job->in_size.y, IN_Y_SHIFT) - 1;
  ushort16 sum = NEUTRAL << CHROMA_BITS;

  FOR_EACH (tap, STENCIL_TAPS) {
    int row = (y >> IN_Y_SHIFT) + ((r >> IN_Y_SHIFT) + tap - 1);
    ushort weight =
        WEIGHT_UNIT * stencil_weight (-IN_Y_SHIFT, IN_Y_SITING, r & 1, tap);

    /* The sum wraps around to the signed difference from neutral. */
    sum +=
        as_ushort16 (double_across (job, c, x, max (min (row, last_row), 0))) *
        weight;
  }
  return as_short16 (sum);
}

/* The results are not yet limited to a byte. */
INLINE void
mix_fixed (const Job *job, int x, int y, int r, short16 *result)
{
  const Mix *mix = &job->mix;
  uchar16 luma = load_samples (job, 0, x, min (y + r, job->in_size.y - 1));
  short16 chroma[] = { chroma_at (job, 1, x, y, r),
    chroma_at (job, 2, x, y, r) };
  /* Red, green and blue have the same factor for luma. */
  short16 grey = times (convert_short16 (luma) << LUMA_BITS, LUMA_BITS,
                     mix->matrix[0].terms[0]) +
      to_fixed (mix->bias[0] +
              NEUTRAL * (mix->matrix[0].terms[1] + mix->matrix[0].terms[2]) +
              0.5f,
          FRACTION_BITS);

  FOR_EACH (c, OUT_SLOTS) {
    short16 sum = grey;

    FOR_EACH (i, 2) {
      if (TERMS (c) >> (i + 1) & 1)
        sum = add_shorts (
            sum, times (chroma[i], CHROMA_BITS, mix->matrix[c].terms[i + 1]));
    }
    result[c] = TERMS (c) ? sum >> FRACTION_BITS : (short16) UCHAR_MAX;
  }
}

#if X86_AVX2
/* Saturates and interleaves four slots. Each half of a register then holds four
 * pixels of each half of the block. */
INLINE void
store_quads (__global uchar *to, const short16 *slots)
{
  Bytes even = __builtin_ia32_packuswb256 (slots[0], slots[2]);
  Bytes odd = __builtin_ia32_packuswb256 (slots[1], slots[3]);
  short16 front =
      __builtin_astype (__builtin_shufflevector (even, odd, 0, 32, 1, 33, 2, 34,
                            3, 35, 4, 36, 5, 37, 6, 38, 7, 39, 16, 48, 17, 49,
                            18, 50, 19, 51, 20, 52, 21, 53, 22, 54, 23, 55),
          short16);
  short16 back = __builtin_astype (
      __builtin_shufflevector (even, odd, 8, 40, 9, 41, 10, 42, 11, 43, 12, 44,
          13, 45, 14, 46, 15, 47, 24, 56, 25, 57, 26, 58, 27, 59, 28, 60, 29,
          61, 30, 62, 31, 63),
      short16);

  UNALIGNED (short16, to) = __builtin_shufflevector (
      front, back, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  UNALIGNED (short16, to + sizeof front) = __builtin_shufflevector (front, back,
      8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
#endif

INLINE void
convert_in_fixed_point (const Job *job, int x, int y)
{
  short16 result[BLOCK_ROWS][N_SLOTS];

  FOR_EACH (r, BLOCK_ROWS)
    mix_fixed (job, x, y, r, result[r]);
  FOR_EACH (r, BLOCK_ROWS) {
    short16 slots[N_SLOTS];
    LastWords words[N_SLOTS];

    if (r > 0 && y + r >= job->out_size.y)
      continue;
    FOR_EACH (c, OUT_SLOTS) {
      slots[OUT_FIRST (c)] = result[r][c];
      words[c] = encode_words (job,
          convert_uint16 (
              clamp (result[r][c], (short16) 0, (short16) UCHAR_MAX)),
          c);
    }
#if X86_AVX2
    if (N_AFTER == 0 && OUT_PERIOD (0) == N_SLOTS) {
      store_quads (
          job->to[0] + (y + r) * job->to_stride[0] + x * N_SLOTS, slots);
      continue;
    }
#endif
    store_row (job, x, y, r, words, true);
  }
}

#endif
