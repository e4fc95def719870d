/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldeviceinfo-private.h"

#include "gstclpocl-private.h"
#include "gstclprocess-private.h"
#include <gst/cl/gstcldebug.h>

#include <CL/cl_ext.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

#define MAX_PLATFORMS 32
#define MAX_DEVICES_PER_PLATFORM 256
#define MAX_NAME 1024
#define MAX_DIMENSIONS 16
#define POCL "Portable Computing Language"

/* Why the last listing left a driver or a device out. */
static gint listing_status = CL_SUCCESS;
static guint pocl_has_no_device;

static gboolean
answered (cl_int status)
{
  if (status != CL_SUCCESS && status != CL_PLATFORM_NOT_FOUND_KHR &&
      status != CL_DEVICE_NOT_FOUND)
    g_atomic_int_set (&listing_status, status);
  return status == CL_SUCCESS;
}

#define QUERY(id, parameter, field) \
  answered (clGetDeviceInfo (id, parameter, sizeof (field), &(field), NULL))

/* @text is of the form "OpenCL 1.2 ..." or "OpenCL C 1.2 ...". */
static gboolean
is_before_1_2 (const gchar *text)
{
  return g_ascii_strtod (text + strcspn (text, "0123456789"), NULL) < 1.15;
}

/* Sets @device->unusable. Returns FALSE if the driver fails to answer. */
static gboolean
find_obstacle (
    cl_device_id id, const gchar *driver_version, GstCLDeviceInfo *device)
{
  gchar version[MAX_NAME] = "", language[MAX_NAME] = "", profile[MAX_NAME] = "";
  cl_bool available, has_compiler, little_endian;

  if (!QUERY (id, CL_DEVICE_VERSION, version) ||
      !QUERY (id, CL_DEVICE_PROFILE, profile) ||
      !QUERY (id, CL_DEVICE_AVAILABLE, available) ||
      !QUERY (id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler) ||
      !QUERY (id, CL_DEVICE_ENDIAN_LITTLE, little_endian))
    return FALSE;
  /* OpenCL 1.0 does not know this question. */
  if (!is_before_1_2 (version) &&
      !QUERY (id, CL_DEVICE_OPENCL_C_VERSION, language))
    return FALSE;

  if (is_before_1_2 (version) || is_before_1_2 (language)) {
    g_autofree gchar *has =
        g_utf8_make_valid (g_strstrip (*language ? language : version), -1);

    device->unusable = g_strdup_printf ("it has %s, and 1.2 is needed", has);
  } else if (!g_str_has_prefix (profile, "FULL_PROFILE")) {
    device->unusable = g_strdup (
        "it has the embedded profile of OpenCL, and the full one is needed");
  } else if (!available) {
    device->unusable = g_strdup ("its driver says that it is not available");
  } else if (!has_compiler) {
    device->unusable = g_strdup ("its driver has no compiler");
  } else if (!little_endian != (G_BYTE_ORDER == G_BIG_ENDIAN)) {
    device->unusable = g_strdup ("its byte order is not the host's");
  } else if (device->is_llvmpipe &&
      g_ascii_strtod (driver_version, NULL) < 25) {
    /* See tests/drivers/reproducers/llvmpipe-long-loop.cl. */
    device->unusable = g_strdup (
        "its driver ends a kernel's loops after 65,535 turns, which gives "
        "wrong samples; Mesa 25 does not");
  }
  return TRUE;
}

/* Returns NULL if the driver fails. A description lasts as long as the process,
 * so an incomplete one would spoil every later start. */
