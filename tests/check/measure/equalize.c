/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <float.h>
#include <math.h>
#include <support/measuring.h>

#define STRETCH "clequalize smoothing=0 "
#define GREY "GRAY8 1x1|GRAY8 2x3|GRAY8 64x16|GRAY8 300x131"
#define BYTES \
  GREY "|RGB 37x9|xBGR 33x7|BGRA 40x9|I420 35x5|NV21 34x6|UYVY 33x2|" \
       "bayer:grbg 1x1|bayer:rggb 19x7|uint8 5:11:5:2|" \
       "uint8 21:9:3:2 layout=nchw|uint8 1:9:9:1 scale=0.25,zero-point=100"
#define WORDS "GRAY16_LE 1x1|GRAY16_LE 150x61|uint16 1:9:5:2"
#define FLOATS "float32 1:1:1:1|float32 2:50:40:2"
#define OTHERS \
  "P010_10LE 35x5|bayer:bggr12be 9x9|int8 1:37:5:1|int16 1:37:5:1|" \
  "float16 21:9:2:2 layout=nchw|RGBA64_LE 9x5"

static const MeasuringRow rows[] = {
  { STRETCH, BYTES, ON_CPU | ON_GPU },
  { STRETCH "per-component=true low=25 high=75", BYTES, ON_CPU },
  { STRETCH "ignore-zero=true low=0 high=100", BYTES, ON_CPU | ON_GPU },
  { STRETCH "ignore-zero=true low=12.5", WORDS, ON_CPU | ON_GPU },
  { STRETCH "low=25 high=75", FLOATS, ON_CPU },
  { STRETCH "ignore-zero=true low=25 high=75", OTHERS, ON_CPU },
  { "clequalize method=histogram", BYTES, ON_CPU },
  { "clequalize method=histogram ignore-zero=true", GREY,
      ON_CPU | ON_GPU | ON_PORTABLE },
  { "clequalize method=histogram per-component=true",
      "BGRA 40x9|bayer:rggb 19x7", ON_CPU },
  { "clequalize method=histogram", WORDS },
  { "clequalize method=histogram ignore-zero=true", FLOATS, ON_CPU },
  { "clequalize method=histogram ignore-zero=true", OTHERS },
  { "clequalize method=clahe", BYTES, ON_CPU | ON_GPU },
  { "clequalize method=clahe tiles=3 clip-limit=0", GREY, ON_CPU | ON_GPU },
  { "clequalize method=clahe tiles=5", WORDS, ON_CPU },
  { "clequalize method=clahe tiles=2 clip-limit=1.1 ignore-zero=true",
      GREY "|" WORDS, ON_CPU },
  { "clequalize method=clahe tiles=2 clip-limit=900", FLOATS, ON_CPU },
  { "clequalize method=clahe tiles=2 clip-limit=900", OTHERS },
};

GST_START_TEST (test_rows)
{
  measuring_run_row (rows, __i__, measuring_check_equalize);
}
GST_END_TEST;

/* Flat stretches take short cuts. Most rows here have one sample that differs,
 * each at another place, and the others repeat a pattern of eight. */
GST_START_TEST (test_nearly_flat_rows)
{
  const gint width = 200, height = 240;
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", width, height);
  guint8 *samples = g_malloc ((gsize) width * height);

  for (gint i = 0; i < width * height; i++) {
    gint x = i % width, y = i / width;

    samples[i] = y >= width ? y + x % 8 : x == y ? 255 - y : y / 2;
  }
  test_set_mode (__i__);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clequalize method=histogram");
  measuring_check_equalize (
      harness, caps, gst_buffer_new_wrapped (samples, (gsize) width * height));
}
GST_END_TEST;

/* A frame from the element before is overwritten, and its chroma is kept. */
GST_START_TEST (test_in_place)
{
  g_autoptr (GstCaps) caps = test_caps ("NV12 70x9");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstHarness) upload = test_harness_new ("clequalize");
  g_autoptr (GstHarness) harness = test_harness_new (STRETCH "low=20");

  for (gint method = 0; method < 3; method++) {
    g_object_set (harness->element, "method", method, NULL);
    measuring_check_equalize (harness, caps,
        test_process (
            upload, caps, test_random_buffer (caps, rand, TEST_TIGHT)));
  }
}
GST_END_TEST;

