/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conversion.h"

#include <gst/video/video.h>
#include <math.h>

/* What a few operations on floats may lose, as a share of their operands. */
#define FLOAT_ERROR 0x1p-20L
/* 8-bit YUV may become 8-bit RGB in fixed point. */
#define FIXED_POINT_ERROR 0x1p-12L

typedef struct {
  gint width, height;
} Size;

/* Below, around and past a block, a band and a work-group. */
static const Size same_sizes[] = { { 1, 1 }, { 2, 3 }, { 33, 7 }, { 64, 16 },
  { 143, 37 }, { 160, 21 } };
static const Size scalings[][2] = { { { 1, 1 }, { 5, 4 } },
  { { 37, 29 }, { 1, 1 } }, { { 64, 48 }, { 32, 24 } },
  { { 21, 10 }, { 67, 35 } }, { { 150, 90 }, { 48, 19 } },
  { { 40, 9 }, { 16, 26 } } };

static GstCaps *
caps_of_size (const gchar *pattern, Size size)
{
  gboolean is_tensor = g_ascii_islower (pattern[0]) &&
      (strstr (pattern, "int") == pattern + (pattern[0] == 'u') ||
          g_str_has_prefix (pattern, "float"));
  const gchar *place = strstr (pattern, "%s");

  return test_caps ("%.*s%d%c%d%s", (gint) (place - pattern), pattern,
      size.width, is_tensor ? ':' : 'x', size.height, place + 2);
}

static gchar
letter_of_primaries (GstVideoColorPrimaries primaries)
{
  switch (primaries) {
    case GST_VIDEO_COLOR_PRIMARIES_UNKNOWN:
      return 0;
    case GST_VIDEO_COLOR_PRIMARIES_BT2020:
      return '2';
    case GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432:
      return '3';
    default:
      return '7';
  }
}

static gchar
letter_of_transfer (GstVideoTransferFunction transfer)
{
  switch (transfer) {
    case GST_VIDEO_TRANSFER_UNKNOWN:
      return 0;
    case GST_VIDEO_TRANSFER_SRGB:
      return 's';
    case GST_VIDEO_TRANSFER_GAMMA10:
      return 'l';
    case GST_VIDEO_TRANSFER_SMPTE2084:
      return 'p';
    case GST_VIDEO_TRANSFER_ARIB_STD_B67:
      return 'h';
    default:
      return '7';
  }
}

static RefCoding
coding_of (GstCaps *caps)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  RefCoding coding = { gst_structure_has_name (fields, "other/tensors"), true,
    0.299, 0.114 };
  GstVideoInfo info;

  if (coding.is_tensor)
    coding.primaries = '7';
  else if (gst_structure_has_name (fields, "video/x-bayer"))
    g_strlcpy (coding.sites, gst_structure_get_string (fields, "format"),
        sizeof coding.sites);
  if (!gst_structure_has_name (fields, "video/x-raw"))
    return coding;
  fail_unless (gst_video_info_from_caps (&info, caps));
  coding.primaries = letter_of_primaries (info.colorimetry.primaries);
  coding.transfer = letter_of_transfer (info.colorimetry.transfer);
  if (info.colorimetry.matrix != GST_VIDEO_COLOR_MATRIX_RGB)
    gst_video_color_matrix_get_Kr_Kb (
        info.colorimetry.matrix, &coding.kr, &coding.kb);
  coding.is_full_range = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  coding.chroma_span[0] = 1 << info.finfo->w_sub[1];
  coding.chroma_span[1] = 1 << info.finfo->h_sub[1];
  coding.is_cosited[0] = info.chroma_site & GST_VIDEO_CHROMA_SITE_H_COSITED;
  coding.is_cosited[1] = info.chroma_site & GST_VIDEO_CHROMA_SITE_V_COSITED;
  return coding;
}

static void
set_list (
    GstElement *element, const gchar *name, const gdouble *values, gint count)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gchar number[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint i = 0; i < count; i++) {
    g_string_append_printf (text, "%s%s", i ? ", " : "",
        g_ascii_dtostr (number, sizeof number, values[i]));
  }
  g_object_set (element, name, text->str, NULL);
}

static GstHarness *
harness_for (const RefConvertSettings *settings)
{
  static const gchar *const methods[] = { [0] = "bilinear",
    ['n'] = "nearest",
    ['a'] = "area",
    ['u'] = "auto",
    ['c'] = "bicubic",
    ['l'] = "lanczos" };
  static const gchar *const fits[] = {
    [0] = "stretch", ['b'] = "borders", ['c'] = "crop"
  };
  const gint *crop = settings->crop;
  GstHarness *harness = test_harness_new (
      "clconvert method=%s channel-order=%s crop-left=%d crop-right=%d "
      "crop-top=%d crop-bottom=%d video-direction=%s fit=%s border-color=%u",
      methods[(gint) settings->method], settings->is_bgr ? "bgr" : "rgb",
      crop[0], crop[1], crop[2], crop[3],
      settings->direction ? settings->direction : "identity",
      fits[(gint) settings->fit], settings->border);

  if (settings->count == 1) {
    g_object_set (harness->element, "gain", settings->gains[0], "offset",
        settings->offsets[0], NULL);
  } else {
    set_list (harness->element, "gains", settings->gains, settings->count);
    set_list (harness->element, "offsets", settings->offsets, settings->count);
  }
  return harness;
}

/* The size of the numbers that a sample is computed from: the result when every
 * input is made positive, since a sum of both signs hides its rounding errors.
 */
