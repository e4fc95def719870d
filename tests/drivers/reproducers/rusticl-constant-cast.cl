/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 22.3 and 25.0 abort in this build: clang makes the constant a vector
 * of one word, which SPIR-V lacks. A cast of a function's argument works. */
__kernel void
constant_cast (__global ushort2 *p)
{
  *p = max (*p, as_ushort2 (0x10001u));
}
