/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Past a stated limit, the refusal comes before the memory is asked for. */
#include <support/tidlrig.h>

#include <gst/nn/results/gstnnlabels.h>
#include <sys/resource.h>
#include <unistd.h>

#define HEADROOM (192 << 20)
#define MAX_INPUTS 1024
#define MAX_ITEMS (1 << 20)

static struct rlimit original_limit;

/* Lets the process grow only a little from here on. */
static void
cap_memory (void)
{
  g_autofree gchar *status = NULL;

  fail_unless (g_file_get_contents ("/proc/self/status", &status, NULL, NULL));
  rlim_t kilobytes = g_ascii_strtoull (
      strstr (status, "VmData:") + strlen ("VmData:"), NULL, 10);
  struct rlimit cap = { kilobytes * 1024 + HEADROOM, original_limit.rlim_max };
  fail_unless (setrlimit (RLIMIT_DATA, &cap) == 0);

  g_autofree gpointer beyond = g_try_malloc (2 * (gsize) HEADROOM);
  if (beyond)
    test_skip ("this system ignores the cap, so only the refusal is checked");
}

static void
save_limit (void)
{
  fail_unless (getrlimit (RLIMIT_DATA, &original_limit) == 0);
}

static void
restore_limit (void)
{
  setrlimit (RLIMIT_DATA, &original_limit);
}

/* Each is the first size past its limit. */
#define VIDEO "GRAY8 40000x50001"
#define TENSOR "uint8 1:2000000001:1:1"

static const struct {
  const gchar *launch, *in, *out, *words;
} streams[] = {
  { "clupload", VIDEO, NULL, "too large|2000000000" },
  { "cldownload", TENSOR, NULL, "too large|2000000000" },
  { "clmedian radius=127", VIDEO, NULL, "too large|2000000000" },
  { "clmedian radius=2 percentile=0", "uint8 1:1:1500000000:1", NULL,
      "scratch space|48000000000" },
  { "cltemporalmedian", TENSOR, NULL, "too large|2000000000" },
  { "clbitwise", "bayer:rggb16le 40000x25001", NULL, "too large|2000000000" },
  { "clactivation", "float32 1000:1000:501:1", NULL, "too large|2000000000" },
  { "cloverlay", VIDEO, NULL, "too large|2000000000" },
  { "clconvert", "GRAY8 4x4", VIDEO, "too large|2000000000" },
  { "clconvert", "GRAY8 4x4", "GRAY8 16777217x1", "16777217x1|16777216" },
  { "clconvert", "GRAY8 4x4", "uint8 1:1:100000000:1", "1x100000000|16777216" },
  { "clconvert", "uint8 1:16777217:1:1", "GRAY8 4x4", "16777217x1|16777216" },
};

GST_START_TEST (test_streams)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", streams[__i__].launch);
  g_autoptr (GstCaps) caps = test_caps ("%s", streams[__i__].in);

  if (streams[__i__].out)
    gst_harness_set_sink_caps (harness, test_caps ("%s", streams[__i__].out));
  cap_memory ();
  fail_if (test_push (harness, caps, gst_buffer_new ()) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  /* A small device may meet a limit of its own first. */
  if (!error || !strstr (error, "whose buffers hold at most") ||
      !strstr (streams[__i__].words, "scratch"))
    test_assert_contains (error, streams[__i__].words);
}
GST_END_TEST;

GST_START_TEST (test_expression)
{
  g_autoptr (GString) text = g_string_new ("x");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");

  while (text->len < 1000000)
    g_string_append (text, "+x");
  g_autoptr (GstHarness) harness =
      test_harness_new ("clkernel expression=%s", text->str);
  cap_memory ();
  fail_if (test_push (harness, caps,
               gst_buffer_new_allocate (NULL, 16, NULL)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "2000");
}
GST_END_TEST;

/* Input n is the byte n. */
GST_START_TEST (test_inputs)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clconcat");
  g_autoptr (GPtrArray) sides =
      g_ptr_array_new_with_free_func ((GDestroyNotify) test_harness_free);
  g_autoptr (GstCaps) caps = test_caps ("uint8 1:1:1:1");
  guint8 bytes[MAX_INPUTS] = { 0 };

  for (guint i = 1; i < MAX_INPUTS; i++) {
    GstHarness *side =
        gst_harness_new_with_element (harness->element, "sink_%u", NULL);

    g_ptr_array_add (sides, side);
    bytes[i] = i;
    fail_unless (test_push (side, caps, gst_buffer_new_memdup (bytes + i, 1)) ==
        GST_FLOW_OK);
  }
  fail_if (gst_element_request_pad_simple (harness->element, "sink_%u"));

  g_autoptr (GstBuffer) output =
      test_process (harness, caps, gst_buffer_new_memdup (bytes, 1));
  gst_check_buffer_data (output, bytes, sizeof bytes);
}
GST_END_TEST;

