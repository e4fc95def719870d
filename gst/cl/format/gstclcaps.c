/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcaps.h"

#include "gstcldrm-private.h"
#include "gstclframeinfo-private.h"

GstCaps *
gst_cl_caps_new (GstCLKind kinds)
{
  GstCaps *caps = gst_caps_new_empty ();

  if (kinds & GST_CL_VIDEO)
    gst_caps_append_structure (caps, gst_cl_video_template ());
  if (kinds & GST_CL_BAYER)
    gst_caps_append_structure (caps, gst_cl_bayer_template ());
  if (kinds & GST_CL_TENSOR)
    gst_caps_append (caps, gst_cl_tensor_template ());
  return caps;
}

GstCaps *
gst_cl_caps_without_features (const GstCaps *caps)
{
  if (gst_caps_is_any (caps))
    return gst_cl_caps_new (GST_CL_ANY_KIND);

  GstCaps *result = gst_caps_new_empty ();
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *given = gst_caps_get_structure (caps, i);
    GstStructure *fields = gst_cl_is_drm_structure (given)
        ? gst_cl_structure_from_drm (given)
        : gst_structure_copy (given);
    GstCapsFeatures *features = gst_caps_get_features (caps, i);

    if (!fields)
      continue;
    if (!gst_caps_features_is_any (features) &&
        gst_caps_features_contains (
            features, GST_CAPS_FEATURE_FORMAT_INTERLACED))
      gst_structure_set (
          fields, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
    result = gst_caps_merge_structure (result, fields);
  }
  return result;
}

/* Video with a field in each buffer is offered with the feature that marks it,
 * and then without, as some sources send it. */
GstCaps *
gst_cl_caps_in_memory (const GstCaps *caps, gboolean opencl)
{
  const gchar *memory = opencl ? GST_CAPS_FEATURE_MEMORY_OPENCL : NULL;
  g_autoptr (GstStructure) alternate = gst_structure_new (
      "video/x-raw", "interlace-mode", G_TYPE_STRING, "alternate", NULL);
  GstCaps *result = gst_caps_new_empty (), *others = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);
    GstStructure *single = gst_structure_intersect (fields, alternate);

    if (single) {
      gst_caps_append_structure_full (
          gst_structure_is_subset (fields, alternate) ? result : others, single,
          gst_caps_features_new (
              GST_CAPS_FEATURE_FORMAT_INTERLACED, memory, NULL));
    }
    gst_caps_append_structure_full (result, gst_structure_copy (fields),
        opencl ? gst_caps_features_new (memory, NULL) : NULL);
  }
  gst_caps_append (result, others);
  return result;
}

GstCaps *
gst_cl_caps_in_any_memory (const GstCaps *caps)
{
  g_autoptr (GstCaps) formats = gst_cl_caps_without_features (caps);
  GstCaps *result = gst_cl_caps_in_memory (formats, FALSE);

  gst_caps_append (result, gst_cl_caps_in_memory (formats, TRUE));
  return result;
}

GstCaps *
gst_cl_caps_for_pad (const GstCaps *caps, GstPadDirection direction)
{
  g_autoptr (GstCaps) formats = gst_cl_caps_without_features (caps);
  GstCaps *result = gst_cl_caps_in_any_memory (formats);

#ifdef HAVE_GST_CUDA
  for (guint i = 0;
       direction == GST_PAD_SINK && i < gst_caps_get_size (formats); i++) {
    const GstStructure *fields = gst_caps_get_structure (formats, i);

    if (gst_structure_has_name (fields, "video/x-raw")) {
      gst_caps_append_structure_full (result, gst_structure_copy (fields),
          gst_caps_features_new (GST_CL_FEATURE_CUDA, NULL));
    }
  }
#endif

  g_autoptr (GstStructure) any_video = gst_cl_video_template ();
  gst_caps_append (result, gst_cl_caps_to_drm (formats, any_video));
  return result;
}

GstCaps *
gst_cl_caps_new_tensor (const GstCLFrameInfo *info)
{
  g_autofree gchar *dimensions =
      g_strdup_printf ("%u:%u:%u:%u", info->dimensions[0], info->dimensions[1],
          info->dimensions[2], info->dimensions[3]);
  GstCaps *caps = gst_caps_new_simple ("other/tensors", "format", G_TYPE_STRING,
      "static", "num_tensors", G_TYPE_INT, 1, "types", G_TYPE_STRING,
      gst_cl_sample_type_get_name (info->sample.type), "dimensions",
      G_TYPE_STRING, dimensions, NULL);

  if (info->layout == GST_CL_NCHW)
    gst_caps_set_simple (caps, "layout", G_TYPE_STRING, "nchw", NULL);
  if (info->sample.scale > 0) {
    gst_caps_set_simple (caps, "scale", G_TYPE_DOUBLE, info->sample.scale,
        "zero-point", G_TYPE_INT, info->sample.zero_point, NULL);
  }
  return caps;
}

