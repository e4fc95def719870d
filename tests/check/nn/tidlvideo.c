/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cltidl's pre-processing, seen through a network that passes its input on. */
#include <support/tidlrig.h>

static GstHarness *
start (const TidlFolder *folder, RefTidlTensor input, const gchar *preprocess,
    const gchar *settings)
{
  g_autoptr (TidlModel) model = tidl_model_new (1, 1, input);
  g_autofree gchar *config = NULL;
  GstHarness *harness;

  tidl_model_finish (model, model->net.tensors);
  config = tidl_folder_write_model (folder, model, settings);
  harness = test_harness_new (
      "cltidl config=\"%s\" preprocess=%s", config, preprocess);
  gst_harness_set_sink_caps_str (harness, "other/tensors");
  return harness;
}

static const struct {
  const gchar *property, *settings;
  RefTidlTensor input;
  RefRecipe recipe;
} recipes[] = {
  { "auto", "", { 3, 20, 37 }, { 8, 256, "BGR" } },
  { "auto", "preProcType = 1", { 3, 21, 18, TRUE },
      { 8, 256, "BGR", { 104, 117, 123 } } },
  { "type-2", "", { 3, 13, 35, TRUE }, { 7, 0, "RGB", { 128, 128, 128 } } },
  { "type-3", "", { 3, 27, 28 }, { 8, 32, "RGB" } },
  { "auto", "preProcType = 4", { 3, 24, 33 }, { 8, 0, "BGR" } },
  { "gray", "", { 3, 5, 9 }, { 8, 0, "YYY" } },
  { "auto", "", { 1, 12, 20 }, { 8, 0, "Y" } },
  { "auto", "", { 2, 28, 28 }, { 8, 0, "YY" } },
  /* The configured type holds wherever TI defines it. */
  { "auto", "", { 3, 32, 32 }, { 8, 256, "BGR" } },
  { "auto", "preProcType = 1", { 3, 32, 32, TRUE },
      { 8, 256, "BGR", { 104, 117, 123 } } },
  { "auto", "preProcType = 4", { 3, 32, 32 }, { 8, 0, "BGR" } },
  { "auto", "preProcType = 2", { 3, 5, 299, TRUE },
      { 7, 0, "RGB", { 128, 128, 128 } } },
  { "auto", "preProcType = 3", { 3, 6, 33 }, { 8, 0, "RGB" } },
  { "auto", "", { 3, 6, 257 }, { 8, 0, "BGR" } },
};

/* The convert operation interpolates chroma, and the reference repeats it. They
 * agree on random shades of one tint. */
static GstBuffer *
make_tinted_frame (const GstVideoInfo *info, GRand *random)
{
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, info->size, NULL);
  const gint depth = (gint) info->finfo->depth[0];
  GstVideoFrame frame;

  gst_buffer_memset (buffer, 0, G_MAXUINT8, info->size);
  fail_unless (gst_video_frame_map (&frame, info, buffer, GST_MAP_WRITE));
  for (gint c = 0; c < 3; c++) {
    /* GStreamer's table puts P010's V one byte after its U, not one sample. */
    guint8 *first = GST_VIDEO_FRAME_COMP_DATA (&frame, c) +
        (depth > 8 ? info->finfo->poffset[c] % 2 : 0);

    for (gint y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT (&frame, c); y++) {
      for (gint x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH (&frame, c); x++) {
        guint8 *sample = first +
            (gssize) y * GST_VIDEO_FRAME_COMP_STRIDE (&frame, c) +
            (gssize) x * GST_VIDEO_FRAME_COMP_PSTRIDE (&frame, c);
        gint value = c == 0 ? g_rand_int_range (random, 60, 190) : 80 + 32 * c;

        if (depth > 8)
          GST_WRITE_UINT16_LE (sample, value << 8);
        else
          *sample = value;
      }
    }
  }
  gst_video_frame_unmap (&frame);
  return buffer;
}

