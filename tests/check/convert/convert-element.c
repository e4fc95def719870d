/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert as a user meets it: known values, caps, errors and fusion. */
#include <support/rig.h>

#include <gst/video/video.h>
#include <math.h>

static GstHarness *
harness_to (const gchar *launch, const gchar *out)
{
  GstHarness *harness = test_harness_new ("%s", launch);

  if (out)
    gst_harness_set_sink_caps (harness, test_caps ("%s", out));
  return harness;
}

static GstBuffer *
process_random (GstHarness *harness, const gchar *in, guint seed)
{
  g_autoptr (GstCaps) caps = test_caps ("%s", in);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  return test_process (
      harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
}

static const struct {
  const gchar *launch, *in, *out;
  guint in_size;
  guint8 input[16];
  guint out_size;
  guint8 output[16];
} known[] = {
  /* Red, as the two standards give it. */
  { "clconvert", "RGBA 1x1", "AYUV 1x1 colorimetry=bt601", 4, { 255, 0, 0, 7 },
      4, { 7, 81, 90, 240 } },
  { "clconvert", "RGBA 1x1", "AYUV 1x1 colorimetry=bt709", 4, { 255, 0, 0, 7 },
      4, { 7, 63, 102, 240 } },
  /* Halves round to even, and the unused byte is filled. */
  { "clconvert gain=0.5", "RGB 1x1", "xBGR 1x1", 4, { 1, 3, 5 }, 4,
      { 255, 2, 2, 0 } },
  { "clconvert", "GRAY8 2x1", "GRAY16_BE 2x1", 4, { 255, 1 }, 4,
      { 255, 255, 1, 1 } },
  { "clconvert gain=0.5 gains=2,3,4 channel-order=bgr", "RGB 1x1",
      "uint8 3:1:1:1", 4, { 1, 10, 100 }, 3, { 200, 30, 4 } },
  { "clconvert", "int8 4:1:1:1", "uint8 4:1:1:1 scale=2,zero-point=3", 4,
      { 1, 3, -1, -128 }, 4, { 3, 5, 3, 0 } },
  { "clconvert", "GRAY8 2x1", "GRAY8 4x1", 4, { 0, 100 }, 4,
      { 0, 25, 75, 100 } },
  { "clconvert method=area", "GRAY8 8x1", "GRAY8 2x1", 8,
      { 0, 0, 0, 40, 1, 2, 3, 6 }, 2, { 10, 3 } },
  /* With no settings, a reduction does not alias, and alpha weighs colour. */
  { "clconvert", "GRAY8 8x1", "GRAY8 2x1", 8, { 255, 0, 0, 0, 255, 0, 0, 0 }, 2,
      { 64, 64 } },
  { "clconvert", "RGBA 2x1", "RGBA 1x1", 8, { 255, 0, 0, 255, 0, 255, 0, 0 }, 4,
      { 255, 0, 0, 128 } },
  { "clconvert", "RGBA 2x1", "RGBA 1x1", 8, { 200, 0, 0, 0, 0, 100, 0, 0 }, 4,
      { 100, 50, 0, 0 } },
  { "clconvert", "GRAY8 2x1", "GRAY8 1x4 pixel-aspect-ratio=2/1", 4,
      { 200, 200 }, 5, { 0, 0, 0, 0, 200 } },
  { "clconvert", "bayer:rggb 2x2", "RGB 2x2", 8, { 200, 100, 0, 0, 100, 20 }, 6,
      { 200, 100, 20, 200, 100, 20 } },
  { "clconvert gains=0.5,1,4 offsets=0,-10,0", "bayer:rggb 2x2", "RGB 2x2", 8,
      { 200, 100, 0, 0, 100, 20 }, 3, { 100, 90, 80 } },
  { "clconvert", "bayer:rggb 4x4", "bayer:rggb 2x2", 16,
      { 9, 5, 9, 5, 5, 1, 5, 1, 9, 5, 9, 5, 5, 1, 5, 1 }, 2, { 9, 5 } },
  /* One gain makes grey brighter, and a list is the components' own. */
  { "clconvert gain=1.5", "AYUV 1x1", "AYUV 1x1", 4, { 7, 84, 128, 128 }, 4,
      { 7, 118, 128, 128 } },
  { "clconvert gains=1.5,1.5,1.5", "AYUV 1x1", "AYUV 1x1", 4,
      { 7, 84, 128, 128 }, 4, { 7, 126, 192, 192 } },
  /* BT.709's red as BT.2020 has it, by ITU-R BT.2087. */
  { "clconvert", "RGB 1x1 colorimetry=1:1:1:1", "RGB 1x1 colorimetry=1:1:1:7",
      4, { 255, 0, 0 }, 3, { 160, 18, 4 } },
};

GST_START_TEST (test_known_values)
{
  g_autoptr (GstHarness) harness =
      harness_to (known[__i__].launch, known[__i__].out);
  g_autoptr (GstCaps) caps = test_caps ("%s", known[__i__].in);
  g_autoptr (GstBuffer) output = test_process (harness, caps,
      gst_buffer_new_memdup (known[__i__].input, known[__i__].in_size));

  fail_unless_equals_int (
      gst_buffer_memcmp (output, 0, known[__i__].output, known[__i__].out_size),
      0);
}
GST_END_TEST;

#define RAW "video/x-raw,"
#define TENSOR "other/tensors,"

/* An input, what downstream allows, and fields that the output must have. */
static const gchar *const choices[][3] = {
  { "NV12 64x48", RAW "format={RGB,I420,NV12}",
      RAW "format=NV12,width=64,height=48" },
  { "NV12 64x48", RAW "format={GRAY8,RGB,Y444,I420}", RAW "format=I420" },
  { "BGRA 64x48", RAW "format={RGB,I420,AYUV}", RAW "format=AYUV" },
  { "P010_10LE 64x48", RAW "format=NV12; " RAW "format=I420_12LE",
      RAW "format=I420_12LE" },
  { "NV12 64x48", "other/tensors; " RAW "format=RGB", RAW "format=RGB" },
  { "NV12 64x48", RAW "width=32", RAW "format=NV12,height=24" },
  /* A derived side holds whole chroma samples, and pairs of fields. */
  { "I420 1280x720", RAW "width=720", RAW "height=404" },
  { "RGB 1280x720", RAW "format=YUY2,height=99", RAW "width=176" },
  { "RGB 720x1280", RAW "format=NV12,height=720,pixel-aspect-ratio=1/1",
      RAW "width=404" },
  { "RGB 1280x720", RAW "width=720", RAW "height=405" },
  { "I420 720x576 interlace-mode=interleaved", RAW "width=352",
      RAW "height=280" },
  { "I420 1280x720", RAW "width=[1,721]", RAW "width=720,height=404" },
  { "I420 33x17", RAW "format=NV12", RAW "width=33,height=17" },
  { "I420 8x8 colorimetry=bt709",
      RAW "format=RGB,colorimetry=bt709; " RAW "format=RGB,colorimetry=sRGB",
      RAW "colorimetry=sRGB" },
  /* HDR stays where there are bits enough for it. */
  { "P010_10LE 8x8 colorimetry=bt2100-pq", RAW "format=NV12",
      RAW "colorimetry=bt709" },
  { "P010_10LE 8x8 colorimetry=bt2100-hlg", RAW "format=I420_10LE",
      RAW "colorimetry=bt2100-hlg" },
  { "NV12 64x48", RAW "height=96", RAW "width=128" },
  { "NV12 64x48", RAW "width=[1,16],height=[1,100]", RAW "width=16,height=12" },
  { "NV12 64x48", RAW "width=[1,100],height=[1,12]", RAW "width=16,height=12" },
  { "NV12 64x48", RAW "width=48,height=48", RAW "pixel-aspect-ratio=4/3" },
  { "NV12 64x48 pixel-aspect-ratio=2/1", RAW "pixel-aspect-ratio=1/1",
      RAW "width=128,height=48" },
  { "NV12 64x720", RAW "height=360",
      RAW "colorimetry=bt709,chroma-site=mpeg2" },
  { "NV12 64x48", RAW "height=720", RAW "colorimetry=bt601,chroma-site=jpeg" },
  { "bayer:rggb 8x8", "video/x-bayer,format={bggr,rggb16le}",
      "video/x-bayer,format=rggb16le" },
  { "bayer:rggb12le 8x8", "video/x-raw", RAW "format=GBR_12LE,width=8" },
  { "bayer:rggb 8x8", RAW "format={GRAY8,I420}", RAW "format=I420" },
  { "NV12 64x48", "other/tensors",
      TENSOR "types=uint8,dimensions=(string)3:64:48:1,framerate=30/1" },
  { "NV12 64x48", TENSOR "layout=nchw", TENSOR "dimensions=(string)64:48:3:1" },
  { "NV12 64x48", "other/tensor",
      "other/tensor,type=uint8,dimension=(string)3:64:48:1" },
  { "uint8 3:8:6:1", "video/x-raw",
      RAW "format=RGB,width=8,height=6,framerate=30/1" },
  { "uint8 8:6:3:1 layout=nchw", TENSOR "types=int8",
      TENSOR "layout=nchw,dimensions=(string)8:6:3:1" },
  { "uint8 8:6:3:1 layout=nchw", TENSOR "layout=nhwc",
      TENSOR "types=uint8,dimensions=(string)3:8:6:1" },
};

GST_START_TEST (test_fixation)
{
  g_autoptr (GstHarness) harness = harness_to ("clconvert", choices[__i__][1]);
  g_autoptr (GstCaps) in = test_caps ("%s", choices[__i__][0]);
  g_autoptr (GstCaps) wanted = test_caps ("%s", choices[__i__][2]);

  gst_harness_push_event (harness, gst_event_new_caps (in));

  g_autoptr (GstCaps) chosen = gst_pad_get_current_caps (harness->sinkpad);
  fail_unless (chosen != NULL, "%s: no caps", choices[__i__][1]);

  g_autofree gchar *text = gst_caps_to_string (chosen);
  fail_unless (gst_caps_is_subset (chosen, wanted), "%s is not %s", text,
      choices[__i__][2]);
}
GST_END_TEST;

/* Reference white is at 58% of PQ's signal and 75% of HLG's, by ITU-R BT.2408.
 */
GST_START_TEST (test_reference_white)
{
  const guint16 luma = GUINT16_TO_LE ((__i__ ? 721 : 573) << 6);
  const guint16 neutral = GUINT16_TO_LE (512 << 6);
  const guint16 white[] = { luma, luma, luma, luma, neutral, neutral };
  g_autoptr (GstHarness) harness =
      harness_to ("clconvert", "NV12 2x2 colorimetry=bt709");
  g_autoptr (GstCaps) caps =
      test_caps ("P010_10LE 2x2 "
                 "colorimetry=bt2100-%s,content-light-level=(string)1000:400,"
                 "mastering-display-info=(string)35400:14600:8500:39850:6550:"
                 "2300:15635:16450:10000000:1",
          __i__ ? "hlg" : "pq");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (white));
  g_autoptr (RefFrame) frame = test_read_output (harness, output);
  g_autoptr (GstCaps) chosen = gst_pad_get_current_caps (harness->sinkpad);
  const GstStructure *fields = gst_caps_get_structure (chosen, 0);

  fail_unless_equals_uint64 (frame->planes[0].samples[0], 216);
  fail_unless_equals_uint64 (frame->planes[1].samples[0], 128);
  fail_unless_equals_uint64 (frame->planes[2].samples[0], 128);
  fail_if (gst_structure_has_field (fields, "content-light-level"));
  fail_if (gst_structure_has_field (fields, "mastering-display-info"));
}
GST_END_TEST;

