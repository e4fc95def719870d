/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldriver-private.h"

#include <gst/cl/gstclerror.h>

#include <dlfcn.h>
#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

#define N_STANDARD_SIGNALS 32

struct _GstCLSignalGuard {
  struct sigaction actions[N_STANDARD_SIGNALS];
};

GstCLSignalGuard *
gst_cl_signal_guard_new (void)
{
  GstCLSignalGuard *guard = g_new0 (GstCLSignalGuard, 1);

  for (gint number = 1; number < N_STANDARD_SIGNALS; number++)
    sigaction (number, NULL, &guard->actions[number]);
  return guard;
}

/* The application may install a handler of its own meanwhile, on another
 * thread, so a change alone does not tell. */
static gboolean
belongs_to_driver (const struct sigaction *action)
{
  Dl_info symbol;

  if (!dladdr ((gpointer) action->sa_handler, &symbol) || !symbol.dli_fname)
    return FALSE;
  return strstr (symbol.dli_fname, "libLLVM") ||
      strstr (symbol.dli_fname, "libpocl");
}

void
gst_cl_signal_guard_free (GstCLSignalGuard *guard)
{
  for (gint number = 1; number < N_STANDARD_SIGNALS; number++) {
    const struct sigaction *before = &guard->actions[number];
    struct sigaction now;

    if (sigaction (number, NULL, &now) == 0 &&
        now.sa_handler != before->sa_handler && belongs_to_driver (&now))
      sigaction (number, before, NULL);
  }
  g_free (guard);
}

static gchar *
pocl_cache_folder (void)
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

gboolean
gst_cl_driver_check_pocl_cache (GError **error)
{
  g_autofree gchar *folder = pocl_cache_folder ();

  if (g_mkdir_with_parents (folder, 0700) == 0 && g_access (folder, W_OK) == 0)
    return TRUE;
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
gst_cl_driver_explain_failure (const GstCLDeviceInfo *device, GError **error)
{
  if (device->is_pocl && ignores_children ()) {
    g_prefix_error (error,
        "PoCL may have failed to wait for its linker, since this process "
        "ignores SIGCHLD. Give that signal its default action. ");
  }
}

static gboolean
check_pocl_linker (GError **error)
{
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

gboolean
gst_cl_driver_check (const GstCLDeviceInfo *device, GError **error)
{
  /* From this version on, a build of PoCL may bring its own linker. */
  const guint64 own_linker_version = 7;
  gboolean runs_linker = (device->type & CL_DEVICE_TYPE_CPU) &&
      g_ascii_strtoull (device->driver_version, NULL, 10) < own_linker_version;

  return !device->is_pocl ||
      (gst_cl_driver_check_pocl_cache (error) &&
          (!runs_linker || check_pocl_linker (error)));
}

#ifdef __linux__

#define WORKER_NAME "opencl-worker"
#define THREAD_NAME_SIZE 16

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
 * environment, and that variable ignores which cores the process may use. */
static void
spread_workers (void)
{
  g_autoptr (GArray) workers = find_workers ();
  cpu_set_t allowed;
  guint next = 0;

  if (g_getenv ("POCL_AFFINITY") ||
      sched_getaffinity (0, sizeof allowed, &allowed) != 0 ||
      workers->len != (guint) CPU_COUNT (&allowed))
    return;

  for (gint core = 0; next < workers->len; core++) {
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
gst_cl_driver_list_devices (cl_platform_id platform, gboolean is_pocl,
    cl_uint capacity, cl_device_id *ids, cl_uint *count)
{
#ifdef __linux__
  gchar own_name[THREAD_NAME_SIZE] = "";

  /* PoCL starts its workers in this call, and they inherit the name. */
  if (is_pocl && prctl (PR_GET_NAME, own_name) == 0) {
    prctl (PR_SET_NAME, WORKER_NAME);
    cl_int status =
        clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
    prctl (PR_SET_NAME, own_name);
    spread_workers ();
    return status;
  }
#endif
  return clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
}
