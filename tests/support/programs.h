/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* How many programs have been built in the context of a running element. */
guint test_count_programs (GstElement *element);
