/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods of clmedian for large windows and for the extreme ranks. */
#include <gst/cl/cl.h>
#include <reference/median.h>
#include <support/rig.h>

/* The reference reads about this many samples for a plane, or more if it takes
 * more to check one output in every row and column. */
#define REFERENCE_READS 1000000

typedef enum {
  NOISE,
  /* A slope that wraps round, so that every label is some window's result. */
  RAMP,
  /* Islands of noise in zeros, further apart than a small window. */
  ISLANDS,
  FLAT,
  /* Black and white rows, the most that a step down can change. */
  STRIPES,
} Picture;

typedef struct {
  const gchar *caps;
  RefMedian params;
  Picture picture;
} Case;

/* From this radius on, a GPU uses the packed counters. */
#define COUNTERS_RADIUS 24

#define FIELDS " interlace-mode=interleaved"

/* Each type, size of tile and value of ignore-zero costs a build. The rows of a
 * table before this mark share one, and only the long form goes on. */
#define LONG_FORM NULL

static const Case bytes[] = {
  { "GRAY8 45x23", { 10, 50 } },
  { "GRAY8 45x23", { 10, 30 } },
  { "GRAY8 1x1", { 10, 50 } },
  { "GRAY8 400x270", { 10, 50 }, RAMP },
  { "GRAY8 300x140", { 10, 99.9 } },
  { "GRAY8 300x140", { 10, 0.4 } },
  { "GRAY8 300x140", { 36, 50 }, RAMP },
  { "GRAY8 300x270", { 37, 75 } },
  { "GRAY8 260x140", { 63, 50 }, STRIPES },
  { "GRAY8 70x257" FIELDS, { 10, 50, .threshold = 40 } },
  { "GRAY8 9x1" FIELDS, { 10, 50 } },
  { "bayer:grbg 271x37", { 10, 50, .threshold = 90 } },
  { "bayer:rggb 1x1", { 10, 50 } },
  { "YUY2 271x9", { 10, 50 } },
  { "UYVY 33x9", { 10, 50, .skipped = 0x2 } },
  { "YUY2 34x9", { 10, 50, .skipped = 0x1 } },
  { "NV21 201x31", { 10, 20, .skipped = 0x4 } },
  { "xBGR 33x20", { 10, 50, .skipped = 0x1 } },
  { "RGB 200x11", { 10, 50, .threshold = 60 } },
  { "uint8 21:9:5:2 layout=nchw", { 10, 50, .skipped = 0x5 } },
  { LONG_FORM },
  { "GRAY8 5x3", { 127, 50 } },
  { "GRAY8 260x140", { 64, 50 }, STRIPES },
  { "GRAY8 530x521", { 127, 50 }, RAMP },
  { "GRAY8 20x20", { 127, 50 }, FLAT },
  { "int8 3:37:5:2", { 10, 50, .threshold = 50 } },
  { "GRAY8 210x140", { 7, 50, TRUE }, ISLANDS },
  { "GRAY8 70x40", { 10, 99.9, TRUE } },
  { "RGB 70x40", { 20, 10, TRUE }, ISLANDS },
  { "GRAY8 60x5", { 127, 50, TRUE }, ISLANDS },
};

/* The radii lie on both sides of each change in the size of a sorted tile. */
static const Case words[] = {
  { "GRAY16_LE 224x112", { 10, 50, TRUE }, ISLANDS },
  { "GRAY16_LE 224x112", { 10, 99.9, TRUE } },
  { "GRAY16_LE 50x131" FIELDS, { 10, 50, TRUE, .threshold = 9000 } },
  { "RGBA64_LE 120x9", { 10, 50, TRUE, .skipped = 0x8 } },
  { LONG_FORM },
  { "GRAY16_LE 45x23", { 10, 50 } },
  { "GRAY16_LE 1x1", { 10, 50 } },
  { "GRAY16_LE 224x112", { 10, 99.9 } },
  { "GRAY16_LE 230x120", { 7, 2 }, RAMP },
  { "GRAY16_LE 160x160", { 24, 50 }, RAMP },
  { "GRAY16_LE 230x20", { 25, 50 } },
  { "GRAY16_LE 112x112", { 36, 50 } },
  { "GRAY16_LE 200x190", { 37, 50 }, FLAT },
  { "GRAY16_LE 224x112", { 72, 80 } },
  { "GRAY16_LE 40x9", { 73, 50 } },
  { "GRAY16_LE 192x96", { 80, 50 }, RAMP },
  { "GRAY16_LE 40x9", { 81, 50 } },
  { "GRAY16_LE 516x258", { 127, 50 } },
  { "GRAY16_LE 50x131" FIELDS, { 10, 50, .threshold = 9000 } },
  { "RGBA64_LE 120x9", { 10, 50, .skipped = 0x8 } },
  { "uint16 21:9:3:2 layout=nchw", { 10, 50, .skipped = 0x2 } },
  { "P010_10BE 130x22", { 10, 50, .threshold = 100 } },
};

