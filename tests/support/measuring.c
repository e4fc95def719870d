/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "measuring.h"

#include <gst/video/video.h>
#include <math.h>
#include <reference/channel.h>
#include <reference/contrast.h>

void
measuring_sweep (
    const gchar *launch, const gchar *streams, MeasuringCheck check)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (streams));
  g_auto (GStrv) forms = g_strsplit (streams, "|", -1);
  guint turn = 0;

  for (gchar **form = forms; *form; form++) {
    g_autoptr (GstCaps) caps = test_caps ("%s", *form);

    /* The second frame shows whether the first left anything behind. */
    check (harness, caps, test_random_buffer (caps, rand, TEST_TIGHT));
    check (harness, caps,
        test_random_buffer (caps, rand, 1 + turn++ % (TEST_N_PLACEMENTS - 1)));
  }
}

GstStructure *
measuring_pop_message (GstHarness *harness)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (harness->element);
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_ELEMENT);

  return message ? gst_structure_copy (gst_message_get_structure (message))
                 : NULL;
}

const GstStructure *
measuring_get_result (const GstStructure *message, guint index)
{
  return gst_value_get_structure (gst_value_array_get_value (
      gst_structure_get_value (message, "results"), index));
}

guint
measuring_count_results (const GstStructure *message)
{
  fail_unless (message != NULL, "there is no message");
  return gst_value_array_get_size (
      gst_structure_get_value (message, "results"));
}

void
measuring_assert_refused (
    const gchar *launch, const gchar *stream, const gchar *words)
{
  g_autoptr (GstHarness) harness = test_harness_new ("%s", launch);
  g_autoptr (GstCaps) caps = test_caps ("%s", stream);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  fail_if (test_push (harness, caps,
               test_random_buffer (caps, rand, TEST_TIGHT)) == GST_FLOW_OK);
  g_autofree gchar *error = test_pop_error (harness->element);
  test_assert_contains (error, words);
  fail_unless_equals_int (gst_harness_buffers_received (harness), 0);
}

/* Unlike test_process(), this leaves the element's messages on the bus. */
static GstBuffer *
pass (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  GstFlowReturn flow = test_push (harness, caps, buffer);

  fail_unless (
      flow == GST_FLOW_OK, "%.1500s", test_pop_error (harness->element));
  return gst_harness_pull (harness);
}

static void
assert_output (GstHarness *harness, GstCaps *caps, GstBuffer *output,
    const RefFrame *expected, TestTolerance tolerance)
{
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  g_autofree gchar *what = gst_caps_to_string (caps);

  test_assert_frames_match (actual, expected, tolerance, what);
  gst_buffer_unref (output);
}

static void
assert_near (const GstStructure *fields, const gchar *name, gdouble expected,
    gdouble slack)
{
  gdouble actual = NAN;

  gst_structure_get_double (fields, name, &actual);
  fail_unless (fabs (actual - expected) <= slack, "%s is %.17g, not %.17g",
      name, actual, expected);
}

void
measuring_check_histogram (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  gboolean ignore_zero;
  guint n_bins;

  g_object_get (
      harness->element, "bins", &n_bins, "ignore-zero", &ignore_zero, NULL);
  assert_output (
      harness, caps, pass (harness, caps, buffer), in, TEST_SAME_BITS);

  g_autoptr (GstStructure) message = measuring_pop_message (harness);
  fail_unless_equals_int (
      measuring_count_results (message), ref_count_channels (in));
  for (gint c = 0; c < ref_count_channels (in); c++) {
    const GstStructure *fields = measuring_get_result (message, c);
    const GValue *actual = gst_structure_get_value (fields, "bins");
    g_autofree guint *bins = g_new0 (guint, n_bins + 1);
    RefStatistics expected =
        ref_histogram (in, c, (gint) n_bins, ignore_zero, bins);
    gdouble slack =
        MAX (-expected.min, expected.max) * (in->type.is_float ? 1e-9 : 1e-14);
    guint count, nonzero;

    assert_near (fields, "min", expected.min, 0);
    assert_near (fields, "max", expected.max, 0);
    assert_near (fields, "mean", expected.mean, slack);
    assert_near (fields, "deviation", expected.deviation, slack);
    fail_unless (gst_structure_get (fields, "count", G_TYPE_UINT, &count,
        "nonzero", G_TYPE_UINT, &nonzero, NULL));
    fail_unless_equals_int (count, expected.count);
    fail_unless_equals_int (nonzero, expected.nonzero);
    fail_unless_equals_int (gst_value_array_get_size (actual), n_bins);
    for (guint i = 0; i < n_bins; i++) {
      if (g_value_get_uint (gst_value_array_get_value (actual, i)) != bins[i])
        fail ("bin %u of channel %d is not %u", i, c, bins[i]);
    }
  }
}

