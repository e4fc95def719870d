/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <support/tidlrig.h>

#include <math.h>

#define MAP_WIDTH 13
#define MAP_HEIGHT 7
#define LINE_WIDTH 2
#define BOX_COLOR 0xe02080
#define OPAQUE 0xff000000u

static const guint32 colors[] = { 0x000000, 0xffffff, 0xff0000, 0x1040f0 };

static void
add_box (GstBuffer *buffer, const gchar *label, const gchar *kind,
    GstVideoRectangle box)
{
  gst_video_region_of_interest_meta_add_param (
      gst_buffer_add_video_region_of_interest_meta (
          buffer, label, box.x, box.y, box.w, box.h),
      gst_structure_new (kind, "score", G_TYPE_DOUBLE, 0.5, "color",
          G_TYPE_UINT, BOX_COLOR, NULL));
}

/* It covers the lower right of the frame, from a quarter in. */
static GstStructure *
add_map (GstBuffer *buffer, const guint8 *classes)
{
  g_autoptr (GBytes) map =
      g_bytes_new (classes, (gsize) MAP_WIDTH * MAP_HEIGHT);
  g_autoptr (GBytes) palette = g_bytes_new (colors, sizeof (colors));
  GstStructure *fields = gst_custom_meta_get_structure (
      gst_buffer_add_custom_meta (buffer, "GstCLClassMapMeta"));

  gst_structure_set (fields, "classes", G_TYPE_BYTES, map, "colors",
      G_TYPE_BYTES, palette, "width", G_TYPE_INT, MAP_WIDTH, "height",
      G_TYPE_INT, MAP_HEIGHT, "left", G_TYPE_DOUBLE, 0.25, "top", G_TYPE_DOUBLE,
      0.25, "right", G_TYPE_DOUBLE, 1.0, "bottom", G_TYPE_DOUBLE, 1.0, NULL);
  return fields;
}

static void
draw_expected (
    RefPicture *picture, const guint8 *classes, GstVideoRectangle box)
{
  gint width = picture->info.width, height = picture->info.height;
  gint left = (width + 2) / 4, top = (height + 2) / 4;
  gint right = MIN (box.x + box.w, width), bottom = MIN (box.y + box.h, height);

  for (gint y = top; y < height; y++) {
    for (gint x = left; x < width; x++) {
      guint index =
          classes[(gint) ((y - top + 0.5) * MAP_HEIGHT / (height - top)) *
                  MAP_WIDTH +
              (gint) ((x - left + 0.5) * MAP_WIDTH / (width - left))];

      if (index < G_N_ELEMENTS (colors))
        ref_picture_blend (picture, x, y, 102 << 24 | colors[index]);
    }
  }
  for (gint y = box.y; y < bottom; y++) {
    for (gint x = box.x; x < right; x++) {
      if (MIN (x - box.x, right - 1 - x) < LINE_WIDTH ||
          MIN (y - box.y, bottom - 1 - y) < LINE_WIDTH)
        ref_picture_blend (picture, x, y, OPAQUE | BOX_COLOR);
    }
  }
}

/* The bounds of the pixels that differ by more than @tolerance. */
static GstVideoRectangle
find_changes (const RefPicture *a, const RefPicture *b, gdouble tolerance)
{
  gint left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0;

  for (gint i = 0; i < 4 * a->info.width * a->info.height; i++) {
    if (fabs (a->pixels[i / 4][i % 4] - b->pixels[i / 4][i % 4]) > tolerance) {
      left = MIN (left, i / 4 % a->info.width);
      right = MAX (right, i / 4 % a->info.width + 1);
      top = MIN (top, i / 4 / a->info.width);
      bottom = i / 4 / a->info.width + 1;
    }
  }
  return (GstVideoRectangle){ left, top, MAX (right - left, 0),
    MAX (bottom - top, 0) };
}

