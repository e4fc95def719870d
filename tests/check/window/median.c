/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clmedian with small windows, where it runs merge networks. */
#include <gst/ops/median/gstclmedianmethod.h>
#include <gst/video/video.h>
#include <math.h>
#include <reference/median.h>
#include <support/sweep.h>

#define TENSORS (SWEEP_SMALL_INTEGERS | SWEEP_FLOATS)

static const SweepRow rows[] = {
  { "clmedian radius=0", SWEEP_EVERY_FORMAT, ref_median,
      &(RefMedian){ 0, 50 } },
  { "clmedian", SWEEP_EVERY_FORMAT | TENSORS, ref_median, &(RefMedian){ 1, 50 },
      TEST_SAME_VALUE },
  { "clmedian radius=2", SWEEP_VIDEO, ref_median, &(RefMedian){ 2, 50 } },
  { "clmedian threshold=3.5 components=c0+c2", SWEEP_GREY | SWEEP_FLOATS,
      ref_median, &(RefMedian){ 1, 50, .threshold = 3.5, .skipped = 0xa },
      TEST_SAME_VALUE },
  { "clmedian threshold=130", SWEEP_SMALL_INTEGERS, ref_median,
      &(RefMedian){ 1, 50, .threshold = 130 } },
  { "clmedian threshold=90 components=c1+c3", SWEEP_COLOUR | SWEEP_ALPHA,
      ref_median, &(RefMedian){ 1, 50, .threshold = 90, .skipped = 0x5 } },
};

GST_START_TEST (test_sweep)
{
  sweep_run (&rows[__i__ / TEST_N_MODES], __i__ % TEST_N_MODES);
}
GST_END_TEST;

/* The short form of the sweep. A build depends on the type and on the spacing
 * of the samples, so these share a few. */
static const struct {
  TestMode mode;
  guint row;
  const gchar *formats;
} samples[] = {
  { TEST_MODE_NATIVE, 0, "I420" },
  { TEST_MODE_NATIVE, 1, "GRAY8 RGB xBGR I420 NV21 UYVY bayer:grbg GRAY16_BE" },
  { TEST_MODE_NATIVE, 5, "RGB BGRA A420 YUY2" },
  { TEST_MODE_LIKE_A_GPU, 1, "I420" },
  { TEST_MODE_LIKE_A_GPU, 5, "RGB" },
  { TEST_MODE_PORTABLE, 5, "A420" },
};

GST_START_TEST (test_sampled_formats)
{
  static const gchar *const sizes[] = { "1x1", "2x3", "5x2", "33x7", "64x16",
    "271x37", "70x21 interlace-mode=interleaved" };
  const SweepRow *row = &rows[samples[__i__].row];
  g_auto (GStrv) formats = g_strsplit (samples[__i__].formats, " ", -1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);

  test_set_mode (samples[__i__].mode);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);
  for (guint f = 0; formats[f]; f++) {
    for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
      sweep_check (harness, row, test_caps ("%s %s", formats[f], sizes[i]),
          rand, (f + i) % TEST_N_PLACEMENTS);
  }
}
GST_END_TEST;

/* Each network is a build of its own, so these take one format each. */
static const struct {
  const gchar *caps;
  RefMedian params;
} windows[] = {
  { "float32 2:40:33:2", { 2, 50 } },
  { "GRAY8 1100x70 interlace-mode=interleaved", { 3, 50 } },
  { "GRAY8 9024x5", { 1, 50 } },
  { "GRAY16_LE 1536x9", { 2, 50 } },
  { "RGBA 24x9", { 2, 50 } },
  { "YUY2 70x21", { 3, 50, .threshold = 60, .skipped = 0x2 } },
  { "GRAY8 301x21", { 4, 50, .threshold = 60 } },
  { "int16 2:150:61:1", { 4, 50, .threshold = 20000, .skipped = 0x1 } },
  { "float32 75:40:2:1 layout=nchw", { 5, 50 } },
  { "RGB 61x43", { 6, 50, .threshold = 60, .skipped = 0x4 } },
  { "GRAY8 301x50", { 7, 50 } },
  { "GRAY8 5x3", { 7, 50 } },
  { "float32 1:45:23:1", { 7, 50, .threshold = 0.75 } },
  { "GRAY16_BE 70x300 interlace-mode=interleaved", { 8, 50 } },
  { "bayer:grbg 71x37", { 9, 50, .threshold = 60 } },
  { "float16 3:37:20:2", { 9, 50, .skipped = 0x2 } },
  { "int8 1:90:31:1", { 1, 30, true } },
  { "float16 1:90:31:1", { 2, 50, true } },
  { "float32 1:90:31:1", { 1, 99, true } },
  { "uint16 1:90:31:1", { 3, 12.5 } },
  { "uint8 1:90:31:1", { 5, 75, true } },
  { "float32 1:45:23:1", { 5, 20 } },
  { "uint16 1:90:31:1", { 6, 20 } },
};

GST_START_TEST (test_windows)
{
  const RefMedian *params = &windows[__i__ / 2].params;
  g_autofree gchar *launch =
      g_strdup_printf ("clmedian radius=%d percentile=%g ignore-zero=%d "
                       "threshold=%g components=%u",
          params->radius, params->percentile, params->ignore_zero,
          params->threshold, ~params->skipped & 0xf);
  SweepRow row = { launch, 0, ref_median, params, TEST_SAME_VALUE };
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);

  test_set_mode (__i__ % 2 ? TEST_MODE_LIKE_A_GPU : TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  for (TestPlacement placement = 0; placement < TEST_N_PLACEMENTS; placement++)
    sweep_check (harness, &row, test_caps ("%s", windows[__i__ / 2].caps), rand,
        placement);
}
GST_END_TEST;

