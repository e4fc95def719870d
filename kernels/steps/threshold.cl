/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host reduces every mode to: above the threshold, keep the sample or give
 * one value, and otherwise keep it or give another. */
#include "kernels/steps/threshold.h"

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  const IN (mask) none = 0;
  IN (mask)
  is_chroma = p.mode & THRESHOLD_HAS_CHROMA
      ? CONVERT (SIGNED_OF (IN (SIZE)), LANES, c != 0)
      : none;

#if IN(FLOAT)
  IN (mask)
  is_above = CONVERT (SIGNED_OF (IN (SIZE)), LANES,
      IN (to_real) (x, p.in_quantization) > p.reals[THRESHOLD_LIMIT]);
  IN (vector)
  above = IN (from_real) (p.reals[THRESHOLD_ABOVE], p.in_quantization);
  IN (vector)
  below = IN (from_real) (p.reals[THRESHOLD_BELOW], p.in_quantization);
#else
  IN (mask) is_above = x > (IN (scalar)) p.integers[THRESHOLD_LIMIT];
  IN (vector) above = (IN (scalar)) p.integers[THRESHOLD_ABOVE];
  IN (vector) below = (IN (scalar)) p.integers[THRESHOLD_BELOW];

  above = is_chroma ? (IN (vector)) (IN (scalar)) p.integers[THRESHOLD_CHROMA]
                    : above;
  below = is_chroma ? (IN (vector)) (IN (scalar)) p.integers[THRESHOLD_CHROMA]
                    : below;
#endif

  above = (p.mode & THRESHOLD_KEEPS_ABOVE ? ~none : none) ? x : above;
  below = (p.mode & THRESHOLD_KEEPS_BELOW ? ~none : none) ? x : below;
  return is_above ? above : below;
}
