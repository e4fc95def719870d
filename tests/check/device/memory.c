/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where frames live, how often they move, and who holds them. */
#include <gst/cl/cl.h>
#include <reference/pointwise.h>
#include <support/sweep.h>

#define FRAMES 20
#define FRAME_BYTES (64 * 48)
#define SOURCE \
  "videotestsrc num-buffers=20 ! video/x-raw,format=GRAY8,width=64,height=48 "

static const SweepRow invert = { "clbitwise operation=not", 0, ref_bitwise,
  &(RefBitwise){ '~', 1 } };
static const SweepRow keep = { "", 0, ref_bitwise, &(RefBitwise){ '|', 1 } };

static gboolean
is_discrete (void)
{
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  return gst_cl_context_has_trait (context, GST_CL_TRAIT_DISCRETE);
}

static const gchar *const chains[] = {
  "clmedian ! clbitwise operation=not ! clmedian radius=2",
  "clupload ! clmedian ! queue ! video/x-raw ! clmedian ! cldownload",
  "identity drop-allocation=true ! clmedian ! clclz ! clfloor",
};

GST_START_TEST (test_a_chain_transfers_once_each_way)
{
  test_set_mode (__i__ % TEST_N_MODES);
  g_autoptr (GstElement) pipeline =
      test_pipeline_new (SOURCE "! %s ! filesink location=/dev/null",
          chains[__i__ / TEST_N_MODES]);
  guint64 moved = is_discrete () ? FRAMES * FRAME_BYTES : 0;

  fail_unless (test_pipeline_run (pipeline) == NULL);
  fail_unless_equals_uint64 (test_stat (pipeline, "bytes-downloaded"), moved);
  fail_unless_equals_uint64 (test_stat (pipeline, "bytes-staged"),
      __i__ / TEST_N_MODES == 2 ? moved : 0);
  /* A table of results may go up too, once. */
  guint64 uploaded = test_stat (pipeline, "bytes-uploaded");
  fail_unless (
      uploaded >= moved && uploaded < moved + (moved ? FRAME_BYTES : 1),
      "%" G_GUINT64_FORMAT " bytes", uploaded);
}
GST_END_TEST;

GST_START_TEST (test_opencl_caps_are_not_read_back)
{
  test_set_mode (TEST_MODE_LIKE_A_GPU);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      SOURCE "! clmedian ! video/x-raw(memory:OpenCLMemory) ! fakesink");

  fail_unless (test_pipeline_run (pipeline) == NULL);
  fail_unless_equals_uint64 (test_stat (pipeline, "launches"), FRAMES);
  fail_unless_equals_uint64 (test_stat (pipeline, "bytes-downloaded"), 0);
}
GST_END_TEST;

static const struct {
  const gchar *between;
  gboolean has_feature;
} links[] = {
  { "identity", TRUE },
  { "tee ! queue", TRUE },
  { "videocrop left=8", FALSE },
  { "tee ! queue ! videocrop left=8", FALSE },
  { "aspectratiocrop aspect-ratio=1/1", FALSE },
};

GST_START_TEST (test_stock_filters_get_plain_caps)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (SOURCE
      "! clmedian name=median ! %s ! clmedian ! fakesink",
      links[__i__].between);
  g_autoptr (GstElement) median =
      gst_bin_get_by_name (GST_BIN (pipeline), "median");

  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, 60 * GST_SECOND),
      GST_STATE_CHANGE_SUCCESS);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (median->srcpads->data);
  fail_unless_equals_int (
      gst_caps_features_contains (
          gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_OPENCL),
      links[__i__].has_feature);
  fail_unless (test_pipeline_run (pipeline) == NULL);
}
GST_END_TEST;

GST_START_TEST (test_upload_before_a_stock_filter)
{
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      SOURCE "! clupload ! %s ! fakesink", links[__i__].between);
  g_autofree gchar *error = test_pipeline_run (pipeline);

  fail_unless (error == NULL, "%s", error);
}
GST_END_TEST;

