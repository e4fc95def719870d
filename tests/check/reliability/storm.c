/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random pipelines under random seeks, loops, state changes, renegotiation,
 * property changes, relinking and pad requests, with valves and live inputs.
 * Several play at once on one context. Every frame that no valve drops must
 * arrive, in order, and equal its reference. GST_CL_TEST_LONG asks for 10,000
 * operations and every stage, GST_CL_TEST_SEED names the first pipeline, and
 * GST_CL_TEST_REPEAT keeps to that one. */
#include "storm.h"

#include <gst/app/app.h>
#include <gst/cl/cl.h>

#define N_STREAMS 3
#define PATIENCE (120 * G_TIME_SPAN_SECOND)

static gboolean
is_same_frame (const RefFrame *a, const RefFrame *b)
{
  gboolean same = a->n_planes == b->n_planes && a->type.bits == b->type.bits;

  for (gint p = 0; same && p < a->n_planes; p++) {
    const RefPlane *x = &a->planes[p], *y = &b->planes[p];

    same = x->width == y->width && x->height == y->height &&
        !memcmp (
            x->samples, y->samples, sizeof *x->samples * x->width * x->height);
  }
  return same;
}

/* Whether the stages from @first on can make @actual of @in, each with one
 * variant that it had while @buffer was inside. */
static gboolean
can_make (Storm *storm, guint first, const RefFrame *in, GstBuffer *buffer,
    const RefFrame *actual)
{
  if (first == storm->n_stages) {
    if (storm->explains)
      test_assert_frames_match (actual, in, TEST_SAME_BITS, "a wrong frame");
    return is_same_frame (in, actual);
  }

  Stage *stage = &storm->stages[first];
  if (!stage->kind->reference)
    return can_make (storm, first + 1, in, buffer, actual);

  guint possible = 0;
  g_mutex_lock (&stage->lock);
  Passage passage = *stage_get_passage (stage, buffer);
  for (guint i = passage.first_change; i <= passage.last_change; i++)
    possible |= 1 << stage->variants[i];
  g_mutex_unlock (&stage->lock);

  for (guint variant = 0; variant < STAGE_MAX_VARIANTS; variant++) {
    if (!(possible & 1 << variant))
      continue;

    g_autoptr (RefFrame) out = stage->kind->reference (&(StageInput){ in,
        variant, test_source_get_index (GST_BUFFER_PTS (buffer)), passage.age,
        storm->source, stage->bin });
    if (can_make (storm, first + 1, out, buffer, actual))
      return TRUE;
  }
  return FALSE;
}

/* The story may be longer than a failure's message can be. */
#define STORM_FAIL(storm, ...) \
  G_STMT_START \
  { \
    g_printerr ("%s\n", (storm)->story->str); \
    fail (__VA_ARGS__); \
  } \
  G_STMT_END

static void
check_held_frame (Storm *storm)
{
  g_autoptr (GstSample) sample = g_steal_pointer (&storm->held);

  if (!sample)
    return;

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  guint index = test_source_get_index (GST_BUFFER_PTS (buffer));
  g_autoptr (RefFrame) in = test_source_get_frame (storm->source, index);
  g_autoptr (RefFrame) actual =
      test_read_frame (gst_sample_get_caps (sample), buffer);

  if (!can_make (storm, 0, in, buffer, actual)) {
    g_printerr ("%s\nFrame %u is wrong.\n", storm->story->str, index);
    storm->explains = TRUE;
    can_make (storm, 0, in, buffer, actual);
    fail ("a wrong frame");
  }
  storm->n_frames++;
}

static void
report (Storm *storm, GstMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *debug = NULL;

  gst_message_parse_error (message, &error, &debug);
  STORM_FAIL (storm, "%s %s", error->message, debug);
}

static void
check_bus (Storm *storm)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (storm->pipeline);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);

  if (message)
    report (storm, message);
}

/* An element that is stopping refuses events, and one before it may then report
 * a flow error. That is how GStreamer works; any other error counts. */