static const Case floats[] = {
  { "float32 1:270:4:1", { 127, 40, TRUE } },
  { LONG_FORM },
  { "float32 1:45:23:1", { 8, 50 } },
  { "float32 1:45:23:1", { 6, 20 } },
  { "float32 3:130:20:2", { 10, 50, .threshold = 0.75 } },
  { "float32 1:60:60:1", { 10, 97 } },
  { "float16 2:120:9:1", { 9, 50, TRUE }, ISLANDS },
};

static const Case extremes[] = {
  { "GRAY8 45x23", { 2, 100 } },
  { "GRAY8 1x1", { 3, 0 } },
  { "GRAY8 4200x17", { 8, 0 } },
  { "GRAY8 70x67" FIELDS, { 4, 100, .threshold = 70 } },
  { "GRAY8 9x1" FIELDS, { 2, 0 } },
  { "bayer:grbg 71x37", { 2, 0 } },
  { "YUY2 71x9", { 3, 100 } },
  { "RGB 700x9", { 2, 0, .skipped = 0x4 } },
  { "uint8 21:9:5:2 layout=nchw", { 2, 100, .skipped = 0x5 } },
  { LONG_FORM },
  { "GRAY8 45x23", { 1, 0 } },
  { "GRAY8 45x23", { 1, 12 } },
  { "GRAY8 5x3", { 127, 100 } },
  { "UYVY 34x9", { 1, 0, .skipped = 0x2 } },
  { "GRAY16_BE 300x270", { 32, 0, TRUE }, ISLANDS },
  { "GRAY16_BE 90x70", { 3, 0, TRUE }, ISLANDS },
  { "GRAY16_BE 90x70", { 3, 100, TRUE }, ISLANDS },
  { "GRAY16_BE 300x520", { 127, 100, TRUE } },
  { "RGBA64_BE 600x2", { 127, 0, TRUE, .skipped = 0x7 } },
  { "float32 3:37:15:2", { 1, 0, TRUE, .threshold = 0.75 } },
  { "float32 1:37:15:1", { 1, 100, TRUE } },
  { "float32 2:37:90:1", { 33, 0, TRUE, .threshold = 0.75, .skipped = 0x2 } },
};

/* Paints over the noise of a buffer with one plane and no meta. */
static void
paint (GstBuffer *buffer, gint height, Picture picture)
{
  GstMapInfo map;

  fail_unless (gst_buffer_map (buffer, &map, GST_MAP_READWRITE));
  for (gsize i = 0, stride = map.size / height; i < map.size; i++) {
    gsize x = i % stride, y = i / stride;

    if (picture == RAMP)
      map.data[i] = (guint8) (x / 2 + y + map.data[i] % 8);
    else if (picture == STRIPES)
      map.data[i] = y % 2 ? G_MAXUINT8 : 0;
    else if (picture == FLAT)
      map.data[i] = G_MAXUINT8;
    else if (x % 128 >= 32 || y % 40 >= 12)
      map.data[i] = 0;
  }
  gst_buffer_unmap (buffer, &map);
}

/* Puts the reference's result into all of @expected if that is cheap, and else
 * along diagonals. */
static void
expect_plane (
    const RefFrame *in, gint p, const RefMedian *params, RefPlane *expected)
{
  gint width = expected->width, height = expected->height;
  gint side = 2 * params->radius + 1, length = MAX (width, height);
  gint diagonals =
      CLAMP (REFERENCE_READS / (side * side) / length, 1, MIN (width, height));

  for (gint d = 0; d < diagonals; d++) {
    gint shift = d * MIN (width, height) / diagonals;

    for (gint i = 0; i < length; i++) {
      gint x = width > height ? i : (i + shift) % width;
      gint y = width > height ? (i + shift) % height : i;

      expected->samples[y * width + x] =
          ref_median_at (in, &in->planes[p], x, y, params);
    }
  }
}

