/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldmabuf-private.h"

#include <gst/allocators/gstdmabuf.h>
#include <gst/cl/gstcldebug.h>

#include <errno.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_MEMORY)

#define PATIENCE_MILLISECONDS 5000

gboolean
gst_cl_buffer_is_dmabuf (GstBuffer *buffer)
{
  guint count = gst_buffer_n_memory (buffer);

  for (guint i = 0; i < count; i++) {
    if (!gst_is_dmabuf_memory (gst_buffer_peek_memory (buffer, i)))
      return FALSE;
  }
  return count > 0;
}

/* The kernel knows which devices still use a DMABuf, and OpenCL does not ask.
 */
static gboolean
wait_for_devices (gint fd, GstMapFlags access, GError **error)
{
  GPollFD request = { fd, access & GST_MAP_WRITE ? G_IO_OUT : G_IO_IN };
  gint result;

  do {
    result = g_poll (&request, 1, PATIENCE_MILLISECONDS);
  } while (result < 0 && errno == EINTR);
  return (request.revents & request.events) ||
      gst_cl_fail (error, GST_CL_ERROR_DRIVER,
          "A DMABuf is closed, or another device has used it for %d ms.",
          PATIENCE_MILLISECONDS);
}

GstCLExternal *
gst_cl_dmabuf_import (GstCLContext *context, GstMemory *memory,
    GstMapFlags access, GError **error)
{
  static GMutex lock;
  GstMemory *root = memory->parent ? memory->parent : memory;
  gint fd = gst_dmabuf_memory_get_fd (memory);
  gboolean writes = (access & GST_MAP_WRITE) != 0;
  GQuark key = g_quark_from_static_string (
      writes ? "GstCLWritableImport" : "GstCLReadableImport");

  if (!wait_for_devices (fd, access, error))
    return NULL;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstCLExternal *external =
      gst_mini_object_get_qdata (GST_MINI_OBJECT (root), key);
  if (!external || gst_cl_external_get_context (external) != context) {
    external = gst_cl_external_new (context, GST_CL_EXTERNAL_DMA_BUF, fd,
        root->maxsize, writes ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY, error);
    if (!external)
      return NULL;
    gst_mini_object_set_qdata (GST_MINI_OBJECT (root), key, external,
        (GDestroyNotify) gst_cl_external_unref);
  }
  return gst_cl_external_ref (external);
}

typedef struct {
  GstCLWrap wrap;
  GstCLExternal *external;
} Imported;

/* Nobody writes a wrap, so the host reads the DMABuf's own mapping. */
static gboolean
imported_make_host (GstCLMemory *self, GError **error)
{
  GstCLWrap *wrap = (GstCLWrap *) self;

  if (!gst_memory_map (wrap->foreign, &wrap->loan, GST_MAP_READ)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A DMABuf cannot be mapped. Put an element that changes the frame, "
        "such as clconvert, before the one that reads it on the host.");
  }
  self->host = wrap->loan.data - wrap->foreign->offset;
  return TRUE;
}

static gboolean
imported_make_device (GstCLMemory *self, GstCLChannel *channel, GError **error)
{
  Imported *imported = (Imported *) self;
  g_autoptr (GstCLExternal) external = gst_cl_dmabuf_import (
      self->context, imported->wrap.foreign, GST_MAP_READ, error);
  cl_mem handle = external ? gst_cl_external_get_handle (external) : NULL;

  if (!handle ||
      !gst_cl_check (clRetainMemObject (handle), "keep a buffer", error))
    return FALSE;
  if (!(self->written = gst_cl_external_acquire (external, channel, error))) {
    clReleaseMemObject (handle);
    return FALSE;
  }
  g_ptr_array_add (self->users, gst_cl_fence_ref (self->written));
  self->device = handle;
  imported->external = g_steal_pointer (&external);
  return TRUE;
}

static void
imported_release (GstCLMemory *self)
{
  g_autoptr (GstCLExternal) external = ((Imported *) self)->external;
  g_autoptr (GError) error = NULL;

  /* The frame has been read, so a failure here loses nothing. */
  if (external &&
      !gst_cl_external_release (external, self->written->channel, &error))
    GST_WARNING_OBJECT (self->context, "%s", error->message);
  gst_cl_wrap_release (self);
}

const GstCLBacking gst_cl_dmabuf_backing = { sizeof (Imported),
  imported_make_host, imported_make_device, imported_release };
