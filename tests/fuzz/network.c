/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "network.h"

#include <gst/nn/tidl/run/gsttidldescribe.h>
#include <gst/nn/tidl/run/gsttidlresults.h>
#include <support/tidlrig.h>

/* Larger networks are only planned, to keep the fuzzer quick. */
#define MAX_WORK 100000
#define MAX_PLANNED_WEIGHTS (1 << 18)
/* Past these, the kernels saturate where the plain executor overflows. */
#define MAX_EXACT_Q (1 << 22)
#define MAX_EXACT_BIAS_FACTOR 1e12
#define TOP_K 5

static const GstTidlSchedule *const schedules[] = { &gst_tidl_schedule_cpu,
  &gst_tidl_schedule_gpu };

static GstCLContext *device;
static guint n_device_runs;

void
fuzz_network_use_device (void)
{
  /* It keeps the programs from one network to the next. */
  device = gst_cl_context_obtain (NULL, NULL);
  g_assert_nonnull (device);
  GST_OBJECT_FLAG_SET (device, GST_OBJECT_FLAG_MAY_BE_LEAKED);
}

guint
fuzz_network_count_device_runs (void)
{
  return n_device_runs;
}

/* An upper bound on the steps that the plain executor takes. */
static gdouble
estimate_work (const GstNnGraph *graph)
{
  gdouble work = 0;

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);
    const GstTidlKind *kind = gst_tidl_layer_get_kind (layer);
    const GstTidlFilters *filters = gst_tidl_layer_get_filters (layer);
    gdouble size =
        (gdouble) gst_tidl_add_sizes (layer->inputs, layer->n_inputs);

    work += gst_nn_layer_count_operations (layer) +
        (gdouble) gst_tidl_add_sizes (layer->outputs, layer->n_outputs);
    if (kind == &gst_tidl_detection)
      work += size * size / 16;
    if (kind == &gst_tidl_deconvolution)
      work += size * (gdouble) gst_tidl_filters_get_size (filters) *
          filters->out_channels;
  }
  return work;
}

static gint64
count_weights (const GstNnGraph *graph)
{
  gint64 count = 0;

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlFilters *filters =
        gst_tidl_layer_get_filters (gst_nn_graph_get_layer (graph, i));

    count += filters
        ? filters->out_channels * gst_tidl_filters_get_size (filters)
        : 0;
  }
  return count;
}

static gboolean
plan_in_bounds (const GstTidlFiles *files, const GstTidlSchedule *schedule)
{
  g_autoptr (GError) error = NULL;
  GstNnGraph *graph = gst_tidl_files_parse (files, NULL);

  /* gst-check's assertions work only inside a test, and not under libFuzzer. */
  g_assert_nonnull (graph);
  g_autoptr (GstNnPlan) plan = gst_tidl_plan_new (graph, schedule, &error);
  for (guint i = 0; plan && i < plan->graph->tensors->len; i++) {
    const GstNnTensor *tensor = plan->graph->tensors->pdata[i];

    g_assert_cmpint (gst_nn_plan_get_offset (plan, tensor), >=, TIDL_MARGIN);
    g_assert_cmpuint (gst_nn_plan_get_offset (plan, tensor) +
            gst_nn_tensor_get_size (tensor) + TIDL_MARGIN,
        <=, plan->state_offset);
  }
  return fuzz_check_outcome (plan != NULL, error);
}

/* Whether the plain executor says what this layer must give. */
static gboolean
has_exact_result (const RefTidlLayer *layer)
{
  if (layer->type == REF_SOFTMAX || layer->type == REF_DETECTION)
    return FALSE;
  for (gint i = 0; i < layer->n_inputs; i++) {
    if (layer->inputs[i]->q > MAX_EXACT_Q)
      return FALSE;
  }
  for (gint i = 0; i < layer->n_slopes; i++) {
    if (layer->slopes[i] > MAX_EXACT_Q || layer->slopes[i] < -MAX_EXACT_Q)
      return FALSE;
  }
  /* It would keep a value that the output's type cannot hold. */
  for (gint i = 0; layer->n_inputs && i < layer->n_outputs; i++) {
    if (!layer->requantizes && layer->type != REF_ARGMAX &&
        layer->outputs[i]->is_signed != layer->inputs[0]->is_signed)
      return FALSE;
  }
  return !layer->n_biases ||
      (gdouble) layer->inputs[0]->q * layer->weight_q / layer->bias_q <
      MAX_EXACT_BIAS_FACTOR;
}

static void
compare (const RefTidlNet *net, const GstTidlTrace *trace)
{
  for (gint i = 0; i < net->n_layers && has_exact_result (&net->layers[i]);
       i++) {
    const RefTidlLayer *layer = &net->layers[i];
    g_autofree gchar *what = g_strdup_printf ("layer %d", i);

    for (gint j = 0; j < layer->n_outputs; j++) {
      g_autoptr (GBytes) expected = tidl_model_get_bytes (layer->outputs[j]);

      tidl_assert_bytes (
          trace->tensors->pdata[layer->outputs[j] - net->tensors], expected, 0,
          what);
    }
    if (layer->requantizes) {
      fail_unless_equals_int64 (trace->states[i].seen_min, layer->seen_min);
      fail_unless_equals_int64 (trace->states[i].seen_max, layer->seen_max);
    }
    /* Class numbers have no scale in the plain executor. */
    if (layer->type == REF_ARGMAX)
      break;
  }
}

static void
run_on_device (const GstTidlFiles *files, const GstTidlSchedule *schedule,
    const RefTidlNet *net, GBytes *input)
{
  g_autoptr (TidlRig) rig =
      tidl_rig_new (files, (GstTidlHistory){ 0 }, schedule);
  g_autoptr (GstTidlTrace) trace = gst_tidl_trace_new (rig->graph);
  g_autoptr (GBytes) output = tidl_rig_run (rig, input, trace);

  g_auto (GstNnFindings) findings = { 0 };

  gst_tidl_results_find (rig->graph, output, &rig->shares, TOP_K, 0, &findings);
  compare (net, trace);
}

void
fuzz_network_run (const GstTidlFiles *files, const GstNnGraph *graph)
{
  GstCLFrameInfo in, out;

  g_assert_true (gst_tidl_describe_ends (graph, &in, &out, NULL));
  if (count_weights (graph) > MAX_PLANNED_WEIGHTS)
    return;
  for (guint i = 0; i < G_N_ELEMENTS (schedules); i++) {
    if (!plan_in_bounds (files, schedules[i]))
      return;
  }
  if (estimate_work (graph) > MAX_WORK ||
      graph->tensors->len > 2 * REF_TIDL_MAX_LAYERS)
    return;

  g_autoptr (TidlModel) model = fuzz_network_to_reference (graph);
  g_autoptr (GBytes) input = tidl_model_make_input (model);
  ref_tidl_run (&model->net, g_bytes_get_data (input, NULL));
  for (guint i = 0; device && i < G_N_ELEMENTS (schedules); i++)
    run_on_device (files, schedules[i], &model->net, input);
  n_device_runs += device != NULL;
}
