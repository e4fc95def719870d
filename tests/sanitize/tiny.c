/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of gst/ops on frames that are small enough for Oclgrind. A tight
 * frame ends where its buffer does, so an access past it is out of bounds. */
#include <reference/combine.h>
#include <reference/filters.h>
#include <reference/median.h>
#include <reference/pointwise.h>
#include <reference/remap.h>
#include <reference/user.h>
#include <support/conversion.h>
#include <support/measuring.h>
#include <support/sweep.h>

#define MEDIAN(settings, ...) \
  { \
    "clmedian " settings, 0, ref_median, &(RefMedian){ __VA_ARGS__ }, \
        TEST_SAME_VALUE \
  }

typedef struct {
  SweepRow row;
  /* A | separates the streams. */
  const gchar *streams;
} Case;

static float
halve (float x, int c, const float *p)
{
  return x / 2;
}

static const Case steps[] = {
  { { "clkernel expression=x/2", 0, ref_expression, &(RefExpression){ halve } },
      "RGB 37x3" },
  { { "clkernel location=\"" SOURCE_ROOT "/examples/sobel.cl\"", 0, ref_sobel,
        &(float){ 1 }, TEST_CLOSE },
      "GRAY8 1x1|GRAY8 35x4|UYVY 6x3" },
  { { "clremap border-color=0 homography=1,0,-0.75,0,1,-0.5,0,0,1", 0,
        ref_remap,
        &(RefRemap){ 2, .matrix = { 1, 0, 0.75, 0, 1, 0.5, 0, 0, 1 } },
        TEST_CLOSE },
      "GRAY8 1x1|GRAY8 35x5|RGB 19x4|BGRA 18x4" },
  { { "clremap border-color=0 method=bicubic camera=20,20,9,1 "
      "distortion=0.1,0,0,0",
        0, ref_remap,
        &(RefRemap){ 4, .camera = { 20, 20, 9, 1 }, .distortion = { 0.1 } },
        TEST_CLOSE },
      "GRAY8 27x7" },
  { { "clbitwise operation=xor scalar=1,2,4", 0, ref_bitwise,
        &(RefBitwise){ '^', 3, { 1, 2, 4 } } },
      "RGB 1x1|RGB 37x3|BGRA 64x2|NV12 35x3|P010_10LE 9x2|int64 3:7:2:1" },
  { { "clclz", 0, ref_clz },
      "GRAY8 67x3|GRAY8 256x11|GRAY16_BE 19x2|int32 3:7:2:1" },
  { { "clfloor", 0, ref_floor, NULL, TEST_SAME_VALUE },
      "float32 3:7:2:1|float16 3:7:2:1" },
  { { "clthreshold threshold=99.5", 0, ref_threshold,
        &(RefThreshold){ "binary", 99.5 } },
      "UYVY 33x2|float32 7:3:2:1 layout=nchw" },
  { { "clactivation function=linear a=1.5 b=-40", 0, ref_activation,
        &(RefActivation){ "linear", 1.5, -40 } },
      "GRAY8 35x2" },
  { { "clactivation function=logistic", 0, ref_activation,
        &(RefActivation){ "logistic" }, TEST_CLOSE },
      "float32 3:7:2:1|int8 3:40:35:1 scale=0.046875,zero-point=-7|BGRA "
      "37x30" },
};

