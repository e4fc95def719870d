/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Several streams on one context: what they cost, and that none holds up or
 * fails another. */
#include <gst/cl/cl.h>
#include <layer/layer.h>
#include <support/rig.h>
#include <support/source.h>

#define N_SUBMISSIONS 400
#define PATIENCE (60 * G_TIME_SPAN_SECOND)

/* Each round depends on the one before, so a wrong order changes the result. */
static const gchar stir_cl[] = "__kernel void stir (__global uint *x, __global "
                               "const uint *y, int rounds) {"
                               "  uint value = *x;"
                               "  for (int i = 0; i < rounds; i++)"
                               "    value = (value ^ value >> 7) * 31 + *y + 1;"
                               "  *x = value;"
                               "}";

typedef struct {
  GstCLContext *context;
  GstCLQueue *queue;
  GstCLKernel *kernel;
  GstMemory *value;
  GstMemory *zero;
  /* The rounds of each launch that @expected does not include yet. */
  GArray *rounds;
  guint32 expected;
} Stream;

static void
stir (Stream *stream, GstMemory *zero, gint rounds)
{
  GstCLArg args[] = { GST_CL_ARG_INOUT (stream->value), GST_CL_ARG_IN (zero),
    GST_CL_ARG_INT (rounds) };

  fail_unless (gst_cl_queue_launch (stream->queue, stream->kernel,
      &(GstCLRange){ 0 }, args, G_N_ELEMENTS (args), NULL));
  g_array_append_val (stream->rounds, rounds);
}

static void
submit (Stream *stream, gint rounds)
{
  stir (stream, stream->zero, rounds);
  fail_unless (gst_cl_queue_submit (stream->queue, NULL));
}

static void
check_value (Stream *stream)
{
  GstMapInfo map;

  for (guint l = 0; l < stream->rounds->len; l++) {
    for (gint i = 0; i < g_array_index (stream->rounds, gint, l); i++)
      stream->expected = (stream->expected ^ stream->expected >> 7) * 31 + 1;
  }
  g_array_set_size (stream->rounds, 0);
  fail_unless (gst_memory_map (stream->value, &map, GST_MAP_READ));
  fail_unless_equals_uint64 (*(guint32 *) map.data, stream->expected);
  gst_memory_unmap (stream->value, &map);
}

/* Its first submissions wait, so that the queue has had its trials. */
static Stream
stream_new (void)
{
  GstCLContext *context = gst_cl_context_obtain (NULL, NULL);
  Stream stream = { context, gst_cl_queue_new (context, NULL, NULL),
    gst_cl_kernel_new (context, stir_cl, "stir", NULL),
    gst_cl_memory_new (context, sizeof (guint32), NULL, NULL),
    gst_cl_memory_new (context, sizeof (guint32), NULL, NULL),
    g_array_new (FALSE, FALSE, sizeof (gint)) };

  for (guint i = 0; i < 4; i++) {
    submit (&stream, 1);
    fail_unless (gst_cl_queue_finish (stream.queue, NULL));
    g_usleep (G_TIME_SPAN_MILLISECOND << i);
  }
  return stream;
}

static void
stream_clear (Stream *stream)
{
  check_value (stream);
  g_array_unref (stream->rounds);
  gst_memory_unref (stream->value);
  gst_memory_unref (stream->zero);
  gst_cl_kernel_free (stream->kernel);
  gst_cl_queue_close (stream->queue);
  gst_object_unref (stream->context);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stream, stream_clear)

/* Each event comes with a flush. */
static guint
count_events (Stream *stream, guint n_submissions)
{
  layer_disarm ();
  for (guint i = 0; i < n_submissions; i++)
    submit (stream, 1);
  return layer_count_calls ("clFlush");
}

GST_START_TEST (test_brief_launches_need_few_events)
{
  layer_install ();
  g_setenv ("GST_CL_FORCE", "shared-queue", TRUE);
  g_auto (Stream) stream = stream_new ();
  gint64 deadline = g_get_monotonic_time () + PATIENCE;

  /* On a busy machine a trial may find even this launch long. */
  while (count_events (&stream, N_SUBMISSIONS) > N_SUBMISSIONS / 8)
    fail_unless (g_get_monotonic_time () < deadline);
  fail_unless_equals_int (
      layer_count_calls ("clEnqueueNDRangeKernel"), N_SUBMISSIONS);
}
GST_END_TEST;

