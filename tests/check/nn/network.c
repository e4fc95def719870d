/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the base class of networks does, seen through cltidl. */
#include <support/tidlelement.h>

#define ROI_API GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE

static void
start (TidlFixture *f, TestMode mode, const gchar *out_caps)
{
  test_set_mode (mode);
  gst_util_set_object_arg (G_OBJECT (f->element), "preprocess", "type-4");
  tidl_fixture_start (f, NULL, out_caps);
  gst_harness_set_live (f->harness, FALSE);
  gst_harness_set_src_caps_str (f->harness, TIDL_VIDEO_CAPS);
}

/* A discrete device pushes a frame from another thread. */
static void
await_output (TidlFixture *f)
{
  g_autoptr (GstQuery) query = gst_query_new_drain ();

  gst_pad_peer_query (f->harness->srcpad, query);
}

static guint
count_messages (TidlFixture *f, GstMessageType type)
{
  guint count = 0;

  for (GstMessage *next; (next = gst_bus_pop_filtered (f->bus, type)); count++)
    gst_message_unref (next);
  return count;
}

static GBytes *
read_classes (GstBuffer *buffer, gboolean is_tensor)
{
  if (is_tensor)
    return tidl_read_bytes (buffer);
  return g_value_dup_boxed (gst_structure_get_value (
      gst_custom_meta_get_structure (
          gst_buffer_get_custom_meta (buffer, "GstCLClassMapMeta")),
      "classes"));
}

/* A new stream starts at the sixth frame. */
GST_START_TEST (test_interval)
{
  static const gint sources[] = { 0, 0, 0, 3, 3, 5, 5, 5, 8 };
  const gboolean as_tensor = __i__ / 2;
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_segmenter (1, TIDL_INPUT), "");
  g_autoptr (GPtrArray) expected =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  g_object_set (f->element, "interval", 3, NULL);
  start (f, __i__ % 2, as_tensor ? "other/tensors" : NULL);
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    if (i == 5)
      gst_harness_push_event (f->harness, gst_event_new_stream_start ("next"));
    gst_harness_push (f->harness, tidl_fixture_make_frame (f, TRUE, i));
    g_ptr_array_add (
        expected, tidl_model_get_bytes (tidl_fixture_get_output (f)));
  }
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (f->harness);
    g_autoptr (GBytes) classes = read_classes (output, as_tensor);

    fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i);
    tidl_assert_bytes (classes, expected->pdata[sources[i]], 0, "the map");
    fail_unless (as_tensor || gst_buffer_get_n_meta (output, ROI_API) > 2);
  }
  fail_unless_equals_int (count_messages (f, GST_MESSAGE_ELEMENT), 4);
}
GST_END_TEST;

/* Returns a frame whose right and left halves are two inputs, with a region on
 * each in that order, and then one that is not chosen. */
static GstBuffer *
make_halves (TidlFixture *f, gint best_scores[2])
{
  const gsize row_size = 44 * 3UL;
  GstBuffer *frame = gst_buffer_new_allocate (NULL, 2 * row_size * 28, NULL);

  for (gint half = 0; half < 2; half++) {
    g_autoptr (GstBuffer) part = tidl_fixture_make_frame (f, TRUE, 0);
    g_autoptr (GBytes) bytes = tidl_read_bytes (part);
    const RefTidlTensor *scores = tidl_fixture_get_output (f);

    for (gsize y = 0; y < 28; y++)
      gst_buffer_fill (frame, (2 * y + 1 - half) * row_size,
          (const guint8 *) g_bytes_get_data (bytes, NULL) + y * row_size,
          row_size);
    gst_buffer_add_video_region_of_interest_meta (
        frame, "face", 44 * (1 - half), 0, 44, 28)
        ->id = 7 + half;
    best_scores[half] = 0;
    for (gint i = 0; i < ref_tidl_get_size (scores); i++)
      best_scores[half] = MAX (best_scores[half], scores->values[i]);
  }
  gst_buffer_add_video_region_of_interest_meta (frame, "tree", 3, 3, 9, 9)->id =
      9;
  return frame;
}

#define HALVES_CAPS "video/x-raw,format=BGR,width=88,height=28,framerate=30/1"

