/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every element does with unusual streams, and with inputs that differ in
 * what their samples mean. */
#include <gst/cl/cl.h>
#include <support/rig.h>

#define ALTERNATE \
  "video/x-raw(format:Interlaced),format=GRAY8,width=4,height=8," \
  "interlace-mode=alternate,framerate=25/1"

static GstBuffer *
flat (gsize size, guint8 value)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, size, NULL);

  gst_buffer_memset (buffer, 0, value, size);
  return buffer;
}

static guint8
byte_at (GstBuffer *buffer, gsize offset)
{
  guint8 byte;

  fail_unless_equals_int (gst_buffer_extract (buffer, offset, &byte, 1), 1);
  return byte;
}

static const gchar *const elements[] = { "clmedian", "cltemporalmedian",
  "clbitwise operation=and scalar=127", "clconvert", "cloverlay",
  "clupload ! queue ! cldownload", "clmedian ! clmedian" };

GST_START_TEST (test_empty_gap_passes)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", elements[__i__]);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");

  for (guint i = 0; i < 3; i++) {
    GstBuffer *input = i == 1 ? gst_buffer_new () : flat (16, 9);

    GST_BUFFER_FLAG_SET (input, i == 1 ? GST_BUFFER_FLAG_GAP : 0);
    GST_BUFFER_PTS (input) = i * GST_SECOND;
    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i * GST_SECOND);
    fail_unless_equals_int (gst_buffer_get_size (output), i == 1 ? 0 : 16);
  }
}
GST_END_TEST;

GST_START_TEST (test_each_field_is_a_picture)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", elements[__i__]);
  g_autoptr (GstCaps) caps = gst_caps_from_string (ALTERNATE);
  GstBuffer *field = flat (16, 9);

  gst_harness_set_sink_caps_str (harness, ALTERNATE);
  GST_BUFFER_FLAG_SET (field, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
  g_autoptr (GstBuffer) output = test_process (harness, caps, field);
  fail_unless_equals_int (gst_buffer_get_size (output), 16);
  fail_unless_equals_int (byte_at (output, 15), 9);
  fail_unless (GST_VIDEO_BUFFER_IS_BOTTOM_FIELD (output));
}
GST_END_TEST;

GST_START_TEST (test_late_frames_are_skipped)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", elements[__i__]);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");

  for (guint i = 0; i < 3; i++) {
    GstBuffer *input = flat (16, 9);

    GST_BUFFER_PTS (input) = i * GST_SECOND;
    fail_unless_equals_int (test_push (harness, caps, input), GST_FLOW_OK);
    if (i == 1)
      continue;

    g_autoptr (GstBuffer) output = gst_harness_pull (harness);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i * GST_SECOND);
    gst_harness_push_upstream_event (harness,
        gst_event_new_qos (
            GST_QOS_TYPE_UNDERFLOW, 2, 3 * GST_SECOND / 4, GST_SECOND / 4));
  }
}
GST_END_TEST;

GST_START_TEST (test_history_restarts)
{
  g_autoptr (GstHarness) harness = test_harness_new ("cltemporalmedian");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");
  GstSegment segment;

  for (guint i = 0; i < 5; i++)
    gst_buffer_unref (test_process (harness, caps, flat (16, 10)));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  if (__i__ == 1)
    gst_harness_push_event (harness, gst_event_new_stream_start ("second"));
  if (__i__ == 2)
    segment.base = GST_SECOND;
  gst_harness_push_event (harness, gst_event_new_segment (&segment));

  /* A segment that changes nothing continues the stream. */
  g_autoptr (GstBuffer) output = test_process (harness, caps, flat (16, 200));
  fail_unless_equals_int (byte_at (output, 0), __i__ == 0 ? 10 : 200);
}
GST_END_TEST;

GST_START_TEST (test_unpadded_rows_are_named)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  g_autoptr (GstCaps) caps = test_caps ("RGB 5x2");

  fail_unless_equals_int (
      test_push (harness, caps, flat (30, 0)), GST_FLOW_ERROR);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "no padding|stride of 16|of 15|rawvideoparse");
}
GST_END_TEST;

typedef struct {
  const gchar *fields;
  guint8 y, u, v;
} Picture;

#define BT709 "colorimetry=bt709"
#define JPEG "colorimetry=(string)1:4:0:0"

static const struct {
  const gchar *element;
  Picture main, side;
  /* The last luma sample of the output. */
  guint8 luma;
  const gchar *error;
} pairs[] = {
  { "clsubtract mode=absolute", { BT709, 235, 128, 128 },
      { JPEG, 255, 128, 128 }, 0 },
  { "clsubtract mode=absolute", { JPEG, 0, 128, 128 }, { BT709, 16, 128, 128 },
      0 },
  /* Red of half strength. */
  { "clsubtract mode=absolute", { BT709, 40, 115, 184 },
      { "colorimetry=bt601", 49, 109, 184 }, 0 },
  /* BT.709 encodes a linear 51/255 as 0.4337, and a logarithmic one stands for
   * a light of 0.0251, which it encodes as 0.1106. */
  { "clconcat", { "colorimetry=(string)1:3:5:1", 0, 128, 128 },
      { "colorimetry=(string)1:3:1:1", 51, 128, 128 }, 111 },
  { "clconcat", { "colorimetry=(string)1:3:5:1", 0, 128, 128 },
      { "colorimetry=(string)1:3:9:1", 51, 128, 128 }, 28 },
  { "clconcat", { BT709, 16, 128, 128 }, { JPEG, 255, 128, 128 }, 235 },
  /* A mask is bits, whatever its caps say. */
  { "clbitwise operation=and", { BT709, 20, 128, 128 }, { JPEG, 255, 255, 255 },
      20 },
  { "clsubtract", { "interlace-mode=mixed", 9, 128, 128 },
      { BT709, 4, 128, 128 }, 5 },
  { "clsubtract", { "interlace-mode=interleaved", 9, 128, 128 },
      { BT709, 4, 128, 128 }, .error = "sink_1|progressive|interleaved" },
  { "clconcat", { BT709, 9, 128, 128 },
      { "interlace-mode=interleaved", 4, 128, 128 },
      .error = "sink_1|progressive|interleaved" },
};

