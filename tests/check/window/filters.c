/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clblur and clconvolve, and with them the window layer. */
#include <math.h>
#include <reference/filters.h>
#include <support/programs.h>
#include <support/sweep.h>

#define FIELDS " interlace-mode=interleaved"
#define BLUR(settings, ...) \
  { \
    "clblur " settings, 0, ref_blur, &(RefBlur){ __VA_ARGS__ }, TEST_CLOSE \
  }
#define CONVOLVE(settings, ...) \
  { \
    "clconvolve " settings, 0, ref_convolve, &(RefConvolve){ __VA_ARGS__ }, \
        TEST_CLOSE \
  }

static const gdouble sharpen[] = { 0, -1, 0, -1, 5, -1, 0, -1, 0 };
static const gdouble laplacian[] = { 0, 1, 0, 1, -4, 1, 0, 1, 0 };
static const gdouble lopsided[] = { 1, 2, 0, -3, 0.5, 0, 1, 0, 0, 4, -2, 0, 1,
  1, -1 };
static const gdouble product[] = { 1, 2, 0, -1, 3, -2, -4, 0, 2, -6, 3, 6, 0,
  -3, 9 };

/* The modes in which the short form runs a case. Each costs a build for each
 * type and spacing of samples. */
enum {
  LONG_FORM = 0,
  CPU = 1 << TEST_MODE_NATIVE,
  GPU = 1 << TEST_MODE_LIKE_A_GPU,
  PORTABLE = 1 << TEST_MODE_PORTABLE,
};

static const struct {
  guint modes;
  SweepRow row;
  const gchar *frames;
} cases[] = {
  { CPU, BLUR ("", REF_GAUSSIAN, 2),
      "GRAY8 1x1|GRAY8 2x3|I420 2600x19|A420 35x7" FIELDS "|GRAY8 9x1" FIELDS
      "|bayer:grbg 37x9|bayer:rggb 1x1|NV21 33x7" },
  { GPU | PORTABLE, BLUR ("sigma=0.7", REF_GAUSSIAN, 2, 0.7),
      "GRAY8 4x1|GRAY8 272x19|GRAY8 64x21" FIELDS },
  { CPU, BLUR ("radius=15 components=c0+c2", REF_GAUSSIAN, 15, .skipped = 0xa),
      "RGB 5x3|RGB 230x35|uint8 3:37:5:2" },
  { CPU | GPU, BLUR ("radius=17 sigma=9", REF_GAUSSIAN, 17, 9),
      "float32 1:141:23:2" },
  { LONG_FORM, BLUR ("radius=4", REF_GAUSSIAN, 4),
      "GRAY8 68x23|GRAY8 67x23|YUY2 34x9|RGB 20x20|float16 2:20:9:1" },
  { LONG_FORM, BLUR ("radius=3 components=c1", REF_GAUSSIAN, 3, .skipped = 0xd),
      "UYVY 32x9|RGBA64_BE 19x11|int8 20:9:6:2 layout=nchw" },
  { LONG_FORM, BLUR ("radius=15 sigma=0.1", REF_GAUSSIAN, 15, 0.1),
      "GRAY8 40x9|float32 1:40:9:1" },
  { LONG_FORM, BLUR ("radius=127", REF_GAUSSIAN, 127),
      "GRAY8 5x3|GRAY16_LE 280x3|RGBA 2x70" },
  { CPU, BLUR ("method=box", REF_BOX, 2), "I420 70x9" },
  { CPU | GPU, BLUR ("method=box radius=3", REF_BOX, 3),
      "GRAY8 1x1|I420 4100x9|GRAY8 21x75" FIELDS "|GRAY8 9x1" FIELDS },
  { CPU | GPU, BLUR ("method=box radius=127", REF_BOX, 127),
      "GRAY8 270x1|GRAY8 1x270" },
  { CPU,
      BLUR ("method=box radius=13 components=c1", REF_BOX, 13, .skipped = 0xd),
      "float32 3:37:31:2" },
  { LONG_FORM,
      BLUR ("method=box radius=40 components=c0", REF_BOX, 40, .skipped = 0xe),
      "YUY2 34x9|bayer:grbg 37x9|bayer:rggb 1x1|RGB 730x2|int16 2:50:9:1|"
      "GRAY16_BE 90x9|float16 9:90:2:1 layout=nchw|int8 4:20:9:1" },
  { CPU | GPU,
      BLUR ("method=bilateral sigma-color=90", REF_BILATERAL, 2, 0, 90),
      "GRAY8 4x1|I420 72x22" },
  { CPU,
      BLUR (
          "method=bilateral radius=4 sigma=3 sigma-color=200 components=c0+c3",
          REF_BILATERAL, 4, 3, 200, 0x6),
      "ARGB 1x1|BGRA 37x11" FIELDS "|xBGR 19x9" },
  { LONG_FORM, BLUR ("method=bilateral radius=15", REF_BILATERAL, 15),
      "GRAY16_LE 40x9|float32 20:9:3:2 layout=nchw|GBRA 21x5|YUY2 18x5" },
  { CPU, CONVOLVE ("", 3, 3, sharpen, 1), "AYUV 37x9|BGRA 3x2|YUY2 70x5" },
  { GPU,
      CONVOLVE (
          "matrix=laplacian gain=0.25 offset=100", 3, 3, laplacian, 0.25, 100),
      "v308 21x9" },
  { CPU, CONVOLVE ("matrix=sobel gain=0.25", 3, 3, NULL, 0.25), "A420 41x9" },
  { CPU,
      CONVOLVE ("matrix=\"1 2 0 -3 0.5 / 0 1 0 0 4 / -2 0 1 1 -1\" gain=-0.1 "
                "absolute=true offset=3",
          5, 3, lopsided, -0.1, 3, TRUE),
      "int16 1:37:9:2 scale=0.5,zero-point=-70" },
  { LONG_FORM,
      CONVOLVE ("matrix=\"1 2 0 -1 3 / -2 -4 0 2 -6 / 3 6 0 -3 9\" gain=0.02",
          5, 3, product, 0.02),
      "P010_10LE 38x10|float32 1:20:9:1|RGBA 9x9" },
  { LONG_FORM,
      CONVOLVE ("matrix=\"1 2 0 -3 0.5\" gain=0.2", 5, 1, lopsided, 0.2),
      "NV12 38x10" },
  { LONG_FORM,
      CONVOLVE ("matrix=\"1/2/0/-3/0.5\" gain=0.2", 1, 5, lopsided, 0.2),
      "RGB 20x10" },
};

