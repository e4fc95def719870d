/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/run/gstnnbatch.h>

#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* One frame fills a CPU's cores, and several would overflow its cache. */
#define USUAL_SIZE_ON_CPU 1
#define MAX_SIZE 256
/* The heap of the largest engine has at most this size, and at most this share
 * of the device's memory. The smaller engines together take as much again. */
#define MAX_HEAP_SIZE (512 << 20)
#define DEVICE_SHARES 16
/* After a failure that may pass, no engine is made for this long. */
#define PAUSE_MICROSECONDS (10 * G_TIME_SPAN_SECOND)

typedef struct {
  gpointer engine;
  guint size;
} Engine;

typedef struct {
  GstNnShared shared;
  const GstNnEngineClass *klass;
  GstNnModel *model;
  gpointer recipe;

  GMutex lock;
  guint n_members;
  GQueue waiting; /* Entry, the oldest first */
  gboolean has_leader;
  /* Engines have powers of two for sizes, or a member's limit. This is indexed
   * by size. Only the leader uses or frees an engine. */
  gpointer engines[MAX_SIZE + 1];
  guint max_size; /* it falls when an engine is past a limit */
  GThread *maker;
  guint size_being_made; /* or 0 */
  gint64 next_order; /* the earliest time for one */
  gint is_ending;

  /* The last two batches, the older first. These belong to the leader. */
  GstNnOutcome *running[2];
} Pool;

struct _GstNnMember {
  Pool *pool;
  gpointer engine, stream;
  gboolean has_run;
  /* Whether its queue may hold launches that wait for their input. */
  gboolean may_be_blocked;
  guint n_waiting; /* under the pool's lock */
  /* Brings it a Notice. Members that woke on one condition would all need its
   * lock, and leave it one by one. */
  GAsyncQueue *mailbox;
};

typedef enum {
  NOTICE_LEAD = 1,
  NOTICE_DONE,
} Notice;

typedef struct {
  GList link;
  GstNnMember *member;
  GstNnRequest *request;
  guint limit;
  gboolean is_launched;
} Entry;

static void
clear_pool (gpointer data)
{
  Pool *pool = data;

  g_atomic_int_set (&pool->is_ending, TRUE);
  g_clear_pointer (&pool->maker, g_thread_join);
  for (gsize i = 0; i < G_N_ELEMENTS (pool->running); i++)
    g_clear_pointer (&pool->running[i], gst_nn_outcome_unref);
  for (guint size = 0; size <= MAX_SIZE; size++)
    g_clear_pointer (&pool->engines[size], pool->klass->free);
  gst_nn_shared_unref (pool->recipe);
  gst_nn_model_unref (pool->model);
  g_mutex_clear (&pool->lock);
}

static gpointer
make_pool (gpointer user_data, GError **error)
{
  const Pool *wanted = user_data;
  Pool *pool = gst_nn_shared_new (sizeof (Pool), clear_pool);
  const GstCLDeviceInfo *device =
      gst_cl_context_get_device (wanted->model->context);
  guint64 room = MIN (MAX_HEAP_SIZE, device->global_memory / DEVICE_SHARES);

  pool->klass = wanted->klass;
  pool->model = gst_nn_model_ref (wanted->model);
  pool->recipe = gst_nn_shared_ref (wanted->recipe);
  g_mutex_init (&pool->lock);
  for (pool->max_size = MAX_SIZE; pool->max_size > 1 &&
       pool->max_size * gst_nn_plan_get_heap_size (pool->model->plan) > room;)
    pool->max_size /= 2;
  return pool;
}

