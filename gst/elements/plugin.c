/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclelements.h"

/* The registry caches what this finds, and a driver may come or go; so nothing
 * here, or in any class_init, calls OpenCL. */
static gboolean
plugin_init (GstPlugin *plugin)
{
  gboolean ok = TRUE;

  ok &= GST_ELEMENT_REGISTER (cldownload, plugin);
  ok &= GST_ELEMENT_REGISTER (cloverlay, plugin);
  ok &= GST_ELEMENT_REGISTER (cltidl, plugin);
  ok &= GST_ELEMENT_REGISTER (clmedian, plugin);
  ok &= GST_ELEMENT_REGISTER (cltemporalmedian, plugin);
  ok &= GST_ELEMENT_REGISTER (clupload, plugin);
  ok &= GST_ELEMENT_REGISTER (clclz, plugin);
  ok &= GST_ELEMENT_REGISTER (clconvert, plugin);
  ok &= GST_ELEMENT_REGISTER (clfloor, plugin);
  ok &= GST_ELEMENT_REGISTER (clkernel, plugin);
  ok &= GST_ELEMENT_REGISTER (clbitwise, plugin);
  ok &= GST_ELEMENT_REGISTER (clsubtract, plugin);
  ok &= GST_ELEMENT_REGISTER (clconcat, plugin);
  ok &= GST_ELEMENT_REGISTER (clthreshold, plugin);
  ok &= GST_ELEMENT_REGISTER (clactivation, plugin);
  ok &= GST_DEVICE_PROVIDER_REGISTER (opencldeviceprovider, plugin);
  ok &= gst_cl_stats_tracer_register (plugin);
  return ok;
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, opencl,
    "Video and tensor processing with OpenCL", plugin_init, PACKAGE_VERSION,
    "LGPL", PACKAGE, "Unknown package origin")
