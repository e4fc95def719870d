/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/video/video.h>
#include <support/measuring.h>

/* Zeroes most bytes, so that a frame of any format falls into many regions. */
static void
check_thinned (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (gsize i = 0; i < gst_buffer_get_size (buffer); i += 4) {
    if (g_rand_int_range (rand, 0, 5) > 0)
      gst_buffer_memset (buffer, i, 0, 4);
  }
  measuring_check_regions (harness, caps, buffer);
}

static const MeasuringRow rows[] = {
  { "clregions min-area=1 max-regions=999",
      "GRAY8 1x1|GRAY8 131x37|RGB 37x9|BGRA 33x9|GBR 40x9|I420 67x9|UYVY 33x9|"
      "bayer:rggb 19x7|uint8 7:33:9:1|uint8 1:33:9:1 scale=2,zero-point=1",
      ON_CPU | ON_GPU },
  { "clregions min-area=2", "float32 1:67:20:1", ON_CPU },
  { "clregions min-area=2",
      "GRAY16_BE 67x9|P010_10LE 35x9|int8 1:37:9:1|float16 1:37:9:1",
      ON_PORTABLE },
};

GST_START_TEST (test_rows)
{
  measuring_run_row (rows, __i__, check_thinned);
}
GST_END_TEST;

enum {
  NOISE,
  SPIRAL,
  CHECKERBOARD,
  DOTS,
  DIAGONALS,
  COMB,
  FULL,
  EMPTY
};

/* Several tiles of both schedules, and parts of others. */
#define WIDTH 548
#define HEIGHT 101

static gboolean
is_set (gint pattern, gint x, gint y, GRand *rand, gint percent)
{
  gint ring = MIN (MIN (x, WIDTH - 1 - x), MIN (y, HEIGHT - 1 - y));

  switch (pattern) {
    case NOISE:
      return g_rand_int_range (rand, 0, 100) < percent;
    case SPIRAL:
      return (ring % 2 == 0) != (x == ring && y == ring + 1);
    case CHECKERBOARD:
      return (x + y) % 2;
    case DOTS:
      return x % 2 && y % 2;
    case DIAGONALS:
      return (y < HEIGHT / 2 ? x + y : x - y + HEIGHT) % 5 == 0;
    case COMB:
      return x % 2 || y == HEIGHT - 1;
    default:
      return pattern == FULL;
  }
}

static void
check_pattern (GstHarness *harness, gint pattern, gint percent)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", WIDTH, HEIGHT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (percent);
  guint8 *bytes = g_malloc (WIDTH * HEIGHT);

  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    bytes[i] = is_set (pattern, i % WIDTH, i / WIDTH, rand, percent);
  measuring_check_regions (
      harness, caps, gst_buffer_new_wrapped (bytes, WIDTH * HEIGHT));
}

/* Around 41%, the regions of noise are as winding as they get. */
GST_START_TEST (test_patterns)
{
  static const guint limits[][2] = { { 1, 100000 }, { 1, 64 }, { 16, 1 },
    { 3, 300 } };

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("clregions");
  for (guint i = 0; i < G_N_ELEMENTS (limits); i++) {
    g_object_set (harness->element, "min-area", limits[i][0], "max-regions",
        limits[i][1], NULL);
    for (gint percent = 11; percent < 100; percent += 15)
      check_pattern (harness, NOISE, percent);
    for (gint pattern = SPIRAL; pattern <= EMPTY; pattern++)
      check_pattern (harness, pattern, 0);
  }
}
GST_END_TEST;

/* Boxes, areas and min-area are all in the picture's pixels. */
GST_START_TEST (test_mask_of_another_size)
{
  const guint8 mask[] = { 9, 0, 0, 0, 0, 0, 9, 9, 0, 0, 0, 9 };
  const gchar *label = "a \"b\" <i>,";
  g_autoptr (GstHarness) harness = test_harness_new ("clregions min-area=11");
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);
  g_autoptr (GstCaps) caps = test_caps ("I420 10x12");
  g_autoptr (GstCaps) mask_caps = test_caps ("GRAY8 4x3");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstStructure) expected = gst_structure_from_string (
      "detection, class-id=0, score=1.0, x=5, y=4, width=5, height=8, area=30",
      NULL);

  gst_structure_set (expected, "label", G_TYPE_STRING, label, NULL);
  g_object_set (harness->element, "label", label, NULL);
  fail_unless (
      test_push (side, mask_caps, test_buffer_of (mask)) == GST_FLOW_OK);
  fail_unless (test_push (harness, caps,
                   test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);

  g_autoptr (GstBuffer) output = gst_harness_pull (harness);
  g_autoptr (GstStructure) message = measuring_pop_message (harness);
  fail_unless_equals_int (measuring_count_results (message), 1);
  fail_unless (gst_structure_has_name (message, "regions"));
  fail_unless (
      gst_structure_is_equal (measuring_get_result (message, 0), expected));
  fail_unless_equals_string (
      g_quark_to_string (
          gst_buffer_get_video_region_of_interest_meta_id (output, 0)
              ->roi_type),
      label);
}
GST_END_TEST;

GST_START_TEST (test_refusals)
{
  measuring_assert_refused ("clregions", "uint8 1:2:2:3", "batch of 3");
  measuring_assert_refused ("clregions", "int64 1:2:2:1", "int64|clconvert");
}
GST_END_TEST;

static Suite *
regions_suite (void)
{
  Suite *suite = suite_create ("regions");
  TCase *tcase = test_case_new_shared (suite, "general");

  measuring_add_rows (tcase, test_rows, rows);
  test_add_in_two_modes (tcase, test_patterns, TEST_MODE_LIKE_A_GPU);
  tcase_add_test (tcase, test_mask_of_another_size);
  tcase_add_test (tcase, test_refusals);
  return suite;
}

GST_CHECK_MAIN (regions)
