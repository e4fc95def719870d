/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-pipeline PIPELINE OUTPUT
 *
 * Times a pipeline that runs from benchsrc elements to fakesink elements, saves
 * one output frame, and prints seconds for each frame as JSON. Frames in system
 * memory are mapped, as a consumer would. Frames in OpenCL memory are not; an
 * element has only a few in flight, so their rate is the device's all the same.
 */
#include "source.h"

#include <gst/cl/cl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define N_BATCHES 7
#define BATCH_MICROSECONDS 40000
/* More than are in flight. */
#define RESIDENT_BATCH_FRAMES 12
#define MAPPED_BATCH_FRAMES 3
#define WARM_UP_BATCHES 2
/* Several streams fill their pools in turn, and prepare their batches. */
#define WARM_UP_BATCHES_OF_STREAMS 40
/* Keeps the output out of a GPU's cache. */
#define RESIDENT_FRAMES_HELD 8

typedef struct {
  GMutex lock;
  GstElement *pipeline;
  const gchar *output;
  guint n_sinks;
  guint n_started;
  gint64 created;
  gint64 first_frame;

  gint batch;
  guint frames;
  gint64 start;
  clock_t cpu_start;
  gint64 latency;
  gdouble times[N_BATCHES], cpu_times[N_BATCHES], latencies[N_BATCHES];
} Timer;

typedef struct {
  Timer *timer;
  gboolean started;
  gboolean resident;
  GQueue held;
} Sink;

static void
start_batch (Timer *timer)
{
  timer->frames = 0;
  timer->latency = 0;
  timer->start = g_get_monotonic_time ();
  timer->cpu_start = clock ();
}

static void
count_frame (Timer *timer, GstBuffer *buffer, guint least_frames)
{
  gint64 now = g_get_monotonic_time ();

  timer->frames++;
  timer->latency += now - bench_source_departure (buffer);
  if (timer->batch == N_BATCHES ||
      timer->frames < least_frames * timer->n_sinks ||
      now - timer->start < BATCH_MICROSECONDS)
    return;

  if (timer->batch >= 0) {
    timer->times[timer->batch] =
        1e-6 * (gdouble) (now - timer->start) / timer->frames;
    timer->latencies[timer->batch] =
        1e-6 * (gdouble) timer->latency / timer->frames;
    timer->cpu_times[timer->batch] = (gdouble) (clock () - timer->cpu_start) /
        CLOCKS_PER_SEC / timer->frames;
  }
  if (++timer->batch == N_BATCHES)
    gst_element_post_message (timer->pipeline,
        gst_message_new_application (NULL, gst_structure_new_empty ("done")));
  start_batch (timer);
}

static GstPadProbeReturn
receive (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Sink *sink = data;
  Timer *timer = sink->timer;
  GstBuffer *buffer = GST_PAD_PROBE_INFO_BUFFER (info);
  GstMapInfo map;

  if (!sink->resident) {
    if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
      return GST_PAD_PROBE_DROP;
    g_mutex_lock (&timer->lock);
    if (!timer->first_frame) {
      timer->first_frame = g_get_monotonic_time ();
      g_file_set_contents_full (timer->output, (gchar *) map.data,
          (gssize) map.size, G_FILE_SET_CONTENTS_NONE, 0644, NULL);
    }
    g_mutex_unlock (&timer->lock);
    gst_buffer_unmap (buffer, &map);
  } else {
    g_queue_push_tail (&sink->held, gst_buffer_ref (buffer));
    if (sink->held.length > RESIDENT_FRAMES_HELD)
      gst_buffer_unref (g_queue_pop_head (&sink->held));
  }

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker =
      g_mutex_locker_new (&timer->lock);
  if (!sink->started) {
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    sink->resident = gst_caps_features_contains (
        gst_caps_get_features (caps, 0), GST_CAPS_FEATURE_MEMORY_OPENCL);
    sink->started = TRUE;
    timer->n_started++;
    start_batch (timer);
  } else if (timer->n_started == timer->n_sinks) {
    count_frame (timer, buffer,
        sink->resident ? RESIDENT_BATCH_FRAMES : MAPPED_BATCH_FRAMES);
  }
  return GST_PAD_PROBE_OK;
}

static void
watch_sink (const GValue *item, gpointer data)
{
  GstElement *element = g_value_get_object (item);
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  Sink *sink = g_new0 (Sink, 1);

  sink->timer = data;
  sink->timer->n_sinks++;
  g_object_set (element, "sync", FALSE, "async", FALSE, "enable-last-sample",
      FALSE, NULL);
  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, receive, sink, NULL);
}

static int
compare (const void *a, const void *b)
{
  gdouble x = *(const gdouble *) a, y = *(const gdouble *) b;

  return (x > y) - (x < y);
}

static gdouble
median (gdouble *batches)
{
  qsort (batches, N_BATCHES, sizeof *batches, compare);
  return batches[N_BATCHES / 2];
}

/* The most that the process has had in the host's memory. getrusage() would
 * count its parent's too. */
static gdouble
peak_bytes (void)
{
  g_autofree gchar *status = NULL;
  const gchar *field =
      g_file_get_contents ("/proc/self/status", &status, NULL, NULL)
      ? strstr (status, "VmHWM:")
      : NULL;

  return field ? 1024 * g_ascii_strtod (field + strlen ("VmHWM:"), NULL) : 0;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  Timer timer = { .batch = -WARM_UP_BATCHES };

  gst_init (NULL, NULL);
  bench_source_register ();
  if (argc != 3) {
    g_printerr ("usage: bench-pipeline PIPELINE OUTPUT\n");
    return EXIT_FAILURE;
  }
  timer.output = argv[2];
  timer.pipeline = gst_parse_launch_full (
      argv[1], NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);

  if (timer.pipeline) {
    g_autoptr (GstIterator) sinks =
        gst_bin_iterate_sinks (GST_BIN (timer.pipeline));
    g_autoptr (GstBus) bus = gst_element_get_bus (timer.pipeline);

    gst_iterator_foreach (sinks, watch_sink, &timer);
    if (timer.n_sinks > 1)
      timer.batch = -WARM_UP_BATCHES_OF_STREAMS;
    timer.created = g_get_monotonic_time ();
    gst_element_set_state (timer.pipeline, GST_STATE_PLAYING);
    g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_APPLICATION | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
      gst_message_parse_error (end, &error, NULL);
    gst_element_set_state (timer.pipeline, GST_STATE_NULL);
  }
  if (error) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }

  g_print ("{\"seconds\": %g, \"cpu_seconds\": %g, \"latency\": %g, \"start\": "
           "%g, \"peak_bytes\": %g}\n",
      median (timer.times), median (timer.cpu_times), median (timer.latencies),
      1e-6 * (gdouble) (timer.first_frame - timer.created), peak_bytes ());
  return EXIT_SUCCESS;
}
