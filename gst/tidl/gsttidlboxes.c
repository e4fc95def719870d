/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlboxes.h>

#include <math.h>
#include <string.h>

#define SCAN_BLOCK 32
#define SCAN_LANES 8
#define LAST_BAND (1 / 64.0f)

/* The boxes of a class that have not been ranked. */
typedef struct {
  const gfloat *scores, *peaks;
  guint n_boxes;
  gfloat threshold;
  gfloat low; /* those that score more are in the heap */
  guint64 *keys; /* the heap, with room for every box */
  guint count;
} Candidates;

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
gst_tidl_boxes_suppress (const GstTidlGraph *graph, GBytes *stored)
{
  const GstTidlDetection *detection = &graph->last_layer->detection;
  guint n_records = gst_tidl_results_get_n_records (graph);
  guint limit = MIN (n_records, (guint) detection->keep_top_k);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (GstTidlResult));
  GstTidlRecord *records = g_new0 (GstTidlRecord, n_records);

  for (gint i = 0; i < detection->n_classes; i++) {
    if (i != detection->background) {
      add_survivors (kept, limit, detection, stored, i);
      gst_tidl_results_keep_best (kept, limit);
    }
  }

  for (guint i = 0; i < n_records; i++) {
    if (i < kept->len) {
      const GstTidlResult *result = &g_array_index (kept, GstTidlResult, i);

      records[i] = (GstTidlRecord){ 0, (gfloat) result->class_id,
        (gfloat) result->score, result->box };
    } else {
      records[i].image = -1;
    }
  }
  return g_bytes_new_take (records, n_records * sizeof (GstTidlRecord));
}
