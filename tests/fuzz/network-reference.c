/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Describes a loaded graph to the plain executor. */
#include "network.h"

#define UNIT_SLOPE_Q 256

static const struct {
  const GstTidlKind *kind;
  RefTidlType type;
  gint operation;
} types[] = {
  { &gst_tidl_input, REF_DATA },
  { &gst_tidl_output, REF_DATA },
  { &gst_tidl_convolution, REF_CONVOLUTION },
  { &gst_tidl_deconvolution, REF_DECONVOLUTION },
  { &gst_tidl_inner_product, REF_INNER_PRODUCT },
  { &gst_tidl_batch_norm, REF_BATCH_NORM },
  { &gst_tidl_pooling, REF_POOLING },
  { &gst_tidl_global_average, REF_POOLING },
  { &gst_tidl_sum, REF_ELTWISE, REF_SUM },
  { &gst_tidl_maximum, REF_ELTWISE, REF_MAXIMUM },
  { &gst_tidl_product, REF_ELTWISE, REF_PRODUCT },
  { &gst_tidl_concat, REF_CONCAT },
  { &gst_tidl_slice, REF_SLICE },
  { &gst_tidl_reshape, REF_SPLIT },
  { &gst_tidl_crop, REF_CROP },
  { &gst_tidl_relu, REF_RELU },
  { &gst_tidl_argmax, REF_ARGMAX },
  { &gst_tidl_softmax, REF_SOFTMAX },
  { &gst_tidl_detection, REF_DETECTION },
};

static void
copy_window (RefTidlLayer *plain, GstTidlAxis x, GstTidlAxis y, gint pooling)
{
  plain->kernel = (RefTidlPair){ x.kernel, y.kernel };
  plain->stride = (RefTidlPair){ x.stride, y.stride };
  plain->dilation = (RefTidlPair){ x.dilation, y.dilation };
  plain->pad = (RefTidlPair){ x.pad, y.pad };
  plain->centered = x.shift || y.shift;
  plain->pool_type = pooling == TIDL_POOL_AVERAGE;
}

static void
copy_filters (RefTidlLayer *plain, const GstTidlFilters *filters)
{
  copy_window (plain, filters->x, filters->y, filters->pooling);
  plain->has_pooling = filters->pooling != TIDL_POOL_NONE;
  plain->groups = filters->groups;
  plain->weight_q = filters->weight_q;
  plain->bias_q = filters->bias_q;
  plain->n_weights =
      filters->out_channels * (gint) gst_tidl_filters_get_size (filters);
  plain->n_biases = filters->out_channels;
  plain->n_slopes = filters->slopes ? filters->out_channels : 0;
  plain->weights =
      g_memdup2 (filters->weights, plain->n_weights * sizeof (gint));
  plain->biases = g_memdup2 (filters->biases, plain->n_biases * sizeof (gint));
  plain->slopes = g_memdup2 (filters->slopes, plain->n_slopes * sizeof (gint));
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
describe_layer (RefTidlNet *net, const GstNnLayer *layer)
{
  const GstTidlKind *kind = gst_tidl_layer_get_kind (layer);
  const GstTidlCommon *common = layer->params;
  const GstTidlPooling *pooling = layer->params;
  const GstTidlCrop *crop = layer->params;
  RefTidlLayer plain = {
    .n_inputs = (gint) layer->n_inputs,
    .n_outputs = (gint) layer->n_outputs,
    .pool_type = kind == &gst_tidl_global_average,
    .has_relu = common->activation != TIDL_ACTIVATION_NONE,
    .relu_type = common->activation == TIDL_ACTIVATION_RELU6 ? REF_RELU_SIX
                                                             : REF_RELU_PLAIN,
    .slope_q = UNIT_SLOPE_Q,
    .stored_min = common->range_min,
    .stored_max = common->range_max,
  };

  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    if (types[i].kind == kind) {
      plain.type = types[i].type;
      plain.operation = types[i].operation;
    }
  }
  for (guint i = 0; i < layer->n_inputs; i++)
    plain.inputs[i] = &net->tensors[layer->inputs[i]->index];
  for (guint i = 0; i < layer->n_outputs; i++)
    plain.outputs[i] = &net->tensors[layer->outputs[i]->index];
  if (kind == &gst_tidl_pooling)
    copy_window (&plain, pooling->x, pooling->y, pooling->type);
  if (kind == &gst_tidl_crop)
    plain.offset = (RefTidlPair){ crop->left, crop->top };
  if (kind == &gst_tidl_detection)
    copy_detection (&plain, layer->params);
  if (gst_tidl_layer_get_filters (layer))
    copy_filters (&plain, layer->params);
  return plain;
}

TidlModel *
fuzz_network_to_reference (const GstNnGraph *graph)
{
  TidlModel *model = g_new0 (TidlModel, 1);
  RefTidlNet *net = &model->net;
  const GstTidlCommon *input = gst_nn_graph_get_layer (graph, 0)->params;

  model->random = g_rand_new_with_seed (1);
  net->n_tensors = (gint) graph->tensors->len;
  net->n_layers = (gint) graph->layers->len;
  for (gint i = 0; i < net->n_tensors; i++) {
    TidlView view = gst_tidl_view_of (graph->tensors->pdata[i]);

    net->tensors[i] = (RefTidlTensor){ view.channels, view.height, view.width,
      view.is_signed, input->q, g_new0 (gint, gst_tidl_view_get_size (view)) };
  }
  for (gint i = 0; i < net->n_layers; i++)
    net->layers[i] = describe_layer (net, gst_nn_graph_get_layer (graph, i));
  return model;
}
