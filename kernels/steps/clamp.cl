/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Limits integers to the range from p.integers[0] to p.integers[1], which is
 * all that relu and its bounded forms do to them. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  const IN (vector) low = (IN (scalar)) p.integers[0];
  const IN (vector) high = (IN (scalar)) p.integers[1];

  x = x < low ? low : x;
  return x > high ? high : x;
}
