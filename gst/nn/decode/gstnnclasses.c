/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders of classes, of class maps and of pictures. */
#include <gst/nn/decode/gstnndecoder-private.h>

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <math.h>

#define MAX_MAP_CLASSES 256
#define MAX_PICTURE_CHANNELS 4

typedef enum {
  ENDS_OTHERWISE,
  ENDS_IN_SOFTMAX,
  ENDS_IN_SIGMOID,
} Ending;

/* Tells whether a layer leaves the meaning of its first input's values alone.
 */
static gboolean
keeps_meaning (const GstNnLayer *layer)
{
  const GstNnMap *map = layer->params;

  if (layer->kind != &gst_nn_kind_map)
    return layer->kind == &gst_nn_kind_view ||
        layer->kind == &gst_nn_kind_reshape ||
        layer->kind == &gst_nn_kind_gather;
  return map->function == NN_COPY || map->function == NN_TO_HALF ||
      map->function == NN_QUANTIZE || map->function == NN_DEQUANTIZE;
}

/* The values cannot tell probabilities from logits, which may lie from 0 to 1
 * as well. So this looks at the last function that made them. */
static Ending
find_ending (const GstNnGraph *graph, const GstNnTensor *tensor)
{
  gboolean is_divided = FALSE;

  for (guint i = graph->layers->len; i-- > 0;) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);
    NnFunction function = layer->kind == &gst_nn_kind_map
        ? ((GstNnMap *) layer->params)->function
        : NN_COPY;

    if (layer->outputs[0] != tensor)
      continue;
    if (is_divided)
      return function == NN_EXP ? ENDS_IN_SOFTMAX : ENDS_OTHERWISE;
    if (function == NN_SIGMOID || function == NN_HARD_SIGMOID)
      return ENDS_IN_SIGMOID;
    is_divided = function == NN_DIVIDE;
    if (!is_divided && !keeps_meaning (layer))
      break;
    tensor = layer->inputs[0];
  }
  return ENDS_OTHERWISE;
}