static const Case windows[] = {
  { MEDIAN ("radius=1", 1, 50),
      "GRAY8 1x1|GRAY8 67x5|GRAY8 64x4 interlace-mode=interleaved|RGB "
      "23x3|YUY2 18x3|GRAY16_LE 35x3" },
  { MEDIAN ("radius=2", 2, 50),
      "GRAY8 1x1|GRAY8 67x7|bayer:grbg 18x5|float32 2:9:3:2" },
  { MEDIAN ("radius=3", 3, 50), "GRAY8 35x9|GRAY16_LE 5x3" },
  { MEDIAN (
        "radius=1 percentile=30 ignore-zero=true threshold=9", 1, 30, TRUE, 9),
      "GRAY8 35x3|GRAY16_LE 9x3" },
  { MEDIAN ("radius=2 percentile=0", 2, 0),
      "GRAY8 1x1|GRAY8 67x7|RGB 9x3|float32 1:9:6:2" },
  { MEDIAN ("radius=8", 8, 50), "GRAY8 21x5" },
  { MEDIAN ("radius=7 percentile=30 ignore-zero=true", 7, 30, TRUE),
      "YUY2 6x3" },
  { MEDIAN ("radius=8", 8, 50), "GRAY16_LE 21x5" },
  { MEDIAN ("radius=6 percentile=30 ignore-zero=true", 6, 30, TRUE),
      "float32 1:5:3:1" },
  { MEDIAN ("radius=23", 23, 50), "GRAY8 21x5" },
  { MEDIAN ("radius=23 percentile=30 ignore-zero=true", 23, 30, TRUE),
      "GRAY16_LE 5x3" },
  { { "clblur radius=4", 0, ref_blur, &(RefBlur){ REF_GAUSSIAN, 4 },
        TEST_CLOSE },
      "GRAY8 1x1|GRAY8 36x5|YUY2 6x3" },
  { { "clblur method=box radius=3", 0, ref_blur, &(RefBlur){ REF_BOX, 3 },
        TEST_CLOSE },
      "GRAY8 1x1|GRAY8 35x9|RGB 7x3" },
  { { "clblur method=bilateral radius=3", 0, ref_blur,
        &(RefBlur){ REF_BILATERAL, 3 }, TEST_CLOSE },
      "xBGR 1x1|xBGR 19x3" },
  { { "clconvolve matrix=sobel", 0, ref_convolve,
        &(RefConvolve){ 3, 3, NULL, 1 }, TEST_CLOSE },
      "GRAY8 1x1|I420 35x5" },
};

static void
check_case (const Case *test, TestMode mode)
{
  g_auto (GStrv) streams = g_strsplit (test->streams, "|", -1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (mode);

  test_set_mode (mode);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", test->row.launch);
  for (guint i = 0; streams[i]; i++) {
    sweep_check (
        harness, &test->row, test_caps ("%s", streams[i]), rand, TEST_TIGHT);
    if (i == 1)
      sweep_check (harness, &test->row, test_caps ("%s", streams[i]), rand,
          TEST_UNALIGNED);
  }
}

GST_START_TEST (test_steps)
{
  check_case (&steps[__i__ / TEST_N_MODES], __i__ % TEST_N_MODES);
}
GST_END_TEST;

GST_START_TEST (test_windows)
{
  check_case (&windows[__i__ / TEST_N_MODES], __i__ % TEST_N_MODES);
}
GST_END_TEST;

/* The median of three frames, of which two are the same, is that frame. */
GST_START_TEST (test_temporal_median)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GstCaps) caps =
      test_caps (__i__ % 2 ? "I420 35x3" : "float32 3:7:2:1");
  g_autoptr (GstBuffer) twice = test_random_buffer (caps, rand, TEST_TIGHT);
  g_autoptr (RefFrame) expected = test_read_frame (caps, twice);

  test_set_mode (__i__ % TEST_N_MODES);
  g_autoptr (GstHarness) harness =
      test_harness_new ("cltemporalmedian frames=3");
  gst_buffer_unref (test_process (harness, caps, gst_buffer_ref (twice)));
  gst_buffer_unref (test_process (
      harness, caps, test_random_buffer (caps, rand, TEST_TIGHT)));
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, gst_buffer_ref (twice));
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  test_assert_frames_match (actual, expected, TEST_SAME_VALUE, "the median");
}
GST_END_TEST;

static const struct {
  const gchar *launch, *streams[2];
} pairs[] = {
  { "clsubtract mode=saturate", { "RGB 37x3", "RGB 37x3" } },
  { "clsubtract mode=absolute", { "int16 3:7:2:2", "int16 3:1:1:1" } },
  { "clbitwise operation=xor", { "I420 35x3", "I420 35x3" } },
  { "clconcat axis=width", { "RGB 37x3", "RGB 5x3" } },
  { "clconcat axis=height", { "NV12 64x2", "NV12 64x3" } },
  { "clconcat axis=depth",
      { "uint8 3:7:2:1 scale=0.25", "uint8 2:7:2:1 scale=0.5" } },
};

