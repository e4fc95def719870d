/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several inputs behind a tee or from unequal sources: each arrangement plays
 * to its end, or says why it cannot. */
#include <support/rig.h>

#define GREY "video/x-raw,format=GRAY8,width=4,height=1"
#define SOURCE "videotestsrc num-buffers=30 pattern=snow ! " GREY
#define SINK " ! fakesink name=out signal-handoffs=true "
#define TEE(first, second) \
  "clconcat name=c" SINK SOURCE " ! tee name=t t. ! " first " t. ! " second
#define STALLS TRUE
#define DELAY "queue min-threshold-buffers=8 ! "

static gint n_frames, n_mismatches;

static void
count_frame (GstElement *sink, GstBuffer *buffer)
{
  guint8 bytes[8];

  gst_buffer_extract (buffer, 0, bytes, sizeof bytes);
  n_frames++;
  n_mismatches += memcmp (bytes, bytes + 4, 4) != 0;
}

static const struct {
  const gchar *launch;
  /* Negative: five or more, as the tee stops when either branch does. */
  gint frames;
  gboolean halves_match;
  const gchar *error;
  /* It waits for ever, and @error is a warning. */
  gboolean stalls;
} pipelines[] = {
  { TEE ("queue ! c.", "queue ! c."), 30, TRUE },
  { TEE ("c.", "c."), 30, TRUE },
  { TEE ("c.sink", "c.sink_1"), 30, TRUE },
  { TEE ("c.sink_1", "c.sink"), 30, TRUE },
  { TEE ("queue ! c.sink", "c.sink_1"), 30, TRUE },
  { TEE ("c.sink_1", "queue ! c.sink"), 30, TRUE },
  { TEE ("c.sink", "queue ! c.sink_1"), 30, TRUE },
  { TEE ("queue ! c.sink_1", "c.sink"), 30, TRUE },
  { TEE ("c.sink", "videorate ! c.sink_1"), 0, TRUE, "sink_1|queue", STALLS },
  { TEE ("c.sink", DELAY "c.sink_1"), 0, TRUE, "queue before pad sink.",
      STALLS },
  { TEE ("c.sink_1", DELAY "c.sink"), 30, TRUE },
  { "appsrc ! clconcat name=c" SINK SOURCE " ! c.", 0, TRUE,
      "queue before pad sink_1.", STALLS },
  { TEE ("queue ! c.sink", "videorate ! queue ! c.sink_1"), 30, TRUE },
  { TEE ("queue ! identity eos-after=6 sleep-time=20000 ! c.sink", "c.sink_1"),
      5, TRUE },
  { TEE ("c.sink", "queue ! identity eos-after=6 sleep-time=20000 ! c.sink_1"),
      -1 },
  /* Slower than a stall takes to be noticed. */
  { "videotestsrc num-buffers=1 ! " GREY " ! tee name=t ! clconcat name=c" SINK
    "t. ! queue ! identity sleep-time=3700000 ! c.",
      1, TRUE },
  { SOURCE " ! identity eos-after=6 ! clconcat name=c" SINK "videotestsrc ! c.",
      5 },
  { SOURCE " ! clconcat name=c" SINK "videotestsrc num-buffers=1 ! c.", 30 },
  { SOURCE " ! clconcat name=c" SINK
           "videotestsrc num-buffers=1 ! imagefreeze ! c.",
      30 },
  { SOURCE " ! clconcat name=c" SINK "videotestsrc ! " GREY
           ",framerate=100/1 ! clupload ! c.",
      30 },
  { SOURCE " ! clconcat name=c eos-action=end" SINK
           "videotestsrc num-buffers=7 ! c.",
      7 },
  { SOURCE " ! clconcat name=c" SINK "videotestsrc num-buffers=0 ! c.", 0,
      FALSE, "sink_1|no frame" },
  { SOURCE " ! clconcat" SINK, 0, FALSE, "sink_1|missing", STALLS },
};

static gchar *
run_to_warning (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GError) warning = NULL;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, 60 * GST_SECOND,
          GST_MESSAGE_WARNING | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless (message && GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING);
  gst_message_parse_warning (message, &warning, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return g_strdup (warning->message);
}

GST_START_TEST (test_pipeline)
{
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("%s", pipelines[__i__].launch);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  n_frames = n_mismatches = 0;
  g_signal_connect (sink, "handoff", G_CALLBACK (count_frame), NULL);
  g_autofree gchar *error = pipelines[__i__].stalls
      ? run_to_warning (pipeline)
      : test_pipeline_run (pipeline);
  if (pipelines[__i__].error)
    test_assert_contains (error, pipelines[__i__].error);
  else
    fail_if (error != NULL, "%s", error);
  if (pipelines[__i__].frames < 0)
    fail_unless (n_frames >= 5);
  else
    fail_unless_equals_int (n_frames, pipelines[__i__].frames);
  fail_if (pipelines[__i__].halves_match && n_mismatches > 0);
}
GST_END_TEST;

static GstPadProbeReturn
stamp (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = gst_buffer_make_writable (info->data);

  gst_buffer_memset (buffer, 0, GST_BUFFER_PTS (buffer) / GST_SECOND, 4);
  info->data = buffer;
  return GST_PAD_PROBE_OK;
}

/* The side is always stalled, because the pipeline stays paused. */
GST_START_TEST (test_seeks)
{
  static const gchar *const launches[] = {
    "videotestsrc name=a ! " GREY " ! clconcat name=c" SINK
    "videotestsrc name=b ! " GREY " ! c.",
    "videotestsrc name=a ! " GREY " ! tee name=t ! queue ! clconcat name=c" SINK
    "t. ! queue ! c.",
  };
  g_autoptr (GstElement) pipeline = test_pipeline_new ("%s", launches[__i__]);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  for (gint i = 0; i < 2 - __i__; i++) {
    g_autoptr (GstElement) source =
        gst_bin_get_by_name (GST_BIN (pipeline), i ? "b" : "a");

    gst_pad_add_probe (
        source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, stamp, NULL, NULL);
  }
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  for (guint8 seconds = 0; seconds <= 100; seconds++) {
    g_autoptr (GstSample) sample = NULL;
    guint8 expected[8];

    fail_unless (seconds == 0 ||
        gst_element_seek_simple (pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
            seconds * GST_SECOND));
    fail_unless_equals_int (
        gst_element_get_state (pipeline, NULL, NULL, 60 * GST_SECOND),
        GST_STATE_CHANGE_SUCCESS);
    g_object_get (sink, "last-sample", &sample, NULL);
    memset (expected, seconds, sizeof expected);
    gst_check_buffer_data (gst_sample_get_buffer (sample), expected, 8);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
}
GST_END_TEST;

static Suite *
tees_suite (void)
{
  Suite *suite = suite_create ("tees");
  TCase *tcase = test_case_new (suite, "general");

  tcase_add_loop_test (tcase, test_pipeline, 0, G_N_ELEMENTS (pipelines));
  tcase_add_loop_test (tcase, test_seeks, 0, 2);
  return suite;
}

GST_CHECK_MAIN (tees)
