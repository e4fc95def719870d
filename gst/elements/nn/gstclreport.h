/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a network found in one frame, with names and in the frame's pixels. It
 * can be attached to later frames too. */
#pragma once

#include <gst/nn/results/gstnnlabels.h>
#include <gst/nn/results/gstnnresults.h>

G_BEGIN_DECLS

typedef struct _GstCLReport GstCLReport;

/* @labels may be NULL, and must outlive the report. @n_classes is 0 if the
 * model does not tell. */
GstCLReport *gst_cl_report_new (
    const GstNnLabels *labels, guint n_classes, guint width, guint height);
void gst_cl_report_free (GstCLReport *report);

/* Adds what one run found. @view is where the network's input lay, in pixels.
 * @region is the one that it looked at, or NULL for the whole frame. */
void gst_cl_report_add (GstCLReport *report, const GstNnFindings *findings,
    GstNnBox view, const GstVideoRegionOfInterestMeta *region);

/* What was found in a region goes to the region of @buffer that has its label
 * and nearly its place, if there is one. */
void gst_cl_report_attach (const GstCLReport *report, GstBuffer *buffer);

GstStructure *gst_cl_report_to_structure (
    const GstCLReport *report, const gchar *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLReport, gst_cl_report_free)

G_END_DECLS
