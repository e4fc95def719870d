/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclposter-private.h"

#define MAX_GATES 16
#define CORES_PER_GATE 2
/* An application's synchronous handler runs within the post, and must not hold
 * up other streams. So a turn ends by itself, and an element whose last post
 * was slow takes none. */
#define TURN_MICROSECONDS 20000
#define SLOW_MICROSECONDS 500

typedef struct {
  GMutex lock;
  GCond is_free;
  gint64 taken_until;
} Gate;

/* Returns when the turn ends, which also names it. */
static gint64
enter (Gate *gate)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&gate->lock);

  while (g_get_monotonic_time () < gate->taken_until)
    g_cond_wait_until (&gate->is_free, &gate->lock, gate->taken_until);
  return gate->taken_until = g_get_monotonic_time () + TURN_MICROSECONDS;
}

static void
leave (Gate *gate, gint64 turn)
{
  g_mutex_lock (&gate->lock);
  if (gate->taken_until == turn)
    gate->taken_until = 0;
  g_mutex_unlock (&gate->lock);
  g_cond_signal (&gate->is_free);
}

static Gate *
find_gate (GstCLPoster *poster)
{
  static Gate gates[MAX_GATES];
  static guint n_posters;

  if (poster->gate == 0) {
    guint count =
        CLAMP (g_get_num_processors () / CORES_PER_GATE, 1, MAX_GATES);

    poster->gate = (guint) g_atomic_int_add (&n_posters, 1) % count + 1;
  }
  return &gates[poster->gate - 1];
}

void
gst_cl_poster_post (
    GstCLPoster *poster, GstElement *element, GstMessage *message)
{
  Gate *gate = poster->was_slow ? NULL : find_gate (poster);
  gint64 turn = gate ? enter (gate) : 0, start = g_get_monotonic_time ();

  gst_element_post_message (element, message);
  poster->was_slow = g_get_monotonic_time () - start > SLOW_MICROSECONDS;
  if (gate)
    leave (gate, turn);
}
