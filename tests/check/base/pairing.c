/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames an element with side inputs pairs, and that it never hangs. */
#include <support/rig.h>

#define MS GST_MSECOND

/* With clconcat, an output shows both of its inputs. */
static GstHarness *lead, *side;

static void
start (const gchar *properties)
{
  lead = test_harness_new ("clconcat %s", properties);
  side = gst_harness_new_with_element (lead->element, "sink_1", NULL);
  gst_harness_set_live (lead, FALSE);
  gst_harness_set_live (side, FALSE);
}

static void
stop (void)
{
  g_clear_pointer (&lead, test_harness_free);
  g_clear_pointer (&side, test_harness_free);
}

/* A frame of 40 ms, full of @value. A negative time stands for none. */
static GstFlowReturn
push_wide (GstHarness *to, gint ms, guint8 value, guint width)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %ux1", width);
  GstBuffer *buffer = gst_buffer_new_allocate (NULL, width, NULL);

  gst_buffer_memset (buffer, 0, value, width);
  GST_BUFFER_PTS (buffer) =
      ms < 0 ? GST_CLOCK_TIME_NONE : (GstClockTime) ms * MS;
  GST_BUFFER_DURATION (buffer) = 40 * MS;
  return test_push (to, caps, buffer);
}

#define push(to, ms, value) \
  fail_unless_equals_int (push_wide (to, ms, value, 4), GST_FLOW_OK)

static void
expect (guint8 partner, gsize size)
{
  g_autoptr (GstBuffer) output = gst_harness_pull (lead);

  fail_unless (output != NULL);
  fail_unless_equals_int (gst_buffer_get_size (output), size);
  fail_unless (gst_buffer_memcmp (output, size - 1, &partner, 1) == 0);
}

static void
expect_error (const gchar *words)
{
  g_autofree gchar *error = test_pop_error (lead->element);

  test_assert_contains (error, words);
}

GST_START_TEST (test_jitter_and_gaps)
{
  start ("");
  push (side, 1, 1);
  push (lead, 0, 0);
  expect (1, 8);
  push (lead, 40, 0);
  push (side, 41, 2);
  expect (2, 8);
  gst_harness_push_event (side, gst_event_new_gap (81 * MS, 80 * MS));
  push (lead, 80, 0);
  expect (2, 8);
}
GST_END_TEST;

GST_START_TEST (test_no_timestamps)
{
  start ("");
  push (side, -1, 1);
  push (side, -1, 2);
  for (guint8 i = 1; i <= 3; i++) {
    push (lead, -1, 0);
    if (i == 3)
      push (side, -1, 3);
    expect (i, 8);
  }
}
GST_END_TEST;

GST_START_TEST (test_caps_follow_the_paired_frame)
{
  start ("");
  gst_harness_set_src_caps (lead, test_caps ("GRAY8 4x1"));
  fail_if (gst_pad_has_current_caps (lead->sinkpad));
  push (side, 0, 1);
  fail_unless_equals_int (push_wide (side, 40, 2, 12), GST_FLOW_OK);
  push (lead, 0, 0);
  expect (1, 8);
  push (lead, 40, 0);
  expect (2, 16);
}
GST_END_TEST;

GST_START_TEST (test_live_deadline)
{
  start ("latency=5000000");
  gst_harness_set_live (side, TRUE);
  gst_harness_set_upstream_latency (lead, 0);
  gst_harness_set_upstream_latency (side, 20 * MS);
  fail_unless_equals_uint64 (gst_harness_query_latency (lead), 25 * MS);
  gst_harness_use_testclock (lead);
  push (side, 0, 1);
  push (lead, 80, 0);
  fail_unless (gst_harness_crank_single_clock_wait (lead));
  expect (1, 8);
  fail_unless_equals_uint64 (
      gst_clock_get_time (GST_ELEMENT_CLOCK (lead->element)), 105 * MS);
}
GST_END_TEST;

GST_START_TEST (test_live_side_starts_late)
{
  start ("");
  gst_harness_set_live (side, TRUE);
  gst_harness_use_testclock (lead);
  push (lead, 0, 0);
  fail_unless (gst_harness_crank_single_clock_wait (lead));
  push (side, 0, 1);
  expect (1, 8);
}
GST_END_TEST;

GST_START_TEST (test_live_side_never_starts)
{
  start ("");
  gst_harness_set_live (side, TRUE);
  gst_harness_use_testclock (lead);
  push (lead, 0, 0);
  fail_unless (gst_harness_crank_single_clock_wait (lead));
  gst_harness_push_event (lead, gst_event_new_eos ());
  fail_unless_equals_int (gst_harness_buffers_received (lead), 0);
  expect_error ("sink_1|no frame");
}
GST_END_TEST;

