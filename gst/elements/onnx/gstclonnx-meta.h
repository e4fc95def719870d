/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Outputs as a GstTensorMeta, for the tensor decoders of GStreamer 1.28. */
#pragma once

#include <gst/nn/decode/gstnninference.h>
#include <gst/nn/onnx/gstonnxsetup.h>

G_BEGIN_DECLS

/* The field of video caps that lists the tensors of the meta. */
#define GST_CL_ONNX_META_FIELD "tensors"

typedef struct _GstCLOnnxMeta GstCLOnnxMeta;

/* Returns NULL if GStreamer has no such meta, or no output has an id. */
GstCLOnnxMeta *gst_cl_onnx_meta_new (const GstOnnxSetup *setup);
void gst_cl_onnx_meta_free (GstCLOnnxMeta *meta);

/* Adds the tensors to the field of fixed video caps. */
void gst_cl_onnx_meta_describe (
    const GstCLOnnxMeta *meta, GstStructure *fields);
/* Tells whether fixed caps list the tensors. */
gboolean gst_cl_onnx_meta_is_listed (
    const GstCLOnnxMeta *meta, const GstStructure *fields);

gboolean gst_cl_onnx_meta_attach (const GstCLOnnxMeta *meta,
    const GstNnInference *inference, const GstNnRequest *request,
    GstBuffer *buffer, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstCLOnnxMeta, gst_cl_onnx_meta_free)

G_END_DECLS