/* Floats get values from 0 to 1. Sums of the usual extremes would cancel, and
 * have no one right result. */
static GstBuffer *
random_buffer (const gchar *name, GstCaps *caps, GRand *rand, guint placement)
{
  gboolean is_half = g_str_has_prefix (name, "float16");
  GstMapInfo map;

  if (!g_str_has_prefix (name, "float"))
    return test_random_buffer (caps, rand, placement % TEST_N_PLACEMENTS);

  GstBuffer *buffer = test_random_buffer (caps, rand, TEST_TIGHT);
  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_WRITE));
  for (gsize i = 0; i < map.size / (is_half ? 2 : 4); i++) {
    if (is_half)
      ((guint16 *) map.data)[i] = g_rand_int_range (rand, 0x2000, 0x3c00);
    else
      ((gfloat *) map.data)[i] = (gfloat) g_rand_double (rand);
  }
  gst_buffer_unmap (buffer, &map);
  return buffer;
}

/* @frames are short forms of caps, separated by bars. */
static void
check_frames (GstHarness *harness, const SweepRow *row, const gchar *frames,
    gboolean tight)
{
  g_auto (GStrv) names = g_strsplit (frames, "|", -1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (frames));

  for (guint i = 0; names[i]; i++) {
    g_autoptr (GstCaps) caps = test_caps ("%s", names[i]);

    for (guint placement = 0; placement < (tight ? 1 : 2); placement++) {
      sweep_check_buffer (harness, row, caps,
          random_buffer (names[i], caps, rand, placement * (i + 1)));
    }
  }
}

GST_START_TEST (test_cases)
{
  const SweepRow *row = &cases[__i__ / TEST_N_MODES].row;
  TestMode mode = __i__ % TEST_N_MODES;

  test_set_mode (mode);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);
  /* A GPU builds another kernel for rows that are not aligned. */
  check_frames (harness, row, cases[__i__ / TEST_N_MODES].frames,
      mode == TEST_MODE_LIKE_A_GPU && !test_is_long ());
}
GST_END_TEST;

