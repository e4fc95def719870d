/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clkernel's expressions. The reference for each is the same text, compiled as
 * C. To save builds, one expression holds a whole list, and p3 chooses. */
#include <gst/ops/user/gstclusersource.h>
#include <gst/ops/user/gstclvectorizer.h>
#include <math.h>
#include <reference/pointwise.h>
#include <reference/user.h>
#include <support/programs.h>
#include <support/sweep.h>

/* Some of the expressions are there to test precedence. */
#pragma GCC diagnostic ignored "-Wparentheses"

/* clang-format off */
/* On small integers, these need no floats. */
#define NARROW(X) \
  X (0, x > p0 ? 100 : 3) \
  X (1, x <= p0 ? x : p1) \
  X (2, p0 < x && !(p1 <= x) || x == p2) \
  X (3, x != p0 ? x >= p1 : p2) \
  X (4, clamp (x, p0, p1)) \
  X (5, c == 0 ? fmax (x, 20) : c == 1 ? 7.5f : fmin (p1, x)) \
  X (6, (int) x ^ 85 | (int) x & 3) \
  X (7, x < NAN ? 1 : x != NAN ? 2 : 3) \
  X (8, x > c * 40 - 1 ? -5 : 1e6f)
#define UNSIGNED(X) \
  X (0, 200 - x) \
  X (1, x + 100) \
  X (2, x - 0x10) \
  X (3, fmin (x + x, p1))
/* Most of these would mean something else if x were simply a vector. */
#define WIDE(X) \
  X (0, x * p0 + p1) \
  X (1, (x > 4) * 100 - (c == 1) + -(x < 2)) \
  X (2, !x + !!c + (x && c) + (x ? 8 : 16)) \
  X (3, 7 / 2 * x / 4 + c / 2 - -7 % 4) \
  X (4, c ? 100 / c + 100 % c : x - 1 - 2) \
  X (5, fabs (x) < 99 ? ((int) (x / 2) + 50 << 2) - 200 >> 1 ^ ~c : 010) \
  X (6, floor (x * 0.25f) + sqrt (fabs (x) < 9 ? 16 : 4)) \
  X (7, fmax (x, NAN) + (float) c / 2) \
  X (8, 1 < 2 == x > 3 != c)
/* These have no vector form. */
#define SCALAR(X) \
  X (0, isnan (x) ? 1 : x + sizeof (x) * c) \
  X (1, fabs (x) < 99 ? (uchar) (int) x + 1u : p1) \
  X (2, (c, 'a') > x)
/* clang-format on */

typedef guint8 uchar;
#define clamp(x, low, high) fminf (fmaxf (x, low), high)

#define AS_TEXT(n, text) "p3 == " #n " ? (float) (" #text ") : "
#define AS_CASE(n, text) \
  case n: \
    return (float) (text);
#define AS_ONE(n, text) 1,
#define DEFINE_LIST(name, LIST) \
  static float evaluate_##name (float x, int c, const float *p) \
  { \
    G_GNUC_UNUSED float p0 = p[0], p1 = p[1], p2 = p[2]; \
    switch ((int) p[3]) { \
      LIST (AS_CASE) \
      default: \
        return 0; \
    } \
  } \
  static const List name = { LIST (AS_TEXT) "0", evaluate_##name, \
    sizeof ((gchar[]){ LIST (AS_ONE) }) }

typedef struct {
  const gchar *text;
  float (*evaluate) (float x, int c, const float *p);
  guint length;
} List;

#pragma GCC diagnostic ignored "-Wunused-value"
/* NOLINTBEGIN */
DEFINE_LIST (narrow, NARROW);
DEFINE_LIST (unsigned_only, UNSIGNED);
DEFINE_LIST (wide, WIDE);
DEFINE_LIST (scalar, SCALAR);
/* NOLINTEND */

