/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/gpu/gstnnchannels.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/nn/gpu/gstnnvariant.h>

#include "kernels/nn/gpu/channels.cl.h"

#define MAX_TAPS 15
#define MAX_STRIDE 2
#define GROUP_SIZE 128
#define LONGEST_RUN 4
/* Runs get shorter until a core has this many items. */
#define ITEMS_PER_CORE 128
/* A work-group's vectors of one pixel fill at least a sector of the cache. */
#define MIN_ACROSS 4

static gboolean
is_usual (const GstNnWindowAxis *x, const GstNnWindowAxis *y)
{
  return x->n_taps == y->n_taps && x->n_taps <= MAX_TAPS &&
      x->stride == y->stride && x->stride <= MAX_STRIDE && x->dilation == 1 &&
      y->dilation == 1;
}

static gboolean
always_meets_input (const GstNnWindowAxis *axis, gint64 in, gint64 out)
{
  return axis->pad_before < axis->n_taps &&
      (out - 1) * axis->stride - axis->pad_before < in;
}

gboolean
gst_nn_channels_fit (const GstNnLayer *layer)
{
  const GstNnConvolution *convolution = layer->params;
  const GstNnPool *pool = layer->params;
  const GstNnTensor *in, *out = layer->outputs[0];

  if (layer->kind != &gst_nn_kind_convolution &&
      layer->kind != &gst_nn_kind_pool)
    return FALSE;
  in = layer->inputs[0];
  if (in->shape.rank != 4 ||
      !gst_nn_images_are_aligned (in, FALSE, NN_GPU_LANES))
    return FALSE;
  if (layer->kind == &gst_nn_kind_convolution)
    return gst_nn_convolution_is_depthwise (layer) &&
        !convolution->is_transposed &&
        is_usual (&convolution->x, &convolution->y) &&
        gst_nn_joint_writes_vectors (layer);
  return !pool->averages && is_usual (&pool->x, &pool->y) &&
      always_meets_input (&pool->y, in->shape.dims[2], out->shape.dims[2]) &&
      always_meets_input (&pool->x, in->shape.dims[3], out->shape.dims[3]) &&
      gst_nn_images_are_aligned (out, FALSE, NN_GPU_LANES);
}

/* NnChannels explains these. */
typedef struct {
  gint group_size, run, across, down;
  gint64 n_slices, n_shares;
} Division;

/* Takes the shape of work-group that leaves the fewest items idle. */
static Division
divide (const GstNnSchedule *schedule, const GstNnTensor *out)
{
  const gint64 *dims = out->shape.dims, n_vectors = dims[1] / NN_GPU_LANES;
  Division best = {
    MIN (gst_nn_schedule_get_largest_group (schedule), GROUP_SIZE), LONGEST_RUN
  };
  gint64 n_runs;

  while (schedule->has_tensor_cores && best.run > 1 &&
      gst_nn_tensor_count (out) / NN_GPU_LANES / best.run <
          (gint64) schedule->n_cores * ITEMS_PER_CORE)
    best.run /= 2;
  n_runs = dims[2] * GST_CL_DIVIDE_UP (dims[3], best.run);
  for (gint widest = MIN_ACROSS; widest <= NN_TEAM; widest += MIN_ACROSS) {
    Division next = best;

    next.across = (gint) MIN (widest, n_vectors);
    next.down = next.group_size / next.across;
    next.n_slices = GST_CL_DIVIDE_UP (n_vectors, next.across);
    next.n_shares = GST_CL_DIVIDE_UP (n_runs, next.down);
    /* Wider rows load better, and may cost an eighth more work-groups. */
    if (best.across == 0 ||
        next.n_slices * next.n_shares * 8 <=
            best.n_slices * best.n_shares * (widest <= NN_TEAM / 2 ? 9 : 8))
      best = next;
  }
  return best;
}

gint64
gst_nn_channels_count_shares (
    const GstNnSchedule *schedule, const GstNnLayer *layer)
{
  return divide (schedule, layer->outputs[0]).n_shares;
}

static void
describe_pool (GstNnPlan *plan, const GstNnLayer *layer, NnChannels *channels)
{
  const GstNnPool *pool = layer->params;
  const gint64 *in = layer->inputs[0]->shape.dims;
  const gint64 *out = layer->outputs[0]->shape.dims;

  channels->x = gst_nn_window_encode_axis (&pool->x, in[3], out[3]);
  channels->y = gst_nn_window_encode_axis (&pool->y, in[2], out[2]);
  channels->epilogue.out = gst_nn_pixels_encode (plan, layer->outputs[0]);
}

static void
describe_depthwise (
    GstNnPlan *plan, const GstNnLayer *layer, NnChannels *channels)
{
  GstNnPhase phase = gst_nn_joint_get_phase (plan, layer);

  channels->x = phase.window.x;
  channels->y = phase.window.y;
  channels->filters = gst_nn_joint_pack_columns (plan, &phase);
  channels->epilogue = gst_nn_epilogue_encode (&phase);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnLayer *member = ((GstNnJoint *) layer->params)->members[0];
  const GstNnTensor *in = layer->inputs[0], *out = layer->outputs[0];
  gboolean is_maximum = member->kind == &gst_nn_kind_pool;
  Division division = divide (&plan->schedule, out);
  GstNnVariant variant = gst_nn_variant_start (plan, division.group_size, in);
  NnChannels channels = {
    .in = gst_nn_pixels_encode (plan, in),
    .n_channels = (gint) out->shape.dims[1],
    .height = gst_nn_divisor_new (out->shape.dims[2]),
    .across = gst_nn_divisor_new (division.across),
    .down = division.down,
    .n_slices = gst_nn_divisor_new (division.n_slices),
    .n_shares = gst_nn_divisor_new (division.n_shares),
  };

  (is_maximum ? describe_pool : describe_depthwise) (plan, member, &channels);
  if (layer->n_outputs > 1)
    channels.totals = gst_nn_plan_get_offset (plan, layer->outputs[1]) /
        (gint) sizeof (gfloat);
  gst_nn_variant_define (&variant, "TAPS", channels.x.n_taps);
  gst_nn_variant_define (&variant, "STRIDE", channels.x.stride);
  gst_nn_variant_define (&variant, "RUN", division.run);
  gst_nn_variant_define (&variant, "IS_MAXIMUM", is_maximum);
  gst_nn_variant_define (&variant, "HAS_TOTALS", layer->n_outputs > 1);
  gst_nn_variant_specialize (&variant, &channels.epilogue);
  gst_nn_variant_launch (&variant, channels_cl, "nn_channels",
      out->shape.dims[0] * division.n_slices * division.n_shares, &channels,
      sizeof (channels));
}

const GstNnKind gst_nn_kind_channels =
    GST_NN_JOINT_KIND ("window", "channels", emit);
