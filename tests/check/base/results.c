/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Results and navigation events follow the picture. */
#include <gst/cl/cl.h>
#include <support/rig.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#define WIDTH 32
#define HEIGHT 16
#define SIZED(width, height) \
  " ! capsfilter caps=video/x-raw,width=" #width ",height=" #height

/* The map's 8x4 cells are all different, and the picture shows them. So
 * whatever an element does to the picture, the moved map must agree with it. */
static GstBuffer *
marked_frame (void)
{
  static const guint32 colors[64] = { 0 };
  static const gchar *const names[] = { "none", "road", NULL };
  guint8 classes[8 * 4], pixels[WIDTH * HEIGHT];
  g_autoptr (GstStructure) extra =
      gst_structure_from_string ("x,area=(int)16,landmarks=<8.0,4.0>", NULL);
  const GstCLResult results[] = {
    { GST_CL_RESULT_DETECTION, 3, "cat", 0.75, 0x102030, { 8, 4, 4, 8 },
        extra },
    { GST_CL_RESULT_CLASSIFICATION, 5, "room", 0.5, 1,
        { 0, 0, WIDTH, HEIGHT } },
  };

  for (guint i = 0; i < sizeof classes; i++)
    classes[i] = i + 1;
  for (guint i = 0; i < sizeof pixels; i++)
    pixels[i] = classes[i / WIDTH / 4 * 8 + i % WIDTH / 4];

  GstBuffer *buffer = test_buffer_of (pixels);
  g_autoptr (GBytes) cells = g_bytes_new (classes, sizeof classes);
  g_autoptr (GBytes) palette = g_bytes_new_static (colors, sizeof colors);
  gst_cl_buffer_add_class_map (buffer,
      &(GstCLClassMap){ cells, palette, 8, 4, 0, 0, 1, 1, names }, WIDTH,
      HEIGHT);
  gst_cl_buffer_add_results (buffer, results, G_N_ELEMENTS (results));
  GST_BUFFER_PTS (buffer) = 0;
  return buffer;
}

/* The class that the maps on @buffer give a point, or 0. */
static guint8
class_at (GstBuffer *buffer, gdouble x, gdouble y)
{
  gpointer state = NULL;
  GstCLClassMap map;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta (buffer, &state));) {
    if (!gst_cl_class_map_from_meta (&map, meta, NULL) || x < map.left ||
        x >= map.right || y < map.top || y >= map.bottom)
      continue;

    const guint8 *cells = g_bytes_get_data (map.classes, NULL);
    gint column = (gint) ((x - map.left) / (map.right - map.left) * map.width);
    gint row = (gint) ((y - map.top) / (map.bottom - map.top) * map.height);
    fail_unless_equals_string (map.labels[1], "road");
    return cells[row * map.width + column];
  }
  return 0;
}

static GArray *
read_results (GstBuffer *buffer, guint width, guint height)
{
  GArray *results = g_array_new (FALSE, FALSE, sizeof (GstCLResult));
  gpointer state = NULL;
  GstCLResult result;

  for (gpointer meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state,
                           GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    gst_cl_result_from_region (&result, meta, width, height);
    g_array_append_val (results, result);
  }
  return results;
}

static void
assert_cat (const GstCLResult *cat, GstVideoRectangle box, const gdouble *mark)
{
  const GValue *landmarks = gst_structure_get_value (cat->extra, "landmarks");
  gint area;

  fail_unless (cat->kind == GST_CL_RESULT_DETECTION && cat->class_id == 3 &&
      cat->score == 0.75 && cat->color == 0x102030);
  fail_unless_equals_string (cat->label, "cat");
  fail_unless (memcmp (&cat->box, &box, sizeof box) == 0, "%d,%d %dx%d",
      cat->box.x, cat->box.y, cat->box.w, cat->box.h);
  fail_unless (gst_structure_get_int (cat->extra, "area", &area));
  fail_unless_equals_int (area, box.w * box.h / 2);
  for (guint axis = 0; axis < 2; axis++) {
    fail_unless_equals_float (
        g_value_get_double (gst_value_array_get_value (landmarks, axis)),
        mark[axis]);
  }
}

