/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl.h>
#include <gst/elements/elementlist.h>

#define GST_CL_AUTHOR "The gst-opencl authors"

/* For the one class_init that uses the type. */
static inline GType
gst_cl_register_enum (const gchar *name, const GEnumValue *values)
{
  GType type = g_enum_register_static (name, values);

  gst_type_mark_as_plugin_api (type, 0);
  return type;
}

/* Meson lists the elements of all folders. */
FOR_EACH_ELEMENT (GST_ELEMENT_REGISTER_DECLARE)

GST_DEVICE_PROVIDER_REGISTER_DECLARE (opencldeviceprovider)

gboolean gst_cl_stats_tracer_register (GstPlugin *plugin);
