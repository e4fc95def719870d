/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clkernel's functions from files. */
#include <glib/gstdio.h>
#include <gst/cl/cl.h>
#include <reference/user.h>
#include <support/programs.h>
#include <support/sweep.h>

#define SIGNATURE "(Frame in, int x, int y, int c, float4 p)"
#define INVERT \
  "float invert " SIGNATURE "\n{\n" \
  "  return frame_max (in) - sample (in, x, y, c);\n}"

/* It would end a string, a comment or a line if it reached the compiler as it
 * is, and has a meaning in printf. */
#define FILE_NAME "my \"k\\1*%s\n#error \xc3\xa9.cl"

static gchar *folder, *path;

static void
make_folder (void)
{
  folder = g_dir_make_tmp (NULL, NULL);
  path = g_build_filename (folder, FILE_NAME, NULL);
}

static void
remove_folder (void)
{
  g_remove (path);
  g_rmdir (folder);
  g_free (path);
  g_free (folder);
}

static void
save (const gchar *text, gssize size)
{
  fail_unless (g_file_set_contents (path, text, size, NULL));
}

static GstHarness *
harness_for (const gchar *location, const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make_full (
          "clkernel", "location", location, "kernel-name", name, NULL));
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  return gst_harness_new_with_element (element, "sink", "src");
}

static const struct {
  TestMode mode;
  const gchar *format;
} sobel_rows[] = {
  { TEST_MODE_NATIVE, "A420" },
  { TEST_MODE_LIKE_A_GPU, "P010_10LE" },
  { TEST_MODE_PORTABLE, "bayer:grbg" },
  /* The rest are for the long run. */
  { TEST_MODE_LIKE_A_GPU, "GRAY16_BE" },
  { TEST_MODE_LIKE_A_GPU, "xBGR" },
  { TEST_MODE_LIKE_A_GPU, "UYVY" },
};

#define N_SHORT_ROWS 3

static void
check_sobel (const gchar *format)
{
  static const gchar *const sizes[] = { "1x1", "2x3", "33x7", "271x37", "6x2",
    "1061x131", "523x3" };
  g_autoptr (GstHarness) harness =
      harness_for (SOURCE_ROOT "/examples/sobel.cl", NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (format));

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    float gain = 1.0f / (float) (1 << i);
    SweepRow row = { "sobel", 0, ref_sobel, &gain, TEST_CLOSE };

    g_object_set (harness->element, "p0", i ? gain : 0.0, NULL);
    sweep_check (harness, &row, test_caps ("%s %s", format, sizes[i]), rand,
        i % TEST_N_PLACEMENTS);
  }
  /* Neither a size nor a parameter builds anything. */
  fail_unless_equals_int (test_count_programs (harness->element), 1);
}

GST_START_TEST (test_sobel_example)
{
  test_set_mode (sobel_rows[__i__].mode);
  check_sobel (sobel_rows[__i__].format);
}
GST_END_TEST;

GST_START_TEST (test_sobel_in_every_format)
{
  g_autoptr (GstCaps) caps = gst_cl_caps_new (GST_CL_VIDEO);
  const GValue *names =
      gst_structure_get_value (gst_caps_get_structure (caps, 0), "format");

  for (guint i = 0; i < gst_value_list_get_size (names); i++)
    check_sobel (g_value_get_string (gst_value_list_get_value (names, i)));
}
GST_END_TEST;

/* The output's stream, then the side's. */
static const struct {
  TestMode mode;
  const gchar *main, *side;
} side_rows[] = {
  { TEST_MODE_LIKE_A_GPU, "NV21 43x27", "YUY2 39x25" },
  { TEST_MODE_NATIVE, "float32 5:29:7:3", "int16 26:4:6:2 layout=nchw" },
  { TEST_MODE_LIKE_A_GPU, "int8 9:7:3:2 layout=nchw,scale=0.5,zero-point=3",
      "uint8 2:1:6:2 scale=0.25,zero-point=100" },
  /* For the long run. */
  { TEST_MODE_NATIVE, "float16 3:9:7:1", "GRAY8 7x3" },
};

