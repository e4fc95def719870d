/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The log, the tracer, the device provider and gst-inspect-1.0. */
#include <glib/gstdio.h>
#include <gst/cl/cl.h>
#include <support/rig.h>

/* Returns all that the command prints. */
static gchar *
run_tool (const gchar *command)
{
  g_autofree gchar *out = NULL, *err = NULL;
  gint status;

  fail_unless (g_spawn_command_line_sync (command, &out, &err, &status, NULL));
  fail_unless (status == 0, "%s: %.1000s", command, err);
  return g_strconcat (out, err, NULL);
}

static guint64
traced (const gchar *log, const gchar *element, const gchar *field)
{
  g_autofree gchar *start =
      g_strdup_printf ("clstats, element=(string)%s,", element);
  const gchar *line = strstr (log, start);
  guint64 value = 0;

  fail_unless (line != NULL, "no record of %s", element);
  g_autofree gchar *text = g_strndup (line, strcspn (line, ";"));
  g_autoptr (GstStructure) record = gst_structure_new_from_string (text);
  fail_unless (gst_structure_get_uint64 (record, field, &value));
  return value;
}

GST_START_TEST (test_tracer)
{
  test_set_mode (__i__);
  g_autofree gchar *log = run_tool (
      "env GST_TRACERS=clstats GST_DEBUG=GST_TRACER:7 GST_DEBUG_NO_COLOR=1 "
      "gst-launch-1.0 videotestsrc num-buffers=10 ! "
      "video/x-raw,format=I420,width=64,height=48 ! clmedian name=a ! "
      "clmedian name=b ! filesink location=/dev/null");
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  guint64 moved =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_DISCRETE) ? 10 * 4608 : 0;

  fail_unless_equals_uint64 (traced (log, "a", "launches"), 30);
  fail_unless (traced (log, "a", "kernel-time") > 0);
  fail_unless_equals_uint64 (traced (log, "a", "bytes-uploaded"), moved);
  fail_unless_equals_uint64 (traced (log, "a", "bytes-downloaded"), 0);
  fail_unless_equals_uint64 (traced (log, "b", "bytes-uploaded"), 0);
  fail_unless_equals_uint64 (traced (log, "b", "bytes-downloaded"), moved);
}
GST_END_TEST;

/* The log at level 5 of a run with that many frames. */
static gchar *
log_run (const gchar *variables, guint n_frames)
{
  g_autofree gchar *command = g_strdup_printf (
      "env GST_DEBUG=opencl*:5 GST_DEBUG_NO_COLOR=1 %s gst-launch-1.0 -q "
      "videotestsrc num-buffers=%u ! "
      "video/x-raw,format=GRAY8,width=64,height=48 ! "
      "identity drop-allocation=true ! clbitwise operation=not name=first ! "
      "clclz name=second ! clmedian name=third ! clclz name=last ! "
      "filesink location=/dev/null",
      variables, n_frames);

  return run_tool (command);
}

static void
assert_logged (const gchar *log, const gchar *pattern)
{
  fail_unless (g_regex_match_simple (pattern, log, 0, 0),
      "no line has \"%s\" in:\n%.3000s", pattern, log);
}

GST_START_TEST (test_the_log_tells_what_was_chosen)
{
  g_autofree gchar *log = log_run ("", 2);
  g_autofree gchar *apart =
      log_run ("GST_CL_FUSION=0 GST_CL_FORCE=discrete", 2);

  test_assert_contains (log, gst_cl_device_info_choose ("auto", NULL)->name);
  assert_logged (log, "opencldevice .*chose device .*, because");
  assert_logged (
      log, "opencldevice .*<first> runs on .*, because an element downstream");
  assert_logged (
      log, "opencldevice .*built the program of pointwise in \\d+ ms");
  assert_logged (
      log, "openclmemory .*<first> way in .*SystemMemory: (wrap|staged copy)");
  assert_logged (log, "openclmemory .*<third> way in .*used as it is");
  assert_logged (log, "openclmemory .*<last> way in .*used as it is");
  assert_logged (log, "openclfusion .*<first> .*is left to the next element");
  assert_logged (log,
      "openclfusion .*<second> fused .* 2 steps runs here, because not every "
      "consumer");
  assert_logged (log, "openclops .*median .*method");
  assert_logged (apart, "openclmemory .*<first> way in .*staged copy.*pinned");
  assert_logged (apart, "openclfusion .*<first> .*because GST_CL_FUSION is 0");
}
GST_END_TEST;

static guint
count_lines (const gchar *text)
{
  guint count = 0;

  for (; *text; text++)
    count += *text == '\n';
  return count;
}

GST_START_TEST (test_nothing_is_logged_for_each_frame)
{
  test_set_mode (__i__);
  g_autofree gchar *few = log_run ("", 3);
  g_autofree gchar *many = log_run ("", 60);

  fail_unless (count_lines (few) > 0);
  fail_unless_equals_int (count_lines (many), count_lines (few));
}
GST_END_TEST;

GST_START_TEST (test_device_monitor)
{
  g_autoptr (GstDeviceMonitor) monitor = gst_device_monitor_new ();
  g_autoptr (GHashTable) indices =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  g_setenv ("POCL_DEVICES", "pthread pthread", TRUE);
  fail_unless (
      gst_device_monitor_add_filter (monitor, "Compute/OpenCL", NULL) != 0);
  g_autolist (GstDevice) devices = gst_device_monitor_get_devices (monitor);
  for (GList *item = devices; item; item = item->next) {
    g_autoptr (GstElement) element =
        gst_object_ref_sink (gst_device_create_element (item->data, NULL));
    g_autofree gchar *name = gst_device_get_display_name (item->data);
    gchar *index;

    g_object_get (element, "device", &index, NULL);
    fail_unless_equals_string (
        gst_cl_device_info_choose (index, NULL)->name, name);
    g_hash_table_add (indices, index);
  }
  guint count = g_hash_table_size (indices);
  fail_unless (count > 0 && gst_cl_device_info_get (count - 1) &&
      !gst_cl_device_info_get (count));
}
GST_END_TEST;

GST_START_TEST (test_inspect_needs_no_driver)
{
  g_autofree gchar *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree gchar *registry = g_build_filename (folder, "registry", NULL);

  g_setenv ("OCL_ICD_VENDORS", folder, TRUE);
  g_unsetenv ("OCL_ICD_FILENAMES");
  g_setenv ("GST_REGISTRY_1_0", registry, TRUE);
  g_autofree gchar *page = run_tool ("gst-inspect-1.0 clmedian");
  test_assert_contains (page, "radius|memory:OpenCLMemory");
  fail_if (strstr (page, "CRITICAL") || strstr (page, "WARNING"));
  fail_unless (g_remove (registry) == 0 && g_remove (folder) == 0);
}
GST_END_TEST;

static Suite *
tools_suite (void)
{
  Suite *suite = suite_create ("tools");
  TCase *tcase = test_case_new (suite, "general");

  test_add_in_all_modes (tcase, test_tracer);
  tcase_add_test (tcase, test_the_log_tells_what_was_chosen);
  test_add_in_two_modes (
      tcase, test_nothing_is_logged_for_each_frame, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_device_monitor);
  tcase_add_test (tcase, test_inspect_needs_no_driver);
  return suite;
}

GST_CHECK_MAIN (tools)