static GstCLDeviceInfo *
describe (cl_platform_id platform, const gchar *platform_name, cl_device_id id,
    guint index)
{
  g_autofree GstCLDeviceInfo *device = g_new0 (GstCLDeviceInfo, 1);
  gchar name[MAX_NAME] = "", version[MAX_NAME] = "";
  cl_device_fp_config floats = 0, doubles = 0;
  gsize sides[MAX_DIMENSIONS] = { 0 };
  cl_uint major = 0, minor = 0;

  if (!QUERY (id, CL_DEVICE_NAME, name) ||
      !QUERY (id, CL_DRIVER_VERSION, version) ||
      !QUERY (id, CL_DEVICE_TYPE, device->type) ||
      !QUERY (id, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units) ||
      !QUERY (id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_allocation) ||
      !QUERY (id, CL_DEVICE_GLOBAL_MEM_SIZE, device->global_memory) ||
      !QUERY (id, CL_DEVICE_LOCAL_MEM_SIZE, device->local_memory) ||
      !QUERY (id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group_size) ||
      !QUERY (id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides) ||
      !QUERY (id, CL_DEVICE_IMAGE_SUPPORT, device->has_images) ||
      !QUERY (id, CL_DEVICE_SINGLE_FP_CONFIG, floats))
    return NULL;
  if (g_str_has_prefix (platform_name, "NVIDIA") &&
      (!QUERY (id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) ||
          !QUERY (id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor)))
    return NULL;

  g_strstrip (name);
  g_strstrip (version);
  device->is_llvmpipe = strstr (name, "llvmpipe") != NULL;
  if (!find_obstacle (id, version, device) ||
      (!device->unusable && !QUERY (id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles)))
    return NULL;

  /* OpenCL 2.0 deprecates this question, and "no" is right on any device. */
  clGetDeviceInfo (id, CL_DEVICE_HOST_UNIFIED_MEMORY,
      sizeof device->unified_memory, &device->unified_memory, NULL);

  device->platform = platform;
  device->id = id;
  device->index = index;
  device->name = g_utf8_make_valid (name, -1);
  device->platform_name = g_utf8_make_valid (platform_name, -1);
  device->driver_version = g_utf8_make_valid (version, -1);
  device->is_pocl = g_str_equal (platform_name, POCL);
  device->compute_units = MAX (device->compute_units, 1);
  device->exact_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device->nvidia_capability = major * 10 + minor;
  device->has_doubles = doubles != 0;
  memcpy (device->max_group_sides, sides, sizeof device->max_group_sides);
  return g_steal_pointer (&device);
}

static void
enumerate (GPtrArray *devices)
{
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint n_platforms = 0;

  g_atomic_int_set (&listing_status, CL_SUCCESS);
  if (!answered (clGetPlatformIDs (MAX_PLATFORMS, platforms, &n_platforms)))
    return;

  for (guint p = 0; p < MIN (n_platforms, MAX_PLATFORMS); p++) {
    cl_device_id ids[MAX_DEVICES_PER_PLATFORM];
    cl_uint n_ids = 0;
    gchar name[MAX_NAME + 1] = "";

    if (!answered (clGetPlatformInfo (
            platforms[p], CL_PLATFORM_NAME, MAX_NAME, name, NULL)) ||
        !answered ((g_str_equal (name, POCL) ? gst_cl_pocl_get_device_ids
                                             : clGetDeviceIDs) (platforms[p],
            CL_DEVICE_TYPE_ALL, G_N_ELEMENTS (ids), ids, &n_ids))) {
      GST_INFO ("the driver \"%s\" lists no device", name);
      g_atomic_int_or (&pocl_has_no_device, g_str_equal (name, POCL));
      continue;
    }
    for (guint d = 0; d < MIN (n_ids, G_N_ELEMENTS (ids)); d++) {
      GstCLDeviceInfo *device =
          describe (platforms[p], name, ids[d], devices->len);

      if (!device) {
        GST_WARNING ("the driver \"%s\" failed to describe a device", name);
        continue;
      }
      GST_INFO ("device %u is %s (%s, %s %s): %u compute units, groups of "
                "%" G_GSIZE_FORMAT ", %" G_GUINT64_FORMAT
                " bytes of local memory",
          device->index, device->name, gst_cl_device_info_get_kind (device),
          device->platform_name, device->driver_version, device->compute_units,
          device->max_group_size, device->local_memory);
      g_ptr_array_add (devices, device);
    }
  }
}

const GstCLDeviceInfo *
gst_cl_device_info_get (guint index)
{
  static GMutex lock;
  static GPtrArray *devices;

  if (gst_cl_process_is_forked ())
    return NULL;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  if (!devices)
    devices = g_ptr_array_new ();
  if (devices->len == 0) {
    GST_CL_GUARD_SIGNALS ();

    enumerate (devices);
    if (devices->len > 0)
      gst_cl_process_watch_forks ();
  }
  return index < devices->len ? g_ptr_array_index (devices, index) : NULL;
}

