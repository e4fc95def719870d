/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Building programs: progress, stopping, builds side by side, and the caches.
 * A gate in tests/layer holds a build for as long as a test needs, so nothing
 * here depends on how fast a compiler is. */
#include <glib/gstdio.h>
#include <gst/cl/cl.h>
#include <gst/cl/device/gstclcontext-private.h>
#include <gst/cl/device/gstclprogramfile-private.h>
#include <support/tidlrig.h>
#include <utime.h>

#define SOURCE \
  "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=16,height=8 "
#define PATIENCE (60 * GST_SECOND)

/* Returns the gate's file. Removing it opens the gate. */
static gchar *
close_gate (const TidlFolder *folder, const gchar *disguise)
{
  gchar *gate = tidl_folder_write (folder, "gate", tidl_text (""));

  g_setenv ("GST_CL_TEST_GATE", gate, TRUE);
  test_disguise_driver (disguise);
  return gate;
}

static void
await_waiters (const gchar *gate, goffset count)
{
  GStatBuf status;

  for (GstClockTime waited = 0;
       g_stat (gate, &status) != 0 || status.st_size < count;
       waited += GST_MSECOND) {
    if (waited > PATIENCE)
      fail ("fewer than %d builds came to the gate", (gint) count);
    g_usleep (1000);
  }
}

/* The next message that is not a mere continuation must be of @type. */
static void
expect_progress (GstBus *bus, GstProgressType type)
{
  GstProgressType seen = GST_PROGRESS_TYPE_CONTINUE;

  while (seen == GST_PROGRESS_TYPE_CONTINUE) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (bus, PATIENCE,
        GST_MESSAGE_PROGRESS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING |
            GST_MESSAGE_ASYNC_DONE);

    fail_unless (message != NULL, "no progress message came");
    fail_unless_equals_string (GST_MESSAGE_TYPE_NAME (message), "progress");
    gst_message_parse_progress (message, &seen, NULL, NULL);
  }
  fail_unless_equals_int (seen, type);
}

static const struct {
  const gchar *disguise;
  const gchar *launch;
} slow[] = {
  { "gated-builds", SOURCE "! clbitwise operation=not ! fakesink" },
  { "gated-launches", SOURCE "! clbitwise operation=not ! fakesink" },
  { "gated-launches",
      SOURCE "! identity drop-allocation=true ! clbitwise operation=not ! "
             "queue ! clmedian ! fakesink" },
  { "gated-builds",
      SOURCE "! clsubtract name=both ! fakesink " SOURCE "! both." },
};

/* Starts a pipeline of slow[], or returns NULL after a skip. */
static GstElement *
start_slowly (guint row)
{
  if (g_str_equal (slow[row].disguise, "gated-launches") &&
      !gst_cl_device_info_choose ("auto", NULL)->is_pocl) {
    test_skip ("only PoCL compiles at the first launch");
    return NULL;
  }

  GstElement *pipeline = test_pipeline_new ("%s", slow[row].launch);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  return pipeline;
}

/* gst-launch-1.0 plays only when it has heard of the build's end, so that must
 * come before the sink holds the streaming thread. */
GST_START_TEST (test_a_long_build_posts_progress)
{
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autofree gchar *gate = close_gate (folder, slow[__i__].disguise);
  g_autoptr (GstElement) pipeline = start_slowly (__i__);

  if (!pipeline)
    return;

  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  expect_progress (bus, GST_PROGRESS_TYPE_START);
  g_remove (gate);
  expect_progress (bus, GST_PROGRESS_TYPE_COMPLETE);
  fail_unless (test_pipeline_run (pipeline) == NULL);
}
GST_END_TEST;

/* The gate stays closed until the pipeline has stopped. */
GST_START_TEST (test_stop_in_the_middle_of_a_build)
{
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autofree gchar *gate = close_gate (folder, slow[__i__].disguise);
  g_autoptr (GstElement) pipeline = start_slowly (__i__);

  if (!pipeline)
    return;

  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  await_waiters (gate, 1);
  fail_unless_equals_int (gst_element_set_state (pipeline, GST_STATE_READY),
      GST_STATE_CHANGE_SUCCESS);
  fail_if (gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));

  g_remove (gate);
  g_autofree gchar *error = test_pipeline_run (pipeline);
  fail_unless (!error, "%s", error);
}
GST_END_TEST;

