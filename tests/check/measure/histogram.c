/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <math.h>
#include <support/measuring.h>

#define BYTES \
  "GRAY8 1x1|GRAY8 700x131|RGB 37x3|xBGR 33x7|ARGB 9x9|I420 35x5|NV21 34x6|" \
  "UYVY 33x2|A420 5x3|bayer:grbg 1x1|bayer:rggb 19x7|uint8 7:11:5:2|" \
  "uint8 21:9:3:2 layout=nchw|uint8 3:9:9:1 scale=0.25,zero-point=100"
#define WORDS "GRAY16_LE 1x1|GRAY16_LE 300x131|RGBA64_LE 9x5|uint16 2:9:5:3"

static const MeasuringRow rows[] = {
  { "clhistogram", BYTES, ON_CPU | ON_GPU },
  { "clhistogram bins=7 ignore-zero=true", BYTES, ON_CPU | ON_GPU },
  { "clhistogram bins=0", "RGB 37x3|" WORDS, ON_CPU | ON_GPU },
  { "clhistogram bins=100 ignore-zero=true", WORDS, ON_CPU | ON_GPU },
  { "clhistogram bins=65536", "GRAY8 9x9|" WORDS, ON_CPU },
  { "clhistogram bins=10", "float32 3:150:40:2|float32 1:1:1:1",
      ON_CPU | ON_GPU },
  { "clhistogram bins=2000 ignore-zero=true", "float16 21:9:3:2 layout=nchw" },
  { "clhistogram", "P010_10LE 35x5|bayer:bggr12be 9x9|GRAY16_BE 37x3" },
  { "clhistogram ignore-zero=true",
      "int8 3:37:5:1|int16 3:37:5:1 scale=0.5,zero-point=-7", ON_CPU },
};

GST_START_TEST (test_rows)
{
  measuring_run_row (rows, __i__, measuring_check_histogram);
}
GST_END_TEST;

/* A flat frame also takes a GPU's path for equal neighbours, and its sums pass
 * 32 bits. */
GST_START_TEST (test_flat_frames)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY16_LE 400x300");

  test_set_mode (__i__);
  for (gint i = 0; i < 4; i++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("clhistogram ignore-zero=%d", i % 2);
    GstBuffer *buffer = gst_buffer_new_allocate (NULL, 400 * 300 * 2, NULL);

    gst_buffer_memset (buffer, 0, i / 2 * 255, 400 * 300 * 2);
    measuring_check_histogram (harness, caps, buffer);
  }
}
GST_END_TEST;

GST_START_TEST (test_floats_that_are_hard_to_sum)
{
  const gfloat samples[][4] = { { NAN, INFINITY, -INFINITY, NAN },
    { FLT_MAX, FLT_MAX, -FLT_MAX, 0 }, { 1000.001f, 1000.002f, 1000, NAN },
    { 0.25f, 0.25f, 0.25f, 0.25f }, { -0.0f, 0, 1e-30f, 3e-30f } };
  g_autoptr (GstHarness) harness = test_harness_new ("clhistogram bins=4");
  g_autoptr (GstCaps) caps = test_caps ("float32 1:4:1:1");

  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    measuring_check_histogram (harness, caps, test_buffer_of (samples[i]));
}
GST_END_TEST;

GST_START_TEST (test_message)
{
  const guint8 pixels[] = { 0, 9, 9, 0, 130, 9, 9, 0 };
  g_autoptr (GstHarness) harness =
      test_harness_new ("clhistogram bins=2 interval=3");
  g_autoptr (GstCaps) caps = test_caps ("RGBx 2x1");
  g_autoptr (GstStructure) expected = gst_structure_from_string (
      "component, component=R, min=0.0, max=130.0, mean=65.0, deviation=65.0, "
      "count=(uint)2, nonzero=(uint)1, bins=(uint)<1,1>",
      NULL);

  for (guint i = 0; i < 7; i++) {
    GstBuffer *buffer = test_buffer_of (pixels);
    guint64 time = 0;

    GST_BUFFER_PTS (buffer) = i * GST_SECOND;
    fail_unless (test_push (harness, caps, buffer) == GST_FLOW_OK);
    gst_buffer_unref (gst_harness_pull (harness));

    g_autoptr (GstStructure) message = measuring_pop_message (harness);
    fail_unless_equals_int (message != NULL, i % 3 == 0);
    if (!message)
      continue;
    fail_unless (gst_structure_has_name (message, "histogram"));
    fail_unless (gst_structure_get_uint64 (message, "running-time", &time));
    fail_unless_equals_uint64 (time, i * GST_SECOND);
    fail_unless (
        gst_structure_is_equal (measuring_get_result (message, 0), expected));
  }
}
GST_END_TEST;

GST_START_TEST (test_frames_stay_on_the_device)
{
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc num-buffers=5 ! video/x-raw,format=GRAY8 ! clupload ! "
      "clequalize ! clhistogram ! clregions ! clredact ! clcolormap ! "
      "video/x-raw(memory:OpenCLMemory) ! fakesink");
  g_autofree gchar *error = test_pipeline_run (pipeline);

  fail_if (error != NULL, "%s", error);
  fail_unless (test_stat (pipeline, "bytes-downloaded") < 5 * 4096);
}
GST_END_TEST;

GST_START_TEST (test_refusals)
{
  measuring_assert_refused ("clhistogram", "int32 1:2:2:1", "int32|clconvert");
  measuring_assert_refused (
      "clhistogram", "uint8 20000:1:1:1", "20000 channels|bins");
}
GST_END_TEST;

static Suite *
histogram_suite (void)
{
  Suite *suite = suite_create ("histogram");
  TCase *tcase = test_case_new_shared (suite, "general");

  measuring_add_rows (tcase, test_rows, rows);
  test_add_in_two_modes (tcase, test_flat_frames, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_floats_that_are_hard_to_sum);
  tcase_add_test (tcase, test_message);
  tcase_add_test (tcase, test_frames_stay_on_the_device);
  tcase_add_test (tcase, test_refusals);
  return suite;
}

GST_CHECK_MAIN (histogram)
