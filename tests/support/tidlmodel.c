/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tidlmodel.h"

#include <math.h>
#include <string.h>

#define INPUT_Q 255
#define CALIBRATION_PERCENT 80
#define RECORD_LENGTH 7

static RefTidlTensor *
add_output (TidlModel *model, RefTidlLayer *layer, RefTidlTensor shape)
{
  RefTidlTensor *tensor = &model->net.tensors[model->net.n_tensors++];

  *tensor = shape;
  tensor->values = g_new0 (gint, ref_tidl_get_size (tensor));
  return layer->outputs[layer->n_outputs++] = tensor;
}

TidlModel *
tidl_model_new (guint32 seed, gint weight_size, RefTidlTensor input)
{
  TidlModel *model = g_new0 (TidlModel, 1);

  model->random = g_rand_new_with_seed (seed);
  model->pruned = 50;
  model->net.weight_size = model->net.slope_size = weight_size;
  model->net.n_layers = 1;
  input.q = input.q ? input.q : INPUT_Q;
  add_output (model, &model->net.layers[0], input);
  return model;
}

void
tidl_model_free (TidlModel *model)
{
  for (gint i = 0; i < model->net.n_layers; i++) {
    RefTidlLayer *layer = &model->net.layers[i];

    g_free (layer->weights);
    g_free (layer->biases);
    g_free (layer->slopes);
    g_free (layer->priors);
    g_free (layer->records);
  }
  for (gint i = 0; i < model->net.n_tensors; i++)
    g_free (model->net.tensors[i].values);
  g_rand_free (model->random);
  g_free (model);
}

static gint *
make_array (TidlModel *model, gint count, gint begin, gint end)
{
  gint *values = g_new (gint, count);

  for (gint i = 0; i < count; i++)
    values[i] = g_rand_int_range (model->random, begin, end);
  return values;
}

static gint
get_length (const RefTidlLayer *layer, gint length, gint kernel, gint stride,
    gint dilation, gint pad)
{
  if (layer->type == REF_DECONVOLUTION)
    return (length - 1) * stride + kernel - 2 * pad;
  length = (length + 2 * pad - (kernel - 1) * dilation - 1) / stride + 1;
  return layer->has_pooling ? length / 2 : length;
}

static RefTidlTensor
get_natural_shape (const RefTidlLayer *layer)
{
  RefTidlTensor shape = *layer->inputs[0];

  if (layer->kernel.x) {
    shape.width = get_length (layer, shape.width, layer->kernel.x,
        layer->stride.x, layer->dilation.x, layer->pad.x);
    shape.height = get_length (layer, shape.height, layer->kernel.y,
        layer->stride.y, layer->dilation.y, layer->pad.y);
  } else if (layer->type == REF_POOLING) {
    shape = layer->pool_type == REF_POOL_MAX
        ? TIDL_UNSIGNED (shape.channels, 1, 1)
        : TIDL_UNSIGNED (1, 1, shape.channels);
  } else if (layer->type == REF_FLATTEN || layer->type == REF_INNER_PRODUCT) {
    shape = TIDL_UNSIGNED (1, 1, ref_tidl_get_size (&shape));
  } else if (layer->type == REF_ARGMAX) {
    shape.channels = 1;
  } else if (layer->type == REF_DETECTION) {
    shape = TIDL_UNSIGNED (1, 1, layer->keep_top_k * RECORD_LENGTH * 4);
  } else if (layer->type == REF_CONCAT) {
    for (gint i = 1; i < layer->n_inputs; i++) {
      if (shape.channels == 1 && shape.height == 1)
        shape.width += layer->inputs[i]->width;
      else
        shape.channels += layer->inputs[i]->channels;
    }
  }
  return shape;
}

/* The scales keep real values near the input's size, as training does. */
static gint
shrink_weight (
    const TidlModel *model, const RefTidlLayer *layer, gint weight, gint levels)
{
  gint small = weight % (2 * model->spread + 1) - model->spread;

  return CLAMP (layer->zero_weight + small, 0, levels - 1);
}

