/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "sweep.h"

#include <gst/video/video.h>

static const struct {
  SweepStreams stream;
  const gchar *name;
  const gchar *fields;
} formats[] = {
  { SWEEP_GREY, "GRAY8" },
  { SWEEP_GREY, "GRAY16_BE" },
  { SWEEP_COLOUR, "RGB" },
  { SWEEP_COLOUR, "xBGR" },
  { SWEEP_COLOUR, "I420" },
  { SWEEP_COLOUR, "NV21" },
  { SWEEP_COLOUR, "UYVY" },
  { SWEEP_COLOUR, "P010_10LE" },
  { SWEEP_ALPHA, "BGRA" },
  { SWEEP_ALPHA, "A420" },
  { SWEEP_ALPHA, "RGBA64_LE" },
  { SWEEP_BAYER, "bayer:grbg" },
  { SWEEP_BAYER, "bayer:rggb12le" },
  { SWEEP_SMALL_INTEGERS, "uint8", "" },
  { SWEEP_SMALL_INTEGERS, "int8", "" },
  { SWEEP_SMALL_INTEGERS, "uint16", "" },
  { SWEEP_SMALL_INTEGERS, "int16", "" },
  { SWEEP_LARGE_INTEGERS, "uint32", "" },
  { SWEEP_LARGE_INTEGERS, "int32", "" },
  { SWEEP_LARGE_INTEGERS, "uint64", "" },
  { SWEEP_LARGE_INTEGERS, "int64", "" },
  { SWEEP_FLOATS, "float16", "" },
  { SWEEP_FLOATS, "float32", "" },
  { SWEEP_QUANTIZED, "uint8", ",scale=0.0703125,zero-point=100" },
  { SWEEP_QUANTIZED, "int8", ",scale=0.046875,zero-point=-7" },
  { SWEEP_QUANTIZED, "int16", ",scale=0.000244140625" },
};

/* Each type of sample costs a build, so in the short form an element takes one
 * format in this many. Its rows take the same ones, and share the builds. */
#define NATIVE_FORMAT_STEP 2
#define FORCED_FORMAT_STEP 5
#define DEEP_FORMAT_STEP 3

/* Below, around and well past a vector and a work-group. */
static const gint sizes[][2] = { { 1, 1 }, { 2, 3 }, { 5, 2 }, { 33, 7 },
  { 64, 16 }, { 271, 37 } };

/* A hash of the first word of @launch. */
static guint
hash_element (const gchar *launch)
{
  g_autofree gchar *name = g_strndup (launch, strcspn (launch, " "));

  return g_str_hash (name);
}

gboolean
sweep_takes_format (const gchar *launch, const gchar *name)
{
  const GstVideoFormatInfo *info =
      gst_video_format_get_info (gst_video_format_from_string (name));
  guint packing = info->depth[0] / 2 + 2 * (info->shift[0] > 0) +
      GST_VIDEO_FORMAT_INFO_IS_LE (info);

  return test_is_long () || info->depth[0] == 8 ||
      (packing + hash_element (launch)) % DEEP_FORMAT_STEP == 0;
}

void
sweep_check_buffer (
    GstHarness *harness, const SweepRow *row, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  g_autoptr (GstBuffer) output = test_process (harness, caps, buffer);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  g_autoptr (RefFrame) expected = ref_frame_copy (in);
  g_autofree gchar *text = gst_caps_to_string (caps);
  g_autofree gchar *what = g_strdup_printf ("%s on %s", row->launch, text);

  expected->type.scale = actual->type.scale;
  expected->type.zero_point = actual->type.zero_point;
  row->reference (in, expected, row->params);
  test_assert_frames_match (actual, expected, row->tolerance, what);
}

void
sweep_check (GstHarness *harness, const SweepRow *row, GstCaps *caps,
    GRand *rand, TestPlacement placement)
{
  sweep_check_buffer (
      harness, row, caps, test_random_buffer (caps, rand, placement));
  gst_caps_unref (caps);
}

static void
sweep_video (
    GstHarness *harness, const SweepRow *row, const gchar *name, GRand *rand)
{
  guint first = g_rand_int_range (rand, 0, TEST_N_PLACEMENTS);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    sweep_check (harness, row,
        test_caps ("%s %dx%d", name, sizes[i][0], sizes[i][1]), rand,
        (first + i) % TEST_N_PLACEMENTS);
  }
}

static void
sweep_template (GstHarness *harness, const SweepRow *row, GRand *rand)
{
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (harness->element, "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad);
  const GValue *names =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");

  fail_unless (gst_value_list_get_size (names) > 0);
  for (guint i = 0; i < gst_value_list_get_size (names); i++) {
    const gchar *name =
        g_value_get_string (gst_value_list_get_value (names, i));

    if (sweep_takes_format (row->launch, name))
      sweep_video (harness, row, name, rand);
  }
}

/* Large enough for a CPU to work through a table. */
static void
sweep_every_value (GstHarness *harness, const SweepRow *row, const gchar *name,
    const gchar *fields)
{
  gboolean wide = g_str_has_suffix (name, "16");
  guint count = wide ? 65536 : 256;

  if (!wide && !g_str_has_suffix (name, "8"))
    return;

  g_autoptr (GstCaps) caps = test_caps (
      "%s 1:%u:%d:1 layout=nhwc%s", name, count, wide ? 1 : 16, fields);
  gsize size = wide ? 2 * count : 16 * count;
  guint8 *bytes = g_malloc (size);
  for (gsize i = 0; i < size; i++)
    bytes[i] = (guint8) (wide ? i / 2 >> i % 2 * 8 : i);
  sweep_check_buffer (harness, row, caps, gst_buffer_new_wrapped (bytes, size));
}

static void
sweep_tensor (GstHarness *harness, const SweepRow *row, const gchar *name,
    const gchar *fields, GRand *rand)
{
  static const gchar *const shapes[] = { "3:1:1:1 layout=nhwc",
    "3:37:5:2 layout=nhwc", "21:9:3:2 layout=nchw", "3:150:40:1 layout=nhwc" };

  for (guint i = 0; i < G_N_ELEMENTS (shapes); i++) {
    sweep_check (harness, row, test_caps ("%s %s%s", name, shapes[i], fields),
        rand, i == 1 ? TEST_UNALIGNED : TEST_TIGHT);
  }
  if (row->streams & SWEEP_EVERY_VALUE)
    sweep_every_value (harness, row, name, fields);
}

void
sweep_run (const SweepRow *row, TestMode mode)
{
  guint seed = g_str_hash (row->launch) + mode;
  guint chosen[G_N_ELEMENTS (formats)], n_chosen = 0;
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  SweepStreams streams = row->streams;

  test_set_mode (mode);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row->launch);

  if (streams & SWEEP_EVERY_FORMAT) {
    streams |= SWEEP_VIDEO;
    if (mode == TEST_MODE_NATIVE)
      sweep_template (harness, row, rand);
  }
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (streams & formats[i].stream)
      chosen[n_chosen++] = i;
  }

  guint step = test_is_long ()
      ? 1
      : MIN (mode == TEST_MODE_NATIVE ? NATIVE_FORMAT_STEP : FORCED_FORMAT_STEP,
            n_chosen);
  fail_unless (step > 0);
  for (guint n = (hash_element (row->launch) + mode) % step; n < n_chosen;
       n += step) {
    guint i = chosen[n];

    if (formats[i].fields)
      sweep_tensor (harness, row, formats[i].name, formats[i].fields, rand);
    else
      sweep_video (harness, row, formats[i].name, rand);
  }
}
