/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clredact
 *
 * Hides the regions and the classes that are attached to a frame, and what a
 * mask on `sink_1` marks. A frame that cannot be treated does not leave.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 pattern=ball ! clregions ! \
 *     clredact method=blur ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/common/gstclchoice.h>
#include <gst/ops/measure/gstclhold.h>
#include <gst/ops/measure/gstclredactop.h>
#include <math.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

/* What a mask marked longer ago than this may have moved out from under it. */
#define MAX_MASK_LAG (200 * GST_MSECOND)

typedef struct {
  GstCLRedactMethod method;
  gchar *labels;
  gdouble margin;
  guint color;
  gdouble hold;
} Settings;

static const GEnumValue methods[] = {
  { GST_CL_REDACT_PIXELATE, "A few flat cells", "pixelate" },
  { GST_CL_REDACT_BLUR, "The same cells, blended into each other", "blur" },
  { GST_CL_REDACT_FILL, "One colour", "fill" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLRedact, gst_cl_redact, GST, CL_REDACT, GstCLMultiFilter)

struct _GstCLRedact {
  GstCLMultiFilter parent;
  GstCLRedactOp *op;
  /* The current frame as it arrived, since a copy of it may lack metas. */
  GstBuffer *input;
  GstCLHold hold;
  gboolean warned_of_lag;
};

G_DEFINE_TYPE (GstCLRedact, gst_cl_redact, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clredact, "clredact", GST_RANK_NONE, gst_cl_redact_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLRedact *self = GST_CL_REDACT (filter);

  self->op = gst_cl_redact_op_new (filter->context, &filter->in_info,
      self->parent.n_inputs > 1 ? &self->parent.inputs[1] : NULL, error);
  return self->op != NULL;
}

static void
restart (GstCLFilter *filter)
{
  gst_cl_hold_clear (&GST_CL_REDACT (filter)->hold);
  GST_CL_REDACT (filter)->warned_of_lag = FALSE;
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_REDACT (filter)->op, gst_cl_redact_op_free);
  restart (filter);
}

static const gchar *
get_labels (GstCLRedact *self)
{
  return ((const Settings *) self->parent.parent.settings)->labels;
}

/* What has no label could be anything, so it is hidden. So is what has only a
 * number, if the choice is by name. */
static gboolean
hides_label (GstCLRedact *self, const gchar *label)
{
  return !label || !*label || gst_cl_choice_has (get_labels (self), label) ||
      (gst_cl_choice_is_by_number (label) &&
          !gst_cl_choice_is_by_number (get_labels (self)));
}

static GstCLEdges
widen (GstCLRedact *self, gint x, gint y, gint64 width, gint64 height)
{
  const Settings *settings = self->parent.parent.settings;
  /* The slack keeps a product that is whole in decimal from being raised. */
  gint64 across = (gint64) ceil (settings->margin * (gdouble) width - 1e-6);
  gint64 down = (gint64) ceil (settings->margin * (gdouble) height - 1e-6);

  return (GstCLEdges){ x - across, y - down, x + width + across,
    y + height + down };
}

/* A second network may have given the region further labels. */
static gboolean
hides_region (GstCLRedact *self, const GstVideoRegionOfInterestMeta *region)
{
  for (GList *link = region->params; link; link = link->next) {
    const gchar *label = gst_structure_get_string (link->data, "label");

    if (label && gst_cl_choice_has (get_labels (self), label))
      return TRUE;
  }
  return hides_label (self, g_quark_to_string (region->roi_type));
}

static void
read_regions (GstCLRedact *self, GstBuffer *buffer, GArray *boxes)
{
  const GstCLFrameInfo *info = &self->parent.parent.in_info;
  GstVideoRegionOfInterestMeta *region;
  gpointer state = NULL;

  while ((region = (gpointer) gst_buffer_iterate_meta_filtered (
              buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))) {
    GstCLResult result;

    gst_cl_result_from_region (&result, region, info->width, info->height);
    if (result.kind == GST_CL_RESULT_DETECTION &&
        (hides_region (self, region) ||
            gst_cl_choice_has_result (get_labels (self), &result))) {
      GstCLEdges box = widen (
          self, (gint) region->x, (gint) region->y, region->w, region->h);

      g_array_append_val (boxes, box);
    }
  }
}