GST_START_TEST (test_pairs)
{
  const gchar *launch = pairs[__i__ / TEST_N_MODES].launch;
  const gchar *setting = strchr (launch, '=') + 1;
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GstBuffer) output = NULL;
  RefFrame *inputs[2];

  test_set_mode (__i__ % TEST_N_MODES);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);
  for (gint i = 1; i >= 0; i--) {
    g_autoptr (GstCaps) caps =
        test_caps ("%s", pairs[__i__ / TEST_N_MODES].streams[i]);
    GstBuffer *buffer = test_random_buffer (caps, rand, TEST_TIGHT);

    inputs[i] = test_read_frame (caps, buffer);
    if (i > 0)
      fail_unless (test_push (side, caps, buffer) == GST_FLOW_OK);
    else
      output = test_process (harness, caps, buffer);
  }

  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  g_autoptr (RefFrame) expected = ref_frame_copy (actual);
  fail_unless (g_str_has_prefix (launch, "clconcat")
          ? ref_concat (inputs, 2, setting, expected)
          : ref_combine (inputs[0], inputs[1], setting, expected));
  test_assert_frames_match (actual, expected, TEST_SAME_BITS, launch);
  ref_frame_free (inputs[0]);
  ref_frame_free (inputs[1]);
}
GST_END_TEST;

static const Conversion conversions[] = {
  { "NV12 %s", "RGBA %s" },
  { "RGB %s", "I420 %s" },
  { "RGB %s", "xBGR %s" },
  { "NV12 %s", "float32 %s:3:1 layout=nchw", { 0 }, TRUE },
  { "BGRA %s", "A420 %s", { 'a' }, TRUE },
  { "NV12 %s", "I420 %s pixel-aspect-ratio=1/1",
      { 'l', .crop = { 1 }, .direction = "90l", .fit = 'b' }, TRUE },
  { "NV12 %s", "NV12 %s", { .crop = { 2, 0, 2 }, .direction = "90r" } },
  { "bayer:grbg %s", "RGB %s" },
  { "P010_10LE %s colorimetry=bt2100-hlg", "NV12 %s colorimetry=bt709" },
  { "int16 5:%s:2", "float16 %s:5:2 layout=nchw", { 0 }, TRUE },
};

GST_START_TEST (test_conversions)
{
  test_set_mode (__i__ % TEST_N_MODES);
  conversion_check_tiny (&conversions[__i__ / TEST_N_MODES]);
}
GST_END_TEST;

static const struct {
  const gchar *launch, *streams;
  MeasuringCheck check;
} measurings[] = {
  { "clhistogram", "RGB 19x9|GRAY16_LE 9x9|float32 1:7:2:1",
      measuring_check_histogram },
  { "clequalize smoothing=0", "BGRA 19x3|GRAY16_LE 9x9",
      measuring_check_equalize },
  { "clequalize smoothing=0 per-component=true", "I420 9x3",
      measuring_check_equalize },
  { "clequalize method=histogram", "RGB 35x3", measuring_check_equalize },
  { "clequalize method=clahe tiles=2", "NV12 35x5", measuring_check_equalize },
  { "clcolormap map=gray", "GRAY8 35x3|float32 1:19:2:1",
      measuring_check_colormap },
  { "clregions min-area=1 max-regions=1", "GRAY8 1x1|I420 259x33",
      measuring_check_regions },
  { "clredact margin=0 method=blur", "I420 19x9", measuring_check_redact },
  { "clredact", "NV12 35x9", measuring_check_masked_redact },
};

GST_START_TEST (test_measuring)
{
  guint row = __i__ / TEST_N_MODES;

  test_set_mode (__i__ % TEST_N_MODES);
  measuring_sweep (
      measurings[row].launch, measurings[row].streams, measurings[row].check);
}
GST_END_TEST;

/* A quick check of a driver takes only the paths that the device itself gets.
 */
#define test_add_some_modes(tcase, function, n_rows) \
  for (gint turn = 0; turn < (gint) (n_rows) *TEST_N_MODES; \
       turn += g_getenv ("GST_CL_TEST_NATIVE_ONLY") ? TEST_N_MODES : 1) \
  tcase_add_loop_test (tcase, function, turn, turn + 1)

static Suite *
tiny_suite (void)
{
  Suite *suite = suite_create ("tiny");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_some_modes (tcase, test_steps, G_N_ELEMENTS (steps));
  test_add_some_modes (tcase, test_windows, G_N_ELEMENTS (windows));
  test_add_some_modes (tcase, test_temporal_median, 2);
  test_add_some_modes (tcase, test_pairs, G_N_ELEMENTS (pairs));
  test_add_some_modes (tcase, test_conversions, G_N_ELEMENTS (conversions));
  test_add_some_modes (tcase, test_measuring, G_N_ELEMENTS (measurings));
  return suite;
}

GST_CHECK_MAIN (tiny)
