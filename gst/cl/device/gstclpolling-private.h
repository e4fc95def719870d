/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

typedef gboolean (*GstCLPollFunc) (gpointer command);

/* Calls @has_ended until it returns TRUE. NVIDIA's blocking calls spin a core
 * for as long as they wait. This sleeps, and ends at most an eighth late. */
void gst_cl_wait_by_polling (GstCLPollFunc has_ended, gpointer command);

/* Calls @block, which waits for @command. A core that falls idle takes about
 * 15 us to wake, so while brief commands follow each other closely this first
 * polls, and yields its core to the device's threads in between. */
void gst_cl_wait_for_cpu (GstCLPollFunc has_ended,
    void (*block) (gpointer command), gpointer command);
