/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "rig.h"

#include <gst/cl/cl.h>

#define CASE_TIMEOUT_SECONDS 600
#define PIPELINE_TIMEOUT (120 * GST_SECOND)

void
test_set_mode (TestMode mode)
{
  static const gchar *const forced[] = { "", "discrete,gpu-schedule,all-brief",
    "portable,hand-over,aligned-wraps" };

  g_setenv ("GST_CL_FORCE", forced[mode], TRUE);
}

gboolean
test_is_long (void)
{
  return g_getenv ("GST_CL_TEST_LONG") != NULL;
}

gboolean
test_is_on_llvmpipe (void)
{
  const GstCLDeviceInfo *device = gst_cl_device_info_choose ("auto", NULL);

  return device && device->is_llvmpipe;
}

gboolean
test_has_element (const gchar *name)
{
  return gst_registry_check_feature_version (
      gst_registry_get (), name, 0, 0, 0);
}

void
test_skip (const gchar *reason)
{
  g_print ("SKIP: %s\n", reason);
}

void
test_disguise_driver (const gchar *words)
{
  const gchar *layers = g_getenv ("OPENCL_LAYERS");

  if (!layers || !strstr (layers, DISGUISE_LIBRARY)) {
    g_autofree gchar *all = g_strjoin (":", DISGUISE_LIBRARY, layers, NULL);

    g_setenv ("OPENCL_LAYERS", all, TRUE);
  }
  g_setenv ("GST_CL_TEST_DISGUISE", words, TRUE);
}

const gchar *const test_paths[] = { "", "discrete,all-brief", "hand-over",
  "discrete,gpu-schedule,shared-queue" };

gint
test_count_paths (void)
{
  return (gint) G_N_ELEMENTS (test_paths) - !test_is_long ();
}

TCase *
test_case_new (Suite *suite, const gchar *name)
{
  TCase *tcase = tcase_create (name);

  tcase_set_timeout (tcase, test_is_long () ? 0 : CASE_TIMEOUT_SECONDS);
  suite_add_tcase (suite, tcase);
  return tcase;
}

static cl_context driver_holder;

static void
hold_driver (void)
{
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  if (context)
    clRetainContext (driver_holder = gst_cl_context_get_handle (context));
}

static void
release_driver (void)
{
  g_clear_pointer (&driver_holder, clReleaseContext);
}

/* A context that outlived its test would impose its mode on the next. */
static void
reset_process (void)
{
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  g_unsetenv ("GST_CL_FORCE");
  g_unsetenv ("GST_CL_FUSION");
  fail_unless (context != NULL);
  ASSERT_OBJECT_REFCOUNT (context, "the shared context", 1);
}

TCase *
test_case_new_shared (Suite *suite, const gchar *name)
{
  TCase *tcase = test_case_new (suite, name);

  g_setenv ("CK_FORK", "no", TRUE);
  tcase_add_unchecked_fixture (tcase, hold_driver, release_driver);
  tcase_add_checked_fixture (tcase, NULL, reset_process);
  return tcase;
}

GstHarness *
test_harness_new (const gchar *format, ...)
{
  g_autoptr (GstBus) bus = gst_bus_new ();
  g_autoptr (GError) error = NULL;
  va_list args;

  va_start (args, format);
  g_autofree gchar *description = g_strdup_vprintf (format, args);
  va_end (args);

  g_autoptr (GstElement) element =
      gst_parse_bin_from_description_full (description, TRUE, NULL,
          GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS | GST_PARSE_FLAG_FATAL_ERRORS,
          &error);
  fail_unless (
      element != NULL, "%s: %s", description, error ? error->message : "");
  gst_object_ref_sink (element);
  gst_element_set_bus (element, bus);
  return gst_harness_new_with_element (element, "sink", "src");
}

void
test_harness_free (GstHarness *harness)
{
  g_autoptr (GstBus) bus =
      harness->element ? gst_element_get_bus (harness->element) : NULL;

  gst_harness_teardown (harness);
  if (bus)
    gst_bus_set_flushing (bus, TRUE);
}

GstFlowReturn
test_push (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (harness->srcpad);
  GstSegment segment;

  if (!current || !gst_caps_is_strictly_equal (current, caps))
    gst_harness_push_event (harness, gst_event_new_caps (caps));
  if (!current) {
    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_harness_push_event (harness, gst_event_new_segment (&segment));
  }
  return gst_harness_push (harness, buffer);
}

GstBuffer *
test_process (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  GstFlowReturn flow = test_push (harness, caps, buffer);
  g_autofree gchar *error = test_pop_error (harness->element);
  g_autofree gchar *text = gst_caps_to_string (caps);

  fail_unless (flow == GST_FLOW_OK && !error, "%s: %s: %.1500s", text,
      gst_flow_get_name (flow), error ? error : "no message");
  return gst_harness_pull (harness);
}

gboolean
test_pull_event (GstHarness *harness, GstEventType type)
{
  gboolean found = FALSE;

  for (GstEvent *event; (event = gst_harness_try_pull_event (harness));
       gst_event_unref (event))
    found |= GST_EVENT_TYPE (event) == type;
  return found;
}

RefFrame *
test_read_output (GstHarness *harness, GstBuffer *buffer)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->sinkpad);

  return test_read_frame (caps, buffer);
}

static gchar *
error_text (GstMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (!message || GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR)
    return NULL;
  gst_message_parse_error (message, &error, NULL);
  return g_strdup (error->message);
}

gchar *
test_pop_error (GstElement *element)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (element);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

  return error_text (message);
}

void
test_assert_contains (const gchar *text, const gchar *words)
{
  g_auto (GStrv) parts = g_strsplit (words, "|", -1);

  fail_unless (text != NULL, "no message where \"%s\" was expected", words);
  for (guint i = 0; parts[i]; i++)
    fail_unless (strstr (text, parts[i]) != NULL, "\"%s\" is not in: %.1500s",
        parts[i], text);
}

GstElement *
test_pipeline_new (const gchar *format, ...)
{
  g_autoptr (GError) error = NULL;
  va_list args;

  va_start (args, format);
  g_autofree gchar *description = g_strdup_vprintf (format, args);
  va_end (args);

  GstElement *pipeline = gst_parse_launch_full (
      description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  fail_unless (
      pipeline != NULL, "%s: %s", description, error ? error->message : "");
  return gst_object_ref_sink (pipeline);
}

gchar *
test_pipeline_run (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      bus, PIPELINE_TIMEOUT, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless (end != NULL, "the pipeline hangs");
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return error_text (end);
}

guint64
test_stat (GstElement *element, const gchar *field)
{
  guint64 total = 0;

  if (GST_IS_CL_FILTER (element)) {
    g_autoptr (GstStructure) stats = NULL;

    g_object_get (element, "stats", &stats, NULL);
    fail_unless (gst_structure_get_uint64 (stats, field, &total));
  } else if (GST_IS_BIN (element)) {
    for (GList *child = GST_BIN_CHILDREN (element); child; child = child->next)
      total += test_stat (child->data, field);
  }
  return total;
}
