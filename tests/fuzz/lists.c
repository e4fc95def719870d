/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar of clbitwise, and the gains and offsets of clconvert. The first
 * byte chooses the stream, and the rest is the text. */
#include "fuzz.h"

#include <gst/ops/convert/gstclconvert-private.h>
#include <gst/ops/pointwise/gstclbitwiseop.h>
#include <math.h>

#define VIDEO(format) "video/x-raw,width=4,height=4,format=" format
#define TENSOR(type, channels) \
  "other/tensors,types=" type ",dimensions=(string)" channels ":4:4"

static const gchar *const streams[] = { VIDEO ("GRAY8"), VIDEO ("RGB"),
  VIDEO ("ARGB"), VIDEO ("P010_10LE"), TENSOR ("int64", "1"),
  TENSOR ("int16", "2"), TENSOR ("uint32", "4"), TENSOR ("int8", "9") };

static void
add_seeds (GPtrArray *seeds)
{
  fuzz_add_text (seeds, "0 15");
  fuzz_add_text (seeds, "1 0xF0, -128,+255");
  fuzz_add_text (seeds, "2 0.5,1,2e-3,-3.4e38");
  fuzz_add_text (seeds, "3 1023,0,-512");
  fuzz_add_text (seeds, "4 -9223372036854775808");
  fuzz_add_text (seeds, "5 -0x8000,65535");
}

static gboolean
try_scalar (const GstCLFrameInfo *info, const gchar *text)
{
  g_autoptr (GError) error = NULL;
  GstCLStep step;
  gboolean accepted =
      gst_cl_bitwise_step (&step, info, GST_CL_BITWISE_XOR, text, &error);

  for (guint c = 0; accepted && c < GST_CL_MAX_COMPONENTS; c++)
    g_assert_cmphex (
        step.params.integers[c], <=, G_MAXUINT64 >> (64 - info->sample.depth));
  return fuzz_check_outcome (accepted, error);
}

static gboolean
try_gains (const GstCLFrameInfo *info, gchar *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) numbers =
      gst_cl_parse_numbers ("gains", text, NULL, &error);
  GstCLConvertParams params = { 0 };
  GstCLMix mix;

  if (!numbers)
    return fuzz_check_outcome (FALSE, error);
  params.gains.count = numbers->len;
  for (guint i = 0; i < MIN (numbers->len, GST_CL_MAX_COMPONENTS); i++)
    params.gains.values[i] = g_array_index (numbers, gdouble, i);
  params.offsets = params.gains;

  gboolean accepted = gst_cl_mix_init (&mix, info, info, &params, &error);

  for (guint c = 0; accepted && c < GST_CL_MAX_COMPONENTS; c++)
    g_assert_true (
        isfinite (mix.affine.matrix[c][c]) && isfinite (mix.affine.bias[c]));
  return fuzz_check_outcome (accepted, error);
}

static gboolean
run (const guint8 *data, gsize size)
{
  static GstCLFrameInfo infos[G_N_ELEMENTS (streams)];

  if (size == 0)
    return FALSE;

  guint index = data[0] % G_N_ELEMENTS (streams);
  if (!infos[index].format) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (streams[index]);

    g_assert_true (gst_cl_frame_info_from_caps (&infos[index], caps, NULL));
  }

  g_autofree gchar *text = g_strndup ((const gchar *) data + 1, size - 1);
  gboolean is_scalar = try_scalar (&infos[index], text);
  return try_gains (&infos[index], text) || is_scalar;
}

const FuzzTarget fuzz_lists = { "lists", add_seeds, run };
