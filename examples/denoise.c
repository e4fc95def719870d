/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a video or a picture through clmedian, and writes one frame before and
 * after, side by side. */
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <gst/video/video.h>
#include <locale.h>
#include <stdlib.h>

#define FILE_SOURCE "uridecodebin name=source ! videoconvert"
#define GENERATED_SOURCE \
  "videotestsrc num-buffers=300 pattern=colors ! " \
  "video/x-raw,format=RGBx,width=1280,height=720"

/* The picture shows this frame, or the first of a shorter input. */
#define SHOWN_FRAME 30
#define PIXELS_PER_SPECK 8

typedef struct {
  gint frames;
  gint64 first_frame_time;
  gint64 last_frame_time;
  GstSample *shown;
} Tap;

static GstPadProbeReturn
add_noise (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  static guint32 random = 1;
  GstMapInfo map;

  info->data = gst_buffer_make_writable (info->data);
  if (gst_buffer_map (info->data, &map, GST_MAP_READWRITE)) {
    guint32 *pixels = (guint32 *) map.data;

    for (gsize i = 0; i + PIXELS_PER_SPECK <= map.size / 4;
         i += PIXELS_PER_SPECK) {
      random = random * 1664525 + 1013904223;
      pixels[i + (random >> 24) % PIXELS_PER_SPECK] =
          random >> 23 & 1 ? G_MAXUINT32 : 0;
    }
    gst_buffer_unmap (info->data, &map);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn
watch (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  Tap *tap = data;
  gint frame = g_atomic_int_add (&tap->frames, 1);

  if (frame == 0 || frame == SHOWN_FRAME) {
    g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (info->data);
    g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

    g_clear_pointer (&tap->shown, gst_sample_unref);
    tap->shown = gst_sample_new (copy, caps, NULL, NULL);
  }
  tap->last_frame_time = g_get_monotonic_time ();
  if (frame == 0)
    tap->first_frame_time = tap->last_frame_time;
  return GST_PAD_PROBE_OK;
}

/* Shows progress until the end. */
static gboolean
play (GstElement *pipeline, Tap *after, GError **error)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) end = NULL;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (!(end = gst_bus_timed_pop_filtered (
               bus, GST_SECOND / 4, GST_MESSAGE_EOS | GST_MESSAGE_ERROR))) {
    gint frames = g_atomic_int_get (&after->frames);

    if (frames == 0)
      g_printerr ("\rBuilding kernels ");
    else
      g_printerr ("\rFrame %-12d", frames);
  }
  g_printerr ("\r%20s\r", "");
  if (GST_MESSAGE_TYPE (end) == GST_MESSAGE_ERROR)
    gst_message_parse_error (end, error, NULL);
  return GST_MESSAGE_TYPE (end) == GST_MESSAGE_EOS;
}

static GstSample *
convert (GstSample *sample, const gchar *format, GError **error)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (format);

  return gst_video_convert_sample (sample, caps, GST_CLOCK_TIME_NONE, error);
}

static GstSample *
side_by_side (GstSample *left, GstSample *right)
{
  GstBuffer *halves[] = { gst_sample_get_buffer (left),
    gst_sample_get_buffer (right) };
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (left));
  gsize row = info.stride[0];
  guint8 *pixels = g_malloc (2 * info.size);
  for (gint i = 0; i < 2 * info.height; i++)
    gst_buffer_extract (halves[i % 2], i / 2 * row, pixels + i * row, row);

  gst_video_info_set_format (
      &info, GST_VIDEO_FORMAT_RGBx, 2 * info.width, info.height);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_wrapped (pixels, info.size);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&info);
  return gst_sample_new (buffer, caps, NULL, NULL);
}

static gboolean
write_picture (
    GstSample *before, GstSample *after, const gchar *path, GError **error)
{
  const gchar *rgb = "video/x-raw,format=RGBx";
  g_autoptr (GstSample) left = convert (before, rgb, error);
  g_autoptr (GstSample) right = left ? convert (after, rgb, error) : NULL;
  g_autoptr (GstSample) both = right ? side_by_side (left, right) : NULL;
  g_autoptr (GstSample) png = both ? convert (both, "image/png", error) : NULL;
  g_autofree gpointer bytes = NULL;
  gsize size;

  if (!png)
    return FALSE;
  gst_buffer_extract_dup (
      gst_sample_get_buffer (png), 0, G_MAXSIZE, &bytes, &size);
  return g_file_set_contents (path, bytes, (gssize) size, error);
}

