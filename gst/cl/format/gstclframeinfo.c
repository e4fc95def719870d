/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclframeinfo-private.h"

#include "gstcldrm-private.h"
#include <gst/cl/gstclerror.h>

#include <string.h>

static gboolean
parse_drm (GstCLFrameInfo *info, const GstStructure *fields, GError **error)
{
  const gchar *name = gst_structure_get_string (fields, "drm-format");
  GstStructure *linear = name ? gst_cl_structure_from_drm (fields) : NULL;

  if (!linear) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The drm-format %s is tiled, compressed or unknown, and only linear "
        "DMABuf can be read. Ask the source for system memory, or for a "
        "drm-format with no modifier.",
        name ? name : "(none)");
  }

  g_autoptr (GstCaps) caps = gst_caps_new_full (linear, NULL);
  return gst_cl_video_parse (info, caps, error);
}

gboolean
gst_cl_frame_info_from_caps (
    GstCLFrameInfo *info, const GstCaps *caps, GError **error)
{
  const GstStructure *fields =
      gst_caps_is_fixed (caps) ? gst_caps_get_structure (caps, 0) : NULL;

  *info = (GstCLFrameInfo){ 0 };
  if (fields && gst_cl_is_drm_structure (fields))
    return parse_drm (info, fields, error);
  if (fields && gst_structure_has_name (fields, "video/x-raw"))
    return gst_cl_video_parse (info, caps, error);
  if (fields && gst_structure_has_name (fields, "video/x-bayer"))
    return gst_cl_bayer_parse (info, fields, error);
  if (fields && gst_cl_is_tensor_structure (fields))
    return gst_cl_tensor_parse (info, fields, error);

  g_autofree gchar *text = gst_caps_to_string (caps);
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The caps %s are not fixed video/x-raw, video/x-bayer or other/tensors.",
      text);
}

gboolean
gst_cl_check_frame_size (
    const GstCLFrameInfo *info, gdouble size, GError **error)
{
  if (size <= GST_CL_MAX_FRAME_SIZE)
    return TRUE;

  g_autofree gchar *text = gst_cl_frame_info_to_string (info);
  return gst_cl_fail (error, GST_CL_ERROR_NO_MEMORY,
      "A frame of %s is too large: it takes %.0f bytes, and the limit is %d. "
      "Use smaller frames.",
      text, size, GST_CL_MAX_FRAME_SIZE);
}

void
gst_cl_value_list_add_string (GValue *list, const gchar *text)
{
  GValue item = G_VALUE_INIT;

  g_value_init (&item, G_TYPE_STRING);
  g_value_set_string (&item, text);
  gst_value_list_append_and_take_value (list, &item);
}

gboolean
gst_cl_frame_info_has_same_sites (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b)
{
  /* The format starts with them, as in "rggb16le". */
  return a->kind == GST_CL_BAYER && b->kind == GST_CL_BAYER &&
      strncmp (a->format, b->format, strlen ("rggb")) == 0;
}

gboolean
gst_cl_frame_info_is_same_shape (
    const GstCLFrameInfo *a, const GstCLFrameInfo *b)
{
  if (a->kind != b->kind || a->width != b->width || a->height != b->height ||
      a->n_components != b->n_components || a->batch != b->batch ||
      a->layout != b->layout || a->is_yuv != b->is_yuv ||
      a->n_planes != b->n_planes)
    return FALSE;
  if (a->kind == GST_CL_BAYER && !gst_cl_frame_info_has_same_sites (a, b))
    return FALSE;
  return memcmp (a->components, b->components, sizeof a->components) == 0;
}

gboolean
gst_cl_frame_info_is_equal (const GstCLFrameInfo *a, const GstCLFrameInfo *b)
{
  return gst_cl_frame_info_is_same_shape (a, b) &&
      gst_cl_sample_is_equal (&a->sample, &b->sample);
}

gboolean
gst_cl_frame_info_may_have_fields (const GstCLFrameInfo *info)
{
  return info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_INTERLEAVED ||
      info->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED;
}

void
gst_cl_frame_info_get_cell (
    const GstCLFrameInfo *info, gint *width, gint *height)
{
  *width = *height = info->kind == GST_CL_BAYER ? 2 : 1;
  if (info->is_yuv) {
    *width <<= info->components[1].w_sub;
    *height <<= info->components[1].h_sub;
  }
  if (gst_cl_frame_info_may_have_fields (info))
    *height *= 2;
}

gboolean
gst_cl_frame_info_check_output (
    const GstCLFrameInfo *given, const GstCLFrameInfo *asked, GError **error)
{
  if (gst_cl_frame_info_is_equal (given, asked))
    return TRUE;

  g_autofree gchar *given_text = gst_cl_frame_info_to_string (given);
  g_autofree gchar *asked_text = gst_cl_frame_info_to_string (asked);
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "This element gives %s, but downstream asks for %s. Put clconvert "
      "between them.",
      given_text, asked_text);
}

gchar *
gst_cl_frame_info_to_string (const GstCLFrameInfo *info)
{
  if (info->kind != GST_CL_TENSOR)
    return g_strdup_printf (
        "%s %ux%u", info->format, info->width, info->height);

  GString *text = g_string_new (info->format);
  g_string_append_printf (text, " %u:%u:%u:%u %s", info->dimensions[0],
      info->dimensions[1], info->dimensions[2], info->dimensions[3],
      info->layout == GST_CL_NCHW ? "nchw" : "nhwc");
  if (info->sample.scale > 0) {
    gchar scale[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append_printf (text, " (scale %s, zero-point %d)",
        g_ascii_formatd (scale, sizeof scale, "%.9g", info->sample.scale),
        info->sample.zero_point);
  }
  return g_string_free (text, FALSE);
}
