/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstCLFilter's metas, messages and navigation events. */
#include "gstclfilter-private.h"

#include <gst/cl/results/gstclmove-private.h>

GstCLGeometry
gst_cl_filter_describe_geometry (
    GstCLFilter *self, guint index, const GstCLFrameInfo *in)
{
  GstCLFilterClass *klass = GST_CL_FILTER_GET_CLASS (self);
  const GstCLFrameInfo *out = &self->out_info;
  GstCLGeometry geometry;

  gst_cl_geometry_init (
      &geometry, in->width, in->height, out->width, out->height);
  /* A tensor of another size may be anything, such as a network's scores. */
  if (index > 0 ||
      ((in->kind == GST_CL_TENSOR || out->kind == GST_CL_TENSOR) &&
          (in->width != out->width || in->height != out->height)))
    geometry.source = (GstVideoRectangle){ 0 };
  if (klass->describe_geometry)
    klass->describe_geometry (self, index, &geometry);
  return geometry;
}

void
gst_cl_filter_update_geometry (GstCLFilter *self)
{
  GstCLGeometry geometry =
      gst_cl_filter_describe_geometry (self, 0, &self->in_info);

  GST_OBJECT_LOCK (self);
  G_GNUC_UNUSED g_autoptr (GBytes) old_data = self->priv->geometry.data;
  self->priv->geometry = geometry;
  GST_OBJECT_UNLOCK (self);
}

void
gst_cl_filter_post_results (
    GstCLFilter *filter, GstBuffer *frame, GstStructure *results)
{
  const GstSegment *segment = &GST_BASE_TRANSFORM (filter)->segment;
  GstClockTime pts = GST_BUFFER_PTS (frame);

  gst_structure_set (results, "timestamp", G_TYPE_UINT64, pts, "running-time",
      G_TYPE_UINT64,
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, pts)
          : GST_CLOCK_TIME_NONE,
      NULL);
  gst_cl_poster_post (&filter->priv->poster, GST_ELEMENT (filter),
      gst_message_new_element (GST_OBJECT (filter), results));
}

static gboolean
transform_meta (
    GstBaseTransform *trans, GstBuffer *output, GstMeta *meta, GstBuffer *input)
{
  GstCLFilter *self = GST_CL_FILTER (trans);
  const gchar *const *tags = gst_meta_api_type_get_tags (meta->info->api);

  if (tags && g_strv_contains (tags, GST_META_TAG_VIDEO_COLORSPACE_STR) &&
      !g_str_equal (self->in_info.format, self->out_info.format))
    return FALSE;
  return gst_cl_meta_move (meta, input, output, &self->priv->geometry);
}

static gboolean
src_event (GstBaseTransform *trans, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION) {
    GST_OBJECT_LOCK (trans);
    event =
        gst_cl_navigation_move (event, &GST_CL_FILTER (trans)->priv->geometry);
    GST_OBJECT_UNLOCK (trans);
  }
  return gst_cl_filter_base_class->src_event (trans, event);
}

void
gst_cl_filter_init_results (GstCLFilterClass *klass)
{
  gst_cl_results_register_metas ();
  GST_BASE_TRANSFORM_CLASS (klass)->transform_meta = transform_meta;
  GST_BASE_TRANSFORM_CLASS (klass)->src_event = src_event;
}
