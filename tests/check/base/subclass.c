/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the base class offers to other plugins, and no element here uses. */
#include <gst/cl/cl.h>
#include <support/rig.h>

/* Fills frames with a level that is no property. */
G_DECLARE_FINAL_TYPE (TestFill, test_fill, TEST, FILL, GstCLFilter)

struct _TestFill {
  GstCLFilter parent;
  gint level;
  gint updates;
};

G_DEFINE_TYPE (TestFill, test_fill, GST_TYPE_CL_FILTER)

static gboolean
update (GstCLFilter *filter, GError **error)
{
  TEST_FILL (filter)->updates++;
  return TRUE;
}

static gboolean
describe_step (GstCLFilter *filter, GstCLStep *step, GError **error)
{
  gst_cl_step_init (step,
      "INLINE OUT (vector) STEP (apply) (IN (vector) x, Components c, Step p)"
      "{ return OUT (from_real) (p.reals[0], p.out_quantization); }",
      &filter->in_info, &filter->out_info);
  gst_cl_step_set_real (step, 0, TEST_FILL (filter)->level);
  return TRUE;
}

static void
test_fill_class_init (TestFillClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Fill", "Filter", "For tests", PACKAGE);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_ANY_KIND);
  filter_class->update = update;
  filter_class->describe_step = describe_step;
}

static void
test_fill_init (TestFill *self)
{
}

static void
assert_fills_with (GstHarness *harness, guint8 level)
{
  const guint8 input[4] = { 0 }, expected[] = { level, level, level, level };
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (input));

  gst_check_buffer_data (output, expected, sizeof expected);
}

GST_START_TEST (test_request_update)
{
  gst_element_register (NULL, "testfill", GST_RANK_NONE, test_fill_get_type ());
  g_autoptr (GstHarness) harness = test_harness_new ("testfill");
  TestFill *fill = TEST_FILL (harness->element);

  fill->level = 7;
  assert_fills_with (harness, 7);
  gint updates = fill->updates;

  fill->level = 9;
  assert_fills_with (harness, 7);
  gst_cl_filter_request_update (GST_CL_FILTER (fill));
  assert_fills_with (harness, 9);
  assert_fills_with (harness, 9);
  fail_unless_equals_int (fill->updates, updates + 1);
}
GST_END_TEST;

/* Gives empty frames of another size and format than its input's. */
G_DECLARE_FINAL_TYPE (TestShrink, test_shrink, TEST, SHRINK, GstCLFilter)

struct _TestShrink {
  GstCLFilter parent;
};

G_DEFINE_TYPE (TestShrink, test_shrink, GST_TYPE_CL_FILTER)

static void
derive_output (GstCLFilter *filter, GstCLFrameInfo *out)
{
  guint divisor = *(guint *) filter->settings;

  gst_cl_frame_info_set_video (out, GST_VIDEO_FORMAT_Y444, out->width / divisor,
      out->height / divisor, NULL);
}

static gboolean
process (GstCLFilter *filter, const GstCLFrame *in, const GstCLFrame *out,
    GError **error)
{
  return TRUE;
}

static void
test_shrink_class_init (TestShrinkClass *klass)
{
  GstCLFilterClass *filter_class = GST_CL_FILTER_CLASS (klass);

  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Shrink", "Filter", "For tests", PACKAGE);
  gst_cl_filter_class_add_pads (filter_class, GST_CL_ANY_KIND, GST_CL_VIDEO);
  filter_class->derives = GST_CL_DERIVES_SIZE | GST_CL_DERIVES_FORMAT;
  filter_class->derive_output = derive_output;
  filter_class->process = process;
  filter_class->settings_size = sizeof (guint);
  gst_cl_filter_class_add_setting (filter_class, 0,
      g_param_spec_uint ("divisor", NULL, NULL, 1, 8, 2, GST_CL_PARAM_PLAYING));
}

static void
test_shrink_init (TestShrink *self)
{
}

static void
assert_gives (GstHarness *harness, const gchar *input, const gchar *fields)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("%s", input);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (fields);

  gst_buffer_unref (test_process (
      harness, caps, test_random_buffer (caps, rand, TEST_TIGHT)));
  g_autoptr (GstCaps) given = gst_pad_get_current_caps (harness->sinkpad);
  g_autofree gchar *text = gst_caps_to_string (given);
  fail_unless (gst_caps_is_subset (given, wanted), "%s", text);
}

GST_START_TEST (test_video_caps_are_derived)
{
  gst_element_register (
      NULL, "testshrink", GST_RANK_NONE, test_shrink_get_type ());
  g_autoptr (GstHarness) harness = test_harness_new ("testshrink");

  /* The default colorimetry of the smaller picture would be another. */
  assert_gives (harness, "I420 64x720",
      "video/x-raw,format=Y444,width=32,height=360,colorimetry=bt709,"
      "framerate=30/1");
  g_object_set (harness->element, "divisor", 4, NULL);
  assert_gives (harness, "I420 64x720", "video/x-raw,width=16,height=180");
  assert_gives (harness, "bayer:rggb 16x8", "video/x-raw,width=4,height=2");
  assert_gives (harness, "uint8 3:32:8:1",
      "video/x-raw,format=Y444,width=8,height=2,framerate=30/1");
}
GST_END_TEST;

static Suite *
subclass_suite (void)
{
  Suite *suite = suite_create ("subclass");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_test (tcase, test_request_update);
  tcase_add_test (tcase, test_video_caps_are_derived);
  return suite;
}

GST_CHECK_MAIN (subclass)