/* Submits a long launch, and returns its command queue unless it has ended. */
static cl_command_queue
submit_long (Stream *stream)
{
  gboolean is_cpu =
      gst_cl_context_get_device (stream->context)->type & CL_DEVICE_TYPE_CPU;
  cl_command_queue commands = NULL;
  GstCLAccess access;

  submit (stream, is_cpu ? 1 << 25 : 1 << 22);
  fail_unless (gst_cl_memory_begin_access (
      stream->value, stream->queue, GST_MAP_READ, &access, NULL));
  if (access.n_events > 0)
    clGetEventInfo (access.events[0], CL_EVENT_COMMAND_QUEUE,
        sizeof (cl_command_queue), &commands, NULL);
  fail_unless (gst_cl_memory_end_access (&access, NULL, NULL));
  fail_unless (gst_cl_queue_finish (stream->queue, NULL));
  return commands;
}

/* The kernel was brief with another value. It shares a queue neither before its
 * trial nor after, unless every launch is made to. */
GST_START_TEST (test_a_long_launch_shares_no_queue)
{
  g_setenv ("GST_CL_FORCE", __i__ ? "all-brief" : "shared-queue", TRUE);
  g_auto (Stream) first = stream_new ();
  g_auto (Stream) second = stream_new ();

  for (gint i = 0; i < (__i__ ? 1 : 3); i++) {
    cl_command_queue a = submit_long (&first), b = submit_long (&second);

    fail_if (a && b && (a == b) != __i__);
  }
}
GST_END_TEST;

static gpointer
submit_many (gpointer stream)
{
  for (gint i = 0; i < N_SUBMISSIONS; i++) {
    submit (stream, 1);
    if (i % 150 == 0)
      check_value (stream);
  }
  return NULL;
}

/* Zeros that the application has yet to deliver. */
static GstMemory *
promise_zero (Stream *stream, cl_event *gate)
{
  cl_context handle = gst_cl_context_get_handle (stream->context);
  cl_mem buffer = clCreateBuffer (
      handle, CL_MEM_COPY_HOST_PTR, sizeof (guint32), &(guint32){ 0 }, NULL);

  *gate = clCreateUserEvent (handle, NULL);
  GstMemory *memory = gst_cl_memory_new_wrapped (
      stream->queue, 0, buffer, *gate, NULL, NULL, NULL);
  clReleaseMemObject (buffer);
  return memory;
}

/* The waiting submission starts on the shared queue and has to leave it. */
GST_START_TEST (test_a_stream_that_waits_holds_up_no_other)
{
  g_setenv ("GST_CL_FORCE", __i__ ? "all-brief" : "shared-queue", TRUE);
  g_auto (Stream) waiting = stream_new ();
  Stream others[4];
  GThread *threads[G_N_ELEMENTS (others)];
  cl_event gate;

  for (guint i = 0; i < G_N_ELEMENTS (others); i++)
    others[i] = stream_new ();
  g_autoptr (GstMemory) late = promise_zero (&waiting, &gate);
  stir (&waiting, waiting.zero, 1);
  stir (&waiting, late, 1);
  submit (&waiting, 1);
  submit (&waiting, 1);

  for (guint i = 0; i < G_N_ELEMENTS (others); i++)
    threads[i] = g_thread_new ("stream", submit_many, &others[i]);
  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    g_thread_join (threads[i]);
    stream_clear (&others[i]);
  }
  clSetUserEventStatus (gate, CL_COMPLETE);
  clReleaseEvent (gate);
}
GST_END_TEST;

/* The second launch follows an event that ends at once, and the long first one
 * only by the order of the submission. */
GST_START_TEST (test_a_submission_keeps_its_order_across_queues)
{
  g_setenv ("GST_CL_FORCE", "all-brief", TRUE);
  g_auto (Stream) stream = stream_new ();
  cl_event gate;
  g_autoptr (GstMemory) late = promise_zero (&stream, &gate);

  submit (&stream, 1 << 22);
  stir (&stream, stream.zero, 1 << 22);
  stir (&stream, late, 3);
  fail_unless (gst_cl_queue_submit (stream.queue, NULL));
  clSetUserEventStatus (gate, CL_COMPLETE);
  clReleaseEvent (gate);
}
GST_END_TEST;

