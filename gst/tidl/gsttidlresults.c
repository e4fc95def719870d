/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlresults.h>

#include <string.h>

#define N_LEVELS 256

G_STATIC_ASSERT (
    sizeof (GstTidlRecord) == GST_TIDL_RECORD_LENGTH * sizeof (gfloat));

static const GstTidlBox whole_picture = { 0, 0, 1, 1 };

static const GstTidlTensor *
get_last_output (const GstTidlGraph *graph)
{
  return gst_tidl_graph_get_tensor (
      graph, g_array_index (graph->outputs, guint, graph->outputs->len - 1));
}

GstTidlTask
gst_tidl_results_get_task (const GstTidlGraph *graph)
{
  const GstTidlTensor *output = get_last_output (graph);

  if (graph->last_layer->type == GST_TIDL_LAYER_DETECTION)
    return GST_TIDL_TASK_DETECTION;
  if (graph->last_layer->type == GST_TIDL_LAYER_ARGMAX)
    return GST_TIDL_TASK_SEGMENTATION;
  if (output->height == 1 && (output->channels == 1 || output->width == 1))
    return GST_TIDL_TASK_CLASSIFICATION;
  return GST_TIDL_TASK_NONE;
}

guint
gst_tidl_results_get_n_records (const GstTidlGraph *graph)
{
  return gst_tidl_tensor_get_size (get_last_output (graph)) /
      sizeof (GstTidlRecord);
}

static gint
compare_scores (gconstpointer a, gconstpointer b)
{
  const GstTidlResult *first = a, *second = b;

  return (first->score < second->score) - (first->score > second->score);
}

void
gst_tidl_results_keep_best (GArray *results, guint count)
{
  g_array_sort (results, compare_scores);
  g_array_set_size (results, MIN (results->len, count));
}

static void
add_result (GArray *results, GstTidlResult result, gdouble threshold)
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
        (GstTidlResult){
            (gint) records[i].class_id, records[i].score, records[i].box },
        threshold);
}

static void
add_shares (GArray *results, const GstTidlShares *shares, gsize n_pixels,
    gdouble threshold)
{
  for (gint i = 0; i < TIDL_MAP_CLASSES; i++) {
    if (shares->pixels[i] > 0)
      add_result (results,
          (GstTidlResult){
              i, shares->pixels[i] / (gdouble) n_pixels, whole_picture },
          threshold);
  }
}

/* Goes level by level, as there are far fewer levels than classes. Negative
 * values all score 0, and still rank by value. */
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
          (GstTidlResult){ (gint) (next - values),
              MAX (level, 0) / (gdouble) best, whole_picture },
          threshold);
      next++;
    }
  }
}

GArray *
gst_tidl_results_rank (const GstTidlGraph *graph, GBytes *output,
    const GstTidlShares *shares, guint top_k, gdouble threshold)
{
  GArray *results = g_array_new (FALSE, FALSE, sizeof (GstTidlResult));

  switch (gst_tidl_results_get_task (graph)) {
    case GST_TIDL_TASK_NONE:
      break;
    case GST_TIDL_TASK_CLASSIFICATION:
      add_classes (results, output, get_last_output (graph)->is_signed, top_k,
          threshold);
      break;
    case GST_TIDL_TASK_DETECTION:
      add_boxes (results, output, threshold);
      break;
    case GST_TIDL_TASK_SEGMENTATION:
      add_shares (results, shares, g_bytes_get_size (output), threshold);
      gst_tidl_results_keep_best (results, top_k);
      break;
  }
  return results;
}
