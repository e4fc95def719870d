/* SPDX-License-Identifier: LGPL-2.1-or-later */
/**
 * SECTION:element-clconvert
 *
 * Changes format, colorimetry and size as the caps ask, between video and
 * tensors in any direction, with a gain and an offset. It also crops, turns,
 * demosaics Bayer and maps HDR to SDR.
 *
 * ```
 * gst-launch-1.0 videotestsrc num-buffers=10 ! clconvert gain=0.00392157 ! \
 *     other/tensors,types=float32,layout=nchw ! fakesink
 * ```
 */
#include "gstclconvert.h"

#include <gst/elements/gstclelements.h>

#define OPAQUE_BLACK 0xff000000

typedef GstCLConvertSettings Settings;

static const GEnumValue methods[] = {
  { GST_CL_SCALE_BILINEAR, "Interpolate between the four nearest samples",
      "bilinear" },
  { GST_CL_SCALE_NEAREST, "Take the nearest sample", "nearest" },
  { GST_CL_SCALE_AREA, "Average the area that a pixel covers", "area" },
  { GST_CL_SCALE_AUTO, "Bilinear down to half size, and area below that",
      "auto" },
  { GST_CL_SCALE_BICUBIC, "Catmull and Rom's cubic spline", "bicubic" },
  { GST_CL_SCALE_LANCZOS, "Lanczos's filter of three lobes", "lanczos" },
  { 0 },
};

static const GEnumValue fits[] = {
  { GST_CL_FIT_AUTO,
      "Borders where video has a fixed size and pixel aspect ratio, else "
      "stretch",
      "auto" },
  { GST_CL_FIT_STRETCH, "Fill the output with the whole picture", "stretch" },
  { GST_CL_FIT_BORDERS, "Keep the picture's shape, and add borders",
      "borders" },
  { GST_CL_FIT_CROP, "Keep the picture's shape, and cut off the excess",
      "crop" },
  { 0 },
};

static const GEnumValue channel_orders[] = {
  { GST_CL_CHANNELS_RGB, "Red, green, blue", "rgb" },
  { GST_CL_CHANNELS_BGR, "Blue, green, red", "bgr" },
  { 0 },
};

G_DEFINE_TYPE_WITH_CODE (GstCLConvert, gst_cl_convert, GST_TYPE_CL_FILTER,
    G_IMPLEMENT_INTERFACE (GST_TYPE_VIDEO_DIRECTION, NULL))
GST_ELEMENT_REGISTER_DEFINE (
    clconvert, "clconvert", GST_RANK_NONE, gst_cl_convert_get_type ())

/* GStreamer puts its default in the place of a name that it does not know. */
static gboolean
set_caps (GstBaseTransform *trans, GstCaps *in, GstCaps *out)
{
  const gchar *names[] = {
    gst_structure_get_string (gst_caps_get_structure (in, 0), "colorimetry"),
    gst_structure_get_string (gst_caps_get_structure (out, 0), "colorimetry"),
  };
  g_autoptr (GError) error = NULL;
  GstVideoColorimetry parsed;

  for (guint i = 0; g_strcmp0 (names[0], names[1]) != 0 && i < 2; i++) {
    if (!names[i] || gst_video_colorimetry_from_string (&parsed, names[i]))
      continue;
    gst_cl_fail (&error, GST_CL_ERROR_FORMAT,
        "Cannot convert %s colorimetry=%s, which GStreamer does not know. Use "
        "a "
        "name such as bt709, sRGB or bt2100-pq.",
        i == 0 ? "from" : "to", names[i]);
    gst_cl_filter_post_error (GST_CL_FILTER (trans), error);
    return FALSE;
  }
  return GST_BASE_TRANSFORM_CLASS (gst_cl_convert_parent_class)
      ->set_caps (trans, in, out);
}

static gboolean
configure (GstCLFilter *filter, GError **error)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);

  self->op = gst_cl_convert_op_new (
      filter->context, &filter->in_info, &filter->out_info, error);
  return self->op != NULL;
}

/* A list that is unset leaves the @single value. The operation checks the
 * count. */
