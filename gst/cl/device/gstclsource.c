/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pieces from which the source of a program is put together. */
#include "gstclsource.h"

#include "kernels/sample.cl.h"

/* Kernels carry a half as its bits. */
static const gchar *const type_names[GST_CL_N_SAMPLE_TYPES] = {
  [GST_CL_UINT8] = "uchar",
  [GST_CL_INT8] = "char",
  [GST_CL_UINT16] = "ushort",
  [GST_CL_INT16] = "short",
  [GST_CL_UINT32] = "uint",
  [GST_CL_INT32] = "int",
  [GST_CL_UINT64] = "ulong",
  [GST_CL_INT64] = "long",
  [GST_CL_FLOAT16] = "ushort",
  [GST_CL_FLOAT32] = "float",
};

void
gst_cl_source_define (GString *source, const gchar *name, gint64 value)
{
  g_string_append_printf (
      source, "#define %s %" G_GINT64_FORMAT "\n", name, value);
}

cl_float2
gst_cl_sample_get_quantization (const GstCLSample *sample)
{
  return (cl_float2){ { sample->scale > 0 ? (cl_float) sample->scale : 1,
      (cl_float) sample->zero_point } };
}

void
gst_cl_source_add_sample (GString *source, const gchar *prefix,
    const GstCLSample *sample, guint lanes, gboolean precise)
{
  const struct {
    const gchar *name;
    guint value;
  } facts[] = {
    { "LANES", lanes },
    { "SIZE", sample->size },
    { "SIGNED", sample->is_signed },
    { "FLOAT", sample->is_float },
    { "DEPTH", sample->depth },
    { "SHIFT", sample->shift },
    { "SWAPPED", sample->swapped },
    { "QUANTIZED", sample->scale > 0 },
    { "PRECISE", precise },
  };

  for (guint i = 0; i < G_N_ELEMENTS (facts); i++) {
    g_string_append_printf (
        source, "#define %s_%s %u\n", prefix, facts[i].name, facts[i].value);
  }
  g_string_append_printf (source,
      "#define %s_TYPE %s\n#define S(name) %s_##name\n%s#undef S\n", prefix,
      type_names[sample->type], prefix, sample_cl);
}
