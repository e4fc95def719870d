/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drivers and devices other than the ones at hand, by way of the disguises in
 * tests/layer. Each test is a new process that has yet to use OpenCL. */
#include <gst/cl/cl.h>
#include <reference/pointwise.h>
#include <support/sweep.h>
#include <sys/mman.h>

#define SOURCE \
  "videotestsrc num-buffers=2 ! video/x-raw,format=GRAY8,width=16,height=8 "
#define FRAME_BYTES (64 * 48)

static const SweepRow invert = { "clbitwise operation=not", 0, ref_bitwise,
  &(RefBitwise){ '~', 1 } };

static const struct {
  const gchar *disguise;
  const gchar *reason;
} unusable[] = {
  { "old", "OpenCL 1.1|1.2 is needed" },
  { "embedded", "embedded profile" },
  { "unavailable", "not available" },
  { "llvmpipe", "65,535 turns|wrong samples|PoCL" },
};

GST_START_TEST (test_an_unusable_gpu_is_passed_over)
{
  g_setenv ("POCL_DEVICES", "pthread pthread", TRUE);
  g_unsetenv ("GST_CL_DEVICE");
  test_disguise_driver (unusable[__i__].disguise);
  if (!gst_cl_device_info_get (1)) {
    test_skip ("there is only one OpenCL device");
    return;
  }

  fail_if (gst_cl_device_info_choose ("auto", NULL)->index == 0);
  g_autoptr (GstElement) automatic =
      test_pipeline_new (SOURCE "! clupload ! fakesink");
  fail_unless (test_pipeline_run (automatic) == NULL);

  g_autoptr (GstElement) named =
      test_pipeline_new (SOURCE "! clupload device=0 ! fakesink");
  g_autofree gchar *error = test_pipeline_run (named);
  test_assert_contains (error, unusable[__i__].reason);
  test_assert_contains (error, "another device");
}
GST_END_TEST;

static void
unmap_pages (gpointer pages)
{
  munmap (pages, FRAME_BYTES);
}

/* A camera's buffer, whose pages may only be read. */
static GstBuffer *
camera_buffer (GRand *rand)
{
  guint8 *pages = mmap (NULL, FRAME_BYTES, PROT_READ | PROT_WRITE,
      MAP_SHARED | MAP_ANONYMOUS, -1, 0);

  fail_if (pages == MAP_FAILED);
  for (gsize i = 0; i < FRAME_BYTES; i++)
    pages[i] = (guint8) g_rand_int (rand);
  fail_if (mprotect (pages, FRAME_BYTES, PROT_READ));
  return gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, pages,
      FRAME_BYTES, 0, FRAME_BYTES, pages, unmap_pages);
}

static const struct {
  const gchar *disguise;
  gboolean copies;
} wrappers[] = { { "", FALSE }, { "no-read-only", FALSE },
  { "no-wrap", TRUE } };

GST_START_TEST (test_read_only_pages)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48");
  const guint n_frames = 3;

  test_disguise_driver (wrappers[__i__].disguise);
  g_setenv ("GST_CL_FORCE", "hand-over", TRUE);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", invert.launch);
  for (guint i = 0; i < n_frames; i++)
    sweep_check_buffer (harness, &invert, caps, camera_buffer (rand));

  gboolean copies = wrappers[__i__].copies ||
      gst_cl_context_has_trait (
          GST_CL_FILTER (harness->element)->context, GST_CL_TRAIT_DISCRETE);
  fail_unless_equals_uint64 (test_stat (harness->element, "bytes-staged"),
      copies ? n_frames * FRAME_BYTES : 0);
}
GST_END_TEST;

static const gchar stash_cl[] =
    "__kernel void stash (__global int *out, __local int *more) {"
    "  __local int some[1024];"
    "  some[get_local_id (0)] = more[get_local_id (0)] = out[0];"
    "  barrier (CLK_LOCAL_MEM_FENCE);"
    "  out[1] = some[out[2]] + more[out[2]];"
    "}";