/* Class 0 is the background, which is hidden only by name. */
static void
choose_classes (GstCLRedact *self, GstCLHiddenClasses *hidden)
{
  const gchar *const *names = hidden->map.labels;
  guint n_names = names ? g_strv_length ((GStrv) names) : 0;
  gboolean hides_all = gst_cl_choice_has (get_labels (self), "");
  gboolean is_by_number = gst_cl_choice_is_by_number (get_labels (self));

  hidden->hides[0] =
      !hides_all && gst_cl_choice_has_class (get_labels (self), names, 0);
  for (guint id = 1; id < G_N_ELEMENTS (hidden->hides); id++) {
    hidden->hides[id] = hides_all ||
        (!is_by_number &&
            (id >= n_names || !*names[id] ||
                gst_cl_choice_is_by_number (names[id]))) ||
        gst_cl_choice_has_class (get_labels (self), names, id);
  }
}

#ifdef HAVE_GST_ANALYTICS
/* This plugin's results are there twice: as regions and as analytics. */
static void
add_new_box (GArray *boxes, guint n_regions, GstCLEdges box)
{
  for (guint i = 0; i < n_regions; i++) {
    if (memcmp (&g_array_index (boxes, GstCLEdges, i), &box, sizeof box) == 0)
      return;
  }
  g_array_append_val (boxes, box);
}

static void
read_analytics (
    GstCLRedact *self, GstBuffer *buffer, const GstCLRedactParams *params)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  guint n_regions = params->boxes->len;
  gpointer state = NULL;
  GstAnalyticsMtd item;
  gint x, y, width, height;
  gfloat score;

  while (meta &&
      gst_analytics_relation_meta_iterate (
          meta, &state, gst_analytics_od_mtd_get_mtd_type (), &item)) {
    if (gst_analytics_od_mtd_get_location (
            &item, &x, &y, &width, &height, &score) &&
        hides_label (self,
            g_quark_to_string (gst_analytics_od_mtd_get_obj_type (&item))))
      add_new_box (params->boxes, n_regions, widen (self, x, y, width, height));
  }
#if GST_CHECK_VERSION(1, 26, 0)
  /* Another plugin's segmentation has no labels, so all its area is hidden. */
  for (state = NULL; meta && params->maps->len == 0 &&
       gst_analytics_relation_meta_iterate (meta, &state,
           gst_analytics_segmentation_mtd_get_mtd_type (), &item);) {
    guint across, down;
    G_GNUC_UNUSED g_autoptr (GstBuffer) mask =
        gst_analytics_segmentation_mtd_get_mask (&item, &x, &y, &across, &down);

    add_new_box (params->boxes, n_regions, widen (self, x, y, across, down));
  }
#endif
}
#endif

static gboolean
read_metas (GstCLRedact *self, GstBuffer *buffer,
    const GstCLRedactParams *params, GError **error)
{
  GstCLHiddenClasses hidden;
  GError *cause = NULL;
  gpointer state = NULL;
  GstMeta *meta;

  read_regions (self, buffer, params->boxes);
  while (!cause && (meta = gst_buffer_iterate_meta (buffer, &state))) {
    if (gst_cl_class_map_from_meta (&hidden.map, meta, &cause)) {
      choose_classes (self, &hidden);
      g_array_append_val (params->maps, hidden);
    }
  }
  if (cause) {
    g_propagate_error (error, cause);
    return FALSE;
  }
#ifdef HAVE_GST_ANALYTICS
  read_analytics (self, buffer, params);
#endif
  return TRUE;
}