static GstFlowReturn
push_picture (GstHarness *harness, Picture picture)
{
  g_autoptr (GstCaps) caps = test_caps ("I420 8x4 %s", picture.fields);
  GstBuffer *buffer = flat (48, picture.y);

  gst_buffer_memset (buffer, 32, picture.u, 8);
  gst_buffer_memset (buffer, 40, picture.v, 8);
  return test_push (harness, caps, buffer);
}

GST_START_TEST (test_sides_agree_in_meaning)
{
  g_autoptr (GstHarness) lead = test_harness_new ("%s", pairs[__i__].element);
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (lead->element, "sink_1", NULL);

  fail_unless_equals_int (push_picture (side, pairs[__i__].side), GST_FLOW_OK);
  gst_harness_push_event (side, gst_event_new_eos ());
  if (pairs[__i__].error) {
    fail_if (push_picture (lead, pairs[__i__].main) == GST_FLOW_OK);
    g_autofree gchar *error = test_pop_error (lead->element);
    test_assert_contains (error, pairs[__i__].error);
    return;
  }

  for (guint i = 0; i < 2; i++) {
    fail_unless_equals_int (
        push_picture (lead, pairs[__i__].main), GST_FLOW_OK);
    g_autoptr (GstBuffer) output = gst_harness_pull (lead);
    fail_unless_equals_int (
        byte_at (output, gst_buffer_get_size (output) * 2 / 3 - 1),
        pairs[__i__].luma);
  }
}
GST_END_TEST;

static const struct {
  const gchar *text;
  guint count, columns;
  const gchar *error;
} lists[] = {
  { "1,2,3,-0.5", 4, 4 },
  { " 1 2\t3 , -5e-1\r\n", 4, 4 },
  { "1 2 / 3 -.5", 4, 2 },
  { "[[1. 2.]\n [3. -0.5]]", 4, 2 },
  { "array([[ 1. ,  2. ],\n [ 3. , -0.5]], dtype=float32)", 4, 2 },
  { "matrix([[1, 2],\n [3, -0.5]])", 4, 2 },
  { "np.float32([[1, 2], [3, -0.5]])", 4, 2 },
  { "np.array([[1, 2], [3, -0.5]], np.float32)", 4, 2 },
  { "[[np.int64(1), np.uint8(2)], [np.float32(3.0), np.float64(-0.5)]]", 4, 2 },
  { "\ufeff1\u00a02\u20093 \u22120.5", 4, 4 },
  { "[np.float64(nan)]", .error = "list|\"nan\"" },
  { "[1, np.inf]", .error = "list|\"np.inf\"" },
  { " ", 0, 0 },
  { "1 2 / 3", .error = "list|Row 2|1 number" },
  { "1,,2", .error = "list|not a finite" },
  { "1,nan", .error = "list|\"nan\"" },
  { "1e39", .error = "list|\"1e39\"" },
  { "1 2x", .error = "list|\"2x\"" },
};

GST_START_TEST (test_lists_as_people_type_them)
{
  static const gdouble expected[] = { 1, 2, 3, -0.5 };
  g_autoptr (GError) error = NULL;
  guint columns;
  g_autoptr (GArray) numbers =
      gst_cl_parse_numbers ("list", lists[__i__].text, &columns, &error);

  if (lists[__i__].error) {
    test_assert_contains (error ? error->message : NULL, lists[__i__].error);
    return;
  }
  fail_unless (numbers && numbers->len == lists[__i__].count);
  fail_unless_equals_int (columns, lists[__i__].columns);
  for (guint i = 0; i < MIN (numbers->len, G_N_ELEMENTS (expected)); i++)
    fail_unless_equals_float (g_array_index (numbers, gdouble, i), expected[i]);
  fail_if (gst_cl_parse_numbers ("list", "1/255", NULL, NULL));
}
GST_END_TEST;

static Suite *
inputs_suite (void)
{
  Suite *suite = suite_create ("inputs");
  TCase *tcase = test_case_new_shared (suite, "general");
  const gint n_elements = G_N_ELEMENTS (elements);

  tcase_add_loop_test (tcase, test_empty_gap_passes, 0, n_elements);
  tcase_add_loop_test (tcase, test_each_field_is_a_picture, 0, n_elements);
  tcase_add_loop_test (tcase, test_late_frames_are_skipped, 0, n_elements);
  tcase_add_loop_test (tcase, test_history_restarts, 0, 3);
  tcase_add_test (tcase, test_unpadded_rows_are_named);
  tcase_add_loop_test (
      tcase, test_sides_agree_in_meaning, 0, G_N_ELEMENTS (pairs));
  tcase_add_loop_test (
      tcase, test_lists_as_people_type_them, 0, G_N_ELEMENTS (lists));
  return suite;
}

GST_CHECK_MAIN (inputs)
