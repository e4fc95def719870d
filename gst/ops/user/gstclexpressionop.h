/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's expression of x, c and p0 to p3, as a point-wise step. */
#pragma once

#include <gst/cl/cl.h>

G_BEGIN_DECLS

#define GST_CL_MAX_EXPRESSION_LENGTH 2000

/* The values of p0 to p3 go in the step's first four reals. */
gboolean gst_cl_expression_step (GstCLStep *step, GstCLContext *context,
    const GstCLFrameInfo *info, const gchar *expression, GError **error);

G_END_DECLS
