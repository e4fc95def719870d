/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame descriptions for raw video and Bayer. */
#include "gstclframeinfo-private.h"

#include <gst/cl/gstclerror.h>

#include <string.h>

/* Where GStreamer's table disagrees with its own unpack functions. */
static const struct {
  const gchar *prefix;
  guint offsets[GST_CL_MAX_COMPONENTS];
  gboolean high_bits;
  gboolean little_endian;
} corrections[] = {
  { "P01", { 0, 0, 2 }, .high_bits = TRUE },
  { "VYUY", { 1, 2, 0 } },
  { "Y210", { 0, 2, 6 }, .high_bits = TRUE, .little_endian = TRUE },
  { "Y21", { 0, 2, 6 }, .high_bits = TRUE },
  { "Y412", { 2, 0, 4, 6 }, .high_bits = TRUE },
  { "Y416", { 2, 0, 4, 6 }, .high_bits = TRUE },
  { "v216", { 2, 0, 4 }, .little_endian = TRUE },
};

static GstVideoFormatInfo
corrected (const GstVideoFormatInfo *original)
{
  GstVideoFormatInfo format = *original;

  for (guint i = 0; i < G_N_ELEMENTS (corrections); i++) {
    if (!g_str_has_prefix (format.name, corrections[i].prefix))
      continue;
    for (guint c = 0; c < format.n_components; c++) {
      format.poffset[c] = corrections[i].offsets[c];
      if (corrections[i].high_bits)
        format.shift[c] = 16 - format.depth[c];
    }
    if (corrections[i].little_endian)
      format.flags |= GST_VIDEO_FORMAT_FLAG_LE;
    break;
  }
  return format;
}

static gboolean
describe_sample (GstCLSample *sample, const GstVideoFormatInfo *format)
{
  /* Any other flag may give the bits another meaning, as that of GStreamer
   * 1.30's half floats does. */
  const guint known = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB |
      GST_VIDEO_FORMAT_FLAG_GRAY | GST_VIDEO_FORMAT_FLAG_ALPHA |
      GST_VIDEO_FORMAT_FLAG_LE | GST_VIDEO_FORMAT_FLAG_UNPACK;
  guint depth = format->depth[0];

  if ((format->flags & ~known) || format->n_components == 0 || depth < 8 ||
      depth + format->shift[0] > 16)
    return FALSE;
  for (guint c = 1; c < format->n_components; c++) {
    if (format->depth[c] != depth || format->shift[c] != format->shift[0])
      return FALSE;
  }

  gst_cl_sample_init (sample, depth == 8 ? GST_CL_UINT8 : GST_CL_UINT16);
  sample->depth = depth;
  sample->shift = format->shift[0];
  sample->swapped = depth > 8 &&
      GST_VIDEO_FORMAT_INFO_IS_LE (format) != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
  return TRUE;
}

/* Fills in all that does not depend on the frame's size. Fails for a format
 * whose samples do not each have a byte or a word of their own. */
static gboolean
describe_format (GstCLFrameInfo *info, const GstVideoFormatInfo *original)
{
  GstVideoFormatInfo format = corrected (original);

  if (!describe_sample (&info->sample, &format))
    return FALSE;

  info->format = format.name;
  info->n_components = format.n_components;
  info->n_planes = format.n_planes;
  info->alpha = format.n_components == 4 ? 3 : GST_CL_NO_COMPONENT;
  info->is_yuv = GST_VIDEO_FORMAT_INFO_IS_YUV (&format);

  for (guint c = 0; c < format.n_components; c++) {
    GstCLPlaneInfo *plane = &info->planes[format.plane[c]];

    info->components[c] = (GstCLComponentInfo){
      .plane = format.plane[c],
      .first = format.poffset[c] / info->sample.size,
      .step = format.pixel_stride[c] / info->sample.size,
      .w_sub = format.w_sub[c],
      .h_sub = format.h_sub[c],
    };
    plane->period = MAX (plane->period, info->components[c].step);
    for (guint slot = 0; slot < GST_CL_MAX_COMPONENTS; slot++)
      plane->slots[slot] = GST_CL_NO_COMPONENT;
  }

  for (guint c = 0; c < format.n_components; c++) {
    const GstCLComponentInfo *component = &info->components[c];
    GstCLPlaneInfo *plane = &info->planes[component->plane];

    if (component->step == 0 || plane->period > GST_CL_MAX_COMPONENTS)
      return FALSE;
    for (guint slot = component->first; slot < plane->period;
         slot += component->step) {
      if (plane->slots[slot] != GST_CL_NO_COMPONENT)
        return FALSE;
      plane->slots[slot] = (gint) c;
    }
  }
  return TRUE;
}

