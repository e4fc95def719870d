/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:provider-opencldeviceprovider
 *
 * Lists the OpenCL devices, under the class `Compute/OpenCL`. A device's
 * element is a clupload on it, and the OpenCL elements linked to that follow
 * its choice.
 *
 * ```
 * gst-device-monitor-1.0 Compute/OpenCL
 * ```
 */
#include "gstclelements.h"

#define DEVICE_CLASS "Compute/OpenCL"

G_DECLARE_FINAL_TYPE (GstCLDevice, gst_cl_device, GST, CL_DEVICE, GstDevice)

struct _GstCLDevice {
  GstDevice parent;
  guint index;
};

G_DEFINE_TYPE (GstCLDevice, gst_cl_device, GST_TYPE_DEVICE)

static gboolean
reconfigure_element (GstDevice *device, GstElement *element)
{
  g_autofree gchar *request =
      g_strdup_printf ("%u", GST_CL_DEVICE (device)->index);

  if (!GST_IS_CL_FILTER (element) || GST_STATE (element) > GST_STATE_READY)
    return FALSE;
  g_object_set (element, "device", request, NULL);
  return TRUE;
}

static GstElement *
create_element (GstDevice *device, const gchar *name)
{
  GstElement *element = gst_element_factory_make ("clupload", name);

  if (element)
    reconfigure_element (device, element);
  return element;
}

static void
gst_cl_device_class_init (GstCLDeviceClass *klass)
{
  GST_DEVICE_CLASS (klass)->create_element = create_element;
  GST_DEVICE_CLASS (klass)->reconfigure_element = reconfigure_element;
}

static void
gst_cl_device_init (GstCLDevice *self)
{
}

static GstDevice *
device_new (const GstCLDeviceInfo *info)
{
  g_autoptr (GstCaps) kinds =
      gst_caps_from_string ("video/x-raw; video/x-bayer; other/tensors");
  g_autoptr (GstCaps) caps = gst_cl_caps_in_any_memory (kinds);
  g_autoptr (GstStructure) properties = gst_structure_new ("opencl-proplist",
      "device.api", G_TYPE_STRING, "opencl", "opencl.index", G_TYPE_UINT,
      info->index, "opencl.kind", G_TYPE_STRING,
      gst_cl_device_info_get_kind (info), "opencl.platform", G_TYPE_STRING,
      info->platform_name, "opencl.driver-version", G_TYPE_STRING,
      info->driver_version, "opencl.compute-units", G_TYPE_UINT,
      info->compute_units, "opencl.memory", G_TYPE_UINT64, info->global_memory,
      "opencl.unified-memory", G_TYPE_BOOLEAN, info->unified_memory, NULL);
  GstCLDevice *device = g_object_new (gst_cl_device_get_type (), "display-name",
      info->name, "device-class", DEVICE_CLASS, "caps", caps, "properties",
      properties, NULL);

  device->index = info->index;
  return GST_DEVICE (device);
}

G_DECLARE_FINAL_TYPE (GstCLDeviceProvider, gst_cl_device_provider, GST,
    CL_DEVICE_PROVIDER, GstDeviceProvider)

struct _GstCLDeviceProvider {
  GstDeviceProvider parent;
};

G_DEFINE_TYPE (
    GstCLDeviceProvider, gst_cl_device_provider, GST_TYPE_DEVICE_PROVIDER)
/* A device monitor passes over providers of rank none. */
GST_DEVICE_PROVIDER_REGISTER_DEFINE (opencldeviceprovider,
    "opencldeviceprovider", GST_RANK_MARGINAL,
    gst_cl_device_provider_get_type ())

static GList *
probe (GstDeviceProvider *provider)
{
  const GstCLDeviceInfo *info;
  GList *devices = NULL;

  for (guint i = 0; (info = gst_cl_device_info_get (i)); i++) {
    if (!info->unusable)
      devices = g_list_append (devices, device_new (info));
  }
  return devices;
}

static void
gst_cl_device_provider_class_init (GstCLDeviceProviderClass *klass)
{
  GstDeviceProviderClass *provider_class = GST_DEVICE_PROVIDER_CLASS (klass);

  gst_device_provider_class_set_static_metadata (provider_class,
      "OpenCL device provider", DEVICE_CLASS, "Lists OpenCL devices",
      GST_CL_AUTHOR);
  provider_class->probe = probe;
}

static void
gst_cl_device_provider_init (GstCLDeviceProvider *self)
{
}
