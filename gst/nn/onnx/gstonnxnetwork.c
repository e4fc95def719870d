/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operators with windows, matrices, reductions and normalisation. */
#include <gst/nn/onnx/gstonnxnode.h>

/* These variants lie beyond the reductions. */
#define OF_SQUARES 0x100
#define OF_NEGATIVES 0x200

typedef enum {
  PAD_AS_GIVEN,
  PAD_NONE,
  PAD_MORE_AFTER,
  PAD_MORE_BEFORE,
} AutoPad;

typedef struct {
  gint n_axes;
  GstNnWindowAxis axes[2]; /* x, then y */
  gint64 in_sizes[2];
  AutoPad auto_pad;
} Window;

/* Returns a list with @per_axis values for each axis, from the last axis. */
static GstOnnxList
get_for_axes (GstOnnxNode *node, const gchar *name, gint n_axes, gint per_axis,
    gint64 min, gint64 max)
{
  GstOnnxList given = gst_onnx_list (node, name, GST_ONNX_NO_INPUT);
  GstOnnxList list = { given.length };
  gint length = n_axes * per_axis;

  if (given.length != 0 && given.length != length)
    GST_ONNX_FAIL (node, INVALID, "%s has %d values but must have %d", name,
        given.length, length);
  for (gint i = 0; i < length; i++)
    list.values[length - 1 - i] = given.length
        ? gst_onnx_check (node, name, given.values[i], min, max)
        : min;
  return list;
}

static Window
read_window (
    GstOnnxNode *node, const GstNnTensor *x, const GstNnTensor *weights)
{
  static const gchar *const modes[] = { "NOTSET", "VALID", "SAME_UPPER",
    "SAME_LOWER", NULL };
  const gint64 limit = GST_NN_MAX_WINDOW;
  Window window = { x->shape.rank - 2, { GST_NN_ONE_TAP, GST_NN_ONE_TAP },
    .auto_pad = gst_onnx_choice (node, "auto_pad", modes) };
  gint n = window.n_axes;
  GstOnnxList sizes, strides, dilations, pads;

  if (n != 1 && n != 2) {
    GST_ONNX_FAIL (node, UNSUPPORTED,
        "a window of %d dimensions is not supported", MAX (n, 0));
    return (Window){ 0 };
  }
  sizes = get_for_axes (node, "kernel_shape", n, 1, 1, limit);
  strides = get_for_axes (node, "strides", n, 1, 1, limit);
  dilations = get_for_axes (node, "dilations", n, 1, 1, limit);
  pads = get_for_axes (node, "pads", n, 2, 0, limit);
  for (gint i = 0; i < n; i++) {
    gint axis = x->shape.rank - 1 - i;

    window.in_sizes[i] = x->shape.dims[axis];
    window.axes[i] = (GstNnWindowAxis){
      weights ? weights->shape.dims[axis] : sizes.values[i], strides.values[i],
      dilations.values[i], pads.values[n + i], pads.values[i]
    };
  }
  return window;
}

static void
share_padding (GstNnWindowAxis *axis, gint64 total, AutoPad auto_pad)
{
  /* This rounds down, also where the total is negative. */
  gint64 half = (total - (total & 1)) / 2;

  axis->pad_before = auto_pad == PAD_MORE_AFTER ? half : total - half;
  axis->pad_after = total - axis->pad_before;
}

static void
pad_automatically (Window *window)
{
  for (gint i = 0; window->auto_pad != PAD_AS_GIVEN && i < window->n_axes;
       i++) {
    GstNnWindowAxis *axis = &window->axes[i];
    gint64 total = (axis->n_taps - 1) * axis->dilation -
        (window->in_sizes[i] - 1) % axis->stride;

    share_padding (axis, window->auto_pad == PAD_NONE ? 0 : MAX (total, 0),
        window->auto_pad);
  }
}

static void
pad_transposed (GstOnnxNode *node, Window *window)
{
  gint n = window->n_axes;
  GstOnnxList extras =
      get_for_axes (node, "output_padding", n, 1, 0, GST_NN_MAX_WINDOW);
  GstOnnxList sizes =
      get_for_axes (node, "output_shape", n, 1, 1, GST_NN_MAX_VALUES);

  for (gint i = 0; i < n; i++) {
    GstNnWindowAxis *axis = &window->axes[i];
    gint64 whole = (window->in_sizes[i] - 1) * axis->stride + extras.values[i] +
        (axis->n_taps - 1) * axis->dilation + 1;
    gint64 wanted =
        sizes.length ? sizes.values[i] : window->in_sizes[i] * axis->stride;

    /* An output that is larger than the taps reach grows at its end. */
    if (sizes.length || window->auto_pad > PAD_NONE) {
      share_padding (axis, MAX (whole - wanted, 0), window->auto_pad);
      axis->pad_after += MIN (whole - wanted, 0);
    }
    axis->pad_after -= extras.values[i];
  }
}

