/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rounds toward minus infinity. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  return OUT (from_real) (
      floor (IN (to_real) (x, p.in_quantization)), p.out_quantization);
}
