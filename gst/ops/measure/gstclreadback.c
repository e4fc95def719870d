/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclreadback.h"

GstBufferPool *
gst_cl_readback_pool_new (GstCLContext *context, gsize size, GError **error)
{
  g_autoptr (GstBufferPool) pool = gst_buffer_pool_new ();
  g_autoptr (GstAllocator) allocator = gst_cl_allocator_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, NULL, size, 0, 0);
  gst_buffer_pool_config_set_allocator (config, allocator, NULL);
  if (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE))
    return g_steal_pointer (&pool);
  gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
      "There is no room for results of %" G_GSIZE_FORMAT " bytes.", size);
  return NULL;
}

void
gst_cl_readback_pool_free (GstBufferPool *pool)
{
  gst_buffer_pool_set_active (pool, FALSE);
  gst_object_unref (pool);
}

GstBuffer *
gst_cl_readback_acquire (GstBufferPool *pool, GError **error)
{
  GstBuffer *buffer = NULL;

  if (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL) != GST_FLOW_OK) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The OpenCL device has no room for a frame's results. Ask for fewer.");
  }
  return buffer;
}

gboolean
gst_cl_readback_start (GstBuffer *buffer, GstCLQueue *queue, GError **error)
{
  if (!gst_cl_queue_submit (queue, error))
    return FALSE;
  gst_cl_memory_prefetch (gst_buffer_peek_memory (buffer, 0));
  return TRUE;
}

gboolean
gst_cl_readback_map (GstBuffer *buffer, GstMapInfo *map, GError **error)
{
  /* The memory posts the driver's own words on its queue's element. */
  return gst_buffer_map (buffer, map, GST_MAP_READ) ||
      gst_cl_fail (error, GST_CL_ERROR_DRIVER,
          "A frame's results could not be read back from the OpenCL device.");
}
