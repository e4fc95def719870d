/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/ops/readback/gstclreadback.h>

typedef struct {
  GstBuffer *buffer;
  GstMapInfo map;
} Mapping;

GstCLReadbacks *
gst_cl_readbacks_new (GstCLContext *context, gsize size, GError **error)
{
  g_autoptr (GstBufferPool) pool = NULL;
  GstStructure *config;

  if (!gst_cl_context_check_size (context, size, "A frame's result", error))
    return NULL;
  pool = gst_cl_buffer_pool_new (context);
  config = gst_buffer_pool_get_config (pool);
  gst_buffer_pool_config_set_params (config, NULL, size, 0, 0);
  if (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE))
    return g_steal_pointer (&pool);
  gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
      "No pool could be made for the %" G_GSIZE_FORMAT " bytes of a "
      "frame's result.",
      size);
  return NULL;
}

void
gst_cl_readbacks_free (GstCLReadbacks *readbacks)
{
  gst_buffer_pool_set_active (readbacks, FALSE);
  gst_object_unref (readbacks);
}

GstBuffer *
gst_cl_readback_acquire (GstCLReadbacks *readbacks, GError **error)
{
  GstBuffer *buffer = NULL;

  if (gst_buffer_pool_acquire_buffer (readbacks, &buffer, NULL) != GST_FLOW_OK)
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "There is no memory for a frame's result. Use fewer streams or "
        "another device.");
  return buffer;
}

gboolean
gst_cl_readback_start (GstBuffer *readback, GstCLQueue *queue, GError **error)
{
  if (!gst_cl_queue_submit (queue, error))
    return FALSE;
  gst_cl_memory_prefetch (gst_buffer_peek_memory (readback, 0));
  return TRUE;
}

static void
free_mapping (gpointer data)
{
  Mapping *mapping = data;

  gst_buffer_unmap (mapping->buffer, &mapping->map);
  gst_buffer_unref (mapping->buffer);
  g_free (mapping);
}

GBytes *
gst_cl_readback_await (GstBuffer *readback, GError **error)
{
  Mapping mapping = { readback };

  /* The memory tells its queue's element the cause. */
  if (!gst_buffer_map (readback, &mapping.map, GST_MAP_READ)) {
    gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "A frame's result could not be read back from the device");
    return NULL;
  }
  gst_buffer_ref (readback);
  return g_bytes_new_with_free_func (mapping.map.data, mapping.map.size,
      free_mapping, g_memdup2 (&mapping, sizeof (mapping)));
}