static void
push_live_side (gint first_ms, gint end_ms)
{
  for (gint ms = first_ms; ms < end_ms; ms += 40)
    push (side, ms, ms / 40);
}

static gpointer
push_two_seconds (gpointer data)
{
  push_live_side (0, 2400);
  return NULL;
}

GST_START_TEST (test_live_side_keeps_the_same_moment)
{
  start ("");
  gst_harness_set_live (side, TRUE);
  g_thread_join (g_thread_new (NULL, push_two_seconds, NULL));
  push (lead, 0, 0);
  expect (0, 8);
  push (lead, 2000, 0);
  expect (50, 8);
}
GST_END_TEST;

/* Past the bound, a live "sink" loses its frame, and any other gets the oldest.
 */
GST_START_TEST (test_live_history_is_bounded)
{
  g_autoptr (GstBus) bus = NULL;

  start ("");
  bus = gst_element_get_bus (lead->element);
  gst_harness_set_live (side, TRUE);
  gst_harness_set_live (lead, __i__);
  push_live_side (0, 8040);
  push (lead, 2000, 0);
  if (!__i__)
    expect (74, 8);
  push (lead, 3000, 0);
  expect (75, 8);

  g_autoptr (GstMessage) warning =
      gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING);
  fail_unless (warning != NULL);
}
GST_END_TEST;

static GstBufferPool *
pool_of (guint count, GstCaps *caps)
{
  GstBufferPool *pool = gst_buffer_pool_new ();
  GstStructure *config = gst_buffer_pool_get_config (pool);

  gst_buffer_pool_config_set_params (config, caps, 4, count, count);
  gst_buffer_pool_set_config (pool, config);
  gst_buffer_pool_set_active (pool, TRUE);
  return pool;
}

static GstBufferPoolAcquireParams now = {
  .flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT
};

GST_START_TEST (test_live_side_spares_a_small_pool)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  g_autoptr (GstBufferPool) pool = pool_of (2, caps);
  GstBuffer *buffer;

  start ("");
  gst_harness_set_live (side, TRUE);
  for (guint8 i = 0; i < 30; i++) {
    fail_unless_equals_int (
        gst_buffer_pool_acquire_buffer (pool, &buffer, &now), GST_FLOW_OK);
    gst_buffer_memset (buffer, 0, i, 4);
    GST_BUFFER_PTS (buffer) = 40 * MS * i;
    fail_unless_equals_int (test_push (side, caps, buffer), GST_FLOW_OK);
  }
  for (guint8 i = 0; i < 30; i += 7) {
    push (lead, 40 * i, 0);
    expect (i, 8);
  }
  gst_buffer_pool_set_active (pool, FALSE);
}
GST_END_TEST;

GST_START_TEST (test_empty_gap_buffers)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  g_autoptr (GstBuffer) gap = gst_buffer_new ();

  start ("");
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  GST_BUFFER_PTS (gap) = 40 * MS;
  GST_BUFFER_DURATION (gap) = 80 * MS;
  push (side, 0, 1);
  fail_unless_equals_int (
      test_push (side, caps, gst_buffer_ref (gap)), GST_FLOW_OK);
  g_autoptr (GstBuffer) passed =
      test_process (lead, caps, gst_buffer_ref (gap));
  fail_unless_equals_int (gst_buffer_get_size (passed), 0);
  push (lead, 80, 0);
  expect (1, 8);
}
GST_END_TEST;

/* Downstream may be waiting for each of these, and no frame need follow. In the
 * last turn, none has come before either. */
GST_START_TEST (test_new_caps_hold_up_no_pause)
{
  GstEvent *event = __i__ == 0 ? gst_event_new_gap (40 * MS, 40 * MS)
      : __i__ == 1             ? gst_event_new_stream_group_done (1)
                   : gst_event_new_segment_done (GST_FORMAT_TIME, 80 * MS);
  GstEventType type = GST_EVENT_TYPE (event);

  start ("");
  if (__i__ < 3) {
    push (side, 0, 1);
    push (lead, 0, 0);
    expect (1, 8);
  }
  gst_harness_set_src_caps (lead, test_caps ("GRAY8 8x1"));
  fail_unless (gst_harness_push_event (lead, event));
  fail_unless (test_pull_event (lead, type));

  push (side, 80, 2);
  fail_unless_equals_int (push_wide (lead, 80, 0, 8), GST_FLOW_OK);
  expect (2, 12);
}
GST_END_TEST;

