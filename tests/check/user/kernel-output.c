/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clkernel's parameters, other outputs, Bayer colours and kernels on images. */
#include <glib/gstdio.h>
#include <gst/cl/cl.h>
#include <gst/ops/user/gstclusersource.h>
#include <support/programs.h>
#include <support/rig.h>

#define FUNCTION(value) \
  "float f (Frame in, int x, int y, int c, float4 p) { return " value "; }"
#define KERNEL(name, arguments, body) \
  "__kernel void " name \
  " (__write_only image2d_t to, unsigned int index, " arguments \
  ") { int2 at = (int2) (get_global_id (0), get_global_id (1)); " body " }\n"
#define SOURCE "__read_only image2d_t from"

static gchar *path;

static void
make_file (void)
{
  g_close (g_file_open_tmp (NULL, &path, NULL), NULL);
}

static void
remove_file (void)
{
  g_remove (path);
  g_free (path);
}

static GstHarness *
harness_for (const gchar *text, const gchar *settings)
{
  fail_unless (g_file_set_contents (path, text, -1, NULL));
  return test_harness_new ("clkernel location=\"%s\" %s", path, settings);
}

#define assert_gives(harness, caps, input, ...) \
  G_STMT_START \
  { \
    const guint8 expected[] = { __VA_ARGS__ }; \
    g_autoptr (GstCaps) in_caps = test_caps (caps); \
    g_autoptr (GstBuffer) output = \
        test_process (harness, in_caps, test_buffer_of (input)); \
\
    gst_check_buffer_data (output, expected, sizeof expected); \
  } \
  G_STMT_END

static void
assert_refuses (GstHarness *harness, const gchar *stream, const gchar *words)
{
  g_autoptr (GstCaps) caps = test_caps ("%s", stream);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  fail_if (test_push (harness, caps,
               test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, words);
}

static const guint8 ramp[] = { 10, 20, 30, 40, 50, 60, 70, 80 };

GST_START_TEST (test_parameters)
{
  g_autoptr (GString) many = g_string_new ("1");

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = harness_for (
      FUNCTION ("y ? parameter (in, 62 + x) + parameter_count (in) "
                ": parameter (in, x - 1)"),
      "parameters=7,8");
  assert_gives (harness, "GRAY8 4x2", ramp, 0, 7, 8, 0, 2, 2, 2, 2);

  guint programs = test_count_programs (harness->element);
  for (guint i = 2; i <= 64; i++)
    g_string_append_printf (many, " %u", i);
  g_object_set (harness->element, "parameters", many->str, NULL);
  assert_gives (harness, "GRAY8 4x2", ramp, 0, 1, 2, 3, 127, 128, 64, 64);
  fail_unless_equals_int (test_count_programs (harness->element), programs);

  g_object_set (
      harness->element, "parameters", g_string_append (many, " 65")->str, NULL);
  assert_refuses (harness, "GRAY8 4x2", "parameters|65 numbers|64");
}
GST_END_TEST;

GST_START_TEST (test_another_size_and_format)
{
  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = harness_for (
      FUNCTION (
          "sample (in, x * frame_width (in, c) / frame_width (output_frame "
          "(in), c), 1, c) + c + frame_max (output_frame (in)) - 255 + "
          "sample (output_frame (in), x, y, c)"),
      "");

  gst_harness_set_src_caps (harness, test_caps ("GRAY8 4x2"));
  gst_harness_set_sink_caps (harness, test_caps ("BGRx 2x1"));
  assert_gives (harness, "GRAY8 4x2", ramp, 52, 51, 50, 255, 72, 71, 70, 255);
}
GST_END_TEST;

GST_START_TEST (test_bayer_to_a_tensor)
{
  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness =
      harness_for (FUNCTION ("10 * bayer_color (in, x - 2, y) + "
                             "bayer_color (output_frame (in), x, y) + 1"),
          "");

  gst_harness_set_sink_caps (harness, test_caps ("uint8 1:3:2:1"));
  assert_gives (harness, "bayer:grbg 4x2", ramp, 10, 0, 10, 20, 10, 20);
}
GST_END_TEST;

/* The function would copy luma into red, if it were left to convert. */
GST_START_TEST (test_upstream_converts_if_it_can)
{
  test_set_mode (TEST_MODE_NATIVE);
  fail_unless (
      g_file_set_contents (path, FUNCTION ("sample (in, x, y, c)"), -1, NULL));
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc num-buffers=1 pattern=blue ! "
      "video/x-raw,format=I420,width=8,height=8 ! videoconvert ! queue ! "
      "clkernel location=\"%s\" ! video/x-raw,format=RGBx ! fakesink name=end",
      path);
  g_autoptr (GstElement) end = gst_bin_get_by_name (GST_BIN (pipeline), "end");
  g_autoptr (GstSample) sample = NULL;
  guint8 pixel[3];

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE));
  g_object_get (end, "last-sample", &sample, NULL);
  gst_buffer_extract (gst_sample_get_buffer (sample), 0, pixel, sizeof pixel);
  g_clear_pointer (&sample, gst_sample_unref);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless (pixel[0] < 4 && pixel[1] < 4 && pixel[2] > 250);
}
GST_END_TEST;