GstNnMember *
gst_nn_member_new (const GstNnEngineClass *klass, GstNnModel *model, guint form,
    gpointer recipe, gpointer engine, gpointer stream)
{
  g_autofree gchar *key = g_strdup_printf ("pool %p %u", model, form);
  Pool wanted = { .klass = klass, model, recipe };
  Pool *pool = NULL;

  /* A stop may cut the wait short, but a pool is made in no time. */
  while (!pool)
    pool = gst_nn_shared_obtain (key, make_pool, &wanted, NULL);
  g_mutex_lock (&pool->lock);
  pool->n_members++;
  g_mutex_unlock (&pool->lock);
  return g_memdup2 (
      &(GstNnMember){ pool, engine, stream, .mailbox = g_async_queue_new () },
      sizeof (GstNnMember));
}

void
gst_nn_member_free (GstNnMember *member)
{
  g_mutex_lock (&member->pool->lock);
  member->pool->n_members--;
  g_mutex_unlock (&member->pool->lock);
  gst_nn_shared_unref (member->pool);
  g_async_queue_unref (member->mailbox);
  g_free (member);
}

/* The size does not change while this thread runs. */
static gpointer
make_engine (gpointer data)
{
  Pool *pool = data;
  guint size = pool->size_being_made;
  g_autoptr (GError) error = NULL;
  GstCLQueue *queue = gst_cl_queue_new (pool->model->context, NULL, &error);
  gpointer engine =
      queue ? pool->klass->make (pool->recipe, size, queue, &error) : NULL;

  g_clear_pointer (&queue, gst_cl_queue_close);
  if (engine)
    GST_INFO ("batches of %u are ready", size);
  else
    GST_INFO ("there will be no batches of %u: %s", size, error->message);

  g_mutex_lock (&pool->lock);
  pool->engines[size] = engine;
  if (g_error_matches (error, GST_NN_ERROR, GST_NN_ERROR_UNSUPPORTED))
    pool->max_size = 1;
  else if (error &&
      (error->domain == GST_NN_ERROR ||
          g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_LIMIT)))
    pool->max_size = 1U << (g_bit_storage (size - 1) - 1);
  else if (error)
    pool->next_order = g_get_monotonic_time () + PAUSE_MICROSECONDS;
  pool->size_being_made = 0;
  g_mutex_unlock (&pool->lock);
  return NULL;
}

static gpointer
run_maker (gpointer pool)
{
  return gst_cl_build_until_stopped (
      make_engine, pool, &((Pool *) pool)->is_ending);
}

static void
order_engine (Pool *pool, guint size)
{
  if (pool->size_being_made || g_get_monotonic_time () < pool->next_order)
    return;
  g_clear_pointer (&pool->maker, g_thread_join);
  pool->size_being_made = size;
  pool->maker = g_thread_try_new ("opencl-batches", run_maker, pool, NULL);
  if (!pool->maker)
    pool->size_being_made = 0;
}

static gboolean
is_on_gpu (const Pool *pool)
{
  return gst_cl_context_has_trait (
      pool->model->context, GST_CL_TRAIT_GPU_SCHEDULE);
}

/* Returns the best engine that is ready for @count requests, and orders a
 * better one. Empty slots cost a GPU less than a further batch would. */
static Engine
choose_engine (Pool *pool, const GstNnMember *leader, guint count, guint limit)
{
  guint size = MIN (1U << g_bit_storage (count - 1), limit);

  if (count == 1)
    return (Engine){ leader->engine, 1 };
  if (size > count && !is_on_gpu (pool) && !pool->klass->is_elastic)
    size = 1U << (g_bit_storage (count) - 1);
  for (guint i = size; i <= (pool->klass->is_elastic ? MAX_SIZE : size); i++) {
    if (pool->engines[i])
      return (Engine){ pool->engines[i], i };
  }
  order_engine (pool, size);
  for (size = count; size > 1 && !pool->engines[size];)
    size--;
  return (Engine){ size > 1 ? pool->engines[size] : leader->engine, size };
}

/* Counts the oldest entries that may form a batch, and gives their limit. */
static guint
count_batch (const Pool *pool, guint *limit)
{
  guint count = 0;

  *limit = pool->max_size;
  for (GList *link = pool->waiting.head; link; link = link->next, count++) {
    guint own_limit = ((Entry *) link->data)->limit;

    if (count >= MIN (*limit, own_limit))
      break;
    *limit = MIN (*limit, own_limit);
  }
  return count;
}

