/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole pipelines that loop, seek, stall, and are relinked while they play. */
#include <glib/gstdio.h>
#include <support/rig.h>

#define RATE 25
#define FRAME (GST_SECOND / RATE)
#define GREY "video/x-raw,format=GRAY8,width=4,height=2,framerate=25/1"
#define SINK " ! fakesink name=out signal-handoffs=true "
#define JOIN "clconcat name=c axis=height" SINK
#define PATIENCE (120 * GST_SECOND)

/* Sources named a and b fill each frame with its number, so an output of
 * clconcat shows which two frames it joins. */
typedef struct {
  guint8 main, side;
} Pair;

static GstElement *pipeline;
static GArray *pairs;
static GMutex pairs_lock;
static gchar *folder;

static GstPadProbeReturn
stamp (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = gst_buffer_make_writable (info->data);

  gst_buffer_memset (buffer, 0, GST_BUFFER_OFFSET (buffer), G_MAXSIZE);
  info->data = buffer;
  return GST_PAD_PROBE_OK;
}

static void
record (GstElement *sink, GstBuffer *buffer)
{
  Pair pair;

  gst_buffer_extract (buffer, 0, &pair.main, 1);
  gst_buffer_extract (buffer, gst_buffer_get_size (buffer) - 1, &pair.side, 1);
  g_mutex_lock (&pairs_lock);
  g_array_append_val (pairs, pair);
  g_mutex_unlock (&pairs_lock);
}

static GstElement *
named (const gchar *name)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), name);

  return element;
}

static void
probe_source (const gchar *name, GstPadProbeCallback callback)
{
  if (named (name)) {
    gst_pad_add_probe (named (name)->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        callback, NULL, NULL);
  }
}

static void
close_pipeline (void)
{
  if (pipeline)
    gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_clear_object (&pipeline);
  g_clear_pointer (&pairs, g_array_unref);
}

static void
open_pipeline (GstElement *new)
{
  close_pipeline ();
  pipeline = new;
  pairs = g_array_new (FALSE, FALSE, sizeof (Pair));
  probe_source ("a", stamp);
  probe_source ("b", stamp);
  if (named ("out"))
    g_signal_connect (named ("out"), "handoff", G_CALLBACK (record), NULL);
}

#define OPEN(...) open_pipeline (test_pipeline_new (__VA_ARGS__))

static void
tear_down (void)
{
  close_pipeline ();
  if (!folder)
    return;

  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  for (const gchar *name; (name = g_dir_read_name (dir));) {
    g_autofree gchar *path = g_build_filename (folder, name, NULL);

    g_remove (path);
  }
  g_rmdir (folder);
  g_clear_pointer (&folder, g_free);
}

static void
await_message (GstMessageType type)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      bus, PATIENCE, type | GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  g_autoptr (GError) error = NULL;

  fail_unless (message != NULL, "the pipeline hangs");
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  fail_unless (GST_MESSAGE_TYPE (message) == type, "%s: %s",
      GST_MESSAGE_TYPE_NAME (message), error ? error->message : "too early");
}

static void
await_pairs (guint count)
{
  gint64 end = g_get_monotonic_time () + (gint64) PATIENCE / GST_USECOND;

  for (;; g_usleep (1000)) {
    g_mutex_lock (&pairs_lock);
    guint seen = pairs->len;
    g_mutex_unlock (&pairs_lock);
    if (seen >= count)
      return;
    fail_if (
        g_get_monotonic_time () > end, "%u of %u frames came", seen, count);
  }
}

static void
play_to_end (void)
{
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_message (GST_MESSAGE_EOS);
}

/* Outputs from number @at on join @count frames from @first with the frames of
 * the same number, or with the side's last. */
static void
assert_pairs (guint at, guint first, guint count, guint side_length)
{
  fail_unless (pairs->len >= at + count, "only %u frames came", pairs->len);
  for (guint i = 0; i < count; i++) {
    Pair pair = g_array_index (pairs, Pair, at + i);

    fail_unless (
        pair.main == first + i && pair.side == MIN (first + i, side_length - 1),
        "output %u joins frames %u and %u", at + i, pair.main, pair.side);
  }
}

static const struct {
  const gchar *write, *read;
  guint length;
} files[] = {
  { "matroskamux", "matroskademux", 2 * RATE },
  { "matroskamux", "matroskademux", RATE },
  { "matroskamux", "decodebin", RATE },
  { "matroskamux", "matroskademux ! queue", 4 * RATE },
  /* Its sound is three times as long as its video. */
  { "mux. audiotestsrc num-buffers=130 ! queue ! matroskamux name=mux",
      "matroskademux ! video/x-raw", RATE },
  { "pngenc", "decodebin", 1 },
  { "pngenc", "pngdec", 1 },
  { "pngenc", "pngdec ! imagefreeze", 1 },
};

