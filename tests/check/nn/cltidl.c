/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element, with seeded networks. */
#include <support/tidlelement.h>

#include <math.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define TENSOR "other/tensors,format=static,num_tensors=1,framerate=30/1,"
#define INPUT_CAPS TENSOR "types=uint8,dimensions=(string)22:14:3,layout=nchw"

static void
assert_output_caps (TidlFixture *f, const gchar *expected)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (f->harness->sinkpad);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (expected);

  fail_unless (
      gst_caps_is_subset (caps, wanted), "%s", gst_caps_to_string (caps));
}

static const GstStructure *
get_result (const GValue *results, guint index)
{
  return gst_value_get_structure (gst_value_array_get_value (results, index));
}

static gint
get_int (const GstStructure *fields, const gchar *name)
{
  return g_value_get_int (gst_structure_get_value (fields, name));
}

static gdouble
get_score (const GstStructure *fields)
{
  return g_value_get_double (gst_structure_get_value (fields, "score"));
}

static GstBuffer *
run_frame (TidlFixture *f, gboolean as_video, GstClockTime time)
{
  GstBuffer *buffer = tidl_fixture_make_frame (f, as_video, time), *output;
  g_autoptr (GBytes) before = tidl_read_bytes (buffer);

  fail_unless_equals_int (gst_harness_push (f->harness, buffer), GST_FLOW_OK);
  output = gst_harness_pull (f->harness);
  fail_unless_equals_uint64 (GST_BUFFER_PTS (output), time);
  if (as_video) {
    g_autoptr (GBytes) after = tidl_read_bytes (output);

    tidl_assert_bytes (after, before, 0, "the video");
  }
  return output;
}

static void
check_tensor_frames (TidlFixture *f, gint count)
{
  for (gint i = 0; i < count; i++) {
    g_autoptr (GstBuffer) output = run_frame (f, FALSE, i);
    g_autoptr (GBytes) actual = tidl_read_bytes (output);
    g_autoptr (GBytes) expected =
        tidl_model_get_bytes (tidl_fixture_get_output (f));

    tidl_assert_bytes (actual, expected, 0, "the tensor");
  }
}

static TidlModel *
make_filter (void)
{
  TidlModel *model = tidl_model_new (1, 1, TIDL_INPUT);

  tidl_model_finish (model,
      TIDL_ADD (model, TIDL_SIGNED (2), REF_CONVOLUTION,
          .inputs = { model->net.tensors }, .kernel = { 2, 3 }));
  return model;
}

GST_START_TEST (test_history_restarts_at_a_flush)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (make_filter (), "quantMargin = 10");
  GstSegment segment;

  f->model->net.early_weight = 20;
  f->model->net.late_weight = 5;
  f->model->net.margin = 10;
  g_object_set (f->element, "adapt-ranges", TRUE, NULL);
  test_set_mode (__i__);
  tidl_fixture_start (f, INPUT_CAPS, NULL);
  check_tensor_frames (f, 13);
  assert_output_caps (
      f, TENSOR "types=int8,dimensions=(string)21:12:2:1,layout=nchw");

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (f->harness, gst_event_new_flush_start ());
  gst_harness_push_event (f->harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (f->harness, gst_event_new_segment (&segment));
  f->model->net.frame = 0;
  check_tensor_frames (f, 3);
}
GST_END_TEST;

GST_START_TEST (test_frames_are_independent_by_default)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (make_filter (), "quantMargin = 10");

  tidl_fixture_start (f, INPUT_CAPS, NULL);
  check_tensor_frames (f, 3);
}
GST_END_TEST;

GST_START_TEST (test_several_outputs)
{
  TidlModel *model = make_filter ();
  g_autoptr (TidlFixture) f = NULL;
  g_autoptr (GstBuffer) output = NULL;
  gsize offset = 0;

  TIDL_ADD (model, TIDL_INPUT, REF_DATA, .inputs = { model->net.tensors });
  f = tidl_fixture_new (model, "");
  tidl_fixture_start (f, INPUT_CAPS, NULL);
  output = run_frame (f, FALSE, 0);
  assert_output_caps (f, TENSOR "types=uint8,dimensions=(string)1428:1:1:1");
  for (gint i = 1; i >= 0; i--) {
    g_autoptr (GBytes) part = tidl_model_get_bytes (&model->net.tensors[i]);

    fail_if (gst_buffer_memcmp (output, offset, g_bytes_get_data (part, NULL),
        g_bytes_get_size (part)));
    offset += g_bytes_get_size (part);
  }
}
GST_END_TEST;

