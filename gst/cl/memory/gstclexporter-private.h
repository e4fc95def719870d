/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts frames into the DMABuf buffers of downstream's pool: by a copy on the
 * device if the driver imports them, and else through their mapping. */
#pragma once

#include "gstclframe-private.h"

typedef struct _GstCLExporter GstCLExporter;

/* Takes the first pool that downstream put in the allocation @query, and
 * activates it. @queue must outlive the exporter. @info is copied. */
GstCLExporter *gst_cl_exporter_new (GstCLQueue *queue,
    const GstCLFrameInfo *info, GstQuery *query, GError **error);
void gst_cl_exporter_free (GstCLExporter *exporter);

/* Sets @exported to a buffer with the samples and the metadata of @buffer, and
 * waits until they are there. @error is set only with GST_FLOW_ERROR. */
GstFlowReturn gst_cl_exporter_export (GstCLExporter *exporter,
    GstBuffer *buffer, GstBuffer **exported, GError **error);
