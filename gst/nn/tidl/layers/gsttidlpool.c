/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling over windows, and the average of whole planes. */
#include <gst/nn/tidl/plan/gsttidlplan.h>

/* Frameworks round the length of a pooled axis in different ways. Returns the
 * acceptable length that is nearest to @stated. */
static gint
get_pooled_length (const GstTidlAxis *axis, gint length, gint stated)
{
  gint shortest = gst_tidl_axis_get_length (axis, length);
  gint longest =
      MAX (gst_tidl_axis_get_length (axis, length + axis->stride - 1),
          (length + axis->stride - 1) / axis->stride);

  return CLAMP (stated, shortest, longest);
}

static gboolean
check_pooling (GstNnLayer *layer, GError **error)
{
  const GstTidlPooling *pooling = layer->params;
  TidlView in = gst_tidl_view_of (layer->inputs[0]),
           out = gst_tidl_view_of (layer->outputs[0]);

  return gst_tidl_check_axis (&pooling->x, error) &&
      gst_tidl_check_axis (&pooling->y, error) &&
      gst_tidl_check_shape (layer->outputs[0], in.channels,
          get_pooled_length (&pooling->y, in.height, out.height),
          get_pooled_length (&pooling->x, in.width, out.width), error);
}

static gdouble
count_taps (const GstNnLayer *layer)
{
  const GstTidlPooling *pooling = layer->params;

  return (gdouble) gst_nn_tensor_count (layer->outputs[0]) * pooling->x.kernel *
      pooling->y.kernel;
}

static TidlArgs
describe_pooling (const GstNnPlan *plan, const GstNnLayer *layer)
{
  const GstTidlPooling *pooling = layer->params;
  TidlArgs args = gst_tidl_plan_describe (plan, layer);

  args.x = gst_tidl_axis_describe (&pooling->x, args.in.width);
  args.y = gst_tidl_axis_describe (&pooling->y, args.in.height);
  args.pooling = pooling->type;
  return args;
}

static gboolean
axis_halves (const TidlAxis *axis, gint input_length, gint output_length)
{
  return axis->kernel_size == 2 && axis->stride == 2 && axis->origin == 0 &&
      input_length == 2 * output_length;
}

/* Only the general method can be part of a joint kernel, which is faster. */
static gboolean
halving_fits (
    const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch_size)
{
  TidlArgs args = describe_pooling (plan, layer);

  return !gst_tidl_plan_get_dialect (plan)->schedule.joins_launches &&
      args.pooling == TIDL_POOL_MAX && args.out.width % TIDL_RUN == 0 &&
      axis_halves (&args.x, args.in.width, args.out.width) &&
      axis_halves (&args.y, args.in.height, args.out.height);
}

static void
emit_halving (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  TidlArgs args = describe_pooling (plan, layer);

  gst_tidl_plan_add_launch (plan, "tidl_halve_runs", &args,
      gst_tidl_view_get_size (args.out) / TIDL_RUN);
}

static void
emit_pooling (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  TidlArgs args = describe_pooling (plan, layer);

  gst_tidl_plan_add_launch (
      plan, "tidl_pool", &args, gst_tidl_view_get_size (args.out))
      ->part = "pool";
}

static const GstNnMethod halving = { "halving in runs", halving_fits,
  emit_halving };
static const GstNnMethod windows = { "general", NULL, emit_pooling };

const GstTidlKind gst_tidl_pooling = {
  { "pooling", 1, 1, sizeof (GstTidlPooling), .infer = check_pooling,
      .count_operations = count_taps,
      .methods = GST_NN_METHODS (&halving, &windows) },
  .max_outputs = 1,
  .rule = TIDL_RULE_KEEP,

};

/* In TI's arithmetic, a plane that is too large averages to zero. */
static gboolean
check_average (GstNnLayer *layer, GError **error)
{
  TidlView in = gst_tidl_view_of (layer->inputs[0]);

  return gst_nn_check_range ("the area to average",
             (gint64) in.height * in.width, 1, TIDL_AVERAGE_UNIT, error) &&
      gst_tidl_check_size (layer->outputs[0], in.channels, error);
}

static void
emit_average (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gst_tidl_plan_launch_over_output (plan, layer, "tidl_average_planes", 1);
}

static const GstNnMethod planes = { "general", NULL, emit_average };

const GstTidlKind gst_tidl_global_average = {
  { "global-average", 1, 1, sizeof (GstTidlCommon), .infer = check_average,
      .methods = GST_NN_METHODS (&planes) },
  .max_outputs = 1,
  .rule = TIDL_RULE_AVERAGE,
};
