/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rusticl 22.3.6 leaves the padding at the end of a struct out of its size, and
 * so answers CL_INVALID_ARG_SIZE when this argument is set with 16 bytes. A
 * struct that is passed by value therefore spells its padding out. */
typedef struct {
  long wide;
  int narrow;
} Padded;

__kernel void
padded_struct (__global long *out, Padded padded)
{
  *out = padded.wide + padded.narrow;
}
