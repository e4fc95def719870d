/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any convolution on a GPU, as a product of matrices. */
#include <gst/nn/gpu/gstnntiles.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/nn/gpu/gstnntiling.h>
#include <math.h>
#include <string.h>

#include "kernels/nn/gpu/tiles.cl.h"

#define PIECE_WORDS (NN_PIECE_SIZE / 4)
#define ROUND_WORDS (NN_ROUND_PIECES * PIECE_WORDS)
/* Halves are scaled so that the largest weight is just below 2 to this power. A
 * weight of any size then fits, and few are subnormal. */
#define HALF_EXPONENT 14
#define MAX_SCALE_EXPONENT 100
/* Each block of filters computes an absorbed depthwise convolution anew. That
 * costs less than a launch up to this many values for each core. */
#define MAX_ABSORBED_VALUES 6000

static gint
count_piece_terms (const GstNnSchedule *schedule)
{
  return NN_PIECE_SIZE / (schedule->is_half ? 2 : 4);
}

static gboolean
has_pieces (const GstNnSchedule *schedule, const GstNnLayer *layer,
    const GstNnTensor *input)
{
  const GstNnConvolution *convolution = layer->params;
  gint64 depth =
      input->shape.dims[gst_nn_convolution_get_channel_axis (layer)] /
      convolution->n_groups;

  return depth % count_piece_terms (schedule) == 0 &&
      gst_nn_images_are_aligned (
          input, convolution->is_matrix, count_piece_terms (schedule));
}

gboolean
gst_nn_tiles_can_gate (const GstNnSchedule *schedule,
    const GstNnLayer *convolution, const GstNnTensor *input,
    const GstNnTensor *gates)
{
  const GstNnConvolution *params = convolution->params;
  const gint64 *dims = input->shape.dims;

  return !params->is_matrix && params->n_groups == 1 &&
      gst_nn_shape_equal (&input->shape, &convolution->inputs[0]->shape) &&
      input->shape.rank == 4 &&
      gst_nn_shape_equal (
          &gates->shape, &GST_NN_SHAPE (dims[0], dims[1], 1, 1)) &&
      has_pieces (schedule, convolution, input) &&
      gst_nn_images_are_aligned (gates, FALSE, NN_GPU_LANES);
}

gboolean
gst_nn_tiles_should_absorb (const GstNnSchedule *schedule,
    const GstNnLayer *convolution, const GstNnLayer *depthwise)
{
  const GstNnConvolution *params = convolution->params;
  const GstNnConvolution *before = depthwise->params;
  gint64 n_blocks = GST_CL_DIVIDE_UP (
      convolution->outputs[0]->shape.dims[1], NN_BLOCK_FILTERS);
  const GstNnWindowAxis one_tap = GST_NN_ONE_TAP;

  return !params->is_matrix && !params->is_transposed &&
      params->n_groups == 1 &&
      memcmp (&params->x, &one_tap, sizeof (one_tap)) == 0 &&
      memcmp (&params->y, &one_tap, sizeof (one_tap)) == 0 &&
      before->x.n_taps == NN_FETCHED_TAPS &&
      !depthwise->inputs[GST_NN_CONVOLUTION_RESIDUAL] &&
      has_pieces (schedule, convolution, depthwise->inputs[0]) &&
      gst_nn_tensor_count (depthwise->outputs[0]) * n_blocks <=
      (gint64) schedule->n_cores * MAX_ABSORBED_VALUES;
}

/* Rounds to the nearest even. */
static guint16
to_half (gfloat value)
{
  guint sign = signbit (value) ? 0x8000 : 0;
  gfloat size = fabsf (value);
  guint32 bits;

  if (!(size < 65520))
    return sign | (isnan (value) ? 0x7e00 : 0x7c00);
  if (size < 0x1p-14f)
    return sign | (guint) lrintf (size * 0x1p24f);
  memcpy (&bits, &size, sizeof (bits));
  return sign | ((bits + 0xfff + (bits >> 13 & 1) - (112U << 23)) >> 13);
}

/* Returns the exponent of the least power of two above all finite @values. */
static gint
find_exponent (const gfloat *values, gint64 count)
{
  gfloat largest = 0;
  gint exponent;

  for (gint64 i = 0; i < count; i++) {
    if (fabsf (values[i]) > largest && isfinite (values[i]))
      largest = fabsf (values[i]);
  }
  frexpf (largest, &exponent);
  return exponent;
}