GST_START_TEST (test_classes)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, TIDL_INPUT), "");
  g_autofree gchar *labels = tidl_folder_write (
      f->folder, "labels", tidl_text ("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\n"));

  g_object_set (f->element, "labels", labels, NULL);
  tidl_fixture_start_with_video (f);
  gst_pad_set_offset (f->harness->srcpad, 7);

  for (guint top_k = 5; top_k < 20; top_k += 10) {
    g_autoptr (GstBuffer) output = run_frame (f, TRUE, GST_SECOND);
    const GValue *results;
    g_autoptr (GstMessage) message = tidl_fixture_pop_results (f, &results);
    const gint *scores = tidl_fixture_get_output (f)->values;
    guint64 time, running_time;

    fail_unless (gst_structure_get (gst_message_get_structure (message),
        "timestamp", G_TYPE_UINT64, &time, "running-time", G_TYPE_UINT64,
        &running_time, NULL));
    fail_unless (time == GST_SECOND && running_time == GST_SECOND + 7);
    fail_unless_equals_int (
        gst_value_array_get_size (results), MIN (top_k, 11));

    for (gint i = 0; i < (gint) MIN (top_k, 11); i++) {
      const GstStructure *result = get_result (results, i);
      gint id = get_int (result, "class-id"), better = 0;
      const gchar label[] = { (gchar) ('a' + id), '\0' };

      for (gint j = 0; j < 11; j++)
        better += scores[j] > scores[id] + 2;
      fail_unless (
          better <= i && fabs (255 * get_score (result) - scores[id]) < 1.01);
      fail_unless_equals_string (
          gst_structure_get_string (result, "label"), label);
      fail_unless_equals_string (
          g_quark_to_string (
              gst_buffer_get_video_region_of_interest_meta_id (output, i)
                  ->roi_type),
          label);
    }
#ifdef HAVE_GST_ANALYTICS
    GstAnalyticsClsMtd classes;

    fail_unless (gst_analytics_relation_meta_get_cls_mtd (
        gst_buffer_get_analytics_relation_meta (output), 0, &classes));
    fail_unless_equals_int (
        gst_analytics_cls_mtd_get_length (&classes), MIN (top_k, 11));
#endif
    g_object_set (f->element, "top-k", top_k + 10, NULL);
  }
}
GST_END_TEST;

GST_START_TEST (test_boxes)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_detector (1, TIDL_INPUT), "");
  const RefTidlLayer *detection = tidl_model_get_last_layer (f->model) - 1;
  g_autoptr (GstBuffer) output = NULL;
  g_autoptr (GstMessage) message = NULL;
  const GValue *results;
  const gfloat *record = detection->records;
  gint count = 0;
  gdouble threshold;

  /* Between the scores that calibration left for the 8th box and the 9th. */
  threshold = (record[7 * 7 + 2] + record[8 * 7 + 2]) / 2;
  g_object_set (f->element, "threshold", threshold, NULL);
  tidl_fixture_start_with_video (f);
  output = run_frame (f, TRUE, 0);
  message = tidl_fixture_pop_results (f, &results);

  for (; count < detection->keep_top_k && record[2] >= threshold;
       count++, record += 7) {
    const GstStructure *result = get_result (results, count);
    GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (output, count);
    gint x = get_int (result, "x"), y = get_int (result, "y");
    const gint edges[] = { x, y, x + get_int (result, "width"),
      y + get_int (result, "height") };

    fail_unless_equals_int (get_int (result, "class-id"), (gint) record[1]);
    for (gint i = 0; i < 4; i++)
      fail_unless (
          fabs (edges[i] -
              CLAMP (record[3 + i], 0, 1) * (i % 2 ? 28.0 : 44.0)) < 0.51);
    fail_unless ((gint) region->x == edges[0] &&
        (gint) (region->y + region->h) == edges[3]);
#ifdef HAVE_GST_ANALYTICS
    GstAnalyticsODMtd object;
    GstVideoRectangle box;
    gfloat score;

    fail_unless (gst_analytics_relation_meta_get_od_mtd (
        gst_buffer_get_analytics_relation_meta (output), count, &object));
    gst_analytics_od_mtd_get_location (
        &object, &box.x, &box.y, &box.w, &box.h, &score);
    fail_unless (box.x + box.w == edges[2] && box.y == edges[1]);
#endif
  }
  fail_unless (count > 0 && count < detection->keep_top_k, "%d boxes", count);
  fail_unless_equals_int (gst_value_array_get_size (results), count);
}
GST_END_TEST;

