/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

#include <math.h>

#define ROUNDING_OF_DOUBLES 0x1p-21
#define MAX_HALF 65504

/* Tells whether the function's result is exact for integers held as floats. */
static gboolean
suits_integers (NnFunction function)
{
  switch (function) {
    case NN_COPY:
    case NN_CLIP:
    case NN_MAXIMUM:
    case NN_MINIMUM:
    case NN_EQUAL:
    case NN_LESS:
    case NN_LESS_EQUAL:
    case NN_WHERE:
    case NN_QUANTIZE:
    case NN_TO_INTEGER:
      return TRUE;
    default:
      return FALSE;
  }
}

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnMap *map = layer->params;
  GstNnShape shape = { 0 };

  for (guint i = 0; i < layer->n_inputs; i++) {
    if (!gst_nn_shape_broadcast (&shape, &layer->inputs[i]->shape, error))
      return FALSE;
    if (!layer->inputs[i]->data && !gst_nn_type_is_real (map->type) &&
        !suits_integers (map->function))
      return GST_NN_FAIL (error, UNSUPPORTED,
          "arithmetic on a computed tensor of %s is not supported",
          gst_nn_type_get_name (map->type));
  }
  return gst_nn_values_describe (layer->outputs[0], map->type, &shape, error);
}

static GstNnWalk
describe_walk (const GstNnLayer *layer)
{
  GstNnWalk walk = { layer->outputs[0]->shape };

  gst_nn_walk_add (&walk, layer->outputs[0]);
  for (guint i = 0; i < layer->n_inputs; i++)
    gst_nn_walk_add (&walk, layer->inputs[i]);
  return walk;
}

static gdouble
clip (gdouble x, gdouble low, gdouble high)
{
  x = x < low ? low : x;
  return x > high ? high : x;
}

static gdouble
round_to_half (gdouble x)
{
  gint exponent = isfinite (x) && x != 0 ? MAX (ilogb (x), -14) : 0;

  x = ldexp (rint (ldexp (x, 10 - exponent)), exponent - 10);
  return fabs (x) > MAX_HALF ? copysign (INFINITY, x) : x;
}

static gdouble
apply_to_reals (const GstNnMap *map, gdouble x, gdouble y, gdouble z)
{
  /* clang-format off */
  switch (map->function) {
    case NN_COPY: return x;
    case NN_CLIP: return clip (x, map->a, map->b);
    case NN_LEAKY_RELU: return x < 0 ? x * map->a : x;
    case NN_PRELU: return x < 0 ? x * y : x;
    case NN_SIGMOID: return 1 / (1 + exp (-x));
    case NN_SILU: return x / (1 + exp (-x));
    case NN_HARD_SIGMOID: return clip (x * map->a + map->b, 0, 1);
    case NN_HARD_SWISH: return x * clip (x / 6 + 0.5, 0, 1);
    case NN_SNAP: return clip (rintf ((gfloat) (x / y)), map->a, map->b) * y;
    case NN_ABS: return fabs (x);
    case NN_NEGATE: return -x;
    case NN_ADD: return x + y;
    case NN_SUBTRACT: return x - y;
    case NN_MULTIPLY: return x * y;
    case NN_DIVIDE: return x / y;
    case NN_MAXIMUM: return x > y || isnan (x) ? x : y;
    case NN_MINIMUM: return x < y || isnan (x) ? x : y;
    case NN_EQUAL: return x == y;
    case NN_LESS: return x < y;
    case NN_LESS_EQUAL: return x <= y;
    case NN_WHERE: return x != 0 ? y : z;
    case NN_MULTIPLY_ADD: return x * y + z;
    case NN_QUANTIZE: return clip (rintf ((gfloat) (x / y)) + z, map->a, map->b);
    case NN_DEQUANTIZE: return (x - z) * y;
    case NN_SQRT: return sqrt (x);
    case NN_EXP: return exp (x);
    case NN_FLOOR: return floor (x);
    case NN_CEIL: return ceil (x);
    case NN_ROUND: return rint (x);
    case NN_TO_INTEGER: return trunc (x);
    case NN_TO_HALF: return round_to_half (x);
    case NN_LOG: return log (x);
    case NN_POW: return pow (x, y);
    case NN_TANH: return tanh (x);
    case NN_ERF: return erf (x);
    case NN_GELU: return x * (1 + erf (x * M_SQRT1_2)) / 2;
    case NN_GELU_TANH:
      return x * (1 + tanh (sqrt (M_2_PI) * (x + 0.044715 * x * x * x))) / 2;
    case NN_ELU: return x < 0 ? map->a * expm1 (x) : x;
    case NN_SOFTPLUS: return MAX (x, 0) + log1p (exp (-fabs (x)));
    case NN_SIN: return sin (x);
    case NN_COS: return cos (x);
    case NN_PAIR: break; /* no graph has it */
  }
  /* clang-format on */
  g_return_val_if_reached (0);
}

/* Shape arithmetic uses all 64 bits, which a double cannot hold. Returns FALSE
 * for a function that only exists for reals. */
