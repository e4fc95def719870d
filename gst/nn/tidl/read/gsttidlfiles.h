/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's setup stage: finds, reads and checks a model's files. */
#pragma once

#include <gst/nn/tidl/read/gsttidlconfig.h>
#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

/* Each may be NULL. The net and params files override the configuration's. */
typedef struct {
  const gchar *config, *net, *params;
} GstTidlPaths;

typedef struct {
  GstTidlConfig *config; /* the defaults, if there is no file */
  GBytes *net, *params;
  gchar *net_name, *params_name; /* for messages */
} GstTidlFiles;

GstTidlFiles *gst_tidl_files_load (const GstTidlPaths *paths, GError **error);
void gst_tidl_files_free (GstTidlFiles *files);

/* Returns a new, finished graph. */
GstNnGraph *gst_tidl_files_parse (const GstTidlFiles *files, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlFiles, gst_tidl_files_free)

G_END_DECLS