/* Returns the power of two by which the weights are multiplied as halves. */
static gfloat
choose_gain (const GstNnLayer *layer)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnTensor *weights = layer->inputs[GST_NN_CONVOLUTION_WEIGHTS];
  const gint64 *dims = layer->outputs[0]->shape.dims;
  gint exponent = HALF_EXPONENT -
      find_exponent (g_bytes_get_data (weights->data, NULL),
          gst_nn_tensor_count (weights));

  if (convolution->scales)
    exponent -= find_exponent (
        convolution->scales, dims[gst_nn_convolution_get_channel_axis (layer)]);
  return ldexpf (1, CLAMP (exponent, -MAX_SCALE_EXPONENT, MAX_SCALE_EXPONENT));
}

/* An item's four pieces of a round hold four filters. The first two pieces
 * alternate the words of two filters, and so do the last two. */
static void
place_filter (const guint32 *words, gint n_rounds, gint filter, guint32 *block)
{
  const gint piece_stride = NN_TEAM * PIECE_WORDS;
  guint32 *to = block + filter / 4 * ROUND_WORDS +
      filter % 4 / 2 * 2 * piece_stride + filter % 2;

  for (gint round = 0; round < n_rounds; round++, to += 4 * piece_stride) {
    for (gint i = 0; i < ROUND_WORDS; i++)
      to[i / PIECE_WORDS * PIECE_WORDS + i / 2 % 2 * piece_stride + i % 2 * 2] =
          *words++;
  }
}

static void
pack_filters (
    GstNnPlan *plan, const GstNnPhase *phase, gfloat gain, NnTiles *tiles)
{
  gint64 n_blocks = GST_CL_DIVIDE_UP (tiles->n_filters, NN_BLOCK_FILTERS);
  gint64 n_words = (gint64) tiles->n_rounds * ROUND_WORDS;
  guint32 *packed = gst_nn_plan_reserve_weights (plan,
      sizeof (guint32) * n_words * NN_BLOCK_FILTERS * n_blocks *
          tiles->n_groups,
      &tiles->filters);
  g_autofree gfloat *terms = NULL;
  g_autofree guint32 *words = NULL;

  tiles->filters /= NN_PIECE_SIZE;
  if (!packed)
    return;
  terms = g_new0 (gfloat, 2 * n_words);
  words = g_new (guint32, n_words);
  for (gint i = 0; i < tiles->n_groups * tiles->n_filters; i++) {
    gint filter = i % tiles->n_filters;
    gint64 block = i / tiles->n_filters * n_blocks + filter / NN_BLOCK_FILTERS;

    gst_nn_phase_read_filter (phase, i, terms, 1);
    if (!plan->schedule.is_half)
      memcpy (words, terms, n_words * sizeof (guint32));
    for (gint64 j = 0; plan->schedule.is_half && j < n_words; j++) {
      const guint16 pair[] = { to_half (terms[2 * j] * gain),
        to_half (terms[2 * j + 1] * gain) };

      memcpy (&words[j], pair, sizeof (pair));
    }
    place_filter (words, tiles->n_rounds, filter % NN_BLOCK_FILTERS,
        packed + block * NN_BLOCK_FILTERS * n_words);
  }
}

static gboolean
is_one_to_one (const NnAxis *axis)
{
  return axis->n_taps == 1 && axis->stride == 1 && axis->origin == 0 &&
      axis->in_size == axis->out_size;
}

/* Defines the macros that spare the kernel from finding its pixels. */
static void
define_shortcuts (GstNnVariant *variant, NnTiles *tiles, gint n_images)
{
  NnEpilogue *epilogue = &tiles->epilogue;
  gint height = tiles->y.out_size, width = tiles->x.out_size;
  gboolean is_worth_a_build = variant->plan->schedule.has_tensor_cores;

  gst_nn_variant_define (variant, "IS_POINTWISE",
      is_worth_a_build && is_one_to_one (&tiles->x) &&
          is_one_to_one (&tiles->y) &&
          gst_nn_pixels_make_even (&tiles->in, n_images, height, width));
  gst_nn_variant_define (variant, "IS_EVEN",
      is_worth_a_build &&
          gst_nn_pixels_make_even (&epilogue->out, n_images, height, width) &&
          gst_nn_pixels_make_even (
              &epilogue->residual, n_images, height, width));
}

