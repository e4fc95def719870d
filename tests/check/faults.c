/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A driver that fails. The functions here take the place of the ICD loader's,
 * because the program exports them. */
#include <dlfcn.h>
#include <gst/cl/cl.h>
#include <support/rig.h>

#define REAL(function) ((__typeof__ (function) *) dlsym (RTLD_NEXT, #function))

static gint refuse_pinning;
static gint fail_kernels;

cl_mem
clCreateBuffer (cl_context context, cl_mem_flags flags, size_t size,
    void *host_ptr, cl_int *errcode_ret)
{
  if (refuse_pinning && (flags & CL_MEM_ALLOC_HOST_PTR)) {
    *errcode_ret = CL_OUT_OF_HOST_MEMORY;
    return NULL;
  }
  return REAL (clCreateBuffer) (context, flags, size, host_ptr, errcode_ret);
}

cl_int
clGetEventInfo (cl_event event, cl_event_info param_name,
    size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
  cl_int result = REAL (clGetEventInfo) (
      event, param_name, param_value_size, param_value, param_value_size_ret);
  cl_command_type type = 0;

  REAL (clGetEventInfo)
  (event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
  if (g_atomic_int_get (&fail_kernels) && type == CL_COMMAND_NDRANGE_KERNEL &&
      param_name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      *(cl_int *) param_value == CL_COMPLETE)
    *(cl_int *) param_value = CL_OUT_OF_RESOURCES;
  return result;
}

GST_START_TEST (test_no_pinned_memory)
{
  g_autoptr (GstCaps) caps = test_caps ("uint8 4:1:1:1");
  const guint8 input[] = { 1, 2, 3, 4 }, expected[] = { 0, 3, 2, 5 };
  guint warnings = 0;

  refuse_pinning = TRUE;
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clbitwise operation=xor scalar=1");
  g_autoptr (GstBus) bus = gst_element_get_bus (harness->element);
  for (gint i = 0; i < 10; i++) {
    fail_unless_equals_int (
        test_push (harness, caps, test_buffer_of (input)), GST_FLOW_OK);
    g_autoptr (GstBuffer) output = gst_harness_pull (harness);
    gst_check_buffer_data (output, expected, sizeof expected);
  }
  for (GstMessage *message;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING)); warnings++)
    gst_message_unref (message);
  fail_unless_equals_int (warnings, 1);
}
GST_END_TEST;

/* The failed frame is the output, or only what the output was made from. */
GST_START_TEST (test_a_failed_frame_never_maps)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GstMapInfo map;

  test_set_mode (__i__);
  g_autoptr (GstHarness) maker = test_harness_new ("clmedian");
  g_autoptr (GstHarness) user = test_harness_new ("clmedian");
  fail_kernels = TRUE;
  fail_unless_equals_int (
      test_push (maker, caps, test_random_buffer (caps, rand, TEST_TIGHT)),
      GST_FLOW_OK);
  g_autoptr (GstBuffer) failed = gst_harness_pull (maker);
  for (gint i = 0; i < 2; i++)
    fail_if (gst_buffer_map (failed, &map, GST_MAP_READ));
  g_autofree gchar *error = test_pop_error (maker->element);
  test_assert_contains (error, "CL_OUT_OF_RESOURCES");

  fail_kernels = FALSE;
  fail_unless_equals_int (
      test_push (user, caps, gst_buffer_ref (failed)), GST_FLOW_OK);
  g_autoptr (GstBuffer) derived = gst_harness_pull (user);
  fail_if (gst_buffer_map (derived, &map, GST_MAP_READ));
}
GST_END_TEST;

GST_START_TEST (test_a_failure_that_nobody_reads_is_reported)
{
  test_set_mode (__i__);
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("videotestsrc num-buffers=1 ! "
                         "video/x-raw,format=GRAY8 ! clmedian ! fakesink");

  fail_kernels = TRUE;
  g_autofree gchar *error = test_pipeline_run (pipeline);
  test_assert_contains (error, "run a kernel|CL_OUT_OF_RESOURCES");
  fail_kernels = FALSE;
  fail_unless (test_pipeline_run (pipeline) == NULL);
}
GST_END_TEST;

static Suite *
faults_suite (void)
{
  Suite *suite = suite_create ("faults");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_test (tcase, test_no_pinned_memory);
  test_add_in_all_modes (tcase, test_a_failed_frame_never_maps);
  test_add_in_all_modes (tcase, test_a_failure_that_nobody_reads_is_reported);
  return suite;
}

GST_CHECK_MAIN (faults)
