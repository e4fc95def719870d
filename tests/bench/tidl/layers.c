/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-tidl-layers CONFIG FOLDER
 *
 * Prints a network's layers as JSON, each with its best time over some traced
 * frames. Writes their weights and biases into FOLDER, as 32-bit integers. */
#include <gst/nn/tidl/run/gsttidlrun.h>

#include <stdlib.h>

#define N_FRAMES 8

static gboolean
time_layers (const GstNnGraph *graph, GstTidlRun *run, GstCLQueue *queue,
    gint64 *best, GError **error)
{

  for (gint frame = 0; frame < N_FRAMES; frame++) {
    g_autoptr (GstTidlTrace) trace = gst_tidl_trace_new (graph);

    if (!gst_tidl_run_process (run, queue, trace, error))
      return FALSE;
    for (guint i = 0; i < graph->layers->len; i++)
      best[i] = frame == 0 ? trace->times[i] : MIN (best[i], trace->times[i]);
  }
  return TRUE;
}

static gboolean
save (const gchar *folder, const gchar *kind, guint index, const gint32 *values,
    gint64 count, GError **error)
{
  g_autofree gchar *path = g_strdup_printf ("%s/%s%u", folder, kind, index);

  return g_file_set_contents_full (path, (const gchar *) values,
      count * (gssize) sizeof (gint32), G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static gboolean
save_arrays (const GstNnGraph *graph, const gchar *folder, GError **error)
{
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlFilters *filters =
        gst_tidl_layer_get_filters (gst_nn_graph_get_layer (graph, i));

    if (filters &&
        !(save (folder, "weights", i, filters->weights,
              filters->out_channels * gst_tidl_filters_get_size (filters),
              error) &&
            save (folder, "biases", i, filters->biases, filters->out_channels,
                error)))
      return FALSE;
  }
  return TRUE;
}

static void
print_tensors (const gchar *name, GstNnTensor *const *tensors, guint count)
{
  g_print ("\"%s\": [", name);
  for (guint i = 0; i < count; i++) {
    TidlView view = gst_tidl_view_of (tensors[i]);

    g_print ("%s[%u, %d, %d, %d]", i ? ", " : "", tensors[i]->index,
        view.channels, view.height, view.width);
  }
  g_print ("], ");
}

/* Returns any layer's settings in the form of a convolution's. */
static GstTidlFilters
as_filters (const GstNnLayer *layer)
{
  const GstTidlAxis point = { .kernel = 1, .stride = 1, .dilation = 1 };
  const GstTidlPooling *pooling = layer->params;

  if (gst_tidl_layer_get_kind (layer)->rule == TIDL_RULE_WEIGHTED)
    return *(const GstTidlFilters *) layer->params;
  if (layer->kind == &gst_tidl_pooling.base)
    return (GstTidlFilters){ pooling->common, pooling->x, pooling->y,
      pooling->type, .groups = 1, .bias_q = 1 };
  return (GstTidlFilters){ *(const GstTidlCommon *) layer->params, point, point,
    .groups = 1, .bias_q = 1 };
}

static void
print_layer (const GstNnPlan *plan, guint index, gint64 microseconds)
{
  const GstNnLayer *layer = gst_nn_graph_get_layer (plan->graph, index);
  const GstTidlFilters filters = as_filters (layer);
  const GstTidlAxis *x = &filters.x, *y = &filters.y;
  const gchar *kernel =
      gst_tidl_plan_get_dialect (plan)->launches[index].kernel;

  g_print ("%s{\"type\": \"%s\", \"kernel\": \"%s\", ", index ? ",\n" : "",
      layer->kind->name, kernel ? kernel : "");
  print_tensors ("inputs", layer->inputs, layer->n_inputs);
  print_tensors ("outputs", layer->outputs, layer->n_outputs);
  g_print (
      "\"window\": [%d, %d], \"stride\": [%d, %d], \"dilation\": [%d, %d], "
      "\"pad\": [%d, %d], ",
      y->kernel, x->kernel, y->stride, x->stride, y->dilation, x->dilation,
      y->pad, x->pad);
  g_print ("\"groups\": %d, \"activation\": %d, \"pooling\": %d, "
           "\"weight_q\": %d, \"bias_q\": %d, "
           "\"microseconds\": %" G_GINT64_FORMAT "}",
      filters.groups, filters.common.activation, filters.pooling,
      filters.weight_q, filters.bias_q, microseconds);
}

static gboolean
report (const gchar *config, const gchar *folder, GError **error)
{
  const GstTidlPaths paths = { .config = config };
  g_autoptr (GstTidlFiles) files = gst_tidl_files_load (&paths, error);
  g_autoptr (GstNnGraph) graph =
      files ? gst_tidl_files_parse (files, error) : NULL;
  g_autoptr (GstCLContext) context =
      graph ? gst_cl_context_obtain (NULL, error) : NULL;
  g_autoptr (GstNnModel) model =
      context ? gst_tidl_model_obtain (context, files, error) : NULL;
  g_autoptr (GstTidlRun) run =
      model ? gst_tidl_run_new (model, &(GstTidlHistory){ 0 }, error) : NULL;
  g_autoptr (GstCLQueue) queue =
      run ? gst_cl_queue_new (context, NULL, error) : NULL;
  gint64 times[TIDL_MAX_LAYERS] = { 0 };

  if (!queue || !time_layers (graph, run, queue, times, error) ||
      !save_arrays (graph, folder, error))
    return FALSE;

  g_print ("{\"heap\": %" G_GSIZE_FORMAT ", \"layers\": [\n",
      gst_nn_plan_get_heap_size (model->plan) + model->weights->size);
  for (guint i = 0; i < graph->layers->len; i++)
    print_layer (model->plan, i, times[i]);
  g_print ("]}\n");
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (NULL, NULL);
  if (argc == 3 && report (argv[1], argv[2], &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n",
      error ? error->message : "usage: bench-tidl-layers CONFIG FOLDER");
  return EXIT_FAILURE;
}