/* Vendors' instructions change no byte. */
GST_START_TEST (test_portable_path_gives_same_bytes)
{
  static const gchar *const pairs[][2] = { { "I420 131x67", "RGBA 131x67" },
    { "bayer:gbrg 70x9", "xBGR 70x9" },
    { "NV21 131x67 chroma-site=mpeg2", "BGR 131x67" },
    { "P010_10LE 70x34 colorimetry=bt2100-pq", "RGBA 33x21" } };
  g_autoptr (RefFrame) native = NULL;

  for (guint is_portable = 0; is_portable < 2; is_portable++) {
    test_set_mode (is_portable ? TEST_MODE_PORTABLE : TEST_MODE_NATIVE);

    g_autoptr (GstHarness) harness = harness_to ("clconvert", pairs[__i__][1]);
    g_autoptr (GstBuffer) output = process_random (harness, pairs[__i__][0], 1);
    g_autoptr (RefFrame) frame = test_read_output (harness, output);

    if (is_portable)
      test_assert_frames_match (frame, native, TEST_SAME_BITS, pairs[__i__][0]);
    else
      native = g_steal_pointer (&frame);
  }
  test_set_mode (TEST_MODE_NATIVE);
}
GST_END_TEST;

GST_START_TEST (test_forwards_until_a_gain_is_set)
{
  static const gchar *const streams[] = { "I420 8x720", "RGBx 4x4",
    "bayer:grbg 4x4", "int8 4:4:3:2 layout=nchw,scale=0.5,zero-point=1" };
  g_autoptr (GstHarness) harness = harness_to ("clconvert", NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (streams); i++) {
    g_autoptr (GstCaps) caps = test_caps ("%s", streams[i]);
    g_autoptr (GstBuffer) input = test_random_buffer (caps, rand, TEST_TIGHT);
    g_autoptr (GstBuffer) output =
        test_process (harness, caps, gst_buffer_ref (input));
    g_autoptr (GstCaps) out_caps = gst_pad_get_current_caps (harness->sinkpad);

    fail_unless (output == input, "%s was copied", streams[i]);
    fail_unless (gst_caps_is_equal (caps, out_caps));
  }
  fail_unless_equals_uint64 (test_stat (harness->element, "launches"), 0);

  g_object_set (harness->element, "gain", 0.0, NULL);
  g_autoptr (GstBuffer) zeros = process_random (harness, streams[3], 1);
  fail_unless_equals_int (gst_buffer_memcmp (zeros, 0, "\1\1\1\1", 4), 0);
}
GST_END_TEST;

