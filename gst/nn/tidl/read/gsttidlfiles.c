/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/read/gsttidlfiles.h>
#include <gst/common/gstclfile.h>
#include <gst/nn/tidl/read/gsttidlloader.h>

#define ONNX_VERSION_TAG 0x08

void
gst_tidl_files_free (GstTidlFiles *files)
{
  g_clear_pointer (&files->config, gst_tidl_config_free);
  g_clear_pointer (&files->net, g_bytes_unref);
  g_clear_pointer (&files->params, g_bytes_unref);
  g_free (files->net_name);
  g_free (files->params_name);

  g_free (files);
}

/* An ONNX file starts with its version, as field 1 of a protocol buffer. */
static gboolean
refuse_onnx (const gchar *path, GError **error)
{
  g_autoptr (GMappedFile) file =
      path && g_file_test (path, G_FILE_TEST_IS_REGULAR)
      ? g_mapped_file_new (path, FALSE, NULL)
      : NULL;
  const gchar *start = file && g_mapped_file_get_length (file) > 2
      ? g_mapped_file_get_contents (file)
      : NULL;

  if (!start ||
      !(g_str_has_suffix (path, ".onnx") ||
          (start[0] == ONNX_VERSION_TAG && start[1] > 0 && start[2] > 0)))
    return TRUE;
  g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_UNSUPPORTED,
      "it is an ONNX model, and cltidl reads only TI's files. Run it with "
      "clonnx");
  gst_cl_file_name_in_error ("File", path, error);
  return FALSE;
}

static GstTidlConfig *
load_config (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes =
      gst_cl_file_read (path, GST_CL_MAX_TEXT_SIZE, error);
  GstTidlConfig *config = bytes ? gst_tidl_config_parse (bytes, error) : NULL;

  if (bytes && !config)
    gst_cl_file_name_in_error ("Configuration", path, error);
  return config;
}

/* @configured is the value of @key in the configuration at @config_path. */
static gchar *
choose_path (const gchar *override, const gchar *config_path, const gchar *key,
    const gchar *configured, GError **error)
{
  g_autofree gchar *name = NULL;
  gchar *path;

  if (override)
    return g_strdup (override);
  if (!config_path) {
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
        "No model is chosen. Set \"config\", or both \"network\" and "
        "\"parameters\"");
    return NULL;
  }

  path =
      configured ? gst_tidl_config_find_file (config_path, configured) : NULL;
  if (path)
    return path;

  if (configured) {
    name = g_filename_display_name (configured);
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
        "%s \"%s\" is not in the working directory, the configuration's folder "
        "or any folder above that",
        key, name);
  } else {
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
        "no line sets %s, which is required", key);
  }
  gst_cl_file_name_in_error ("Configuration", config_path, error);
  return NULL;
}

GstNnGraph *
gst_tidl_files_parse (const GstTidlFiles *files, GError **error)
{
  return gst_tidl_loader_parse (
      files->net, files->net_name, files->params, files->params_name, error);
}

GstTidlFiles *
gst_tidl_files_load (const GstTidlPaths *paths, GError **error)
{
  g_autoptr (GstTidlFiles) files = g_new0 (GstTidlFiles, 1);
  g_autofree gchar *net = NULL, *params = NULL;

  if (!refuse_onnx (paths->config, error) || !refuse_onnx (paths->net, error))
    return NULL;
  files->config = paths->config ? load_config (paths->config, error)
                                : gst_tidl_config_new ();
  if (!files->config)
    return NULL;
  if (!paths->config)
    files->config->preprocess_type = GST_TIDL_NO_TYPE;

  net = choose_path (
      paths->net, paths->config, "netBinFile", files->config->net_path, error);
  if (!net)
    return NULL;
  params = choose_path (paths->params, paths->config, "paramsBinFile",
      files->config->params_path, error);
  if (!params)
    return NULL;

  files->net_name = g_filename_display_name (net);
  files->params_name = g_filename_display_name (params);
  files->net = gst_cl_file_read (net, GST_TIDL_MAX_MODEL_FILE_SIZE, error);
  if (files->net)
    files->params =
        gst_cl_file_read (params, GST_TIDL_MAX_MODEL_FILE_SIZE, error);
  return files->params ? g_steal_pointer (&files) : NULL;
}
