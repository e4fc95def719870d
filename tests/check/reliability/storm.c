/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random pipelines under random seeks, state changes, renegotiation, property
 * changes and pad requests. Every frame must arrive, in order, and equal its
 * reference. GST_CL_TEST_LONG asks for 10,000 operations and every stage,
 * GST_CL_TEST_SEED names the first pipeline, and GST_CL_TEST_REPEAT keeps to
 * that one. */
#include "storm-stages.h"

#include <gst/app/app.h>
#include <gst/cl/cl.h>
#include <support/tidlrig.h>

#define OPERATIONS_PER_PIPELINE 50
#define MAX_STAGES 4
#define STREAM_LENGTH 40
/* More than the frames that a pipeline holds. */
#define N_PASSAGES 256
#define PATIENCE (120 * G_TIME_SPAN_SECOND)

/* What a stage knew while one frame went through it. */
typedef struct {
  guint first_change, last_change;
  guint age;
} Passage;

typedef struct {
  const StageKind *kind;
  GstElement *bin;
  GstElement *element;

  GMutex lock;
  /* Each variant so far. One that is being applied is there, but not done. */
  guint variants[OPERATIONS_PER_PIPELINE + 1];
  guint begun, done;
  guint age;
  Passage passages[N_PASSAGES]; /* by the buffer's offset */

  /* Held while a pad comes or goes. */
  GMutex pad_lock;
  gint wants_pad;
  GstPad *tee_pad, *pad;
} Stage;

typedef struct {
  GRand *rand;
  GString *story; /* the pipeline and its operations, for a failure */
  GstElement *pipeline, *source, *sink;
  Stage stages[MAX_STAGES];
  guint n_stages;
  TidlFolder *model_folder;

  GstState state;
  guint next_index;
  /* The frames that have reached the sink since the last pull. */
  gint unpulled;
  /* Checked only after the next operation, which it must survive. */
  GstSample *held;
  guint n_frames;
  /* The first difference from a reference fails the test. */
  gboolean explains;
} Storm;

static void
begin_change (Stage *stage, guint variant)
{
  g_mutex_lock (&stage->lock);
  stage->variants[++stage->begun] = variant;
  g_mutex_unlock (&stage->lock);
}

static void
end_change (Stage *stage)
{
  g_mutex_lock (&stage->lock);
  stage->done = stage->begun;
  g_mutex_unlock (&stage->lock);
}

static void
update_pad (Stage *stage)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&stage->pad_lock);
  g_autoptr (GstElement) tee =
      gst_bin_get_by_name (GST_BIN (stage->bin), "spare");
  gboolean wanted = g_atomic_int_get (&stage->wants_pad);

  if (wanted == (stage->pad != NULL))
    return;
  begin_change (stage, wanted);
  if (wanted) {
    stage->tee_pad = gst_element_request_pad_simple (tee, "src_%u");
    stage->pad = gst_element_request_pad_simple (stage->element, "sink_%u");
    fail_unless_equals_int (gst_pad_link_full (stage->tee_pad, stage->pad,
                                GST_PAD_LINK_CHECK_NOTHING),
        GST_PAD_LINK_OK);
  } else {
    gst_pad_unlink (stage->tee_pad, stage->pad);
    gst_element_release_request_pad (tee, stage->tee_pad);
    gst_element_release_request_pad (stage->element, stage->pad);
    gst_clear_object (&stage->tee_pad);
    gst_clear_object (&stage->pad);
  }
  end_change (stage);
}

static Passage *
passage_of (Stage *stage, GstBuffer *buffer)
{
  return &stage->passages[GST_BUFFER_OFFSET (buffer) % N_PASSAGES];
}

