/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames and restarts leave the process as large as it was. GST_CL_TEST_LONG
 * asks for 1,000,000 frames and 1,000 new contexts. */
#include <gst/cl/cl.h>
#include <layer/layer.h>
#include <malloc.h>
#include <support/rig.h>

#define HEAP_SLACK 500000
#define RESIDENT_SLACK 8000000
/* GLib keeps idle threads for a while. */
#define THREAD_SLACK 6
/* Mesa writes its cache in the background. */
#define MESA_CACHE_FILES 2
/* The events and buffers of the frames that happen to be on their way. */
#define OBJECTS_IN_FLIGHT 100
/* With branches on the discrete path, they are up to 320. */
#define OBJECTS_IN_DISCRETE_BRANCHES 350
#define CHECKPOINTS 10

/* Every frame of the source is the same, so every result is. */
#define SOURCE \
  "videotestsrc num-buffers=%u pattern=checkers-2 ! " \
  "video/x-raw,format=GRAY8,width=16,height=8 ! "
#define ONE_KERNEL \
  "clbitwise operation=xor scalar=85 ! clthreshold threshold=99 " \
  "mode=truncate " \
  "! queue max-size-buffers=6 ! fakesink name=out"
#define BRANCHES \
  "tee name=t ! clsubtract name=both ! clbitwise operation=xor scalar=85 ! " \
  "queue max-size-buffers=3 ! fakesink name=out t. ! clmedian ! both."

typedef struct {
  gint64 heap, resident, files, threads, objects;
} Footprint;

static gint64
count_entries (const gchar *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  gint64 count = 0;

  while (g_dir_read_name (dir))
    count++;
  return count;
}

static Footprint
measure (const gchar *unit, guint count)
{
  g_autofree gchar *pages = NULL;

  malloc_trim (0);
  fail_unless (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL));

  struct mallinfo2 heap = mallinfo2 ();
  Footprint now = { (gint64) (heap.uordblks + heap.hblkhd),
    g_ascii_strtoll (strchr (pages, ' '), NULL, 10) * sysconf (_SC_PAGESIZE),
    count_entries ("/proc/self/fd"), count_entries ("/proc/self/task"),
    layer_count_objects () };

  if (test_is_long ()) {
    g_print ("%u %s: heap %d kB, resident %d kB, %d files, %d threads, %d "
             "OpenCL objects\n",
        count, unit, (gint) (now.heap / 1000), (gint) (now.resident / 1000),
        (gint) now.files, (gint) now.threads, (gint) now.objects);
  }
  return now;
}

static void
assert_bounded (const gchar *what, gint64 before, gint64 now, gint64 slack)
{
  fail_unless (now <= before + slack,
      "%s grew from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, what, before,
      now);
}

typedef struct {
  const gchar *unit;
  guint total;
  guint count;
  gint64 object_slack;
  Footprint start;
} Gauge;

/* The first tenth of a run fills pools and caches. */
static void
gauge_tick (Gauge *gauge)
{
  guint interval = gauge->total / CHECKPOINTS;

  if (++gauge->count % interval != 0)
    return;

  Footprint now = measure (gauge->unit, gauge->count), *start = &gauge->start;
  if (gauge->count == interval)
    *start = now;
  /* What the compiler gives back late must not hide a leak. */
  start->heap = MIN (start->heap, now.heap);
  /* A sanitizer has its own heap, and holds freed memory back. llvmpipe takes
   * hundreds of megabytes, and grows by more than the slack. */
  if (now.heap > 0 && !test_is_on_llvmpipe ()) {
    assert_bounded ("the heap", start->heap, now.heap, HEAP_SLACK);
    assert_bounded (
        "resident memory", start->resident, now.resident, RESIDENT_SLACK);
  }
  assert_bounded ("open files", start->files, now.files,
      test_is_on_llvmpipe () ? MESA_CACHE_FILES : 0);
  assert_bounded ("threads", start->threads, now.threads, THREAD_SLACK);
  assert_bounded (
      "OpenCL objects", start->objects, now.objects, gauge->object_slack);
}

typedef struct {
  guint8 expected[16 * 8];
  guint n_frames;
  Gauge *gauge;
} Sink;

