/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Functions of single values, in the groups that abi.h lists. */

#define ZERO ((Vector) (0))
#define ONE ((Vector) (1))
/* Adding this to a small number leaves the nearest integer in the low bits. */
#define ROUNDER 12582912.0f

/* Unlike clamp(), this keeps a NaN, and is two instructions on a CPU. */
INLINE Vector
clip (Vector x, float low, float high)
{
  x = x < low ? (Vector) (low) : x;
  return x > high ? (Vector) (high) : x;
}

/* This is within 3e-7 of exp() for arguments within 80, and levels off beyond
 * them. PoCL's own takes twice as long. */
INLINE Vector
bounded_exp (Vector x)
{
  x = clip (x, -80, 80);

  const Vector shifted = x * M_LOG2E_F + ROUNDER;
  const Vector n = shifted - ROUNDER;
  const Vector r = x - n * 0.693359375f + n * 2.12194440e-4f;
  Vector sum = r * 8.3125250e-3f + 4.1890113e-2f;

  sum = sum * r + 1.6667114e-1f;
  sum = sum * r + 4.9999232e-1f;
  sum = sum * r + 1;
  sum = sum * r + 1;
  return REINTERPRET (float, LANES,
      REINTERPRET (uint, LANES, sum) +
          (REINTERPRET (uint, LANES, shifted) << 23));
}

INLINE Vector
apply_fusable (int function, Vector x, Vector y, float a, float b)
{
  switch (function) {
    case NN_CLIP:
      return clip (x, a, b);
    case NN_LEAKY_RELU:
      return x < 0 ? x * a : x;
    case NN_PRELU:
      return x < 0 ? x * y : x;
    case NN_SIGMOID:
      return 1 / (1 + bounded_exp (-x));
    case NN_SILU:
      return x / (1 + bounded_exp (-x));
    case NN_HARD_SIGMOID:
      return clip (x * a + b, 0, 1);
    case NN_HARD_SWISH:
      return x * clip (x * (1 / 6.0f) + 0.5f, 0, 1);
    case NN_SNAP:
      return (clip (x / y, a, b) + ROUNDER - ROUNDER) * y;
    default:
      return x;
  }
}

/* Formula 7.1.26 of Abramowitz and Stegun is within 1.5e-7, and the series
 * keeps the relative error small near zero. PoCL's erf() is not vectorized. */
INLINE Vector
error_function (Vector x)
{
  const Vector t = 1 / (1 + 0.3275911f * fabs (x)), square = x * x;
  const Vector series = x * M_2_SQRTPI_F *
      (1 + square * (-1 / 3.0f + square * (0.1f - square * (1 / 42.0f))));
  Vector sum = t * 1.061405429f - 1.453152027f;

  sum = sum * t + 1.421413741f;
  sum = sum * t - 0.284496736f;
  sum = sum * t + 0.254829592f;
  return square < 0.04f ? series
                        : copysign (1 - sum * t * bounded_exp (-square), x);
}

INLINE Vector
pair_integers (Vector low, Vector high)
{
  return REINTERPRET (float, LANES,
      (REINTERPRET (uint, LANES, low + ROUNDER) & 0xffff) |
          REINTERPRET (uint, LANES, high + ROUNDER) << 16);
}

INLINE Vector
apply_common (int function, Vector x, Vector y, Vector z, float a, float b)
{
  switch (function) {
    case NN_ABS:
      return fabs (x);
    case NN_NEGATE:
      return -x;
    case NN_ADD:
      return x + y;
    case NN_SUBTRACT:
      return x - y;
    case NN_MULTIPLY:
      return x * y;
    case NN_DIVIDE:
      return x / y;
    case NN_MAXIMUM:
      return x > y || x != x ? x : y;
    case NN_MINIMUM:
      return x < y || x != x ? x : y;
    case NN_EQUAL:
      return x == y ? ONE : ZERO;
    case NN_LESS:
      return x < y ? ONE : ZERO;
    case NN_LESS_EQUAL:
      return x <= y ? ONE : ZERO;
    case NN_WHERE:
      return x != 0 ? y : z;
    case NN_MULTIPLY_ADD:
      return x * y + z;
    case NN_QUANTIZE:
      return clip (rint (x / y) + z, a, b);
    case NN_DEQUANTIZE:
      return (x - z) * y;
    case NN_SQRT:
      return sqrt (x);
    case NN_EXP:
      return exp (x);
    case NN_GELU:
      return x * (0.5f + 0.5f * error_function (x * M_SQRT1_2_F));
    case NN_PAIR:
      return pair_integers (x * (1 / a), y * (1 / a));
    default:
      return apply_fusable (function, x, y, a, b);
  }
}

INLINE Vector
round_to_half (Vector x)
{
  ushort halves[LANES];

  PASTE (VECTOR (vstore_half, LANES), _rte) (x, 0, (half *) halves);
  return VECTOR (vload_half, LANES) (0, (const half *) halves);
}

INLINE Vector
apply_rare (int function, Vector x, Vector y, Vector z, float a, float b)
{
  switch (function) {
    case NN_FLOOR:
      return floor (x);
    case NN_CEIL:
      return ceil (x);
    case NN_ROUND:
      return rint (x);
    case NN_TO_INTEGER:
      /* An integer has no negative zero. Mesa would drop an added 0. */
      x = fabs (x) < 1 ? ZERO : trunc (x);
      return b > 0 ? x - b * floor ((x - a) / b) : x;
    case NN_TO_HALF:
      return round_to_half (x);
    case NN_LOG:
      return log (x);
    case NN_POW:
      return pow (x, y);
    case NN_TANH:
      return tanh (x);
    case NN_ERF:
      return error_function (x);
    case NN_GELU_TANH:
      return x / (1 + bounded_exp (-x * (1.59576912f + 0.07135482f * x * x)));
    case NN_ELU:
      return x < 0 ? a * (bounded_exp (x) - 1) : x;
    case NN_SOFTPLUS:
      return (x > 0 ? x : ZERO) + log1p (bounded_exp (-fabs (x)));
    case NN_SIN:
      return sin (x);
    default:
      return cos (x);
  }
}