static const SweepRow sweeps[] = {
  BLUR ("radius=1", REF_GAUSSIAN, 1),
  BLUR ("method=box radius=4", REF_BOX, 4),
  BLUR ("method=bilateral radius=1", REF_BILATERAL, 1),
  CONVOLVE ("", 3, 3, sharpen, 1),
};

GST_START_TEST (test_every_format)
{
  SweepRow row = sweeps[__i__ / TEST_N_MODES];

  row.streams = SWEEP_EVERY_FORMAT | SWEEP_SMALL_INTEGERS | SWEEP_QUANTIZED;
  sweep_run (&row, __i__ % TEST_N_MODES);
}
GST_END_TEST;

/* On a GPU, only a matrix of rank one takes two launches. */
GST_START_TEST (test_large_matrices)
{
  const gboolean rank_one = __i__ % 2 == 0;
  const gint columns = test_is_long () ? 31 : 9, rows = columns - 2;
  g_autoptr (GString) text = g_string_new (NULL);
  gdouble weights[31 * 31];

  for (gint i = 0; i < columns * rows; i++) {
    gint x = i % columns, y = i / columns;
    gint weight = (x % 5 - 1) * (y % 4 + 1) + (!rank_one && i == 7) * 4;

    weights[i] = weight;
    g_string_append_printf (text, "%s%d", i == 0 ? "" : x ? "," : "/", weight);
  }

  const SweepRow row = CONVOLVE (
      "with a large matrix", columns, rows, weights, 0.4 / columns / rows, 20);
  const TestMode mode = __i__ < 2 ? TEST_MODE_LIKE_A_GPU : TEST_MODE_NATIVE;
  test_set_mode (mode);
  g_autoptr (GstHarness) harness = test_harness_new ("clconvolve offset=20");
  g_object_set (harness->element, "matrix", text->str, "gain",
      0.4 / columns / rows, NULL);
  check_frames (harness, &row, "RGBA 40x37", TRUE);
  if (mode == TEST_MODE_LIKE_A_GPU)
    fail_unless_equals_uint64 (
        test_stat (harness->element, "launches"), rank_one ? 2 : 1);
}
GST_END_TEST;

/* A running sum would carry these far beyond their windows. */
GST_START_TEST (test_extreme_floats_stay_in_their_windows)
{
  const SweepRow rows[] = {
    BLUR ("method=box radius=3", REF_BOX, 3),
    CONVOLVE ("", 3, 3, sharpen, 1),
    BLUR ("method=bilateral radius=1", REF_BILATERAL, 1),
  };
  const SweepRow *row = &rows[__i__];
  g_autoptr (GstCaps) caps = test_caps ("float32 3:40:30:1");
  gfloat input[30][40][3];

  for (guint i = 0; i < 30 * 40 * 3; i++)
    input[i / 120][i / 3 % 40][i % 3] = (gfloat) (i % 7) / 8;
  input[3][4][0] = NAN;
  input[9][20][1] = INFINITY;
  input[20][9][2] = 0x1p100f;

  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);
  sweep_check_buffer (harness, row, caps, test_buffer_of (input));
}
GST_END_TEST;

GST_START_TEST (test_numbers_change_while_playing)
{
  static const gdouble sigmas[] = { 0, 0.01, 0.5, 3, 1e9 };
  g_autoptr (GstHarness) harness = test_harness_new ("clblur");
  guint programs = 0;

  for (guint i = 0; i < G_N_ELEMENTS (sigmas); i++) {
    const SweepRow row = BLUR ("", REF_GAUSSIAN, 2, sigmas[i]);

    g_object_set (harness->element, "sigma", sigmas[i], NULL);
    check_frames (harness, &row, "GRAY8 64x9", TRUE);
    fail_unless (i == 0 || test_count_programs (harness->element) == programs);
    programs = test_count_programs (harness->element);
  }
  for (gint radius = 3; radius >= 0; radius -= radius == 3 ? 1 : 2) {
    const SweepRow row = BLUR ("method=box", REF_BOX, radius);

    g_object_set (harness->element, "method", REF_BOX, "radius", radius, NULL);
    check_frames (harness, &row, "GRAY8 64x9", TRUE);
  }
}
GST_END_TEST;

