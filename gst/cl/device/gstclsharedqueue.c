/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsharedqueue-private.h"

#include "gstclcontext-private.h"
#include "gstclkernel-private.h"
#include "gstclpolling-private.h"
#include "gstclprocess-private.h"

#define LAUNCHES_PER_MARK 16
/* A sender's launches that the driver does not have yet. */
#define MAX_PENDING 16
#define MAX_RUNNING_MARKS \
  ((GST_CL_SHARED_QUEUE_DEPTH - MAX_PENDING) / LAUNCHES_PER_MARK - 1)
/* The server looks for work this long before it leaves. */
#define LINGER_MICROSECONDS 100
/* About half of what the driver takes for an entry. */
#define NAP_MICROSECONDS_PER_ENTRY 3

struct _GstCLMark {
  GstCLSharedQueue *queue;
  /* The entry that closes it, or 0 while it is open. */
  _Atomic guint64 number;
  /* Set when that entry is enqueued. NULL if the driver failed. */
  cl_event event;
  gint status;
};

struct _GstCLSender {
  gint n_pending;
  guint64 newest;
  /* The launch that was refused, and why. The number is set first. */
  guint64 refused;
  gint status;
};

/* A launch, or without @call a marker. */
typedef struct {
  GList link;
  guint64 number;
  GstCLCall *call;
  GstCLSender *sender;
  GstCLMark *closes; /* or NULL */
} Entry;

struct _GstCLSharedQueue {
  cl_command_queue handle;
  GThreadPool *server;
  gboolean is_always_served;

  /* The thread that enqueues holds this, also while it waits for room. */
  GMutex turn;
  _Atomic guint64 n_enqueued;
  /* The oldest entries. They are taken from @pending all at once, because to
   * meet a sender at @lock costs the server a launch's time. */
  GQueue taken;
  /* The mark of every LAUNCHES_PER_MARK-th entry, oldest first. */
  GQueue running;

  /* Taken after @turn, and never held during a call of the driver. */
  GMutex lock;
  _Atomic guint64 n_entries;
  GQueue pending;
  /* The mark of the newest launches if no entry closes it yet, else NULL. */
  GstCLMark *open;
  gint is_served;
};

static void
mark_clear (gpointer mark)
{
  g_clear_pointer (&((GstCLMark *) mark)->event, clReleaseEvent);
}

static void
mark_unref (gpointer mark)
{
  g_atomic_rc_box_release_full (mark, mark_clear);
}

static cl_int
mark_poll (GstCLMark *mark)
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

static gboolean
has_ended (gpointer mark)
{
  return mark_poll (mark) <= CL_COMPLETE;
}

/* Ends @mark with @event, or else with a marker. It holds other streams'
 * launches, so a call that fails does not fail it: the host waits instead. */
static void
close_mark (GstCLSharedQueue *queue, GstCLMark *mark, cl_event event)
{
  if (!event &&
      clEnqueueMarkerWithWaitList (queue->handle, 0, NULL, &event) !=
          CL_SUCCESS) {
    g_atomic_int_set (&mark->status, clFinish (queue->handle));
    return;
  }
  mark->event = event;
  if (clFlush (queue->handle) != CL_SUCCESS)
    clFinish (queue->handle);
}

/* Returns the launch's event, if it runs and closes a mark. */
static cl_event
enqueue_call (GstCLSharedQueue *queue, const Entry *entry)
{
  cl_event event = NULL;
  cl_int status;

  if (g_atomic_int_get (&entry->sender->status) != CL_SUCCESS)
    return NULL;
  status = gst_cl_call_enqueue (
      entry->call, queue->handle, 0, NULL, entry->closes ? &event : NULL);
  if (status == CL_SUCCESS)
    return event;
  entry->sender->refused = entry->number;
  g_atomic_int_set (&entry->sender->status, status);
  return NULL;
}

/* Hands the oldest entry to the driver, if there is one. */
static void
enqueue_oldest (GstCLSharedQueue *queue)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&queue->turn);
  cl_event event = NULL;

  if (queue->taken.length == 0) {
    g_mutex_lock (&queue->lock);
    queue->taken = queue->pending;
    g_queue_init (&queue->pending);
    g_mutex_unlock (&queue->lock);
  }

  GList *link = g_queue_pop_head_link (&queue->taken);
  if (!link)
    return;

  g_autofree Entry *entry = link->data;
  if (queue->running.length > MAX_RUNNING_MARKS) {
    GstCLMark *oldest = g_queue_pop_head (&queue->running);

    gst_cl_wait_by_polling (has_ended, oldest);
    mark_unref (oldest);
  }
  if (entry->call) {
    event = enqueue_call (queue, entry);
    gst_cl_call_free (entry->call);
    g_atomic_int_add (&entry->sender->n_pending, -1);
    gst_cl_sender_unref (entry->sender);
  }
  if (entry->closes) {
    close_mark (queue, entry->closes, event);
    if (entry->number % LAUNCHES_PER_MARK == 0)
      g_queue_push_tail (&queue->running, entry->closes);
    else
      mark_unref (entry->closes);
  }
  queue->n_enqueued = entry->number;
}

