/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing a device, and sharing its context. */
#include <gst/app/app.h>
#include <gst/cl/cl.h>
#include <support/rig.h>

#define SOURCE \
  "videotestsrc num-buffers=3 pattern=white ! " \
  "video/x-raw,format=GRAY8,width=16,height=8 "

static GstCLContext *
context_of (GstElement *pipeline, const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), name);

  return GST_CL_FILTER (element)->context;
}

static void
preroll (GstElement *pipeline)
{
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
      GST_STATE_CHANGE_SUCCESS);
}

/* A context that is not the process's shared one. */
static GstCLContext *
application_context (const gchar *request)
{
  const GstCLDeviceInfo *device = gst_cl_device_info_choose (request, NULL);
  cl_context handle = clCreateContext (NULL, 1, &device->id, NULL, NULL, NULL);
  GstCLContext *context = gst_cl_context_new_wrapped (handle, device->id, NULL);

  fail_unless (context != NULL);
  clReleaseContext (handle);
  return context;
}

static void
offer (GstElement *element, GstCLContext *context)
{
  g_autoptr (GstContext) packed = gst_cl_context_to_gst_context (context, TRUE);

  gst_element_set_context (element, packed);
}

GST_START_TEST (test_nested_bins_share_one_context)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      SOURCE "! clmedian name=a ! queue ! fakesink ( ( " SOURCE
             "! clbitwise name=b ! fakesink ) )");

  preroll (pipeline);
  fail_unless (context_of (pipeline, "a") != NULL);
  fail_unless (context_of (pipeline, "a") == context_of (pipeline, "b"));
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST;

/* Given to the pipeline, or only to the first element. */
GST_START_TEST (test_application_context_wins)
{
  g_autoptr (GstCLContext) context = application_context ("auto");
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      SOURCE "! clmedian name=a ! queue ! clbitwise name=b ! fakesink");
  g_autoptr (GstElement) first = gst_bin_get_by_name (GST_BIN (pipeline), "a");

  offer (__i__ ? first : pipeline, context);
  for (gint round = 0; round < 2; round++) {
    preroll (pipeline);
    fail_unless (context_of (pipeline, "a") == context);
    fail_unless (context_of (pipeline, "b") == context);
    gst_element_set_state (pipeline, GST_STATE_NULL);
  }
}
GST_END_TEST;

static void
assert_sample_is_all (GstSample *sample, guint8 value)
{
  guint8 expected[16 * 8];

  memset (expected, value, sizeof expected);
  gst_check_buffer_data (
      gst_sample_get_buffer (sample), expected, sizeof expected);
}

static GstSample *
pull (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  GstSample *sample = gst_app_sink_pull_sample (GST_APP_SINK (sink));
  fail_unless (sample != NULL);
  return sample;
}

GST_START_TEST (test_frames_cross_contexts_and_outlive_them)
{
  test_set_mode (__i__);
  GstCLContext *context = application_context ("auto");
  GstElement *first =
      test_pipeline_new (SOURCE "! clbitwise operation=or scalar=255 ! "
                                "clbitwise scalar=0x3c ! appsink name=out");
  g_autoptr (GstElement) second =
      test_pipeline_new ("appsrc name=in format=time ! clbitwise operation=xor "
                         "scalar=1 ! appsink name=out");
  g_autoptr (GstElement) source = gst_bin_get_by_name (GST_BIN (second), "in");

  offer (first, context);
  g_autoptr (GstSample) sample = pull (first);
  gst_element_set_state (first, GST_STATE_NULL);
  gst_object_unref (first);
  gst_object_unref (context);

  gst_element_set_state (second, GST_STATE_PLAYING);
  gst_app_src_push_sample (GST_APP_SRC (source), sample);
  g_autoptr (GstSample) result = pull (second);
  gst_element_set_state (second, GST_STATE_NULL);
  assert_sample_is_all (result, 0x3d);
  assert_sample_is_all (sample, 0x3c);
}
GST_END_TEST;

GST_START_TEST (test_two_devices_in_one_pipeline)
{
  g_setenv ("POCL_DEVICES", "pthread pthread", TRUE);
  if (!gst_cl_device_info_get (1)) {
    test_skip ("there is only one OpenCL device");
    return;
  }

  g_autoptr (GstCLContext) other = application_context ("0");
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      SOURCE "! clbitwise operation=or scalar=255 name=a ! clbitwise "
             "scalar=0x3c device=1 name=b ! appsink name=out");
  g_autoptr (GstElement) plain = test_pipeline_new (
      SOURCE "! clbitwise device=1 name=a ! clmedian name=b ! fakesink");

  offer (pipeline, other);
  g_autoptr (GstSample) sample = pull (pipeline);
  fail_unless (context_of (pipeline, "a") == other);
  fail_unless_equals_int (
      gst_cl_context_get_device (context_of (pipeline, "b"))->index, 1);
  assert_sample_is_all (sample, 0x3c);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  preroll (plain);
  fail_unless_equals_int (
      gst_cl_context_get_device (context_of (plain, "b"))->index, 1);
  gst_element_set_state (plain, GST_STATE_NULL);
}
GST_END_TEST;

GST_START_TEST (test_requests)
{
  const GstCLDeviceInfo *device = gst_cl_device_info_choose ("auto", NULL);
  g_autofree gchar *part = g_ascii_strup (device->name + 1, 6);
  g_autofree gchar *index = g_strdup_printf ("%u", device->index);

  fail_unless (gst_cl_device_info_choose (part, NULL) == device);
  fail_unless (gst_cl_device_info_choose (index, NULL) == device);
  fail_unless (gst_cl_device_info_choose (
                   gst_cl_device_info_get_kind (device), NULL) == device);
  fail_unless (gst_cl_device_info_choose ("99", NULL) == NULL);
}
GST_END_TEST;

GST_START_TEST (test_property_wins_over_environment)
{
  g_autoptr (GstElement) unset =
      test_pipeline_new (SOURCE "! clupload ! fakesink");
  g_autoptr (GstElement) set =
      test_pipeline_new (SOURCE "! clupload device=auto ! fakesink");

  g_setenv ("GST_CL_DEVICE", "abacus", TRUE);
  g_autofree gchar *error = test_pipeline_run (unset);
  test_assert_contains (error, "\"abacus\"");
  test_assert_contains (error, gst_cl_device_info_get (0)->name);
  fail_unless (test_pipeline_run (set) == NULL);
}
GST_END_TEST;

static Suite *
context_suite (void)
{
  Suite *suite = suite_create ("context");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_test (tcase, test_nested_bins_share_one_context);
  tcase_add_loop_test (tcase, test_application_context_wins, 0, 2);
  test_add_in_all_modes (tcase, test_frames_cross_contexts_and_outlive_them);
  tcase_add_test (tcase, test_two_devices_in_one_pipeline);
  tcase_add_test (tcase, test_requests);
  tcase_add_test (tcase, test_property_wins_over_environment);
  return suite;
}

GST_CHECK_MAIN (context)
