/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bad input and a bad set-up give an error that names the cause. */
#include <gst/cl/cl.h>
#include <support/rig.h>

#define SOURCE "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8 "

static const struct {
  const gchar *launch;
  const gchar *caps;
  gsize size;
  const gchar *words;
} cases[] = {
  { "clmedian", "I420 64x48", 4607, "4607|too short|I420 64x48|4608" },
  { "clupload", "GRAY8 4x4", 0, "0 bytes|too short" },
  { "cldownload", "bayer:rggb 4x4", 15, "too short" },
  { "clmedian", "RGBA 30000x30000", 16, "too large|RGBA 30000x30000" },
  { "clmedian", "RGBA 100000x100000", 16, "too large|100000" },
  { "clmedian", "bayer:rggb16le 2147483647x2", 16, "too large" },
  { "clbitwise scalar=256", "GRAY8 4x4", 16, "256|8 bits|255" },
  { "clbitwise scalar=-129", "GRAY8 4x4", 16, "-129|8 bits|-128" },
  { "clbitwise scalar=0x400", "P010_10LE 2x2", 12, "0x400|10 bits" },
  { "clbitwise scalar=18446744073709551616", "uint64 1:1:1:1", 8, "64 bits" },
  { "clbitwise scalar=1.5", "GRAY8 4x4", 16, "\"1.5\"|not an integer" },
  { "clbitwise scalar=--1", "GRAY8 4x4", 16, "not an integer" },
  { "clbitwise scalar=1,,2", "RGB 4x4", 48, "not an integer" },
  { "clbitwise scalar=1,2", "RGB 4x4", 48, "2 values|3 components" },
  { "clbitwise scalar=1,2,3,4,5", "RGB 4x4", 48, "from 1 to 4" },
  { "clclz", "float32 4:1:1:1", 16, "float32|integers" },
  { "clmedian", "int32 1:4:1:1", 16, "int32|clconvert" },
  { "clmedian", "uint8 16:1:1:1", 16, "16|layout=nchw" },
  { "clfloor", "float64 2:1:1:1", 16, "float64|float32" },
  { "clfloor", "uint8 4:0:1:1", 16, "4:0:1:1" },
  { "clfloor", "uint8 4:-4", 16, "4:-4" },
  { "clfloor", "uint8 4294967297:16", 16, "4294967297" },
  { "clfloor", "uint8 65536:65536:65536:65536", 16, "too large" },
  { "clfloor", "uint8 2:2:2:1:2", 16, "further size must be 1" },
  { "clfloor", "uint8 4:4", 17, "17|too long|16" },
  { "clfloor", "uint8 4:4", 15, "15|too short|16" },
  { "clfloor", "uint8 16 scale=0.0", 16, "scale|positive" },
  { "clfloor", "uint8 16 scale=-1", 16, "scale|positive" },
  { "clfloor", "uint8 16 scale=1e300", 16, "scale|finite" },
  { "clfloor", "uint8 16 zero-point=3", 16, "scale" },
  { "clfloor", "uint8 16 scale=1,zero-point=256", 16, "zero-point|256" },
  { "clfloor", "float32 4 scale=2", 16, "quantized" },
  { "clfloor", "uint8 16 layout=hwc", 16, "hwc|nchw" },
  { "clfloor ! capsfilter caps=other/tensors,dimensions=4:4", "uint8 4:4", 16,
      "(string)|flag set" },
  { "clfloor",
      "other/"
      "tensors,format=static,types=(string)\"uint8,uint8\",dimensions=(string)"
      "\"8,8\"",
      16, "one tensor" },
  { "clbitwise ! capsfilter caps=other/tensors,types=int8", "uint8 16", 16,
      "uint8|int8|clconvert" },
};

GST_START_TEST (test_bad_input)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", cases[__i__].launch);
  g_autoptr (GstCaps) caps = test_caps ("%s", cases[__i__].caps);

  fail_if (test_push (harness, caps,
               gst_buffer_new_allocate (NULL, cases[__i__].size, NULL)) ==
      GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, cases[__i__].words);
  fail_unless_equals_int (gst_harness_buffers_received (harness), 0);
}
GST_END_TEST;

