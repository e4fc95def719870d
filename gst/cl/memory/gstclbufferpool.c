/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclbufferpool-private.h"

#include "gstclmemory-private.h"

/* A pool grows while downstream holds many buffers. When they come back it
 * keeps this much, or this many if that is more, beyond which they are freed.
 */
#define MAX_IDLE_BYTES (64 << 20)
#define MAX_IDLE_BUFFERS 8

struct _GstCLBufferPool {
  GstVideoBufferPool parent;
  GstAllocator *allocator;
  /* GstVideoBufferPool's class for raw video, else GstBufferPool's. */
  GstBufferPoolClass *delegate;
  /* If set, this makes each buffer's memory in place of the allocator. */
  GstCLMemoryMaker make;
  GstCLContext *context; /* @allocator holds it. */
  gsize size;
  gint max_idle;
  /* Atomic: the buffers that exist, and those of them that are out. */
  gint n_allocated;
  gint n_acquired;
};

G_DEFINE_TYPE (GstCLBufferPool, gst_cl_buffer_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static gboolean
gst_cl_buffer_pool_set_config (GstBufferPool *pool, GstStructure *config)
{
  GstCLBufferPool *self = GST_CL_BUFFER_POOL (pool);
  GstAllocationParams params;
  GstCaps *caps = NULL;
  guint size = 0, min = 0;

  gst_allocation_params_init (&params);
  gst_buffer_pool_config_get_params (config, &caps, &size, &min, NULL);
  self->max_idle =
      (gint) MAX (MAX_IDLE_BYTES / MAX (size, 1), MAX (min, MAX_IDLE_BUFFERS));
  gst_buffer_pool_config_get_allocator (config, NULL, &params);
  gst_buffer_pool_config_set_allocator (config, self->allocator, &params);

  gboolean is_video = caps && gst_caps_get_size (caps) > 0 &&
      gst_structure_has_name (gst_caps_get_structure (caps, 0), "video/x-raw");
  self->delegate = g_type_class_peek (
      is_video ? GST_TYPE_VIDEO_BUFFER_POOL : GST_TYPE_BUFFER_POOL);
  return self->delegate->set_config (pool, config);
}

static GstFlowReturn
gst_cl_buffer_pool_alloc_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  GstCLBufferPool *self = (GstCLBufferPool *) pool;
  GstFlowReturn flow = GST_FLOW_OK;

  if (self->make) {
    *buffer = gst_buffer_new ();
    gst_buffer_append_memory (*buffer, self->make (self->context, self->size));
  } else {
    flow = self->delegate->alloc_buffer (pool, buffer, params);
  }
  if (flow == GST_FLOW_OK)
    g_atomic_int_inc (&self->n_allocated);
  return flow;
}

static void
gst_cl_buffer_pool_free_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  g_atomic_int_add (&((GstCLBufferPool *) pool)->n_allocated, -1);
  GST_BUFFER_POOL_CLASS (gst_cl_buffer_pool_parent_class)
      ->free_buffer (pool, buffer);
}

static GstFlowReturn
gst_cl_buffer_pool_acquire_buffer (
    GstBufferPool *pool, GstBuffer **buffer, GstBufferPoolAcquireParams *params)
{
  GstFlowReturn flow = GST_BUFFER_POOL_CLASS (gst_cl_buffer_pool_parent_class)
                           ->acquire_buffer (pool, buffer, params);

  if (flow == GST_FLOW_OK)
    g_atomic_int_inc (&((GstCLBufferPool *) pool)->n_acquired);
  return flow;
}

static void
gst_cl_buffer_pool_reset_buffer (GstBufferPool *pool, GstBuffer *buffer)
{
  GstCLBufferPool *self = (GstCLBufferPool *) pool;
  gint n_idle = g_atomic_int_get (&self->n_allocated) -
      g_atomic_int_add (&self->n_acquired, -1);

  GST_BUFFER_POOL_CLASS (gst_cl_buffer_pool_parent_class)
      ->reset_buffer (pool, buffer);

  /* The parent class frees a buffer that has this flag. */
  if (n_idle >= self->max_idle)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_TAG_MEMORY);

  /* Memory that is still in use elsewhere keeps its content. */
  if (!GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_TAG_MEMORY) &&
      gst_cl_memory_is_exclusive (gst_buffer_peek_memory (buffer, 0)))
    gst_cl_memory_discard (gst_buffer_peek_memory (buffer, 0));
}

static void
gst_cl_buffer_pool_finalize (GObject *object)
{
  gst_clear_object (&GST_CL_BUFFER_POOL (object)->allocator);
  G_OBJECT_CLASS (gst_cl_buffer_pool_parent_class)->finalize (object);
}

static void
gst_cl_buffer_pool_class_init (GstCLBufferPoolClass *klass)
{
  GstBufferPoolClass *pool_class = GST_BUFFER_POOL_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = gst_cl_buffer_pool_finalize;
  pool_class->set_config = gst_cl_buffer_pool_set_config;
  pool_class->alloc_buffer = gst_cl_buffer_pool_alloc_buffer;
  pool_class->free_buffer = gst_cl_buffer_pool_free_buffer;
  pool_class->acquire_buffer = gst_cl_buffer_pool_acquire_buffer;
  pool_class->reset_buffer = gst_cl_buffer_pool_reset_buffer;
}

static void
gst_cl_buffer_pool_init (GstCLBufferPool *self)
{
}

GstBufferPool *
gst_cl_buffer_pool_new (GstCLContext *context)
{
  GstCLBufferPool *self = g_object_new (GST_TYPE_CL_BUFFER_POOL, NULL);

  self->allocator = gst_cl_allocator_new (context);
  return gst_object_ref_sink (self);
}

guint
gst_cl_buffer_pool_depth (GstCLContext *context)
{
  /* One frame is filled or read by the host, one crosses the bus and one is
   * with a kernel. With shared memory no minimum is set, so that the frame
   * that is still in the cache is used again. */
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_DISCRETE) ? 3 : 0;
}

GstBufferPool *
gst_cl_buffer_pool_new_configured (GstCLContext *context, GstCaps *caps,
    gsize size, guint min, gboolean with_video_meta)
{
  GstBufferPool *pool = gst_cl_buffer_pool_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, size, min, 0);
  if (with_video_meta)
    gst_buffer_pool_config_add_option (
        config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  if (!gst_buffer_pool_set_config (pool, config))
    gst_clear_object (&pool);
  return pool;
}

GstBufferPool *
gst_cl_buffer_pool_new_backed (
    GstCLContext *context, gsize size, GstCLMemoryMaker make)
{
  GstBufferPool *pool = gst_cl_buffer_pool_new_configured (
      context, NULL, size, gst_cl_buffer_pool_depth (context), FALSE);
  GstCLBufferPool *self = GST_CL_BUFFER_POOL (pool);

  self->make = make;
  self->context = context;
  self->size = size;
  gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}