static void
check_drawing (GstHarness *harness, GRand *random, const GstVideoInfo *info,
    gboolean shared)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  GstBuffer *frame = test_random_buffer (
      caps, random, g_rand_int_range (random, 0, TEST_N_PLACEMENTS));
  g_autoptr (RefPicture) original = tidl_read_picture (info, frame);
  g_autoptr (RefPicture) expected = tidl_read_picture (info, frame);
  GstVideoRectangle box = { info->width / 3, info->height / 5,
    info->width / 2 + 1, 1000 };
  guint8 classes[MAP_WIDTH * MAP_HEIGHT];

  for (guint i = 0; i < sizeof (classes); i++)
    classes[i] = g_rand_int_range (random, 0, G_N_ELEMENTS (colors) + 1);
  add_box (frame, "box", "detection", box);
  add_box (frame, "outside", "detection", (GstVideoRectangle){ -5, -5, 5, 5 });
  add_box (
      frame, "listed", "classification", (GstVideoRectangle){ 0, 0, 9, 9 });
  add_map (frame, classes);
  draw_expected (expected, classes, box);

  g_autoptr (GstBuffer) kept = shared ? gst_buffer_ref (frame) : NULL;
  g_autoptr (GstBuffer) output = test_process (harness, caps, frame);
  g_autoptr (RefPicture) actual = tidl_read_picture (info, output);
  GstVideoRectangle wrong = find_changes (actual, expected, 1);

  fail_unless (wrong.w == 0, "%s %dx%d differs from %d,%d", info->finfo->name,
      info->width, info->height, wrong.x, wrong.y);
  fail_unless_equals_int (gst_buffer_get_n_meta (output,
                              GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
      3);
  if (kept) {
    g_autoptr (RefPicture) after = tidl_read_picture (info, kept);

    fail_unless_equals_int (find_changes (after, original, 0).w, 0);
  }
}

/* After clupload, a frame that nobody else holds is painted in place. */
GST_START_TEST (test_map_and_boxes)
{
  static const GstVideoFormat formats[] = { GST_VIDEO_FORMAT_RGB,
    GST_VIDEO_FORMAT_ABGR, GST_VIDEO_FORMAT_GBR, GST_VIDEO_FORMAT_GRAY8,
    GST_VIDEO_FORMAT_YV12, GST_VIDEO_FORMAT_NV12, GST_VIDEO_FORMAT_YUY2,
    GST_VIDEO_FORMAT_A420, GST_VIDEO_FORMAT_GRAY16_BE,
    GST_VIDEO_FORMAT_P010_10LE };
  static const RefTidlPair sizes[] = { { 1, 1 }, { 67, 45 }, { 10, 4 },
    { 5, 601 } };
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autoptr (GstHarness) harness = test_harness_new (
      "%s cloverlay alpha=0.4 draw-labels=false", __i__ ? "clupload !" : "");

  for (guint i = 0; i < G_N_ELEMENTS (formats) * G_N_ELEMENTS (sizes); i++) {
    RefTidlPair size = sizes[i % G_N_ELEMENTS (sizes)];
    GstVideoInfo info;

    gst_video_info_set_format (
        &info, formats[i / G_N_ELEMENTS (sizes)], size.x, size.y);
    check_drawing (harness, random, &info, FALSE);
    check_drawing (harness, random, &info, TRUE);
  }
}
GST_END_TEST;

#ifdef HAVE_PANGO
/* Where a region with this label changes a black frame. */
static GstVideoRectangle
draw_label (
    GstHarness *harness, const gchar *label, const gchar *kind, gint *n_levels)
{
  GstVideoInfo info;
  gboolean seen[256] = { FALSE };

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_RGB, 320, 100);
  gst_harness_set_src_caps (harness, gst_video_info_to_caps (&info));

  GstBuffer *frame = gst_buffer_new_wrapped (g_malloc0 (info.size), info.size);
  g_autoptr (RefPicture) black = tidl_read_picture (&info, frame);

  if (kind)
    add_box (frame, label, kind, (GstVideoRectangle){ 100, 50, 4, 10 });

  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (harness, frame);
  g_autoptr (RefPicture) drawn = tidl_read_picture (&info, output);

  *n_levels = 0;
  for (gint i = 0; i < info.width * info.height; i++) {
    *n_levels += !seen[(gint) drawn->pixels[i][1]];
    seen[(gint) drawn->pixels[i][1]] = TRUE;
  }
  return find_changes (drawn, black, 0);
}

