/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clremap against its reference. tests/compare has it against OpenCV. */
#include <gst/cl/cl.h>
#include <math.h>
#include <reference/remap.h>
#include <support/programs.h>
#include <support/rig.h>

#define CAMERA "camera=70,72,40.5,18.25 "
#define CAMERA_NUMBERS .camera = { 70, 72, 40.5, 18.25 }
#define SHIFT "homography=1,0,5,0,1,-3,0,0,1"

typedef enum {
  BROWN,
  PINHOLE,
  FISHEYE,
  HOMOGRAPHY,
  MAP,
  N_MODELS,
} Model;

static const struct {
  const gchar *settings;
  RefRemap numbers;
} models[N_MODELS] = {
  { CAMERA "distortion=0.2,-0.1,0.01,-0.02,0.05",
      { CAMERA_NUMBERS, .distortion = { 0.2, -0.1, 0.01, -0.02, 0.05 } } },
  { CAMERA "distortion=.3,.1,.01,.02,.05,.2,.03,.01,.01,-.02,.03,.01,.05,-.1",
      { CAMERA_NUMBERS,
          .distortion = { .3, .1, .01, .02, .05, .2, .03, .01, .01, -.02, .03,
              .01, .05, -.1 } } },
  { "lens=fisheye camera=25,24,40.5,18.25 distortion=0.3,0.05,-0.02,0.01",
      { .camera = { 25, 24, 40.5, 18.25 },
          .distortion = { 0.3, 0.05, -0.02, 0.01 },
          .is_fisheye = true } },
  /* Each of these matrices is a multiple of the other's inverse. */
  { "homography=\"1 0.25 3 / -0.25 1 2 / 0.002 0 1\"",
      { .matrix = { 1, -0.25, -2.5, 0.254, 0.994, -2.75, -0.002, 0.0005,
            1.0625 } } },
  { "" },
};

static const gchar *const methods[] = { NULL, "nearest", "bilinear", NULL,
  "bicubic" };

typedef struct {
  /* The caps, around the size. */
  const gchar *before, *after;
  Model model;
  gint taps;
  TestMode mode;
  /* The real numbers of the border colour 0x80ff0000. */
  gdouble border[4];
} Row;

#define RGB_RED \
  { \
    255, 0, 0, 128 \
  }
#define BT601_RED \
  { \
    81.481, 90.203, 240, 128 \
  }
#define TENSOR_RED \
  { \
    255, 0, 0, 0 \
  }
#define GREY_RED \
  { \
    76.245 \
  }

/* Nearest goes with maps, whose coordinates are exact. */
static const Row rows[] = {
  { "GRAY8 ", "", BROWN, 2, TEST_MODE_NATIVE, GREY_RED },
  { "GRAY8 ", "", BROWN, 2, TEST_MODE_LIKE_A_GPU, GREY_RED },
  { "GRAY16_BE ", "", PINHOLE, 4, TEST_MODE_PORTABLE, { 76.245 * 257 } },
  { "BGRA ", "", FISHEYE, 2, TEST_MODE_NATIVE, RGB_RED },
  { "xRGB ", "", HOMOGRAPHY, 2, TEST_MODE_LIKE_A_GPU, RGB_RED },
  { "RGB ", "", MAP, 1, TEST_MODE_NATIVE, RGB_RED },
  { "NV12 ", " colorimetry=bt601,chroma-site=mpeg2", MAP, 2, TEST_MODE_NATIVE,
      BT601_RED },
  { "UYVY ", " interlace-mode=interleaved,chroma-site=jpeg", HOMOGRAPHY, 2,
      TEST_MODE_NATIVE, BT601_RED },
  { "float32 ", ":3:2 layout=nchw", MAP, 2, TEST_MODE_NATIVE, TENSOR_RED },
  /* The rest are for the long run. */
  { "I420 ", " interlace-mode=interleaved,chroma-site=jpeg", MAP, 4,
      TEST_MODE_LIKE_A_GPU, BT601_RED },
  { "P010_10LE ", " colorimetry=bt601,chroma-site=mpeg2", BROWN, 2,
      TEST_MODE_LIKE_A_GPU, { 81.481 * 4, 90.203 * 4, 960 } },
  { "float16 3:", ":2", FISHEYE, 2, TEST_MODE_NATIVE, TENSOR_RED },
  { "int8 2:", ":1 scale=0.5,zero-point=-7", PINHOLE, 4, TEST_MODE_NATIVE,
      TENSOR_RED },
  { "int16 1:", ":1", MAP, 1, TEST_MODE_LIKE_A_GPU, GREY_RED },
};

#define N_SHORT_ROWS 9

