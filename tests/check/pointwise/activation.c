/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clactivation against its reference. */
#include <gst/cl/cl.h>
#include <reference/pointwise.h>
#include <support/sweep.h>

/* With a and b as they are by default, or else as the launch line sets them. */
static const struct {
  RefActivation params;
  gboolean explicit;
} functions[] = {
  { { "identity" } },
  { { "linear", 1, 0 } },
  { { "linear", 0.1, -100 }, TRUE },
  { { "linear", -1.5, 300.25 }, TRUE },
  { { "linear", 1e38, -1e10 }, TRUE },
  { { "relu" } },
  { { "bounded-relu", 6 } },
  { { "lu-bounded-relu", 6, 0 } },
  { { "lu-bounded-relu", 100.5, -2.5 }, TRUE },
  { { "leaky-relu", 0.01 } },
  { { "soft-relu" } },
  { { "elu", 1 } },
  { { "elu", 50 }, TRUE },
  { { "logistic" } },
  { { "tanh", 1, 1 } },
  { { "tanh", 200, 0.0078125 }, TRUE },
  { { "abs" } },
  { { "square" } },
  { { "sqrt" } },
  { { "hard-swish" } },
  { { "swish", 1 } },
  { { "swish", 1.75 }, TRUE },
  { { "gelu" } },
};

static gchar *
launch_line (guint index)
{
  const RefActivation *params = &functions[index].params;

  return functions[index].explicit
      ? g_strdup_printf ("clactivation function=%s a=%.17g b=%.17g",
            params->function, params->a, params->b)
      : g_strdup_printf ("clactivation function=%s", params->function);
}

GST_START_TEST (test_sweep)
{
  test_set_mode (__i__);
  /* The context keeps the programs from one function to the next. */
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++) {
    g_autofree gchar *launch = launch_line (i);
    SweepRow row = { launch, SWEEP_ALPHA | SWEEP_TENSORS | SWEEP_EVERY_VALUE,
      ref_activation, &functions[i].params, TEST_CLOSE };

    /* The test "drivers" checks that such a device refuses them. */
    if (!gst_cl_context_get_device (context)->has_doubles)
      row.streams &= ~SWEEP_LARGE_INTEGERS;
    sweep_run (&row, __i__);
  }
}
GST_END_TEST;

GST_START_TEST (test_many_floats)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);

  test_set_mode (__i__);
  g_autoptr (GstHarness) keeper = test_harness_new ("clupload");
  fail_unless (keeper != NULL);

  for (guint i = 0; i < G_N_ELEMENTS (functions); i++) {
    g_autofree gchar *launch = launch_line (i);
    g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
    SweepRow row = { launch, 0, ref_activation, &functions[i].params,
      TEST_CLOSE };

    sweep_check (
        harness, &row, test_caps ("float32 1:500:400:1"), rand, TEST_TIGHT);
  }
}
GST_END_TEST;

/* In frames this large a CPU looks 16-bit samples up too. */
GST_START_TEST (test_large_frames)
{
  SweepRow row = { "clactivation function=sqrt", 0, ref_activation,
    &(RefActivation){ "sqrt" }, TEST_SAME_VALUE };
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row.launch);

  sweep_check (
      harness, &row, test_caps ("RGBA64_LE 501x400"), rand, TEST_PADDED);
  sweep_check (
      harness, &row, test_caps ("float16 3:501:500:1"), rand, TEST_TIGHT);
  sweep_check (harness, &row, test_caps ("RGB 501x400"), rand, TEST_TIGHT);
}
GST_END_TEST;

static void
assert_output_type (
    GstHarness *harness, const gchar *input, gdouble scale, gint zero_point)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps =
      test_caps ("%s 4:1:1:1 scale=0.5,zero-point=3", input);
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
  g_autoptr (RefFrame) frame = test_read_output (harness, output);

  fail_unless (
      frame->type.scale == scale && frame->type.zero_point == zero_point,
      "%s gives %g, %d", input, frame->type.scale, frame->type.zero_point);
}

GST_START_TEST (test_output_quantization_follows_the_function)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clactivation function=logistic");

  assert_output_type (harness, "uint8", 1. / 256, 0);
  assert_output_type (harness, "int8", 1. / 256, -128);
  assert_output_type (harness, "int16", 1. / 32768, 0);
  gst_util_set_object_arg (G_OBJECT (harness->element), "function", "tanh");
  assert_output_type (harness, "int16", 1. / 32768, 0);
  assert_output_type (harness, "int8", 1. / 128, 0);
  assert_output_type (harness, "uint8", 1. / 128, 128);
  gst_util_set_object_arg (G_OBJECT (harness->element), "function", "relu");
  assert_output_type (harness, "uint8", 0.5, 3);
}
GST_END_TEST;

GST_START_TEST (test_downstream_chooses_the_quantization)
{
  SweepRow row = { "clactivation", 0, ref_activation,
    &(RefActivation){ "relu" }, TEST_CLOSE };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", row.launch);

  gst_harness_set_sink_caps_str (
      harness, "other/tensors,scale=0.25,zero-point=9");
  assert_output_type (harness, "uint8", 0.25, 9);
  sweep_check (harness, &row,
      test_caps ("uint8 300:1:1:1 scale=0.125,zero-point=77"), rand,
      TEST_TIGHT);
}
GST_END_TEST;

static void
assert_a_and_b (
    GstElement *element, const gchar *function, gdouble a, gdouble b)
{
  gdouble actual_a, actual_b;

  gst_util_set_object_arg (G_OBJECT (element), "function", function);
  g_object_get (element, "a", &actual_a, "b", &actual_b, NULL);
  fail_unless_equals_float (actual_a, a);
  fail_unless_equals_float (actual_b, b);
}

GST_START_TEST (test_a_and_b_follow_the_function_until_set)
{
  g_autoptr (GstElement) element =
      gst_element_factory_make ("clactivation", NULL);

  assert_a_and_b (element, "bounded-relu", 6, 0);
  assert_a_and_b (element, "leaky-relu", 0.01, 0);
  assert_a_and_b (element, "tanh", 1, 1);
  g_object_set (element, "a", 1.0, NULL);
  assert_a_and_b (element, "lu-bounded-relu", 1, 0);
}
GST_END_TEST;

static Suite *
activation_suite (void)
{
  Suite *suite = suite_create ("activation");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_in_two_modes (tcase, test_sweep, TEST_MODE_LIKE_A_GPU);
  test_add_in_two_modes (tcase, test_many_floats, TEST_MODE_PORTABLE);
  tcase_add_test (tcase, test_large_frames);
  tcase_add_test (tcase, test_output_quantization_follows_the_function);
  tcase_add_test (tcase, test_downstream_chooses_the_quantization);
  tcase_add_test (tcase, test_a_and_b_follow_the_function_until_set);
  return suite;
}

GST_CHECK_MAIN (activation)