GST_START_TEST (test_labels)
{
  g_autoptr (GstHarness) harness = test_harness_new ("cloverlay");
  g_autofree gchar *endless = g_strnfill (5000, 'W');
  gint n_levels;
  GstVideoRectangle plain = draw_label (harness, "cat", "detection", &n_levels),
                    area;

  /* More than the frame's black and the label's ground: there is ink. */
  fail_unless (n_levels > 2);
  fail_unless (plain.x == 100 && plain.y < 45 && plain.y + plain.h == 60 &&
      plain.w > 20);

  area = draw_label (harness, "<span>cat</span>", "detection", &n_levels);
  fail_unless (area.w > plain.w + 40, "markup must stay text");
  area = draw_label (harness, "a\n&\xff<", "detection", &n_levels);
  fail_unless (area.y > plain.y - 8);
  area = draw_label (harness, endless, "detection", &n_levels);
  fail_unless (area.w > 290);
  area = draw_label (harness, "cat", "classification", &n_levels);
  fail_unless (
      area.x == 100 && area.y == 50 && area.w == plain.w && area.h < 30);
  fail_unless_equals_int (draw_label (harness, NULL, NULL, &n_levels).w, 0);

  gst_harness_set (harness, "cloverlay", "draw-labels", FALSE, NULL);
  area = draw_label (harness, "cat", "detection", &n_levels);
  fail_unless (area.y == 50 && area.w == 4);
}
GST_END_TEST;

#endif

#define WIDTH 320
#define HEIGHT 100

static GstBuffer *
make_clear_frame (GstHarness *harness)
{
  gsize size = sizeof (guint32) * WIDTH * HEIGHT;

  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=ARGB,width=320,height=100");
  return gst_buffer_new_wrapped (g_malloc0 (size), size);
}

/* Returns the pixels as 0xAARRGGBB. */
static guint32 *
draw (GstHarness *harness, GstBuffer *frame)
{
  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (harness, frame);
  guint32 *pixels = g_new (guint32, (gsize) WIDTH * HEIGHT);

  gst_buffer_extract (output, 0, pixels, sizeof (guint32) * WIDTH * HEIGHT);
  for (gint i = 0; i < WIDTH * HEIGHT; i++)
    pixels[i] = GUINT32_FROM_BE (pixels[i]);
  return pixels;
}

#ifdef HAVE_PANGO
static gint
count_drawn (const guint32 *pixels)
{
  gint count = 0;

  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    fail_unless (pixels[i] == 0 || pixels[i] >= OPAQUE);
    count += pixels[i] != 0;
  }
  return count;
}
#endif

/* Two maps lie side by side, as after clconcat, and the second reaches out of
 * the frame. */