/* Smooth in its upper half; below that, anywhere in and around the input. */
static gfloat *
make_map (gint width, gint height, const RefPlane *input, GRand *rand)
{
  static const gfloat wild[] = { NAN, INFINITY, -INFINITY, 3e9f, -1e30f };
  gfloat *map = g_new (gfloat, 2 * (gsize) width * height);

  for (gint i = 0; i < 2 * width * height; i++) {
    gint x = i / 2 % width, y = i / 2 / width;
    gint side = i % 2 ? input->height : input->width;

    if (2 * y < height)
      map[i] = (gfloat) (i % 2 ? y + x / 16.0 : x * 1.125 - 0.5);
    else if (g_rand_int_range (rand, 0, 40) == 0)
      map[i] = wild[g_rand_int_range (rand, 0, G_N_ELEMENTS (wild))];
    else
      map[i] = (gfloat) g_rand_int_range (rand, -24, 8 * side + 24) / 8;
  }
  return map;
}

static void
push_map (GstHarness *side, const gfloat *map, gint width, gint height)
{
  g_autoptr (GstCaps) caps = test_caps ("float32 2:%d:%d:1", width, height);

  fail_unless_equals_int (GST_FLOW_OK,
      test_push (side, caps,
          gst_buffer_new_memdup (map, 2 * sizeof *map * width * height)));
}

/* Floats of one magnitude let one tolerance serve for all samples. */
static GstBuffer *
make_input (GstCaps *caps, GRand *rand, TestPlacement placement)
{
  GstBuffer *buffer = test_random_buffer (caps, rand, placement);
  g_autoptr (RefFrame) frame = test_read_frame (caps, buffer);
  gsize size = frame->type.bits / 8;

  for (gsize at = 0; frame->type.is_float && at < gst_buffer_get_size (buffer);
       at += size) {
    guint32 bits =
        ref_from_real (frame->type, g_rand_double_range (rand, -99, 255));
    guint16 half = bits;

    gst_buffer_fill (buffer, at, size == 2 ? (void *) &half : &bits, size);
  }
  return buffer;
}

/* A coordinate in floats may be 0.00005 pixels off at these sizes. */
static void
assert_close (const RefFrame *actual, const RefFrame *expected, gint taps)
{
  RefType type = expected->type;
  gdouble unit = type.scale > 0 ? type.scale : 1;
  gdouble tolerance = type.is_float
      ? (type.bits == 16 ? 0.26 : 0.04)
      : unit * floor (1 + 1e-4 * (gdouble) ref_all_ones (type));
  gdouble bias = 0, count = 0;

  for (gint p = 0; p < expected->n_planes; p++) {
    const RefPlane *got = &actual->planes[p], *wanted = &expected->planes[p];

    for (gint i = 0; i < wanted->width * wanted->height; i++, count++) {
      gdouble a = (gdouble) ref_to_real (type, got->samples[i]);
      gdouble b = (gdouble) ref_to_real (type, wanted->samples[i]);

      if (!(fabs (a - b) <= (taps == 1 ? 0 : tolerance))) {
        ck_abort_msg ("plane %d of %dx%d has %g at %d,%d, not %g", p,
            got->width, got->height, a, i % got->width, i / got->width, b);
      }
      bias += a - b;
    }
  }
  fail_unless (count < 1000 || fabs (bias / count) < 0.1 * unit);
}

static void
check_row (const Row *row)
{
  /* The input's size, then a map's. */
  static const gint sizes[][4] = { { 83, 37, 70, 41 }, { 5, 5, 9, 6 },
    { 301, 18, 290, 17 }, { 64, 36, 64, 36 }, { 1, 1, 1, 1 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (row->before));
  gboolean is_tensor = row->after[0] == ':';
  RefRemap remap = models[row->model].numbers;

  remap.taps = row->taps;
  remap.is_cosited[0] = strstr (row->after, "mpeg2") != NULL;
  memcpy (remap.border, row->border, sizeof remap.border);
  test_set_mode (row->mode);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clremap method=%s border-color=0x80ff0000 %s",
          methods[row->taps], models[row->model].settings);
  GstHarness *side = row->model == MAP
      ? gst_harness_new_with_element (harness->element, "sink_1", NULL)
      : NULL;

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    const gint *size = sizes[i], *out_size = side ? size + 2 : size;
    g_autoptr (GstCaps) caps = test_caps ("%s%d%c%d%s", row->before, size[0],
        is_tensor ? ':' : 'x', size[1], row->after);
    g_autoptr (GstBuffer) input = make_input (caps, rand, i);
    g_autoptr (RefFrame) in = test_read_frame (caps, input);
    g_autofree gfloat *map = make_map (size[2], size[3], in->planes, rand);

    /* The reference cannot tell the subsampling of a single pixel. */
    if (size[0] == 1 && in->is_yuv)
      continue;
    if (side)
      push_map (side, remap.map = map, size[2], size[3]);
    g_autoptr (GstBuffer) output =
        test_process (harness, caps, g_steal_pointer (&input));
    g_autoptr (RefFrame) actual = test_read_output (harness, output);
    g_autoptr (RefFrame) expected = ref_frame_copy (actual);

    fail_unless_equals_int (actual->planes[0].width, out_size[0]);
    fail_unless_equals_int (actual->planes[0].height, out_size[1]);
    ref_remap (in, expected, &remap);
    assert_close (actual, expected, row->taps);
  }
  g_clear_pointer (&side, test_harness_free);
}

