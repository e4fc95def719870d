/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclelements.h"

/* The registry caches what this finds, and a driver may come or go; so nothing
 * here, or in any class_init, calls OpenCL. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

#define REGISTER(name) ok &= GST_ELEMENT_REGISTER (name, plugin);
  FOR_EACH_ELEMENT (REGISTER)
  ok &= GST_DEVICE_PROVIDER_REGISTER (opencldeviceprovider, plugin);
  ok &= gst_cl_stats_tracer_register (plugin);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, opencl,
    "Video and tensor processing with OpenCL", plugin_init, PACKAGE_VERSION,
    "LGPL", PACKAGE, "Unknown package origin")
