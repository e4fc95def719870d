/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclreport.h"

#include <gst/nn/results/gstnnboxes.h>
#include <math.h>

#define N_MAP_CLASSES 256
/* A region counts as the same in a later frame if it overlaps this much. */
#define SAME_REGION 0.3f

/* What one run found. */
typedef struct {
  GArray *results; /* GstCLResult, which own their labels and extra fields */
  GstCLClassMap map; /* it owns the bytes, which are NULL if there is no map */
  gboolean has_region;
  GQuark region_type;
  gint region_id;
  GstVideoRectangle region_box;
} Part;

struct _GstCLReport {
  const GstNnLabels *labels;
  guint n_classes;
  guint width, height;
  GArray *parts;
  GStrv names; /* of the classes of a map */
};

static void
clear_result (gpointer data)
{
  GstCLResult *result = data;

  g_free ((gchar *) result->label);
  gst_structure_free ((GstStructure *) result->extra);
}

static void
clear_part (gpointer data)
{
  Part *part = data;

  g_array_unref (part->results);
  g_clear_pointer (&part->map.classes, g_bytes_unref);
  g_clear_pointer (&part->map.colors, g_bytes_unref);
}

GstCLReport *
gst_cl_report_new (
    const GstNnLabels *labels, guint n_classes, guint width, guint height)
{
  GstCLReport *report = g_new (GstCLReport, 1);

  *report = (GstCLReport){ labels, n_classes, width, height,
    g_array_new (FALSE, FALSE, sizeof (Part)) };
  g_array_set_clear_func (report->parts, clear_part);
  return report;
}

void
gst_cl_report_free (GstCLReport *report)
{
  g_array_unref (report->parts);
  g_strfreev (report->names);
  g_free (report);
}

static gdouble
interpolate (gdouble fraction, gdouble start, gdouble end)
{
  return start + fraction * (end - start);
}

static gint
to_pixel (gdouble fraction, gdouble start, gdouble end, guint length)
{
  return (gint) lround (
      fmin (fmax (interpolate (fraction, start, end), 0), length));
}

/* Returns @box in the frame's pixels, cut to its edges. */
static GstVideoRectangle
to_rectangle (const GstCLReport *report, GstNnBox view, GstNnBox box)
{
  gint left = to_pixel (box.left, view.left, view.right, report->width);
  gint top = to_pixel (box.top, view.top, view.bottom, report->height);
  gint right = to_pixel (box.right, view.left, view.right, report->width);
  gint bottom = to_pixel (box.bottom, view.top, view.bottom, report->height);

  return (GstVideoRectangle){ left, top, MAX (right - left, 0),
    MAX (bottom - top, 0) };
}

static void
add_landmarks (GstStructure *fields, const GstNnFindings *findings, guint index,
    GstNnBox view)
{
  guint count = findings->landmarks->len / findings->results->len;
  GValue array = G_VALUE_INIT, number = G_VALUE_INIT;

  g_value_init (&array, GST_TYPE_ARRAY);
  g_value_init (&number, G_TYPE_DOUBLE);
  for (guint i = 0; i < count; i++) {
    gfloat fraction =
        g_array_index (findings->landmarks, gfloat, index * count + i);

    g_value_set_double (&number,
        i % 2 ? interpolate (fraction, view.top, view.bottom)
              : interpolate (fraction, view.left, view.right));
    gst_value_array_append_value (&array, &number);
  }
  gst_structure_take_value (fields, "landmarks", &array);
}

static GstCLClassMap
describe_map (GstCLReport *report, const GstNnFindings *findings, GstNnBox view)
{
  guint32 colors[N_MAP_CLASSES];
  guint n_colors = report->n_classes
      ? CLAMP (report->n_classes, 2, N_MAP_CLASSES)
      : N_MAP_CLASSES;

  for (guint i = 0; i < n_colors; i++)
    colors[i] = gst_nn_labels_get_color (report->labels, i);
  if (report->labels && !report->names) {
    guint count = MIN (gst_nn_labels_count (report->labels), N_MAP_CLASSES);

    report->names = g_new0 (gchar *, count + 1);
    for (guint i = 0; i < count; i++)
      report->names[i] = gst_nn_labels_dup_name (report->labels, i);
  }
  return (GstCLClassMap){
    .classes = g_bytes_ref (findings->class_map),
    .colors = g_bytes_new (colors, n_colors * sizeof (guint32)),
    .labels = (const gchar *const *) report->names,
    .width = findings->map_width,
    .height = findings->map_height,
    .left = (gdouble) view.left / report->width,
    .top = (gdouble) view.top / report->height,
    .right = (gdouble) view.right / report->width,
    .bottom = (gdouble) view.bottom / report->height,
  };
}

