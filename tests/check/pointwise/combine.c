/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples that clsubtract, clconcat and clbitwise make of several inputs.
 */
#include <gst/video/video.h>
#include <reference/combine.h>
#include <support/sweep.h>

#define MAX_INPUTS 6
#define Q8 "scale=0.25,zero-point=100"
#define QS8 "scale=0.5,zero-point=-7"
#define Q16 "scale=0.015625"

typedef struct {
  GstHarness *pads[MAX_INPUTS];
  guint n_inputs;
  GRand *rand;
  gboolean is_concat;
  const gchar *setting;
} Rig;

static Rig
rig_new (const gchar *launch, guint n_inputs)
{
  Rig rig = { { test_harness_new ("%s", launch) }, n_inputs,
    g_rand_new_with_seed (g_str_hash (launch)),
    g_str_has_prefix (launch, "clconcat"), strchr (launch, '=') + 1 };

  for (guint i = 1; i < n_inputs; i++)
    rig.pads[i] =
        gst_harness_new_with_element (rig.pads[0]->element, "sink_%u", NULL);
  return rig;
}

static void
rig_clear (Rig *rig)
{
  for (guint i = 0; i < rig->n_inputs; i++)
    test_harness_free (rig->pads[i]);
  g_rand_free (rig->rand);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Rig, rig_clear)

/* Compares one output with the reference. A | separates the inputs' caps. */
static void G_GNUC_PRINTF (2, 3) check (Rig *rig, const gchar *format, ...)
{
  RefFrame *inputs[MAX_INPUTS] = { NULL };
  g_autoptr (GstBuffer) output = NULL;
  va_list args;

  va_start (args, format);
  g_autofree gchar *text = g_strdup_vprintf (format, args);
  va_end (args);

  g_auto (GStrv) streams = g_strsplit (text, "|", -1);
  for (guint i = rig->n_inputs; i-- > 0;) {
    g_autoptr (GstCaps) caps = test_caps ("%s", streams[i]);
    GstBuffer *buffer = test_random_buffer (
        caps, rig->rand, g_rand_int_range (rig->rand, 0, TEST_N_PLACEMENTS));

    inputs[i] = test_read_frame (caps, buffer);
    if (i > 0)
      fail_unless (test_push (rig->pads[i], caps, buffer) == GST_FLOW_OK);
    else
      output = test_process (rig->pads[0], caps, buffer);
  }

  g_autoptr (RefFrame) actual = test_read_output (rig->pads[0], output);
  g_autoptr (RefFrame) expected = ref_frame_copy (actual);
  fail_unless (rig->is_concat
          ? ref_concat (inputs, (int) rig->n_inputs, rig->setting, expected)
          : ref_combine (inputs[0], inputs[1], rig->setting, expected),
      "wrong shape for %s", text);
  gboolean is_arithmetic = !rig->is_concat && strlen (rig->setting) > 3;
  test_assert_frames_match (
      actual, expected, is_arithmetic ? TEST_SAME_VALUE : TEST_SAME_BITS, text);
  for (guint i = 0; i < rig->n_inputs; i++)
    ref_frame_free (inputs[i]);
}

static GPtrArray *
video_formats (Rig *rig, TestMode mode)
{
  static const gchar *const few[] = { "GRAY8", "RGB", "xBGR", "AYUV", "v308",
    "A420", "NV21", "UYVY", "P010_10LE", "bayer:grbg" };
  GPtrArray *names = g_ptr_array_new ();
  g_autoptr (GstPad) pad =
      gst_element_get_static_pad (rig->pads[0]->element, "sink");
  g_autoptr (GstCaps) caps = gst_pad_get_pad_template_caps (pad);
  const GValue *all =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");

  for (guint i = 0; i < G_N_ELEMENTS (few); i++)
    g_ptr_array_add (names, (gpointer) few[i]);
  for (guint i = 0;
       mode == TEST_MODE_NATIVE && i < gst_value_list_get_size (all); i++) {
    const gchar *name = g_value_get_string (gst_value_list_get_value (all, i));

    if (rig->is_concat || sweep_takes_format (rig->setting, name))
      g_ptr_array_add (names, (gpointer) g_intern_string (name));
  }
  return names;
}

