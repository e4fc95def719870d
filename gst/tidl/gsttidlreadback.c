/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidlreadback.h>

/* Results that are kept longer, as in a queue, are copied: each memory is
 * pinned on the host and has a twin on the device. */
#define MAX_LENT 8

struct _GstTidlReadbackPool {
  GstCLContext *context;
  gsize size;
  GAsyncQueue *idle; /* GstMemory */
  gint n_lent;
};

GstTidlReadbackPool *
gst_tidl_readback_pool_new (GstCLContext *context, gsize size)
{
  GstTidlReadbackPool *pool = g_atomic_rc_box_new0 (GstTidlReadbackPool);

  pool->context = gst_object_ref (context);
  pool->size = size;
  pool->idle = g_async_queue_new_full ((GDestroyNotify) gst_memory_unref);
  return pool;
}

static void
clear_pool (gpointer data)
{
  GstTidlReadbackPool *pool = data;

  g_async_queue_unref (pool->idle);
  gst_object_unref (pool->context);
}

void
gst_tidl_readback_pool_unref (GstTidlReadbackPool *pool)
{
  g_atomic_rc_box_release_full (pool, clear_pool);
}

GstTidlReadback *
gst_tidl_readback_new (GstTidlReadbackPool *pool, GError **error)
{
  GstMemory *memory = g_async_queue_try_pop (pool->idle);
  GstTidlReadback *readback;

  if (!memory)
    memory = gst_cl_memory_new (pool->context, pool->size, NULL, error);
  if (!memory)
    return NULL;

  readback = g_new0 (GstTidlReadback, 1);
  readback->memory = memory;
  readback->pool = g_atomic_rc_box_acquire (pool);
  g_atomic_int_inc (&pool->n_lent);
  return readback;
}

/* Only a memory that was read is used again: another may hold a failure. */
void
gst_tidl_readback_free (GstTidlReadback *readback)
{
  if (readback->map.data) {
    gst_memory_unmap (readback->memory, &readback->map);
    g_async_queue_push (readback->pool->idle, readback->memory);
  } else {
    gst_memory_unref (readback->memory);
  }
  g_atomic_int_add (&readback->pool->n_lent, -1);
  gst_tidl_readback_pool_unref (readback->pool);
  g_free (readback);
}

GBytes *
gst_tidl_readback_finish (GstTidlReadback *readback, GError **error)
{
  g_autoptr (GstTidlReadback) owned = readback;
  GstMapInfo map;

  /* The memory tells its queue's element the cause. */
  if (!gst_memory_map (owned->memory, &map, GST_MAP_READ)) {
    gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "The network's output could not be read back from the device");
    return NULL;
  }
  owned->map = map;
  if (g_atomic_int_get (&owned->pool->n_lent) > MAX_LENT)
    return g_bytes_new (map.data, map.size);
  return g_bytes_new_with_free_func (map.data, map.size,
      (GDestroyNotify) gst_tidl_readback_free, g_steal_pointer (&owned));
}
