/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/read/gsttidlloader.h>

GstNnGraph *
gst_tidl_loader_parse (GBytes *net, const gchar *net_name, GBytes *params,
    const gchar *params_name, GError **error)
{
  g_autoptr (GstNnGraph) graph = gst_nn_graph_new ();
  g_autoptr (GArray) storages =
      g_array_new (FALSE, TRUE, sizeof (GstTidlStorage));

  if (!gst_tidl_loader_parse_net (net, graph, storages, error)) {
    g_prefix_error (error, "Net file \"%s\": ", net_name);
    return NULL;
  }
  if (!gst_tidl_loader_parse_params (params, graph, storages, error)) {
    g_prefix_error (error,
        "Params file \"%s\", for net file \"%s\": ", params_name, net_name);
    return NULL;
  }
  if (!gst_tidl_graph_finish (graph, error)) {
    g_prefix_error (error,
        "Net file \"%s\", with params file \"%s\": ", net_name, params_name);
    return NULL;
  }
  return g_steal_pointer (&graph);
}
