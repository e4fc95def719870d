/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* a minus b. @mode is a GstCLSubtractMode, and @quantization has the scale and
 * the zero point of a, b and the output. */

enum {
  SATURATE,
  WRAP,
  ABSOLUTE
};

INLINE OUT_vector
combine (A_vector a, B_vector b, Roles roles, int mode, float8 quantization)
{
#if OUT_FLOAT || OUT_QUANTIZED
  OUT_real difference =
      A_to_real (a, quantization.s01) - B_to_real (b, quantization.s23);

  return OUT_from_real (
      mode == ABSOLUTE ? fabs (difference) : difference, quantization.s45);

#elif OUT_SIGNED
  /* Operands of uint8 are widened here. */
  OUT_vector x = CONVERT (OUT_TYPE, LANES, a), y = CONVERT (OUT_TYPE, LANES, b);

  if (mode == WRAP)
    return OUT_from_bits (OUT_to_bits (x) - OUT_to_bits (y));
  return mode == ABSOLUTE ? sub_sat (max (x, y), min (x, y)) : sub_sat (x, y);

#elif PACKED_BYTES
  /* The top bits are set aside, so that no borrow leaves its byte. */
  Lanes x = TO_LANES (a), y = TO_LANES (b);
  Lanes wrapped = ((x | HIGH_BITS) - (y & ~HIGH_BITS)) ^ ((x ^ ~y) & HIGH_BITS);
  Lanes borrow = ((~x & y) | (~(x ^ y) & wrapped)) >> 7 & LOW_BITS;
  Lanes negative = borrow * 255u;
  Lanes result = mode == SATURATE ? wrapped & ~negative
      : mode == WRAP              ? wrapped
                                  : (wrapped ^ negative) + borrow;

  if (roles.has_chroma) {
    Lanes centred = wrapped ^ HIGH_BITS;

    if (mode == SATURATE) {
      Lanes overflow = ((wrapped >> 7 & LOW_BITS) ^ borrow) * 255u;

      centred = choose (overflow, ~negative, centred);
    } else if (mode == ABSOLUTE) {
      centred = result | HIGH_BITS | (result >> 7 & LOW_BITS) * 255u;
    }
    result = choose (roles.chroma, centred, result);
  }
  return FROM_LANES (choose (roles.kept, x, result));

#else
  /* The midpoint for chroma and 0 elsewhere. One of excess and lack is 0. */
  const OUT_vector top = OUT_max ();
  const OUT_vector bias = roles.chroma & (top ^ top >> 1);
  OUT_vector excess = SUBTRACT_TO_ZERO (a, b), lack = SUBTRACT_TO_ZERO (b, a),
             room = top - bias;
  OUT_vector result;

  if (mode == WRAP) {
    result = (a - b + bias) & top;
  } else if (mode == ABSOLUTE) {
    result = ADD_TO_TOP (excess | lack, bias, top);
  } else {
    result = SUBTRACT_TO_ZERO (bias, lack) + (excess < room ? excess : room);
  }
  return choose (roles.kept, a, result);
#endif
}
