/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element "benchsrc", which repeats one frame at next to no cost. It takes
 * the properties location (the frame's bytes), caps, memory and rate. */
#pragma once

#include <gst/gst.h>

void bench_source_register (void);

/* When a buffer's frame left its source, in g_get_monotonic_time(). */
gint64 bench_source_departure (GstBuffer *buffer);
