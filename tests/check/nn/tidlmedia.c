/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TI's pictures and clip, through real decoders and the element. */
#include <support/tidlrig.h>

/* Runs "filesrc ! @decoder ! cltidl", and gives each frame's array of results.
 */
static GPtrArray *
run_pipeline (const gchar *file, const gchar *decoder, const gchar *model,
    const gchar *labels)
{
  g_autoptr (GError) error = NULL;
  g_autofree gchar *description = g_strdup_printf (
      "filesrc name=source ! %s ! cltidl name=tidl ! fakesink", decoder);
  g_autoptr (GstElement) pipeline = gst_parse_launch (description, &error);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");
  g_autoptr (GstElement) tidl =
      gst_bin_get_by_name (GST_BIN (pipeline), "tidl");
  g_autofree gchar *location = tidl_data_path ("%s", file);
  g_autofree gchar *config =
      tidl_data_path ("test/testvecs/config/infer/tidl_config_%s.txt", model);
  g_autofree gchar *labels_path =
      labels ? tidl_data_path ("labels/%s", labels) : NULL;
  GPtrArray *frames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);

  TIDL_ASSERT_OK (!error);
  g_object_set (source, "location", location, NULL);
  g_object_set (tidl, "config", config, "labels", labels_path, NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  while (TRUE) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
        GST_ELEMENT_BUS (pipeline), GST_CLOCK_TIME_NONE,
        GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &error, NULL);
    TIDL_ASSERT_OK (!error);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS)
      break;
    if (gst_message_has_name (message, "tidl"))
      g_ptr_array_add (
          frames, gst_structure_copy (gst_message_get_structure (message)));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return frames;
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
  { "media/cat-pet-animal-domestic-104827.jpeg", "tabby", 281 },
};

GST_START_TEST (test_pictures)
{
  g_autoptr (GPtrArray) frames =
      run_pipeline (pictures[__i__].file, "jpegdec", "j11_v2", "imagenet.txt");

  fail_unless_equals_int (frames->len, 1);
  fail_unless_equals_int (get_class (frames, 0, 0), pictures[__i__].class_id);
  fail_unless_equals_string (
      g_value_get_string (get_field (frames, 0, 0, "label")),
      pictures[__i__].label);
}
GST_END_TEST;

/* With the default range history, which needs every frame. */
GST_START_TEST (test_clip)
{
  static const struct {
    guint first, last;
    gint class_id;
  } scenes[] = { { 0, 100, 429 }, { 150, 200, 968 }, { 350, 450, 550 },
    { 525, 575, 404 }, { 675, 724, 852 } };
  g_autoptr (GPtrArray) frames =
      run_pipeline ("media/test2.mp4", "decodebin", "j11_v2", NULL);

  fail_unless_equals_int (frames->len, 725);
  for (guint i = 0; i < G_N_ELEMENTS (scenes); i++) {
    for (guint frame = scenes[i].first; frame <= scenes[i].last; frame += 25)
      fail_unless_equals_int (get_class (frames, frame, 0), scenes[i].class_id);
  }
  /* Here two classes are so close that the rounding of YUV to RGB decides. */
  fail_unless (
      get_class (frames, 325, 0) == 550 || get_class (frames, 325, 1) == 550);
}
GST_END_TEST;

GST_START_TEST (test_grey_digits)
{
  g_autoptr (GPtrArray) frames =
      run_pipeline ("test/testvecs/input/digits10_images_28x28.y",
          "rawvideoparse format=gray8 width=28 height=28", "mnist_lenet", NULL);

  fail_unless_equals_int (frames->len, 10);
  for (guint i = 0; i < frames->len; i++)
    fail_unless_equals_int (get_class (frames, i, 0), i);
}
GST_END_TEST;

GST_START_TEST (test_street)
{
  static const gint pixels[] = { 440240, 50455, 15960, 2228, 15405 };
  g_autoptr (GPtrArray) frames = run_pipeline ("media/pexels-photo-378570.jpeg",
      "jpegdec", "jseg21_tiscapes", "jseg21_objects.json");

  fail_unless_equals_int (
      gst_value_array_get_size (get_results (frames, 0)), 5);
  fail_unless_equals_string (
      g_value_get_string (get_field (frames, 0, 1, "label")), "road");
  /* The counts come from another JPEG decoder. */
  for (guint i = 0; i < G_N_ELEMENTS (pixels); i++) {
    gdouble count =
        g_value_get_double (get_field (frames, 0, i, "score")) * 1024 * 512;

    fail_unless (ABS (count / pixels[get_class (frames, 0, i)] - 1) < 0.1,
        "%g pixels", count);
  }
}
GST_END_TEST;

static gboolean
has_element (const gchar *name)
{
  return gst_registry_check_feature_version (
      gst_registry_get (), name, 0, 0, 0);
}

int
main (int argc, char **argv)
{
  Suite *suite;
  TCase *tests;

  if (!tidl_data_is_present ())
    return TIDL_EXIT_SKIP;

  gst_check_init (&argc, &argv);
  if (!has_element ("jpegdec") || !has_element ("rawvideoparse") ||
      !has_element ("qtdemux") || !has_element ("decodebin") ||
      !(has_element ("avdec_h264") || has_element ("openh264dec"))) {
    g_print ("Skipped: it needs GStreamer's base and good plugins, and an "
             "H.264 decoder.\n");
    return TIDL_EXIT_SKIP;
  }

  suite = suite_create ("tidlmedia");
  tests = test_case_new (suite, "general");
  tcase_add_loop_test (tests, test_pictures, 0, G_N_ELEMENTS (pictures));
  tcase_add_test (tests, test_clip);
  tcase_add_test (tests, test_grey_digits);
  tcase_add_test (tests, test_street);
  return gst_check_run_suite (suite, "tidlmedia", __FILE__);
}
