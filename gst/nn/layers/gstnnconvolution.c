/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolutions, transposed convolutions and products with a constant matrix. */
#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/nn/layers/gstnncpu.h>

#define MAX_PHASES 1024

#define INPUT(layer, name) ((layer)->inputs[GST_NN_CONVOLUTION_##name])

gint
gst_nn_convolution_get_channel_axis (const GstNnLayer *layer)
{
  const GstNnConvolution *convolution = layer->params;

  return convolution->is_matrix ? INPUT (layer, INPUT)->shape.rank - 1 : 1;
}

static void
clear_params (gpointer params)
{
  GstNnConvolution *convolution = params;

  g_free (convolution->scales);
  g_free (convolution->shifts);
  g_free (convolution->slopes);
}

static gboolean
check_constant (const GstNnTensor *tensor, const gchar *name, GError **error)
{
  if (!tensor->data)
    return GST_NN_FAIL (
        error, UNSUPPORTED, "%s that are computed are not supported", name);
  return gst_nn_values_check_real (tensor, error);
}

/* Replaces the input's @channels by the output's. */
static gboolean
count_channels (const GstNnLayer *layer, gint64 *channels, GError **error)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnShape *in = &INPUT (layer, INPUT)->shape;
  const GstNnShape *weights = &INPUT (layer, WEIGHTS)->shape;
  const GstNnTensor *biases = INPUT (layer, BIASES);
  gint64 whole = weights->dims[0], grouped;

  if (!gst_nn_check_range (
          "the number of groups", convolution->n_groups, 1, *channels, error))
    return FALSE;
  grouped = weights->dims[1] * convolution->n_groups;
  if (weights->rank != (convolution->is_matrix ? 2 : in->rank) ||
      whole % convolution->n_groups != 0 ||
      *channels != (convolution->is_transposed ? whole : grouped) ||
      gst_nn_shape_count (weights) / whole / weights->dims[1] !=
          convolution->x.n_taps * convolution->y.n_taps)
    return GST_NN_FAIL (error, INVALID,
        "the shapes of the input %s and of the weights %s disagree",
        GST_NN_SHAPE_TEXT (in), GST_NN_SHAPE_TEXT (weights));
  *channels = convolution->is_transposed ? grouped : whole;
  return !biases ||
      (check_constant (biases, "biases", error) &&
          gst_nn_check_range ("the number of biases",
              gst_nn_tensor_count (biases), *channels, *channels, error));
}

static gboolean
count_outputs (const GstNnConvolution *convolution, const GstNnWindowAxis *axis,
    gint64 *size, GError **error)
{
  if (!convolution->is_transposed)
    return gst_nn_window_count (axis, FALSE, size, error);
  *size = (*size - 1) * axis->stride + gst_nn_window_get_span (axis) -
      axis->pad_before - axis->pad_after;
  return gst_nn_check_range (
             "the output's size", *size, 1, GST_NN_MAX_VALUES, error) &&
      gst_nn_check_range ("the product of the strides",
          convolution->x.stride * convolution->y.stride, 1, MAX_PHASES, error);
}

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *in = INPUT (layer, INPUT);
  GstNnShape shape = in->shape;

  if (convolution->is_matrix
          ? !gst_nn_check_range ("the input's rank", shape.rank, 1, 4, error) ||
              !gst_nn_values_check_real (in, error)
          : !gst_nn_window_check_input (in, error))
    return FALSE;
  if (!check_constant (INPUT (layer, WEIGHTS), "weights", error) ||
      !gst_nn_window_check_axis (&convolution->x, error) ||
      !gst_nn_window_check_axis (&convolution->y, error) ||
      !count_channels (layer,
          &shape.dims[gst_nn_convolution_get_channel_axis (layer)], error))
    return FALSE;
  for (gint i = 2; !convolution->is_matrix && i < shape.rank; i++) {
    if (!count_outputs (convolution,
            i == shape.rank - 1 ? &convolution->x : &convolution->y,
            &shape.dims[i], error))
      return FALSE;
  }
  return gst_nn_values_describe (layer->outputs[0], in->type, &shape, error);
}

static void
arrange (GstNnLayer *layer)
{
  gst_nn_tensor_set_dense_axis (
      layer->outputs[0], gst_nn_convolution_get_channel_axis (layer));
}

static gint
get_dense_axis (const GstNnLayer *layer, guint input)
{
  return input == GST_NN_CONVOLUTION_INPUT ||
          input == GST_NN_CONVOLUTION_RESIDUAL
      ? gst_nn_convolution_get_channel_axis (layer)
      : -1;
}

static gint64
get_channels (const GstNnLayer *layer, const GstNnTensor *tensor)
{
  return tensor->shape.dims[gst_nn_convolution_get_channel_axis (layer)];
}

gboolean
gst_nn_convolution_is_depthwise (const GstNnLayer *layer)
{
  gint64 n_groups = ((GstNnConvolution *) layer->params)->n_groups;

  return n_groups > 1 && n_groups == get_channels (layer, layer->outputs[0]) &&
      n_groups == get_channels (layer, INPUT (layer, INPUT));
}

static gdouble
count_operations (const GstNnLayer *layer)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *counted =
      convolution->is_transposed ? INPUT (layer, INPUT) : layer->outputs[0];
  gint64 n_pixels =
      gst_nn_tensor_count (counted) / get_channels (layer, counted);

  return (gdouble) n_pixels *
      (gdouble) gst_nn_tensor_count (INPUT (layer, WEIGHTS));
}

static gboolean
is_depthwise (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  return gst_nn_convolution_is_depthwise (layer);
}

static void
launch_depthwise (GstNnPlan *plan, GstNnPhase *phase)
{
  NnWindow *window = gst_nn_phase_pack_blocks (plan, phase);

  gst_nn_window_launch (plan, "nn_depthwise", window);
}

static void
emit_depthwise (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_nn_phases_emit (plan, layer, scratch, launch_depthwise);
}

/* On a GPU, gst/nn/gpu takes all but some depthwise ones. */
const GstNnKind gst_nn_kind_convolution = {
  .name = "convolution",
  .min_inputs = GST_NN_CONVOLUTION_N_INPUTS,
  .max_inputs = GST_NN_CONVOLUTION_N_INPUTS,
  .params_size = sizeof (GstNnConvolution),
  .clear_params = clear_params,
  .infer = infer,
  .arrange = arrange,
  .get_dense_axis = get_dense_axis,
  .count_operations = count_operations,
  .methods = GST_NN_METHODS (&gst_nn_method_depthwise_strips,
      &(const GstNnMethod){ "depthwise", is_depthwise, emit_depthwise },
      &gst_nn_method_winograd, &gst_nn_method_integer_tiles,
      &gst_nn_method_register_tiles),
};