GST_START_TEST (test_awaiting_a_memory_ends_its_launches)
{
  layer_install ();
  g_setenv ("GST_CL_FORCE", __i__ ? "all-brief" : "", TRUE);
  g_auto (Stream) stream = stream_new ();
  g_autoptr (GstCLQueue) other = gst_cl_queue_new (stream.context, NULL, NULL);
  g_autoptr (GError) error = NULL;

  submit (&stream, 1 << 20);
  fail_unless (gst_cl_queue_await (other, stream.value, GST_MAP_READ, NULL));
  layer_disarm ();
  fail_unless (gst_cl_queue_finish (stream.queue, NULL));
  fail_unless_equals_int (layer_count_calls ("clGetEventInfo"), 0);

  g_autoptr (GstMemory) value = g_steal_pointer (&stream.value);
  g_autoptr (GstMemory) failed = stream.value =
      gst_cl_memory_new (stream.context, sizeof (guint32), NULL, NULL);
  layer_arm (LAYER_FAULT_COMMAND, "clEnqueueNDRangeKernel", 1);
  submit (&stream, 1);
  fail_if (gst_cl_queue_await (other, failed, GST_MAP_READ, &error));
  test_assert_contains (error->message, LAYER_ERROR_NAME);
  stream.value = g_steal_pointer (&value);
  g_array_set_size (stream.rounds, stream.rounds->len - 1);
}
GST_END_TEST;

/* PoCL 3.1 would abort if the last launch overlapped the narrower ones. */
GST_START_TEST (test_a_wider_launch_beside_others)
{
  static const gchar spin_cl[] =
      "__kernel void spin (volatile __global int *x) { int sum = 0; for (int i "
      "= 0; get_global_size (0) == 1 && i < *x + (1 << 24); i++) sum += *x; if "
      "(sum) *x = 0; }";
  Stream streams[4];

  g_setenv ("POCL_MAX_PTHREAD_COUNT", "4", TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (streams); i++)
    streams[i] = stream_new ();

  g_autoptr (GstCLKernel) kernel =
      gst_cl_kernel_new (streams[0].context, spin_cl, "spin", NULL);
  for (gsize width = 2; width < 8; width++) {
    for (guint i = 0; i < G_N_ELEMENTS (streams); i++) {
      const GstCLArg word = GST_CL_ARG_IN (streams[i].zero);
      const GstCLRange range = { { i + 1 < G_N_ELEMENTS (streams) ? 1
                                                                  : width } };

      fail_unless (gst_cl_queue_launch (
                       streams[i].queue, kernel, &range, &word, 1, NULL) &&
          gst_cl_queue_submit (streams[i].queue, NULL));
    }
    for (guint i = 0; i < G_N_ELEMENTS (streams); i++)
      fail_unless (gst_cl_queue_finish (streams[i].queue, NULL));
  }
  for (guint i = 0; i < G_N_ELEMENTS (streams); i++)
    stream_clear (&streams[i]);
}
GST_END_TEST;

#define CHAIN \
  "seededsrc formats=\"GRAY8 24x6\" length=%d ! clmedian ! clmedian ! "

static const gchar *const victims[] = { "clEnqueueNDRangeKernel", "clFlush",
  "clGetEventInfo", "clEnqueueMarkerWithWaitList", "clSetKernelArg" };

/* A call that fails ends at most one of three streams, while a fourth is
 * paused. */
GST_START_TEST (test_a_failing_stream_fails_no_other)
{
  layer_install ();
  g_setenv ("GST_CL_FORCE", "all-brief", TRUE);
  g_autoptr (GstElement) paused = test_pipeline_new (CHAIN "fakesink", 100);

  gst_element_set_state (paused, GST_STATE_PAUSED);
  gst_element_get_state (paused, NULL, NULL, GST_CLOCK_TIME_NONE);
  for (guint v = 0; v < G_N_ELEMENTS (victims); v++) {
    GstElement *pipelines[3];
    GThread *threads[G_N_ELEMENTS (pipelines)];
    guint n_failed = 0;

    layer_arm (LAYER_FAULT_CALL, victims[v], v == 3 ? 1 : 5);
    for (guint i = 0; i < G_N_ELEMENTS (pipelines); i++) {
      pipelines[i] = test_pipeline_new (CHAIN "fakesink", 100);
      threads[i] = g_thread_new (
          "stream", (GThreadFunc) test_pipeline_run, pipelines[i]);
    }
    for (guint i = 0; i < G_N_ELEMENTS (pipelines); i++) {
      g_autofree gchar *error = g_thread_join (threads[i]);

      n_failed += error != NULL;
      fail_unless (error || test_stat (pipelines[i], "launches") == 200);
      gst_object_unref (pipelines[i]);
    }
    fail_unless (layer_disarm (), "there was no call of %s", victims[v]);
    fail_unless (n_failed <= 1, "%s failed %u streams", victims[v], n_failed);
  }
  fail_if (test_pipeline_run (paused));
}
GST_END_TEST;