/* With interlace-mode=mixed, each buffer says whether it has fields. */
GST_START_TEST (test_mixed_interlacing)
{
  static const guint8 rows[] = { 0, 0, 0, 0, 200, 0, 0, 0, 0, 0, 0, 0, 200, 0,
    0, 0 };
  g_autoptr (GstHarness) harness = harness_to ("clconvert", "GRAY8 1x2");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 1x4 interlace-mode=mixed");

  for (gint has_fields = 0; has_fields < 2; has_fields++) {
    GstBuffer *input = test_buffer_of (rows);

    if (has_fields)
      GST_BUFFER_FLAG_SET (input, GST_VIDEO_BUFFER_FLAG_INTERLACED);

    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    g_autoptr (RefFrame) frame = test_read_output (harness, output);
    fail_unless_equals_uint64 (
        frame->planes[0].samples[0], has_fields ? 0 : 100);
    fail_unless_equals_uint64 (
        frame->planes[0].samples[1], has_fields ? 200 : 100);
  }
}
GST_END_TEST;

static const gchar *const faults[][4] = {
  { "clconvert gains=1,2", "RGB 4x4", NULL, "gains|2 values|RGB 4x4" },
  { "clconvert offsets=1,2,3,4", "RGB 4x4", NULL, "offsets|4 values|3 comp" },
  { "clconvert gains=1,2,3,4,5", "uint8 5:4:4:1", NULL, "5 values|up to 4" },
  { "clconvert gains=1,x,3", "RGB 4x4", NULL, "\"x\"|number" },
  { "clconvert gains=1,,3", "RGB 4x4", NULL, "1,,3|number" },
  { "clconvert offsets=nan", "RGB 4x4", NULL, "\"nan\"|number" },
  { "clconvert gains=1e99", "RGB 4x4", NULL, "\"1e99\"|float" },
  { "clconvert", "RGB 4x4", "float32 224:224:3:1",
      "224:224:3:1 nhwc|layout=nchw" },
  { "clconvert", "RGB 4x4", "uint8 3:4:4:2", "batch of 1" },
  { "clconvert", "uint8 2:4:4:1", "RGB 4x4", "2:4:4:1|1, 3 or 4 channels" },
  { "clconvert", "uint8 3:4:4:1", "uint8 4:4:4:1", "same number of channels" },
  { "clconvert", "bayer:rggb 4x4", "bayer:bggr 4x4",
      "rggb 4x4|bggr 4x4|same pattern" },
  { "clconvert crop-left=1", "bayer:rggb 5x4", "bayer:rggb 4x4",
      "pattern|grbg" },
  { "clconvert gains=1,2", "bayer:rggb 4x4", NULL, "2 values|3 comp" },
  { "clconvert crop-left=3 crop-right=1", "RGB 4x6", NULL,
      "crop-left=3|crop-right=1|nothing|4x6" },
  { "clconvert crop-top=2147483647 crop-bottom=2147483647", "I420 4x6",
      "RGB 2x2", "crop-top=2147483647|nothing|4x6" },
  { "clconvert video-direction=custom", "RGB 4x4", NULL, "custom|auto" },
  { "clconvert", "I420 4x4 colorimetry=rec709", "RGB 4x4",
      "from colorimetry=rec709|bt709" },
  { "clconvert", "I420 4x4", "I420 4x4 colorimetry=hdr", "to colorimetry=hdr" },
  { "clconvert", "RGB 4x4 colorimetry=1:1:7:99", "RGB 4x4 colorimetry=sRGB",
      "1:1:7:99|sRGB|number" },
  { "clconvert", "RGB 4x4 colorimetry=1:1:7:9", "RGB 4x4 colorimetry=sRGB",
      "1:1:7:9|sRGB|ST 428" },
  { "clconvert", "RGB 4x4", "float64 3:4:4:1", "float64|float32" },
  { "clconvert", "RGB 4x4", "uint8 3:0:4:1", "3:0:4:1|from 1" },
  { "clconvert", "RGB 4x4", "uint8 3:4:4:1 scale=-1.0", "scale|positive" },
  { "clconvert", "RGB 4x4", "float32 3:99999:99999:1", "too large" },
  { "clconvert", "RGB 4x4", "RGB 99999x99999", "too large" },
};

