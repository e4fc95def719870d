/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/device/gstclopencl.h>
#include <gst/cl/format/gstclsample.h>

G_BEGIN_DECLS

/**
 * gst_cl_source_define: (skip)
 * @source: kernel source under construction
 * @name: a macro's name
 * @value: its value
 *
 * Appends a `#define`.
 */
GST_CL_API void gst_cl_source_define (
    GString *source, const gchar *name, gint64 value);

/**
 * gst_cl_sample_get_quantization: (skip)
 * @sample: a description
 *
 * Returns: the scale and zero point as kernels take them; 1 and 0 if @sample
 *   is not quantized
 */
GST_CL_API cl_float2 gst_cl_sample_get_quantization (const GstCLSample *sample);

/**
 * gst_cl_source_add_sample: (skip)
 * @source: kernel source under construction
 * @prefix: starts the name of everything that is added
 * @sample: a description
 * @lanes: samples in a vector: 1, 2, 4, 8 or 16
 * @precise: whether real numbers are doubles, where the device has them
 *
 * Appends the types and functions of `kernels/sample.cl` for @sample. The text
 * does not depend on the scale or zero point.
 */
GST_CL_API void gst_cl_source_add_sample (GString *source, const gchar *prefix,
    const GstCLSample *sample, guint lanes, gboolean precise);

G_END_DECLS
