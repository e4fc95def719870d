/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clcolormap
 *
 * Shows grey, depth, temperature or luma in the colours of a map.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! video/x-raw,format=GRAY16_LE ! \
 *     clcolormap map=inferno ! fakesink
 * ```
 */
#include <gst/elements/gstclelements.h>

#include <gst/ops/measure/gstclcolormapop.h>

#define OUTPUT_CAPS \
  GST_VIDEO_CAPS_MAKE ( \
      "{ RGBA, BGRA, RGBx, BGRx, ARGB, ABGR, xRGB, xBGR, RGB, BGR }")

static const GEnumValue maps[] = {
  { GST_CL_COLORMAP_TURBO, "A smooth rainbow", "turbo" },
  { GST_CL_COLORMAP_INFERNO, "Black through red to pale yellow", "inferno" },
  { GST_CL_COLORMAP_VIRIDIS, "Purple through green to yellow", "viridis" },
  { GST_CL_COLORMAP_MAGMA, "Black through pink to cream", "magma" },
  { GST_CL_COLORMAP_PLASMA, "Blue through pink to yellow", "plasma" },
  { GST_CL_COLORMAP_JET, "The classic rainbow", "jet" },
  { GST_CL_COLORMAP_GREY, "Black to white", "gray" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLColormap, gst_cl_colormap, GST, CL_COLORMAP, GstCLFilter)

struct _GstCLColormap {
  GstCLFilter parent;
  GstCLColormapOp *op;
};

G_DEFINE_TYPE (GstCLColormap, gst_cl_colormap, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clcolormap, "clcolormap", GST_RANK_NONE, gst_cl_colormap_get_type ())

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  gst_cl_frame_info_set_video (
      out, GST_VIDEO_FORMAT_RGBA, out->width, out->height, NULL);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLColormap *self = GST_CL_COLORMAP (filter);
  const GstCLFrameInfo *in = &filter->in_info, *out = &filter->out_info;

  if (in->width != out->width || in->height != out->height) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The input is %ux%u, and downstream asks for %ux%u. Put clconvert "
        "after this element to scale.",
        in->width, in->height, out->width, out->height);
  }
  self->op = gst_cl_colormap_op_new (filter->context, in, out, error);
  return self->op != NULL;
}

static gboolean
update (GstCLFilter *filter, GError **error)
{
  return gst_cl_colormap_op_configure (
      GST_CL_COLORMAP (filter)->op, filter->settings, error);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return gst_cl_colormap_op_run (
      GST_CL_COLORMAP (filter)->op, filter->queue, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_COLORMAP (filter)->op, gst_cl_colormap_op_free);
}

static void
add_pad (GstElementClass *klass, const gchar *name, GstPadDirection direction,
    GstCaps *formats)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_for_pad (formats, direction);

  gst_element_class_add_pad_template (
      klass, gst_pad_template_new (name, direction, GST_PAD_ALWAYS, caps));
  gst_caps_unref (formats);
}

static void
gst_cl_colormap_class_init (GstCLColormapClass *klass)
{
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (element_class, "OpenCL colour map",
      "Filter/Converter/Video", "Shows one component or luma in false colour",
      GST_CL_AUTHOR);
  add_pad (
      element_class, "sink", GST_PAD_SINK, gst_cl_caps_new (GST_CL_ANY_KIND));
  add_pad (
      element_class, "src", GST_PAD_SRC, gst_caps_from_string (OUTPUT_CAPS));
  filter_class->changes_format = TRUE;
  filter_class->derives = GST_CL_DERIVES_FORMAT;
  filter_class->derive_output = derive_output;
  filter_class->configure = configure;
  filter_class->update = update;
  filter_class->process = process;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (GstCLColormapParams);
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLColormapParams, map),
      g_param_spec_enum ("map", "Map", "The colours",
          gst_cl_register_enum ("GstCLColormapName", maps),
          GST_CL_COLORMAP_TURBO, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLColormapParams, min),
      g_param_spec_double ("min", "Minimum",
          "The sample that gets the first colour; by default, black",
          -G_MAXDOUBLE, G_MAXDOUBLE, -G_MAXDOUBLE, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLColormapParams, max),
      g_param_spec_double ("max", "Maximum",
          "The sample that gets the last colour; by default, white",
          -G_MAXDOUBLE, G_MAXDOUBLE, G_MAXDOUBLE, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      offsetof (GstCLColormapParams, ignore_zero),
      g_param_spec_boolean ("ignore-zero", "Ignore zero",
          "Show zeros in black, as holes in a depth map", FALSE,
          GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_colormap_init (GstCLColormap *self)
{
}
