/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element owes its neighbours when it passes their frames on: pools of
 * the right size that get their buffers back, flags, flows and gaps. */
#include <gst/video/video.h>
#include <support/rig.h>

#define N_FRAMES 30
#define N_KEPT 8
#define FORMAT "I420 64x64"

/* A pool that fails where a camera's would wait. */
static GstBufferPool *
fixed_pool_new (GstCaps *caps, guint count)
{
  GstBufferPool *pool = gst_video_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, 64 * 96, count, count);
  gst_buffer_pool_config_add_option (config, GST_BUFFER_POOL_OPTION_VIDEO_META);
  fail_unless (gst_buffer_pool_set_config (pool, config) &&
      gst_buffer_pool_set_active (pool, TRUE));
  return pool;
}

static void
fixed_pool_free (GstBufferPool *pool)
{
  gst_buffer_pool_set_active (pool, FALSE);
  gst_object_unref (pool);
}

static GstBuffer *
acquire (GstBufferPool *pool, guint frame)
{
  GstBufferPoolAcquireParams params = {
    .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT
  };
  GstBuffer *buffer;

  fail_unless (
      gst_buffer_pool_acquire_buffer (pool, &buffer, &params) == GST_FLOW_OK,
      "the pool is empty at frame %u", frame);
  gst_buffer_memset (buffer, 0, frame, gst_buffer_get_size (buffer));
  GST_BUFFER_PTS (buffer) = frame * GST_SECOND;
  return buffer;
}

static GstPadProbeReturn
ask_to_keep (GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
  if (GST_QUERY_TYPE (info->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool (info->data, NULL, 0, N_KEPT, 0);
  return GST_PAD_PROBE_HANDLED;
}

static guint
ask_for_minimum (GstHarness *harness, GstCaps *caps)
{
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  guint min;

  fail_unless (gst_pad_peer_query (harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, NULL, NULL, &min, NULL);
  return min;
}

static const struct {
  const gchar *launch;
  gboolean passes_on;
} elements[] = {
  { "clconvert", TRUE },
  { "clhistogram", TRUE },
  { "clregions", TRUE },
  { "clredact", TRUE },
  { "cloverlay", TRUE },
  { "cldownload", TRUE },
  { "clmedian radius=0", TRUE },
  { "clblur radius=0", TRUE },
  { "clremap", TRUE },
  { "clmedian" },
  { "clbitwise operation=not" },
};

GST_START_TEST (test_upstream_learns_what_downstream_keeps)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", elements[__i__].launch);
  g_autoptr (GstCaps) caps = test_caps (FORMAT);

  gst_pad_add_probe (harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      ask_to_keep, NULL, NULL);
  gst_harness_set_src_caps (harness, gst_caps_ref (caps));
  guint min = ask_for_minimum (harness, caps);
  fail_unless (elements[__i__].passes_on ? min >= N_KEPT : min == 0);
}
GST_END_TEST;

GST_START_TEST (test_upstream_is_asked_again_if_frames_begin_to_pass)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian name=median");
  g_autoptr (GstElement) median =
      gst_harness_find_element (harness, "clmedian");
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  gst_pad_add_probe (harness->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
      ask_to_keep, NULL, NULL);
  for (gint radius = 1; radius >= 0; radius--) {
    g_object_set (median, "radius", radius, NULL);
    gst_pad_check_reconfigure (harness->srcpad);
    gst_buffer_unref (test_process (
        harness, caps, test_random_buffer (caps, rand, TEST_TIGHT)));
  }
  fail_unless (gst_pad_check_reconfigure (harness->srcpad));
  fail_unless (ask_for_minimum (harness, caps) >= N_KEPT);
}
GST_END_TEST;

static void
count_freed (gpointer count, GstMiniObject *buffer)
{
  g_atomic_int_inc ((gint *) count);
}

/* A pool frees a buffer that comes back while its memory is still shared. */
GST_START_TEST (test_the_pool_can_use_its_buffers_again)
{
  static const gchar *const launches[] = { "clhistogram", "clregions",
    "clconvert ! video/x-raw,format=RGBA" };
  gboolean crops = __i__ == 2;
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s ! identity", launches[__i__]);
  g_autoptr (GstCaps) surface = test_caps (FORMAT);
  g_autoptr (GstCaps) caps = test_caps (crops ? "I420 32x32" : FORMAT);
  GstBufferPool *pool = fixed_pool_new (surface, 8);
  gint n_freed = 0;

  gst_harness_set_drop_buffers (harness, TRUE);
  for (guint i = 0; i < N_FRAMES; i++) {
    GstBuffer *buffer = acquire (pool, i);

    gst_mini_object_weak_ref (GST_MINI_OBJECT (buffer), count_freed, &n_freed);
    if (crops) {
      GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

      crop->x = crop->y = 8;
      crop->width = crop->height = 32;
    }
    fail_unless_equals_int (test_push (harness, caps, buffer), GST_FLOW_OK);
  }
  fail_unless (gst_harness_push_event (harness, gst_event_new_eos ()));
  fail_unless_equals_int (g_atomic_int_get (&n_freed), 0);
  fixed_pool_free (pool);
}
GST_END_TEST;

/* Every second frame is measured, and so leaves on another thread. */
GST_START_TEST (test_only_a_break_is_a_discontinuity)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clhistogram interval=2");
  g_autoptr (GstCaps) caps = test_caps (FORMAT);
  GstBufferPool *pool = fixed_pool_new (caps, 8);
  const guint late = 4;

  for (guint i = 0; i < 8; i++) {
    GstBuffer *input = acquire (pool, i);

    if (i == 0)
      GST_BUFFER_FLAG_SET (input, GST_BUFFER_FLAG_DISCONT);
    if (i == late) {
      gst_harness_push_upstream_event (harness,
          gst_event_new_qos (GST_QOS_TYPE_UNDERFLOW, 1, 1, late * GST_SECOND));
      fail_unless_equals_int (test_push (harness, caps, input), GST_FLOW_OK);
      continue;
    }

    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    fail_unless_equals_uint64 (GST_BUFFER_PTS (output), i * GST_SECOND);
    fail_unless_equals_int (
        GST_BUFFER_IS_DISCONT (output), i == 0 || i == late + 1);
  }
  fixed_pool_free (pool);
}
GST_END_TEST;