#ifdef HAVE_GST_ANALYTICS
static void
assert_analytics (GstBuffer *buffer, GstVideoRectangle box)
{
  GstAnalyticsRelationMeta *meta =
      gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsMtd found;
  GstVideoRectangle at;
  gfloat score;

  fail_unless (meta &&
      gst_analytics_relation_meta_iterate (meta, &(gpointer){ NULL },
          gst_analytics_od_mtd_get_mtd_type (), &found));
  gst_analytics_od_mtd_get_location (
      &found, &at.x, &at.y, &at.w, &at.h, &score);
  fail_unless (memcmp (&at, &box, sizeof box) == 0 && score == 0.75F);
  fail_unless (gst_analytics_relation_meta_iterate (meta, &(gpointer){ NULL },
      gst_analytics_cls_mtd_get_mtd_type (), &found));
}
#endif

static const struct {
  const gchar *launch;
  GstVideoRectangle box;
  /* Where the box's top left corner goes. */
  gdouble mark[2];
  gboolean misplaces_pointer;
} routes[] = {
  { "clmedian radius=0 ! clupload ! queue ! cldownload", { 8, 4, 4, 8 },
      { 8, 4 } },
  { "clbitwise operation=or scalar=0 ! cltemporalmedian frames=1",
      { 8, 4, 4, 8 }, { 8, 4 } },
  { "clconvert method=nearest" SIZED (16, 8), { 4, 2, 2, 4 }, { 4, 2 } },
  { "clconvert ! other/tensors,types=uint8 ! clconvert ! "
    "capsfilter caps=video/x-raw,format=GRAY8",
      { 8, 4, 4, 8 }, { 8, 4 } },
  { "videoscale method=nearest-neighbour" SIZED (64, 32), { 16, 8, 8, 16 },
      { 16, 8 } },
  { "videoconvert ! video/x-raw,format=GRAY16_LE ! queue ! videoconvert "
    "dither=none ! video/x-raw,format=GRAY8 ! videoscale "
    "method=nearest-neighbour" SIZED (
        16, 8) " ! clconvert method=nearest" SIZED (32, 16),
      { 8, 4, 4, 8 }, { 8, 4 } },
  { "clconvert crop-left=9 crop-right=3 crop-top=2", { 0, 2, 3, 8 },
      { -1, 2 } },
  { "clconvert video-direction=90r", { 4, 8, 8, 4 }, { 12, 8 } },
  { "clconvert video-direction=180", { 20, 4, 4, 8 }, { 24, 12 } },
  { "clconvert video-direction=90l crop-left=6 crop-bottom=4", { 4, 20, 8, 4 },
      { 4, 24 } },
  { "clconvert video-direction=ur-ll", { 4, 20, 8, 4 }, { 12, 24 } },
  { "clconvert fit=borders" SIZED (32, 32) ",pixel-aspect-ratio=1/1",
      { 8, 12, 4, 8 }, { 8, 12 } },
#if GST_CHECK_VERSION(1, 28, 0)
  { "videoscale method=nearest-neighbour" SIZED (
        32, 32) ",pixel-aspect-ratio=1/1",
      { 8, 12, 4, 8 }, { 8, 12 }, TRUE },
#endif
  { "identity ! tee name=t ! clconcat name=c ! identity t. ! c.",
      { 8, 4, 4, 8 }, { 8, 4 } },
};

GST_START_TEST (test_results_follow)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", routes[__i__].launch);
  g_autoptr (GstCaps) caps =
      test_caps ("GRAY8 %dx%d pixel-aspect-ratio=1/1", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) output = test_process (harness, caps, marked_frame ());
  g_autoptr (RefFrame) frame = test_read_output (harness, output);
  const RefPlane *plane = &frame->planes[0];
  g_autoptr (GArray) results =
      read_results (output, plane->width, plane->height);
  const GstCLResult *found = (gpointer) results->data;
  gboolean is_joined = strstr (routes[__i__].launch, "clconcat") != NULL;

  fail_unless_equals_int (results->len, is_joined ? 4 : 2);
  assert_cat (&found[0], routes[__i__].box, routes[__i__].mark);
  fail_unless (found[1].kind == GST_CL_RESULT_CLASSIFICATION &&
      found[1].class_id == 5 && found[1].score == 0.5);
