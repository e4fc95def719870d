/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The numbers of a conversion; convert-resample.c has its geometry. */
#include "convert-resample.h"

#include <math.h>
#include <stdlib.h>

static Real
adjust (
    const RefConvertSettings *settings, const RefFrame *frame, int c, Real x)
{
  if (settings->count == 1 && c != frame->alpha)
    return x * settings->gains[0] + settings->offsets[0];
  return c < settings->count ? x * settings->gains[c] + settings->offsets[c]
                             : x;
}

static Real
keep_within (Real x, Real high)
{
  return isnan (x) ? 0 : fminl (fmaxl (x, 0), high);
}

/* The numbers of a frame: a component is zero + x * range. */
typedef struct {
  Real zero[4];
  Real range[4];
} Levels;

static Levels
levels_of (int bits, bool is_full_range, bool is_yuv)
{
  Real top = ldexpl (1, bits) - 1, unit = ldexpl (1, bits - 8);
  Levels levels = { { 0 }, { top, top, top, top } };

  for (int c = 0; c < 3; c++) {
    bool is_chroma = is_yuv && c > 0;

    if (!is_full_range) {
      levels.zero[c] = 16 * unit;
      levels.range[c] = (is_chroma ? 224 : 219) * unit;
    }
    if (is_chroma)
      levels.zero[c] = 128 * unit;
  }
  return levels;
}

static Levels
find_levels (const RefConvert *convert, bool of_output)
{
  bool is_tensor =
      (of_output ? convert->out_coding : convert->in_coding).is_tensor;
  bool by_output = of_output != is_tensor;
  const RefFrame *video = by_output ? convert->out : convert->in;

  return levels_of (video->type.bits,
      (by_output ? convert->out_coding : convert->in_coding).is_full_range ||
          (is_tensor && video->is_yuv),
      video->is_yuv && !is_tensor);
}

static void
swap_red_and_blue (Real *colour)
{
  Real red = colour[0];

  colour[0] = colour[2];
  colour[2] = red;
}

static void
decode (const RefConvert *convert, Real *colour)
{
  const RefCoding *coding = &convert->in_coding;

  if (convert->in->n_components == 1) {
    colour[1] = colour[2] = colour[0];
  } else if (convert->in->is_yuv) {
    Real luma = colour[0];
    Real red = luma + 2 * (1 - coding->kr) * colour[2];
    Real blue = luma + 2 * (1 - coding->kb) * colour[1];

    colour[0] = red;
    colour[1] = (luma - coding->kr * red - coding->kb * blue) /
        (1 - coding->kr - coding->kb);
    colour[2] = blue;
  } else if (coding->is_tensor && convert->settings.is_bgr) {
    swap_red_and_blue (colour);
  }
}

static void
encode (const RefConvert *convert, Real *colour)
{
  const RefFrame *out = convert->out;
  bool keeps_luma = !out->is_yuv && convert->in->is_yuv;
  const RefCoding *coding = keeps_luma || convert->out_coding.is_tensor
      ? &convert->in_coding
      : &convert->out_coding;
  Real red = colour[0], blue = colour[2];
  Real luma = coding->kr * red + (1 - coding->kr - coding->kb) * colour[1] +
      coding->kb * blue;

  if (out->is_yuv || out->n_components == 1) {
    colour[0] = luma;
    colour[1] = (blue - luma) / (2 * (1 - coding->kb));
    colour[2] = (red - luma) / (2 * (1 - coding->kr));
  } else if (convert->out_coding.is_tensor && convert->settings.is_bgr) {
    swap_red_and_blue (colour);
  }
}

static int
colour_at (const RefCoding *coding, int x, int y)
{
  char letter = coding->sites[y % 2 * 2 + x % 2];

  return (letter != 'r') + (letter == 'b');
}

static bool
is_demosaiced (const RefConvert *convert)
{
  return convert->in->is_bayer && convert->out->n_components > 1;
}

/* Whether Bayer's gains are applied to its own samples, by their colours. */
static bool
is_balanced (const RefConvert *convert)
{
  return is_demosaiced (convert)
      ? !convert->out_coding.is_tensor
      : convert->in->is_bayer && convert->settings.count > 1;
}

static int
reflect (int i, int count)
{
  while (count > 1 && (i < 0 || i >= count))
    i = i < 0 ? -i : 2 * (count - 1) - i;
  return count > 1 ? i : 0;
}

/* A position outside the frame has the colour that the pattern gives it. */
static Real
read_balanced (const RefConvert *convert, int x, int y)
{
  const RefFrame *in = convert->in;
  const RefPlane *plane = &in->planes[0];
  Real in_top = ref_all_ones (in->type),
       top = find_levels (convert, true).range[3];
  Real value = plane->samples[reflect (y, plane->height) * plane->width +
      reflect (x, plane->width)];

  if (!is_balanced (convert))
    return value;
  value = adjust (&convert->settings, in,
      colour_at (&convert->in_coding, x + 2, y + 2), value / in_top * top);
  return keep_within (value, top) / top * in_top;
}

/* The filters of Malvar, He and Cutler, in eighths: a quadrant of each, from
 * the centre outwards. */
