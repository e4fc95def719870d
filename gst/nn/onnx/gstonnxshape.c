/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operators that make constants, or rearrange values. */
#include <gst/nn/onnx/gstonnxnode.h>

#include <math.h>
#include <string.h>

static GstNnShape
get_shape (GstOnnxNode *node, const gchar *name, guint index)
{
  GstOnnxList list = gst_onnx_list (node, name, index);
  GstNnShape shape = { 0 };

  shape.rank =
      (gint) gst_onnx_check (node, "the rank", list.length, 0, GST_NN_MAX_RANK);
  memcpy (shape.dims, list.values, shape.rank * sizeof (gint64));
  return shape;
}

static GstNnTensor *
read_identity (GstOnnxNode *node, gint variant)
{
  return gst_onnx_input (node, 0);
}

static GstNnTensor *
read_dropout (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList ratio = gst_onnx_list (node, "ratio", 1);

  gst_onnx_attribute (node, "seed");
  gst_onnx_require (node, "is_test", 1);
  if (gst_onnx_list (node, "training_mode", 2).values[0] &&
      (ratio.length == 0 || ratio.reals[0] != 0))
    return GST_ONNX_FAIL (node, UNSUPPORTED,
        "training_mode is not supported. Export the model for evaluation");
  if (node->proto->n_output > 1)
    node->outputs[1] = gst_onnx_expand (node,
        gst_onnx_scalar (
            node, node->file->opset < 10 ? x->type : GST_NN_BOOL, 1),
        &x->shape);
  return x;
}

static GstNnTensor *
read_constant (GstOnnxNode *node, gint variant)
{
  static const gchar *const names[] = { "value", "value_float", "value_floats",
    "value_int", "value_ints" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    GstNnTensor *value = gst_onnx_setting (node, names[i], GST_ONNX_NO_INPUT);

    if (value)
      return value;
  }
  return GST_ONNX_FAIL (
      node, UNSUPPORTED, "a string or a sparse value is not supported");
}

static GstNnTensor *
read_constant_of_shape (GstOnnxNode *node, gint variant)
{
  GstNnShape shape = get_shape (node, "shape", 0);
  GstNnTensor *value = gst_onnx_setting (node, "value", GST_ONNX_NO_INPUT);

  value = value ? gst_onnx_reshape (node, value, &(GstNnShape){ 0 })
                : gst_onnx_scalar (node, GST_NN_FLOAT32, 0);
  return gst_onnx_expand (node, value, &shape);
}

static GstNnTensor *
read_range (GstOnnxNode *node, gint variant)
{
  gdouble start = gst_onnx_list (node, "start", 0).reals[0];
  gdouble limit = gst_onnx_list (node, "limit", 1).reals[0];
  gdouble delta = gst_onnx_list (node, "delta", 2).reals[0];
  gdouble count = ceil ((limit - start) / delta);
  GstNnTensor *range;
  gpointer values;

  if (!isfinite (count))
    return GST_ONNX_FAIL (node, INVALID, "no range leads from %g to %g by %g",
        start, limit, delta);
  range = gst_onnx_constant (node, gst_onnx_input (node, 0)->type,
      &GST_NN_SHAPE ((gint64) CLAMP (count, 0, G_MAXINT)), &values);
  for (gint64 i = 0; values && i < range->shape.dims[0]; i++)
    gst_nn_values_set_real (
        values, range->storage, i, start + (gdouble) i * delta);
  return range;
}

/* Counts a negative @position from the end, and clamps it. */
static gint64
clamp_position (gint64 position, gint64 size, gint64 min, gint64 max)
{
  position += position < 0 ? size : 0;
  return MIN (MAX (position, min), max);
}

static GstNnTensor *
read_shape (GstOnnxNode *node, gint variant)
{
  const GstNnShape *shape = &gst_onnx_input (node, 0)->shape;
  gint rank = shape->rank;
  gint64 start =
      clamp_position (gst_onnx_integer (node, "start", 0), rank, 0, rank);
  gint64 end =
      clamp_position (gst_onnx_integer (node, "end", rank), rank, start, rank);
  gpointer values;
  GstNnTensor *list = gst_onnx_constant (
      node, GST_NN_INT64, &GST_NN_SHAPE (end - start), &values);

  if (values)
    memcpy (values, shape->dims + start, gst_nn_tensor_get_size (list));
  return list;
}

static GstNnTensor *
read_size (GstOnnxNode *node, gint variant)
{
  return gst_onnx_scalar (node, GST_NN_INT64,
      (gdouble) gst_nn_tensor_count (gst_onnx_input (node, 0)));
}

static GstNnTensor *
read_reshape (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstNnShape shape = get_shape (node, "shape", 1);
  gboolean allows_zero = gst_onnx_integer (node, "allowzero", 0) != 0;
  gint free_axis = -1;

  for (gint i = 0; i < shape.rank; i++) {
    if (shape.dims[i] == 0 && !allows_zero && i < x->shape.rank)
      shape.dims[i] = x->shape.dims[i];
    if (shape.dims[i] == -1 && free_axis < 0) {
      free_axis = i;
      shape.dims[i] = 1;
    }
  }
  if (free_axis >= 0 && gst_nn_shape_check (&shape, NULL))
    shape.dims[free_axis] =
        gst_nn_tensor_count (x) / MAX (gst_nn_shape_count (&shape), 1);
  return gst_onnx_reshape (node, x, &shape);
}

