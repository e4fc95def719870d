/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 22.3.6 on llvmpipe misreads the sign of a mask that was widened from
 * 32 to 64 bits. With bits = 2, a lane of 1 must become 7 and a lane of 0 or 2
 * must become 9; it makes them all 9. Comparing the mask with 0 works, and
 * kernels/step-run.cl does that. */
__kernel void
widened_mask (__global long16 *lanes, int bits)
{
  int16 mask = -((int16) bits >> convert_int16 (*lanes) & 1);

  *lanes = convert_long16 (mask) ? (long16) 7 : (long16) 9;
}