static gchar
get_method (GstHarness *harness)
{
  GParamSpec *spec = g_object_class_find_property (
      G_OBJECT_GET_CLASS (harness->element), "method");
  gint method;

  g_object_get (harness->element, "method", &method, NULL);
  return g_enum_get_value (G_PARAM_SPEC_ENUM (spec)->enum_class, method)
      ->value_nick[0];
}

void
measuring_check_equalize (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  g_autoptr (RefFrame) expected = ref_frame_copy (in);
  RefEqualize settings = { get_method (harness) };
  gboolean per_component, ignore_zero;

  g_object_get (harness->element, "per-component", &per_component,
      "ignore-zero", &ignore_zero, "low", &settings.low, "high", &settings.high,
      "clip-limit", &settings.clip_limit, "tiles", &settings.tiles, NULL);
  settings.per_component = per_component;
  settings.ignore_zero = ignore_zero;
  ref_equalize (in, expected, &settings);

  /* Curves are exact, unless colour is computed around them. */
  gboolean is_exact = settings.method != 's' && !in->type.is_float &&
      (ref_count_colors (in) != 3 || in->is_yuv != per_component);
  assert_output (harness, caps, pass (harness, caps, buffer), expected,
      is_exact ? TEST_SAME_BITS : TEST_CLOSE);
}

/* The grey map shows which entry a sample gets. tests/compare has the colours.
 */
void
measuring_check_colormap (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  g_autoptr (RefFrame) luma = ref_find_luma (in, 0);
  g_autoptr (GstBuffer) output = pass (harness, caps, buffer);
  g_autoptr (RefFrame) actual = test_read_output (harness, output);
  RefChannel values = ref_get_plane (luma, 0);
  gdouble scale = in->type.scale > 0 ? in->type.scale : 1, low, high;
  gboolean ignore_zero;

  g_object_get (harness->element, "min", &low, "max", &high, "ignore-zero",
      &ignore_zero, NULL);
  low =
      low == -G_MAXDOUBLE ? ref_black (in) : low / scale + in->type.zero_point;
  high =
      high == G_MAXDOUBLE ? ref_white (in) : high / scale + in->type.zero_point;
  fail_unless (actual->planes->width == values.width &&
      actual->planes->height == values.height);
  REF_FOR_EACH (values, x, y) {
    gdouble value = ref_read (values, x, y);
    gdouble entry = CLAMP (255 * (value - low) / (high - low), 0, 255);

    if (isnan (value) || (ignore_zero && value == in->type.zero_point))
      entry = 0;
    for (gint c = 0; c < actual->n_planes; c++) {
      gdouble got = ref_read (ref_get_plane (actual, c), x, y);

      if (fabs (got - (c == actual->alpha ? 255 : entry)) > 0.501)
        fail ("%g at %d,%d gives %g, not %g", value, x, y, got, entry);
    }
  }
}

void
measuring_check_regions (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) in = test_read_frame (caps, buffer);
  g_autoptr (GstBuffer) output = pass (harness, caps, buffer);
  g_autoptr (GstStructure) message = measuring_pop_message (harness);
  gint min_area, most, count;
  gpointer state = NULL;
  guint omitted;

  g_object_get (
      harness->element, "min-area", &min_area, "max-regions", &most, NULL);
  g_autofree RefRegion *expected = ref_regions (in, min_area, &count);
  fail_unless_equals_int (measuring_count_results (message), MIN (count, most));
  fail_unless (gst_structure_get_uint (message, "omitted", &omitted));
  fail_unless_equals_int (omitted, MAX (count - most, 0));

  for (gint i = 0; i < MIN (count, most); i++) {
    GstVideoRegionOfInterestMeta *meta =
        (gpointer) gst_buffer_iterate_meta_filtered (
            output, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
    RefRegion got = { 0 }, *want = &expected[i];

    gst_structure_get (measuring_get_result (message, i), "x", G_TYPE_INT,
        &got.x, "y", G_TYPE_INT, &got.y, "width", G_TYPE_INT, &got.width,
        "height", G_TYPE_INT, &got.height, "area", G_TYPE_INT, &got.area, NULL);
    if (memcmp (&got, want, sizeof got) != 0 || !meta ||
        (gint) meta->x != got.x || (gint) meta->h != got.height) {
      fail ("region %d is %dx%d at %d,%d with %d, not %dx%d at %d,%d with %d",
          i, got.width, got.height, got.x, got.y, got.area, want->width,
          want->height, want->x, want->y, want->area);
    }
  }
  assert_output (harness, caps, g_steal_pointer (&output), in, TEST_SAME_BITS);
}

