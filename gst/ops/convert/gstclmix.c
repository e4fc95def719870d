/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of a conversion: ranges, colour matrices and gains, composed
 * in double precision. */
#include "gstclconvert-private.h"

#include <math.h>

/* What is left of an exact result after a product of matrices. */
#define ROUNDING_NOISE 1e-10

enum {
  RED,
  GREEN,
  BLUE
};
enum {
  LUMA,
  CB,
  CR
};

/* How a stream's numbers stand for colours. */
typedef struct {
  gboolean is_yuv;
  gboolean is_grey;
  gboolean is_reversed;
  gboolean has_alpha;
  gdouble kr;
  gdouble kb;
  /* A number is its offset plus its scale times a value from 0 to 1, or for
   * chroma from -1/2 to 1/2. */
  gint offset[N_SLOTS];
  gint scale[N_SLOTS];
} Coding;

static GstCLAffine
identity (void)
{
  GstCLAffine affine = { 0 };

  for (guint c = 0; c < N_SLOTS; c++)
    affine.matrix[c][c] = 1;
  return affine;
}

/* Rounds to a whole number what differs from one only by noise. */
static gdouble
tidy (gdouble value, gdouble magnitude)
{
  gdouble whole = nearbyint (value);

  return fabs (value - whole) <= ROUNDING_NOISE * magnitude ? whole : value;
}

static GstCLAffine
compose (GstCLAffine first, GstCLAffine second)
{
  GstCLAffine both;

  for (guint row = 0; row < N_SLOTS; row++) {
    for (guint column = 0; column <= N_SLOTS; column++) {
      gboolean is_bias = column == N_SLOTS;
      gdouble sum = is_bias ? second.bias[row] : 0, magnitude = 0;

      for (guint i = 0; i < N_SLOTS; i++) {
        gdouble term = second.matrix[row][i] *
            (is_bias ? first.bias[i] : first.matrix[i][column]);

        sum += term;
        magnitude += fabs (term);
      }
      *(is_bias ? &both.bias[row] : &both.matrix[row][column]) =
          tidy (sum, MIN (magnitude, 1e5));
    }
  }
  return both;
}

static void
find_range (Coding *coding, GstVideoColorRange range, guint depth)
{
  GstVideoFormatInfo format = *gst_video_format_get_info (
      coding->is_yuv ? GST_VIDEO_FORMAT_AYUV : GST_VIDEO_FORMAT_ARGB);

  for (guint c = 0; c < N_SLOTS; c++)
    format.depth[c] = depth;
  gst_video_color_range_offsets (range, &format, coding->offset, coding->scale);
}

/* A tensor has the numbers of the @video that it is converted to or from, and
 * those of eight bits if that is a tensor too. */
static Coding
find_coding (const GstCLFrameInfo *info, const GstCLFrameInfo *video,
    GstCLChannelOrder order)
{
  const GstVideoColorimetry *colorimetry = &video->video.colorimetry;
  gboolean is_tensor = info->kind == GST_CL_TENSOR;
  Coding coding = {
    .is_yuv = info->is_yuv,
    .is_grey = info->n_components == 1,
    .is_reversed = is_tensor && order == GST_CL_CHANNELS_BGR,
    .has_alpha = info->n_components > ALPHA,
  };

  if (!gst_video_color_matrix_get_Kr_Kb (
          colorimetry->matrix, &coding.kr, &coding.kb)) {
    gst_video_color_matrix_get_Kr_Kb (
        GST_VIDEO_COLOR_MATRIX_BT601, &coding.kr, &coding.kb);
  }
  gboolean has_video = video->kind != GST_CL_TENSOR;
  find_range (&coding,
      is_tensor && (video->is_yuv || !has_video) ? GST_VIDEO_COLOR_RANGE_0_255
                                                 : colorimetry->range,
      has_video ? video->sample.depth : 8);
  return coding;
}

