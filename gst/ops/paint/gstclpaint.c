/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/ops/paint/gstclpaint.h>

#include <string.h>

#include "kernels/paint.cl.h"

#define N_COLORS 3
#define ALPHA N_COLORS /* the component after the colours */
#define GROUP_SIZE 32
#define COPY_RUN 16
/* BT.601, for grey video and for video that names no matrix. */
#define DEFAULT_KR 0.299
#define DEFAULT_KB 0.114

struct _GstCLPaint {
  GstCLKernel *paint, *copy;
  /* Each component from red, green, blue and 1. */
  cl_float4 mixes[N_COLORS];
  gfloat opaque; /* the greatest alpha */
  /* The palette and the indices of each stamp of a frame. It only grows. */
  GstMemory *atlas;
};

static void
clear_stamp (gpointer data)
{
  GstCLStamp *stamp = data;

  g_bytes_unref (stamp->indices);
  g_bytes_unref (stamp->palette);
}

GArray *
gst_cl_stamps_new (void)
{
  GArray *stamps = g_array_new (FALSE, FALSE, sizeof (GstCLStamp));

  g_array_set_clear_func (stamps, clear_stamp);
  return stamps;
}

void
gst_cl_paint_free (GstCLPaint *paint)
{
  g_clear_pointer (&paint->paint, gst_cl_kernel_free);
  g_clear_pointer (&paint->copy, gst_cl_kernel_free);
  g_clear_pointer (&paint->atlas, gst_memory_unref);
  g_free (paint);
}

static void
fill_mixes (cl_float4 *mixes, const GstCLFrameInfo *video)
{
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
  gboolean is_rgb = video->n_components >= N_COLORS && !video->is_yuv;
  gdouble kr, kb;

  gst_video_color_range_offsets (
      video->video.colorimetry.range, video->video.finfo, offsets, scales);
  if (!video->is_yuv ||
      !gst_video_color_matrix_get_Kr_Kb (
          video->video.colorimetry.matrix, &kr, &kb)) {
    kr = DEFAULT_KR;
    kb = DEFAULT_KB;
  }

  const gdouble kg = 1 - kr - kb;
  const gdouble to_yuv[N_COLORS][N_COLORS] = {
    { kr, kg, kb },
    { -kr / (2 - 2 * kb), -kg / (2 - 2 * kb), 0.5 },
    { 0.5, -kg / (2 - 2 * kr), -kb / (2 - 2 * kr) },
  };

  for (guint c = 0; c < MIN (video->n_components, N_COLORS); c++) {
    for (guint color = 0; color < N_COLORS; color++)
      mixes[c].s[color] = (gfloat) ((is_rgb ? c == color : to_yuv[c][color]) *
          scales[c] / G_MAXUINT8);
    mixes[c].s[N_COLORS] = (gfloat) offsets[c];
  }
}

GstCLPaint *
gst_cl_paint_new (
    GstCLContext *context, const GstCLFrameInfo *video, GError **error)
{
  g_autoptr (GstCLPaint) paint = g_new0 (GstCLPaint, 1);
  g_autoptr (GString) source = g_string_new (NULL);

  fill_mixes (paint->mixes, video);
  paint->opaque = (gfloat) ((1 << video->video.finfo->depth[ALPHA]) - 1);
  gst_cl_source_define (source, "COPY_RUN", COPY_RUN);
  gst_cl_source_add_sample (source, "frame", &video->sample, 1, FALSE);
  g_string_append (source, paint_cl);
  paint->paint = gst_cl_kernel_new (context, source->str, "paint", error);
  if (!paint->paint)
    return NULL;
  paint->copy = gst_cl_kernel_new (context, source->str, "copy_plane", error);
  return paint->copy ? g_steal_pointer (&paint) : NULL;
}

static GstCLRange
get_range (GstCLKernel *kernel, gsize width, gsize height)
{
  return (GstCLRange){ .items = { width, height },
    .group = { MIN (GROUP_SIZE, gst_cl_kernel_get_max_group_size (kernel)) } };
}

static gboolean
copy_frame (GstCLPaint *paint, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, GError **error)
{
  for (guint p = 0; p < in->info->n_planes; p++) {
    const GstCLPlaneInfo *plane = &in->info->planes[p];
    gsize row_size = (gsize) plane->row_samples * in->info->sample.size;
    GstCLRange range = get_range (
        paint->copy, (row_size + COPY_RUN - 1) / COPY_RUN, plane->height);
    GstCLArg args[] = { GST_CL_ARGS_IN_PLANE (&in->planes[p]),
      GST_CL_ARGS_OUT_PLANE (&out->planes[p]), GST_CL_ARG_INT (row_size) };

    if (!gst_cl_queue_launch (
            queue, paint->copy, &range, args, G_N_ELEMENTS (args), error))
      return FALSE;
  }
  return TRUE;
}

static gsize
get_packed_size (const GstCLStamp *stamp)
{
  return GST_ROUND_UP_4 (
      g_bytes_get_size (stamp->palette) + g_bytes_get_size (stamp->indices));
}

