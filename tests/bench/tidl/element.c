/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* bench-tidl-element CONFIG CAPS FRAME SECONDS
 *
 * Pushes one video frame through cltidl again and again, and prints as JSON the
 * seconds from creating the element to its first result, and the median for a
 * frame. The frame is resident on the device. */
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

static GstBuffer *
process (GstHarness *harness, GstBuffer *frame)
{
  if (gst_harness_push (harness, gst_buffer_copy (frame)) != GST_FLOW_OK)
    g_error ("The frame was refused. GST_DEBUG=2 shows why.");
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
  GstCaps *caps;
  gchar *bytes;
  gsize size;
  gdouble start, first_result;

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
  harness = gst_harness_new_with_element (element, "sink", "src");
  gst_harness_set_caps (harness, gst_caps_ref (caps), caps);
  gst_buffer_unref (process (harness, resident));
  first_result = now ();

  device = gst_cl_context_get_device (context);
  g_print ("{\"device\": \"%s\", \"kind\": \"%s\", \"start\": %g, "
           "\"seconds\": %g}\n",
      device->name, gst_cl_device_info_get_kind (device), first_result - start,
      time_frames (harness, resident, g_ascii_strtod (argv[4], NULL)));
  gst_harness_teardown (harness);
  return EXIT_SUCCESS;
}