static void
check_case (
    GstHarness *harness, const Case *row, GRand *rand, TestPlacement placement)
{
  const RefMedian *params = &row->params;
  g_autoptr (GstCaps) caps = test_caps ("%s", row->caps);
  GstBuffer *buffer = test_random_buffer (
      caps, rand, row->picture == NOISE ? placement : TEST_TIGHT);
  g_autoptr (RefFrame) noise = test_read_frame (caps, buffer);

  if (row->picture != NOISE)
    paint (buffer, noise->planes[0].height, row->picture);
  g_object_set (harness->element, "radius", params->radius, "percentile",
      params->percentile, "ignore-zero", (gboolean) params->ignore_zero,
      "threshold", params->threshold, "components", ~params->skipped & 0xf,
      NULL);

  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  g_autoptr (GstBuffer) output = test_process (harness, caps, buffer);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  g_autoptr (RefFrame) expected = ref_frame_copy (actual);
  g_autofree gchar *what = g_strdup_printf ("radius %d, percentile %g on %s",
      params->radius, params->percentile, row->caps);

  for (gint p = 0; p < in->n_planes; p++)
    expect_plane (in, p, params, &expected->planes[p]);
  test_assert_frames_match (actual, expected, TEST_SAME_VALUE, what);
}

/* One element takes them all, so it also changes its settings while playing. */
static void
check_cases (const Case *cases, guint count, TestMode mode, gboolean widens)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (mode);

  test_set_mode (mode);
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  for (guint i = 0; i < count && (cases[i].caps || test_is_long ()); i++) {
    TestPlacement placement = (i + mode) % TEST_N_PLACEMENTS;
    Case row = cases[i];

    if (!row.caps)
      continue;
    check_case (harness, &row, rand, placement);
    /* A GPU has one method for the small radii here, and one for the large. */
    if (widens && row.params.radius < COUNTERS_RADIUS) {
      row.params.radius = COUNTERS_RADIUS;
      check_case (harness, &row, rand, placement);
    }
  }
}

static gboolean
has_gpu_schedule (TestMode mode)
{
  test_set_mode (mode);

  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  return gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE);
}

GST_START_TEST (test_bytes)
{
  check_cases (bytes, G_N_ELEMENTS (bytes), __i__, has_gpu_schedule (__i__));
}
GST_END_TEST;

GST_START_TEST (test_words)
{
  check_cases (words, G_N_ELEMENTS (words), __i__, has_gpu_schedule (__i__));
}
GST_END_TEST;

GST_START_TEST (test_floats)
{
  check_cases (floats, G_N_ELEMENTS (floats), __i__, has_gpu_schedule (__i__));
}
GST_END_TEST;

GST_START_TEST (test_extremes)
{
  check_cases (extremes, G_N_ELEMENTS (extremes), __i__, FALSE);
}
GST_END_TEST;

/* Some drivers take at most 65535 work-groups down, or deep. */
GST_START_TEST (test_many_tiles)
{
  const Case rows[] = {
    { "uint8 1:1:140000:1", { 10, 50 } },
    { LONG_FORM },
    { "uint8 1:1:140000:1", { COUNTERS_RADIUS, 50 } },
    { "uint8 1:1:66000:1 layout=nchw", { 10, 50 } },
  };

  check_cases (rows, G_N_ELEMENTS (rows), __i__, FALSE);
}
GST_END_TEST;

/* The masks have a program for each size of tile. The types take turns. */
GST_START_TEST (test_each_size_of_masks)
{
  static const gchar *const formats[] = { "GRAY8 70x67", "uint16 1:70:67:1",
    "float32 1:70:67:1" };
  gint radius = 3 + __i__;
  const gchar *caps = formats[__i__ % 3];
  const Case rows[] = {
    { caps, { radius, 99.9, __i__ % 2 } },
    { caps, { radius, 3, __i__ % 2 }, RAMP },
    { caps, { radius, 40, __i__ % 2 }, ISLANDS },
    { caps, { radius, 60, __i__ % 2 }, FLAT },
  };

  check_cases (rows, G_N_ELEMENTS (rows), TEST_MODE_LIKE_A_GPU, FALSE);
}
GST_END_TEST;

