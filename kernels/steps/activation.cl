/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Activation functions. p.mode is a GstCLActivationFunction. */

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
};

/* The share of a normal distribution that lies below @x. */
INLINE
IN (real) STEP (normal_share) (IN (real) x)
{
  typedef IN (real) Real;

#if IN(PRECISE)
  return (1 + erf (x * sqrt ((Real) 0.5f))) * 0.5f;
#else
  /* A minimax fit to log2 of the tail beyond |x|, which takes a third of
   * erf()'s instructions. It is off by less than 2e-8 / |x|, and falls for
   * ever. */
  const float fit[] = { -1.99200508e-06f, 2.92734694e-05f, -0.000138096861f,
    -0.000253408798f, 0.0072163376f, -0.0526029915f, -0.459172249f, -1.1511097f,
    -0.999999881f };
  Real size = fabs (x), exponent = fit[0];

  UNROLL
  for (int i = 1; i < sizeof fit / sizeof fit[0]; i++)
    exponent = fma (exponent, size, (Real) fit[i]);

  Real tail = exp2 (exponent);
  return x < 0 ? tail : 1 - tail;
#endif
}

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
      return x * STEP (normal_share) (x);
    default:
      return x;
  }
}

INLINE
OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)
{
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
