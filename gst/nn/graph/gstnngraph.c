/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/graph/gstnngraph.h>

static void
free_tensor (gpointer data)
{
  GstNnTensor *tensor = data;

  g_clear_pointer (&tensor->data, g_bytes_unref);
  g_clear_pointer (&tensor->steps, g_bytes_unref);
  g_free (tensor->name);
  g_free (tensor);
}

/* A pass leaves NULL where it has taken a layer out. */
static void
free_layer (gpointer layer)
{
  if (layer)
    gst_nn_layer_free (layer);
}

GstNnGraph *
gst_nn_graph_new (void)
{
  GstNnGraph *graph = g_new0 (GstNnGraph, 1);

  graph->tensors = g_ptr_array_new_with_free_func (free_tensor);
  graph->layers = g_ptr_array_new_with_free_func (free_layer);
  graph->inputs = g_ptr_array_new ();
  graph->outputs = g_ptr_array_new ();
  graph->constant_budget = GST_NN_CONSTANT_BUDGET;
  return graph;
}

void
gst_nn_graph_free (GstNnGraph *graph)
{
  g_ptr_array_unref (graph->layers);
  g_ptr_array_unref (graph->tensors);
  g_ptr_array_unref (graph->inputs);
  g_ptr_array_unref (graph->outputs);
  g_free (graph);
}

GstNnTensor *
gst_nn_graph_add_tensor (GstNnGraph *graph, const gchar *name)
{
  GstNnTensor *tensor = g_new0 (GstNnTensor, 1);

  tensor->index = graph->tensors->len;
  tensor->name = g_strdup (name);
  g_ptr_array_add (graph->tensors, tensor);
  return tensor;
}

GstNnLayer *
gst_nn_layer_new (const GstNnKind *kind, gconstpointer params,
    GstNnTensor *const *inputs, guint n_inputs, GstNnTensor *const *outputs,
    guint n_outputs)
{
  GstNnLayer *layer = g_new0 (GstNnLayer, 1);

  layer->kind = kind;
  layer->params = params ? g_memdup2 (params, kind->params_size)
                         : g_malloc0 (kind->params_size);
  layer->inputs = g_memdup2 (inputs, n_inputs * sizeof (*inputs));
  layer->n_inputs = n_inputs;
  layer->outputs = g_memdup2 (outputs, n_outputs * sizeof (*outputs));
  layer->n_outputs = n_outputs;
  return layer;
}

void
gst_nn_layer_free (GstNnLayer *layer)
{
  if (layer->kind->clear_params)
    layer->kind->clear_params (layer->params);
  g_free (layer->params);
  g_free (layer->inputs);
  g_free (layer->outputs);
  g_free (layer->name);
  g_free (layer);
}

gdouble
gst_nn_layer_count_operations (const GstNnLayer *layer)
{
  if (layer->kind->count_operations)
    return layer->kind->count_operations (layer);
  return layer->kind->methods && layer->n_outputs > 0
      ? (gdouble) gst_nn_tensor_count (layer->outputs[0])
      : 0;
}

static gboolean
can_fold (const GstNnLayer *layer)
{
  for (guint i = 0; i < layer->n_inputs; i++) {
    if (layer->inputs[i] && !layer->inputs[i]->data)
      return FALSE;
  }
  return layer->kind->evaluate != NULL;
}

gpointer
gst_nn_graph_allocate_constant (
    GstNnGraph *graph, GstNnTensor *tensor, GError **error)
{
  gsize size = gst_nn_tensor_get_size (tensor);
  gpointer values = NULL;

  if ((gint64) size <= graph->constant_budget)
    values = g_try_malloc0 (MAX (size, 1));
  if (!values) {
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_TOO_LARGE,
        "a computed constant of %" G_GSIZE_FORMAT " bytes passes the host's "
        "memory, or the limit, of which %" G_GINT64_FORMAT " bytes are left",
        size, graph->constant_budget);
    return NULL;
  }
  graph->constant_budget -= (gint64) size;
  tensor->data = g_bytes_new_take (values, size);
  return values;
}

static gboolean
fold (GstNnGraph *graph, const GstNnLayer *layer, GError **error)
{
  GstNnTensor *output = layer->outputs[0];
  gpointer values;

  /* The host is far slower than the device, so work counts as bytes too. */
  if (layer->kind->count_operations) {
    graph->constant_budget -= (gint64) layer->kind->count_operations (layer);
    graph->constant_budget = MAX (graph->constant_budget, 0);
  }
  values = gst_nn_graph_allocate_constant (graph, output, error);
  return values &&
      (gst_nn_tensor_count (output) == 0 ||
          layer->kind->evaluate (layer, values, error));
}

gboolean
gst_nn_graph_add_layer (GstNnGraph *graph, GstNnLayer *layer, GError **error)
{
  g_autoptr (GstNnLayer) owned = layer;

  if (graph->layers->len >= GST_NN_MAX_LAYERS)
    return GST_NN_FAIL (error, TOO_LARGE,
        "the network has more than the limit of %d layers", GST_NN_MAX_LAYERS);
  if (!gst_nn_check_range ("the number of inputs", layer->n_inputs,
          layer->kind->min_inputs, layer->kind->max_inputs, error) ||
      !layer->kind->infer (layer, error))
    return FALSE;
  if (can_fold (layer))
    return fold (graph, layer, error);

  layer->stage = graph->layers->len;
  g_ptr_array_add (graph->layers, g_steal_pointer (&owned));
  return TRUE;
}

GstNnTensor *
gst_nn_graph_apply (GstNnGraph *graph, const GstNnKind *kind,
    gconstpointer params, GstNnTensor *const *inputs, guint n_inputs,
    GError **error)
{
  GstNnTensor *output = gst_nn_graph_add_tensor (graph, NULL);
  GstNnLayer *layer =
      gst_nn_layer_new (kind, params, inputs, n_inputs, &output, 1);

  return gst_nn_graph_add_layer (graph, layer, error) ? output : NULL;
}

void
gst_nn_graph_drop_constants (GstNnGraph *graph)
{
  for (guint i = 0; i < graph->tensors->len; i++) {
    GstNnTensor *tensor = graph->tensors->pdata[i];

    g_clear_pointer (&tensor->data, g_bytes_unref);
  }
}
