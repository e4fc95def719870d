/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the kernels of sparse.cl. */
#include <gst/nn/tidl/methods/gsttidlmethods.h>

static gboolean
weights_fit_16_bits (const GstTidlFilters *filters)
{
  return filters->least_weight >= G_MININT16 &&
      filters->greatest_weight <= G_MAXINT16;
}

static TidlView
describe_patch (const TidlArgs *args)
{
  return (TidlView){
    .offset = args->side.offset,
    .channels = args->in.channels / args->groups * args->x.stride,
    .height = get_reach (&args->y, TIDL_TILE_HEIGHT),
    .width = TIDL_TILE_WIDTH +
        (args->x.kernel_size - 1) * args->x.dilation / args->x.stride,
  };
}

/* In bytes. No two patches share a cache line. */
static gint
get_patch_pitch (TidlView patch)
{
  return GST_ROUND_UP_N (
      patch.channels * patch.height * patch.width * (gint) sizeof (gint16),
      GST_NN_ALIGNMENT);
}

static gint
count_tiles (const TidlArgs *args)
{
  return args->out.channels *
      GST_CL_DIVIDE_UP (args->y.length, TIDL_TILE_HEIGHT) *
      GST_CL_DIVIDE_UP (args->x.length, TIDL_TILE_WIDTH);
}

static gboolean
sparse_fits (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  gint n_patches;
  TidlView patch;

  if (!schedule->vector_kernels ||

      args->x.length * args->y.length < MIN_TILED_AREA ||
      (gint64) args->in.channels * args->x.stride > MAX_SCRATCH_SIZE)
    return FALSE;

  n_patches = MIN (count_tiles (args), schedule->max_groups);
  patch = describe_patch (args);
  if ((gdouble) sizeof (gint16) * patch.channels * patch.height * patch.width *
              n_patches >
          MAX_SCRATCH_SIZE ||
      !weights_fit_16_bits (filters))
    return FALSE;
  *scratch_size = (gint64) n_patches * get_patch_pitch (patch);
  return TRUE;
}

/* An odd tap out is paired with a zero weight. */
static void
list_taps (
    const GstTidlFilters *filters, TidlView patch, gint channel, GArray *pairs)
{
  const gint32 *weight =
      filters->weights + channel * gst_tidl_filters_get_size (filters);
  gint n_taps = 0;

  for (gint input = 0; input < filters->in_channels / filters->groups;
       input++) {
    for (gint row = 0; row < filters->y.kernel; row++) {
      for (gint column = 0; column < filters->x.kernel; column++, weight++) {
        gint x = column * filters->x.dilation, y = row * filters->y.dilation;
        gint plane, slot = n_taps % 2;
        TidlTapPair *pair;

        if (*weight == 0)
          continue;
        if (slot == 0)
          g_array_set_size (pairs, pairs->len + 1);
        plane = input * filters->x.stride + x % filters->x.stride;
        pair = &g_array_index (pairs, TidlTapPair, pairs->len - 1);
        pair->positions[slot] =
            (plane * patch.height + y) * patch.width + x / filters->x.stride;
        pair->weights[slot] = (gint16) *weight;
        n_taps++;
      }
    }
  }
}

static void
sparse_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  g_autoptr (GArray) pairs = g_array_new (FALSE, TRUE, sizeof (TidlTapPair));
  g_autofree gint32 *starts = g_new0 (gint32, filters->out_channels + 1);

  args.side = describe_patch (&args);
  args.tiling.pitch = get_patch_pitch (args.side);
  for (gint channel = 0; channel < filters->out_channels; channel++) {
    list_taps (filters, args.side, channel, pairs);
    starts[channel + 1] = (gint32) pairs->len;
  }
  args.taps = gst_nn_plan_add_weights (
      plan, starts, (filters->out_channels + 1) * sizeof (gint32));
  if (pairs->len > 0)
    args.weights = gst_nn_plan_add_weights (
        plan, pairs->data, pairs->len * sizeof (TidlTapPair));
  gst_tidl_plan_add_launch (
      plan, "tidl_convolve_sparse", &args, count_tiles (&args));
}

GST_TIDL_DEFINE_FAST_METHOD (sparse, sparse_fits, sparse_add);

static gboolean
dense_fits (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return schedule->vector_kernels &&

      weights_fit_16_bits (filters);
}

static void
dense_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  gsize n_weights = (gsize) filters->out_channels * filters->in_channels;
  g_autofree gint16 *weights = g_new (gint16, n_weights);

  for (gsize i = 0; i < n_weights; i++)
    weights[i] = (gint16) filters->weights[i];
  args.weights =
      gst_nn_plan_add_weights (plan, weights, n_weights * sizeof (gint16));
  gst_tidl_plan_add_launch (
      plan, "tidl_multiply_dense", &args, filters->out_channels);
}

GST_TIDL_DEFINE_FAST_METHOD (dense, dense_fits, dense_add);
