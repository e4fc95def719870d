/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclanalytics-private.h"

#include <gst/analytics/analytics.h>

/* The meta has a byte for each pair of its items. It copies them all whenever
 * it grows, which it does by its first size. */
#define MAX_OBJECTS 4096
#define LEAST_ROOM 64
#define BYTES_PER_ITEM 64

/* A new meta gets room for @n_items. */
static GstAnalyticsRelationMeta *
ensure_meta (GstBuffer *buffer, gsize n_items)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  gsize order = MAX (n_items, LEAST_ROOM);
  GstAnalyticsRelationMetaInitParams room = { order, order * BYTES_PER_ITEM };

  return meta ? meta
              : gst_buffer_add_analytics_relation_meta_full (buffer, &room);
}

guint
gst_cl_analytics_reserve (GstBuffer *buffer, guint n_objects)
{
  n_objects = MIN (n_objects, MAX_OBJECTS);
  if (n_objects > 0)
    ensure_meta (buffer, n_objects);
  return n_objects;
}

void
gst_cl_analytics_add_object (
    GstBuffer *buffer, GQuark label, gfloat score, GstVideoRectangle box)
{
  GstAnalyticsMtd added;

  gst_analytics_relation_meta_add_od_mtd (ensure_meta (buffer, 1), label, box.x,
      box.y, box.w, box.h, score, &added);
}

void
gst_cl_analytics_add_classes (
    GstBuffer *buffer, GQuark *labels, gfloat *scores, guint count)
{
  GstAnalyticsMtd added;

  gst_analytics_relation_meta_add_cls_mtd (
      ensure_meta (buffer, 1), count, scores, labels, &added);
}

void
gst_cl_analytics_add_mask (GstBuffer *buffer, GBytes *classes, gint width,
    gint height, gsize n_classes, GstVideoRectangle place)
{
#if GST_CHECK_VERSION(1, 26, 0)
  GstBuffer *mask = gst_buffer_new_wrapped_bytes (classes);
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gint strides[GST_VIDEO_MAX_PLANES] = { width };
  guint class_ids[G_MAXUINT8 + 1];
  GstAnalyticsSegmentationMtd added;

  n_classes = MIN (n_classes, G_N_ELEMENTS (class_ids));
  for (guint i = 0; i < n_classes; i++)
    class_ids[i] = i;
  gst_buffer_add_video_meta_full (mask, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_FORMAT_GRAY8, width, height, 1, offsets, strides);
  gst_analytics_relation_meta_add_segmentation_mtd (ensure_meta (buffer, 1),
      mask, GST_SEGMENTATION_TYPE_SEMANTIC, n_classes, class_ids, place.x,
      place.y, place.w, place.h, &added);
#endif
}

gboolean
gst_cl_meta_is_analytics (const GstMeta *meta)
{
  return meta->info->api == GST_ANALYTICS_RELATION_META_API_TYPE;
}

static gboolean
move_object (GstAnalyticsMtd *object, GstAnalyticsRelationMeta *to,
    const GstCLGeometry *geometry, GstAnalyticsMtd *moved)
{
  GstVideoRectangle box;
  gfloat score;

  return gst_analytics_od_mtd_get_location (
             object, &box.x, &box.y, &box.w, &box.h, &score) &&
      gst_cl_geometry_move_box (geometry, &box) &&
      gst_analytics_relation_meta_add_od_mtd (to,
          gst_analytics_od_mtd_get_obj_type (object), box.x, box.y, box.w,
          box.h, score, moved);
}

static gboolean
copy_classes (GstAnalyticsMtd *classes, GstAnalyticsRelationMeta *to,
    GstAnalyticsMtd *copy)
{
  gsize count = gst_analytics_cls_mtd_get_length (classes);
  g_autofree GQuark *labels = g_new (GQuark, count);
  g_autofree gfloat *scores = g_new (gfloat, count);

  for (gsize i = 0; i < count; i++) {
    labels[i] = gst_analytics_cls_mtd_get_quark (classes, i);
    scores[i] = gst_analytics_cls_mtd_get_level (classes, i);
  }
  return count > 0 &&
      gst_analytics_relation_meta_add_cls_mtd (to, count, scores, labels, copy);
}

static gboolean
copy_track (
    GstAnalyticsMtd *track, GstAnalyticsRelationMeta *to, GstAnalyticsMtd *copy)
{
  GstClockTime first_seen, last_seen;
  gboolean lost;
  guint64 id;

  return gst_analytics_tracking_mtd_get_info (
             track, &id, &first_seen, &last_seen, &lost) &&
      gst_analytics_relation_meta_add_tracking_mtd (to, id, first_seen, copy) &&
      gst_analytics_tracking_mtd_update_last_seen (copy, last_seen) &&
      (!lost || gst_analytics_tracking_mtd_set_lost (copy));
}

/* Objects, classes and tracks carry over, with their relations. Masks come back
 * with their class maps. */
void
gst_cl_analytics_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry)
{
  GstAnalyticsRelationMeta *from = (gpointer) meta;
  GstAnalyticsRelationMeta *to =
      ensure_meta (output, gst_analytics_relation_get_length (from));
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (guint[2]));
  GstAnalyticsMtd old, moved;
  gpointer state = NULL;

  while (gst_analytics_relation_meta_iterate (
      from, &state, GST_ANALYTICS_MTD_TYPE_ANY, &old)) {
    GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type (&old);

    if ((type == gst_analytics_od_mtd_get_mtd_type () &&
            move_object (&old, to, geometry, &moved)) ||
        (type == gst_analytics_cls_mtd_get_mtd_type () &&
            copy_classes (&old, to, &moved)) ||
        (type == gst_analytics_tracking_mtd_get_mtd_type () &&
            copy_track (&old, to, &moved)))
      g_array_append_vals (ids, (guint[]){ old.id, moved.id }, 1);
  }

  const guint (*pairs)[2] = (gpointer) ids->data;
  for (guint a = 0; a < ids->len; a++) {
    for (guint b = 0; b < ids->len; b++) {
      GstAnalyticsRelTypes relation = gst_analytics_relation_meta_get_relation (
          from, pairs[a][0], pairs[b][0]);

      if (relation != GST_ANALYTICS_REL_TYPE_NONE) {
        gst_analytics_relation_meta_set_relation (
            to, relation, pairs[a][1], pairs[b][1]);
      }
    }
  }
}
