/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclframe-private.h"

#include "gstclbufferpool-private.h"
#include "gstclcopy-private.h"
#include <gst/cl/gstclerror.h>
#include "gstclmemory-private.h"
#include "gstclqueue-private.h"

struct _GstCLImporter {
  GstCLQueue *queue;
  GstCLFrameInfo info;
  GstBufferPool *staging;
};

GstCLImporter *
gst_cl_importer_new (GstCLQueue *queue, const GstCLFrameInfo *info)
{
  GstCLImporter *importer = g_new0 (GstCLImporter, 1);

  importer->queue = queue;
  importer->info = *info;
  return importer;
}

void
gst_cl_importer_free (GstCLImporter *importer)
{
  if (importer->staging) {
    gst_buffer_pool_set_active (importer->staging, FALSE);
    gst_object_unref (importer->staging);
  }
  g_free (importer);
}

static void
copy_planes (const GstCLFrameInfo *info, const GstCLPlacement *placement,
    const guint8 *from, guint8 *to)
{
  if (placement->is_default) {
    gst_cl_copy_rows (to, 0, from, 0, info->size, 1);
    return;
  }
  for (guint p = 0; p < info->n_planes; p++) {
    const GstCLPlaneInfo *plane = &info->planes[p];

    gst_cl_copy_rows (to + plane->offset, plane->stride,
        from + placement->offsets[p], placement->strides[p],
        (gsize) plane->row_samples * info->sample.size, plane->height);
  }
}

GstBuffer *
gst_cl_importer_stage (
    GstCLImporter *importer, GstBuffer *buffer, GError **error)
{
  const GstCLFrameInfo *info = &importer->info;
  GstCLContext *context = importer->queue->context;
  g_autoptr (GstBuffer) staged = NULL;
  GstCLPlacement placement;
  GstMapInfo from, to;

  if (!gst_cl_placement_init (&placement, info, buffer, error))
    return NULL;

  if (!importer->staging) {
    importer->staging = gst_cl_buffer_pool_new_configured (
        context, NULL, info->size, gst_cl_buffer_pool_depth (context), FALSE);
    gst_buffer_pool_set_active (importer->staging, TRUE);
  }
  if (gst_buffer_pool_acquire_buffer (importer->staging, &staged, NULL) !=
          GST_FLOW_OK ||
      !gst_buffer_map (staged, &to, GST_MAP_WRITE)) {
    gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "There is no memory left for a copy of a frame of %" G_GSIZE_FORMAT
        " bytes. Use smaller frames or fewer streams.",
        info->size);
    return NULL;
  }

  gboolean readable = gst_buffer_map (buffer, &from, GST_MAP_READ);
  if (readable) {
    copy_planes (info, &placement, from.data, to.data);
    gst_buffer_unmap (buffer, &from);
  }
  gst_buffer_unmap (staged, &to);
  if (!readable) {
    gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "An input buffer cannot be read. The element that made it has failed, "
        "or its memory must be downloaded first.");
    return NULL;
  }

  importer->queue->counters->bytes_staged += info->size;
  gst_buffer_copy_into (staged, buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  return g_steal_pointer (&staged);
}

/* A buffer of OpenCL memory over the same bytes, or NULL. */
static GstBuffer *
borrow (GstCLContext *context, GstBuffer *buffer)
{
  g_autoptr (GstBuffer) borrowed = gst_buffer_new ();
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    memory = gst_cl_memory_get_context (memory) == context
        ? gst_memory_ref (memory)
        : gst_cl_memory_borrow (context, buffer, memory);
    if (!memory)
      return NULL;
    gst_buffer_append_memory (borrowed, memory);
  }
  if (meta) {
    gst_buffer_add_video_meta_full (borrowed, meta->flags, meta->format,
        meta->width, meta->height, meta->n_planes, meta->offset, meta->stride);
  }
  gst_buffer_copy_into (borrowed, buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  return g_steal_pointer (&borrowed);
}

GstBuffer *
gst_cl_importer_import (GstCLImporter *importer, GstBuffer *buffer,
    GstCLFrame *frame, GError **error)
{
  GstCLContext *context = importer->queue->context;

  if (gst_cl_frame_init (frame, &importer->info, buffer, context))
    return gst_buffer_ref (buffer);

  if (!gst_cl_context_has_trait (context, GST_CL_TRAIT_DISCRETE)) {
    g_autoptr (GstBuffer) borrowed = borrow (context, buffer);

    if (borrowed &&
        gst_cl_frame_init (frame, &importer->info, borrowed, context))
      return g_steal_pointer (&borrowed);
  }

  GstBuffer *staged = gst_cl_importer_stage (importer, buffer, error);
  if (staged)
    gst_cl_frame_init (frame, &importer->info, staged, context);
  return staged;
}