static gchar *
source_that_writes (const gchar *prefix, const gchar *value)
{
  return g_strdup_printf (
      "%s\n__kernel void put (__global int *out) { *out = %s; }", prefix,
      value);
}

static gint
run_source (GstCLContext *context, const gchar *source)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);
  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (context, source, "put", &error);
  g_autoptr (GstMemory) memory =
      gst_cl_memory_new (context, sizeof (gint), NULL, NULL);
  GstCLArg arg = GST_CL_ARG_OUT (memory);
  GstMapInfo map;

  fail_unless (kernel &&
          gst_cl_queue_launch (
              queue, kernel, &(GstCLRange){ 0 }, &arg, 1, &error) &&
          gst_cl_queue_submit (queue, &error),
      "%s", error ? error->message : "");
  fail_unless (gst_memory_map (memory, &map, GST_MAP_READ));
  gint value = *(const gint *) map.data;
  gst_memory_unmap (memory, &map);
  return value;
}

GST_START_TEST (test_programs_build_side_by_side)
{
  g_autofree gchar *one = source_that_writes ("", "1");
  g_autofree gchar *two = source_that_writes ("", "2");

  if (g_get_num_processors () < 2) {
    test_skip ("there is only one core");
    return;
  }

  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autofree gchar *gate = close_gate (folder, "gated-builds");
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  gst_cl_kernel_prepare (context, one, "put");
  gst_cl_kernel_prepare (context, two, "put");
  await_waiters (gate, 2);
  g_remove (gate);
  fail_unless_equals_int (run_source (context, two), 2);
  fail_unless_equals_int (run_source (context, one), 1);
  fail_unless_equals_int (context->programs->n_started, 2);
}
GST_END_TEST;

#define EXIT_AFTER_THE_BUILD 42

static gchar *exit_gate;

/* Stands for the destructors that a compiler registers while it runs. */
static void
destroy_compiler (void)
{
  _exit (g_file_test (exit_gate, G_FILE_TEST_EXISTS) ? EXIT_FAILURE
                                                     : EXIT_AFTER_THE_BUILD);
}

static gpointer
open_gate_late (gpointer folder)
{
  g_usleep (G_USEC_PER_SEC / 2);
  tidl_folder_remove (folder);
  return NULL;
}

static gpointer
call_exit (gpointer data)
{
  exit (EXIT_SUCCESS);
}

/* Nobody waits for the build. In the second turn it outlives its context, and a
 * thread other than the main one exits. */
GST_START_TEST (test_exit_waits_for_a_build)
{
  TidlFolder *folder = tidl_folder_new ();
  g_autofree gchar *source = source_that_writes ("", "1");

  exit_gate = close_gate (folder, "gated-builds");
  GstCLContext *context = gst_cl_context_obtain (NULL, NULL);
  gst_cl_kernel_prepare (context, source, "put");
  await_waiters (exit_gate, 1);
  atexit (destroy_compiler);
  g_thread_unref (g_thread_new ("gate", open_gate_late, folder));
  if (__i__ == 0)
    call_exit (NULL);
  gst_object_unref (context);
  g_thread_join (g_thread_new ("exit", call_exit, NULL));
}
GST_END_TEST;

GST_START_TEST (test_the_program_used_longest_ago_is_dropped)
{
  /* Each turn has a program, and the number of builds after it. */
  static const gint turns[][2] = { { 1, 1 }, { 2, 2 }, { 1, 2 }, { 3, 3 },
    { 1, 3 }, { 2, 4 } };
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  context->programs->capacity = 2;
  for (guint i = 0; i < G_N_ELEMENTS (turns); i++) {
    g_autofree gchar *value = g_strdup_printf ("%d", turns[i][0]);
    g_autofree gchar *source = source_that_writes ("", value);

    fail_unless_equals_int (run_source (context, source), turns[i][0]);
    fail_unless_equals_int (context->programs->n_started, turns[i][1]);
    fail_unless (context->programs->by_use.length <= 2);
  }
}
GST_END_TEST;

