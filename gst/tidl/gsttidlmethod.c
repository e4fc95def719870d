/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlmethod.h>

#include <gst/gst.h>

#define MAX_PADDED_SIZE (64 << 20)
/* With fewer outputs in a plane, nearly all of a tile is wasted. */
#define MIN_TILED_AREA 4

struct _GstTidlMethod {
  gboolean (*fits) (const GstTidlLayer *layer, const TidlStep *step,
      const GstTidlSchedule *schedule, gint64 *scratch_size);
  void (*add) (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step);
};

static gint
divide_up (gint dividend, gint divisor)
{
  return (dividend + divisor - 1) / divisor;
}

static gboolean
general_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  *scratch_size = 0;
  return TRUE;
}

static void
general_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  gsize channel_bytes = layer->out_channels * sizeof (gint32);
  gint cell = layer->pooling == GST_TIDL_POOLING_NONE ? 1 : 2;

  step.weights = gst_tidl_plan_add_constant (plan, layer->weights,
      channel_bytes * gst_tidl_layer_get_filter_size (layer));
  if (layer->slopes)
    step.slopes =
        gst_tidl_plan_add_constant (plan, layer->slopes, channel_bytes);

  if (layer->type == GST_TIDL_LAYER_DECONVOLUTION)
    gst_tidl_plan_add_launch (plan, "tidl_deconvolve", &step,
        step.out.channels * step.out.height * step.out.width);
  else
    gst_tidl_plan_add_launch (plan, "tidl_convolve", &step,
        step.out.channels * divide_up (step.y.length, cell) *
            divide_up (step.x.length, cell));
}

static gboolean
sums_fit_32_bits (const GstTidlLayer *layer)
{
  gint64 filter_size = gst_tidl_layer_get_filter_size (layer);
  const gint32 *weight = layer->weights;

  for (gint channel = 0; channel < layer->out_channels; channel++) {
    gint64 total = 0;

    for (gint64 i = 0; i < filter_size; i++, weight++)
      total += ABS ((gint64) *weight);
    if (total > G_MAXINT32 / G_MAXUINT8)
      return FALSE;
  }
  return TRUE;
}

/* The size of one plane of the padded copy: all that whole tiles read. */
static gint
get_padded_height (const TidlAxis *y)
{
  return (GST_ROUND_UP_N (y->length, TIDL_TILE_HEIGHT) - 1) * y->stride +
      (y->kernel_size - 1) * y->dilation + 1;
}

static gint
get_padded_width (const TidlAxis *x)
{
  return GST_ROUND_UP_N (x->length, TIDL_TILE_WIDTH) +
      (x->kernel_size - 1) * x->dilation / x->stride;
}

static gboolean
sparse_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  gdouble size;

  if (!schedule->vector_kernels || layer->slopes ||
      layer->type == GST_TIDL_LAYER_DECONVOLUTION ||
      step->x.length * step->y.length < MIN_TILED_AREA)
    return FALSE;

  size = (gdouble) sizeof (gint16) * step->in.channels * step->x.stride *
      get_padded_height (&step->y) * get_padded_width (&step->x);
  if (size > MAX_PADDED_SIZE || !sums_fit_32_bits (layer))
    return FALSE;
  *scratch_size = (gint64) size;
  return TRUE;
}

static void
list_taps (
    const GstTidlLayer *layer, const TidlStep *step, gint channel, GArray *taps)
{
  gint depth = layer->in_channels / layer->groups;
  gint first = channel / (layer->out_channels / layer->groups) * depth;
  const gint32 *weight =
      layer->weights + channel * gst_tidl_layer_get_filter_size (layer);

  for (gint input = first; input < first + depth; input++) {
    for (gint row = 0; row < layer->y.kernel; row++) {
      for (gint column = 0; column < layer->x.kernel; column++, weight++) {
        gint x = column * layer->x.dilation, y = row * layer->y.dilation;
        gint plane = input * layer->x.stride + x % layer->x.stride;
        TidlTap tap = {
          .position = (plane * step->side.height + y) * step->side.width +
              x / layer->x.stride,
          .weight = *weight,
        };

        if (tap.weight != 0)
          g_array_append_val (taps, tap);
      }
    }
  }
}

static void
sparse_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  g_autoptr (GArray) taps = g_array_new (FALSE, FALSE, sizeof (TidlTap));
  g_autofree gint32 *starts = g_new0 (gint32, layer->out_channels + 1);

  step.side.channels = step.in.channels * step.x.stride;
  step.side.height = get_padded_height (&step.y);
  step.side.width = get_padded_width (&step.x);
  for (gint channel = 0; channel < layer->out_channels; channel++) {
    list_taps (layer, &step, channel, taps);
    starts[channel + 1] = (gint32) taps->len;
  }
  step.tap_starts = gst_tidl_plan_add_constant (
      plan, starts, (layer->out_channels + 1) * sizeof (gint32));
  if (taps->len > 0)
    step.weights = gst_tidl_plan_add_constant (
        plan, taps->data, taps->len * sizeof (TidlTap));

  gst_tidl_plan_add_launch (
      plan, "tidl_pad", &step, step.side.channels * step.side.height);
  gst_tidl_plan_add_launch (plan, "tidl_convolve_sparse", &step,
      step.out.channels * divide_up (step.y.length, TIDL_TILE_HEIGHT) *
          divide_up (step.x.length, TIDL_TILE_WIDTH));
}

/* Best first. */
static const GstTidlMethod methods[] = {
  { sparse_fits, sparse_add },
  { general_fits, general_add },
};

const GstTidlMethod *
gst_tidl_method_choose (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  for (guint i = 0; i < G_N_ELEMENTS (methods); i++) {
    if (methods[i].fits (layer, step, schedule, scratch_size))
      return &methods[i];
  }
  g_return_val_if_reached (NULL);
}

void
gst_tidl_method_add (const GstTidlMethod *method, GstTidlPlan *plan,
    const GstTidlLayer *layer, TidlStep step)
{
  step.biases = gst_tidl_plan_add_constant (
      plan, layer->biases, layer->out_channels * sizeof (gint32));
  method->add (plan, layer, step);
}
