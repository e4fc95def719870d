/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How clonnx turns samples into a network's numbers, and back. */
#pragma once

#include <gst/nn/decode/gstnninference.h>
#include <gst/nn/onnx/gstonnxsetup.h>

G_BEGIN_DECLS

#define GST_CL_ONNX_AUTO_ORDER (-1)

/* These are the properties of the same names. */
typedef struct {
  gchar *mean, *deviation;
  gint channel_order;
  GstCLFit fit;
} GstCLOnnxScaling;

/* The properties override a .modelinfo, and that overrides the decoder. */
gboolean gst_cl_onnx_scaling_choose (const GstCLOnnxScaling *settings,
    const GstOnnxSetup *setup, GstNnConvention *convention, GError **error);
/* Sets the convention of a picture from that of the input. */
gboolean gst_cl_onnx_scaling_choose_output (const GstOnnxSetup *setup,
    GstNnInferenceSettings *settings, GError **error);

/* Returns the properties that would give @convention. */
gchar *gst_cl_onnx_scaling_to_string (
    const GstNnConvention *convention, gint n_channels);

G_END_DECLS
