/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bits of a pair of samples. @mode is a GstCLBitwiseOperation. */

INLINE OUT_vector
combine (A_vector a, B_vector b, Roles roles, int mode, float8 quantization)
{
  enum {
    AND,
    OR,
    XOR,
    NOT
  };
  Lanes x = TO_LANES (a), y = TO_LANES (b);
  Lanes result = mode == AND ? x & y : mode == OR ? x | y : x ^ y;

#if OUT_DEPTH < 8 * OUT_SIZE
  const Lanes all_ones = OUT_max ();
#else
  const Lanes all_ones = ~(Lanes) 0;
#endif
  if (mode == NOT)
    result = x ^ all_ones;
  return FROM_LANES (choose (roles.kept, x, result));
}
