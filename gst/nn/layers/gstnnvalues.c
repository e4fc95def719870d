/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnvalues.h>

#include <math.h>
#include <string.h>

gboolean
gst_nn_values_describe (GstNnTensor *tensor, GstNnType type,
    const GstNnShape *shape, GError **error)
{
  if (!gst_nn_tensor_describe (tensor, type, shape, error))
    return FALSE;
  if (gst_nn_type_is_real (type))
    tensor->storage = GST_NN_FLOAT32;
  return TRUE;
}

static gint64
truncate_real (gdouble value)
{
  if (isnan (value))
    return 0;
  if (fabs (value) >= 0x1p63)
    return value > 0 ? G_MAXINT64 : G_MININT64;
  return (gint64) value;
}

gint64
gst_nn_values_get_integer (const GstNnTensor *tensor, gint64 index)
{
  gconstpointer values = g_bytes_get_data (tensor->data, NULL);

  switch (tensor->storage) {
    case GST_NN_BOOL:
      return ((const guint8 *) values)[index] != 0;
    case GST_NN_UINT8:
      return ((const guint8 *) values)[index];
    case GST_NN_INT8:
      return ((const gint8 *) values)[index];
    case GST_NN_UINT16:
      return ((const guint16 *) values)[index];
    case GST_NN_INT16:
      return ((const gint16 *) values)[index];
    case GST_NN_INT32:
      return ((const gint32 *) values)[index];
    case GST_NN_INT64:
      return ((const gint64 *) values)[index];
    default:
      return truncate_real (((const gfloat *) values)[index]);
  }
}

gdouble
gst_nn_values_get_real (const GstNnTensor *tensor, gint64 index)
{
  if (tensor->storage == GST_NN_FLOAT32)
    return ((const gfloat *) g_bytes_get_data (tensor->data, NULL))[index];
  return (gdouble) gst_nn_values_get_integer (tensor, index);
}

void
gst_nn_values_set_integer (
    gpointer values, GstNnType storage, gint64 index, gint64 value)
{
  switch (storage) {
    case GST_NN_BOOL:
      ((guint8 *) values)[index] = value != 0;
      break;
    case GST_NN_UINT8:
    case GST_NN_INT8:
      ((guint8 *) values)[index] = (guint8) value;
      break;
    case GST_NN_UINT16:
    case GST_NN_INT16:
      ((guint16 *) values)[index] = (guint16) value;
      break;
    case GST_NN_INT32:
      ((guint32 *) values)[index] = (guint32) value;
      break;
    case GST_NN_INT64:
      ((gint64 *) values)[index] = value;
      break;
    default:
      ((gfloat *) values)[index] = (gfloat) value;
  }
}

void
gst_nn_values_set_real (
    gpointer values, GstNnType storage, gint64 index, gdouble value)
{
  if (storage == GST_NN_FLOAT32)
    ((gfloat *) values)[index] = (gfloat) value;
  else
    gst_nn_values_set_integer (values, storage, index, truncate_real (value));
}

void
gst_nn_values_copy (
    gpointer values, gint64 index, const GstNnTensor *tensor, gint64 source)
{
  const guint8 *data = g_bytes_get_data (tensor->data, NULL);
  gsize size = gst_nn_type_get_size (tensor->storage);

  memcpy ((guint8 *) values + index * size, data + source * size, size);
}

gboolean
gst_nn_values_check_real (const GstNnTensor *tensor, GError **error)
{
  if (!gst_nn_type_is_real (tensor->type))
    return GST_NN_FAIL (error, UNSUPPORTED,
        "arithmetic on a computed tensor of %s is not supported",
        gst_nn_type_get_name (tensor->type));
  if (gst_nn_tensor_count (tensor) == 0)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "the empty input %s is not supported",
        GST_NN_SHAPE_TEXT (&tensor->shape));
  return TRUE;
}