GST_START_TEST (test_boxes_as_a_tensor)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_detector (1, TIDL_INPUT), "");
  g_autoptr (GstBuffer) output = NULL;
  gfloat values[7 * 16];

  test_set_mode (__i__);
  tidl_fixture_start (f, INPUT_CAPS, NULL);
  output = run_frame (f, FALSE, 0);
  assert_output_caps (f, TENSOR "types=float32,dimensions=(string)7:16:1:1");
  fail_unless_equals_int (
      gst_buffer_extract (output, 0, values, sizeof (values)), sizeof (values));
  for (guint i = 0; i < G_N_ELEMENTS (values); i++)
    fail_unless (
        fabsf (values[i] -
            (tidl_model_get_last_layer (f->model) - 1)->records[i]) < 1e-4);
}
GST_END_TEST;

#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
static void
assert_analytics_mask (GstBuffer *output, GBytes *expected, guint n_classes)
{
  GstAnalyticsSegmentationMtd segmentation;
  gpointer state = NULL;
  gint x, y;
  guint width, height;

  fail_unless (gst_analytics_relation_meta_iterate (
      gst_buffer_get_analytics_relation_meta (output), &state,
      gst_analytics_segmentation_mtd_get_mtd_type (), &segmentation));

  g_autoptr (GstBuffer) mask = gst_analytics_segmentation_mtd_get_mask (
      &segmentation, &x, &y, &width, &height);
  g_autoptr (GBytes) actual = tidl_read_bytes (mask);
  const GstVideoMeta *layout = gst_buffer_get_video_meta (mask);

  fail_unless (x == 0 && y == 0 && width == 44 && height == 28);
  fail_unless (layout->format == GST_VIDEO_FORMAT_GRAY8 &&
      layout->width == 22 && layout->height == 14 && layout->stride[0] == 22);
  tidl_assert_bytes (actual, expected, 0, "the mask");

  fail_unless_equals_int (
      gst_analytics_segmentation_mtd_get_region_count (&segmentation),
      n_classes);
  for (guint i = 0; i < n_classes; i++) {
    fail_unless_equals_int (
        gst_analytics_segmentation_mtd_get_region_id (&segmentation, i), i);
  }
}
#endif

GST_START_TEST (test_class_map)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_segmenter (1, TIDL_INPUT), "");
  g_autoptr (GstBuffer) output = NULL;
  g_autoptr (GstMessage) message = NULL;
  g_autoptr (GBytes) expected = NULL;
  const GstStructure *map;
  const GValue *results;
  gint shares[7] = { 0 };

  test_set_mode (__i__);
  tidl_fixture_start_with_video (f);
  output = run_frame (f, TRUE, 0);
  message = tidl_fixture_pop_results (f, &results);
  expected = tidl_model_get_bytes (tidl_fixture_get_output (f));
  map = gst_custom_meta_get_structure (
      gst_buffer_get_custom_meta (output, "GstCLClassMapMeta"));
  fail_unless (get_int (map, "width") == 22 && get_int (map, "height") == 14);
  tidl_assert_bytes (
      g_value_get_boxed (gst_structure_get_value (map, "classes")), expected, 0,
      "map");
  fail_unless_equals_int (g_bytes_get_size (g_value_get_boxed (
                              gst_structure_get_value (map, "colors"))),
      sizeof (guint32) * G_N_ELEMENTS (shares));

  for (gint i = 0; i < 22 * 14; i++)
    shares[tidl_fixture_get_output (f)->values[i]]++;
  fail_unless (gst_value_array_get_size (results) > 2);
  for (guint i = 0; i < gst_value_array_get_size (results); i++) {
    const GstStructure *result = get_result (results, i);

    fail_unless_equals_float (
        get_score (result), shares[get_int (result, "class-id")] / 308.0);
    fail_unless (i == 0 ||
        get_score (result) <= get_score (get_result (results, i - 1)));
  }
#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 26, 0)
  assert_analytics_mask (output, expected, G_N_ELEMENTS (shares));
#endif
}
GST_END_TEST;