GST_START_TEST (test_only_short_loops_are_unrolled)
{
  static const gchar *const quick[] = { "",
    "for(i=-2;i<=2;i++)for(j=0;j<5;++j)",
    "#define R 4\nfor(int i=-R;i<=R;i+=1)for(int j=-R;j<=R;j++)" };
  static const gchar *const slow[] = {
    "for (int i = -15; i <= 15; i++) for (int j = -15; j <= 15; j++)",
    "for (int i = 0; i < n; i++)", "for (;;)",
    "#define R 4 * 99\nfor (int i = 0; i < R; i++)",
    "#pragma unroll\nfor (int i = 0; i < 2; i++)"
  };

  for (guint i = 0; i < G_N_ELEMENTS (quick); i++)
    fail_unless (gst_cl_user_source_has_only_short_loops (quick[i]), "%u", i);
  for (guint i = 0; i < G_N_ELEMENTS (slow); i++)
    fail_if (gst_cl_user_source_has_only_short_loops (slow[i]), "%u", i);
}
GST_END_TEST;

static gboolean
skips_images (GstHarness *harness)
{
  GstCLContext *context = GST_CL_FILTER (harness->element)->context;

  if (gst_cl_context_get_device (context)->has_images)
    return FALSE;
  assert_refuses (harness, "GRAY8 4x2", "needs images");
  test_skip ("the device has no images");
  return TRUE;
}

GST_START_TEST (test_kernel_on_images)
{
  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness =
      harness_for (KERNEL ("other", SOURCE, "") KERNEL ("brighten", SOURCE,
                       "write_imagef (to, at, read_imagef (from, at) + "
                       "(float4) (index, 2, 0, 0) / 255);"),
          "kernel-name=brighten");

  if (skips_images (harness))
    return;
  assert_gives (harness, "GRAY8 4x2", ramp, 10, 20, 30, 40, 50, 60, 70, 80);
  assert_gives (harness, "GRAY8 4x2", ramp, 11, 21, 31, 41, 51, 61, 71, 81);
  assert_gives (harness, "xBGR 2x1", ramp, 10, 20, 32, 42, 50, 60, 72, 82);
  assert_gives (harness, "GRAY16_BE 2x2", ramp, 13, 23, 33, 43, 53, 63, 73, 83);
  assert_refuses (harness, "YUY2 4x2", "YUY2|clconvert");
}
GST_END_TEST;

GST_START_TEST (test_bad_kernels)
{
  static const gchar *const cases[][3] = {
    { KERNEL ("a", SOURCE, "") KERNEL ("b", SOURCE, ""), "", "kernel-name" },
    { KERNEL ("a", SOURCE ", float gain", ""), "", "must take|there are 1" },
    { KERNEL ("a", SOURCE ", image2d_t second", ""), "", "must take" },
    { KERNEL ("a", SOURCE, "gain = 1;"), "", "Cannot build|gain" },
    { KERNEL ("a", SOURCE, ""), "parameters=1", "parameters|function" },
  };

  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness =
      harness_for (cases[__i__][0], cases[__i__][1]);
  if (!skips_images (harness))
    assert_refuses (harness, "GRAY8 4x2", cases[__i__][2]);
}
GST_END_TEST;

static Suite *
kernel_output_suite (void)
{
  Suite *suite = suite_create ("kernel-output");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_checked_fixture (tcase, make_file, remove_file);
  test_add_in_two_modes (tcase, test_parameters, TEST_MODE_LIKE_A_GPU);
  test_add_in_two_modes (
      tcase, test_another_size_and_format, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_bayer_to_a_tensor);
  tcase_add_test (tcase, test_upstream_converts_if_it_can);
  tcase_add_test (tcase, test_only_short_loops_are_unrolled);
  tcase_add_test (tcase, test_kernel_on_images);
  tcase_add_loop_test (tcase, test_bad_kernels, 0, 5);
  return suite;
}

GST_CHECK_MAIN (kernel_output)