GST_START_TEST (test_upload_and_download_keep_every_sample)
{
  static const gchar *const launches[] = { "clupload", "cldownload",
    "clupload ! cldownload" };
  SweepRow row = keep;

  row.launch = launches[__i__ / TEST_N_MODES];
  row.streams = SWEEP_VIDEO | SWEEP_TENSORS;
  sweep_run (&row, __i__ % TEST_N_MODES);
}
GST_END_TEST;

GST_START_TEST (test_upload_gives_opencl_memory)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("NV12 64x48");

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("clupload");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
  g_autoptr (GstCaps) actual = gst_pad_get_current_caps (harness->sinkpad);
  fail_unless (gst_memory_is_type (
      gst_buffer_peek_memory (output, 0), GST_CL_MEMORY_TYPE));
  fail_unless (gst_caps_features_contains (
      gst_caps_get_features (actual, 0), GST_CAPS_FEATURE_MEMORY_OPENCL));
}
GST_END_TEST;

GST_START_TEST (test_frames_come_from_a_pool)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48");
  GQuark mark = g_quark_from_static_string ("seen");
  guint fresh = 0;

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  for (gint i = 0; i < 100; i++) {
    g_autoptr (GstBuffer) output = test_process (
        harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
    GstMiniObject *memory =
        GST_MINI_OBJECT (gst_buffer_peek_memory (output, 0));

    fresh += !gst_mini_object_get_qdata (memory, mark);
    gst_mini_object_set_qdata (memory, mark, memory, NULL);
  }
  fail_unless (fresh <= 4, "%u frames were allocated", fresh);
}
GST_END_TEST;

static void
count_release (gpointer count)
{
  (*(guint *) count)++;
}

/* Memory that nobody touches is never really allocated. */
GST_START_TEST (test_a_pool_frees_idle_memory)
{
  const guint size = 4 << 20, burst = 50, kept = (64 << 20) / size;
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstBufferPool) pool = gst_cl_buffer_pool_new (context);
  GstStructure *config = gst_buffer_pool_get_config (pool);
  GQuark mark = g_quark_from_static_string ("seen");
  guint n_freed = 0;

  gst_buffer_pool_config_set_params (config, NULL, size, 2, 0);
  fail_unless (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE));
  for (guint round = 1; round <= 2; round++) {
    GstBufferList *held = gst_buffer_list_new ();

    for (guint i = 0; i < burst; i++) {
      GstBuffer *buffer;

      fail_unless_equals_int (
          gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
      GstMiniObject *memory =
          GST_MINI_OBJECT (gst_buffer_peek_memory (buffer, 0));
      if (!gst_mini_object_get_qdata (memory, mark))
        gst_mini_object_set_qdata (memory, mark, &n_freed, count_release);
      gst_buffer_list_add (held, buffer);
    }
    gst_buffer_list_unref (held);
    fail_unless_equals_int (n_freed, round * (burst - kept));
  }
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_input_is_released_at_once)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48");
  g_autoptr (GstBuffer) input = test_random_buffer (caps, rand, TEST_TIGHT);

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clbitwise ! clclz ! clmedian");
  g_autoptr (GstBuffer) output =
      test_process (harness, caps, gst_buffer_ref (input));
  fail_unless (output != NULL);
  ASSERT_MINI_OBJECT_REFCOUNT (input, "input", 1);
}
GST_END_TEST;

static GstBuffer *
random_opencl_buffer (GstHarness *harness, GstCaps *caps, GRand *rand)
{
  g_autoptr (GstBuffer) random = test_random_buffer (caps, rand, TEST_TIGHT);
  GstBuffer *buffer = gst_buffer_new ();
  GstMapInfo map;

  fail_unless (gst_buffer_map (random, &map, GST_MAP_READ));
  gst_buffer_append_memory (buffer,
      gst_cl_memory_new (
          GST_CL_FILTER (harness->element)->context, map.size, map.data, NULL));
  gst_buffer_unmap (random, &map);
  return buffer;
}

