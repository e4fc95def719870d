/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a kernel for pictures knows of its frames, and how a sample becomes a
 * real number and a sample again. gstcllayout.c defines the upper-case facts,
 * so that every loop over components, planes and lanes unrolls to straight
 * code.
 *
 * Samples travel as words: their bits, widened to at least 32. */

#define ALPHA 3
#define FOR_EACH(i, count) \
  UNROLL \
  for (int i = 0; i < (count); i++)

#define NIBBLE(list, n) ((list) >> 4 * (n) &15)
#define IN_PLANE_OF(c) NIBBLE (IN_PLANE_LIST, c)
#define IN_FIRST(c) NIBBLE (IN_FIRST_LIST, c)
#define IN_STEP(c) NIBBLE (IN_STEP_LIST, c)
#define IN_GRID(c) NIBBLE (IN_GRID_LIST, c)
#define OUT_PLANE_OF(c) NIBBLE (OUT_PLANE_LIST, c)
#define OUT_FIRST(c) NIBBLE (OUT_FIRST_LIST, c)
#define OUT_STEP(c) NIBBLE (OUT_STEP_LIST, c)
#define OUT_GRID(c) NIBBLE (OUT_GRID_LIST, c)
/* A plane's rows are groups of samples, one for each place of its grid. */
#define OUT_PERIOD(plane) NIBBLE (OUT_PERIOD_LIST, plane)
#define OUT_PLANE_GRID(plane) NIBBLE (OUT_PLANE_GRID_LIST, plane)
/* These say which terms make an output component, and which input components an
 * output grid needs. */
#define TERMS(c) NIBBLE (TERMS_LIST, c)
#define IS_READ(out_grid, c) (NIBBLE (READS_LIST, out_grid) >> (c) &1)

#define OUT_GRIDS (OUT_X_SHIFT || OUT_Y_SHIFT ? 2 : 1)
#define IN_GRIDS (IN_X_SHIFT || IN_Y_SHIFT ? 2 : 1)

#define WORD_OF(size) PASTE (WORD_OF_, size)
#define WORD_OF_1 uint
#define WORD_OF_2 uint
#define WORD_OF_4 uint
#define WORD_OF_8 ulong
#define WORDS(prefix) VECTOR (WORD_OF (prefix##_SIZE), LANES)
#define NARROW(prefix, words) \
  prefix##_from_bits (CONVERT (UNSIGNED_OF (prefix##_SIZE), LANES, words))
