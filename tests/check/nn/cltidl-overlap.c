/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* On a discrete device, cltidl takes a frame before the last one has left. */
#include <support/tidlelement.h>

static GBytes *
get_class_map (GstBuffer *buffer)
{
  GstCustomMeta *meta =
      gst_buffer_get_custom_meta (buffer, "GstCLClassMapMeta");

  fail_unless (meta != NULL);
  return g_value_get_boxed (gst_structure_get_value (
      gst_custom_meta_get_structure (meta), "classes"));
}

/* A stream that is not live, on a discrete device. */
static void
start_overlapping (TidlFixture *f)
{
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  gst_util_set_object_arg (G_OBJECT (f->element), "preprocess", "type-4");
  tidl_fixture_start (f, NULL, NULL);
  gst_harness_set_live (f->harness, FALSE);
  gst_harness_set_src_caps_str (f->harness, TIDL_VIDEO_CAPS);
}

/* Gives the output that the reference expects. */
static GBytes *
send_frame (TidlFixture *f, GstClockTime time)
{
  fail_unless_equals_int (
      gst_harness_push (f->harness, tidl_fixture_make_frame (f, TRUE, time)),
      GST_FLOW_OK);
  return tidl_model_get_bytes (tidl_fixture_get_output (f));
}

/* The frame must be there already. Takes @expected. */
static GstBuffer *
receive_frame (TidlFixture *f, GstClockTime time, GBytes *expected)
{
  GstBuffer *output = gst_harness_try_pull (f->harness);
  const GValue *results;
  g_autoptr (GstMessage) message = tidl_fixture_pop_results (f, &results);
  guint64 timestamp;

  fail_unless (output && GST_BUFFER_PTS (output) == time);
  fail_unless (gst_structure_get_uint64 (
      gst_message_get_structure (message), "timestamp", &timestamp));
  fail_unless_equals_uint64 (timestamp, time);
  tidl_assert_bytes (get_class_map (output), expected, 0, "the map");
  g_bytes_unref (expected);
  return output;
}

static TidlFixture *
segmenter_new (void)
{
  TidlFixture *f =
      tidl_fixture_new (tidl_model_new_segmenter (4, TIDL_INPUT), "");

  g_object_set (f->element, "adapt-ranges", TRUE, NULL);
  f->model->net.early_weight = 20;
  f->model->net.late_weight = 5;
  return f;
}

static GstPadProbeReturn
hold_frame (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_PAD_PROBE_OK;
}

/* The maps that are kept outlive the element. */
GST_START_TEST (test_frames_overlap)
{
  g_autoptr (TidlFixture) f = segmenter_new ();
  g_autoptr (GstPad) pad = gst_element_get_static_pad (f->element, "src");
  GBytes *expected[24];
  gulong probe;

  start_overlapping (f);
  expected[0] = send_frame (f, 0);
  fail_unless (gst_harness_push_event (f->harness, gst_event_new_gap (0, 0)));

  /* These return although nothing can leave. */
  probe = gst_pad_add_probe (pad,
      GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, hold_frame, NULL,
      NULL);
  expected[1] = send_frame (f, 1);
  expected[2] = send_frame (f, 2);
  fail_unless_equals_int (gst_harness_buffers_received (f->harness), 1);
  gst_pad_remove_probe (pad, probe);

  for (guint i = 3; i < G_N_ELEMENTS (expected); i++)
    expected[i] = send_frame (f, i);
  fail_unless (gst_harness_push_event (f->harness, gst_event_new_eos ()));
  gst_element_set_bus (f->element, NULL);
  gst_element_set_state (f->element, GST_STATE_NULL);
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++)
    gst_buffer_unref (receive_frame (f, i, expected[i]));
}
GST_END_TEST;

