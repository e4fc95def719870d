/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Point-wise operations with no parameters. */
#pragma once

#include <gst/cl/cl.h>

gboolean gst_cl_clz_step (
    GstCLStep *step, const GstCLFrameInfo *info, GError **error);

void gst_cl_floor_step (GstCLStep *step, const GstCLFrameInfo *info);
