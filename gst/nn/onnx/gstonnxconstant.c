/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the constants of a file, in any of the forms that ONNX stores them. */
#include <gst/nn/onnx/gstonnxfile-private.h>

#include <errno.h>
#include <glib/gstdio.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <math.h>
#include <stdlib.h>

/* Stored weights may be converted, transposed and reshaped, so each byte of
 * them allows this many bytes of computed constants. */
#define BUDGET_FACTOR 16
#define NO_TYPE (-1)

/* The rows are in the order of TensorProto.DataType. */
static const struct {
  const gchar *name;
  gint type;
} data_types[] = {
  { "undefined", NO_TYPE },
  { "float32", GST_NN_FLOAT32 },
  { "uint8", GST_NN_UINT8 },
  { "int8", GST_NN_INT8 },
  { "uint16", GST_NN_UINT16 },
  { "int16", GST_NN_INT16 },
  { "int32", GST_NN_INT32 },
  { "int64", GST_NN_INT64 },
  { "string", NO_TYPE },
  { "bool", GST_NN_BOOL },
  { "float16", GST_NN_FLOAT16 },
  { "float64", GST_NN_FLOAT64 },
  { "uint32", NO_TYPE },
  { "uint64", NO_TYPE },
  { "complex64", NO_TYPE },
  { "complex128", NO_TYPE },
  { "bfloat16", NO_TYPE },
  { "float8e4m3fn", NO_TYPE },
  { "float8e4m3fnuz", NO_TYPE },
  { "float8e5m2", NO_TYPE },
  { "float8e5m2fnuz", NO_TYPE },
  { "uint4", NO_TYPE },
  { "int4", NO_TYPE },
};

gboolean
gst_onnx_convert_type (gint64 number, GstNnType *type, GError **error)
{
  if (number < 0 || number >= (gint64) G_N_ELEMENTS (data_types))
    return GST_NN_FAIL (error, UNSUPPORTED,
        "the type number %" G_GINT64_FORMAT " is not supported", number);
  if (data_types[number].type == NO_TYPE)
    return GST_NN_FAIL (error, UNSUPPORTED, "the type %s is not supported",
        data_types[number].name);
  *type = data_types[number].type;
  return TRUE;
}

static const gchar *
get_external (const Onnx__TensorProto *proto, const gchar *key)
{
  for (gsize i = 0; i < proto->n_external_data; i++) {
    if (g_strcmp0 (proto->external_data[i]->key, key) == 0)
      return proto->external_data[i]->value;
  }
  return NULL;
}

/* Returns @path without links, or NULL with errno set. */
static gchar *
resolve (const gchar *path)
{
  gchar resolved[PATH_MAX];

  return g_strdup (realpath (path, resolved));
}

static gboolean
lies_within (const gchar *path, const gchar *folder)
{
  g_autofree gchar *prefix =
      folder ? g_build_filename (folder, G_DIR_SEPARATOR_S, NULL) : NULL;

  return prefix && g_str_has_prefix (path, prefix);
}

/* Download caches keep a model and its data in one folder, and link to both
 * from another. So the folder of the model's own target counts as well. */
static gboolean
is_beside (const gchar *model, const gchar *resolved)
{
  g_autofree gchar *folder = g_path_get_dirname (model);
  g_autofree gchar *real_folder = resolve (folder);
  g_autofree gchar *target = resolve (model);
  g_autofree gchar *target_folder = target ? g_path_get_dirname (target) : NULL;

  return lies_within (resolved, real_folder) ||
      lies_within (resolved, target_folder);
}

static gchar *
find_external (const GstOnnxFile *file, const gchar *location, GError **error)
{
  g_autofree gchar *folder = g_path_get_dirname (file->path ? file->path : "");
  g_autofree gchar *path = g_build_filename (folder, location, NULL);
  g_auto (GStrv) parts = g_strsplit (location, "/", -1);
  g_autofree gchar *resolved = NULL;
  gboolean is_inside = file->path && !g_path_is_absolute (location) &&
      !g_strv_contains ((const gchar *const *) parts, "..");

  if (is_inside && !(resolved = resolve (path))) {
    gint code = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
        "cannot read its data in " NAME ": %s. Keep that file beside the model",
        location, g_strerror (code));
    return NULL;
  }
  if (is_inside && is_beside (file->path, resolved))
    return g_steal_pointer (&resolved);
  g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
      "its data in " NAME " lies outside the model's folder, and is not read",
      location);
  return NULL;
}

static gboolean
read_range (const gchar *path, guint64 offset, gpointer data, gsize size)
{
  FILE *stream = g_fopen (path, "rbe");
  gboolean is_read = stream && fseeko (stream, (off_t) offset, SEEK_SET) == 0 &&
      fread (data, 1, size, stream) == size;

  if (stream)
    fclose (stream);
  return is_read;
}

static gboolean
get_number (const Onnx__TensorProto *proto, const gchar *key, guint64 *number,
    GError **error)
{
  const gchar *text = get_external (proto, key);

  return !text ||
      g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT64, number, NULL) ||
      GST_NN_FAIL (error, INVALID, "the %s of its data is " NAME, key, text);
}

