/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starts every program of the median, after kernels/window/grid.cl. */
#include "kernels/median/abi.h"

/* The rank to pick in a window of @count samples, @zeros of which are left out
 * and sort first. If all are, it picks a zero. */
INLINE int
rank_among (Pass pass, int count, int zeros)
{
  return zeros == count
      ? 0
      : zeros + (int) ((count - zeros - 1) * pass.rank_slope >> 40);
}
