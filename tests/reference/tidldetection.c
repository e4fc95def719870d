/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The SSD layer, in double precision. */
#include <reference/tidl.h>

#include <math.h>
#include <string.h>

/* The order of the values that start each head of the prior array. */
enum {
  PRIORS,
  GRID,
  IMAGE = GRID + 2,
  STEP = IMAGE + 2,
  OFFSET = STEP + 2,
  VARIANCES,
  SIZES = VARIANCES + 4
};

typedef struct {
  gint label;
  gdouble score, low[2], high[2];
  gboolean kept;
} Box;

static gdouble
real_at (const RefTidlTensor *tensor, gint index)
{
  return tensor->values[index] * 255.0 / (gdouble) tensor->q;
}

static void
decode_head (
    const RefTidlLayer *layer, const gfloat *head, gint first, GArray *boxes)
{
  gint columns = (gint) head[GRID], cells = columns * (gint) head[GRID + 1];

  for (gint i = 0; i < (gint) head[PRIORS] * cells; i++) {
    gint prior = i / cells, cell = i % cells;
    gint position[2] = { cell % columns, cell / columns };
    gint locations = (first + prior * cells) * 4 + cell;
    gint confidences = (first + prior * cells) * layer->n_classes + cell;
    Box box = { 0 };

    for (gint axis = 0; axis < 2; axis++) {
      gdouble size = head[SIZES + 2 * prior + axis] / head[IMAGE + axis];
      gdouble center = ((gdouble) position[axis] + head[OFFSET]) *
              head[STEP + axis] / head[IMAGE + axis] +
          head[VARIANCES + axis] * size *
              real_at (layer->inputs[0], locations + axis * cells);

      size *= exp (head[VARIANCES + 2 + axis] *
          real_at (layer->inputs[0], locations + (2 + axis) * cells));
      box.low[axis] = center - size / 2;
      box.high[axis] = center + size / 2;
    }
    for (box.label = 0; box.label < layer->n_classes; box.label++) {
      gdouble own = real_at (layer->inputs[1], confidences + box.label * cells);
      gdouble total = 0;

      for (gint other = 0; other < layer->n_classes; other++)
        total +=
            exp (real_at (layer->inputs[1], confidences + other * cells) - own);
      box.score = 1 / total;
      if (box.label != layer->background && box.score > layer->score_threshold)
        g_array_append_val (boxes, box);
    }
  }
}

static gdouble
intersection_over_union (const Box *a, const Box *b)
{
  gdouble common = 1, area_a = 1, area_b = 1;

  for (gint axis = 0; axis < 2; axis++) {
    common *= fmax (0,
        fmin (a->high[axis], b->high[axis]) -
            fmax (a->low[axis], b->low[axis]));
    area_a *= a->high[axis] - a->low[axis];
    area_b *= b->high[axis] - b->low[axis];
  }
  return common / (area_a + area_b - common);
}

static gint
best_first (gconstpointer a, gconstpointer b)
{
  gdouble difference = ((const Box *) b)->score - ((const Box *) a)->score;

  return (difference > 0) - (difference < 0);
}

void
ref_tidl_detect (RefTidlLayer *layer)
{
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (Box));
  const gfloat *head = layer->priors + 1;
  gint first = 0, n_kept = 0;

  for (gint i = 0; i < (gint) layer->priors[0]; i++) {
    decode_head (layer, head, first, boxes);
    first += (gint) (head[PRIORS] * head[GRID] * head[GRID + 1]);
    head += SIZES + 2 * (gint) head[PRIORS];
  }
  g_array_sort (boxes, best_first);

  for (guint i = 0; i < boxes->len && n_kept < layer->keep_top_k; i++) {
    Box *box = &g_array_index (boxes, Box, i);
    gint rank = 0;

    box->kept = TRUE;
    for (guint j = 0; j < i; j++) {
      const Box *better = &g_array_index (boxes, Box, j);

      if (better->label == box->label &&
          (++rank >= layer->top_k ||
              (better->kept &&
                  intersection_over_union (better, box) >
                      layer->overlap_threshold)))
        box->kept = FALSE;
    }
    if (box->kept) {
      gfloat record[] = { 0, (gfloat) box->label, (gfloat) box->score,
        (gfloat) box->low[0], (gfloat) box->low[1], (gfloat) box->high[0],
        (gfloat) box->high[1] };

      memcpy (layer->records + G_N_ELEMENTS (record) * n_kept++, record,
          sizeof (record));
    }
  }
  for (gint i = n_kept * 7; i < layer->keep_top_k * 7; i++)
    layer->records[i] = i % 7 == 0 ? -1 : 0;
}