GST_START_TEST (test_faults)
{
  g_autoptr (GstHarness) harness =
      harness_to (faults[__i__][0], faults[__i__][2]);
  g_autoptr (GstCaps) caps = test_caps ("%s", faults[__i__][1]);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  fail_if (test_push (harness, caps,
               test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);

  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, faults[__i__][3]);
  fail_unless_equals_int (gst_harness_buffers_received (harness), 0);
}
GST_END_TEST;

#define PHOTO_WIDTH 320
#define PHOTO_HEIGHT 240

/* Waves of every length, the long ones strongest, with hard-edged shapes and a
 * little noise. As in a photograph, colour varies less than brightness. */
static GstBuffer *
paint_photo (void)
{
  enum {
    N_WAVES = 48,
    N_SHAPES = 12
  };
  const gsize n_pixels = (gsize) PHOTO_WIDTH * PHOTO_HEIGHT;
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);
  g_autofree gdouble *light = g_new0 (gdouble, 3 * n_pixels);
  guint8 *bytes = g_malloc (3 * n_pixels);

  for (gint n = 0; n < N_WAVES + N_SHAPES; n++) {
    gdouble length = 3 * pow (100, g_rand_double (rand));
    gdouble angle = g_rand_double_range (rand, 0, 2 * G_PI);
    gdouble x0 = g_rand_double_range (rand, 0, PHOTO_WIDTH);
    gdouble y0 = g_rand_double_range (rand, 0, PHOTO_HEIGHT);
    gdouble brightness = g_rand_double_range (rand, -1, 1), colour[3];

    for (gint c = 0; c < 3; c++)
      colour[c] = brightness + g_rand_double_range (rand, -0.5, 0.5);
    for (gint i = 0; i < (gint) n_pixels; i++) {
      gint row = i / PHOTO_WIDTH;
      gdouble x = i % PHOTO_WIDTH - x0, y = row - y0;
      gdouble strength = n < N_WAVES ? sqrt (length) *
              sin (2 * G_PI * (x * cos (angle) + y * sin (angle)) / length)
                                     : 40 * (hypot (x, y) < length / 3);

      for (gint c = 0; c < 3; c++)
        light[3 * i + c] += strength * colour[c];
    }
  }
  for (gsize i = 0; i < 3 * n_pixels; i++) {
    gdouble value = 128 + light[i] + g_rand_double_range (rand, -1, 1);

    bytes[i] = (guint8) CLAMP (value, 0, 255);
  }
  return gst_buffer_new_wrapped (bytes, 3 * n_pixels);
}

