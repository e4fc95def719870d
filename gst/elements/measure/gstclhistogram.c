/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clhistogram
 *
 * Posts the histogram and the statistics of each component in a message named
 * `histogram`, and passes frames on untouched.
 *
 * ```
 * gst-launch-1.0 -m videotestsrc num-buffers=2 ! clhistogram bins=8 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/measure/gstclhistogramop.h>

typedef struct {
  guint bins;
  guint interval;
  gboolean ignore_zero;
} Settings;

G_DECLARE_FINAL_TYPE (
    GstCLHistogram, gst_cl_histogram, GST, CL_HISTOGRAM, GstCLFilter)

struct _GstCLHistogram {
  GstCLFilter parent;
  GstCLHistogramOp *op;
  guint op_bins;
  /* Frames since the last one that was measured, or 0 before the first. */
  guint age;
};

G_DEFINE_TYPE (GstCLHistogram, gst_cl_histogram, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clhistogram, "clhistogram", GST_RANK_NONE, gst_cl_histogram_get_type ())

static void
reset (GstCLFilter *filter)
{
  GstCLHistogram *self = GST_CL_HISTOGRAM (filter);

  g_clear_pointer (&self->op, gst_cl_histogram_op_free);
  self->age = 0;
}

static void
restart (GstCLFilter *filter)
{
  GST_CL_HISTOGRAM (filter)->age = 0;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  GstCLHistogram *self = GST_CL_HISTOGRAM (filter);
  const Settings *settings = filter->settings;

  if (!self->op || self->op_bins != settings->bins) {
    g_clear_pointer (&self->op, gst_cl_histogram_op_free);
    self->op_bins = settings->bins;
    self->op = gst_cl_histogram_op_new (
        filter->context, &filter->in_info, settings->bins, error);
  }
  return self->op != NULL;
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  GstCLHistogram *self = GST_CL_HISTOGRAM (filter);
  const Settings *settings = filter->settings;

  self->age = self->age < settings->interval ? self->age + 1 : 1;
  return self->age == 1 ? GST_CL_OUTPUT_ANNOTATE : GST_CL_OUTPUT_FORWARD;
}

static gchar *
name_channel (const GstCLFrameInfo *info, guint channel)
{
  if (info->kind == GST_CL_TENSOR)
    return g_strdup_printf ("%u", channel);
  if (info->kind == GST_CL_BAYER)
    return g_ascii_strup (&info->format[channel], 1);
  return g_strndup (
      &(info->is_yuv || info->n_components == 1 ? "YUVA" : "RGBA")[channel], 1);
}

typedef struct {
  const GstCLFrameInfo *info;
  GValue results;
} Report;

static void
report_channel (guint channel, const GstCLStatistics *statistics, gpointer data)
{
  Report *report = data;
  g_autofree gchar *name = name_channel (report->info, channel);
  GstStructure *fields = gst_structure_new ("component", "component",
      G_TYPE_STRING, name, "min", G_TYPE_DOUBLE, statistics->min, "max",
      G_TYPE_DOUBLE, statistics->max, "mean", G_TYPE_DOUBLE, statistics->mean,
      "deviation", G_TYPE_DOUBLE, statistics->deviation, "count", G_TYPE_UINT,
      statistics->count, "nonzero", G_TYPE_UINT, statistics->nonzero, NULL);
  GValue bins = G_VALUE_INIT, item = G_VALUE_INIT;

  gst_value_array_init (&bins, statistics->n_bins);
  for (guint i = 0; i < statistics->n_bins; i++) {
    GValue count = { G_TYPE_UINT, { { .v_uint = statistics->bins[i] } } };

    gst_value_array_append_and_take_value (&bins, &count);
  }
  gst_structure_take_value (fields, "bins", &bins);
  g_value_take_boxed (g_value_init (&item, GST_TYPE_STRUCTURE), fields);
  gst_value_array_append_and_take_value (&report->results, &item);
}

/* New caps wait for this, so the input's description is still this frame's. */
static gboolean
complete (GstCLFilter *filter, GstBuffer *output, gpointer data, GError **error)
{
  Report report = { &filter->in_info, G_VALUE_INIT };

  g_value_init (&report.results, GST_TYPE_ARRAY);
  if (!gst_cl_histograms_read (data, report_channel, &report, error)) {
    g_value_unset (&report.results);
    return FALSE;
  }

  GstStructure *message = gst_structure_new_empty ("histogram");
  gst_structure_take_value (message, "results", &report.results);
  gst_cl_filter_post_results (filter, output, message);
  return TRUE;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  const Settings *settings = filter->settings;
  GstCLHistograms *histograms =
      gst_cl_histogram_op_run (GST_CL_HISTOGRAM (filter)->op, filter->queue, in,
          settings->ignore_zero, error);

  if (histograms) {
    gst_cl_filter_complete_later (
        filter, complete, histograms, (GDestroyNotify) gst_cl_histograms_free);
  }
  return histograms != NULL;
}

static void
gst_cl_histogram_class_init (GstCLHistogramClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL histogram", "Filter/Analyzer/Video",
      "Posts the histogram and statistics of each component", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->update = update;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->restart = restart;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, bins),
      g_param_spec_uint ("bins", "Bins",
          "Equal parts of the range to count samples in; 0 for none", 0,
          GST_CL_HISTOGRAM_MAX_BINS, 256, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class, offsetof (Settings, interval),
      g_param_spec_uint ("interval", "Interval", "Measure every n-th frame", 1,
          G_MAXINT, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (Settings, ignore_zero),
      g_param_spec_boolean ("ignore-zero", "Ignore zero",
          "Leave zeros out, as holes in a depth map", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_histogram_init (GstCLHistogram *self)
{
  gst_cl_filter_set_passes_frames_on (GST_CL_FILTER (self), TRUE);
}
