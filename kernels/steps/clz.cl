/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leading zeros within the sample's depth. PoCL's clz() goes lane by lane. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  IN (bits) bits = IN (to_bits) (x);

#if X86_AVX2 && IN(SIZE) == 1 && LANES >= 16
  /* The count for each value of a byte's upper half, and of its lower half. */
  const char16 upper =
      (char16) (8, 3, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0);
  const char16 lower =
      (char16) (8, 7, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 4, 4, 4, 4);
#if LANES == 32
#define LOOK_UP(table, index) \
  as_uchar_32 (__builtin_ia32_pshufb256 ( \
      as_char_32 (((int8) (as_int4 (table), as_int4 (table)))), \
      as_char_32 (index)))
#else
#define LOOK_UP(table, index) \
  as_uchar16 (__builtin_ia32_pshufb128 (table, as_char16 (index)))
#endif
  IN (bits)
  a = LOOK_UP (upper, bits >> 4), b = LOOK_UP (lower, bits & (uchar) 15);
#undef LOOK_UP

  return OUT (from_bits) (a < b ? a : b);
#elif !GPU_SCHEDULE && IN(SIZE) <= 4
  /* The exponent of a float tells. Clearing a bit below the first keeps the
   * conversion from rounding up, and adding a half makes zero count right. */
  VECTOR (uint, LANES) wide = CONVERT (uint, LANES, bits);
  VECTOR (float, LANES)
  real = CONVERT (float, LANES, wide & ~(wide >> 1)) + 0.5f;
  VECTOR (int, LANES) exponent = (REINTERPRET (int, LANES, real) >> 23) - 127;

  return CONVERT (OUT (TYPE), LANES, IN (DEPTH) - 1 - exponent);
#else
  return OUT (from_bits) (clz (bits)) -
      (IN (vector)) (8 * IN (SIZE) - IN (DEPTH));
#endif
}
