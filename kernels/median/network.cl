/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both schedules of a merge network share. The network itself is
 * generated; gstclnetwork.h lists the macros that it needs. A step filters
 * OUTPUTS rows. */

#define RADIUS (SIDE / 2)
#define WINDOW (SIDE * SIDE)
/* Samples that a window reaches to each side. */
#define HALO (RADIUS * STEP)

/* rank_among() in 16 bits, which is enough for these windows: the wanted one of
 * j + 1 samples is 2 * j * short_slope() >> 16. */
INLINE uint
short_slope (Pass pass)
{
  return (pass.rank_slope + (1 << 25) - 1) >> 25;
}

/* All ones in the lanes that are filtered, for a vector that starts at @x. */
INLINE sample_mask
filtered_lanes (Pass pass, Picture picture, uint x)
{
  uint slot = x % pass.period;
  sample_lanes mask;

  UNROLL
  for (int i = 0; i < sample_LANES; i++) {
    ((SIGNED_OF (sample_SIZE) *) mask.lanes)[i] =
        -(picture.filtered >> slot & 1);
    slot = slot + 1 == pass.period ? 0 : slot + 1;
  }
  return REINTERPRET (SIGNED_OF (sample_SIZE), sample_LANES, mask.vector);
}

/* @centre is the input, and @other what the lanes that are not filtered get. */
INLINE sample_vector
apply_options (Pass pass, sample_mask filtered, sample_vector result,
    sample_vector centre, sample_vector other)
{
  if (pass.threshold >= 0)
    result = sample_apply_threshold (result, centre, pass.threshold);
  return filtered ? result : other;
}
