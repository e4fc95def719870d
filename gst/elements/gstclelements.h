/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl.h>

#define GST_CL_AUTHOR "The gst-opencl authors"

/* For the one class_init that uses the type. */
static inline GType
gst_cl_register_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

GST_ELEMENT_REGISTER_DECLARE (cldownload)
GST_ELEMENT_REGISTER_DECLARE (clclz)
GST_ELEMENT_REGISTER_DECLARE (clconvert)
GST_ELEMENT_REGISTER_DECLARE (clfloor)
GST_ELEMENT_REGISTER_DECLARE (clkernel)
GST_ELEMENT_REGISTER_DECLARE (clbitwise)
GST_ELEMENT_REGISTER_DECLARE (clsubtract)
GST_ELEMENT_REGISTER_DECLARE (clconcat)
GST_ELEMENT_REGISTER_DECLARE (clthreshold)
GST_ELEMENT_REGISTER_DECLARE (clactivation)
GST_ELEMENT_REGISTER_DECLARE (cloverlay)
GST_ELEMENT_REGISTER_DECLARE (cltidl)
GST_ELEMENT_REGISTER_DECLARE (clmedian)
GST_ELEMENT_REGISTER_DECLARE (cltemporalmedian)
GST_ELEMENT_REGISTER_DECLARE (clupload)

GST_DEVICE_PROVIDER_REGISTER_DECLARE (opencldeviceprovider)

gboolean gst_cl_stats_tracer_register (GstPlugin *plugin);