/* Two fields are twice the tiles that the scratch was sized for. */
GST_START_TEST (test_several_waves)
{
  const Case row = { "RGB 300x40" FIELDS, { COUNTERS_RADIUS, 50 } };

  check_cases (&row, 1, TEST_MODE_LIKE_A_GPU, FALSE);
}
GST_END_TEST;

static void
keep_message (GstDebugCategory *category, GstDebugLevel level,
    const gchar *file, const gchar *function, gint line, GObject *object,
    GstDebugMessage *message, gpointer log)
{
  if (g_str_equal (gst_debug_category_get_name (category), "openclops"))
    g_string_append (log, gst_debug_message_get (message));
}

static gboolean
has_room_for_masks (GstCLContext *context)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCLKernel) kernel = gst_cl_kernel_new (context,
      "__kernel void clear (__global int *x) { *x = 0; }", "clear", &error);

  fail_unless (kernel != NULL, "%s", error ? error->message : "");
  return gst_cl_kernel_get_max_group_size (kernel) >= 256 &&
      gst_cl_context_get_device (context)->local_memory >= 29 * 1024;
}

GST_START_TEST (test_method_is_logged_once)
{
  static const struct {
    Case row;
    TestMode mode;
    const gchar *words;
  } methods[] = {
    { { "GRAY8 9x9", { 10, 50 } }, TEST_MODE_NATIVE, "radius 10|histograms" },
    { { "GRAY8 9x9", { 7, 50 } }, TEST_MODE_NATIVE, "stages" },
    { { "GRAY8 9x9", { 10, 50 } }, TEST_MODE_LIKE_A_GPU, "masks" },
    { { "GRAY8 9x9", { COUNTERS_RADIUS, 50 } }, TEST_MODE_LIKE_A_GPU,
        "counters" },
    { { "GRAY8 9x9", { 3, 0 } }, TEST_MODE_NATIVE, "extremes" },
    { { "GRAY8 9x9", { 1, 50 } }, TEST_MODE_NATIVE, "network" },
    /* An unknown compiler gets no large network. */
    { { "GRAY8 9x9", { 7, 50 } }, TEST_MODE_PORTABLE, "histograms" },
  };
  const Case twice[] = { methods[__i__].row, methods[__i__].row };
  g_autoptr (GstCLContext) context = NULL;
  g_autoptr (GString) log = g_string_new (NULL);

  gst_debug_set_threshold_from_string ("openclops:5", FALSE);
  gst_debug_add_log_function (keep_message, log, NULL);
  check_cases (twice, G_N_ELEMENTS (twice), methods[__i__].mode, FALSE);
  gst_debug_remove_log_function (keep_message);
  gst_debug_unset_threshold_for_name ("openclops");

  /* A GPU has no CPU's schedule, and a small one no room for the masks. */
  const gchar *expected = methods[__i__].words;
  context = gst_cl_context_obtain (NULL, NULL);
  if ((strstr (expected, "histograms") || strstr (expected, "stages")) &&
      gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE))
    expected = "masks";
  if (g_str_equal (expected, "stages") &&
      gst_cl_context_has_trait (context, GST_CL_TRAIT_PORTABLE))
    expected = "histograms";
  if (g_str_equal (expected, "masks") && !has_room_for_masks (context))
    expected = "counters";
  test_assert_contains (log->str, expected);
  fail_unless (strstr (log->str, "method") == g_strrstr (log->str, "method"));
}
GST_END_TEST;

static Suite *
median_large_suite (void)
{
  Suite *suite = suite_create ("median-large");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_in_all_modes (tcase, test_bytes);
  test_add_in_two_modes (tcase, test_words, TEST_MODE_LIKE_A_GPU);
  test_add_some (tcase, test_floats, TEST_N_MODES, TEST_N_MODES);
  test_add_in_two_modes (tcase, test_extremes, TEST_MODE_LIKE_A_GPU);
  test_add_in_two_modes (tcase, test_many_tiles, TEST_MODE_PORTABLE);
  if (test_is_long ())
    tcase_add_loop_test (
        tcase, test_each_size_of_masks, 0, COUNTERS_RADIUS - 3);
  tcase_add_test (tcase, test_several_waves);
  tcase_add_loop_test (tcase, test_method_is_logged_once, 0, 7);
  return suite;
}

GST_CHECK_MAIN (median_large)