static gboolean
launch (const Pool *pool, Engine engine, GstCLQueue *queue,
    const GstNnBatch *batch, GError **error)
{
  g_autoptr (GstBuffer) readback = NULL;
  g_autoptr (GstNnOutcome) outcome = NULL;

  if (!pool->klass->launch (engine.engine, queue, batch, &readback, error)) {
    /* No launch may stay behind that uses the frames of other members. */
    gst_cl_queue_submit (queue, NULL);
    return FALSE;
  }
  if (readback)
    outcome = gst_nn_outcome_new (g_steal_pointer (&readback), engine.size);
  for (guint i = 0; outcome && i < batch->count; i++) {
    batch->requests[i]->outcome = gst_nn_outcome_ref (outcome);
    batch->requests[i]->slot = i;
  }
  return TRUE;
}

static gboolean
launch_alone (GstNnMember *member, GstCLQueue *queue, GstNnRequest *request,
    GError **error)
{
  return launch (member->pool, (Engine){ member->engine, 1 }, queue,
      &(GstNnBatch){ &request, 1 }, error);
}

/* The member may leave, and free its mailbox, before the push has returned. */
static void
notify (GstNnMember *member, Notice notice)
{
  g_autoptr (GAsyncQueue) mailbox = g_async_queue_ref (member->mailbox);

  g_async_queue_push (mailbox, GINT_TO_POINTER (notice));
}

/* Launches the oldest entries, and passes the lead on. If a batch
 * fails, its requests stay unlaunched, so that each member tries alone and only
 * one that is at fault gets an error. */
static void
lead (GstNnMember *leader, GstCLQueue *queue, GError **error)
{
  Pool *pool = leader->pool;
  g_autoptr (GError) cause = NULL;
  GstNnRequest *requests[MAX_SIZE];
  Entry *entries[MAX_SIZE];
  guint count, limit;
  GstNnMember *done[MAX_SIZE], *next;
  guint n_done = 0;
  Engine engine;

  if (pool->running[0])
    gst_nn_outcome_await (pool->running[0], NULL);
  g_clear_pointer (&pool->running[0], gst_nn_outcome_unref);
  g_mutex_lock (&pool->lock);

  count = count_batch (pool, &limit);
  engine = choose_engine (pool, leader, count, limit);
  count = MIN (count, engine.size);
  for (guint i = 0; i < count; i++) {
    entries[i] = g_queue_pop_head_link (&pool->waiting)->data;
    requests[i] = entries[i]->request;
  }

  g_mutex_unlock (&pool->lock);
  GST_LOG ("launching a batch of %u in an engine for %u", count, engine.size);
  if (launch (pool, engine, queue, &(GstNnBatch){ requests, count, TRUE },
          &cause)) {
    pool->running[0] = pool->running[1];
    pool->running[1] = gst_nn_outcome_ref (requests[0]->outcome);
  } else if (engine.size > 1) {
    GST_WARNING ("a batch of %u has failed: %s", count, cause->message);
    pool->klass->free (engine.engine);
  }
  g_mutex_lock (&pool->lock);

  for (guint i = 0; i < count; i++) {
    entries[i]->is_launched = !cause;
    if (--entries[i]->member->n_waiting == 0)
      done[n_done++] = entries[i]->member;
  }
  if (cause && engine.size > 1)
    pool->engines[engine.size] = NULL;
  else if (cause && !*error)
    *error = g_steal_pointer (&cause);
  next =
      pool->waiting.head ? ((Entry *) pool->waiting.head->data)->member : NULL;
  pool->has_leader = next != NULL;
  g_mutex_unlock (&pool->lock);

  if (next)
    notify (next, NOTICE_LEAD);
  for (guint i = 0; i < n_done; i++)
    notify (done[i], NOTICE_DONE);
}