GST_START_TEST (test_trace)
{
  g_autoptr (TidlFixture) f = tidl_fixture_new (make_filter (), "");
  g_autofree gchar *folder = g_build_filename (f->folder, "a %s/b", NULL);

  g_object_set (f->element, "trace-location", folder, NULL);
  tidl_fixture_start (f, INPUT_CAPS, NULL);

  check_tensor_frames (f, 2);

  g_autoptr (GBytes) table =
      tidl_read (g_build_filename (folder, "trace.tsv", NULL));
  g_autoptr (GBytes) dump =
      tidl_read (g_build_filename (folder, "trace_001_4_2x12x21.bin", NULL));
  g_autoptr (GBytes) expected =
      tidl_model_get_bytes (tidl_fixture_get_output (f));
  g_autofree gchar *row = g_strdup_printf (
      "\n1\t1\tconvolution\t\\d+\t4\t1\t2\t12\t21\t%" G_GINT64_FORMAT "\t",
      tidl_fixture_get_output (f)->q);

  tidl_assert_bytes (dump, expected, 0, "the trace");
  fail_unless (
      g_regex_match_simple (row, g_bytes_get_data (table, NULL), 0, 0));
}
GST_END_TEST;

GST_START_TEST (test_configuration_cannot_ask_for_a_trace)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (make_filter (), "enableTrace = true");
  g_autofree gchar *previous = g_get_current_dir ();

  fail_if (chdir (f->folder));
  tidl_fixture_start (f, INPUT_CAPS, NULL);
  check_tensor_frames (f, 1);
  fail_if (g_file_test ("trace.tsv", G_FILE_TEST_EXISTS));
  fail_if (chdir (previous));
}
GST_END_TEST;

GST_START_TEST (test_threshold_applies_to_the_tensor)
{
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_detector (1, TIDL_INPUT), "");
  const gfloat *expected = (tidl_model_get_last_layer (f->model) - 1)->records;
  GstBuffer *input = tidl_fixture_make_frame (f, FALSE, 0);
  gfloat records[16][7];

  g_object_set (f->element, "threshold",
      (expected[2 * 7 + 2] + expected[3 * 7 + 2]) / 2.0, NULL);
  tidl_fixture_start (f, INPUT_CAPS, NULL);

  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (f->harness, input);
  gst_buffer_extract (output, 0, records, sizeof (records));
  fail_unless (expected[3 * 7 + 2] > 0);
  for (guint i = 0; i < G_N_ELEMENTS (records); i++) {
    fail_unless_equals_float (records[i][0], i < 3 ? 0 : -1);
    fail_unless (
        fabsf (records[i][2] - (i < 3 ? expected[i * 7 + 2] : 0)) < 1e-4);
  }
}
GST_END_TEST;

static const struct {
  const gchar *property, *name, *text; /* no text leaves the file missing */
  gboolean is_resource;
  gint code;
} bad_files[] = {
  { "config", "none", NULL, TRUE, GST_RESOURCE_ERROR_NOT_FOUND },
  { "network", "none", NULL, TRUE, GST_RESOURCE_ERROR_NOT_FOUND },
  { "parameters", "net.bin/none", NULL, TRUE, GST_RESOURCE_ERROR_NOT_FOUND },
  { "labels", "none", NULL, TRUE, GST_RESOURCE_ERROR_NOT_FOUND },
  { "config", "lost", "netBinFile = none", TRUE, GST_RESOURCE_ERROR_NOT_FOUND },
  { "config", "infer", NULL, TRUE, GST_RESOURCE_ERROR_OPEN_READ },
  { "config", "words", "words", FALSE, GST_STREAM_ERROR_DECODE },
  { "network", "cut", "short", FALSE, GST_STREAM_ERROR_DECODE },
  { "config", "a.onnx", "words", FALSE, GST_STREAM_ERROR_NOT_IMPLEMENTED },
};

GST_START_TEST (test_errors_have_the_code_of_their_cause)
{
  g_autoptr (TidlFixture) f = tidl_fixture_new (make_filter (), "");
  g_autofree gchar *path = bad_files[__i__].text
      ? tidl_folder_write (
            f->folder, bad_files[__i__].name, tidl_text (bad_files[__i__].text))
      : g_build_filename (f->folder, bad_files[__i__].name, NULL);
  g_autoptr (GError) error = NULL;

  g_object_set (f->element, bad_files[__i__].property, path, NULL);
  fail_unless_equals_int (gst_element_set_state (f->element, GST_STATE_PAUSED),
      GST_STATE_CHANGE_FAILURE);

  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (f->bus, GST_MESSAGE_ERROR);
  gst_message_parse_error (message, &error, NULL);
  fail_unless (
      g_error_matches (error,
          bad_files[__i__].is_resource ? GST_RESOURCE_ERROR : GST_STREAM_ERROR,
          bad_files[__i__].code),
      "%s", error->message);
  test_assert_contains (error->message, bad_files[__i__].name);
}
GST_END_TEST;