static void
forgive_stopping (Storm *storm)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (storm->pipeline);

  for (GstMessage *message;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR));
       gst_message_unref (message)) {
    const GstStructure *details = NULL;

    gst_message_parse_error_details (message, &details);
    if (GST_IS_CL_FILTER (message->src) &&
        !(details && gst_structure_has_field (details, "flow-return")))
      report (storm, message);
  }
}

static void
set_state (Storm *storm, GstState state)
{
  g_string_append_printf (
      storm->story, " %s", gst_element_state_get_name (state));
  check_bus (storm);
  g_atomic_int_set (&storm->is_stopping, state <= GST_STATE_READY);
  if (gst_element_set_state (storm->pipeline, state) ==
      GST_STATE_CHANGE_FAILURE) {
    check_bus (storm);
    STORM_FAIL (storm, "a state change failed");
  }
  storm->state = state;
  if (state <= GST_STATE_READY) {
    forgive_stopping (storm);
    /* Only NULL empties an appsink. */
    gst_element_set_state (storm->sink, GST_STATE_NULL);
    gst_element_set_state (storm->sink, state);
    storm->next_index = 0;
    storm->end_index = STREAM_LENGTH;
    storm->loops = FALSE;
  }
}

static void
check_progress (Storm *storm, gint64 start)
{
  check_bus (storm);
  if (g_get_monotonic_time () > start + PATIENCE)
    STORM_FAIL (storm, "the pipeline hangs before frame %u", storm->next_index);
}

static void
await_state (Storm *storm)
{
  gint64 start = g_get_monotonic_time ();

  while (gst_element_get_state (storm->sink, NULL, NULL, GST_SECOND) !=
          GST_STATE_CHANGE_SUCCESS ||
      gst_element_get_state (storm->pipeline, NULL, NULL, GST_SECOND) !=
          GST_STATE_CHANGE_SUCCESS)
    check_progress (storm, start);
}

/* Plays from a random frame to the end; or, half the time, a segment of a few
 * frames, after which pull() starts another. */
static void
send_seek (Storm *storm, GstSeekFlags flags)
{
  guint index = g_rand_int_range (storm->rand, 0, STREAM_LENGTH);
  guint length = g_rand_int_range (storm->rand, 1, 9);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&storm->links_lock);

  /* With no frame, a segment would never preroll. */
  while (storm_drops (storm, index))
    index++;
  storm->next_index = index;
  /* A source would play a segment once for each sink that sends the seek. */
  storm->loops = g_rand_boolean (storm->rand) && !(storm->flags & STAGE_SINK);
  storm->end_index =
      storm->loops ? MIN (index + length, STREAM_LENGTH) : STREAM_LENGTH;
  g_string_append_printf (storm->story, " %s=%u..%u%s", flags ? "seek" : "next",
      index, storm->end_index, storm->loops ? ",loop" : "");
  storm->seqnum = gst_util_seqnum_next ();

  GstEvent *seek = gst_event_new_seek (1, GST_FORMAT_TIME,
      flags | (storm->loops ? GST_SEEK_FLAG_SEGMENT : 0), GST_SEEK_TYPE_SET,
      (gint64) test_source_get_time (index), GST_SEEK_TYPE_SET,
      (gint64) test_source_get_time (storm->end_index));
  gst_event_set_seqnum (seek, storm->seqnum);
  if (!gst_element_send_event (storm->pipeline, seek))
    STORM_FAIL (storm, "a seek is refused");
}

static void
pass_dropped_frames (Storm *storm)
{
  while (storm->next_index < storm->end_index &&
      storm_drops (storm, storm->next_index))
    storm->next_index++;
}