/* Some drivers take at most 65535 work-groups down, or deep. */
GST_START_TEST (test_many_bands_and_pictures)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  sweep_check (
      harness, &rows[1], test_caps ("GRAY8 4x530000"), rand, TEST_TIGHT);
  sweep_check (harness, &rows[1], test_caps ("uint8 4:2:66000:1 layout=nchw"),
      rand, TEST_TIGHT);
}
GST_END_TEST;

GST_START_TEST (test_every_rank)
{
  RefMedian params = { 2, 0, __i__ % 2 };
  SweepRow row = { "clmedian", 0, ref_median, &params };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  test_set_mode (__i__ / 2);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clmedian radius=2 ignore-zero=%d", params.ignore_zero);
  for (gint percentile = 0; percentile <= 100; percentile += 2) {
    params.percentile = percentile;
    g_object_set (harness->element, "percentile", params.percentile, NULL);
    sweep_check (
        harness, &row, test_caps ("uint8 1:70:20:1"), rand, TEST_TIGHT);
  }
}
GST_END_TEST;

/* In doubles, 18.4 * 375 / 100 is just below 69. */
GST_START_TEST (test_decimal_percentiles)
{
  const guint count = 255 * 255;

  for (guint tenths = 0; tenths <= 1000; tenths++) {
    guint64 slope = gst_cl_rank_slope (tenths / 10.0, count);
    guint wrong = 0;

    for (guint j = 0; j < count; j++)
      wrong += j * slope >> 40 != tenths * j / 1000;
    fail_unless_equals_int (wrong, 0);
  }
  fail_unless_equals_int (gst_cl_rank_of (18.4, 376), 69);
}
GST_END_TEST;

static void
assert_median (const gchar *launch, const gchar *format, GstBuffer *input,
    const gdouble *expected)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GstCaps) caps = test_caps ("%s", format);
  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  g_autoptr (RefFrame) frame = test_read_output (harness, output);

  /* Negative entries are not checked. */
  for (gint i = 0; i < frame->planes[0].width * frame->planes[0].height; i++) {
    if (expected[i] >= 0)
      fail_unless_equals_float (
          (gdouble) ref_to_real (frame->type, frame->planes[0].samples[i]),
          expected[i]);
  }
}

GST_START_TEST (test_border_is_replicated)
{
  const guint8 input[] = { 1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0 };

  test_set_mode (__i__);
  assert_median ("clmedian", "GRAY8 3x3", test_buffer_of (input),
      (gdouble[]){ 2, 3, 3, 4, 5, 6, 7, 7, 8 });
}
GST_END_TEST;

GST_START_TEST (test_nothing_outside_is_read)
{
  const guint8 input[] = { 5, 5, 5, 5, 5, 5, 0, 0, 0, 5, 5, 0, 0, 0, 5, 5, 0, 0,
    0, 5, 5, 5, 5, 5, 5 };
  GstBuffer *buffer = test_buffer_of (input);

  test_set_mode (__i__);
  gst_buffer_add_video_meta_full (buffer, 0, GST_VIDEO_FORMAT_GRAY8, 3, 3, 1,
      (gsize[4]){ 6 }, (gint[4]){ 5 });
  assert_median ("clmedian", "GRAY8 3x3", buffer, (gdouble[9]){ 0 });
}
GST_END_TEST;

GST_START_TEST (test_sixteen_bits_in_a_large_window)
{
  guint16 input[7][8] = { { 0 } };
  gdouble expected[49];

  for (gint i = 0; i < 49; i++) {
    input[i / 7][i % 7] = GUINT16_TO_LE (1000 * i + 1);
    expected[i] = i == 0 ? 3001 : i == 24 ? 24001 : -1;
  }
  assert_median (
      "clmedian radius=3", "GRAY16_LE 7x7", test_buffer_of (input), expected);
}
GST_END_TEST;

GST_START_TEST (test_nan_sorts_last)
{
  test_set_mode (__i__);
  for (gint i = 0; i < 18; i++) {
    gfloat input[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9 };

    input[i % 9] = i < 9 ? NAN : -NAN;
    assert_median ("clmedian", "float32 1:3:3:1", test_buffer_of (input),
        (gdouble[]){ -1, -1, -1, -1, i % 9 < 5 ? 6 : 5, -1, -1, -1, -1 });
  }
}
GST_END_TEST;

static Suite *
median_suite (void)
{
  Suite *suite = suite_create ("median");
  TCase *tcase = test_case_new_shared (suite, "general");

  if (test_is_long ())
    tcase_add_loop_test (
        tcase, test_sweep, 0, G_N_ELEMENTS (rows) * TEST_N_MODES);
  tcase_add_loop_test (tcase, test_sampled_formats, 0, G_N_ELEMENTS (samples));
  test_add_some (tcase, test_windows, G_N_ELEMENTS (windows) * 2, 24);
  test_add_some (tcase, test_every_rank, 2 * TEST_N_MODES, 3);
  tcase_add_test (tcase, test_many_bands_and_pictures);
  tcase_add_test (tcase, test_decimal_percentiles);
  test_add_in_all_modes (tcase, test_border_is_replicated);
  test_add_in_all_modes (tcase, test_nothing_outside_is_read);
  tcase_add_test (tcase, test_sixteen_bits_in_a_large_window);
  test_add_some (tcase, test_nan_sorts_last, TEST_N_MODES, TEST_N_MODES);
  return suite;
}

GST_CHECK_MAIN (median)
