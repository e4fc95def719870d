/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The output that clconvert chooses where downstream leaves a choice. */
#include "gstclconvert-caps.h"

#include <math.h>
#include <string.h>

/* The price of each way in which an output can differ from the input. Any loss
 * costs more than all changes that lose nothing. */
enum {
  OTHER_FORMAT = 1,
  OTHER_COLORIMETRY = 1, /* than the one that would be chosen */
  OTHER_PACKING = 1, /* for each of its traits */
  MORE_SAMPLES = 6,
  MORE_DEPTH = 2, /* for each bit */
  OTHER_COLOUR_SPACE = 64,
  LESS_DEPTH = 128, /* and as much again for each bit */
  LESS_CHROMA = 2048, /* for each halving */
  NO_ALPHA = 16384,
  NO_COLOUR = 32768,
  OTHER_SIZE = 65536,
  OTHER_KIND = 131072,
};

static guint
chroma_halvings (const GstCLFrameInfo *info, gboolean across)
{
  if (!info->is_yuv)
    return 0;
  return across ? info->components[1].w_sub : info->components[1].h_sub;
}

static guint
price_format (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  /* A tensor keeps its numbers, and only uint16 suggests that they pass 255. */
  gint depth = (gint) (in->kind == GST_CL_TENSOR
          ? (in->sample.type == GST_CL_UINT16 ? 16 : 8)
          : in->sample.depth);
  /* Bayer has three colours, which an output with one component would lose. */
  guint n_components = in->kind == GST_CL_BAYER && out->kind != GST_CL_BAYER
      ? 3
      : in->n_components;
  gint more_bits = (gint) out->sample.depth - depth;
  guint price =
      more_bits < 0 ? LESS_DEPTH * (1 - more_bits) : MORE_DEPTH * more_bits;

  if (!g_str_equal (in->format, out->format))
    price += OTHER_FORMAT;
  price += OTHER_PACKING *
      ((in->n_planes != out->n_planes) +
          (in->planes[0].period != out->planes[0].period) +
          (in->components[0].first != out->components[0].first) +
          (in->sample.swapped != out->sample.swapped));
  if (in->is_yuv != out->is_yuv || (n_components == 1 && out->n_components > 1))
    price += OTHER_COLOUR_SPACE;
  if (out->n_components > n_components)
    price += MORE_SAMPLES;
  if (n_components == 4 && out->n_components < 4)
    price += NO_ALPHA;
  if (n_components > 1 && out->n_components == 1)
    price += NO_COLOUR;

  for (guint across = 0; n_components > 1 && across < 2; across++) {
    gint halvings = (gint) chroma_halvings (out, across) -
        (gint) chroma_halvings (in, across);

    price += halvings > 0 ? LESS_CHROMA * halvings : MORE_SAMPLES * -halvings;
  }

  /* Colour sites cannot move. */
  if (out->kind == GST_CL_BAYER && !gst_cl_frame_info_has_same_sites (in, out))
    price += 2 * OTHER_KIND;
  return price;
}

/* Fixates the format of video or Bayer, and returns its price. */
static guint
choose_format (const GstCLFrameInfo *in, GstStructure *fields)
{
  const GValue *formats = gst_structure_get_value (fields, "format");
  gboolean is_list = GST_VALUE_HOLDS_LIST (formats);
  guint least = G_MAXINT;
  const gchar *best = NULL;

  for (guint i = 0; i < (is_list ? gst_value_list_get_size (formats) : 1);
       i++) {
    g_autoptr (GstCaps) probe =
        gst_caps_new_simple (gst_structure_get_name (fields), "width",
            G_TYPE_INT, 1, "height", G_TYPE_INT, 1, NULL);
    GstCLFrameInfo out;

    gst_caps_set_value (probe, "format",
        is_list ? gst_value_list_get_value (formats, i) : formats);
    if (gst_cl_frame_info_from_caps (&out, probe, NULL) &&
        price_format (in, &out) < least) {
      least = price_format (in, &out);
      best = out.format;
    }
  }
  if (best)
    gst_structure_set (fields, "format", G_TYPE_STRING, best, NULL);
  return least;
}