GstCaps *
gst_cl_caps_add_any_tensor (GstCaps *caps, const GstStructure *rate)
{
  GstCaps *any = gst_cl_tensor_template ();
  const GValue *framerate =
      rate ? gst_structure_get_value (rate, "framerate") : NULL;

  if (framerate)
    gst_caps_set_value (any, "framerate", framerate);
  caps = gst_caps_make_writable (caps);
  gst_caps_append (caps, any);
  return caps;
}

/* Sets the field to @wanted, unless it has a value that rules that out. */
static void
prefer (GstStructure *fields, const gchar *name, const GValue *wanted)
{
  const GValue *allowed = gst_structure_get_value (fields, name);

  if (wanted && (!allowed || gst_value_intersect (NULL, allowed, wanted)))
    gst_structure_set_value (fields, name, wanted);
  else if (allowed)
    gst_structure_fixate_field (fields, name);
}

GstCaps *
gst_cl_caps_fixate_tensor (GstCaps *candidates, const GstCLFrameInfo *wanted)
{
  g_autoptr (GstCaps) wanted_caps = gst_cl_caps_new_tensor (wanted);
  GstStructure *model = gst_caps_get_structure (wanted_caps, 0);
  GstCaps *caps = gst_caps_make_writable (gst_caps_truncate (candidates));
  GstStructure *fields = gst_caps_get_structure (caps, 0);
  gboolean old = gst_structure_has_name (fields, "other/tensor");
  const gchar *type_field = old ? "type" : "types";

  if (wanted->layout == GST_CL_NHWC &&
      gst_structure_has_field (fields, "layout"))
    gst_structure_set (model, "layout", G_TYPE_STRING, "nhwc", NULL);

  prefer (fields, type_field, gst_structure_get_value (model, "types"));
  prefer (fields, old ? "dimension" : "dimensions",
      gst_structure_get_value (model, "dimensions"));
  prefer (fields, "layout", gst_structure_get_value (model, "layout"));
  if (g_strcmp0 (gst_structure_get_string (fields, type_field),
          gst_structure_get_string (model, "types")) == 0) {
    prefer (fields, "scale", gst_structure_get_value (model, "scale"));
    prefer (
        fields, "zero-point", gst_structure_get_value (model, "zero-point"));
  }
  return gst_caps_fixate (caps);
}

/* The first of @candidates that suits @wanted exactly, or else in its kind. */
static GstCaps *
choose_video (GstCaps *candidates, const GstCLFrameInfo *wanted)
{
  g_autoptr (GstCaps) exact = gst_caps_new_simple (
      wanted->kind == GST_CL_BAYER ? "video/x-bayer" : "video/x-raw", "width",
      G_TYPE_INT, wanted->video.width, "height", G_TYPE_INT,
      wanted->video.height, "format", G_TYPE_STRING, wanted->format, NULL);
  g_autoptr (GstCaps) kind = gst_caps_new_empty_simple (
      gst_structure_get_name (gst_caps_get_structure (exact, 0)));
  GstCaps *ordered =
      gst_caps_intersect_full (candidates, exact, GST_CAPS_INTERSECT_FIRST);

  gst_caps_append (ordered,
      gst_caps_intersect_full (candidates, kind, GST_CAPS_INTERSECT_FIRST));
  gst_caps_append (ordered, candidates);
  return gst_caps_make_writable (gst_caps_truncate (ordered));
}

GstCaps *
gst_cl_caps_fixate_video (GstCaps *candidates, const GstCLFrameInfo *wanted)
{
  GstCaps *caps = choose_video (candidates, wanted);
  GstStructure *fields = gst_caps_get_structure (caps, 0);

  if (gst_cl_is_tensor_structure (fields))
    return gst_caps_fixate (caps);
  gst_structure_fixate_field_string (fields, "format", wanted->format);
  gst_structure_fixate_field_nearest_int (fields, "width", wanted->video.width);
  gst_structure_fixate_field_nearest_int (
      fields, "height", wanted->video.height);

  /* The defaults of these two depend on the height, so they are written out. */
  if (wanted->is_yuv &&
      g_strcmp0 (gst_structure_get_string (fields, "format"), wanted->format) ==
          0) {
    g_autoptr (GstCaps) model = gst_video_info_to_caps (&wanted->video);
    const GstStructure *colour = gst_caps_get_structure (model, 0);

    prefer (
        fields, "colorimetry", gst_structure_get_value (colour, "colorimetry"));
    prefer (
        fields, "chroma-site", gst_structure_get_value (colour, "chroma-site"));
  }
  return gst_caps_fixate (caps);
}
