/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/cl/cl.h>
#include <math.h>
#include <reference/channel.h>
#include <support/measuring.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define EXACT "clredact margin=0 "
#define BYTES \
  "GRAY8 1x1|GRAY8 331x171|RGB 67x45|xBGR 33x27|BGRA 40x29|I420 135x75|" \
  "NV21 34x26|UYVY 33x22|A420 35x23|Y41B 37x21|bayer:grbg 1x1|" \
  "bayer:gbrg 39x27|I420 64x48 interlace-mode=interleaved|uint8 5:21:15:2|" \
  "uint8 21:19:3:2 layout=nchw"

static const MeasuringRow rows[] = {
  { EXACT, BYTES, ON_CPU | ON_GPU },
  { EXACT "method=blur", BYTES, ON_CPU | ON_GPU },
  { EXACT "method=fill color=0x20c040", BYTES, ON_CPU },
  { EXACT, "P010_10BE 35x25", ON_CPU },
  { EXACT "method=blur", "int16 1:37:25:1|int8 3:37:25:1|RGBA64_LE 19x25" },
  { EXACT "method=fill color=0x20c040", "float32 3:37:25:1|float16 1:37:25:1",
      ON_CPU },
};

GST_START_TEST (test_rows)
{
  measuring_run_row (rows, __i__, measuring_check_redact);
}
GST_END_TEST;

#define SIZE 100

static GstBuffer *
new_white (void)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, SIZE * SIZE, NULL);

  gst_buffer_memset (buffer, 0, 255, SIZE * SIZE);
  return buffer;
}

/* Returns how many pixels of a white frame a black fill covers. */
static guint
count_hidden (GstHarness *harness, GstBuffer *white)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", SIZE, SIZE);
  g_autoptr (GstBuffer) output = test_process (harness, caps, white);
  guint8 pixels[SIZE * SIZE];
  guint count = 0;

  gst_buffer_extract (output, 0, pixels, sizeof pixels);
  for (guint i = 0; i < sizeof pixels; i++)
    count += pixels[i] == 0;
  return count;
}

static const struct {
  gint x, y;
  guint width, height, hidden;
} boxes[] = {
  { 40, 40, 20, 10, 24 * 12 },
  { 41, 40, 1, 1, 3 * 3 },
  { -10, 90, 20, 20, 12 * 12 },
  { 101, 0, 30, 10, 2 * 11 },
  { 50, 50, G_MAXUINT, G_MAXUINT, SIZE *SIZE },
  { G_MAXINT, G_MININT, 10, 10, 0 },
  { 50, 50, 0, 0, 0 },
};

GST_START_TEST (test_margins_and_edges)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clredact method=fill");

  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++) {
    GstBuffer *buffer = new_white ();

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", boxes[i].x,
        boxes[i].y, boxes[i].width, boxes[i].height);
    fail_unless_equals_int (count_hidden (harness, buffer), boxes[i].hidden);
  }
}
GST_END_TEST;

GST_START_TEST (test_many_boxes)
{
  g_autoptr (GstHarness) harness = test_harness_new (EXACT "method=fill");
  GstBuffer *buffer = new_white ();

  for (guint i = 0; i < 100; i++) {
    gst_buffer_add_video_region_of_interest_meta (
        buffer, "face", i % 10 * 10, i / 10 * 10, 2, 1);
  }
  fail_unless_equals_int (count_hidden (harness, buffer), 200);
}
GST_END_TEST;

static void
add_map (GstBuffer *buffer, const guint8 *classes, gint width, gint height,
    const gdouble *edges)
{
  static const gchar *const names[] = { "background", "road", "person", NULL };
  g_autoptr (GBytes) bytes = g_bytes_new (classes, (gsize) width * height);
  g_autoptr (GBytes) colors = g_bytes_new ((guint32[4]){ 0 }, 16);
  GstCLClassMap map = { .classes = bytes,
    .colors = colors,
    .labels = names,
    .width = width,
    .height = height,
    .left = edges[0],
    .top = edges[1],
    .right = edges[2],
    .bottom = edges[3] };

  gst_cl_buffer_add_class_map (buffer, &map, SIZE, SIZE);
}

