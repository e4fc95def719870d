/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Brings buffers to the device by the first of the ways[] that works. */
#include "gstclimporter-private.h"

#include "gstclbufferpool-private.h"
#include "gstclcopy-private.h"
#include "gstclcuda-private.h"
#include "gstcldmabuf-private.h"
#include "gstclqueue-private.h"
#include <gst/cl/format/gstcldrm-private.h>
#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_MEMORY)

struct _GstCLImporter {
  GstCLChannel *channel;
  GstCLFrameInfo info;
  GstBufferPool *staging;
  GstBufferPool *cuda_copies;
  /* Each of these has a bit for each way. */
  guint refused;
  guint logged;
};

GstCLImporter *
gst_cl_importer_new (GstCLQueue *queue, const GstCLFrameInfo *info)
{
  GstCLImporter *importer = g_new0 (GstCLImporter, 1);

  importer->channel = queue->channel;
  importer->info = *info;
  return importer;
}

static void
close_pool (GstBufferPool *pool)
{
  gst_buffer_pool_set_active (pool, FALSE);
  gst_object_unref (pool);
}

void
gst_cl_importer_free (GstCLImporter *importer)
{
  g_clear_pointer (&importer->staging, close_pool);
  g_clear_pointer (&importer->cuda_copies, close_pool);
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
  GstCLContext *context = importer->channel->context;
  g_autoptr (GstBuffer) staged = NULL;
  GstCLPlacement placement;
  GstMapInfo from, to;

  if (!gst_cl_placement_init (&placement, info, buffer, error))
    return NULL;

  if (!importer->staging)
    importer->staging =
        gst_cl_buffer_pool_new_backed (context, info->size, NULL);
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

  importer->channel->counters->bytes_staged += info->size;
  gst_buffer_copy_into (staged, buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  return g_steal_pointer (&staged);
}

static GstBuffer *
use_as_it_is (GstCLImporter *importer, GstBuffer *buffer, GstCLFrame *frame,
    GError **error)
{
  return gst_cl_frame_init (
             frame, &importer->info, buffer, importer->channel->context)
      ? gst_buffer_ref (buffer)
      : NULL;
}

static GstBuffer *
copy_from_cuda (GstCLImporter *importer, GstBuffer *buffer, GstCLFrame *frame,
    GError **error)
{
  if (!gst_cl_buffer_is_cuda (buffer))
    return NULL;

  GstBuffer *copy = gst_cl_cuda_copy (&importer->cuda_copies, importer->channel,
      &importer->info, buffer, error);
  if (copy)
    gst_cl_frame_init (
        frame, &importer->info, copy, importer->channel->context);
  return copy;
}

/* Returns a buffer of wraps that kernels can address, or NULL. @backing is NULL
 * for wraps of the mapped bytes. */
static GstBuffer *
wrap_memories (GstCLImporter *importer, GstBuffer *buffer,
    const GstCLBacking *backing, GstCLFrame *frame)
{
  GstCLContext *context = importer->channel->context;
  g_autoptr (GstBuffer) wrapped = gst_buffer_new ();

  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);

    if (gst_cl_memory_get_context (memory) == context)
      gst_memory_ref (memory);
    else if (backing)
      memory = gst_cl_wrap_new_backed (context, backing, buffer, memory);
    else if (!(memory = gst_cl_wrap_new (context, buffer, memory)))
      return NULL;
    gst_buffer_append_memory (wrapped, memory);
  }

  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  if (meta) {
    gst_buffer_add_video_meta_full (wrapped, meta->flags, meta->format,
        meta->width, meta->height, meta->n_planes, meta->offset, meta->stride);
  }
  gst_buffer_copy_into (wrapped, buffer, GST_BUFFER_COPY_FLAGS, 0, -1);
  return gst_cl_frame_init (frame, &importer->info, wrapped, context)
      ? g_steal_pointer (&wrapped)
      : NULL;
}

static GstBuffer *
import_dmabuf (GstCLImporter *importer, GstBuffer *buffer, GstCLFrame *frame,
    GError **error)
{
  g_autoptr (GstBuffer) wrapped = gst_cl_buffer_is_dmabuf (buffer)
      ? wrap_memories (importer, buffer, &gst_cl_dmabuf_backing, frame)
      : NULL;

  return wrapped && gst_cl_importer_upload (importer, frame, error)
      ? g_steal_pointer (&wrapped)
      : NULL;
}

static GstBuffer *
wrap_with_flags (GstCLImporter *importer, GstBuffer *buffer, cl_mem_flags flags,
    GstCLFrame *frame, GError **error)
{
  if (gst_cl_context_has_trait (
          importer->channel->context, GST_CL_TRAIT_DISCRETE))
    return NULL;

  g_autoptr (GstBuffer) wrapped = wrap_memories (importer, buffer, NULL, frame);
  gboolean ok = wrapped != NULL;
  for (guint p = 0; ok && p < importer->info.n_planes; p++)
    ok = gst_cl_wrap_attach (frame->planes[p].memory, flags, error);
  return ok ? g_steal_pointer (&wrapped) : NULL;
}