GST_START_TEST (test_chosen_labels_on_a_clear_frame)
{
  static const gchar *const names[] = { "sky", "car", "road", NULL };
  static const guint8 classes[] = { 1, 2 };
  g_autoptr (GstHarness) harness = test_harness_new (
      "cloverlay alpha=0.4 draw-labels=false labels=\"road, Cat\"");
  g_autoptr (GBytes) cells = g_bytes_new (classes, sizeof (classes));
  g_autoptr (GBytes) palette = g_bytes_new (colors, sizeof (colors));
  GstBuffer *frame = make_clear_frame (harness);

  for (gint i = 0; i < 2; i++) {
    GstCLClassMap map = { .classes = cells,
      .colors = palette,
      .labels = names,
      .width = 2,
      .height = 1,
      .left = 0.5 * i,
      .right = 0.5 + 0.75 * i,
      .top = 0.5,
      .bottom = 1 };

    gst_cl_buffer_add_class_map (frame, &map, WIDTH, HEIGHT);
  }
  add_box (frame, "cat", "detection", (GstVideoRectangle){ 10, 10, 4, 4 });
  add_box (frame, "dog", "detection", (GstVideoRectangle){ 30, 10, 4, 4 });

  g_autofree guint32 *pixels = draw (harness, frame);
  for (gint i = 0; i < WIDTH * HEIGHT; i++) {
    gint x = i % WIDTH, y = i / WIDTH;
    guint32 expected = y >= 50 && ((x >= 80 && x < 160) || x >= 280)
        ? 102u << 24 | colors[2]
        : 0;

    if (x >= 10 && x < 14 && y >= 10 && y < 14)
      expected = OPAQUE | BOX_COLOR;
    if (pixels[i] != expected)
      fail ("%d,%d is %08x, not %08x", x, y, pixels[i], expected);
  }
}
GST_END_TEST;

#ifdef HAVE_PANGO
/* The boxes are 2x2, so the labels' whole areas must add up. */
GST_START_TEST (test_labels_never_cover_each_other)
{
  static const GstVideoRectangle places[] = { { 100, 50, 2, 2 }, { 0, 0, 2, 2 },
    { WIDTH - 14, HEIGHT - 2, 2, 2 } };
  g_autoptr (GstHarness) harness = test_harness_new ("cloverlay");
  GstBuffer *frame = make_clear_frame (harness);
  const gint n_boxes = 6;

  add_box (frame, "cat", "classification",
      (GstVideoRectangle){ 0, 0, WIDTH, HEIGHT });

  GstBuffer *crowded = gst_buffer_copy_deep (frame);
  g_autofree guint32 *one = draw (harness, frame);
  gint area = count_drawn (one);

  for (gint i = 0; i < n_boxes; i++) {
    GstVideoRectangle box = places[__i__];

    box.x += 2 * i;
    add_box (crowded, "cat", "detection", box);
  }

  g_autofree guint32 *all = draw (harness, crowded);
  gint rest = count_drawn (all) - (n_boxes + 1) * area;

  fail_unless (area > 200 && one[0] != 0);
  fail_unless (rest >= 0 && rest <= 4 * n_boxes, "%d pixels", rest);
}
GST_END_TEST;
#endif

GST_START_TEST (test_malformed_map)
{
  static const guint8 classes[MAP_WIDTH * MAP_HEIGHT];
  g_autoptr (GstHarness) harness = test_harness_new ("cloverlay");
  GstBuffer *frame = gst_buffer_new_wrapped (g_malloc0 (16), 16);
  g_autofree gchar *error = NULL;

  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=GRAY8,width=4,height=4");
  gst_structure_set (
      add_map (frame, classes), __i__ ? "left" : "width", G_TYPE_INT, 99, NULL);
  fail_unless_equals_int (gst_harness_push (harness, frame), GST_FLOW_ERROR);
  error = test_pop_error (harness->element);
  test_assert_contains (error, __i__ ? "lacks a field" : "99x7");
}
GST_END_TEST;

static Suite *
cloverlay_suite (void)
{
  Suite *suite = suite_create ("cloverlay");
  TCase *tests = test_case_new_shared (suite, "general");

  tcase_add_loop_test (tests, test_map_and_boxes, 0, 2);
  tcase_add_test (tests, test_chosen_labels_on_a_clear_frame);
#ifdef HAVE_PANGO
  tcase_add_test (tests, test_labels);
  tcase_add_loop_test (tests, test_labels_never_cover_each_other, 0, 3);
#endif
  tcase_add_loop_test (tests, test_malformed_map, 0, 2);
  return suite;
}

GST_CHECK_MAIN (cloverlay);