static gint
fixate_near (GstStructure *fields, const gchar *name, gdouble wanted)
{
  gint value = (gint) CLAMP (nearbyint (wanted), 1, G_MAXINT);

  gst_structure_fixate_field_nearest_int (fields, name, value);
  gst_structure_get_int (fields, name, &value);
  return value;
}

/* Describes @fields as they are when they name no colorimetry or siting. */
static gboolean
describe_bare (const GstStructure *fields, GstCLFrameInfo *out)
{
  g_autoptr (GstCaps) bare =
      gst_caps_new_full (gst_structure_copy (fields), NULL);

  gst_structure_remove_fields (
      gst_caps_get_structure (bare, 0), "colorimetry", "chroma-site", NULL);
  bare = gst_caps_fixate (bare);
  return gst_cl_frame_info_from_caps (out, bare, NULL);
}

/* Fixates a side that follows from the other to whole cells, as encoders need,
 * unless it is the input's @own. Returns whether downstream allows that. */
static gboolean
derive_side (GstStructure *fields, const gchar *name, gdouble exact, gint own,
    gint cell, gint *length)
{
  gdouble wanted =
      nearbyint (exact) == own ? own : cell * MAX (nearbyint (exact / cell), 1);

  g_autoptr (GstStructure) trial = gst_structure_copy (fields);
  gint allowed = fixate_near (trial, name, wanted);

  /* Where a range ends short of it, the last whole cell in the range will do.
   */
  *length = fixate_near (
      fields, name, allowed < wanted ? allowed - allowed % cell : wanted);
  return *length == wanted;
}

/* Keeps the picture's shape on the screen, by its size where that is free. Else
 * the shape of its pixels does, unless @fit asks for borders or a crop. Returns
 * whether the size stays. */
static gboolean
choose_size (const GstCLFrameInfo *in, GstCLFit fit, GstStructure *fields)
{
  gboolean has_ratio = gst_structure_has_field (fields, RATIO);
  gint in_n = MAX (in->video.par_n, 1), in_d = MAX (in->video.par_d, 1);
  gint in_width = (gint) in->width;
  /* Caps count the rows of both fields, also where a buffer holds one. */
  gint in_height =
      in->kind == GST_CL_VIDEO ? in->video.height : (gint) in->height;
  gint n = in_n, d = in_d, width, height, cell_width = 1, cell_height = 1;
  g_autoptr (GstStructure) trial = gst_structure_copy (fields);
  GstCLFrameInfo out;

  if (has_ratio) {
    gst_structure_fixate_field_nearest_fraction (trial, RATIO, n, d);
    gst_structure_get_fraction (trial, RATIO, &n, &d);
  }
  if (describe_bare (trial, &out))
    gst_cl_frame_info_get_cell (&out, &cell_width, &cell_height);

  gdouble aspect =
      (gdouble) in_width / in_height * in_n / in_d * d / MAX (n, 1);
  gboolean keeps_shape = FALSE;
  if (!gst_structure_get_int (trial, "width", &width)) {
    height = fixate_near (trial, "height", in_height);
    keeps_shape = derive_side (
        fields, "width", aspect * height, in_width, cell_width, &width);
  }
  if (keeps_shape) {
    fixate_near (fields, "height", height);
  } else {
    keeps_shape = derive_side (
        fields, "height", width / aspect, in_height, cell_height, &height);
    /* Only a side that was left open counts as derived. */
    keeps_shape &=
        gst_structure_get_field_type (trial, "height") != G_TYPE_INT ||
        gst_structure_get_field_type (trial, "width") != G_TYPE_INT;
  }

  gboolean stays = width == in_width && height == in_height;
  gint scale_n, scale_d;
  if (!keeps_shape && !stays &&
      (fit == GST_CL_FIT_BORDERS || fit == GST_CL_FIT_CROP)) {
    n = d = 1;
  } else if (!keeps_shape &&
      gst_util_fraction_multiply (
          in_width, in_height, height, width, &scale_n, &scale_d)) {
    gst_util_fraction_multiply (in_n, in_d, scale_n, scale_d, &n, &d);
  }
  if (has_ratio)
    gst_structure_fixate_field_nearest_fraction (fields, RATIO, n, d);
  else if (n != d && gst_structure_has_name (fields, "video/x-raw"))
    gst_structure_set (fields, RATIO, GST_TYPE_FRACTION, n, d, NULL);
  return stays;
}