GST_START_TEST (test_errors_while_streaming)
{
  static const struct {
    const gchar *property, *value, *in_caps, *out_caps, *reason;
  } cases[] = {
    { "top-k", "1", TENSOR "types=uint8,dimensions=(string)3:22:14", NULL,
        "22:14:3:1" },
    { "top-k", "1", TENSOR "types=uint8,dimensions=(string)22:14:3", NULL,
        "nchw" },
    { "top-k", "1", TENSOR "types=int8,dimensions=(string)22:14:3,layout=nchw",
        NULL, "uint8" },
    { "top-k", "1", INPUT_CAPS, "other/tensors,types=float32",
        "network's output" },
    { "trace-location", "/dev/null/trace", INPUT_CAPS, NULL,
        "Cannot write the trace" },
  };
  g_autoptr (TidlFixture) f = tidl_fixture_new (make_filter (), "");
  g_autoptr (GBytes) input = tidl_model_make_input (f->model);

  gst_util_set_object_arg (
      G_OBJECT (f->element), cases[__i__].property, cases[__i__].value);
  tidl_fixture_start (f, cases[__i__].in_caps, cases[__i__].out_caps);
  fail_if (gst_harness_push (f->harness,
               gst_buffer_new_wrapped_bytes (input)) == GST_FLOW_OK);
  tidl_fixture_assert_error (f, cases[__i__].reason);
  fail_unless_equals_int (gst_harness_buffers_received (f->harness), 0);
}
GST_END_TEST;

GST_START_TEST (test_preprocessing_of_the_wrong_sign_warns)
{
  const gboolean takes_signed = __i__ % 2, gives_signed = __i__ / 2;
  RefTidlTensor input = TIDL_INPUT;

  input.is_signed = takes_signed;
  g_autoptr (TidlFixture) f =
      tidl_fixture_new (tidl_model_new_classifier (2, input), "");
  gst_util_set_object_arg (
      G_OBJECT (f->element), "preprocess", gives_signed ? "type-2" : "type-4");
  tidl_fixture_start (f, TIDL_VIDEO_CAPS, NULL);

  g_autoptr (GstMessage) warning =
      gst_bus_pop_filtered (f->bus, GST_MESSAGE_WARNING);
  fail_unless_equals_int (warning != NULL, takes_signed != gives_signed);
}
GST_END_TEST;

GST_START_TEST (test_bad_model_then_good_one)
{
  g_autoptr (TidlFixture) f = tidl_fixture_new (make_filter (), "");
  g_autofree gchar *cut =
      tidl_folder_write (f->folder, "cut.bin", tidl_text ("short"));

  g_object_set (f->element, "parameters", cut, NULL);
  fail_unless_equals_int (gst_element_set_state (f->element, GST_STATE_PAUSED),
      GST_STATE_CHANGE_FAILURE);
  tidl_fixture_assert_error (f, "cut.bin\", for net file");
  gst_element_set_state (f->element, GST_STATE_NULL);

  g_object_set (f->element, "parameters", NULL, NULL);
  tidl_fixture_start (f, INPUT_CAPS, NULL);
  check_tensor_frames (f, 1);
}
GST_END_TEST;

static Suite *
cltidl_suite (void)
{
  Suite *suite = suite_create ("cltidl");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_loop_test (
      tests, test_history_restarts_at_a_flush, 0, TEST_MODE_PORTABLE);
  tcase_add_test (tests, test_frames_are_independent_by_default);
  tcase_add_test (tests, test_several_outputs);
  tcase_add_test (tests, test_classes);
  tcase_add_test (tests, test_boxes);
  tcase_add_loop_test (tests, test_boxes_as_a_tensor, 0, TEST_MODE_PORTABLE);
  tcase_add_loop_test (tests, test_class_map, 0, TEST_MODE_PORTABLE);
  tcase_add_test (tests, test_trace);
  tcase_add_test (tests, test_configuration_cannot_ask_for_a_trace);
  tcase_add_test (tests, test_threshold_applies_to_the_tensor);
  tcase_add_loop_test (tests, test_errors_have_the_code_of_their_cause, 0,
      G_N_ELEMENTS (bad_files));
  tcase_add_loop_test (tests, test_errors_while_streaming, 0, 5);
  tcase_add_loop_test (tests, test_preprocessing_of_the_wrong_sign_warns, 0, 4);
  tcase_add_test (tests, test_bad_model_then_good_one);
  return suite;
}

GST_CHECK_MAIN (cltidl);
