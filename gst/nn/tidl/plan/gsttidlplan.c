/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/plan/gsttidlplan-joint.h>

#include <gst/common/gstclarithmetic.h>

#include "kernels/tidl/abi.h.h"
#include "kernels/tidl/bytes.cl.h"
#include "kernels/tidl/convolution.cl.h"
#include "kernels/tidl/copy.cl.h"
#include "kernels/tidl/layers.cl.h"
#include "kernels/tidl/matrix.cl.h"
#include "kernels/tidl/parts.cl.h"
#include "kernels/tidl/runs.cl.h"
#include "kernels/tidl/scales.cl.h"
#include "kernels/tidl/scores.cl.h"
#include "kernels/tidl/shared.cl.h"
#include "kernels/tidl/sparse.cl.h"
#include "kernels/tidl/vectors.cl.h"

G_STATIC_ASSERT (TIDL_MARGIN <= GST_NN_MARGIN);
G_STATIC_ASSERT (sizeof (TidlState) % sizeof (TidlInt64) == 0);

const GstTidlSchedule gst_tidl_schedule_cpu = {
  .group_size = 1,
  .max_groups = 256,
  .vector_kernels = TRUE,
  .byte_handicap = 1,
};

const GstTidlSchedule gst_tidl_schedule_gpu = {
  .group_size = 128,
  .max_groups = 2048,
  .matrix_cores = 128,
  .patch_words = TIDL_PATCH_WORDS,
};

TidlView
gst_tidl_plan_locate (const GstNnPlan *plan, const GstNnTensor *tensor)
{
  TidlView view = gst_tidl_view_of (tensor);

  view.offset = plan->offsets ? gst_nn_plan_get_offset (plan, tensor) : 0;
  return view;
}

TidlArgs
gst_tidl_plan_describe (const GstNnPlan *plan, const GstNnLayer *layer)
{
  const GstTidlCommon *common = layer->params;

  return (TidlArgs){
    .states = gst_tidl_plan_get_dialect (plan)->states,
    .layer = (gint) common->number,
    .in = gst_tidl_plan_locate (plan, layer->inputs[0]),
    .out = gst_tidl_plan_locate (plan, layer->outputs[0]),
    .x.stride = 1,
    .y.stride = 1,
    .groups = 1,
  };
}

TidlAxis
gst_tidl_axis_describe (const GstTidlAxis *axis, gint input_length)
{
  return (TidlAxis){ axis->kernel, axis->stride, axis->dilation,
    axis->shift - axis->pad, gst_tidl_axis_get_length (axis, input_length) };
}

GstTidlLaunch *
gst_tidl_plan_add_launch (
    GstNnPlan *plan, const gchar *kernel, const TidlArgs *args, gint count)
{
  GstTidlDialect *dialect = plan->dialect;
  GstTidlLaunch *launch = &dialect->launches[args->layer];

  *launch = (GstTidlLaunch){
    .kernel = kernel,
    .n_groups = MIN (GST_CL_DIVIDE_UP (count, plan->schedule.group_size),
        plan->schedule.max_groups),
    .group_size = plan->schedule.group_size,
    .args = *args,
  };
  launch->args.count = count;
  return launch;
}

GstTidlLaunch *
gst_tidl_plan_launch_over_output (
    GstNnPlan *plan, const GstNnLayer *layer, const gchar *kernel, gint run)
{
  TidlArgs args = gst_tidl_plan_describe (plan, layer);

  return gst_tidl_plan_add_launch (
      plan, kernel, &args, gst_tidl_view_get_size (args.out) / run);
}

/* Returns the number of the layer that writes each tensor. */
static guint *
list_writers (const GstNnGraph *graph)
{
  guint *writers = g_new0 (guint, graph->tensors->len);

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    for (guint j = 0; j < layer->n_outputs; j++)
      writers[layer->outputs[j]->index] = i;
  }
  return writers;
}

/* Where launches are joined, a layer takes the first stage that runs after all
 * of its inputs are computed. Otherwise each has a stage of its own. */
static void
choose_stages (GstNnGraph *graph, GstTidlDialect *dialect, const guint *writers)
{
  guint n_layers = graph->layers->len, count = 0;

  for (guint i = 0; i < n_layers; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    layer->stage = dialect->schedule.joins_launches ? 0 : i;
    for (guint j = 0; j < layer->n_inputs; j++) {
      const GstNnLayer *writer =
          gst_nn_graph_get_layer (graph, writers[layer->inputs[j]->index]);

      layer->stage =
          MAX (layer->stage, writer->stage + (layer->kind->methods != NULL));
    }
  }
  for (guint stage = 0; stage < n_layers; stage++) {
    for (guint i = 0; i < n_layers; i++) {
      if (gst_nn_graph_get_layer (graph, i)->stage == stage)
        dialect->order[count++] = i;
    }
  }
}