static void
add_arrays (TidlModel *model, RefTidlLayer *layer)
{
  const RefTidlTensor *in = layer->inputs[0], *out = layer->outputs[0];
  gint levels = 1 << (8 * model->net.weight_size), fan_in = 1;
  gint channels = out->channels * out->height == 1 && !layer->kernel.x
      ? out->width
      : out->channels;

  if (layer->type == REF_INNER_PRODUCT)
    fan_in = ref_tidl_get_size (in);
  else if (layer->kernel.x)
    fan_in = in->channels / layer->groups * layer->kernel.x * layer->kernel.y;

  if (layer->type != REF_BIAS && layer->type != REF_PRELU) {
    if (!layer->zero_weight)
      layer->zero_weight = levels / 2 + g_rand_int_range (model->random, -9, 9);
    if (!layer->weight_q)
      layer->weight_q = (gint) (60 * sqrt (fan_in) * levels);
    layer->n_weights = channels * fan_in;
    layer->weights = make_array (model, layer->n_weights, 0, levels);
  }
  for (gint i = 0; fan_in > 1 && i < layer->n_weights; i++) {
    if (g_rand_int_range (model->random, 0, 100) < model->pruned)
      layer->weights[i] = CLAMP (layer->zero_weight, 0, levels - 1);
    else if (model->spread && g_rand_int_range (model->random, 0, 50) != 0)
      layer->weights[i] =
          shrink_weight (model, layer, layer->weights[i], levels);
  }

  if (layer->type != REF_PRELU && (layer->has_bias || !layer->kernel.x)) {
    if (!layer->bias_q)
      layer->bias_q = g_rand_int_range (model->random, 300000, 900000);
    layer->n_biases = channels;
    layer->biases = make_array (model, channels, G_MININT16, G_MAXINT16 + 1);
  }
  if (layer->type == REF_PRELU || layer->relu_type == REF_RELU_PARAMETRIC) {
    layer->zero_slope = levels / 4;
    layer->slope_q = levels + 3;
    layer->n_slopes = channels;
    layer->slopes = make_array (model, channels, 0, levels);
  }
}

RefTidlLayer *
tidl_model_get_last_layer (TidlModel *model)
{
  return &model->net.layers[model->net.n_layers - 1];
}

RefTidlTensor *
tidl_model_add (TidlModel *model, RefTidlLayer settings, RefTidlTensor output)
{
  RefTidlLayer *layer = &model->net.layers[model->net.n_layers++];
  RefTidlTensor natural;

  *layer = settings;
  while (layer->n_inputs < REF_TIDL_MAX_LINKS && layer->inputs[layer->n_inputs])
    layer->n_inputs++;
  layer->groups = MAX (layer->groups, 1);
  if (!layer->stride.x)
    layer->stride = (RefTidlPair){ 1, 1 };
  if (!layer->dilation.x)
    layer->dilation = (RefTidlPair){ 1, 1 };
  if (layer->type == REF_DATA)
    return NULL;

  natural = get_natural_shape (layer);
  output.channels = output.channels ? output.channels : natural.channels;
  output.height = output.height ? output.height : natural.height;
  output.width = output.width ? output.width : natural.width;
  add_output (model, layer, output);

  switch (layer->type) {
    case REF_SLICE:
      output.channels = natural.channels - output.channels;
      G_GNUC_FALLTHROUGH;
    case REF_SPLIT:
      add_output (model, layer, output);
      break;
    case REF_DETECTION:
      layer->priors =
          g_memdup2 (layer->priors, layer->n_priors * sizeof (gfloat));
      layer->records =
          g_new (gfloat, (gsize) layer->keep_top_k * RECORD_LENGTH);
      break;
    case REF_CONVOLUTION:
    case REF_DECONVOLUTION:
    case REF_INNER_PRODUCT:
    case REF_BATCH_NORM:
    case REF_BIAS:
    case REF_PRELU:
      add_arrays (model, layer);
      break;
    default:
      break;
  }
  return layer->outputs[0];
}

GBytes *
tidl_model_make_input (TidlModel *model)
{
  gint size = ref_tidl_get_size (&model->net.tensors[0]);
  guint8 *bytes = g_malloc (size);

  for (gint i = 0; i < size; i++) {
    bytes[i] = g_rand_int (model->random);
    if (model->stark_inputs)
      bytes[i] = (model->net.tensors[0].is_signed ? 0x80 : 0) - bytes[i] % 2;
  }
  return g_bytes_new_take (bytes, size);
}

