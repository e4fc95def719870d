/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Everything that the planner and the kernels take for granted. */
#include <gst/tidl/gsttidlgraph.h>

#include "kernels/tidl/abi.h"

#define CHECK(name, value, min, max) \
  gst_tidl_check_range (name, value, min, max, error)

static gboolean
check_links (const GstTidlLayer *layer, GError **error)
{
  guint min_inputs = 1, max_inputs = 1, min_outputs = 1, max_outputs = 1;

  switch (layer->type) {
    case GST_TIDL_LAYER_INPUT:
      min_inputs = max_inputs = 0;
      break;
    case GST_TIDL_LAYER_OUTPUT:
      max_inputs = GST_TIDL_MAX_LINKS;
      min_outputs = max_outputs = 0;
      break;
    case GST_TIDL_LAYER_SUM:
    case GST_TIDL_LAYER_MAXIMUM:
      min_inputs = 2;
      max_inputs = GST_TIDL_MAX_LINKS;
      break;
    case GST_TIDL_LAYER_CONCAT:
      max_inputs = GST_TIDL_MAX_LINKS;
      break;
    case GST_TIDL_LAYER_PRODUCT:
    case GST_TIDL_LAYER_DETECTION:
      min_inputs = max_inputs = 2;
      break;
    case GST_TIDL_LAYER_CROP:
      max_inputs = 2;
      break;
    case GST_TIDL_LAYER_SLICE:
    case GST_TIDL_LAYER_RESHAPE:
      max_outputs = GST_TIDL_MAX_LINKS;
      break;
    default:
      break;
  }
  return CHECK (
             "the number of inputs", layer->n_inputs, min_inputs, max_inputs) &&
      CHECK (
          "the number of outputs", layer->n_outputs, min_outputs, max_outputs);
}

static gboolean
check_tensor (const GstTidlTensor *tensor, GError **error)
{
  if (tensor->channels < 1 || tensor->height < 1 || tensor->width < 1 ||
      (gdouble) tensor->channels * tensor->height * tensor->width >
          GST_TIDL_MAX_TENSOR_SIZE)
    return GST_TIDL_FAIL (error, INVALID,
        "tensor %d is %dx%dx%d but must have from 1 to %d values", tensor->id,
        tensor->channels, tensor->height, tensor->width,
        GST_TIDL_MAX_TENSOR_SIZE);
  return TRUE;
}

static gboolean
check_shape (const GstTidlTensor *tensor, gint channels, gint64 height,
    gint64 width, GError **error)
{
  if (tensor->channels != channels || tensor->height != height ||
      tensor->width != width)
    return GST_TIDL_FAIL (error, INVALID,
        "tensor %d is %dx%dx%d but must be %dx%" G_GINT64_FORMAT
        "x%" G_GINT64_FORMAT,
        tensor->id, tensor->channels, tensor->height, tensor->width, channels,
        height, width);
  return TRUE;
}

static gboolean
check_size (const GstTidlTensor *tensor, gint64 size, GError **error)
{
  if (gst_tidl_tensor_get_size (tensor) != size)
    return GST_TIDL_FAIL (error, INVALID,
        "tensor %d has %d values but must have %" G_GINT64_FORMAT, tensor->id,
        gst_tidl_tensor_get_size (tensor), size);
  return TRUE;
}

static gboolean
check_axis (const GstTidlAxis *axis, GError **error)
{
  return CHECK ("the kernel size", axis->kernel, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the stride", axis->stride, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the dilation", axis->dilation, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the padding", axis->pad, 0, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the window's shift", axis->shift, 0, axis->stride - 1);
}

static gboolean
check_filters (const GstTidlLayer *layer, GError **error)
{
  if (!check_axis (&layer->x, error) || !check_axis (&layer->y, error) ||
      !CHECK ("the number of input channels", layer->in_channels, 1,
          GST_TIDL_MAX_WEIGHTS) ||
      !CHECK ("the number of output channels", layer->out_channels, 1,
          GST_TIDL_MAX_WEIGHTS) ||
      !CHECK ("the number of groups", layer->groups, 1, layer->in_channels) ||
      !CHECK ("the scale of the weights", layer->weight_q, 1, G_MAXINT32) ||
      !CHECK ("the scale of the biases", layer->bias_q, 1, G_MAXINT32))
    return FALSE;
  if (layer->in_channels % layer->groups || layer->out_channels % layer->groups)
    return GST_TIDL_FAIL (error, INVALID,
        "%d groups do not divide %d input and %d output channels",
        layer->groups, layer->in_channels, layer->out_channels);
  return CHECK ("the number of weights in a filter",
      gst_tidl_layer_get_filter_size (layer), 1,
      GST_TIDL_MAX_WEIGHTS / layer->out_channels);
}

