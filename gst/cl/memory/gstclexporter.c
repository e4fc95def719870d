/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclexporter-private.h"

#include "gstclcopy-private.h"
#include "gstcldmabuf-private.h"
#include "gstclqueue-private.h"
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_MEMORY)

struct _GstCLExporter {
  GstCLQueue *queue;
  GstCLFrameInfo info;
  GstBufferPool *pool;
  gboolean is_refused;
  gboolean has_logged;
};

static gboolean
fail_for_pool (GError **error)
{
  gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "Downstream asks for memory:DMABuf, but offers no working pool of it "
      "with each plane in one memory, and OpenCL cannot allocate one. Take "
      "memory:DMABuf out of the caps.");
  return FALSE;
}

GstCLExporter *
gst_cl_exporter_new (GstCLQueue *queue, const GstCLFrameInfo *info,
    GstQuery *query, GError **error)
{
  g_autoptr (GstBufferPool) pool = NULL;
  guint size = 0, min = 0, max = 0;
  GstCaps *caps;

  gst_query_parse_allocation (query, &caps, NULL);
  for (guint i = 0; !pool && i < gst_query_get_n_allocation_pools (query); i++)
    gst_query_parse_nth_allocation_pool (query, i, &pool, &size, &min, &max);
  if (pool && !gst_buffer_pool_is_active (pool)) {
    GstStructure *config = gst_buffer_pool_get_config (pool);

    gst_buffer_pool_config_set_params (config, caps, size, min, max);
    gst_buffer_pool_config_add_option (
        config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    /* A pool may answer with a configuration that suits it better. */
    if (!gst_buffer_pool_set_config (pool, config))
      gst_buffer_pool_set_config (pool, gst_buffer_pool_get_config (pool));
  }
  if (!pool || !gst_buffer_pool_set_active (pool, TRUE)) {
    fail_for_pool (error);
    return NULL;
  }

  GstCLExporter *exporter = g_new (GstCLExporter, 1);
  *exporter = (GstCLExporter){ queue, *info, g_steal_pointer (&pool) };
  return exporter;
}

void
gst_cl_exporter_free (GstCLExporter *exporter)
{
  gst_buffer_pool_set_active (exporter->pool, FALSE);
  gst_object_unref (exporter->pool);
  g_free (exporter);
}

/* Where a plane goes. */
typedef struct {
  GstMemory *memory;
  gsize offset; /* from the memory's first byte */
  gsize stride;
  gsize row_bytes;
  gsize rows;
} Target;

static gboolean
find_targets (const GstCLFrameInfo *info, GstBuffer *buffer, Target *targets,
    GError **error)
{
  GstCLPlacement placement;

  if (!gst_cl_buffer_is_dmabuf (buffer))
    return fail_for_pool (error);
  if (!gst_cl_placement_init (&placement, info, buffer, error))
    return FALSE;

  for (guint p = 0; p < info->n_planes; p++) {
    Target *target = &targets[p];
    guint index, n_memories;

    target->stride = placement.strides[p];
    target->row_bytes = (gsize) info->planes[p].row_samples * info->sample.size;
    target->rows = info->planes[p].height;
    if (placement.strides[p] <= 0 ||
        !gst_buffer_find_memory (buffer, placement.offsets[p],
            (target->rows - 1) * target->stride + target->row_bytes, &index,
            &n_memories, &target->offset) ||
        n_memories != 1)
      return fail_for_pool (error);
    target->memory = gst_buffer_peek_memory (buffer, index);
  }
  return TRUE;
}

static gboolean
copy_rectangle (GstCLChannel *channel, const GstCLPlane *from, cl_mem to,
    const Target *target, GError **error)
{
  cl_command_queue commands =
      gst_cl_channel_get_commands (channel, GST_CL_FOR_DOWNLOADS, error);
  cl_event event;

  if (!commands ||
      !gst_cl_check (clEnqueueCopyBufferRect (commands,
                         gst_cl_memory_root (from->memory)->device, to,
                         (gsize[3]){ from->offset },
                         (gsize[3]){ target->memory->offset + target->offset },
                         (gsize[3]){ target->row_bytes, target->rows, 1 },
                         from->stride, 0, target->stride, 0, 0, NULL, &event),
          "copy a frame into a DMABuf", error))
    return FALSE;

  g_autoptr (GstCLFence) fence = gst_cl_fence_start (
      gst_cl_fence_new (channel, commands, event, FALSE, NULL), error);
  return fence && gst_cl_fence_wait (fence, error);
}

/* The host waits for each command, so none is left that uses either memory. */
static gboolean
copy_plane_on_device (GstCLQueue *queue, const GstCLPlane *from,
    const Target *target, GError **error)
{
  GstCLChannel *channel = queue->channel;
  g_autoptr (GstCLExternal) external = gst_cl_dmabuf_import (
      channel->context, target->memory, GST_MAP_WRITE, error);
  g_autoptr (GstCLFence) acquired =
      external ? gst_cl_external_acquire (external, channel, error) : NULL;

  if (!acquired)
    return FALSE;

  gboolean ok = gst_cl_fence_wait (acquired, error) &&
      gst_cl_queue_await (queue, from->memory, GST_MAP_READ, error) &&
      copy_rectangle (
          channel, from, gst_cl_external_get_handle (external), target, error);
  return gst_cl_external_release (external, channel, ok ? error : NULL) && ok;
}

/* Returns FALSE if the frame is not on the device, or the driver refuses. */
static gboolean
copy_on_device (
    GstCLExporter *exporter, GstBuffer *buffer, const Target *targets)
{
  GstCLChannel *channel = exporter->queue->channel;
  g_autoptr (GError) refusal = NULL;
  GstCLFrame frame;

  if (exporter->is_refused ||
      !gst_cl_frame_init (&frame, &exporter->info, buffer, channel->context))
    return FALSE;
  for (guint p = 0; p < exporter->info.n_planes && !refusal; p++)
    copy_plane_on_device (
        exporter->queue, &frame.planes[p], &targets[p], &refusal);
  if (exporter->has_logged && !refusal)
    return TRUE;

  g_autoptr (GstElement) owner = g_weak_ref_get (&channel->owner);
  if (refusal)
    GST_INFO_OBJECT (
        owner, "way out to DMABuf: mapped copy, because: %s", refusal->message);
  else
    GST_INFO_OBJECT (owner, "way out to DMABuf: copy on the device");
  exporter->has_logged = TRUE;
  exporter->is_refused = refusal != NULL;
  return !refusal;
}

static gboolean
copy_on_host (GstCLExporter *exporter, GstBuffer *buffer, const Target *targets,
    GError **error)
{
  const GstCLFrameInfo *info = &exporter->info;
  GstCLPlacement placement;
  GstMapInfo from, to;

  if (!gst_cl_placement_init (&placement, info, buffer, error))
    return FALSE;

  gboolean is_mapped = gst_buffer_map (buffer, &from, GST_MAP_READ);
  gboolean ok = is_mapped;
  for (guint p = 0; ok && p < info->n_planes; p++) {
    const Target *target = &targets[p];

    if (!(ok = gst_memory_map (target->memory, &to, GST_MAP_WRITE)))
      break;
    gst_cl_copy_rows (to.data + target->offset, (gssize) target->stride,
        from.data + placement.offsets[p], placement.strides[p],
        target->row_bytes, target->rows);
    gst_memory_unmap (target->memory, &to);
  }
  if (is_mapped)
    gst_buffer_unmap (buffer, &from);
  exporter->queue->channel->counters->bytes_staged += ok ? info->size : 0;
  return ok ||
      gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          is_mapped ? "Downstream's DMABuf can be neither imported nor mapped. "
                      "Take memory:DMABuf out of the caps."
                    : "A frame cannot be read, because its making failed.");
}

GstFlowReturn
gst_cl_exporter_export (GstCLExporter *exporter, GstBuffer *buffer,
    GstBuffer **exported, GError **error)
{
  g_autoptr (GstBuffer) target = NULL;
  Target targets[GST_CL_MAX_PLANES] = { 0 };
  GstFlowReturn flow =
      gst_buffer_pool_acquire_buffer (exporter->pool, &target, NULL);

  if (flow == GST_FLOW_ERROR)
    fail_for_pool (error);
  if (flow != GST_FLOW_OK)
    return flow;
  if (!find_targets (&exporter->info, target, targets, error) ||
      !(copy_on_device (exporter, buffer, targets) ||
          copy_on_host (exporter, buffer, targets, error)))
    return GST_FLOW_ERROR;

  gst_cl_buffer_copy_metadata (target, buffer);
  *exported = g_steal_pointer (&target);
  return GST_FLOW_OK;
}
