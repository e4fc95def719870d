/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's pictures and clip, through real decoders and the element. */
#include <support/tidlrig.h>

#define CAT "cat-pet-animal-domestic-104827.jpeg"
#define STREET "pexels-photo-378570.jpeg"

#define PEDESTRIANS "/usr/share/doc/opencv-doc/examples/data/vtest.avi"
#define N_BLACK_FRAMES 30

/* The frames stay one stream, so that nothing restarts the ranges. */
static GstPadProbeReturn
blacken (GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
  guint *count = data;

  if ((*count)++ < N_BLACK_FRAMES) {
    info->data = gst_buffer_make_writable (info->data);
    gst_buffer_memset (info->data, 0, 0, gst_buffer_get_size (info->data));
  }
  return GST_PAD_PROBE_OK;
}

/* Plays to the end, and returns each frame's message. The last frame that
 * reaches "sink" goes to @last, unless that is NULL. */
static GPtrArray *
play (const gchar *description, GstSample **last)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GstElement) pipeline =
      test_pipeline_new ("%s ! fakesink name=sink", description);
  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  GPtrArray *frames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);

  g_autoptr (GstElement) blinds =
      gst_bin_get_by_name (GST_BIN (pipeline), "blinds");
  guint n_seen = 0;

  if (blinds)
    gst_pad_add_probe (GST_BASE_TRANSFORM_SRC_PAD (blinds),
        GST_PAD_PROBE_TYPE_BUFFER, blacken, &n_seen, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (TRUE) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE,
        GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR |
            GST_MESSAGE_WARNING);

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &error, NULL);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_WARNING)
      gst_message_parse_warning (message, &error, NULL);
    TIDL_ASSERT_OK (!error);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      break;
    if (gst_message_has_name (message, "tidl"))
      g_ptr_array_add (
          frames, gst_structure_copy (gst_message_get_structure (message)));
  }
  if (last)
    g_object_get (sink, "last-sample", last, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return frames;
}

/* Returns "filesrc ! @decoder ! cltidl @rest" for a file in the data folder. */
static gchar *
describe (const gchar *file, const gchar *decoder, const gchar *model,
    const gchar *labels, const gchar *rest)
{
  g_autofree gchar *location =
      g_path_is_absolute (file) ? g_strdup (file) : tidl_data_path ("%s", file);
  g_autofree gchar *config =
      tidl_data_path ("test/testvecs/config/infer/tidl_config_%s.txt", model);
  g_autofree gchar *names = tidl_data_path ("labels/%s", labels);

  return g_strdup_printf (
      "filesrc location=\"%s\" ! %s ! cltidl config=\"%s\" %s%s%s %s", location,
      decoder, config, labels[0] ? "labels=\"" : "", labels[0] ? names : "",
      labels[0] ? "\"" : "", rest);
}

static GPtrArray *
run_pipeline (const gchar *file, const gchar *decoder, const gchar *model,
    const gchar *labels, const gchar *rest)
{
  g_autofree gchar *description = describe (file, decoder, model, labels, rest);

  return play (description, NULL);
}

static const GValue *
get_results (GPtrArray *frames, guint frame)
{
  return gst_structure_get_value (frames->pdata[frame], "results");
}

static const GValue *
get_field (GPtrArray *frames, guint frame, guint rank, const gchar *name)
{
  return gst_structure_get_value (
      gst_value_get_structure (
          gst_value_array_get_value (get_results (frames, frame), rank)),
      name);
}

static gint
get_class (GPtrArray *frames, guint frame, guint rank)
{
  return g_value_get_int (get_field (frames, frame, rank, "class-id"));
}

static const struct {
  const gchar *file, *label;
  gint class_id;
} pictures[] = {
  { "media/baseball.jpg", "baseball", 429 },
  { "media/tennis_ball.jpg", "tennis_ball", 852 },
  { "media/plane.jpg", "airliner", 404 },
  { "media/" CAT, "tabby", 281 },
};

GST_START_TEST (test_pictures)
{
  g_autoptr (GPtrArray) frames = run_pipeline (
      pictures[__i__].file, "jpegdec", "j11_v2", "imagenet.txt", "");

  fail_unless_equals_int (frames->len, 1);
  fail_unless_equals_int (get_class (frames, 0, 0), pictures[__i__].class_id);
  fail_unless_equals_string (
      g_value_get_string (get_field (frames, 0, 0, "label")),
      pictures[__i__].label);
}
GST_END_TEST;

GST_START_TEST (test_clip)
{
  static const struct {
    guint first, last;
    gint class_id;
  } scenes[] = { { 0, 100, 429 }, { 150, 200, 968 }, { 350, 450, 550 },
    { 525, 575, 404 }, { 675, 724, 852 } };
  g_autoptr (GPtrArray) frames = run_pipeline ("media/test2.mp4", "decodebin",
      "j11_v2", "", test_is_long () ? "" : "interval=25");

  const guint interval = test_is_long () ? 1 : 25;

  fail_unless_equals_int (frames->len, 725 / interval);
  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++) {
    for (guint frame = scenes[i].first; frame <= scenes[i].last; frame += 25)
      fail_unless_equals_int (
          get_class (frames, frame / interval, 0), scenes[i].class_id);
  }
  /* Here two classes are so close that the rounding of YUV to RGB decides. */
  fail_unless (get_class (frames, 325 / interval, 0) == 550 ||
      get_class (frames, 325 / interval, 1) == 550);
}
GST_END_TEST;

