/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the source of each step, and keeps the components that it skips. */

INLINE
OUT (vector) STEP (run) (IN (vector) x, Components c, Step p)
{
  OUT (vector) result = STEP (apply) (x, c, p);

#if IN(SIZE) == OUT(SIZE)
  Components bit = c > UNUSED_COMPONENT ? (Components) 0 : c;
  Components changes = -((Components) p.components >> bit & 1);
  IN (mask) mask = CONVERT (SIGNED_OF (IN (SIZE)), LANES, changes);

#if IN(SIZE) == 8
  /* Rusticl 22.3 misreads the sign of a mask that was widened to 64 bits. */
  mask = mask != 0;
#endif
  result = OUT (from_bits) (mask ? OUT (to_bits) (result) : IN (to_bits) (x));
#endif
  return result;
}

#undef STEP
#undef IN
#undef OUT