static long double
find_magnitude (const RefConvert *convert, const RefFrame *positive, gint plane,
    gint x, gint y)
{
  const RefConvertSettings *settings = &convert->settings;
  RefConvert bound = *convert;
  gdouble gain = 1, offset = 0;

  for (gint i = 0; i < settings->count; i++) {
    gain = MAX (i ? gain : 0, fabs (settings->gains[i]));
    offset = MAX (offset, fabs (settings->offsets[i]));
  }
  if (!convert->in_coding.is_tensor) {
    const RefFrame *video =
        convert->out_coding.is_tensor ? convert->in : convert->out;

    return ldexpl (gain, video->type.bits) + offset;
  }
  if (!convert->out_coding.is_tensor)
    return ldexpl (1, convert->out->type.bits);

  long double slack;
  bound.in = positive;
  bound.settings.count = 0;
  return fabsl (ref_convert (&bound, plane, x, y, &slack)) * gain + offset;
}

/* A sample must be what some number very near the exact one rounds to. */
static void
assert_rounded (const RefConvert *convert, const gchar *what)
{
  g_autoptr (RefFrame) positive = ref_frame_copy (convert->in);
  const RefFrame *in = convert->in, *out = convert->out;
  long double precision =
      in->is_yuv && !out->is_yuv && in->type.bits == 8 && out->type.bits == 8
      ? FIXED_POINT_ERROR
      : FLOAT_ERROR;

  for (gint p = 0; p < positive->n_planes; p++) {
    RefPlane *plane = &positive->planes[p];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      plane->samples[i] = ref_from_real (positive->type,
          fabsl (ref_to_real (positive->type, plane->samples[i])));
    }
  }

  for (gint p = 0; p < out->n_planes; p++) {
    const RefPlane *plane = &out->planes[p];

    for (gint i = 0; i < plane->width * plane->height; i++) {
      gint x = i % plane->width, y = i / plane->width;
      long double slack, exact = ref_convert (convert, p, x, y, &slack);
      long double error = isfinite (exact)
          ? slack + precision * find_magnitude (convert, positive, p, x, y)
          : 0;
      long double actual = ref_to_real (out->type, plane->samples[i]);
      long double low =
          ref_to_real (out->type, ref_from_real (out->type, exact - error));
      long double high =
          ref_to_real (out->type, ref_from_real (out->type, exact + error));

      if (isnan (low) ? !isnan (actual) : !(actual >= low && actual <= high))
        fail ("%s: plane %d at %d,%d is %.9Lg, not %.9Lg", what, p, x, y,
            actual, exact);
    }
  }
}

static void
check_sizes (const Conversion *row, Size in_size, Size out_size, GRand *rand,
    TestPlacement placement)
{
  const gint *crop = row->settings.crop;

  /* The sizes are those after the crop and before the turn. */
  in_size.width += crop[0] + crop[1];
  in_size.height += crop[2] + crop[3];
  if (ref_convert_transposes (&row->settings))
    out_size = (Size){ out_size.height, out_size.width };

  g_autoptr (GstHarness) harness = harness_for (&row->settings);
  g_autoptr (GstCaps) in_caps = caps_of_size (row->in, in_size);
  GstBuffer *input = test_random_buffer (in_caps, rand, placement);
  g_autoptr (RefFrame) in = test_read_frame (in_caps, input);

  gst_harness_set_sink_caps (harness, caps_of_size (row->out, out_size));

  g_autoptr (GstBuffer) output = test_process (harness, in_caps, input);
  g_autoptr (GstCaps) out_caps = gst_pad_get_current_caps (harness->sinkpad);
  g_autoptr (RefFrame) out = test_read_frame (out_caps, output);
  g_autofree gchar *what =
      g_strdup_printf ("%s to %s, %dx%d to %dx%d, %s", row->in, row->out,
          in_size.width, in_size.height, out_size.width, out_size.height,
          row->settings.direction ? row->settings.direction : "identity");

  fail_unless (out->planes[0].width == out_size.width &&
      out->planes[0].height == out_size.height);
  assert_rounded (&(RefConvert){ in, out, coding_of (in_caps),
                      coding_of (out_caps), row->settings },
      what);
}

void
conversion_check (const Conversion *row)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (row->in));
  /* Holds the context, and with it the programs, from size to size. */
  GstHarness *keeper = test_harness_new ("clconvert");
  guint first = g_rand_int_range (rand, 0, TEST_N_PLACEMENTS);

  for (guint i = 0; i < G_N_ELEMENTS (same_sizes); i++) {
    check_sizes (row, row->scales ? scalings[i][0] : same_sizes[i],
        row->scales ? scalings[i][1] : same_sizes[i], rand,
        (first + i) % TEST_N_PLACEMENTS);
  }
  /* Only aligned rows take a GPU's wide accesses. */
  if (!row->scales)
    check_sizes (row, (Size){ 176, 10 }, (Size){ 176, 10 }, rand, TEST_TIGHT);
  test_harness_free (keeper);
}

void
conversion_check_at (const Conversion *row, gint width, gint height,
    gint out_width, gint out_height)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (row->in));

  check_sizes (row, (Size){ width, height }, (Size){ out_width, out_height },
      rand, TEST_TIGHT);
}

void
conversion_check_tiny (const Conversion *row)
{
  static const Size sizes[] = { { 19, 5 }, { 32, 4 } };
  g_autoptr (GRand) rand = g_rand_new_with_seed (g_str_hash (row->in));
  GstHarness *keeper = test_harness_new ("clconvert");

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++)
    check_sizes (
        row, sizes[i], sizes[row->scales ? 1 - i : i], rand, TEST_TIGHT);
  test_harness_free (keeper);
}
