/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcompiler-private.h"

#include "gstclpocl-private.h"
#include "gstclprocess-private.h"
#include "gstclprogramfile-private.h"
#include <gst/cl/gstcldebug.h>

#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_DEVICE)

/* Warnings are off because some drivers print them on standard error. */
#define OPTIONS "-cl-std=CL1.2 -cl-kernel-arg-info -w"

gboolean
gst_cl_source_includes_files (const gchar *source)
{
  for (const gchar *at = source; (at = strchr (at, '#'));) {
    at += 1 + strspn (at + 1, " \t");
    if (strncmp (at, "include", strlen ("include")) == 0)
      return TRUE;
  }
  return FALSE;
}

/* In OpenCL C 1.2, PoCL 7 declares no functions for images without that macro.
 */
static const gchar *
build_options (const GstCLDeviceInfo *device)
{
  g_autofree gchar *options = g_strconcat (OPTIONS,
      device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
      device->is_pocl && device->has_images ? " -D__opencl_c_images=1" : "",
      NULL);

  return g_intern_string (options);
}

static gchar *
cache_path (const GstCLCompiler *compiler, const gchar *source)
{
  const GstCLDeviceInfo *device = compiler->device;
  g_autofree gchar *key = g_strjoin ("\n", device->platform_name, device->name,
      device->driver_version, build_options (device), source, NULL);
  g_autofree gchar *name =
      g_compute_checksum_for_string (G_CHECKSUM_SHA256, key, -1);

  return g_build_filename (compiler->cache_folder, name, NULL);
}

static cl_program
load_binary (const GstCLCompiler *compiler, const gchar *path)
{
  g_autoptr (GBytes) bytes = gst_cl_program_file_read (path);
  gsize size;

  if (!bytes)
    return NULL;

  const guchar *binary = g_bytes_get_data (bytes, &size);
  cl_program handle = clCreateProgramWithBinary (
      compiler->context, 1, &compiler->device->id, &size, &binary, NULL, NULL);
  if (handle &&
      clBuildProgram (handle, 1, &compiler->device->id,
          build_options (compiler->device), NULL, NULL) != CL_SUCCESS)
    g_clear_pointer (&handle, clReleaseProgram);
  return handle;
}

static void
save_binary (cl_program handle, const gchar *path)
{
  gsize size = 0;

  /* The query fails in an application's context of several devices. */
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
compile (const GstCLCompiler *compiler, const gchar *source, GError **error)
{
  const GstCLDeviceInfo *device = compiler->device;
  cl_int status;
  cl_program handle =
      clCreateProgramWithSource (compiler->context, 1, &source, NULL, &status);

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

/* PoCL's cache goes by the preprocessed text, but other drivers' may not look
 * at included files. A line that is never the same keeps them from a match. */
static cl_program
compile_afresh (
    const GstCLCompiler *compiler, const gchar *source, GError **error)
{
  g_autofree gchar *id = g_uuid_string_random ();
  g_autofree gchar *unique = g_strdup_printf ("%s\n/* %s */\n", source, id);

  return compile (compiler, unique, error);
}

cl_program
gst_cl_compiler_build (const GstCLCompiler *compiler, const gchar *source,
    const gchar *name, GError **error)
{
  GST_CL_GUARD_SIGNALS ();
  gint64 start = g_get_monotonic_time ();
  gboolean is_loaded = FALSE;
  cl_program handle;

  if (compiler->device->is_pocl && !gst_cl_pocl_check_cache (error))
    return NULL;

  GST_LOG ("building %s from:\n%s", name, source);
  if (gst_cl_source_includes_files (source)) {
    handle = compile_afresh (compiler, source, error);
  } else if (!compiler->cache_folder) {
    handle = compile (compiler, source, error);
  } else {
    g_autofree gchar *path = cache_path (compiler, source);

    handle = load_binary (compiler, path);
    is_loaded = handle != NULL;
    if (!handle && (handle = compile (compiler, source, error))) {
      save_binary (handle, path);
      gst_cl_program_files_trim (compiler->cache_folder);
    }
  }

  GST_INFO ("%s the program of %s in %d ms%s",
      handle ? "built" : "failed to build", name,
      (gint) ((g_get_monotonic_time () - start) / 1000),
      is_loaded ? ", from the cache on disk" : "");
  return handle;
}
