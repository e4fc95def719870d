/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clthreshold
 *
 * Compares each sample with a threshold, as OpenCV does. In YUV it acts on
 * luma, and the binary modes make chroma neutral.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clthreshold threshold=128 ! \
 *     fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/pointwise/gstclthresholdop.h>

typedef struct {
  gdouble threshold;
  GstCLThresholdMode mode;
} Settings;

static const GEnumValue modes[] = {
  { GST_CL_THRESHOLD_BINARY, "Above: the largest value; else 0", "binary" },
  { GST_CL_THRESHOLD_BINARY_INVERTED, "Above: 0; else the largest value",
      "binary-inverted" },
  { GST_CL_THRESHOLD_TRUNCATE, "Above: the threshold; else unchanged",
      "truncate" },
  { GST_CL_THRESHOLD_TO_ZERO, "Above: unchanged; else 0", "to-zero" },
  { GST_CL_THRESHOLD_TO_ZERO_INVERTED, "Above: 0; else unchanged",
      "to-zero-inverted" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLThreshold, gst_cl_threshold, GST, CL_THRESHOLD, GstCLFilter)

struct _GstCLThreshold {
  GstCLFilter parent;
};

G_DEFINE_TYPE (GstCLThreshold, gst_cl_threshold, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clthreshold, "clthreshold", GST_RANK_NONE, gst_cl_threshold_get_type ())

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  const Settings *settings = filter->settings;

  gst_cl_threshold_step (
      step, &filter->in_info, settings->mode, settings->threshold);
  return TRUE;
}

static void
gst_cl_threshold_class_init (GstCLThresholdClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL threshold", "Filter/Effect/Video",
      "Compares each sample with a threshold", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->describe_step = describe_step;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, threshold),
      g_param_spec_double ("threshold", "Threshold",
          "In sample units; for a quantized tensor, a real number",
          -G_MAXDOUBLE, G_MAXDOUBLE, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, mode),
      g_param_spec_enum ("mode", "Mode",
          "What becomes of samples above the threshold, and of the others",
          gst_cl_register_enum ("GstCLThresholdMode", modes),
          GST_CL_THRESHOLD_BINARY, GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_threshold_init (GstCLThreshold *self)
{
}
