/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* clconvert's crop and turn as a stream meets them: caps, tags, metas, flags
 * and events. */
#include <support/rig.h>

#include <gst/cl/cl.h>
#include <gst/video/navigation.h>
#include <math.h>

#define RAW "video/x-raw,"

static GstBuffer *
process_random (GstHarness *harness, const gchar *in)
{
  g_autoptr (GstCaps) caps = test_caps ("%s", in);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  return test_process (
      harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
}

static void
assert_output_caps (GstHarness *harness, const gchar *fields)
{
  g_autoptr (GstCaps) chosen = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (GstCaps) wanted = gst_caps_from_string (fields);
  g_autofree gchar *text = gst_caps_to_string (chosen);

  fail_unless (
      gst_caps_is_subset (chosen, wanted), "%s is not %s", text, fields);
}

/* Properties, an input, what downstream allows, and what the output must have.
 */
static const gchar *const choices[][4] = {
  { "crop-left=3 crop-bottom=2", "RGB 16x8", NULL, RAW "width=13,height=6" },
  { "crop-top=2 video-direction=90r", "RGB 16x8 pixel-aspect-ratio=2/1", NULL,
      RAW "width=6,height=16,pixel-aspect-ratio=1/2" },
  { "video-direction=90l", "RGB 16x8", RAW "height=32", RAW "width=16" },
  { "video-direction=90l", "RGB 16x8", "other/tensors",
      "other/tensors,dimensions=(string)3:8:16:1" },
  { "fit=borders", "RGB 16x8",
      RAW "width=8,height=8,pixel-aspect-ratio=[1/9,9/1]",
      RAW "pixel-aspect-ratio=1/1" },
  { "video-direction=horiz", "bayer:rggb12le 8x8", NULL,
      "video/x-bayer,format=grbg12le" },
  { "crop-left=1 crop-top=1", "bayer:rggb 8x8", NULL,
      "video/x-bayer,format=bggr,width=7" },
  { "video-direction=vert",
      "RGB 8x8 interlace-mode=interleaved,field-order=top-field-first", NULL,
      RAW "interlace-mode=interleaved,field-order=bottom-field-first" },
  { "crop-top=2",
      "RGB 8x8 interlace-mode=interleaved,field-order=top-field-first", NULL,
      RAW "field-order=top-field-first" },
  { "video-direction=90r",
      "RGB 8x8 interlace-mode=interleaved,field-order=top-field-first", NULL,
      RAW "interlace-mode=progressive" },
};

GST_START_TEST (test_caps_follow)
{
  const gchar *const *row = choices[__i__];
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert %s", row[0]);
  g_autoptr (GstCaps) in = test_caps ("%s", row[1]);

  if (row[2])
    gst_harness_set_sink_caps_str (harness, row[2]);
  gst_harness_push_event (harness, gst_event_new_caps (in));
  assert_output_caps (harness, row[3]);
}
GST_END_TEST;

/* A source that has the choice gives what needs no scaling. */
GST_START_TEST (test_upstream_hears_of_the_crop)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clconvert crop-left=4 video-direction=90r");

  gst_harness_set_sink_caps (harness, test_caps ("RGB 8x16"));

  g_autoptr (GstCaps) offered = gst_pad_peer_query_caps (harness->srcpad, NULL);
  g_autoptr (GstCaps) first = gst_caps_copy_nth (offered, 0);
  g_autoptr (GstCaps) wanted = test_caps ("RGB 20x8");
  fail_unless (gst_caps_can_intersect (first, wanted));
}
GST_END_TEST;

static const gchar *const directions[] = { "identity", "90r", "180", "90l",
  "horiz", "vert", "ul-lr", "ur-ll" };

