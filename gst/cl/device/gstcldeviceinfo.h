/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclopencl.h>

G_BEGIN_DECLS

/**
 * GstCLDeviceInfo:
 * @platform: the driver
 * @id: the device
 * @index: its place in the list; the `device` property takes this number
 * @type: its `CL_DEVICE_TYPE`
 * @name: its name
 * @platform_name: the driver's name
 * @driver_version: the driver's version
 * @compute_units: cores of a CPU, multiprocessors of a GPU
 * @max_allocation: bytes in the largest buffer
 * @global_memory: bytes of memory
 * @local_memory: bytes of local memory for a work-group
 * @max_group_size: work-items in the largest work-group
 * @unified_memory: whether it shares the host's memory
 * @exact_division: whether float division and square root can be rounded
 *   correctly
 * @is_pocl: whether the driver is PoCL
 * @nvidia_capability: 90 for compute capability 9.0; 0 for other vendors
 * @has_doubles: whether kernels may use `double`
 * @has_images: whether kernels may use images
 * @max_group_sides: work-items along each dimension of a work-group, at most
 * @is_llvmpipe: whether it is Mesa's emulation of a GPU
 * @unusable: (nullable): why the elements cannot run on it; %NULL if they can
 *
 * Facts about a device. They stay valid until the process ends.
 */
typedef struct {
  cl_platform_id platform;
  cl_device_id id;
  guint index;
  guint64 type;
  gchar *name;
  gchar *platform_name;
  gchar *driver_version;
  guint compute_units;
  guint64 max_allocation;
  guint64 global_memory;
  guint64 local_memory;
  gsize max_group_size;
  gboolean unified_memory;
  gboolean exact_division;
  gboolean is_pocl;
  guint nvidia_capability;
  gboolean has_doubles;
  gboolean has_images;
  gsize max_group_sides[3];
  gboolean is_llvmpipe;
  gchar *unusable;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLDeviceInfo;

/**
 * gst_cl_device_info_get:
 * @index: a number from 0
 *
 * Lists the devices of all drivers. The first call loads the drivers.
 *
 * Returns: (transfer none) (nullable): the device, or %NULL past the last one
 */
GST_CL_API const GstCLDeviceInfo *gst_cl_device_info_get (guint index);

/**
 * gst_cl_device_info_choose:
 * @request: `auto`, `gpu`, `cpu`, `accelerator`, an index or part of a name
 * @error: says what to install, or lists the devices
 *
 * Returns: (transfer none): the best usable device that matches @request
 */
GST_CL_API const GstCLDeviceInfo *gst_cl_device_info_choose (
    const gchar *request, GError **error);

/**
 * gst_cl_device_info_get_kind:
 * @device: a device
 *
 * Returns: `gpu`, `accelerator` or `cpu`
 */
GST_CL_API const gchar *gst_cl_device_info_get_kind (
    const GstCLDeviceInfo *device);

G_END_DECLS
