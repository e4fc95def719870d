/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlgraph.h>

static void
clear_layer (gpointer data)
{
  GstTidlLayer *layer = data;
  GArray *heads = layer->detection.heads;

  g_free (layer->weights);
  g_free (layer->biases);
  g_free (layer->slopes);
  if (heads) {
    for (guint i = 0; i < heads->len; i++)
      g_free (g_array_index (heads, GstTidlHead, i).sizes);
    g_array_unref (heads);
  }
}

GstTidlGraph *
gst_tidl_graph_new (void)
{
  GstTidlGraph *graph = g_new0 (GstTidlGraph, 1);

  graph->tensors = g_array_new (FALSE, TRUE, sizeof (GstTidlTensor));
  graph->layers = g_array_new (FALSE, TRUE, sizeof (GstTidlLayer));
  graph->outputs = g_array_new (FALSE, TRUE, sizeof (guint));
  g_array_set_clear_func (graph->layers, clear_layer);
  return graph;
}

void
gst_tidl_graph_free (GstTidlGraph *graph)
{
  g_array_unref (graph->tensors);
  g_array_unref (graph->layers);
  g_array_unref (graph->outputs);
  g_free (graph);
}

const gchar *
gst_tidl_layer_get_name (const GstTidlLayer *layer)
{
  static const gchar *const names[] = {
    [GST_TIDL_LAYER_INPUT] = "input",
    [GST_TIDL_LAYER_OUTPUT] = "output",
    [GST_TIDL_LAYER_CONVOLUTION] = "convolution",
    [GST_TIDL_LAYER_DECONVOLUTION] = "deconvolution",
    [GST_TIDL_LAYER_INNER_PRODUCT] = "inner-product",
    [GST_TIDL_LAYER_BATCH_NORM] = "batch-norm",
    [GST_TIDL_LAYER_POOLING] = "pooling",
    [GST_TIDL_LAYER_GLOBAL_AVERAGE] = "global-average",
    [GST_TIDL_LAYER_SUM] = "sum",
    [GST_TIDL_LAYER_MAXIMUM] = "maximum",
    [GST_TIDL_LAYER_PRODUCT] = "product",
    [GST_TIDL_LAYER_CONCAT] = "concat",
    [GST_TIDL_LAYER_SLICE] = "slice",
    [GST_TIDL_LAYER_RESHAPE] = "reshape",
    [GST_TIDL_LAYER_CROP] = "crop",
    [GST_TIDL_LAYER_RELU] = "relu",
    [GST_TIDL_LAYER_ARGMAX] = "argmax",
    [GST_TIDL_LAYER_SOFTMAX] = "softmax",
    [GST_TIDL_LAYER_DETECTION] = "detection",
  };

  return names[layer->type];
}

gboolean
gst_tidl_layer_has_weights (const GstTidlLayer *layer)
{
  return layer->type == GST_TIDL_LAYER_CONVOLUTION ||
      layer->type == GST_TIDL_LAYER_DECONVOLUTION ||
      layer->type == GST_TIDL_LAYER_INNER_PRODUCT ||
      layer->type == GST_TIDL_LAYER_BATCH_NORM;
}

gint64
gst_tidl_layer_get_filter_size (const GstTidlLayer *layer)
{
  return (gint64) (layer->in_channels / layer->groups) * layer->y.kernel *
      layer->x.kernel;
}

gint
gst_tidl_axis_get_length (const GstTidlAxis *axis, gint input_length)
{
  gint slack =
      input_length + 2 * axis->pad - (axis->kernel - 1) * axis->dilation - 1;

  return slack < 0 ? 0 : slack / axis->stride + 1;
}
