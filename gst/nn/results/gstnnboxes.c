/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/results/gstnnboxes.h>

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
} Unranked;

static gfloat
get_area (GstNnBox box)
{
  return MAX (box.right - box.left, 0) * MAX (box.bottom - box.top, 0);
}

gboolean
gst_nn_boxes_overlap (GstNnBox a, GstNnBox b, gfloat threshold)
{
  gfloat common = get_area ((GstNnBox){ MAX (a.left, b.left),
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

/* Returns the best score of each block. The inner loop is written so that a
 * compiler turns it into one vector operation. */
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
list_band (Unranked *left, gfloat high)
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
is_hidden (GstNnBox box, const GArray *kept, guint first, gfloat threshold)
{
  for (guint i = first; i < kept->len; i++) {
    if (gst_nn_boxes_overlap (
            box, g_array_index (kept, GstNnResult, i).box, threshold))
      return TRUE;
  }
  return FALSE;
}

/* Gives the number of the next best box, or -1. Most boxes pass a detector's
 * threshold and few are ever looked at. So they are not sorted: one band of
 * scores after another becomes a heap. */
static gint
take_candidate (Unranked *left)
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

static void
add_survivors (GArray *kept, const GstNnCandidates *all, gint class_id)
{
  const guint limit = all->max_kept;
  const gfloat *scores = all->scores + (gsize) class_id * all->n_boxes;
  g_autofree guint64 *keys = g_new (guint64, all->n_boxes);
  g_autofree gfloat *peaks = find_peaks (scores, all->n_boxes);
  Unranked left = { scores, peaks, all->n_boxes, all->score_threshold, INFINITY,
    keys };
  guint first = kept->len, n_ranked = 0;
  gint index;

  /* Once there are enough, a box must beat the last of them. */
  if (first > 0 && first == limit)
    left.threshold =
        (gfloat) g_array_index (kept, GstNnResult, first - 1).score;

  while (n_ranked < all->max_ranked && kept->len - first < limit &&
      (index = take_candidate (&left)) >= 0) {
    GstNnResult result = { class_id, scores[index], all->boxes[index], index };

    /* Extreme offsets overflow, and leave nothing that could be drawn. */
    if (!isfinite (result.box.right - result.box.left) ||
        !isfinite (result.box.bottom - result.box.top))
      continue;
    n_ranked++;
    if (!is_hidden (result.box, kept, first, all->overlap_threshold))
      g_array_append_val (kept, result);
  }
}

GArray *
gst_nn_boxes_suppress (const GstNnCandidates *candidates)
{
  GArray *kept = gst_nn_results_new ();

  for (gint i = 0; i < (gint) candidates->n_classes; i++) {
    if (i != candidates->background) {
      add_survivors (kept, candidates, i);
      gst_nn_results_keep_best (kept, candidates->max_kept, 0);
    }
  }
  return kept;
}
