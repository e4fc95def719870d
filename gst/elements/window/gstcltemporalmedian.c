/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-cltemporalmedian
 *
 * Replaces each sample by the median, or another percentile, of its values in
 * this frame and those before it. It adds no latency: the first frames use the
 * history that there is. That restarts at a flush, a new stream or segment, and
 * new caps.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 pattern=ball ! \
 *     cltemporalmedian frames=9 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/median/gstcltemporalop.h>

typedef struct {
  guint frames;
  gdouble percentile;
  gboolean ignore_zero;
} Settings;

G_DECLARE_FINAL_TYPE (GstCLTemporalMedian, gst_cl_temporal_median, GST,
    CL_TEMPORAL_MEDIAN, GstCLFilter)

struct _GstCLTemporalMedian {
  GstCLFilter parent;
  GstCLTemporalOp *op;
};

G_DEFINE_TYPE (GstCLTemporalMedian, gst_cl_temporal_median, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (cltemporalmedian, "cltemporalmedian",
    GST_RANK_NONE, gst_cl_temporal_median_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLTemporalMedian *self = GST_CL_TEMPORAL_MEDIAN (filter);
  const Settings *settings = filter->settings;

  self->op = gst_cl_temporal_op_new (
      filter->context, &filter->in_info, settings->frames, error);
  return self->op != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  const Settings *settings = filter->settings;

  return gst_cl_temporal_op_configure (GST_CL_TEMPORAL_MEDIAN (filter)->op,
      settings->percentile, settings->ignore_zero, error);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_temporal_op_run (
      GST_CL_TEMPORAL_MEDIAN (filter)->op, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (
      &GST_CL_TEMPORAL_MEDIAN (filter)->op, gst_cl_temporal_op_free);
}

static void
restart (GstCLFilter *filter)
{
  gst_cl_temporal_op_restart (GST_CL_TEMPORAL_MEDIAN (filter)->op);
}

static void
gst_cl_temporal_median_class_init (GstCLTemporalMedianClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL temporal median filter", "Filter/Effect/Video",
      "Exact median or percentile over the latest frames", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->process = process;
  filter_class->restart = restart;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, frames),
      g_param_spec_uint ("frames", "Frames",
          "Frames to pick among, counting the current one", 1,
          GST_CL_TEMPORAL_MAX_FRAMES, 5, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, percentile),
      g_param_spec_double ("percentile", "Percentile",
          "The rank to pick: 0 is the minimum, 50 the median and 100 the "
          "maximum",
          0, 100, 50, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, ignore_zero),
      g_param_spec_boolean ("ignore-zero", "Ignore zero",
          "Leave zeros out of the history, as holes in a depth map", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_temporal_median_init (GstCLTemporalMedian *self)
{
}
