/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclonnx-caps.h"

#include "gstclonnx-meta.h"

static GstCaps *
new_tensors (void)
{
  return gst_caps_new_full (
      gst_structure_new ("other/tensors", "format", G_TYPE_STRING, "static",
          "num_tensors", GST_TYPE_INT_RANGE, 1, GST_CL_ONNX_MAX_TENSORS, NULL),
      gst_structure_new_empty ("other/tensor"), NULL);
}

GstCaps *
gst_cl_onnx_caps_new_output (void)
{
  return gst_caps_merge (
      gst_cl_caps_new (GST_CL_VIDEO | GST_CL_BAYER), new_tensors ());
}

/* Takes @result and @caps, and adds the caps at the rate of @fields. */
static GstCaps *
add_at_rate (GstCaps *result, GstCaps *caps, const GstStructure *fields)
{
  const GValue *rate = gst_structure_get_value (fields, "framerate");

  if (rate) {
    caps = gst_caps_make_writable (caps);
    gst_caps_set_value (caps, "framerate", rate);
  }
  return gst_caps_merge (result, caps);
}

static gboolean
is_video (const GstStructure *fields)
{
  return g_str_has_prefix (gst_structure_get_name (fields), "video/");
}

/* Any tensor is let in, so that the error can say what the network takes. */
GstCaps *
gst_cl_onnx_caps_transform (
    GstPadDirection direction, const GstCaps *caps, gboolean may_draw)
{
  GstCaps *same = gst_caps_new_empty (), *others = gst_caps_new_empty ();

  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    const GstStructure *fields = gst_caps_get_structure (caps, i);

    if (is_video (fields) &&
        !(may_draw && gst_structure_has_name (fields, "video/x-raw"))) {
      GstStructure *copy = gst_structure_copy (fields);

      gst_structure_remove_field (copy, GST_CL_ONNX_META_FIELD);
      same = gst_caps_merge_structure (same, copy);
    }
    if (direction == GST_PAD_SINK && may_draw)
      others = add_at_rate (others, gst_cl_caps_new (GST_CL_VIDEO), fields);
    if (direction == GST_PAD_SINK)
      others = add_at_rate (others, new_tensors (), fields);
    else if (may_draw || !is_video (fields))
      others = add_at_rate (others, gst_cl_caps_new (GST_CL_ANY_KIND), fields);
  }
  return gst_caps_merge (same, others);
}

static const GstOnnxPort *
get_output (const GstOnnxVariant *variant, guint index)
{
  return &g_array_index (variant->outputs, GstOnnxPort, index);
}

gsize
gst_cl_onnx_get_tensor_size (const GstOnnxVariant *variant, guint index)
{
  const GstOnnxPort *output = get_output (variant, index);

  return gst_nn_shape_count (&output->shape) *
      gst_nn_type_get_size (output->type);
}

static gchar *
list_types (const GstOnnxVariant *variant)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < variant->outputs->len; i++) {
    GstNnType type = get_output (variant, i)->type;

    g_string_append_printf (list, "%s%s", i ? "," : "",
        gst_nn_type_get_name (type == GST_NN_BOOL ? GST_NN_UINT8 : type));
  }
  return g_string_free (list, FALSE);
}

static gchar *
list_dimensions (const GstOnnxVariant *variant)
{
  GString *list = g_string_new (NULL);

  for (guint i = 0; i < variant->outputs->len; i++) {
    const GstNnShape *shape = &get_output (variant, i)->shape;

    for (gint j = 1; j <= MAX (shape->rank, GST_CL_TENSOR_RANK); j++)
      g_string_append_printf (list, "%s%" G_GINT64_FORMAT,
          j > 1 ? ":" : (i ? "," : ""),
          j <= shape->rank ? shape->dims[shape->rank - j] : 1);
  }
  return g_string_free (list, FALSE);
}

/* NNStreamer's older caps for one tensor name the fields in the singular. */
static const gchar *
get_field (const GstStructure *fields, const gchar *plural, const gchar *single)
{
  return gst_structure_has_name (fields, "other/tensor") ? single : plural;
}

static void
prefer (GstStructure *fields, const gchar *name, const gchar *value)
{
  if (gst_structure_has_field (fields, name))
    gst_structure_fixate_field_string (fields, name, value);
  else
    gst_structure_set (fields, name, G_TYPE_STRING, value, NULL);
}

