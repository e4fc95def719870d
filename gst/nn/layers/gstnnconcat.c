/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnwalk.h>

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  const GstNnTensor *first = layer->inputs[0];
  gint axis = *(gint *) layer->params;
  GstNnShape shape = first->shape;

  if (!gst_nn_check_range ("the axis", axis, 0, shape.rank - 1, error))
    return FALSE;
  for (guint i = 1; i < layer->n_inputs; i++) {
    const GstNnTensor *in = layer->inputs[i];
    GstNnShape expected = first->shape;

    expected.dims[axis] = in->shape.dims[axis];
    if (!gst_nn_shape_equal (&expected, &in->shape))
      return GST_NN_FAIL (error, INVALID,
          "the shapes %s and %s disagree, and cannot be joined along axis %d",
          GST_NN_SHAPE_TEXT (&first->shape), GST_NN_SHAPE_TEXT (&in->shape),
          axis);
    if (in->storage != first->storage)
      return GST_NN_FAIL (error, INVALID, "%s and %s cannot be joined",
          gst_nn_type_get_name (first->type), gst_nn_type_get_name (in->type));
    shape.dims[axis] += in->shape.dims[axis];
  }
  return gst_nn_values_describe (layer->outputs[0], first->type, &shape, error);
}

/* Returns the walk of an input that goes to @position, and advances that. */
static GstNnWalk
describe_walk (const GstNnLayer *layer, guint input, gint64 *position)
{
  gint axis = *(gint *) layer->params;
  const GstNnTensor *in = layer->inputs[input], *out = layer->outputs[0];
  GstNnWalk walk = { in->shape };

  gst_nn_walk_add (&walk, out)->place = *position * out->strides[axis];
  gst_nn_walk_add (&walk, in);
  *position += in->shape.dims[axis];
  return walk;
}

static gboolean
evaluate (const GstNnLayer *layer, gpointer values, GError **error)
{
  gint64 position = 0;

  for (guint i = 0; i < layer->n_inputs; i++) {
    GstNnWalk walk = describe_walk (layer, i, &position);

    if (gst_nn_shape_count (&walk.shape) == 0)
      continue;
    do
      gst_nn_values_copy (values, walk.operands[0].place, layer->inputs[i],
          walk.operands[1].place);
    while (gst_nn_walk_advance (&walk));
  }
  return TRUE;
}

static void
arrange (GstNnLayer *layer)
{
  const GstNnTensor *best = layer->inputs[0];

  for (guint i = 1; i < layer->n_inputs; i++) {
    const GstNnTensor *in = layer->inputs[i];

    if (!in->data &&
        (best->data || gst_nn_tensor_count (in) > gst_nn_tensor_count (best)))
      best = in;
  }
  gst_nn_tensor_follow (layer->outputs[0], best);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  gint64 position = 0;

  for (guint i = 0; i < layer->n_inputs; i++) {
    const GstNnTensor *in = layer->inputs[i];
    GstNnWalk walk = describe_walk (layer, i, &position);

    if (in->parent != layer->outputs[0] || in->offset != walk.operands[0].place)
      gst_nn_walk_emit_copy (&walk, plan);
  }
}

const GstNnKind gst_nn_kind_concat = {
  .name = "concat",
  .min_inputs = 1,
  .max_inputs = 1024,
  .params_size = sizeof (gint),
  .infer = infer,
  .evaluate = evaluate,
  .arrange = arrange,
  .methods =
      GST_NN_METHODS (&(const GstNnMethod){ "placement or copy", NULL, emit }),
};