static void
launch (GstNnPlan *plan, const GstNnJoint *joint, gint fetch, NnTiles *tiles)
{
  const GstNnProductSize size = { tiles->n_pixels, tiles->n_rounds,
    tiles->n_groups, GST_CL_DIVIDE_UP (tiles->n_filters, NN_BLOCK_FILTERS),
    fetch };
  GstNnTiling tiling = gst_nn_tiling_choose (&plan->schedule, &size);
  gint64 group_columns = size.n_blocks / tiling.blocks;
  gint64 group_pixels = (gint64) NN_BAND_PIXELS * tiling.bands *
      (tiling.n_teams >> tiling.part_shift >> tiling.across_shift);
  GstNnVariant variant = gst_nn_variant_start (
      plan, tiling.n_teams * NN_TEAM, joint->members[0]->inputs[0]);

  tiles->group_columns = gst_nn_divisor_new (group_columns);
  tiles->part_shift = tiling.part_shift;
  tiles->across_shift = tiling.across_shift;
  tiles->groups_across =
      gst_nn_divisor_new (size.n_groups * group_columns >> tiling.across_shift);

  gst_nn_variant_define (&variant, "IS_HALF", plan->schedule.is_half);
  gst_nn_variant_define (&variant, "FETCH", fetch);
  gst_nn_variant_define (&variant, "HAS_GATES", joint->extra != NULL);
  gst_nn_variant_define (&variant, "BANDS", tiling.bands);
  gst_nn_variant_define (&variant, "BLOCKS", tiling.blocks);
  gst_nn_variant_define (&variant, "STAGES", tiling.stages);
  gst_nn_variant_define (&variant, "IS_SPLIT", tiling.is_split);
  if (fetch == NN_FETCH_DEPTHWISE && plan->schedule.has_tensor_cores)
    gst_nn_variant_define (
        &variant, "DEPTHWISE_FUNCTION", tiles->depthwise.function);
  define_shortcuts (
      &variant, tiles, tiles->n_pixels / tiles->x.out_size / tiles->y.out_size);
  gst_nn_variant_specialize (&variant, &tiles->epilogue);
  gst_nn_variant_launch (&variant, tiles_cl, "nn_tiles",
      tiles->groups_across.value *
          GST_CL_DIVIDE_UP (size.n_pixels, group_pixels),
      tiles, sizeof (*tiles));
}

/* @reader is the phase whose windows lie on the joint's input. */
static void
describe (const GstNnSchedule *schedule, const NnWindow *window,
    const GstNnPhase *reader, NnTiles *tiles)
{
  gint round_terms = NN_ROUND_PIECES * count_piece_terms (schedule);

  tiles->in = gst_nn_pixels_from (reader->window.in, reader->layer->inputs[0]);
  tiles->x = reader->window.x;
  tiles->y = reader->window.y;
  tiles->width = gst_nn_divisor_new (window->x.out_size);
  tiles->height = gst_nn_divisor_new (window->y.out_size);
  tiles->n_pixels = window->n_images * window->y.out_size * window->x.out_size;
  tiles->depth = gst_nn_divisor_new (window->depth);
  tiles->taps_across = gst_nn_divisor_new (window->x.n_taps);
  tiles->n_terms = window->depth * window->x.n_taps * window->y.n_taps;
  tiles->n_rounds = MAX (GST_CL_DIVIDE_UP (tiles->n_terms, round_terms), 1);
  tiles->n_groups = window->n_groups;
  tiles->n_filters = window->n_filters;
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnJoint *joint = layer->params;
  const GstNnLayer *convolution = joint->members[joint->n_members - 1];
  gfloat gain = plan->schedule.is_half ? choose_gain (convolution) : 1;
  gint fetch = NN_FETCH_VALUES;
  g_autoptr (GArray) phases = NULL;
  GstNnPhase depthwise = { NULL };
  NnTiles tiles = { 0 };

  if (joint->n_members > 1) {
    fetch = NN_FETCH_DEPTHWISE;
    depthwise = gst_nn_joint_get_phase (plan, joint->members[0]);
    tiles.depthwise_filters = gst_nn_joint_pack_columns (plan, &depthwise);
    tiles.depthwise = gst_nn_epilogue_encode (&depthwise).activation;
  } else if (has_pieces (&plan->schedule, convolution, layer->inputs[0])) {
    fetch = NN_FETCH_PIECES;
  }
  if (joint->extra)
    tiles.gates = gst_nn_pixels_encode (plan, joint->extra);

  phases = gst_nn_phases_list (plan, convolution, 0);
  for (guint i = 0; i < phases->len; i++) {
    const GstNnPhase *phase = &g_array_index (phases, GstNnPhase, i);

    describe (&plan->schedule, &phase->window,
        depthwise.layer ? &depthwise : phase, &tiles);
    tiles.epilogue = gst_nn_epilogue_encode (phase);
    tiles.epilogue.activation.scale = 1 / gain;
    pack_filters (plan, phase, gain, &tiles);
    launch (plan, joint, fetch, &tiles);
  }
}

const GstNnKind gst_nn_kind_tiles =
    GST_NN_JOINT_KIND ("convolution", "tiles", emit);
