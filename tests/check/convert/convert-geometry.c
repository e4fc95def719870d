/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert's crops, turns, borders and filters against its reference. */
#include <support/conversion.h>

#define INTERLACED " interlace-mode=interleaved"
#define SQUARE " pixel-aspect-ratio=1/1"
#define TEAL 0x80208090

static const Conversion rows[] = {
  /* Samples that only move. */
  { "NV12 %s", "NV12 %s", { .direction = "90r" } },
  { "I420 %s chroma-site=mpeg2", "I420 %s chroma-site=mpeg2",
      { .crop = { 2, 1, 4, 3 }, .direction = "ur-ll" } },
  { "RGB %s", "RGB %s", { .crop = { 1, 2, 3, 0 }, .direction = "90l" } },
  { "RGBA %s", "RGBA %s", { .direction = "ul-lr" } },
  { "P010_10LE %s", "P010_10LE %s", { .direction = "180" } },
  { "float32 3:%s:1", "float32 3:%s:1", { .direction = "horiz" } },
  /* One axis after the other. */
  { "NV12 %s", "NV12 %s", { 'l' }, TRUE },
  { "RGB %s", "I420 %s chroma-site=mpeg2", { 'c', .direction = "180" }, TRUE },
  { "RGBA %s", "BGRA %s", { 'c' }, TRUE },
  { "NV12 %s", "float32 %s:3:1 layout=nchw",
      { 'u', false, 1, { 0.5 }, { -3 }, { 3, 0, 1, 2 }, "90r", 'b', TEAL },
      TRUE },
  { "I420 %s", "NV12 %s" SQUARE,
      { 'u', .direction = "90l", .fit = 'b', .border = TEAL }, TRUE },
  { "YUY2 %s", "Y42B %s", { 'l', .direction = "ul-lr", .fit = 'c' }, TRUE },
  /* Crops with another format. */
  { "NV12 %s", "RGBA %s", { .crop = { 4, 3, 2, 1 } } },
  { "I420 %s", "I420 %s", { .crop = { 1, 0, 3, 0 } } },
  /* Fields, colour sites and the alpha of chroma. */
  { "I420 %s" INTERLACED, "I420 %s",
      { .crop = { 0, 0, 1, 0 }, .direction = "vert" } },
  { "A420 %s", "A420 %s", { 'c', .direction = "90r" }, TRUE },
  { "bayer:rggb12le %s", "bayer:grbg %s",
      { 'u', .crop = { 1 }, .fit = 'b', .border = TEAL }, TRUE },
  { "NV12 %s" INTERLACED, "NV12 %s", { 'l', .direction = "180" }, TRUE },
  { "int32 5:%s:2", "float32 5:%s:2",
      { 'a', false, 1, { 2 }, { 1 }, { 1, 0, 0, 2 }, "90l", 'b', TEAL }, TRUE },
  { "NV12 %s" INTERLACED, "NV12 %s", { .direction = "vert" } },
  { "YUY2 %s", "UYVY %s", { .direction = "horiz" } },
  { "I420 %s" INTERLACED, "RGBx %s", { 'n', .direction = "90r" }, TRUE },
  { "YUV9 %s", "RGB %s", { 'n', .crop = { 3, 0, 5, 0 }, .direction = "ur-ll" },
      TRUE },
  { "AYUV64 %s", "RGBA64_LE %s" SQUARE, { 'u', .fit = 'b', .border = TEAL },
      TRUE },
};

GST_START_TEST (test_rows)
{
  test_set_mode (__i__ % TEST_N_MODES);
  conversion_check (&rows[__i__ / TEST_N_MODES]);
}
GST_END_TEST;

/* These take several tiles, and a ring that wraps around. */
GST_START_TEST (test_long_rows)
{
  const Conversion lanczos = { "NV12 %s", "NV12 %s", { 'l' } };
  const Conversion turn = { "NV12 %s", "NV12 %s", { .direction = "90r" } };
  g_autoptr (GstHarness) keeper = NULL;

  test_set_mode (__i__);
  keeper = test_harness_new ("clconvert");
  conversion_check_at (&lanczos, 1200, 12, 600, 6);
  conversion_check_at (&lanczos, 300, 10, 600, 20);
  conversion_check_at (&lanczos, 2000, 4, 18, 4);
  conversion_check_at (&turn, 272, 264, 272, 264);
}
GST_END_TEST;

static Suite *
convert_geometry_suite (void)
{
  Suite *suite = suite_create ("convert-geometry");
  TCase *tcase = test_case_new_shared (suite, "general");

  conversion_add_rows (tcase, test_rows, G_N_ELEMENTS (rows));
  test_add_in_two_modes (tcase, test_long_rows, TEST_MODE_LIKE_A_GPU);
  return suite;
}

GST_CHECK_MAIN (convert_geometry)
