/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcldrm-private.h"

#define DRM_FORMAT "DMA_DRM"
#define LINEAR_MODIFIER 0

/* Returns the other name of a format, or NULL. */
typedef gchar *(*Translate) (const gchar *name);

#if GST_CHECK_VERSION(1, 24, 0)

static gchar *
name_from_drm (const gchar *name)
{
  guint64 modifier = LINEAR_MODIFIER;
  guint32 fourcc = gst_video_dma_drm_fourcc_from_string (name, &modifier);
  GstVideoFormat format = fourcc && modifier == LINEAR_MODIFIER
      ? gst_video_dma_drm_fourcc_to_format (fourcc)
      : GST_VIDEO_FORMAT_UNKNOWN;

  return format ? g_strdup (gst_video_format_to_string (format)) : NULL;
}

static gchar *
name_to_drm (const gchar *name)
{
  guint32 fourcc = gst_video_dma_drm_fourcc_from_format (
      gst_video_format_from_string (name));
  g_autofree gchar *drm = fourcc
      ? gst_video_dma_drm_fourcc_to_string (fourcc, LINEAR_MODIFIER)
      : NULL;
  g_autofree gchar *back = drm ? name_from_drm (drm) : NULL;

  return g_strcmp0 (back, name) == 0 ? g_steal_pointer (&drm) : NULL;
}

#else

static gchar *
no_name (const gchar *name)
{
  return NULL;
}

#define name_from_drm no_name
#define name_to_drm no_name

#endif

/* Sets @field to the translation of a string or a list of them. Returns whether
 * any had one. */
static gboolean
set_translated (GstStructure *fields, const gchar *field, const GValue *names,
    Translate translate)
{
  gboolean is_list = GST_VALUE_HOLDS_LIST (names);
  g_auto (GValue) list = G_VALUE_INIT;

  g_value_init (&list, GST_TYPE_LIST);
  for (guint i = 0; i < (is_list ? gst_value_list_get_size (names) : 1); i++) {
    const GValue *item = is_list ? gst_value_list_get_value (names, i) : names;
    const gchar *name =
        G_VALUE_HOLDS_STRING (item) ? g_value_get_string (item) : NULL;
    g_auto (GValue) other = G_VALUE_INIT;

    g_value_take_string (
        g_value_init (&other, G_TYPE_STRING), name ? translate (name) : NULL);
    if (g_value_get_string (&other))
      gst_value_list_append_value (&list, &other);
  }

  guint count = gst_value_list_get_size (&list);
  gst_structure_set_value (
      fields, field, count == 1 ? gst_value_list_get_value (&list, 0) : &list);
  return count > 0;
}

gboolean
gst_cl_is_drm_structure (const GstStructure *fields)
{
  return gst_structure_has_field (fields, "drm-format") ||
      g_strcmp0 (gst_structure_get_string (fields, "format"), DRM_FORMAT) == 0;
}

GstStructure *
gst_cl_structure_from_drm (const GstStructure *fields)
{
  const GValue *names = gst_structure_get_value (fields, "drm-format");
  g_autoptr (GstStructure) result = gst_structure_copy (fields);

  gst_structure_remove_fields (result, "format", "drm-format", NULL);
  return !names || set_translated (result, "format", names, name_from_drm)
      ? g_steal_pointer (&result)
      : NULL;
}

GstCaps *
gst_cl_caps_to_drm (const GstCaps *caps, const GstStructure *any_video)
{
  GstCaps *result = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);

    if (!GST_CHECK_VERSION (1, 24, 0) ||
        !gst_structure_has_name (fields, "video/x-raw"))
      continue;

    const GValue *names = gst_structure_get_value (
        gst_structure_has_field (fields, "format") ? fields : any_video,
        "format");
    g_autoptr (GstStructure) drm = gst_structure_copy (fields);
    gst_structure_set (drm, "format", G_TYPE_STRING, DRM_FORMAT, NULL);
    if (set_translated (drm, "drm-format", names, name_to_drm)) {
      gst_caps_append_structure_full (result, g_steal_pointer (&drm),
          gst_caps_features_new (GST_CL_FEATURE_DMABUF, NULL));
    }
  }
  return result;
}

gboolean
gst_cl_is_drm_format (GstVideoFormat format)
{
  return format != GST_VIDEO_FORMAT_UNKNOWN &&
      g_strcmp0 (gst_video_format_to_string (format), DRM_FORMAT) == 0;
}