/* Returns FALSE at the end of the stream. */
static gboolean
pull (Storm *storm)
{
  GstAppSink *sink = GST_APP_SINK (storm->sink);
  gint64 start = g_get_monotonic_time ();
  g_autoptr (GstSample) sample = NULL;

  check_held_frame (storm);
  if (storm->state != GST_STATE_PLAYING)
    set_state (storm, GST_STATE_PLAYING);
  g_string_append_c (storm->story, '.');
  g_atomic_int_set (&storm->unpulled, 0);
  pass_dropped_frames (storm);
  if (storm->loops && storm->next_index == storm->end_index) {
    for (; (guint32) g_atomic_int_get (&storm->done_seqnum) != storm->seqnum;
         g_usleep (200))
      check_progress (storm, start);
    send_seek (storm, GST_SEEK_FLAG_NONE);
  }
  while (!(sample = gst_app_sink_try_pull_sample (sink, GST_SECOND))) {
    if (gst_app_sink_is_eos (sink) && storm->next_index == storm->end_index)
      return FALSE;
    check_progress (storm, start);
    if (gst_app_sink_is_eos (sink))
      STORM_FAIL (storm, "the stream ends before frame %u", storm->next_index);
  }

  /* In GStreamer 1.22, appsink writes to its sample after a flush. */
  storm->held = gst_sample_copy (sample);

  guint index =
      test_source_get_index (GST_BUFFER_PTS (gst_sample_get_buffer (sample)));
  check_bus (storm);
  if (index != storm->next_index++)
    STORM_FAIL (storm, "frame %u came for %u", index, storm->next_index - 1);
  return TRUE;
}

static void
seek (Storm *storm)
{
  /* Elements owe no answer to a seek before their first frame. */
  GstState least = storm->is_live ? GST_STATE_PLAYING : GST_STATE_PAUSED;

  if (storm->state < least)
    set_state (storm, least);
  if (storm->next_index == 0)
    await_state (storm);

  send_seek (storm, GST_SEEK_FLAG_FLUSH);
}

static void
renegotiate (Storm *storm)
{
  g_string_append (storm->story, " reconfigure");
  gst_pad_push_event (
      storm->sink->sinkpads->data, gst_event_new_reconfigure ());
}

static void
change_stage (Storm *storm, Stage *stage)
{
  const StageKind *kind = stage->kind;

  if (kind->flags & STAGE_PAD) {
    gboolean wanted = !g_atomic_int_get (&stage->wants_pad);

    g_string_append (storm->story, wanted ? " request" : " release");
    g_mutex_lock (&stage->pad_lock);
    g_atomic_int_set (&stage->wants_pad, wanted);
    g_mutex_unlock (&stage->pad_lock);
    if (!wanted && (kind->flags & STAGE_SUDDEN_RELEASE))
      stage_update_pad (stage);
    return;
  }

  guint variant = g_rand_int_range (storm->rand, 0, kind->values[2] ? 3 : 2);
  g_string_append_printf (
      storm->story, " %s=%s", kind->property, kind->values[variant]);
  stage_begin_change (stage, variant);
  gst_util_set_object_arg (
      G_OBJECT (stage->element), kind->property, kind->values[variant]);
  stage_end_change (stage);
}

static void
operate (Storm *storm)
{
  Stage *stage =
      &storm->stages[g_rand_int_range (storm->rand, 0, (gint) storm->n_stages)];
  gint choice = g_rand_int_range (storm->rand, 0, 10);

  if (choice == 0 && stage->element) {
    g_string_append (storm->story, " relink");
    g_atomic_int_set (&stage->wants_relink, TRUE);
  } else if (choice < 5 &&
      (stage->kind->property || (stage->kind->flags & STAGE_PAD)))
    change_stage (storm, stage);
  else if (choice % 5 < 2)
    seek (storm);
  else if (choice % 5 < 4)
    set_state (storm,
        g_rand_int_range (storm->rand, GST_STATE_NULL, GST_STATE_PLAYING + 1));
  else
    renegotiate (storm);

  check_held_frame (storm);
  for (gint n = g_rand_int_range (storm->rand, -2, 7); n > 0 && pull (storm);)
    n--;
}

