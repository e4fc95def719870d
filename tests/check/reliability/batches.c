/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams that share a model run in batches. Each gets the results that it gets
 * alone, whatever the others do. */
#include <gst/cl/cl.h>
#include <gst/cl/device/gstclcontext-private.h>
#include <layer/layer.h>
#include <math.h>
#include <support/onnxmodel.h>
#include <support/source.h>
#include <support/tidlrig.h>

#define N_STREAMS 6
#define N_FRAMES 12
#define BATCH_SIZE 4
#define TENSORS "! other/tensors"

typedef struct {
  const gchar *launch;
  TidlModel *(*make_tidl) (guint32 seed, RefTidlTensor input);
  const gchar *onnx;
  /* Why it runs no batches, as the log tells; "" if the log has no reason. */
  const gchar *obstacle;
  /* What comes before the element in two streams of three. */
  const gchar *before;
} Subject;

static const Subject subjects[] = {
  { "", tidl_model_new_segmenter },
  { TENSORS, tidl_model_new_classifier },
  { TENSORS, tidl_model_new_detector },
  { "adapt-ranges=true", tidl_model_new_segmenter, .obstacle = "" },
#ifdef HAVE_ONNX
  { "", .onnx = onnx_classifier },
  /* The frames move to other axes, and constants are repeated for each. */
  { "decoder=none " TENSORS,
      .onnx = "1,3,6,7\n"
              "Conv a x <8,3,3,3> <8>\n"
              "Reshape b a [4,2,20]\n"
              "Mul c b <4,1,20>\n"
              "Transpose d c perm=[1,0,2]\n"
              "Reshape e d [2,1,4,20]\n"
              "Slice f e [1] [2] [0]\n"
              "Reshape g f [1,4,20]\n"
              "Concat h <1,1,20> g axis=1\n"
              "Gather i h [4,0,1] axis=1\n"
              "MatMul j i <20,6>\n"
              "ReduceMean k j [0,2]\n"
              "Sub y j k" },
  { "decoder=none " TENSORS, .onnx = "1,3,6,7\nConv y x <5,3,1,1>",
      .before = "clconvert " TENSORS
                ",types=float32,dimensions=(string)7:6:3:1,layout=nchw !" },
  { "decoder=picture ! video/x-raw,format=RGB",
      .onnx = "1,3,6,8\nConv a x <3,3,1,1>\nSigmoid y a" },
  { "decoder=segmentation", .onnx = "1,3,6,7\nConv y x <5,3,1,1>" },
  { "decoder=none " TENSORS,
      .onnx = "1,3,6,7\nReshape a x [3,42]\nSoftmax y a axis=0",
      .obstacle = "cannot be kept apart" },
#endif
};

typedef struct {
  const Subject *subject;
  GstElement *pipeline, *net;
  /* The numbers of each frame's message and output, when it ran alone. */
  GArray *expected[N_FRAMES][2];
  gint n_frames;
} Stream;

typedef struct {
  TidlFolder *folder;
  Stream streams[N_STREAMS];
} Crowd;

/* These count what the log tells. */
static gint n_batches, n_oversized, n_obstacles;

static void
read_log (GstDebugCategory *category, GstDebugLevel level, const gchar *file,
    const gchar *function, gint line, GObject *object, GstDebugMessage *message,
    gpointer obstacle)
{
  static const gchar start[] = "launching a batch of ";
  const gchar *text = gst_debug_message_get (message);
  guint64 count = g_str_has_prefix (text, start)
      ? g_ascii_strtoull (text + strlen (start), NULL, 10)
      : 0;

  g_atomic_int_add (&n_batches, count > 1);
  g_atomic_int_add (&n_oversized, count > BATCH_SIZE);
  if (obstacle && strstr (text, obstacle))
    g_atomic_int_inc (&n_obstacles);
}

static void
watch_log (const gchar *obstacle)
{
  gst_debug_remove_log_function (gst_debug_log_default);
  gst_debug_add_log_function (read_log, (gpointer) obstacle, NULL);
  gst_debug_set_threshold_for_name ("openclnn", GST_LEVEL_LOG);
}

static void
append (GArray *numbers, gdouble number)
{
  g_array_append_val (numbers, number);
}

