/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <reference/tidl.h>

#include <math.h>

gint
ref_tidl_get_size (const RefTidlTensor *tensor)
{
  return tensor->channels * tensor->height * tensor->width;
}

static gint64
rounding_shift (gint64 value, gint bits)
{
  return (value + (1 << (bits - 1))) >> bits;
}

static gint64
saturate (gint64 value)
{
  return CLAMP (value, G_MININT32, G_MAXINT32);
}

static gboolean
is_inside (const RefTidlTensor *tensor, gint y, gint x)
{
  return y >= 0 && y < tensor->height && x >= 0 && x < tensor->width;
}

static gint
value_at (const RefTidlTensor *tensor, gint channel, gint y, gint x)
{
  return tensor->values[(channel * tensor->height + y) * tensor->width + x];
}

/* An accumulator for each output, before any pooling. */
typedef struct {
  RefTidlTensor shape;
  gint64 *values;
  gint64 scale;
} Sums;

static void
convolve (const RefTidlLayer *layer, Sums *sums)
{
  const RefTidlTensor *in = layer->inputs[0], *out = &sums->shape;
  const gboolean scatter = layer->type == REF_DECONVOLUTION;
  const RefTidlTensor *grid = scatter ? in : out;
  const gint depth = in->channels / layer->groups;
  const gint *weight = layer->weights;
  RefTidlPair start = { -layer->pad.x, -layer->pad.y };

  if (layer->centered) {
    start.x += (in->width - 1) % layer->stride.x;
    start.y += (in->height - 1) % layer->stride.y;
  }
  for (gint filter = 0; filter < out->channels; filter++) {
    gint first = filter / (out->channels / layer->groups) * depth;
    gint64 *plane = sums->values + (gsize) filter * out->height * out->width;

    for (gint tap = 0; tap < depth * layer->kernel.y * layer->kernel.x; tap++) {
      gint column = tap % layer->kernel.x;
      gint row = tap / layer->kernel.x % layer->kernel.y;
      gint channel = first + tap / layer->kernel.x / layer->kernel.y;
      gint64 w = *weight++ - layer->zero_weight;

      for (gint i = 0; i < grid->height * grid->width; i++) {
        gint y = i / grid->width, x = i % grid->width;
        gint far_y = start.y + y * layer->stride.y + row * layer->dilation.y;
        gint far_x = start.x + x * layer->stride.x + column * layer->dilation.x;

        if (scatter && is_inside (out, far_y, far_x))
          plane[far_y * out->width + far_x] += w * value_at (in, channel, y, x);
        else if (!scatter && is_inside (in, far_y, far_x))
          plane[i] += w * value_at (in, channel, far_y, far_x);
      }
    }
  }
}

static void
apply_weights (const RefTidlLayer *layer, Sums *sums)
{
  const RefTidlTensor *in = layer->inputs[0];
  gint size = ref_tidl_get_size (&sums->shape), n_in = ref_tidl_get_size (in);
  gint n_channels = MAX (layer->n_biases, MAX (layer->n_slopes, 1));

  sums->scale = in->q * (layer->n_weights ? layer->weight_q : 65536);
  if (layer->type == REF_CONVOLUTION || layer->type == REF_DECONVOLUTION)
    convolve (layer, sums);

  for (gint i = 0; i < size; i++) {
    gint channel = i / (size / n_channels);
    gint64 sum = sums->values[i];

    if (layer->type == REF_INNER_PRODUCT) {
      for (gint j = 0; j < n_in; j++)
        sum += (gint64) in->values[j] *
            (layer->weights[i * n_in + j] - layer->zero_weight);
    } else if (layer->type == REF_BATCH_NORM) {
      sum = (gint64) in->values[i] *
          (layer->weights[channel] - layer->zero_weight);
    } else if (layer->type == REF_BIAS || layer->type == REF_PRELU) {
      sum = (gint64) in->values[i] * 256;
    }
    if (layer->n_biases)
      sum += saturate (rounding_shift (
          layer->biases[channel] * (sums->scale / layer->bias_q), 8));
    if (layer->n_slopes && sum < 0)
      sum = (sum *
                ((layer->slopes[channel] - layer->zero_slope) * 256 /
                    layer->slope_q)) >>
          8;
    sums->values[i] = sum;
  }
}

