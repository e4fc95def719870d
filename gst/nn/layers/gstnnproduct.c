/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

static gboolean
infer (GstNnLayer *layer, GError **error)
{
  GstNnShape left = layer->inputs[0]->shape, right = layer->inputs[1]->shape;

  if (!gst_nn_values_check_real (layer->inputs[0], error) ||
      !gst_nn_values_check_real (layer->inputs[1], error))
    return FALSE;
  if (left.rank < 2 || right.rank < 2 ||
      left.dims[left.rank - 1] != right.dims[right.rank - 2])
    return GST_NN_FAIL (error, INVALID,
        "the shapes %s and %s disagree, and cannot be multiplied",
        GST_NN_SHAPE_TEXT (&left), GST_NN_SHAPE_TEXT (&right));
  left.dims[left.rank - 1] = right.dims[right.rank - 2] = 1;
  return gst_nn_shape_broadcast (&left, &right, error) &&
      gst_nn_values_describe (
          layer->outputs[0], layer->inputs[0]->type, &left, error);
}

static gint
get_dense_axis (const GstNnLayer *layer, guint input)
{
  return input == 1 ? layer->inputs[1]->shape.rank - 1 : -1;
}

static gint64
get_depth (const GstNnLayer *layer)
{
  const GstNnShape *left = &layer->inputs[0]->shape;

  return left->dims[left->rank - 1];
}

static gdouble
count_operations (const GstNnLayer *layer)
{
  return (gdouble) gst_nn_tensor_count (layer->outputs[0]) *
      (gdouble) get_depth (layer);
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  GstNnWalk walk = { layer->outputs[0]->shape };
  gint rows = walk.shape.rank - 2, columns = rows + 1;
  GstNnOperand *out = gst_nn_walk_add (&walk, layer->outputs[0]);
  GstNnOperand *left = gst_nn_walk_add (&walk, layer->inputs[0]);
  GstNnOperand *right = gst_nn_walk_add (&walk, layer->inputs[1]);
  NnProduct arguments = {
    .n_rows = (gint) walk.shape.dims[rows],
    .depth = (gint) get_depth (layer),
    .out_row_stride = (gint) out->strides[rows],
    .left_row_stride = (gint) left->strides[rows],
    .left_depth_stride = (gint) left->strides[columns],
    .right_depth_stride = (gint) right->strides[rows],
  };

  walk.shape.dims[rows] = GST_CL_DIVIDE_UP (arguments.n_rows, NN_PRODUCT_ROWS);
  walk.scalar_axes = (1U << columns) - 1;
  gst_nn_walk_add (&walk, NULL)->strides[rows] = NN_PRODUCT_ROWS;
  out->strides[rows] *= NN_PRODUCT_ROWS;
  left->strides[rows] *= NN_PRODUCT_ROWS;
  left->strides[columns] = right->strides[rows] = 0;
  gst_nn_walk_encode (&walk, plan, arguments.depth, &arguments.walk);
  gst_nn_program_launch (plan, "nn_multiply", arguments.walk.n_units,
      &arguments, sizeof (arguments));
}

const GstNnKind gst_nn_kind_product = {
  .name = "product",
  .min_inputs = 2,
  .max_inputs = 2,
  .infer = infer,
  .get_dense_axis = get_dense_axis,
  .count_operations = count_operations,
  .methods = GST_NN_METHODS (&(const GstNnMethod){ "rows", NULL, emit }),
};
