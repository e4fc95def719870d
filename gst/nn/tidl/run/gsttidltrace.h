/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every layer gave in one frame, for finding where two runs part. */
#pragma once

#include <gst/nn/tidl/graph/gsttidlgraph.h>

G_BEGIN_DECLS

typedef struct {
  GPtrArray *tensors; /* GBytes, by tensor */
  TidlState *states; /* by layer, as the frame left them */
  gint64 *times; /* by layer, in microseconds */
} GstTidlTrace;

GstTidlTrace *gst_tidl_trace_new (const GstNnGraph *graph);
void gst_tidl_trace_free (GstTidlTrace *trace);

/* Replaces each tensor's file in @folder, and adds rows to the table there.
 * Frame 0 starts a new table. */
gboolean gst_tidl_trace_write (const GstTidlTrace *trace,
    const GstNnGraph *graph, const gchar *folder, guint64 frame,
    GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlTrace, gst_tidl_trace_free)

G_END_DECLS