static GstNnTensor *
convolve (GstOnnxNode *node, const GstNnConvolution *convolution,
    GstNnTensor *x, GstNnTensor *weights, GstNnTensor *biases)
{
  GstNnTensor *inputs[GST_NN_CONVOLUTION_N_INPUTS] = { x, weights, biases };

  return gst_onnx_apply (node, &gst_nn_kind_convolution, convolution, inputs,
      G_N_ELEMENTS (inputs));
}

static GstNnTensor *
read_convolution (GstOnnxNode *node, gint is_transposed)
{
  GstNnTensor *x = gst_onnx_input (node, 0),
              *weights = gst_onnx_input (node, 1);
  Window window = read_window (node, x, weights);

  if (is_transposed)
    pad_transposed (node, &window);
  else
    pad_automatically (&window);
  return convolve (node,
      &(GstNnConvolution){ window.axes[0], window.axes[1],
          gst_onnx_integer (node, "group", 1), is_transposed },
      x, weights, gst_onnx_optional (node, 2));
}

static GstNnTensor *
read_pool (GstOnnxNode *node, gint averages)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  Window window = read_window (node, x, NULL);
  GstNnPool pool = { .averages = averages };

  pad_automatically (&window);
  pool.x = window.axes[0];
  pool.y = window.axes[1];
  pool.counts_padding = gst_onnx_integer (node, "count_include_pad", 0) != 0;
  pool.rounds_up = gst_onnx_integer (node, "ceil_mode", 0) != 0;
  gst_onnx_attribute (node, "storage_order"); /* only for the indices */
  return gst_onnx_apply (node, &gst_nn_kind_pool, &pool, &x, 1);
}

static GstNnTensor *
flip (GstOnnxNode *node, GstNnTensor *matrix)
{
  return gst_onnx_transpose (node, matrix, (gint64[GST_NN_MAX_RANK]){ 1, 0 });
}

/* @is_flipped tells that @right is a matrix of [columns, rows]. */
static GstNnTensor *
multiply (GstOnnxNode *node, GstNnTensor *left, GstNnTensor *right,
    gboolean is_flipped)
{
  GstNnConvolution convolution = { GST_NN_ONE_TAP, GST_NN_ONE_TAP, 1,
    .is_transposed = !is_flipped, .is_matrix = TRUE };

  if (right->data && right->shape.rank == 2 && left->shape.rank <= 4)
    return convolve (node, &convolution, left, right, NULL);
  return gst_onnx_apply (node, &gst_nn_kind_product, NULL,
      (GstNnTensor *[]){ left, is_flipped ? flip (node, right) : right }, 2);
}

static GstNnTensor *
scale_by (GstOnnxNode *node, GstNnTensor *x, gfloat factor)
{
  if (factor == 1)
    return x;
  return gst_onnx_compute (
      node, NN_MULTIPLY, x, gst_onnx_scalar (node, x->type, factor));
}

static GstNnTensor *
read_gemm (GstOnnxNode *node, gint variant)
{
  GstNnTensor *a = gst_onnx_input (node, 0), *b = gst_onnx_input (node, 1);
  GstNnTensor *c = gst_onnx_optional (node, 2), *y;
  gfloat beta = gst_onnx_real (node, "beta", 1);

  gst_onnx_attribute (node, "broadcast");
  gst_onnx_check (node, "the rank of A", a->shape.rank, 2, 2);
  gst_onnx_check (node, "the rank of B", b->shape.rank, 2, 2);
  if (gst_onnx_integer (node, "transA", 0))
    a = flip (node, a);
  y = multiply (node, a, b, gst_onnx_integer (node, "transB", 0) != 0);
  y = scale_by (node, y, gst_onnx_real (node, "alpha", 1));
  return c ? gst_onnx_compute (node, NN_ADD, y, scale_by (node, c, beta)) : y;
}