/* Each thing has another power of two as its area. What has no name is hidden
 * under any name, and the class of the whole picture under none. */
static const struct {
  const gchar *labels;
  guint hidden;
} choices[] = {
  { NULL, 1 + 2 + 4 + 8 + 100 + 200 + 400 },
  { " Person , ", 1 + 4 + 200 + 400 },
  { "car,road", 2 + 4 + 100 + 400 },
  { "adult,street", 4 + 8 + 400 },
  { "2", 2 + 4 + 200 },
};

GST_START_TEST (test_labels)
{
  const GstCLResult results[] = {
    { GST_CL_RESULT_DETECTION, 1, "person", 1, 0, { 0, 50, 1, 1 } },
    { GST_CL_RESULT_DETECTION, 2, "car", 1, 0, { 0, 60, 2, 1 } },
    { GST_CL_RESULT_CLASSIFICATION, 3, "street", 1, 0, { 0, 0, SIZE, SIZE } },
    { GST_CL_RESULT_SEGMENTATION, 1, "road", 1, 0, { 0, 0, SIZE, SIZE } },
  };
  const GstCLResult adult = { GST_CL_RESULT_CLASSIFICATION, 0, "adult", 1 };
  const guint8 classes[] = { 0, 1, 2, 2, 3, 3, 3, 3, 0, 0 };
  g_autoptr (GstHarness) harness = test_harness_new (EXACT "method=fill");
  GstBuffer *buffer = new_white ();

  g_object_set (harness->element, "labels", choices[__i__].labels, NULL);
  gst_cl_buffer_add_results (buffer, results, G_N_ELEMENTS (results));
  gst_buffer_add_video_region_of_interest_meta_id (buffer, 0, 0, 70, 4, 1);
  gst_cl_buffer_add_result_to_region (buffer,
      gst_buffer_add_video_region_of_interest_meta (
          buffer, "face", 0, 80, 8, 1),
      &adult);
  add_map (buffer, classes, 10, 1, (gdouble[]){ 0, 0, 1, 0.1 });
  fail_unless_equals_int (
      count_hidden (harness, buffer), choices[__i__].hidden);
}
GST_END_TEST;

/* A network with no file of labels numbers its classes. */
GST_START_TEST (test_numbered_boxes)
{
  const GstCLResult results[] = {
    { GST_CL_RESULT_DETECTION, 0, "0", 1, 0, { 0, 50, 1, 1 } },
    { GST_CL_RESULT_DETECTION, 2, "2", 1, 0, { 0, 60, 2, 1 } },
  };
  g_autoptr (GstHarness) harness =
      test_harness_new (EXACT "method=fill labels=%s", __i__ ? "0" : "person");
  GstBuffer *buffer = new_white ();

  gst_cl_buffer_add_results (buffer, results, G_N_ELEMENTS (results));
  fail_unless_equals_int (count_hidden (harness, buffer), __i__ ? 1 : 3);
}
GST_END_TEST;

/* A class on another element's region is not one of the whole picture. */
GST_START_TEST (test_classified_regions)
{
  const GstCLResult car = { GST_CL_RESULT_CLASSIFICATION, 0, "car", 1 };
  g_autoptr (GstHarness) harness = test_harness_new (EXACT "method=fill");
  GstBuffer *buffer = new_white ();

  gst_cl_buffer_add_result_to_region (buffer,
      gst_buffer_add_video_region_of_interest_meta (buffer, "car", 0, 0, 1, 1),
      &car);
  gst_video_region_of_interest_meta_add_param (
      gst_buffer_add_video_region_of_interest_meta (buffer, "car", 0, 9, 2, 1),
      gst_structure_new ("classification", "score", G_TYPE_DOUBLE, 0.5, NULL));
  fail_unless_equals_int (count_hidden (harness, buffer), 3);
}
GST_END_TEST;