GST_START_TEST (test_same_as_videoflip)
{
  const gchar *in = "I420 36x20 chroma-site=mpeg2";
  g_autoptr (GstHarness) ours =
      test_harness_new ("clconvert video-direction=%s", directions[__i__]);
  g_autoptr (GstHarness) stock =
      test_harness_new ("videoflip video-direction=%s", directions[__i__]);
  g_autoptr (GstBuffer) turned = process_random (ours, in);
  g_autoptr (GstBuffer) flipped = process_random (stock, in);
  g_autoptr (RefFrame) actual = test_read_output (ours, turned);
  g_autoptr (RefFrame) expected = test_read_output (stock, flipped);

  fail_unless (GST_IS_VIDEO_DIRECTION (ours->element));
  test_assert_frames_match (
      actual, expected, TEST_SAME_BITS, directions[__i__]);
}
GST_END_TEST;

static const guint8 ramp[] = { 1, 2, 3, 4, 5, 6, 7, 8 };

/* Takes @input, which is GRAY8 4x2. @expected has the output's rows. */
static void
assert_gives (GstHarness *harness, GstBuffer *input, const gchar *expected)
{
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2");
  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  g_autoptr (RefFrame) frame = test_read_output (harness, output);
  g_autoptr (GString) rows = g_string_new (NULL);
  const RefPlane *plane = &frame->planes[0];

  for (gint i = 0; i < plane->width * plane->height; i++) {
    g_string_append_printf (rows, "%s%d", i && i % plane->width == 0 ? "/" : "",
        (gint) plane->samples[i]);
  }
  fail_unless_equals_string (rows->str, expected);
  fail_if (gst_buffer_get_video_crop_meta (output));
}

GST_START_TEST (test_changes_while_playing)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert");

  assert_gives (harness, test_buffer_of (ramp), "1234/5678");
  g_object_set (harness->element, "crop-left", 2, NULL);
  assert_gives (harness, test_buffer_of (ramp), "34/78");
  g_object_set (harness->element, "crop-left", 1, "crop-right", 1, NULL);
  assert_gives (harness, test_buffer_of (ramp), "23/67");
  g_object_set (harness->element, "crop-right", 0, "video-direction",
      GST_VIDEO_ORIENTATION_90R, NULL);
  assert_gives (harness, test_buffer_of (ramp), "62/73/84");
  g_object_set (harness->element, "crop-left", 0, "video-direction",
      GST_VIDEO_ORIENTATION_IDENTITY, NULL);
  assert_gives (harness, test_buffer_of (ramp), "1234/5678");
}
GST_END_TEST;

static void
assert_tag_goes_on_as (
    GstHarness *harness, const gchar *sent, const gchar *expected)
{
  gst_harness_push_event (harness,
      gst_event_new_tag (
          gst_tag_list_new (GST_TAG_IMAGE_ORIENTATION, sent, NULL)));

  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (harness->sinkpad, GST_EVENT_TAG, 0);
  g_autofree gchar *received = NULL;
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  gst_tag_list_get_string (tags, GST_TAG_IMAGE_ORIENTATION, &received);
  fail_unless_equals_string (received, expected);
}

GST_START_TEST (test_orientation_tag)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert");

  assert_gives (harness, test_buffer_of (ramp), "1234/5678");
  assert_tag_goes_on_as (harness, "rotate-180", "rotate-180");
  assert_gives (harness, test_buffer_of (ramp), "1234/5678");
  g_object_set (
      harness->element, "video-direction", GST_VIDEO_ORIENTATION_AUTO, NULL);
  assert_gives (harness, test_buffer_of (ramp), "8765/4321");
  assert_tag_goes_on_as (harness, "rotate-90", "rotate-0");
  assert_gives (harness, test_buffer_of (ramp), "51/62/73/84");
  assert_tag_goes_on_as (harness, "flip-rotate-0", "rotate-0");
  assert_gives (harness, test_buffer_of (ramp), "4321/8765");

  gst_harness_push_event (harness, gst_event_new_stream_start ("untagged"));
  assert_gives (harness, test_buffer_of (ramp), "1234/5678");
}
GST_END_TEST;

static GstBuffer *
with_crop_meta (GstBuffer *buffer, guint x, guint y, guint width, guint height)
{
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  crop->x = x;
  crop->y = y;
  crop->width = width;
  crop->height = height;
  return buffer;
}

