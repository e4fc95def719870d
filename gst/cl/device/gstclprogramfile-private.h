/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A built program in the cache on disk. */
#pragma once

#include <glib.h>

/* Gives the binary, or NULL if the file is missing or damaged. */
GBytes *gst_cl_program_file_read (const gchar *path);

/* A cache that cannot be written only costs time, so failures are silent. */
void gst_cl_program_file_write (
    const gchar *path, const guchar *binary, gsize size);

#define GST_CL_MAX_CACHE_BYTES (256 << 20)

/* Removes the files of @folder that were used longest ago, until the rest fit
 * in GST_CL_MAX_CACHE_BYTES. */
void gst_cl_program_files_trim (const gchar *folder);
