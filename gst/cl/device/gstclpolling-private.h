/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

typedef gboolean (*GstCLPollFunc) (gpointer command);

/* Calls @has_ended until it returns TRUE. NVIDIA's blocking calls spin a core
 * for as long as they wait. This sleeps, and ends at most an eighth late. */
void gst_cl_wait_by_polling (GstCLPollFunc has_ended, gpointer command);
