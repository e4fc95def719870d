/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns source into a program, by way of the cache on disk. */
#pragma once

#include "gstcldeviceinfo.h"

typedef struct {
  cl_context context;
  const GstCLDeviceInfo *device;
  /* NULL for a driver that has a cache of its own. */
  gchar *cache_folder;
} GstCLCompiler;

/* Whether @source includes a file, so that the same text may build another
 * program next time and must not be looked up in a cache. */
gboolean gst_cl_source_includes_files (const gchar *source);

/* Blocks until the program is built. @name is for the log. */
cl_program gst_cl_compiler_build (const GstCLCompiler *compiler,
    const gchar *source, const gchar *name, GError **error);
