/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclworker-private.h"

struct _GstCLWorker {
  GstPad *pad;
  GFunc func;
  gpointer data;

  /* These belong to the thread that adds jobs. */
  GstTask *task;
  GstTaskPool *pool;
  GRecMutex task_lock;

  GMutex lock;
  GCond added, finished;
  /* A job stays at the head until it is finished. */
  GQueue jobs;
  GThread *thread;
  gboolean stopping;
};

static void
post_status (GstCLWorker *worker, GstTask *task, GstStreamStatusType type)
{
  GstElement *owner = GST_PAD_PARENT (worker->pad);
  GstMessage *message =
      gst_message_new_stream_status (GST_OBJECT (worker->pad), type, owner);
  g_auto (GValue) object = G_VALUE_INIT;

  g_value_set_object (g_value_init (&object, GST_TYPE_TASK), task);
  gst_message_set_stream_status_object (message, &object);
  gst_element_post_message (owner, message);
}

static void
enter (GstTask *task, GThread *thread, gpointer worker)
{
  post_status (worker, task, GST_STREAM_STATUS_TYPE_ENTER);
}

static void
leave (GstTask *task, GThread *thread, gpointer worker)
{
  post_status (worker, task, GST_STREAM_STATUS_TYPE_LEAVE);
}

static void
run_next_job (gpointer data)
{
  GstCLWorker *worker = data;

  g_mutex_lock (&worker->lock);
  while (worker->jobs.length == 0 && !worker->stopping)
    g_cond_wait (&worker->added, &worker->lock);
  gpointer job = g_queue_peek_head (&worker->jobs);
  worker->thread = g_thread_self ();
  g_mutex_unlock (&worker->lock);

  if (job)
    worker->func (job, worker->data);

  g_mutex_lock (&worker->lock);
  g_queue_pop_head (&worker->jobs);
  worker->thread = NULL;
  g_cond_broadcast (&worker->finished);
  g_mutex_unlock (&worker->lock);
}

static void
release_task (GstCLWorker *worker)
{
  gst_clear_object (&worker->task);
  gst_task_pool_cleanup (worker->pool);
  gst_clear_object (&worker->pool);
}

static void
start (GstCLWorker *worker)
{
  /* The task has a pool of its own, because gst-check waits for the default one
   * to empty before a test's fixture has stopped the element. */
  worker->pool = gst_task_pool_new ();
  gst_task_pool_prepare (worker->pool, NULL);
  worker->task = gst_task_new (run_next_job, worker, NULL);
  gst_task_set_pool (worker->task, worker->pool);
  gst_task_set_lock (worker->task, &worker->task_lock);
  gst_task_set_enter_callback (worker->task, enter, worker, NULL);
  gst_task_set_leave_callback (worker->task, leave, worker, NULL);
  post_status (worker, worker->task, GST_STREAM_STATUS_TYPE_CREATE);
  if (!gst_task_start (worker->task))
    release_task (worker);
}

void
gst_cl_worker_add (GstCLWorker *worker, gpointer job)
{
  if (!worker->task)
    start (worker);

  g_mutex_lock (&worker->lock);
  g_queue_push_tail (&worker->jobs, job);
  g_cond_signal (&worker->added);
  g_mutex_unlock (&worker->lock);

  /* An application's pool of threads may have none left. */
  if (!worker->task)
    run_next_job (worker);
}

void
gst_cl_worker_wait (GstCLWorker *worker, guint count)
{
  g_mutex_lock (&worker->lock);
  while (worker->jobs.length > count)
    g_cond_wait (&worker->finished, &worker->lock);
  g_mutex_unlock (&worker->lock);
}

void
gst_cl_worker_settle (GstCLWorker *worker, GTimeSpan patience)
{
  g_mutex_lock (&worker->lock);
  while (worker->jobs.length > 0 && worker->thread != g_thread_self () &&
      g_cond_wait_until (
          &worker->finished, &worker->lock, g_get_monotonic_time () + patience))
    ;
  g_mutex_unlock (&worker->lock);
}

void
gst_cl_worker_stop (GstCLWorker *worker)
{
  if (!worker->task)
    return;
  gst_cl_worker_wait (worker, 0);
  gst_task_stop (worker->task);

  g_mutex_lock (&worker->lock);
  worker->stopping = TRUE;
  g_cond_signal (&worker->added);
  g_mutex_unlock (&worker->lock);

  gst_task_join (worker->task);
  release_task (worker);
  worker->stopping = FALSE;
}

GstCLWorker *
gst_cl_worker_new (GstPad *pad, GFunc func, gpointer data)
{
  GstCLWorker *worker = g_new (GstCLWorker, 1);

  *worker = (GstCLWorker){ pad, func, data };
  g_rec_mutex_init (&worker->task_lock);
  g_mutex_init (&worker->lock);
  g_cond_init (&worker->added);
  g_cond_init (&worker->finished);
  return worker;
}

void
gst_cl_worker_free (GstCLWorker *worker)
{
  g_rec_mutex_clear (&worker->task_lock);
  g_mutex_clear (&worker->lock);
  g_cond_clear (&worker->added);
  g_cond_clear (&worker->finished);
  g_free (worker);
}
