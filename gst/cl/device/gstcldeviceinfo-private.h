/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "gstcldeviceinfo.h"

/* Whether @request, as for gst_cl_device_info_choose(), allows @device. */
gboolean gst_cl_device_info_matches (
    const GstCLDeviceInfo *device, const gchar *request);
