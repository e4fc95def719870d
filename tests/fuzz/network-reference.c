/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a loaded graph to the plain executor. */
#include "network.h"

#define UNIT_SLOPE_Q 256

static const struct {
  RefTidlType type;
  gint operation;
} types[] = {
  [GST_TIDL_LAYER_INPUT] = { REF_DATA },
  [GST_TIDL_LAYER_OUTPUT] = { REF_DATA },
  [GST_TIDL_LAYER_CONVOLUTION] = { REF_CONVOLUTION },
  [GST_TIDL_LAYER_DECONVOLUTION] = { REF_DECONVOLUTION },
  [GST_TIDL_LAYER_INNER_PRODUCT] = { REF_INNER_PRODUCT },
  [GST_TIDL_LAYER_BATCH_NORM] = { REF_BATCH_NORM },
  [GST_TIDL_LAYER_POOLING] = { REF_POOLING },
  [GST_TIDL_LAYER_GLOBAL_AVERAGE] = { REF_POOLING },
  [GST_TIDL_LAYER_SUM] = { REF_ELTWISE, REF_SUM },
  [GST_TIDL_LAYER_MAXIMUM] = { REF_ELTWISE, REF_MAXIMUM },
  [GST_TIDL_LAYER_PRODUCT] = { REF_ELTWISE, REF_PRODUCT },
  [GST_TIDL_LAYER_CONCAT] = { REF_CONCAT },
  [GST_TIDL_LAYER_SLICE] = { REF_SLICE },
  [GST_TIDL_LAYER_RESHAPE] = { REF_SPLIT },
  [GST_TIDL_LAYER_CROP] = { REF_CROP },
  [GST_TIDL_LAYER_RELU] = { REF_RELU },
  [GST_TIDL_LAYER_ARGMAX] = { REF_ARGMAX },
  [GST_TIDL_LAYER_SOFTMAX] = { REF_SOFTMAX },
  [GST_TIDL_LAYER_DETECTION] = { REF_DETECTION },
};

static void
copy_arrays (RefTidlLayer *plain, const GstTidlLayer *layer)
{
  plain->n_weights =
      layer->out_channels * (gint) gst_tidl_layer_get_filter_size (layer);
  plain->n_biases = layer->out_channels;
  plain->n_slopes = layer->slopes ? layer->out_channels : 0;
  plain->weights = g_memdup2 (layer->weights, plain->n_weights * sizeof (gint));
  plain->biases = g_memdup2 (layer->biases, plain->n_biases * sizeof (gint));
  plain->slopes = g_memdup2 (layer->slopes, plain->n_slopes * sizeof (gint));
}

static void
copy_detection (RefTidlLayer *plain, const GstTidlDetection *detection)
{
  GArray *priors = g_array_new (FALSE, FALSE, sizeof (gfloat));
  gfloat n_heads = (gfloat) detection->heads->len;

  g_array_append_val (priors, n_heads);
  for (guint i = 0; i < detection->heads->len; i++) {
    const GstTidlHead *head = &g_array_index (detection->heads, GstTidlHead, i);
    gfloat start[] = { (gfloat) head->n_priors, (gfloat) head->grid_width,
      (gfloat) head->grid_height, head->image_width, head->image_height,
      head->step_x, head->step_y, head->offset };

    g_array_append_vals (priors, start, G_N_ELEMENTS (start));
    g_array_append_vals (
        priors, head->variances, G_N_ELEMENTS (head->variances));
    g_array_append_vals (priors, head->sizes, 2 * head->n_priors);
  }
  plain->priors = (gfloat *) g_array_free (priors, FALSE);
  plain->records =
      g_new (gfloat, (gsize) detection->keep_top_k * GST_TIDL_RECORD_LENGTH);
  plain->n_classes = detection->n_classes;
  plain->background = detection->background;
  plain->top_k = detection->top_k;
  plain->keep_top_k = detection->keep_top_k;
  plain->score_threshold = detection->score_threshold;
  plain->overlap_threshold = detection->overlap_threshold;
}

static RefTidlLayer
describe_layer (RefTidlNet *net, const GstTidlLayer *layer)
{
  RefTidlLayer plain = {
    .type = types[layer->type].type,
    .operation = types[layer->type].operation,
    .n_inputs = (gint) layer->n_inputs,
    .n_outputs = (gint) layer->n_outputs,
    .kernel = { layer->x.kernel, layer->y.kernel },
    .stride = { layer->x.stride, layer->y.stride },
    .dilation = { layer->x.dilation, layer->y.dilation },
    .pad = { layer->x.pad, layer->y.pad },
    .offset = { layer->x.shift, layer->y.shift },
    .centered = layer->x.shift || layer->y.shift,
    .groups = layer->groups,
    .pool_type = layer->pooling == GST_TIDL_POOLING_AVERAGE,
    .has_pooling = layer->pooling && gst_tidl_layer_has_weights (layer),
    .has_relu = layer->activation != GST_TIDL_ACTIVATION_NONE,
    .relu_type = layer->activation == GST_TIDL_ACTIVATION_RELU6
        ? REF_RELU_SIX
        : REF_RELU_PLAIN,
    .weight_q = layer->weight_q,
    .bias_q = layer->bias_q,
    .slope_q = UNIT_SLOPE_Q,
    .stored_min = layer->range_min,
    .stored_max = layer->range_max,
  };

  for (guint i = 0; i < layer->n_inputs; i++)
    plain.inputs[i] = &net->tensors[layer->inputs[i]];
  for (guint i = 0; i < layer->n_outputs; i++)
    plain.outputs[i] = &net->tensors[layer->outputs[i]];
  if (layer->type == GST_TIDL_LAYER_GLOBAL_AVERAGE)
    plain.kernel = (RefTidlPair){ 0, 0 };
  if (layer->type == GST_TIDL_LAYER_DETECTION)
    copy_detection (&plain, &layer->detection);
  if (gst_tidl_layer_has_weights (layer))
    copy_arrays (&plain, layer);
  return plain;
}

TidlModel *
fuzz_network_to_reference (const GstTidlGraph *graph)
{
  TidlModel *model = g_new0 (TidlModel, 1);
  RefTidlNet *net = &model->net;

  model->random = g_rand_new_with_seed (1);
  net->n_tensors = (gint) graph->tensors->len;
  net->n_layers = (gint) graph->layers->len;
  for (gint i = 0; i < net->n_tensors; i++) {
    const GstTidlTensor *tensor = gst_tidl_graph_get_tensor (graph, i);

    net->tensors[i] = (RefTidlTensor){ tensor->channels, tensor->height,
      tensor->width, tensor->is_signed, graph->input_q,
      g_new0 (gint, gst_tidl_tensor_get_size (tensor)) };
  }
  for (gint i = 0; i < net->n_layers; i++)
    net->layers[i] = describe_layer (net, gst_tidl_graph_get_layer (graph, i));
  return model;
}