static RefRedact
get_redact_settings (GstHarness *harness, GstCaps *caps)
{
  RefRedact settings = { get_method (harness), 0,
    gst_structure_get_string (gst_caps_get_structure (caps, 0), "format") };

  g_object_get (harness->element, "color", &settings.color, NULL);
  return settings;
}

/* The boxes are of rising size, and are attached in the other order. Most are
 * small, so that a launch takes several. */
void
measuring_check_redact (GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  g_autoptr (RefFrame) expected = test_read_frame (caps, buffer);
  RefRedact settings = get_redact_settings (harness, caps);
  gint width = expected->planes->width, height = expected->planes->height;
  g_autoptr (GRand) rand = g_rand_new_with_seed (gst_buffer_get_size (buffer));
  RefRegion boxes[12];

  for (gint i = 0; i < (gint) G_N_ELEMENTS (boxes); i++) {
    gint size = 1 + i + i * i * i * MIN (width, height) / 1500;
    gint other = g_rand_int_range (rand, size / 2, size) + 1;

    boxes[i] = (RefRegion){ g_rand_int_range (rand, -size / 2, width),
      g_rand_int_range (rand, -size / 2, height), i % 2 ? size : other,
      i % 2 ? other : size };
    ref_redact (expected, &settings, boxes[i], NULL, boxes[i]);
  }
  for (guint i = G_N_ELEMENTS (boxes); i-- > 0;) {
    gst_buffer_add_video_region_of_interest_meta (buffer, "face", boxes[i].x,
        boxes[i].y, boxes[i].width, boxes[i].height);
  }
  assert_output (harness, caps, pass (harness, caps, buffer), expected,
      settings.method == 'p' && !expected->type.is_float ? TEST_SAME_BITS
                                                         : TEST_CLOSE);
}

void
measuring_check_masked_redact (
    GstHarness *harness, GstCaps *caps, GstBuffer *buffer)
{
  RefRedact settings = get_redact_settings (harness, caps);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (GstBuffer) frame = buffer;

  for (gint fifths = 1; fifths <= 9; fifths += 4) {
    g_autoptr (GstHarness) side =
        gst_harness_new_with_element (harness->element, "sink_%u", NULL);
    g_autoptr (RefFrame) expected = test_read_frame (caps, frame);
    RefRegion whole = { 0, 0, expected->planes->width,
      expected->planes->height };
    gint width = whole.width * fifths / 5, height = whole.height * fifths / 5;
    g_autoptr (GstCaps) mask_caps = test_caps ("GRAY8 %dx%d", width, height);
    gsize size = (gsize) GST_ROUND_UP_4 (width) * height;
    GstBuffer *marks = gst_buffer_new_wrapped (g_malloc0 (size), size);

    for (guint n = 0; n < 20; n++)
      gst_buffer_memset (marks, g_rand_int (rand) % (size - 3), 1, 1 + n % 3);

    g_autoptr (RefFrame) mask = test_read_frame (mask_caps, marks);
    ref_redact (expected, &settings, whole, mask, whole);
    fail_unless (test_push (side, mask_caps, marks) == GST_FLOW_OK);
    assert_output (harness, caps, pass (harness, caps, gst_buffer_ref (frame)),
        expected, TEST_SAME_BITS);
  }
}

void
measuring_run_row (const MeasuringRow *rows, gint turn, MeasuringCheck check)
{
  const MeasuringRow *row = &rows[turn / TEST_N_MODES];

  test_set_mode (turn % TEST_N_MODES);
  measuring_sweep (row->launch, row->streams, check);
}
