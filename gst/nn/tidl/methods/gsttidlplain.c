/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods that keep the weights as they are: the general one, and those of
 * runs.cl. */
#include <gst/nn/tidl/methods/gsttidlmethods.h>

/* A row of values is a column of channels to a layer with weights. */
static TidlView
stand_up (TidlView view, gint channels)
{
  return gst_tidl_view_get_size (view) == channels
      ? (TidlView){ view.offset, view.is_signed, channels, 1, 1 }
      : view;
}

TidlArgs
gst_tidl_method_describe (const GstNnPlan *plan, const GstNnLayer *layer)
{
  const GstTidlFilters *filters = layer->params;
  TidlArgs args = gst_tidl_plan_describe (plan, layer);

  args.in = stand_up (args.in, filters->in_channels);
  args.out = stand_up (args.out, filters->out_channels);
  args.x = gst_tidl_axis_describe (&filters->x, args.in.width);
  args.y = gst_tidl_axis_describe (&filters->y, args.in.height);
  args.groups = filters->groups;
  args.pooling = filters->pooling;
  return args;
}

TidlArgs
gst_tidl_method_start (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstTidlFilters *filters = layer->params;
  TidlArgs args = gst_tidl_method_describe (plan, layer);

  args.side.offset = scratch;
  args.biases = gst_nn_plan_add_weights (
      plan, filters->biases, filters->out_channels * sizeof (gint32));
  return args;
}

static gint
add_plain_weights (GstNnPlan *plan, const GstTidlFilters *filters)
{
  return gst_nn_plan_add_weights (plan, filters->weights,
      sizeof (gint32) * filters->out_channels *
          gst_tidl_filters_get_size (filters));
}

static void
emit_general (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstTidlFilters *filters = layer->params;
  TidlArgs args = gst_tidl_method_start (plan, layer, scratch);
  gsize channel_bytes = filters->out_channels * sizeof (gint32);
  gint cell = filters->pooling == TIDL_POOL_NONE ? 1 : 2;

  args.weights = add_plain_weights (plan, filters);
  if (filters->slopes)
    args.slopes =
        gst_nn_plan_add_weights (plan, filters->slopes, channel_bytes);

  if (layer->kind == &gst_tidl_deconvolution.base)
    gst_tidl_plan_add_launch (plan, "tidl_deconvolve", &args,
        args.out.channels * args.out.height * args.out.width);
  else
    gst_tidl_plan_add_launch (plan, "tidl_convolve", &args,
        args.out.channels * GST_CL_DIVIDE_UP (args.y.length, cell) *
            GST_CL_DIVIDE_UP (args.x.length, cell));
}

const GstNnMethod gst_tidl_method_general = { "general", NULL, emit_general };

static gboolean
scaling_fits (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return args->out.height * args->out.width % TIDL_RUN == 0;
}

static void
scaling_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  args.weights = add_plain_weights (plan, filters);
  gst_tidl_plan_add_launch (plan, "tidl_scale_runs", &args,
      args.out.channels * args.out.height * args.out.width / TIDL_RUN);
}

GST_TIDL_DEFINE_FAST_METHOD (scaling, scaling_fits, scaling_add);

static gboolean
axis_doubles (const TidlAxis *axis, gint input_length, gint output_length)
{
  return axis->kernel_size == TIDL_DOUBLING_WINDOW && axis->stride == 2 &&
      axis->origin == -1 && output_length == 2 * input_length;
}

static gboolean
doubling_fits (const GstTidlFilters *filters, const TidlArgs *args,
    const GstTidlSchedule *schedule, gint64 *scratch_size)
{
  return filters->groups == filters->in_channels &&
      filters->groups == filters->out_channels &&
      args->out.width % TIDL_RUN == 0 &&
      axis_doubles (&args->x, args->in.width, args->out.width) &&
      axis_doubles (&args->y, args->in.height, args->out.height);
}

static void
doubling_add (GstNnPlan *plan, const GstTidlFilters *filters, TidlArgs args)
{
  args.weights = add_plain_weights (plan, filters);
  gst_tidl_plan_add_launch (plan, "tidl_double_runs", &args,
      args.out.channels * args.in.height * args.out.width / TIDL_RUN);
}

GST_TIDL_DEFINE_FAST_METHOD (doubling, doubling_fits, doubling_add);
