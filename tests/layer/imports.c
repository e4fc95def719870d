/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives a driver the extensions that import file descriptors, for any that can
 * be mapped. Each is as strict as its specification allows.
 *
 * With Khronos's, a buffer has the file's bytes only from an acquisition to a
 * release, and the file gets the buffer's only at the release. With Arm's, as
 * in its first revisions, only kernels may use a buffer. */
#define CL_TARGET_OPENCL_VERSION 300
#include "imports.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define GARBAGE 0xcd

enum {
  KHRONOS = 1 << 0,
  ARM = 1 << 1,
  NO_IMPORT = 1 << 2,
};

static const GDebugKey keys[] = {
  { "khr-import", KHRONOS },
  { "arm-import", ARM },
  { "no-import", NO_IMPORT },
};

typedef struct {
  cl_mem buffer;
  void *file;
  size_t size;
  gboolean is_writable;
} Import;

static cl_icd_dispatch next;
static guint chosen;
static GMutex lock;
static GHashTable *imports; /* cl_mem -> Import */

static Import *
find (cl_mem buffer)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);

  return g_hash_table_lookup (imports, buffer);
}

static void
forget (cl_mem buffer, void *data)
{
  Import *import = data;

  munmap (import->file, import->size);
  g_mutex_lock (&lock);
  g_hash_table_remove (imports, buffer);
  g_mutex_unlock (&lock);
}

static cl_mem
import_file (
    cl_context context, cl_mem_flags flags, int fd, size_t size, cl_int *status)
{
  gboolean is_writable = !(flags & CL_MEM_READ_ONLY);
  void *file = chosen & NO_IMPORT
      ? MAP_FAILED
      : mmap (NULL, size, PROT_READ | (is_writable ? PROT_WRITE : 0),
            MAP_SHARED, fd, 0);

  if (file == MAP_FAILED) {
    *status = CL_INVALID_VALUE;
    return NULL;
  }

  Import *import = g_new (Import, 1);
  *import = (Import){ NULL, file, size, is_writable };
  if (chosen & KHRONOS) {
    g_autofree void *garbage = memset (g_malloc (size), GARBAGE, size);

    import->buffer = next.clCreateBuffer (
        context, flags | CL_MEM_COPY_HOST_PTR, size, garbage, status);
  } else {
    import->buffer = next.clCreateBuffer (
        context, flags | CL_MEM_USE_HOST_PTR, size, file, status);
  }
  next.clSetMemObjectDestructorCallback (import->buffer, forget, import);
  g_mutex_lock (&lock);
  g_hash_table_insert (imports, import->buffer, import);
  g_mutex_unlock (&lock);
  return import->buffer;
}

static cl_mem
import_as_khronos (cl_context context, const cl_mem_properties *properties,
    cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
  g_assert (properties[0] == CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR ||
      properties[0] == CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR);
  g_assert (properties[2] == 0 && !host);

  cl_mem buffer =
      import_file (context, flags, (int) properties[1], size, status);
  if (buffer)
    close ((int) properties[1]);
  return buffer;
}

static cl_mem
import_as_arm (cl_context context, cl_mem_flags flags,
    const cl_import_properties_arm *properties, void *memory, size_t size,
    cl_int *status)
{
  g_assert (properties[0] == CL_IMPORT_TYPE_ARM &&
      properties[1] == CL_IMPORT_TYPE_DMA_BUF_ARM && properties[2] == 0);
  return import_file (context, flags, *(int *) memory, size, status);
}

static cl_int
acquire (cl_command_queue queue, cl_uint n_buffers, const cl_mem *buffers,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  Import *import = n_buffers == 1 ? find (buffers[0]) : NULL;

  return import ? next.clEnqueueWriteBuffer (queue, import->buffer, CL_FALSE, 0,
                      import->size, import->file, n_waits, waits, event)
                : CL_INVALID_MEM_OBJECT;
}

static cl_int
release (cl_command_queue queue, cl_uint n_buffers, const cl_mem *buffers,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  Import *import = n_buffers == 1 ? find (buffers[0]) : NULL;

  if (!import)
    return CL_INVALID_MEM_OBJECT;
  if (import->is_writable) {
    next.clEnqueueReadBuffer (queue, import->buffer, CL_FALSE, 0, import->size,
        import->file, n_waits, waits, NULL);
  }
  return next.clEnqueueFillBuffer (queue, import->buffer,
      &(cl_uchar){ GARBAGE }, 1, 0, import->size, n_waits, waits, event);
}

static cl_int
read_buffer (cl_command_queue queue, cl_mem buffer, cl_bool blocks,
    size_t offset, size_t size, void *to, cl_uint n_waits,
    const cl_event *waits, cl_event *event)
{
  return find (buffer) ? CL_INVALID_OPERATION
                       : next.clEnqueueReadBuffer (queue, buffer, blocks,
                             offset, size, to, n_waits, waits, event);
}

static cl_int
copy_rectangle (cl_command_queue queue, cl_mem from, cl_mem to,
    const size_t *from_origin, const size_t *to_origin, const size_t *region,
    size_t from_stride, size_t from_slice, size_t to_stride, size_t to_slice,
    cl_uint n_waits, const cl_event *waits, cl_event *event)
{
  return find (from) || find (to)
      ? CL_INVALID_OPERATION
      : next.clEnqueueCopyBufferRect (queue, from, to, from_origin, to_origin,
            region, from_stride, from_slice, to_stride, to_slice, n_waits,
            waits, event);
}

static void *
find_function (cl_platform_id platform, const char *name)
{
  if (g_str_equal (name, "clImportMemoryARM"))
    return import_as_arm;
  if (g_str_equal (name, "clEnqueueAcquireExternalMemObjectsKHR"))
    return acquire;
  if (g_str_equal (name, "clEnqueueReleaseExternalMemObjectsKHR"))
    return release;
  return next.clGetExtensionFunctionAddressForPlatform (platform, name);
}

static cl_int
get_device_info (cl_device_id device, cl_device_info name, size_t room,
    void *to, size_t *size_ret)
{
  const char *extensions = chosen & KHRONOS
      ? "cl_khr_external_memory cl_khr_external_memory_dma_buf "
        "cl_khr_external_memory_opaque_fd"
      : "cl_arm_import_memory cl_arm_import_memory_dma_buf";
  size_t size = strlen (extensions) + 1;

  if (name != CL_DEVICE_EXTENSIONS)
    return next.clGetDeviceInfo (device, name, room, to, size_ret);
  if (to && room < size)
    return CL_INVALID_VALUE;
  if (to)
    memcpy (to, extensions, size);
  if (size_ret)
    *size_ret = size;
  return CL_SUCCESS;
}

void
imports_install (cl_icd_dispatch *table, const char *words)
{
  chosen = g_parse_debug_string (words, keys, G_N_ELEMENTS (keys));
  if (!(chosen & (KHRONOS | ARM)))
    return;

  imports = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  next = *table;
  table->clGetDeviceInfo = get_device_info;
  table->clGetExtensionFunctionAddressForPlatform = find_function;
  if (chosen & KHRONOS) {
    table->clCreateBufferWithProperties = import_as_khronos;
  } else {
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueCopyBufferRect = copy_rectangle;
  }
}