static GstCLRedactParams
new_params (GstCLRedact *self)
{
  const Settings *settings = self->parent.parent.settings;

  return (GstCLRedactParams){ settings->method, settings->color,
    g_array_new (FALSE, FALSE, sizeof (GstCLEdges)),
    g_array_new (FALSE, FALSE, sizeof (GstCLHiddenClasses)) };
}

static void
clear_params (GstCLRedactParams *params)
{
  g_array_unref (params->boxes);
  g_array_unref (params->maps);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstCLRedactParams, clear_params)

static gboolean
has_mask_pad (GstCLRedact *self)
{
  GST_OBJECT_LOCK (self);
  gboolean found = GST_ELEMENT (self)->numsinkpads > 1;
  GST_OBJECT_UNLOCK (self);
  return found;
}

/* A frame with metas that cannot be read goes on to fail in combine(). */
static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  GstCLRedact *self = GST_CL_REDACT (filter);
  g_auto (GstCLRedactParams) params = new_params (self);

  self->input = input;
  return self->parent.n_inputs == 1 && !has_mask_pad (self) &&
          gst_cl_hold_is_empty (&self->hold) &&
          read_metas (self, input, &params, NULL) && params.boxes->len == 0 &&
          params.maps->len == 0
      ? GST_CL_OUTPUT_FORWARD
      : GST_CL_OUTPUT_IN_PLACE;
}

static gboolean
has_fresh_mask (GstCLRedact *self)
{
  if (self->parent.n_inputs == 1)
    return FALSE;

  GstClockTime lag = gst_cl_multi_filter_get_side_lag (&self->parent, 1);
  if (lag > MAX_MASK_LAG && !self->warned_of_lag) {
    self->warned_of_lag = TRUE;
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("The nearest mask is %.2f s away from the frame, so the whole frame "
         "is hidden. Check the mask's source, or raise the property "
         "\"latency\".",
            (gdouble) lag / GST_SECOND),
        (NULL));
  }
  return lag <= MAX_MASK_LAG;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  GstCLRedact *self = GST_CL_REDACT (multi);
  g_auto (GstCLRedactParams) params = new_params (self);
  const Settings *settings = multi->parent.settings;
  const GstCLFrameInfo *info = frames->info;

  if (!read_metas (self, self->input, &params, error))
    return FALSE;
  gst_cl_hold_boxes (&self->hold, params.boxes, self->input,
      (GstClockTime) (settings->hold * GST_SECOND));
  if (has_fresh_mask (self)) {
    params.mask = &frames[1];
  } else if (multi->n_inputs > 1 || has_mask_pad (self)) {
    /* The mask is missing, so nothing is known to be safe. */
    GstCLEdges whole = { 0, 0, info->width, info->height };

    g_array_append_val (params.boxes, whole);
  }
  return gst_cl_redact_op_run (
      self->op, multi->parent.queue, &params, frames, out, error);
}

static void
gst_cl_redact_class_init (GstCLRedactClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL redaction", "Filter/Editor/Video",
      "Hides attached regions and classes, and what a mask marks",
      GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (multi_class, GST_CL_ANY_KIND, 0, 1);
  multi_class->sides_are_data = TRUE;
  multi_class->combine = combine;
  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->restart = restart;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, method),
      g_param_spec_enum ("method", "Method", "What replaces a region",
          gst_cl_register_enum ("GstCLRedactMethod", methods),
          GST_CL_REDACT_PIXELATE, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, labels),
      g_param_spec_string ("labels", "Labels",
          "The labels to hide, separated by commas; by default all", NULL,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, margin),
      g_param_spec_double ("margin", "Margin",
          "What is added on each side of a box, as a fraction of its size", 0,
          10, 0.1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, color),
      g_param_spec_uint ("color", "Colour",
          "The colour of a fill, as ARGB; it is always opaque", 0, G_MAXUINT32,
          0xff000000, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, hold),
      g_param_spec_double ("hold", "Hold",
          "The seconds for which a box stays hidden after it was last attached",
          0, 3600, 0, GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_redact_init (GstCLRedact *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