static const gchar *const types[] = { "uint8", "int8", "uint16", "int16",
  "uint32", "int32", "uint64", "int64", "float16", "float32" };

/* Each type costs a build for each setting, so in the short form a setting
 * takes every third type, from its @turn on. */
static void
sweep_pairs (
    const gchar *launch, TestMode mode, gboolean every_format, guint turn)
{
  static const gchar *const sizes[] = { "1x1", "5x3", "67x7", "256x40" };
  static const gchar *const shapes[][2] = { { "3:37:5:2", "3:37:5:2" },
    { "3:37:5:2", "3:1:1:1" }, { "1:37:1:2", "35:1:5:1" },
    { "1:1:1:1", "1:70:500:1" } };
  g_auto (Rig) rig = rig_new (launch, 2);
  g_autoptr (GPtrArray) names =
      video_formats (&rig, every_format ? mode : TEST_MODE_PORTABLE);

  for (guint f = 0; f < names->len; f++) {
    const gchar *name = names->pdata[f];

    for (guint s = 0; s < G_N_ELEMENTS (sizes); s++)
      check (&rig, "%s %s|%s %s", name, sizes[s], name, sizes[s]);
  }
  for (guint t = 0; t < G_N_ELEMENTS (types); t++) {
    if (!test_is_long () && (t + mode) % 3 != turn % 3)
      continue;
    for (guint s = 0; s < G_N_ELEMENTS (shapes); s++)
      check (
          &rig, "%s %s|%s %s", types[t], shapes[s][0], types[t], shapes[s][1]);
  }
}

GST_START_TEST (test_subtract)
{
  test_set_mode (__i__);
  sweep_pairs ("clsubtract mode=saturate", __i__, TRUE, 0);
  sweep_pairs ("clsubtract mode=wrap", __i__, test_is_long (), 1);
  sweep_pairs ("clsubtract mode=absolute", __i__, test_is_long (), 2);
}
GST_END_TEST;

GST_START_TEST (test_bitwise)
{
  test_set_mode (__i__);
  sweep_pairs ("clbitwise operation=and", __i__, FALSE, 0);
  sweep_pairs ("clbitwise operation=or", __i__, FALSE, 1);
  sweep_pairs ("clbitwise operation=xor", __i__, FALSE, 2);
  sweep_pairs ("clbitwise operation=not", __i__, FALSE, 3);
}
GST_END_TEST;

static void
assert_output_has (Rig *rig, const gchar *words)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->pads[0]->sinkpad);
  g_autofree gchar *text = gst_caps_to_string (caps);

  test_assert_contains (text, words);
}

GST_START_TEST (test_mixed_types)
{
  test_set_mode (__i__);
  g_auto (Rig) rig = rig_new ("clsubtract mode=saturate", 2);

  check (&rig, "uint8 99:3:1:1|int16 99:3:1:1");
  assert_output_has (&rig, ")int16");
  check (&rig, "uint8 99:3:1:1 " Q8 "|int16 99:1:1:1 " Q16);
  assert_output_has (&rig, "uint8|0.25|100");
  check (&rig, "int8 99:3:1:1 " QS8 "|uint8 99:3:1:1 " Q8);

  g_auto (Rig) widening = rig_new ("clsubtract mode=saturate", 2);
  gst_harness_set_sink_caps (widening.pads[0], test_caps ("int16 99:3:1:1"));
  check (&widening, "uint8 99:3:1:1|uint8 99:3:1:1");
  assert_output_has (&widening, ")int16");
}
GST_END_TEST;