static void
combine (const RefTidlLayer *layer, Sums *sums)
{
  gint64 largest_q = 0;

  for (gint j = 0; j < layer->n_inputs; j++)
    largest_q = MAX (largest_q, layer->inputs[j]->q);
  sums->scale = layer->operation == REF_PRODUCT
      ? layer->inputs[0]->q * layer->inputs[1]->q * 256
      : largest_q * 65536;

  for (gint i = 0; i < ref_tidl_get_size (&sums->shape); i++) {
    gint64 sum = 0, largest = G_MININT64;

    for (gint j = 0; j < layer->n_inputs; j++) {
      const RefTidlTensor *in = layer->inputs[j];
      gint64 term = in->values[i] * ((largest_q * 256 + in->q / 2) / in->q);

      sum += term;
      largest = MAX (largest, term);
    }
    if (layer->operation == REF_PRODUCT)
      sums->values[i] =
          (gint64) layer->inputs[0]->values[i] * layer->inputs[1]->values[i];
    else
      sums->values[i] = layer->operation == REF_SUM ? sum : largest;
  }
}

/* Gives the largest factor. */
static gint64
concatenate (const RefTidlLayer *layer, Sums *sums)
{
  gint64 least_q = G_MAXINT64, largest = 0, *next = sums->values;

  for (gint j = 0; j < layer->n_inputs; j++)
    least_q = MIN (least_q, layer->inputs[j]->q);
  for (gint j = 0; j < layer->n_inputs; j++) {
    const RefTidlTensor *in = layer->inputs[j];
    gint64 factor = 255000 * least_q / (1000 * (in->q - 1) + least_q);

    for (gint i = 0; i < ref_tidl_get_size (in); i++)
      *next++ = in->values[i] * factor;
    largest = MAX (largest, factor);
  }
  sums->scale = least_q * 255 * 256;
  return largest;
}

static void
average_planes (const RefTidlTensor *in, Sums *sums)
{
  gint area = in->height * in->width;

  for (gint i = 0; i < ref_tidl_get_size (in); i++)
    sums->values[i / area] += (gint64) in->values[i] * (4096 / area);
  sums->scale = in->q * 4096 * 256;
}

static void
pool (const RefTidlLayer *layer, const RefTidlTensor *in, RefTidlTensor *out)
{
  RefTidlPair kernel = layer->kernel, stride = layer->stride, pad = layer->pad;

  if (layer->has_pooling) {
    kernel = stride = (RefTidlPair){ 2, 2 };
    pad = (RefTidlPair){ 0, 0 };
  } else if (kernel.x == 0) {
    kernel = (RefTidlPair){ in->width, in->height };
  }

  for (gint i = 0; i < ref_tidl_get_size (out); i++) {
    gint channel = i / out->width / out->height;
    gint largest = G_MININT, sum = 0, count = 0;

    for (gint tap = 0; tap < kernel.x * kernel.y; tap++) {
      gint y = i / out->width % out->height * stride.y - pad.y + tap / kernel.x;
      gint x = i % out->width * stride.x - pad.x + tap % kernel.x;

      if (is_inside (in, y, x)) {
        largest = MAX (largest, value_at (in, channel, y, x));
        sum += value_at (in, channel, y, x);
        count++;
      }
    }
    if (count == 0)
      out->values[i] = 0;
    else if (layer->pool_type == REF_POOL_MAX)
      out->values[i] = largest;
    else
      out->values[i] =
          (gint) floor (sum / (gdouble) (layer->has_pooling ? 4 : count) + 0.5);
  }
}

/* Returns value * to / from. It multiplies by repeated doubling, so that
 * nothing passes 64 bits. */
static gint64
convert_units (gint64 value, gint64 to, gint64 from)
{
  gint64 whole = 0, rest = 0, term_whole = MIN (to / from, G_MAXUINT32),
         term_rest = to % from;

  for (gint64 left = ABS (value); left > 0; left /= 2) {
    if (left % 2) {
      whole += term_whole + (rest + term_rest) / from;
      rest = (rest + term_rest) % from;
    }
    term_whole = MIN (2 * term_whole + 2 * term_rest / from, G_MAXUINT32);
    term_rest = 2 * term_rest % from;
  }
  return saturate (value < 0 ? -whole : whole);
}