GST_START_TEST (test_grey_digits)
{
  g_autoptr (GPtrArray) frames =
      run_pipeline ("test/testvecs/input/digits10_images_28x28.y",
          "rawvideoparse format=gray8 width=28 height=28", "mnist_lenet", "",
          __i__ ? "adapt-ranges=true" : "");

  fail_unless_equals_int (frames->len, 10);
  for (guint i = 0; i < frames->len; i++)
    fail_unless_equals_int (get_class (frames, i, 0), i);
}
GST_END_TEST;

GST_START_TEST (test_street)
{
  static const gint pixels[] = { 440240, 50455, 15960, 2228, 15405 };
  g_autoptr (GPtrArray) frames = run_pipeline (
      "media/" STREET, "jpegdec", "jseg21_tiscapes", "jseg21_objects.json", "");

  fail_unless_equals_int (
      gst_value_array_get_size (get_results (frames, 0)), 5);
  fail_unless_equals_string (
      g_value_get_string (get_field (frames, 0, 1, "label")), "road");
  /* The counts come from another JPEG decoder, which moves the classes' edges.
   */
  for (guint i = 0; i < G_N_ELEMENTS (pixels); i++) {
    gdouble count =
        g_value_get_double (get_field (frames, 0, i, "score")) * 1024 * 512;

    fail_unless (
        ABS (count - pixels[get_class (frames, 0, i)]) < 0.002 * 1024 * 512,
        "%g pixels", count);
  }
}
GST_END_TEST;

static gdouble
get_score (GPtrArray *frames, guint frame)
{
  return g_value_get_double (get_field (frames, frame, 0, "score"));
}

/* Equal frames give equal results; with adapting ranges, similar ones. */
GST_START_TEST (test_still_picture)
{
  g_autoptr (GPtrArray) frames = run_pipeline ("media/" CAT,
      "jpegdec ! videoscale ! video/x-raw,width=512,height=512 ! imagefreeze "
      "num-buffers=14",
      "j11_v2", "", __i__ ? "adapt-ranges=true" : "");

  fail_unless_equals_int (frames->len, 14);
  for (guint i = 0; i < frames->len; i++) {
    fail_unless_equals_int (get_class (frames, i, 0), 281);
    fail_unless (ABS (get_score (frames, i) / get_score (frames, 0) - 1) <=
            (__i__ ? 0.2 : 0),
        "%g, after %g", get_score (frames, i), get_score (frames, 0));
  }
}
GST_END_TEST;

GST_START_TEST (test_picture_after_black_frames)
{
  g_autoptr (GPtrArray) frames = run_pipeline ("media/tennis_ball.jpg",
      "jpegdec ! videoconvert ! imagefreeze num-buffers=40 ! "
      "video/x-raw,format=RGB ! identity name=blinds",
      "j11_v2", "", __i__ ? "adapt-ranges=true" : "");

  fail_unless_equals_int (frames->len, 40);
  for (guint i = N_BLACK_FRAMES; i < frames->len; i++)
    fail_unless_equals_int (get_class (frames, i, 0), 852);
}
GST_END_TEST;

/* A fixed camera sees three or four people at the start of this clip. */
GST_START_TEST (test_boxes_are_steady_from_the_first_frame)
{
  if (!g_file_test (PEDESTRIANS, G_FILE_TEST_EXISTS) ||
      !test_has_element ("avdec_msmpeg4")) {
    test_skip ("it needs gst-libav, and vtest.avi from Debian's opencv-doc");
    return;
  }

  g_autoptr (GPtrArray) frames =
      run_pipeline (PEDESTRIANS, "decodebin ! identity eos-after=9", "jdetnet",
          "", __i__ ? "threshold=0.3 adapt-ranges=true" : "threshold=0.3");

  fail_unless (frames->len >= 8);
  for (guint i = 0; i < frames->len; i++) {
    guint count = gst_value_array_get_size (get_results (frames, i));

    fail_unless (count >= 2 && count <= 6, "frame %u has %u boxes", i, count);
  }
}
GST_END_TEST;

#define BESIDE_BLACK \
  "clconcat name=wall videotestsrc num-buffers=1 pattern=black ! " \
  "video/x-raw,format=I420,width=960,height=540,colorimetry=bt709 ! " \
  "wall.sink_1 wall."

/* These may stand between a network and the element that reads its results. */
static const gchar *const passages[] = {
  "clconvert ! video/x-raw,width=480,height=270",
  "clconvert ! video/x-raw,format=RGBA ! clmedian",
  "videoscale ! video/x-raw,width=480,height=270 ! queue",
  "videoconvert ! video/x-raw,format=BGRx",
  (BESIDE_BLACK),
};