/* Takes @numbers. The first that come for a frame are the expected ones. */
static void
compare (Stream *stream, GstClockTime time, guint kind, GArray *numbers,
    gdouble tolerance)
{
  guint frame = test_source_get_index (time);
  GArray **expected = &stream->expected[frame][kind];

  if (!*expected) {
    *expected = numbers;
    return;
  }
  fail_unless (numbers->len == (*expected)->len, "frame %u differs", frame);
  for (guint i = 0; i < numbers->len; i++) {
    gdouble got = g_array_index (numbers, gdouble, i);
    gdouble wanted = g_array_index (*expected, gdouble, i);

    if (!(fabs (got - wanted) <= (stream->subject->onnx ? tolerance : 0)))
      fail ("frame %u has %g at %u, and %g alone", frame, got, i, wanted);
  }
  g_array_unref (numbers);
}

static GArray *
list_results (GstMessage *message)
{
  static const gchar *const names[] = { "class-id", "score", "x", "y" };
  const GValue *results =
      gst_structure_get_value (gst_message_get_structure (message), "results");
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));

  for (guint i = 0; i < gst_value_array_get_size (results); i++) {
    const GstStructure *result =
        gst_value_get_structure (gst_value_array_get_value (results, i));

    for (gsize j = 0; j < G_N_ELEMENTS (names); j++) {
      const GValue *value = gst_structure_get_value (result, names[j]);

      if (value)
        append (numbers,
            G_VALUE_HOLDS_INT (value) ? g_value_get_int (value)
                                      : g_value_get_double (value));
    }
  }
  return numbers;
}

static GstBusSyncReply
check_message (GstBus *bus, GstMessage *message, gpointer stream)
{
  guint64 time;

  if (GST_MESSAGE_TYPE (message) != GST_MESSAGE_ELEMENT)
    return GST_BUS_PASS;
  fail_unless (gst_structure_get_uint64 (
      gst_message_get_structure (message), "timestamp", &time));
  compare (stream, time, 0, list_results (message), 1e-4);
  gst_message_unref (message);
  return GST_BUS_DROP;
}

/* The output is the network's unless it is the source's I420. */
static GstPadProbeReturn
check_output (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stream *stream = data;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  gboolean has_floats =
      stream->subject->onnx && strstr (stream->subject->launch, TENSORS);
  GArray *numbers;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));
  for (gsize i = 0; strchr (stream->subject->launch, '!') &&
       i < map.size / (has_floats ? sizeof (gfloat) : 1);
       i++)
    append (
        numbers, has_floats ? ((gfloat *) map.data)[i] : (gfloat) map.data[i]);
  gst_buffer_unmap (buffer, &map);
  compare (stream, GST_BUFFER_PTS (buffer), 1, numbers, has_floats ? 1e-4 : 1);
  g_atomic_int_inc (&stream->n_frames);
  return GST_PAD_PROBE_OK;
}

/* Returns the element and its model as a part of a launch description. */
static gchar *
write_model (const Subject *subject, const TidlFolder *folder)
{
  g_autofree gchar *path = NULL;

#ifdef HAVE_ONNX
  if (subject->onnx) {
    path =
        tidl_folder_write (folder, "m.onnx", onnx_model_write (subject->onnx));
    return g_strdup_printf ("clonnx name=net deviation=255 model=\"%s\"", path);
  }
#endif
  g_autoptr (TidlModel) model =
      subject->make_tidl (1, TIDL_UNSIGNED (3, 14, 22));
  path = tidl_folder_write_model (folder, model, "");
  return g_strdup_printf (
      "cltidl name=net preprocess=type-4 config=\"%s\"", path);
}

