/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clblur
 *
 * Blurs with a Gaussian, a box or a bilateral filter, with replicated borders.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clblur radius=5 ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>
#include <gst/ops/filters/gstclblurop.h>

typedef GstCLBlurParams Settings;

static const GEnumValue methods[] = {
  { GST_CL_BLUR_GAUSSIAN, "Weights that fall with distance", "gaussian" },
  { GST_CL_BLUR_BOX, "The mean of the window", "box" },
  { GST_CL_BLUR_BILATERAL,
      "Weights that also fall with the difference in value, which keeps edges",
      "bilateral" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (GstCLBlur, gst_cl_blur, GST, CL_BLUR, GstCLFilter)

struct _GstCLBlur {
  GstCLFilter parent;
  GstCLBlurOp *op;
};

G_DEFINE_TYPE (GstCLBlur, gst_cl_blur, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clblur, "clblur", GST_RANK_NONE, gst_cl_blur_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLBlur *self = GST_CL_BLUR (filter);

  self->op = gst_cl_blur_op_new (filter->context, &filter->in_info, error);
  return self->op != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  const Settings *settings = filter->settings;

  gst_cl_filter_set_passes_frames_on (filter, settings->radius == 0);
  return settings->radius == 0 ||
      gst_cl_blur_op_configure (GST_CL_BLUR (filter)->op, settings, error);
}

static GstCLOutput
choose_output (GstCLFilter *filter, GstBuffer *input)
{
  const Settings *settings = filter->settings;

  return settings->radius == 0 ? GST_CL_OUTPUT_FORWARD : GST_CL_OUTPUT_NEW;
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_blur_op_run (
      GST_CL_BLUR (filter)->op, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_BLUR (filter)->op, gst_cl_blur_op_free);
}

static void
gst_cl_blur_class_init (GstCLBlurClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL blur", "Filter/Effect/Video", "Gaussian, box or bilateral blur",
      GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->choose_output = choose_output;
  filter_class->process = process;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, method),
      g_param_spec_enum ("method", "Method", "How the window is weighted",
          gst_cl_register_enum ("GstCLBlurMethod", methods),
          GST_CL_BLUR_GAUSSIAN, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, radius),
      g_param_spec_uint ("radius", "Radius",
          "The window is 2 radius + 1 samples wide and high; bilateral takes "
          "a radius up to 15",
          0, MAX_BLUR_RADIUS, 2, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, sigma),
      g_param_spec_double ("sigma", "Sigma",
          "The Gaussian's deviation in samples, within the window; 0 derives "
          "it from the radius",
          0, G_MAXDOUBLE, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, sigma_color),
      g_param_spec_double ("sigma-color", "Sigma of colour",
          "For bilateral, the deviation in sample values; 0 is a tenth of "
          "their range",
          0, G_MAXDOUBLE, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_components (
      filter_class, G_STRUCT_OFFSET (Settings, components));
}

static void
gst_cl_blur_init (GstCLBlur *self)
{
}
