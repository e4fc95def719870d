/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlresults.h>

#include <math.h>
#include <string.h>

#define N_LEVELS 256
#define SCAN_BLOCK 32
#define SCAN_LANES 8
#define LAST_BAND (1 / 64.0f)

typedef struct {
  gfloat image, class_id, score;
  GstTidlBox box;
} Record;

G_STATIC_ASSERT (sizeof (Record) == GST_TIDL_RECORD_LENGTH * sizeof (gfloat));

/* The boxes of a class that have not been ranked. */
typedef struct {
  const gfloat *scores, *peaks;
  guint n_boxes;
  gfloat threshold;
  gfloat low; /* those that score more are in the heap */
  guint64 *keys; /* the heap, with room for every box */
  guint count;
} Candidates;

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

/* Of two keys, the greater has the better score, or the same and the earlier
 * box. Scores are not negative, so their bits rise with them. */
static guint64
make_key (const gfloat *scores, guint box)
{
  guint32 bits;

  memcpy (&bits, &scores[box], sizeof (bits));
  return (guint64) bits << 32 | ~box;
}

/* Gives the best score of each block. A compiler makes a vector of the lanes.
 */
static gfloat *
find_peaks (const gfloat *scores, gsize n_boxes)
{
  gfloat *peaks = g_new (gfloat, n_boxes / SCAN_BLOCK + 1);

  for (gsize block = 0; block < n_boxes / SCAN_BLOCK; block++) {
    gfloat lanes[SCAN_LANES] = { 0 };

    for (gsize i = 0; i < SCAN_BLOCK; i += SCAN_LANES, scores += SCAN_LANES) {
      for (gsize lane = 0; lane < SCAN_LANES; lane++)
        lanes[lane] = MAX (scores[lane], lanes[lane]);
    }
    for (gsize lane = 1; lane < SCAN_LANES; lane++)
      lanes[0] = MAX (lanes[lane], lanes[0]);
    peaks[block] = lanes[0];
  }
  /* What is left over is always looked at. */
  peaks[n_boxes / SCAN_BLOCK] = INFINITY;
  return peaks;
}

/* Lists the scores from above left->low up to @high. */
static void
list_band (Candidates *left, gfloat high)
{
  const gfloat *scores = left->scores, low = left->low;
  guint count = 0;

  for (guint first = 0; first < left->n_boxes; first += SCAN_BLOCK) {
    if (left->peaks[first / SCAN_BLOCK] <= low)
      continue;
    for (guint box = first; box < MIN (first + SCAN_BLOCK, left->n_boxes);
         box++) {
      if (scores[box] > low && scores[box] <= high)
        left->keys[count++] = make_key (scores, box);
    }
  }
  left->count = count;
}

/* Moves a key down a binary heap, whose greatest is first. */
static void
sink_key (guint64 *keys, guint count, guint place)
{
  guint64 key = keys[place];

  for (guint child; (child = 2 * place + 1) < count; place = child) {
    child += child + 1 < count && keys[child + 1] > keys[child];
    if (key > keys[child])
      break;
    keys[place] = keys[child];
  }
  keys[place] = key;
}

static gboolean
is_hidden (GstTidlBox box, const GArray *kept, guint first, gfloat threshold)
{
  for (guint i = first; i < kept->len; i++) {
    if (overlaps (box, g_array_index (kept, GstTidlResult, i).box, threshold))
      return TRUE;
  }
  return FALSE;
}

/* Gives the number of the next best box, or -1. Most boxes pass a detector's
 * threshold and few are ever looked at. So they are not sorted: one band of
 * scores after another becomes a heap. */
static gint
take_candidate (Candidates *left)
{
  guint index;

  while (left->count == 0) {
    gfloat high = left->low, low = MIN (high, 1) / 2;

    if (!(high > left->threshold))
      return -1;
    left->low =
        low < LAST_BAND || low < left->threshold ? left->threshold : low;
    list_band (left, high);
    for (guint i = left->count / 2; i-- > 0;)
      sink_key (left->keys, left->count, i);
  }
  index = ~(guint32) left->keys[0];
  left->keys[0] = left->keys[--left->count];
  sink_key (left->keys, left->count, 0);
  return (gint) index;
}

/* @stored has the boxes, and then each class's row of scores. */
static void
add_survivors (GArray *kept, guint limit, const GstTidlDetection *detection,
    GBytes *stored, gint class_id)
{
  const GstTidlBox *boxes = g_bytes_get_data (stored, NULL);
  gsize n_boxes = g_bytes_get_size (stored) /
      (sizeof (GstTidlBox) + detection->n_classes * sizeof (gfloat));
  g_autofree guint64 *keys = g_new (guint64, n_boxes);
  const gfloat *scores =
      (const gfloat *) (boxes + n_boxes) + class_id * n_boxes;
  g_autofree gfloat *peaks = find_peaks (scores, n_boxes);
  Candidates left = { scores, peaks, n_boxes, detection->score_threshold,
    INFINITY, keys };
  guint first = kept->len;
  gint n_ranked = 0, index;

  /* Once there are enough, a box must beat the last of them. */
  if (first > 0 && first == limit)
    left.threshold =
        (gfloat) g_array_index (kept, GstTidlResult, first - 1).score;

  while (n_ranked < detection->top_k && kept->len - first < limit &&
      (index = take_candidate (&left)) >= 0) {
    GstTidlResult result = { class_id, scores[index], boxes[index] };

    /* Extreme offsets overflow, and leave nothing that could be drawn. */
    if (!isfinite (result.box.right - result.box.left) ||
        !isfinite (result.box.bottom - result.box.top))
      continue;
    n_ranked++;
    if (!is_hidden (result.box, kept, first, detection->overlap_threshold))
      g_array_append_val (kept, result);
  }
}

GBytes *
gst_tidl_results_suppress (const GstTidlGraph *graph, GBytes *stored)
{
  const GstTidlDetection *detection = &graph->last_layer->detection;
  guint n_records = gst_tidl_results_get_n_records (graph);
  guint limit = MIN (n_records, (guint) detection->keep_top_k);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (GstTidlResult));
  Record *records = g_new0 (Record, n_records);

  for (gint i = 0; i < detection->n_classes; i++) {
    if (i != detection->background) {
      add_survivors (kept, limit, detection, stored, i);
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
      keep_best (results, top_k);
      break;
  }
  return results;
}