static gboolean
check_convolution (const GstTidlLayer *layer, const GstTidlTensor *in,
    const GstTidlTensor *out, GError **error)
{
  gint height = gst_tidl_axis_get_length (&layer->y, in->height);
  gint width = gst_tidl_axis_get_length (&layer->x, in->width);

  if (!check_shape (in, layer->in_channels, in->height, in->width, error))
    return FALSE;
  if (layer->pooling == GST_TIDL_POOLING_NONE)
    return check_shape (out, layer->out_channels, height, width, error);

  /* An odd last row or column may be pooled alone, or dropped. */
  return check_shape (out, layer->out_channels,
      CLAMP (out->height, height / 2, (height + 1) / 2),
      CLAMP (out->width, width / 2, (width + 1) / 2), error);
}

static gint64
get_deconvolved_length (const GstTidlAxis *axis, gint64 length)
{
  return (length - 1) * axis->stride + axis->kernel - 2 * (gint64) axis->pad;
}

static gboolean
check_deconvolution (const GstTidlLayer *layer, const GstTidlTensor *in,
    const GstTidlTensor *out, GError **error)
{
  if (layer->x.dilation != 1 || layer->y.dilation != 1 ||
      layer->pooling != GST_TIDL_POOLING_NONE)
    return GST_TIDL_FAIL (error, UNSUPPORTED,
        "dilation and fused pooling are not supported in this layer");
  return check_shape (in, layer->in_channels, in->height, in->width, error) &&
      check_shape (out, layer->out_channels,
          get_deconvolved_length (&layer->y, in->height),
          get_deconvolved_length (&layer->x, in->width), error);
}

/* Frameworks round the length of a pooled axis in different ways. Gives the
 * acceptable length that is nearest to @stated. */
static gint
get_pooled_length (const GstTidlAxis *axis, gint length, gint stated)
{
  gint shortest = gst_tidl_axis_get_length (axis, length);
  gint longest =
      MAX (gst_tidl_axis_get_length (axis, length + axis->stride - 1),
          (length + axis->stride - 1) / axis->stride);

  return CLAMP (stated, shortest, longest);
}

static gboolean
check_detection (const GstTidlDetection *detection, GError **error)
{
  if (!(detection->score_threshold >= 0 && detection->score_threshold <= 1 &&
          detection->overlap_threshold >= 0 &&
          detection->overlap_threshold <= 1))
    return GST_TIDL_FAIL (error, INVALID,
        "the thresholds are %g and %g but must be from 0 to 1",
        detection->score_threshold, detection->overlap_threshold);
  return CHECK (
             "the number of classes", detection->n_classes, 1, G_MAXUINT16) &&
      CHECK ("the background class", detection->background, -1,
          detection->n_classes - 1) &&
      CHECK ("the number of boxes to rank", detection->top_k, 1,
          GST_TIDL_MAX_BOXES) &&
      CHECK ("the number of boxes to keep", detection->keep_top_k, 1,
          GST_TIDL_MAX_BOXES);
}

static gint64
add_sizes (const GstTidlGraph *graph, const guint *tensors, guint count)
{
  gint64 total = 0;

  for (guint i = 0; i < count; i++)
    total += gst_tidl_tensor_get_size (
        gst_tidl_graph_get_tensor (graph, tensors[i]));
  return total;
}