GST_START_TEST (test_against_the_reference)
{
  check_row (&rows[__i__]);
}
GST_END_TEST;

GST_START_TEST (test_every_format)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_new (GST_CL_VIDEO);
  const GValue *names =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");

  for (guint i = 0; i < gst_value_list_get_size (names); i++) {
    const gchar *name =
        g_value_get_string (gst_value_list_get_value (names, i));
    const GstVideoFormatInfo *info =
        gst_video_format_get_info (gst_video_format_from_string (name));
    g_autofree gchar *before = g_strconcat (name, " ", NULL);
    gdouble unit = (1 << info->depth[0]) / 256.0, most = 256 * unit - 1;
    Row row = { before, " chroma-site=jpeg", i % N_MODELS, i % 3 ? 2 : 4,
      i / 3 % TEST_N_MODES, { most, 0, 0, 128 * most / 255 } };

    if (GST_VIDEO_FORMAT_INFO_IS_GRAY (info))
      row.border[0] = 0.299 * most;
    for (guint c = 0; c < 3 && GST_VIDEO_FORMAT_INFO_IS_YUV (info); c++)
      row.border[c] = (gdouble[]) BT601_RED[c] * unit;
    check_row (&row);
  }
}
GST_END_TEST;

static GstBuffer *
process_grey (GstHarness *harness, GstVideoRectangle box)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 80x36");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GstBuffer *input = test_random_buffer (caps, rand, TEST_TIGHT);

  gst_buffer_add_video_region_of_interest_meta (
      input, "thing", box.x, box.y, box.w, box.h);
  return test_process (harness, caps, input);
}

static GstBuffer *
process_with (GstHarness *harness, const gchar *camera, const gchar *distortion)
{
  g_object_set (
      harness->element, "camera", camera, "distortion", distortion, NULL);
  return process_grey (harness, (GstVideoRectangle){ 0, 0, 1, 1 });
}

static gboolean
is_same (GstBuffer *a, GstBuffer *b)
{
  g_autofree gpointer bytes = NULL;
  gsize size;

  gst_buffer_extract_dup (a, 0, G_MAXSIZE, &bytes, &size);
  return gst_buffer_memcmp (b, 0, bytes, size) == 0;
}

GST_START_TEST (test_numbers_while_playing)
{
  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness = test_harness_new ("clremap");
  g_autoptr (GstBuffer) input = process_with (harness, NULL, NULL);
  g_autoptr (GstBuffer) perfect = process_with (harness, "70,72,40.3,18", NULL);
  guint programs = test_count_programs (harness->element);
  g_autoptr (GstBuffer) typed =
      process_with (harness, "70,72,40,18", "-0.3,0.1,0,0");
  g_autoptr (GstBuffer) pasted =
      process_with (harness, "[[70.  0. 40.]\n [ 0. 72. 18.]\n [ 0.  0.  1.]]",
          "array([[-3.e-01,  1.e-01, 0., 0., 0.]])");

  fail_unless (is_same (input, perfect));
  fail_if (is_same (input, typed));
  fail_unless (is_same (typed, pasted));
  fail_unless_equals_int (test_count_programs (harness->element), programs);
}
GST_END_TEST;

GST_START_TEST (test_downstream_chooses_the_size)
{
  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness = test_harness_new ("clremap " SHIFT);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");
  const guint8 input[16] = { [12] = 1, 2, 3, 4 };
  const guint8 expected[8] = { [5] = 1, 2, 3 };

  gst_harness_set_sink_caps (harness, test_caps ("GRAY8 8x1"));
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (input));
  gst_check_buffer_data (output, expected, sizeof expected);
}
GST_END_TEST;

/* The moved box must hold the pixels that come from the box, and little more.
 */