GST_START_TEST (test_stream_starts_with_a_gap)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  GstBuffer *gap = gst_buffer_new ();

  start ("");
  GST_BUFFER_FLAG_SET (gap, GST_BUFFER_FLAG_GAP);
  GST_BUFFER_PTS (gap) = 0;
  fail_unless_equals_int (test_push (lead, caps, gap), GST_FLOW_OK);
  push (lead, 40, 0);
  push (side, 40, 1);
  expect (1, 8);
}
GST_END_TEST;

GST_START_TEST (test_side_answers_context_query)
{
  g_autoptr (GstQuery) query = gst_query_new_context ("gst.opencl.context");
  GstContext *context = NULL;

  start ("");
  fail_unless (gst_pad_peer_query (side->srcpad, query));
  gst_query_parse_context (query, &context);
  fail_unless (context != NULL);
}
GST_END_TEST;

GST_START_TEST (test_drain_returns_side_frames)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x1");
  g_autoptr (GstBufferPool) pool = pool_of (1, caps);
  g_autoptr (GstQuery) drain = gst_query_new_drain ();
  GstBuffer *buffer;

  start ("");
  gst_buffer_pool_acquire_buffer (pool, &buffer, NULL);
  gst_buffer_memset (buffer, 0, 7, 4);
  test_push (side, caps, buffer);
  fail_unless (gst_pad_peer_query (side->srcpad, drain));
  fail_unless_equals_int (
      gst_buffer_pool_acquire_buffer (pool, &buffer, &now), GST_FLOW_OK);
  gst_buffer_memset (buffer, 0, 9, 4);
  gst_buffer_unref (buffer);
  gst_buffer_pool_set_active (pool, FALSE);
  push (lead, 0, 0);
  expect (7, 8);
}
GST_END_TEST;

static void
flush (GstHarness *harness)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
}

static void
start_loop (GstHarness *harness, guint32 seqnum, gint base_ms)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.flags = GST_SEGMENT_FLAG_SEGMENT;
  segment.start = 400 * MS;
  segment.base = base_ms * MS;

  GstEvent *event = gst_event_new_segment (&segment);
  gst_event_set_seqnum (event, seqnum);
  gst_harness_push_event (harness, event);
}

/* A demuxer starts a loop at the key frame before its beginning. */
GST_START_TEST (test_frames_before_a_loop_do_not_count)
{
  start ("");
  push (side, 0, 1);
  push (lead, 0, 0);
  expect (1, 8);
  for (gint i = 0; i < 2; i++) {
    guint32 seqnum = gst_util_seqnum_next ();

    start_loop (lead, seqnum, i * 2000);
    start_loop (side, seqnum, i * 1000);
  }
  push (side, 360, 2);
  push (lead, 400, 0);
  push (side, 400, 3);
  expect (3, 8);
}
GST_END_TEST;

static gboolean
refuse_event (GstPad *pad, GstObject *parent, GstEvent *event)
{
  gst_event_unref (event);
  return FALSE;
}

/* First the side refuses the seek, then "sink" does. */
GST_START_TEST (test_refused_seek)
{
  start ("");
  push (side, 0, 1);
  gst_pad_set_event_function ((__i__ ? lead : side)->srcpad, refuse_event);
  fail_unless_equals_int (
      gst_harness_push_upstream_event (lead,
          gst_event_new_seek (1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
              GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0)),
      !__i__);
  push (lead, 0, 0);
  expect (1, 8);
}
GST_END_TEST;

static guint
count_seeks (GstHarness *harness)
{
  guint count = 0;

  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (harness));
       gst_event_unref (event))
    count += GST_EVENT_TYPE (event) == GST_EVENT_SEEK;
  return count;
}

GST_START_TEST (test_one_seek_from_two_sinks)
{
  g_autoptr (GstEvent) seek = gst_event_new_seek (1, GST_FORMAT_TIME,
      GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_NONE, 0);

  start ("");
  for (gint i = 0; i < 2; i++)
    fail_unless (gst_harness_push_upstream_event (lead, gst_event_ref (seek)));
  fail_unless_equals_int (count_seeks (lead), 1);
  fail_unless_equals_int (count_seeks (side), 1);
}
GST_END_TEST;

GST_START_TEST (test_seek_past_side_end)
{
  start (__i__ ? "eos-action=end" : "");
  push (side, 0, 1);
  push (lead, 0, 0);
  expect (1, 8);
  gst_harness_push_event (side, gst_event_new_eos ());
  flush (lead);
  flush (side);
  gst_harness_push_event (side, gst_event_new_eos ());
  fail_unless_equals_int (
      push_wide (lead, 0, 0, 4), __i__ ? GST_FLOW_EOS : GST_FLOW_OK);
  if (!__i__)
    expect (1, 8);
}
GST_END_TEST;