static Real
demosaic (const RefConvert *convert, int colour, int x, int y)
{
  static const Real own[3][3] = { { 8 } };
  static const Real green[3][3] = { { 4, 2, -1 }, { 2 }, { -1 } };
  static const Real beside[3][3] = { { 5, 4, -1 }, { 0, -1 }, { 0.5 } };
  static const Real above[3][3] = { { 5, 0, 0.5 }, { 4, -1 }, { -1 } };
  static const Real diagonal[3][3] = { { 6, 0, -1.5 }, { 0, 2 }, { -1.5 } };
  const RefCoding *coding = &convert->in_coding;
  const Real (*filter)[3] = diagonal;
  Real sum = 0;

  if (colour_at (coding, x, y) == colour)
    filter = own;
  else if (colour == 1)
    filter = green;
  else if (colour_at (coding, x + 1, y) == colour)
    filter = beside;
  else if (colour_at (coding, x, y + 1) == colour)
    filter = above;

  for (int j = -2; j <= 2; j++) {
    for (int i = -2; i <= 2; i++) {
      if (filter[abs (j)][abs (i)] != 0)
        sum += filter[abs (j)][abs (i)] * read_balanced (convert, x + i, y + j);
    }
  }
  return keep_within (sum / 8, ref_all_ones (convert->in->type));
}

static Real
read_sample (const RefConvert *convert, int source, int x, int y)
{
  if (is_demosaiced (convert))
    return demosaic (convert, source, x, y);
  if (convert->in->is_bayer)
    return read_balanced (convert, x, y);

  const RefPlane *plane = &convert->in->planes[source];
  return ref_to_real (convert->in->type, plane->samples[y * plane->width + x]);
}

static Real
find_border (const RefConvert *convert, int plane, int x, int y)
{
  const RefFrame *out = convert->out;
  bool has_video =
      !convert->in_coding.is_tensor || !convert->out_coding.is_tensor;
  Levels to =
      has_video ? find_levels (convert, true) : levels_of (8, true, false);
  int c = out->planes[plane].component;
  Real colour[4];

  for (int i = 0; i < 4; i++)
    colour[i] = (convert->settings.border >> (48 - 8 * i) % 32 & 255) / 255.0L;
  if (out->is_bayer)
    return colour[colour_at (&convert->out_coding, x, y)] * to.range[0];

  encode (convert, colour);
  c = c < 4 ? c : 0;

  Real value = to.zero[c] + colour[c] * to.range[c];
  return convert->out_coding.is_tensor && !is_balanced (convert)
      ? adjust (&convert->settings, out, c, value)
      : value;
}

long double
ref_convert (
    const RefConvert *convert, int plane, int x, int y, long double *slack)
{
  const RefConvertSettings *settings = &convert->settings;
  const RefFrame *in = convert->in, *out = convert->out;
  bool from_tensor = convert->in_coding.is_tensor;
  Real share = 0;

  *slack = 0;
  if (ref_is_border (convert, plane, x, y))
    return find_border (convert, plane, x, y);
  if (from_tensor && convert->out_coding.is_tensor) {
    return adjust (settings, out, out->planes[plane].component,
        ref_resample (convert, read_sample, plane, plane, x, y, &share));
  }

  Levels from = find_levels (convert, false), to = find_levels (convert, true);
  bool adjusts_first =
      !in->is_bayer && (from_tensor || (out->is_yuv && !in->is_yuv));
  Real colour[4] = { 0, 0, 0, 1 }, top = to.range[3], gain = 1;

  for (int c = 0; c < (is_demosaiced (convert) ? 3 : in->n_components); c++) {
    Real value = ref_resample (convert, read_sample, c, plane, x, y, &share);

    if (from_tensor)
      value = keep_within (adjust (settings, in, c, value), top);
    colour[c] = (value - from.zero[c]) / from.range[c];
    if (adjusts_first && !from_tensor && settings->count > 0)
      colour[c] =
          keep_within (adjust (settings, in, c, colour[c] * top), top) / top;
  }
  if (!is_demosaiced (convert))
    decode (convert, colour);
  if (!out->is_bayer) {
    share += ref_convert_tone (&convert->in_coding, &convert->out_coding,
        out->n_components == 1 || (in->n_components == 1 && !in->is_bayer),
        colour);
  }

  /* A single gain and offset work on the red, green and blue of YUV. */
  bool keeps_hue = in->is_yuv && out->is_yuv && settings->count == 1;
  for (int c = 0; keeps_hue && c < 3; c++)
    colour[c] = adjust (settings, out, c, colour[c] * top) / top;
  encode (convert, colour);

  /* Bayer may pass through 16 bits, and then a filter with lobes. */
  if (is_demosaiced (convert) || is_balanced (convert))
    share += 0x1p-16L;
  for (int c = 0; c < settings->count; c++)
    gain = fmaxl (c ? gain : 0, fabsl (settings->gains[c]));
  *slack = share * top * (is_balanced (convert) ? 1 : gain);

  Real value = to.zero[plane] + colour[plane] * to.range[plane];
  if (in->is_yuv && !out->is_yuv)
    value = keep_within (value, top);
  return adjusts_first || keeps_hue || is_balanced (convert)
      ? value
      : adjust (settings, out, plane, value);
}
