/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Leading zeros within the sample's depth. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  return clz (x) - (IN (vector)) (8 * IN (SIZE) - IN (DEPTH));
}
