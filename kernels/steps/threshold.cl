/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The host reduces every mode to: above the threshold, keep the sample or give
 * one value, and otherwise keep it or give another. The names are those of
 * gstclthresholdop.c. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  enum {
    THRESHOLD,
    ABOVE,
    BELOW,
    CHROMA
  };
  enum {
    KEEP_ABOVE = 1,
    KEEP_BELOW = 2,
    HAS_CHROMA = 4
  };
  const IN (mask) none = 0;
  IN (mask)
  is_chroma = p.mode & HAS_CHROMA
      ? CONVERT (SIGNED_OF (IN (SIZE)), LANES, c != 0)
      : none;

#if IN(FLOAT)
  IN (mask)
  is_above = CONVERT (SIGNED_OF (IN (SIZE)), LANES,
      IN (to_real) (x, p.in_quantization) > p.reals[THRESHOLD]);
  IN (vector) above = IN (from_real) (p.reals[ABOVE], p.in_quantization);
  IN (vector) below = IN (from_real) (p.reals[BELOW], p.in_quantization);
#else
  IN (mask) is_above = x > (IN (scalar)) p.integers[THRESHOLD];
  IN (vector) above = (IN (scalar)) p.integers[ABOVE];
  IN (vector) below = (IN (scalar)) p.integers[BELOW];

  above = is_chroma ? (IN (vector)) (IN (scalar)) p.integers[CHROMA] : above;
  below = is_chroma ? (IN (vector)) (IN (scalar)) p.integers[CHROMA] : below;
#endif

  above = (p.mode & KEEP_ABOVE ? ~none : none) ? x : above;
  below = (p.mode & KEEP_BELOW ? ~none : none) ? x : below;
  return is_above ? above : below;
}
