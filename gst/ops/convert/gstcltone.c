/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Converts between primaries and between transfer functions, by way of linear
 * light in which SDR's white, and HDR's reference white, is 1. */
#include "gstclconvert-private.h"

#include <math.h>
#include <string.h>

/* In candelas per square metre, from ITU-R BT.2100 and BT.2408. */
#define REFERENCE_WHITE 203.0
#define PQ_PEAK 10000.0
#define HLG_PEAK 1000.0
#define HLG_GAMMA 1.2

/* HDR is display light, so SDR beside it takes the display's curve of BT.1886.
 * GStreamer has no name for that. */
#define TRANSFER_DISPLAY GST_VIDEO_TRANSFER_UNKNOWN

typedef struct {
  gdouble m[3][3];
} Matrix;

static Matrix
multiply (Matrix a, Matrix b)
{
  Matrix product = { 0 };

  for (guint i = 0; i < 27; i++)
    product.m[i / 9][i % 3] += a.m[i / 9][i / 3 % 3] * b.m[i / 3 % 3][i % 3];
  return product;
}

static Matrix
invert (Matrix a)
{
  Matrix inverse;
  gdouble determinant = 0;

  for (guint i = 0; i < 9; i++) {
    guint r1 = (i / 3 + 1) % 3, r2 = (i / 3 + 2) % 3;
    guint c1 = (i + 1) % 3, c2 = (i + 2) % 3;

    inverse.m[i % 3][i / 3] =
        a.m[r1][c1] * a.m[r2][c2] - a.m[r1][c2] * a.m[r2][c1];
  }
  for (guint c = 0; c < 3; c++)
    determinant += a.m[0][c] * inverse.m[c][0];
  for (guint i = 0; i < 9; i++)
    inverse.m[i / 3][i % 3] /= determinant;
  return inverse;
}

/* Returns the diagonal matrix of @a times the white point of @p. */
static Matrix
times_white (Matrix a, const GstVideoColorPrimariesInfo *p)
{
  const gdouble white[] = { p->Wx / p->Wy, 1, (1 - p->Wx - p->Wy) / p->Wy };
  Matrix diagonal = { 0 };

  for (guint i = 0; i < 9; i++)
    diagonal.m[i / 3][i / 3] += a.m[i / 3][i % 3] * white[i % 3];
  return diagonal;
}

/* Returns the matrix from red, green and blue to Bradford's cone responses, as
 * shares of those to white. White thus stays white under any white point. */
static Matrix
to_cones (GstVideoColorPrimaries primaries)
{
  static const Matrix bradford = { { { 0.8951, 0.2664, -0.1614 },
      { -0.7502, 1.7135, 0.0367 }, { 0.0389, -0.0685, 1.0296 } } };
  const GstVideoColorPrimariesInfo *p =
      gst_video_color_primaries_get_info (primaries);
  Matrix xyz = { { { p->Rx, p->Gx, p->Bx }, { p->Ry, p->Gy, p->By },
      { 1 - p->Rx - p->Ry, 1 - p->Gx - p->Gy, 1 - p->Bx - p->By } } };

  xyz = multiply (xyz, times_white (invert (xyz), p));
  return multiply (
      invert (times_white (bradford, p)), multiply (bradford, xyz));
}

/* A tensor has the primaries that networks are trained on, and any SDR curve.
 */
static GstVideoColorimetry
find_colorimetry (const GstCLFrameInfo *info)
{
  return info->kind == GST_CL_TENSOR
      ? (GstVideoColorimetry){ .primaries = GST_VIDEO_COLOR_PRIMARIES_BT709 }
      : info->video.colorimetry;
}

static gboolean
is_in_enum (GType type, gint value)
{
  GEnumClass *values = g_type_class_ref (type);
  gboolean found = g_enum_get_value (values, value) != NULL;

  g_type_class_unref (values);
  return found;
}

static gboolean
is_known (const GstVideoColorimetry *c)
{
  return is_in_enum (GST_TYPE_VIDEO_COLOR_RANGE, c->range) &&
      is_in_enum (GST_TYPE_VIDEO_COLOR_MATRIX, c->matrix) &&
      is_in_enum (GST_TYPE_VIDEO_TRANSFER_FUNCTION, c->transfer) &&
      is_in_enum (GST_TYPE_VIDEO_COLOR_PRIMARIES, c->primaries);
}

static gboolean
refuse (const GstVideoColorimetry *from, const GstVideoColorimetry *to,
    const gchar *reason, GError **error)
{
  g_autofree gchar *in = gst_video_colorimetry_to_string (from);
  g_autofree gchar *out = gst_video_colorimetry_to_string (to);

  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "Cannot convert colorimetry=%s to colorimetry=%s: one of them has %s. "
      "Give both the same colorimetry, or correct the caps.",
      in ? in : "unknown", out ? out : "unknown", reason);
}

static gboolean
is_grey (const GstCLFrameInfo *info)
{
  return info->n_components == 1 && info->kind != GST_CL_BAYER;
}

