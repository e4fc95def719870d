/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer 1.30 has video of half floats, which only a flag tells from 16-bit
 * integers. This program stands in for its table of formats. */
#include <gst/check/gstcheck.h>
#include <gst/cl/cl.h>

#define FLAG_FLOAT (1 << 10)
#define GREY(format_name, more_flags) \
  { \
    .name = (format_name), \
    .flags = \
        GST_VIDEO_FORMAT_FLAG_GRAY | GST_VIDEO_FORMAT_FLAG_LE | (more_flags), \
    .bits = 16, .n_components = 1, .depth = { 16 }, .pixel_stride = { 2 }, \
    .n_planes = 1 \
  }

__attribute__ ((visibility ("default"))) const GstVideoFormatInfo *
gst_video_format_get_info (GstVideoFormat format)
{
  static const GstVideoFormatInfo integers = GREY ("GRAY16_LE", 0);
  static const GstVideoFormatInfo floats = GREY ("GRAY_F16LE", FLAG_FLOAT);

  return format == GST_VIDEO_FORMAT_GRAY16_LE ? &integers : &floats;
}

GST_START_TEST (test_caps_leave_floats_out)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_new (GST_CL_VIDEO);
  g_autofree gchar *formats = gst_value_serialize (
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format"));

  fail_unless (
      strstr (formats, "GRAY16_LE") && !strchr (formats, ','), "%s", formats);
}
GST_END_TEST;

static Suite *
convert_float_video_suite (void)
{
  Suite *suite = suite_create ("convert-float-video");
  TCase *tcase = tcase_create ("general");

  suite_add_tcase (suite, tcase);
  tcase_add_test (tcase, test_caps_leave_floats_out);
  return suite;
}

GST_CHECK_MAIN (convert_float_video)