/* Each stream first plays alone. Their frames differ in size and content. */
static void
crowd_init (Crowd *crowd, const Subject *subject)
{
  *crowd = (Crowd){ tidl_folder_new () };
  g_autofree gchar *element = write_model (subject, crowd->folder);

  watch_log (subject->obstacle);
  for (guint i = 0; i < N_STREAMS; i++) {
    Stream *stream = &crowd->streams[i];

    stream->subject = subject;
    stream->pipeline = test_pipeline_new (
        "seededsrc formats=\"I420 %ux28\" seed=%u length=%d ! %s %s "
        "batch-size=%d %s ! fakesink name=out",
        44 + 22 * (i % 2), i + 1, N_FRAMES,
        subject->before && i % 3 ? subject->before : "", element, BATCH_SIZE,
        subject->launch);
    stream->net = gst_bin_get_by_name (GST_BIN (stream->pipeline), "net");
    g_autoptr (GstElement) sink =
        gst_bin_get_by_name (GST_BIN (stream->pipeline), "out");
    gst_pad_add_probe (sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
        check_output, stream, NULL);
    gst_bus_set_sync_handler (
        GST_ELEMENT_BUS (stream->pipeline), check_message, stream, NULL);
    g_autofree gchar *error = test_pipeline_run (stream->pipeline);
    fail_unless (!error, "%s", error);
    fail_unless_equals_int (stream->n_frames, N_FRAMES);
  }
  fail_unless_equals_int (n_batches, 0);
}

static void
crowd_clear (Crowd *crowd)
{
  for (guint i = 0; i < N_STREAMS; i++) {
    Stream *stream = &crowd->streams[i];

    gst_element_set_state (stream->pipeline, GST_STATE_NULL);
    gst_object_unref (stream->net);
    gst_object_unref (stream->pipeline);
    for (guint j = 0; j < 2 * N_FRAMES; j++)
      g_clear_pointer (&stream->expected[j / 2][j % 2], g_array_unref);
  }
  tidl_folder_remove (crowd->folder);
  fail_unless_equals_int (n_oversized, 0);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Crowd, crowd_clear)

static void
settle (Stream *stream, GstState state)
{
  gst_element_set_state (stream->pipeline, state);
  fail_unless_equals_int (
      gst_element_get_state (stream->pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
      GST_STATE_CHANGE_SUCCESS);
}

static void
seek (Stream *stream, guint frame)
{
  fail_unless (gst_element_seek_simple (stream->pipeline, GST_FORMAT_TIME,
      GST_SEEK_FLAG_FLUSH, test_source_get_time (frame)));
}

/* Plays the stream from its start. One that is running keeps its place in the
 * pool, and with it the pool's engines. */
static void
replay (Stream *stream)
{
  g_atomic_int_set (&stream->n_frames, 0);
  if (GST_STATE_TARGET (stream->pipeline) == GST_STATE_PLAYING)
    seek (stream, 0);
  gst_element_set_state (stream->pipeline, GST_STATE_PLAYING);
}

/* Returns whether it ended with all its frames, and not with an error. */
static gboolean
await_end (Stream *stream)
{
  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (stream->pipeline),
          GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR) {
    gst_element_set_state (stream->pipeline, GST_STATE_NULL);
    return FALSE;
  }
  fail_unless_equals_int (g_atomic_int_get (&stream->n_frames), N_FRAMES);
  return TRUE;
}

/* Plays all streams at once, and counts those that fail. */
static guint
play_round (Crowd *crowd)
{
  guint n_failed = 0;

  for (guint i = 0; i < N_STREAMS; i++)
    replay (&crowd->streams[i]);
  for (guint i = 0; i < N_STREAMS; i++)
    n_failed += !await_end (&crowd->streams[i]);
  return n_failed;
}

/* Engines are made beside the streams, so no number of rounds is sure to do. */
static void
play_until (Crowd *crowd, gint *counter, gint more)
{
  for (gint goal = g_atomic_int_get (counter) + more;
       g_atomic_int_get (counter) < goal;)
    fail_unless_equals_int (play_round (crowd), 0);
}

static const Subject *
set_up (gint turn)
{
  test_set_mode (turn / G_N_ELEMENTS (subjects));
  return &subjects[turn % G_N_ELEMENTS (subjects)];
}

GST_START_TEST (test_each_stream_gets_its_own_results)
{
  const Subject *subject = set_up (__i__);
  G_GNUC_UNUSED g_autoptr (GstCLContext) keeps_programs =
      gst_cl_context_obtain (NULL, NULL);
  g_auto (Crowd) crowd;

  crowd_init (&crowd, subject);
  if (!subject->obstacle) {
    play_until (&crowd, &n_batches, 30);
    return;
  }
  play_until (&crowd, &n_obstacles, *subject->obstacle != '\0');
  for (gint i = 0; i < 3; i++)
    fail_unless_equals_int (play_round (&crowd), 0);
  fail_unless_equals_int (g_atomic_int_get (&n_batches), 0);
}
GST_END_TEST;

