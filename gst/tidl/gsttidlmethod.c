/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlmethod-private.h>

void
gst_tidl_method_measure_weights (
    const GstTidlLayer *layer, gint64 *least, gint64 *greatest)
{
  gint64 count = layer->out_channels * gst_tidl_layer_get_filter_size (layer);
  gint32 low = 0, high = 0;

  for (gint64 i = 0; i < count; i++) {
    low = MIN (low, layer->weights[i]);
    high = MAX (high, layer->weights[i]);
  }
  *least = low;
  *greatest = high;
}

static gint
add_plain_weights (GstTidlPlan *plan, const GstTidlLayer *layer)
{
  return gst_tidl_plan_add_constant (plan, layer->weights,
      sizeof (gint32) * layer->out_channels *
          gst_tidl_layer_get_filter_size (layer));
}

static void
general_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  gsize channel_bytes = layer->out_channels * sizeof (gint32);
  gint cell = layer->pooling == GST_TIDL_POOLING_NONE ? 1 : 2;

  step.weights = add_plain_weights (plan, layer);
  if (layer->slopes)
    step.slopes =
        gst_tidl_plan_add_constant (plan, layer->slopes, channel_bytes);

  if (layer->type == GST_TIDL_LAYER_DECONVOLUTION)
    gst_tidl_plan_add_launch (plan, "tidl_deconvolve", &step,
        step.out.channels * step.out.height * step.out.width);
  else
    gst_tidl_plan_add_launch (plan, "tidl_convolve", &step,
        step.out.channels * GST_CL_DIVIDE_UP (step.y.length, cell) *
            GST_CL_DIVIDE_UP (step.x.length, cell));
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

static gboolean
scaling_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return layer->type == GST_TIDL_LAYER_BATCH_NORM &&
      step->out.height * step->out.width % TIDL_RUN == 0;
}

static void
scaling_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  step.weights = add_plain_weights (plan, layer);
  gst_tidl_plan_add_launch (plan, "tidl_scale_runs", &step,
      step.out.channels * step.out.height * step.out.width / TIDL_RUN);
}

static gboolean
axis_doubles (const TidlAxis *axis, gint input_length, gint output_length)
{
  return axis->kernel_size == TIDL_DOUBLING_WINDOW && axis->stride == 2 &&
      axis->origin == -1 && output_length == 2 * input_length;
}

static gboolean
doubling_fits (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return layer->type == GST_TIDL_LAYER_DECONVOLUTION &&
      layer->groups == layer->in_channels &&
      layer->groups == layer->out_channels && step->out.width % TIDL_RUN == 0 &&
      axis_doubles (&step->x, step->in.width, step->out.width) &&
      axis_doubles (&step->y, step->in.height, step->out.height);
}

static void
doubling_add (GstTidlPlan *plan, const GstTidlLayer *layer, TidlStep step)
{
  step.weights = add_plain_weights (plan, layer);
  gst_tidl_plan_add_launch (plan, "tidl_double_runs", &step,
      step.out.channels * step.in.height * step.out.width / TIDL_RUN);
}

static const GstTidlMethod general = { NULL, general_add };
static const GstTidlMethod scaling = { scaling_fits, scaling_add };
static const GstTidlMethod doubling = { doubling_fits, doubling_add };

/* Best first. All of these sum in 32 bits, and none has PReLU. */
static const GstTidlMethod *const fast_methods[] = { &scaling, &doubling,
  &gst_tidl_method_dense, &gst_tidl_method_bytes, &gst_tidl_method_sparse,
  &gst_tidl_method_matrix };

const GstTidlMethod *
gst_tidl_method_choose (const GstTidlLayer *layer, const TidlStep *step,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  *scratch_size = 0;
  if (layer->slopes || !sums_fit_32_bits (layer))
    return &general;
  for (guint i = 0; i < G_N_ELEMENTS (fast_methods); i++) {
    if (fast_methods[i]->fits (layer, step, schedule, scratch_size))
      return fast_methods[i];
  }
  return &general;
}

void
gst_tidl_method_add (const GstTidlMethod *method, GstTidlPlan *plan,
    const GstTidlLayer *layer, TidlStep step)
{
  step.biases = gst_tidl_plan_add_constant (
      plan, layer->biases, layer->out_channels * sizeof (gint32));
  method->add (plan, layer, step);
}
