/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclexternal-private.h"

#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprocess-private.h>

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* OpenCL 1.2's headers have neither these numbers nor these types. */
#define HANDLE_OPAQUE_FD_KHR 0x2060
#define HANDLE_DMA_BUF_KHR 0x2067

typedef cl_mem (CL_API_CALL *CreateWithProperties) (cl_context context,
    const cl_ulong *properties, cl_mem_flags flags, size_t size, void *host,
    cl_int *status);
typedef cl_int (CL_API_CALL *HandOver) (cl_command_queue commands,
    cl_uint n_buffers, const cl_mem *buffers, cl_uint n_waits,
    const cl_event *waits, cl_event *event);

struct _GstCLExternal {
  GstCLContext *context;
  cl_mem handle;
  /* Both are NULL with Arm's extension, which needs neither. */
  HandOver acquire;
  HandOver release;

  /* Two wraps of one DMABuf share the first one's acquisition. */
  GMutex lock;
  guint n_holders;
  GstCLFence *acquisition;
};

static const struct {
  const gchar *extension;
  cl_ulong property;
} kinds[] = {
  [GST_CL_EXTERNAL_OPAQUE_FD] = { "cl_khr_external_memory_opaque_fd",
      HANDLE_OPAQUE_FD_KHR },
  [GST_CL_EXTERNAL_DMA_BUF] = { "cl_khr_external_memory_dma_buf",
      HANDLE_DMA_BUF_KHR },
};

#define ARM_EXTENSION "cl_arm_import_memory_dma_buf"

static gchar **
list_extensions (const GstCLDeviceInfo *device, GError **error)
{
  const gchar *action = "list its extensions";
  gsize size = 0;

  if (!gst_cl_check (
          clGetDeviceInfo (device->id, CL_DEVICE_EXTENSIONS, 0, NULL, &size),
          action, error))
    return NULL;

  g_autofree gchar *text = g_malloc0 (size + 1);
  return gst_cl_check (clGetDeviceInfo (
                           device->id, CL_DEVICE_EXTENSIONS, size, text, NULL),
             action, error)
      ? g_strsplit (text, " ", -1)
      : NULL;
}

static gpointer
find_function (GstCLExternal *self, const gchar *name)
{
  return clGetExtensionFunctionAddressForPlatform (
      self->context->device->platform, name);
}

static gboolean
fail_for_functions (const gchar *extension, GError **error)
{
  return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
      "The driver names %s, but it or the ICD loader lacks its functions.",
      extension);
}

static gboolean
import_as_khronos (GstCLExternal *self, GstCLExternalKind kind, gint fd,
    gsize size, cl_mem_flags flags, GError **error)
{
  /* This is of OpenCL 3.0, and the library must load with older loaders. */
  CreateWithProperties create =
      dlsym (RTLD_DEFAULT, "clCreateBufferWithProperties");
  cl_int status;

  self->acquire = find_function (self, "clEnqueueAcquireExternalMemObjectsKHR");
  self->release = find_function (self, "clEnqueueReleaseExternalMemObjectsKHR");
  if (!create || !self->acquire || !self->release)
    return fail_for_functions (kinds[kind].extension, error);

  /* An import that works takes the descriptor. */
  gint copy = fcntl (fd, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) {
    return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "A buffer's file descriptor cannot be copied: %s.", g_strerror (errno));
  }

  const cl_ulong properties[] = { kinds[kind].property, (cl_ulong) copy, 0 };
  self->handle =
      create (self->context->handle, properties, flags, size, NULL, &status);
  if (status != CL_SUCCESS)
    close (copy);
  return gst_cl_check (status, "import a buffer", error);
}