/* The second frame carries the results of the first. */
GST_START_TEST (test_classes_of_regions)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");
  gint best[2], later[2];

  g_object_set (f->element, "regions", "face", "top-k", 2, "interval", 2, NULL);
  start (f, __i__, NULL);
  gst_harness_set_src_caps_str (f->harness, HALVES_CAPS);
  gst_harness_push (f->harness, make_halves (f, best));
  gst_harness_push (f->harness, make_halves (f, later));
  fail_unless (ABS (best[0] - best[1]) > 2);

  for (gint frame = 0; frame < 2; frame++) {
    g_autoptr (GstBuffer) output = gst_harness_pull (f->harness);

    fail_unless_equals_int (gst_buffer_get_n_meta (output, ROI_API), 3);
    fail_if (
        gst_buffer_get_video_region_of_interest_meta_id (output, 9)->params);
    for (gint half = 0; half < 2; half++) {
      GList *params =
          gst_buffer_get_video_region_of_interest_meta_id (output, 7 + half)
              ->params;
      gdouble score;

      fail_unless_equals_int (g_list_length (params), 2);
      fail_unless (gst_structure_get_double (params->data, "score", &score));
      fail_unless (ABS (255 * score - best[half]) < 1.01);
    }
  }

  const GValue *results;
  G_GNUC_UNUSED g_autoptr (GstMessage) message =
      tidl_fixture_pop_results (f, &results);
  fail_unless_equals_int (gst_value_array_get_size (results), 4);
  fail_unless_equals_int (
      g_value_get_int (gst_structure_get_value (
          gst_value_get_structure (gst_value_array_get_value (results, 2)),
          "region-id")),
      8);
}
GST_END_TEST;

GST_START_TEST (test_boxes_in_a_region)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_detector (1, TIDL_INPUT), "");
  const gfloat *best = (tidl_model_get_last_layer (f->model) - 1)->records;
  gint unused[2];

  g_object_set (f->element, "regions", "*", NULL);
  start (f, TEST_MODE_NATIVE, NULL);
  gst_harness_set_src_caps_str (f->harness, HALVES_CAPS);

  g_autoptr (GstBuffer) output =
      gst_harness_push_and_pull (f->harness, make_halves (f, unused));
  GstVideoRegionOfInterestMeta *child;
  gint id = 10;

  /* The reference ran last on the left half. */
  while (
      (child = gst_buffer_get_video_region_of_interest_meta_id (output, id++))
          ->parent_id == 7)
    fail_unless (child->x + child->w > 44);
  fail_unless (id > 11 && child->parent_id == 8);
  fail_unless (ABS (child->x - MAX (best[3], 0) * 44.0) < 0.51 &&
      ABS (child->y - MAX (best[4], 0) * 28.0) < 0.51);
}
GST_END_TEST;

GST_START_TEST (test_regions_need_video_output)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");

  g_object_set (f->element, "regions", "*", NULL);
  start (f, TEST_MODE_NATIVE, "other/tensors");
  fail_unless_equals_int (
      gst_harness_push (f->harness, tidl_fixture_make_frame (f, TRUE, 0)),
      GST_FLOW_ERROR);
  tidl_fixture_assert_error (f, "\"regions\"|Unset");
}
GST_END_TEST;

GST_START_TEST (test_other_count_of_labels_warns)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");
  g_autoptr (GString) text = g_string_new (NULL);
  const gint count = 10 + __i__;

  for (gint i = 0; i < count; i++)
    g_string_append_printf (text, "n%d\n", i);

  g_autofree gchar *labels =
      tidl_folder_write (f->folder, "labels", tidl_text (text->str));
  g_object_set (f->element, "labels", labels, NULL);
  start (f, TEST_MODE_NATIVE, NULL);
  fail_unless_equals_int (count_messages (f, GST_MESSAGE_WARNING), count != 11);
}
GST_END_TEST;

GST_START_TEST (test_video_on_its_side_is_told_once)
{
  static const gchar *const turns[] = { "rotate-0", "rotate-90", "rotate-270" };
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");

  start (f, TEST_MODE_NATIVE, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (turns); i++) {
    gst_harness_push_event (f->harness,
        gst_event_new_tag (
            gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, turns[i], NULL)));
    fail_unless_equals_int (count_messages (f, GST_MESSAGE_WARNING), i == 1);
  }
}
GST_END_TEST;

/* A sink reports that it is a second behind. */
GST_START_TEST (test_late_frames_are_skipped)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");

  start (f, TEST_MODE_NATIVE, NULL);
  for (guint i = 0; i < 30; i++) {
    GstBuffer *frame = tidl_fixture_make_frame (f, TRUE, i * GST_SECOND / 10);

    fail_unless_equals_int (gst_harness_push (f->harness, frame), GST_FLOW_OK);
    if (i == 0)
      gst_harness_push_upstream_event (f->harness,
          gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 2, GST_SECOND, 0));
  }

  await_output (f);

  guint count = gst_harness_buffers_received (f->harness);
  fail_unless (count >= 10 && count <= 21, "%u frames", count);
  fail_unless_equals_int (count_messages (f, GST_MESSAGE_ELEMENT), count);
}
GST_END_TEST;

#define FRAME (20 * GST_MSECOND)