static GstNnTensor *
read_matmul (GstOnnxNode *node, gint variant)
{
  GstNnTensor *a = gst_onnx_input (node, 0), *b = gst_onnx_input (node, 1), *y;
  gboolean is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;

  if (is_row)
    a = gst_onnx_reshape (node, a, &GST_NN_SHAPE (1, a->shape.dims[0]));
  if (is_column)
    b = gst_onnx_reshape (node, b, &GST_NN_SHAPE (b->shape.dims[0], 1));
  y = multiply (node, a, b, FALSE);
  return gst_onnx_squeeze (
      node, y, (guint) (is_row + 2 * is_column) << y->shape.rank >> 2);
}

static GstNnTensor *
reduce (GstOnnxNode *node, NnReduction reduction, GstNnTensor *x, guint axes)
{
  return gst_onnx_apply (
      node, &gst_nn_kind_reduce, &(GstNnReduce){ reduction, axes }, &x, 1);
}

static guint
get_axes_from (const GstNnTensor *x, gint first)
{
  return ((1U << x->shape.rank) - 1) >> first << first;
}

static GstNnTensor *
drop_axes (GstOnnxNode *node, GstNnTensor *x, guint axes)
{
  return gst_onnx_integer (node, "keepdims", 1)
      ? x
      : gst_onnx_squeeze (node, x, axes);
}

static GstNnTensor *
read_reduction (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList list = gst_onnx_axes (node, 1, x->shape.rank,
      gst_onnx_integer (node, "noop_with_empty_axes", 0) ? 0 : x->shape.rank);
  guint axes = 0;

  for (gint i = 0; i < list.length; i++)
    axes |= 1U << list.values[i];
  if (variant & OF_SQUARES)
    x = gst_onnx_compute (node, NN_MULTIPLY, x, x);
  x = reduce (node, variant & ~OF_SQUARES, x, axes);
  if (variant & OF_SQUARES)
    x = gst_onnx_compute (node, NN_SQRT, x, NULL);
  return drop_axes (node, x, axes);
}

static GstNnTensor *
read_global_pool (GstOnnxNode *node, gint reduction)
{
  GstNnTensor *x = gst_onnx_input (node, 0);

  return reduce (node, reduction, x, get_axes_from (x, 2));
}

static GstNnTensor *
read_argmax (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  gint axis = gst_onnx_check_axis (
      node, gst_onnx_integer (node, "axis", 0), x->shape.rank);
  NnReduction reduction = gst_onnx_integer (node, "select_last_index", 0)
      ? NN_REDUCE_LAST_GREATEST
      : NN_REDUCE_FIRST_GREATEST;

  if (variant & OF_NEGATIVES)
    x = gst_onnx_map (node,
        (GstNnMap){ NN_NEGATE,
            x->data && !gst_nn_type_is_real (x->type) ? GST_NN_INT64
                                                      : x->type },
        x, NULL, NULL);
  return drop_axes (node, reduce (node, reduction, x, 1U << axis), 1U << axis);
}

/* Before opset 13, the axes from the given one on count as one. */
static GstNnTensor *
read_softmax (GstOnnxNode *node, gint is_logarithmic)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *powers, *sum;
  gboolean is_old = node->file->opset < 13;
  gint axis = gst_onnx_check_axis (
      node, gst_onnx_integer (node, "axis", is_old ? 1 : -1), x->shape.rank);
  guint axes = is_old ? get_axes_from (x, axis) : 1U << axis;

  x = gst_onnx_compute (
      node, NN_SUBTRACT, x, reduce (node, NN_REDUCE_MAXIMUM, x, axes));
  powers = gst_onnx_compute (node, NN_EXP, x, NULL);
  sum = reduce (node, NN_REDUCE_SUM, powers, axes);
  if (is_logarithmic)
    return gst_onnx_compute (
        node, NN_SUBTRACT, x, gst_onnx_compute (node, NN_LOG, sum, NULL));
  return gst_onnx_compute (node, NN_DIVIDE, powers, sum);
}

static GstNnTensor *
find_deviation (GstOnnxNode *node, GstNnTensor *variance)
{
  GstNnTensor *epsilon = gst_onnx_scalar (
      node, GST_NN_FLOAT32, gst_onnx_real (node, "epsilon", 1e-5f));

  return gst_onnx_compute (
      node, NN_SQRT, gst_onnx_compute (node, NN_ADD, variance, epsilon), NULL);
}

static GstNnTensor *
multiply_add (
    GstOnnxNode *node, GstNnTensor *x, GstNnTensor *factor, GstNnTensor *term)
{
  return gst_onnx_map (node,
      (GstNnMap){ term ? NN_MULTIPLY_ADD : NN_MULTIPLY, x->type }, x, factor,
      term);
}

