/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the picture kernel knows of its frames, and how a sample becomes a real
 * number and a sample again. gstclpictureop.c defines the upper-case facts, so
 * that every loop over components, planes and lanes unrolls to straight code.
 *
 * Samples travel as words: their bits, widened to at least 32. */

#define N_SLOTS 4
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
/* Masks of the input components that an output component, or grid, needs. */
#define TERMS(c) NIBBLE (TERMS_LIST, c)
#define IS_READ(out_grid, c) (NIBBLE (GRID_TERMS_LIST, out_grid) >> (c) &1)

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
typedef LANES_OF (WORD_OF (first_SIZE)) FirstLanes;
typedef LANES_OF (WORD_OF (last_SIZE)) LastLanes;
typedef LANES_OF (float) RealLanes;

/* MixParams in gstclpictureop.c. */
typedef struct {
  float in_gain[N_SLOTS];
  float in_offset[N_SLOTS];
  float in_limit;
  float matrix[N_SLOTS][N_SLOTS];
  float bias[N_SLOTS];
  float low[N_SLOTS];
  float high[N_SLOTS];
  int zero_point;
  int adjusts_input;
  int is_plain;
} Mix;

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
  int row_axis;
  int2 in_size;
  int2 out_size;
  Mix mix;
  Steps steps;
} Job;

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

/* Makes the components of an output grid from the input's at the same places.
 */
INLINE void
mix_components (
    const Job *job, bool may_adjust, int grid, Reals *x, LastWords *result)
{
  const Mix *mix = &job->mix;

  if (MAY_ADJUST_INPUT && may_adjust && mix->adjusts_input) {
    FOR_EACH (c, IN_COMPONENTS) {
      x[c] = limit (MULTIPLY_ADD (x[c], (Reals) mix->in_gain[c],
                        (Reals) mix->in_offset[c]),
          0, mix->in_limit);
    }
  }

  FOR_EACH (c, OUT_SLOTS) {
    Reals sum = mix->bias[c];

    FOR_EACH (term, IN_COMPONENTS) {
      if (TERMS (c) >> term & 1)
        sum = MULTIPLY_ADD (x[term], (Reals) mix->matrix[c][term], sum);
    }
    if (OUT_GRID (c) == grid)
      result[c] = encode_words (job, reals_to_words (mix, sum, c), c);
  }
}
