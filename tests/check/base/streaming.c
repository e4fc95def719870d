/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Threads, changing properties, order and back-pressure. */
#include <gst/app/app.h>
#include <gst/controller/controller.h>
#include <gst/video/video.h>
#include <reference/median.h>
#include <reference/pointwise.h>
#include <support/sweep.h>

#define N_BRANCHES 8

typedef struct {
  guint8 value;
  gint frames;
  gint wrong;
} Branch;

static void
check_branch (GstElement *sink, GstBuffer *buffer, GstPad *pad, Branch *branch)
{
  guint8 expected[32 * 8];

  memset (expected, branch->value, sizeof expected);
  branch->wrong +=
      gst_buffer_memcmp (buffer, 0, expected, sizeof expected) != 0 ||
      GST_BUFFER_OFFSET (buffer) != (guint64) branch->frames * sizeof expected;
  branch->frames++;
}

GST_START_TEST (test_branches_keep_their_own_pictures)
{
  g_autoptr (GString) launch = g_string_new (
      "fakesrc num-buffers=1000 sizetype=fixed sizemax=256 filltype=zero ! "
      "video/x-raw,format=GRAY8,width=32,height=8,framerate=30/1 ! tee name=t");
  Branch branches[N_BRANCHES] = { 0 };

  test_set_mode (__i__);
  for (gint n = 0; n < N_BRANCHES; n++) {
    g_string_append_printf (launch,
        " t. ! queue ! clbitwise operation=xor scalar=%d ! fakesink name=out%d "
        "signal-handoffs=true",
        n, n);
  }
  g_autoptr (GstElement) pipeline = test_pipeline_new ("%s", launch->str);
  for (gint n = 0; n < N_BRANCHES; n++) {
    g_autofree gchar *name = g_strdup_printf ("out%d", n);
    g_autoptr (GstElement) sink =
        gst_bin_get_by_name (GST_BIN (pipeline), name);

    branches[n].value = n;
    g_signal_connect (sink, "handoff", G_CALLBACK (check_branch), &branches[n]);
  }

  fail_unless (test_pipeline_run (pipeline) == NULL);
  for (gint n = 0; n < N_BRANCHES; n++) {
    fail_unless_equals_int (branches[n].frames, 1000);
    fail_unless_equals_int (branches[n].wrong, 0);
  }
}
GST_END_TEST;

typedef struct {
  GstElement *median;
  GstElement *bitwise;
  gint stop;
} Race;

static gpointer
change_properties (gpointer data)
{
  Race *race = data;

  for (guint i = 0; !g_atomic_int_get (&race->stop); i++) {
    g_object_set (race->median, "radius", i % 3, NULL);
    g_object_set (race->bitwise, "scalar", i / 3 % 2 ? "1,2,3" : "0x80", NULL);
    g_usleep (100);
  }
  return NULL;
}

static gboolean
has_same_samples (const RefFrame *a, const RefFrame *b)
{
  for (gint p = 0; p < a->n_planes; p++) {
    if (memcmp (a->planes[p].samples, b->planes[p].samples,
            sizeof (guint64) * a->planes[p].width * a->planes[p].height) != 0)
      return FALSE;
  }
  return TRUE;
}

GST_START_TEST (test_each_frame_has_one_setting)
{
  static const RefBitwise scalars[] = { { '^', 1, { 0x80 } },
    { '^', 3, { 1, 2, 3 } } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("I420 40x20");
  guint settings_seen = 0;

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clmedian ! clbitwise operation=xor scalar=0x80");
  g_autoptr (GstElement) median =
      gst_harness_find_element (harness, "clmedian");
  g_autoptr (GstElement) bitwise =
      gst_harness_find_element (harness, "clbitwise");
  Race race = { median, bitwise };
  GThread *thread = g_thread_new (NULL, change_properties, &race);

  for (gint frame = 0; frame < 100 || settings_seen != 0x3f; frame++) {
    GstBuffer *input = test_random_buffer (caps, rand, TEST_TIGHT);
    g_autoptr (RefFrame) in = test_read_frame (caps, input);
    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    g_autoptr (RefFrame) actual = test_read_output (harness, output);
    guint matches = 0;

    for (gint setting = 0; setting < 6; setting++) {
      g_autoptr (RefFrame) expected = ref_frame_copy (in);

      ref_median (in, expected, &(RefMedian){ setting / 2, 50 });
      ref_bitwise (expected, expected, &scalars[setting % 2]);
      matches |= has_same_samples (actual, expected) << setting;
    }
    fail_unless (matches != 0, "frame %d mixes settings", frame);
    settings_seen |= matches;
  }
  g_atomic_int_set (&race.stop, TRUE);
  g_thread_join (thread);
}
GST_END_TEST;

GST_START_TEST (test_controller_sets_each_frame)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clthreshold mode=truncate");
  g_autoptr (GstControlSource) source = gst_interpolation_control_source_new ();
  g_autoptr (GstCaps) caps = test_caps ("uint8 1:1:1:1");
  const guint8 white[] = { 255 };

  gst_object_add_control_binding (GST_OBJECT (harness->element),
      gst_direct_control_binding_new_absolute (
          GST_OBJECT (harness->element), "threshold", source));
  for (guint8 i = 0; i < 5; i++) {
    GstBuffer *input = test_buffer_of (white);

    gst_timed_value_control_source_set (
        GST_TIMED_VALUE_CONTROL_SOURCE (source), i * GST_SECOND, i);
    GST_BUFFER_PTS (input) = i * GST_SECOND;
    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    gst_check_buffer_data (output, &i, 1);
  }
}
GST_END_TEST;

