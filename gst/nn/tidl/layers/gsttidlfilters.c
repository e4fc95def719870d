/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers with weights. The folder "methods" has their ways to run. */
#include <gst/nn/tidl/methods/gsttidlmethods.h>

#define CHECK(name, value, min, max) \
  gst_nn_check_range (name, value, min, max, error)

gint64
gst_tidl_filters_get_size (const GstTidlFilters *filters)
{
  return (gint64) (filters->in_channels / filters->groups) * filters->y.kernel *
      filters->x.kernel;
}

static void
clear_filters (gpointer filters)
{
  GstTidlFilters *self = filters;

  g_clear_pointer (&self->weights, g_free);
  g_clear_pointer (&self->biases, g_free);
  g_clear_pointer (&self->slopes, g_free);
}

static gboolean
check_filters (const GstTidlFilters *filters, GError **error)
{
  if (!gst_tidl_check_axis (&filters->x, error) ||
      !gst_tidl_check_axis (&filters->y, error) ||
      !CHECK ("the number of input channels", filters->in_channels, 1,
          GST_TIDL_MAX_WEIGHTS) ||
      !CHECK ("the number of output channels", filters->out_channels, 1,
          GST_TIDL_MAX_WEIGHTS) ||
      !CHECK (
          "the number of groups", filters->groups, 1, filters->in_channels) ||
      !CHECK ("the scale of the weights", filters->weight_q, 1, G_MAXINT32) ||
      !CHECK ("the scale of the biases", filters->bias_q, 1, G_MAXINT32))
    return FALSE;
  if (filters->in_channels % filters->groups ||
      filters->out_channels % filters->groups)
    return GST_NN_FAIL (error, INVALID,
        "%d groups do not divide %d input and %d output channels",
        filters->groups, filters->in_channels, filters->out_channels);
  return CHECK ("the number of weights in a filter",
      gst_tidl_filters_get_size (filters), 1,
      GST_TIDL_MAX_WEIGHTS / filters->out_channels);
}

static gboolean
check_depth (const GstNnLayer *layer, GError **error)
{
  const GstTidlFilters *filters = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]);

  return gst_tidl_check_shape (
      layer->inputs[0], filters->in_channels, in.height, in.width, error);
}

static gboolean
check_convolution (GstNnLayer *layer, GError **error)
{
  const GstTidlFilters *filters = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]),
           out = gst_tidl_view_of (layer->outputs[0]);
  gint height, width;

  if (!check_filters (filters, error) || !check_depth (layer, error))
    return FALSE;
  height = gst_tidl_axis_get_length (&filters->y, in.height);
  width = gst_tidl_axis_get_length (&filters->x, in.width);
  if (filters->pooling != TIDL_POOL_NONE) {
    /* An odd last row or column may be pooled alone, or dropped. */
    height = CLAMP (out.height, height / 2, (height + 1) / 2);
    width = CLAMP (out.width, width / 2, (width + 1) / 2);
  }
  return gst_tidl_check_shape (
      layer->outputs[0], filters->out_channels, height, width, error);
}

static gint64
get_deconvolved_length (const GstTidlAxis *axis, gint64 length)
{
  return (length - 1) * axis->stride + axis->kernel - 2 * (gint64) axis->pad;
}

static gboolean
check_deconvolution (GstNnLayer *layer, GError **error)
{
  const GstTidlFilters *filters = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]);

  if (!check_filters (filters, error))
    return FALSE;
  if (filters->x.dilation != 1 || filters->y.dilation != 1 ||
      filters->pooling != TIDL_POOL_NONE)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "dilation and fused pooling are not supported in this layer");
  return check_depth (layer, error) &&
      gst_tidl_check_shape (layer->outputs[0], filters->out_channels,
          get_deconvolved_length (&filters->y, in.height),
          get_deconvolved_length (&filters->x, in.width), error);
}

static gboolean
check_inner_product (GstNnLayer *layer, GError **error)
{
  const GstTidlFilters *filters = layer->params;

  return check_filters (filters, error) &&
      gst_tidl_check_size (layer->inputs[0], filters->in_channels, error) &&
      gst_tidl_check_size (layer->outputs[0], filters->out_channels, error);
}

/* After an inner product, the channels lie along a row. */
static gboolean
check_batch_norm (GstNnLayer *layer, GError **error)
{
  const GstTidlFilters *filters = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]);

  return check_filters (filters, error) &&
      (filters->in_channels == gst_tidl_view_get_size (in) ||
          check_depth (layer, error)) &&
      gst_tidl_check_shape (
          layer->outputs[0], in.channels, in.height, in.width, error);
}

static gdouble
count_products (const GstNnLayer *layer)
{
  const GstTidlFilters *filters = layer->params;

  return (gdouble) gst_nn_tensor_count (layer->outputs[0]) *
      (gdouble) gst_tidl_filters_get_size (filters) *
      (filters->pooling == TIDL_POOL_NONE ? 1 : 4);
}

static gboolean
measure_weights (GstNnLayer *layer, const GstNnGraph *graph, GError **error)
{
  GstTidlFilters *filters = layer->params;
  const gint64 size = gst_tidl_filters_get_size (filters);
  const gint32 *weight = filters->weights;
  gint32 least = 0, greatest = 0;
  gint64 largest_total = 0;

  for (gint channel = 0; channel < filters->out_channels; channel++) {
    gint64 total = 0;

    for (gint64 i = 0; i < size; i++, weight++) {
      least = MIN (least, *weight);
      greatest = MAX (greatest, *weight);
      total += ABS ((gint64) *weight);
    }
    largest_total = MAX (largest_total, total);
  }
  filters->least_weight = least;
  filters->greatest_weight = greatest;
  filters->suits_fast_methods =
      !filters->slopes && largest_total <= G_MAXINT32 / G_MAXUINT8;
  return TRUE;
}

#define WITH_FILTERS(name, check, ...) \
  { \
    { name, 1, 1, sizeof (GstTidlFilters), clear_filters, check, \
      .count_operations = count_products, \
      .methods = GST_NN_METHODS (__VA_ARGS__) }, \
        1, TIDL_RULE_WEIGHTED, measure_weights \
  }

const GstTidlKind gst_tidl_convolution = WITH_FILTERS ("convolution",
    check_convolution, &gst_tidl_method_bytes, &gst_tidl_method_sparse,
    &gst_tidl_method_matrix, &gst_tidl_method_general);
const GstTidlKind gst_tidl_deconvolution = WITH_FILTERS ("deconvolution",
    check_deconvolution, &gst_tidl_method_doubling, &gst_tidl_method_general);
const GstTidlKind gst_tidl_inner_product =
    WITH_FILTERS ("inner-product", check_inner_product, &gst_tidl_method_dense,
        &gst_tidl_method_matrix, &gst_tidl_method_general);
const GstTidlKind gst_tidl_batch_norm =
    WITH_FILTERS ("batch-norm", check_batch_norm, &gst_tidl_method_scaling,
        &gst_tidl_method_sparse, &gst_tidl_method_general);