static void
choose_range (const RefTidlNet *net, RefTidlLayer *layer, gint64 scale)
{
  gint64 weight = net->frame <= 10 ? net->early_weight : net->late_weight;
  gint64 low =
      (layer->range_min * (100 - weight) + layer->seen_min * weight) / 100;
  gint64 high =
      (layer->range_max * (100 - weight) + layer->seen_max * weight) / 100;

  /* The product stops its scales here, far above those of a working network. */
  scale = MIN (scale, G_GINT64_CONSTANT (1) << 55);
  if (net->frame == 0) {
    layer->first_scale = layer->last_scale = scale;
    low = layer->stored_min;
    high = layer->stored_max;
  }
  layer->range_min = MIN (convert_units (low, scale, layer->last_scale),
      convert_units (layer->stored_min, scale, layer->first_scale));
  layer->range_max = MAX (convert_units (high, scale, layer->last_scale),
      convert_units (layer->stored_max, scale, layer->first_scale));
  layer->last_scale = scale;
}

static void
requantize (const RefTidlNet *net, RefTidlLayer *layer, const Sums *sums)
{
  RefTidlTensor *out = layer->outputs[0], full = sums->shape;
  g_autofree gint *unpooled = g_new0 (gint, ref_tidl_get_size (&full));
  gint64 levels = out->is_signed ? 127 : 255,
         lowest = out->is_signed ? -128 : 0;
  gint64 range = MAX (ABS (layer->range_min), ABS (layer->range_max)), factor;

  range = MAX (range * (100 + (net->frame ? net->margin : 0)) / 100, 1);
  factor = (levels * 65536 + range / 2) / range;
  out->q = factor
      ? MAX (saturate ((sums->scale * levels / range + 127) >> 8), 1)
      : 1;

  full.values = layer->has_pooling ? unpooled : out->values;
  for (gint i = 0; i < ref_tidl_get_size (&full); i++) {
    gint64 value = rounding_shift (sums->values[i] * MAX (factor, 1), 16);

    full.values[i] = (gint) CLAMP (value, lowest, levels);
  }
  if (layer->has_pooling)
    pool (layer, &full, out);
}

static void
activate (RefTidlLayer *layer, Sums *sums)
{
  layer->seen_min = G_MAXINT64;
  layer->seen_max = G_MININT64;
  for (gint i = 0; i < ref_tidl_get_size (&sums->shape); i++) {
    gint64 sum = saturate (sums->values[i]);

    if (layer->has_relu && !layer->n_slopes)
      sum = MAX (sum, 0);
    if (layer->has_relu && layer->relu_type == REF_RELU_SIX)
      sum = MIN (sum, 6 * sums->scale / 65536);
    sums->values[i] = sum;
    layer->seen_min = MIN (layer->seen_min, sum);
    layer->seen_max = MAX (layer->seen_max, sum);
  }
}

static void
accumulate (const RefTidlNet *net, RefTidlLayer *layer, gint calibration)
{
  const RefTidlTensor *in = layer->inputs[0];
  Sums sums = { .shape = *layer->outputs[0] };
  gint64 concat_factor = 0;

  if (layer->has_pooling) {
    sums.shape.height = 1 +
        (in->height + 2 * layer->pad.y -
            (layer->kernel.y - 1) * layer->dilation.y - 1) /
            layer->stride.y;
    sums.shape.width = 1 +
        (in->width + 2 * layer->pad.x -
            (layer->kernel.x - 1) * layer->dilation.x - 1) /
            layer->stride.x;
  }
  sums.values = g_new0 (gint64, ref_tidl_get_size (&sums.shape));

  if (layer->type == REF_ELTWISE)
    combine (layer, &sums);
  else if (layer->type == REF_CONCAT)
    concat_factor = concatenate (layer, &sums);
  else if (layer->type == REF_POOLING)
    average_planes (in, &sums);
  else
    apply_weights (layer, &sums);

  layer->requantizes = TRUE;
  choose_range (net, layer, sums.scale);
  activate (layer, &sums);
  if (layer->type == REF_CONCAT) {
    layer->seen_min = 0;
    layer->seen_max = concat_factor * (sums.shape.is_signed ? 127 : 255);
  }
  if (calibration) {
    layer->range_min = layer->stored_min =
        saturate (layer->seen_min * calibration / 100);
    layer->range_max = layer->stored_max =
        saturate (layer->seen_max * calibration / 100);
  }
  requantize (net, layer, &sums);
  g_free (sums.values);
}

