/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tidlcompare.h"

#include <math.h>

#define N_FRAMES 3

static const GstTidlSchedule *const schedules[] = { &gst_tidl_schedule_cpu,
  &gst_tidl_schedule_gpu };

static void
compare_records (GBytes *actual, const RefTidlLayer *layer)
{
  gsize size;
  const gfloat *values = g_bytes_get_data (actual, &size);

  fail_unless_equals_int (size, ref_tidl_get_size (layer->outputs[0]));
  fail_unless (layer->records[2 * (gsize) GST_TIDL_RECORD_LENGTH] == 0,
      "too few boxes to tell");
  for (gsize i = 0; i < size / sizeof (gfloat); i++)
    fail_unless (fabsf (values[i] - layer->records[i]) < 1e-4,
        "value %" G_GSIZE_FORMAT " is %g, not %g", i, values[i],
        layer->records[i]);
}

static void
compare_layer (const RefTidlNet *net, gint index, const GstTidlTrace *trace)
{
  const RefTidlLayer *layer = &net->layers[index];
  const TidlState *state = &trace->states[index];
  g_autofree gchar *what =
      g_strdup_printf ("frame %d, layer %d", net->frame - 1, index);

  for (gint i = 0; i < layer->n_outputs; i++) {
    GBytes *actual = trace->tensors->pdata[layer->outputs[i] - net->tensors];
    g_autoptr (GBytes) expected = tidl_model_get_bytes (layer->outputs[i]);

    if (layer->type == REF_DETECTION)
      compare_records (actual, layer);
    else
      tidl_assert_bytes (actual, expected, layer->type == REF_SOFTMAX, what);
    if (state->rule != TIDL_RULE_FIXED)
      fail_unless_equals_int64 (state->q, layer->outputs[i]->q);
  }
  if (layer->requantizes) {
    fail_unless_equals_int64 (state->range_min, layer->range_min);
    fail_unless_equals_int64 (state->range_max, layer->range_max);
    fail_unless_equals_int64 (state->seen_min, layer->seen_min);
    fail_unless_equals_int64 (state->seen_max, layer->seen_max);
  }
}

static void
compare_shares (GBytes *map, const GstTidlShares *shares)
{
  gsize size;
  const guint8 *classes = g_bytes_get_data (map, &size);
  GstTidlShares expected = { 0 };

  for (gsize i = 0; i < size; i++)
    expected.pixels[classes[i]]++;
  for (gint i = 0; i < TIDL_MAP_CLASSES; i++)
    fail_unless_equals_int (shares->pixels[i], expected.pixels[i]);
}

void
tidl_compare_frames (TidlModel *model, TidlRig *rig, gint n_frames)
{
  model->net.frame = 0;
  for (gint frame = 0; frame < n_frames; frame++) {
    g_autoptr (GBytes) input = tidl_model_make_input (model);
    g_autoptr (GstTidlTrace) trace = gst_tidl_trace_new (rig->graph);
    g_autoptr (GBytes) output = tidl_rig_run (rig, input, trace);
    const RefTidlTensor *last = tidl_model_get_last_layer (model)->inputs[0];

    ref_tidl_run (&model->net, g_bytes_get_data (input, NULL));
    for (gint i = 0; i < model->net.n_layers; i++)
      compare_layer (&model->net, i, trace);
    tidl_assert_bytes (
        output, trace->tensors->pdata[last - model->net.tensors], 0, "output");
    if (gst_tidl_results_get_task (rig->graph) == GST_TIDL_TASK_SEGMENTATION)
      compare_shares (output, &rig->shares);
  }
}

GstTidlHistory
tidl_set_history (TidlModel *model, gint early, gint late, gint margin)
{
  model->net.early_weight = early;
  model->net.late_weight = late;
  model->net.margin = margin;
  return (GstTidlHistory){ early, late, margin };
}

/* Each schedule gets its own version of the net file. */
void
tidl_compare_model (TidlModel *model)
{
  for (guint i = 0; i < G_N_ELEMENTS (schedules); i++) {
    g_autoptr (GstTidlFiles) files = tidl_write_model (model, i == 1);
    g_autoptr (TidlRig) rig =
        tidl_rig_new (files, tidl_set_history (model, 20, 5, 0), schedules[i]);

    tidl_compare_frames (model, rig, N_FRAMES);
  }
}
