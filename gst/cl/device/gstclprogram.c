/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclprogram-private.h"

#include "gstclcontext-private.h"
#include "gstcldriver-private.h"
#include <gst/cl/gstclerror.h>
#include "gstclprogramfile-private.h"

/* Warnings are off because some drivers print them on standard error. */
#define OPTIONS "-cl-std=CL1.2 -cl-kernel-arg-info -w"

struct _GstCLProgram {
  /* Held while building, so that only those who want this program wait. */
  GMutex lock;
  cl_program handle;
};

void
gst_cl_program_free (GstCLProgram *program)
{
  g_clear_pointer (&program->handle, clReleaseProgram);
  g_mutex_clear (&program->lock);
  g_free (program);
}

static const gchar *
build_options (const GstCLDeviceInfo *device)
{
  return device->exact_division ? OPTIONS
      " -cl-fp32-correctly-rounded-divide-sqrt"
                                : OPTIONS;
}

static gchar *
cache_path (const GstCLDeviceInfo *device, const gchar *source)
{
  g_autofree gchar *key = g_strjoin ("\n", device->platform_name, device->name,
      device->driver_version, build_options (device), source, NULL);
  g_autofree gchar *name =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);

  return g_build_filename (g_get_user_cache_dir (), PACKAGE, name, NULL);
}

static cl_program
load_binary (GstCLContext *context, const gchar *path)
{
  g_autoptr (GBytes) bytes = gst_cl_program_file_read (path);
  gsize size;

  if (!bytes)
    return NULL;

  const guchar *binary = g_bytes_get_data (bytes, &size);
  cl_program handle = clCreateProgramWithBinary (
      context->handle, 1, &context->device->id, &size, &binary, NULL, NULL);
  if (handle &&
      clBuildProgram (handle, 1, &context->device->id,
          build_options (context->device), NULL, NULL) != CL_SUCCESS)
    g_clear_pointer (&handle, clReleaseProgram);
  return handle;
}

static void
save_binary (cl_program handle, const gchar *path)
{
  gsize size = 0;

  /* This fails in an application's context of several devices. */
  if (clGetProgramInfo (handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
          NULL) != CL_SUCCESS ||
      size == 0)
    return;

  g_autofree guchar *binary = g_malloc (size);
  if (clGetProgramInfo (handle, CL_PROGRAM_BINARIES, sizeof binary, &binary,
          NULL) == CL_SUCCESS)
    gst_cl_program_file_write (path, binary, size);
}

static gchar *
build_log (cl_program handle, cl_device_id device)
{
  gsize size = 0;

  clGetProgramBuildInfo (handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  gchar *log = g_malloc0 (size + 1);
  clGetProgramBuildInfo (handle, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return g_strstrip (log);
}

static cl_program
compile (GstCLContext *context, const gchar *source, GError **error)
{
  const GstCLDeviceInfo *device = context->device;
  cl_int status;
  cl_program handle =
      clCreateProgramWithSource (context->handle, 1, &source, NULL, &status);

  if (!gst_cl_check (status, "create a program", error))
    return NULL;

  status = clBuildProgram (
      handle, 1, &device->id, build_options (device), NULL, NULL);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    g_autofree gchar *log = build_log (handle, device->id);

    gst_cl_fail (error, GST_CL_ERROR_BUILD,
        "A kernel failed to build for %s. If it is not your own, update the "
        "driver or choose another device. The compiler said:\n%s",
        device->name, log);
  } else if (gst_cl_check (status, "build a program", error)) {
    return handle;
  }
  clReleaseProgram (handle);
  return NULL;
}

static cl_program
build (GstCLContext *context, const gchar *source, GError **error)
{
  GST_CL_GUARD_SIGNALS ();

  GST_LOG_OBJECT (context, "building:\n%s", source);
  if (!(context->traits & GST_CL_TRAIT_DISK_CACHE))
    return compile (context, source, error);

  g_autofree gchar *path = cache_path (context->device, source);
  cl_program handle = load_binary (context, path);
  if (!handle && (handle = compile (context, source, error)))
    save_binary (handle, path);
  return handle;
}

cl_program
gst_cl_program_obtain (
    GstCLContext *context, const gchar *source, GError **error)
{
  GST_OBJECT_LOCK (context);
  GstCLProgram *program = g_hash_table_lookup (context->programs, source);
  if (!program) {
    program = g_new0 (GstCLProgram, 1);
    g_mutex_init (&program->lock);
    g_hash_table_insert (context->programs, g_strdup (source), program);
  }
  GST_OBJECT_UNLOCK (context);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&program->lock);
  if (!program->handle)
    program->handle = build (context, source, error);
  return program->handle;
}
