/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clconvolve
 *
 * Replaces each sample by the sum of its neighbours, weighted by a matrix, with
 * replicated borders.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clconvolve matrix=sobel ! \
 *     fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>
#include <gst/ops/filters/gstclconvolveop.h>

typedef GstCLConvolveParams Settings;

G_DECLARE_FINAL_TYPE (
    GstCLConvolve, gst_cl_convolve, GST, CL_CONVOLVE, GstCLFilter)

struct _GstCLConvolve {
  GstCLFilter parent;
  GstCLWindowFilter *window;
};

G_DEFINE_TYPE (GstCLConvolve, gst_cl_convolve, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clconvolve, "clconvolve", GST_RANK_NONE, gst_cl_convolve_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLConvolve *self = GST_CL_CONVOLVE (filter);

  self->window =
      gst_cl_window_filter_new (filter->context, &filter->in_info, TRUE, error);
  return self->window != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  return gst_cl_convolve_configure (GST_CL_CONVOLVE (filter)->window,
      &filter->in_info, filter->settings, error);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_window_filter_run (
      GST_CL_CONVOLVE (filter)->window, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (
      &GST_CL_CONVOLVE (filter)->window, gst_cl_window_filter_free);
}

static void
gst_cl_convolve_class_init (GstCLConvolveClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL convolution", "Filter/Effect/Video",
      "Sharpens, finds edges or applies any matrix", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->process = process;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, matrix),
      g_param_spec_string ("matrix", "Matrix",
          "sharpen, sobel, laplacian, or rows as in \"1 2 1 / 2 4 2 / 1 2 1\" "
          "with odd sides up to 31",
          "sharpen", GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, gain),
      g_param_spec_double ("gain", "Gain", "Multiplies the weighted sum",
          -G_MAXFLOAT, G_MAXFLOAT, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, offset),
      g_param_spec_double ("offset", "Offset",
          "Is added last, to all but chroma", -G_MAXFLOAT, G_MAXFLOAT, 0,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, absolute),
      g_param_spec_boolean ("absolute", "Absolute",
          "Drop the sign before the offset is added", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_components (
      filter_class, G_STRUCT_OFFSET (Settings, components));
}

static void
gst_cl_convolve_init (GstCLConvolve *self)
{
}
