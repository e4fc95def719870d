/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <gst/cl/gstclerror.h>

G_BEGIN_DECLS

/**
 * gst_cl_check:
 * @status: what an OpenCL function returned
 * @action: what was tried, to follow "OpenCL failed to"
 * @error: set unless @status is `CL_SUCCESS`
 *
 * Returns: whether @status is `CL_SUCCESS`
 */
GST_CL_API gboolean gst_cl_check (
    gint status, const gchar *action, GError **error);

G_END_DECLS
