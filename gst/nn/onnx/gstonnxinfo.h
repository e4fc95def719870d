/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GStreamer's .modelinfo file, which describes a model's tensors. */
#pragma once

#include <gst/nn/decode/gstnndecoder.h>

G_BEGIN_DECLS

#define GST_ONNX_MAX_INFO_SIZE (1 << 20)

/* Reads MODEL.onnx.modelinfo, or else MODEL.modelinfo. If there is neither, the
 * result is empty. */
GKeyFile *gst_onnx_info_load (const gchar *model_path, GError **error);
GKeyFile *gst_onnx_info_parse (GBytes *bytes, GError **error);

/* Returns a value without the blanks around it, or NULL. */
gchar *gst_onnx_info_dup (GKeyFile *info, const gchar *group, const gchar *key);

/* Replaces the means and deviations by the tensor's ranges, if it has any. */
gboolean gst_onnx_info_apply_ranges (GKeyFile *info, const gchar *tensor,
    gint n_channels, GstNnConvention *convention, GError **error);

/* Returns the decoder that a tensor's id stands for, or else `auto`. */
GstNnDecoderId gst_onnx_info_get_decoder (GKeyFile *info, const gchar *tensor);
/* Returns text that covers all the answers of gst_onnx_info_get_decoder(). */
gchar *gst_onnx_info_list_decoders (GKeyFile *info);

G_END_DECLS
