/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclposter-private.h"

#include <stdatomic.h>

#define NAP_MICROSECONDS 20
/* An application's synchronous handler runs within the post, and must not hold
 * up other streams. So a turn ends by itself, and an element takes none while
 * its posts are always slow. One slow post may only have lost its core. */
#define TURN_MICROSECONDS 20000
#define SLOW_MICROSECONDS 500
#define MAX_SLOW_POSTS 8

typedef struct {
  _Atomic gint64 taken_until;
} Gate;

/* Returns the outermost bin, whose bus is the one that queues. */
static GstObject *
find_pipeline (GstElement *element)
{
  GstObject *outer = gst_object_ref (GST_OBJECT (element));

  for (GstObject *parent; (parent = gst_object_get_parent (outer));
       outer = parent)
    gst_object_unref (outer);
  return outer;
}

static Gate *
obtain_gate (GstObject *pipeline)
{
  static const gchar key[] = "gst-cl-post-gate";
  Gate *gate = g_object_get_data (G_OBJECT (pipeline), key);

  if (!gate) {
    gate = g_new0 (Gate, 1);
    if (!g_object_replace_data (
            G_OBJECT (pipeline), key, NULL, gate, g_free, NULL))
      g_free (gate);
    gate = g_object_get_data (G_OBJECT (pipeline), key);
  }
  return gate;
}

/* Returns when the turn ends, which also names it. */
static gint64
enter (Gate *gate)
{
  for (;; g_usleep (NAP_MICROSECONDS)) {
    gint64 seen = gate->taken_until, now = g_get_monotonic_time ();

    if (now >= seen &&
        atomic_compare_exchange_strong (
            &gate->taken_until, &seen, now + TURN_MICROSECONDS))
      return now + TURN_MICROSECONDS;
  }
}

void
gst_cl_poster_post (
    GstCLPoster *poster, GstElement *element, GstMessage *message)
{
  g_autoptr (GstObject) pipeline = find_pipeline (element);
  Gate *gate = poster->n_slow < MAX_SLOW_POSTS ? obtain_gate (pipeline) : NULL;
  gint64 turn = gate ? enter (gate) : 0, start = g_get_monotonic_time ();

  gst_element_post_message (element, message);
  if (gate)
    atomic_compare_exchange_strong (&gate->taken_until, &turn, 0);
  poster->n_slow = g_get_monotonic_time () - start > SLOW_MICROSECONDS
      ? MIN (poster->n_slow + 1, MAX_SLOW_POSTS)
      : 0;
}
