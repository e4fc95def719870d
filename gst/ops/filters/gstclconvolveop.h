/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Correlation with a matrix. */
#pragma once

#include <gst/cl/cl.h>

typedef struct {
  /* Rows of numbers, or the name of a matrix. */
  gchar *matrix;
  gdouble gain;
  gdouble offset;
  gboolean absolute;
  /* The components to filter, as for gst_cl_window_select(). Alpha never is. */
  guint components;
} GstCLConvolveParams;

/* Sets @filter, which must tell chroma, to convolve the frames of @info. */
gboolean gst_cl_convolve_configure (GstCLWindowFilter *filter,
    const GstCLFrameInfo *info, const GstCLConvolveParams *params,
    GError **error);