GST_START_TEST (test_release_wakes_the_waiter)
{
  start ("");
  GstHarness *silent =
      gst_harness_new_with_element (lead->element, "sink_2", NULL);

  gst_harness_set_live (silent, FALSE);
  push (side, 0, 1);
  push (lead, 0, 0);
  /* This releases the pad. */
  gst_harness_teardown (silent);
  expect (1, 8);
}
GST_END_TEST;

GST_START_TEST (test_stop_while_waiting)
{
  start ("");
  push (lead, 0, 0);
  fail_unless_equals_int (gst_element_set_state (lead->element, GST_STATE_NULL),
      GST_STATE_CHANGE_SUCCESS);
  fail_unless_equals_int (gst_harness_buffers_received (lead), 0);
}
GST_END_TEST;

static gpointer
flood_side (gpointer data)
{
  GstFlowReturn flow = GST_FLOW_OK;

  while (flow == GST_FLOW_OK)
    flow = push_wide (side, -1, 1, 4);
  return GINT_TO_POINTER (flow);
}

GST_START_TEST (test_main_ends_first)
{
  start ("");
  GThread *thread = g_thread_new (NULL, flood_side, NULL);

  push (lead, 0, 0);
  expect (1, 8);
  gst_harness_push_event (lead, gst_event_new_eos ());
  fail_unless_equals_int (
      GPOINTER_TO_INT (g_thread_join (thread)), GST_FLOW_EOS);
}
GST_END_TEST;

GST_START_TEST (test_misfit_in_mid_stream)
{
  g_autoptr (GstCaps) taller = test_caps ("GRAY8 4x2");

  start ("");
  push (side, -1, 1);
  test_push (side, taller, gst_buffer_new_allocate (NULL, 8, NULL));
  push (lead, -1, 0);
  fail_unless_equals_int (push_wide (lead, -1, 0, 4), GST_FLOW_ERROR);
  expect (1, 8);
  expect_error ("sink_1|GRAY8 4x2|GRAY8 4x1");
}
GST_END_TEST;

GST_START_TEST (test_pad_joins_while_playing)
{
  start ("");
  push (side, 0, 1);
  push (side, 40, 2);
  push (lead, 0, 0);
  expect (1, 8);

  g_autoptr (GstHarness) third =
      gst_harness_new_with_element (lead->element, "sink_2", NULL);
  push (third, 40, 3);
  push (lead, 40, 0);
  expect (3, 12);
}
GST_END_TEST;

GST_START_TEST (test_reverse)
{
  GstSegment segment;

  start ("");
  push (side, 0, 1);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = GST_SECOND;
  gst_harness_push_event (side, gst_event_new_segment (&segment));
  fail_unless_equals_int (push_wide (side, 40, 2, 4), GST_FLOW_ERROR);
  expect_error ("sink_1|rate -1");
}
GST_END_TEST;

static Suite *
pairing_suite (void)
{
  Suite *suite = suite_create ("pairing");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_checked_fixture (tcase, NULL, stop);
  tcase_add_test (tcase, test_jitter_and_gaps);
  tcase_add_test (tcase, test_no_timestamps);
  tcase_add_test (tcase, test_caps_follow_the_paired_frame);
  tcase_add_test (tcase, test_live_deadline);
  tcase_add_test (tcase, test_live_side_starts_late);
  tcase_add_test (tcase, test_live_side_never_starts);
  tcase_add_test (tcase, test_live_side_keeps_the_same_moment);
  tcase_add_loop_test (tcase, test_live_history_is_bounded, 0, 2);
  tcase_add_test (tcase, test_live_side_spares_a_small_pool);
  tcase_add_test (tcase, test_empty_gap_buffers);
  tcase_add_loop_test (tcase, test_new_caps_hold_up_no_pause, 0, 4);
  tcase_add_test (tcase, test_stream_starts_with_a_gap);
  tcase_add_test (tcase, test_side_answers_context_query);
  tcase_add_test (tcase, test_drain_returns_side_frames);
  tcase_add_loop_test (tcase, test_refused_seek, 0, 2);
  tcase_add_test (tcase, test_frames_before_a_loop_do_not_count);
  tcase_add_test (tcase, test_one_seek_from_two_sinks);
  tcase_add_loop_test (tcase, test_seek_past_side_end, 0, 2);
  tcase_add_test (tcase, test_release_wakes_the_waiter);
  tcase_add_test (tcase, test_stop_while_waiting);
  tcase_add_test (tcase, test_main_ends_first);
  tcase_add_test (tcase, test_misfit_in_mid_stream);
  tcase_add_test (tcase, test_pad_joins_while_playing);
  tcase_add_test (tcase, test_reverse);
  return suite;
}

GST_CHECK_MAIN (pairing)