static const struct {
  const gchar *launch;
  const gchar *type;
  guint8 operands[2];
  guint8 result;
} overflows[] = {
  { "clsubtract mode=saturate", "uint8", { 3, 4 }, 0 },
  { "clsubtract mode=wrap", "uint8", { 3, 4 }, 255 },
  { "clsubtract mode=absolute", "uint8", { 3, 4 }, 1 },
  { "clsubtract mode=saturate", "int8", { 0, 0x80 }, 127 },
  { "clsubtract mode=absolute", "int8", { 0x80, 0 }, 127 },
};

GST_START_TEST (test_overflow)
{
  g_auto (Rig) rig = rig_new (overflows[__i__].launch, 2);
  g_autoptr (GstCaps) caps = test_caps ("%s 1:1:1:1", overflows[__i__].type);
  const guint8 *operands = overflows[__i__].operands;

  test_push (rig.pads[1], caps, gst_buffer_new_memdup (operands + 1, 1));
  g_autoptr (GstBuffer) output =
      test_process (rig.pads[0], caps, gst_buffer_new_memdup (operands, 1));
  gst_check_buffer_data (output, &overflows[__i__].result, 1);
}
GST_END_TEST;

GST_START_TEST (test_bitwise_alone_fuses)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("videotestsrc num-buffers=10 ! "
                         "video/x-raw,format=GRAY8 ! clbitwise scalar=15 ! "
                         "clbitwise operation=not ! fakesink");
  g_autofree gchar *error = test_pipeline_run (pipeline);

  fail_if (error != NULL, "%s", error);
  fail_unless_equals_uint64 (test_stat (pipeline, "launches") / 10, 1);
}
GST_END_TEST;

GST_START_TEST (test_concat_video)
{
  test_set_mode (__i__);
  g_auto (Rig) across = rig_new ("clconcat axis=width", 3);
  g_auto (Rig) down = rig_new ("clconcat axis=height", 2);
  g_autoptr (GPtrArray) names = video_formats (&across, __i__);

  for (guint f = 0; f < names->len; f++) {
    const gchar *name = names->pdata[f];

    check (&across, "%s 4x5|%s 132x5|%s 71x5", name, name, name);
    check (&down, "%s 67x4|%s 67x3", name, name);
  }
  for (guint width = 1; width <= 67; width++)
    check (&across, "GRAY8 %ux3|GRAY8 101x3|GRAY8 %ux3", width, 68 - width);
  check (&down, "GRAY8 512x300|GRAY8 512x1");
  /* The middle part is large enough for a CPU to bypass its cache. */
  if (__i__ == TEST_MODE_NATIVE)
    check (&across, "GRAY8 3x1600|GRAY8 4001x1600|GRAY8 5x1600");
  check (&down, "I420 8x400|I420 8x400");
  assert_output_has (&down, "bt601");

  guint64 before = test_stat (across.pads[0]->element, "launches");
  check (&across, "A420 8x2|A420 8x2|A420 8x2");
  fail_unless_equals_uint64 (
      test_stat (across.pads[0]->element, "launches"), before + 1);

  g_auto (Rig) many = rig_new ("clconcat axis=width", 6);
  check (&many, "I420 2x3|I420 4x3|I420 6x3|I420 8x3|I420 50x3|I420 7x3");
}
GST_END_TEST;

GST_START_TEST (test_concat_tensors)
{
  static const gchar *const rows[][3] = {
    { "clconcat axis=width", "5:9:4:2 layout=nhwc", "9:4:5:2 layout=nchw" },
    { "clconcat axis=height", "5:7:9:2 layout=nhwc", "7:9:5:2 layout=nchw" },
    { "clconcat axis=depth", "9:7:4:2 layout=nhwc", "7:4:9:2 layout=nchw" },
    { "clconcat axis=batch", "5:7:4:9 layout=nhwc", "7:4:5:9 layout=nchw" },
  };

  test_set_mode (__i__);
  for (guint r = 0; r < G_N_ELEMENTS (rows); r++) {
    g_auto (Rig) rig = rig_new (rows[r][0], 2);

    for (guint t = 0; t < G_N_ELEMENTS (types); t++) {
      check (&rig, "%s 5:7:4:2|%s %s", types[t], types[t], rows[r][1]);
      check (
          &rig, "%s 7:4:5:2 layout=nchw|%s %s", types[t], types[t], rows[r][2]);
    }
    check (&rig, "int8 5:7:4:2 " QS8 "|uint8 %s," Q8, rows[r][1]);
    assert_output_has (&rig, ")int8|0.5|-7");
  }
}
GST_END_TEST;

