/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Activation functions. p.mode is a GstCLActivationFunction, or CLAMP where the
 * host has reduced one to a pair of integer bounds. */

enum {
  STEP (IDENTITY),
  STEP (LINEAR),
  STEP (RELU),
  STEP (BOUNDED_RELU),
  STEP (LU_BOUNDED_RELU),
  STEP (LEAKY_RELU),
  STEP (SOFT_RELU),
  STEP (ELU),
  STEP (LOGISTIC),
  STEP (TANH),
  STEP (ABS),
  STEP (SQUARE),
  STEP (SQRT),
  STEP (HARD_SWISH),
  STEP (SWISH),
  STEP (GELU),
  STEP (CLAMP),
};

/* Comparisons are written so that NaN passes through. */
INLINE
IN (real) STEP (evaluate) (IN (real) x, Step p)
{
  typedef IN (real) Real;
  typedef IN (real_scalar) Scalar;
  /* What a float could not hold of a and b matters only where they cancel. */
  const Scalar a = (Scalar) p.reals[0] + p.reals[8];
  const Scalar b = (Scalar) p.reals[1] + p.reals[9];
  const Real zero = 0, one = 1;

  switch (p.mode) {
    case STEP (LINEAR): {
      Real coarse = fma (x, (Real) p.reals[0], (Real) p.reals[1]);
      Real rest = fma (x, (Real) p.reals[8], (Real) p.reals[9]);

      return fabs (coarse) < INFINITY ? coarse + rest : coarse;
    }
    case STEP (RELU):
      return x < zero ? zero : x;
    case STEP (BOUNDED_RELU):
      x = x < zero ? zero : x;
      return x > a ? (Real) a : x;
    case STEP (LU_BOUNDED_RELU):
      x = x < b ? (Real) b : x;
      return x > a ? (Real) a : x;
    case STEP (LEAKY_RELU):
      return x > zero ? x : a * x;
    case STEP (SOFT_RELU):
      return (x < zero ? zero : x) + log1p (exp (-fabs (x)));
    case STEP (ELU):
      return x >= zero ? x : a * expm1 (x);
    case STEP (LOGISTIC):
      return one / (one + exp (-x));
    case STEP (TANH):
      return a * tanh (b * x);
    case STEP (ABS):
      return fabs (x);
    case STEP (SQUARE):
      return x * x;
    case STEP (SQRT):
      return sqrt (x);
    case STEP (HARD_SWISH): {
      Real gate = x + 3;

      return gate >= 6 ? x : x * (gate < zero ? zero : gate) * ((Scalar) 1 / 6);
    }
    case STEP (SWISH):
      return x / (one + exp (-a * x));
    case STEP (GELU):
      return x * (Scalar) 0.5f * (one + erf (x * sqrt ((Scalar) 0.5f)));
    default:
      return x;
  }
}

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
#if !IN(FLOAT)
  if (p.mode == STEP (CLAMP)) {
    return min (max (x, (IN (vector)) (IN (scalar)) p.integers[0]),
        (IN (vector)) (IN (scalar)) p.integers[1]);
  }
#endif

  IN (real) real = IN (to_real) (x, p.in_quantization);
  IN (real) result = STEP (evaluate) (real, p);
  OUT (vector) rounded = OUT (from_real) (result, p.out_quantization);

#if !IN(FLOAT) && IN(SIZE) > 2
  /* A real number may have fewer bits than these integers. */
  if (p.mode == STEP (ABS))
    return x < 0 ? sub_sat ((IN (vector)) 0, x) : x;
  if (p.mode == STEP (SQUARE)) {
    IN (vector) square = x * x;

    return mul_hi (x, x) != 0 || square < 0 ? (IN (vector)) IN (max) ()
                                            : square;
  }
  return CONVERT (SIGNED_OF (IN (SIZE)), LANES, result == real) ? x : rounded;
#else
  return rounded;
#endif
}