/* The matrix is not flipped, and its results are exact. */
GST_START_TEST (test_spellings_of_a_matrix)
{
  static const gchar *const spellings[] = { "0 0 0 / 0 0 2 / 0 1 0",
    "0,0,0/0,0,2/0,1,0", "[[0. 0. 0.]\n [0. 0. 2.]\n [0. 1. 0.]]",
    "array([[0, 0, 0], [0, 0, 2], [0, 1, 0]])", " 0 0 0; 0 0 2e0; 0 1 0\r\n",
    "0 0 0\n0 0 2\n0 1 0\n", "0, 0, 0,\r\n0, 0, 2,\r\n0, 1, 0",
    "0 0 0, 0 0 2, 0 1 0", "[[0 0\n 0]\n [0 0\n 2]\n [0 1\n 0]]" };
  const guint8 input[] = { 1, 2, 3, 4, 10, 20, 30, 200 };
  const guint8 expected[] = { 14, 26, 38, 208, 50, 80, 255, 255 };
  g_autoptr (GstHarness) harness = test_harness_new ("clconvolve");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2");

  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++) {
    g_object_set (harness->element, "matrix", spellings[i], NULL);
    g_autoptr (GstBuffer) output =
        test_process (harness, caps, test_buffer_of (input));
    g_autoptr (RefFrame) frame = test_read_output (harness, output);

    for (guint k = 0; k < G_N_ELEMENTS (expected); k++)
      fail_unless_equals_uint64 (frame->planes[0].samples[k], expected[k]);
  }
}
GST_END_TEST;

#define ELEVEN "1 1 1 1 1 1 1 1 1 1 1 "

static const struct {
  const gchar *launch;
  const gchar *words;
  const gchar *caps;
} refusals[] = {
  { "clconvolve matrix=\"1 2 1 / 2 4 / 1 2 1\"", "matrix|row" },
  { "clconvolve matrix=\"1 2 1\n2 4\n1 2\"", "matrix|Row 2" },
  { "clconvolve matrix=\"1 2 1, 2 4, 1 2\"", "matrix|Row 2" },
  { "clconvolve matrix=\"1 1 / 1 1\"", "matrix|2 rows of 2|odd" },
  { "clconvolve matrix=\"" ELEVEN ELEVEN ELEVEN "\"", "matrix|33|31" },
  { "clconvolve matrix=\"1 nan 1\"", "matrix|nan" },
  { "clconvolve matrix=\"1 1e39 1\"", "matrix|1e39" },
  { "clconvolve matrix=\" \"", "matrix|0 rows" },
  { "clconvolve matrix=emboss", "emboss|sharpen, sobel or laplacian" },
  { "clblur method=bilateral radius=16", "radius is 16|15" },
  { "clblur", "blur|int32|clconvert", "int32 1:4:4:1" },
  { "clconvolve", "451|layout=nchw", "uint8 451:3:1:1" },
};

GST_START_TEST (test_refusals)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", refusals[__i__].launch);
  g_autoptr (GstCaps) caps = test_caps (
      "%s", refusals[__i__].caps ? refusals[__i__].caps : "GRAY8 4x4");

  fail_if (test_push (harness, caps,
               gst_buffer_new_allocate (NULL, 2048, NULL)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, refusals[__i__].words);
}
GST_END_TEST;

static Suite *
filters_suite (void)
{
  Suite *suite = suite_create ("filters");
  TCase *tcase = test_case_new_shared (suite, "general");

  for (gint i = 0; i < (gint) G_N_ELEMENTS (cases) * TEST_N_MODES; i++) {
    if (test_is_long () ||
        cases[i / TEST_N_MODES].modes >> i % TEST_N_MODES & 1)
      tcase_add_loop_test (tcase, test_cases, i, i + 1);
  }
  if (test_is_long ())
    tcase_add_loop_test (
        tcase, test_every_format, 0, G_N_ELEMENTS (sweeps) * TEST_N_MODES);
  test_add_some (tcase, test_large_matrices, 4, 3);
  tcase_add_loop_test (tcase, test_extreme_floats_stay_in_their_windows, 0, 3);
  tcase_add_test (tcase, test_numbers_change_while_playing);
  tcase_add_test (tcase, test_spellings_of_a_matrix);
  tcase_add_loop_test (tcase, test_refusals, 0, G_N_ELEMENTS (refusals));
  return suite;
}

GST_CHECK_MAIN (filters)
