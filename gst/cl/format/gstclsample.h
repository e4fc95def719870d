/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * GstCLSampleType:
 * @GST_CL_UINT8: unsigned, 8 bits
 * @GST_CL_INT8: signed, 8 bits
 * @GST_CL_UINT16: unsigned, 16 bits
 * @GST_CL_INT16: signed, 16 bits
 * @GST_CL_UINT32: unsigned, 32 bits
 * @GST_CL_INT32: signed, 32 bits
 * @GST_CL_UINT64: unsigned, 64 bits
 * @GST_CL_INT64: signed, 64 bits
 * @GST_CL_FLOAT16: IEEE 754 half precision
 * @GST_CL_FLOAT32: IEEE 754 single precision
 * @GST_CL_N_SAMPLE_TYPES: how many types there are
 *
 * How a sample is stored.
 */
typedef enum {
  GST_CL_UINT8,
  GST_CL_INT8,
  GST_CL_UINT16,
  GST_CL_INT16,
  GST_CL_UINT32,
  GST_CL_INT32,
  GST_CL_UINT64,
  GST_CL_INT64,
  GST_CL_FLOAT16,
  GST_CL_FLOAT32,
  GST_CL_N_SAMPLE_TYPES,
} GstCLSampleType;

/**
 * GstCLSample:
 * @type: how it is stored
 * @size: bytes of storage
 * @is_signed: whether it is a signed integer
 * @is_float: whether it is floating point
 * @depth: bits in its value
 * @shift: unused bits below the value
 * @swapped: whether its bytes are in the other order than the host's
 * @scale: 0, or if it is quantized: real = scale * (value - zero_point)
 * @zero_point: see @scale
 *
 * Describes every sample of a frame.
 */
typedef struct {
  GstCLSampleType type;
  guint size;
  gboolean is_signed;
  gboolean is_float;
  guint depth;
  guint shift;
  gboolean swapped;
  gdouble scale;
  gint zero_point;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLSample;

/**
 * gst_cl_sample_init:
 * @sample: (out caller-allocates): the description
 * @type: a type
 *
 * Describes plain samples that fill their storage.
 */
GST_CL_API void gst_cl_sample_init (GstCLSample *sample, GstCLSampleType type);

/**
 * gst_cl_sample_type_get_name:
 * @type: a type
 *
 * Returns: its name in tensor caps
 */
GST_CL_API const gchar *gst_cl_sample_type_get_name (GstCLSampleType type);

/**
 * gst_cl_sample_is_equal:
 * @a: a description
 * @b: another
 *
 * Returns: whether the same bytes mean the same under both
 */
GST_CL_API gboolean gst_cl_sample_is_equal (
    const GstCLSample *a, const GstCLSample *b);

/**
 * gst_cl_sample_get_min:
 * @sample: a description of integers
 *
 * Returns: the smallest value
 */
GST_CL_API gint64 gst_cl_sample_get_min (const GstCLSample *sample);

/**
 * gst_cl_sample_get_max:
 * @sample: a description of integers
 *
 * Returns: the largest value
 */
GST_CL_API guint64 gst_cl_sample_get_max (const GstCLSample *sample);

/**
 * gst_cl_sample_from_real:
 * @sample: a description of integers
 * @real: a number
 *
 * Returns: the value that means @real, rounded half to even and saturated; a
 *   negative one in two's complement
 */
GST_CL_API guint64 gst_cl_sample_from_real (
    const GstCLSample *sample, gdouble real);

G_END_DECLS
