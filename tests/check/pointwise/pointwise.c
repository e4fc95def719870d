/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The point-wise elements against their references. */
#include <gst/video/video.h>
#include <reference/pointwise.h>
#include <support/sweep.h>

#define EVERYTHING (SWEEP_EVERY_FORMAT | SWEEP_TENSORS | SWEEP_EVERY_VALUE)
#define SOME (SWEEP_VIDEO | SWEEP_TENSORS | SWEEP_EVERY_VALUE)

static const SweepRow rows[] = {
  { "clbitwise operation=xor scalar=85", EVERYTHING, ref_bitwise,
      &(RefBitwise){ '^', 1, { 85 } } },
  { "clbitwise operation=and scalar=-16", SOME, ref_bitwise,
      &(RefBitwise){ '&', 1, { -16 } } },
  { "clbitwise operation=not scalar=ignored", SOME, ref_bitwise,
      &(RefBitwise){ '~', 1 } },
  { "clbitwise operation=or scalar=0x70,0,15",
      SWEEP_COLOUR | SWEEP_ALPHA | SWEEP_TENSORS, ref_bitwise,
      &(RefBitwise){ '|', 3, { 0x70, 0, 15 } } },
  { "clbitwise operation=xor scalar=1,2,4,-8", SWEEP_ALPHA, ref_bitwise,
      &(RefBitwise){ '^', 4, { 1, 2, 4, -8 } } },
  { "clclz", SWEEP_EVERY_FORMAT | SWEEP_INTEGERS | SWEEP_EVERY_VALUE, ref_clz },
  { "clfloor", SOME, ref_floor, NULL, TEST_SAME_VALUE },
  { "clthreshold threshold=99.5", EVERYTHING, ref_threshold,
      &(RefThreshold){ "binary", 99.5 } },
  { "clthreshold threshold=-1 mode=binary-inverted", SOME, ref_threshold,
      &(RefThreshold){ "binary-inverted", -1 } },
  { "clthreshold threshold=2.7 mode=truncate", SOME, ref_threshold,
      &(RefThreshold){ "truncate", 2.7 } },
  { "clthreshold threshold=-200 mode=truncate", SOME, ref_threshold,
      &(RefThreshold){ "truncate", -200 } },
  { "clthreshold threshold=1.125 mode=to-zero", SOME, ref_threshold,
      &(RefThreshold){ "to-zero", 1.125 } },
  { "clthreshold threshold=300 mode=to-zero-inverted", SOME, ref_threshold,
      &(RefThreshold){ "to-zero-inverted", 300 } },
};

GST_START_TEST (test_sweep)
{
  sweep_run (&rows[__i__ / TEST_N_MODES], __i__ % TEST_N_MODES);
}
GST_END_TEST;

GST_START_TEST (test_vector_tails)
{
  const SweepRow *row = &rows[__i__ / TEST_N_MODES];
  gboolean grey = row->streams & (SWEEP_GREY | SWEEP_EVERY_FORMAT);

  test_set_mode (__i__ % TEST_N_MODES);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);
  for (gint width = 1; width <= 67; width++) {
    g_autoptr (GstCaps) caps =
        test_caps ("%s %dx256", grey ? "GRAY8" : "RGBA", width);
    gsize stride = grey ? GST_ROUND_UP_4 (width) : 4 * width;
    guint8 *bytes = g_malloc (stride * 256);

    for (gsize i = 0; i < stride * 256; i++)
      bytes[i] = i / stride + i % stride;
    sweep_check_buffer (
        harness, row, caps, gst_buffer_new_wrapped (bytes, stride * 256));
  }
}
GST_END_TEST;

static void
assert_bytes (const gchar *launch, const gchar *format, const guint8 *input,
    const guint8 *expected, gsize size)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GstCaps) caps = test_caps ("%s", format);
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, gst_buffer_new_memdup (input, size));

  gst_check_buffer_data (output, expected, size);
}