#define STREET_DECODER \
  "jpegdec ! videoconvert ! videoscale ! " \
  "video/" \
  "x-raw,format=I420,width=960,height=540,colorimetry=bt709,pixel-aspect-" \
  "ratio=1/1"

static GstSample *
run_street (const gchar *model, const gchar *labels, const gchar *passage,
    const gchar *end, GPtrArray **frames)
{
  g_autofree gchar *rest = g_strdup_printf ("! %s ! %s", passage, end);
  g_autofree gchar *description =
      describe ("media/" STREET, STREET_DECODER, model, labels, rest);
  GstSample *last;

  *frames = play (description, &last);
  return last;
}

GST_START_TEST (test_boxes_travel)
{
  g_autoptr (GPtrArray) frames = NULL;
  g_autoptr (GstSample) last = run_street (
      "jdetnet", "jdetnet_objects.json", passages[__i__], "identity", &frames);
  GstBuffer *buffer = gst_sample_get_buffer (last);
  guint count = gst_value_array_get_size (get_results (frames, 0));
  gdouble scale = strstr (passages[__i__], "width=480") ? 0.5 : 1;

  fail_unless (count >= 5);
  fail_unless_equals_int (gst_buffer_get_n_meta (buffer,
                              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
      count);
  for (guint i = 0; i < count; i++) {
    GstVideoRegionOfInterestMeta *region =
        gst_buffer_get_video_region_of_interest_meta_id (buffer, (gint) i);
    const GstStructure *fields =
        gst_video_region_of_interest_meta_get_param (region, "detection");

    fail_unless (fields && gst_structure_has_field (fields, "color"));
    fail_unless_equals_int (
        gst_value_compare (gst_structure_get_value (fields, "score"),
            get_field (frames, 0, i, "score")),
        GST_VALUE_EQUAL);
    fail_unless_equals_int (
        g_value_get_int (gst_structure_get_value (fields, "class-id")),
        get_class (frames, 0, i));
    fail_unless (
        ABS (region->x -
            scale * g_value_get_int (get_field (frames, 0, i, "x"))) <= 1);
    fail_unless (
        ABS (region->h -
            scale * g_value_get_int (get_field (frames, 0, i, "height"))) <=
        1.5);
  }
}
GST_END_TEST;

/* TI's colour for the road is pure green. */
GST_START_TEST (test_class_map_travels)
{
  g_autoptr (GPtrArray) frames = NULL;
  g_autoptr (GstSample) last =
      run_street ("jseg21_tiscapes", "jseg21_objects.json", passages[__i__],
          "cloverlay alpha=1 draw-labels=false labels=road ! videoconvert ! "
          "video/x-raw,format=BGRx",
          &frames);
  g_autoptr (GBytes) bytes = tidl_read_bytes (gst_sample_get_buffer (last));
  const guint8 *pixels = g_bytes_get_data (bytes, NULL);
  gsize size = g_bytes_get_size (bytes), n_green = 0;
  gdouble share = g_value_get_double (get_field (frames, 0, 1, "score"));

  for (gsize i = 0; i < size; i += 4)
    n_green +=
        pixels[i + 1] > pixels[i] + 128 && pixels[i + 1] > pixels[i + 2] + 128;
  if (strstr (passages[__i__], "clconcat"))
    n_green *= 2;
  fail_unless (share > 0.05 &&
          ABS (4.0 * (gdouble) n_green / (gdouble) size - share) < 0.004,
      "the road was %g, and is %g", share,
      4.0 * (gdouble) n_green / (gdouble) size);
}
GST_END_TEST;

int
main (int argc, char **argv)
{
  Suite *suite;
  TCase *tests;

  if (!tidl_data_has (
          (const gchar *[]){ "test/testvecs", "labels", "media", NULL }))
    return TIDL_EXIT_SKIP;

  gst_check_init (&argc, &argv);
  if (!test_has_element ("jpegdec") || !test_has_element ("rawvideoparse") ||
      !test_has_element ("qtdemux") || !test_has_element ("decodebin") ||
      !(test_has_element ("avdec_h264") || test_has_element ("openh264dec"))) {
    g_print ("Skipped: it needs GStreamer's base and good plugins, and an "
             "H.264 decoder.\n");
    return TIDL_EXIT_SKIP;
  }

  suite = suite_create ("tidlmedia");
  tests = test_case_new_shared (suite, "general");
  tcase_add_loop_test (tests, test_pictures, 0, G_N_ELEMENTS (pictures));
  tcase_add_test (tests, test_clip);
  tcase_add_loop_test (tests, test_grey_digits, 0, 2);
  tcase_add_loop_test (tests, test_still_picture, 0, 2);
  tcase_add_loop_test (tests, test_picture_after_black_frames, 0, 2);
  tcase_add_loop_test (tests, test_boxes_are_steady_from_the_first_frame, 0, 2);
  tcase_add_loop_test (tests, test_boxes_travel, 0, G_N_ELEMENTS (passages));
  tcase_add_loop_test (
      tests, test_class_map_travels, 0, G_N_ELEMENTS (passages));
  tcase_add_test (tests, test_street);
  return gst_check_run_suite (suite, "tidlmedia", __FILE__);
}