static gdouble
round_trip_error (const gchar *element, const gchar *format, GstBuffer *photo)
{
  g_autoptr (GstCaps) caps = test_caps ("RGB %dx%d", PHOTO_WIDTH, PHOTO_HEIGHT);
  g_autoptr (GstHarness) harness = test_harness_new (
      "%s ! video/x-raw,format=%s ! %s", element, format, element);

  gst_harness_set_sink_caps (harness, gst_caps_ref (caps));

  g_autoptr (GstBuffer) output =
      test_process (harness, caps, gst_buffer_ref (photo));
  g_autoptr (RefFrame) before = test_read_frame (caps, photo);
  g_autoptr (RefFrame) after = test_read_frame (caps, output);
  gdouble sum = 0;

  for (gint c = 0; c < 3; c++) {
    for (gint i = 0; i < PHOTO_WIDTH * PHOTO_HEIGHT; i++) {
      sum += pow ((gdouble) before->planes[c].samples[i] -
              (gdouble) after->planes[c].samples[i],
          2);
    }
  }
  return sqrt (sum / (3 * PHOTO_WIDTH * PHOTO_HEIGHT));
}

GST_START_TEST (test_round_trip)
{
  static const gchar *const formats[] = {
    "I420,colorimetry=bt601,chroma-site=jpeg",
    "NV12,colorimetry=bt709,chroma-site=mpeg2", "Y444,colorimetry=bt601"
  };
  g_autoptr (GstBuffer) photo = paint_photo ();

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    gdouble ours = round_trip_error ("clconvert", formats[i], photo);
    gdouble stock = round_trip_error ("videoconvert", formats[i], photo);

    GST_INFO ("%s: RMS error %.3f; videoconvert %.3f", formats[i], ours, stock);
    fail_unless (ours > 0 && ours <= stock,
        "%s: RMS error %g, videoconvert's %g", formats[i], ours, stock);
  }
}
GST_END_TEST;