GST_START_TEST (test_in_place_only_when_writable)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("float32 3:20:10:1");

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("clactivation");
  GstBuffer *input = random_opencl_buffer (harness, caps, rand);
  g_autoptr (RefFrame) before = test_read_frame (caps, input);

  /* First another reference to the buffer, then one to its memory. */
  g_autoptr (GstBuffer) apart =
      test_process (harness, caps, gst_buffer_ref (input));
  g_autoptr (RefFrame) expected = test_read_output (harness, apart);
  gst_buffer_unref (test_process (harness, caps, gst_buffer_copy (input)));
  g_autoptr (RefFrame) after = test_read_frame (caps, input);
  test_assert_frames_match (after, before, TEST_SAME_BITS, "shared input");

  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  fail_unless (output == input);
  test_assert_frames_match (actual, expected, TEST_SAME_BITS, "in place");
}
GST_END_TEST;

GST_START_TEST (test_unusual_buffers)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 64x48"),
                      tall = test_caps ("GRAY8 64x50");
  GstMapInfo map;

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness = test_harness_new ("%s", invert.launch);
  g_autoptr (GstBuffer) whole = random_opencl_buffer (harness, tall, rand);

  /* Part of OpenCL memory; a plane in two memories; a picture upside down. */
  sweep_check_buffer (harness, &invert, caps,
      gst_buffer_copy_region (whole, GST_BUFFER_COPY_MEMORY, 67, FRAME_BYTES));
  sweep_check_buffer (harness, &invert, caps,
      gst_buffer_append (
          gst_buffer_copy_region (whole, GST_BUFFER_COPY_MEMORY, 5, 100),
          test_random_buffer (caps, rand, TEST_TIGHT)));
  GstBuffer *flipped = gst_buffer_copy (whole);
  gst_buffer_add_video_meta_full (flipped, 0, GST_VIDEO_FORMAT_GRAY8, 64, 48, 1,
      (gsize[4]){ 47 * 64 }, (gint[4]){ -64 });
  sweep_check_buffer (harness, &invert, caps, flipped);

  /* A decoder's frame, which stays mapped for writing. */
  fail_unless (gst_buffer_map (whole, &map, GST_MAP_READWRITE));
  for (gint value = 1; value < 3; value++) {
    memset (map.data, value, map.size);
    sweep_check_buffer (harness, &invert, tall, gst_buffer_ref (whole));
  }
  gst_buffer_unmap (whole, &map);
}
GST_END_TEST;

static Suite *
memory_suite (void)
{
  Suite *suite = suite_create ("memory");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_a_chain_transfers_once_each_way, 0,
      G_N_ELEMENTS (chains) * TEST_N_MODES);
  tcase_add_test (tcase, test_opencl_caps_are_not_read_back);
  tcase_add_loop_test (
      tcase, test_stock_filters_get_plain_caps, 0, G_N_ELEMENTS (links));
  tcase_add_loop_test (
      tcase, test_upload_before_a_stock_filter, 0, G_N_ELEMENTS (links));
  tcase_add_loop_test (
      tcase, test_upload_and_download_keep_every_sample, 0, 3 * TEST_N_MODES);
  test_add_in_all_modes (tcase, test_upload_gives_opencl_memory);
  test_add_in_all_modes (tcase, test_frames_come_from_a_pool);
  tcase_add_test (tcase, test_a_pool_frees_idle_memory);
  test_add_in_all_modes (tcase, test_input_is_released_at_once);
  test_add_in_all_modes (tcase, test_in_place_only_when_writable);
  test_add_in_all_modes (tcase, test_unusual_buffers);
  return suite;
}

GST_CHECK_MAIN (memory)
