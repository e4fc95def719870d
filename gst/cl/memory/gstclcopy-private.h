/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <glib.h>

/* Copies @rows rows of @row_bytes each. One core cannot feed the bus of a GPU,
 * so a few threads share a large copy. */
void gst_cl_copy_rows (guint8 *to, gssize to_stride, const guint8 *from,
    gssize from_stride, gsize row_bytes, gsize rows);
