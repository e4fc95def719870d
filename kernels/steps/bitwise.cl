/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every bitwise operation with a scalar is an AND and then an XOR. p.mode is a
 * GstCLBitwiseOperation, and p.integers holds the scalars. */

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
  enum {
    AND,
    OR,
    XOR
  };
  IN (bits) scalar = IN (to_bits) (PICK_INTEGER (p, c));
  IN (bits)
  keep = p.mode == AND ? scalar : p.mode == OR ? ~scalar : ~(IN (bits)) 0;
  IN (bits) flip = p.mode == AND ? (IN (bits)) 0 : scalar;

  return OUT (from_bits) ((IN (to_bits) (x) & keep) ^ flip);
}