static gboolean
denoise (const gchar *input, const gchar *output, guint radius, GError **error)
{
  g_autofree gchar *launch =
      g_strdup_printf ("%s ! clmedian name=median radius=%u ! fakesink",
          input ? FILE_SOURCE : GENERATED_SOURCE, radius);
  g_autofree gchar *uri = input ? gst_filename_to_uri (input, error) : NULL;
  g_autoptr (GstElement) pipeline = input && !uri
      ? NULL
      : gst_parse_launch_full (
            launch, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
  g_autofree gchar *device = NULL;
  Tap before = { 0 }, after = { 0 };

  if (!pipeline)
    return FALSE;

  g_autoptr (GstElement) median =
      gst_bin_get_by_name (GST_BIN (pipeline), "median");
  g_autoptr (GstPad) in = gst_element_get_static_pad (median, "sink");
  g_autoptr (GstPad) out = gst_element_get_static_pad (median, "src");
  if (input)
    gst_child_proxy_set (GST_CHILD_PROXY (pipeline), "source::uri", uri, NULL);
  else
    gst_pad_add_probe (in, GST_PAD_PROBE_TYPE_BUFFER, add_noise, NULL, NULL);
  gst_pad_add_probe (in, GST_PAD_PROBE_TYPE_BUFFER, watch, &before, NULL);
  gst_pad_add_probe (out, GST_PAD_PROBE_TYPE_BUFFER, watch, &after, NULL);

  gboolean ended = play (pipeline, &after, error);
  g_object_get (median, "device-name", &device, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  g_autoptr (GstSample) noisy = before.shown;
  g_autoptr (GstSample) clean = after.shown;
  /* Sound alone ends as a stream that nothing is linked to. */
  if (!noisy &&
      g_error_matches (*error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED))
    g_clear_error (error);
  if (!clean && !*error)
    g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE,
        "The input has no video that can be decoded.");
  if (!ended || !clean || !write_picture (noisy, clean, output, error))
    return FALSE;

  g_print ("Device: %s\n", device);
  if (after.frames > 1) {
    g_print (
        "%d frames at %.0f frames per second, the source's work included\n",
        after.frames,
        1e6 * (after.frames - 1) /
            (gdouble) (after.last_frame_time - after.first_frame_time));
  } else {
    g_print ("1 frame; frames per second are measured on a video\n");
  }
  g_print ("Before and after: %s\n", output);
  return TRUE;
}

static gboolean
is_same_file (const gchar *a, const gchar *b)
{
  GStatBuf first, second;

  return g_stat (a, &first) == 0 && g_stat (b, &second) == 0 &&
      first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) options =
      g_option_context_new ("[VIDEO-OR-PICTURE]");
  g_autoptr (GError) error = NULL;
  g_autofree gchar *output = NULL;
  gint radius = 2;
  const GOptionEntry entries[] = {
    { "radius", 'r', 0, G_OPTION_ARG_INT, &radius,
        "The window is 2 R + 1 pixels wide (default: 2)", "R" },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
        "The PNG file to write (default: denoised.png)", "FILE" },
    { NULL },
  };

  setlocale (LC_ALL, "");
  g_option_context_set_summary (
      options, "Denoises a file, or else a generated noisy video.");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (g_option_context_parse (options, &argc, &argv, &error)) {
    if (!output)
      output = g_strdup ("denoised.png");
    if (argc > 2 || radius < 0 || radius > 127)
      g_set_error (&error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
          "Give at most one file, and a radius from 0 to 127.");
    else if (argv[1] && !g_file_test (argv[1], G_FILE_TEST_EXISTS))
      g_set_error (&error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
          "There is no file \"%s\".", argv[1]);
    else if (argv[1] && is_same_file (argv[1], output))
      g_set_error (&error, G_FILE_ERROR, G_FILE_ERROR_EXIST,
          "Writing \"%s\" would destroy the input. Name another file with -o.",
          output);
    else
      denoise (argv[1], output, radius, &error);
  }
  if (error)
    g_printerr ("denoise: %s\n", error->message);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
