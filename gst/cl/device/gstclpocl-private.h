/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PoCL's habits. Where it would end the process or give a misleading code,
 * these functions fail beforehand with the cause. */
#pragma once

#include "gstclopencl.h"

/* Whether PoCL can write its cache folder, and has room there for a build. */
gboolean gst_cl_pocl_check_cache (GError **error);

/* Whether PoCL's CPU device of that @version can link a kernel. */
gboolean gst_cl_pocl_check_linker (const gchar *version, GError **error);

/* As clGetDeviceIDs(), and gives each of PoCL's threads a core. */
cl_int gst_cl_pocl_get_device_ids (cl_platform_id platform, cl_device_type type,
    cl_uint capacity, cl_device_id *ids, cl_uint *count);

/* Adds to the @error of a failed command a cause that could not be ruled out
 * beforehand, since nothing tells whether PoCL 7 runs a linker. */
void gst_cl_pocl_explain_failure (GError **error);