GST_START_TEST (test_borders_of_a_side)
{
  static const float shifts[][2] = { { 0, 0 }, { -2.25f, 1.5f },
    { 40.5f, -23 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (GstCaps) caps = test_caps ("%s", side_rows[__i__].main);
  g_autoptr (GstCaps) side_caps = test_caps ("%s", side_rows[__i__].side);

  save ("static float shift (Frame in, Frame side, int x, int y, int c, "
        "float4 p) {\n"
        "  int u = x + (int) p.s1, v = y + (int) p.s2;\n"
        "  switch ((int) p.s0) {\n"
        "    case 0: return sample (side, u, v, c);\n"
        "    case 1: return sample_mirror (side, u, v, c);\n"
        "    case 2: return sample_wrap (side, u, v, c);\n"
        "    case 3: return sample_or (side, u, v, c, p.s3);\n"
        "  }\n"
        "  return sample_linear (side, x + p.s1, y + p.s2, c);\n"
        "}\n",
      -1);
  test_set_mode (side_rows[__i__].mode);
  g_autoptr (GstHarness) harness = harness_for (path, NULL);
  GstHarness *side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);

  for (guint i = 0; i < REF_N_BORDERS * G_N_ELEMENTS (shifts); i++) {
    const float *shift = shifts[i / REF_N_BORDERS];
    RefBorder border = i % REF_N_BORDERS;
    GstBuffer *buffer = test_random_buffer (
        side_caps, rand, g_rand_int_range (rand, 0, TEST_N_PLACEMENTS));
    g_autoptr (RefFrame) from = test_read_frame (side_caps, buffer);

    g_object_set (harness->element, "p0", (gdouble) border, "p1", shift[0],
        "p2", shift[1], "p3", 7.0, NULL);
    fail_unless (test_push (side, side_caps, buffer) == GST_FLOW_OK);
    g_autoptr (GstBuffer) output = test_process (
        harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
    g_autoptr (RefFrame) actual = test_read_output (harness, output);
    g_autoptr (RefFrame) expected = ref_frame_copy (actual);
    g_autofree gchar *what = g_strdup_printf ("case %u", i);

    ref_shift (from, expected, border, shift[0], shift[1]);
    test_assert_frames_match (actual, expected, TEST_SAME_VALUE, what);
  }
  test_harness_free (side);
}
GST_END_TEST;

static void
assert_inverts (void)
{
  const guint8 pixel[] = { 9, 1, 2, 3 }, expected[] = { 9, 254, 253, 252 };
  g_autoptr (GstHarness) harness = harness_for (path, NULL);
  g_autoptr (GstCaps) caps = test_caps ("xRGB 1x1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (pixel));

  gst_check_buffer_data (output, expected, sizeof expected);
}

GST_START_TEST (test_files_as_saved)
{
  const gchar *text = "// caf\xc3\xa9\n#define y \\\n row\n" INVERT " // end";
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autofree gchar *windows = g_strjoinv ("\r\n", lines);
  g_autofree gchar *marked = g_strconcat ("\xef\xbb\xbf", windows, NULL);
  g_autofree gchar *old_mac = g_strjoinv ("\r", lines);
  gsize size;
  g_autofree gchar *wide =
      g_convert (marked, -1, "UTF-16LE", "UTF-8", NULL, &size, NULL);
  const gchar *texts[] = { text, marked, old_mac, "// caf\xe9\n" INVERT "\n" };

  for (guint i = 0; i < G_N_ELEMENTS (texts); i++) {
    save (texts[i], -1);
    assert_inverts ();
  }
  save (wide, (gssize) size);
  assert_inverts ();
}
GST_END_TEST;

static gchar *
error_of (const gchar *location, const gchar *name, guint n_sides)
{
  g_autoptr (GString) launch = g_string_new ("clkernel name=k ! fakesink");

  for (guint i = 0; i <= n_sides; i++) {
    g_string_append (launch,
        " videotestsrc num-buffers=1 ! "
        "video/x-raw,format=GRAY8,width=8,height=8 ! k.");
  }

  g_autoptr (GstElement) pipeline = test_pipeline_new ("%s", launch->str);
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), "k");
  g_object_set (element, "location", location, "kernel-name", name, NULL);
  return test_pipeline_run (pipeline);
}

static const struct {
  const gchar *text, *name, *words;
  guint n_sides;
  const gchar *place;
} error_rows[] = {
  { "\xef\xbb\xbf// one\r\n\r\nfloat f " SIGNATURE " {\r\n  return gain;\r\n}",
      NULL, FILE_NAME "|gain", .place = FILE_NAME ":4:10" },
  { INVERT "\nfloat f " SIGNATURE " {\n  return 1;\n", "invert",
      FILE_NAME "|expected" },
  { INVERT "\n/* open", NULL, FILE_NAME, .place = FILE_NAME ":5:1" },
  { "__kernel void f (__global uchar *a) { *a = 1; }", "f",
      FILE_NAME "|float f " SIGNATURE },
  { "int f " SIGNATURE " { return 1; }", "f", SIGNATURE },
  { "float f (Frame in, float x, float y, int c, float4 p) { return x; }", "f",
      SIGNATURE },
  { "float f " SIGNATURE ";", "f", SIGNATURE "|only declares" },
  { "", NULL, SIGNATURE },
  { INVERT, "missing", "float missing " SIGNATURE },
  { INVERT, "invert", "Frame in, Frame side1, int x", 1 },
  { INVERT, "invert) int a = (1", "not the name" },
  { INVERT "float g " SIGNATURE " { return 1; }", NULL, "kernel-name" },
};

GST_START_TEST (test_errors)
{
  test_set_mode (TEST_MODE_NATIVE);
  save (error_rows[__i__].text, -1);
  g_autofree gchar *error =
      error_of (path, error_rows[__i__].name, error_rows[__i__].n_sides);
  test_assert_contains (error, error_rows[__i__].words);
  /* NVIDIA's compiler has its own name for the file, and quotes the line. */
  if (strstr (error, "<kernel>:") && __i__ == 0)
    test_assert_contains (error, "return gain; // line 4");
  else if (!strstr (error, "<kernel>:") && error_rows[__i__].place)
    test_assert_contains (error, error_rows[__i__].place);
}
GST_END_TEST;

GST_START_TEST (test_unreadable_files)
{
  g_autofree gchar *spaces = g_strnfill ((1 << 20) + 1, ' ');
  g_autofree gchar *missing = error_of (path, NULL, 0);
  g_autofree gchar *not_a_file = error_of (folder, NULL, 0);

  save ("\n\0", 2);
  g_autofree gchar *binary = error_of (path, NULL, 0);
  save (spaces, -1);
  g_autofree gchar *large = error_of (path, NULL, 0);

  test_assert_contains (missing, "Cannot read|" FILE_NAME);
  test_assert_contains (not_a_file, "not a regular file");
  test_assert_contains (binary, FILE_NAME "|not a text file");
  test_assert_contains (large, "1048577|1048576");
}
GST_END_TEST;

GST_START_TEST (test_a_name_and_seven_sides)
{
  save ("#define F(name) float name (Frame a, Frame b, Frame d, Frame e, "
        "Frame f, Frame g, Frame h, Frame i, int x, int y, int c, float4 p)\n"
        "F (one) { return 1; }\n"
        "F (last) { return sample (i, x, y, c) - frame_width (b, 0) * 10 - "
        "frame_height (h, 0) - frame_components (a); }",
      -1);
  const guint8 pixels[] = { 200, 0, 0, 0 }, other[] = { 5, 0, 0, 0 };
  g_autoptr (GstHarness) harness = harness_for (path, "last");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 1x1");
  GstHarness *sides[7];

  for (guint i = 0; i < G_N_ELEMENTS (sides); i++) {
    sides[i] = gst_harness_new_with_element (harness->element, "sink_%u", NULL);
    test_push (
        sides[i], caps, gst_buffer_new_memdup (i == 6 ? pixels : other, 4));
  }
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (other));
  fail_unless (gst_buffer_memcmp (output, 0, (guint8[]){ 188 }, 1) == 0);
  for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
    test_harness_free (sides[i]);
}
GST_END_TEST;

