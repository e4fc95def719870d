/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The real numbers of a in the output's quantization; b is not used. */

INLINE OUT_vector
combine (A_vector a, B_vector b, Roles roles, int mode, float8 quantization)
{
  return OUT_from_real (A_to_real (a, quantization.s01), quantization.s45);
}