static GstCLAffine
to_unit_range (const Coding *coding)
{
  GstCLAffine affine = { 0 };

  for (guint c = 0; c < N_SLOTS; c++) {
    affine.matrix[c][c] = 1.0 / coding->scale[c];
    affine.bias[c] = (gdouble) -coding->offset[c] / coding->scale[c];
  }
  return affine;
}

static GstCLAffine
from_unit_range (const Coding *coding)
{
  GstCLAffine affine = { 0 };

  for (guint c = 0; c < N_SLOTS; c++) {
    affine.matrix[c][c] = coding->scale[c];
    affine.bias[c] = coding->offset[c];
  }
  return affine;
}

static GstCLAffine
to_rgba (const Coding *coding)
{
  gdouble kr = coding->kr, kb = coding->kb, kg = 1 - kr - kb;
  GstCLAffine affine = { 0 };

  for (guint c = RED; c <= BLUE; c++) {
    guint own = coding->is_reversed ? BLUE - c : c;

    affine.matrix[c][coding->is_yuv || coding->is_grey ? LUMA : own] = 1;
  }
  if (coding->is_yuv) {
    affine.matrix[RED][CR] = 2 * (1 - kr);
    affine.matrix[BLUE][CB] = 2 * (1 - kb);
    affine.matrix[GREEN][CR] = -affine.matrix[RED][CR] * kr / kg;
    affine.matrix[GREEN][CB] = -affine.matrix[BLUE][CB] * kb / kg;
  }
  affine.matrix[ALPHA][ALPHA] = coding->has_alpha;
  affine.bias[ALPHA] = !coding->has_alpha;
  return affine;
}

/* Without alpha the fourth component is opaque, for the x of a format such as
 * xRGB. */
static GstCLAffine
from_rgba (const Coding *coding)
{
  const gdouble luma[] = { coding->kr, 1 - coding->kr - coding->kb,
    coding->kb };
  GstCLAffine affine = { 0 };

  for (guint c = RED; c <= BLUE; c++) {
    if (coding->is_yuv || coding->is_grey)
      affine.matrix[LUMA][c] = luma[c];
    else
      affine.matrix[coding->is_reversed ? BLUE - c : c][c] = 1;
    if (coding->is_yuv) {
      affine.matrix[CB][c] = ((c == BLUE) - luma[c]) / (2 * (1 - coding->kb));
      affine.matrix[CR][c] = ((c == RED) - luma[c]) / (2 * (1 - coding->kr));
    }
  }
  affine.matrix[ALPHA][ALPHA] = coding->has_alpha;
  affine.bias[ALPHA] = !coding->has_alpha;
  return affine;
}

/* Fills in the @values of @n_components. A single value stands for all but
 * video's alpha. */
static gboolean
spread_list (const gchar *name, const GstCLConvertList *list,
    const GstCLFrameInfo *info, guint n_components, gdouble *values,
    GError **error)
{
  guint n_colours = n_components - (info->alpha != GST_CL_NO_COMPONENT);

  if (list->count > 1 &&
      (list->count > N_SLOTS ||
          (list->count != n_components && list->count != n_colours))) {
    g_autofree gchar *frame = gst_cl_frame_info_to_string (info);

    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The list of %s has %u values, but %s has %u component(s). Give one "
        "value, or one for each of up to %d components.",
        name, list->count, frame, n_components, N_SLOTS);
  }
  for (guint c = 0;
       c < MIN (list->count == 1 ? n_colours : list->count, N_SLOTS); c++)
    values[c] = list->values[list->count == 1 ? 0 : c];
  return TRUE;
}

static gboolean
find_gains (GstCLAffine *affine, const GstCLConvertParams *params,
    const GstCLFrameInfo *info, guint n_components, GError **error)
{
  gdouble gains[N_SLOTS] = { 1, 1, 1, 1 };

  *affine = identity ();
  if (!spread_list (
          "gains", &params->gains, info, n_components, gains, error) ||
      !spread_list (
          "offsets", &params->offsets, info, n_components, affine->bias, error))
    return FALSE;
  for (guint c = 0; c < N_SLOTS; c++)
    affine->matrix[c][c] = gains[c];
  return TRUE;
}

