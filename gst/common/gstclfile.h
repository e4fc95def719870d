/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading users' files, within limits. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GST_CL_MAX_TEXT_SIZE (16 << 20)
/* A line takes far more memory than its text. */
#define GST_CL_MAX_TEXT_LINES (1 << 20)

/* Refuses pipes and devices, which could block or never end. */
GBytes *gst_cl_file_read (const gchar *path, gsize max_size, GError **error);

/* Returns the lines in UTF-8, whatever the line ends and the byte-order mark.
 * A line end at the end of the file is followed by an empty line. */
GStrv gst_cl_file_split_lines (GBytes *bytes, GError **error);

/* Starts the message with the file's @kind and name. */
void gst_cl_file_name_in_error (
    const gchar *kind, const gchar *path, GError **error);

G_END_DECLS
