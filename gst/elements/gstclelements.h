/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl.h>
#include <gst/elements/elementlist.h>

#define GST_CL_AUTHOR "The gst-opencl authors"

/* Meson lists the elements of all folders. */
FOR_EACH_ELEMENT (GST_ELEMENT_REGISTER_DECLARE)

GST_DEVICE_PROVIDER_REGISTER_DECLARE (opencldeviceprovider)

gboolean gst_cl_stats_tracer_register (GstPlugin *plugin);
