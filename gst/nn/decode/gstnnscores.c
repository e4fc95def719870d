/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/decode/gstnnscores.h>

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <math.h>

/* A mean of three is a product with a third that was rounded up. */
#define MOST_PROBABILITY 1.0001
#define UNKNOWN ((GstNnScores){ INFINITY })

typedef struct {
  const GstNnLayer *writer;
  GstNnScores scores;
} Note;

static GstNnScores
look_up (const Note *notes, const GstNnTensor *tensor)
{
  if (tensor->data && gst_nn_tensor_count (tensor) == 1 &&
      gst_nn_values_get_real (tensor, 0) >= 0)
    return (GstNnScores){ gst_nn_values_get_real (tensor, 0) };
  return notes[tensor->index].writer ? notes[tensor->index].scores : UNKNOWN;
}

/* Returns the layer that made @tensor, if it applies @function. */
static const GstNnLayer *
find_map (const Note *notes, const GstNnTensor *tensor, NnFunction function)
{
  const GstNnLayer *layer = notes[tensor->index].writer;

  return layer && layer->kind == &gst_nn_kind_map &&
          ((GstNnMap *) layer->params)->function == function
      ? layer
      : NULL;
}

static gboolean
is_log_softmax (const Note *notes, const GstNnTensor *tensor)
{
  const GstNnLayer *difference = find_map (notes, tensor, NN_SUBTRACT);

  return difference && find_map (notes, difference->inputs[1], NN_LOG);
}

static GstNnScores
follow_map (const Note *notes, const GstNnLayer *layer)
{
  const GstNnScores softmax = { 1, TRUE };
  const GstNnMap *map = layer->params;
  const GstNnTensor *second = layer->inputs[layer->n_inputs > 1];
  GstNnScores x = look_up (notes, layer->inputs[0]),
              y = look_up (notes, second);

  switch (map->function) {
    case NN_COPY:
    case NN_TO_HALF:
      return x;
    case NN_TO_INTEGER:
      return (GstNnScores){ x.most };
    case NN_QUANTIZE:
      return (GstNnScores){ x.most, x.is_softmax, layer };
    case NN_DEQUANTIZE:
      return x.quantizer ? (GstNnScores){ x.most, x.is_softmax } : UNKNOWN;
    case NN_SIGMOID:
    case NN_HARD_SIGMOID:
      return (GstNnScores){ 1 };
    case NN_CLIP:
      return map->a >= 0 || isfinite (x.most)
          ? (GstNnScores){ MIN (MAX (x.most, map->a), map->b), x.is_softmax }
          : UNKNOWN;
    case NN_EXP:
      return is_log_softmax (notes, layer->inputs[0]) ? softmax : UNKNOWN;
    case NN_ADD:
      return (GstNnScores){ x.most + y.most, x.is_softmax && y.is_softmax };
    case NN_MULTIPLY:
      return isfinite (x.most + y.most)
          ? (GstNnScores){ x.most * y.most, x.is_softmax || y.is_softmax }
          : UNKNOWN;
    case NN_DIVIDE:
      if (!second->data)
        return find_map (notes, layer->inputs[0], NN_EXP) ? softmax : UNKNOWN;
      return isfinite (y.most) && y.most > 0
          ? (GstNnScores){ x.most / y.most, x.is_softmax }
          : UNKNOWN;
    default:
      return UNKNOWN;
  }
}

static GstNnScores
follow_reduction (const GstNnLayer *layer, GstNnScores scores)
{
  switch (((GstNnReduce *) layer->params)->reduction) {
    case NN_REDUCE_SUM:
    case NN_REDUCE_PRODUCT:
      return UNKNOWN;
    case NN_REDUCE_FIRST_GREATEST:
    case NN_REDUCE_LAST_GREATEST:
      return (GstNnScores){ (gdouble) gst_nn_tensor_count (layer->inputs[0]) /
            (gdouble) gst_nn_tensor_count (layer->outputs[0]) -
        1 };
    default:
      return scores;
  }
}

static GstNnScores
follow (const Note *notes, const GstNnLayer *layer)
{
  const GstNnKind *kind = layer->kind;
  GstNnScores scores = look_up (notes, layer->inputs[0]);

  if (kind == &gst_nn_kind_map)
    return follow_map (notes, layer);
  if (kind == &gst_nn_kind_reduce)
    return follow_reduction (layer, scores);
  if (kind == &gst_nn_kind_convolution || kind == &gst_nn_kind_product)
    return UNKNOWN;
  for (guint i = 1; kind == &gst_nn_kind_concat && i < layer->n_inputs; i++) {
    GstNnScores other = look_up (notes, layer->inputs[i]);

    scores.most = MAX (scores.most, other.most);
    scores.is_softmax &= other.is_softmax;
  }
  return scores;
}

GstNnScores
gst_nn_scores_describe (const GstNnGraph *graph, const GstNnTensor *tensor)
{
  g_autofree Note *notes = g_new0 (Note, graph->tensors->len);

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    notes[layer->outputs[0]->index] = (Note){ layer, follow (notes, layer) };
  }
  return tensor->data ? UNKNOWN : look_up (notes, tensor);
}

gboolean
gst_nn_scores_are_probabilities (const GstNnScores *scores)
{
  return scores->most <= MOST_PROBABILITY;
}

gboolean
gst_nn_scores_are_readable (const GstNnScores *scores)
{
  return !scores->quantizer ||
      gst_nn_tensor_count (scores->quantizer->inputs[1]) == 1;
}

GstNnTensor *
gst_nn_scores_dequantize (
    GstNnGraph *graph, GstNnTensor *tensor, GError **error)
{
  const GstNnLayer *quantizer =
      gst_nn_scores_describe (graph, tensor).quantizer;

  if (!quantizer)
    return tensor;

  GstNnTensor *inputs[] = { tensor, quantizer->inputs[1],
    quantizer->inputs[2] };
  return gst_nn_graph_apply (graph, &gst_nn_kind_map,
      &(GstNnMap){ NN_DEQUANTIZE, GST_NN_FLOAT32 }, inputs,
      G_N_ELEMENTS (inputs), error);
}
