/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclcaps.h"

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
    result = gst_caps_merge_structure (
        result, gst_structure_copy (gst_caps_get_structure (caps, i)));
  }
  return result;
}

GstCaps *
gst_cl_caps_in_any_memory (const GstCaps *caps)
{
  GstCaps *result = gst_cl_caps_without_features (caps);
  GstCaps *on_device = gst_caps_copy (result);

  gst_caps_set_features_simple (
      on_device, gst_caps_features_new (GST_CAPS_FEATURE_MEMORY_OPENCL, NULL));
  gst_caps_append (result, on_device);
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
