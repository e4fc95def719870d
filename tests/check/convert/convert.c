/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert against its reference. */
#include <support/conversion.h>

#define SMALL_GAINS \
  3, { 1.5, 0.25, -1 }, \
  { \
    -20, 3.5, 250 \
  }

static const Conversion rows[] = {
  { "NV12 %s", "RGBA %s" },
  { "I420 %s chroma-site=mpeg2,colorimetry=bt709", "BGR %s" },
  { "RGBA %s", "NV12 %s chroma-site=mpeg2,colorimetry=bt709" },
  { "RGB %s", "I420 %s colorimetry=1:4:0:0", { 0, false, SMALL_GAINS } },
  { "RGB %s", "xBGR %s" },
  { "YUV9 %s", "Y41B %s" },
  { "YUY2 %s", "P010_10LE %s chroma-site=cosited,colorimetry=bt2020" },
  { "NV12 %s interlace-mode=interleaved", "UYVY %s" },
  { "GRAY16_BE %s", "GRAY8 %s", { 0, false, 1, { 3.5 }, { -10 } } },
  { "NV12 %s", "float32 %s:3:1 layout=nchw",
      { 0, true, 3, { 0.017, 0.02, 0.5 }, { -2.1, -2, 0 } }, TRUE },
  { "BGRA %s", "A420 %s", { 'a' }, TRUE },
  { "float32 4:%s:1", "RGBA64_BE %s", { 0, true, 1, { 9000 }, { 100 } } },
  { "int16 5:%s:2", "float16 %s:5:2 layout=nchw", { 0 }, TRUE },
};

/* These differ from the above in what the host works out. */
static const Conversion native_rows[] = {
  { "I420 %s", "I420 %s", { 0 }, TRUE },
  { "I420 %s interlace-mode=interleaved", "Y42B %s", { 'a' }, TRUE },
  { "NV21 %s interlace-mode=interleaved", "NV12 %s", { 'n' }, TRUE },
  { "NV12 %s", "RGBA %s", { 'n' } },
  { "NV61 %s colorimetry=1:6:0:0", "uint8 %s:3:1 layout=nchw", { 0, true } },
  { "YV12 %s chroma-site=cosited,colorimetry=bt2020", "xBGR %s" },
  { "NV12 %s chroma-site=cosited", "RGBA %s", { 0, false, SMALL_GAINS } },
  { "I420 %s chroma-site=mpeg2", "I420 %s chroma-site=jpeg" },
  { "I420 %s colorimetry=bt709", "I420 %s colorimetry=bt601" },
  { "NV12 %s colorimetry=1:4:0:0", "P010_10LE %s colorimetry=bt601" },
  { "RGBA %s", "RGBA %s",
      { 0, false, 4, { 2, 1, 0.5, -1 }, { 0, 0, 9, 255 } } },
  { "RGBA %s", "BGRA %s", { 0, false, 1, { 0.5 }, { 3 } } },
  { "GRAY16_LE %s", "I420 %s", { 0, false, 1, { 2 }, { 0 } } },
  { "bayer:grbg12le %s", "bayer:grbg %s" },
  { "bayer:rggb10be %s", "RGB %s" },
  { "I420_10LE %s", "uint16 1:%s:1" },
  { "RGBA %s", "int8 4:%s:1 scale=0.0078125,zero-point=-3",
      { 0, false, 1, { 1 / 127.5 }, { -1 } } },
  { "BGRx %s", "int64 3:%s:1", { 0, false, 1, { -1000 }, { 0 } } },
  { "uint8 %s:3:1 layout=nchw,scale=0.5,zero-point=9", "NV12 %s" },
  { "int32 1:%s:1", "GRAY8 %s", { 'n' }, TRUE },
  { "float16 3:%s:1", "float32 %s:3:1 layout=nchw" },
  { "float32 %s:2:1 layout=nchw", "int16 2:%s:1 layout=nhwc", { 'a' }, TRUE },
  { "float32 3:%s:2", "uint8 3:%s:2 scale=0.1,zero-point=101" },
  { "int8 3:%s:1 scale=0.25,zero-point=-7", "float16 3:%s:1",
      { 0, false, SMALL_GAINS } },
  { "uint32 %s:3:2 layout=nchw", "int32 %s:3:2 layout=nchw",
      { 0, false, SMALL_GAINS } },
};

GST_START_TEST (test_rows)
{
  test_set_mode (__i__ % TEST_N_MODES);
  conversion_check (&rows[__i__ / TEST_N_MODES]);
}
GST_END_TEST;

GST_START_TEST (test_native_rows)
{
  conversion_check (&native_rows[__i__]);
}
GST_END_TEST;

static const gchar *const casts[][2] = {
  { "int64 3:37:5:2", "uint64 3:37:5:2" },
  { "uint64 3:37:5:2", "float32 3:37:5:2" },
  { "float32 3:37:5:2", "int64 3:37:5:2" },
  { "int32 3:37:5:2", "int8 3:37:5:2" },
  { "uint64 3:37:5:1", "int64 37:5:3:1 layout=nchw" },
};

/* Casts keep every bit that the new type can hold, also with a new layout. */
GST_START_TEST (test_exact_casts)
{
  const gchar *const *cast = casts[__i__ / TEST_N_MODES];

  test_set_mode (__i__ % TEST_N_MODES);

  g_autoptr (GstHarness) harness = test_harness_new ("clconvert");
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GstCaps) caps = test_caps ("%s", cast[0]);
  GstBuffer *input = test_random_buffer (caps, rand, TEST_TIGHT);
  g_autoptr (RefFrame) expected = test_read_frame (caps, input);

  gst_harness_set_sink_caps (harness, test_caps ("%s", cast[1]));

  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  for (gint p = 0; p < expected->n_planes; p++) {
    RefPlane *plane = &expected->planes[p];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      plane->samples[i] = ref_from_real (
          actual->type, ref_to_real (expected->type, plane->samples[i]));
    }
  }
  expected->type = actual->type;
  test_assert_frames_match (actual, expected, TEST_SAME_BITS, cast[0]);
}
GST_END_TEST;

static Suite *
convert_suite (void)
{
  Suite *suite = suite_create ("convert");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_some (tcase, test_rows, G_N_ELEMENTS (rows) * TEST_N_MODES, 7);
  test_add_some (tcase, test_native_rows, G_N_ELEMENTS (native_rows), 3);
  test_add_some (
      tcase, test_exact_casts, G_N_ELEMENTS (casts) * TEST_N_MODES, 4);
  return suite;
}

GST_CHECK_MAIN (convert)