static void
disturb (Stream *stream, GRand *rand)
{
  static const GstState states[] = { GST_STATE_NULL, GST_STATE_PAUSED,
    GST_STATE_PLAYING };

  settle (stream, states[g_rand_int_range (rand, 0, G_N_ELEMENTS (states))]);
  g_object_set (stream->net, "batch-size",
      g_rand_int_range (rand, 1, BATCH_SIZE + 1), NULL);
  if (GST_STATE_TARGET (stream->pipeline) >= GST_STATE_PAUSED)
    seek (stream, g_rand_int_range (rand, 0, N_FRAMES));
  fail_if (gst_bus_pop_filtered (
      GST_ELEMENT_BUS (stream->pipeline), GST_MESSAGE_ERROR));
}

/* Half of the streams start, pause, seek and stop. The others lose nothing. */
GST_START_TEST (test_storm)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  const Subject *subject = set_up (__i__);
  G_GNUC_UNUSED g_autoptr (GstCLContext) keeps_programs =
      gst_cl_context_obtain (NULL, NULL);
  g_auto (Crowd) crowd;

  if (subject->obstacle)
    subject = &subjects[0];
  crowd_init (&crowd, subject);
  play_until (&crowd, &n_batches, 1);
  for (gint round = 0; round < (test_is_long () ? 300 : 15); round++) {
    for (guint i = 0; i < N_STREAMS / 2; i++)
      replay (&crowd.streams[i]);
    for (guint i = N_STREAMS / 2; i < N_STREAMS; i++)
      disturb (&crowd.streams[i], rand);
    for (guint i = 0; i < N_STREAMS / 2; i++)
      fail_unless (await_end (&crowd.streams[i]));
  }
}
GST_END_TEST;

/* No frame may be wrong, or missing without an error, and all streams work
 * again afterwards. A call that fails takes at most its own stream with it,
 * unless the shared queue makes it later, when it is like a failed command. */
GST_START_TEST (test_faults)
{
  static const gchar *const functions[] = { "clEnqueueNDRangeKernel",
    "clSetKernelArg", "clFlush", "clCreateBuffer" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  const Subject *subject = set_up (__i__);
  guint n_struck = 0;

  layer_install ();
  GstCLContext *keeps_programs = gst_cl_context_obtain (NULL, NULL);
  gboolean defers =
      gst_cl_context_has_trait (keeps_programs, GST_CL_TRAIT_SHARED_QUEUE);
  Crowd crowd;
  crowd_init (&crowd, subject);
  for (guint i = 0; i < (test_is_long () ? 200 : 20); i++) {
    guint choice = i % (G_N_ELEMENTS (functions) + 1);
    gboolean is_call = choice < G_N_ELEMENTS (functions);

    play_until (&crowd, &n_batches, !subject->obstacle);
    layer_arm (is_call ? LAYER_FAULT_CALL : LAYER_FAULT_COMMAND,
        functions[is_call ? choice : 0], g_rand_int_range (rand, 1, 40));
    guint n_failed = play_round (&crowd);
    gboolean struck = layer_disarm ();
    guint most = is_call && !(defers && choice < 2) ? 1 : N_STREAMS;

    fail_unless (n_failed <= (struck ? most : 0),
        "fault %u has failed %u streams", i, n_failed);
    n_struck += struck;
  }
  fail_unless (n_struck > 0);
  fail_unless_equals_int (play_round (&crowd), 0);
  crowd_clear (&crowd);
  gst_object_unref (keeps_programs);
  fail_unless_equals_int (layer_count_objects (), 0);
}
GST_END_TEST;

#define CAPS "video/x-raw,format=I420,width=44,height=28,framerate=30/1"
#define FRAME_SIZE (44 * 28 + 2 * 24 * 14)

typedef struct {
  GstHarness *harness;
  GstBuffer *buffer;
} Push;

static gpointer
push (gpointer data)
{
  const Push *what = data;

  return GINT_TO_POINTER (
      gst_harness_push (what->harness, what->buffer) == GST_FLOW_OK);
}

/* A member's frame stays uncomputed while the others play in batches. */
GST_START_TEST (test_a_late_frame_holds_up_no_other)
{
  const Subject *subject = set_up (__i__);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);
  cl_context handle = gst_cl_context_get_handle (context);
  cl_mem storage = clCreateBuffer (handle, CL_MEM_COPY_HOST_PTR, FRAME_SIZE,
      (guint8[FRAME_SIZE]){ 0 }, NULL);
  cl_event gate = clCreateUserEvent (handle, NULL);
  g_auto (Crowd) crowd;

  crowd_init (&crowd, subject);
  g_autofree gchar *element = write_model (subject, crowd.folder);
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s batch-size=%d", element, BATCH_SIZE);
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  Push late = { harness, gst_buffer_new () };

  gst_buffer_unref (test_process (harness, caps,
      gst_buffer_new_wrapped (g_malloc0 (FRAME_SIZE), FRAME_SIZE)));
  play_until (&crowd, &n_batches, 1);
  gst_buffer_append_memory (late.buffer,
      gst_cl_memory_new_wrapped (queue, 0, storage, gate, NULL, NULL, NULL));
  GThread *thread = g_thread_new ("late", push, &late);
  play_until (&crowd, &n_batches, 20);
  fail_unless_equals_int (gst_harness_buffers_in_queue (harness), 0);

  clSetUserEventStatus (gate, CL_COMPLETE);
  fail_unless (g_thread_join (thread));
  clReleaseEvent (gate);
  clReleaseMemObject (storage);
}
GST_END_TEST;

