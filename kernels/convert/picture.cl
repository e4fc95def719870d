/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts and scales a picture of up to four components. The output is cut
 * into blocks of LANES by BLOCK_ROWS pixels. For each sample of a block, the
 * input's components are resampled at its place, mixed by a matrix and rounded
 * once. A GPU's work-item has one block, and a CPU's a band of rows. */

INLINE void
convert_by_gathering (const Job *job, int x, int y, bool is_whole)
{
  NO_UNROLL
  for (int r = 0; r < min (BLOCK_ROWS, job->out_size.y - y); r++) {
    LastWords result[N_SLOTS] = { 0, 0, 0, 0 };

    FOR_EACH (grid, OUT_GRIDS) {
      Reals components[N_SLOTS] = { EMPTY_SUM, EMPTY_SUM, EMPTY_SUM,
        EMPTY_SUM };

      if (!HAS_ROW (grid, r))
        continue;
      FOR_EACH (in_grid, IN_GRIDS) {
        gather (job, grid, in_grid, x >> grid * OUT_X_SHIFT,
            (y + r) >> grid * OUT_Y_SHIFT, components);
      }
      mix_components (job, true, grid, x, y + r, components, result);
    }
    store_row (job, x, y, r, result, is_whole);
  }
}

#if STENCIL_X

typedef enum {
  COPY,
  MIX,
  ADJUST_AND_MIX,
} Work;

INLINE void
mix_row (
    const Job *job, bool may_adjust, int x, int y, int r, LastWords *result)
{
  FOR_EACH (grid, OUT_GRIDS) {
    Reals components[N_SLOTS] = { 0, 0, 0, 0 };

    if (!HAS_ROW (grid, r))
      continue;
    FOR_EACH (c, IN_COMPONENTS) {
      if (IS_READ (grid, c))
        components[c] = resample_block (job, grid, c, x, y, r);
    }
    mix_components (job, may_adjust, grid, x, y + r, components, result);
  }
}

/* Where each component is a constant or one of the input's, unchanged. */
INLINE void
copy_row (const Job *job, int x, int y, int r, LastWords *result)
{
#if MAY_COPY
  int row = min (y + r, job->in_size.y - 1);

  FOR_EACH (c, OUT_SLOTS) {
    OutWords value = reals_to_words (&job->mix, job->mix.bias[c], c);

    FOR_EACH (term, IN_COMPONENTS) {
      const int grid = IN_GRID (term);

      if (TERMS (c) >> term & 1) {
        value = decode_words (job,
            load_block (input_row (job, term, row >> grid * IN_Y_SHIFT) +
                    (x >> grid * IN_X_SHIFT) * IN_PITCH (term),
                term),
            term);
      }
    }
    result[c] = encode_words (job, value, c);
  }
#endif
}

/* All loads come before the first store, so that the rows share them and a GPU
 * has them in flight together. */
INLINE void
convert_by_stencil (const Job *job, int x, int y, Work work)
{
  LastWords result[BLOCK_ROWS][N_SLOTS];

  FOR_EACH (r, BLOCK_ROWS) {
    if (work == COPY)
      copy_row (job, x, y, r, result[r]);
    else
      mix_row (job, work == ADJUST_AND_MIX, x, y, r, result[r]);
  }
  FOR_EACH (r, BLOCK_ROWS) {
    if (r == 0 || y + r < job->out_size.y)
      store_row (job, x, y, r, result[r], true);
  }
}

#endif

/* Converts the blocks of a row from @x up to @end. */
INLINE void
convert_blocks (const Job *job, int x, int end, int y)
{
  int whole_end =
      can_store_blocks (job) ? min (end, job->out_size.x & -LANES) : 0;

#if STENCIL_X
  if (can_load_blocks (job) && MAY_COPY && job->mix.is_plain) {
    NO_UNROLL
    for (; x < whole_end; x += LANES)
      convert_by_stencil (job, x, y, COPY);
  } else if (can_load_blocks (job) && GPU_SCHEDULE && MAY_ADJUST_INPUT &&
      !job->mix.adjusts_input) {
    /* A branch within the block would make each row wait for the one before. */
    NO_UNROLL
    for (; x < whole_end; x += LANES)
      convert_by_stencil (job, x, y, MIX);
  } else if (can_load_blocks (job)) {
    NO_UNROLL
    while (x < whole_end) {
      convert_by_stencil (job, x, y, ADJUST_AND_MIX);
      x += LANES;
#if FIXED_POINT
      NO_UNROLL
      for (; job->mix.is_plain && x + FIXED_POINT_REACH <= end; x += LANES)
        convert_in_fixed_point (job, x, y);
#endif
    }
  }
#endif
  NO_UNROLL
  for (; x < end; x += LANES)
    convert_by_gathering (job, x, y, !STENCIL_X && x < whole_end);
}

__kernel void
convert_picture (JOB_PARAMETERS)
{
  const Job job = JOB_OF_PARAMETERS;
#if GPU_SCHEDULE
  int x = get_global_id (0) * LANES;
  int y = (get_global_id (2) * get_global_size (1) + get_global_id (1)) *
      BLOCK_ROWS;

  if (x < out_size.x && y < out_size.y)
    convert_blocks (&job, x, x + 1, y);
#else
  int top = get_global_id (1) * BAND_ROWS;

  NO_UNROLL
  for (int y = top; y < min (top + BAND_ROWS, out_size.y); y += BLOCK_ROWS)
    convert_blocks (&job, 0, out_size.x, y);
#endif
}