gboolean
gst_cl_tone_init (GstCLTone *tone, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  GstVideoColorimetry from = find_colorimetry (in), to = find_colorimetry (out);
  GstVideoColorimetry from_kind = gst_cl_colorimetry_find_kind (&from, &to);
  GstVideoColorimetry to_kind = gst_cl_colorimetry_find_kind (&to, &from);
  GstVideoColorPrimaries source = from_kind.primaries,
                         target = to_kind.primaries;
  gboolean from_hdr = gst_cl_transfer_is_hdr (from.transfer);
  gboolean to_hdr = gst_cl_transfer_is_hdr (to.transfer);
  gboolean same_primaries =
      source == target || is_grey (in) || out->n_components == 1;
  gboolean same_curve = from_kind.transfer == to_kind.transfer;
  Matrix gamut = { { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

  *tone = (GstCLTone){ 0 };
  if (!gst_video_colorimetry_is_equal (&from, &to) &&
      !(is_known (&from) && is_known (&to)))
    return refuse (&from, &to, "a number that GStreamer does not know", error);
  if ((same_primaries && same_curve) || out->kind == GST_CL_BAYER)
    return TRUE;
  if (!same_primaries) {
    if (source == GST_VIDEO_COLOR_PRIMARIES_SMPTEST428 ||
        target == GST_VIDEO_COLOR_PRIMARIES_SMPTEST428)
      return refuse (&from, &to,
          "the XYZ primaries of SMPTE ST 428, whose curve caps cannot name",
          error);
    gamut = multiply (invert (to_cones (target)), to_cones (source));
  }

  *tone = (GstCLTone){ TONE_CURVES, from.transfer, to.transfer };
  memcpy (tone->gamut, gamut.m, sizeof tone->gamut);
  if (same_curve) {
    /* One curve for both ways leaves every grey as it is. */
    tone->from = tone->to = from.transfer ? from.transfer : to.transfer;
    return TRUE;
  }

  if (to_hdr && from_kind.transfer == GST_VIDEO_TRANSFER_BT709)
    tone->from = TRANSFER_DISPLAY;
  if (from_hdr && to_kind.transfer == GST_VIDEO_TRANSFER_BT709)
    tone->to = TRANSFER_DISPLAY;
  if (from_hdr && !to_hdr)
    tone->stages |= TONE_COMPRESSES;
  if (from.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    tone->stages |= TONE_FROM_HLG;
  if (to.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    tone->stages |= TONE_TO_HLG;
  if (tone->to == TRANSFER_DISPLAY)
    tone->stages |= TONE_TO_DISPLAY;
  return TRUE;
}

/* For HLG the light is the scene's, from 0 to 1. */
static gdouble
decode (GstVideoTransferFunction transfer, gdouble signal)
{
  if (transfer == TRANSFER_DISPLAY)
    return pow (signal, DISPLAY_GAMMA);
  return gst_video_transfer_function_decode (transfer, signal) *
      (transfer == GST_VIDEO_TRANSFER_SMPTE2084 ? PQ_PEAK / REFERENCE_WHITE
                                                : 1);
}

static gdouble
encode (GstVideoTransferFunction transfer, gdouble light)
{
  if (transfer == GST_VIDEO_TRANSFER_SMPTE2084)
    light *= REFERENCE_WHITE / PQ_PEAK;
  light = MIN (light, 1);
  return transfer == TRANSFER_DISPLAY
      ? pow (light, 1.0 / DISPLAY_GAMMA)
      : gst_video_transfer_function_encode (transfer, light);
}

/* Returns the factor from the scene's light to the display's at a luminance of
 * the scene, or the factor back at a luminance of the display. */
static gdouble
find_hlg_factor (gboolean to_display, gdouble luminance)
{
  const gdouble peak = HLG_PEAK / REFERENCE_WHITE;

  return to_display ? peak * pow (luminance, HLG_GAMMA - 1)
                    : pow (luminance / peak, 1 / HLG_GAMMA - 1) / peak;
}

gdouble
gst_cl_tone_show_sdr (const GstCLFrameInfo *info, gdouble signal)
{
  GstVideoTransferFunction transfer = find_colorimetry (info).transfer;
  gdouble light = decode (TRANSFER_DISPLAY, signal);

  if (!gst_cl_transfer_is_hdr (transfer) || signal == 0)
    return signal;
  if (transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67)
    light *= find_hlg_factor (FALSE, light);
  return encode (transfer, light);
}

static void
set_piece (cl_float *table, gint piece, const gdouble *x, const gdouble *y)
{
  gdouble slope = (y[1] - y[0]) / (x[1] - x[0]);

  table += (gsize) 2 * piece;
  table[0] = (cl_float) (y[0] - slope * x[0]);
  table[1] = (cl_float) slope;
}

static gdouble
start_of_light_piece (gint piece)
{
  const gint per_octave = 1 << LIGHT_BITS;

  return ldexp (1 + (gdouble) (piece % per_octave) / per_octave,
      LIGHT_LEAST_EXPONENT + piece / per_octave);
}

void
gst_cl_tone_fill_table (const GstCLTone *tone, cl_float *table)
{
  gboolean to_display = (tone->stages & TONE_FROM_HLG) != 0;

  for (gint i = 0; i <= SIGNAL_PIECES; i++) {
    gdouble start = MIN (i, SIGNAL_PIECES - 1);
    const gdouble x[] = { start / SIGNAL_PIECES, (start + 1) / SIGNAL_PIECES };
    const gdouble y[] = { decode (tone->from, x[0]),
      decode (tone->from, x[1]) };

    set_piece (table, CURVE_DECODE + i, x, y);
  }

  for (gint i = 0; i <= LIGHT_PIECES; i++) {
    const gdouble x[] = { start_of_light_piece (i),
      start_of_light_piece (i + 1) };
    /* The first piece is black, since all less light is raised to it. */
    const gdouble y[] = { i > 0 ? encode (tone->to, x[0]) : 0,
      i > 0 ? encode (tone->to, x[1]) : 0 };

    set_piece (table, CURVE_ENCODE + i, x, y);
    if (tone->stages & (TONE_FROM_HLG | TONE_TO_HLG)) {
      const gdouble factors[] = { find_hlg_factor (to_display, x[0]),
        find_hlg_factor (to_display, x[1]) };

      set_piece (table, CURVE_HLG + i, x, factors);
    }
  }
}