GBytes *
tidl_model_get_bytes (const RefTidlTensor *tensor)
{
  gint size = ref_tidl_get_size (tensor);
  guint8 *bytes = g_malloc (size);

  for (gint i = 0; i < size; i++)
    bytes[i] = tensor->values[i];
  return g_bytes_new_take (bytes, size);
}

void
tidl_model_finish (TidlModel *model, RefTidlTensor *output)
{
  g_autoptr (GBytes) input = tidl_model_make_input (model);

  TIDL_ADD (model, TIDL_UNSIGNED (0), REF_DATA, .inputs = { output });
  ref_tidl_calibrate (
      &model->net, g_bytes_get_data (input, NULL), CALIBRATION_PERCENT);
}

static RefTidlTensor *
add_convolution (
    TidlModel *model, RefTidlTensor *in, RefTidlTensor output, gint stride)
{
  return TIDL_ADD (model, output, REF_CONVOLUTION, .inputs = { in },
      .kernel = { 3, 3 }, .stride = { stride, stride }, .pad = { 1, 1 },
      .has_bias = TRUE, .has_relu = !output.is_signed);
}

TidlModel *
tidl_model_new_classifier (guint32 seed, RefTidlTensor input)
{
  TidlModel *model = tidl_model_new (seed, 1, input);
  RefTidlTensor *last =
      add_convolution (model, model->net.tensors, TIDL_UNSIGNED (4), 2);

  last = TIDL_ADD (model, TIDL_SIGNED (1, 1, 11), REF_INNER_PRODUCT,
      .inputs = { last }, .weight_q = 8000000, .bias_q = 9000000);
  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_UNSIGNED (0), REF_SOFTMAX, .inputs = { last }));
  return model;
}

TidlModel *
tidl_model_new_segmenter (guint32 seed, RefTidlTensor input)
{
  TidlModel *model = tidl_model_new (seed, 1, input);
  RefTidlTensor *last =
      add_convolution (model, model->net.tensors, TIDL_SIGNED (7), 1);

  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_UNSIGNED (0), REF_ARGMAX, .inputs = { last }));
  return model;
}

TidlModel *
tidl_model_new_detector (guint32 seed, RefTidlTensor input)
{
  enum {
    N_HEADS = 2,
    N_CLASSES = 3,
    MAX_HEAD_LENGTH = 18
  };
  TidlModel *model = tidl_model_new (seed, 1, input);
  RefTidlTensor *features = model->net.tensors, *parts[2][N_HEADS], *joined[2];
  gfloat priors[1 + N_HEADS * MAX_HEAD_LENGTH] = { N_HEADS };
  gint n_priors = 1;

  for (gint i = 0; i < N_HEADS; i++) {
    gint n_boxes = 2 + i, length = 12 + 2 * n_boxes;

    features = add_convolution (model, features, TIDL_UNSIGNED (6), 2);
    for (gint j = 0; j < 2; j++) {
      RefTidlTensor *planes = TIDL_ADD (model,
          TIDL_SIGNED (n_boxes * (j ? N_CLASSES : 4)), REF_CONVOLUTION,
          .inputs = { features }, .kernel = { 1, 1 }, .weight_q = 2500000);

      parts[j][i] =
          TIDL_ADD (model, TIDL_SIGNED (0), REF_FLATTEN, .inputs = { planes });
    }

    gfloat head[MAX_HEAD_LENGTH] = { (gfloat) n_boxes, (gfloat) features->width,
      (gfloat) features->height, (gfloat) input.width, (gfloat) input.height,
      (gfloat) (2 << i), (gfloat) (2 << i) - 0.25f, 0.5f, 0.1f, 0.12f, 0.2f,
      0.22f, 9, 8, 6.5f, 11, 13, 7 };

    memcpy (priors + n_priors, head, length * sizeof (gfloat));
    n_priors += length;
  }
  for (gint j = 0; j < 2; j++)
    joined[j] = TIDL_ADD (model, TIDL_SIGNED (0), REF_CONCAT,
        .inputs = { parts[j][0], parts[j][1] });
  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_SIGNED (0), REF_DETECTION,
          .inputs = { joined[0], joined[1] }, .priors = priors,
          .n_priors = n_priors, .n_classes = N_CLASSES, .top_k = 15,
          .keep_top_k = 16, .score_threshold = 0.4f,
          .overlap_threshold = 0.3f));
  return model;
}
