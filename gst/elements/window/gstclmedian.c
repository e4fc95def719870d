/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clmedian
 *
 * Replaces each sample by the median, or another percentile, of the square
 * window around it, with replicated borders. The result is exact.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 pattern=snow ! \
 *     clmedian radius=2 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>
#include <gst/ops/median/gstclmedianop.h>

typedef GstCLMedianParams Settings;

G_DECLARE_FINAL_TYPE (GstCLMedian, gst_cl_median, GST, CL_MEDIAN, GstCLFilter)

struct _GstCLMedian {
  GstCLFilter parent;
  GstCLMedianOp *op;
};

G_DEFINE_TYPE (GstCLMedian, gst_cl_median, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clmedian, "clmedian", GST_RANK_NONE, gst_cl_median_get_type ())

static gboolean
changes_nothing (GstCLFilter *filter)
{
  return ((const Settings *) filter->settings)->radius == 0;
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLMedian *self = GST_CL_MEDIAN (filter);

  self->op = gst_cl_median_op_new (filter->context, &filter->in_info, error);
  return self->op != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  gst_cl_filter_set_passes_frames_on (filter, changes_nothing (filter));
  return changes_nothing (filter) ||
      gst_cl_median_op_configure (
          GST_CL_MEDIAN (filter)->op, filter->settings, error);
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  return changes_nothing (filter) ? GST_CL_OUTPUT_FORWARD : GST_CL_OUTPUT_NEW;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_median_op_run (
      GST_CL_MEDIAN (filter)->op, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_MEDIAN (filter)->op, gst_cl_median_op_free);
}

static void
gst_cl_median_class_init (GstCLMedianClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL median filter", "Filter/Effect/Video",
      "Exact median or percentile over a square window", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, radius),
      g_param_spec_uint ("radius", "Radius",
          "The window is 2 radius + 1 samples wide and high", 0,
          GST_CL_MEDIAN_MAX_RADIUS, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, percentile),
      g_param_spec_double ("percentile", "Percentile",
          "The rank to pick: 0 erodes, 50 is the median and 100 dilates", 0,
          100, 50, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, ignore_zero),
      g_param_spec_boolean ("ignore-zero", "Ignore zero",
          "Leave zeros out of the window, as holes in a depth map", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, threshold),
      g_param_spec_double ("threshold", "Threshold",
          "If above 0, replace only the samples that differ from the result by "
          "more than this",
          0, G_MAXDOUBLE, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_components (
      filter_class, G_STRUCT_OFFSET (Settings, components));
}

static void
gst_cl_median_init (GstCLMedian *self)
{
}