/* Makes a single gain or offset do to YUV what it does to red, green and blue:
 * the gain leaves black and neutral in place, and the offset is luma's. */
static void
keep_hue (
    GstCLAffine *gains, const GstCLConvertParams *params, const Coding *coding)
{
  for (guint c = LUMA; c <= CR; c++) {
    if (params->offsets.count == 1) {
      gains->bias[c] *=
          c == LUMA ? (gdouble) coding->scale[c] / coding->scale[ALPHA] : 0;
    }
    if (params->gains.count == 1)
      gains->bias[c] += (1 - gains->matrix[c][c]) * coding->offset[c];
  }
}

/* Unlike compose(), this keeps every digit that the user gave. */
static void
apply_gains (GstCLAffine *affine, const GstCLAffine *gains)
{
  for (guint c = 0; c < N_SLOTS; c++) {
    for (guint term = 0; term < N_SLOTS; term++)
      affine->matrix[c][term] *= gains->matrix[c][c];
    affine->bias[c] = affine->bias[c] * gains->matrix[c][c] + gains->bias[c];
  }
}

static gboolean
is_identity (const GstCLAffine *diagonal)
{
  gboolean same = TRUE;

  for (guint c = 0; c < N_SLOTS; c++)
    same &= diagonal->matrix[c][c] == 1 && diagonal->bias[c] == 0;
  return same;
}

static void
find_terms (GstCLMix *mix, const GstCLAffine *plain, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out)
{
  guint inputs = mix->by_site ? 7 : (1u << MIN (in->n_components, N_SLOTS)) - 1;
  guint colours = (1 << ALPHA) - 1;

  mix->may_copy = in->sample.type == out->sample.type &&
      in->sample.depth == out->sample.depth &&
      in->sample.scale == out->sample.scale &&
      in->sample.zero_point == out->sample.zero_point && !mix->tone.stages;

  for (guint c = 0; c < MIN (out->n_components, N_SLOTS); c++) {
    for (guint term = 0; term < N_SLOTS; term++) {
      if (plain->matrix[c][term] == 0)
        continue;
      mix->may_copy &=
          !mix->terms[c] && plain->matrix[c][term] == 1 && plain->bias[c] == 0;
      mix->terms[c] |= 1 << term;
    }
    mix->reads[c] = inputs &
        (mix->tone.stages && mix->terms[c] & colours ? colours : mix->terms[c]);
  }
}

/* YUV can name colours that RGB cannot, and a float would keep them. */
static void
limit_to_gamut (GstCLMix *mix, const Coding *coding, const GstCLAffine *gains)
{
  mix->limits_output = TRUE;
  for (guint c = 0; c < N_SLOTS; c++) {
    gdouble black = gains->bias[c];
    gdouble white = black + gains->matrix[c][c] * coding->scale[ALPHA];

    mix->low[c] = MIN (black, white);
    mix->high[c] = MAX (black, white);
  }
}

/* Finds the numbers of @out for the colour @argb. */
static void
find_border (
    gdouble *border, const GstCLFrameInfo *out, Coding coding, guint32 argb)
{
  GstCLAffine colour = { .bias[ALPHA] = (argb >> 24) / 255.0 };

  for (guint c = RED; c <= BLUE; c++) {
    colour.bias[c] =
        gst_cl_tone_show_sdr (out, (argb >> 8 * (BLUE - c) & 255) / 255.0);
  }
  coding.is_grey &= out->kind != GST_CL_BAYER;
  colour = compose (
      compose (colour, from_rgba (&coding)), from_unit_range (&coding));
  for (guint c = 0; c < N_SLOTS; c++) {
    border[c] = colour.bias[out->kind == GST_CL_BAYER
            ? gst_cl_colour_of_site (out->format[c])
            : c];
  }
}

/* Fills in what lies between the gains. Returns that, for the input's numbers
 * as they are. */
