/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders of classes, of class maps and of pictures. */
#include <gst/nn/decode/gstnndecoder-private.h>

#include <gst/nn/decode/gstnnscores.h>
#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <math.h>

#define MAX_MAP_CLASSES 256
#define MAX_PICTURE_CHANNELS 4

static GstNnMatch
match_classes (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *output = gst_nn_get_output (graph, 0);
  GstNnScores scores = gst_nn_scores_describe (graph, output);
  gint64 count = gst_nn_tensor_count (output), longest = 1;

  for (gint i = output->shape.rank > 1; i < output->shape.rank; i++)
    longest = MAX (longest, output->shape.dims[i]);
  if (longest != count || output->type == GST_NN_INT64 ||
      !gst_nn_scores_are_readable (&scores))
    return GST_NN_MATCH_NONE;
  decoding->n_outputs = 1;
  decoding->n_classes = (guint) count;
  decoding->has_probabilities = gst_nn_scores_are_probabilities (&scores);
  return graph->outputs->len == 1 && gst_nn_type_is_real (output->type)
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

static gboolean
extend_classes (
    const GstNnDecoding *decoding, GstNnGraph *graph, GError **error)
{
  GstNnTensor *scores =
      gst_nn_scores_dequantize (graph, gst_nn_get_output (graph, 0), error);

  if (scores)
    g_ptr_array_add (graph->outputs, scores);
  return scores != NULL;
}

static gboolean
decode_classes (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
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
  return TRUE;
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

static GstNnPicture
read_picture (const gint64 *dims, gboolean is_last)
{
  return (GstNnPicture){ (gint) dims[is_last ? 2 : 3],
    (gint) dims[is_last ? 1 : 2], (gint) dims[is_last ? 3 : 1], is_last };
}

static gboolean
has_proportions (GstNnPicture picture, GstNnPicture model)
{
  gdouble across = (gdouble) picture.width / model.width;
  gdouble down = (gdouble) picture.height / model.height;

  return across < 1.25 * down && down < 1.25 * across;
}

/* Where nothing else tells, the output has its channels where the input has. */
static gboolean
has_channels_last (const gint64 *dims, GstNnPicture input)
{
  gboolean last_fits = has_proportions (read_picture (dims, TRUE), input);

  if ((dims[1] <= MAX_PICTURE_CHANNELS) != (dims[3] <= MAX_PICTURE_CHANNELS))
    return dims[3] <= MAX_PICTURE_CHANNELS;
  if (last_fits != has_proportions (read_picture (dims, FALSE), input))
    return last_fits;
  return input.channels_are_last;
}

static gboolean
describe_picture (GstNnDecoding *decoding, const GstNnShape *shape)
{
  const gint64 *dims = shape->dims;

  decoding->n_outputs = 1;
  if (shape->rank < 3 || shape->rank > 4 || dims[0] != 1)
    return FALSE;
  decoding->output = shape->rank == 3
      ? (GstNnPicture){ (gint) dims[2], (gint) dims[1], 1 }
      : read_picture (dims, has_channels_last (dims, decoding->input));
  return decoding->output.width > 1 && decoding->output.height > 1;
}

/* Tells whether the output has about the proportions of the input. Training
 * often leaves further outputs of the same shape, and others are unknown. */
static gboolean
covers_input (const GstNnDecoding *decoding, const GstNnGraph *graph)
{
  for (guint i = 1; i < graph->outputs->len; i++) {
    if (!gst_nn_shape_equal (&gst_nn_get_output (graph, i)->shape,
            &gst_nn_get_output (graph, 0)->shape))
      return FALSE;
  }
  return has_proportions (decoding->output, decoding->input);
}

static GstNnMatch
match_map (GstNnDecoding *decoding, const GstNnGraph *graph)
{
  const GstNnTensor *output = gst_nn_get_output (graph, 0);
  GstNnScores scores = gst_nn_scores_describe (graph, output);
  gboolean has_scores = gst_nn_type_is_real (output->type) || scores.quantizer;
  gint n_channels;

  if (!describe_picture (decoding, &output->shape) ||
      decoding->output.n_channels > MAX_MAP_CLASSES ||
      !gst_nn_scores_are_readable (&scores) ||
      (!has_scores && isfinite (scores.most) && scores.most >= MAX_MAP_CLASSES))
    return GST_NN_MATCH_NONE;
  n_channels = decoding->output.n_channels;
  decoding->has_probabilities = gst_nn_scores_are_probabilities (&scores);
  if (n_channels > 1 || has_scores)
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
    gst_nn_scores_dequantize (graph, gst_nn_get_output (graph, 0), error) };
  GstNnTensor *classes = inputs[1];
  GstNnReduce best = { NN_REDUCE_FIRST_GREATEST,
    1U << (decoding->output.channels_are_last ? 3 : 1) };

  if (!classes)
    return FALSE;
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

static gboolean
decode_map (const GstNnDecoding *decoding, GBytes *const *values,
    const GstNnDecodeOptions *options, GstNnFindings *findings, GError **error)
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
  return TRUE;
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
          !gst_nn_scores_describe (graph, output).is_softmax
      ? GST_NN_MATCH_LIKELY
      : GST_NN_MATCH_POSSIBLE;
}

const GstNnDecoder gst_nn_decoder_picture = {
  .name = "picture",
  .needs = "a first output of [1, 1 or 3, height, width]",
  .convention = { GST_NN_UNIT_RANGE, .fit = GST_CL_FIT_STRETCH },
  .match = match_picture,
};
