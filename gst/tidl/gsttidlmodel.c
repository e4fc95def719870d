/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlmodel.h>
#include <gst/common/gstclfile.h>
#include <gst/tidl/gsttidlloader.h>

/* For configurations and labels. */
#define MAX_TEXT_SIZE (16 << 20)

void
gst_tidl_model_free (GstTidlModel *model)
{
  g_clear_pointer (&model->config, gst_tidl_config_free);
  g_clear_pointer (&model->graph, gst_tidl_graph_free);
  g_clear_pointer (&model->labels, gst_tidl_labels_free);
  g_free (model);
}

static void
name_file (const gchar *kind, const gchar *path, GError **error)
{
  g_autofree gchar *name = g_filename_display_name (path);

  g_prefix_error (error, "%s \"%s\": ", kind, name);
}

static GstTidlConfig *
load_config (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_file_read (path, MAX_TEXT_SIZE, error);
  GstTidlConfig *config = bytes ? gst_tidl_config_parse (bytes, error) : NULL;

  if (bytes && !config)
    name_file ("Configuration", path, error);
  return config;
}

static GstTidlLabels *
load_labels (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_file_read (path, MAX_TEXT_SIZE, error);
  GstTidlLabels *labels = bytes ? gst_tidl_labels_parse (bytes, error) : NULL;

  if (bytes && !labels)
    name_file ("Labels file", path, error);
  return labels;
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
    g_set_error (error, GST_TIDL_ERROR, GST_TIDL_ERROR_INVALID,
        "no line sets %s, which is required", key);
  }
  name_file ("Configuration", config_path, error);
  return NULL;
}

static GstTidlGraph *
load_graph (const gchar *net_path, const gchar *params_path, GError **error)
{
  g_autofree gchar *net_name = g_filename_display_name (net_path);
  g_autofree gchar *params_name = g_filename_display_name (params_path);
  g_autoptr (GBytes) net =
      gst_cl_file_read (net_path, GST_TIDL_MAX_MODEL_FILE_SIZE, error);
  g_autoptr (GBytes) params = net
      ? gst_cl_file_read (params_path, GST_TIDL_MAX_MODEL_FILE_SIZE, error)
      : NULL;

  return params
      ? gst_tidl_loader_parse (net, net_name, params, params_name, error)
      : NULL;
}

GstTidlModel *
gst_tidl_model_load (const GstTidlPaths *paths, GError **error)
{
  g_autoptr (GstTidlModel) model = g_new0 (GstTidlModel, 1);
  g_autofree gchar *net = NULL, *params = NULL;

  model->config = paths->config ? load_config (paths->config, error)
                                : gst_tidl_config_new ();
  if (!model->config)
    return NULL;

  net = choose_path (
      paths->net, paths->config, "netBinFile", model->config->net_path, error);
  if (!net)
    return NULL;
  params = choose_path (paths->params, paths->config, "paramsBinFile",
      model->config->params_path, error);
  if (!params)
    return NULL;
  model->graph = load_graph (net, params, error);
  if (!model->graph)
    return NULL;

  if (paths->labels) {
    model->labels = load_labels (paths->labels, error);
    if (!model->labels)
      return NULL;
  }
  return g_steal_pointer (&model);
}
