/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldriver-private.h"

#include "gstclerror.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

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
    return g_build_filename (cache, "pocl", NULL);
  if (home)
    return g_build_filename (home, ".cache", "pocl", NULL);
  return g_strdup ("/tmp/pocl");
}

gboolean
gst_cl_driver_check (const GstCLDeviceInfo *device, GError **error)
{
  /* From this version on, a build of PoCL may bring its own linker. */
  const guint64 own_linker_version = 7;

  if (!device->is_pocl)
    return TRUE;

  g_autofree gchar *folder = pocl_cache_folder ();
  if (g_mkdir_with_parents (folder, 0700) != 0 ||
      g_access (folder, W_OK) != 0) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "PoCL cannot write its kernel cache in %s: %s. Set POCL_CACHE_DIR to "
        "a writable folder.",
        folder, g_strerror (errno));
  }

  g_autofree gchar *linker = g_find_program_in_path ("ld");
  if (!linker && (device->type & CL_DEVICE_TYPE_CPU) &&
      g_ascii_strtoull (device->driver_version, NULL, 10) <
          own_linker_version) {
    return gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
        "PoCL needs the linker \"ld\" to build kernels, and it is not on the "
        "PATH. Install binutils, or add its folder to the PATH.");
  }
  return TRUE;
}