/* Takes @wanted. A field that only says what the default does is left out. */
static void
prefer_string (
    GstStructure *fields, const gchar *name, gchar *wanted, gboolean is_default)
{
  if (wanted && gst_structure_has_field (fields, name))
    gst_structure_fixate_field_string (fields, name, wanted);
  else if (wanted && !is_default)
    gst_structure_set (fields, name, G_TYPE_STRING, wanted, NULL);
  g_free (wanted);
}

static gboolean
is_hdr (const GstVideoColorimetry *colorimetry)
{
  return colorimetry->transfer == GST_VIDEO_TRANSFER_SMPTE2084 ||
      colorimetry->transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67;
}

/* The input's colours stay where the output can hold them. But eight bits are
 * too few for HDR, and what takes 8-bit RGB seldom reads the caps. */
static GstVideoColorimetry
want_colorimetry (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  const GstVideoColorimetry *given = &in->video.colorimetry;
  GstVideoColorimetry wanted = out->video.colorimetry;
  gboolean has_colour = in->n_components > 1;

  if (out->sample.depth == 8 && !out->is_yuv && in->is_yuv)
    return wanted;
  if (out->sample.depth == 8 && in->sample.depth > 8 && is_hdr (given)) {
    if (out->is_yuv)
      gst_video_colorimetry_from_string (&wanted, GST_VIDEO_COLORIMETRY_BT709);
    return wanted;
  }

  if (in->is_yuv == out->is_yuv && has_colour == (out->n_components > 1))
    return *given;
  if (has_colour && out->n_components > 1) {
    wanted.primaries = given->primaries;
    wanted.transfer = given->transfer;
    if (out->is_yuv && given->primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020)
      wanted.matrix = GST_VIDEO_COLOR_MATRIX_BT2020;
  }
  return wanted;
}

/* Defaults change with the height, so the caps must go on naming what stays.
 * Returns whether downstream allows the choice. */
static gboolean
choose_colorimetry (const GstCLFrameInfo *in, GstStructure *fields)
{
  GstCLFrameInfo out;

  if (in->kind != GST_CL_VIDEO || !describe_bare (fields, &out) ||
      out.kind != GST_CL_VIDEO)
    return TRUE;

  GstVideoColorimetry wanted = want_colorimetry (in, &out);
  prefer_string (fields, "colorimetry",
      gst_video_colorimetry_to_string (&wanted),
      memcmp (&wanted, &out.video.colorimetry, sizeof wanted) == 0);

  GstVideoColorimetry chosen = { 0 };
  gst_video_colorimetry_from_string (
      &chosen, gst_structure_get_string (fields, "colorimetry"));
  if (is_hdr (&in->video.colorimetry) && !is_hdr (&chosen))
    gst_structure_remove_fields (fields, HDR_FIELDS, NULL);

  if (chroma_halvings (in, TRUE) > 0 && chroma_halvings (&out, TRUE) > 0) {
    GstVideoChromaSite site = in->video.chroma_site
        ? in->video.chroma_site
        : GST_VIDEO_CHROMA_SITE_JPEG;

    prefer_string (fields, "chroma-site",
        gst_video_chroma_site_to_string (site),
        in->video.chroma_site == out.video.chroma_site);
  }
  return !gst_structure_has_field (fields, "colorimetry") ||
      gst_video_colorimetry_is_equal (&chosen, &wanted);
}