static const struct {
  const List *list;
  TestMode mode;
  /* Streams of one type of sample, which share a build on a CPU. */
  const gchar *streams;
} rows[] = {
  { &narrow, TEST_MODE_NATIVE,
      "GRAY8 271x37|RGB 33x7|BGRA 67x9|I420 33x7|UYVY 5x3|bayer:grbg 2x2|"
      "uint8 7:19:5:2 layout=nhwc|uint8 19:5:7:2 layout=nchw" },
  { &narrow, TEST_MODE_LIKE_A_GPU, "int16 6:67:9:1" },
  { &unsigned_only, TEST_MODE_PORTABLE, "P010_10LE 67x9" },
  { &wide, TEST_MODE_NATIVE, "RGB 5x3|A420 271x37|uint8 5:67:19:1" },
  { &wide, TEST_MODE_LIKE_A_GPU, "float32 3:67:9:1" },
  { &scalar, TEST_MODE_LIKE_A_GPU, "RGBA 67x9" },
  /* The rest are for the long run. */
  { &narrow, TEST_MODE_NATIVE, "int8 3:67:9:1" },
  { &narrow, TEST_MODE_NATIVE, "float32 3:67:9:1" },
  { &narrow, TEST_MODE_LIKE_A_GPU, "xBGR 67x9|A420 33x7|GRAY8 1x1" },
  { &unsigned_only, TEST_MODE_NATIVE, "RGB 67x9" },
  { &wide, TEST_MODE_NATIVE, "float16 3:67:9:1" },
  { &wide, TEST_MODE_NATIVE, "int8 3:67:19:1 scale=0.25,zero-point=-8" },
  { &wide, TEST_MODE_LIKE_A_GPU, "int64 3:67:9:1" },
  { &scalar, TEST_MODE_NATIVE,
      "float32 3:67:9:1|float32 19:5:7:2 layout=nchw" },
};

#define N_SHORT_ROWS 6

static GstHarness *
harness_for (const gchar *expression)
{
  return test_harness_new ("clkernel expression=\"%s\"", expression);
}

GST_START_TEST (test_against_c)
{
  static const float values[][3] = { { 3, 90, 100 }, { 99.5f, 100.5f, 0.25f },
    { -1e9f, 1e9f, 255 }, { -0.5f, 254.75f, -3 }, { 0, 255, 0 },
    { 255, 0, 7 } };
  const List *list = rows[__i__].list;
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_auto (GStrv) streams = g_strsplit (rows[__i__].streams, "|", -1);

  if (list == &narrow && test_is_on_llvmpipe ()) {
    test_skip ("llvmpipe compiles this expression for over 15 minutes");
    return;
  }
  test_set_mode (rows[__i__].mode);
  g_autoptr (GstHarness) harness = harness_for (list->text);
  for (guint s = 0; streams[s]; s++) {
    guint n_programs = 0;
    /* The last two have zeros, and fmax (-0, 0) may be either. */
    guint n_values = G_N_ELEMENTS (values) -
        (g_str_has_prefix (streams[s], "float") ? 2 : 0);

    for (guint i = 0; i < list->length * n_values; i++) {
      const float *p = values[i / list->length];
      RefExpression expression = { list->evaluate,
        { p[0], p[1], p[2], (float) (i % list->length) } };
      g_autofree gchar *what =
          g_strdup_printf ("expression %u with p0=%g", i % list->length, p[0]);
      SweepRow row = { what, 0, ref_expression, &expression, TEST_SAME_VALUE };

      /* C does not say what (int) makes of a float that is too large. */
      if (list == &narrow && i % list->length == 6 &&
          g_str_has_prefix (streams[s], "float"))
        continue;
      g_object_set (harness->element, "p0", p[0], "p1", p[1], "p2", p[2], "p3",
          expression.p[3], NULL);
      sweep_check (harness, &row, test_caps ("%s", streams[s]), rand,
          i % TEST_N_PLACEMENTS);
      if (i == 0)
        n_programs = test_count_programs (harness->element);
    }
    fail_unless_equals_int (test_count_programs (harness->element), n_programs);
  }
}
GST_END_TEST;

