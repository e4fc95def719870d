/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

enum {
  VALUES,
  POSITIONS,
  SHARES,
};

static gboolean
is_weighted (const GstNnLayer *layer)
{
  return layer->n_inputs > SHARES;
}

static gint
count_new_axes (const GstNnLayer *layer)
{
  return is_weighted (layer) ? 1 : layer->inputs[POSITIONS]->shape.rank;
}

static gint64
count_taps (const GstNnLayer *layer)
{
  return is_weighted (layer) ? layer->inputs[SHARES]->shape.dims[1] : 1;
}

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnGather *gather = layer->params;
  const GstNnTensor *in = layer->inputs[VALUES];
  gint n_new = count_new_axes (layer);
  GstNnShape shape = { 0 };

  /* The walk may need an axis of its own for the vectors. */
  if (!gst_nn_check_range (
          "the axis", gather->axis, 0, in->shape.rank - 1, error) ||
      !gst_nn_check_range ("the output's rank", in->shape.rank - 1 + n_new, 0,
          GST_NN_MAX_RANK - 1, error) ||
      !gst_nn_check_range ("the size of the axis", in->shape.dims[gather->axis],
          0, GST_NN_MAX_EXACT_INTEGER, error) ||
      (is_weighted (layer) && !gst_nn_values_check_real (in, error)))
    return FALSE;
  for (gint i = 0; i < in->shape.rank; i++) {
    for (gint j = 0; i == gather->axis && j < n_new; j++)
      shape.dims[shape.rank++] = layer->inputs[POSITIONS]->shape.dims[j];
    if (i != gather->axis)
      shape.dims[shape.rank++] = in->shape.dims[i];
  }
  return gst_nn_values_describe (layer->outputs[0], in->type, &shape, error);
}

static GstNnWalk
describe_walk (const GstNnLayer *layer)
{
  const GstNnTensor *in = layer->inputs[VALUES];
  gint axis = ((GstNnGather *) layer->params)->axis;
  gint n_new = count_new_axes (layer);
  GstNnWalk walk = { layer->outputs[0]->shape };

  gst_nn_walk_add (&walk, layer->outputs[0]);
  for (guint i = 0; i < layer->n_inputs; i++) {
    GstNnOperand *operand = &walk.operands[walk.n_operands++];

    operand->tensor = layer->inputs[i];
    for (gint j = 0; i != VALUES && j < n_new; j++)
      operand->strides[axis + j] = operand->tensor->strides[j];
  }
  for (gint i = 0; i < in->shape.rank; i++) {
    if (i != axis)
      walk.operands[1 + VALUES].strides[i < axis ? i : i + n_new - 1] =
          in->strides[i];
  }
  walk.scalar_axes = ((1U << n_new) - 1) << axis;
  return walk;
}

static gboolean
evaluate (const GstNnLayer *layer, gpointer values, GError **error)
{
  const GstNnGather *gather = layer->params;
  const GstNnTensor *in = layer->inputs[VALUES];
  gint64 size = in->shape.dims[gather->axis];
  GstNnWalk walk = describe_walk (layer);
  const GstNnOperand *operands = walk.operands + 1;

  do {
    gint64 source = -1;
    gdouble sum = 0;

    for (gint64 tap = 0; tap < count_taps (layer); tap++) {
      gint64 position = gst_nn_values_get_integer (
          layer->inputs[POSITIONS], operands[POSITIONS].place + tap);

      position += position < 0 ? size : 0;
      source = position >= 0 && position < size
          ? operands[VALUES].place + position * in->strides[gather->axis]
          : -1;
      sum += (source < 0 ? gather->fill : gst_nn_values_get_real (in, source)) *
          (is_weighted (layer) ? gst_nn_values_get_real (layer->inputs[SHARES],
                                     operands[SHARES].place + tap)
                               : 1);
    }
    if (source >= 0 && !is_weighted (layer))
      gst_nn_values_copy (values, walk.operands[0].place, in, source);
    else
      gst_nn_values_set_real (values, in->storage, walk.operands[0].place, sum);
  } while (gst_nn_walk_advance (&walk));
  return TRUE;
}

static void
arrange (GstNnLayer *layer)
{
  if (count_new_axes (layer) == 1)
    gst_nn_tensor_follow (layer->outputs[0], layer->inputs[VALUES]);
}

static gdouble
count_operations (const GstNnLayer *layer)
{
  return (gdouble) gst_nn_tensor_count (layer->outputs[0]) *
      (gdouble) count_taps (layer);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnGather *gather = layer->params;
  const GstNnTensor *in = layer->inputs[VALUES];
  GstNnWalk walk = describe_walk (layer);
  NnGather arguments = {
    .size = (gint) in->shape.dims[gather->axis],
    .stride = (gint) in->strides[gather->axis],
    .n_taps = (gint) count_taps (layer),
    .is_weighted = is_weighted (layer),
    .fill = gather->fill,
  };

  gst_nn_walk_encode (&walk, plan, arguments.n_taps, &arguments.walk);
  gst_nn_program_launch (plan, "nn_gather", arguments.walk.n_units, &arguments,
      sizeof (arguments));
}

const GstNnKind gst_nn_kind_gather = {
  .name = "gather",
  .min_inputs = 2,
  .max_inputs = 3,
  .params_size = sizeof (GstNnGather),
  .infer = infer,
  .evaluate = evaluate,
  .arrange = arrange,
  .count_operations = count_operations,
  .methods = GST_NN_METHODS (&(const GstNnMethod){ "walk", NULL, emit }),
};