static GstBuffer *
wrap (GstCLImporter *importer, GstBuffer *buffer, GstCLFrame *frame,
    GError **error)
{
  return wrap_with_flags (importer, buffer, 0, frame, error);
}

/* Intel's driver takes read-only pages only with this flag. It is not the first
 * choice, because an application could not read the cl_mem of such a frame. */
static GstBuffer *
wrap_read_only_pages (GstCLImporter *importer, GstBuffer *buffer,
    GstCLFrame *frame, GError **error)
{
  return wrap_with_flags (
      importer, buffer, CL_MEM_HOST_NO_ACCESS, frame, error);
}

static GstBuffer *
stage (GstCLImporter *importer, GstBuffer *buffer, GstCLFrame *frame,
    GError **error)
{
  GstBuffer *staged = gst_cl_importer_stage (importer, buffer, error);

  if (staged)
    gst_cl_frame_init (
        frame, &importer->info, staged, importer->channel->context);
  return staged;
}

/* The ways in, the cheapest first.
 *
 * A way returns NULL and no error if it does not apply to the buffer. An error
 * means that the driver refuses the way, which is then left alone until the
 * caps change. The last way always applies, and its error is the element's. */
static const struct {
  const gchar *name;
  GstBuffer *(*import) (GstCLImporter *importer, GstBuffer *buffer,
      GstCLFrame *frame, GError **error);
} ways[] = {
  { "OpenCL memory, used as it is", use_as_it_is },
  { "CUDA memory, copied on the device", copy_from_cuda },
  { "DMABuf import, with no copy", import_dmabuf },
  { "wrap, with no copy", wrap },
  { "wrap of read-only pages, with no copy", wrap_read_only_pages },
  { "staged copy on the host", stage },
};

static void
log_way (
    GstCLImporter *importer, GstDebugLevel level, guint way, GstBuffer *buffer)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&importer->channel->owner);
  GstAllocator *allocator = gst_buffer_n_memory (buffer) > 0
      ? gst_buffer_peek_memory (buffer, 0)->allocator
      : NULL;
  gboolean uploads = ways[way].import != copy_from_cuda &&
      ways[way].import != import_dmabuf &&
      gst_cl_context_has_trait (
          importer->channel->context, GST_CL_TRAIT_DISCRETE);

  GST_CAT_LEVEL_LOG (GST_CAT_DEFAULT, level, owner,
      "way in for %s %ux%u in %s: %s%s", importer->info.format,
      importer->info.width, importer->info.height,
      allocator ? allocator->mem_type : "no memory", ways[way].name,
      uploads ? "; what the host wrote is uploaded from pinned memory" : "");
}

static void
give_up (GstCLImporter *importer, guint way, const GError *refusal)
{
  g_autoptr (GstElement) owner = g_weak_ref_get (&importer->channel->owner);

  GST_INFO_OBJECT (owner, "giving up the way in \"%s\": %s", ways[way].name,
      refusal->message);
  importer->refused |= 1 << way;
}

GstBuffer *
gst_cl_importer_import (GstCLImporter *importer, GstBuffer *buffer,
    GstCLFrame *frame, GError **error)
{
  const guint last = G_N_ELEMENTS (ways) - 1;
  GstBuffer *imported = NULL;
  guint way;

  for (way = 0; way < last; way++) {
    g_autoptr (GError) refusal = NULL;

    if (!(importer->refused & 1 << way) &&
        (imported = ways[way].import (importer, buffer, frame, &refusal)))
      break;
    if (refusal)
      give_up (importer, way, refusal);
  }
  if (!imported &&
      !(imported = ways[last].import (importer, buffer, frame, error)))
    return NULL;

  /* Each way is logged once, and each further buffer only at level 6. */
  GstDebugLevel level =
      importer->logged & 1 << way ? GST_LEVEL_LOG : GST_LEVEL_INFO;
  importer->logged |= 1 << way;
  if (G_UNLIKELY (level <= gst_debug_category_get_threshold (GST_CAT_DEFAULT)))
    log_way (importer, level, way, buffer);
  return imported;
}

GstBuffer *
gst_cl_importer_admit (
    GstCLImporter *importer, GstBuffer *buffer, GError **error)
{
  GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  GstCLFrame frame;

  /* The output's caps name the ordinary format, and its meta must agree. */
  if (meta && importer->info.kind == GST_CL_VIDEO &&
      gst_cl_is_drm_format (meta->format)) {
    buffer = gst_buffer_make_writable (buffer);
    gst_buffer_get_video_meta (buffer)->format =
        GST_VIDEO_INFO_FORMAT (&importer->info.video);
  }
  if (!gst_cl_buffer_is_cuda (buffer))
    return buffer;

  GstBuffer *imported =
      gst_cl_importer_import (importer, buffer, &frame, error);
  if (imported)
    gst_cl_buffer_copy_metadata (imported, buffer);
  gst_buffer_unref (buffer);
  return imported;
}

gboolean
gst_cl_importer_upload (
    GstCLImporter *importer, const GstCLFrame *frame, GError **error)
{
  for (guint p = 0; p < importer->info.n_planes; p++) {
    if (!gst_cl_memory_update_device (
            frame->planes[p].memory, importer->channel, error))
      return FALSE;
  }
  return TRUE;
}
