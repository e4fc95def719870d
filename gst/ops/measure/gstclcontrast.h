/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three methods of automatic contrast, on channels that know no colour. */
#pragma once

#include "gstclcounter.h"
#include "gstclequalizeparams.h"

G_BEGIN_DECLS

typedef struct {
  GstCLEqualizeMethod method;
  gint key_bits;
  /* The values of black and white, and their levels. */
  cl_float2 range;
  cl_int2 levels;
  GstCLCounter counter;
  GstCLGridKernel apply;
  GstMemory *curves;
} GstCLContrast;

/* Every @pool channels in a row form one of @n_sets sets, and share a mapping.
 * Only a stretch can pool. */
gboolean gst_cl_contrast_init (GstCLContrast *self, GstCLContext *context,
    const GstCLSample *sample, cl_float2 range,
    const GstCLEqualizeParams *params, guint pool, guint n_sets,
    GError **error);
void gst_cl_contrast_clear (GstCLContrast *self);

/* Decides the mappings. */
gboolean gst_cl_contrast_measure (GstCLContrast *self, GstCLQueue *queue,
    const GstCLEqualizeParams *params, const GstCLGrids *grids, GError **error);

/* Maps the channels that were measured. */
gboolean gst_cl_contrast_apply (GstCLContrast *self, GstCLQueue *queue,
    const GstCLGrids *in, const GstCLGrids *out, GError **error);

/* Stretches whole planes, each picture as one set, which is quicker where
 * channels are interleaved. @kept is as in stretch.cl. */
gboolean gst_cl_contrast_stretch_plane (GstCLContrast *self, GstCLQueue *queue,
    const GstCLGrid *in, const GstCLGrid *out, guint kept, GError **error);

G_END_DECLS