/* A flush, a bad frame, and a stop, each with frames in flight. */
GST_START_TEST (test_interruptions_of_overlapping_frames)
{
  g_autoptr (TidlFixture) f = segmenter_new ();
  GstSegment segment;
  GBytes *expected[2];

  start_overlapping (f);
  for (gint i = 0; i < 2; i++)
    g_bytes_unref (send_frame (f, i));
  gst_harness_push_event (f->harness, gst_event_new_flush_start ());
  gst_harness_push_event (f->harness, gst_event_new_flush_stop (TRUE));
  while (gst_harness_buffers_in_queue (f->harness) > 0)
    gst_buffer_unref (gst_harness_pull (f->harness));
  gst_bus_set_flushing (f->bus, TRUE);
  gst_bus_set_flushing (f->bus, FALSE);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (f->harness, gst_event_new_segment (&segment));
  f->model->net.frame = 0;
  for (gint i = 0; i < 2; i++)
    expected[i] = send_frame (f, 10 + i);
  fail_unless_equals_int (
      gst_harness_push (f->harness, gst_harness_create_buffer (f->harness, 1)),
      GST_FLOW_ERROR);
  for (gint i = 0; i < 2; i++)
    gst_buffer_unref (receive_frame (f, 10 + i, expected[i]));
  tidl_fixture_assert_error (f, "bytes");

  g_bytes_unref (send_frame (f, 12));
}
GST_END_TEST;

/* The frames that are in flight keep the caps that they came with. */
GST_START_TEST (test_new_caps_with_frames_in_flight)
{
  g_autoptr (TidlFixture) f = segmenter_new ();
  GBytes *expected[3];

  start_overlapping (f);
  for (gint i = 0; i < 2; i++)
    expected[i] = send_frame (f, i);
  gst_harness_set_src_caps_str (
      f->harness, TIDL_VIDEO_CAPS ",pixel-aspect-ratio=2/1");
  for (gint i = 0; i < 2; i++)
    gst_buffer_unref (receive_frame (f, i, expected[i]));

  expected[2] = send_frame (f, 2);
  fail_unless (gst_harness_push_event (f->harness, gst_event_new_eos ()));
  gst_buffer_unref (receive_frame (f, 2, expected[2]));
}
GST_END_TEST;

GST_START_TEST (test_new_settings_with_frames_in_flight)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");
  const guint n_frames = 6;

  start_overlapping (f);
  for (guint i = 0; i < n_frames; i++) {
    g_object_set (f->element, "top-k", i + 1, NULL);
    g_bytes_unref (send_frame (f, i));
  }
  fail_unless (gst_harness_push_event (f->harness, gst_event_new_eos ()));
  for (guint i = 0; i < n_frames; i++) {
    const GValue *results;
    G_GNUC_UNUSED g_autoptr (GstMessage) message =
        tidl_fixture_pop_results (f, &results);
    g_autoptr (GstBuffer) output = gst_harness_pull (f->harness);

    fail_unless_equals_int (gst_value_array_get_size (results), i + 1);
    fail_unless_equals_int (gst_buffer_get_n_meta (output,
                                GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
        i + 1);
  }
}
GST_END_TEST;

GST_START_TEST (test_live_frames_do_not_overlap)
{
  g_autoptr (TidlFixture) f = segmenter_new ();

  test_set_mode (TEST_MODE_LIKE_A_GPU);
  tidl_fixture_start_with_video (f);
  for (gint i = 0; i < 3; i++) {
    g_autoptr (GBytes) expected = send_frame (f, i);
    const GValue *results;
    G_GNUC_UNUSED g_autoptr (GstMessage) message =
        tidl_fixture_pop_results (f, &results);
    g_autoptr (GstBuffer) output = gst_harness_pull (f->harness);

    tidl_assert_bytes (get_class_map (output), expected, 0, "the map");
  }
}
GST_END_TEST;

static Suite *
cltidl_overlap_suite (void)
{
  Suite *suite = suite_create ("cltidl-overlap");
  TCase *tests = test_case_new (suite, "general");

  tcase_add_test (tests, test_frames_overlap);
  tcase_add_test (tests, test_interruptions_of_overlapping_frames);
  tcase_add_test (tests, test_live_frames_do_not_overlap);
  tcase_add_test (tests, test_new_caps_with_frames_in_flight);
  tcase_add_test (tests, test_new_settings_with_frames_in_flight);
  return suite;
}

GST_CHECK_MAIN (cltidl_overlap);