GST_START_TEST (test_a_picture_with_no_layout)
{
  static const struct {
    const gchar *element, *layout;
    gboolean fails, warns;
  } rows[] = {
    { "location=\"" SOURCE_ROOT "/examples/sobel.cl\"", "", TRUE },
    { "expression=x+c", "", TRUE },
    { "expression=x", "", FALSE, TRUE },
    { "expression=x", ",layout=nchw" },
    { "expression=x+c", ",layout=nhwc" },
  };

  test_set_mode (TEST_MODE_NATIVE);
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++) {
    g_autoptr (GstHarness) harness =
        test_harness_new ("clkernel %s", rows[i].element);
    g_autoptr (GstCaps) caps =
        test_caps ("other/tensors,format=static,num_tensors=1,types=uint8,"
                   "dimensions=(string)45:30,framerate=30/1%s",
            rows[i].layout);
    GstFlowReturn flow = test_push (
        harness, caps, gst_buffer_new_wrapped (g_malloc0 (1350), 1350));

    fail_unless_equals_int (flow != GST_FLOW_OK, rows[i].fails);
    if (rows[i].fails) {
      g_autofree gchar *error = test_pop_error (harness->element);

      test_assert_contains (error, "45 channels|layout=nchw");
    } else {
      g_autoptr (GstMessage) warning = gst_bus_pop_filtered (
          GST_ELEMENT_BUS (harness->element), GST_MESSAGE_WARNING);

      fail_unless_equals_int (warning != NULL, rows[i].warns);
    }
  }
}
GST_END_TEST;

static Suite *
kernel_file_suite (void)
{
  Suite *suite = suite_create ("kernel-file");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_checked_fixture (tcase, make_folder, remove_folder);
  tcase_add_loop_test (tcase, test_sobel_example, 0,
      test_is_long () ? G_N_ELEMENTS (sobel_rows) : N_SHORT_ROWS);
  if (test_is_long ())
    tcase_add_test (tcase, test_sobel_in_every_format);
  tcase_add_loop_test (tcase, test_borders_of_a_side, 0,
      test_is_long () ? G_N_ELEMENTS (side_rows) : N_SHORT_ROWS);
  tcase_add_test (tcase, test_files_as_saved);
  tcase_add_loop_test (tcase, test_errors, 0, G_N_ELEMENTS (error_rows));
  tcase_add_test (tcase, test_unreadable_files);
  tcase_add_test (tcase, test_a_name_and_seven_sides);
  tcase_add_test (tcase, test_a_picture_with_no_layout);
  return suite;
}

GST_CHECK_MAIN (kernel_file)