static void
softmax (const RefTidlTensor *in, RefTidlTensor *out)
{
  gint size = ref_tidl_get_size (in), largest = G_MININT;
  g_autofree gfloat *terms = g_new (gfloat, size);
  gfloat total = 0;

  for (gint i = 0; i < size; i++)
    largest = MAX (largest, in->values[i]);
  for (gint i = 0; i < size; i++) {
    terms[i] = expf ((gfloat) (in->values[i] - largest) * 255 / (gfloat) in->q);
    total += terms[i];
  }
  for (gint i = 0; i < size; i++)
    out->values[i] = (gint) (terms[i] / total * 255);
}

static void
argmax (const RefTidlTensor *in, RefTidlTensor *out)
{
  gint area = in->height * in->width;

  for (gint i = 0; i < area; i++) {
    out->values[i] = 0;
    for (gint channel = 1; channel < in->channels; channel++) {
      if (in->values[channel * area + i] >
          in->values[out->values[i] * area + i])
        out->values[i] = channel;
    }
  }
}

static void
copy (const RefTidlLayer *layer)
{
  const RefTidlTensor *in = layer->inputs[0];
  gint start = 0;

  for (gint j = 0; j < layer->n_outputs; j++) {
    RefTidlTensor *out = layer->outputs[j];

    for (gint i = 0; i < ref_tidl_get_size (out); i++) {
      gint value = layer->type != REF_CROP
          ? in->values[start + i]
          : value_at (in, i / out->width / out->height,
                i / out->width % out->height + layer->offset.y,
                i % out->width + layer->offset.x);

      if (layer->type == REF_RELU)
        value = MAX (value, 0);
      if (layer->type == REF_RELU && layer->relu_type == REF_RELU_SIX)
        value = (gint) MIN (value, 6 * in->q / 256);
      out->values[i] = value;
    }
    if (layer->type == REF_SLICE)
      start += ref_tidl_get_size (out);
  }
}

static void
run (RefTidlNet *net, const guint8 *input, gint calibration)
{
  RefTidlTensor *first = net->layers[0].outputs[0];

  for (gint i = 0; i < ref_tidl_get_size (first); i++)
    first->values[i] = first->is_signed ? (gint8) input[i] : input[i];

  for (gint i = 1; i < net->n_layers; i++) {
    RefTidlLayer *layer = &net->layers[i];

    for (gint j = 0; j < layer->n_outputs; j++)
      layer->outputs[j]->q = layer->inputs[0]->q;

    switch (layer->type) {
      case REF_DATA:
        break;
      case REF_POOLING:
        if (layer->kernel.x == 0 && layer->pool_type == REF_POOL_AVERAGE)
          accumulate (net, layer, calibration);
        else
          pool (layer, layer->inputs[0], layer->outputs[0]);
        break;
      case REF_RELU:
      case REF_SPLIT:
      case REF_SLICE:
      case REF_CROP:
      case REF_FLATTEN:
      case REF_DROPOUT:
        copy (layer);
        break;
      case REF_SOFTMAX:
        softmax (layer->inputs[0], layer->outputs[0]);
        break;
      case REF_ARGMAX:
        argmax (layer->inputs[0], layer->outputs[0]);
        break;
      case REF_DETECTION:
        ref_tidl_detect (layer);
        break;
      default:
        accumulate (net, layer, calibration);
        break;
    }
  }
}

void
ref_tidl_calibrate (RefTidlNet *net, const guint8 *input, gint percent)
{
  net->frame = 0;
  run (net, input, percent);
}

void
ref_tidl_run (RefTidlNet *net, const guint8 *input)
{
  run (net, input, 0);
  net->frame++;
}