static gboolean
reserve_atlas (GstCLPaint *paint, GstCLContext *context, const GArray *stamps,
    GError **error)
{
  guint64 size = 1;

  for (guint i = 0; i < stamps->len; i++)
    size += get_packed_size (&g_array_index (stamps, GstCLStamp, i));
  if (paint->atlas && paint->atlas->size >= size)
    return TRUE;
  if (size > GST_CL_MAX_FRAME_SIZE / 2)
    return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
        "The %u things to draw on one frame take %" G_GUINT64_FORMAT " bytes, "
        "and the limit is %d. Attach fewer.",
        stamps->len, size, GST_CL_MAX_FRAME_SIZE / 2);

  /* With room to spare, as labels change in length from frame to frame. */
  g_clear_pointer (&paint->atlas, gst_memory_unref);
  paint->atlas = gst_cl_memory_new (context, size + size / 2, NULL, error);
  return paint->atlas != NULL;
}

static gboolean
fill_atlas (GstCLPaint *paint, const GArray *stamps, GError **error)
{
  GstMapInfo map;
  guint8 *next;

  if (!gst_memory_map (paint->atlas, &map, GST_MAP_WRITE))
    return gst_cl_fail (error, GST_CL_ERROR_DRIVER,
        "The drawings could not be handed to the device.");

  next = map.data;
  for (guint i = 0; i < stamps->len; i++) {
    const GstCLStamp *stamp = &g_array_index (stamps, GstCLStamp, i);
    gsize palette_size = g_bytes_get_size (stamp->palette);

    memcpy (next, g_bytes_get_data (stamp->palette, NULL), palette_size);
    memcpy (next + palette_size, g_bytes_get_data (stamp->indices, NULL),
        g_bytes_get_size (stamp->indices));
    next += get_packed_size (stamp);
  }
  gst_memory_unmap (paint->atlas, &map);
  return TRUE;
}

/* Its width or height is 0 or less if nothing is left. */
static GstVideoRectangle
clip (GstVideoRectangle target, const GstCLFrameInfo *video)
{
  gint64 right = CLAMP ((gint64) target.x + target.w, 0, (gint64) video->width);
  gint64 bottom =
      CLAMP ((gint64) target.y + target.h, 0, (gint64) video->height);
  gint left = MAX (target.x, 0), top = MAX (target.y, 0);

  return (GstVideoRectangle){ left, top, (gint) (right - left),
    (gint) (bottom - top) };
}

static gboolean
paint_stamp (GstCLPaint *paint, GstCLQueue *queue, const GstCLFrame *frame,
    const GstCLStamp *stamp, gsize offset, GError **error)
{
  GstVideoRectangle visible = clip (stamp->target, frame->info);
  gsize palette_size = g_bytes_get_size (stamp->palette);
  GstCLPlane image = { paint->atlas, (cl_int) (offset + palette_size),
    stamp->stride };
  cl_int2 image_size = { { stamp->width, stamp->height } };
  GstCLPlane planes[ALPHA + 1];
  cl_int4 layouts[ALPHA + 1];

  if (visible.w <= 0 || visible.h <= 0)
    return TRUE;
  for (guint i = 0; i <= ALPHA; i++)
    planes[i] = gst_cl_frame_get_component (
        frame, i < frame->info->n_components ? i : 0, &layouts[i]);

#define INOUT_PLANE(plane) \
  GST_CL_ARG_INOUT ((plane).memory), GST_CL_ARG_VALUE ((plane).offset), \
      GST_CL_ARG_VALUE ((plane).stride)
  GstCLArg args[] = { INOUT_PLANE (planes[0]), INOUT_PLANE (planes[1]),
    INOUT_PLANE (planes[2]), INOUT_PLANE (planes[ALPHA]),
    GST_CL_ARG_VALUE (layouts[0]), GST_CL_ARG_VALUE (layouts[1]),
    GST_CL_ARG_VALUE (layouts[2]), GST_CL_ARG_VALUE (layouts[ALPHA]),
    GST_CL_ARG_VALUE (paint->opaque), GST_CL_ARG_VALUE (paint->mixes[0]),
    GST_CL_ARG_VALUE (paint->mixes[1]), GST_CL_ARG_VALUE (paint->mixes[2]),
    GST_CL_ARG_INT (frame->info->n_components), GST_CL_ARG_VALUE (visible),
    GST_CL_ARG_VALUE (stamp->target), GST_CL_ARGS_IN_PLANE (&image),
    GST_CL_ARG_VALUE (image_size), GST_CL_ARG_INT (offset),
    GST_CL_ARG_INT (palette_size / sizeof (guint32)) };
  GstCLRange range = get_range (paint->paint, visible.w, visible.h);

  return gst_cl_queue_launch (
      queue, paint->paint, &range, args, G_N_ELEMENTS (args), error);
}

gboolean
gst_cl_paint_run (GstCLPaint *paint, GstCLQueue *queue, const GstCLFrame *in,
    const GstCLFrame *out, const GArray *stamps, GError **error)
{
  gsize offset = 0;

  if (!reserve_atlas (paint, gst_cl_queue_get_context (queue), stamps, error) ||
      !fill_atlas (paint, stamps, error) ||
      (in->buffer != out->buffer && !copy_frame (paint, queue, in, out, error)))
    return FALSE;

  for (guint i = 0; i < stamps->len; i++) {
    const GstCLStamp *stamp = &g_array_index (stamps, GstCLStamp, i);

    if (!paint_stamp (paint, queue, out, stamp, offset, error))
      return FALSE;
    offset += get_packed_size (stamp);
  }
  return TRUE;
}
