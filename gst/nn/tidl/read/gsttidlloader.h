/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's two model files: the net file holds the layers, and the params file
 * their arrays. Both are untrusted. */
#pragma once

#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

/* Large enough to read a newer net file, or a params file given in its place,
 * and say what it is. */
#define GST_TIDL_MAX_MODEL_FILE_SIZE (256 << 20)

/* Returns a finished graph. The names are only for messages. */
GstNnGraph *gst_tidl_loader_parse (GBytes *net, const gchar *net_name,
    GBytes *params, const gchar *params_name, GError **error);

/* The rest is shared by the readers of the two files. */

/* How the params file stores one layer. A size of 0 means that the array is
 * not stored: weights are then one, and biases zero. */
typedef struct {
  gint weight_size, bias_size, slope_size; /* bytes in each value */
  gint32 zero_weight, zero_slope, slope_q;
  gint32 n_prior_values;
} GstTidlStorage;

/* Appends to @graph, and a GstTidlStorage for each layer to @storages. */
gboolean gst_tidl_loader_parse_net (
    GBytes *bytes, GstNnGraph *graph, GArray *storages, GError **error);
gboolean gst_tidl_loader_parse_params (
    GBytes *bytes, GstNnGraph *graph, const GArray *storages, GError **error);

G_END_DECLS
