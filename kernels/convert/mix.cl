/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic on real numbers: sums of taps, and the way from the input's
 * components to the output's. */

#define IS_SUMMED(out_grid, in_grid, c) \
  ((c) < IN_COMPONENTS && IS_READ (out_grid, c) && IN_GRID (c) == (in_grid))

/* Zero times an infinity is not zero. */
INLINE Reals
add_tap (Reals sum, Reals x, Reals weight)
{
  Reals more = MULTIPLY_ADD (x, weight, sum);

  return in_FLOAT ? (weight == 0.0f ? sum : more) : more;
}

/* Colour is weighted by its cover, which is its alpha but never quite zero. An
 * area that is all transparent thus keeps its colour. */
#define LEAST_COVER 0x1p-30f

INLINE Reals
at_least (Reals x, float least)
{
#if GPU_SCHEDULE
  return fmax (x, least);
#else
  return x > least ? x : (Reals) least;
#endif
}

INLINE Reals
cover_of (Reals alpha)
{
  return at_least (alpha, LEAST_COVER);
}

/* A filter with negative lobes can make the sum of covers negative. */
INLINE Reals
uncover (Reals colour, Reals covered)
{
  return DIVIDE (colour, at_least (covered, LEAST_COVER / 2));
}

/* Puts the border's colour into the lanes that lie outside the picture. */
INLINE Reals
add_border (const Job *job, int c, int x, int y, Reals value)
{
  const float *colours = job->mix.border;
  Reals border = colours[c];
  IntLanes column;

  FOR_EACH (i, LANES)
    column.lane[i] = x + (i << OUT_GRID (c) * OUT_X_SHIFT);
  if (OUT_IS_BAYER) {
    border.even = y % 2 ? colours[2] : colours[0];
    border.odd = y % 2 ? colours[3] : colours[1];
  }

  int end = y >= job->picture.s1 && y < job->picture.s3 ? job->picture.s2 : 0;
  return (column.vector >= job->picture.s0) & (column.vector < end) ? value
                                                                    : border;
}

/* Makes the components of an output grid, for the pixels from @x, @y on, of the
 * input's components at the same places. */
INLINE void
mix_components (const Job *job, bool may_adjust, int grid, int x, int y,
    Reals *components, LastWords *result)
{
  const Mix *mix = &job->mix;

  if (MAY_ADJUST_INPUT && may_adjust && mix->adjusts_input) {
    FOR_EACH (c, IN_COMPONENTS) {
      components[c] =
          limit (MULTIPLY_ADD (components[c], (Reals) mix->in_gain[c],
                     (Reals) mix->in_offset[c]),
              0, mix->in_limit);
    }
  }
#if TONE
  if (grid * OUT_X_SHIFT > 0)
    change_tone_of_half (job->table, job->tone, components);
  else
    change_tone (job->table, job->tone, components);
#endif

  FOR_EACH (c, OUT_SLOTS) {
    Reals sum = mix->bias[c];

    if (OUT_GRID (c) != grid)
      continue;
    FOR_EACH (term, N_SLOTS) {
      if (TERMS (c) >> term & 1)
        sum = MULTIPLY_ADD (
            components[term], (Reals) mix->matrix[c].terms[term], sum);
    }
    if (HAS_BORDERS)
      sum = add_border (job, c, x, y, sum);
    result[c] = encode_words (job, reals_to_words (mix, sum, c), c);
  }
}