static GstVideoRectangle
get_box (const GstCLReport *report, const GstVideoRegionOfInterestMeta *region)
{
  GstCLResult result;

  gst_cl_result_from_region (&result, region, report->width, report->height);
  return result.box;
}

void
gst_cl_report_add (GstCLReport *report, const GstNnFindings *findings,
    GstNnBox view, const GstVideoRegionOfInterestMeta *region)
{
  Part part = { g_array_new (FALSE, FALSE, sizeof (GstCLResult)) };

  g_array_set_clear_func (part.results, clear_result);
  if (region) {
    part.has_region = TRUE;
    part.region_type = region->roi_type;
    part.region_id = region->id;
    part.region_box = get_box (report, region);
  }
  for (guint i = 0; findings->results && i < findings->results->len; i++) {
    const GstNnResult *found =
        &g_array_index (findings->results, GstNnResult, i);
    GstStructure *extra = gst_structure_new_empty ("extra");
    GstCLResult result = { findings->kind, found->class_id,
      gst_nn_labels_dup_name (report->labels, found->class_id), found->score,
      gst_nn_labels_get_box_color (report->labels, found->class_id),
      to_rectangle (report, view, found->box), extra };

    if (findings->landmarks)
      add_landmarks (extra, findings, i, view);
    if (region)
      gst_structure_set (extra, "region-id", G_TYPE_INT, region->id, NULL);
    g_array_append_val (part.results, result);
  }
  if (findings->class_map)
    part.map = describe_map (report, findings, view);
  g_array_append_val (report->parts, part);
}

static GstNnBox
to_edges (GstVideoRectangle box)
{
  return (GstNnBox){ (gfloat) box.x, (gfloat) box.y, (gfloat) (box.x + box.w),
    (gfloat) (box.y + box.h) };
}

/* Takes the region that @part is about out of @unclaimed. In the frame that was
 * looked at, that is the first with its very box. */
static GstVideoRegionOfInterestMeta *
claim_region (const GstCLReport *report, const Part *part, GPtrArray *unclaimed)
{
  guint found = unclaimed->len;

  for (guint i = 0; i < unclaimed->len; i++) {
    const GstVideoRegionOfInterestMeta *region = unclaimed->pdata[i];
    GstVideoRectangle box = get_box (report, region);

    if (region->roi_type != part->region_type)
      continue;
    if (memcmp (&box, &part->region_box, sizeof (box)) == 0)
      return g_ptr_array_steal_index (unclaimed, i);
    if (found == unclaimed->len &&
        gst_nn_boxes_overlap (
            to_edges (box), to_edges (part->region_box), SAME_REGION))
      found = i;
  }
  return found < unclaimed->len ? g_ptr_array_steal_index (unclaimed, found)
                                : NULL;
}

static GPtrArray *
list_regions (GstBuffer *buffer)
{
  GPtrArray *regions = g_ptr_array_new ();
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)))
    g_ptr_array_add (regions, meta);
  return regions;
}

/* A box becomes a child of the region, and a class one of its parameters. */
static void
attach_to_region (
    const Part *part, GstBuffer *buffer, GstVideoRegionOfInterestMeta *region)
{
  const GstCLResult *results = (const GstCLResult *) part->results->data;
  guint count = part->results->len;

  if (count > 0 && results[0].kind == GST_CL_RESULT_DETECTION) {
    gst_cl_buffer_add_results (buffer, results, count);

    g_autoptr (GPtrArray) all = list_regions (buffer);
    for (guint i = all->len - count; i < all->len; i++)
      ((GstVideoRegionOfInterestMeta *) all->pdata[i])->parent_id = region->id;
    return;
  }
  for (guint i = 0; i < count; i++)
    gst_cl_buffer_add_result_to_region (buffer, region, &results[i]);
}

void
gst_cl_report_attach (const GstCLReport *report, GstBuffer *buffer)
{
  g_autoptr (GPtrArray) unclaimed = list_regions (buffer);

  for (guint i = 0; i < report->parts->len; i++) {
    const Part *part = &g_array_index (report->parts, Part, i);
    GstVideoRegionOfInterestMeta *region = NULL;

    if (part->has_region && !(region = claim_region (report, part, unclaimed)))
      continue;
    if (region)
      attach_to_region (part, buffer, region);
    else
      gst_cl_buffer_add_results (buffer,
          (const GstCLResult *) part->results->data, part->results->len);
    if (part->map.classes)
      gst_cl_buffer_add_class_map (
          buffer, &part->map, report->width, report->height);
  }
}

GstStructure *
gst_cl_report_to_structure (const GstCLReport *report, const gchar *name)
{
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (GstCLResult));

  for (guint i = 0; i < report->parts->len; i++) {
    const GArray *results = g_array_index (report->parts, Part, i).results;

    g_array_append_vals (all, results->data, results->len);
  }
  return gst_cl_results_to_structure (
      name, (const GstCLResult *) all->data, all->len);
}
