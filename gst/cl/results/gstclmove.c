/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one place that decides what becomes of a meta or a navigation event. */
#include "gstclmove-private.h"

#include "gstclanalytics-private.h"
#include "gstclclassmap-private.h"
#include "gstclresult-private.h"

#include <gst/cl/gstcldebug.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_RESULTS)

typedef struct {
  gboolean (*matches) (const GstMeta *meta);
  void (*move) (
      GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry);
} Mover;

static const Mover movers[] = {
  { gst_cl_meta_is_region, gst_cl_region_move },
  { gst_cl_meta_is_region_keeper, gst_cl_region_keeper_move },
  { gst_cl_meta_is_class_map, gst_cl_class_map_move },
#ifdef HAVE_GST_ANALYTICS
  { gst_cl_meta_is_analytics, gst_cl_analytics_move },
#endif
};

void
gst_cl_results_register_metas (void)
{
  gst_cl_class_map_register_meta ();
  gst_cl_region_keeper_register_meta ();
}

static gboolean
move_result (GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry)
{
  for (guint i = 0; i < G_N_ELEMENTS (movers); i++) {
    if (movers[i].matches (meta)) {
      movers[i].move (meta, output, geometry);
      return TRUE;
    }
  }
  return FALSE;
}

void
gst_cl_results_move (
    GstBuffer *input, GstBuffer *output, const GstCLGeometry *geometry)
{
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (input, &state)))
    move_result (meta, output, geometry);
}

static gboolean
has_tag (const GstMeta *meta, const gchar *tag)
{
  return gst_meta_api_type_has_tag (
      meta->info->api, g_quark_from_static_string (tag));
}

gboolean
gst_cl_meta_move (GstMeta *meta, GstBuffer *input, GstBuffer *output,
    const GstCLGeometry *geometry)
{
  gboolean only_scales = gst_cl_geometry_only_scales (geometry);
  gboolean has_size = has_tag (meta, GST_META_TAG_VIDEO_SIZE_STR);

  if (only_scales && geometry->in_width == geometry->out_width &&
      geometry->in_height == geometry->out_height)
    return TRUE;
  if (move_result (meta, output, geometry))
    return FALSE;
  if (!has_size &&
      (only_scales || !has_tag (meta, GST_META_TAG_VIDEO_ORIENTATION_STR)))
    return TRUE;

  /* Scaling is all that a foreign meta can be asked to follow. */
  GstVideoInfo in = { .width = (gint) geometry->in_width,
    .height = (gint) geometry->in_height };
  GstVideoInfo out = { .width = (gint) geometry->out_width,
    .height = (gint) geometry->out_height };
  if (!only_scales || !meta->info->transform_func ||
      !meta->info->transform_func (output, meta, input,
          gst_video_meta_transform_scale_get_quark (),
          &(GstVideoMetaTransform){ &in, &out }))
    GST_LOG ("%s cannot follow the picture", g_type_name (meta->info->api));
  return FALSE;
}

GstEvent *
gst_cl_navigation_move (GstEvent *event, const GstCLGeometry *geometry)
{
  gdouble x, y;

  if (gst_navigation_event_get_coordinates (event, &x, &y) &&
      gst_cl_geometry_to_input (geometry, &x, &y)) {
    event = gst_event_make_writable (event);
    gst_navigation_event_set_coordinates (event, x, y);
  }
  return event;
}
