/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that show their input's values in another shape. */
#include <gst/nn/layers/gstnnwalk.h>

#include <string.h>

GstNnView
gst_nn_view_whole (const GstNnShape *shape)
{
  GstNnView view = { *shape };

  for (gint i = 0; i < shape->rank; i++) {
    view.axes[i] = i;
    view.increments[i] = 1;
  }
  return view;
}

/* A reader's mistake must not become a read outside the tensor, so this checks
 * the first and last position along each axis. */
static gboolean
infer_view (GstNnLayer *layer, GError **error)
{
  const GstNnView *view = layer->params;
  const GstNnShape *in = &layer->inputs[0]->shape;
  gint64 lasts[GST_NN_MAX_RANK];
  guint used = 0;

  if (!gst_nn_values_describe (
          layer->outputs[0], layer->inputs[0]->type, &view->shape, error))
    return FALSE;
  if (gst_nn_shape_count (&view->shape) == 0)
    return TRUE;
  memcpy (lasts, view->starts, sizeof (lasts));
  for (gint i = 0; i < view->shape.rank; i++) {
    if (view->increments[i] == 0)
      continue;
    if (!gst_nn_check_range (
            "an axis", view->axes[i], 0, in->rank - 1, error) ||
        !gst_nn_check_range ("an increment", view->increments[i],
            -GST_NN_MAX_VALUES, GST_NN_MAX_VALUES, error))
      return FALSE;
    if (used >> view->axes[i] & 1)
      return GST_NN_FAIL (
          error, INVALID, "axis %d is named twice", view->axes[i]);
    used |= 1U << view->axes[i];
    lasts[view->axes[i]] += (view->shape.dims[i] - 1) * view->increments[i];
  }
  for (gint i = 0; i < in->rank; i++) {
    if (!gst_nn_check_range (
            "a first position", view->starts[i], 0, in->dims[i] - 1, error) ||
        !gst_nn_check_range (
            "a last position", lasts[i], 0, in->dims[i] - 1, error))
      return FALSE;
  }
  return TRUE;
}

static GstNnOperand
locate_view (const GstNnLayer *layer)
{
  const GstNnView *view = layer->params;
  const GstNnTensor *in = layer->inputs[0];
  GstNnOperand operand = { in };

  if (gst_nn_shape_count (&view->shape) == 0)
    return operand;
  for (gint i = 0; i < in->shape.rank; i++)
    operand.place += view->starts[i] * in->strides[i];
  for (gint i = 0; i < view->shape.rank; i++) {
    if (view->increments[i] != 0)
      operand.strides[i] = in->strides[view->axes[i]] *
          (view->shape.dims[i] > 1 ? view->increments[i] : 1);
  }
  return operand;
}

static gboolean
evaluate_view (const GstNnLayer *layer, gpointer values, GError **error)
{
  GstNnWalk walk = { layer->outputs[0]->shape, { locate_view (layer) }, 1 };
  gint64 index = 0;

  do
    gst_nn_values_copy (
        values, index++, layer->inputs[0], walk.operands[0].place);
  while (gst_nn_walk_advance (&walk));
  return TRUE;
}

static void
arrange_view (GstNnLayer *layer)
{
  GstNnOperand operand = locate_view (layer);
  GstNnTensor *out = layer->outputs[0];

  out->parent = layer->inputs[0];
  out->offset = operand.place;
  memcpy (out->strides, operand.strides, sizeof (out->strides));
}

const GstNnKind gst_nn_kind_view = {
  .name = "view",
  .min_inputs = 1,
  .max_inputs = 1,
  .params_size = sizeof (GstNnView),
  .infer = infer_view,
  .evaluate = evaluate_view,
  .arrange = arrange_view,
};

static gboolean
infer_reshape (GstNnLayer *layer, GError **error)
{
  const GstNnShape *shape = layer->params;
  const GstNnTensor *in = layer->inputs[0];

  if (!gst_nn_values_describe (layer->outputs[0], in->type, shape, error))
    return FALSE;
  return gst_nn_shape_count (shape) == gst_nn_tensor_count (in) ||
      GST_NN_FAIL (error, INVALID,
          "the shapes %s and %s disagree in their number of values",
          GST_NN_SHAPE_TEXT (&in->shape), GST_NN_SHAPE_TEXT (shape));
}

static gboolean
evaluate_reshape (const GstNnLayer *layer, gpointer values, GError **error)
{
  memcpy (values, g_bytes_get_data (layer->inputs[0]->data, NULL),
      gst_nn_tensor_get_size (layer->inputs[0]));
  return TRUE;
}

/* Finds the strides that show @tensor in @shape. There are none if that joins
 * axes that do not continue each other. */
static gboolean
find_strides (
    const GstNnTensor *tensor, const GstNnShape *shape, gint64 *strides)
{
  gint source = tensor->shape.rank - 1;
  gint64 stride = 1, available = 1; /* of the values that continue evenly */

  for (gint axis = shape->rank - 1; axis >= 0; axis--) {
    for (; source >= 0 && available % shape->dims[axis] != 0; source--) {
      if (tensor->shape.dims[source] == 1)
        continue;
      if (available == 1)
        stride = tensor->strides[source];
      else if (tensor->strides[source] != stride * available)
        return FALSE;
      available *= tensor->shape.dims[source];
    }
    strides[axis] = stride;
    stride *= shape->dims[axis];
    available /= shape->dims[axis];
  }
  return TRUE;
}

static void
arrange_reshape (GstNnLayer *layer)
{
  GstNnTensor *in = layer->inputs[0], *out = layer->outputs[0];
  gint64 strides[GST_NN_MAX_RANK];

  out->parent = in;
  if (gst_nn_tensor_count (out) == 0 ||
      find_strides (in, &out->shape, out->strides))
    return;

  /* The values must move. Four axes are most likely a picture that a
   * convolution will read, as after a shuffle of channels. */
  out->parent = NULL;
  if (out->shape.rank == 4) {
    gst_nn_tensor_set_dense_axis (out, 1);
    if (find_strides (out, &in->shape, strides))
      return;
  }
  gst_nn_tensor_set_order (out, NULL);
}

static void
emit_reshape (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnTensor *in = layer->inputs[0], *out = layer->outputs[0];
  GstNnWalk walk = { in->shape, { { out } }, 1 };

  if (out->parent)
    return;
  find_strides (out, &in->shape, walk.operands[0].strides);
  gst_nn_walk_add (&walk, in);
  gst_nn_walk_emit_copy (&walk, plan);
}

const GstNnKind gst_nn_kind_reshape = {
  .name = "reshape",
  .min_inputs = 1,
  .max_inputs = 1,
  .params_size = sizeof (GstNnShape),
  .infer = infer_reshape,
  .evaluate = evaluate_reshape,
  .arrange = arrange_reshape,
  .methods = GST_NN_METHODS (
      &(const GstNnMethod){ "view or copy", NULL, emit_reshape }),
};