GST_START_TEST (test_scalars_follow_components)
{
  const guint8 white[] = { 255, 255, 255, 255 };

  test_set_mode (__i__);
  assert_bytes (
      "clbitwise scalar=15", "RGB 1x1", white, (guint8[]){ 15, 15, 15, 0 }, 4);
  assert_bytes ("clbitwise scalar=15", "xRGB 1x1", white,
      (guint8[]){ 255, 15, 15, 15 }, 4);
  assert_bytes (
      "clbitwise scalar=1,2,3", "RGB 1x1", white, (guint8[]){ 1, 2, 3, 0 }, 4);
  assert_bytes (
      "clbitwise scalar=1,2,3", "BGR 1x1", white, (guint8[]){ 3, 2, 1, 0 }, 4);
  assert_bytes ("clbitwise scalar=\" 1, 0X2,+3\"", "xRGB 1x1", white,
      (guint8[]){ 255, 1, 2, 3 }, 4);
}
GST_END_TEST;

GST_START_TEST (test_unused_bits_stay_zero)
{
  const guint8 black[12] = { 0 };
  const guint8 white[] = { 0xc0, 255, 0xc0, 255, 0xc0, 255, 0xc0, 255, 0xc0,
    255, 0xc0, 255 };

  test_set_mode (__i__);
  assert_bytes (
      "clbitwise operation=not", "P010_10LE 2x2", black, white, sizeof white);
}
GST_END_TEST;

GST_START_TEST (test_tight_rows_with_a_meta)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", rows[0].launch);
  g_autoptr (GstCaps) caps = test_caps ("RGB 5x3");
  guint8 tight[45], padded[48] = { 0 };

  for (gint i = 0; i < 45; i++) {
    tight[i] = i;
    padded[i / 15 * 16 + i % 15] = i ^ 85;
  }
  GstBuffer *input = test_buffer_of (tight);
  gst_buffer_add_video_meta_full (input, 0, GST_VIDEO_FORMAT_RGB, 5, 3, 1,
      (gsize[4]){ 0 }, (gint[4]){ 15 });
  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  gst_check_buffer_data (output, padded, sizeof padded);
}
GST_END_TEST;

GST_START_TEST (test_template_has_the_common_formats)
{
  g_autoptr (GstElement) element = gst_element_factory_make ("clbitwise", NULL);
  g_autoptr (GstCaps) template =
      gst_pad_get_pad_template_caps (element->sinkpads->data);
  g_auto (GStrv) names = g_strsplit (
      "GRAY8 GRAY16_LE GRAY16_BE RGB BGR RGBA BGRA ARGB ABGR RGBx BGRx xRGB "
      "xBGR GBR GBRA RGBP BGRP RGBA64_LE I420 YV12 Y42B Y444 A420 NV12 NV21 "
      "NV16 NV24 YUY2 UYVY VYUY AYUV AV12 I420_10LE I420_12BE I422_10BE "
      "I422_12LE Y444_10LE Y444_12LE P010_10LE P012_LE P016_LE Y210 Y212_BE "
      "Y412_LE v216",
      " ", -1);

  for (guint i = 0; names[i]; i++) {
    g_autoptr (GstCaps) caps = test_caps ("%s 8x8", names[i]);

    fail_unless (gst_caps_can_intersect (caps, template), "no %s", names[i]);
  }
}
GST_END_TEST;

static Suite *
pointwise_suite (void)
{
  Suite *suite = suite_create ("pointwise");
  TCase *tcase = test_case_new_shared (suite, "general");

  sweep_add (tcase, test_sweep, G_N_ELEMENTS (rows));
  test_add_some (
      tcase, test_vector_tails, G_N_ELEMENTS (rows) * TEST_N_MODES, 4);
  test_add_in_all_modes (tcase, test_scalars_follow_components);
  test_add_in_all_modes (tcase, test_unused_bits_stay_zero);
  tcase_add_test (tcase, test_tight_rows_with_a_meta);
  tcase_add_test (tcase, test_template_has_the_common_formats);
  return suite;
}

GST_CHECK_MAIN (pointwise)
