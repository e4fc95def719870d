/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <support/measuring.h>

#define GREY_MAP "clcolormap map=gray "
#define BYTES \
  "GRAY8 1x1|GRAY8 16x2|GRAY8 531x37|BGRA 33x7|I420 35x5|UYVY 33x2|" \
  "bayer:rggb 19x7|uint8 3:11:5:1|uint8 1:9:9:1 scale=0.25,zero-point=100"

static const MeasuringRow rows[] = {
  { GREY_MAP, BYTES, ON_CPU | ON_GPU },
  { GREY_MAP "min=200 max=-3 ignore-zero=true", BYTES, ON_CPU },
  { GREY_MAP "min=9000 max=31000", "GRAY16_LE 1x1|GRAY16_LE 531x9", ON_CPU },
  { GREY_MAP "min=4 max=-3 ignore-zero=true", "float32 1:150:40:1", ON_GPU },
  { GREY_MAP,
      "P010_10BE 35x5|bayer:bggr12le 9x9|int8 1:37:5:1|int16 1:37:5:1|"
      "float16 1:37:5:1",
      ON_CPU },
};

GST_START_TEST (test_rows)
{
  measuring_run_row (rows, __i__, measuring_check_colormap);
}
GST_END_TEST;

static void
check_three_bytes (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  gst_harness_set_sink_caps_str (harness, "video/x-raw,format=BGR");
  measuring_check_colormap (harness, caps, buffer);
}

GST_START_TEST (test_pixels_of_three_bytes)
{
  test_set_mode (__i__);
  measuring_sweep (GREY_MAP, "GRAY8 1x1|GRAY8 32x3|GRAY8 531x9|UYVY 33x2",
      check_three_bytes);
}
GST_END_TEST;

/* The ends of each map as its authors publish them, and a hole. */
static const struct {
  const gchar *settings, *format;
  guint8 pixels[12];
} ends[] = {
  { "", "RGBA", { 0, 0, 0, 255, 48, 18, 59, 255, 122, 4, 3, 255 } },
  { "map=inferno", "BGRA", { 0, 0, 0, 255, 4, 0, 0, 255, 164, 255, 252, 255 } },
  { "map=viridis", "ARGB",
      { 255, 0, 0, 0, 255, 68, 1, 84, 255, 253, 231, 37 } },
  { "map=jet", "ABGR", { 255, 0, 0, 0, 255, 128, 0, 0, 255, 0, 0, 128 } },
};

GST_START_TEST (test_ends_of_the_maps)
{
  const guint8 samples[] = { 0, 10, 20, 0 };
  g_autoptr (GstHarness) harness = test_harness_new (
      "clcolormap min=10 max=20 ignore-zero=true %s ! video/x-raw,format=%s ! "
      "identity",
      ends[__i__].settings, ends[__i__].format);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 3x1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (samples));

  gst_check_buffer_data (output, ends[__i__].pixels, sizeof ends->pixels);
}
GST_END_TEST;

GST_START_TEST (test_refusals)
{
  measuring_assert_refused ("clcolormap min=7 max=7", "GRAY8 4x4", "both 7");
  measuring_assert_refused ("clcolormap", "uint8 5:2:2:1", "1 of 5|layout");
  measuring_assert_refused ("clcolormap", "int32 1:2:2:1", "int32|clconvert");
}
GST_END_TEST;

static Suite *
colormap_suite (void)
{
  Suite *suite = suite_create ("colormap");
  TCase *tcase = test_case_new_shared (suite, "general");

  measuring_add_rows (tcase, test_rows, rows);
  test_add_in_two_modes (
      tcase, test_pixels_of_three_bytes, TEST_MODE_LIKE_A_GPU);
  tcase_add_loop_test (tcase, test_ends_of_the_maps, 0, G_N_ELEMENTS (ends));
  tcase_add_test (tcase, test_refusals);
  return suite;
}

GST_CHECK_MAIN (colormap)