typedef struct {
  GstTestClock *clock;
  GstClockTime work;
  guint n_latency_messages, n_qos_messages;
} Timing;

/* The results are posted during an inference, which thus takes the given time.
 */
static GstBusSyncReply
take_time (GstBus *bus, GstMessage *message, gpointer data)
{
  Timing *timing = data;

  if (gst_message_has_name (message, "tidl"))
    gst_test_clock_advance_time (
        timing->clock, (GstClockTimeDiff) timing->work);
  timing->n_latency_messages +=
      GST_MESSAGE_TYPE (message) == GST_MESSAGE_LATENCY;
  timing->n_qos_messages += GST_MESSAGE_TYPE (message) == GST_MESSAGE_QOS;
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static const struct {
  GstClockTime work;
  gboolean has_watcher, applies_latency;
  guint least_shown, most_shown; /* of 50 */
  GstClockTime latency;
} paces[] = {
  { 2 * GST_MSECOND, TRUE, TRUE, 50, 50, 0 },
  { 16 * GST_MSECOND, TRUE, TRUE, 50, 50, 24 * GST_MSECOND },
  { 100 * GST_MSECOND, TRUE, TRUE, 9, 12, 170 * GST_MSECOND },
  /* A file sink wants every frame. */
  { 100 * GST_MSECOND, FALSE, TRUE, 50, 50, 170 * GST_MSECOND },
  /* If the application ignores the new latency, the freshest frames still pass.
   */
  { 100 * GST_MSECOND, TRUE, FALSE, 7, 12, 170 * GST_MSECOND },
};

/* The test plays a live source with a queue, and the application. */
GST_START_TEST (test_live_frames_are_on_time)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");
  GstClockTime latency = 0;
  guint n_shown = 0;

  test_set_mode (__i__ % 2 ? TEST_MODE_LIKE_A_GPU : TEST_MODE_NATIVE);
  tidl_fixture_start_with_video (f);

  Timing timing = { gst_harness_get_testclock (f->harness), paces[__i__].work };
  GstClock *clock = GST_CLOCK (timing.clock);
  gst_bus_set_sync_handler (f->bus, take_time, &timing, NULL);
  gst_harness_push_upstream_event (f->harness, gst_event_new_latency (0));
  if (paces[__i__].has_watcher)
    gst_harness_push_upstream_event (
        f->harness, gst_event_new_qos (GST_QOS_TYPE_OVERFLOW, 1, 0, 0));

  for (guint i = 0; i < 50; i++) {
    GstClockTime time = (i + 1) * FRAME;
    GstBuffer *frame = tidl_fixture_make_frame (f, TRUE, time);

    GST_BUFFER_DURATION (frame) = FRAME;
    gst_test_clock_set_time (
        timing.clock, MAX (gst_clock_get_time (clock), time));
    fail_unless_equals_int (gst_harness_push (f->harness, frame), GST_FLOW_OK);
    await_output (f);

    g_autoptr (GstBuffer) output = gst_harness_try_pull (f->harness);
    n_shown += output != NULL;
    if (output && latency > 0 && paces[__i__].has_watcher)
      fail_unless (
          gst_clock_get_time (clock) <= time + latency, "frame %u is late", i);
    if (timing.n_latency_messages > 0 && paces[__i__].applies_latency) {
      latency = gst_harness_query_latency (f->harness);
      gst_harness_push_upstream_event (
          f->harness, gst_event_new_latency (latency));
    }
  }
  gst_bus_set_sync_handler (f->bus, NULL, NULL, NULL);
  gst_object_unref (clock);

  fail_unless (
      n_shown >= paces[__i__].least_shown && n_shown <= paces[__i__].most_shown,
      "%u frames", n_shown);
  fail_unless_equals_int (timing.n_qos_messages, 50 - n_shown);
  fail_unless_equals_int (timing.n_latency_messages, paces[__i__].latency > 0);
  fail_unless_equals_uint64 (
      gst_harness_query_latency (f->harness), paces[__i__].latency);
}
GST_END_TEST;

static Suite *
network_suite (void)
{
  Suite *suite = suite_create ("network");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tests, test_interval, 0, 4);
  tcase_add_loop_test (tests, test_classes_of_regions, 0, 2);
  tcase_add_test (tests, test_boxes_in_a_region);
  tcase_add_test (tests, test_regions_need_video_output);
  tcase_add_loop_test (tests, test_other_count_of_labels_warns, 0, 3);
  tcase_add_test (tests, test_video_on_its_side_is_told_once);
  tcase_add_test (tests, test_late_frames_are_skipped);
  tcase_add_loop_test (
      tests, test_live_frames_are_on_time, 0, G_N_ELEMENTS (paces));
  return suite;
}

GST_CHECK_MAIN (network);