GST_START_TEST (test_results_follow)
{
  const GstVideoRectangle box = { 52, 6, 14, 12 };
  const RefRemap *remap = &models[__i__ == MAP ? BROWN : __i__].numbers;
  gint left = 80, top = 36, right = 0, bottom = 0;
  gfloat map[36][80][2];

  for (gint i = 0; i < 80 * 36; i++) {
    gint column = i % 80, row = i / 80;
    gdouble x = column, y = row;

    ref_remap_locate (remap, &x, &y);
    map[row][column][0] = (gfloat) x;
    map[row][column][1] = (gfloat) y;
    if (x + 0.5 >= box.x && x + 0.5 < box.x + box.w && y + 0.5 >= box.y &&
        y + 0.5 < box.y + box.h) {
      left = MIN (left, column);
      top = MIN (top, row);
      right = MAX (right, column + 1);
      bottom = MAX (bottom, row + 1);
    }
  }

  test_set_mode (TEST_MODE_NATIVE);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clremap %s", models[__i__].settings);
  GstHarness *side = __i__ == MAP
      ? gst_harness_new_with_element (harness->element, "sink_1", NULL)
      : NULL;
  if (side)
    push_map (side, map[0][0], 80, 36);
  g_autoptr (GstBuffer) output = process_grey (harness, box);
  GstVideoRegionOfInterestMeta *moved =
      gst_buffer_get_video_region_of_interest_meta (output);

  fail_unless (moved != NULL);
  const gint slack[] = { left - (gint) moved->x, top - (gint) moved->y,
    (gint) (moved->x + moved->w) - right,
    (gint) (moved->y + moved->h) - bottom };
  for (guint i = 0; i < G_N_ELEMENTS (slack); i++)
    fail_unless (slack[i] == 0 || slack[i] == 1, "edge %u: %d", i, slack[i]);
  g_clear_pointer (&side, test_harness_free);
}
GST_END_TEST;

GST_START_TEST (test_bad_input)
{
  /* The settings, the error's words, the input and the map. */
  static const gchar *const cases[][4] = {
    { "camera=1,2,3", "camera|3 numbers" },
    { "camera=0,2,3,4", "camera|focal" },
    { "camera=5,0,0,0,5,0,3,4,1", "camera|transposed" },
    { "camera=5,nan,3,4", "camera|nan" },
    { CAMERA "distortion=1,2,3", "distortion|3 numbers" },
    { CAMERA "distortion=1,2,3,4,5 lens=fisheye", "distortion|fisheye|four" },
    { CAMERA "distortion=1,2,inf,4", "distortion|inf" },
    { "distortion=1,2,3,4", "needs \"camera\"" },
    { "homography=1,0,0,0,1,0", "homography|6 numbers" },
    { "homography=.1,.2,.3,.4,.5,.6,.7,.8,.9", "homography|singular" },
    { "homography=0,0,0,0,0,0,0,0,0", "homography|singular" },
    { CAMERA SHIFT, "Both|camera|homography" },
    { SHIFT, "int32|clconvert", "int32 1:8:8:1" },
    { SHIFT, "layout=nchw", "uint8 8:8:1:1" },
    { SHIFT, "Both|homography|map", NULL, "float32 2:8:8:1" },
    { "", "sink_1|float32|2:W:H", NULL, "float32 3:8:8:1" },
    { "", "sink_1|float32|2:W:H", NULL, "GRAY8 8x8" },
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("clremap %s", cases[i][0]);
    g_autoptr (GstCaps) caps =
        test_caps ("%s", cases[i][2] ? cases[i][2] : "GRAY8 8x8");
    GstHarness *side = NULL;

    if (cases[i][3]) {
      g_autoptr (GstCaps) map = test_caps ("%s", cases[i][3]);

      side = gst_harness_new_with_element (harness->element, "sink_1", NULL);
      test_push (side, map, test_random_buffer (map, rand, TEST_TIGHT));
    }
    fail_if (test_push (harness, caps,
                 test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);
    g_autofree gchar *error = test_pop_error (harness->element);
    test_assert_contains (error, cases[i][1]);
    g_clear_pointer (&side, test_harness_free);
  }
}
GST_END_TEST;

static Suite *
remap_suite (void)
{
  Suite *suite = suite_create ("remap");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_against_the_reference, 0,
      test_is_long () ? G_N_ELEMENTS (rows) : N_SHORT_ROWS);
  if (test_is_long ())
    tcase_add_test (tcase, test_every_format);
  tcase_add_test (tcase, test_numbers_while_playing);
  tcase_add_test (tcase, test_downstream_chooses_the_size);
  tcase_add_loop_test (tcase, test_results_follow, 0, N_MODELS);
  tcase_add_test (tcase, test_bad_input);
  return suite;
}

GST_CHECK_MAIN (remap)