static GstPadProbeReturn
enter (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stage *stage = data;

  g_mutex_lock (&stage->lock);
  gboolean pad_is_due = (stage->kind->flags & STAGE_PAD) &&
      stage->variants[stage->begun] !=
          (guint) g_atomic_int_get (&stage->wants_pad);
  g_mutex_unlock (&stage->lock);

  /* The frame before must be through, or it might pair with this one. */
  if (pad_is_due) {
    g_autoptr (GstPad) sink =
        gst_element_get_static_pad (stage->element, "sink");
    g_autoptr (GstQuery) drain = gst_query_new_drain ();

    gst_pad_query (sink, drain);
    update_pad (stage);
  }

  g_mutex_lock (&stage->lock);
  passage_of (stage, GST_PAD_PROBE_INFO_BUFFER (info))->first_change =
      stage->kind->flags & STAGE_LAGS ? 0 : stage->done;
  g_mutex_unlock (&stage->lock);
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
leave (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Stage *stage = data;
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&stage->lock);

  if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
    Passage *passage = passage_of (stage, GST_PAD_PROBE_INFO_BUFFER (info));

    passage->last_change = stage->begun;
    passage->age = stage->age++;
  } else if (GST_EVENT_TYPE (info->data) == GST_EVENT_CAPS ||
      GST_EVENT_TYPE (info->data) == GST_EVENT_SEGMENT) {
    stage->age = 0;
  }
  return GST_PAD_PROBE_OK;
}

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
  Passage passage = *passage_of (stage, buffer);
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
 * a flow error. A stopping appsink also answers EOS, at which a queue drops the
 * caps that it holds and may still push the buffer after them. That is how
 * GStreamer works; any other error counts. */
