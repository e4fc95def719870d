/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings the frames of one side to the device, as pictures that can be compared
 * with those of "sink". */
#pragma once

#include "gstclmultifilter.h"

typedef struct _GstCLSideImport GstCLSideImport;

/* For input number @index of @filter, whose description it changes to that of
 * the frames that it gives. */
GstCLSideImport *gst_cl_side_import_new (
    GstCLMultiFilter *filter, guint index, GError **error);
void gst_cl_side_import_free (GstCLSideImport *import);

/* Makes @frame of @buffer, as the partner of @main. A buffer that comes again
 * has the same @serial. */
gboolean gst_cl_side_import_run (GstCLSideImport *import, GstBuffer *buffer,
    guint64 serial, const GstCLFrame *main, GstCLFrame *frame, GError **error);