/* Each frame has new caps. */
GST_START_TEST (test_preprocessing)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_RGB,
    GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_GBRA, GST_VIDEO_FORMAT_GRAY8,
    GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_NV21, GST_VIDEO_FORMAT_UYVY,
    GST_VIDEO_FORMAT_AYUV, GST_VIDEO_FORMAT_GRAY16_BE,
    GST_VIDEO_FORMAT_P010_10LE };
  static const RefTidlPair sizes[] = { { 1, 1 }, { 66, 48 }, { 301, 263 },
    { 131, 9 }, { 10, 7 } };
  static const gchar *const colorimetries[] = { "bt601", "bt709", "1:4:0:0" };
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  RefTidlTensor input = recipes[__i__].input;
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autoptr (GstHarness) harness =
      start (folder, input, recipes[__i__].property, recipes[__i__].settings);

  /* Each format and size of the convert operation is a program of its own. */
  const guint stride = test_is_long () || recipes[__i__].recipe.square ? 1 : 5;

  for (guint i = __i__ % stride; i < G_N_ELEMENTS (formats); i += stride) {
    RefTidlPair size = sizes[(i / stride + __i__) % G_N_ELEMENTS (sizes)];
    GstVideoInfo info;

    gst_video_info_set_format (&info, formats[i], size.x, size.y);
    if (GST_VIDEO_INFO_IS_YUV (&info))
      gst_video_colorimetry_from_string (
          &info.colorimetry, colorimetries[(i + __i__) % 3]);

    g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
    GstBuffer *frame =
        GST_VIDEO_INFO_IS_YUV (&info) && !recipes[__i__].recipe.square
        ? make_tinted_frame (&info, random)
        : test_random_buffer (
              caps, random, g_rand_int_range (random, 0, TEST_N_PLACEMENTS));
    g_autoptr (RefPicture) picture = tidl_read_picture (&info, frame);
    g_autoptr (GBytes) expected = ref_picture_preprocess (
        picture, &recipes[__i__].recipe, input.width, input.height);
    g_autoptr (GstBuffer) output = test_process (harness, caps, frame);
    g_autoptr (GBytes) actual = tidl_read_bytes (output);
    const guint8 *got = g_bytes_get_data (actual, NULL);
    const guint8 *wanted = g_bytes_get_data (expected, NULL);

    fail_unless_equals_int (
        g_bytes_get_size (actual), g_bytes_get_size (expected));
    for (gsize j = 0; j < g_bytes_get_size (actual); j++) {
      gint difference = input.is_signed ? (gint8) got[j] - (gint8) wanted[j]
                                        : got[j] - wanted[j];

      if (ABS (difference) > 1)
        fail ("%s %dx%d: byte %" G_GSIZE_FORMAT " is off by %d",
            info.finfo->name, size.x, size.y, j, difference);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_video_that_cannot_feed_the_network)
{
  static const struct {
    RefTidlTensor input;
    const gchar *reason;
  } cases[] = { { { 4, 8, 8 }, "Give it a tensor" }, { { 1, 8, 8 }, "to gray" },
    { { 3, 8, 33 }, "crops from 32x32" } };
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autoptr (GstHarness) harness =
      start (folder, cases[__i__].input, "type-3", "");
  g_autofree gchar *error = NULL;

  gst_harness_set_src_caps (harness, test_caps ("RGB 8x8"));
  error = test_pop_error (harness->element);
  test_assert_contains (error, cases[__i__].reason);
}
GST_END_TEST;

static Suite *
tidlvideo_suite (void)
{
  Suite *suite = suite_create ("tidlvideo");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tests, test_preprocessing, 0, G_N_ELEMENTS (recipes));
  tcase_add_loop_test (tests, test_video_that_cannot_feed_the_network, 0, 3);
  return suite;
}

GST_CHECK_MAIN (tidlvideo);