GST_START_TEST (test_video_meta_outside_the_buffer)
{
  static const struct {
    gsize offset;
    gint stride;
  } metas[] = { { 1, 4 }, { 0, 5 }, { 0, 3 }, { 0, 0 }, { 8, -4 },
    { G_MAXSIZE - 3, 4 }, { 0, G_MAXINT } };
  g_autoptr (GstHarness) harness = test_harness_new ("clbitwise");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");

  for (guint i = 0; i < G_N_ELEMENTS (metas); i++) {
    GstBuffer *buffer = gst_buffer_new_allocate (NULL, 16, NULL);

    gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_FORMAT_GRAY8, 4, 4, 1,
        (gsize[4]){ metas[i].offset }, (gint[4]){ metas[i].stride });
    fail_unless_equals_int (test_push (harness, caps, buffer), GST_FLOW_ERROR);
    g_autofree gchar *error = test_pop_error (harness->element);
    test_assert_contains (error, "video meta|stride");
  }
}
GST_END_TEST;

GST_START_TEST (test_bad_scalar_while_playing)
{
  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("clbitwise");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  fail_unless_equals_int (
      test_push (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT)),
      GST_FLOW_OK);
  g_object_set (harness->element, "scalar", "999\xff", NULL);
  fail_unless_equals_int (
      test_push (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT)),
      GST_FLOW_ERROR);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "999");
  fail_unless (g_utf8_validate (error, -1, NULL));
  fail_unless_equals_int (gst_harness_buffers_received (harness), 1);
}
GST_END_TEST;

static void
assert_pipeline_fails (const gchar *words)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new (SOURCE "! clmedian ! fakesink");
  g_autofree gchar *error = test_pipeline_run (pipeline);

  test_assert_contains (error, words);
}

GST_START_TEST (test_no_driver)
{
  g_setenv ("OCL_ICD_VENDORS", "/nonexistent/none.icd", TRUE);
  g_unsetenv ("OCL_ICD_FILENAMES");
  assert_pipeline_fails ("No OpenCL device|pocl-opencl-icd");
}
GST_END_TEST;

GST_START_TEST (test_a_kernel_that_does_not_build)
{
  if (!gst_cl_device_info_choose ("auto", NULL)->is_pocl) {
    test_skip ("only PoCL takes build flags from the environment");
    return;
  }
  g_setenv ("POCL_EXTRA_BUILD_FLAGS", "-Dpicture=1", TRUE);
  assert_pipeline_fails ("failed to build|error|expected");
}
GST_END_TEST;

GST_START_TEST (test_larger_than_the_device)
{
  g_autoptr (GError) error = NULL;

  g_setenv ("POCL_MEMORY_LIMIT", "1", TRUE);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  guint64 limit = gst_cl_context_get_device (context)->max_allocation;
  fail_if (gst_cl_memory_new (context, limit + 1, NULL, &error));
  test_assert_contains (error->message, "too large for");

  if (limit < 1600000000) {
    g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
    g_autoptr (GstCaps) caps = test_caps ("RGBA 20000x20000");

    fail_if (test_push (harness, caps, gst_buffer_new ()) == GST_FLOW_OK);
    g_autofree gchar *text = test_pop_error (harness->element);
    test_assert_contains (text, "1600000000|too large for|smaller frames");
  }
}
GST_END_TEST;

static Suite *
errors_suite (void)
{
  Suite *suite = suite_create ("errors");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (tcase, test_bad_input, 0, G_N_ELEMENTS (cases));
  tcase_add_test (tcase, test_video_meta_outside_the_buffer);
  test_add_in_all_modes (tcase, test_bad_scalar_while_playing);
  tcase_add_test (tcase, test_no_driver);
  tcase_add_test (tcase, test_a_kernel_that_does_not_build);
  tcase_add_test (tcase, test_larger_than_the_device);
  return suite;
}

GST_CHECK_MAIN (errors)