GST_START_TEST (test_crop_meta)
{
  static const guint8 surface[] = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 0,
    0, 0, 0, 5, 6, 7, 8, 0, 0 };
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2");
  GstBuffer *decoded = test_buffer_of (surface);

  assert_gives (
      harness, with_crop_meta (test_buffer_of (ramp), 1, 0, 3, 2), "234/678");
  assert_gives (harness, test_buffer_of (ramp), "1234/5678");

  gst_buffer_add_video_meta (decoded, 0, GST_VIDEO_FORMAT_GRAY8, 8, 3);
  assert_gives (harness, with_crop_meta (decoded, 2, 1, 4, 2), "1234/5678");

  g_object_set (harness->element, "crop-left", 1, NULL);
  assert_gives (
      harness, with_crop_meta (test_buffer_of (ramp), 1, 1, 3, 1), "78");

  fail_if (
      test_push (harness, caps,
          with_crop_meta (test_buffer_of (ramp), 2, 0, 3, 2)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, "crop meta|3x2 at 2,0|4x2");
}
GST_END_TEST;

/* The field that was shown first still is, in its new rows. */
GST_START_TEST (test_field_flags)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("clconvert video-direction=vert");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2 interlace-mode=mixed");

  for (gint top_first = 0; top_first < 2; top_first++) {
    GstBuffer *input = test_buffer_of (ramp);

    GST_BUFFER_FLAG_SET (input,
        GST_VIDEO_BUFFER_FLAG_INTERLACED |
            (top_first ? GST_VIDEO_BUFFER_FLAG_TFF : 0));

    g_autoptr (GstBuffer) output = test_process (harness, caps, input);
    fail_unless_equals_int (gst_buffer_memcmp (output, 0, ramp + 4, 4), 0);
    fail_unless_equals_int (
        GST_BUFFER_FLAG_IS_SET (output, GST_VIDEO_BUFFER_FLAG_TFF), !top_first);
  }
}
GST_END_TEST;

/* A border of one row leaves the rows of both fields in their order. */
GST_START_TEST (test_fields_between_odd_borders)
{
  static const guint8 expected[] = { 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0,
    0, 0 };
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert fit=borders");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 4x2 interlace-mode=interleaved");

  gst_harness_set_sink_caps (harness, test_caps ("uint8 1:4:4:1"));

  g_autoptr (GstBuffer) output =
      test_process (harness, caps, test_buffer_of (ramp));
  fail_unless_equals_int (
      gst_buffer_memcmp (output, 0, expected, sizeof expected), 0);
}
GST_END_TEST;

#define SCENE_WIDTH 48
#define SCENE_HEIGHT 32
#define MARK 200
static const GstVideoRectangle mark = { 20, 10, 8, 4 };

/* A bright rectangle, with a region and a class map that say where it is. */
static GstBuffer *
paint_scene (void)
{
  static const guint32 colours[] = { 0, 0xff0000 };
  guint8 pixels[SCENE_HEIGHT][SCENE_WIDTH] = { 0 },
         classes[SCENE_HEIGHT][SCENE_WIDTH] = { 0 };

  for (gint y = mark.y; y < mark.y + mark.h; y++) {
    memset (&pixels[y][mark.x], MARK, mark.w);
    memset (&classes[y][mark.x], 1, mark.w);
  }

  GstBuffer *buffer = test_buffer_of (pixels);
  g_autoptr (GBytes) cells = g_bytes_new (classes, sizeof classes);
  g_autoptr (GBytes) palette = g_bytes_new (colours, sizeof colours);
  gst_cl_buffer_add_results (
      buffer, &(GstCLResult){ .label = "mark", .score = 1, .box = mark }, 1);
  gst_cl_buffer_add_class_map (buffer,
      &(GstCLClassMap){ .classes = cells,
          .colors = palette,
          .width = SCENE_WIDTH,
          .height = SCENE_HEIGHT,
          .right = 1,
          .bottom = 1 },
      SCENE_WIDTH, SCENE_HEIGHT);
  return buffer;
}