static gboolean
read_list (GstCLConvertList *list, const gchar *name, const gchar *text,
    gdouble single, GError **error)
{
  g_autoptr (GArray) numbers = gst_cl_parse_numbers (name, text, NULL, error);

  if (!numbers)
    return FALSE;
  *list = (GstCLConvertList){ MAX (numbers->len, 1), { single } };
  for (guint i = 0; i < MIN (numbers->len, G_N_ELEMENTS (list->values)); i++)
    list->values[i] = g_array_index (numbers, gdouble, i);
  return TRUE;
}

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);
  const GstCLConvertSettings *settings = filter->settings;
  GstCLConvertParams *params = &self->params;

  *params = (GstCLConvertParams){ .method = settings->method,
    .border_color = settings->border_color,
    .channel_order = settings->channel_order };
  return gst_cl_convert_find_view (self, &params->view, error) &&
      read_list (
          &params->gains, "gains", settings->gains, settings->gain, error) &&
      read_list (&params->offsets, "offsets", settings->offsets,
          settings->offset, error) &&
      gst_cl_convert_op_describe (self->op, params, step, error);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  GstCLConvert *self = GST_CL_CONVERT (filter);

  return gst_cl_convert_op_run (
      self->op, filter->queue, &self->params, in, out, error);
}

static void
reset (GstCLFilter *filter)
{
  g_clear_pointer (&GST_CL_CONVERT (filter)->op, gst_cl_convert_op_free);
}

static void
add_framing_settings (GstCLFilterClass *klass)
{
  static const struct {
    const gchar *name, *nick, *blurb;
    gsize offset;
  } crops[] = {
    { "crop-left", "Crop left", "Columns cut off the input's left side",
        G_STRUCT_OFFSET (Settings, crop_left) },
    { "crop-right", "Crop right", "Columns cut off the input's right side",
        G_STRUCT_OFFSET (Settings, crop_right) },
    { "crop-top", "Crop top", "Rows cut off the input's top",
        G_STRUCT_OFFSET (Settings, crop_top) },
    { "crop-bottom", "Crop bottom", "Rows cut off the input's bottom",
        G_STRUCT_OFFSET (Settings, crop_bottom) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (crops); i++) {
    gst_cl_filter_class_add_setting (klass, crops[i].offset,
        g_param_spec_int (crops[i].name, crops[i].nick, crops[i].blurb, 0,
            G_MAXINT, 0, GST_CL_PARAM_CONTROLLABLE));
  }
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, direction),
      g_param_spec_enum ("video-direction", "Video direction",
          "How to turn or mirror the picture after the crop; auto follows the "
          "image-orientation tag",
          GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_IDENTITY,
          GST_CL_PARAM_CONTROLLABLE));
  gst_cl_filter_class_add_setting (klass, G_STRUCT_OFFSET (Settings, fit),
      g_param_spec_enum ("fit", "Fit",
          "What to do when the output has another shape than the picture",
          gst_cl_register_enum ("GstCLFit", fits), GST_CL_FIT_AUTO,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (klass,
      G_STRUCT_OFFSET (Settings, border_color),
      g_param_spec_uint ("border-color", "Border colour",
          "The colour of borders, as 0xAARRGGBB", 0, G_MAXUINT32, OPAQUE_BLACK,
          GST_CL_PARAM_CONTROLLABLE));
}

static void
gst_cl_convert_class_init (GstCLConvertClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "OpenCL converter", "Filter/Converter/Video/Scaler/Colorspace",
      "Converts, demosaics, crops, turns and scales video and tensors",
      GST_CL_AUTHOR);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->changes_format = TRUE;
  filter_class->configure = configure;
  filter_class->describe_step = describe_step;
  filter_class->process = process;
  filter_class->reset = reset;
  GST_BASE_TRANSFORM_CLASS (klass)->set_caps = set_caps;
  gst_cl_convert_init_framing (filter_class);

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
          gst_cl_register_enum ("GstCLScaleMethod", methods), GST_CL_SCALE_AUTO,
          GST_CL_PARAM_PLAYING));
  gst_cl_filter_class_add_setting (filter_class,
      G_STRUCT_OFFSET (Settings, channel_order),
      g_param_spec_enum ("channel-order", "Channel order",
          "The colours of a tensor that is converted to or from video",
          gst_cl_register_enum ("GstCLChannelOrder", channel_orders),
          GST_CL_CHANNELS_RGB, GST_CL_PARAM_READY));
  add_framing_settings (filter_class);
}

static void
gst_cl_convert_init (GstCLConvert *self)
{
  /* The first caps that are offered already need the least work, and after a
   * crop or a turn those are not downstream's own. */
  gst_base_transform_set_prefer_passthrough (GST_BASE_TRANSFORM (self), FALSE);
  self->stream_orientation = self->global_orientation =
      GST_VIDEO_ORIENTATION_AUTO;
}