/* Opens the first file as "sink" and another as the side, and prerolls. */
static gboolean
open_files (guint side, const gchar *properties)
{
  static const gchar *const needed[] = { "matroskamux", "audiotestsrc",
    "decodebin" };

  for (guint i = 0; i < G_N_ELEMENTS (needed); i++) {
    if (!test_has_element (needed[i])) {
      test_skip ("a stock muxer is missing");
      return FALSE;
    }
  }
  folder = g_dir_make_tmp (NULL, NULL);
  for (guint i = 0; i < 2; i++) {
    OPEN ("videotestsrc name=a num-buffers=%u ! " GREY
          " ! %s ! filesink location=%s/%u",
        files[i * side].length, files[i * side].write, folder, i);
    play_to_end ();
  }
  OPEN ("filesrc location=%s/0 ! %s ! clconcat name=c axis=height %s" SINK
        "filesrc location=%s/1 ! %s ! c.sink_1",
      folder, files[0].read, properties, folder, files[side].read);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  await_message (GST_MESSAGE_ASYNC_DONE);
  return TRUE;
}

static void
seek_to (guint frame, GstSeekFlags flags)
{
  fail_unless (gst_element_seek_simple (pipeline, GST_FORMAT_TIME,
      flags | GST_SEEK_FLAG_ACCURATE, (gint64) (frame * FRAME)));
}

