/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclsample.h"

#include <math.h>

static const struct {
  const gchar *name;
  guint size;
  gboolean is_signed;
  gboolean is_float;
} types[GST_CL_N_SAMPLE_TYPES] = {
  [GST_CL_UINT8] = { "uint8", 1, FALSE, FALSE },
  [GST_CL_INT8] = { "int8", 1, TRUE, FALSE },
  [GST_CL_UINT16] = { "uint16", 2, FALSE, FALSE },
  [GST_CL_INT16] = { "int16", 2, TRUE, FALSE },
  [GST_CL_UINT32] = { "uint32", 4, FALSE, FALSE },
  [GST_CL_INT32] = { "int32", 4, TRUE, FALSE },
  [GST_CL_UINT64] = { "uint64", 8, FALSE, FALSE },
  [GST_CL_INT64] = { "int64", 8, TRUE, FALSE },
  [GST_CL_FLOAT16] = { "float16", 2, FALSE, TRUE },
  [GST_CL_FLOAT32] = { "float32", 4, FALSE, TRUE },
};

void
gst_cl_sample_init (GstCLSample *sample, GstCLSampleType type)
{
  *sample = (GstCLSample){
    .type = type,
    .size = types[type].size,
    .is_signed = types[type].is_signed,
    .is_float = types[type].is_float,
    .depth = types[type].size * 8,
  };
}

const gchar *
gst_cl_sample_type_get_name (GstCLSampleType type)
{
  return types[type].name;
}

gboolean
gst_cl_sample_is_equal (const GstCLSample *a, const GstCLSample *b)
{
  return a->type == b->type && a->depth == b->depth && a->shift == b->shift &&
      a->swapped == b->swapped && a->scale == b->scale &&
      a->zero_point == b->zero_point;
}

gint64
gst_cl_sample_get_min (const GstCLSample *sample)
{
  return sample->is_signed ? -(gint64) gst_cl_sample_get_max (sample) - 1 : 0;
}

guint64
gst_cl_sample_get_max (const GstCLSample *sample)
{
  return G_MAXUINT64 >> (64 - sample->depth + sample->is_signed);
}

guint64
gst_cl_sample_from_real (const GstCLSample *sample, gdouble real)
{
  gdouble value = nearbyint (sample->scale > 0 ? real / sample->scale : real) +
      sample->zero_point;

  if (value >= (gdouble) gst_cl_sample_get_max (sample))
    return gst_cl_sample_get_max (sample);
  if (!(value > (gdouble) gst_cl_sample_get_min (sample)))
    return gst_cl_sample_get_min (sample);
  return value < 0 ? (guint64) (gint64) value : (guint64) value;
}
