/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a quantized convolution in 16-bit integers, which x86 multiplies two at
 * a time. Its instructions for 8 bits would be faster still, but they saturate.
 *
 * A map first writes the input to the scratch space, with each channel of the
 * first half and its match in the second as one word. The register tiles then
 * see a convolution of half the depth. */
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntuning.h>

#include <math.h>

/* The sum of this many products of two integers within 255 fits 32 bits. */
#define MAX_TERMS (1 << 15)

static gboolean
multiplies_pairs (void)
{
#if defined(__x86_64__) && defined(__GNUC__)
  return __builtin_cpu_supports ("avx2");
#else
  return FALSE;
#endif
}

static gboolean
fits (const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *weights = layer->inputs[GST_NN_CONVOLUTION_WEIGHTS];
  gint filter_axis = convolution->is_transposed ? 1 : 0;
  gint64 n_filters = weights->shape.dims[filter_axis];
  gint64 depth = weights->shape.dims[1 - filter_axis];

  if (!gst_nn_plan_has_vectors (plan) || !multiplies_pairs () ||
      !isnormal (convolution->input_step) || !weights->steps ||
      (g_bytes_get_size (weights->steps) > sizeof (gfloat) &&
          weights->step_axis != filter_axis) ||
      (convolution->is_transposed && !convolution->is_matrix) ||
      convolution->n_groups != 1 || depth % 2 != 0 ||
      MIN (depth, n_filters) < INTEGER_MIN_CHANNELS ||
      gst_nn_tensor_count (weights) / n_filters > MAX_TERMS)
    return FALSE;
  *scratch = gst_nn_tensor_count (layer->inputs[GST_NN_CONVOLUTION_INPUT]) *
      (gint64) sizeof (gint16);
  return TRUE;
}

/* Launches the map, and points the window to its output. */
static void
pair_inputs (GstNnPlan *plan, const GstNnLayer *layer, NnWindow *window)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *in = layer->inputs[GST_NN_CONVOLUTION_INPUT];
  gint axis = gst_nn_convolution_get_channel_axis (layer);
  GstNnTensor pairs = { .shape = in->shape };
  NnMap map = { .function = NN_PAIR, .a = convolution->input_step };
  GstNnImages images;
  GstNnWalk walk;

  pairs.shape.dims[axis] /= 2;
  gst_nn_tensor_set_dense_axis (&pairs, axis);
  walk = (GstNnWalk){ pairs.shape };
  gst_nn_walk_add (&walk, &pairs)->tensor = NULL;
  walk.operands[0].place = window->scratch;
  gst_nn_walk_add (&walk, in);
  gst_nn_walk_add (&walk, in)->place = pairs.shape.dims[axis];
  gst_nn_walk_encode (&walk, plan, 1, &map.walk);
  gst_nn_program_launch (plan, "nn_map", map.walk.n_units, &map, sizeof (map));

  images = gst_nn_images_describe (&pairs, convolution->is_matrix);
  window->in = (NnImage){ window->scratch, (gint) images.image_stride,
    (gint) images.row_stride, (gint) images.pixel_stride };
  window->depth /= 2;
}

/* Returns the step of a filter's terms, with any fused normalisation. */
static gfloat
get_step (const GstNnLayer *layer, gint64 filter)
{
  const GstNnConvolution *convolution = layer->params;
  gsize size;
  const gfloat *steps = g_bytes_get_data (
      layer->inputs[GST_NN_CONVOLUTION_WEIGHTS]->steps, &size);

  return steps[size > sizeof (gfloat) ? filter : 0] *
      (convolution->scales ? convolution->scales[filter] : 1);
}

/* A filter whose step is zero or infinite gives a NaN here, and gets zeros. */
static guint16
round_term (gfloat x)
{
  return fabsf (x) < G_MAXUINT8 + 0.5f
      ? (guint16) (gint) (x + copysignf (0.5f, x))
      : 0;
}

static void
pack_filters (GstNnPlan *plan, const GstNnPhase *phase, NnWindow *window)
{
  const GstNnConvolution *convolution = phase->layer->params;
  gint64 n_filters = NN_WHOLE_BLOCKS (window->n_filters);
  gint64 half = window->depth;
  gint64 length = half * window->x.n_taps * window->y.n_taps;
  g_autofree gfloat *terms = g_new (gfloat, 2 * length);
  gfloat *factors = gst_nn_plan_reserve_weights (
      plan, n_filters * sizeof (gfloat), &window->factors);
  guint32 *packed;

  for (gint64 i = 0; factors && i < window->n_filters; i++)
    factors[i] = get_step (phase->layer, i) * convolution->input_step;
  packed = gst_nn_plan_reserve_weights (
      plan, n_filters * length * sizeof (guint32), &window->filters);
  for (gint64 i = 0; packed && i < window->n_filters; i++) {
    guint32 *to = packed + i / NN_BLOCK * NN_BLOCK * length + i % NN_BLOCK;
    gfloat inverse = 1 / get_step (phase->layer, i);

    gst_nn_phase_read_filter (phase, i, terms, 1);
    for (const gfloat *tap = terms; tap < terms + 2 * length; tap += 2 * half) {
      for (gint64 j = 0; j < half; j++, to += NN_BLOCK)
        *to = round_term (tap[j] * inverse) |
            (guint32) round_term (tap[half + j] * inverse) << 16;
    }
  }
  window->factors /= (gint) sizeof (gfloat);
  window->filters /= (gint) sizeof (gfloat);
}

static void
launch (GstNnPlan *plan, GstNnPhase *phase)
{
  NnWindow window = phase->window;

  pair_inputs (plan, phase->layer, &window);
  pack_filters (plan, phase, &window);
  gst_nn_tiles_launch (plan, &window);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_nn_phases_emit (plan, layer, scratch, launch);
}

const GstNnMethod gst_nn_method_integer_tiles = { "integer tiles", fits, emit };
