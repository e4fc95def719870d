/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlresults.h>

#include <math.h>
#include <string.h>

#define N_LEVELS 256

typedef struct {
  gfloat image, class_id, score;
  GstTidlBox box;
} Record;

G_STATIC_ASSERT (sizeof (Record) == GST_TIDL_RECORD_LENGTH * sizeof (gfloat));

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
  return gst_tidl_tensor_get_size (get_last_output (graph)) / sizeof (Record);
}

static gint
compare_scores (gconstpointer a, gconstpointer b)
{
  const GstTidlResult *first = a, *second = b;

  return (first->score < second->score) - (first->score > second->score);
}

/* The sort is stable, so ties keep the order of the network's output. */
static void
keep_best (GArray *results, guint count)
{
  g_array_sort (results, compare_scores);
  g_array_set_size (results, MIN (results->len, count));
}

static gfloat
get_area (GstTidlBox box)
{
  return MAX (box.right - box.left, 0) * MAX (box.bottom - box.top, 0);
}

static gboolean
overlaps (GstTidlBox a, GstTidlBox b, gfloat threshold)
{
  gfloat common = get_area ((GstTidlBox){ MAX (a.left, b.left),
      MAX (a.top, b.top), MIN (a.right, b.right), MIN (a.bottom, b.bottom) });

  return common > threshold * (get_area (a) + get_area (b) - common);
}

static GArray *
find_candidates (
    const GstTidlDetection *detection, GBytes *decoded, gint class_id)
{
  GArray *candidates = g_array_new (FALSE, FALSE, sizeof (GstTidlResult));
  gsize first_score = sizeof (GstTidlBox) / sizeof (gfloat), size;
  const gfloat *values = g_bytes_get_data (decoded, &size);

  for (gsize i = 0; i < size / sizeof (gfloat);
       i += first_score + detection->n_classes) {
    GstTidlResult result = { class_id, values[i + first_score + class_id] };

    if (result.score > detection->score_threshold) {
      memcpy (&result.box, values + i, sizeof (result.box));
      /* Extreme offsets overflow, and leave nothing that could be drawn. */
      if (isfinite (result.box.right - result.box.left) &&
          isfinite (result.box.bottom - result.box.top))
        g_array_append_val (candidates, result);
    }
  }
  keep_best (candidates, detection->top_k);
  return candidates;
}

static void
add_survivors (
    GArray *kept, const GArray *candidates, gfloat threshold, guint limit)
{
  guint first = kept->len;

  for (guint i = 0; i < candidates->len && kept->len - first < limit; i++) {
    const GstTidlResult *result = &g_array_index (candidates, GstTidlResult, i);
    guint other = first;

    while (other < kept->len &&
        !overlaps (result->box, g_array_index (kept, GstTidlResult, other).box,
            threshold))
      other++;
    if (other == kept->len)
      g_array_append_vals (kept, result, 1);
  }
}

GBytes *
gst_tidl_results_suppress (const GstTidlGraph *graph, GBytes *decoded)
{
  const GstTidlDetection *detection = &graph->last_layer->detection;
  guint n_records = gst_tidl_results_get_n_records (graph);
  guint limit = MIN (n_records, (guint) detection->keep_top_k);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (GstTidlResult));
  Record *records = g_new0 (Record, n_records);

  for (gint i = 0; i < detection->n_classes; i++) {
    if (i != detection->background) {
      g_autoptr (GArray) candidates = find_candidates (detection, decoded, i);

      add_survivors (kept, candidates, detection->overlap_threshold, limit);
      keep_best (kept, limit);
    }
  }

  for (guint i = 0; i < n_records; i++) {
    if (i < kept->len) {
      const GstTidlResult *result = &g_array_index (kept, GstTidlResult, i);

      records[i] = (Record){ 0, (gfloat) result->class_id,
        (gfloat) result->score, result->box };
    } else {
      records[i].image = -1;
    }
  }
  return g_bytes_new_take (records, n_records * sizeof (Record));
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
  const Record *records = g_bytes_get_data (output, &size);

  for (gsize i = 0; i < size / sizeof (Record) && records[i].image >= 0; i++)
    add_result (results,
        (GstTidlResult){
            (gint) records[i].class_id, records[i].score, records[i].box },
        threshold);
}

/* A map is mostly runs of one class, so a word that repeats is counted once. */
static void
count_classes (const guint8 *classes, gsize size, guint *counts)
{
  const gsize word = sizeof (guint64);
  gsize next = 0;

  while (next + word <= size) {
    const guint8 *first = classes + next;
    guint repeats = 0;

    for (; next + word <= size && memcmp (classes + next, first, word) == 0;
         next += word)
      repeats++;
    for (gsize i = 0; i < word; i++)
      counts[first[i]] += repeats;
  }
  for (; next < size; next++)
    counts[classes[next]]++;
}

static void
add_shares (GArray *results, GBytes *output, gdouble threshold)
{
  gsize size;
  const guint8 *classes = g_bytes_get_data (output, &size);
  guint counts[N_LEVELS] = { 0 };

  count_classes (classes, size, counts);
  for (gint i = 0; i < N_LEVELS; i++) {
    if (counts[i] > 0)
      add_result (results,
          (GstTidlResult){ i, counts[i] / (gdouble) size, whole_picture },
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
gst_tidl_results_rank (
    const GstTidlGraph *graph, GBytes *output, guint top_k, gdouble threshold)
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
      add_shares (results, output, threshold);
      keep_best (results, top_k);
      break;
  }
  return results;
}