/* Gives the library, but not the driver, an empty cache. */
static TidlFolder *
use_new_disk_cache (void)
{
  TidlFolder *folder = tidl_folder_new ();
  const gchar *old = g_getenv ("XDG_CACHE_HOME");

  if (old) {
    g_autofree gchar *pocl = g_build_filename (old, "pocl", "kcache", NULL);

    g_setenv ("POCL_CACHE_DIR", pocl, FALSE);
  }
  g_setenv ("XDG_CACHE_HOME", folder, TRUE);
  g_setenv ("GST_CL_FORCE", "disk-cache", TRUE);
  fail_unless_equals_string (g_get_user_cache_dir (), folder);
  return folder;
}

/* With holes, such a file takes no room. */
static gchar *
add_entry (const TidlFolder *caches, const gchar *name, off_t size, time_t time)
{
  gchar *path = g_build_filename (caches, PACKAGE, name, NULL);
  g_autofree gchar *folder = g_path_get_dirname (path);

  fail_unless (g_mkdir_with_parents (folder, 0700) == 0 &&
      g_file_set_contents (path, "", 0, NULL) && truncate (path, size) == 0 &&
      g_utime (path, &(struct utimbuf){ time, time }) == 0);
  return path;
}

GST_START_TEST (test_the_disk_cache_drops_its_oldest_entries)
{
  const off_t half = GST_CL_MAX_CACHE_BYTES / 2;
  g_autoptr (TidlFolder) caches = use_new_disk_cache ();
  g_autofree gchar *older = add_entry (caches, "older", half, 1000);
  g_autofree gchar *newer = add_entry (caches, "newer", half, 2000);
  g_autofree gchar *source = source_that_writes ("", "1");
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  fail_unless (g_file_test (older, G_FILE_TEST_EXISTS));
  fail_unless_equals_int (run_source (context, source), 1);
  fail_if (g_file_test (older, G_FILE_TEST_EXISTS));
  fail_unless (g_file_test (newer, G_FILE_TEST_EXISTS));
}
GST_END_TEST;

/* The second run has the same context, and the third a new one. */
GST_START_TEST (test_an_edited_include_takes_effect)
{
  g_autoptr (TidlFolder) folder = use_new_disk_cache ();
  g_autofree gchar *include =
      g_strdup_printf ("#  include \"%s/value.h\"", folder);
  g_autofree gchar *source = source_that_writes (include, "VALUE");
  g_autoptr (GstCLContext) context = NULL;

  for (gint value = 1; value <= 3; value++) {
    g_autofree gchar *text = g_strdup_printf ("#define VALUE %d\n", value);

    g_free (tidl_folder_write (
        folder, "value.h", g_bytes_new (text, strlen (text))));
    if (value != 2) {
      gst_clear_object (&context);
      context = gst_cl_context_obtain (NULL, NULL);
    }
    fail_unless_equals_int (run_source (context, source), value);
  }
}
GST_END_TEST;

static Suite *
builds_suite (void)
{
  Suite *suite = suite_create ("builds");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (tcase, test_a_long_build_posts_progress, 0, 2);
  tcase_add_loop_test (
      tcase, test_stop_in_the_middle_of_a_build, 0, G_N_ELEMENTS (slow));
  tcase_add_test (tcase, test_programs_build_side_by_side);
  tcase_add_loop_exit_test (
      tcase, test_exit_waits_for_a_build, EXIT_AFTER_THE_BUILD, 0, 2);
  tcase_add_test (tcase, test_the_program_used_longest_ago_is_dropped);
  tcase_add_test (tcase, test_the_disk_cache_drops_its_oldest_entries);
  tcase_add_test (tcase, test_an_edited_include_takes_effect);
  return suite;
}

GST_CHECK_MAIN (builds)
