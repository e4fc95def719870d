/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-tidl-element CONFIG CAPS FRAME SECONDS
 *
 * Pushes one video frame through cltidl again and again, and prints as JSON the
 * seconds from creating the element to its first result, the median for a live
 * frame, and the mean for a frame of a stream that is not live, where frames
 * may overlap. The frame is resident on the device. */
#include <gst/check/gstharness.h>
#include <gst/cl/cl.h>
#include <stdlib.h>

/* By then the ranges have left their early history. */
#define WARM_UP_FRAMES 12
#define MIN_FRAMES 5

static gdouble
now (void)
{
  return (gdouble) gst_util_get_timestamp () / GST_SECOND;
}

static gint
compare (gconstpointer a, gconstpointer b)
{
  gdouble x = *(const gdouble *) a, y = *(const gdouble *) b;

  return (x > y) - (x < y);
}

static void
push (GstHarness *harness, GstBuffer *frame)
{
  if (gst_harness_push (harness, gst_buffer_copy (frame)) != GST_FLOW_OK)
    g_error ("The frame was refused. GST_DEBUG=2 shows why.");
}

static GstBuffer *
process (GstHarness *harness, GstBuffer *frame)
{
  push (harness, frame);
  return gst_harness_pull (harness);
}

static GstBuffer *
upload (GstBuffer *frame, const gchar *caps, GstCaps **resident_caps)
{
  GstHarness *harness = gst_harness_new ("clupload");
  GstBuffer *resident;

  gst_harness_set_caps_str (
      harness, caps, "video/x-raw(" GST_CAPS_FEATURE_MEMORY_OPENCL ")");
  resident = process (harness, frame);
  *resident_caps = gst_pad_get_current_caps (harness->sinkpad);
  gst_harness_teardown (harness);
  return resident;
}

static gdouble
time_frames (GstHarness *harness, GstBuffer *frame, gdouble seconds)
{
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gdouble));
  gdouble end;

  for (gint i = 0; i < WARM_UP_FRAMES; i++)
    gst_buffer_unref (process (harness, frame));
  for (end = now () + seconds; times->len < MIN_FRAMES || now () < end;) {
    gdouble start = now (), elapsed;

    gst_buffer_unref (process (harness, frame));
    elapsed = now () - start;
    g_array_append_val (times, elapsed);
  }
  g_array_sort (times, compare);
  return g_array_index (times, gdouble, times->len / 2);
}

static GstHarness *
start_element (GstElement *element, GstCaps *caps, gboolean is_live)
{
  GstHarness *harness = gst_harness_new_with_element (element, "sink", "src");

  gst_harness_set_live (harness, is_live);
  gst_harness_set_caps (harness, gst_caps_ref (caps), gst_caps_ref (caps));
  return harness;
}

static gdouble
time_stream (GstHarness *harness, GstBuffer *frame, gdouble seconds)
{
  gdouble start = 0;
  gint count = -WARM_UP_FRAMES;

  gst_harness_set_drop_buffers (harness, TRUE);
  for (; count < MIN_FRAMES || now () < start + seconds; count++) {
    if (count == 0)
      start = now ();
    push (harness, frame);
  }
  gst_harness_push_event (harness, gst_event_new_eos ());
  return (now () - start) / count;
}

int
main (int argc, char **argv)
{
  g_autoptr (GstCLContext) context = NULL;
  g_autoptr (GstElement) element = NULL;
  g_autoptr (GstBuffer) frame = NULL;
  g_autoptr (GstBuffer) resident = NULL;
  g_autoptr (GError) error = NULL;
  const GstCLDeviceInfo *device;
  GstHarness *harness;
  g_autoptr (GstCaps) caps = NULL;
  gchar *bytes;
  gsize size;
  gdouble start, first_result, seconds, latency;

  gst_init (NULL, NULL);
  if (argc != 5) {
    g_printerr ("usage: bench-tidl-element CONFIG CAPS FRAME SECONDS\n");
    return EXIT_FAILURE;
  }

  start = now ();
  context = gst_cl_context_obtain (NULL, &error);
  if (context)
    element = gst_parse_launch ("cltidl", &error);
  if (!element || !g_file_get_contents (argv[3], &bytes, &size, &error)) {
    g_printerr ("%s\n", error->message);
    return EXIT_FAILURE;
  }
  frame = gst_buffer_new_wrapped (bytes, size);
  resident = upload (frame, argv[2], &caps);

  g_object_set (gst_object_ref_sink (element), "config", argv[1], NULL);
  harness = start_element (element, caps, TRUE);
  gst_buffer_unref (process (harness, resident));
  first_result = now ();
  seconds = g_ascii_strtod (argv[4], NULL);
  latency = time_frames (harness, resident, seconds);
  gst_harness_teardown (harness);

  harness = start_element (element, caps, FALSE);
  device = gst_cl_context_get_device (context);
  g_print ("{\"device\": \"%s\", \"kind\": \"%s\", \"start\": %g, "
           "\"seconds\": %g, \"stream\": %g}\n",
      device->name, gst_cl_device_info_get_kind (device), first_result - start,
      latency, time_stream (harness, resident, seconds));
  gst_harness_teardown (harness);
  return EXIT_SUCCESS;
}
