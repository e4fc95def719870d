/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the fast kernels. The host chooses them only where no sum of
 * products can pass 32 bits. */

#define SIGN_BIT 0x80
#define LANES_16 \
  ((short16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* PoCL's own conversions work in halves, and do not always merge again. */
#if CLANG_VECTORS
#define CAST(type, vector) __builtin_convertvector(vector, type)
#else
#define CAST(type, vector) convert_##type (vector)
#endif

/* A vector at any address. */
#define DEFINE_UNALIGNED(type) \
  typedef struct __attribute__ ((packed)) { \
    type value; \
  } Unaligned_##type
DEFINE_UNALIGNED (uchar4);
DEFINE_UNALIGNED (uchar8);
DEFINE_UNALIGNED (uchar16);
DEFINE_UNALIGNED (short16);
#define UNALIGNED(type, address) \
  (((__global Unaligned_##type *) (address))->value)

/* A GPU moves 16 bytes at once only as aligned words. */
INLINE uchar16
load_bytes (__global const uchar *from)
{
  if (GPU_SCHEDULE && IS_ALIGNED (from, sizeof (uint4)))
    return as_uchar16 (*(__global const uint4 *) from);
  return UNALIGNED (uchar16, from);
}

INLINE void
store_bytes (__global uchar *to, uchar16 bytes)
{
  if (GPU_SCHEDULE && IS_ALIGNED (to, sizeof (uint4)))
    *(__global uint4 *) to = as_uint4 (bytes);
  else
    UNALIGNED (uchar16, to) = bytes;
}

/* Flipping these bits of a byte, then subtracting them, extends its sign. */
#define SIGN_OF(view) ((view).is_signed ? SIGN_BIT : 0)
#define EXTEND(type, bytes, view) \
  (((bytes) ^ (type) (SIGN_OF (view))) - (type) (SIGN_OF (view)))

INLINE short16
load_run (__global const uchar *heap, TidlView view, int index)
{
  return EXTEND (
      short16, CAST (short16, load_bytes (heap + view.offset + index)), view);
}

/* A bias, and the activation's limits less that bias. Limiting a sum first
 * gives what a saturating addition and the activation would. */
typedef struct {
  int value, low, high;
} Bias;

INLINE Bias
limit_bias (TidlScale scale, int stored)
{
  /* Raising INT_MIN by one changes nothing after a ReLU, and keeps "low" in
   * range. */
  int value = max (
      scale_bias (scale, stored), scale.clip_min == 0 ? -INT_MAX : INT_MIN);
  Bias bias = { value, max ((long) scale.clip_min - value, (long) INT_MIN),
    min ((long) scale.clip_max - value, (long) INT_MAX) };

  return bias;
}

INLINE Bias
prepare_bias (BUFFERS, TidlArgs args, TidlScale scale, int channel)
{
  return limit_bias (scale, CONSTANT (int, args.biases)[channel]);
}

#define ACTIVATE(type, sums, bias) \
  (LIMIT (type, sums, (bias).low, (bias).high) + (bias).value)

/* ACTIVATE and REQUANTIZE in one: the limits of a sum, and what to add to its
 * product with the factor. Both terms may wrap, but their total fits. */
typedef struct {
  int low, high;
  uint addend;
} Ramp;

INLINE Ramp
prepare_ramp (TidlScale scale, Bias bias)
{
  Ramp ramp = { max ((long) -scale.reach - bias.value, (long) bias.low),
    min ((long) scale.reach - bias.value, (long) bias.high),
    (uint) bias.value * scale.factor + (1 << (FACTOR_BITS - 1)) };

  return ramp;
}

/* This leaves out the limits of the output. */
#define CLIMB(type, sums, ramp, scale) \
  (as_##type (as_u##type (LIMIT (type, sums, (ramp).low, (ramp).high)) * \
           (uint) (scale).factor + \
       (ramp).addend) >> \
      FACTOR_BITS)
#define REQUANTIZE_SUMS(type, sums, ramp, scale) \
  LIMIT ( \
      type, CLIMB (type, sums, ramp, scale), (scale).out_min, (scale).out_max)

/* The extremes of each lane. */
typedef struct {
  int8 least, greatest;
} Extremes;

#define NO_EXTREMES \
  { \
    (int8) INT_MAX, (int8) INT_MIN \
  }

INLINE void
observe (Extremes *seen, int8 accumulators)
{
  seen->least = min (seen->least, accumulators);
  seen->greatest = max (seen->greatest, accumulators);
}

INLINE int2
fold_extremes (Extremes seen)
{
  int4 least = min (seen.least.lo, seen.least.hi);
  int4 greatest = max (seen.greatest.lo, seen.greatest.hi);

  return (int2) (min (min (least.x, least.y), min (least.z, least.w)),
      max (max (greatest.x, greatest.y), max (greatest.z, greatest.w)));
}

INLINE int8
finish_lanes (int8 sums, Bias bias, TidlScale scale, Extremes *seen)
{
  int8 accumulators = ACTIVATE (int8, sums, bias);

  observe (seen, accumulators);
  return REQUANTIZE (int8, accumulators, scale);
}

/* The values must fit. */
INLINE short16
join_row (int8 front, int8 back)
{
#if X86_AVX2
  return __builtin_ia32_packssdw256 (front, back);
#else
  return CAST (short16, ((int16) (front.lo, back.lo, front.hi, back.hi)));
#endif
}
