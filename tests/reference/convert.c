/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "convert.h"

#include <math.h>

typedef long double Real;

/* The samples of a plane along one axis. */
typedef struct {
  int pixels;
  int span;
  bool is_cosited;
} Line;

/* A stretch of a field of the input, where its sample i covers i +- 1/2. */
typedef struct {
  Real from;
  Real to;
  int field;
  int n_fields;
} Stretch;

static Line
line_of (const RefFrame *frame, const RefCoding *coding, int plane, int axis)
{
  bool is_chroma = frame->is_yuv && (plane == 1 || plane == 2);

  return (Line){ axis ? frame->planes[0].height : frame->planes[0].width,
    is_chroma ? coding->chroma_span[axis] : 1, coding->is_cosited[axis] };
}

static Real
centre_of (Line line, int sample)
{
  return sample * line.span + (line.is_cosited ? 0.5L : line.span / 2.0L);
}

static Stretch
find_stretch (char method, Line in, Line out, int sample, int n_fields)
{
  Real scale = (Real) in.pixels / out.pixels;
  Real coarser = (Real) out.span / in.span, width = 1;
  int field = sample % n_fields;
  Real centre =
      ((centre_of (out, sample) * scale - centre_of (in, 0)) / in.span -
          field) /
      n_fields;

  if (method == 'n') {
    int pixel = sample / n_fields * out.span;

    centre = floorl ((pixel + 0.5L) * in.pixels / out.pixels / in.span);
  } else if (method == 'a') {
    width = fmaxl (scale * coarser, fminl (scale, 1));
  } else if (coarser > 1) {
    width = fmaxl (coarser * fminl (scale, 1), 1);
  }
  return (Stretch){ centre - width / 2, centre + width / 2, field, n_fields };
}

static Real
share_of (Stretch stretch, int i)
{
  Real overlap = fminl (stretch.to, i + 0.5L) - fmaxl (stretch.from, i - 0.5L);

  return overlap > 1e-9L ? overlap / (stretch.to - stretch.from) : 0;
}

static int
index_of (Stretch stretch, int i, int count)
{
  int index = (i < 0 ? 0 : i) * stretch.n_fields + stretch.field;

  while (index >= count)
    index -= stretch.n_fields;
  return index < 0 ? 0 : index;
}

/* The input's plane @source at a sample of the output's plane @target. */
static Real
resample (const RefConvert *convert, int source, int target, int x, int y)
{
  const RefPlane *plane = &convert->in->planes[source];
  Stretch stretches[2];
  Real sum = 0;

  for (int axis = 0; axis < 2; axis++) {
    stretches[axis] = find_stretch (convert->settings.method,
        line_of (convert->in, &convert->in_coding, source, axis),
        line_of (convert->out, &convert->out_coding, target, axis),
        axis ? y : x, axis && convert->in->is_interlaced ? 2 : 1);
  }

  Stretch across = stretches[0], down = stretches[1];
  for (int j = (int) floorl (down.from); j <= down.to + 1; j++) {
    for (int i = (int) floorl (across.from); i <= across.to + 1; i++) {
      Real share = share_of (across, i) * share_of (down, j);
      int index = index_of (down, j, plane->height) * plane->width +
          index_of (across, i, plane->width);

      if (share > 0)
        sum += share * ref_to_real (convert->in->type, plane->samples[index]);
    }
  }
  return sum;
}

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

long double
ref_convert (const RefConvert *convert, int plane, int x, int y)
{
  const RefConvertSettings *settings = &convert->settings;
  const RefFrame *in = convert->in, *out = convert->out;
  bool from_tensor = convert->in_coding.is_tensor;

  if (from_tensor && convert->out_coding.is_tensor) {
    return adjust (settings, out, out->planes[plane].component,
        resample (convert, plane, plane, x, y));
  }

  Levels from = find_levels (convert, false), to = find_levels (convert, true);
  bool adjusts_first = from_tensor || (out->is_yuv && !in->is_yuv);
  Real colour[4] = { 0, 0, 0, 1 }, top = to.range[3];

  for (int c = 0; c < in->n_components; c++) {
    Real value = resample (convert, c, plane, x, y);

    if (from_tensor)
      value = keep_within (adjust (settings, in, c, value), top);
    colour[c] = (value - from.zero[c]) / from.range[c];
    if (adjusts_first && !from_tensor && settings->count > 0)
      colour[c] =
          keep_within (adjust (settings, in, c, colour[c] * top), top) / top;
  }
  decode (convert, colour);
  encode (convert, colour);

  Real value = to.zero[plane] + colour[plane] * to.range[plane];
  if (in->is_yuv && !out->is_yuv)
    value = keep_within (value, top);
  return adjusts_first ? value : adjust (settings, out, plane, value);
}