static TidlState
get_initial_state (
    const GstNnPlan *plan, const GstNnLayer *layer, const guint *writers)
{
  const GstTidlCommon *common = layer->params;
  const GstTidlFilters *filters = gst_tidl_layer_get_filters (layer);
  gboolean is_signed =
      layer->n_outputs > 0 && layer->outputs[0]->type == GST_NN_INT8;
  TidlState state = {
    .scale.out_min = is_signed ? G_MININT8 : 0,
    .scale.out_max = is_signed ? G_MAXINT8 : G_MAXUINT8,
    .q = common->q,
    .rule = gst_tidl_layer_get_kind (layer)->rule,
    .activation = common->activation,
    .weight_q = filters ? filters->weight_q : 1,
    .bias_q = filters ? filters->bias_q : 1,
    .calibrated_min = common->range_min,
    .calibrated_max = common->range_max,
    .n_operands = (gint) layer->n_inputs,
  };

  for (guint i = 0; i < layer->n_inputs; i++)
    state.operands[i] = (TidlOperand){
      .view = gst_tidl_plan_locate (plan, layer->inputs[i]),
      .layer = (gint) writers[layer->inputs[i]->index],
      .factor = 1,
    };
  return state;
}

static void
add_states (GstNnPlan *plan, const guint *writers)
{
  GstTidlDialect *dialect = plan->dialect;
  guint n_layers = plan->graph->layers->len;
  g_autofree TidlState *states = g_new (TidlState, n_layers);

  for (guint i = 0; i < n_layers; i++)
    states[i] = get_initial_state (
        plan, gst_nn_graph_get_layer (plan->graph, i), writers);
  dialect->states =
      gst_nn_plan_add_state (plan, states, n_layers * sizeof (TidlState));
  dialect->counters = gst_nn_plan_add_state (plan, NULL, sizeof (TidlCounters));
}

/* One program serves every network. A driver compiles all of it, so it holds
 * only what the schedule may use. */
static GRefString *
write_library (const GstTidlSchedule *schedule)
{
  g_autofree gchar *define = g_strdup_printf ("#define PATCH_WORDS %d\n",
      schedule->matrix_cores ? schedule->patch_words : 0);
  g_autofree gchar *source = g_strconcat (define, abi_h, shared_cl, vectors_cl,
      schedule->matrix_cores ? matrix_cl : "", parts_cl, scales_cl, copy_cl,
      convolution_cl, runs_cl, layers_cl, scores_cl,
      schedule->vector_kernels ? sparse_cl : "",
      schedule->vector_kernels ? bytes_cl : "", NULL);

  return g_ref_string_new_intern (source);
}

static void
add_single (GstNnPlan *plan, GRefString *library, GstTidlLaunch *wanted)
{
  wanted->args.heap_stride = (gint) gst_nn_plan_get_heap_stride (plan);

  GstNnLaunch *launch = gst_nn_plan_add_launch (plan,
      gst_nn_plan_add_kernel (plan, library, wanted->kernel), 1, &wanted->args,
      sizeof (wanted->args));

  launch->n_groups = wanted->n_groups;
  launch->group_size = wanted->group_size;
  launch->needs_whole_groups = wanted->local_words > 0;
  launch->layer = gst_nn_graph_get_layer (plan->graph, wanted->args.layer);
  wanted->alone = *launch;
  g_bytes_ref (wanted->alone.arguments);
}

/* Turns what the methods asked for into the plan's launches. */
static void
add_launches (GstNnPlan *plan)
{
  GstTidlDialect *dialect = plan->dialect;
  g_autoptr (GRefString) library = write_library (&dialect->schedule);
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();
  g_autoptr (GRefString) joints = NULL;

  for (guint i = 0; i < plan->graph->layers->len; i++) {
    if (dialect->launches[dialect->order[i]].kernel)
      g_ptr_array_add (wanted, &dialect->launches[dialect->order[i]]);
  }
  if (dialect->schedule.joins_launches)
    joints = gst_tidl_joint_write_all (plan, wanted);
  for (guint first = 0, end; first < wanted->len;
       first = MAX (end, first + 1)) {
    end = joints ? gst_tidl_joint_find_end (plan, wanted, first) : first;
    if (end > first)
      gst_tidl_joint_add_launch (plan, joints, wanted, first, end);
    else
      add_single (plan, library, wanted->pdata[first]);
  }
  dialect->copy_kernel =
      gst_nn_plan_add_kernel (plan, library, "tidl_copy_bytes");
  dialect->classes_kernel =
      gst_nn_plan_add_kernel (plan, library, "tidl_copy_classes");
  dialect->update_kernel =
      gst_nn_plan_add_kernel (plan, library, "tidl_update_scales");
}

static void
free_dialect (gpointer data)
{
  GstTidlDialect *dialect = data;

  for (guint i = 0; i < TIDL_MAX_LAYERS; i++)
    g_clear_pointer (&dialect->launches[i].alone.arguments, g_bytes_unref);
  g_free (dialect);
}

GstNnPlan *
gst_tidl_plan_new (
    GstNnGraph *graph, const GstTidlSchedule *schedule, GError **error)
{
  const GstNnSchedule shared = { schedule->group_size, schedule->max_groups,
    MAX (schedule->matrix_cores, 1) };
  g_autoptr (GstNnPlan) plan = gst_nn_plan_new (graph, &shared);
  g_autofree guint *writers = list_writers (graph);
  GstTidlDialect *dialect = g_new0 (GstTidlDialect, 1);

  dialect->schedule = *schedule;
  plan->dialect = dialect;
  plan->free_dialect = free_dialect;
  choose_stages (graph, dialect, writers);
  if (!gst_nn_plan_place (plan, error))
    return NULL;
  add_states (plan, writers);
  if (!gst_nn_plan_emit (plan, error))
    return NULL;
  add_launches (plan);
  return g_steal_pointer (&plan);
}
