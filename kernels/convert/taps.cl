/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the table of gstcltaps.c, which says which input samples make each
 * output sample along an axis, and with what weights. */
#include "kernels/convert/abi.h"

/* Tap t of output n is entry t * length + n of both arrays. */
typedef struct {
  __global const int *indices;
  __global const float *weights;
  int n_taps;
  int length;
} Taps;

/* Grid 0 is that of the pixels, and grid 1 that of subsampled chroma. */
INLINE Taps
find_taps (__global const int *table, int axis, int out_grid, int in_grid)
{
  int4 head =
      ((__global const int4 *) table)[4 * axis + 2 * out_grid + in_grid];
  Taps taps = { table + head.s0, (__global const float *) table + head.s1,
    head.s2, head.s3 };

  return taps;
}

/* Adding this changes no number, not even the sign of a zero. */
#define EMPTY_SUM (-0.0f)
