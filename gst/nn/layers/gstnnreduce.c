/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

/* A GPU's item takes at least this many terms before another shares them. */
#define MIN_PART_LENGTH 8
#define ITEMS_PER_CORE 512

static gboolean
gives_position (const GstNnReduce *reduce)
{
  return reduce->reduction >= NN_REDUCE_FIRST_GREATEST;
}

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnReduce *reduce = layer->params;
  const GstNnTensor *in = layer->inputs[0];
  GstNnShape shape = in->shape;

  if (gst_nn_tensor_count (in) == 0)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "the empty input %s is not supported", GST_NN_SHAPE_TEXT (&shape));
  if (!in->data && reduce->reduction <= NN_REDUCE_PRODUCT &&
      !gst_nn_values_check_real (in, error))
    return FALSE;
  for (gint i = 0; i < shape.rank; i++) {
    if (!(reduce->axes >> i & 1))
      continue;
    if (gives_position (reduce) &&
        !gst_nn_check_range ("the size of the axis", shape.dims[i], 1,
            GST_NN_MAX_EXACT_INTEGER, error))
      return FALSE;
    shape.dims[i] = 1;
  }
  return gst_nn_values_describe (layer->outputs[0],
      gives_position (reduce) ? GST_NN_INT64 : in->type, &shape, error);
}

static GstNnWalk
describe_walk (const GstNnLayer *layer)
{
  GstNnWalk walk = { layer->outputs[0]->shape };

  gst_nn_walk_add (&walk, layer->outputs[0]);
  gst_nn_walk_add (&walk, layer->inputs[0]);
  return walk;
}

/* @terms visits the terms of one output. */
static gdouble
reduce_terms (NnReduction reduction, GstNnWalk *terms)
{
  const GstNnOperand *in = terms->operands;
  gdouble total = gst_nn_values_get_real (in->tensor, in->place);
  gint64 count = 1, best = 0;

  for (; gst_nn_walk_advance (terms); count++) {
    gdouble x = gst_nn_values_get_real (in->tensor, in->place);

    if (x > total || (x == total && reduction == NN_REDUCE_LAST_GREATEST))
      best = count;
    if (reduction <= NN_REDUCE_MEAN)
      total += x;
    else if (reduction == NN_REDUCE_PRODUCT)
      total *= x;
    else
      total = reduction == NN_REDUCE_MINIMUM ? MIN (total, x) : MAX (total, x);
  }
  if (reduction >= NN_REDUCE_FIRST_GREATEST)
    return (gdouble) best;
  return reduction == NN_REDUCE_MEAN ? total / (gdouble) count : total;
}

static gboolean
evaluate (const GstNnLayer *layer, gpointer values, GError **error)
{
  const GstNnReduce *reduce = layer->params;
  GstNnWalk walk = describe_walk (layer), terms = { layer->inputs[0]->shape };

  gst_nn_walk_add (&terms, layer->inputs[0]);
  for (gint i = 0; i < terms.shape.rank; i++)
    terms.shape.dims[i] /= walk.shape.dims[i];
  do {
    terms.operands[0].place = walk.operands[1].place;
    gst_nn_values_set_real (values, layer->outputs[0]->storage,
        walk.operands[0].place, reduce_terms (reduce->reduction, &terms));
  } while (gst_nn_walk_advance (&walk));
  return TRUE;
}

static void
arrange (GstNnLayer *layer)
{
  gst_nn_tensor_follow (layer->outputs[0], layer->inputs[0]);
}

static gdouble
count_operations (const GstNnLayer *layer)
{
  return (gdouble) gst_nn_tensor_count (layer->inputs[0]);
}

/* Lists the reduced axes from the smallest stride, and joins those that
 * continue each other. */
static void
list_reduced_axes (const GstNnTensor *in, guint axes, NnReduce *reduce)
{
  reduce->count = reduce->dims[0] = 1;
  while (axes) {
    gint next = g_bit_nth_lsf (axes, -1), last = reduce->rank - 1;

    for (gint i = next; i < in->shape.rank; i++) {
      if ((axes >> i & 1) && ABS (in->strides[i]) < ABS (in->strides[next]))
        next = i;
    }
    axes &= ~(1U << next);
    if (in->shape.dims[next] == 1)
      continue;
    reduce->count *= (gint) in->shape.dims[next];
    if (last >= 0 &&
        in->strides[next] ==
            (gint64) reduce->strides[last] * reduce->dims[last]) {
      reduce->dims[last] *= (gint) in->shape.dims[next];
    } else {
      reduce->dims[reduce->rank] = (gint) in->shape.dims[next];
      reduce->strides[reduce->rank++] = (gint) in->strides[next];
    }
  }
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnReduce *reduce = layer->params;
  GstNnWalk walk = describe_walk (layer);
  NnReduce arguments = { .reduction = reduce->reduction, .n_parts = 1 };
  gint64 n_units;

  list_reduced_axes (layer->inputs[0], reduce->axes, &arguments);
  gst_nn_walk_encode (&walk, plan, arguments.count, &arguments.walk);
  n_units = arguments.walk.n_units;
  if (gst_nn_plan_has_vectors (plan)) {
    gst_nn_program_launch (
        plan, "nn_reduce", n_units, &arguments, sizeof (arguments));
    return;
  }
  while (!gives_position (reduce) && arguments.n_parts < NN_GROUP_SIZE &&
      arguments.dims[0] > arguments.n_parts * MIN_PART_LENGTH &&
      n_units * arguments.n_parts < plan->schedule.n_cores * ITEMS_PER_CORE)
    arguments.n_parts *= 2;
  gst_nn_program_launch_groups (plan, "nn_reduce",
      GST_CL_DIVIDE_UP (n_units * arguments.n_parts, NN_GROUP_SIZE), &arguments,
      sizeof (arguments));
}

const GstNnKind gst_nn_kind_reduce = {
  .name = "reduce",
  .min_inputs = 1,
  .max_inputs = 1,
  .params_size = sizeof (GstNnReduce),
  .infer = infer,
  .evaluate = evaluate,
  .arrange = arrange,
  .count_operations = count_operations,
  .methods = GST_NN_METHODS (&(const GstNnMethod){ "walk", NULL, emit }),
};
