/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/passes/gstnnpasses.h>

#include <gst/nn/gpu/gstnngpu.h>
#include <gst/nn/layers/gstnncpu.h>
#include <gst/nn/layers/gstnntransfer.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

void
gst_nn_pass_prune (GstNnGraph *graph)
{
  g_autofree gboolean *is_needed = g_new0 (gboolean, graph->tensors->len);
  GstNnLayer **layers = (GstNnLayer **) graph->layers->pdata;
  guint count = 0;

  for (guint i = 0; i < graph->outputs->len; i++)
    is_needed[((GstNnTensor *) graph->outputs->pdata[i])->index] = TRUE;
  for (guint i = graph->layers->len; i-- > 0;) {
    gboolean is_used = FALSE;

    for (guint j = 0; layers[i] && j < layers[i]->n_outputs; j++)
      is_used |= is_needed[layers[i]->outputs[j]->index];
    if (!is_used)
      g_clear_pointer (&layers[i], gst_nn_layer_free);
    for (guint j = 0; layers[i] && j < layers[i]->n_inputs; j++) {
      if (layers[i]->inputs[j])
        is_needed[layers[i]->inputs[j]->index] = TRUE;
    }
  }

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = g_steal_pointer (&layers[i]);

    if (layer) {
      layer->stage = count;
      layers[count++] = layer;
    }
  }
  g_ptr_array_set_size (graph->layers, (gint) count);
  for (guint i = 0; i < graph->tensors->len; i++) {
    GstNnTensor *tensor = graph->tensors->pdata[i];

    if (!is_needed[i])
      g_clear_pointer (&tensor->data, g_bytes_unref);
  }
}

static gboolean
run_common_passes (GstNnGraph *graph, GError **error)
{
  guint n_layers = graph->layers->len;
  gdouble operations = 0;

  gst_nn_pass_prune (graph);
  gst_nn_pass_join_formulas (graph);
  gst_nn_pass_fuse (graph);
  gst_nn_pass_choose_layouts (graph);

  for (guint i = 0; i < graph->layers->len; i++)
    operations += gst_nn_layer_count_operations (graph->layers->pdata[i]);
  GST_INFO ("%u layers became %u, with %.3g operations for a frame", n_layers,
      graph->layers->len, operations);
  return operations <= GST_NN_MAX_OPERATIONS ||
      GST_NN_FAIL (error, TOO_LARGE,
          "a frame needs %.3g operations, and the limit is %.3g", operations,
          GST_NN_MAX_OPERATIONS);
}

GstNnPlan *
gst_nn_passes_run (
    GstNnGraph *graph, const GstNnSchedule *schedule, GError **error)
{
  g_autoptr (GstNnPlan) plan = gst_nn_plan_new (graph, schedule);

  if (!run_common_passes (graph, error))
    return NULL;
  if (!gst_nn_plan_has_vectors (plan)) {
    gst_nn_pass_join (graph, schedule);
    gst_nn_pass_prune (graph);
    if (schedule->is_half)
      gst_nn_pass_narrow (graph);
  }
  if (!gst_nn_plan_place (plan, error) || !gst_nn_plan_emit (plan, error))
    return NULL;
  gst_nn_tasks_join (plan);
  return gst_nn_plan_check_size (plan, error) ? g_steal_pointer (&plan) : NULL;
}

GstNnModel *
gst_nn_compile (GstCLContext *context, GstNnGraph *graph,
    const GstNnSchedule *schedule, GError **error)
{
  GstNnPlan *plan = gst_nn_passes_run (graph, schedule, error);

  if (!plan)
    return NULL;
  gst_nn_transfer_prepare (plan);
  /* The weights are about to be copied again, so the first copy goes now. */
  gst_nn_graph_drop_constants (graph);
  return gst_nn_model_new (context, plan, error);
}