#ifdef HAVE_GST_ANALYTICS
  assert_analytics (output, routes[__i__].box);
#endif
  if (is_joined) {
    assert_cat (
        &found[2], (GstVideoRectangle){ 40, 4, 4, 8 }, (gdouble[]){ 40, 4 });
  }

  for (gint y = 0; y < plane->height; y++) {
    for (gint x = 0; x < plane->width; x++) {
      fail_unless_equals_int (class_at (output, (x + 0.5) / plane->width,
                                  (y + 0.5) / plane->height),
          plane->samples[y * plane->width + x]);
    }
  }
}
GST_END_TEST;

GST_START_TEST (test_what_is_cropped_away_goes)
{
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert crop-left=12");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", WIDTH, HEIGHT);
  g_autoptr (GstBuffer) output = test_process (harness, caps, marked_frame ());
  g_autoptr (GArray) results = read_results (output, 20, HEIGHT);

  fail_unless_equals_int (results->len, 1);
  fail_unless_equals_string (
      g_array_index (results, GstCLResult, 0).label, "room");
}
GST_END_TEST;

/* GStreamer's table of relations would take 10 GB for these. */
GST_START_TEST (test_many_boxes)
{
  const guint count = 100000;
  g_autofree GstCLResult *boxes = g_new (GstCLResult, count);
  g_autoptr (GstHarness) harness = test_harness_new ("clconvert crop-left=2");
  g_autoptr (GstCaps) caps = test_caps ("GRAY8 %dx%d", WIDTH, HEIGHT);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  GstBuffer *input = test_random_buffer (caps, rand, TEST_TIGHT);

  for (guint i = 0; i < count; i++) {
    boxes[i] = (GstCLResult){ GST_CL_RESULT_DETECTION, 0, "dot", 1, 0,
      { 8, 4, 1, 1 } };
  }
  gst_cl_buffer_add_results (input, boxes, count);

  g_autoptr (GstBuffer) output = test_process (harness, caps, input);
  fail_unless_equals_int (gst_buffer_get_n_meta (output,
                              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
      count);
#ifdef HAVE_GST_ANALYTICS
  fail_unless_equals_int (gst_analytics_relation_get_length (
                              gst_buffer_get_analytics_relation_meta (output)),
      4096);
#endif
}
GST_END_TEST;

GST_START_TEST (test_pointer_finds_the_input)
{
  g_autoptr (GstHarness) harness =
      test_harness_new ("%s", routes[__i__].launch);
  g_autoptr (GstCaps) caps =
      test_caps ("GRAY8 %dx%d pixel-aspect-ratio=1/1", WIDTH, HEIGHT);
  gdouble x = -1, y = -1;

  gst_buffer_unref (test_process (harness, caps, marked_frame ()));
  gst_harness_push_upstream_event (harness,
      gst_navigation_event_new_mouse_move (routes[__i__].mark[0],
          routes[__i__].mark[1], GST_NAVIGATION_MODIFIER_NONE));
  for (GstEvent *event; (event = gst_harness_try_pull_upstream_event (harness));
       gst_event_unref (event)) {
    if (GST_EVENT_TYPE (event) == GST_EVENT_NAVIGATION)
      fail_unless (gst_navigation_event_get_coordinates (event, &x, &y));
  }
  fail_unless_equals_float (x, 8);
  fail_unless_equals_float (y, 4);
}
GST_END_TEST;

static Suite *
results_suite (void)
{
  Suite *suite = suite_create ("results");
  TCase *tcase = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tcase, test_results_follow, 0, G_N_ELEMENTS (routes));
  tcase_add_test (tcase, test_what_is_cropped_away_goes);
  tcase_add_test (tcase, test_many_boxes);
  for (gint i = 0; i < (gint) G_N_ELEMENTS (routes); i++) {
    if (!routes[i].misplaces_pointer)
      tcase_add_loop_test (tcase, test_pointer_finds_the_input, i, i + 1);
  }
  return suite;
}

GST_CHECK_MAIN (results)
