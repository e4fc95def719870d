/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regroups the table of taps for kernels/convert/scale-gpu.cl. A quad is four
 * neighbouring outputs. It reads one run of inputs, each with four weights, so
 * that the four share every load. */
#include "gstclconvert-private.h"

#include <string.h>

/* Finds the first input of a quad, and the last that has a weight. */
static void
find_run (const GstCLTapEntry *table, const GstCLTapHead *head, gint quad,
    gint *first, gint *last)
{
  *first = G_MAXINT;
  *last = 0;
  for (gint i = 0; i < QUAD * head->n_taps; i++) {
    gint entry = i / QUAD * head->length + quad * QUAD + i % QUAD;
    gint index = table[head->indices + entry].index;

    *first = MIN (*first, index);
    if (table[head->weights + entry].weight != 0)
      *last = MAX (*last, index);
  }
}

/* Returns the inputs in the longest run, and sets @end to the one after all. */
static gint
measure (const GstCLTapEntry *table, const GstCLTapHead *head, gint *end)
{
  gint longest = 0, first, last;

  *end = 0;
  for (gint quad = 0; quad < head->length / QUAD; quad++) {
    find_run (table, head, quad, &first, &last);
    longest = MAX (longest, last - first + 1);
    *end = MAX (*end, last + 1);
  }
  return longest;
}

static void
fill (GstCLTapEntry *quads, const GstCLTapHead *to, const GstCLTapEntry *table,
    const GstCLTapHead *from, gint end)
{
  for (gint quad = 0; quad < to->length; quad++) {
    GstCLTapEntry *weights =
        quads + to->weights + (gsize) QUAD * QUAD_WEIGHTS (quad, to->n_taps);
    gint first, last;

    /* Every run is as long as the longest, and stays within the view. */
    find_run (table, from, quad, &first, &last);
    first = MIN (first, end - to->n_taps);
    quads[to->indices + quad].index = first;

    for (gint i = 0; i < QUAD * from->n_taps; i++) {
      gint entry = i / QUAD * from->length + quad * QUAD + i % QUAD;
      gsize tap = table[from->indices + entry].index - first;
      cl_float weight = table[from->weights + entry].weight;

      if (weight != 0)
        weights[tap * QUAD * QUAD_PITCH + i % QUAD].weight += weight;
    }
  }
}

GstCLTapEntry *
gst_cl_taps_group_in_quads (
    const GstCLTapEntry *table, guint64 n_kept, guint64 *n_entries)
{
  const GstCLTapHead *heads = (const GstCLTapHead *) table;
  GstCLTapHead grouped[TABLE_HEADS] = { 0 };
  gint ends[TABLE_HEADS];

  *n_entries = GST_ROUND_UP_N (n_kept, QUAD);
  for (guint i = 0; i < TABLE_HEADS; i++) {
    GstCLTapHead *head = &grouped[i];

    head->length = heads[i].length / QUAD;
    head->n_taps = measure (table, &heads[i], &ends[i]);

    guint64 padded = GST_ROUND_UP_N (head->length, QUAD_PITCH);
    head->indices = (cl_int) *n_entries;
    head->weights = (cl_int) (*n_entries + padded);
    *n_entries += padded + padded * QUAD * head->n_taps;
  }

  GstCLTapEntry *quads = gst_cl_tap_entries_new (*n_entries);
  if (!quads)
    return NULL;
  memcpy (quads, table, n_kept * sizeof *table);
  memcpy (quads, grouped, sizeof grouped);
  for (guint i = 0; i < TABLE_HEADS; i++)
    fill (quads, &grouped[i], table, &heads[i], ends[i]);
  return quads;
}
