/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsharedqueue-private.h"

#include "gstclpolling-private.h"

#define LAUNCHES_PER_MARK 16
#define MAX_RUNNING_MARKS (GST_CL_SHARED_QUEUE_DEPTH / LAUNCHES_PER_MARK - 1)

struct _GstCLMark {
  GstCLSharedQueue *queue;
  /* Set before @is_closed, and never changed. NULL if the driver failed. */
  cl_event event;
  gint is_closed;
  gint status;
};

struct _GstCLSharedQueue {
  cl_command_queue handle;

  /* The thread that launches holds this, also while it waits for room. */
  GMutex turn;
  guint64 n_launches;
  /* The mark of every LAUNCHES_PER_MARK-th launch, oldest first. */
  GQueue running;

  /* Taken after @turn, and held while a command is enqueued. */
  GMutex lock;
  /* The mark of the newest launches if they have no event yet, else NULL. */
  GstCLMark *open;
};

GstCLSharedQueue *
gst_cl_shared_queue_new (
    cl_context context, cl_device_id device, GError **error)
{
  cl_int status;
  cl_command_queue handle = clCreateCommandQueue (context, device, 0, &status);

  if (!gst_cl_check (status, "create a command queue", error))
    return NULL;

  GstCLSharedQueue *queue = g_new0 (GstCLSharedQueue, 1);
  queue->handle = handle;
  g_mutex_init (&queue->turn);
  g_mutex_init (&queue->lock);
  return queue;
}

void
gst_cl_shared_queue_free (GstCLSharedQueue *queue)
{
  g_queue_clear_full (&queue->running, (GDestroyNotify) gst_cl_mark_unref);
  g_clear_pointer (&queue->open, gst_cl_mark_unref);
  clReleaseCommandQueue (queue->handle);
  g_mutex_clear (&queue->turn);
  g_mutex_clear (&queue->lock);
  g_free (queue);
}

cl_command_queue
gst_cl_shared_queue_get_handle (GstCLSharedQueue *queue)
{
  return queue->handle;
}

static void
mark_clear (gpointer mark)
{
  g_clear_pointer (&((GstCLMark *) mark)->event, clReleaseEvent);
}

void
gst_cl_mark_unref (GstCLMark *mark)
{
  g_atomic_rc_box_release_full (mark, mark_clear);
}

/* Closes the open mark with @event, which is NULL if the driver gave none. The
 * mark holds other streams' launches, so a call that fails does not fail it:
 * the host waits for them instead. */
static void
close_with (GstCLSharedQueue *queue, cl_event event)
{
  GstCLMark *mark = g_steal_pointer (&queue->open);

  mark->event = event;
  if (!event)
    mark->status = clFinish (queue->handle);
  else if (clFlush (queue->handle) != CL_SUCCESS)
    clFinish (queue->handle);
  g_atomic_int_set (&mark->is_closed, TRUE);
  gst_cl_mark_unref (mark);
}

gboolean
gst_cl_mark_close (GstCLMark *mark)
{
  GstCLSharedQueue *queue = mark->queue;
  cl_event event;

  if (g_atomic_int_get (&mark->is_closed))
    return FALSE;

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&queue->lock);
  if (queue->open != mark)
    return FALSE;

  cl_int status = clEnqueueMarkerWithWaitList (queue->handle, 0, NULL, &event);
  close_with (queue, status == CL_SUCCESS ? event : NULL);
  return TRUE;
}

cl_int
gst_cl_mark_poll (GstCLMark *mark)
{
  cl_int status = g_atomic_int_get (&mark->status);

  if (status <= CL_COMPLETE)
    return status;
  if (clGetEventInfo (mark->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
          sizeof status, &status, NULL) != CL_SUCCESS &&
      (status = clWaitForEvents (1, &mark->event)) != CL_SUCCESS) {
    /* The launches may still be using memory that the caller would free. */
    clFinish (mark->queue->handle);
  }
  if (status <= CL_COMPLETE)
    g_atomic_int_set (&mark->status, status);
  return status;
}

cl_event
gst_cl_mark_get_event (GstCLMark *mark)
{
  return mark->event;
}

static gboolean
has_ended (gpointer mark)
{
  return gst_cl_mark_poll (mark) <= CL_COMPLETE;
}

void
gst_cl_shared_queue_tidy (GstCLSharedQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&queue->turn);
  GstCLMark *oldest;

  while ((oldest = g_queue_peek_head (&queue->running)) && has_ended (oldest))
    gst_cl_mark_unref (g_queue_pop_head (&queue->running));
}

cl_int
gst_cl_shared_queue_launch (GstCLSharedQueue *queue, cl_kernel kernel,
    const gsize *items, const gsize *group, gboolean is_awaited,
    GstCLTicket *ticket)
{
  cl_event event;

  g_mutex_lock (&queue->turn);
  if (queue->running.length > MAX_RUNNING_MARKS) {
    GstCLMark *oldest = g_queue_pop_head (&queue->running);

    gst_cl_wait_by_polling (has_ended, oldest);
    gst_cl_mark_unref (oldest);
  }

  gboolean is_counted = (queue->n_launches + 1) % LAUNCHES_PER_MARK == 0;
  gboolean closes = is_awaited || is_counted;

  g_mutex_lock (&queue->lock);
  cl_int status = clEnqueueNDRangeKernel (queue->handle, kernel, 3, NULL, items,
      group, 0, NULL, closes ? &event : NULL);
  if (status == CL_SUCCESS) {
    if (!queue->open) {
      queue->open = g_atomic_rc_box_new (GstCLMark);
      *queue->open = (GstCLMark){ .queue = queue, .status = CL_QUEUED };
    }
    *ticket = (GstCLTicket){ g_atomic_rc_box_acquire (queue->open),
      ++queue->n_launches };
    if (is_counted)
      g_queue_push_tail (
          &queue->running, g_atomic_rc_box_acquire (queue->open));
    if (closes)
      close_with (queue, event);
  }
  g_mutex_unlock (&queue->lock);
  g_mutex_unlock (&queue->turn);
  return status;
}
