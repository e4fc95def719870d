/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's configuration file. */
#pragma once

#include <gst/nn/graph/gstnnerror.h>

G_BEGIN_DECLS

/* How accumulator ranges follow the stream, in percent. With all three at
 * zero, frames are independent. */
typedef struct {
  gint early_weight; /* of a new frame, during the first ten */
  gint late_weight; /* of a new frame, after those */
  gint margin; /* widens the ranges */
} GstTidlHistory;

/* The pre-processing of a model that has no configuration. */
#define GST_TIDL_NO_TYPE (-1)

/* The settings that have an effect. Other keys are checked and dropped. */
typedef struct {
  gchar *net_path; /* as written; NULL if absent */
  gchar *params_path;
  gint preprocess_type;
  GstTidlHistory history;

} GstTidlConfig;

/* TI's defaults. */
GstTidlConfig *gst_tidl_config_new (void);
GstTidlConfig *gst_tidl_config_parse (GBytes *bytes, GError **error);
void gst_tidl_config_free (GstTidlConfig *config);

/* Looks for @path in the working directory, then in the folder of
 * @config_path and each parent. NULL if it is in none. */
gchar *gst_tidl_config_find_file (const gchar *config_path, const gchar *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlConfig, gst_tidl_config_free)

G_END_DECLS