static GstBuffer *
at_tenth (GstBuffer *buffer, guint tenth)
{
  GST_BUFFER_DURATION (buffer) = GST_SECOND / 10;
  GST_BUFFER_PTS (buffer) = tenth * GST_BUFFER_DURATION (buffer);
  return buffer;
}

/* The box moves by a pixel, is missed, jumps, and is missed for good. */
GST_START_TEST (test_hold)
{
  const gint lefts[] = { 10, 11, -1, 50, -1, -1, -1, -1 };
  const guint hidden[] = { 100, 100, 100, 200, 100, 100, 0, 0 };
  g_autoptr (GstHarness) harness =
      test_harness_new (EXACT "method=fill hold=0.25");

  for (guint i = 0; i < G_N_ELEMENTS (lefts); i++) {
    GstBuffer *buffer = at_tenth (new_white (), i);

    if (lefts[i] >= 0) {
      gst_buffer_add_video_region_of_interest_meta (
          buffer, "face", lefts[i], 0, 10, 10);
    }
    fail_unless_equals_int (count_hidden (harness, buffer), hidden[i]);
  }
}
GST_END_TEST;

/* The masks of most of a second are lost on their way. */
GST_START_TEST (test_stale_mask_hides_everything)
{
  const guint8 half[] = { 1, 1, 0, 0 };
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  g_autoptr (GstHarness) harness = test_harness_new ("clredact method=fill");
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);

  for (guint tenth = 0; tenth < 10; tenth += 9) {
    fail_unless (test_push (side, caps,
                     at_tenth (test_buffer_of (half), tenth)) == GST_FLOW_OK);
  }
  for (guint tenth = 0; tenth < 10; tenth++) {
    fail_unless_equals_int (
        count_hidden (harness, at_tenth (new_white (), tenth)),
        tenth > 3 && tenth < 9 ? SIZE * SIZE : SIZE * SIZE / 2);
  }
}
GST_END_TEST;

#ifdef HAVE_GST_ANALYTICS
GST_START_TEST (test_foreign_analytics)
{
  g_autoptr (GstHarness) harness = test_harness_new (EXACT "method=fill");
  GstBuffer *buffer = new_white ();
  GstAnalyticsODMtd box;

  gst_analytics_relation_meta_add_od_mtd (
      gst_buffer_add_analytics_relation_meta (buffer),
      g_quark_from_string ("face"), -5, 10, 20, 10, 1, &box);
  fail_unless_equals_int (count_hidden (harness, buffer), 150);
}
GST_END_TEST;
#endif

GST_START_TEST (test_masks)
{
  test_set_mode (__i__);
  measuring_sweep ("clredact",
      "I420 76x44|NV12 76x44 interlace-mode=interleaved|RGB 75x43",
      measuring_check_masked_redact);
}
GST_END_TEST;

/* The cells are sized for the hidden classes, not for the map. */
GST_START_TEST (test_class_map)
{
  const guint8 classes[] = { 0, 0, 0, 0, 0, 2, 0, 1, 0, 0, 2, 0 };
  g_autoptr (GstHarness) harness = test_harness_new ("clredact");
  g_autoptr (GstCaps) caps = test_caps ("I420 %dx%d", SIZE, SIZE);
  g_autoptr (GstCaps) map_caps = test_caps ("GRAY8 4x3");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstBuffer) map = test_buffer_of (classes);
  g_autoptr (RefFrame) mask = test_read_frame (map_caps, map);
  GstBuffer *frame = test_random_buffer (caps, rand, TEST_TIGHT);
  g_autoptr (RefFrame) expected = test_read_frame (caps, frame);

  add_map (frame, classes, 4, 3, (gdouble[]){ 0.11, 0.2, 0.9, 1 });
  ref_redact (expected, &(RefRedact){ 'p' }, (RefRegion){ 30, 46, 60, 54 },
      mask, (RefRegion){ 11, 20, 79, 80 });
  g_autoptr (GstBuffer) output = test_process (harness, caps, frame);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  test_assert_frames_match (actual, expected, TEST_SAME_BITS, "a class map");
}
GST_END_TEST;

