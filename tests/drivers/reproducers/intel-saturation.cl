/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Intel's GPU compiler in Debian 12 crashes on each of these kernels: LLVM
 * turns the selection into a saturating operation on vectors. It takes
 * sub_sat() and add_sat(), and so kernels/common.cl gives it those. */
__kernel void
subtract (__global ushort8 *p)
{
  p[0] = p[1] > p[2] ? p[1] - p[2] : (ushort8) 0;
}

__kernel void
add (__global ushort8 *p)
{
  p[0] = p[1] > (ushort8) 65535 - p[2] ? (ushort8) 65535 : p[1] + p[2];
}
