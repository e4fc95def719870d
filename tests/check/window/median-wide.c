/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clmedian's networks with the vectors of AVX-512, and its histograms without
 * them, on any CPU. The driver takes the option from the environment, so this
 * is a program of its own. */
#include <gst/cl/cl.h>
#include <reference/median.h>
#include <support/sweep.h>

typedef struct {
  const gchar *sizes;
  RefMedian params;
} Window;

static const Window narrow_windows[] = {
  { "GRAY8 1x1|GRAY8 211x40", { 15, 50 } },
  { "GRAY16_LE 5x3|GRAY16_LE 70x40", { 30, 30, true } },
};

/* The widths are below, between and at the multiples of 32 and of 64 bytes. */
static const Window windows[] = {
  { "GRAY8 5x3|GRAY8 96x9|GRAY8 256x21|GRAY8 4321x7",
      { 2, 50, .threshold = 60 } },
  { "GRAY8 192x21|GRAY8 9056x5|RGB 64x9|RGB 75x9", { 1, 50, .skipped = 0x2 } },
  { "GRAY16_LE 48x9|GRAY16_LE 1536x9", { 2, 50 } },
  { "float32 1:8:5:1|float32 1:272:9:1", { 3, 50 } },
  { "GRAY8 90x31|GRAY8 128x9", { 3, 30, true } },
  { "int16 1:90:31:1|int16 1:64:9:1", { 2, 75, true } },
  { "GRAY8 5x3|GRAY8 301x50|YUY2 70x21", { 7, 50, .threshold = 60 } },
  { "RGBA64_LE 37x19", { 8, 50, .skipped = 0x4 } },
  { "float32 1:45:23:1", { 6, 50 } },
};

static gboolean
takes_the_option (void)
{
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);

  if (!device->is_pocl || !(device->type & CL_DEVICE_TYPE_CPU))
    return FALSE;

  g_autoptr (GstCLKernel) kernel = gst_cl_kernel_new (context,
      "__kernel void probe (__global int *out) { *out = KEY_BYTES; }", "probe",
      NULL);
  return kernel != NULL;
}

static void
check (const Window *window, guint seed)
{
  const RefMedian *params = &window->params;
  g_autofree gchar *launch =
      g_strdup_printf ("clmedian radius=%d percentile=%g ignore-zero=%d "
                       "threshold=%g components=%u",
          params->radius, params->percentile, params->ignore_zero,
          params->threshold, ~params->skipped & 0xf);
  SweepRow row = { launch, 0, ref_median, params, TEST_SAME_VALUE };
  g_auto (GStrv) sizes = g_strsplit (window->sizes, "|", -1);
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);

  test_set_mode (TEST_MODE_NATIVE);
  if (!takes_the_option ()) {
    test_skip (
        "the device is not a CPU whose driver takes extra build options");
    return;
  }

  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  for (guint i = 0; i < g_strv_length (sizes) * TEST_N_PLACEMENTS; i++) {
    sweep_check (harness, &row, test_caps ("%s", sizes[i / TEST_N_PLACEMENTS]),
        rand, i % TEST_N_PLACEMENTS);
  }
}

GST_START_TEST (test_narrow_histograms)
{
  g_setenv ("POCL_EXTRA_BUILD_FLAGS", "-DKEY_BYTES=32", TRUE);
  check (&narrow_windows[__i__], __i__);
}
GST_END_TEST;

GST_START_TEST (test_wide_keys)
{
  check (&windows[__i__], __i__);
}
GST_END_TEST;

static Suite *
median_wide_suite (void)
{
  Suite *suite = suite_create ("median-wide");
  TCase *forked = test_case_new (suite, "narrow");
  TCase *tcase = test_case_new_shared (suite, "general");

  g_setenv ("POCL_EXTRA_BUILD_FLAGS", "-DKEY_BYTES=64", TRUE);
  tcase_add_loop_test (
      forked, test_narrow_histograms, 0, G_N_ELEMENTS (narrow_windows));
  test_add_some (
      tcase, test_wide_keys, G_N_ELEMENTS (windows), G_N_ELEMENTS (windows));
  return suite;
}

GST_CHECK_MAIN (median_wide)