static GstNnMatch
match_classes (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *output = gst_nn_get_output (graph, 0);
  gint64 count = gst_nn_tensor_count (output), longest = 1;

  for (gint i = output->shape.rank > 1; i < output->shape.rank; i++)
    longest = MAX (longest, output->shape.dims[i]);
  if (longest != count || output->type == GST_NN_INT64)
    return GST_NN_MATCH_NONE;
  decoding->n_outputs = 1;
  decoding->n_classes = (guint) count;
  decoding->has_probabilities = find_ending (graph, output) != ENDS_OTHERWISE;
  return graph->outputs->len == 1 && gst_nn_type_is_real (output->type)
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

/* Scores that a model has quantized itself stand for 0 to 1 over their range.
 */
static gboolean
extend_classes (
    const GstNnDecoding *decoding, GstNnGraph *graph, GError **error)
{
  GstNnTensor *scores = gst_nn_get_output (graph, 0);
  GstNnMap map = { NN_HARD_SIGMOID, GST_NN_FLOAT32, 1 / 256.0f,
    scores->type == GST_NN_INT8 ? 0.5f : 0 };

  if (decoding->has_probabilities && !gst_nn_type_is_real (scores->type))
    scores =
        gst_nn_graph_apply (graph, &gst_nn_kind_map, &map, &scores, 1, error);
  if (scores)
    g_ptr_array_add (graph->outputs, scores);
  return scores != NULL;
}

static void
decode_classes (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings)
{
  const gfloat *scores = g_bytes_get_data (values[0], NULL);
  guint count = decoding->n_classes;
  /* A single logit stands against a second one of 0. */
  gfloat greatest = count == 1 ? 0 : -INFINITY;
  gdouble total;

  for (guint i = 0; i < count; i++)
    greatest = fmaxf (greatest, scores[i]);
  total = count == 1 ? expf (-greatest) : 0;
  for (guint i = 0; !decoding->has_probabilities && i < count; i++)
    total += expf (scores[i] - greatest);

  findings->kind = GST_CL_RESULT_CLASSIFICATION;
  findings->results = gst_nn_results_new ();
  for (guint i = 0; i < count; i++) {
    GstNnResult result = { (gint) i,
      decoding->has_probabilities ? MIN (scores[i], 1)
                                  : expf (scores[i] - greatest) / total,
      GST_NN_WHOLE_BOX };

    if (!isnan (scores[i]) && result.score >= options->threshold)
      g_array_append_val (findings->results, result);
  }
  gst_nn_results_keep_best (
      findings->results, options->top_k, options->threshold);
}

const GstNnDecoder gst_nn_decoder_classification = {
  .name = "classification",
  .needs = "a first output of [1, classes]",
  .convention = { GST_NN_IMAGENET_RANGE, .is_assumed = TRUE,
      .fit = GST_CL_FIT_STRETCH },
  .match = match_classes,
  .extend = extend_classes,
  .decode = decode_classes,
};

/* The output most likely has its channels where the input has. */
static gboolean
describe_picture (GstNnDecoding *decoding, const GstNnShape *shape)
{
  const gint64 *dims = shape->dims;
  gboolean is_last = decoding->input.channels_are_last;

  decoding->n_outputs = 1;
  if (shape->rank < 3 || shape->rank > 4 || dims[0] != 1)
    return FALSE;
  if (shape->rank == 3) {
    decoding->output = (GstNnPicture){ (gint) dims[2], (gint) dims[1], 1 };
  } else {
    if ((dims[1] <= MAX_PICTURE_CHANNELS) != (dims[3] <= MAX_PICTURE_CHANNELS))
      is_last = dims[3] <= MAX_PICTURE_CHANNELS;
    decoding->output = (GstNnPicture){ (gint) dims[is_last ? 2 : 3],
      (gint) dims[is_last ? 1 : 2], (gint) dims[is_last ? 3 : 1], is_last };
  }
  return decoding->output.width > 1 && decoding->output.height > 1;
}

/* Tells whether the output has about the proportions of the input. Training
 * often leaves further outputs of the same shape, and others are unknown. */
static gboolean
covers_input (const GstNnDecoding *decoding, const GstNnGraph *graph)
{
  gdouble across = (gdouble) decoding->output.width / decoding->input.width;
  gdouble down = (gdouble) decoding->output.height / decoding->input.height;

  for (guint i = 1; i < graph->outputs->len; i++) {
    if (!gst_nn_shape_equal (&gst_nn_get_output (graph, i)->shape,
            &gst_nn_get_output (graph, 0)->shape))
      return FALSE;
  }
  return across < 1.25 * down && down < 1.25 * across;
}

static GstNnMatch
match_map (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *output = gst_nn_get_output (graph, 0);
  gint n_channels;

  if (!describe_picture (decoding, &output->shape) ||
      decoding->output.n_channels > MAX_MAP_CLASSES)
    return GST_NN_MATCH_NONE;
  n_channels = decoding->output.n_channels;
  decoding->has_probabilities = find_ending (graph, output) != ENDS_OTHERWISE;
  if (n_channels > 1 || gst_nn_type_is_real (output->type))
    decoding->n_classes = MAX (n_channels, 2);
  decoding->has_background = decoding->n_classes == 2;
  return covers_input (decoding, graph) &&
          decoding->output.width <= decoding->input.width
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

static gboolean
extend_map (const GstNnDecoding *decoding, GstNnGraph *graph, GError **error)
{
  GstNnTensor *inputs[2] = { gst_nn_graph_add_tensor (graph, NULL),
    gst_nn_get_output (graph, 0) };
  GstNnTensor *classes = inputs[1];
  GstNnReduce best = { NN_REDUCE_FIRST_GREATEST,
    1U << (decoding->output.channels_are_last ? 3 : 1) };

  if (decoding->output.n_channels > 1) {
    classes = gst_nn_graph_apply (
        graph, &gst_nn_kind_reduce, &best, &inputs[1], 1, error);
  } else if (gst_nn_type_is_real (classes->type)) {
    gfloat *limit = gst_nn_graph_allocate_constant (graph, inputs[0], error);

    if (!limit)
      return FALSE;
    *limit = decoding->has_probabilities ? 0.5f : 0;
    classes = gst_nn_graph_apply (graph, &gst_nn_kind_map,
        &(GstNnMap){ NN_LESS, GST_NN_BOOL }, inputs, 2, error);
  }
  if (classes)
    g_ptr_array_add (graph->outputs, classes);
  return classes != NULL;
}

static void
decode_map (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings)
{
  gsize size;
  const guint8 *classes = g_bytes_get_data (values[0], &size);
  guint cells[MAX_MAP_CLASSES] = { 0 };

  /* Counting whole runs avoids waiting for one counter again and again. */
  for (gsize start = 0, end = 0; start < size; start = end) {
    while (end < size && classes[end] == classes[start])
      end++;
    cells[classes[start]] += end - start;
  }
  findings->kind = GST_CL_RESULT_SEGMENTATION;
  findings->results = gst_nn_results_rank_shares (
      cells, MAX_MAP_CLASSES, options->top_k, options->threshold);
  findings->class_map = g_bytes_ref (values[0]);
  findings->map_width = decoding->output.width;
  findings->map_height = decoding->output.height;
}

const GstNnDecoder gst_nn_decoder_segmentation = {
  .name = "segmentation",
  .needs = "a first output of [1, classes, height, width] with at most 256 "
           "classes, or the classes themselves",
  .convention = { GST_NN_IMAGENET_RANGE, .is_assumed = TRUE,
      .fit = GST_CL_FIT_STRETCH },
  .type = GST_NN_UINT8,
  .match = match_map,
  .extend = extend_map,
  .decode = decode_map,
};

static GstNnMatch
match_picture (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *output = gst_nn_get_output (graph, 0);

  if (!describe_picture (decoding, &output->shape) ||
      (decoding->output.n_channels != 1 && decoding->output.n_channels != 3) ||
      (!gst_nn_type_is_real (output->type) && output->type != GST_NN_UINT8))
    return GST_NN_MATCH_NONE;
  return covers_input (decoding, graph) &&
          find_ending (graph, output) != ENDS_IN_SOFTMAX
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

const GstNnDecoder gst_nn_decoder_picture = {
  .name = "picture",
  .needs = "a first output of [1, 1 or 3, height, width]",
  .convention = { GST_NN_UNIT_RANGE, .fit = GST_CL_FIT_STRETCH },
  .match = match_picture,
};