GST_START_TEST (test_an_unlinked_analyser)
{
  g_autoptr (GstElement) beside = test_pipeline_new (
      "videotestsrc num-buffers=20 ! tee name=t ! clhistogram t. ! fakesink");
  g_autoptr (GstElement) alone =
      test_pipeline_new ("videotestsrc num-buffers=1 ! clhistogram fakesrc "
                         "num-buffers=99 sizetype=fixed "
                         "datarate=4096 ! fakesink sync=true");

  fail_if (test_pipeline_run (beside));
  g_autofree gchar *error = test_pipeline_run (alone);
  test_assert_contains (error, "data stream error");
}
GST_END_TEST;

GST_START_TEST (test_a_gap_before_any_frame_goes_on)
{
  static const gchar *const launches[] = { "clsubtract", "clconcat",
    "clredact" };
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launches[__i__]);
  g_autoptr (GstHarness) side =
      gst_harness_new_with_element (harness->element, "sink_%u", NULL);

  gst_harness_set_src_caps (side, test_caps ("GRAY8 8x8"));
  gst_harness_set_src_caps (harness, test_caps ("GRAY8 8x8"));
  fail_unless (
      gst_harness_push_event (harness, gst_event_new_gap (0, GST_SECOND)));
  fail_unless (test_pull_event (harness, GST_EVENT_GAP) &&
      gst_pad_has_current_caps (harness->sinkpad));
}
GST_END_TEST;

static Suite *
pools_suite (void)
{
  Suite *suite = suite_create ("pools");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_upstream_learns_what_downstream_keeps, 0,
      G_N_ELEMENTS (elements));
  tcase_add_test (tcase, test_upstream_is_asked_again_if_frames_begin_to_pass);
  tcase_add_loop_test (tcase, test_the_pool_can_use_its_buffers_again, 0, 3);
  tcase_add_test (tcase, test_only_a_break_is_a_discontinuity);
  tcase_add_test (tcase, test_an_unlinked_analyser);
  tcase_add_loop_test (tcase, test_a_gap_before_any_frame_goes_on, 0, 3);
  return suite;
}

GST_CHECK_MAIN (pools)
