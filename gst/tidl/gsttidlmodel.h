/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The setup stage: finds, reads and checks a model's files. */
#pragma once

#include <gst/tidl/gsttidlconfig.h>
#include <gst/tidl/gsttidlgraph.h>
#include <gst/tidl/gsttidllabels.h>

G_BEGIN_DECLS

/* Each may be NULL. The net and params files override the configuration's. */
typedef struct {
  const gchar *config, *net, *params, *labels;
} GstTidlPaths;

typedef struct {
  GstTidlConfig *config; /* the defaults, if there is no file */
  GstTidlGraph *graph;
  GstTidlLabels *labels; /* NULL if there is no file */
} GstTidlModel;

GstTidlModel *gst_tidl_model_load (const GstTidlPaths *paths, GError **error);
void gst_tidl_model_free (GstTidlModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlModel, gst_tidl_model_free)

G_END_DECLS