static guint64
count_pending (GstCLSharedQueue *queue)
{
  guint64 n_enqueued = queue->n_enqueued;

  return queue->n_entries - n_enqueued;
}

static void
serve (gpointer data, gpointer unused)
{
  GstCLSharedQueue *queue = data;
  gint64 last_work = g_get_monotonic_time ();

  for (gboolean goes_on = TRUE; goes_on;) {
    if (count_pending (queue) > 0) {
      enqueue_oldest (queue);
      last_work = g_get_monotonic_time ();
    } else if (g_get_monotonic_time () - last_work < LINGER_MICROSECONDS) {
      g_thread_yield ();
    } else {
      g_mutex_lock (&queue->lock);
      goes_on = count_pending (queue) > 0;
      g_atomic_int_set (&queue->is_served, goes_on);
      g_mutex_unlock (&queue->lock);
    }
  }
}

/* Sleeps on a timer, because waking a thread costs the server a launch's time.
 */
static void
await_driver (GstCLSharedQueue *queue, guint64 number)
{
  for (guint64 done; (done = queue->n_enqueued) < number;) {
    if (g_atomic_int_get (&queue->is_served))
      g_usleep ((number - done) * NAP_MICROSECONDS_PER_ENTRY);
    else
      enqueue_oldest (queue);
  }
}

static GstCLSharedQueue *
queue_new (const GstCLContext *context, GError **error)
{
  cl_int status;
  cl_command_queue handle =
      clCreateCommandQueue (context->handle, context->device->id, 0, &status);

  if (!gst_cl_check (status, "create a command queue", error))
    return NULL;

  GstCLSharedQueue *queue = g_new0 (GstCLSharedQueue, 1);
  queue->handle = handle;
  queue->server = g_thread_pool_new (serve, NULL, 1, FALSE, NULL);
  queue->is_always_served = context->traits & GST_CL_TRAIT_ALL_BRIEF;
  g_mutex_init (&queue->turn);
  g_mutex_init (&queue->lock);
  return queue;
}

static void
queue_free (gpointer data, GObject *context)
{
  GstCLSharedQueue *queue = data;

  if (!gst_cl_process_is_forked ())
    g_thread_pool_free (queue->server, TRUE, TRUE);
  g_queue_clear_full (&queue->running, mark_unref);
  g_clear_pointer (&queue->open, mark_unref);
  clReleaseCommandQueue (queue->handle);
  g_mutex_clear (&queue->turn);
  g_mutex_clear (&queue->lock);
  g_free (queue);
}

GstCLSharedQueue *
gst_cl_shared_queue_obtain (GstCLContext *context, GError **error)
{
  static GMutex lock;
  const gchar *key = "gst-cl-shared-queue";
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GstCLSharedQueue *queue = g_object_get_data (G_OBJECT (context), key);

  if (!queue && (queue = queue_new (context, error))) {
    g_object_set_data (G_OBJECT (context), key, queue);
    /* This comes before the context releases the driver's. */
    g_object_weak_ref (G_OBJECT (context), queue_free, queue);
  }
  return queue;
}

cl_command_queue
gst_cl_shared_queue_get_handle (GstCLSharedQueue *queue)
{
  return queue->handle;
}

void
gst_cl_shared_queue_tidy (GstCLSharedQueue *queue)
{
  GstCLMark *oldest;

  /* Another sender is still at work, and will leave events of its own. */
  if (count_pending (queue) > 0)
    return;
  g_mutex_lock (&queue->turn);
  while ((oldest = g_queue_peek_head (&queue->running)) && has_ended (oldest))
    mark_unref (g_queue_pop_head (&queue->running));
  g_mutex_unlock (&queue->turn);
}