#define XOR "clbitwise operation=xor scalar=1,2,4"
#define TO_RGBA "clconvert ! " RAW "format=RGBA"

static const struct {
  const gchar *in, *launch;
  guint launches;
} chains[] = {
  { "NV12 83x21",
      XOR " ! " TO_RGBA " ! clthreshold threshold=99 mode=to-zero ! " XOR, 1 },
  { "RGBA 64x9", XOR " ! clconvert ! " RAW "format=xBGR ! " XOR, 1 },
  { "RGB 64x9", "clconvert ! " RAW "format=I420 ! " XOR, 1 },
  { "RGB 37x9",
      "clconvert gain=0.01 ! " TENSOR
      "types=float32,layout=nchw ! clactivation function=square ! clconvert "
      "gains=9,20,40 ! " TENSOR "types=uint8 ! " XOR,
      1 },
  { "float32 3:37:9:1",
      "clfloor ! clconvert gain=20 ! " TENSOR "types=int16 ! clconvert ! " RAW
      "format=RGB ! " XOR,
      1 },
  /* Scaling carries only the steps after it, and no kernel carries another. */
  { "RGB 37x9", XOR " ! clconvert ! " RAW "width=50,height=20 ! " XOR, 2 },
  { "RGB 37x9", "clconvert ! " RAW "format=I420 ! " TO_RGBA " ! " XOR, 2 },
  { "RGB 37x9",
      TO_RGBA " ! " XOR " ! " XOR " ! " XOR " ! " XOR " ! " XOR " ! " XOR, 2 },
};

