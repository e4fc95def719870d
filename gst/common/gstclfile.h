/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading users' files, within limits. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Lines, or values in JSON. Each takes far more memory than its text. */
#define GST_CL_MAX_TEXT_ITEMS (1 << 20)

/* Refuses pipes and devices, which could block or never end. */
GBytes *gst_cl_file_read (const gchar *path, gsize max_size, GError **error);

/* Drops a byte-order mark, converts UTF-16 to UTF-8 and splits at any kind of
 * line end. Other bytes pass as they are: file names need not be UTF-8. */
GStrv gst_cl_file_split_lines (GBytes *bytes, GError **error);

G_END_DECLS
