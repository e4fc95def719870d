/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Faults known from similar software that no other test has as stated.
 * docs/reliability.md lists all of them. */
#include <reference/combine.h>
#include <reference/median.h>
#include <reference/pointwise.h>
#include <support/sweep.h>
#include <support/tidlrig.h>

GST_START_TEST (test_scalar_reaches_every_channel_of_bgr)
{
  const guint8 white[] = { 255, 255, 255, 0 }, expected[] = { 15, 15, 15, 0 };
  g_autoptr (GstHarness) harness = test_harness_new ("clbitwise scalar=15");
  g_autoptr (GstCaps) caps = test_caps ("BGR 1x1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (white));

  gst_check_buffer_data (output, expected, sizeof expected);
}
GST_END_TEST;

GST_START_TEST (test_padding_has_no_effect)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  g_autoptr (GstCaps) caps = test_caps ("RGB 5x3");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  guint8 tight[45], padded[48];

  memset (padded, 255, sizeof padded);
  for (gint i = 0; i < 45; i++)
    padded[i / 15 * 16 + i % 15] = tight[i] = g_rand_int_range (rand, 0, 255);

  GstBuffer *with_meta = test_buffer_of (tight);
  gst_buffer_add_video_meta_full (with_meta, 0, GST_VIDEO_FORMAT_RGB, 5, 3, 1,
      (gsize[4]){ 0 }, (gint[4]){ 15 });
  g_autoptr (GstBuffer) a = test_process (harness, caps, with_meta);
  g_autoptr (GstBuffer) b =
      test_process (harness, caps, test_buffer_of (padded));
  g_autoptr (RefFrame) from_tight = test_read_output (harness, a);
  g_autoptr (RefFrame) from_padded = test_read_output (harness, b);
  test_assert_frames_match (from_padded, from_tight, TEST_SAME_BITS, "RGB 5x3");
}
GST_END_TEST;

static const SweepRow filters[] = {
  { "clmedian", 0, ref_median, &(RefMedian){ 1, 50 } },
  { "clbitwise operation=xor scalar=85", 0, ref_bitwise,
      &(RefBitwise){ '^', 1, { 85 } } },
};

GST_START_TEST (test_renegotiation)
{
  const SweepRow *row = &filters[__i__];
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gint i = 0; i < 6; i++)
    sweep_check (harness, row,
        test_caps ("%s", i / 2 == 1 ? "GRAY16_LE 321x241" : "I420 64x48"), rand,
        TEST_TIGHT);
}
GST_END_TEST;

/* 256 rows, in which each column takes every value. */
static GstBuffer *
make_ramps (gint width, gint slope)
{
  gsize stride = GST_ROUND_UP_4 (width);
  guint8 *bytes = g_malloc (stride * 256);

  for (gsize i = 0; i < stride * 256; i++)
    bytes[i] = i / stride * slope + i % stride;
  return gst_buffer_new_wrapped (bytes, stride * 256);
}

static const gchar *const binary_operations[] = { "clsubtract mode=saturate",
  "clsubtract mode=wrap", "clsubtract mode=absolute", "clbitwise operation=and",
  "clbitwise operation=or", "clbitwise operation=xor" };

static void
check_tails_of_pair (const gchar *launch)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);

  for (gint width = 1; width <= 67; width++) {
    g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx256", width);
    GstBuffer *ramps[] = { make_ramps (width, 1), make_ramps (width, 37) };
    g_autoptr (RefFrame) a = test_read_frame (caps, ramps[0]);
    g_autoptr (RefFrame) b = test_read_frame (caps, ramps[1]);
    g_autoptr (RefFrame) expected = ref_frame_copy (a);

    fail_unless (test_push (side, caps, ramps[1]) == GST_FLOW_OK);
    g_autoptr (GstBuffer) output = test_process (harness, caps, ramps[0]);
    g_autoptr (RefFrame) actual = test_read_output (harness, output);
    fail_unless (ref_combine (a, b, strchr (launch, '=') + 1, expected));
    test_assert_frames_match (actual, expected, TEST_SAME_BITS, launch);
  }
}

/* pointwise.c has the rest. */
GST_START_TEST (test_tails_of_the_other_operations)
{
  const SweepRow row = { "clactivation function=linear a=3 b=-100", 0,
    ref_activation, &(RefActivation){ "linear", 3, -100 } };
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row.launch);

  for (gint width = 1; width <= 67; width++) {
    g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx256", width);

    sweep_check_buffer (harness, &row, caps, make_ramps (width, 1));
  }
  for (guint i = 0; i < G_N_ELEMENTS (binary_operations); i++)
    check_tails_of_pair (binary_operations[i]);
}
GST_END_TEST;

