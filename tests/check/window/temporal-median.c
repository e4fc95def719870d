/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <reference/median.h>
#include <support/rig.h>

#define MAX_FRAMES 63

/* An element, and the frames that it should remember. */
typedef struct {
  GstHarness *harness;
  GRand *rand;
  GPtrArray *history;
  guint frames;
} Rig;

static void
rig_init (Rig *rig, guint frames)
{
  rig->harness = test_harness_new ("cltemporalmedian frames=%u", frames);
  rig->rand = g_rand_new_with_seed (frames);
  rig->history =
      g_ptr_array_new_with_free_func ((GDestroyNotify) ref_frame_free);
  rig->frames = frames;
}

static void
rig_clear (Rig *rig)
{
  test_harness_free (rig->harness);
  g_rand_free (rig->rand);
  g_ptr_array_unref (rig->history);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Rig, rig_clear)

static RefFrame *
pick_from_history (
    const GPtrArray *history, gdouble percentile, gboolean ignore_zero)
{
  RefFrame *result = ref_frame_copy (history->pdata[0]);
  uint64_t samples[MAX_FRAMES];

  for (gint p = 0; p < result->n_planes; p++) {
    RefPlane *plane = &result->planes[p];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      for (guint f = 0; f < history->len; f++)
        samples[f] = ((RefFrame *) history->pdata[f])->planes[p].samples[i];
      plane->samples[i] = ref_pick_rank (
          result->type, samples, (gint) history->len, percentile, ignore_zero);
    }
  }
  return result;
}

/* Each frame has another percentile and another placement. */
static void
check_frames (Rig *rig, const gchar *format, guint count, gboolean ignore_zero)
{
  static const gdouble percentiles[] = { 50, 0, 100, 50, 33.3, 75, 12.5 };
  g_autoptr (GstCaps) caps = test_caps ("%s", format);

  for (guint i = 0; i < count; i++) {
    gdouble percentile = percentiles[i % G_N_ELEMENTS (percentiles)];
    GstBuffer *buffer =
        test_random_buffer (caps, rig->rand, i % TEST_N_PLACEMENTS);

    g_ptr_array_add (rig->history, test_read_frame (caps, buffer));
    if (rig->history->len > rig->frames)
      g_ptr_array_remove_index (rig->history, 0);
    g_object_set (rig->harness->element, "percentile", percentile,
        "ignore-zero", ignore_zero, NULL);

    g_autoptr (GstBuffer) output = test_process (rig->harness, caps, buffer);
    g_autoptr (RefFrame) actual = test_read_output (rig->harness, output);
    g_autoptr (RefFrame) expected =
        pick_from_history (rig->history, percentile, ignore_zero);
    g_autofree gchar *what =
        g_strdup_printf ("frame %u of %s, frames=%u", i, format, rig->frames);
    test_assert_frames_match (actual, expected, TEST_SAME_VALUE, what);
  }
}

static const struct {
  const gchar *format;
  guint frames;
  gboolean ignore_zero;
} rows[] = {
  { "P010_10BE 33x7", 1 },
  { "float32 7:11:5:2", 4, TRUE },
  { "float16 21:9:3:1 layout=nchw", 18 },
  { "int8 3:37:5:1", MAX_FRAMES, TRUE },
};

GST_START_TEST (test_types_and_lengths)
{
  test_set_mode (__i__);
  /* Each row is a build, so in the short form the modes take turns. */
  for (guint i = test_is_long () ? 0 : __i__; i < G_N_ELEMENTS (rows);
       i += test_is_long () ? 1 : 2) {
    g_auto (Rig) rig;

    rig_init (&rig, rows[i].frames);
    check_frames (
        &rig, rows[i].format, rows[i].frames + 8, rows[i].ignore_zero);
  }
}
GST_END_TEST;

GST_START_TEST (test_new_caps_restart)
{
  static const gchar *const formats[] = { "I420 33x7", "I420 34x7", "GRAY8 1x1",
    "YUY2 2101x3", "bayer:grbg 9x6", "RGB 20x6 interlace-mode=interleaved" };
  g_auto (Rig) rig;

  test_set_mode (__i__);
  rig_init (&rig, 5);
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_ptr_array_set_size (rig.history, 0);
    check_frames (&rig, formats[i], 12, FALSE);
  }
}
GST_END_TEST;

GST_START_TEST (test_flush_restarts)
{
  g_auto (Rig) rig;
  GstSegment segment;

  rig_init (&rig, 5);
  check_frames (&rig, "GRAY8 33x7", 7, FALSE);

  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (
      gst_harness_push_event (rig.harness, gst_event_new_flush_start ()));
  fail_unless (
      gst_harness_push_event (rig.harness, gst_event_new_flush_stop (TRUE)));
  fail_unless (
      gst_harness_push_event (rig.harness, gst_event_new_segment (&segment)));
  g_ptr_array_set_size (rig.history, 0);
  check_frames (&rig, "GRAY8 33x7", 7, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_ignore_zero_keeps_history)
{
  g_auto (Rig) rig;

  rig_init (&rig, 4);
  for (guint i = 0; i < 4; i++)
    check_frames (&rig, "float32 7:11:5:2", 3, i % 2);
}
GST_END_TEST;

GST_START_TEST (test_history_stays_on_device)
{
  g_auto (Rig) rig;

  test_set_mode (TEST_MODE_LIKE_A_GPU);
  rig_init (&rig, 5);
  check_frames (&rig, "uint8 1:64:32:1", 10, FALSE);
  fail_unless_equals_uint64 (
      test_stat (rig.harness->element, "bytes-uploaded"), 10 * 64 * 32);
}
GST_END_TEST;

GST_START_TEST (test_type_without_median)
{
  g_autoptr (GstHarness) harness = test_harness_new ("cltemporalmedian");
  g_autoptr (GstCaps) caps = test_caps ("int64 1:2:2:1");

  fail_if (test_push (harness, caps,
               gst_buffer_new_allocate (NULL, 32, NULL)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "int64|clconvert");
}
GST_END_TEST;

/* 63 frames of 1.9 GB are more than any device's largest buffer. */
GST_START_TEST (test_history_too_large)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("cltemporalmedian frames=63");
  g_autoptr (GstCaps) caps = test_caps ("RGBA 22000x22000");

  fail_if (test_push (harness, caps, gst_buffer_new ()) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "too large|frames");
}
GST_END_TEST;

static Suite *
temporal_median_suite (void)
{
  Suite *suite = suite_create ("temporal-median");
  TCase *tcase = test_case_new_shared (suite, "general");

  test_add_in_two_modes (tcase, test_types_and_lengths, TEST_MODE_LIKE_A_GPU);
  test_add_in_two_modes (tcase, test_new_caps_restart, TEST_MODE_PORTABLE);
  tcase_add_test (tcase, test_flush_restarts);
  tcase_add_test (tcase, test_ignore_zero_keeps_history);
  tcase_add_test (tcase, test_history_stays_on_device);
  tcase_add_test (tcase, test_type_without_median);
  tcase_add_test (tcase, test_history_too_large);
  return suite;
}

GST_CHECK_MAIN (temporal_median)
