/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the kernels of sparse.cl. */
#include <gst/tidl/gsttidlheap.h>
#include <gst/tidl/gsttidlmethod-private.h>

static gboolean
weights_fit_16_bits (const GstTidlLayer *layer)
{
  gint64 least, greatest;

  gst_tidl_method_measure_weights (layer, &least, &greatest);
  return least >= G_MININT16 && greatest <= G_MAXINT16;
}

static TidlView
describe_patch (const TidlStep *step)
{
  return (TidlView){
    .offset = step->side.offset,
    .channels = step->in.channels / step->groups * step->x.stride,
    .height = get_reach (&step->y, TIDL_TILE_HEIGHT),
    .width = TIDL_TILE_WIDTH +
        (step->x.kernel_size - 1) * step->x.dilation / step->x.stride,
  };
}

/* In bytes. No two patches share a cache line. */
static gint
get_patch_pitch (TidlView patch)
{
  return GST_ROUND_UP_N (
      patch.channels * patch.height * patch.width * (gint) sizeof (gint16),
      GST_TIDL_HEAP_ALIGNMENT);
}

static gint
count_tiles (const TidlStep *step)
{
  return step->out.channels *
      GST_CL_DIVIDE_UP (step->y.length, TIDL_TILE_HEIGHT) *
      GST_CL_DIVIDE_UP (step->x.length, TIDL_TILE_WIDTH);
}

static gboolean
sparse_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  gint n_patches;
  TidlView patch;

  if (!schedule->vector_kernels ||
      layer->type == GST_TIDL_LAYER_DECONVOLUTION ||
      step->x.length * step->y.length < MIN_TILED_AREA ||
      (gint64) step->in.channels * step->x.stride > MAX_SCRATCH_SIZE)
    return FALSE;

  n_patches = MIN (count_tiles (step), schedule->max_groups);
  patch = describe_patch (step);
  if ((gdouble) sizeof (gint16) * patch.channels * patch.height * patch.width *
              n_patches >
          MAX_SCRATCH_SIZE ||
      !weights_fit_16_bits (layer))
    return FALSE;
  *scratch_size = (gint64) n_patches * get_patch_pitch (patch);
  return TRUE;
}

/* An odd tap out is paired with a zero weight. */
static void
list_taps (
    const GstTidlLayer *layer, TidlView patch, gint channel, GArray *pairs)
{
  const gint32 *weight =
      layer->weights + channel * gst_tidl_layer_get_filter_size (layer);
  gint n_taps = 0;

  for (gint input = 0; input < layer->in_channels / layer->groups; input++) {
    for (gint row = 0; row < layer->y.kernel; row++) {
      for (gint column = 0; column < layer->x.kernel; column++, weight++) {
        gint x = column * layer->x.dilation, y = row * layer->y.dilation;
        gint plane, slot = n_taps % 2;
        TidlTapPair *pair;

        if (*weight == 0)
          continue;
        if (slot == 0)
          g_array_set_size (pairs, pairs->len + 1);
        plane = input * layer->x.stride + x % layer->x.stride;
        pair = &g_array_index (pairs, TidlTapPair, pairs->len - 1);
        pair->positions[slot] =
            (plane * patch.height + y) * patch.width + x / layer->x.stride;
        pair->weights[slot] = (gint16) *weight;
        n_taps++;
      }
    }
  }
}

static void
sparse_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  g_autoptr (GArray) pairs = g_array_new (FALSE, TRUE, sizeof (TidlTapPair));
  g_autofree gint32 *starts = g_new0 (gint32, layer->out_channels + 1);

  step.side = describe_patch (&step);
  step.tiling.pitch = get_patch_pitch (step.side);
  for (gint channel = 0; channel < layer->out_channels; channel++) {
    list_taps (layer, step.side, channel, pairs);
    starts[channel + 1] = (gint32) pairs->len;
  }
  step.taps = gst_tidl_plan_add_constant (
      plan, starts, (layer->out_channels + 1) * sizeof (gint32));
  if (pairs->len > 0)
    step.weights = gst_tidl_plan_add_constant (
        plan, pairs->data, pairs->len * sizeof (TidlTapPair));
  gst_tidl_plan_add_launch (
      plan, "tidl_convolve_sparse", &step, count_tiles (&step));
}

const GstTidlMethod gst_tidl_method_sparse = { sparse_fits, sparse_add };

static gboolean
dense_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return schedule->vector_kernels &&
      layer->type == GST_TIDL_LAYER_INNER_PRODUCT &&
      weights_fit_16_bits (layer);
}

static void
dense_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  gsize n_weights = (gsize) layer->out_channels * layer->in_channels;
  g_autofree gint16 *weights = g_new (gint16, n_weights);

  for (gsize i = 0; i < n_weights; i++)
    weights[i] = (gint16) layer->weights[i];
  step.weights =
      gst_tidl_plan_add_constant (plan, weights, n_weights * sizeof (gint16));
  gst_tidl_plan_add_launch (
      plan, "tidl_multiply_dense", &step, layer->out_channels);
}

const GstTidlMethod gst_tidl_method_dense = { dense_fits, dense_add };
