/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Protects the application's process from what drivers do to it, and the
 * library from what the application does: signals, forks and exits. */
#pragma once

#include <gst/cl/gstclerror.h>

/* Drivers and their compilers take over signals when they start and when they
 * compile. Freeing the guard gives back those that they took since it was made.
 */
typedef struct _GstCLSignalGuard GstCLSignalGuard;

GstCLSignalGuard *gst_cl_signal_guard_new (void);
void gst_cl_signal_guard_free (GstCLSignalGuard *guard);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLSignalGuard, gst_cl_signal_guard_free)

/* Guards the rest of the block. */
#define GST_CL_GUARD_SIGNALS() \
  G_GNUC_UNUSED g_autoptr (GstCLSignalGuard) guard = gst_cl_signal_guard_new ()

/* Call this once a driver has started. Its threads do not survive a fork, so
 * from then on a child that waited for the driver would hang. */
void gst_cl_process_watch_forks (void);

/* Whether this process is such a child, and must not call the driver. */
gboolean gst_cl_process_is_forked (void);
gboolean gst_cl_process_check_fork (GError **error);

/* Runs @func on a thread of GStreamer's task pool. gst_deinit() and exit() wait
 * for it, because a compiler crashes if its globals are destroyed while it
 * runs. */
void gst_cl_process_run_job (GstTaskPoolFunction func, gpointer data);

/* The monotonic time at which a job last ran: now, if one is running. */
gint64 gst_cl_process_get_last_job_time (void);

/* exit() runs its handlers newest first. This puts the wait for jobs ahead of
 * the destructors that a compiler has registered so far. Call it on leaving a
 * job behind. With glibc, a main thread that loaded the library waits ahead of
 * all of them. */
void gst_cl_process_wait_at_exit (void);
