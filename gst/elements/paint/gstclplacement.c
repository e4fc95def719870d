/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclplacement.h"

/* Returns the free x in @label's row that is nearest to its own, or -1. The
 * rectangles in @taken are sorted by x. */
static gint
find_gap (const GArray *taken, GstVideoRectangle label, gint width)
{
  gint best = -1, start = 0;

  for (guint i = 0; i <= taken->len; i++) {
    /* The frame's right edge ends the last gap. */
    GstVideoRectangle other = i < taken->len
        ? g_array_index (taken, GstVideoRectangle, i)
        : (GstVideoRectangle){ MAX (width, label.w), label.y, 0, label.h };

    if (other.y >= label.y + label.h || label.y >= other.y + other.h)
      continue;
    if (other.x - start >= label.w) {
      gint x = CLAMP (label.x, start, other.x - label.w);

      if (best < 0 || ABS (x - label.x) < ABS (best - label.x))
        best = x;
    }
    start = MAX (start, other.x + other.w);
  }
  return best;
}

gboolean
gst_cl_place_label (
    GArray *taken, GstVideoRectangle *label, gint width, gint height)
{
  const gint last_y = MAX (height - label->h, 0);
  GstVideoRectangle wanted = *label;
  gint least = G_MAXINT;
  guint index = 0;

  wanted.x = CLAMP (wanted.x, 0, MAX (width - wanted.w, 0));
  wanted.y = CLAMP (wanted.y, 0, last_y);
  for (gint down = 0; down < MIN (least, height); down += wanted.h) {
    for (gint sign = -1; sign <= (down ? 1 : -1); sign += 2) {
      GstVideoRectangle tried = wanted;

      tried.y = CLAMP (wanted.y + sign * down, 0, last_y);
      tried.x = find_gap (taken, tried, width);
      if (tried.x >= 0 && down + ABS (tried.x - wanted.x) < least) {
        least = down + ABS (tried.x - wanted.x);
        *label = tried;
      }
    }
  }
  if (least == G_MAXINT)
    return FALSE;

  while (index < taken->len &&
      g_array_index (taken, GstVideoRectangle, index).x < label->x)
    index++;
  g_array_insert_val (taken, index, *label);
  return TRUE;
}
