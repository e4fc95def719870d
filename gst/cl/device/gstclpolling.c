/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpolling-private.h"

/* A sleep takes about this long however short it is asked to be. */
#define SPIN_MICROSECONDS 50
#define MICROSECONDS_PER_WAITER 20
#define LONGEST_SLEEP_MICROSECONDS 1000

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