const gchar *
gst_cl_device_info_get_kind (const GstCLDeviceInfo *device)
{
  if (device->type & CL_DEVICE_TYPE_GPU)
    return "gpu";
  return device->type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

static gboolean
contains_ignoring_case (const gchar *text, const gchar *part)
{
  g_autofree gchar *lower_text = g_ascii_strdown (text, -1);
  g_autofree gchar *lower_part = g_ascii_strdown (part, -1);

  return strstr (lower_text, lower_part) != NULL;
}

gboolean
gst_cl_device_info_matches (const GstCLDeviceInfo *device, const gchar *request)
{
  static const gchar *const kinds[] = { "gpu", "cpu", "accelerator" };
  /* A longer number is a model's, such as the 4090 of a name. */
  const guint64 max_index = 99;
  guint64 index;

  if (g_ascii_strcasecmp (request, "auto") == 0)
    return TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (kinds); i++) {
    if (g_ascii_strcasecmp (request, kinds[i]) == 0)
      return g_str_equal (gst_cl_device_info_get_kind (device), kinds[i]);
  }
  if (g_ascii_string_to_unsigned (request, 10, 0, max_index, &index, NULL))
    return device->index == index;
  return contains_ignoring_case (device->name, request) ||
      contains_ignoring_case (device->platform_name, request);
}

#define RANKING \
  "a discrete GPU, then an integrated one, an accelerator and a CPU; among " \
  "equals, the one with the most compute units"

/* The device with the highest merit comes first in RANKING. */
static guint64
merit (const GstCLDeviceInfo *device)
{
  guint64 tier = 1;

  /* It emulates a GPU, slowly, and claims more units than there are cores. */
  if (device->is_llvmpipe)
    return 0;
  if (device->type & CL_DEVICE_TYPE_GPU)
    tier = device->unified_memory ? 2 : 3;
  else if (device->type & CL_DEVICE_TYPE_CPU)
    tier = 0;
  return tier << 32 | device->compute_units;
}

static gboolean
check_listing (GError **error)
{
  return (!g_atomic_int_get (&pocl_has_no_device) ||
             gst_cl_pocl_check_cache (error)) &&
      gst_cl_check (
          g_atomic_int_get (&listing_status), "list its devices", error);
}

const GstCLDeviceInfo *
gst_cl_device_info_choose (const gchar *request, GError **error)
{
  g_autoptr (GString) list = g_string_new (NULL);
  const GstCLDeviceInfo *best = NULL, *device;
  guint n_matches = 0;

  if (!gst_cl_process_check_fork (error))
    return NULL;

  for (guint i = 0; (device = gst_cl_device_info_get (i)); i++) {
    g_string_append_printf (list, "\n  %u: %s (%s, %s)", i, device->name,
        gst_cl_device_info_get_kind (device), device->platform_name);
    if (device->unusable)
      g_string_append_printf (list, ", unusable: %s", device->unusable);
    if (!gst_cl_device_info_matches (device, request))
      continue;

    n_matches++;
    if (device->unusable)
      GST_INFO (
          "passing over device %u, %s: %s", i, device->name, device->unusable);
    else if (!best || merit (device) > merit (best))
      best = device;
  }

  if (best) {
    GST_INFO ("chose device %u, %s, because it %s \"%s\"%s", best->index,
        best->name,
        n_matches == 1 ? "alone matches" : "is the best that matches", request,
        n_matches == 1 ? "" : ": " RANKING);
    return best;
  }
  if (list->len == 0 && !check_listing (error))
    return NULL;
  if (list->len == 0) {
    gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "No OpenCL device was found. Install your GPU's OpenCL driver, or "
        "PoCL to run on the CPU (Debian and Ubuntu: apt install "
        "pocl-opencl-icd); clinfo lists what is installed.");
  } else if (n_matches > 0) {
    gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "No OpenCL device that matches \"%s\" can be used. Update its driver, "
        "or choose another device; PoCL runs on the CPU (Debian and Ubuntu: "
        "apt install pocl-opencl-icd). The devices are:%s",
        request, list->str);
  } else {
    gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "No OpenCL device matches \"%s\". Set the device property or "
        "GST_CL_DEVICE to auto, or to the kind, index or name of one of:%s",
        request, list->str);
  }
  return NULL;
}