GST_START_TEST (test_segment_seeks_loop)
{
  if (!open_files (__i__, ""))
    return;
  seek_to (0, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_message (GST_MESSAGE_SEGMENT_DONE);
  await_pairs (2 * RATE);
  seek_to (0, GST_SEEK_FLAG_SEGMENT);
  await_message (GST_MESSAGE_SEGMENT_DONE);
  seek_to (10, GST_SEEK_FLAG_NONE);
  await_message (GST_MESSAGE_EOS);

  assert_pairs (0, 0, 2 * RATE, files[__i__].length);
  assert_pairs (2 * RATE, 0, 2 * RATE, files[__i__].length);
  assert_pairs (4 * RATE, 10, 2 * RATE - 10, files[__i__].length);
  tear_down ();
}
GST_END_TEST;

GST_START_TEST (test_loop_past_the_side)
{
  if (!open_files (1, ""))
    return;
  fail_unless (gst_element_seek (pipeline, 1, GST_FORMAT_TIME,
      GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT | GST_SEEK_FLAG_ACCURATE,
      GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, 10 * FRAME - 1));
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_message (GST_MESSAGE_SEGMENT_DONE);
  fail_unless (
      gst_element_seek (pipeline, 1, GST_FORMAT_TIME, GST_SEEK_FLAG_ACCURATE,
          GST_SEEK_TYPE_SET, 37 * FRAME, GST_SEEK_TYPE_SET, -1));
  await_message (GST_MESSAGE_EOS);
  assert_pairs (0, 0, 10, RATE);
  assert_pairs (pairs->len - 13, 37, 13, RATE);
  tear_down ();
}
GST_END_TEST;

GST_START_TEST (test_segment_ends_with_the_side)
{
  if (!open_files (1, "eos-action=end"))
    return;
  seek_to (0, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_message (GST_MESSAGE_SEGMENT_DONE);
  await_pairs (RATE);
  assert_pairs (0, 0, RATE, RATE);
  fail_unless_equals_int (pairs->len, RATE);
  tear_down ();
}
GST_END_TEST;

GST_START_TEST (test_seek_past_the_side)
{
  if (!open_files (__i__, ""))
    return;
  seek_to (37, GST_SEEK_FLAG_FLUSH);
  play_to_end ();
  assert_pairs (0, 37, 2 * RATE - 37, files[__i__].length);
  tear_down ();
}
GST_END_TEST;

static void
add_side (const gchar *launch)
{
  GstElement *bin = gst_parse_bin_from_description (launch, TRUE, NULL);

  gst_object_set_name (GST_OBJECT (bin), "side");
  gst_bin_add (GST_BIN (pipeline), bin);
  probe_source ("b", stamp);
  fail_unless (gst_element_link_pads (bin, "src", named ("c"), "sink_1"));
  gst_element_sync_state_with_parent (bin);
}

GST_START_TEST (test_side_links_late)
{
  OPEN ("videotestsrc name=a num-buffers=20 ! " GREY " ! " JOIN);
  if (__i__)
    gst_object_unref (gst_element_request_pad_simple (named ("c"), "sink_1"));
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_message (GST_MESSAGE_WARNING);
  add_side ("videotestsrc name=b ! capsfilter caps=" GREY);
  await_message (GST_MESSAGE_EOS);
  assert_pairs (0, 0, 20, 20);
  tear_down ();
}
GST_END_TEST;

static void
remove_side (void)
{
  g_autoptr (GstElement) old = gst_object_ref (named ("side"));

  gst_pad_add_probe (old->srcpads->data, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM,
      NULL, NULL, NULL);
  gst_bin_remove (GST_BIN (pipeline), old);
  gst_element_set_state (old, GST_STATE_NULL);
}

/* The first side holds its thread in our pad when it is taken away. */
GST_START_TEST (test_side_is_replaced)
{
  OPEN ("videotestsrc name=a num-buffers=40 ! " GREY " ! " JOIN);
  add_side ("videotestsrc name=b ! capsfilter caps=" GREY);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  await_message (GST_MESSAGE_ASYNC_DONE);
  remove_side ();
  add_side ("videotestsrc name=b ! capsfilter caps=" GREY);
  play_to_end ();
  assert_pairs (0, 0, 40, 40);
  tear_down ();
}
GST_END_TEST;

static GstPadProbeReturn
relink_slowly (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);

  if (GST_BUFFER_OFFSET (info->data) == 10) {
    gst_pad_unlink (pad, peer);
    g_usleep (G_USEC_PER_SEC / 2);
    fail_unless_equals_int (gst_pad_link (pad, peer), GST_PAD_LINK_OK);
  }
  return GST_PAD_PROBE_OK;
}

/* In the second turn there is no clock, and so no deadline. */
GST_START_TEST (test_live_sink_awaits_a_new_link)
{
  OPEN ("videotestsrc name=a is-live=true num-buffers=20 ! " GREY " ! " JOIN
        "videotestsrc name=b ! " GREY " ! identity name=last ! c.");
  g_object_set (named ("c"), "latency", PATIENCE / 2, NULL);
  if (__i__ == 1)
    gst_pipeline_use_clock (GST_PIPELINE (pipeline), NULL);
  probe_source ("last", relink_slowly);
  play_to_end ();

  /* A live source's times begin when it does, which may be some frames in. */
  const Pair *pair = &g_array_index (pairs, Pair, 0);
  fail_unless_equals_int (pairs->len, 20);
  for (guint i = 0; i < pairs->len; i++)
    fail_unless_equals_int (pair[i].side, (guint8) (pair[0].side + i));
  tear_down ();
}
GST_END_TEST;

GST_START_TEST (test_live_sink_outlasts_an_unlinked_side)
{
  OPEN ("videotestsrc name=a is-live=true ! " GREY " ! " JOIN);
  add_side ("videotestsrc name=b ! capsfilter caps=" GREY);
  if (__i__ == 1)
    gst_pipeline_use_clock (GST_PIPELINE (pipeline), NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_pairs (1);
  remove_side ();
  await_message (GST_MESSAGE_WARNING);
  await_pairs (30);
  tear_down ();
}
GST_END_TEST;

static GstPadProbeReturn
stop_once (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  if (GST_BUFFER_OFFSET (info->data) == 10)
    g_usleep (3 * G_USEC_PER_SEC / 2);
  return GST_PAD_PROBE_OK;
}

/* The side's branch is slower than the burst after the stop. */
GST_START_TEST (test_live_tee_after_a_hold_up)
{
  OPEN ("videotestsrc name=a is-live=true num-buffers=60 ! " GREY
        " ! tee name=t ! queue ! " JOIN
        "t. ! queue ! identity sleep-time=%d ! c.",
      __i__ ? 30000 : 0);
  probe_source ("a", stop_once);
  play_to_end ();
  assert_pairs (0, 0, 60, 60);
  tear_down ();
}
GST_END_TEST;

static GstPadProbeReturn
work_valve (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  guint64 number = GST_BUFFER_OFFSET (info->data);

  g_object_set (
      GST_PAD_PARENT (pad), "drop", number >= 5 && number < 100, NULL);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_live_tee_with_a_valve)
{
  OPEN ("videotestsrc name=a is-live=true num-buffers=110 ! " GREY
        " ! tee name=t ! queue ! valve name=v ! " JOIN
        "t. ! queue max-size-buffers=2 ! c.");
  gst_pad_add_probe (named ("v")->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      work_valve, NULL, NULL);
  play_to_end ();
  assert_pairs (0, 0, 5, 110);
  assert_pairs (5, 100, 10, 110);
  tear_down ();
}
GST_END_TEST;

GST_START_TEST (test_dead_live_side_is_reported)
{
  OPEN ("videotestsrc name=a is-live=true ! " GREY " ! " JOIN
        "videotestsrc name=b is-live=true ! " GREY " ! valve name=v ! c.");
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_pairs (1);
  g_object_set (named ("v"), "drop", TRUE, NULL);
  await_message (GST_MESSAGE_WARNING);
  await_pairs (30);
  tear_down ();
}
GST_END_TEST;

typedef enum {
  UPSTREAM_FIRST,
  STATE_FIRST,
  /* The first order, with the element in a bin of its own. */
  IN_A_BIN,
  N_ORDERS,
} SwapOrder;

static gint swaps;

static GstPadProbeReturn
swap (GstPad *pad, GstPadProbeInfo *info, gpointer order)
{
  g_autoptr (GstElement) old = gst_object_ref (named ("it"));
  GstElement *new = GPOINTER_TO_INT (order) == IN_A_BIN
      ? gst_parse_bin_from_description ("clmedian", TRUE, NULL)
      : gst_element_factory_make ("clmedian", NULL);

  gst_element_set_name (new, "it");
  if (GPOINTER_TO_INT (order) == STATE_FIRST)
    gst_element_set_state (old, GST_STATE_NULL);
  gst_element_unlink_many (named ("before"), old, named ("after"), NULL);
  gst_element_set_state (old, GST_STATE_NULL);
  gst_bin_remove (GST_BIN (pipeline), old);
  gst_bin_add (GST_BIN (pipeline), new);
  fail_unless (
      gst_element_link_many (named ("before"), new, named ("after"), NULL));
  gst_element_sync_state_with_parent (new);
  g_atomic_int_inc (&swaps);
  return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn
swap_now_and_then (GstPad *pad, GstPadProbeInfo *info, gpointer order)
{
  if (GST_BUFFER_OFFSET (info->data) % 20 == 19) {
    gst_element_get_state (pipeline, NULL, NULL, PATIENCE);
    gst_pad_add_probe (named ("before")->srcpads->data, GST_PAD_PROBE_TYPE_IDLE,
        swap, order, NULL);
  }
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (test_swap_loses_no_frame)
{
  g_setenv ("GST_CL_FORCE", "discrete", TRUE);
  OPEN ("videotestsrc name=a num-buffers=200 ! " GREY " ! identity name=before "
        "! clmedian name=it ! identity name=after sleep-time=1000" SINK);
  swaps = 0;
  gst_pad_add_probe (named ("a")->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      swap_now_and_then, GINT_TO_POINTER (__i__), NULL);
  play_to_end ();
  fail_unless_equals_int (swaps, 10);
  assert_pairs (0, 0, 200, 200);
  tear_down ();
}
GST_END_TEST;

/* One task waits for the side, and one pushes what the device has read back. */
GST_START_TEST (test_threads_are_tasks)
{
  guint entered = 0;

  g_setenv ("GST_CL_FORCE", "discrete", TRUE);
  OPEN ("videotestsrc num-buffers=3 ! " GREY " ! tee name=t ! " JOIN "t. ! c.");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  await_pairs (3);

  for (GstMessage *message;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_STREAM_STATUS));
       gst_message_unref (message)) {
    GstStreamStatusType type;
    GstElement *owner;

    gst_message_parse_stream_status (message, &type, &owner);
    entered += owner == named ("c") && type == GST_STREAM_STATUS_TYPE_ENTER &&
        G_VALUE_HOLDS (
            gst_message_get_stream_status_object (message), GST_TYPE_TASK);
  }
  fail_unless_equals_int (entered, 2);
  tear_down ();
}
GST_END_TEST;

static Suite *
playback_suite (void)
{
  Suite *suite = suite_create ("playback");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (tcase, test_segment_seeks_loop, 0, G_N_ELEMENTS (files));
  tcase_add_test (tcase, test_loop_past_the_side);
  tcase_add_test (tcase, test_dead_live_side_is_reported);
  tcase_add_test (tcase, test_segment_ends_with_the_side);
  tcase_add_loop_test (tcase, test_seek_past_the_side, 1, G_N_ELEMENTS (files));
  tcase_add_loop_test (tcase, test_side_links_late, 0, 2);
  tcase_add_test (tcase, test_side_is_replaced);
  tcase_add_loop_test (tcase, test_live_sink_awaits_a_new_link, 0, 2);
  tcase_add_loop_test (tcase, test_live_sink_outlasts_an_unlinked_side, 0, 2);
  tcase_add_loop_test (tcase, test_live_tee_after_a_hold_up, 0, 2);
  tcase_add_test (tcase, test_live_tee_with_a_valve);
  tcase_add_loop_test (tcase, test_swap_loses_no_frame, 0, N_ORDERS);
  tcase_add_test (tcase, test_threads_are_tasks);
  return suite;
}

GST_CHECK_MAIN (playback)
