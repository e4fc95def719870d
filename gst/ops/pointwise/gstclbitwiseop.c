/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclbitwiseop.h"

#include "kernels/binary/pair.cl.h"
#include "kernels/steps/bitwise.cl.h"

static gboolean
parse_pattern (const gchar *text, guint depth, guint64 *pattern, GError **error)
{
  guint64 all_ones = G_MAXUINT64 >> (64 - depth);
  gboolean negative = text[0] == '-';
  const gchar *digits = text + (negative || text[0] == '+');
  gboolean hex = g_ascii_strncasecmp (digits, "0x", 2) == 0;
  g_autoptr (GError) cause = NULL;

  if (g_ascii_string_to_unsigned (digits + (hex ? 2 : 0), hex ? 16 : 10, 0,
          negative ? all_ones / 2 + 1 : all_ones, pattern, &cause)) {
    *pattern = (negative ? -*pattern : *pattern) & all_ones;
    return TRUE;
  }
  if (cause->code == G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS) {
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The scalar %s does not fit a sample of %u bits. Give a value from "
        "-%" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT ".",
        text, depth, all_ones / 2 + 1, all_ones);
  }
  return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
      "The scalar \"%s\" is not an integer. Give one in decimal or "
      "hexadecimal, or a list such as 0xF0,0,15.",
      text);
}

guint
gst_cl_bitwise_parse_scalar (
    const gchar *text, guint depth, guint64 *patterns, GError **error)
{
  g_auto (GStrv) items = g_strsplit (text, ",", GST_CL_MAX_COMPONENTS + 1);
  guint count = g_strv_length (items);

  if (count < 1 || count > GST_CL_MAX_COMPONENTS) {
    gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The scalar \"%s\" must have from 1 to %d values.", text,
        GST_CL_MAX_COMPONENTS);
    return 0;
  }
  for (guint i = 0; i < count; i++) {
    if (!parse_pattern (g_strstrip (items[i]), depth, &patterns[i], error))
      return 0;
  }
  return count;
}

gboolean
gst_cl_bitwise_step (GstCLStep *step, const GstCLFrameInfo *info,
    GstCLBitwiseOperation operation, const gchar *scalar, GError **error)
{
  gboolean invert = operation == GST_CL_BITWISE_NOT;
  guint n_colours = info->n_components - (info->alpha != GST_CL_NO_COMPONENT);
  guint64 patterns[GST_CL_MAX_COMPONENTS];
  guint count = gst_cl_bitwise_parse_scalar (
      invert || !scalar ? "-1" : scalar, info->sample.depth, patterns, error);

  if (count == 0)
    return FALSE;
  if (count != 1 && count != n_colours && count != info->n_components) {
    g_autofree gchar *stream = gst_cl_frame_info_to_string (info);

    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "The scalar \"%s\" has %u values, but %s has %u components. Give one "
        "value, or one for each component.",
        scalar, count, stream, info->n_components);
  }

  gst_cl_step_init (step, bitwise_cl, info, info);
  step->takes_32_lanes = TRUE;
  step->params.mode = invert ? GST_CL_BITWISE_XOR : (cl_int) operation;
  step->by_component = count > 1;
  if (count > 1)
    step->params.components = (1 << count) - 1;
  for (guint c = 0; c < GST_CL_MAX_COMPONENTS; c++)
    step->params.integers[c] = patterns[MIN (c, count - 1)];
  return TRUE;
}

gboolean
gst_cl_bitwise_validate (const GstCLFrameInfo *a, const GstCLFrameInfo *b,
    GstCLFrameInfo *out, GError **error)
{
  return gst_cl_binary_derive (a, b, out, error) &&
      (a->sample.type == b->sample.type ||
          gst_cl_fail (error, GST_CL_ERROR_FORMAT,
              "They must have the same type. Put clconvert before one of "
              "them."));
}

GstCLBinary *
gst_cl_bitwise_configure (
    GstCLContext *context, const GstCLFrameInfo *info, GError **error)
{
  static const GstCLSampleType unsigned_types[] = { [1] = GST_CL_UINT8,
    [2] = GST_CL_UINT16,
    [4] = GST_CL_UINT32,
    [8] = GST_CL_UINT64 };
  GstCLSample bits = info->sample;

  /* Only the width matters, so tensors of one width share a kernel. */
  if (info->kind == GST_CL_TENSOR)
    gst_cl_sample_init (&bits, unsigned_types[bits.size]);
  return gst_cl_binary_new (context, pair_cl, &bits, &bits, &bits, error);
}