static void
assert_becomes (GstHarness *harness, GstClockTime time, const guint8 *samples,
    const guint8 *expected)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  GstBuffer *buffer = gst_buffer_new_memdup (samples, 4);

  GST_BUFFER_PTS (buffer) = time;
  g_autoptr (GstBuffer) output = test_process (harness, caps, buffer);
  gst_check_buffer_data (output, expected, 4);
}

#define BECOMES(time, a, b, c, d, ...) \
  assert_becomes ( \
      harness, time, (guint8[]){ a, b, c, d }, (guint8[]){ __VA_ARGS__ })

/* After half a second the ends have gone 1 - 1/e of the way: to 73.2 and 103.2.
 * A flat frame does not move them. */
GST_START_TEST (test_smoothing)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clequalize low=0 high=100");
  GstSegment segment;

  BECOMES (0, 10, 20, 30, 40, 0, 85, 170, 255);
  BECOMES (GST_SECOND, 10, 20, 30, 40, 0, 85, 170, 255);
  BECOMES (GST_SECOND * 3 / 2, 110, 120, 130, 140, 255, 255, 255, 255);
  BECOMES (GST_SECOND * 2, 90, 90, 90, 90, 143, 143, 143, 143);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_stream_start ("another"));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
  BECOMES (0, 110, 120, 130, 140, 0, 85, 170, 255);
}
GST_END_TEST;

GST_START_TEST (test_flat_frames)
{
  g_autoptr (GstHarness) harness = test_harness_new (
      "clequalize method=%s", __i__ ? "histogram" : "stretch");

  BECOMES (0, 77, 77, 77, 77, 77, 77, 77, 77);
  BECOMES (1, 0, 0, 0, 0, 0, 0, 0, 0);
  g_object_set (harness->element, "ignore-zero", TRUE, NULL);
  BECOMES (2, 0, 0, 0, 0, 0, 0, 0, 0);
}
GST_END_TEST;

GST_START_TEST (test_only_holes_are_zero)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clequalize ignore-zero=true low=0 high=100");

  BECOMES (0, 0, 100, 110, 130, 0, 1, 85, 255);
}
GST_END_TEST;

GST_START_TEST (test_floats_stay_finite)
{
  const gfloat samples[] = { NAN, -INFINITY, INFINITY, -FLT_MAX, 0, FLT_MAX };
  const gfloat expected[] = { 0, 0, 1, 0, 0.5f, 1 };
  g_autoptr (GstHarness) harness =
      test_harness_new ("clequalize low=0 high=100");
  g_autoptr (GstCaps) caps = test_caps ("float32 1:6:1:1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (samples));
  gfloat actual[G_N_ELEMENTS (samples)];

  gst_buffer_extract (output, 0, actual, sizeof actual);
  for (guint i = 0; i < G_N_ELEMENTS (samples); i++)
    fail_unless (
        fabsf (actual[i] - expected[i]) < 1e-6, "%u: %g", i, actual[i]);
}
GST_END_TEST;

GST_START_TEST (test_refusals)
{
  measuring_assert_refused (
      "clequalize low=60 high=40", "GRAY8 4x4", "low=60|high=40");
  measuring_assert_refused ("clequalize", "uint64 1:2:2:1", "uint64|clconvert");
  measuring_assert_refused (
      "clequalize method=clahe tiles=64", "uint16 5:2:2:1", "histograms|limit");
}
GST_END_TEST;

static Suite *
equalize_suite (void)
{
  Suite *suite = suite_create ("equalize");
  TCase *tcase = test_case_new_shared (suite, "general");

  measuring_add_rows (tcase, test_rows, rows);
  test_add_in_two_modes (tcase, test_nearly_flat_rows, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_in_place);
  tcase_add_test (tcase, test_smoothing);
  tcase_add_loop_test (tcase, test_flat_frames, 0, 2);
  tcase_add_test (tcase, test_only_holes_are_zero);
  tcase_add_test (tcase, test_floats_stay_finite);
  tcase_add_test (tcase, test_refusals);
  return suite;
}

GST_CHECK_MAIN (equalize)