/* Completes @info from its GstVideoInfo. */
static gboolean
describe_size (GstCLFrameInfo *info, GError **error)
{
  const GstVideoInfo *video = &info->video;

  if (video->width < 1 || video->height < 1 ||
      video->interlace_mode == GST_VIDEO_INTERLACE_MODE_FIELDS) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Video of %dx%d with interlace-mode=%s is not supported. It needs a "
        "size of at least 1x1, and whole frames or single fields.",
        video->width, video->height,
        gst_video_interlace_mode_to_string (video->interlace_mode));
  }

  info->width = video->width;
  info->height = GST_VIDEO_INFO_FIELD_HEIGHT (video);
  info->batch = 1;
  info->size = video->size;

  for (guint c = 0; c < info->n_components; c++) {
    GstCLComponentInfo *component = &info->components[c];
    GstCLPlaneInfo *plane = &info->planes[component->plane];

    component->width = GST_VIDEO_SUB_SCALE (component->w_sub, info->width);
    component->height = GST_VIDEO_SUB_SCALE (component->h_sub, info->height);
    plane->row_samples =
        MAX (plane->row_samples, component->width * component->step);
    plane->height = component->height;
    plane->layers = 1;
    plane->offset = video->offset[component->plane];
    plane->stride = video->stride[component->plane];
  }
  return gst_cl_check_frame_size (info, (gdouble) video->size, error);
}

/* GStreamer refuses the largest frames without saying why. */
static gboolean
fail_to_parse (const GstStructure *fields, GError **error)
{
  g_autofree gchar *text = gst_structure_to_string (fields);

  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The caps %s lack a supported format, a width or a height, or the frame "
      "is too large (the limit is %d bytes).",
      text, GST_CL_MAX_FRAME_SIZE);
}

gboolean
gst_cl_video_parse (GstCLFrameInfo *info, const GstCaps *caps, GError **error)
{
  info->kind = GST_CL_VIDEO;
  if (!gst_video_info_from_caps (&info->video, caps) ||
      !describe_format (info, info->video.finfo))
    return fail_to_parse (gst_caps_get_structure (caps, 0), error);
  return describe_size (info, error);
}

gboolean
gst_cl_frame_info_set_video (GstCLFrameInfo *info, GstVideoFormat format,
    guint width, guint height, GError **error)
{
  const guint families = GST_VIDEO_FORMAT_FLAG_YUV | GST_VIDEO_FORMAT_FLAG_RGB |
      GST_VIDEO_FORMAT_FLAG_GRAY;
  const GstVideoInfo *old = &info->video;
  GstCLFrameInfo new = { GST_CL_VIDEO };
  guint64 rows = height;

  /* Caps count the rows of both fields, which may be an odd number. */
  if (old->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    rows = height == info->height ? (guint) old->height : 2 * rows;

  if (width > G_MAXINT || rows > G_MAXINT ||
      !gst_video_info_set_interlaced_format (
          &new.video, format, old->interlace_mode, width, rows) ||
      !describe_format (&new, new.video.finfo)) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Video of %s %ux%u has a format that is not supported, or is too large "
        "(the limit is %d bytes).",
        gst_video_format_to_string (format), width, height,
        GST_CL_MAX_FRAME_SIZE);
  }
  if (info->kind == GST_CL_VIDEO) {
    new.video.flags = old->flags;
    new.video.par_n = old->par_n;
    new.video.par_d = old->par_d;
    new.video.fps_n = old->fps_n;
    new.video.fps_d = old->fps_d;
    new.video.ABI = old->ABI;
    if (((old->finfo->flags ^ new.video.finfo->flags) & families) == 0) {
      new.video.colorimetry = old->colorimetry;
      new.video.chroma_site = old->chroma_site;
    }
  }
  if (!describe_size (&new, error))
    return FALSE;
  *info = new;
  return TRUE;
}

