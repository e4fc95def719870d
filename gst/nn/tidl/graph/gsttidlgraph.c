/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The checks that rows share, and those of a whole graph. */
#include <gst/nn/tidl/graph/gsttidlgraph.h>

#define CHECK(name, value, min, max) \
  gst_nn_check_range (name, value, min, max, error)

gint
gst_tidl_axis_get_length (const GstTidlAxis *axis, gint input_length)
{
  gint slack =
      input_length + 2 * axis->pad - (axis->kernel - 1) * axis->dilation - 1;

  return slack < 0 ? 0 : slack / axis->stride + 1;
}

gboolean
gst_tidl_check_axis (const GstTidlAxis *axis, GError **error)
{
  return CHECK ("the kernel size", axis->kernel, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the stride", axis->stride, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the dilation", axis->dilation, 1, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the padding", axis->pad, 0, GST_TIDL_MAX_WINDOW) &&
      CHECK ("the window's shift", axis->shift, 0, axis->stride - 1);
}

gboolean
gst_tidl_check_shape (const GstNnTensor *tensor, gint channels, gint64 height,
    gint64 width, GError **error)
{
  TidlView view = gst_tidl_view_of (tensor);

  return (view.channels == channels && view.height == height &&
             view.width == width) ||
      GST_NN_FAIL (error, INVALID,
          "tensor %s is %dx%dx%d but must be %dx%" G_GINT64_FORMAT
          "x%" G_GINT64_FORMAT,
          tensor->name, view.channels, view.height, view.width, channels,
          height, width);
}

gboolean
gst_tidl_check_size (const GstNnTensor *tensor, gint64 size, GError **error)
{
  return gst_nn_tensor_count (tensor) == size ||
      GST_NN_FAIL (error, INVALID,
          "tensor %s has %" G_GINT64_FORMAT
          " values but must have %" G_GINT64_FORMAT,
          tensor->name, gst_nn_tensor_count (tensor), size);
}

gint64
gst_tidl_add_sizes (GstNnTensor *const *tensors, guint count)
{
  gint64 total = 0;

  for (guint i = 0; i < count; i++)
    total += gst_nn_tensor_count (tensors[i]);
  return total;
}

gboolean
gst_tidl_graph_add_layer (GstNnGraph *graph, GstNnLayer *layer, GError **error)
{
  g_autoptr (GstNnLayer) owned = layer;
  guint max_outputs = gst_tidl_layer_get_kind (layer)->max_outputs;

  ((GstTidlCommon *) layer->params)->number = graph->layers->len;
  return CHECK ("the number of layers", graph->layers->len + 1, 1,
             TIDL_MAX_LAYERS) &&
      CHECK ("the number of outputs", layer->n_outputs, MIN (max_outputs, 1),
          max_outputs) &&
      gst_nn_graph_add_layer (graph, g_steal_pointer (&owned), error);
}

void
gst_tidl_graph_drop_weights (GstNnGraph *graph)
{
  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (gst_tidl_layer_get_filters (layer))
      layer->kind->clear_params (layer->params);
  }
}

const GstNnLayer *
gst_tidl_graph_get_last_layer (const GstNnGraph *graph)
{
  const GstNnTensor *last = gst_tidl_graph_get_last_output (graph);

  for (guint i = graph->layers->len; i-- > 1;) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    for (guint j = 0; j < layer->n_outputs; j++) {
      if (layer->outputs[j] == last)
        return layer;
    }
  }
  /* The network passes its input on. */
  return gst_nn_graph_get_layer (graph, 0);
}

static gboolean
find_ends (GstNnGraph *graph, GError **error)
{
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (layer->kind == &gst_tidl_input.base) {
      if (graph->inputs->len > 0)
        return GST_NN_FAIL (error, UNSUPPORTED,
            "layer %u is a second input, and only one is supported", i);
      g_ptr_array_add (graph->inputs, layer->outputs[0]);
    }
    for (guint j = 0;
         layer->kind == &gst_tidl_output.base && j < layer->n_inputs; j++)
      g_ptr_array_add (graph->outputs, layer->inputs[j]);
  }
  if (graph->outputs->len == 0)
    return GST_NN_FAIL (error, INVALID,
        "the network ends at layer %u with no output", graph->layers->len - 1);
  return CHECK ("the size of the outputs",
      gst_tidl_add_sizes (
          (GstNnTensor **) graph->outputs->pdata, graph->outputs->len),
      1, GST_NN_MAX_VALUES);
}

/* @operations is a real number, because the limits' product passes 64 bits. */
static gboolean
finish_layer (GstNnLayer *layer, const GstNnGraph *graph, gdouble *operations,
    GError **error)
{
  const GstTidlKind *kind = gst_tidl_layer_get_kind (layer);

  *operations += MAX (gst_nn_layer_count_operations (layer),
      (gdouble) gst_tidl_add_sizes (layer->inputs, layer->n_inputs));
  if (*operations > (gdouble) GST_TIDL_MAX_OPERATIONS)
    return GST_NN_FAIL (error, TOO_LARGE,
        "a frame needs %.3g operations by here, and the limit is %.3g",
        *operations, (gdouble) GST_TIDL_MAX_OPERATIONS);
  for (guint i = 0; kind != &gst_tidl_output && i < layer->n_inputs; i++) {
    if (layer->inputs[i]->type == GST_NN_FLOAT32)
      return GST_NN_FAIL (error, INVALID, "its input is a list of boxes");
  }
  return !kind->finish || kind->finish (layer, graph, error);
}

gboolean
gst_tidl_graph_finish (GstNnGraph *graph, GError **error)
{
  gdouble operations = 0;

  if (!find_ends (graph, error))
    return FALSE;
  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (!finish_layer (layer, graph, &operations, error)) {
      g_prefix_error (error, "layer %u (%s): ", i, layer->kind->name);
      return FALSE;
    }
  }
  return TRUE;
}