GST_START_TEST (test_missing_mask_hides_everything)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clredact method=fill");
  g_autoptr (GstPad) pad =
      gst_element_request_pad_simple (harness->element, "sink_1");

  fail_unless_equals_int (count_hidden (harness, new_white ()), SIZE * SIZE);
  gst_element_release_request_pad (harness->element, pad);
  fail_unless_equals_int (count_hidden (harness, new_white ()), 0);
}
GST_END_TEST;

GST_START_TEST (test_bad_class_map_stops_the_frame)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clredact");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", SIZE, SIZE);
  GstBuffer *buffer = new_white ();

  add_map (buffer, (guint8[]){ 1 }, 1, 1, (gdouble[]){ 0, 0, 1, 1 });
  GstStructure *fields = gst_custom_meta_get_structure (
      gst_buffer_get_custom_meta (buffer, "GstCLClassMapMeta"));
  if (__i__)
    gst_structure_set (fields, "right", G_TYPE_DOUBLE, NAN, NULL);
  else
    gst_structure_remove_field (fields, "classes");

  fail_unless (test_push (harness, caps, buffer) == GST_FLOW_ERROR);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "GstCLClassMapMeta");
  fail_unless_equals_int (gst_harness_buffers_received (harness), 0);
}
GST_END_TEST;

GST_START_TEST (test_floats_stay_finite)
{
  const gfloat samples[] = { NAN, INFINITY, 1, 7 }, expected[] = { 2, 2, 2, 2 };
  g_autoptr (GstHarness) harness = test_harness_new ("clredact");
  g_autoptr (GstCaps) caps = test_caps ("float32 1:2:2:1");
  GstBuffer *buffer = test_buffer_of (samples);

  gst_buffer_add_video_region_of_interest_meta (buffer, "face", 0, 0, 2, 2);
  g_autoptr (GstBuffer) output = test_process (harness, caps, buffer);
  gst_check_buffer_data (output, expected, sizeof expected);
}
GST_END_TEST;

GST_START_TEST (test_refusal)
{
  measuring_assert_refused ("clredact", "int32 1:2:2:1", "int32|clconvert");
}
GST_END_TEST;

static Suite *
redact_suite (void)
{
  Suite *suite = suite_create ("redact");
  TCase *tcase = test_case_new_shared (suite, "general");

  measuring_add_rows (tcase, test_rows, rows);
  tcase_add_test (tcase, test_margins_and_edges);
  tcase_add_test (tcase, test_many_boxes);
  tcase_add_loop_test (tcase, test_labels, 0, G_N_ELEMENTS (choices));
  tcase_add_loop_test (tcase, test_numbered_boxes, 0, 2);
  tcase_add_test (tcase, test_classified_regions);
  tcase_add_test (tcase, test_hold);
  tcase_add_test (tcase, test_stale_mask_hides_everything);
#ifdef HAVE_GST_ANALYTICS
  tcase_add_test (tcase, test_foreign_analytics);
#endif
  test_add_in_two_modes (tcase, test_masks, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_class_map);
  tcase_add_test (tcase, test_missing_mask_hides_everything);
  tcase_add_loop_test (tcase, test_bad_class_map_stops_the_frame, 0, 2);
  tcase_add_test (tcase, test_floats_stay_finite);
  tcase_add_test (tcase, test_refusal);
  return suite;
}

GST_CHECK_MAIN (redact)