GST_START_TEST (test_timestamps_and_metas_go_along)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstCaps) caps = test_caps ("I420 64x48");
  GstBuffer *input = test_random_buffer (caps, rand, TEST_PADDED);

  test_set_mode (__i__);
  g_autoptr (GstHarness) harness =
      test_harness_new ("clupload ! clmedian ! clclz ! clbitwise ! cldownload");
  GST_BUFFER_PTS (input) = 7;
  GST_BUFFER_DURATION (input) = 9;
  gst_buffer_add_video_region_of_interest_meta (input, "face", 1, 2, 3, 4);

  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  fail_unless (
      GST_BUFFER_PTS (output) == 7 && GST_BUFFER_DURATION (output) == 9);
  fail_unless_equals_int (gst_buffer_get_n_meta (output,
                              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
      1);
}
GST_END_TEST;

static GstPadProbeReturn
count_buffer (GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
  g_atomic_int_inc ((gint *) count);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_a_stalled_consumer_stops_the_producer)
{
  gint produced = 0;

  test_set_mode (__i__);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc name=in ! video/x-raw,format=GRAY8 ! clmedian ! clbitwise "
      "! appsink name=out max-buffers=1 sync=false");
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      count_buffer, &produced, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_sample_unref (gst_app_sink_pull_sample (GST_APP_SINK (sink)));
  g_usleep (300000);
  fail_unless (
      g_atomic_int_get (&produced) <= 6, "%d frames piled up", produced);
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST;

GST_START_TEST (test_no_frame_crosses_a_seek)
{
  test_set_mode (__i__);
  g_autoptr (GstElement) pipeline = test_pipeline_new (
      "videotestsrc ! video/x-raw,format=GRAY8,framerate=10/1 ! clmedian ! "
      "clbitwise ! appsink name=out max-buffers=1 sync=false");
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (guint64 start = 0; start < 50; start++) {
    for (guint64 frame = 0; frame < 3; frame++) {
      g_autoptr (GstSample) sample =
          gst_app_sink_pull_sample (GST_APP_SINK (sink));

      fail_unless_equals_uint64 (
          GST_BUFFER_PTS (gst_sample_get_buffer (sample)),
          start * GST_SECOND + frame * GST_SECOND / 10);
    }
    fail_unless (gst_element_seek_simple (pipeline, GST_FORMAT_TIME,
        GST_SEEK_FLAG_FLUSH, (start + 1) * GST_SECOND));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST;

static GstPadActivateModeFunction activate;

static gboolean
activate_and_ask (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean on)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  gboolean ok = activate (pad, parent, mode, on);

  gst_pad_mark_reconfigure (GST_ELEMENT (parent)->srcpads->data);
  fail_if (gst_pad_query (pad, query));
  return ok;
}

/* A tee asks even a pad that is stopping, and which still has its caps. */
GST_START_TEST (test_a_query_meets_a_stopped_element)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", __i__ ? "clbitwise" : "clupload");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x4");
  GstPad *pad = harness->element->sinkpads->data;

  gst_buffer_unref (
      test_process (harness, caps, gst_buffer_new_allocate (NULL, 16, NULL)));
  activate = GST_PAD_ACTIVATEMODEFUNC (pad);
  gst_pad_set_activatemode_function (pad, activate_and_ask);
  gst_element_set_state (harness->element, GST_STATE_READY);
  gst_pad_set_activatemode_function (pad, activate);
  gst_element_set_state (harness->element, GST_STATE_PLAYING);
}
GST_END_TEST;

static Suite *
streaming_suite (void)
{
  Suite *suite = suite_create ("streaming");
  TCase *tcase = test_case_new (suite, "general");

  test_add_in_all_modes (tcase, test_branches_keep_their_own_pictures);
  test_add_in_all_modes (tcase, test_each_frame_has_one_setting);
  tcase_add_test (tcase, test_controller_sets_each_frame);
  test_add_in_all_modes (tcase, test_timestamps_and_metas_go_along);
  test_add_in_all_modes (tcase, test_a_stalled_consumer_stops_the_producer);
  test_add_in_all_modes (tcase, test_no_frame_crosses_a_seek);
  tcase_add_loop_test (tcase, test_a_query_meets_a_stopped_element, 0, 2);
  return suite;
}

GST_CHECK_MAIN (streaming)
