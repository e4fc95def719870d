/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclframe-private.h"

#include <gst/cl/format/gstcldrm-private.h>
#include <gst/cl/gstclerror.h>
#include "gstclmemory-private.h"

static gssize
row_bytes (const GstCLFrameInfo *info, guint plane)
{
  return (gssize) info->planes[plane].row_samples * info->sample.size;
}

/* Bytes from the first row to the last; negative for a picture upside down. */
static gssize
span (const GstCLFrameInfo *info, guint plane, gssize stride)
{
  return ((gssize) info->planes[plane].height * info->planes[plane].layers -
             1) *
      stride;
}

static gsize
unpadded_size (const GstCLFrameInfo *info)
{
  gsize size = 0;

  for (guint p = 0; p < info->n_planes; p++)
    size += span (info, p, row_bytes (info, p)) + row_bytes (info, p);
  return size;
}

static gboolean
place_by_meta (GstCLPlacement *placement, const GstCLFrameInfo *info,
    const GstVideoMeta *meta, gsize size, GError **error)
{
  if ((info->kind == GST_CL_VIDEO &&
          meta->format != GST_VIDEO_INFO_FORMAT (&info->video) &&
          !gst_cl_is_drm_format (meta->format)) ||
      meta->width < info->width || meta->height < info->height) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A buffer's video meta describes another format or a smaller picture "
        "(%ux%u) than its caps (%s %ux%u). Correct the source's caps.",
        meta->width, meta->height, info->format, info->width, info->height);
  }

  for (guint p = 0; p < info->n_planes; p++) {
    gssize offset = (gssize) MIN (meta->offset[p], size);
    gssize stride = meta->stride[p];
    gssize last_row = offset + span (info, p, stride);

    if ((last_row != offset && ABS (stride) < row_bytes (info, p)) ||
        (stride == 0 && info->planes[p].height > 1) || last_row < 0 ||
        MAX (offset, last_row) + row_bytes (info, p) > (gssize) size) {
      return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
          "A buffer of %" G_GSIZE_FORMAT " bytes is too short for plane %u of "
          "%s %ux%u at offset %" G_GSIZE_FORMAT " with stride %d, as its video "
          "meta has it. Correct the source's meta or caps.",
          size, p, info->format, info->width, info->height, meta->offset[p],
          meta->stride[p]);
    }
    placement->is_default &=
        offset == placement->offsets[p] && stride == placement->strides[p];
    placement->offsets[p] = offset;
    placement->strides[p] = stride;
  }
  return TRUE;
}

gboolean
gst_cl_placement_init (GstCLPlacement *placement, const GstCLFrameInfo *info,
    GstBuffer *buffer, GError **error)
{
  gboolean is_tensor = info->kind == GST_CL_TENSOR;
  const GstVideoMeta *meta =
      is_tensor ? NULL : gst_buffer_get_video_meta (buffer);
  gsize size = gst_buffer_get_size (buffer);

  placement->is_default = size >= info->size;
  for (guint p = 0; p < info->n_planes; p++) {
    placement->offsets[p] = info->planes[p].offset;
    placement->strides[p] = info->planes[p].stride;
  }
  if (meta)
    return place_by_meta (placement, info, meta, size, error);
  if (is_tensor ? size == info->size : size >= info->size)
    return TRUE;

  g_autofree gchar *text = gst_cl_frame_info_to_string (info);
  if (size < info->size && size == unpadded_size (info)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A buffer of %" G_GSIZE_FORMAT " bytes holds %s with no padding, but "
        "GStreamer pads rows, mostly to a multiple of 4 bytes: a stride of %u, "
        "and %" G_GSIZE_FORMAT
        " bytes in all. Pad the rows, or give the stride "
        "of %" G_GSSIZE_FORMAT " in a GstVideoMeta or in rawvideoparse's "
        "plane-strides.",
        size, text, info->planes[0].stride, info->size, row_bytes (info, 0));
  }
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "A buffer of %" G_GSIZE_FORMAT " bytes is too %s for its caps: %s takes "
      "%" G_GSIZE_FORMAT ". Correct the caps, or make the source give one "
      "whole frame in each buffer.",
      size, size < info->size ? "short" : "long", text, info->size);
}

static gboolean
is_interlaced (const GstCLFrameInfo *info, GstBuffer *buffer)
{
  GstVideoInterlaceMode mode = info->video.interlace_mode;

  return mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
      (mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
          GST_BUFFER_FLAG_IS_SET (buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED));
}

gboolean
gst_cl_frame_init (GstCLFrame *frame, const GstCLFrameInfo *info,
    GstBuffer *buffer, GstCLContext *context)
{
  GstCLPlacement placement;

  *frame = (GstCLFrame){ info, buffer };
  frame->interlaced = is_interlaced (info, buffer);
  if (!gst_cl_placement_init (&placement, info, buffer, NULL))
    return FALSE;

  for (guint p = 0; p < info->n_planes; p++) {
    gssize stride = placement.strides[p];
    guint index, n_memories;
    gsize skip;

    if (stride <= 0 ||
        !gst_buffer_find_memory (buffer, placement.offsets[p],
            span (info, p, stride) + row_bytes (info, p), &index, &n_memories,
            &skip) ||
        n_memories != 1)
      return FALSE;

    GstMemory *memory = gst_buffer_peek_memory (buffer, index);
    if (gst_cl_memory_get_context (memory) != context ||
        memory->maxsize >
            MIN (GST_CL_MAX_FRAME_SIZE,
                gst_cl_context_get_device (context)->max_allocation))
      return FALSE;

    gsize offset = memory->offset + skip;
    guintptr base = gst_cl_memory_root (memory)->address;
    if (((base + offset) | stride) % info->sample.size != 0)
      return FALSE;
    frame->planes[p] = (GstCLPlane){ memory, (cl_int) offset, (cl_int) stride };
  }
  return TRUE;
}

GstCLPlane
gst_cl_frame_get_component (
    const GstCLFrame *frame, guint component, cl_int4 *layout)
{
  const GstCLComponentInfo *place = &frame->info->components[component];
  guint sample_size = frame->info->sample.size;
  GstCLPlane plane = frame->planes[place->plane];

  plane.offset += (cl_int) (place->first * sample_size);
  *layout = (cl_int4){ { (cl_int) (place->step * sample_size),
      (cl_int) place->w_sub, (cl_int) place->h_sub } };
  return plane;
}

guint
gst_cl_plane_get_alignment (const GstCLPlane *plane)
{
  guintptr base = gst_cl_memory_root (plane->memory)->address;

  return (guint) base | plane->offset | plane->stride;
}
