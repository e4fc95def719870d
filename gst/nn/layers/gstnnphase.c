/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnphase.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <math.h>

#define INPUT(layer, name) ((layer)->inputs[GST_NN_CONVOLUTION_##name])

static NnAxis
describe_axis (const GstNnConvolution *convolution, const GstNnWindowAxis *axis,
    gint64 in_size, gint64 out_size, gint phase, GstNnTaps *taps)
{
  NnAxis result = { (gint) in_size,
    (gint) GST_CL_DIVIDE_UP (out_size - phase, axis->stride), 0, 1, 1 };

  *taps = (GstNnTaps){ 0, 1 };
  if (!convolution->is_transposed)
    return gst_nn_window_encode_axis (axis, in_size, out_size);
  for (gint tap = (gint) axis->n_taps - 1; tap >= 0; tap--) {
    gint64 reach = phase + axis->pad_before - tap * axis->dilation;

    if (reach % axis->stride != 0)
      continue;
    if (result.n_taps == 0) {
      taps->first = tap;
      result.origin = (gint) (reach / axis->stride);
    } else if (result.n_taps == 1) {
      taps->spacing = tap - taps->first;
      result.dilation = (gint) (reach / axis->stride) - result.origin;
    }
    result.n_taps++;
  }
  return result;
}

static gint64
count_blocks (const NnWindow *window)
{
  return (gint64) window->n_groups *
      GST_CL_DIVIDE_UP (window->n_filters, NN_BLOCK);
}

/* Returns the place of an output channel among the packed filters. */
static gint64
find_filter (const NnWindow *window, gint64 channel)
{
  return channel / window->n_filters *
      GST_ROUND_UP_N (window->n_filters, NN_BLOCK) +
      channel % window->n_filters;
}

static gfloat *
reserve_floats (GstNnPlan *plan, guint64 count, gint *offset)
{
  gfloat *values =
      gst_nn_plan_reserve_weights (plan, count * sizeof (gfloat), offset);

  *offset /= (gint) sizeof (gfloat);
  return values;
}

static void
pack_biases (GstNnPlan *plan, const GstNnLayer *layer, NnWindow *window)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *given = INPUT (layer, BIASES);
  gint64 count = count_blocks (window) * NN_BLOCK;
  gfloat *biases = reserve_floats (
      plan, count * (convolution->slopes ? 2 : 1), &window->biases);

  window->slopes = window->biases + (convolution->slopes ? (gint) count : 0);
  for (gint i = 0; biases && i < window->n_groups * window->n_filters; i++) {
    gdouble bias = given ? gst_nn_values_get_real (given, i) : 0;

    if (convolution->scales)
      bias = bias * convolution->scales[i] + convolution->shifts[i];
    biases[find_filter (window, i)] = (gfloat) bias;
    if (convolution->slopes)
      biases[count + find_filter (window, i)] = convolution->slopes[i];
  }
}

void
gst_nn_phase_read_filter (
    const GstNnPhase *phase, gint64 channel, gfloat *terms, gint64 stride)
{
  const NnWindow *window = &phase->window;
  const GstNnConvolution *convolution = phase->layer->params;
  const GstNnTensor *weights = INPUT (phase->layer, WEIGHTS);
  const gfloat *first = g_bytes_get_data (weights->data, NULL);
  gint64 depth = window->depth, n_taps = weights->strides[1];
  gint64 spacing = convolution->is_transposed ? weights->strides[0] : n_taps;
  gint64 group_size =
      (gint64) window->n_groups * window->n_filters / convolution->n_groups;
  gfloat scale = convolution->scales ? convolution->scales[channel] : 1;

  first += convolution->is_transposed
      ? channel / group_size * depth * spacing + channel % group_size * n_taps
      : channel * depth * n_taps;
  for (gint row = 0; row < window->y.n_taps; row++) {
    for (gint column = 0; column < window->x.n_taps; column++) {
      const gfloat *from = first +
          (phase->y.first + row * phase->y.spacing) * convolution->x.n_taps +
          phase->x.first + column * phase->x.spacing;

      /* Pruning leaves subnormal weights, which slow a CPU manyfold. */
      for (gint64 i = 0; i < depth; i++, terms += stride) {
        gfloat weight = from[i * spacing] * scale;

        *terms = fabsf (weight) < FLT_MIN ? 0 : weight;
      }
    }
  }
}

