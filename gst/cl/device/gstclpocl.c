/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclpocl-private.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/statvfs.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

/* Even for a program that it has cached, PoCL writes the preprocessed source,
 * of over a megabyte, and LLVM ends the process if that fails. These leave room
 * for a few builds at once. */
#define MIN_FREE_BYTES (8 << 20)
#define MIN_FREE_FILES 64

static gchar *
cache_folder (void)
{
  const gchar *own = g_getenv ("POCL_CACHE_DIR");
  const gchar *cache = g_getenv ("XDG_CACHE_HOME");
  const gchar *home = g_getenv ("HOME");

  if (own)
    return g_strdup (own);
  if (cache && *cache)
    return g_build_filename (cache, "pocl", "kcache", NULL);
  if (home)
    return g_build_filename (home, ".cache", "pocl", "kcache", NULL);
  return g_strdup ("/tmp/pocl/kcache");
}

static gboolean
check_room (const gchar *folder, GError **error)
{
  struct statvfs disk;

  /* Some file systems do not count their blocks, or their files. */
  if (statvfs (folder, &disk) != 0 || disk.f_blocks == 0)
    return TRUE;

  guint64 bytes = (guint64) (geteuid () == 0 ? disk.f_bfree : disk.f_bavail) *
      disk.f_frsize;
  if (bytes < MIN_FREE_BYTES) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The disk of PoCL's kernel cache, %s, has %" G_GUINT64_FORMAT
        " kB free, and a build needs %d kB. Free some space, or set "
        "POCL_CACHE_DIR to a folder on another disk.",
        folder, bytes / 1024, MIN_FREE_BYTES / 1024);
  }
  return disk.f_files == 0 || disk.f_favail >= MIN_FREE_FILES ||
      gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
          "The disk of PoCL's kernel cache, %s, has run out of inodes. Remove "
          "some files, or set POCL_CACHE_DIR to a folder on another disk.",
          folder);
}

gboolean
gst_cl_pocl_check_cache (GError **error)
{
  g_autofree gchar *folder = cache_folder ();

  if (g_mkdir_with_parents (folder, 0700) == 0 && g_access (folder, W_OK) == 0)
    return check_room (folder, error);
  return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
      "PoCL cannot write its kernel cache in %s: %s. Set POCL_CACHE_DIR to a "
      "writable folder.",
      folder, g_strerror (errno));
}

static gboolean
ignores_children (void)
{
  struct sigaction action;

  return sigaction (SIGCHLD, NULL, &action) == 0 &&
      (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT));
}

void
gst_cl_pocl_explain_failure (GError **error)
{
  if (ignores_children ()) {
    g_prefix_error (error,
        "PoCL may have failed to wait for its linker, since this process "
        "ignores SIGCHLD. Give that signal its default action. ");
  }
}

gboolean
gst_cl_pocl_check_linker (const gchar *version, GError **error)
{
  /* From this version on, a build of PoCL may bring its own linker. */
  const guint64 own_linker_version = 7;

  if (g_ascii_strtoull (version, NULL, 10) >= own_linker_version)
    return TRUE;

  /* With no PATH at all, GLib looks in the usual folders and PoCL in none. */
  g_autofree gchar *linker =
      g_getenv ("PATH") ? g_find_program_in_path ("ld") : NULL;

  if (!linker) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "PoCL needs the linker \"ld\" to build kernels, and it is not on the "
        "PATH. Install binutils, or add its folder to the PATH.");
  }
  if (ignores_children ()) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "PoCL must wait for the linker that builds its kernels, and cannot "
        "while this process ignores SIGCHLD. Give that signal its default "
        "action, or choose another device.");
  }
  return TRUE;
}

#ifdef __linux__

#define WORKER_NAME "opencl-worker"
#define THREAD_NAME_SIZE 16

/* The application's threads have other names, and so are never pinned. */
static GArray *
find_workers (void)
{
  GArray *workers = g_array_new (FALSE, FALSE, sizeof (pid_t));
  g_autoptr (GDir) tasks = g_dir_open ("/proc/self/task", 0, NULL);

  for (const gchar *task; tasks && (task = g_dir_read_name (tasks));) {
    g_autofree gchar *path = g_strdup_printf ("/proc/self/task/%s/comm", task);
    g_autofree gchar *name = NULL;
    pid_t id = (pid_t) g_ascii_strtoll (task, NULL, 10);

    if (g_file_get_contents (path, &name, NULL, NULL) &&
        g_str_equal (name, WORKER_NAME "\n"))
      g_array_append_val (workers, id);
  }
  return workers;
}

/* Linux often wakes PoCL's workers on one core and leaves them there for a
 * whole kernel. POCL_AFFINITY cures that, but a library must not change the
 * environment, and that variable ignores which cores the process may use.
 * PoCL 7 starts one more thread, for callbacks, which shares a worker's core.
 */
static void
spread_workers (void)
{
  g_autoptr (GArray) workers = find_workers ();
  cpu_set_t allowed;
  guint next = 0;

  if (g_getenv ("POCL_AFFINITY") ||
      sched_getaffinity (0, sizeof allowed, &allowed) != 0)
    return;

  gint n_extra = (gint) workers->len - CPU_COUNT (&allowed);
  if (n_extra != 0 && n_extra != 1)
    return;

  for (gint core = 0; next < workers->len; core = (core + 1) % CPU_SETSIZE) {
    cpu_set_t one;

    if (!CPU_ISSET (core, &allowed))
      continue;
    CPU_ZERO (&one);
    CPU_SET (core, &one);
    sched_setaffinity (
        g_array_index (workers, pid_t, next++), sizeof one, &one);
  }
}

#endif

cl_int
gst_cl_pocl_get_device_ids (cl_platform_id platform, cl_device_type type,
    cl_uint capacity, cl_device_id *ids, cl_uint *count)
{
#ifdef __linux__
  gchar own_name[THREAD_NAME_SIZE] = "";

  /* PoCL starts its workers in this call, and they inherit the name. */
  if (prctl (PR_GET_NAME, own_name) == 0) {
    prctl (PR_SET_NAME, WORKER_NAME);
    cl_int status = clGetDeviceIDs (platform, type, capacity, ids, count);
    prctl (PR_SET_NAME, own_name);
    spread_workers ();
    return status;
  }
#endif
  return clGetDeviceIDs (platform, type, capacity, ids, count);
}
