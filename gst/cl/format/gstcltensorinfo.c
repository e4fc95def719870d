/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frame descriptions for NNStreamer's static tensors. */
#include "gstclframeinfo-private.h"

#include <gst/cl/gstclerror.h>

#include <float.h>
#include <string.h>

gboolean
gst_cl_is_tensor_structure (const GstStructure *fields)
{
  return gst_structure_has_name (fields, "other/tensors") ||
      gst_structure_has_name (fields, "other/tensor");
}

GstCaps *
gst_cl_tensor_template (void)
{
  /* The other fields are left open, so that a wrong one reaches the parser and
   * gets a message instead of "not negotiated". */
  return gst_caps_from_string ("other/tensors, format=static, num_tensors=1; "
                               "other/tensor");
}

gboolean
gst_cl_frame_info_init_tensor (GstCLFrameInfo *info, const GstCLSample *sample,
    GstCLLayout layout, const guint *dimensions, GError **error)
{
  gboolean planar = layout == GST_CL_NCHW;
  GstCLFrameInfo tensor = {
    .kind = GST_CL_TENSOR,
    .format = gst_cl_sample_type_get_name (sample->type),
    .sample = *sample,
    .width = dimensions[planar ? 0 : 1],
    .height = dimensions[planar ? 1 : 2],
    .n_components = dimensions[planar ? 2 : 0],
    .batch = dimensions[3],
    .alpha = GST_CL_NO_COMPONENT,
    .n_planes = 1,
    .layout = layout,
  };
  gdouble size = sample->size;

  for (guint i = 0; i < GST_CL_TENSOR_RANK; i++) {
    tensor.dimensions[i] = dimensions[i];
    size *= dimensions[i];
  }
  if (size == 0) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "A tensor's dimensions must each be at least 1.");
  }
  if (!gst_cl_check_frame_size (&tensor, size, error))
    return FALSE;

  GstCLPlaneInfo *plane = &tensor.planes[0];
  plane->period = planar ? 1 : tensor.n_components;
  plane->row_samples = tensor.width * plane->period;
  plane->height = tensor.height;
  plane->layers = tensor.batch * (planar ? tensor.n_components : 1);
  plane->stride = plane->row_samples * sample->size;
  tensor.size = (gsize) size;
  *info = tensor;
  return TRUE;
}

static gboolean
fail_on_field (const GstStructure *fields, const gchar *name,
    const gchar *remedy, GError **error)
{
  const GValue *value = gst_structure_get_value (fields, name);
  g_autofree gchar *text = value ? gst_value_serialize (value) : NULL;

  if (!value) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The tensor caps have no field \"%s\". %s", name, remedy);
  }
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The tensor caps have %s=(%s)%s. %s", name, G_VALUE_TYPE_NAME (value),
      text ? text : "?", remedy);
}

static gboolean
parse_type (const GstStructure *fields, const gchar *name, GstCLSample *sample,
    GError **error)
{
  const gchar *text = gst_structure_get_string (fields, name);

  for (guint type = 0; type < GST_CL_N_SAMPLE_TYPES; type++) {
    if (g_strcmp0 (text, gst_cl_sample_type_get_name (type)) == 0) {
      gst_cl_sample_init (sample, type);
      return TRUE;
    }
  }
  return fail_on_field (fields, name,
      "Give one tensor of uint8, int8, uint16, int16, uint32, int32, uint64, "
      "int64, float16 or float32.",
      error);
}

