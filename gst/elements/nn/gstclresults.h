/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a network's results travel: as metas on the video, and on the bus. */
#pragma once

#include <gst/tidl/gsttidllabels.h>
#include <gst/tidl/gsttidlresults.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

/* A GstCustomMeta, so that any language can read it. docs/tidl.md lists its
 * fields. */
#define GST_CL_CLASS_MAP_META "GstCLClassMapMeta"

/* The names of the parameter on a GstVideoRegionOfInterestMeta. */
#define GST_CL_PARAM_CLASSIFICATION "classification"
#define GST_CL_PARAM_DETECTION "detection"
#define GST_CL_PARAM_SEGMENTATION "segmentation"

typedef struct {
  const GstTidlGraph *graph;
  const GstTidlLabels *labels; /* may be NULL */
  GBytes *output; /* the network's last */
  GArray *ranked; /* GstTidlResult */
  /* The size of the input, and the part of it that the network saw. */
  guint width, height;
  GstTidlBox view;
} GstCLResults;

void gst_cl_results_register_meta (void);
void gst_cl_results_attach (const GstCLResults *results, GstBuffer *buffer);
GstStructure *gst_cl_results_to_message (const GstCLResults *results,
    GstClockTime timestamp, GstClockTime running_time);

G_END_DECLS
