/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the weighted sums share. The host sets SCALED if a sum needs its
 * Scaling, and SKIPS_ZEROS if a weight of 0 may meet an infinity or a NaN. */
#include "kernels/filters/abi.h"

#define NUMBERS ((__constant Linear *) filter.numbers)

INLINE Lanes
add_weighted (Lanes sum, Lanes lanes, Weight weight)
{
#if FIXED_POINT && X86_AVX2
  return sum +
      as_ushort16 (__builtin_ia32_pmulhuw256 (
          as_short16 (lanes), as_short16 ((uint8) weight.fixed)));
#elif FIXED_POINT
  return sum + mul_hi (lanes, (Lanes) (ushort) weight.fixed);
#else
  return SKIPS_ZEROS && weight.real == 0
      ? sum
      : MULTIPLY_ADD (lanes, (Lanes) weight.real, sum);
#endif
}

INLINE Lanes
scale (Lanes sum, Filter filter)
{
#if FIXED_POINT
  return sum + (ushort) NUMBERS->rounding;
#elif SCALED
  const Scaling scaling = NUMBERS->scalings[filter.is_chroma];
  Lanes x = MULTIPLY_ADD (sum, (Lanes) scaling.gain, (Lanes) scaling.before);

  return REINTERPRET (float, LANES,
             REINTERPRET (uint, LANES, x) & (UINT_MAX >> scaling.absolute)) +
      scaling.after;
#else
  return sum;
#endif
}