static GstCaps *
fixate_tensor_as (
    const GstCLFrameInfo *in, const GstStructure *fields, GstCLLayout layout)
{
  const guint packed[] = { in->n_components, in->width, in->height, in->batch };
  const guint planar[] = { in->width, in->height, in->n_components, in->batch };
  GstCLFrameInfo wanted = { .sample = in->sample, .layout = layout };

  memcpy (wanted.dimensions, layout == GST_CL_NCHW ? planar : packed,
      sizeof wanted.dimensions);
  return gst_cl_caps_fixate_tensor (
      gst_caps_new_full (gst_structure_copy (fields), NULL), &wanted);
}

/* The layout stays, unless downstream names the other or gives dimensions that
 * make sense only under the default. */
static GstCaps *
fixate_tensor (const GstCLFrameInfo *in, const GstStructure *fields)
{
  g_autoptr (GstCaps) caps = fixate_tensor_as (in, fields, in->layout);
  GstCLFrameInfo out;

  if (!gst_cl_frame_info_from_caps (&out, caps, NULL))
    return g_steal_pointer (&caps);
  if (out.layout != in->layout)
    return fixate_tensor_as (in, fields, out.layout);
  if (out.n_components != in->n_components)
    return fixate_tensor_as (in, fields, GST_CL_NHWC);
  return g_steal_pointer (&caps);
}

static GstCaps *
fixate_one (const GstCLFrameInfo *in, GstCLFit fit, const GstStructure *allowed,
    guint *price)
{
  GstCLFrameInfo out;

  if (is_tensor (allowed)) {
    GstCaps *caps = fixate_tensor (in, allowed);

    *price = in->kind == GST_CL_TENSOR ? 0 : OTHER_KIND;
    if (!gst_cl_frame_info_from_caps (&out, caps, NULL) ||
        !gst_cl_frame_info_is_equal (in, &out))
      *price += OTHER_FORMAT;
    return caps;
  }

  GstStructure *fields = gst_structure_copy (allowed);
  GstCLKind kind = gst_structure_has_name (fields, "video/x-raw")
      ? GST_CL_VIDEO
      : GST_CL_BAYER;

  *price = choose_format (in, fields) + (kind == in->kind ? 0 : OTHER_KIND);
  if (!choose_size (in, fit, fields))
    *price += OTHER_SIZE;
  /* An encoder offers the input's colorimetry with each of its own formats. */
  if (!choose_colorimetry (in, fields))
    *price += OTHER_COLORIMETRY;
  if (kind == GST_CL_VIDEO && gst_cl_frame_info_may_have_fields (in) &&
      GST_VIDEO_INFO_FIELD_ORDER (&in->video) !=
          GST_VIDEO_FIELD_ORDER_UNKNOWN) {
    prefer_string (fields, "field-order",
        g_strdup (gst_video_field_order_to_string (
            GST_VIDEO_INFO_FIELD_ORDER (&in->video))),
        FALSE);
  }
  return gst_caps_fixate (gst_caps_new_full (fields, NULL));
}

GstCaps *
gst_cl_convert_fixate_format (
    const GstCLFrameInfo *in, GstCLFit fit, GstCaps *candidates)
{
  g_autoptr (GstCaps) allowed = candidates;
  g_autoptr (GstCaps) best = gst_caps_new_empty ();
  guint least = G_MAXUINT;

  for (guint i = 0; least > 0 && i < gst_caps_get_size (allowed); i++) {
    guint price;
    g_autoptr (GstCaps) caps =
        fixate_one (in, fit, gst_caps_get_structure (allowed, i), &price);

    if (price < least) {
      least = price;
      gst_caps_replace (&best, caps);
    }
  }
  return g_steal_pointer (&best);
}