static const struct {
  const gchar *disguise;
  gsize group;
  gsize local_bytes;
  const gchar *words;
} launches[] = {
  { "small", 128, 1024, "128 work-items|allows it 64" },
  { "small-kernels", 128, 1024, "128 work-items in a group|allows it 64" },
  { "small", 64, 16384, "bytes of local memory|allows it 16384" },
};

GST_START_TEST (test_a_launch_past_a_limit_names_it)
{
  g_autoptr (GError) error = NULL;

  test_disguise_driver (launches[__i__].disguise);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);
  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (context, stash_cl, "stash", NULL);
  g_autoptr (GstMemory) memory = gst_cl_memory_new (context, 16, NULL, NULL);
  GstCLRange range = { .group = { launches[__i__].group } };
  GstCLArg args[] = { GST_CL_ARG_INOUT (memory),
    GST_CL_ARG_BYTES (NULL, launches[__i__].local_bytes) };

  fail_unless (
      gst_cl_kernel_check_group (kernel, (gsize[3]){ 8, 8 }, 1024, NULL));
  fail_if (gst_cl_kernel_check_group (
      kernel, range.group, launches[__i__].local_bytes, NULL));
  fail_if (gst_cl_queue_launch (
               queue, kernel, &range, args, G_N_ELEMENTS (args), &error) &&
      gst_cl_queue_submit (queue, &error));
  fail_unless (g_error_matches (error, GST_CL_ERROR, GST_CL_ERROR_LIMIT));
  test_assert_contains (error->message, launches[__i__].words);
  test_assert_contains (
      error->message, gst_cl_context_get_device (context)->name);
  test_assert_contains (error->message, "\"stash\"|another device");
}
GST_END_TEST;

/* Without this, a run of the tests on the small GPU might prove nothing. */
GST_START_TEST (test_the_small_gpu_is_small)
{
  test_disguise_driver ("small");
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  const GstCLDeviceInfo *device = gst_cl_context_get_device (context);

  fail_unless (gst_cl_context_has_trait (context, GST_CL_TRAIT_GPU_SCHEDULE));
  fail_unless (device->max_group_size == 64 && device->local_memory == 16384 &&
      device->max_allocation == 128 << 20 && !device->has_doubles &&
      !device->has_images);
  fail_if (gst_cl_kernel_new (
      context, "__kernel void wide (__global double *x) {}", "wide", NULL));
}
GST_END_TEST;

static const struct {
  const gchar *launch;
  gint32 result;
} on_large_integers[] = {
  { "clactivation function=relu", 123456789 },
  { "clactivation function=abs", 123456789 },
  { "clactivation function=linear a=1 b=1" },
};

/* A float holds neither 123456789 nor the number after it. */
GST_START_TEST (test_no_doubles_give_no_wrong_integers)
{
  const gint32 input[] = { 123456789 },
               result = on_large_integers[__i__].result;
  g_autoptr (GstCaps) caps = test_caps ("int32 1:1:1:1");

  test_disguise_driver ("small");
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", on_large_integers[__i__].launch);
  if (result) {
    g_autoptr (GstBuffer) output =
        test_process (harness, caps, test_buffer_of (input));

    gst_check_buffer_data (output, &result, sizeof result);
    return;
  }
  fail_if (test_push (harness, caps, test_buffer_of (input)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "doubles|int32|clconvert");
}
GST_END_TEST;

static Suite *
drivers_suite (void)
{
  Suite *suite = suite_create ("drivers");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (
      tcase, test_an_unusable_gpu_is_passed_over, 0, G_N_ELEMENTS (unusable));
  tcase_add_loop_test (tcase, test_read_only_pages, 0, G_N_ELEMENTS (wrappers));
  tcase_add_loop_test (
      tcase, test_a_launch_past_a_limit_names_it, 0, G_N_ELEMENTS (launches));
  tcase_add_test (tcase, test_the_small_gpu_is_small);
  tcase_add_loop_test (tcase, test_no_doubles_give_no_wrong_integers, 0,
      G_N_ELEMENTS (on_large_integers));
  return suite;
}

GST_CHECK_MAIN (drivers)
