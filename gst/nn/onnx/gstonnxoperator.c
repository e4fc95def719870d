/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxoperator.h>

const GstOnnxOperator *
gst_onnx_find_operator (const gchar *name)
{
  static const GstOnnxOperator *const tables[] = {
    gst_onnx_network_operators,
    gst_onnx_arithmetic_operators,
    gst_onnx_shape_operators,
    gst_onnx_resampling_operators,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++) {
    for (const GstOnnxOperator *row = tables[i]; row->name; row++) {
      if (g_str_equal (row->name, name))
        return row;
    }
  }
  return NULL;
}