GstCaps *
gst_cl_onnx_caps_fixate_tensors (
    GstCaps *candidates, const GstOnnxVariant *variant)
{
  g_autoptr (GstCaps) allowed = candidates;
  g_autoptr (GstCaps) any = new_tensors ();
  GstCaps *caps =
      gst_caps_intersect_full (allowed, any, GST_CAPS_INTERSECT_FIRST);
  g_autofree gchar *types = list_types (variant);
  g_autofree gchar *dimensions = list_dimensions (variant);
  GstStructure *fields;

  if (gst_caps_is_empty (caps))
    return caps;
  caps = gst_caps_make_writable (gst_caps_truncate (caps));
  fields = gst_caps_get_structure (caps, 0);
  if (gst_structure_has_field (fields, "num_tensors"))
    gst_structure_fixate_field_nearest_int (
        fields, "num_tensors", (gint) variant->outputs->len);
  prefer (fields, get_field (fields, "types", "type"), types);
  prefer (fields, get_field (fields, "dimensions", "dimension"), dimensions);
  if (variant->outputs->len == 1 && get_output (variant, 0)->shape.rank == 4 &&
      !variant->decoding.input.channels_are_last)
    prefer (fields, "layout", "nchw");
  return gst_caps_fixate (caps);
}

/* Lists are the same whatever their separators, blanks and sizes of 1 at the
 * end of a tensor. */
static gchar *
normalize (const gchar *list)
{
  g_autofree gchar *text = g_strdelimit (g_strdup (list ? list : ""), ".", ',');
  g_autoptr (GRegex) idle = g_regex_new ("\\s+|(:1)+(?=\\s*(,|$))", 0, 0, NULL);

  return g_regex_replace_literal (idle, text, -1, 0, "", 0, NULL);
}

static gboolean
has_list (const GstStructure *fields, const gchar *name, const gchar *wanted)
{
  const GValue *value = gst_structure_get_value (fields, name);
  g_autofree gchar *text = !value || G_VALUE_HOLDS_STRING (value)
      ? g_strdup (gst_structure_get_string (fields, name))
      : gst_value_serialize (value);
  g_autofree gchar *given = normalize (text);
  g_autofree gchar *expected = normalize (wanted);

  return g_strcmp0 (given, expected) == 0;
}

gboolean
gst_cl_onnx_caps_check_tensors (
    const GstCaps *caps, const GstOnnxVariant *variant, GError **error)
{
  const GstStructure *fields = gst_caps_get_structure (caps, 0);
  g_autofree gchar *types = list_types (variant);
  g_autofree gchar *dimensions = list_dimensions (variant);
  g_autofree gchar *asked = NULL;
  gint count = 1;

  if (variant->outputs->len > GST_CL_ONNX_MAX_TENSORS)
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The model has %u outputs, and other/tensors carries at most %d.",
        variant->outputs->len, GST_CL_ONNX_MAX_TENSORS);
  gst_structure_get_int (fields, "num_tensors", &count);
  if ((guint) count == variant->outputs->len &&
      has_list (fields, get_field (fields, "types", "type"), types) &&
      has_list (
          fields, get_field (fields, "dimensions", "dimension"), dimensions))
    return TRUE;
  asked = gst_caps_to_string (caps);
  return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
      "The model gives num_tensors=%u, types=\"%s\" and dimensions=\"%s\", but "
      "downstream asks for %s.",
      variant->outputs->len, types, dimensions, asked);
}

/* Where a free side was rounded up for the network, that is undone. */
static guint
scale_side (gint output, gint input, guint frame, gboolean is_free)
{
  return is_free ? MAX (gst_util_uint64_scale_round (output, frame, input), 1)
                 : (guint) output;
}

GstCaps *
gst_cl_onnx_caps_fixate_picture (
    GstCaps *candidates, const GstOnnxSetup *setup, const GstCLFrameInfo *in)
{
  const GstNnDecoding *decoding = &setup->variant->decoding;
  GstCaps *caps = gst_caps_make_writable (gst_caps_truncate (candidates));
  GstStructure *fields = gst_caps_get_structure (caps, 0);
  gint width = (gint) scale_side (decoding->output.width, decoding->input.width,
      in->width, setup->picture.width < 0 && in->kind != GST_CL_TENSOR);
  gint height =
      (gint) scale_side (decoding->output.height, decoding->input.height,
          in->height, setup->picture.height < 0 && in->kind != GST_CL_TENSOR);
  gint par_n = 1, par_d = 1;

  gst_structure_fixate_field_string (
      fields, "format", decoding->output.n_channels == 1 ? "GRAY8" : "RGB");
  gst_structure_fixate_field_nearest_int (fields, "width", width);
  gst_structure_fixate_field_nearest_int (fields, "height", height);

  /* The pixels take the shape that keeps the frame's proportions. */
  gst_structure_get_int (fields, "width", &width);
  gst_structure_get_int (fields, "height", &height);
  if (in->kind != GST_CL_TENSOR &&
      !(gst_util_fraction_multiply (in->video.par_n, in->video.par_d,
            (gint) in->width, (gint) in->height, &par_n, &par_d) &&
          gst_util_fraction_multiply (
              par_n, par_d, height, width, &par_n, &par_d)))
    par_n = par_d = 1;
  if (gst_structure_has_field (fields, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction (
        fields, "pixel-aspect-ratio", par_n, par_d);
  else
    gst_structure_set (
        fields, "pixel-aspect-ratio", GST_TYPE_FRACTION, par_n, par_d, NULL);
  return gst_caps_fixate (caps);
}
