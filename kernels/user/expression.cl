/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Precedes the step that is written for a user's expression. The arguments of
 * these macros are variables. */

#define Reals VECTOR (float, LANES)
#define Ints VECTOR (int, LANES)
#define Samples IN (vector)
#define Mask IN (mask)

#define TO_SAMPLES(v) \
  OUT (from_real) (CONVERT (float, LANES, v), p.out_quantization)
#define TO_MASK(v) CONVERT (SIGNED_OF (IN (SIZE)), LANES, v)

/* As fmin() and fmax(), which ignore a NaN. */
#define LEAST(a, b) ((a < b) | (b != b) ? a : b)
#define GREATEST(a, b) ((a > b) | (b != b) ? a : b)

/* Both arms of a choice are computed, and a CPU traps on dividing by 0 and on
 * INT_MIN / -1. Dividing by 0 gives 0. */
#define DIVISOR(b) ((b == 0) | (b == -1) ? (Ints) 1 : b)
#define QUOTIENT(a, b) (b == 0 ? b : b == -1 ? -a : a / DIVISOR (b))
#define REMAINDER(a, b) (a % DIVISOR (b))

/* These two saturate, for unsigned samples. */
#define DIFFERENCE(a, b) SUBTRACT_TO_ZERO (a, b)
#define SUM(a, b) ADD_TO_TOP (a, b, (Samples) IN (max) ())

/* Samples against any number v. The sample nearest to v gives the same answers,
 * except perhaps for that sample itself. LIMIT is thus the last integer that
 * fails the test. If that lies before the first sample, the second comparison
 * lets that one pass too. A compiler would compute a mask anew in each turn of
 * its loop, but computes these limits once. */
#define NEAREST(v) CONVERT (float, LANES, TO_SAMPLES (v))
#define LIMIT(op, v, sign) \
  (v != v                                            ? (Reals) (sign * INFINITY) \
          : NEAREST (v) op CONVERT (float, LANES, v) ? NEAREST (v) - sign \
                                                     : NEAREST (v))
#define ABOVE(s, op, v) \
  ((s > TO_SAMPLES (LIMIT (op, v, 1))) | \
      (s < TO_SAMPLES (2.0f * IN (min) () - LIMIT (op, v, 1))))
#define BELOW(s, op, v) \
  ((s < TO_SAMPLES (LIMIT (op, v, -1))) | \
      (s > TO_SAMPLES (2.0f * IN (max) () - LIMIT (op, v, -1))))
#define EQUAL(s, op, v) (ABOVE (s, >=, v) & BELOW (s, <=, v))
#define UNEQUAL(s, op, v) (~EQUAL (s, op, v))

/* Declares @result, whose member "vector" is @function of each lane of @v. */
#define EACH_LANE_OF(result, function, v) \
  union { \
    Reals vector; \
    float lanes[LANES]; \
  } result = { v }; \
  NO_UNROLL \
  for (int i = 0; i < LANES; i++) \
  result.lanes[i] = function (result.lanes[i])

/* For an expression that has no vector form. */
#define RETURN_EACH_LANE \
  union { \
    Reals vector; \
    float lanes[LANES]; \
  } values = { IN (to_real) (x, p.in_quantization) }; \
  union { \
    Ints vector; \
    int lanes[LANES]; \
  } components = { c }; \
  UNROLL \
  for (int i = 0; i < LANES; i++) { \
    values.lanes[i] = STEP (scalar) (values.lanes[i], components.lanes[i], \
        p.reals[0], p.reals[1], p.reals[2], p.reals[3]); \
  } \
  return TO_SAMPLES (values.vector)
