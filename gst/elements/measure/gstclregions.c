/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clregions
 *
 * Finds the connected regions of a mask, attaches their boxes, and posts them
 * in a message named `regions`. The mask is the stream on `sink_1`, or without
 * that the frame itself.
 *
 * ```
 * gst-launch-1.0 -m videotestsrc num-buffers=2 pattern=ball ! clregions ! \
 *     cloverlay ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/measure/gstclregionsop.h>

#define MAX_REGIONS 1000000
#define COLOR 0x3cb44b

typedef struct {
  guint min_area;
  guint max_regions;
  gchar *label;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstCLRegions, gst_cl_regions, GST, CL_REGIONS, GstCLMultiFilter)

struct _GstCLRegions {
  GstCLMultiFilter parent;
  GstCLRegionsOp *op;
};

G_DEFINE_TYPE (GstCLRegions, gst_cl_regions, GST_TYPE_CL_MULTI_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clregions, "clregions", GST_RANK_NONE, gst_cl_regions_get_type ())

/* A frame whose regions are on their way back. */
typedef struct {
  GstBuffer *results;
  gchar *label;
  guint mask_width, mask_height, width, height;
} Pending;

static void
pending_free (gpointer data)
{
  Pending *pending = data;

  gst_buffer_unref (pending->results);
  g_free (pending->label);
  g_free (pending);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLRegions *self = GST_CL_REGIONS (filter);

  self->op = gst_cl_regions_op_new (
      filter->context, &self->parent.inputs[self->parent.n_inputs - 1], error);
  return self->op != NULL;
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_REGIONS (filter)->op, gst_cl_regions_op_free);
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return GST_CL_OUTPUT_ANNOTATE;
}

/* Scales a span from @from pixels to @to, and rounds it outwards. */
static void
scale_span (gint *start, gint *length, guint from, guint to)
{
  guint64 end = gst_util_uint64_scale_ceil (*start + *length, to, from);

  *start = (gint) gst_util_uint64_scale (*start, to, from);
  *length = (gint) end - *start;
}

static gboolean
complete (GstCLFilter *filter, GstBuffer *output, gpointer data, GError **error)
{
  const Pending *pending = data;
  guint omitted;
  g_autoptr (GArray) regions =
      gst_cl_regions_read (pending->results, &omitted, error);

  if (!regions)
    return FALSE;

  g_autofree GstCLResult *results = g_new (GstCLResult, regions->len);
  g_autoptr (GPtrArray) extras =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);
  for (guint i = 0; i < regions->len; i++) {
    GstCLRegion region = g_array_index (regions, GstCLRegion, i);
    guint64 area = gst_util_uint64_scale_round (region.area,
        (guint64) pending->width * pending->height,
        (guint64) pending->mask_width * pending->mask_height);

    scale_span (
        &region.box.x, &region.box.w, pending->mask_width, pending->width);
    scale_span (
        &region.box.y, &region.box.h, pending->mask_height, pending->height);
    g_ptr_array_add (extras,
        gst_structure_new (
            "region", "area", G_TYPE_INT, (gint) MAX (area, 1), NULL));
    results[i] = (GstCLResult){ GST_CL_RESULT_DETECTION, 0, pending->label, 1,
      COLOR, region.box, extras->pdata[i] };
  }

  GstStructure *message =
      gst_cl_results_to_structure ("regions", results, regions->len);
  gst_structure_set (message, "omitted", G_TYPE_UINT, omitted, NULL);
  gst_cl_buffer_add_results (output, results, regions->len);
  gst_cl_filter_post_results (filter, output, message);
  return TRUE;
}

static gboolean
combine (GstCLMultiFilter *multi, const GstCLFrame *frames,
    const GstCLFrame *out, GError **error)
{
  const Settings *settings = multi->parent.settings;
  const GstCLFrame *mask = &frames[multi->n_inputs - 1];
  Pending pending = { .mask_width = mask->info->width,
    .mask_height = mask->info->height,
    .width = frames->info->width,
    .height = frames->info->height };
  guint64 min_area = gst_util_uint64_scale_ceil (settings->min_area,
      (guint64) pending.mask_width * pending.mask_height,
      (guint64) pending.width * pending.height);

  pending.results =
      gst_cl_regions_op_run (GST_CL_REGIONS (multi)->op, multi->parent.queue,
          mask, MIN (min_area, G_MAXUINT), settings->max_regions, error);
  if (!pending.results)
    return FALSE;
  pending.label =
      g_utf8_make_valid (settings->label ? settings->label : "", -1);
  gst_cl_filter_complete_later (&multi->parent, complete,
      g_memdup2 (&pending, sizeof pending), pending_free);
  return TRUE;
}

static void
gst_cl_regions_class_init (GstCLRegionsClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);
  GstCLMultiFilterClass *multi_class = GST_CL_MULTI_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL connected regions", "Filter/Analyzer/Video",
      "Turns a mask into boxes with their areas", GST_CL_AUTHOR);
  gst_cl_multi_filter_class_add_pads (multi_class, GST_CL_ANY_KIND, 0, 1);
  multi_class->sides_are_data = TRUE;
  multi_class->combine = combine;
  filter_class->configure = configure;
  filter_class->choose_output = choose_output;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, min_area),
      g_param_spec_uint ("min-area", "Minimum area",
          "The fewest pixels of the picture that make a region", 0, G_MAXINT,
          16, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, max_regions),
      g_param_spec_uint ("max-regions", "Maximum regions",
          "The most regions to report, the largest first", 1, MAX_REGIONS, 64,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, label),
      g_param_spec_string ("label", "Label", "The name of each region",
          "region", GST_CL_PARAM_PLAYING));
}

static void
gst_cl_regions_init (GstCLRegions *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