static GstCLAffine
convert_colours (GstCLMix *mix, const Coding *from, const Coding *to,
    const GstCLAffine *gains, guint gains_depth)
{
  GstCLAffine encode = compose (from_rgba (to), from_unit_range (to));
  GstCLAffine colours = compose (to_rgba (from), encode);
  Coding rescaled = *from;

  if (mix->adjusts_input) {
    if (gains_depth > 0)
      find_range (&rescaled, GST_VIDEO_COLOR_RANGE_0_255, gains_depth);
    mix->first = compose (to_unit_range (from), from_unit_range (&rescaled));
    apply_gains (&mix->first, gains);
  }
  mix->first_limit = rescaled.scale[ALPHA];

  if (mix->tone.stages) {
    GstCLAffine alpha = identity ();

    mix->to_signal = compose (to_unit_range (&rescaled), to_rgba (from));
    alpha.matrix[ALPHA][ALPHA] = mix->to_signal.matrix[ALPHA][ALPHA];
    alpha.bias[ALPHA] = mix->to_signal.bias[ALPHA];
    mix->affine = compose (alpha, encode);
    return mix->affine;
  }
  mix->affine = compose (to_unit_range (&rescaled), colours);
  return compose (to_unit_range (from), colours);
}

gboolean
gst_cl_mix_init (GstCLMix *mix, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, const GstCLConvertParams *params, GError **error)
{
  gboolean from_tensor = in->kind == GST_CL_TENSOR;
  gboolean to_tensor = out->kind == GST_CL_TENSOR;
  gboolean demosaics = in->kind == GST_CL_BAYER && out->n_components > 1;
  gboolean has_lists = MAX (params->gains.count, params->offsets.count) > 1;
  GstCLChannelOrder order = params->channel_order;
  GstCLAffine gains, plain = identity ();

  /* A gain means most to red, green and blue, on whichever side they are. */
  *mix = (GstCLMix){ .affine = plain,
    .by_site = demosaics || (in->kind == GST_CL_BAYER && has_lists) };
  if (mix->by_site)
    mix->gains_first = !(demosaics && to_tensor);
  else
    mix->gains_first = from_tensor ? !to_tensor : !in->is_yuv && out->is_yuv;

  const GstCLFrameInfo *owner = mix->gains_first ? in : out;
  if (!find_gains (&gains, params, owner,
          owner->kind == GST_CL_BAYER && mix->by_site ? 3 : owner->n_components,
          error) ||
      !gst_cl_tone_init (&mix->tone, in, out, error))
    return FALSE;
  mix->is_plain = is_identity (&gains);
  mix->adjusts_input = mix->gains_first && (from_tensor || !mix->is_plain);
  for (guint c = 0; c < N_SLOTS; c++) {
    mix->low[c] = -INFINITY;
    mix->high[c] = INFINITY;
  }

  Coding to = find_coding (out, to_tensor ? in : out, order);
  if (!from_tensor || !to_tensor) {
    Coding from = find_coding (in, from_tensor ? out : in, order);

    from.is_grey &= !demosaics;
    /* Grey is the luma that YUV already has. */
    if (from.is_yuv && to.is_grey) {
      to.kr = from.kr;
      to.kb = from.kb;
    }
    if (owner->is_yuv)
      keep_hue (&gains, params, &to);
    plain = convert_colours (mix, &from, &to, &gains,
        from_tensor || to_tensor ? 0 : out->sample.depth);
    if (from.is_yuv && !to.is_yuv)
      limit_to_gamut (mix, &to, &gains);
  }

  find_border (mix->border, out, to, params->border_color);
  if (!mix->gains_first) {
    apply_gains (&mix->affine, &gains);
    for (guint c = 0; to_tensor && c < N_SLOTS; c++)
      mix->border[c] = mix->border[c] * gains.matrix[c][c] + gains.bias[c];
  }
  find_terms (mix, &plain, in, out);
  return TRUE;
}

gboolean
gst_cl_mix_is_diagonal (const GstCLMix *mix)
{
  gboolean diagonal = !mix->gains_first && !mix->by_site && !mix->tone.stages;

  for (guint c = 0; c < N_SLOTS; c++)
    diagonal &= (mix->terms[c] & ~(1u << c)) == 0;
  return diagonal;
}