static void
assert_model_refused (GstTidlPaths paths, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (gst_tidl_files_load (&paths, &error));
  test_assert_contains (error->message, words);
}

static void
assert_labels_refused (const gchar *path, const gchar *words)
{
  g_autoptr (GError) error = NULL;

  fail_if (gst_nn_labels_load (path, &error));
  test_assert_contains (error->message, words);
}

static gchar *
write_repeats (const TidlFolder *folder, const gchar *name, const gchar *start,
    const gchar *item, guint count)
{
  GString *text = g_string_new (start);

  for (guint i = 0; i < count; i++)
    g_string_append (text, item);
  return tidl_folder_write (folder, name, g_string_free_to_bytes (text));
}

GST_START_TEST (test_model_files)
{
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autoptr (TidlModel) model =
      tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 8, 8));
  g_autofree gchar *config = tidl_folder_write_model (folder, model, "");
  g_autofree gchar *huge = tidl_folder_write (folder, "huge", tidl_text (""));
  g_autofree gchar *lines =
      write_repeats (folder, "lines", "", "\n", 8 * MAX_ITEMS);
  g_autofree gchar *values =
      write_repeats (folder, "values", "{\"objects\": [", "0,", 4 * MAX_ITEMS);

  /* It takes no space on the disk. */
  fail_unless (truncate (huge, (256 << 20) + 1) == 0);
  cap_memory ();
  assert_model_refused ((GstTidlPaths){ huge }, "huge|16777216");
  assert_model_refused (
      (GstTidlPaths){ config, .net = huge }, "huge|268435456");
  assert_model_refused (
      (GstTidlPaths){ config, .params = huge }, "huge|268435456");
  assert_labels_refused (huge, "huge|16777216");
#ifdef HAVE_JSON_GLIB
  assert_labels_refused (values, "values|1048576");
#else
  assert_labels_refused (values, "values|json-glib");
#endif
  assert_model_refused ((GstTidlPaths){ lines }, "lines|1048576");
}
GST_END_TEST;

/* Tiny files, whose five largest tensors must be in memory at once. */
GST_START_TEST (test_model_memory)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (TidlModel) model = tidl_model_new (1, 1, TIDL_SIGNED (1, 1, 1));
  RefTidlLayer sum = { REF_ELTWISE, .operation = REF_SUM };

  for (gint i = 0; i < 4; i++)
    sum.inputs[i] = TIDL_ADD (
        model, TIDL_SIGNED (0), REF_RELU, .inputs = { model->net.tensors });
  tidl_model_finish (model, tidl_model_add (model, sum, TIDL_SIGNED (0)));
  for (gint i = 0; i < model->net.n_tensors; i++)
    model->net.tensors[i].width = model->net.tensors[i].height = 1 << 14;

  cap_memory ();
  g_autoptr (GstTidlFiles) files = tidl_write_model (model, FALSE);
  fail_if (gst_tidl_model_obtain (context, files, &error));
  test_assert_contains (error->message, "device memory|1073741824");
}
GST_END_TEST;

static Suite *
limits_suite (void)
{
  Suite *suite = suite_create ("limits");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_checked_fixture (tcase, save_limit, restore_limit);
  tcase_add_loop_test (tcase, test_streams, 0, G_N_ELEMENTS (streams));
  tcase_add_test (tcase, test_expression);
  tcase_add_test (tcase, test_inputs);
  tcase_add_test (tcase, test_model_files);
  tcase_add_test (tcase, test_model_memory);
  return suite;
}

GST_CHECK_MAIN (limits)
