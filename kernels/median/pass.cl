/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How every method of the median finds its samples and its rank. */
#include "kernels/median/abi.h"

#define ALL_FILTERED 0xf

/* The rows that are each other's neighbours. A pass has layers * row_step such
 * pictures; the last may have no rows. */
typedef struct {
  __global const uchar *in;
  __global uchar *out;
  int in_stride;
  int out_stride;
  int height;
  /* Bits for the columns modulo the pass's period. */
  int filtered;
} Picture;

INLINE Picture
find_picture (IN_PLANE (in), OUT_PLANE (out), Pass pass, uint number)
{
  uint layer = number >> (pass.row_step - 1);
  int parity = number & (pass.row_step - 1);
  int first_row = layer * pass.height + parity;
  Picture picture = { ROW (in, first_row), ROW (out, first_row),
    in_stride * pass.row_step, out_stride * pass.row_step,
    (pass.height - parity + pass.row_step - 1) >> (pass.row_step - 1),
    pass.filtered };

  if (pass.layer_period > 1) {
    uint channel = layer % pass.layer_period;

    picture.filtered =
        channel > 3 || (pass.filtered >> channel & 1) ? ALL_FILTERED : 0;
  }
  return picture;
}

#define FIND_PICTURE(number) \
  find_picture ( \
      in, in_offset, in_stride, out, out_offset, out_stride, pass, number)

INLINE __global const uchar *
clamped_row (Picture picture, int y)
{
  return picture.in +
      (uint) (min (max (y, 0), picture.height - 1) * picture.in_stride);
}

/* The sample that stands for column @x, which may lie outside the row: the
 * nearest one of its own component, if the row has one. */
INLINE int
clamped_column (int x, int row_samples, int step)
{
  if (x < 0)
    x = step - 1 - (uint) (-x - 1) % step;
  if (x >= row_samples)
    x = row_samples - step + (uint) (x - row_samples) % step;
  return max (x, 0);
}

/* The rank to pick in a window of @count samples, @zeros of which are left out
 * and sort first. If all are, it picks a zero. */
INLINE int
rank_among (Pass pass, int count, int zeros)
{
  return zeros == count
      ? 0
      : zeros + (int) ((count - zeros - 1) * pass.rank_slope >> 40);
}