static gboolean
check_shapes (
    const GstTidlGraph *graph, const GstTidlLayer *layer, GError **error)
{
  const GstTidlTensor *in = gst_tidl_graph_get_tensor (graph, layer->inputs[0]);
  const GstTidlTensor *out =
      gst_tidl_graph_get_tensor (graph, layer->outputs[0]);
  gint size = gst_tidl_tensor_get_size (in);

  switch (layer->type) {
    case GST_TIDL_LAYER_INPUT:
    case GST_TIDL_LAYER_OUTPUT:
      return TRUE;
    case GST_TIDL_LAYER_CONVOLUTION:
      return check_convolution (layer, in, out, error);
    case GST_TIDL_LAYER_DECONVOLUTION:
      return check_deconvolution (layer, in, out, error);
    case GST_TIDL_LAYER_INNER_PRODUCT:
      return check_size (in, layer->in_channels, error) &&
          check_size (out, layer->out_channels, error);
    case GST_TIDL_LAYER_BATCH_NORM:
      /* After an inner product, the channels lie along a row. */
      return (layer->in_channels == size ||
                 check_shape (
                     in, layer->in_channels, in->height, in->width, error)) &&
          check_shape (out, in->channels, in->height, in->width, error);
    case GST_TIDL_LAYER_POOLING:
      return check_axis (&layer->x, error) && check_axis (&layer->y, error) &&
          check_shape (out, in->channels,
              get_pooled_length (&layer->y, in->height, out->height),
              get_pooled_length (&layer->x, in->width, out->width), error);
    case GST_TIDL_LAYER_GLOBAL_AVERAGE:
      /* In TI's arithmetic, a larger plane averages to zero. */
      return CHECK ("the area to average", (gint64) in->height * in->width, 1,
                 TIDL_AVERAGE_UNIT) &&
          check_size (out, in->channels, error);
    case GST_TIDL_LAYER_SUM:
    case GST_TIDL_LAYER_MAXIMUM:
    case GST_TIDL_LAYER_PRODUCT:
      for (guint i = 0; i < layer->n_inputs; i++) {
        if (!check_shape (gst_tidl_graph_get_tensor (graph, layer->inputs[i]),
                out->channels, out->height, out->width, error))
          return FALSE;
      }
      return TRUE;
    case GST_TIDL_LAYER_CONCAT:
      return check_size (
          out, add_sizes (graph, layer->inputs, layer->n_inputs), error);
    case GST_TIDL_LAYER_SLICE:
      return check_size (
          in, add_sizes (graph, layer->outputs, layer->n_outputs), error);
    case GST_TIDL_LAYER_RESHAPE:
    case GST_TIDL_LAYER_RELU:
    case GST_TIDL_LAYER_SOFTMAX:
      for (guint i = 0; i < layer->n_outputs; i++) {
        if (!check_size (gst_tidl_graph_get_tensor (graph, layer->outputs[i]),
                size, error))
          return FALSE;
      }
      return TRUE;
    case GST_TIDL_LAYER_CROP:
      return CHECK ("the cropped depth", out->channels, 1, in->channels) &&
          CHECK ("the cropped height", out->height, 1, in->height) &&
          CHECK ("the cropped width", out->width, 1, in->width) &&
          CHECK (
              "the crop's top", layer->y.shift, 0, in->height - out->height) &&
          CHECK ("the crop's left", layer->x.shift, 0, in->width - out->width);
    case GST_TIDL_LAYER_ARGMAX:
      return CHECK (
                 "the number of channels", in->channels, 1, TIDL_MAP_CLASSES) &&
          check_shape (out, 1, in->height, in->width, error);
    case GST_TIDL_LAYER_DETECTION:
      return check_detection (&layer->detection, error) &&
          CHECK ("the output's size", gst_tidl_tensor_get_size (out),
              GST_TIDL_RECORD_LENGTH * sizeof (gfloat),
              sizeof (gfloat) * GST_TIDL_RECORD_LENGTH * GST_TIDL_MAX_BOXES);
  }
  g_return_val_if_reached (FALSE);
}

gboolean
gst_tidl_graph_validate_layer (
    const GstTidlGraph *graph, const GstTidlLayer *layer, GError **error)
{
  if (!check_links (layer, error))
    return FALSE;
  for (guint i = 0; i < layer->n_outputs; i++) {
    if (!check_tensor (
            gst_tidl_graph_get_tensor (graph, layer->outputs[i]), error))
      return FALSE;
  }
  if (gst_tidl_layer_has_weights (layer) && !check_filters (layer, error))
    return FALSE;
  return check_shapes (graph, layer, error);
}

