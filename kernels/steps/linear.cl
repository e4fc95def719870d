/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The linear activation on plain integers of up to 16 bits. With those the
 * second term cannot overflow, so the sum needs no guard against NaN. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  typedef IN (real) Real;
  Real real = IN (to_real) (x, p.in_quantization);
  Real coarse = fma (real, (Real) p.reals[0], (Real) p.reals[1]);
  Real rest = fma (real, (Real) p.reals[8], (Real) p.reals[9]);

  return OUT (from_real) (coarse + rest, p.out_quantization);
}