/* Call this with the lock held, and with a mark open. */
static guint64
add_entry (GstCLSharedQueue *queue, Entry fields, gboolean closes)
{
  Entry *entry = g_memdup2 (&fields, sizeof fields);

  entry->link.data = entry;
  entry->number = queue->n_entries + 1;
  if (closes || entry->number % LAUNCHES_PER_MARK == 0) {
    entry->closes = g_steal_pointer (&queue->open);
    entry->closes->number = entry->number;
  }
  g_queue_push_tail_link (&queue->pending, &entry->link);
  queue->n_entries = entry->number;
  return entry->number;
}

static cl_int
take_refusal (GstCLSender **sender)
{
  cl_int status = *sender ? g_atomic_int_get (&(*sender)->status) : CL_SUCCESS;

  if (status != CL_SUCCESS)
    g_clear_pointer (sender, gst_cl_sender_unref);
  return status;
}

cl_int
gst_cl_shared_queue_launch (GstCLSharedQueue *queue, GstCLSender **sender,
    GstCLCall *call, gboolean is_awaited, GstCLTicket *ticket)
{
  GstCLKernel *kernel = call->kernel;
  /* A first launch is the one that may exceed a limit, and needs its message.
   */
  gboolean may_defer = kernel->has_run;
  GstCLSender *own =
      *sender ? *sender : (*sender = g_atomic_rc_box_new0 (GstCLSender));

  while (g_atomic_int_get (&own->n_pending) >= MAX_PENDING)
    g_usleep (count_pending (queue) * NAP_MICROSECONDS_PER_ENTRY);
  g_atomic_int_inc (&own->n_pending);

  g_mutex_lock (&queue->lock);
  gboolean needs_server = !g_atomic_int_get (&queue->is_served) &&
      (count_pending (queue) > 0 || queue->is_always_served);
  if (needs_server)
    g_atomic_int_set (&queue->is_served, TRUE);
  if (!queue->open) {
    queue->open = g_atomic_rc_box_new0 (GstCLMark);
    queue->open->queue = queue;
    queue->open->status = CL_QUEUED;
  }
  ticket->mark = g_atomic_rc_box_acquire (queue->open);
  ticket->sender = g_atomic_rc_box_acquire (own);
  ticket->number = own->newest = kernel->newest_shared = add_entry (queue,
      (Entry){ .call = call, g_atomic_rc_box_acquire (own) }, is_awaited);
  gboolean defers = may_defer && g_atomic_int_get (&queue->is_served);
  g_mutex_unlock (&queue->lock);

  /* Where no thread can be started, this one serves. */
  if (needs_server && !g_thread_pool_push (queue->server, queue, NULL))
    serve (queue, NULL);
  if (!defers)
    await_driver (queue, ticket->number);

  cl_int status = take_refusal (sender);
  if (status != CL_SUCCESS) {
    gst_cl_ticket_close (ticket);
    gst_cl_wait_by_polling (has_ended, ticket->mark);
    gst_cl_ticket_clear (ticket);
  }
  return status;
}

cl_int
gst_cl_shared_queue_catch_up (
    GstCLSharedQueue *queue, GstCLSender **sender, const GstCLKernel *kernel)
{
  await_driver (
      queue, MAX (*sender ? (*sender)->newest : 0, kernel->newest_shared));
  return take_refusal (sender);
}

void
gst_cl_sender_unref (GstCLSender *sender)
{
  g_atomic_rc_box_release (sender);
}

void
gst_cl_ticket_await_driver (const GstCLTicket *ticket)
{
  await_driver (ticket->mark->queue, ticket->number);
}

gboolean
gst_cl_ticket_close (const GstCLTicket *ticket)
{
  GstCLMark *mark = ticket->mark;
  GstCLSharedQueue *queue = mark->queue;
  gboolean was_open = FALSE;

  if (mark->number == 0) {
    g_mutex_lock (&queue->lock);
    if ((was_open = queue->open == mark))
      add_entry (queue, (Entry){ 0 }, TRUE);
    g_mutex_unlock (&queue->lock);
  }
  await_driver (queue, mark->number);
  return was_open;
}

cl_int
gst_cl_ticket_poll (const GstCLTicket *ticket)
{
  cl_int status = mark_poll (ticket->mark);
  cl_int refusal = g_atomic_int_get (&ticket->sender->status);

  return status == CL_COMPLETE && refusal != CL_SUCCESS &&
          ticket->number >= ticket->sender->refused
      ? refusal
      : status;
}

cl_event
gst_cl_ticket_get_event (const GstCLTicket *ticket)
{
  return ticket->mark->event;
}

void
gst_cl_ticket_clear (GstCLTicket *ticket)
{
  g_clear_pointer (&ticket->mark, mark_unref);
  g_clear_pointer (&ticket->sender, gst_cl_sender_unref);
}
