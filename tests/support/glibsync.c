/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shows ThreadSanitizer the order that GLib and GStreamer make with futexes and
 * atomics, which it cannot see in libraries that were built without it. Each
 * function stands in for the library's own, and calls it. */
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) \
  ({ \
    static gpointer address; \
    if (!g_atomic_pointer_get (&address)) \
      g_atomic_pointer_set (&address, dlsym (RTLD_NEXT, #name)); \
    (__typeof__ (name) *) g_atomic_pointer_get (&address); \
  })

void
g_mutex_lock (GMutex *mutex)
{
  REAL (g_mutex_lock) (mutex);
  __tsan_acquire (mutex);
}

gboolean
g_mutex_trylock (GMutex *mutex)
{
  gboolean locked = REAL (g_mutex_trylock) (mutex);

  if (locked)
    __tsan_acquire (mutex);
  return locked;
}

void
g_mutex_unlock (GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_mutex_unlock) (mutex);
}

void
g_cond_wait (GCond *cond, GMutex *mutex)
{
  __tsan_release (mutex);
  REAL (g_cond_wait) (cond, mutex);
  __tsan_acquire (mutex);
}

gboolean
g_cond_wait_until (GCond *cond, GMutex *mutex, gint64 end_time)
{
  __tsan_release (mutex);
  gboolean signalled = REAL (g_cond_wait_until) (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return signalled;
}

gboolean (g_once_init_enter) (volatile void *location)
{
  gboolean is_first = REAL (g_once_init_enter) (location);

  __tsan_acquire ((gpointer) location);
  return is_first;
}

void (g_once_init_leave) (volatile void *location, gsize result)
{
  __tsan_release ((gpointer) location);
  REAL (g_once_init_leave) (location, result);
}

void
g_async_queue_push (GAsyncQueue *queue, gpointer item)
{
  __tsan_release (queue);
  REAL (g_async_queue_push) (queue, item);
}

gpointer
g_async_queue_pop (GAsyncQueue *queue)
{
  gpointer item = REAL (g_async_queue_pop) (queue);

  __tsan_acquire (queue);
  return item;
}

/* Whoever drops the last reference comes after all who dropped one. */
#define WRAP_UNREF(name, type) \
  void name (type object) \
  { \
    __tsan_release (object); \
    __tsan_acquire (object); \
    REAL (name) (object); \
  }

WRAP_UNREF (g_object_unref, gpointer)
WRAP_UNREF (gst_mini_object_unref, GstMiniObject *)
WRAP_UNREF (g_atomic_rc_box_release, gpointer)

void
g_atomic_rc_box_release_full (gpointer box, GDestroyNotify clear)
{
  __tsan_release (box);
  __tsan_acquire (box);
  REAL (g_atomic_rc_box_release_full) (box, clear);
}

/* A pool's buffer comes after its earlier users. */
GstFlowReturn
gst_buffer_pool_acquire_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  GstFlowReturn flow =
      REAL (gst_buffer_pool_acquire_buffer) (pool, buffer, params);

  if (flow == GST_FLOW_OK)
    __tsan_acquire (*buffer);
  return flow;
}

/* Takes the place of a pool's user data. */
typedef struct {
  GFunc function;
  gpointer data;
  /* Only their addresses count. */
  gchar pushed, finished;
} Pool;

static void
run_task (gpointer task, gpointer data)
{
  Pool *pool = data;

  __tsan_acquire (&pool->pushed);
  pool->function (task, pool->data);
  __tsan_release (&pool->finished);
}

GThreadPool *
g_thread_pool_new (GFunc function, gpointer data, gint max_threads,
    gboolean exclusive, GError **error)
{
  Pool *pool = g_memdup2 (&(Pool){ function, data }, sizeof (Pool));

  return REAL (g_thread_pool_new) (
      run_task, pool, max_threads, exclusive, error);
}

gboolean
g_thread_pool_push (GThreadPool *threads, gpointer task, GError **error)
{
  __tsan_release (&((Pool *) threads->user_data)->pushed);
  return REAL (g_thread_pool_push) (threads, task, error);
}

void
g_thread_pool_free (GThreadPool *threads, gboolean immediate, gboolean wait)
{
  Pool *pool = threads->user_data;

  REAL (g_thread_pool_free) (threads, immediate, wait);
  if (wait) {
    __tsan_acquire (&pool->finished);
    g_free (pool);
  }
}
