/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclhold.h"

/* A box that has this share of its area in a newer one shows the same thing. */
#define SAME_SHARE 0.8
#define DEFAULT_FRAME_DURATION (GST_SECOND / 30)

typedef struct {
  GstCLEdges box;
  GstClockTime age;
} Held;

void
gst_cl_hold_clear (GstCLHold *hold)
{
  g_clear_pointer (&hold->boxes, g_array_unref);
}

gboolean
gst_cl_hold_is_empty (const GstCLHold *hold)
{
  return !hold->boxes || hold->boxes->len == 0;
}

static gdouble
get_shared_area (const GstCLEdges *a, const GstCLEdges *b)
{
  return (gdouble) MAX (MIN (a->right, b->right) - MAX (a->left, b->left), 0) *
      (gdouble) MAX (MIN (a->bottom, b->bottom) - MAX (a->top, b->top), 0);
}

/* Each box must lie mostly in the other. A much larger one may be a passer-by,
 * who is gone again before the thing is found anew. */
static gboolean
is_taken_over (const GstCLEdges *old, const GArray *boxes, guint count)
{
  for (guint i = 0; i < count; i++) {
    const GstCLEdges *box = &g_array_index (boxes, GstCLEdges, i);

    if (get_shared_area (old, box) >= SAME_SHARE *
            MAX (get_shared_area (old, old), get_shared_area (box, box)))
      return TRUE;
  }
  return FALSE;
}

static GstClockTime
get_elapsed (GstClockTime last, GstBuffer *frame)
{
  GstClockTime now = GST_BUFFER_PTS (frame);

  if (GST_CLOCK_TIME_IS_VALID (now) && GST_CLOCK_TIME_IS_VALID (last) &&
      now != last)
    return MAX (now, last) - MIN (now, last);
  return GST_BUFFER_DURATION_IS_VALID (frame) && frame->duration > 0
      ? frame->duration
      : DEFAULT_FRAME_DURATION;
}

void
gst_cl_hold_boxes (
    GstCLHold *hold, GArray *boxes, GstBuffer *frame, GstClockTime duration)
{
  g_autoptr (GArray) before = g_steal_pointer (&hold->boxes);
  GstClockTime elapsed = get_elapsed (hold->last_time, frame);
  guint n_new = boxes->len;

  if (duration == 0)
    return;
  hold->last_time = GST_BUFFER_PTS (frame);
  hold->boxes = g_array_new (FALSE, FALSE, sizeof (Held));
  for (guint i = 0; i < n_new; i++) {
    Held held = { g_array_index (boxes, GstCLEdges, i), 0 };

    g_array_append_val (hold->boxes, held);
  }
  for (guint i = 0; before && i < before->len; i++) {
    Held held = g_array_index (before, Held, i);

    held.age += MIN (elapsed, duration + 1);
    if (held.age <= duration && !is_taken_over (&held.box, boxes, n_new)) {
      g_array_append_val (hold->boxes, held);
      g_array_append_val (boxes, held.box);
    }
  }
}