static gboolean
check_priors (
    const GstTidlGraph *graph, const GstTidlLayer *layer, GError **error)
{
  const GstTidlDetection *detection = &layer->detection;
  gint64 n_boxes = 0;

  for (guint i = 0; i < detection->heads->len; i++)
    n_boxes += gst_tidl_head_get_n_boxes (
        &g_array_index (detection->heads, GstTidlHead, i));

  if (graph->last_layer != layer || graph->outputs->len != 1)
    return GST_TIDL_FAIL (
        error, UNSUPPORTED, "boxes must be the network's only output");
  return check_size (gst_tidl_graph_get_tensor (graph, layer->inputs[0]),
             n_boxes * TIDL_BOX_COORDINATES, error) &&
      check_size (gst_tidl_graph_get_tensor (graph, layer->inputs[1]),
          n_boxes * detection->n_classes, error);
}

/* In floating point, because the product of the limits passes 64 bits. */
static gdouble
count_operations (const GstTidlGraph *graph, const GstTidlLayer *layer)
{
  gdouble outputs =
      (gdouble) add_sizes (graph, layer->outputs, layer->n_outputs);

  if (gst_tidl_layer_has_weights (layer))
    return outputs * (gdouble) gst_tidl_layer_get_filter_size (layer) *
        (layer->pooling == GST_TIDL_POOLING_NONE ? 1 : 4);
  if (layer->type == GST_TIDL_LAYER_POOLING)
    return outputs * layer->x.kernel * layer->y.kernel;
  return (gdouble) add_sizes (graph, layer->inputs, layer->n_inputs);
}

static gboolean
find_ends (GstTidlGraph *graph, GError **error)
{
  guint n_inputs = 0, last;

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (graph, i);

    if (layer->type == GST_TIDL_LAYER_INPUT) {
      if (n_inputs++ > 0)
        return GST_TIDL_FAIL (error, UNSUPPORTED,
            "layer %u is a second input, and only one is supported", i);
      graph->input = layer->outputs[0];
    } else if (layer->type == GST_TIDL_LAYER_OUTPUT) {
      g_array_append_vals (graph->outputs, layer->inputs, layer->n_inputs);
    }
  }
  if (graph->outputs->len == 0)
    return GST_TIDL_FAIL (error, INVALID,
        "the network ends at layer %u with no output", graph->layers->len - 1);

  last = g_array_index (graph->outputs, guint, graph->outputs->len - 1);
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (graph, i);

    for (guint j = 0; j < layer->n_outputs; j++) {
      if (layer->outputs[j] == last)
        graph->last_layer = layer;
    }
  }
  return CHECK ("the size of the outputs",
      add_sizes (graph, &g_array_index (graph->outputs, guint, 0),
          graph->outputs->len),
      1, GST_TIDL_MAX_TENSOR_SIZE);
}

static gboolean
reads_boxes (const GstTidlGraph *graph, const GstTidlLayer *layer)
{
  if (graph->last_layer->type != GST_TIDL_LAYER_DETECTION ||
      layer->type == GST_TIDL_LAYER_OUTPUT)
    return FALSE;
  for (guint i = 0; i < layer->n_inputs; i++) {
    if (layer->inputs[i] == graph->last_layer->outputs[0])
      return TRUE;
  }
  return FALSE;
}

static gboolean
check_in_context (const GstTidlGraph *graph, const GstTidlLayer *layer,
    gdouble *operations, GError **error)
{
  *operations += count_operations (graph, layer);
  if (*operations > (gdouble) GST_TIDL_MAX_OPERATIONS)
    return GST_TIDL_FAIL (error, TOO_LARGE,
        "a frame needs %.3g operations by here, and the limit is %.3g",
        *operations, (gdouble) GST_TIDL_MAX_OPERATIONS);
  if (reads_boxes (graph, layer))
    return GST_TIDL_FAIL (error, INVALID, "its input is a list of boxes");
  if (layer->type == GST_TIDL_LAYER_INPUT)
    return CHECK ("the input's scale", graph->input_q, 1, G_MAXINT32);
  if (layer->type == GST_TIDL_LAYER_DETECTION)
    return check_priors (graph, layer, error);
  return TRUE;
}

gboolean
gst_tidl_graph_validate (GstTidlGraph *graph, GError **error)
{
  gdouble operations = 0;

  if (!find_ends (graph, error))
    return FALSE;
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (graph, i);

    if (!check_in_context (graph, layer, &operations, error)) {
      g_prefix_error (
          error, "layer %u (%s): ", i, gst_tidl_layer_get_name (layer));
      return FALSE;
    }
  }
  return TRUE;
}
