/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpolling-private.h"

/* A sleep takes about this long however short it is asked to be. */
#define SPIN_MICROSECONDS 50
#define MICROSECONDS_PER_WAITER 20
#define LONGEST_SLEEP_MICROSECONDS 1000

#define BRIEF_MICROSECONDS 500
#define CLOSE_MICROSECONDS 100
#define LONGEST_PAUSE 4096

/* How this thread's waits for a CPU have gone. */
static _Thread_local struct {
  gint64 last_end;
  gboolean was_brief;
  /* Waits that do not poll. On a busy machine, to yield costs a time slice. */
  guint pause, pause_left;
} history;

void
gst_cl_wait_by_polling (GstCLPollFunc has_ended, gpointer command)
{
  static gint n_waiting;
  gint64 start = g_get_monotonic_time ();

  g_atomic_int_inc (&n_waiting);
  while (!has_ended (command)) {
    gint64 waited = g_get_monotonic_time () - start;
    /* Other waiters keep the device busy, and polls contend with launches. */
    gint64 others = g_atomic_int_get (&n_waiting) - 1;

    if (waited > SPIN_MICROSECONDS || others > 0)
      g_usleep (MIN (waited / 8 + others * MICROSECONDS_PER_WAITER,
          LONGEST_SLEEP_MICROSECONDS));
  }
  g_atomic_int_add (&n_waiting, -1);
}

void
gst_cl_wait_for_cpu (
    GstCLPollFunc has_ended, void (*block) (gpointer command), gpointer command)
{
  gint64 start = g_get_monotonic_time (), now = start;
  gboolean polls = history.was_brief && history.pause_left == 0 &&
      start - history.last_end < CLOSE_MICROSECONDS;
  gboolean is_over = FALSE;

  while (polls && !is_over && now - start < BRIEF_MICROSECONDS) {
    g_thread_yield ();
    is_over = has_ended (command);
    now = g_get_monotonic_time ();
  }
  if (!is_over)
    block (command);

  history.last_end = g_get_monotonic_time ();
  history.was_brief = history.last_end - start < BRIEF_MICROSECONDS;
  if (!polls)
    history.pause_left -= history.pause_left > 0;
  else if (history.was_brief)
    history.pause -= history.pause > 0;
  else
    history.pause_left = history.pause =
        MIN (2 * history.pause + 16, LONGEST_PAUSE);
}
