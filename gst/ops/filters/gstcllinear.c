/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstcllinear.h"

#include "kernels/filters/linear.cl.h"
#include "kernels/filters/matrix.cl.h"
#include "kernels/filters/separable.cl.h"
#include "kernels/filters/sobel.cl.h"

gboolean
gst_cl_linear_configure (
    GstCLWindowFilter *filter, const GstCLLinear *linear, GError **error)
{
  static const struct {
    const gchar *name;
    const gchar *source;
  } methods[] = {
    [GST_CL_LINEAR_SEPARABLE] = { "separable", separable_cl },
    [GST_CL_LINEAR_MATRIX] = { "matrix", matrix_cl },
    [GST_CL_LINEAR_SOBEL] = { "sobel", sobel_cl },
  };
  g_autoptr (GString) source = g_string_new (NULL);

  gst_cl_source_define (source, "SCALED", linear->scaled);
  gst_cl_source_define (source, "SKIPS_ZEROS", linear->skips_zeros);
  g_string_append (source, linear_cl);
  g_string_append (source, methods[linear->method].source);

  const GstCLWindowSpec spec = {
    .name = methods[linear->method].name,
    .arithmetic = source->str,
    .numbers = &linear->numbers,
    .numbers_size = sizeof linear->numbers,
    .components = linear->components,
    .radius_x = linear->radius_x,
    .radius_y = linear->radius_y,
    .separable = linear->method == GST_CL_LINEAR_SEPARABLE,
    .fixed_point = linear->fixed_point,
  };
  return gst_cl_window_filter_configure (filter, &spec, error);
}