static GstNnTensor *
read_flatten (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  gint rank = x->shape.rank;
  gint64 axis = gst_onnx_check (
      node, "the axis", gst_onnx_integer (node, "axis", 1), -rank, rank);
  GstNnShape shape = GST_NN_SHAPE (1, 1);

  for (gint i = 0; i < rank; i++)
    shape.dims[i >= (axis < 0 ? axis + rank : axis)] *= x->shape.dims[i];
  return gst_onnx_reshape (node, x, &shape);
}

static GstNnTensor *
read_squeeze (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList axes = gst_onnx_axes (node, 1, x->shape.rank, 0);
  guint mask = 0;

  for (gint i = 0; i < axes.length; i++)
    mask |= 1U << axes.values[i];
  for (gint i = 0; axes.length == 0 && i < x->shape.rank; i++)
    mask |= (guint) (x->shape.dims[i] == 1) << i;
  return gst_onnx_squeeze (node, x, mask);
}

static GstNnTensor *
read_unsqueeze (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstNnShape shape = { (gint) gst_onnx_check (node, "the rank",
      x->shape.rank + gst_onnx_list (node, "axes", 1).length, 0,
      GST_NN_MAX_RANK) };
  GstOnnxList axes = gst_onnx_axes (node, 1, shape.rank, 0);

  for (gint i = 0; i < axes.length; i++)
    shape.dims[axes.values[i]] = 1;
  for (gint i = 0, next = 0; i < shape.rank; i++) {
    if (shape.dims[i] == 0)
      shape.dims[i] = x->shape.dims[next++];
  }
  return gst_onnx_reshape (node, x, &shape);
}

static GstNnTensor *
read_transpose (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList order = gst_onnx_list (node, "perm", GST_ONNX_NO_INPUT);
  gint rank = x->shape.rank;

  if (order.length > 0)
    gst_onnx_check (node, "the length of perm", order.length, rank, rank);
  for (gint i = 0; i < rank; i++)
    order.values[i] = gst_onnx_check_axis (
        node, order.length > 0 ? order.values[i] : rank - 1 - i, rank);
  return gst_onnx_transpose (node, x, order.values);
}

static GstNnTensor *
read_expand (GstOnnxNode *node, gint variant)
{
  GstNnShape shape = get_shape (node, "shape", 1);

  return gst_onnx_expand (node, gst_onnx_input (node, 0), &shape);
}

static void
slice_axis (GstNnView *view, gint64 axis, gint64 start, gint64 end, gint64 by)
{
  gint64 size = view->shape.dims[axis], length;

  by = CLAMP (by, -GST_NN_MAX_VALUES, GST_NN_MAX_VALUES);
  start = clamp_position (start, size, 0, by > 0 ? size : size - 1);
  end = clamp_position (end, size, by > 0 ? 0 : -1, by > 0 ? size : size - 1);
  length = by > 0 ? end - start : start - end;
  view->shape.dims[axis] = length > 0 ? (length - 1) / ABS (by) + 1 : 0;
  view->starts[axis] = start;
  view->increments[axis] = by;
}

static GstNnTensor *
read_slice (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstOnnxList starts = gst_onnx_list (node, "starts", 1);
  GstOnnxList ends = gst_onnx_list (node, "ends", 2);
  GstOnnxList axes = gst_onnx_axes (node, 3, x->shape.rank, starts.length);
  GstOnnxList increments = gst_onnx_list (node, "steps", 4);
  GstNnView view = gst_nn_view_whole (&x->shape);

  if (starts.length != axes.length || ends.length != axes.length)
    return GST_ONNX_FAIL (
        node, INVALID, "the lengths of starts, ends and axes disagree");
  for (gint i = 0; i < axes.length; i++) {
    gint64 by = increments.length > 0 ? increments.values[i] : 1;

    if (by == 0)
      return GST_ONNX_FAIL (node, INVALID, "one of the steps is 0");
    slice_axis (&view, axes.values[i], starts.values[i], ends.values[i], by);
  }
  return gst_onnx_apply (node, &gst_nn_kind_view, &view, &x, 1);
}

static GstNnTensor *
read_split (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  const GstNnTensor *sizes = gst_onnx_setting (node, "split", 1);
  gint axis = gst_onnx_check_axis (
      node, gst_onnx_integer (node, "axis", 0), x->shape.rank);
  gint64 count = (gint64) node->proto->n_output, size = x->shape.dims[axis];
  GstNnView view = gst_nn_view_whole (&x->shape);

  gst_onnx_require (node, "num_outputs", count);
  if (sizes)
    gst_onnx_check (
        node, "the length of split", gst_nn_tensor_count (sizes), count, count);
  for (gint64 i = 0; i < count && !node->error; i++) {
    gint64 left = size - view.starts[axis];

    view.shape.dims[axis] = gst_onnx_check (node, "a part's size",
        sizes ? gst_nn_values_get_integer (sizes, i)
              : MIN ((size + count - 1) / count, left),
        i == count - 1 ? left : 0, left);
    node->outputs[i] = gst_onnx_apply (node, &gst_nn_kind_view, &view, &x, 1);
    view.starts[axis] += view.shape.dims[axis];
  }
  return node->outputs[0];
}