static GstStructure *
any_size (const gchar *media_type)
{
  return gst_structure_new (media_type, "width", GST_TYPE_INT_RANGE, 1,
      G_MAXINT, "height", GST_TYPE_INT_RANGE, 1, G_MAXINT, "framerate",
      GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL);
}

GstStructure *
gst_cl_video_template (void)
{
  GstStructure *fields = any_size ("video/x-raw");
  GValue names = G_VALUE_INIT;
  guint n_formats;
  const GstVideoFormat *formats = gst_video_formats_raw (&n_formats);

  g_value_init (&names, GST_TYPE_LIST);
  for (guint i = 0; i < n_formats; i++) {
    GstCLFrameInfo info = { 0 };

    if (describe_format (&info, gst_video_format_get_info (formats[i])))
      gst_cl_value_list_add_string (&names, info.format);
  }
  gst_structure_take_value (fields, "format", &names);
  return fields;
}

static const gchar *const bayer_sites[] = { "bggr", "gbrg", "grbg", "rggb" };
static const gchar *const bayer_depths[] = { "", "10le", "10be", "12le", "12be",
  "14le", "14be", "16le", "16be" };

GstStructure *
gst_cl_bayer_template (void)
{
  GstStructure *fields = any_size ("video/x-bayer");
  GValue names = G_VALUE_INIT;

  g_value_init (&names, GST_TYPE_LIST);
  for (guint d = 0; d < G_N_ELEMENTS (bayer_depths); d++) {
    for (guint s = 0; s < G_N_ELEMENTS (bayer_sites); s++) {
      g_autofree gchar *name =
          g_strconcat (bayer_sites[s], bayer_depths[d], NULL);

      gst_cl_value_list_add_string (&names, name);
    }
  }
  gst_structure_take_value (fields, "format", &names);
  return fields;
}

gboolean
gst_cl_bayer_parse (
    GstCLFrameInfo *info, const GstStructure *fields, GError **error)
{
  g_autoptr (GstStructure) known = gst_cl_bayer_template ();
  const gchar *name = gst_structure_get_string (fields, "format");
  gint width, height;

  info->kind = GST_CL_BAYER;
  if (!name || !gst_structure_can_intersect (fields, known) ||
      !gst_structure_get_int (fields, "width", &width) ||
      !gst_structure_get_int (fields, "height", &height))
    return fail_to_parse (fields, error);

  guint depth = MAX (g_ascii_strtoull (name + strlen ("bggr"), NULL, 10), 8);
  GstVideoFormat grey = GST_VIDEO_FORMAT_GRAY8;
  if (depth > 8) {
    grey = g_str_has_suffix (name, "le") ? GST_VIDEO_FORMAT_GRAY16_LE
                                         : GST_VIDEO_FORMAT_GRAY16_BE;
  }
  if (!gst_video_info_set_format (&info->video, grey, width, height) ||
      !describe_format (info, info->video.finfo))
    return fail_to_parse (fields, error);

  /* GStreamer's Bayer elements pad rows to four samples, not four bytes. */
  info->video.stride[0] = GST_ROUND_UP_4 (width) * (gint) info->sample.size;
  info->video.size = (gsize) info->video.stride[0] * height;
  info->format = g_intern_string (name);
  info->sample.depth = depth;
  return describe_size (info, error);
}