#define GREY "video/x-raw,format=GRAY8,width=4,height=1 ! "
#define WHITE "videotestsrc pattern=white "

static const gchar *const backgrounds[] = {
  WHITE "num-buffers=1 ! " GREY,
  WHITE "num-buffers=1 ! " GREY "imagefreeze ! ",
  WHITE "num-buffers=0 ! " GREY,
};

static void
count_black (GstElement *sink, GstBuffer *buffer, GstPad *pad, guint *count)
{
  *count += gst_buffer_memcmp (buffer, 0, (guint8[4]){ 0 }, 4) == 0;
}

GST_START_TEST (test_background_ends_or_never_does)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new (WHITE "num-buffers=30 ! " GREY "clsubtract name=s ! "
                               "fakesink name=out signal-handoffs=true %s s.",
          backgrounds[__i__]);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  gboolean is_empty = __i__ == 2;
  guint count = 0;

  g_signal_connect (sink, "handoff", G_CALLBACK (count_black), &count);
  g_autofree gchar *error = test_pipeline_run (pipeline);
  if (is_empty)
    test_assert_contains (error, "sink_1|no frame");
  else
    fail_if (error != NULL, "%s", error);
  fail_unless_equals_int (count, is_empty ? 0 : 30);
}
GST_END_TEST;

static const struct {
  gint net_change, params_change;
  gboolean swapped, unknown_layer;
  const gchar *words;
} bad_models[] = {
  { -16, 0, .words = "net.bin|cut short or grown" },
  { 16, 0, .words = "net.bin|cut short or grown" },
  { 0, -16, .words = "params.bin|ends inside layer 2" },
  { 0, 16, .words = "params.bin|goes on after layer 2" },
  { .swapped = TRUE, .words = "params.bin|swapped" },
  { .unknown_layer = TRUE, .words = "net.bin|layer 3|unknown" },
};

/* Takes @bytes. */
static gchar *
write_resized (
    const TidlFolder *folder, const gchar *name, GBytes *bytes, gint change)
{
  GByteArray *array = g_bytes_unref_to_array (bytes);

  if (change < 0)
    g_byte_array_set_size (array, array->len + change);
  for (gint i = 0; i < change; i++)
    g_byte_array_append (array, (const guint8 *) "", 1);
  return tidl_folder_write (folder, name, g_byte_array_free_to_bytes (array));
}

static void
fail_on_buffer (void)
{
  fail ("a bad model gave a buffer");
}

GST_START_TEST (test_bad_model_pushes_nothing)
{
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autoptr (TidlModel) model =
      tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 8, 8));
  gboolean swapped = bad_models[__i__].swapped;

  if (bad_models[__i__].unknown_layer)
    model->net.layers[3].type = REF_DETECTION + 1;
  g_autofree gchar *net = write_resized (folder, "net.bin",
      tidl_model_write_net (model, FALSE), bad_models[__i__].net_change);
  g_autofree gchar *params = write_resized (folder, "params.bin",
      tidl_model_write_params (model), bad_models[__i__].params_change);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc num-buffers=2 ! cltidl network=\"%s\" parameters=\"%s\" ! "
      "fakesink name=out signal-handoffs=true",
      swapped ? params : net, swapped ? net : params);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  g_signal_connect (sink, "preroll-handoff", fail_on_buffer, NULL);
  g_autofree gchar *error = test_pipeline_run (pipeline);
  test_assert_contains (error, bad_models[__i__].words);
}
GST_END_TEST;

static Suite *
cases_suite (void)
{
  Suite *suite = suite_create ("cases");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_test (tcase, test_scalar_reaches_every_channel_of_bgr);
  tcase_add_test (tcase, test_padding_has_no_effect);
  tcase_add_test (tcase, test_tails_of_the_other_operations);
  tcase_add_loop_test (tcase, test_renegotiation, 0, G_N_ELEMENTS (filters));
  tcase_add_loop_test (
      tcase, test_background_ends_or_never_does, 0, G_N_ELEMENTS (backgrounds));
  tcase_add_loop_test (
      tcase, test_bad_model_pushes_nothing, 0, G_N_ELEMENTS (bad_models));
  return suite;
}

GST_CHECK_MAIN (cases)
