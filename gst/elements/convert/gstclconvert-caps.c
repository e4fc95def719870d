/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclconvert-caps.h"

#include <math.h>
#include <string.h>

/* The price of each way in which an output can differ from the input. Any loss
 * costs more than all changes that lose nothing. */
enum {
  OTHER_FORMAT = 1,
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

static gboolean
is_tensor (const GstStructure *fields)
{
  return g_str_has_prefix (gst_structure_get_name (fields), "other/tensor");
}

static void
copy_field (GstStructure *to, const GstStructure *from, const gchar *name)
{
  if (gst_structure_has_field (from, name))
    gst_structure_set_value (to, name, gst_structure_get_value (from, name));
}

/* All of @kind that @fields can be converted to or from. */
static GstCaps *
open_up (const GstStructure *fields, GstCLKind kind, GstPadDirection direction)
{
  GstCaps *caps = gst_cl_caps_new (kind);
  GstStructure *any = gst_caps_get_structure (caps, 0);

  if (kind == GST_CL_VIDEO && gst_structure_has_name (fields, "video/x-raw")) {
    GstStructure *kept = gst_structure_copy (fields);

    gst_structure_remove_fields (
        kept, "colorimetry", "chroma-site", "pixel-aspect-ratio", NULL);
    copy_field (kept, any, "format");
    copy_field (kept, any, "width");
    copy_field (kept, any, "height");
    gst_caps_unref (caps);
    return gst_caps_new_full (kept, NULL);
  }

  if (gst_structure_has_field (fields, "framerate")) {
    gst_caps_set_value (
        caps, "framerate", gst_structure_get_value (fields, "framerate"));
  }
  if (kind == GST_CL_VIDEO && direction == GST_PAD_SINK)
    gst_structure_set (
        any, "interlace-mode", G_TYPE_STRING, "progressive", NULL);
  return caps;
}

/* Upstream takes the first that suits it, so the least work comes first: no
 * change, then the same size, then anything. */
GstCaps *
gst_cl_convert_transform_formats (
    GstCLFilter *filter, GstPadDirection direction, GstCaps *caps)
{
  GstCaps *result = gst_caps_new_empty ();
  GstCaps *others = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);

    if (!is_tensor (fields) || direction == GST_PAD_SRC)
      result = gst_caps_merge_structure (result, gst_structure_copy (fields));
    if (gst_structure_has_name (fields, "video/x-raw") &&
        direction == GST_PAD_SRC) {
      GstCaps *same_size = open_up (fields, GST_CL_VIDEO, direction);

      copy_field (gst_caps_get_structure (same_size, 0), fields, "width");
      copy_field (gst_caps_get_structure (same_size, 0), fields, "height");
      others = gst_caps_merge (others, same_size);
    }
  }
  for (GstCLKind kind = GST_CL_VIDEO; kind <= GST_CL_TENSOR; kind <<= 1) {
    for (guint i = 0; i < gst_caps_get_size (caps); i++) {
      others = gst_caps_merge (
          others, open_up (gst_caps_get_structure (caps, i), kind, direction));
    }
  }
  gst_caps_append (result, others);
  return result;
}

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
  if (in->is_yuv != out->is_yuv ||
      (in->n_components == 1 && out->n_components > 1))
    price += OTHER_COLOUR_SPACE;
  if (out->n_components > in->n_components)
    price += MORE_SAMPLES;
  if (in->n_components == 4 && out->n_components < 4)
    price += NO_ALPHA;
  if (in->n_components > 1 && out->n_components == 1)
    price += NO_COLOUR;

  for (guint across = 0; in->n_components > 1 && across < 2; across++) {
    gint halvings = (gint) chroma_halvings (out, across) -
        (gint) chroma_halvings (in, across);

    price += halvings > 0 ? LESS_CHROMA * halvings : MORE_SAMPLES * -halvings;
  }

  /* Colour sites cannot move. */
  if (out->kind == GST_CL_BAYER && !gst_cl_frame_info_has_same_sites (in, out))
    price += OTHER_KIND;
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

/* Keeps the picture's shape on the screen, by its size where that is free and
 * else by the shape of its pixels. Returns whether the size stays. */