static gboolean
vectorize (const gchar *text, GstCLSampleType type, GstCLVectorized *result)
{
  g_auto (GStrv) tokens = gst_cl_user_source_split (text, FALSE);
  GstCLSample sample;

  gst_cl_sample_init (&sample, type);
  gboolean ok = gst_cl_vectorize (tokens, &sample, result);
  g_free (result->body);
  return ok;
}

GST_START_TEST (test_each_list_takes_its_path)
{
  static const gchar *const refused[] = { "x +", "(x", "x)", "x--1", "x % 2",
    "~x", "x ? 1", "x y", "1,5", "1f", "09", "1u", "4294967296", "sqrt ()",
    "sqrt (x, x)", "fma (x, x, x, x)", "(int)", "(int x)", "p4", "x = 1", "." };
  GstCLVectorized result;

  fail_unless (vectorize (narrow.text, GST_CL_INT8, &result));
  fail_unless (result.stays_integer && !result.calls_built_in);
  fail_unless (vectorize (unsigned_only.text, GST_CL_UINT16, &result));
  fail_unless (result.stays_integer);
  fail_unless (vectorize (wide.text, GST_CL_UINT8, &result));
  fail_if (result.stays_integer);
  fail_if (vectorize (scalar.text, GST_CL_UINT8, &result));
  for (guint i = 0; i < G_N_ELEMENTS (refused); i++)
    fail_if (vectorize (refused[i], GST_CL_UINT8, &result), "%s", refused[i]);
}
GST_END_TEST;

GST_START_TEST (test_known_values)
{
  static const struct {
    const gchar *expression;
    guint8 expected[4];
  } cases[] = {
    { "max(x, 1) + pow(x / 16, 0.5) /* 1.5 */ // gamma", { 1, 18, 34, 9 } },
    { "c == 3 ? x / 2 : 1000 / (int) x", { 0, 58, 30, 4 } },
    { "(ushort) x + pow(x / 16, 5e-1)", { 0, 18, 34, 9 } },
  };
  const guint8 pixel[] = { 0, 17, 33, 9 };
  g_autoptr (GstHarness) harness = harness_for (cases[__i__].expression);
  g_autoptr (GstCaps) caps = test_caps ("RGBA 1x1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (pixel));

  gst_check_buffer_data (output, cases[__i__].expected, sizeof pixel);
}
GST_END_TEST;

GST_START_TEST (test_a_large_angle_spares_its_neighbours)
{
  gfloat angles[32], results[32];

  for (guint i = 0; i < G_N_ELEMENTS (angles); i++)
    angles[i] = i % 2 ? 1e7f : 0.001f;
  g_autoptr (GstHarness) harness = harness_for ("sin(x) + tan(x) + cos(x)");
  g_autoptr (GstCaps) caps = test_caps ("float32 1:32:1:1");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (angles));

  gst_buffer_extract (output, 0, results, sizeof results);
  for (guint i = 0; i < G_N_ELEMENTS (angles); i++) {
    gfloat x = angles[i];

    fail_unless (fabsf (results[i] - (sinf (x) + tanf (x) + cosf (x))) < 1e-5f,
        "%g gives %g", x, results[i]);
  }
}
GST_END_TEST;

static float
evaluate_twice (float x, int c, const float *p)
{
  return (float) (x > 99 ? x : 2 * x + (float) c);
}

static void
ref_chain (const RefFrame *in, RefFrame *out, const void *params)
{
  ref_expression (in, out, &(RefExpression){ evaluate_twice });
  ref_bitwise (out, out, &(RefBitwise){ '^', 1, { 85 } });
  ref_expression (out, out, &(RefExpression){ evaluate_twice });
}

