/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both schedules of a merge network share. The network itself is
 * generated; gstclnetwork.h lists the macros that it needs. One move of
 * the network down the picture filters OUTPUTS rows. */

#define RADIUS (SIDE / 2)
#define WINDOW (SIDE * SIDE)
/* Samples that a window reaches to each side. */
#define HALO (RADIUS * SPACING)

/* rank_among() in 16 bits, which is enough for these windows: the wanted one of
 * j + 1 samples is 2 * j * short_slope() >> 16. */
INLINE uint
short_slope (Pass pass)
{
  return (pass.rank_slope + (1 << 25) - 1) >> 25;
}

#if !GPU_SCHEDULE
/* The lines of kernels/window/lines.cl hold keys. */
typedef UNSIGNED_OF (sample_SIZE) Lane;
typedef sample_bits Lanes;
#define to_lanes sample_to_key
#endif

/* @centre is the input, and @other what the lanes that are not filtered get. */
INLINE sample_vector
apply_options (Pass pass, sample_mask filtered, sample_vector result,
    sample_vector centre, sample_vector other)
{
  if (pass.threshold >= 0)
    result = sample_apply_threshold (result, centre, pass.threshold);
  return filtered ? result : other;
}
