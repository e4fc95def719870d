/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/graph/gstnntensor.h>

#include <string.h>

static const struct {
  const gchar *name;
  gsize size;
} types[] = {
  [GST_NN_FLOAT32] = { "float32", 4 },
  [GST_NN_FLOAT16] = { "float16", 2 },
  [GST_NN_FLOAT64] = { "float64", 8 },
  [GST_NN_BOOL] = { "bool", 1 },
  [GST_NN_UINT8] = { "uint8", 1 },
  [GST_NN_INT8] = { "int8", 1 },
  [GST_NN_UINT16] = { "uint16", 2 },
  [GST_NN_INT16] = { "int16", 2 },
  [GST_NN_INT32] = { "int32", 4 },
  [GST_NN_INT64] = { "int64", 8 },
};

const gchar *
gst_nn_type_get_name (GstNnType type)
{
  return types[type].name;
}

gsize
gst_nn_type_get_size (GstNnType type)
{
  return types[type].size;
}

gboolean
gst_nn_shape_check (const GstNnShape *shape, GError **error)
{
  gint64 count = 1;

  if (!gst_nn_check_range (
          "a tensor's rank", shape->rank, 0, GST_NN_MAX_RANK, error))
    return FALSE;
  /* An empty axis counts as 1 here, so that no stride can overflow. */
  for (gint i = 0; i < shape->rank; i++) {
    if (shape->dims[i] < 0)
      return GST_NN_FAIL (error, INVALID, "the shape %s has a negative size",
          GST_NN_SHAPE_TEXT (shape));
    if (shape->dims[i] > GST_NN_MAX_VALUES / count)
      return GST_NN_FAIL (error, TOO_LARGE,
          "the shape %s has more than the limit of %d values",
          GST_NN_SHAPE_TEXT (shape), GST_NN_MAX_VALUES);
    count *= MAX (shape->dims[i], 1);
  }
  return TRUE;
}

gint64
gst_nn_shape_count (const GstNnShape *shape)
{
  gint64 count = 1;

  for (gint i = 0; i < shape->rank; i++)
    count *= shape->dims[i];
  return count;
}

gboolean
gst_nn_shape_equal (const GstNnShape *a, const GstNnShape *b)
{
  return a->rank == b->rank &&
      memcmp (a->dims, b->dims, a->rank * sizeof (gint64)) == 0;
}

GstNnShapeText
gst_nn_shape_to_text (const GstNnShape *shape)
{
  GstNnShapeText result = { "[" };
  gsize length = 1;

  for (gint i = 0; i < shape->rank; i++)
    length += g_snprintf (result.text + length, sizeof (result.text) - length,
        "%s%" G_GINT64_FORMAT, i ? ", " : "", shape->dims[i]);
  g_strlcat (result.text, "]", sizeof (result.text));
  return result;
}

gboolean
gst_nn_tensor_describe (GstNnTensor *tensor, GstNnType type,
    const GstNnShape *shape, GError **error)
{
  if (!gst_nn_shape_check (shape, error))
    return FALSE;
  tensor->type = tensor->storage = type;
  tensor->shape = *shape;
  gst_nn_tensor_set_order (tensor, NULL);
  return TRUE;
}

void
gst_nn_tensor_set_order (GstNnTensor *tensor, const gint *order)
{
  gint64 stride = 1;

  for (gint i = tensor->shape.rank - 1; i >= 0; i--) {
    gint axis = order ? order[i] : i;

    tensor->strides[axis] = stride;
    stride *= tensor->shape.dims[axis];
  }
}

gsize
gst_nn_tensor_get_size (const GstNnTensor *tensor)
{
  return gst_nn_tensor_count (tensor) * gst_nn_type_get_size (tensor->storage);
}