GST_START_TEST (test_fusion)
{
  /* The first has a vector form, and the second has none. */
  static const SweepRow row = {
    "clkernel expression=\"x > 99 ? x : 2 * x + c\" ! clbitwise operation=xor "
    "scalar=85 ! clkernel expression=\"x > 99u ? x : 2 * x + c\" ! clconvert ! "
    "capsfilter caps=video/x-raw,format=BGRA",
    0, ref_chain
  };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row.launch);
  sweep_check (harness, &row, test_caps ("RGBA 37x9"), rand, TEST_TIGHT);
  guint64 launches = test_stat (harness->element, "launches");
  sweep_check (harness, &row, test_caps ("RGBA 37x9"), rand, TEST_TIGHT);
  fail_unless_equals_uint64 (
      test_stat (harness->element, "launches"), launches + 1);
}
GST_END_TEST;

static gchar *
error_of (const gchar *properties, const gchar *rest)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("videotestsrc num-buffers=1 ! "
                         "video/x-raw,format=GRAY8,width=8,height=8 ! "
                         "clkernel name=k %s ! fakesink %s",
          properties, rest);

  return test_pipeline_run (pipeline);
}

GST_START_TEST (test_errors)
{
  static const gchar *const cases[][3] = {
    { "", "neither" },
    { "expression=x location=a.cl", "both" },
    { "expression=x kernel-name=f", "kernel-name" },
    { "expression=\" /* */ \"", "empty" },
    { "expression=\"x +\n  gain\"", "Cannot build expression|gain" },
    { "expression=\"1,5 * x\"", "Cannot build expression" },
    { "expression=\"(x + 1\"", "Cannot build expression" },
    { "expression=\"x * 2; 255 - x\"", "\";\"|location" },
    { "expression=\"x\n#define sqrt(v) (v)\"", "\"#\"|location" },
    { "expression=x", "sink_1|side inputs", "videotestsrc num-buffers=1 ! k." },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *error =
        error_of (cases[i][0], cases[i][2] ? cases[i][2] : "");

    test_assert_contains (error, cases[i][1]);
  }
}
GST_END_TEST;

GST_START_TEST (test_default_name)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("clkernel", NULL));
  const gchar *name = GST_OBJECT_NAME (element);

  fail_unless (g_regex_match_simple ("^clkernel\\d+$", name, 0, 0), "%s", name);
}
GST_END_TEST;

GST_START_TEST (test_length_limit)
{
  g_autofree gchar *negations = g_strnfill (1999, '!');
  g_autofree gchar *longest = g_strdup_printf ("expression=\"%sx\"", negations);
  g_autofree gchar *beyond = g_strdup_printf ("expression=\"!%sx\"", negations);
  g_autofree gchar *none = error_of (longest, "");
  g_autofree gchar *error = error_of (beyond, "");

  fail_unless (none == NULL, "%.1000s", none);
  test_assert_contains (error, "2001 bytes|limit is 2000");

  g_autofree gchar *nested = error_of (g_strdelimit (longest, "!", '('), "");
  test_assert_contains (nested, "64 brackets");
}
GST_END_TEST;

static Suite *
kernel_expression_suite (void)
{
  Suite *suite = suite_create ("kernel-expression");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_against_c, 0,
      test_is_long () ? G_N_ELEMENTS (rows) : N_SHORT_ROWS);
  tcase_add_test (tcase, test_each_list_takes_its_path);
  tcase_add_loop_test (tcase, test_known_values, 0, 3);
  tcase_add_loop_test (
      tcase, test_fusion, 0, test_is_long () ? TEST_N_MODES : 1);
  tcase_add_test (tcase, test_a_large_angle_spares_its_neighbours);
  tcase_add_test (tcase, test_errors);
  tcase_add_test (tcase, test_default_name);
  tcase_add_test (tcase, test_length_limit);
  return suite;
}

GST_CHECK_MAIN (kernel_expression)
