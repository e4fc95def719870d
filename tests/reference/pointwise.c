/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "pointwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const RefFrame *in;
  RefType out;
  int component;
  const void *params;
} Place;

static void
map_samples (const RefFrame *in, RefFrame *out, const void *params,
    bool with_alpha, uint64_t (*function) (uint64_t x, const Place *place))
{
  for (int p = 0; p < in->n_planes; p++) {
    const RefPlane *plane = &in->planes[p];
    Place place = { in, out->type, plane->component, params };

    if (plane->component == in->alpha && !with_alpha)
      continue;
    for (int i = 0; i < plane->width * plane->height; i++)
      out->planes[p].samples[i] = function (plane->samples[i], &place);
  }
}

static uint64_t
bitwise (uint64_t x, const Place *place)
{
  const RefBitwise *params = place->params;
  uint64_t scalar = params->scalars[params->count > 1 ? place->component : 0];

  switch (params->operation) {
    case '&':
      return x & scalar;
    case '|':
      return (x | scalar) & ref_all_ones (place->out);
    case '^':
      return (x ^ scalar) & ref_all_ones (place->out);
    default:
      return ~x & ref_all_ones (place->out);
  }
}

void
ref_bitwise (const RefFrame *in, RefFrame *out, const void *params)
{
  map_samples (
      in, out, params, ((const RefBitwise *) params)->count == 4, bitwise);
}

static uint64_t
leading_zeros (uint64_t x, const Place *place)
{
  uint64_t count = place->out.bits;

  for (; x; x /= 2)
    count--;
  return count;
}

void
ref_clz (const RefFrame *in, RefFrame *out, const void *params)
{
  map_samples (in, out, params, false, leading_zeros);
}

static uint64_t
round_down (uint64_t x, const Place *place)
{
  long double real = ref_to_real (place->in->type, x);

  /* As in ONNX, a quantized sample means a float. */
  if (place->in->type.scale > 0)
    real = (float) real;
  return ref_from_real (place->out, floorl (real));
}

void
ref_floor (const RefFrame *in, RefFrame *out, const void *params)
{
  map_samples (in, out, params, false, round_down);
}

static bool
is (const char *name, const char *other)
{
  return strcmp (name, other) == 0;
}

static uint64_t
threshold (uint64_t x, const Place *place)
{
  const RefThreshold *params = place->params;
  RefType type = place->out;
  double limit = type.is_float ? (float) params->threshold : params->threshold;
  bool above = ref_to_real (type, x) > limit;
  bool binary = strncmp (params->mode, "binary", 6) == 0;

  if (place->in->is_yuv && place->component > 0)
    return binary ? ref_all_ones (type) / 2 + 1 : x;
  if (is (params->mode, "truncate")) {
    bool whole = !type.is_float && type.scale == 0;

    return above ? ref_from_real (type, whole ? floor (limit) : limit) : x;
  }
  if (above == (strstr (params->mode, "inverted") != NULL))
    return ref_from_real (type, 0);
  return binary ? ref_from_real (type, type.is_float ? 1 : INFINITY) : x;
}

void
ref_threshold (const RefFrame *in, RefFrame *out, const void *params)
{
  map_samples (in, out, params, false, threshold);
}

static long double
piecewise_linear (const char *name, long double x, long double a, long double b)
{
  if (is (name, "identity"))
    return x;
  if (is (name, "linear"))
    return a * x + b;
  if (is (name, "relu"))
    return fmaxl (0, x);
  if (is (name, "bounded-relu"))
    return fminl (a, fmaxl (0, x));
  if (is (name, "lu-bounded-relu"))
    return fminl (a, fmaxl (b, x));
  if (is (name, "leaky-relu"))
    return x > 0 ? x : a * x;
  if (is (name, "abs"))
    return fabsl (x);
  abort ();
}

static long double
activate (const char *name, long double x, long double a, long double b)
{
  if (isnan (x))
    return x;
  if (is (name, "soft-relu"))
    return x > 100 ? x : log1pl (expl (x));
  if (is (name, "elu"))
    return x >= 0 ? x : a * expm1l (x);
  if (is (name, "logistic"))
    return 1 / (1 + expl (-x));
  if (is (name, "tanh"))
    return a * tanhl (b * x);
  if (is (name, "square"))
    return x * x;
  if (is (name, "sqrt"))
    return sqrtl (x);
  if (is (name, "hard-swish"))
    return x * (fminl (fmaxl (x + 3, 0), 6) / 6);
  if (is (name, "swish"))
    return x / (1 + expl (-a * x));
  if (is (name, "gelu"))
    return x * ((1 + erfl (x / sqrtl (2))) / 2);
  return piecewise_linear (name, x, a, b);
}

static uint64_t
activation (uint64_t x, const Place *place)
{
  const RefActivation *params = place->params;

  return ref_from_real (place->out,
      activate (params->function, ref_to_real (place->in->type, x), params->a,
          params->b));
}

void
ref_activation (const RefFrame *in, RefFrame *out, const void *params)
{
  map_samples (in, out, params, false, activation);
}