GST_START_TEST (test_regions_move)
{
  g_auto (Rig) rig = rig_new ("clconcat axis=width", 2);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 16x8");

  for (gint i = 1; i >= 0; i--) {
    GstBuffer *buffer = test_random_buffer (caps, rig.rand, TEST_TIGHT);

    gst_buffer_add_video_region_of_interest_meta (buffer, "face", 3, 2, 4, 5)
        ->id = i;
    fail_unless_equals_int (test_push (rig.pads[i], caps, buffer), GST_FLOW_OK);
  }

  g_autoptr (GstBuffer) output = gst_harness_pull (rig.pads[0]);
  for (gint i = 0; i < 2; i++) {
    GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (output, i);

    fail_unless (region && region->x == 3 + 16U * i && region->w == 4);
  }
}
GST_END_TEST;

static const gchar *const misfits[][4] = {
  { "clsubtract mode=wrap", "I420 8x8", "I420 8x6", "I420 8x6|I420 8x8" },
  { "clsubtract mode=wrap", "RGB 8x8", "BGR 8x8", "BGR 8x8|RGB 8x8" },
  { "clsubtract mode=wrap", "int8 4:1:1:1", "int8 3:1:1:1", "3 and 4" },
  { "clsubtract mode=wrap", "int8 4:1:1:1", "float32 4:1:1:1", "one type" },
  { "clbitwise operation=or", "int8 4:1:1:1", "int16 4:1:1:1", "same type" },
  { "clconcat axis=width", "GRAY8 8x8", "GRAY8 8x6", "height|6 and 8" },
  { "clconcat axis=width", "I420 7x8", "I420 8x8", "seam|7|multiple of 2" },
  { "clconcat axis=depth", "RGB 8x8", "RGB 8x8", "no depth axis" },
};

GST_START_TEST (test_misfit)
{
  const gchar *const *row = misfits[__i__];
  g_auto (Rig) rig = rig_new (row[0], 2);

  for (gint i = 1; i >= 0; i--) {
    g_autoptr (GstCaps) caps = test_caps ("%s", row[1 + i]);
    GstBuffer *buffer = test_random_buffer (caps, rig.rand, TEST_TIGHT);

    fail_unless_equals_int (test_push (rig.pads[i], caps, buffer),
        i ? GST_FLOW_OK : GST_FLOW_ERROR);
  }

  g_autofree gchar *error = test_pop_error (rig.pads[0]->element);
  test_assert_contains (error, "sink_1");
  test_assert_contains (error, row[3]);
}
GST_END_TEST;

static Suite *
combine_suite (void)
{
  Suite *suite = suite_create ("combine");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_in_two_modes (tcase, test_subtract, TEST_MODE_LIKE_A_GPU);
  test_add_in_two_modes (tcase, test_bitwise, TEST_MODE_PORTABLE);
  test_add_in_two_modes (tcase, test_mixed_types, TEST_MODE_LIKE_A_GPU);
  test_add_in_all_modes (tcase, test_concat_video);
  test_add_in_all_modes (tcase, test_concat_tensors);
  tcase_add_loop_test (tcase, test_overflow, 0, G_N_ELEMENTS (overflows));
  tcase_add_test (tcase, test_bitwise_alone_fuses);
  tcase_add_test (tcase, test_regions_move);
  tcase_add_loop_test (tcase, test_misfit, 0, G_N_ELEMENTS (misfits));
  return suite;
}

GST_CHECK_MAIN (combine)
