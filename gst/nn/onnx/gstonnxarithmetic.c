/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operators that compute each value from those at the same position. */
#include <gst/nn/onnx/gstonnxnode.h>

#include <math.h>

/* These variants lie beyond the functions. */
#define SWAPPED 0x100
#define MEAN 0x200

static GstNnTensor *
apply_with (
    GstOnnxNode *node, NnFunction function, GstNnTensor *x, gfloat a, gfloat b)
{
  return gst_onnx_map (
      node, (GstNnMap){ function, x->type, a, b }, x, NULL, NULL);
}

static GstNnTensor *
read_unary (GstOnnxNode *node, gint function)
{
  return gst_onnx_compute (node, function, gst_onnx_input (node, 0), NULL);
}

static GstNnTensor *
read_relu (GstOnnxNode *node, gint variant)
{
  return apply_with (node, NN_CLIP, gst_onnx_input (node, 0), 0, INFINITY);
}

static GstNnTensor *
read_with_alpha (GstOnnxNode *node, gint function)
{
  return apply_with (node, function, gst_onnx_input (node, 0),
      gst_onnx_real (node, "alpha", function == NN_ELU ? 1 : 0.01f), 0);
}

static GstNnTensor *
read_hard_sigmoid (GstOnnxNode *node, gint variant)
{
  return apply_with (node, NN_HARD_SIGMOID, gst_onnx_input (node, 0),
      gst_onnx_real (node, "alpha", 0.2f), gst_onnx_real (node, "beta", 0.5f));
}

static GstNnTensor *
read_gelu (GstOnnxNode *node, gint variant)
{
  static const gchar *const forms[] = { "none", "tanh", NULL };

  return read_unary (node,
      gst_onnx_choice (node, "approximate", forms) ? NN_GELU_TANH : NN_GELU);
}

static GstNnTensor *
read_mish (GstOnnxNode *node, gint variant)
{
  GstNnTensor *soft = read_unary (node, NN_SOFTPLUS);

  return gst_onnx_compute (node, NN_MULTIPLY, gst_onnx_input (node, 0),
      gst_onnx_compute (node, NN_TANH, soft, NULL));
}

static GstNnTensor *
read_reciprocal (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);

  return gst_onnx_compute (
      node, NN_DIVIDE, gst_onnx_scalar (node, x->type, 1), x);
}

static gboolean
is_one_number (const GstNnTensor *tensor)
{
  return tensor->data && gst_nn_tensor_count (tensor) == 1;
}

static GstNnTensor *
get_bound (GstOnnxNode *node, const gchar *name, guint index)
{
  return gst_onnx_attribute (node, name) ? gst_onnx_setting (node, name, index)
                                         : gst_onnx_optional (node, index);
}

static GstNnTensor *
read_clip (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstNnTensor *low = get_bound (node, "min", 1);
  GstNnTensor *high = get_bound (node, "max", 2);

  if (!x->data && (!low || is_one_number (low)) &&
      (!high || is_one_number (high)))
    return apply_with (node, NN_CLIP, x,
        low ? (gfloat) gst_nn_values_get_real (low, 0) : -INFINITY,
        high ? (gfloat) gst_nn_values_get_real (high, 0) : INFINITY);
  if (low)
    x = gst_onnx_compute (node, NN_MAXIMUM, x, low);
  return high ? gst_onnx_compute (node, NN_MINIMUM, x, high) : x;
}

/* Before opset 7, an attribute allows broadcasting. Without an axis it means
 * what all later opsets do. */
static GstNnTensor *
read_binary (GstOnnxNode *node, gint function)
{
  gst_onnx_attribute (node, "broadcast");
  return gst_onnx_compute (
      node, function, gst_onnx_input (node, 0), gst_onnx_input (node, 1));
}

static GstNnTensor *
read_prelu (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *slopes = gst_onnx_input (node, 1);

  if (node->file->opset < 7 && gst_nn_tensor_count (slopes) > 1)
    slopes = gst_onnx_align (node, slopes, x, 1);
  return gst_onnx_compute (node, NN_PRELU, x, slopes);
}

/* Normalisations that exporters spell out square with this operator. */
static GstNnTensor *
read_pow (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *y = gst_onnx_input (node, 1);

  if (is_one_number (y) && y->shape.rank <= x->shape.rank &&
      gst_nn_values_get_real (y, 0) == 2)
    return gst_onnx_compute (node, NN_MULTIPLY, x, x);
  return read_binary (node, NN_POW);
}

static GstNnTensor *
read_variadic (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  gsize count = node->proto->n_input;

  for (guint i = 1; i < count; i++)
    x = gst_onnx_compute (node, variant & ~MEAN, x, gst_onnx_input (node, i));
  if (variant & MEAN)
    x = gst_onnx_compute (
        node, NN_DIVIDE, x, gst_onnx_scalar (node, x->type, (gdouble) count));
  return x;
}

static GstNnTensor *
is_less (GstOnnxNode *node, GstNnTensor *x, GstNnTensor *y)
{
  return gst_onnx_map (node, (GstNnMap){ NN_LESS, GST_NN_BOOL }, x, y, NULL);
}

