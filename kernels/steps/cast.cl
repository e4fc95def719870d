/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes the type of a sample, with a gain and an offset for each component.
 */
#include "kernels/steps/cast.h"

#define FLOATS VECTOR (float, LANES)
#define SATURATE(type, x) \
  PASTE (PASTE (convert_, VECTOR (type, LANES)), _sat) (x)
#define REMAINDER(first) PICK_REAL (p, first + CAST_REMAINDERS, c)

#if IN(PRECISE) && !defined(cl_khr_fp64)

/* With no doubles, a number is the sum of a high and a low float. That holds 48
 * bits, and so every 32-bit integer. This adds @x to such a pair. */
INLINE void
STEP (add) (FLOATS *high, FLOATS *low, FLOATS x)
{
  FLOATS sum = *high + x, taken = sum - *high;

  *low += (*high - (sum - taken)) + (x - taken);
  *high = sum;
}

/* Leaves in @low only what @high cannot hold. */
INLINE void
STEP (carry) (FLOATS *high, FLOATS *low)
{
  FLOATS excess = isfinite (*low) ? *low : (FLOATS) 0;

  *low = 0;
  STEP (add) (high, low, excess);
  *low = isfinite (*low) ? *low : (FLOATS) 0;
}

INLINE
OUT (vector) STEP (finish_pair) (FLOATS high, FLOATS low, Components c, Step p)
{
  FLOATS gain = PICK_REAL (p, CAST_GAINS, c), product = high * gain;

  low = fma (high, gain, -product) +
      (high * REMAINDER (CAST_GAINS) + low * gain) + REMAINDER (CAST_OFFSETS);
  STEP (add) (&product, &low, PICK_REAL (p, CAST_OFFSETS, c));
  STEP (carry) (&product, &low);
#if OUT(FLOAT) || OUT(SIZE) <= 2
  return OUT (from_real) (product, p.out_quantization);
#else
  /* Beside an even number, the rest rounds half to even as the sum would. */
  product =
      clamp (product == product ? product : (FLOATS) 0, -0x1p64f, 0x1p64f);
  FLOATS even = 2 * rint (product / 2);
  VECTOR (long, LANES)
  rest = CONVERT (long, LANES,
      rint ((product - even) + (fabs (product) < 0x1p64f ? low : (FLOATS) 0)));
#if OUT(SIZE) == 8 && !OUT(SIGNED)
  rest = SATURATE (long, even) < 0 ? (VECTOR (long, LANES)) 0 : rest;
  return sub_sat (add_sat (SATURATE (ulong, even), SATURATE (ulong, rest)),
      SATURATE (ulong, -rest));
#else
  return SATURATE (OUT (TYPE), add_sat (SATURATE (long, even), rest));
#endif
#endif
}

INLINE
OUT (vector) STEP (finish) (IN (real) x, Components c, Step p)
{
  return STEP (finish_pair) (x, 0, c, p);
}

INLINE
OUT (vector) STEP (scale) (IN (vector) x, Components c, Step p)
{
#if IN(FLOAT) || IN(SIZE) <= 2
  return STEP (finish) (IN (to_real) (x, p.in_quantization), c, p);
#else
  /* Each piece has few enough bits for a float. */
  const IN (scalar) low_bits = 0xffff, middle_bits = (IN (scalar)) 0xffffff0000;
  FLOATS high = CONVERT (float, LANES, x & ~(low_bits | middle_bits)), low = 0;

  STEP (add) (&high, &low, CONVERT (float, LANES, x &middle_bits));
  STEP (add) (&high, &low, CONVERT (float, LANES, x &low_bits));
  STEP (carry) (&high, &low);
  return STEP (finish_pair) (high, low, c, p);
#endif
}

#else

/* A double gets back what the float of a parameter left out. */
#if IN(PRECISE)
#define PARAMETER(first) \
  (CONVERT (double, LANES, PICK_REAL (p, first, c)) + \
      CONVERT (double, LANES, REMAINDER (first)))
#else
#define PARAMETER(first) PICK_REAL (p, first, c)
#endif

INLINE
OUT (vector) STEP (finish) (IN (real) x, Components c, Step p)
{
  return OUT (from_real) (
      MULTIPLY_ADD (x, PARAMETER (CAST_GAINS), PARAMETER (CAST_OFFSETS)),
      p.out_quantization);
}

INLINE
OUT (vector) STEP (scale) (IN (vector) x, Components c, Step p)
{
  return STEP (finish) (IN (to_real) (x, p.in_quantization), c, p);
}

#undef PARAMETER
#endif

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  /* No real type holds every 64-bit integer. */
#if !IN(FLOAT) && !OUT(FLOAT)
  if (p.mode & CAST_KEEPS_NUMBERS)
    return SATURATE (OUT (TYPE), x);
#if IN(SIZE) == 8 && OUT(SIZE) == 8 && IN(SIGNED) == OUT(SIGNED)
  if (p.mode & CAST_ADDS_INTEGERS) {
    VECTOR (long, LANES)
    offset = REINTERPRET (long, LANES, PICK_INTEGER (p, c));

    return sub_sat (add_sat (x, CONVERT (IN (TYPE), LANES, max (offset, 0L))),
        CONVERT (IN (TYPE), LANES, max (-offset, 0L)));
  }
#endif
#elif !IN(FLOAT) && OUT(SIZE) == 4
  if (p.mode & CAST_KEEPS_NUMBERS)
    return CONVERT (float, LANES, x);
#endif
  return STEP (scale) (x, c, p);
}

#undef FLOATS
#undef SATURATE
#undef REMAINDER