static gboolean
apply_to_integers (NnFunction function, const gint64 *in, gint64 *result)
{
  gint64 x = in[0], y = in[1];
  guint64 a = x, b = y; /* these wrap where the signed would overflow */

  /* clang-format off */
  switch (function) {
    case NN_COPY:
    case NN_TO_INTEGER: *result = x; break;
    case NN_ABS: *result = (gint64) (x < 0 ? -a : a); break;
    case NN_NEGATE: *result = (gint64) -a; break;
    case NN_ADD: *result = (gint64) (a + b); break;
    case NN_SUBTRACT: *result = (gint64) (a - b); break;
    case NN_MULTIPLY: *result = (gint64) (a * b); break;
    case NN_DIVIDE: *result = y == -1 ? (gint64) -a : x / y; break;
    case NN_MAXIMUM: *result = MAX (x, y); break;
    case NN_MINIMUM: *result = MIN (x, y); break;
    case NN_EQUAL: *result = x == y; break;
    case NN_LESS: *result = x < y; break;
    case NN_LESS_EQUAL: *result = x <= y; break;
    case NN_WHERE: *result = x ? y : in[2]; break;
    default: return FALSE;
  }
  /* clang-format on */
  return TRUE;
}

/* Whether the rounding of a float64 may have moved it across a whole number. */
static gboolean
is_in_doubt (const GstNnLayer *layer, gdouble x)
{
  NnFunction function = ((GstNnMap *) layer->params)->function;

  return layer->inputs[0]->is_rounded &&
      (function == NN_FLOOR || function == NN_CEIL ||
          function == NN_TO_INTEGER) &&
      fabs (x - rint (x)) < ROUNDING_OF_DOUBLES * fabs (x);
}

static gboolean
evaluate (const GstNnLayer *layer, gpointer values, GError **error)
{
  const GstNnMap *map = layer->params;
  GstNnType storage = layer->outputs[0]->storage;
  GstNnWalk walk = describe_walk (layer);
  gboolean has_integers = TRUE;

  for (guint i = 0; i < layer->n_inputs; i++)
    has_integers &= !gst_nn_type_is_real (layer->inputs[i]->type);
  do {
    const GstNnOperand *in = walk.operands + 1;
    gint64 integers[NN_MAX_OPERANDS] = { 0 }, result;
    gdouble reals[NN_MAX_OPERANDS] = { 0 };

    for (guint i = 0; i < layer->n_inputs; i++) {
      reals[i] = gst_nn_values_get_real (in[i].tensor, in[i].place);
      if (has_integers)
        integers[i] = gst_nn_values_get_integer (in[i].tensor, in[i].place);
    }
    if (has_integers && map->function == NN_DIVIDE && integers[1] == 0)
      return GST_NN_FAIL (error, INVALID, "an integer is divided by zero");
    if (is_in_doubt (layer, reals[0]))
      return GST_NN_FAIL (error, UNSUPPORTED,
          "whether a float64 is above or below %.0f cannot be told in float32",
          reals[0]);
    if (has_integers && apply_to_integers (map->function, integers, &result)) {
      gst_nn_values_set_integer (
          values, storage, walk.operands[0].place, result);
    } else {
      gdouble real = apply_to_reals (map, reals[0], reals[1], reals[2]);

      gst_nn_values_set_real (values, storage, walk.operands[0].place, real);
      layer->outputs[0]->is_rounded |=
          map->type == GST_NN_FLOAT64 && (gfloat) real != real;
    }
  } while (gst_nn_walk_advance (&walk));
  return TRUE;
}

/* The output takes the order of the largest computed input. */
static void
arrange (GstNnLayer *layer)
{
  const GstNnTensor *best = NULL;

  for (guint i = 0; i < layer->n_inputs; i++) {
    const GstNnTensor *in = layer->inputs[i];

    if (!in->data && in->shape.rank == layer->outputs[0]->shape.rank &&
        (!best || gst_nn_tensor_count (in) > gst_nn_tensor_count (best)))
      best = in;
  }
  if (best)
    gst_nn_tensor_follow (layer->outputs[0], best);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnMap *map = layer->params;
  GstNnWalk walk = describe_walk (layer);
  NnMap arguments = { .function = map->function, .a = map->a, .b = map->b };

  if (map->function == NN_COPY) {
    gst_nn_walk_emit_copy (&walk, plan);
    return;
  }
  gst_nn_walk_encode (&walk, plan, 1, &arguments.walk);
  gst_nn_program_launch (plan,
      map->function < NN_FIRST_RARE ? "nn_map" : "nn_map_rare",
      arguments.walk.n_units, &arguments, sizeof (arguments));
}

const GstNnKind gst_nn_kind_map = {
  .name = "map",
  .min_inputs = 1,
  .max_inputs = NN_MAX_OPERANDS - 1,
  .params_size = sizeof (GstNnMap),
  .infer = infer,
  .evaluate = evaluate,
  .arrange = arrange,
  .methods = GST_NN_METHODS (&(const GstNnMethod){ "walk", NULL, emit }),
};