/* On a GPU, steps on bytes that no conversion carries also fill a table once,
 * so this counts the launches of the second frame. */
static RefFrame *
run_chain (guint index, gboolean fused, guint64 *launches)
{
  g_setenv ("GST_CL_FUSION", fused ? "1" : "0", TRUE);

  g_autoptr (GstHarness) harness = harness_to (chains[index].launch, NULL);
  gst_buffer_unref (process_random (harness, chains[index].in, 1));

  guint64 before = test_stat (harness->element, "launches");
  g_autoptr (GstBuffer) second = process_random (harness, chains[index].in, 2);
  RefFrame *frame = test_read_output (harness, second);

  *launches = test_stat (harness->element, "launches") - before;
  return frame;
}

GST_START_TEST (test_fusion)
{
  guint index = __i__ % G_N_ELEMENTS (chains);
  guint64 fused_launches, launches;

  test_set_mode (__i__ / G_N_ELEMENTS (chains));

  g_autoptr (RefFrame) apart = run_chain (index, FALSE, &launches);
  g_autoptr (RefFrame) fused = run_chain (index, TRUE, &fused_launches);
  test_assert_frames_match (fused, apart, TEST_SAME_BITS, chains[index].launch);
  fail_unless_equals_uint64 (fused_launches, chains[index].launches);
  fail_unless (launches > fused_launches);
}
GST_END_TEST;

/* A frame keeps the gain that it passed with, also when it is computed later.
 * The second element offers to fuse, and then forwards the frame. */
GST_START_TEST (test_deferred_frames_keep_their_gain)
{
  static const guint8 pixel[] = { 1, 2, 3, 0 };
  g_autoptr (GstHarness) harness = harness_to (
      "clconvert name=convert ! " RAW "format=RGBA ! clconvert", NULL);
  g_autoptr (GstCaps) caps = test_caps ("RGB 1x1");
  GstBuffer *outputs[4];

  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    gst_child_proxy_set (
        GST_CHILD_PROXY (harness->element), "convert::gain", (gdouble) i, NULL);
    outputs[i] = test_process (harness, caps, test_buffer_of (pixel));
  }
  fail_unless_equals_uint64 (test_stat (harness->element, "launches"), 0);
  g_clear_pointer (&harness, test_harness_free);

  for (guint i = 0; i < G_N_ELEMENTS (outputs); i++) {
    const guint8 expected[] = { i, 2 * i, 3 * i, 255 };

    fail_unless_equals_int (
        gst_buffer_memcmp (outputs[i], 0, expected, sizeof expected), 0);
    gst_buffer_unref (outputs[i]);
  }
}
GST_END_TEST;

static Suite *
convert_element_suite (void)
{
  Suite *suite = suite_create ("convert-element");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_known_values, 0, G_N_ELEMENTS (known));
  tcase_add_loop_test (tcase, test_fixation, 0, G_N_ELEMENTS (choices));
  tcase_add_test (tcase, test_forwards_until_a_gain_is_set);
  tcase_add_loop_test (tcase, test_reference_white, 0, 2);
  tcase_add_loop_test (
      tcase, test_portable_path_gives_same_bytes, 0, test_is_long () ? 4 : 2);
  tcase_add_test (tcase, test_mixed_interlacing);
  tcase_add_loop_test (tcase, test_faults, 0, G_N_ELEMENTS (faults));
  tcase_add_test (tcase, test_round_trip);
  /* Every chain natively, and the first few like a GPU. */
  test_add_some (tcase, test_fusion, G_N_ELEMENTS (chains) + 4, 3);
  tcase_add_test (tcase, test_deferred_frames_keep_their_gain);
  return suite;
}

GST_CHECK_MAIN (convert_element)