static GstNnTensor *
choose (GstOnnxNode *node, GstNnTensor *test, GstNnTensor *yes, GstNnTensor *no)
{
  return gst_onnx_map (node, (GstNnMap){ NN_WHERE, yes->type }, test, yes, no);
}

/* Exporters compute shapes with this. A division of integers truncates, which
 * leaves the sign of x. Without "fmod" the result takes the sign of y. */
static GstNnTensor *
read_mod (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *y = gst_onnx_input (node, 1);
  GstNnTensor *rest, *zero, *has_wrong_sign;

  if (gst_nn_type_is_real (x->type) || gst_nn_type_is_real (y->type))
    return GST_ONNX_FAIL (node, UNSUPPORTED,
        "the type %s is not supported, only integers",
        gst_nn_type_get_name ((gst_nn_type_is_real (x->type) ? x : y)->type));
  rest = gst_onnx_compute (node, NN_DIVIDE, x, y);
  rest = gst_onnx_compute (node, NN_MULTIPLY, rest, y);
  rest = gst_onnx_compute (node, NN_SUBTRACT, x, rest);
  if (gst_onnx_integer (node, "fmod", 0))
    return rest;
  zero = gst_onnx_scalar (node, x->type, 0);
  has_wrong_sign = choose (node, is_less (node, y, zero),
      is_less (node, zero, rest), is_less (node, rest, zero));
  return choose (
      node, has_wrong_sign, gst_onnx_compute (node, NN_ADD, rest, y), rest);
}

static GstNnTensor *
read_comparison (GstOnnxNode *node, gint variant)
{
  guint first = (variant & SWAPPED) != 0;

  return gst_onnx_map (node, (GstNnMap){ variant & ~SWAPPED, GST_NN_BOOL },
      gst_onnx_input (node, first), gst_onnx_input (node, 1 - first), NULL);
}

static GstNnTensor *
read_not (GstOnnxNode *node, gint variant)
{
  return gst_onnx_compute (node, NN_EQUAL, gst_onnx_input (node, 0),
      gst_onnx_scalar (node, GST_NN_BOOL, 0));
}

static GstNnTensor *
read_where (GstOnnxNode *node, gint variant)
{
  return choose (node, gst_onnx_input (node, 0), gst_onnx_input (node, 1),
      gst_onnx_input (node, 2));
}

/* Gives the least value and the number of values of a type of 8 or 16 bits. */
static gboolean
get_narrow_range (GstNnType type, gfloat *least, gfloat *count)
{
  gsize size = gst_nn_type_get_size (type);

  if (gst_nn_type_is_real (type) || type == GST_NN_BOOL || size > 2)
    return FALSE;
  *count = (gfloat) (1 << 8 * size);
  *least = type == GST_NN_INT8 || type == GST_NN_INT16 ? -*count / 2 : 0;
  return TRUE;
}

static GstNnTensor *
cast (GstOnnxNode *node, GstNnTensor *x, GstNnType type)
{
  GstNnMap map = { NN_COPY, type };

  gst_onnx_attribute (node, "saturate"); /* only for types of 8-bit floats */
  if (type == x->type)
    return x;
  if (type == GST_NN_FLOAT64 && !x->data)
    return GST_ONNX_FAIL (
        node, UNSUPPORTED, "a computed tensor of float64 is not supported");
  if (type == GST_NN_BOOL)
    return gst_onnx_map (node, (GstNnMap){ NN_WHERE, type }, x,
        gst_onnx_scalar (node, type, 1), gst_onnx_scalar (node, type, 0));
  if (type == GST_NN_FLOAT16) {
    map.function = NN_TO_HALF;
  } else if (!gst_nn_type_is_real (type)) {
    map.function = NN_TO_INTEGER;
    get_narrow_range (type, &map.a, &map.b);
  }
  return gst_onnx_map (node, map, x, NULL, NULL);
}

static GstNnTensor *
read_cast (GstOnnxNode *node, gint variant)
{
  return cast (node, gst_onnx_input (node, 0),
      gst_onnx_type (node, gst_onnx_integer (node, "to", 0)));
}

static GstNnTensor *
read_cast_like (GstOnnxNode *node, gint variant)
{
  return cast (node, gst_onnx_input (node, 0), gst_onnx_input (node, 1)->type);
}

/* Returns a scale or zero point, ready to be broadcast to @x. */
static GstNnTensor *
align_quantization (GstOnnxNode *node, GstNnTensor *list, const GstNnTensor *x)
{
  gint64 axis = gst_onnx_integer (node, "axis", 1);

  if (gst_nn_tensor_count (list) == 1)
    return gst_onnx_reshape (node, list, &(GstNnShape){ 0 });
  return gst_onnx_align (
      node, list, x, gst_onnx_check_axis (node, axis, x->shape.rank));
}

