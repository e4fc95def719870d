/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Mesa 22.3's llvmpipe leaves every loop once a work-item has made 65,535 turns
 * in all, and reports no error. With words[0] = 100000, words[1] must become
 * that too; it becomes 65535. Mesa 25.0 gets it right. */
__kernel void
long_loop (volatile __global uint *words)
{
  for (uint i = 0; i < words[0]; i++)
    words[1] = i + 1;
}