static gboolean
parse_dimensions (const GstStructure *fields, const gchar *name,
    guint *dimensions, GError **error)
{
  const gchar *text = gst_structure_get_string (fields, name);
  gint single;

  for (guint i = 0; i < GST_CL_TENSOR_RANK; i++)
    dimensions[i] = 1;
  if (gst_structure_get_int (fields, name, &single) && single > 0) {
    dimensions[0] = single;
    return TRUE;
  }
  if (!text || !*text) {
    return fail_on_field (fields, name,
        "Write positive sizes with their type, as in "
        "dimensions=(string)640:480; without \"(string)\", GStreamer reads "
        "them as a flag set and loses the numbers.",
        error);
  }

  g_auto (GStrv) parts = g_strsplit (text, ":", -1);
  for (guint i = 0; parts[i]; i++) {
    guint64 size;

    if (!g_ascii_string_to_unsigned (g_strstrip (parts[i]), 10, 1,
            i < GST_CL_TENSOR_RANK ? G_MAXINT : 1, &size, NULL)) {
      return fail_on_field (fields, name,
          "Give one tensor of up to four sizes from 1 to 2147483647, "
          "separated by colons; any further size must be 1.",
          error);
    }
    if (i < GST_CL_TENSOR_RANK)
      dimensions[i] = size;
  }
  return TRUE;
}

static gboolean
parse_layout (const GstStructure *fields, GstCLLayout *layout, GError **error)
{
  const gchar *text = gst_structure_get_string (fields, "layout");

  *layout = g_strcmp0 (text, "nchw") == 0 ? GST_CL_NCHW : GST_CL_NHWC;
  if (*layout == GST_CL_NCHW || g_strcmp0 (text, "nhwc") == 0 ||
      !gst_structure_has_field (fields, "layout"))
    return TRUE;
  return fail_on_field (fields, "layout", "Use nhwc or nchw.", error);
}

static gboolean
parse_quantization (
    const GstStructure *fields, GstCLSample *sample, GError **error)
{
  const GValue *scale = gst_structure_get_value (fields, "scale");
  gboolean has_zero_point = gst_structure_has_field (fields, "zero-point");

  if (!scale && !has_zero_point)
    return TRUE;

  if (scale && G_VALUE_HOLDS_DOUBLE (scale))
    sample->scale = g_value_get_double (scale);
  else if (scale && G_VALUE_HOLDS_FLOAT (scale))
    sample->scale = g_value_get_float (scale);
  else if (scale && G_VALUE_HOLDS_INT (scale))
    sample->scale = g_value_get_int (scale);
  if (!(sample->scale >= FLT_MIN && sample->scale <= FLT_MAX)) {
    return fail_on_field (fields, "scale",
        "A quantized tensor needs a positive, finite scale that a float can "
        "hold.",
        error);
  }
  if (sample->is_float || sample->size > 2) {
    return fail_on_field (fields, "scale",
        "Only 8-bit and 16-bit integers can be quantized.", error);
  }
  if (has_zero_point &&
      (!gst_structure_get_int (fields, "zero-point", &sample->zero_point) ||
          sample->zero_point < gst_cl_sample_get_min (sample) ||
          sample->zero_point > (gint64) gst_cl_sample_get_max (sample))) {
    return fail_on_field (fields, "zero-point",
        "It must be an integer that the tensor's type can hold.", error);
  }
  return TRUE;
}

gboolean
gst_cl_tensor_parse (
    GstCLFrameInfo *info, const GstStructure *fields, GError **error)
{
  gboolean old = gst_structure_has_name (fields, "other/tensor");
  g_autoptr (GstCaps) known = gst_cl_tensor_template ();
  guint dimensions[GST_CL_TENSOR_RANK];
  GstCLSample sample = { 0 };
  GstCLLayout layout;

  if (!old &&
      !gst_structure_can_intersect (
          fields, gst_caps_get_structure (known, 0))) {
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "Tensor caps must have format=static and num_tensors=1. Split several "
        "tensors into streams of their own.");
  }
  return parse_type (fields, old ? "type" : "types", &sample, error) &&
      parse_dimensions (
          fields, old ? "dimension" : "dimensions", dimensions, error) &&
      parse_layout (fields, &layout, error) &&
      parse_quantization (fields, &sample, error) &&
      gst_cl_frame_info_init_tensor (info, &sample, layout, dimensions, error);
}