NnWindow *
gst_nn_phase_pack_blocks (GstNnPlan *plan, GstNnPhase *phase)
{
  NnWindow *window = &phase->window;
  gint64 block_size =
      (gint64) NN_BLOCK * window->depth * window->x.n_taps * window->y.n_taps;
  gfloat *packed = reserve_floats (
      plan, count_blocks (window) * block_size, &window->filters);

  for (gint i = 0; packed && i < window->n_groups * window->n_filters; i++) {
    gint64 filter = find_filter (window, i);

    gst_nn_phase_read_filter (phase, i,
        packed + filter / NN_BLOCK * block_size + filter % NN_BLOCK, NN_BLOCK);
  }
  return window;
}

/* Narrows an output to the pixels of one phase. */
static void
select_phase (
    NnImage *image, const GstNnConvolution *convolution, gint x, gint y)
{
  if (!convolution->is_transposed)
    return;
  image->offset += y * image->row_stride + x * image->pixel_stride;
  image->row_stride = (gint) (image->row_stride * convolution->y.stride);
  image->pixel_stride = (gint) (image->pixel_stride * convolution->x.stride);
}

GArray *
gst_nn_phases_list (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  GArray *phases = g_array_new (FALSE, FALSE, sizeof (GstNnPhase));
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *residual = INPUT (layer, RESIDUAL);
  gboolean is_matrix = convolution->is_matrix;
  GstNnImages in = gst_nn_images_describe (INPUT (layer, INPUT), is_matrix);
  GstNnImages out = gst_nn_images_describe (layer->outputs[0], is_matrix);
  gint64 n_groups =
      gst_nn_convolution_is_depthwise (layer) ? 1 : convolution->n_groups;
  gint n_x = 1, n_y = 1;
  NnWindow whole = {
    .n_images = (gint) in.n_images,
    .in = gst_nn_images_encode (plan, INPUT (layer, INPUT), is_matrix),
    .out = gst_nn_images_encode (plan, layer->outputs[0], is_matrix),
    .n_groups = (gint) n_groups,
    .depth = (gint) (in.channels / convolution->n_groups),
    .n_filters = (gint) (out.channels / n_groups),
    .function = convolution->activation.function,
    .has_residual = residual != NULL,
    .a = convolution->activation.a,
    .b = convolution->activation.b,
    .low = convolution->clips ? convolution->low : -INFINITY,
    .high = convolution->clips ? convolution->high : INFINITY,
    .scratch = scratch / (gint) sizeof (gfloat),
  };

  if (residual)
    whole.residual = gst_nn_images_encode (plan, residual, is_matrix);
  if (convolution->is_transposed) {
    n_x = (gint) MIN (convolution->x.stride, out.width);
    n_y = (gint) MIN (convolution->y.stride, out.height);
  }
  pack_biases (plan, layer, &whole);

  for (gint i = 0; i < n_x * n_y; i++) {
    GstNnPhase phase = { layer, whole };
    NnWindow *window = &phase.window;

    window->x = describe_axis (
        convolution, &convolution->x, in.width, out.width, i % n_x, &phase.x);
    window->y = describe_axis (
        convolution, &convolution->y, in.height, out.height, i / n_x, &phase.y);
    select_phase (&window->out, convolution, i % n_x, i / n_x);
    select_phase (&window->residual, convolution, i % n_x, i / n_x);
    /* A phase that no tap reaches is its bias. Kernels divide by the taps. */
    if (window->x.n_taps == 0 || window->y.n_taps == 0) {
      window->x.n_taps = 1;
      window->y.n_taps = 0;
    }
    g_array_append_val (phases, phase);
  }
  return phases;
}

void
gst_nn_phases_emit (
    GstNnPlan *plan, const GstNnLayer *layer, gint scratch, GstNnPhaseFunc emit)
{
  g_autoptr (GArray) phases = gst_nn_phases_list (plan, layer, scratch);

  for (guint i = 0; i < phases->len; i++)
    emit (plan, &g_array_index (phases, GstNnPhase, i));
}