static GstNnTensor *
read_concat (GstOnnxNode *node, gint variant)
{
  gint axis = gst_onnx_check_axis (node, gst_onnx_integer (node, "axis", 1),
      gst_onnx_input (node, 0)->shape.rank);

  for (guint i = 1; i < node->proto->n_input; i++)
    gst_onnx_input (node, i);
  return gst_onnx_apply (
      node, &gst_nn_kind_concat, &axis, node->inputs, node->proto->n_input);
}

static GstNnTensor *
read_gather (GstOnnxNode *node, gint variant)
{
  GstNnTensor *x = gst_onnx_input (node, 0);
  GstNnTensor *positions = gst_onnx_input (node, 1);
  GstNnGather gather = { gst_onnx_check_axis (
      node, gst_onnx_integer (node, "axis", 0), x->shape.rank) };
  gint64 size = x->shape.dims[gather.axis], position = 0;
  gint64 n_known = positions->data ? gst_nn_tensor_count (positions) : 0;
  GstNnView view = gst_nn_view_whole (&x->shape);

  for (gint64 i = 0; i < n_known && !node->error; i++)
    position = gst_onnx_check (node, "an index",
        gst_nn_values_get_integer (positions, i), -size, size - 1);
  if (!positions->data || positions->shape.rank > 0)
    return gst_onnx_apply (node, &gst_nn_kind_gather, &gather,
        (GstNnTensor *[]){ x, positions }, 2);

  view.shape.dims[gather.axis] = 1;
  view.starts[gather.axis] = position < 0 ? position + size : position;
  x = gst_onnx_apply (node, &gst_nn_kind_view, &view, &x, 1);
  return gst_onnx_squeeze (node, x, 1U << gather.axis);
}

static GstNnTensor *
read_blocks (GstOnnxNode *node, gint to_depth)
{
  static const gchar *const modes[] = { "DCR", "CRD", NULL };
  GstNnTensor *x = gst_onnx_input (node, 0);
  gint64 side = gst_onnx_check (node, "blocksize",
      gst_onnx_integer (node, "blocksize", 0), 1, GST_NN_MAX_WINDOW);
  gint64 n = x->shape.dims[0], c = x->shape.dims[1];
  gint64 h = x->shape.dims[2], w = x->shape.dims[3], area = side * side;

  gst_onnx_check (node, "the input's rank", x->shape.rank, 4, 4);
  if (to_depth) {
    x = gst_onnx_reshape (
        node, x, &GST_NN_SHAPE (n, c, h / side, side, w / side, side));
    x = gst_onnx_transpose (node, x, (gint64[8]){ 0, 3, 5, 1, 2, 4 });
    return gst_onnx_reshape (
        node, x, &GST_NN_SHAPE (n, c * area, h / side, w / side));
  }
  if (gst_onnx_choice (node, "mode", modes) == 0) {
    x = gst_onnx_reshape (
        node, x, &GST_NN_SHAPE (n, side, side, c / area, h, w));
    x = gst_onnx_transpose (node, x, (gint64[8]){ 0, 3, 4, 1, 5, 2 });
  } else {
    x = gst_onnx_reshape (
        node, x, &GST_NN_SHAPE (n, c / area, side, side, h, w));
    x = gst_onnx_transpose (node, x, (gint64[8]){ 0, 1, 4, 2, 5, 3 });
  }
  return gst_onnx_reshape (
      node, x, &GST_NN_SHAPE (n, c / area, h * side, w * side));
}

const GstOnnxOperator gst_onnx_shape_operators[] = {
  { "Concat", read_concat, 0, G_MAXUINT },
  { "Constant", read_constant, 0, 0 },
  { "ConstantOfShape", read_constant_of_shape, 0, 1 },
  { "DepthToSpace", read_blocks, FALSE, 1 },
  { "Dropout", read_dropout, 0, 3 },
  { "Expand", read_expand, 0, 2 },
  { "Flatten", read_flatten, 0, 1 },
  { "Gather", read_gather, 0, 2 },
  { "Identity", read_identity, 0, 1 },
  { "Range", read_range, 0, 3 },
  { "Reshape", read_reshape, 0, 2 },
  { "Shape", read_shape, 0, 1 },
  { "Size", read_size, 0, 1 },
  { "Slice", read_slice, 0, 5 },
  { "SpaceToDepth", read_blocks, TRUE, 1 },
  { "Split", read_split, 0, 2 },
  { "Squeeze", read_squeeze, 0, 2 },
  { "Transpose", read_transpose, 0, 1 },
  { "Unsqueeze", read_unsqueeze, 0, 2 },
  { NULL },
};