static GArray *
infer_on_regions (GstHarness *harness, guint n_regions)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (CAPS);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GstBuffer *frame = test_random_buffer (caps, rand, TEST_TIGHT);

  for (guint i = 0; i < n_regions; i++)
    gst_buffer_add_video_region_of_interest_meta (
        frame, "box", 2 * i, 2 * i, 22 + 2 * (i % 2), 14);
  fail_unless_equals_int (test_push (harness, caps, frame), GST_FLOW_OK);
  gst_buffer_unref (gst_harness_pull (harness));

  g_autoptr (GstMessage) message = gst_bus_pop_filtered (
      GST_ELEMENT_BUS (harness->element), GST_MESSAGE_ELEMENT);
  return list_results (message);
}

/* The first frame runs each region alone. */
GST_START_TEST (test_regions_run_together)
{
  Stream stream = { set_up (__i__) };
  g_autoptr (TidlFolder) folder = tidl_folder_new ();
  g_autofree gchar *element = write_model (stream.subject, folder);
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s regions=* batch-size=%d", element, BATCH_SIZE);
  guint64 alone, before;

  watch_log (NULL);
  stream.expected[0][0] = infer_on_regions (harness, 7);
  fail_unless (stream.expected[0][0]->len >= 7);
  alone = test_stat (harness->element, "launches");
  do {
    g_atomic_int_set (&n_batches, 0);
    before = test_stat (harness->element, "launches");
    compare (&stream, 0, 0, infer_on_regions (harness, 7), 1e-4);
  } while (g_atomic_int_get (&n_batches) < 2);
  fail_unless (test_stat (harness->element, "launches") - before < alone);
  fail_unless_equals_int (n_oversized, 0);
  g_array_unref (stream.expected[0][0]);
}
GST_END_TEST;

/* The default run takes each subject natively, also under faults, and the first
 * of each element in the other tests and like a GPU. */
static Suite *
batches_suite (void)
{
  Suite *suite = suite_create ("batches");
  TCase *tcase = test_case_new (suite, "general");
  const gint count = G_N_ELEMENTS (subjects);

  test_source_register ();
  for (gint i = 0; i < count * (test_is_long () ? TEST_N_MODES : 2); i++) {
    gboolean is_first = !*subjects[i % count].launch;

    if (i < count || is_first || test_is_long ())
      tcase_add_loop_test (
          tcase, test_each_stream_gets_its_own_results, i, i + 1);
    if (is_first && (i >= count || test_is_long ())) {
      tcase_add_loop_test (
          tcase, test_a_late_frame_holds_up_no_other, i, i + 1);
      tcase_add_loop_test (tcase, test_regions_run_together, i, i + 1);
    }
    if ((is_first && i < count) || test_is_long ())
      tcase_add_loop_test (tcase, test_storm, i, i + 1);
    if (i < count || test_is_long ())
      tcase_add_loop_test (tcase, test_faults, i, i + 1);
  }
  return suite;
}

GST_CHECK_MAIN (batches)