#define WIDEN(prefix, samples) \
  CONVERT (WORD_OF (prefix##_SIZE), LANES, prefix##_to_bits (samples))
#define SAMPLE_MASK(prefix) \
  ((WORD_OF (prefix##_SIZE)) (ULONG_MAX >> (64 - 8 * prefix##_SIZE)))
#define IS_PLAIN(prefix) \
  (!prefix##_SWAPPED && prefix##_DEPTH == 8 * prefix##_SIZE)
#define LANES_OF(type) \
  union { \
    VECTOR (type, LANES) vector; \
    type lane[LANES]; \
  }

typedef WORD_OF (first_SIZE) FirstWord;
typedef WORD_OF (last_SIZE) LastWord;
typedef WORDS (first) FirstWords;
typedef WORDS (in) InWords;
typedef WORDS (out) OutWords;
typedef WORDS (last) LastWords;
typedef VECTOR (float, LANES) Reals;
typedef VECTOR (int, LANES) Ints;
typedef LANES_OF (int) IntLanes;
typedef LANES_OF (WORD_OF (first_SIZE)) FirstLanes;
typedef LANES_OF (WORD_OF (last_SIZE)) LastLanes;
typedef LANES_OF (float) RealLanes;

typedef struct {
  Step step[N_BEFORE + N_AFTER > 0 ? N_BEFORE + N_AFTER : 1];
} Steps;

/* The kernel's arguments. */
typedef struct {
  __global const uchar *from[N_SLOTS];
  int from_stride[N_SLOTS];
  __global uchar *to[N_SLOTS];
  int to_stride[N_SLOTS];
  __global const int *table;
  int2 in_size;
  int2 out_size;
  /* The left, top, right and bottom edges of what is not border. */
  int4 picture;
  int row_axis;
  Mix mix;
  Steps steps;
#if TONE
  Tone tone;
#endif
} Job;

#if TONE
#define IF_TONE(last) , last
#else
#define IF_TONE(last)
#endif

#define JOB_PARAMETERS \
  IN_PLANE (in0), IN_PLANE (in1), IN_PLANE (in2), IN_PLANE (in3), \
      OUT_PLANE (out0), OUT_PLANE (out1), OUT_PLANE (out2), OUT_PLANE (out3), \
      __global const int *table, int2 in_size, int2 out_size, int4 picture, \
      int row_axis, Mix mix, Steps steps IF_TONE (Tone tone)
#define JOB_OF_PARAMETERS \
  { \
    { ROW (in0, 0), ROW (in1, 0), ROW (in2, 0), ROW (in3, 0) }, \
        { in0_stride, in1_stride, in2_stride, in3_stride }, \
        { ROW (out0, 0), ROW (out1, 0), ROW (out2, 0), ROW (out3, 0) }, \
        { out0_stride, out1_stride, out2_stride, out3_stride }, table, \
        in_size, out_size, picture, row_axis, mix, steps IF_TONE (tone) \
  }

INLINE int
subsampled (int pixels, int shift)
{
  return (pixels + (1 << shift) - 1) >> shift;
}

INLINE __global const uchar *
input_row (const Job *job, int c, int y)
{
  return job->from[IN_PLANE_OF (c)] + y * job->from_stride[IN_PLANE_OF (c)];
}

INLINE InWords
decode_words (const Job *job, FirstWords stored, int c)
{
#if N_BEFORE == 0 && IS_PLAIN(first)
  return stored;
#else
  return WIDEN (in,
      steps_before (first_decode (NARROW (first, stored)), (Components) c,
          job->steps.step));
#endif
}

INLINE LastWords
encode_words (const Job *job, OutWords value, int c)
{
#if N_AFTER == 0 && IS_PLAIN(last)
  return value;
#else
  return WIDEN (last,
      last_encode (steps_after (NARROW (out, value),
          (Components) (c < OUT_COMPONENTS ? c : UNUSED_COMPONENT),
          job->steps.step + N_BEFORE)));
#endif
}

/* A float of this size has the integers in its low bits. A GPU adds and masks
 * four times as fast as it converts. */
#define ROUNDER 0x1.8p23f
#define NOT_QUANTIZED ((float2) (1, 0))

INLINE Reals
words_to_reals (InWords value)
{
#if in_FLOAT || in_SIZE > 2
  return in_to_real (NARROW (in, value), NOT_QUANTIZED);
#elif GPU_SCHEDULE || in_SIGNED
  const uint sign = in_SIGNED << (in_DEPTH - 1);

  return REINTERPRET (float, LANES, value ^ (as_uint (ROUNDER) | sign)) -
      (ROUNDER + sign);
#else
  return CONVERT (float, LANES, REINTERPRET (int, LANES, value));
#endif
}

/* NVIDIA's quick division is within 2 ulp. Others' may have only 12 bits. */
#if NVIDIA_CAPABILITY
#define DIVIDE native_divide
#else
#define DIVIDE(a, b) ((a) / (b))
#endif

/* NaN gives @low. */
INLINE Reals
limit (Reals x, float low, float high)
{
#if GPU_SCHEDULE
  return fmin (fmax (x, low), high);
#else
  x = x > low ? x : (Reals) low;
  return x < high ? x : (Reals) high;
#endif
}

INLINE OutWords
reals_to_words (const Mix *mix, Reals x, int c)
{
#if out_FLOAT || out_SIZE > 2
  if (LIMITS_OUTPUT)
    x = limit (x, mix->low[c], mix->high[c]);
  return WIDEN (out, out_from_real (x, NOT_QUANTIZED));
#else
  if (in_FLOAT)
    x = x == x ? x : (Reals) 0;

  OutWords value = REINTERPRET (uint, LANES,
                       limit (x, mix->low[c], mix->high[c]) + ROUNDER) -
      (as_uint (ROUNDER) - mix->zero_point);
  return out_SIGNED ? value & SAMPLE_MASK (out) : value;
#endif
}