static GstPadProbeReturn
receive (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  Sink *sink = data;

  if (sink->n_frames++ == 0)
    gst_buffer_extract (buffer, 0, sink->expected, sizeof sink->expected);
  /* Each fail_unless() that passes writes to a file. */
  if (gst_buffer_memcmp (buffer, 0, sink->expected, sizeof sink->expected) != 0)
    fail ("frame %u differs from the first", sink->n_frames);
  if (sink->gauge)
    gauge_tick (sink->gauge);
  return GST_PAD_PROBE_OK;
}

static GstElement *
pipeline_new (const gchar *elements, guint n_frames, Sink *sink)
{
  GstElement *pipeline = test_pipeline_new (SOURCE "%s", n_frames, elements);
  g_autoptr (GstElement) out = gst_bin_get_by_name (GST_BIN (pipeline), "out");

  gst_pad_add_probe (
      out->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, receive, sink, NULL);
  return pipeline;
}

static void
stream (const gchar *elements, guint n_frames, gint64 object_slack)
{
  Gauge gauge = { "frames", n_frames, .object_slack = object_slack };
  Sink sink = { .gauge = &gauge };

  g_autoptr (GstElement) pipeline = pipeline_new (elements, n_frames, &sink);
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);

  /* This may take longer than test_pipeline_run() allows. */
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (GST_MESSAGE_TYPE (end), GST_MESSAGE_EOS);
  fail_unless_equals_int (sink.n_frames, n_frames);
  fail_unless_equals_int (layer_count_objects (), 0);
}

GST_START_TEST (test_many_frames)
{
  stream (ONE_KERNEL, test_is_long () ? 1000000 : 10000, OBJECTS_IN_FLIGHT);
}
GST_END_TEST;

GST_START_TEST (test_frames_on_branches)
{
  g_setenv ("GST_CL_FORCE", test_paths[__i__], TRUE);
  GstCLContext *context = gst_cl_context_obtain (NULL, NULL);
  gboolean is_discrete =
      gst_cl_context_has_trait (context, GST_CL_TRAIT_DISCRETE);

  gst_object_unref (context);
  stream (BRANCHES, test_is_long () ? 20000 : 2000,
      is_discrete ? OBJECTS_IN_DISCRETE_BRANCHES : OBJECTS_IN_FLIGHT);
}
GST_END_TEST;

static void
restart (const gchar *elements, guint rounds)
{
  Gauge gauge = { "restarts", rounds };
  Sink sink = { 0 };
  g_autoptr (GstElement) pipeline = pipeline_new (elements, 3, &sink);

  while (gauge.count < rounds) {
    g_autofree gchar *error = test_pipeline_run (pipeline);

    fail_unless (!error, "%s", error);
    gauge_tick (&gauge);
  }
  fail_unless_equals_int (sink.n_frames, 3 * rounds);
}

GST_START_TEST (test_restarts_leave_nothing_behind)
{
  g_setenv ("GST_CL_FORCE", test_paths[__i__], TRUE);
  g_autoptr (GstCLContext) context = gst_cl_context_obtain (NULL, NULL);

  restart (BRANCHES, 200);
  ASSERT_OBJECT_REFCOUNT (context, "context", 1);
}
GST_END_TEST;

GST_START_TEST (test_contexts_leave_nothing_behind)
{
  guint rounds = test_is_long () ? 1000 : 20;

  restart ("clmedian ! fakesink name=out", rounds);
  fail_unless_equals_int (layer_count_calls ("clCreateContext"), rounds);
  fail_unless_equals_int (layer_count_objects (), 0);
}
GST_END_TEST;

static Suite *
soak_suite (void)
{
  Suite *suite = suite_create ("soak");
  TCase *tcase = test_case_new (suite, "general");

  layer_install ();
  tcase_add_test (tcase, test_many_frames);
  tcase_add_loop_test (tcase, test_frames_on_branches, 0, test_count_paths ());
  tcase_add_loop_test (
      tcase, test_restarts_leave_nothing_behind, 0, test_count_paths ());
  tcase_add_test (tcase, test_contexts_leave_nothing_behind);
  return suite;
}

GST_CHECK_MAIN (soak)