/* Returns the number of frames that it checked. */
static guint
run_pipeline (guint32 seed, const gchar *path, GstCLContext *context)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
  g_autoptr (GString) story = g_string_new (NULL);
  g_autoptr (GstContext) packed = gst_cl_context_to_gst_context (context, TRUE);
  g_autofree Storm *storm = g_new0 (Storm, 1);

  g_string_printf (story, "Seed %u with '%s': ", seed, path);
  storm->rand = rand;
  storm->story = story;
  storm->state = GST_STATE_NULL;
  storm->end_index = STREAM_LENGTH;
  storm_build (storm);
  GST_INFO ("%s", story->str);
  gst_element_set_context (storm->pipeline, packed);
  for (guint i = 0; i < OPERATIONS_PER_PIPELINE; i++)
    operate (storm);
  set_state (storm, GST_STATE_NULL);
  check_held_frame (storm);

  for (guint i = 0; i < storm->n_stages; i++) {
    gst_clear_object (&storm->stages[i].element);
    gst_clear_object (&storm->stages[i].tee_pad);
    gst_clear_object (&storm->stages[i].pad);
  }
  gst_object_unref (storm->pipeline);
  g_clear_pointer (&storm->model_folder, tidl_folder_remove);
  return storm->n_frames;
}

/* Every buffer, queue and element refers to the context. A thread that
 * GStreamer started for a state change may hold the pipeline a little longer.
 */
static gboolean
becomes_unused (GstCLContext *context)
{
  gint64 start = g_get_monotonic_time ();

  while (GST_OBJECT_REFCOUNT_VALUE (context) > 1) {
    if (g_get_monotonic_time () > start + PATIENCE)
      return FALSE;
    g_usleep (1000);
  }
  return TRUE;
}

typedef struct {
  guint32 seed;
  const gchar *path;
  GstCLContext *context;
  GThread *thread;
} Stream;

static gpointer
run_stream (gpointer data)
{
  Stream *stream = data;

  return GUINT_TO_POINTER (
      run_pipeline (stream->seed, stream->path, stream->context));
}

/* A pipeline's seed decides its path, so any one can be run again. */
GST_START_TEST (test_storm)
{
  const gchar *chosen = g_getenv ("GST_CL_TEST_SEED");
  guint32 first_seed = chosen ? g_ascii_strtoull (chosen, NULL, 10) : 0;
  guint n_pipelines =
      (test_is_long () ? 10000 : 1500) / OPERATIONS_PER_PIPELINE;
  gboolean repeats = g_getenv ("GST_CL_TEST_REPEAT") != NULL;
  guint n_frames = 0, n_operations = 0;

  g_setenv ("GST_CL_FORCE", test_paths[__i__], TRUE);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);
  fail_unless (context != NULL);
  for (guint i = 0; i < n_pipelines;) {
    Stream streams[N_STREAMS];
    guint count = 0;

    for (; i < n_pipelines && count < N_STREAMS; i++) {
      guint32 seed = first_seed + (repeats ? 0 : i);

      if (seed % test_count_paths () != (guint) __i__)
        continue;
      streams[count] = (Stream){ seed, test_paths[__i__], context };
      streams[count].thread =
          g_thread_new ("storm", run_stream, &streams[count]);
      count++;
    }
    for (guint s = 0; s < count; s++)
      n_frames += GPOINTER_TO_UINT (g_thread_join (streams[s].thread));
    n_operations += count * OPERATIONS_PER_PIPELINE;
    fail_unless (count == 0 || becomes_unused (context),
        "seed %u or one soon after leaves something behind", streams[0].seed);
  }
  fail_unless (n_frames >= n_operations);
  g_print ("%u operations and %u frames with '%s'\n", n_operations, n_frames,
      test_paths[__i__]);
}
GST_END_TEST;

static Suite *
storm_suite (void)
{
  Suite *suite = suite_create ("storm");

  test_source_register ();
  test_add_on_paths (suite, test_storm, 1);
  return suite;
}

GST_CHECK_MAIN (storm)
