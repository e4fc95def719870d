/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclprocess-private.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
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

/* A changed handler need not be the driver's: another thread of the
 * application may have installed it in the meantime. */
static gboolean
belongs_to_driver (const struct sigaction *action)
{
  /* Each of these libraries is LLVM, or has a copy of it. */
  static const gchar *const drivers[] = { "libLLVM", "libpocl", "libintelocl",
    "clang.so", "libclang", "libigc", "libamd_comgr" };
  Dl_info symbol;

  if (!dladdr ((gpointer) action->sa_handler, &symbol) || !symbol.dli_fname)
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (drivers); i++) {
    if (strstr (symbol.dli_fname, drivers[i]))
      return TRUE;
  }
  return FALSE;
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

static gboolean is_forked;

static void
note_fork (void)
{
  is_forked = TRUE;
}

void
gst_cl_process_watch_forks (void)
{
  pthread_atfork (NULL, NULL, note_fork);
}

gboolean
gst_cl_process_is_forked (void)
{
  return is_forked;
}

gboolean
gst_cl_process_check_fork (GError **error)
{
  return !is_forked ||
      gst_cl_fail (error, GST_CL_ERROR_NO_DEVICE,
          "This process was forked after its parent had opened an OpenCL "
          "device, and a driver does not survive a fork. Fork before the first "
          "OpenCL element starts, or call exec in the child (in Python, use "
          "multiprocessing's \"spawn\" method).");
}

typedef struct {
  GstTaskPoolFunction func;
  gpointer data;
} Job;

static GMutex jobs_lock;
static gint64 last_job_time;
static GCond job_ended;
static guint n_jobs;
static GPrivate current_job;

static void
run_job (gpointer data)
{
  Job *job = data;

  g_private_set (&current_job, job);
  job->func (job->data);
  g_private_set (&current_job, NULL);
  g_free (job);

  g_mutex_lock (&jobs_lock);
  n_jobs--;
  last_job_time = g_get_monotonic_time ();
  g_cond_broadcast (&job_ended);
  g_mutex_unlock (&jobs_lock);
}

gint64
gst_cl_process_get_last_job_time (void)
{
  g_mutex_lock (&jobs_lock);
  gint64 time = n_jobs > 0 ? g_get_monotonic_time () : last_job_time;
  g_mutex_unlock (&jobs_lock);
  return time;
}

static void
wait_for_jobs (void)
{
  /* A driver that calls exit() in a job would wait for itself. */
  if (is_forked || g_private_get (&current_job))
    return;

  g_mutex_lock (&jobs_lock);
  while (n_jobs > 0)
    g_cond_wait (&job_ended, &jobs_lock);
  g_mutex_unlock (&jobs_lock);
}

void
gst_cl_process_wait_at_exit (void)
{
  atexit (wait_for_jobs);
}

#ifdef __GLIBC__
/* glibc's entry for thread_local objects, which no header of C declares. */
int __cxa_thread_atexit_impl (
    void (*func) (void *), void *data, void *in_library);

static void
leave_main_thread (gpointer data)
{
  wait_for_jobs ();
}

/* A compiler registers destructors for as long as it runs, so no handler can be
 * sure to be the newest. But exit() first destroys its own thread's objects. */
__attribute__ ((constructor)) static void
watch_main_thread (void)
{
  if (gettid () == getpid ())
    __cxa_thread_atexit_impl (leave_main_thread, NULL, &n_jobs);
}
#endif

void
gst_cl_process_run_job (GstTaskPoolFunction func, gpointer data)
{
  static gsize registered;
  /* Only a task gives access to the pool that gst_deinit() waits for. */
  g_autoptr (GstTask) task = gst_task_new (run_job, NULL, NULL);
  g_autoptr (GstTaskPool) pool = gst_task_get_pool (task);
  Job *job = g_new (Job, 1);

  if (g_once_init_enter (&registered)) {
    gst_cl_process_wait_at_exit ();
    g_once_init_leave (&registered, TRUE);
  }

  *job = (Job){ func, data };
  g_mutex_lock (&jobs_lock);
  n_jobs++;
  g_mutex_unlock (&jobs_lock);
  /* If no thread can be started, the pool keeps the job for its next one. */
  gst_task_pool_dispose_handle (
      pool, gst_task_pool_push (pool, run_job, job, NULL));
}
