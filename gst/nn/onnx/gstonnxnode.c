/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxnode.h>

#include <gst/nn/layers/gstnnwalk.h>
#include <string.h>

#define MAX_ATTRIBUTES 64
#define MAX_LINKS 1024 /* the inputs, or outputs, of a node */
#define IS(attribute, kind) \
  ((attribute)->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##kind)

void
gst_onnx_node_read (GstOnnxNode *node)
{
  const Onnx__NodeProto *proto = node->proto;
  const GstOnnxOperator *row = gst_onnx_find_operator (proto->op_type);

  gst_onnx_check (node, "the number of inputs", (gint64) proto->n_input, 0,
      MIN (row->max_inputs, MAX_LINKS));
  gst_onnx_check (
      node, "the number of outputs", (gint64) proto->n_output, 1, MAX_LINKS);
  gst_onnx_check (node, "the number of attributes", (gint64) proto->n_attribute,
      0, MAX_ATTRIBUTES);
  if (node->error)
    return;
  node->outputs[0] = row->read (node, row->variant);
  for (gsize i = 0; i < proto->n_attribute; i++) {
    if (!(node->known_attributes >> i & 1))
      GST_ONNX_FAIL (node, UNSUPPORTED,
          "the attribute " NAME " is not supported",
          gst_onnx_text (proto->attribute[i]->name));
  }
}

static GstNnTensor *
get_placeholder (GstOnnxNode *node)
{
  return gst_nn_graph_add_tensor (node->graph, NULL);
}

GstNnTensor *
gst_onnx_fail (GstOnnxNode *node, GstNnError code, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (!node->error)
    node->error = g_error_new_valist (GST_NN_ERROR, code, format, arguments);
  va_end (arguments);
  return get_placeholder (node);
}

gint64
gst_onnx_check (
    GstOnnxNode *node, const gchar *name, gint64 value, gint64 min, gint64 max)
{
  return !node->error &&
          gst_nn_check_range (name, value, min, max, &node->error)
      ? value
      : min;
}

gint
gst_onnx_check_axis (GstOnnxNode *node, gint64 axis, gint rank)
{
  gst_onnx_check (node, "the rank", rank, 1, GST_NN_MAX_RANK);
  axis = gst_onnx_check (node, "an axis", axis, -rank, rank - 1);
  return node->error ? 0 : (gint) (axis < 0 ? axis + rank : axis);
}

GstNnTensor *
gst_onnx_optional (GstOnnxNode *node, guint index)
{
  return index < node->proto->n_input ? node->inputs[index] : NULL;
}

GstNnTensor *
gst_onnx_input (GstOnnxNode *node, guint index)
{
  GstNnTensor *tensor = gst_onnx_optional (node, index);

  return tensor ? tensor
                : GST_ONNX_FAIL (node, INVALID, "input %u is missing", index);
}

const Onnx__AttributeProto *
gst_onnx_attribute (GstOnnxNode *node, const gchar *name)
{
  for (gsize i = 0; i < node->proto->n_attribute; i++) {
    if (g_strcmp0 (node->proto->attribute[i]->name, name) == 0) {
      node->known_attributes |= G_GUINT64_CONSTANT (1) << i;
      return node->proto->attribute[i];
    }
  }
  return NULL;
}

static void
check_kind (GstOnnxNode *node, const gchar *name, gboolean is_right)
{
  if (!is_right)
    GST_ONNX_FAIL (node, INVALID, "the attribute %s has the wrong type", name);
}

gint64
gst_onnx_integer (GstOnnxNode *node, const gchar *name, gint64 fallback)
{
  const Onnx__AttributeProto *attribute = gst_onnx_attribute (node, name);

  check_kind (node, name, !attribute || IS (attribute, INT));
  return attribute ? attribute->i : fallback;
}

gfloat
gst_onnx_real (GstOnnxNode *node, const gchar *name, gfloat fallback)
{
  const Onnx__AttributeProto *attribute = gst_onnx_attribute (node, name);

  check_kind (node, name, !attribute || IS (attribute, FLOAT));
  return attribute ? attribute->f : fallback;
}

gint
gst_onnx_choice (
    GstOnnxNode *node, const gchar *name, const gchar *const *choices)
{
  const Onnx__AttributeProto *attribute = gst_onnx_attribute (node, name);
  g_autofree gchar *text = NULL;

  if (!attribute || attribute->s.len == 0)
    return 0;
  text = g_strndup ((const gchar *) attribute->s.data, attribute->s.len);
  for (gint i = 0; choices[i]; i++) {
    if (g_str_equal (text, choices[i]))
      return i;
  }
  GST_ONNX_FAIL (node, UNSUPPORTED, "%s=" NAME " is not supported", name, text);
  return 0;
}

void
gst_onnx_require (GstOnnxNode *node, const gchar *name, gint64 value)
{
  gint64 given = gst_onnx_integer (node, name, value);

  if (given != value)
    GST_ONNX_FAIL (node, UNSUPPORTED,
        "%s=%" G_GINT64_FORMAT " is not supported", name, given);
}

GstNnType
gst_onnx_type (GstOnnxNode *node, gint64 number)
{
  GstNnType type = GST_NN_FLOAT32;

  if (!node->error)
    gst_onnx_convert_type (number, &type, &node->error);
  return type;
}

static GstNnTensor *
copy_constant (GstOnnxNode *node, GstNnType type, const GstNnShape *shape,
    gconstpointer data)
{
  gpointer values;
  GstNnTensor *tensor = gst_onnx_constant (node, type, shape, &values);

  if (values && data)
    memcpy (values, data, gst_nn_tensor_get_size (tensor));
  return tensor;
}

static GstNnTensor *
convert_attribute (GstOnnxNode *node, const Onnx__AttributeProto *given)
{
  const GstNnShape scalar = { 0 };

  if (IS (given, INT))
    return copy_constant (node, GST_NN_INT64, &scalar, &given->i);
  if (IS (given, FLOAT))
    return copy_constant (node, GST_NN_FLOAT32, &scalar, &given->f);
  if (IS (given, INTS))
    return copy_constant (
        node, GST_NN_INT64, &GST_NN_SHAPE (given->n_ints), given->ints);
  if (IS (given, FLOATS))
    return copy_constant (
        node, GST_NN_FLOAT32, &GST_NN_SHAPE (given->n_floats), given->floats);
  check_kind (node, given->name, given->t != NULL);
  return node->error ? NULL
                     : gst_onnx_read_constant (node->file, node->graph,
                           given->t, node->external_size, &node->error);
}

GstNnTensor *
gst_onnx_setting (GstOnnxNode *node, const gchar *name, guint index)
{
  const Onnx__AttributeProto *attribute = gst_onnx_attribute (node, name);
  GstNnTensor *tensor = attribute ? convert_attribute (node, attribute)
                                  : gst_onnx_optional (node, index);

  if (tensor && !tensor->data)
    GST_ONNX_FAIL (node, UNSUPPORTED,
        "the input %s depends on the frame's values, which is not supported",
        name);
  return node->error ? NULL : tensor;
}

GstOnnxList
gst_onnx_list (GstOnnxNode *node, const gchar *name, guint index)
{
  const GstNnTensor *tensor = gst_onnx_setting (node, name, index);
  g_autofree gchar *subject = g_strconcat ("the length of ", name, NULL);
  GstOnnxList list = { 0 };

  list.length = (gint) gst_onnx_check (node, subject,
      tensor ? gst_nn_tensor_count (tensor) : 0, 0, G_N_ELEMENTS (list.values));
  for (gint i = 0; i < list.length; i++) {
    list.values[i] = gst_nn_values_get_integer (tensor, i);
    list.reals[i] = gst_nn_values_get_real (tensor, i);
  }
  return list;
}

GstOnnxList
gst_onnx_axes (GstOnnxNode *node, guint index, gint rank, gint count)
{
  GstOnnxList axes = gst_onnx_list (node, "axes", index);
  guint seen = 0;

  if (axes.length == 0) {
    for (; axes.length < count; axes.length++)
      axes.values[axes.length] = axes.length;
  }
  for (gint i = 0; i < axes.length; i++) {
    gint axis = gst_onnx_check_axis (node, axes.values[i], rank);

    if (seen >> axis & 1)
      GST_ONNX_FAIL (node, INVALID, "axis %d is named twice", axis);
    seen |= 1U << axis;
    axes.values[i] = axis;
  }
  return node->error ? (GstOnnxList){ 0 } : axes;
}

GstNnTensor *
gst_onnx_constant (GstOnnxNode *node, GstNnType type, const GstNnShape *shape,
    gpointer *values)
{
  GstNnTensor *tensor = gst_nn_graph_add_tensor (node->graph, NULL);

  *values = NULL;
  if (!node->error &&
      gst_nn_values_describe (tensor, type, shape, &node->error))
    *values =
        gst_nn_graph_allocate_constant (node->graph, tensor, &node->error);
  return tensor;
}

GstNnTensor *
gst_onnx_scalar (GstOnnxNode *node, GstNnType type, gdouble value)
{
  gpointer values;
  GstNnTensor *tensor =
      gst_onnx_constant (node, type, &(GstNnShape){ 0 }, &values);

  if (values)
    gst_nn_values_set_real (values, tensor->storage, 0, value);
  return tensor;
}

/* On the device, every value is a float. */
static void
check_exact (GstOnnxNode *node, const GstNnTensor *tensor)
{
  gboolean has_integers = tensor->data && !gst_nn_type_is_real (tensor->type);

  for (gint64 i = 0;
       has_integers && !node->error && i < gst_nn_tensor_count (tensor); i++) {
    gdouble value = gst_nn_values_get_real (tensor, i);

    if ((gfloat) value != value)
      (void) GST_ONNX_FAIL (node, UNSUPPORTED, GST_ONNX_INEXACT_INTEGER, value);
  }
}

GstNnTensor *
gst_onnx_apply (GstOnnxNode *node, const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs)
{
  GstNnTensor *tensor = node->error
      ? NULL
      : gst_nn_graph_apply (
            node->graph, kind, params, inputs, n_inputs, &node->error);

  gboolean is_whole = kind == &gst_nn_kind_map &&
      (((const GstNnMap *) params)->function == NN_FLOOR ||
          ((const GstNnMap *) params)->function == NN_CEIL);
  for (guint i = 0; tensor && i < n_inputs; i++) {
    if (!inputs[i])
      continue;
    tensor->is_rounded |=
        inputs[i]->is_rounded && tensor->type == GST_NN_FLOAT64 && !is_whole;
    /* A gather's other inputs are positions and weights. */
    if (!tensor->data && (i == 0 || kind != &gst_nn_kind_gather))
      check_exact (node, inputs[i]);
  }
  return tensor ? tensor : get_placeholder (node);
}

GstNnTensor *
gst_onnx_map (GstOnnxNode *node, GstNnMap map, GstNnTensor *x, GstNnTensor *y,
    GstNnTensor *z)
{
  GstNnTensor *inputs[] = { x, y, z };

  return gst_onnx_apply (node, &gst_nn_kind_map, &map, inputs, 1 + !!y + !!z);
}

GstNnTensor *
gst_onnx_compute (
    GstOnnxNode *node, NnFunction function, GstNnTensor *x, GstNnTensor *y)
{
  return gst_onnx_map (node, (GstNnMap){ function, x->type }, x, y, NULL);
}

GstNnTensor *
gst_onnx_reshape (GstOnnxNode *node, GstNnTensor *x, const GstNnShape *shape)
{
  if (gst_nn_shape_equal (&x->shape, shape))
    return x;
  return gst_onnx_apply (node, &gst_nn_kind_reshape, shape, &x, 1);
}

GstNnTensor *
gst_onnx_squeeze (GstOnnxNode *node, GstNnTensor *x, guint axes)
{
  GstNnShape shape = { 0 };

  for (gint i = 0; i < x->shape.rank; i++) {
    if (!(axes >> i & 1))
      shape.dims[shape.rank++] = x->shape.dims[i];
  }
  return gst_onnx_reshape (node, x, &shape);
}

GstNnTensor *
gst_onnx_align (
    GstOnnxNode *node, GstNnTensor *list, const GstNnTensor *model, gint axis)
{
  GstNnShape shape = { MAX (model->shape.rank - axis, 0) };

  for (gint i = 0; i < shape.rank; i++)
    shape.dims[i] = i == 0 ? model->shape.dims[axis] : 1;
  return gst_onnx_reshape (node, list, &shape);
}

GstNnTensor *
gst_onnx_transpose (GstOnnxNode *node, GstNnTensor *x, const gint64 *order)
{
  GstNnView view = gst_nn_view_whole (&x->shape);

  for (gint i = 0; i < x->shape.rank; i++) {
    view.axes[i] = (gint) order[i];
    view.shape.dims[i] = x->shape.dims[order[i]];
  }
  return gst_onnx_apply (node, &gst_nn_kind_view, &view, &x, 1);
}

GstNnTensor *
gst_onnx_expand (GstOnnxNode *node, GstNnTensor *x, const GstNnShape *shape)
{
  GstNnView view = { *shape };

  if (!node->error)
    gst_nn_shape_broadcast (&view.shape, &x->shape, &node->error);
  for (gint i = 0; !node->error && i < x->shape.rank; i++) {
    gint axis = view.shape.rank - x->shape.rank + i;

    view.axes[axis] = i;
    view.increments[axis] = x->shape.dims[i] != 1;
  }
  return gst_onnx_apply (node, &gst_nn_kind_view, &view, &x, 1);
}
