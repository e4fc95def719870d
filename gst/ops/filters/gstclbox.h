/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of a large square window; kernels/filters/box.cl has the method. */
#pragma once

#include <gst/cl/cl.h>

typedef struct _GstCLBox GstCLBox;

/* Builds the kernels, which serve every radius. @info must pass
 * gst_cl_window_check(), and outlive the result. */
GstCLBox *gst_cl_box_new (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error);
void gst_cl_box_free (GstCLBox *box);

gboolean gst_cl_box_run (GstCLBox *box, GstCLQueue *queue, guint radius,
    guint components, const GstCLFrame *in, const GstCLFrame *out,
    GError **error);