static gboolean
run_in_pool (GstNnMember *member, GstCLQueue *queue,
    GstNnRequest *const *requests, guint count, guint limit, GError **error)
{
  Pool *pool = member->pool;
  g_autofree Entry *entries = g_new (Entry, count);
  GError *cause = NULL;

  g_mutex_lock (&pool->lock);
  for (guint i = 0; i < count; i++) {
    entries[i] = (Entry){ { &entries[i] }, member, requests[i], limit };
    g_queue_push_tail_link (&pool->waiting, &entries[i].link);
  }
  member->n_waiting = count;
  if (!pool->has_leader)
    notify (member, NOTICE_LEAD);
  pool->has_leader = TRUE;
  g_mutex_unlock (&pool->lock);
  while (GPOINTER_TO_INT (g_async_queue_pop (member->mailbox)) == NOTICE_LEAD)
    lead (member, queue, &cause);

  for (guint i = 0; i < count && !cause; i++) {
    if (!entries[i].is_launched)
      launch_alone (member, queue, requests[i], &cause);
  }
  if (cause)
    g_propagate_error (error, cause);
  return cause == NULL;
}

/* A batch must never wait for one stream's upstream or downstream, nor fail by
 * them. So a member first waits until its frames are free to use. */
static gboolean
await_frames (GstNnMember *member, GstCLQueue *queue,
    const GstNnRequest *request, GError **error)
{
  GstBuffer *output = request->out ? request->out->buffer : NULL;

  if (member->may_be_blocked && !gst_cl_queue_finish (queue, error))
    return FALSE;
  member->may_be_blocked = FALSE;
  for (guint i = 0; i < request->in->info->n_planes; i++) {
    GstMemory *memory = request->in->planes[i].memory;

    if ((i == 0 || memory != request->in->planes[i - 1].memory) &&
        !gst_cl_queue_await (queue, memory, GST_MAP_READ, error))
      return FALSE;
  }
  for (guint i = 0; output && i < gst_buffer_n_memory (output); i++) {
    if (!gst_cl_queue_await (
            queue, gst_buffer_peek_memory (output, i), GST_MAP_WRITE, error))
      return FALSE;
  }
  return TRUE;
}

/* Nobody waits for a batch whose results stay on the device. */
static gboolean
adopt_output (GstCLQueue *queue, const GstNnRequest *request, GError **error)
{
  GstBuffer *output = request->out ? request->out->buffer : NULL;

  for (guint i = 0; output && i < gst_buffer_n_memory (output); i++) {
    if (!gst_cl_queue_adopt (queue, gst_buffer_peek_memory (output, i), error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_nn_member_run (GstNnMember *member, GstCLQueue *queue,
    GstNnRequest *const *requests, guint count, guint batch_size,
    GError **error)
{
  Pool *pool = member->pool;
  guint limit = batch_size ? batch_size
      : is_on_gpu (pool)   ? pool->klass->usual_size_on_gpu
                           : USUAL_SIZE_ON_CPU;
  gboolean has_company;

  if (count == 0)
    return TRUE;
  for (guint i = 0; i < count; i++)
    requests[i]->stream = member->stream;
  g_mutex_lock (&pool->lock);
  has_company =
      MIN (limit, pool->max_size) > 1 && (count > 1 || pool->n_members > 1);
  g_mutex_unlock (&pool->lock);

  /* A stream's first frame builds its kernels, which no other may wait for. */
  if (has_company && member->has_run && !gst_nn_is_profiled ())
    return await_frames (member, queue, requests[0], error) &&
        run_in_pool (member, queue, requests, count, limit, error) &&
        adopt_output (queue, requests[0], error);
  member->has_run = member->may_be_blocked = TRUE;
  for (guint i = 0; i < count; i++) {
    if (!launch_alone (member, queue, requests[i], error))
      return FALSE;
  }
  return TRUE;
}
