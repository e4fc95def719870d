/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxinfo.h>

#include <gst/common/gstclfile.h>
#include <math.h>
#include <string.h>

#define SUFFIX ".modelinfo"
#define MAX_SHOWN 80 /* bytes of a value in an error */

static const struct {
  const gchar *id;
  GstNnDecoderId decoder;
} known_ids[] = {
  { "classification-generic-out", GST_NN_DECODER_CLASSIFICATION },
  { "classification-generic-softmaxed-out", GST_NN_DECODER_CLASSIFICATION },
  { "yolo-v8-out", GST_NN_DECODER_YOLO },
  { "yolox-out", GST_NN_DECODER_YOLOX },
};

gchar *
gst_onnx_info_dup (GKeyFile *info, const gchar *group, const gchar *key)
{
  gchar *value = g_key_file_get_value (info, group, key, NULL);

  return value ? g_strstrip (value) : NULL;
}

GKeyFile *
gst_onnx_info_parse (GBytes *bytes, GError **error)
{
  g_autoptr (GKeyFile) info = g_key_file_new ();
  g_auto (GStrv) lines = gst_cl_file_split_lines (bytes, error);
  g_autofree gchar *text = lines ? g_strjoinv ("\n", lines) : NULL;
  g_autoptr (GError) cause = NULL;
  g_autofree gchar *version = NULL;

  if (!text)
    return NULL;
  if (!g_key_file_load_from_data (
          info, text, strlen (text), G_KEY_FILE_NONE, &cause)) {
    g_set_error_literal (
        error, GST_NN_ERROR, GST_NN_ERROR_INVALID, cause->message);
    return NULL;
  }
  version = gst_onnx_info_dup (info, "modelinfo", "version");
  if (version && !g_str_equal (version, "1") &&
      !g_str_has_prefix (version, "1.")) {
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_UNSUPPORTED,
        "version=%s is not supported, only 1.x", version);
    return NULL;
  }
  return g_steal_pointer (&info);
}

static gchar *
find_path (const gchar *model_path)
{
  g_autofree gchar *path = g_strconcat (model_path, SUFFIX, NULL);
  const gchar *dot = strrchr (model_path, '.');

  if (!g_file_test (path, G_FILE_TEST_EXISTS) && dot && !strchr (dot, '/')) {
    g_free (path);
    path =
        g_strdup_printf ("%.*s" SUFFIX, (gint) (dot - model_path), model_path);
  }
  return g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path)
                                                : NULL;
}

GKeyFile *
gst_onnx_info_load (const gchar *model_path, GError **error)
{
  g_autofree gchar *path = find_path (model_path);
  g_autoptr (GBytes) bytes = NULL;
  GKeyFile *info;

  if (!path)
    return g_key_file_new ();
  if (!(bytes = gst_cl_file_read (path, GST_ONNX_MAX_INFO_SIZE, error)))
    return NULL;
  if (!(info = gst_onnx_info_parse (bytes, error)))
    gst_cl_file_name_in_error ("model description", path, error);
  return info;
}

gboolean
gst_onnx_info_apply_ranges (GKeyFile *info, const gchar *tensor,
    gint n_channels, GstNnConvention *convention, GError **error)
{
  g_autofree gchar *text = gst_onnx_info_dup (info, tensor, "ranges");
  g_autofree gchar *shown = NULL;
  g_autoptr (GArray) numbers = NULL;
  guint columns = 0;

  if (!text)
    return TRUE;
  shown = g_utf8_make_valid (text, (gssize) MIN (strlen (text), MAX_SHOWN));
  numbers = gst_cl_parse_numbers ("ranges", text, &columns, NULL);
  if (!numbers || columns != 2 ||
      (numbers->len != 2 && numbers->len != 2U * n_channels))
    return GST_NN_FAIL (error, INVALID,
        "The " SUFFIX " file has ranges=%s. Give one \"min,max\", or one for "
        "each of the %d channels, separated by semicolons.",
        shown, n_channels);

  for (gint i = 0; i < n_channels; i++) {
    const gdouble *range =
        &g_array_index (numbers, gdouble, 2 * i % numbers->len);

    convention->deviations[i] = G_MAXUINT8 / (range[1] - range[0]);
    convention->means[i] = -range[0] * convention->deviations[i];
    if (!isfinite (convention->means[i]) ||
        !isfinite (convention->deviations[i]))
      return GST_NN_FAIL (error, INVALID,
          "The " SUFFIX " file has ranges=%s, but a min must differ from its "
          "max.",
          shown);
  }
  convention->is_assumed = FALSE;
  return TRUE;
}

GstNnDecoderId
gst_onnx_info_get_decoder (GKeyFile *info, const gchar *tensor)
{
  g_autofree gchar *id = gst_onnx_info_dup (info, tensor, "id");

  for (gsize i = 0; i < G_N_ELEMENTS (known_ids); i++) {
    if (g_strcmp0 (id, known_ids[i].id) == 0)
      return known_ids[i].decoder;
  }
  return GST_NN_DECODER_AUTO;
}

gchar *
gst_onnx_info_list_decoders (GKeyFile *info)
{
  g_auto (GStrv) tensors = g_key_file_get_groups (info, NULL);
  GString *list = g_string_new (NULL);

  for (gsize i = 0; tensors[i]; i++)
    g_string_append_printf (list, "[%s]%d", tensors[i],
        gst_onnx_info_get_decoder (info, tensors[i]));
  return g_string_free (list, FALSE);
}