static GstNnTensor *
read_batch_normalization (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstNnTensor *factor =
      gst_onnx_compute (node, NN_DIVIDE, gst_onnx_input (node, 1),
          find_deviation (node, gst_onnx_input (node, 4)));
  GstNnTensor *term =
      gst_onnx_compute (node, NN_SUBTRACT, gst_onnx_input (node, 2),
          multiply_add (node, gst_onnx_input (node, 3), factor, NULL));

  gst_onnx_attribute (node, "momentum");
  gst_onnx_require (node, "spatial", 1);
  gst_onnx_require (node, "is_test", 1);
  gst_onnx_require (node, "training_mode", 0);
  if (node->proto->n_output > 1 && *node->proto->output[1])
    return GST_ONNX_FAIL (node, UNSUPPORTED,
        "training is not supported. Export the model for evaluation");
  factor = gst_onnx_align (node, factor, x, 1);
  return multiply_add (node, x, factor, gst_onnx_align (node, term, x, 1));
}

/* Returns @x less its mean over @axes, and gives that mean and the deviation.
 */
static GstNnTensor *
centre (GstOnnxNode *node, GstNnTensor *x, guint axes, GstNnTensor **mean,
    GstNnTensor **deviation)
{
  GstNnTensor *squares;

  *mean = reduce (node, NN_REDUCE_MEAN, x, axes);
  x = gst_onnx_compute (node, NN_SUBTRACT, x, *mean);
  squares = gst_onnx_compute (node, NN_MULTIPLY, x, x);
  *deviation =
      find_deviation (node, reduce (node, NN_REDUCE_MEAN, squares, axes));
  return x;
}

static GstNnTensor *
read_instance_normalization (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *mean, *deviation;
  GstNnTensor *scale = gst_onnx_align (node, gst_onnx_input (node, 1), x, 1);
  GstNnTensor *bias = gst_onnx_align (node, gst_onnx_input (node, 2), x, 1);

  x = centre (node, x, get_axes_from (x, 2), &mean, &deviation);
  return multiply_add (
      node, x, gst_onnx_compute (node, NN_DIVIDE, scale, deviation), bias);
}

static GstNnTensor *
read_layer_normalization (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0), *mean, *deviation;
  gint axis = gst_onnx_check_axis (
      node, gst_onnx_integer (node, "axis", -1), x->shape.rank);

  gst_onnx_require (node, "stash_type", 1);
  x = centre (node, x, get_axes_from (x, axis), &mean, &deviation);
  if (node->proto->n_output > 1)
    node->outputs[1] = mean;
  if (node->proto->n_output > 2)
    node->outputs[2] = gst_onnx_compute (
        node, NN_DIVIDE, gst_onnx_scalar (node, GST_NN_FLOAT32, 1), deviation);
  x = gst_onnx_compute (node, NN_DIVIDE, x, deviation);
  return multiply_add (
      node, x, gst_onnx_input (node, 1), gst_onnx_optional (node, 2));
}

const GstOnnxOperator gst_onnx_network_operators[] = {
  { "ArgMax", read_argmax, 0, 1 },
  { "ArgMin", read_argmax, OF_NEGATIVES, 1 },
  { "AveragePool", read_pool, TRUE, 1 },
  { "BatchNormalization", read_batch_normalization, 0, 5 },
  { "Conv", read_convolution, FALSE, 3 },
  { "ConvTranspose", read_convolution, TRUE, 3 },
  { "Gemm", read_gemm, 0, 3 },
  { "GlobalAveragePool", read_global_pool, NN_REDUCE_MEAN, 1 },
  { "GlobalMaxPool", read_global_pool, NN_REDUCE_MAXIMUM, 1 },
  { "InstanceNormalization", read_instance_normalization, 0, 3 },
  { "LayerNormalization", read_layer_normalization, 0, 3 },
  { "LogSoftmax", read_softmax, TRUE, 1 },
  { "MatMul", read_matmul, 0, 2 },
  { "MaxPool", read_pool, FALSE, 1 },
  { "ReduceL2", read_reduction, NN_REDUCE_SUM | OF_SQUARES, 2 },
  { "ReduceMax", read_reduction, NN_REDUCE_MAXIMUM, 2 },
  { "ReduceMean", read_reduction, NN_REDUCE_MEAN, 2 },
  { "ReduceMin", read_reduction, NN_REDUCE_MINIMUM, 2 },
  { "ReduceProd", read_reduction, NN_REDUCE_PRODUCT, 2 },
  { "ReduceSum", read_reduction, NN_REDUCE_SUM, 2 },
  { "Softmax", read_softmax, FALSE, 1 },
  { NULL },
};
