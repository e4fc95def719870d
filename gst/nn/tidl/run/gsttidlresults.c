/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidlresults.h>

#include <gst/nn/results/gstnnboxes.h>
#include <string.h>

#define N_LEVELS 256

G_STATIC_ASSERT (
    sizeof (GstTidlRecord) == GST_TIDL_RECORD_LENGTH * sizeof (gfloat));

static TidlView
get_last_output (const GstNnGraph *graph)
{
  return gst_tidl_view_of (gst_tidl_graph_get_last_output (graph));
}

GstTidlTask
gst_tidl_results_get_task (const GstNnGraph *graph)
{
  const GstNnKind *last = gst_tidl_graph_get_last_layer (graph)->kind;
  TidlView output = get_last_output (graph);

  if (last == &gst_tidl_detection.base)
    return GST_TIDL_TASK_DETECTION;
  if (last == &gst_tidl_argmax.base)
    return GST_TIDL_TASK_SEGMENTATION;
  if (output.height == 1 && (output.channels == 1 || output.width == 1))
    return GST_TIDL_TASK_CLASSIFICATION;
  return GST_TIDL_TASK_NONE;
}

GBytes *
gst_tidl_results_make_records (
    const GstNnGraph *graph, GBytes *stored, gdouble threshold)
{
  const GstTidlDetection *detection =
      gst_tidl_graph_get_last_layer (graph)->params;
  const GstNnBox *boxes = g_bytes_get_data (stored, NULL);
  const guint n_records = detection->n_records, n_boxes = detection->n_boxes;
  const GstNnCandidates candidates = { boxes,
    (const gfloat *) (boxes + n_boxes), n_boxes, detection->n_classes,
    detection->background, detection->score_threshold,
    detection->overlap_threshold, detection->top_k,
    MIN (n_records, (guint) detection->keep_top_k) };
  g_autoptr (GArray) kept = gst_nn_boxes_suppress (&candidates);
  GstTidlRecord *records = g_new0 (GstTidlRecord, n_records);

  gst_nn_results_keep_best (kept, n_records, threshold);
  for (guint i = 0; i < n_records; i++) {
    if (i < kept->len) {
      const GstNnResult *result = &g_array_index (kept, GstNnResult, i);

      records[i] = (GstTidlRecord){ 0, (gfloat) result->class_id,
        (gfloat) result->score, result->box };
    } else {
      records[i].image = -1;
    }
  }
  return g_bytes_new_take (records, n_records * sizeof (GstTidlRecord));
}

static void
add_result (GArray *results, GstNnResult result, gdouble threshold)
{
  if (result.score >= threshold)
    g_array_append_val (results, result);
}

static void
add_boxes (GArray *results, GBytes *output, gdouble threshold)
{
  gsize size;
  const GstTidlRecord *records = g_bytes_get_data (output, &size);

  for (gsize i = 0; i < size / sizeof (GstTidlRecord) && records[i].image >= 0;
       i++)
    add_result (results,
        (GstNnResult){
            (gint) records[i].class_id, records[i].score, records[i].box },
        threshold);
}

/* This goes through the values from the greatest, as there are far fewer levels
 * than classes. Negative values all score 0, and still rank by value. */
static void
add_classes (GArray *results, GBytes *output, gboolean is_signed, guint top_k,
    gdouble threshold)
{
  gsize size;
  const guint8 *values = g_bytes_get_data (output, &size);
  gint best = is_signed ? G_MAXINT8 : G_MAXUINT8;

  for (gint level = best; level > best - N_LEVELS; level--) {
    const guint8 *next = values;

    while (results->len < top_k &&
        (next = memchr (next, (guint8) level, values + size - next))) {
      add_result (results,
          (GstNnResult){ (gint) (next - values),
              MAX (level, 0) / (gdouble) best, GST_NN_WHOLE_BOX },
          threshold);
      next++;
    }
  }
}

guint
gst_tidl_results_count_classes (
    const GstNnGraph *graph, gboolean *has_background)
{
  const GstNnLayer *last = gst_tidl_graph_get_last_layer (graph);
  const GstTidlDetection *detection = last->params;

  *has_background = FALSE;
  switch (gst_tidl_results_get_task (graph)) {
    case GST_TIDL_TASK_CLASSIFICATION:
      return gst_tidl_view_get_size (get_last_output (graph));
    case GST_TIDL_TASK_DETECTION:
      *has_background = detection->background == 0;
      return detection->n_classes;
    case GST_TIDL_TASK_SEGMENTATION:
      return gst_tidl_view_of (last->inputs[0]).channels;
    default:
      return 0;
  }
}

/* Such a class has only zero weights in the last layer that mixes channels. */
guint
gst_tidl_results_count_padding (const GstNnGraph *graph)
{
  const GstNnTensor *scores;

  if (gst_tidl_results_get_task (graph) != GST_TIDL_TASK_SEGMENTATION)
    return 0;
  scores = gst_tidl_graph_get_last_layer (graph)->inputs[0];
  for (guint i = graph->layers->len; i-- > 0;) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);
    const GstTidlFilters *filters = gst_tidl_layer_get_filters (layer);

    if (!filters || layer->outputs[0] != scores ||
        filters->out_channels != gst_tidl_view_of (scores).channels)
      continue;
    if (filters->groups < filters->out_channels) {
      gint64 size = gst_tidl_filters_get_size (filters),
             total = size * filters->out_channels, n_zeros = 0;

      while (n_zeros < total && filters->weights[total - 1 - n_zeros] == 0)
        n_zeros++;
      return n_zeros / size;
    }
    if (filters->in_channels == filters->out_channels)
      scores = layer->inputs[0];
  }
  return 0;
}

void
gst_tidl_results_find (const GstNnGraph *graph, GBytes *output,
    const GstTidlShares *shares, guint top_k, gdouble threshold,
    GstNnFindings *findings)
{
  const TidlView last = get_last_output (graph);

  switch (gst_tidl_results_get_task (graph)) {
    case GST_TIDL_TASK_NONE:
      break;
    case GST_TIDL_TASK_CLASSIFICATION:
      *findings = (GstNnFindings){ GST_CL_RESULT_CLASSIFICATION,
        gst_nn_results_new () };
      add_classes (findings->results, output, last.is_signed, top_k, threshold);
      break;
    case GST_TIDL_TASK_DETECTION:
      *findings =
          (GstNnFindings){ GST_CL_RESULT_DETECTION, gst_nn_results_new () };
      add_boxes (findings->results, output, threshold);
      break;
    case GST_TIDL_TASK_SEGMENTATION:
      *findings = (GstNnFindings){ GST_CL_RESULT_SEGMENTATION,
        gst_nn_results_rank_shares (
            shares->pixels, TIDL_MAP_CLASSES, top_k, threshold),
        .class_map = g_bytes_ref (output), .map_width = last.width,
        .map_height = last.height };
      break;
  }
}
