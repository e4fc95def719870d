/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clconvert
 *
 * Changes format, colorimetry and size as the caps ask, between video and
 * tensors in any direction, with a gain and an offset.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clconvert gain=0.00392157 ! \
 *     other/tensors,types=float32,layout=nchw ! fakesink
 * ```
 */
#include "gstclconvert-caps.h"
#include <gst/elements/gstclelements.h>

#include <gst/ops/convert/gstclconvertop.h>

typedef GstCLConvertParams Settings;

static const GEnumValue methods[] = {
  { GST_CL_SCALE_BILINEAR, "Interpolate between the four nearest samples",
      "bilinear" },
  { GST_CL_SCALE_NEAREST, "Take the nearest sample", "nearest" },
  { GST_CL_SCALE_AREA, "Average the area that a pixel covers", "area" },
  { 0 },
};

static const GEnumValue channel_orders[] = {
  { GST_CL_CHANNELS_RGB, "Red, green, blue", "rgb" },
  { GST_CL_CHANNELS_BGR, "Blue, green, red", "bgr" },
  { 0 },
};

G_DECLARE_FINAL_TYPE (
    GstCLConvert, gst_cl_convert, GST, CL_CONVERT, GstCLFilter)

struct _GstCLConvert {
  GstCLFilter parent;
  GstCLConvertOp *op;
};

G_DEFINE_TYPE (GstCLConvert, gst_cl_convert, GST_TYPE_CL_FILTER)
GST_ELEMENT_REGISTER_DEFINE (
    clconvert, "clconvert", GST_RANK_NONE, gst_cl_convert_get_type ())

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);

  self->op = gst_cl_convert_op_new (
      filter->context, &filter->in_info, &filter->out_info, error);
  return self->op != NULL;
}

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  return gst_cl_convert_op_describe (
      GST_CL_CONVERT (filter)->op, filter->settings, step, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_CONVERT (filter)->op, gst_cl_convert_op_free);
}

static void
gst_cl_convert_class_init (GstCLConvertClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL converter", "Filter/Converter/Video/Scaler/Colorspace",
      "Converts and scales video and tensors", GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->changes_format = TRUE;
  filter_class->transform_formats = gst_cl_convert_transform_formats;
  filter_class->fixate_format = gst_cl_convert_fixate_format;
  filter_class->configure = configure;
  filter_class->describe_step = describe_step;
  filter_class->reset = reset;

  filter_class->settings_size = sizeof (Settings);
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, gain),
      g_param_spec_double ("gain", "Gain", "Multiplies each sample but alpha",
          -G_MAXFLOAT, G_MAXFLOAT, 1, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, offset),
      g_param_spec_double ("offset", "Offset", "Is added after the gain",
          -G_MAXFLOAT, G_MAXFLOAT, 0, GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, gains),
      g_param_spec_string ("gains", "Gains",
          "A gain for each component, separated by commas; replaces gain", NULL,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, offsets),
      g_param_spec_string ("offsets", "Offsets",
          "An offset for each component, separated by commas; replaces offset",
          NULL, GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, method),
      g_param_spec_enum ("method", "Method", "How to scale",
          gst_cl_register_enum ("GstCLScaleMethod", methods),
          GST_CL_SCALE_BILINEAR, GST_CL_PARAM_READY));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, channel_order),
      g_param_spec_enum ("channel-order", "Channel order",
          "The colours of a tensor that is converted to or from video",
          gst_cl_register_enum ("GstCLChannelOrder", channel_orders),
          GST_CL_CHANNELS_RGB, GST_CL_PARAM_READY));
}

static void
gst_cl_convert_init (GstCLConvert *self)
{
}