static gint
class_at (GstBuffer *buffer, gdouble x, gdouble y)
{
  GstCLClassMap map;
  gpointer state = NULL;
  GstMeta *meta;

  while ((meta = gst_buffer_iterate_meta (buffer, &state))) {
    if (!gst_cl_class_map_from_meta (&map, meta, NULL) || x < map.left ||
        x >= map.right || y < map.top || y >= map.bottom)
      continue;

    const guint8 *classes = g_bytes_get_data (map.classes, NULL);
    gint column = (gint) ((x - map.left) / (map.right - map.left) * map.width);
    gint row = (gint) ((y - map.top) / (map.bottom - map.top) * map.height);
    return classes[row * map.width + column];
  }
  return 0;
}

static void
assert_pointer_finds_mark (GstHarness *harness, gdouble x, gdouble y)
{
  GstEvent *event;
  gboolean found = FALSE;

  gst_harness_push_upstream_event (harness,
      gst_navigation_event_new_mouse_move (x, y, GST_NAVIGATION_MODIFIER_NONE));
  while ((event = gst_harness_try_pull_upstream_event (harness))) {
    if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION)
      found = gst_navigation_event_get_coordinates (event, &x, &y);
    gst_event_unref (event);
  }
  fail_unless (found && fabs (x - (mark.x + mark.w / 2.0)) < 1e-6 &&
          fabs (y - (mark.y + mark.h / 2.0)) < 1e-6,
      "the pointer is at %g,%g", x, y);
}

/* The crop leaves 32x16, which each of these scales by whole numbers. */
static const gchar *const fits[][2] = { { "stretch", "64x64" },
  { "borders", "64x64" }, { "crop", "32x32" } };

GST_START_TEST (test_results_follow)
{
  const gchar *const *fit = fits[__i__ / G_N_ELEMENTS (directions)];
  g_autoptr (GstHarness) harness = test_harness_new (
      "clconvert method=nearest crop-left=6 crop-right=10 crop-top=7 "
      "crop-bottom=9 fit=%s video-direction=%s",
      fit[0], directions[__i__ % G_N_ELEMENTS (directions)]);
  g_autoptr (GstCaps) caps =
      test_caps ("GRAY8 %dx%d", SCENE_WIDTH, SCENE_HEIGHT);

  gst_harness_set_sink_caps (
      harness, test_caps ("GRAY8 %s pixel-aspect-ratio=1/1", fit[1]));

  g_autoptr (GstBuffer) output = test_process (harness, caps, paint_scene ());
  g_autoptr (RefFrame) frame = test_read_output (harness, output);
  const GstVideoRegionOfInterestMeta *box = (gpointer) gst_buffer_get_meta (
      output, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
  const RefPlane *plane = &frame->planes[0];

  fail_unless (box && box->w > 0 && box->h > 0);
  for (gint i = 0; i < plane->width * plane->height; i++) {
    guint x = i % plane->width, y = i / plane->width;
    gboolean is_marked = plane->samples[i] == MARK;

    fail_unless_equals_int (
        x - box->x < box->w && y - box->y < box->h, is_marked);
    fail_unless_equals_int (
        class_at (output, (x + 0.5) / plane->width, (y + 0.5) / plane->height),
        is_marked);
  }
  assert_pointer_finds_mark (
      harness, box->x + box->w / 2.0, box->y + box->h / 2.0);
}
GST_END_TEST;

static Suite *
convert_framing_suite (void)
{
  Suite *suite = suite_create ("convert-framing");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_caps_follow, 0, G_N_ELEMENTS (choices));
  tcase_add_test (tcase, test_upstream_hears_of_the_crop);
  test_add_some (tcase, test_same_as_videoflip, G_N_ELEMENTS (directions), 3);
  tcase_add_test (tcase, test_changes_while_playing);
  tcase_add_test (tcase, test_orientation_tag);
  tcase_add_test (tcase, test_crop_meta);
  tcase_add_test (tcase, test_field_flags);
  tcase_add_test (tcase, test_fields_between_odd_borders);
  tcase_add_loop_test (tcase, test_results_follow, 0,
      G_N_ELEMENTS (fits) * G_N_ELEMENTS (directions));
  return suite;
}

GST_CHECK_MAIN (convert_framing)