static GBytes *
read_external (const GstOnnxFile *file, const Onnx__TensorProto *proto,
    gsize size, GError **error)
{
  const gchar *location = gst_onnx_text (get_external (proto, "location"));
  g_autofree gchar *path = find_external (file, location, error);
  g_autofree gpointer data = NULL;
  guint64 offset = 0, length = size;
  GStatBuf status;

  if (!path || !get_number (proto, "offset", &offset, error) ||
      !get_number (proto, "length", &length, error) ||
      !gst_nn_check_range ("the length of its data", (gint64) length,
          (gint64) size, (gint64) size, error))
    return NULL;
  if (g_stat (path, &status) == 0 && S_ISREG (status.st_mode) &&
      offset + size <= (guint64) status.st_size &&
      (data = g_try_malloc (MAX (size, 1))) &&
      read_range (path, offset, data, size))
    return g_bytes_new_take (g_steal_pointer (&data), size);
  g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
      "cannot read %" G_GSIZE_FORMAT " bytes at %" G_GUINT64_FORMAT " in " NAME
      ". Is that file whole, and not a Git LFS pointer?",
      size, offset, location);
  return NULL;
}

static GBytes *
share (GstOnnxFile *file, gconstpointer data, gsize size)
{
  return g_bytes_new_with_free_func (data, size,
      (GDestroyNotify) gst_onnx_file_unref, gst_onnx_file_ref (file));
}

/* The types of fewer than 32 bits are stored as one int32 each. */
static GBytes *
narrow (const Onnx__TensorProto *proto, GstNnType type)
{
  gsize size = proto->n_int32_data * gst_nn_type_get_size (type);
  gpointer values = g_malloc (size);

  for (gsize i = 0; i < proto->n_int32_data; i++)
    gst_nn_values_set_integer (values,
        type == GST_NN_FLOAT16 ? GST_NN_UINT16 : type, (gint64) i,
        proto->int32_data[i]);
  return g_bytes_new_take (values, size);
}

static GBytes *
get_stored (GstOnnxFile *file, const Onnx__TensorProto *proto, GstNnType type)
{
  gsize size = gst_nn_type_get_size (type);

  if (proto->has_raw_data)
    return share (file, proto->raw_data.data, proto->raw_data.len);
  if (type == GST_NN_FLOAT32)
    return share (file, proto->float_data, proto->n_float_data * size);
  if (type == GST_NN_FLOAT64)
    return share (file, proto->double_data, proto->n_double_data * size);
  if (type == GST_NN_INT64)
    return share (file, proto->int64_data, proto->n_int64_data * size);
  return narrow (proto, type);
}

static gfloat
widen_half (guint16 bits)
{
  gint exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
  gfloat magnitude = exponent == 0x1f ? (fraction ? NAN : INFINITY)
      : exponent == 0
      ? (gfloat) fraction * 0x1p-24f
      : (gfloat) (fraction + 0x400) * 0x1p-25f * (1 << exponent);

  return bits & 0x8000 ? -magnitude : magnitude;
}

static gboolean
set_values (
    GstNnGraph *graph, GstNnTensor *tensor, GBytes *stored, GError **error)
{
  gconstpointer data = g_bytes_get_data (stored, NULL);
  gint64 count = gst_nn_tensor_count (tensor);
  gfloat *values;

  graph->constant_budget += (gint64) g_bytes_get_size (stored) * BUDGET_FACTOR;
  if (tensor->storage == tensor->type) {
    tensor->data = g_bytes_ref (stored);
    return TRUE;
  }
  values = gst_nn_graph_allocate_constant (graph, tensor, error);
  for (gint64 i = 0; values && i < count; i++) {
    gdouble value = tensor->type == GST_NN_FLOAT16
        ? widen_half (((const guint16 *) data)[i])
        : ((const gdouble *) data)[i];

    values[i] = (gfloat) value;
    tensor->is_rounded |= values[i] != value;
  }
  return values != NULL;
}

static gboolean
read_tensor (GstOnnxFile *file, GstNnGraph *graph, GstNnTensor *tensor,
    const Onnx__TensorProto *proto, gint64 *external_size, GError **error)
{
  GstNnShape shape = { (gint) MIN (proto->n_dims, G_MAXINT) };
  g_autoptr (GBytes) stored = NULL;
  GstNnType type;
  gsize size;

  for (gint i = 0; i < MIN (shape.rank, GST_NN_MAX_RANK); i++)
    shape.dims[i] = proto->dims[i];
  if (!gst_onnx_convert_type (proto->data_type, &type, error) ||
      !gst_nn_values_describe (tensor, type, &shape, error))
    return FALSE;
  size = gst_nn_shape_count (&shape) * gst_nn_type_get_size (type);

  if (proto->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    stored = get_stored (file, proto, type);
  else if ((*external_size += (gint64) size) > GST_ONNX_MAX_FILE_SIZE)
    return GST_NN_FAIL (error, TOO_LARGE,
        "the external data passes the limit of %d bytes",
        GST_ONNX_MAX_FILE_SIZE);
  else if (!(stored = read_external (file, proto, size, error)))
    return FALSE;
  if (g_bytes_get_size (stored) != size)
    return GST_NN_FAIL (error, INVALID,
        "its shape %s and its %" G_GSIZE_FORMAT " bytes of %s disagree",
        GST_NN_SHAPE_TEXT (&shape), g_bytes_get_size (stored),
        gst_nn_type_get_name (type));
  return set_values (graph, tensor, stored, error);
}

GstNnTensor *
gst_onnx_read_constant (GstOnnxFile *file, GstNnGraph *graph,
    const Onnx__TensorProto *proto, gint64 *external_size, GError **error)
{
  GstNnTensor *tensor = gst_nn_graph_add_tensor (graph, NULL);

  if (read_tensor (file, graph, tensor, proto, external_size, error))
    return tensor;
  g_prefix_error (
      error, "the constant " NAME ": ", gst_onnx_text (proto->name));
  return NULL;
}
