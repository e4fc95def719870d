/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of clonnx. */
#pragma once

#include <gst/nn/onnx/gstonnxsetup.h>

G_BEGIN_DECLS

/* A buffer has at most this many memories, and each tensor takes one. */
#define GST_CL_ONNX_MAX_TENSORS 16

/* Returns the output's template, in system memory. */
GstCaps *gst_cl_onnx_caps_new_output (void);

/* @may_draw tells that the output may be the network's own picture. */
GstCaps *gst_cl_onnx_caps_transform (
    GstPadDirection direction, const GstCaps *caps, gboolean may_draw);

/* Returns the bytes of one of the variant's outputs. */
gsize gst_cl_onnx_get_tensor_size (const GstOnnxVariant *variant, guint index);

/* These take @candidates, and return fixed caps. */
GstCaps *gst_cl_onnx_caps_fixate_tensors (
    GstCaps *candidates, const GstOnnxVariant *variant);
GstCaps *gst_cl_onnx_caps_fixate_picture (
    GstCaps *candidates, const GstOnnxSetup *setup, const GstCLFrameInfo *in);

/* Refuses fixed @caps that do not describe the variant's outputs. */
gboolean gst_cl_onnx_caps_check_tensors (
    const GstCaps *caps, const GstOnnxVariant *variant, GError **error);

G_END_DECLS
