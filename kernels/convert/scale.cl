/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two schedules of separable scaling share. Both sum down the input's
 * columns, then along its rows, and then mix and store a tile of the output.
 * "Along" is the output's axis that follows the input's rows, and "depth" the
 * other; a quarter turn only changes which of the two is the output's x. */

#define ALONG_SHIFT(grid) ((grid) * (TRANSPOSES ? OUT_Y_SHIFT : OUT_X_SHIFT))
#define DEPTH_SHIFT(grid) ((grid) * (TRANSPOSES ? OUT_X_SHIFT : OUT_Y_SHIFT))
#define ALONG_FIRST(pair) (TRANSPOSES ? (pair).yx : (pair).xy)

/* Counts the components before @c that a pair of grids sums. */
INLINE int
count_summed (int out_grid, int in_grid, int c)
{
  int count = 0;

  FOR_EACH (i, N_SLOTS)
    count += i < c && IS_SUMMED (out_grid, in_grid, i);
  return count;
}

/* Whether a tile, given along and in depth, has more than border. */
INLINE bool
shows_picture (const Job *job, int2 corner, int2 size)
{
  int2 start = ALONG_FIRST (job->picture.lo),
       end = ALONG_FIRST (job->picture.hi);

  return !HAS_BORDERS ||
      (corner.x < end.x && corner.y < end.y && corner.x + size.x > start.x &&
          corner.y + size.y > start.y);
}

/* Makes an output grid's components of the finished sums. */
INLINE void
mix_sums (
    const Job *job, int grid, int x, int y, Reals *sums, LastWords *result)
{
  if (WEIGHS_ALPHA) {
    FOR_EACH (c, ALPHA)
      sums[c] = uncover (sums[c], sums[ALPHA]);
    sums[ALPHA] = sums[ALPHA] < 2 * LEAST_COVER ? (Reals) 0 : sums[ALPHA];
  }
  mix_components (job, true, grid, x, y, sums, result);
}
