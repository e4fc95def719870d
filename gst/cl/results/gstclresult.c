/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results as regions of interest, and as messages. */
#include "gstclresult-private.h"

#include "gstclanalytics-private.h"

#include <math.h>

#define KEEPER_META "GstCLRegionKeeperMeta"
#define DEFAULT_COLOR 0x3cb44b

static const gchar *const kind_names[] = {
  [GST_CL_RESULT_DETECTION] = "detection",
  [GST_CL_RESULT_CLASSIFICATION] = "classification",
  [GST_CL_RESULT_SEGMENTATION] = "segmentation",
};

static GstStructure *
describe (const GstCLResult *result)
{
  GstStructure *fields = result->extra ? gst_structure_copy (result->extra)
                                       : gst_structure_new_empty ("result");

  gst_structure_set_name (fields, kind_names[result->kind]);
  gst_structure_set (fields, "class-id", G_TYPE_INT, result->class_id, "label",
      G_TYPE_STRING, result->label, "score", G_TYPE_DOUBLE, result->score,
      NULL);
  return fields;
}

GstStructure *
gst_cl_results_to_structure (
    const gchar *name, const GstCLResult *results, guint count)
{
  GstStructure *message = gst_structure_new_empty (name);
  GValue array = G_VALUE_INIT;

  g_value_init (&array, GST_TYPE_ARRAY);
  for (guint i = 0; i < count; i++) {
    GstStructure *fields = describe (&results[i]);
    GstVideoRectangle box = results[i].box;
    GValue item = G_VALUE_INIT;

    if (results[i].kind == GST_CL_RESULT_DETECTION) {
      gst_structure_set (fields, "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y,
          "width", G_TYPE_INT, box.w, "height", G_TYPE_INT, box.h, NULL);
    }
    g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), fields);
    gst_value_array_append_and_take_value (&array, &item);
  }
  gst_structure_take_value (message, "results", &array);
  return message;
}