static void
forgive_stopping (Storm *storm)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (storm->pipeline);

  for (GstMessage *message;
       (message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR));
       gst_message_unref (message)) {
    const GstStructure *details = NULL;
    g_autoptr (GError) error = NULL;

    gst_message_parse_error (message, &error, NULL);
    gst_message_parse_error_details (message, &details);
    if (GST_IS_CL_FILTER (message->src) &&
        !g_str_has_prefix (error->message, "A buffer of") &&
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

  while (gst_element_get_state (storm->pipeline, NULL, NULL, GST_SECOND) !=
      GST_STATE_CHANGE_SUCCESS)
    check_progress (storm, start);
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
  while (!(sample = gst_app_sink_try_pull_sample (sink, GST_SECOND))) {
    if (gst_app_sink_is_eos (sink) && storm->next_index == STREAM_LENGTH)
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
  guint index = g_rand_int_range (storm->rand, 0, STREAM_LENGTH);

  /* Elements owe no answer to a seek before their first frame. */
  if (storm->state < GST_STATE_PAUSED)
    set_state (storm, GST_STATE_PAUSED);
  if (storm->next_index == 0)
    await_state (storm);

  g_string_append_printf (storm->story, " seek=%u", index);
  if (!gst_element_seek_simple (storm->pipeline, GST_FORMAT_TIME,
          GST_SEEK_FLAG_FLUSH, test_source_get_time (index)))
    STORM_FAIL (storm, "a seek is refused");
  storm->next_index = index;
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
      update_pad (stage);
    return;
  }

  guint variant = g_rand_int_range (storm->rand, 0, kind->values[2] ? 3 : 2);
  g_string_append_printf (
      storm->story, " %s=%s", kind->property, kind->values[variant]);
  begin_change (stage, variant);
  gst_util_set_object_arg (
      G_OBJECT (stage->element), kind->property, kind->values[variant]);
  end_change (stage);
}

static void
operate (Storm *storm)
{
  Stage *stage =
      &storm->stages[g_rand_int_range (storm->rand, 0, (gint) storm->n_stages)];
  gint choice = g_rand_int_range (storm->rand, 0, 10);

  if (choice < 5 && stage->element)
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

static gboolean
fits (const StageKind *kind, guint place, guint n_stages, StageFlags earlier)
{
  /* A seek that comes to the source by way of another sink would pass by the
   * stage that has to send it to a side. */
  return !((kind->flags & STAGE_FIRST) && place > 0) &&
      !((kind->flags & STAGE_LAST) && place < n_stages - 1) &&
      !((kind->flags & STAGE_SOURCE) && (earlier & STAGE_SINK)) &&
      !((kind->flags & STAGE_LONG) && !test_is_long ());
}

static void
configure_source (GstElement *source, const gchar *formats, guint period)
{
  g_object_set (source, "formats", formats, "period", period, "length",
      STREAM_LENGTH, NULL);
}

static void
give_model (Storm *storm, GstElement *element)
{
  TidlModel *model = tidl_model_new_classifier (1, TIDL_UNSIGNED (3, 14, 22));

  storm->model_folder = tidl_folder_new ();
  g_autofree gchar *config =
      tidl_folder_write_model (storm->model_folder, model, "");
  g_object_set (element, "config", config, NULL);
  tidl_model_free (model);
}

static void
stage_init (Stage *stage, const StageKind *kind)
{
  g_autoptr (GError) error = NULL;

  stage->kind = kind;
  stage->bin = gst_parse_bin_from_description (kind->launch, TRUE, &error);
  fail_unless (!error, "%s: %s", kind->launch, error ? error->message : "");
  stage->element = gst_bin_get_by_name (GST_BIN (stage->bin), "it");
  if (kind->property)
    gst_util_set_object_arg (
        G_OBJECT (stage->element), kind->property, kind->values[0]);
  gst_pad_add_probe (stage->bin->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      enter, stage, NULL);
  gst_pad_add_probe (stage->bin->srcpads->data,
      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, leave,
      stage, NULL);
}

/* In GStreamer 1.22, appsink aborts if it is paused during a drain query. */
static GstPadProbeReturn
answer_drain (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  return GST_QUERY_TYPE (info->data) == GST_QUERY_DRAIN ? GST_PAD_PROBE_HANDLED
                                                        : GST_PAD_PROBE_OK;
}

/* Keeps frames on their way for the next operation. It only slows them: an
 * appsink that blocks can deadlock a change of state. */
static GstPadProbeReturn
pace (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Storm *storm = data;

  g_atomic_int_inc (&storm->unpulled);
  for (gint i = 0; i < 10 && g_atomic_int_get (&storm->unpulled) > 1; i++)
    g_usleep (200);
  return GST_PAD_PROBE_OK;
}

static void
build (Storm *storm)
{
  static const gchar *const streams[] = { "GRAY8 36x10|GRAY8 7x5|I420 18x6",
    "I420 40x12|GRAY8 33x3|GRAY16_LE 9x4", "RGBA 9x4|NV12 20x6|RGBA 16x2" };
  const gchar *formats = streams[g_rand_int_range (
      storm->rand, 0, test_is_long () ? G_N_ELEMENTS (streams) : 1)];
  guint period = g_rand_int_range (storm->rand, 1, 12);
  StageFlags earlier = 0;

  storm->pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
  storm->source = gst_element_factory_make ("seededsrc", NULL);
  storm->sink = gst_element_factory_make ("appsink", NULL);
  configure_source (storm->source, formats, period);
  g_object_set (storm->sink, "sync", FALSE, "wait-on-eos", FALSE, NULL);
  gst_pad_add_probe (storm->sink->sinkpads->data,
      GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer_drain, NULL, NULL);
  gst_pad_add_probe (storm->sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      pace, storm, NULL);
  gst_bin_add_many (
      GST_BIN (storm->pipeline), storm->source, storm->sink, NULL);
  g_string_append_printf (storm->story, "%s, every %u frames", formats, period);

  GstElement *last = storm->source;
  storm->n_stages = g_rand_int_range (storm->rand, 2, MAX_STAGES + 1);
  for (guint i = 0; i < storm->n_stages; i++) {
    Stage *stage = &storm->stages[i];
    const StageKind *kind;

    do
      kind = stage_kind_pick (storm->rand);
    while (!fits (kind, i, storm->n_stages, earlier));
    earlier |= kind->flags;
    g_string_append_printf (storm->story, "\n  %s", kind->launch);

    stage_init (stage, kind);
    if (kind->flags & STAGE_MODEL)
      give_model (storm, stage->element);
    g_autoptr (GstElement) side =
        gst_bin_get_by_name (GST_BIN (stage->bin), "side");
    if (side)
      configure_source (side, formats, period);
    gst_bin_add (GST_BIN (storm->pipeline), stage->bin);
    fail_unless (gst_element_link (last, stage->bin));
    last = stage->bin;
  }
  fail_unless (gst_element_link (last, storm->sink));
  g_string_append_c (storm->story, '\n');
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
  build (storm);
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
  for (guint i = 0; i < n_pipelines; i++) {
    guint32 seed = first_seed + (repeats ? 0 : i);

    if (seed % test_count_paths () != (guint) __i__)
      continue;
    n_frames += run_pipeline (seed, test_paths[__i__], context);
    n_operations += OPERATIONS_PER_PIPELINE;
    fail_unless (
        becomes_unused (context), "seed %u leaves something behind", seed);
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
