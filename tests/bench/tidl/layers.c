/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-tidl-layers CONFIG FOLDER
 *
 * Prints a network's layers as JSON, each with its best time over some traced
 * frames. Writes their weights and biases into FOLDER, as 32-bit integers. */
#include <gst/tidl/gsttidlexecutor.h>
#include <gst/tidl/gsttidlmodel.h>
#include <stdlib.h>

#define N_FRAMES 8

static gboolean
time_layers (
    GstTidlExecutor *executor, GstCLQueue *queue, gint64 *best, GError **error)
{
  const GstTidlGraph *graph = gst_tidl_executor_get_plan (executor)->graph;

  for (gint frame = 0; frame < N_FRAMES; frame++) {
    g_autoptr (GstTidlTrace) trace = gst_tidl_trace_new (graph);

    if (!gst_tidl_executor_process (executor, queue, trace, error))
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
save_arrays (const GstTidlGraph *graph, const gchar *folder, GError **error)
{
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlLayer *layer = gst_tidl_graph_get_layer (graph, i);

    if (gst_tidl_layer_has_weights (layer) &&
        !(save (folder, "weights", i, layer->weights,
              layer->out_channels * gst_tidl_layer_get_filter_size (layer),
              error) &&
            save (folder, "biases", i, layer->biases, layer->out_channels,
                error)))
      return FALSE;
  }
  return TRUE;
}

static void
print_tensors (const GstTidlGraph *graph, const gchar *name,
    const guint *indices, guint count)
{
  g_print ("\"%s\": [", name);
  for (guint i = 0; i < count; i++) {
    const GstTidlTensor *tensor = gst_tidl_graph_get_tensor (graph, indices[i]);

    g_print ("%s[%u, %d, %d, %d]", i ? ", " : "", indices[i], tensor->channels,
        tensor->height, tensor->width);
  }
  g_print ("], ");
}

static void
print_layer (const GstTidlPlan *plan, guint index, gint64 microseconds)
{
  const GstTidlLayer *layer = gst_tidl_graph_get_layer (plan->graph, index);
  const GstTidlAxis *x = &layer->x, *y = &layer->y;
  const gchar *kernel = "";

  for (guint i = 0; i < plan->launches->len; i++) {
    const GstTidlLaunch *launch =
        &g_array_index (plan->launches, GstTidlLaunch, i);

    if ((guint) launch->step.layer == index)
      kernel = launch->kernel;
  }

  g_print ("%s{\"type\": \"%s\", \"kernel\": \"%s\", ", index ? ",\n" : "",
      gst_tidl_layer_get_name (layer), kernel);
  print_tensors (plan->graph, "inputs", layer->inputs, layer->n_inputs);
  print_tensors (plan->graph, "outputs", layer->outputs, layer->n_outputs);
  g_print (
      "\"window\": [%d, %d], \"stride\": [%d, %d], \"dilation\": [%d, %d], "
      "\"pad\": [%d, %d], ",
      y->kernel, x->kernel, y->stride, x->stride, y->dilation, x->dilation,
      y->pad, x->pad);
  g_print ("\"groups\": %d, \"activation\": %u, \"pooling\": %u, "
           "\"weight_q\": %d, \"bias_q\": %d, "
           "\"microseconds\": %" G_GINT64_FORMAT "}",
      layer->groups, layer->activation, layer->pooling, layer->weight_q,
      layer->bias_q, microseconds);
}

static gboolean
run (const gchar *config, const gchar *folder, GError **error)
{
  const GstTidlPaths paths = { .config = config };
  g_autoptr (GstTidlModel) model = gst_tidl_model_load (&paths, error);
  g_autoptr (GstCLContext) context =
      model ? gst_cl_context_obtain (NULL, error) : NULL;
  g_autoptr (GstTidlExecutor) executor = NULL;
  g_autoptr (GstCLQueue) queue =
      context ? gst_cl_queue_new (context, NULL, error) : NULL;
  gint64 times[TIDL_MAX_LAYERS] = { 0 };
  const GstTidlPlan *plan;

  if (queue)
    executor = gst_tidl_executor_new (
        context, model->graph, &model->config->history, NULL, error);
  if (!executor || !time_layers (executor, queue, times, error) ||
      !save_arrays (model->graph, folder, error))
    return FALSE;

  plan = gst_tidl_executor_get_plan (executor);
  g_print ("{\"heap\": %" G_GSIZE_FORMAT ", \"layers\": [\n",
      gst_tidl_plan_get_heap_size (plan));
  for (guint i = 0; i < model->graph->layers->len; i++)
    print_layer (plan, i, times[i]);
  g_print ("]}\n");
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  gst_init (NULL, NULL);
  if (argc == 3 && run (argv[1], argv[2], &error))
    return EXIT_SUCCESS;
  g_printerr ("%s\n",
      error ? error->message : "usage: bench-tidl-layers CONFIG FOLDER");
  return EXIT_FAILURE;
}