static gboolean
import_as_arm (GstCLExternal *self, gint fd, gsize size, cl_mem_flags flags,
    GError **error)
{
  static const cl_import_properties_arm properties[] = { CL_IMPORT_TYPE_ARM,
    CL_IMPORT_TYPE_DMA_BUF_ARM, 0 };
  __typeof__ (clImportMemoryARM) *import =
      find_function (self, "clImportMemoryARM");
  cl_int status;

  if (!import)
    return fail_for_functions (ARM_EXTENSION, error);
  self->handle =
      import (self->context->handle, flags, properties, &fd, size, &status);
  return gst_cl_check (status, "import a buffer", error);
}

GstCLExternal *
gst_cl_external_new (GstCLContext *context, GstCLExternalKind kind, gint fd,
    gsize size, cl_mem_flags flags, GError **error)
{
  g_auto (GStrv) extensions = NULL;
  gboolean is_dma_buf = kind == GST_CL_EXTERNAL_DMA_BUF, ok;

  if (!gst_cl_process_check_fork (error) ||
      !(extensions = list_extensions (context->device, error)))
    return NULL;

  const gchar *const *names = (const gchar *const *) extensions;
  g_autoptr (GstCLExternal) self = g_atomic_rc_box_new0 (GstCLExternal);
  self->context = gst_object_ref (context);
  g_mutex_init (&self->lock);
  if (g_strv_contains (names, kinds[kind].extension)) {
    ok = import_as_khronos (self, kind, fd, size, flags, error);
  } else if (is_dma_buf && g_strv_contains (names, ARM_EXTENSION)) {
    ok = import_as_arm (self, fd, size, flags, error);
  } else {
    ok = gst_cl_fail (error, GST_CL_ERROR_LIMIT, "%s lacks %s%s.",
        context->device->name, kinds[kind].extension,
        is_dma_buf ? " and " ARM_EXTENSION : "");
  }
  return ok ? g_steal_pointer (&self) : NULL;
}

GstCLExternal *
gst_cl_external_ref (GstCLExternal *external)
{
  return g_atomic_rc_box_acquire (external);
}

static void
external_clear (gpointer data)
{
  GstCLExternal *external = data;

  g_clear_pointer (&external->handle, clReleaseMemObject);
  gst_cl_fence_set (&external->acquisition, NULL);
  g_mutex_clear (&external->lock);
  gst_object_unref (external->context);
}

void
gst_cl_external_unref (GstCLExternal *external)
{
  g_atomic_rc_box_release_full (external, external_clear);
}

GstCLContext *
gst_cl_external_get_context (GstCLExternal *external)
{
  return external->context;
}

cl_mem
gst_cl_external_get_handle (GstCLExternal *external)
{
  return external->handle;
}

static GstCLFence *
hand_over (GstCLExternal *external, HandOver enqueue, GstCLChannel *channel,
    const gchar *action, GError **error)
{
  cl_command_queue commands;
  cl_event event;

  if (!enqueue)
    return gst_cl_fence_new_ended (channel);
  if (!gst_cl_process_check_fork (error) ||
      !(commands = gst_cl_channel_get_commands (
            channel, GST_CL_FOR_UPLOADS, error)) ||
      !gst_cl_check (enqueue (commands, 1, &external->handle, 0, NULL, &event),
          action, error))
    return NULL;
  return gst_cl_fence_start (
      gst_cl_fence_new (channel, commands, event, FALSE, NULL), error);
}

GstCLFence *
gst_cl_external_acquire (
    GstCLExternal *external, GstCLChannel *channel, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&external->lock);

  if (!external->acquisition)
    external->acquisition = hand_over (external, external->acquire, channel,
        "acquire an imported buffer", error);
  if (!external->acquisition)
    return NULL;
  external->n_holders++;
  return gst_cl_fence_ref (external->acquisition);
}

gboolean
gst_cl_external_release (
    GstCLExternal *external, GstCLChannel *channel, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&external->lock);

  if (--external->n_holders > 0)
    return TRUE;
  gst_cl_fence_set (&external->acquisition, NULL);

  g_autoptr (GstCLFence) fence = hand_over (external, external->release,
      channel, "release an imported buffer", error);

  return fence && gst_cl_fence_wait (fence, error);
}