static gboolean
choose_size (const GstCLFrameInfo *in, GstStructure *fields)
{
  const gchar *ratio = "pixel-aspect-ratio";
  gboolean has_ratio = gst_structure_has_field (fields, ratio);
  gint in_n = MAX (in->video.par_n, 1), in_d = MAX (in->video.par_d, 1);
  gint n = in_n, d = in_d, width, height;
  g_autoptr (GstStructure) trial = gst_structure_copy (fields);

  if (has_ratio) {
    gst_structure_fixate_field_nearest_fraction (trial, ratio, n, d);
    gst_structure_get_fraction (trial, ratio, &n, &d);
  }

  gdouble aspect =
      (gdouble) in->width / in->height * in_n / in_d * d / MAX (n, 1);
  if (!gst_structure_get_int (trial, "width", &width))
    width = fixate_near (
        trial, "width", aspect * fixate_near (trial, "height", in->height));
  gboolean width_fits = gst_structure_get_int (trial, "height", &height) &&
      width == (gint) nearbyint (aspect * height);
  height = fixate_near (fields, "height", width_fits ? height : width / aspect);
  width = fixate_near (fields, "width", width);

  gint scale_n, scale_d;
  if (!gst_util_fraction_multiply ((gint) in->width, (gint) in->height, height,
          width, &scale_n, &scale_d) ||
      !gst_util_fraction_multiply (in_n, in_d, scale_n, scale_d, &n, &d)) {
    n = in_n;
    d = in_d;
  }
  if (has_ratio)
    gst_structure_fixate_field_nearest_fraction (fields, ratio, n, d);
  else if (n != d && gst_structure_has_name (fields, "video/x-raw"))
    gst_structure_set (fields, ratio, GST_TYPE_FRACTION, n, d, NULL);
  return width == (gint) in->width && height == (gint) in->height;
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

/* Defaults change with the height, and a conversion leaves the primaries and
 * the transfer function as they are; so the caps must go on naming them. */
static void
choose_colorimetry (const GstCLFrameInfo *in, GstStructure *fields)
{
  g_autoptr (GstCaps) bare =
      gst_caps_new_full (gst_structure_copy (fields), NULL);
  GstCLFrameInfo out;

  gst_structure_remove_fields (
      gst_caps_get_structure (bare, 0), "colorimetry", "chroma-site", NULL);
  bare = gst_caps_fixate (bare);
  if (in->kind != GST_CL_VIDEO ||
      !gst_cl_frame_info_from_caps (&out, bare, NULL) ||
      out.kind != GST_CL_VIDEO)
    return;

  const GstVideoColorimetry *given = &in->video.colorimetry;
  GstVideoColorimetry wanted = out.video.colorimetry;
  gboolean has_colour = in->n_components > 1;
  if (in->is_yuv == out.is_yuv && has_colour == (out.n_components > 1)) {
    wanted = *given;
  } else if (has_colour && out.n_components > 1) {
    wanted.primaries = given->primaries;
    wanted.transfer = given->transfer;
  }
  prefer_string (fields, "colorimetry",
      gst_video_colorimetry_to_string (&wanted),
      memcmp (&wanted, &out.video.colorimetry, sizeof wanted) == 0);

  if (chroma_halvings (in, TRUE) > 0 && chroma_halvings (&out, TRUE) > 0) {
    GstVideoChromaSite site = in->video.chroma_site
        ? in->video.chroma_site
        : GST_VIDEO_CHROMA_SITE_JPEG;

    prefer_string (fields, "chroma-site",
        gst_video_chroma_site_to_string (site),
        in->video.chroma_site == out.video.chroma_site);
  }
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
fixate_one (const GstCLFrameInfo *in, const GstStructure *allowed, guint *price)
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
  if (!choose_size (in, fields))
    *price += OTHER_SIZE;
  choose_colorimetry (in, fields);
  return gst_caps_fixate (gst_caps_new_full (fields, NULL));
}

GstCaps *
gst_cl_convert_fixate_format (
    GstCLFilter *filter, const GstCLFrameInfo *in, GstCaps *candidates)
{
  g_autoptr (GstCaps) allowed = candidates;
  g_autoptr (GstCaps) best = gst_caps_new_empty ();
  guint least = G_MAXUINT;

  for (guint i = 0; least > 0 && i < gst_caps_get_size (allowed); i++) {
    guint price;
    g_autoptr (GstCaps) caps =
        fixate_one (in, gst_caps_get_structure (allowed, i), &price);

    if (price < least) {
      least = price;
      gst_caps_replace (&best, caps);
    }
  }
  return g_steal_pointer (&best);
}
