/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclkernel-private.h"

#include "gstclcontext-private.h"

#include "kernels/common.cl.h"

guint
gst_cl_context_get_byte_lanes (GstCLContext *context)
{
  return context->traits & (GST_CL_TRAIT_PORTABLE | GST_CL_TRAIT_GPU_SCHEDULE)
      ? 16
      : 32;
}

static gchar *
add_prelude (GstCLContext *context, const gchar *source)
{
  const GstCLDeviceInfo *device = context->device;
  gboolean portable = gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE);
  GString *text = g_string_new (NULL);

  gst_cl_source_define (text, "GPU_SCHEDULE",
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE));
  gst_cl_source_define (text, "PORTABLE", portable);
  if (g_str_equal (device->platform_name, "rusticl"))
    gst_cl_source_define (text, "RUSTICL", TRUE);
  gst_cl_source_define (
      text, "NVIDIA_CAPABILITY", portable ? 0 : device->nvidia_capability);
  gst_cl_source_define (
      text, "DEVICE_MAX_GROUP", (gint64) device->max_group_size);
  gst_cl_source_define (
      text, "DEVICE_LOCAL_MEMORY", (gint64) device->local_memory);
  g_string_append (text, common_cl);
  g_string_append (text, source);
  return g_string_free (text, FALSE);
}

void
gst_cl_kernel_prepare (
    GstCLContext *context, const gchar *source, const gchar *name)
{
  g_autofree gchar *text = add_prelude (context, source);

  gst_cl_programs_prepare (context->programs, text, name);
}

static gboolean
ask_limit (GstCLKernel *kernel, cl_kernel_work_group_info limit, gsize size,
    gpointer value, GError **error)
{
  return gst_cl_check (clGetKernelWorkGroupInfo (kernel->handle,
                           kernel->device->id, limit, size, value, NULL),
      "tell a kernel's limits", error);
}

GstCLKernel *
gst_cl_kernel_new (GstCLContext *context, const gchar *source,
    const gchar *name, GError **error)
{
  g_autofree gchar *text = add_prelude (context, source);
  g_autoptr (GstCLKernel) kernel = g_atomic_rc_box_new0 (GstCLKernel);

  kernel->name = g_strdup (name);
  kernel->device = context->device;
  kernel->handle =
      gst_cl_programs_create_kernel (context->programs, text, name, error);
  if (!kernel->handle ||
      !ask_limit (kernel, CL_KERNEL_WORK_GROUP_SIZE,
          sizeof kernel->max_group_size, &kernel->max_group_size, error) ||
      !ask_limit (kernel, CL_KERNEL_LOCAL_MEM_SIZE, sizeof kernel->local_memory,
          &kernel->local_memory, error))
    return NULL;

  if (context->device->is_pocl &&
      g_ascii_strtoull (context->device->driver_version, NULL, 10) < 7)
    kernel->kin = gst_cl_kin_obtain (context->handle, text, name);
  /* Callers put a whole group along the first dimension. */
  kernel->max_group_size =
      MIN (kernel->max_group_size, context->device->max_group_sides[0]);
  return g_steal_pointer (&kernel);
}

static gboolean
refuse (GstCLKernel *kernel, const gchar *what, guint64 needed, guint64 limit,
    GError **error)
{
  return gst_cl_fail (error, GST_CL_ERROR_LIMIT,
      "The kernel \"%s\" needs %" G_GUINT64_FORMAT
      " %s, and %s allows it %" G_GUINT64_FORMAT
      ". Choose another device with the device property or GST_CL_DEVICE.",
      kernel->name, needed, what, kernel->device->name, limit);
}

gboolean
gst_cl_kernel_check_group (
    GstCLKernel *kernel, const gsize *group, gsize local_bytes, GError **error)
{
  const GstCLDeviceInfo *device = kernel->device;
  guint64 items = 1, bytes = kernel->local_memory + local_bytes;

  for (guint i = 0; i < 3; i++) {
    if (group[i] > device->max_group_sides[i])
      return refuse (kernel, "work-items along a side of a group", group[i],
          device->max_group_sides[i], error);
    items *= MAX (group[i], 1);
  }
  if (items > kernel->max_group_size)
    return refuse (
        kernel, "work-items in a group", items, kernel->max_group_size, error);
  return bytes <= device->local_memory ||
      refuse (
          kernel, "bytes of local memory", bytes, device->local_memory, error);
}

GstCLKernel *
gst_cl_kernel_ref (GstCLKernel *kernel)
{
  return g_atomic_rc_box_acquire (kernel);
}

static void
kernel_clear (gpointer data)
{
  GstCLKernel *kernel = data;

  g_clear_pointer (&kernel->handle, clReleaseKernel);
  g_clear_pointer (&kernel->kin, gst_cl_kin_unref);
  g_free (kernel->name);
}

void
gst_cl_kernel_free (GstCLKernel *kernel)
{
  g_atomic_rc_box_release_full (kernel, kernel_clear);
}

gsize
gst_cl_kernel_get_max_group_size (GstCLKernel *kernel)
{
  return kernel->max_group_size;
}