/* This lets a CPU multiply the weights as the integers that they were. */
static void
keep_steps (GstNnTensor *weights, const GstNnTensor *codes,
    const GstNnTensor *scale, const GstNnTensor *zero)
{
  if (gst_nn_type_get_size (codes->type) != 1 || zero->type != codes->type ||
      scale->storage != GST_NN_FLOAT32 || gst_nn_tensor_count (scale) == 0)
    return;
  weights->steps = g_bytes_ref (scale->data);
  for (gint i = 0; i < scale->shape.rank; i++) {
    if (scale->shape.dims[i] > 1)
      weights->step_axis = i + weights->shape.rank - scale->shape.rank;
  }
}

static GstNnTensor *
read_quantization (GstOnnxNode *node, gint function)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *scale = gst_onnx_input (node, 1);
  GstNnTensor *zero = gst_onnx_optional (node, 2);
  gint64 wanted = gst_onnx_integer (node, "output_dtype", 0);
  GstNnMap map = { function, scale->type };
  GstNnTensor *y;

  gst_onnx_require (node, "block_size", 0);
  gst_onnx_attribute (node, "saturate");
  if (!zero)
    zero = gst_onnx_scalar (
        node, function == NN_DEQUANTIZE ? x->type : GST_NN_UINT8, 0);
  if (function == NN_QUANTIZE)
    map.type = zero->type;
  if (wanted)
    map.type = gst_onnx_type (node, wanted);
  if (function == NN_QUANTIZE && !get_narrow_range (map.type, &map.a, &map.b))
    return GST_ONNX_FAIL (node, UNSUPPORTED,
        "quantizing to %s is not supported", gst_nn_type_get_name (map.type));
  map.b += map.a - 1;
  scale = align_quantization (node, scale, x);
  y = gst_onnx_map (node, map, x, scale, align_quantization (node, zero, x));
  if (!node->error && function == NN_DEQUANTIZE && y->data)
    keep_steps (y, x, scale, zero);
  return y;
}

const GstOnnxOperator gst_onnx_arithmetic_operators[] = {
  { "Abs", read_unary, NN_ABS, 1 },
  { "Add", read_binary, NN_ADD, 2 },
  { "And", read_comparison, NN_MINIMUM, 2 },
  { "Cast", read_cast, 0, 1 },
  { "CastLike", read_cast_like, 0, 2 },
  { "Ceil", read_unary, NN_CEIL, 1 },
  { "Clip", read_clip, 0, 3 },
  { "Cos", read_unary, NN_COS, 1 },
  { "DequantizeLinear", read_quantization, NN_DEQUANTIZE, 3 },
  { "Div", read_binary, NN_DIVIDE, 2 },
  { "Elu", read_with_alpha, NN_ELU, 1 },
  { "Equal", read_comparison, NN_EQUAL, 2 },
  { "Erf", read_unary, NN_ERF, 1 },
  { "Exp", read_unary, NN_EXP, 1 },
  { "Floor", read_unary, NN_FLOOR, 1 },
  { "Gelu", read_gelu, 0, 1 },
  { "Greater", read_comparison, NN_LESS | SWAPPED, 2 },
  { "GreaterOrEqual", read_comparison, NN_LESS_EQUAL | SWAPPED, 2 },
  { "HardSigmoid", read_hard_sigmoid, 0, 1 },
  { "HardSwish", read_unary, NN_HARD_SWISH, 1 },
  { "LeakyRelu", read_with_alpha, NN_LEAKY_RELU, 1 },
  { "Less", read_comparison, NN_LESS, 2 },
  { "LessOrEqual", read_comparison, NN_LESS_EQUAL, 2 },
  { "Log", read_unary, NN_LOG, 1 },
  { "Max", read_variadic, NN_MAXIMUM, G_MAXUINT },
  { "Mean", read_variadic, NN_ADD | MEAN, G_MAXUINT },
  { "Min", read_variadic, NN_MINIMUM, G_MAXUINT },
  { "Mish", read_mish, 0, 1 },
  { "Mod", read_mod, 0, 2 },
  { "Mul", read_binary, NN_MULTIPLY, 2 },
  { "Neg", read_unary, NN_NEGATE, 1 },
  { "Not", read_not, 0, 1 },
  { "Or", read_comparison, NN_MAXIMUM, 2 },
  { "PRelu", read_prelu, 0, 2 },
  { "Pow", read_pow, 0, 2 },
  { "QuantizeLinear", read_quantization, NN_QUANTIZE, 3 },
  { "Reciprocal", read_reciprocal, 0, 1 },
  { "Relu", read_relu, 0, 1 },
  { "Round", read_unary, NN_ROUND, 1 },
  { "Sigmoid", read_unary, NN_SIGMOID, 1 },
  { "Sin", read_unary, NN_SIN, 1 },
  { "Softplus", read_unary, NN_SOFTPLUS, 1 },
  { "Sqrt", read_unary, NN_SQRT, 1 },
  { "Sub", read_binary, NN_SUBTRACT, 2 },
  { "Sum", read_variadic, NN_ADD, G_MAXUINT },
  { "Tanh", read_unary, NN_TANH, 1 },
  { "Where", read_where, 0, 3 },
  { NULL },
};
