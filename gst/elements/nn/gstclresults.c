/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclresults.h"

#include <math.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define N_MAP_CLASSES 256

void
gst_cl_results_register_meta (void)
{
  /* GstCLFilter registers it. */
}

static const GstTidlResult *
get_result (const GstCLResults *results, guint index)
{
  return &g_array_index (results->ranked, GstTidlResult, index);
}

static const GstTidlTensor *
get_map_shape (const GstCLResults *results)
{
  return gst_tidl_graph_get_tensor (
      results->graph, results->graph->last_layer->outputs[0]);
}

static gint
to_pixel (gdouble fraction, gdouble view_start, gdouble view_end, guint length)
{
  gdouble position = view_start + fraction * (view_end - view_start);

  return (gint) lround (CLAMP (position, 0, 1) * length);
}

/* In the input's pixels, and cut to its edges. */
static GstVideoRectangle
to_rectangle (const GstCLResults *results, GstTidlBox box)
{
  GstTidlBox view = results->view;
  gint left = to_pixel (box.left, view.left, view.right, results->width);
  gint top = to_pixel (box.top, view.top, view.bottom, results->height);
  gint right = to_pixel (box.right, view.left, view.right, results->width);
  gint bottom = to_pixel (box.bottom, view.top, view.bottom, results->height);

  return (GstVideoRectangle){ left, top, MAX (right - left, 0),
    MAX (bottom - top, 0) };
}

static GstStructure *
describe (const GstCLResults *results, const GstTidlResult *result)
{
  static const gchar *const names[] = {
    [GST_TIDL_TASK_CLASSIFICATION] = GST_CL_PARAM_CLASSIFICATION,
    [GST_TIDL_TASK_DETECTION] = GST_CL_PARAM_DETECTION,
    [GST_TIDL_TASK_SEGMENTATION] = GST_CL_PARAM_SEGMENTATION,
  };
  g_autofree gchar *label =
      gst_tidl_labels_dup_name (results->labels, result->class_id);

  return gst_structure_new (names[gst_tidl_results_get_task (results->graph)],
      "class-id", G_TYPE_INT, result->class_id, "label", G_TYPE_STRING, label,
      "score", G_TYPE_DOUBLE, result->score, NULL);
}

GstStructure *
gst_cl_results_to_message (const GstCLResults *results, GstClockTime timestamp,
    GstClockTime running_time)
{
  GstStructure *message = gst_structure_new ("tidl", "timestamp", G_TYPE_UINT64,
      timestamp, "running-time", G_TYPE_UINT64, running_time, NULL);
  GValue array = G_VALUE_INIT;

  g_value_init (&array, GST_TYPE_ARRAY);
  for (guint i = 0; i < results->ranked->len; i++) {
    GstStructure *fields = describe (results, get_result (results, i));
    GstVideoRectangle box =
        to_rectangle (results, get_result (results, i)->box);
    GValue item = G_VALUE_INIT;

    if (gst_structure_has_name (fields, GST_CL_PARAM_DETECTION))
      gst_structure_set (fields, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y,
          "width", G_TYPE_INT, box.w, "height", G_TYPE_INT, box.h, NULL);
    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), fields);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_take_value (message, "results", &array);
  return message;
}

static void
attach_region (const GstCLResults *results, guint index, GstBuffer *buffer)
{
  const GstTidlResult *result = get_result (results, index);
  GstStructure *fields = describe (results, result);
  GstVideoRectangle box = to_rectangle (results, result->box);
  GstVideoRegionOfInterestMeta *region =
      gst_buffer_add_video_region_of_interest_meta (buffer,
          gst_structure_get_string (fields, "label"), box.x, box.y, box.w,
          box.h);

  gst_structure_set (fields, "color", G_TYPE_UINT,
      gst_tidl_labels_get_color (results->labels, result->class_id), NULL);
  region->id = (gint) index;
  gst_video_region_of_interest_meta_add_param (region, fields);
}