static GstVideoRegionOfInterestMeta *
next_region (GstBuffer *buffer, gpointer *state)
{
  return (gpointer) gst_buffer_iterate_meta_filtered (
      buffer, state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

/* Metas are transformed in order, and the keeper must follow the regions. */
static void
put_keeper_last (GstBuffer *buffer)
{
  gst_cl_region_keeper_register_meta ();

  GstCustomMeta *keeper = gst_buffer_get_custom_meta (buffer, KEEPER_META);
  if (keeper)
    gst_buffer_remove_meta (buffer, &keeper->meta);
  gst_buffer_add_custom_meta (buffer, KEEPER_META);
}

static void
add_parameter (GstVideoRegionOfInterestMeta *region, const GstCLResult *result)
{
  GstStructure *fields = describe (result);

  gst_structure_set (fields, "color", G_TYPE_UINT, result->color, NULL);
  gst_video_region_of_interest_meta_add_param (region, fields);
}

#ifdef HAVE_GST_ANALYTICS
static void
add_analytics (GstBuffer *buffer, const GstCLResult *results, guint count)
{
  g_autofree GQuark *labels = g_new (GQuark, count);
  g_autofree gfloat *scores = g_new (gfloat, count);
  guint n_classes = 0, room = gst_cl_analytics_reserve (buffer, count);

  for (guint i = 0; i < count; i++) {
    GQuark label = g_quark_from_string (results[i].label);

    if (results[i].kind != GST_CL_RESULT_DETECTION) {
      labels[n_classes] = label;
      scores[n_classes++] = (gfloat) results[i].score;
    } else if (i - n_classes < room) {
      gst_cl_analytics_add_object (
          buffer, label, (gfloat) results[i].score, results[i].box);
    }
  }
  if (n_classes > 0)
    gst_cl_analytics_add_classes (buffer, labels, scores, n_classes);
}
#endif

void
gst_cl_buffer_add_results (
    GstBuffer *buffer, const GstCLResult *results, guint count)
{
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;
  guint id = 0;

  while ((region = next_region (buffer, &state)))
    id = MAX (id, (guint) region->id + 1);
  for (guint i = 0; i < count; i++) {
    GstVideoRectangle box = results[i].box;

    region = gst_buffer_add_video_region_of_interest_meta (
        buffer, results[i].label, box.x, box.y, box.w, box.h);
    region->id = (gint) (id + i);
    add_parameter (region, &results[i]);
  }
  if (count > 0)
    put_keeper_last (buffer);
#ifdef HAVE_GST_ANALYTICS
  add_analytics (buffer, results, count);
#endif
}

void
gst_cl_buffer_add_result_to_region (GstBuffer *buffer,
    GstVideoRegionOfInterestMeta *region, const GstCLResult *result)
{
  /* A first parameter with the region's own label would tell its kind. */
  if (!region->params &&
      g_strcmp0 (g_quark_to_string (region->roi_type), result->label) == 0) {
    gst_video_region_of_interest_meta_add_param (
        region, gst_structure_new_empty (kind_names[GST_CL_RESULT_DETECTION]));
  }
  add_parameter (region, result);
  put_keeper_last (buffer);
}

/* Some elements store a box that starts outside the frame as negative numbers
 * in the unsigned fields. */
static GstVideoRectangle
cut_to_frame (
    const GstVideoRegionOfInterestMeta *region, guint width, guint height)
{
  gint64 x = (gint) region->x, y = (gint) region->y;
  gint left = (gint) CLAMP (x, 0, width), top = (gint) CLAMP (y, 0, height);

  return (GstVideoRectangle){ left, top,
    (gint) CLAMP (x + region->w, left, width) - left,
    (gint) CLAMP (y + region->h, top, height) - top };
}

void
gst_cl_result_from_region (GstCLResult *result,
    const GstVideoRegionOfInterestMeta *region, guint width, guint height)
{
  const gchar *label = g_quark_to_string (region->roi_type);
  const GstStructure *fields = region->params ? region->params->data : NULL;

  *result = (GstCLResult){ GST_CL_RESULT_DETECTION, 0, label ? label : "", -1,
    DEFAULT_COLOR, cut_to_frame (region, width, height) };

  /* A class with another label was added to a foreign region, and is about
   * what the region holds. */
  if (!fields || !gst_structure_has_field (fields, "score") ||
      (gst_structure_has_field (fields, "label") &&
          g_strcmp0 (gst_structure_get_string (fields, "label"), label) != 0))
    return;
  gst_structure_get_double (fields, "score", &result->score);
  gst_structure_get_int (fields, "class-id", &result->class_id);
  gst_structure_get_uint (fields, "color", &result->color);
  result->extra = fields;
  /* Another plugin's parameter may have the same name, but has no colour. */
  for (guint kind = 0; kind < G_N_ELEMENTS (kind_names); kind++) {
    if (gst_structure_has_name (fields, kind_names[kind]) &&
        gst_structure_has_field (fields, "color"))
      result->kind = kind;
  }
}

static void
move_landmarks (GstStructure *fields, const GstCLGeometry *geometry)
{
  const GValue *old = gst_structure_get_value (fields, "landmarks");
  g_auto (GValue) moved = G_VALUE_INIT;
  g_auto (GValue) number = G_VALUE_INIT;

  if (!old || !GST_VALUE_HOLDS_ARRAY (old))
    return;
  g_value_init (&moved, GST_TYPE_ARRAY);
  g_value_init (&number, G_TYPE_DOUBLE);
  for (guint i = 0; i + 1 < gst_value_array_get_size (old); i += 2) {
    const GValue *x = gst_value_array_get_value (old, i);
    const GValue *y = gst_value_array_get_value (old, i + 1);

    if (!G_VALUE_HOLDS_DOUBLE (x) || !G_VALUE_HOLDS_DOUBLE (y))
      return;

    gdouble point[] = { g_value_get_double (x), g_value_get_double (y) };
    if (!gst_cl_geometry_to_output (geometry, &point[0], &point[1])) {
      gst_structure_remove_field (fields, "landmarks");
      return;
    }
    for (guint axis = 0; axis < G_N_ELEMENTS (point); axis++) {
      g_value_set_double (&number, point[axis]);
      gst_value_array_append_value (&moved, &number);
    }
  }
  gst_structure_set_value (fields, "landmarks", &moved);
}

/* An area keeps its share of the box. */
static void
move_parameters (const GstVideoRegionOfInterestMeta *from,
    GstVideoRegionOfInterestMeta *to, const GstCLGeometry *geometry)
{
  gdouble growth =
      (gdouble) to->w * to->h / MAX ((gdouble) from->w * from->h, 1);

  for (GList *link = from->params; link; link = link->next) {
    GstStructure *fields = gst_structure_copy (link->data);
    gint area;

    move_landmarks (fields, geometry);
    if (gst_structure_get_int (fields, "area", &area)) {
      gst_structure_set (fields, "area", G_TYPE_INT,
          (gint) lround (CLAMP (area * growth, 1, G_MAXINT)), NULL);
    }
    gst_video_region_of_interest_meta_add_param (to, fields);
  }
}

gboolean
gst_cl_meta_is_region (const GstMeta *meta)
{
  return meta->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
}

void
gst_cl_region_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry)
{
  const GstVideoRegionOfInterestMeta *region = (gpointer) meta;
  GstVideoRectangle box =
      cut_to_frame (region, geometry->in_width, geometry->in_height);

  if (!gst_cl_geometry_move_box (geometry, &box))
    return;

  GstVideoRegionOfInterestMeta *moved =
      gst_buffer_add_video_region_of_interest_meta_id (
          output, region->roi_type, box.x, box.y, box.w, box.h);
  moved->id = region->id;
  moved->parent_id = region->parent_id;
  move_parameters (region, moved, geometry);
}

/* Whether a stock element made @to of @from, and left out the parameters or
 * copied them as they were. */
static gboolean
is_made_of (const GstVideoRegionOfInterestMeta *to,
    const GstVideoRegionOfInterestMeta *from)
{
  return to->id == from->id && to->roi_type == from->roi_type &&
      (!to->params ||
          (from->params &&
              gst_structure_is_equal (to->params->data, from->params->data)));
}

static void
restore_parameters (
    GstBuffer *input, GstBuffer *output, const GstCLGeometry *geometry)
{
  GstVideoRegionOfInterestMeta *from, *to;
  gpointer in_state = NULL, out_state = NULL;

  while ((from = next_region (input, &in_state))) {
    gpointer search = out_state;

    while ((to = next_region (output, &search)) && !is_made_of (to, from))
      ;
    if (to) {
      out_state = search;
      g_clear_list (&to->params, (GDestroyNotify) gst_structure_free);
      move_parameters (from, to, geometry);
    }
  }
}

/* GStreamer scales a region without its parameters, even in videoconvert. The
 * keeper is an empty meta that gives them back to the scaled regions. */
static gboolean
transform_keeper (GstBuffer *output, GstCustomMeta *meta, GstBuffer *input,
    GQuark type, gpointer data, gpointer unused)
{
  GstCLGeometry geometry;

  if (gst_cl_geometry_from_transform (&geometry, type, data)) {
    restore_parameters (input, output, &geometry);
  } else if (!GST_META_TRANSFORM_IS_COPY (type)) {
    return FALSE;
  }
  put_keeper_last (output);
  return TRUE;
}

gboolean
gst_cl_meta_is_region_keeper (const GstMeta *meta)
{
  return gst_meta_info_is_custom (meta->info) &&
      gst_custom_meta_has_name ((GstCustomMeta *) meta, KEEPER_META);
}

void
gst_cl_region_keeper_move (
    GstMeta *meta, GstBuffer *output, const GstCLGeometry *geometry)
{
  put_keeper_last (output);
}

void
gst_cl_region_keeper_register_meta (void)
{
  static gsize registered;

  if (g_once_init_enter (&registered)) {
    gst_meta_register_custom (KEEPER_META,
        (const gchar **) gst_meta_api_type_get_tags (
            GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
        transform_keeper, NULL, NULL);
    g_once_init_leave (&registered, TRUE);
  }
}
