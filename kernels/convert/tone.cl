/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes the primaries and the transfer function, with the curves of
 * gstcltone.c. TONE has a bit for each stage that runs. */
#if TONE

/* Light up to the knee is kept, and all above it is pressed below SDR's white.
 * That leaves reference white at 0.8, which is 91% of the signal. */
#define KNEE 0.6f
#define FLOAT_FRACTION_BITS 23
#define FLOAT_EXPONENT_BIAS 127
#define LIGHT_BITS_OF(exponent) \
  ((FLOAT_EXPONENT_BIAS + (exponent)) << FLOAT_FRACTION_BITS)

INLINE Reals
follow_curve (__global const ulong *curve, Ints piece, Reals x)
{
  IntLanes pieces = { piece };
#if LANES == 16
  /* In this order, one shuffle of AVX parts eight pairs. */
  __global const float2 *lines = (__global const float2 *) curve;
#define LINE(i) lines[(uint) pieces.lane[i]]
#define EIGHT_LINES(i) \
  (float16) (LINE (i), LINE (i + 1), LINE (i + 4), LINE (i + 5), LINE (i + 2), \
      LINE (i + 3), LINE (i + 6), LINE (i + 7))
  float16 low = EIGHT_LINES (0), high = EIGHT_LINES (8);
  Reals intercept = (Reals) (low.s028a46ce, high.s028a46ce);
  Reals slope = (Reals) (low.s139b57df, high.s139b57df);
#else
  LANES_OF (ulong) pairs;

  FOR_EACH (i, LANES)
    pairs.lane[i] = curve[(uint) pieces.lane[i]];

  Reals intercept =
      REINTERPRET (float, LANES, CONVERT (uint, LANES, pairs.vector));
  Reals slope =
      REINTERPRET (float, LANES, CONVERT (uint, LANES, pairs.vector >> 32));
#endif
  return MULTIPLY_ADD (slope, x, intercept);
}

INLINE Reals
follow_signal (__global const ulong *curve, Reals x)
{
  x = limit (x, 0, 1);

  /* Rounding finds the piece with no conversion. Taking off a little less than
   * a half keeps zero in the first piece. */
  Reals rounded =
      MULTIPLY_ADD (x, (Reals) SIGNAL_PIECES, (Reals) -0.499f) + ROUNDER;
  return follow_curve (
      curve, REINTERPRET (int, LANES, rounded) - as_int (ROUNDER), x);
}

INLINE Reals
follow_light (__global const ulong *curve, Reals x)
{
  x = limit (x, as_float (LIGHT_BITS_OF (LIGHT_LEAST_EXPONENT)),
      as_float (LIGHT_BITS_OF (LIGHT_MOST_EXPONENT)));
  return follow_curve (curve,
      (REINTERPRET (int, LANES, x) - LIGHT_BITS_OF (LIGHT_LEAST_EXPONENT)) >>
          (FLOAT_FRACTION_BITS - LIGHT_BITS),
      x);
}

INLINE Reals
weigh_three (const float *weights, const Reals *x, Reals sum)
{
  FOR_EACH (c, 3)
    sum = MULTIPLY_ADD (x[c], (Reals) weights[c], sum);
  return sum;
}

/* HLG's display raises the luminance of BT.2100 to a power. */
INLINE void
apply_hlg (__global const ulong *curves, Reals *light)
{
  const float weights[] = { 0.2627f, 0.678f, 0.0593f };
  Reals factor =
      follow_light (curves + CURVE_HLG, weigh_three (weights, light, 0));

  FOR_EACH (c, 3)
    light[c] *= factor;
}

/* One factor for all three keeps the hue. */
INLINE void
compress (Reals *light)
{
  Reals peak = KNEE;

  FOR_EACH (c, 3)
    peak = light[c] > peak ? light[c] : peak;

  Reals shifted = peak + (1 - 2 * KNEE);
  Reals factor = DIVIDE (shifted - (1 - KNEE) * (1 - KNEE), shifted * peak);

  FOR_EACH (c, 3)
    light[c] *= factor;
}

/* Makes the output's red, green and blue, from 0 to 1, of the input's first
 * three components. */
INLINE void
change_lanes (__global const int *table, Tone tone, Reals *x)
{
  __global const ulong *curves =
      (__global const ulong *) (table + TABLE_CURVES);
  Reals light[3], mixed[3];

  FOR_EACH (c, 3) {
    light[c] = follow_signal (curves + CURVE_DECODE,
        weigh_three (tone.to_signal[c].terms, x, tone.to_signal[c].terms[3]));
  }
  if (TONE & TONE_FROM_HLG)
    apply_hlg (curves, light);
  FOR_EACH (c, 3)
    mixed[c] = weigh_three (tone.gamut[c].terms, light, 0);
  if (TONE & TONE_COMPRESSES)
    compress (mixed);
  if (TONE & TONE_TO_HLG)
    apply_hlg (curves, mixed);
  FOR_EACH (c, 3) {
    /* NVIDIA's powers are as exact as the table, and need no memory. */
#if NVIDIA_CAPABILITY && TONE & TONE_TO_DISPLAY
    x[c] = native_exp2 (
        native_log2 (limit (mixed[c], 0, 1)) * (1 / DISPLAY_GAMMA));
#else
    x[c] = follow_light (curves + CURVE_ENCODE, mixed[c]);
#endif
  }
}

#if GPU_SCHEDULE
#define change_tone change_lanes
#define change_tone_of_half change_lanes
#else
OUT_OF_LINE void
change_tone (__global const int *table, Tone tone, Reals *x)
{
  change_lanes (table, tone, x);
}

/* For subsampled chroma. The compiler drops the work of the unused lanes. */
OUT_OF_LINE void
change_tone_of_half (__global const int *table, Tone tone, Reals *x)
{
  Reals lanes[] = { x[0], x[1], x[2] };

  change_lanes (table, tone, lanes);
  FOR_EACH (c, 3)
    x[c].lo = lanes[c].lo;
}
#endif

#endif