static void
attach_class_map (const GstCLResults *results, GstBuffer *buffer)
{
  GstCustomMeta *meta =
      gst_buffer_add_custom_meta (buffer, GST_CL_CLASS_MAP_META);
  guint32 colors[N_MAP_CLASSES];
  g_autoptr (GBytes) palette = NULL;

  for (guint i = 0; i < N_MAP_CLASSES; i++)
    colors[i] = gst_tidl_labels_get_color (results->labels, i);
  palette = g_bytes_new (colors, sizeof (colors));
  gst_structure_set (gst_custom_meta_get_structure (meta), "classes",
      G_TYPE_BYTES, results->output, "colors", G_TYPE_BYTES, palette, "width",
      G_TYPE_INT, get_map_shape (results)->width, "height", G_TYPE_INT,
      get_map_shape (results)->height, "left", G_TYPE_DOUBLE,
      (gdouble) results->view.left, "top", G_TYPE_DOUBLE,
      (gdouble) results->view.top, "right", G_TYPE_DOUBLE,
      (gdouble) results->view.right, "bottom", G_TYPE_DOUBLE,
      (gdouble) results->view.bottom, NULL);
}

#ifdef HAVE_GST_ANALYTICS
#if GST_CHECK_VERSION(1, 26, 0)
static void
add_analytics_mask (const GstCLResults *results, GstAnalyticsRelationMeta *meta)
{
  const GstTidlTensor *shape = get_map_shape (results);
  GstBuffer *mask = gst_buffer_new_wrapped_bytes (results->output);
  GstVideoRectangle view = to_rectangle (results, (GstTidlBox){ 0, 0, 1, 1 });
  gsize offsets[GST_VIDEO_MAX_PLANES] = { 0 };
  gint strides[GST_VIDEO_MAX_PLANES] = { shape->width };
  gint n_classes = gst_tidl_graph_get_tensor (
      results->graph, results->graph->last_layer->inputs[0])
                       ->channels;
  guint class_ids[N_MAP_CLASSES];
  GstAnalyticsSegmentationMtd segmentation;

  for (gint i = 0; i < n_classes; i++)
    class_ids[i] = i;
  gst_buffer_add_video_meta_full (mask, GST_VIDEO_FRAME_FLAG_NONE,
      GST_VIDEO_FORMAT_GRAY8, shape->width, shape->height, 1, offsets, strides);
  gst_analytics_relation_meta_add_segmentation_mtd (meta, mask,
      GST_SEGMENTATION_TYPE_SEMANTIC, n_classes, class_ids, view.x, view.y,
      view.w, view.h, &segmentation);
}
#endif

static void
attach_analytics (
    const GstCLResults *results, GstTidlTask task, GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  guint count = results->ranked->len;
  g_autofree GQuark *labels = g_new (GQuark, count);
  g_autofree gfloat *scores = g_new (gfloat, count);
  GstAnalyticsMtd added;

  if (!meta)
    meta = gst_buffer_add_analytics_relation_meta (buffer);

  for (guint i = 0; i < count; i++) {
    const GstTidlResult *result = get_result (results, i);
    g_autofree gchar *label =
        gst_tidl_labels_dup_name (results->labels, result->class_id);
    GstVideoRectangle box = to_rectangle (results, result->box);

    labels[i] = g_quark_from_string (label);
    scores[i] = (gfloat) result->score;
    if (task == GST_TIDL_TASK_DETECTION)
      gst_analytics_relation_meta_add_od_mtd (
          meta, labels[i], box.x, box.y, box.w, box.h, scores[i], &added);
  }
  if (task != GST_TIDL_TASK_DETECTION && count > 0)
    gst_analytics_relation_meta_add_cls_mtd (
        meta, count, scores, labels, &added);
#if GST_CHECK_VERSION(1, 26, 0)
  if (task == GST_TIDL_TASK_SEGMENTATION)
    add_analytics_mask (results, meta);
#endif
}
#endif

void
gst_cl_results_attach (const GstCLResults *results, GstBuffer *buffer)
{
  GstTidlTask task = gst_tidl_results_get_task (results->graph);

  if (task == GST_TIDL_TASK_SEGMENTATION)
    attach_class_map (results, buffer);
  for (guint i = 0; i < results->ranked->len; i++)
    attach_region (results, i, buffer);
#ifdef HAVE_GST_ANALYTICS
  if (task != GST_TIDL_TASK_NONE)
    attach_analytics (results, task, buffer);
#endif
}