#define N_POSTERS 4

typedef struct {
  gint n_arrived;
  gint64 times[N_POSTERS];
} Meeting;

static GstBusSyncReply
wait_for_all (GstBus *bus, GstMessage *message, gpointer data)
{
  Meeting *meeting = data;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT) {
    meeting->times[g_atomic_int_add (&meeting->n_arrived, 1)] =
        g_get_monotonic_time ();
    while (g_atomic_int_get (&meeting->n_arrived) < N_POSTERS)
      g_usleep (1000);
  }
  return GST_BUS_PASS;
}

/* Not all post at once, and yet a handler that blocks stalls no other. */
GST_START_TEST (test_streams_take_turns_to_post)
{
  g_autoptr (GString) launch = g_string_new (NULL);
  Meeting meeting = { 0 };

  for (guint i = 0; i < N_POSTERS; i++)
    g_string_append (launch,
        "seededsrc formats=\"GRAY8 24x6\" length=1 ! clhistogram ! fakesink ");
  g_autoptr (GstElement) pipeline = test_pipeline_new ("%s", launch->str);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (pipeline), wait_for_all, &meeting, NULL);
  fail_if (test_pipeline_run (pipeline));
  fail_unless_equals_int (meeting.n_arrived, N_POSTERS);
  fail_unless (meeting.times[N_POSTERS - 1] - meeting.times[0] >=
      10 * G_TIME_SPAN_MILLISECOND);
}
GST_END_TEST;

/* On PoCL each command wakes the driver's threads and then the host's. */
GST_START_TEST (test_a_resident_frame_takes_one_command)
{
  layer_install ();
  g_autoptr (GstHarness) harness = test_harness_new ("clmedian");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 24x6");
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstBuffer) frame =
      test_process (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
  g_autoptr (GstHarness) user = test_harness_new ("clmedian");
  const gchar *function;
  guint n_commands = 0;

  gst_harness_set_sink_caps_str (user, "video/x-raw(memory:OpenCLMemory)");
  for (guint i = 0; i < 20; i++) {
    if (i == 10)
      layer_disarm ();
    gst_buffer_unref (test_process (user, caps, gst_buffer_ref (frame)));
  }
  /* A shared queue needs a marker for each of its trials. */
  for (guint f = 0; (function = layer_get_function (f)); f++) {
    if (g_str_has_prefix (function, "clEnqueue") &&
        !strstr (function, "Marker"))
      n_commands += layer_count_calls (function);
  }
  fail_unless_equals_int (n_commands, 10);
}
GST_END_TEST;

static Suite *
streams_suite (void)
{
  Suite *suite = suite_create ("streams");
  TCase *tcase = test_case_new (suite, "general");

  test_source_register ();
  tcase_add_test (tcase, test_brief_launches_need_few_events);
  tcase_add_loop_test (tcase, test_a_long_launch_shares_no_queue, 0, 2);
  tcase_add_loop_test (tcase, test_a_stream_that_waits_holds_up_no_other, 0, 2);
  tcase_add_test (tcase, test_a_submission_keeps_its_order_across_queues);
  tcase_add_loop_test (tcase, test_awaiting_a_memory_ends_its_launches, 0, 2);
  tcase_add_test (tcase, test_a_wider_launch_beside_others);
  tcase_add_test (tcase, test_a_failing_stream_fails_no_other);
  tcase_add_test (tcase, test_streams_take_turns_to_post);
  tcase_add_test (tcase, test_a_resident_frame_takes_one_command);
  return suite;
}

GST_CHECK_MAIN (streams)
