/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame minus another. */
#pragma once

#include "gstclbinaryop.h"

typedef enum {
  GST_CL_SUBTRACT_SATURATE,
  GST_CL_SUBTRACT_WRAP,
  GST_CL_SUBTRACT_ABSOLUTE,
} GstCLSubtractMode;

/* Says why @b cannot be taken from @a, or gives the default output. */
gboolean gst_cl_subtract_validate (const GstCLFrameInfo *a,
    const GstCLFrameInfo *b, GstCLFrameInfo *out, GError **error);

/* Run the result with a GstCLSubtractMode. */
GstCLBinary *gst_cl_subtract_configure (GstCLContext *context,
    const GstCLFrameInfo *a, const GstCLFrameInfo *b, const GstCLFrameInfo *out,
    GError **error);
