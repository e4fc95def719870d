/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/nn/onnx/gstonnxfile.h>
#include <gst/nn/onnx/onnx.pb-c.h>

G_BEGIN_DECLS

/* A file's names are cut to this format in messages. */
#define NAME "\"%.80s\""

struct _GstOnnxFile {
  Onnx__ModelProto *model;
  gchar *path; /* or NULL */
  gint opset;
  GHashTable *initializers; /* Onnx__TensorProto, by name */
  GstOnnxInput input;
};

/* Returns an optional string of the schema, which may be NULL, as text. */
static inline const gchar *
gst_onnx_text (const gchar *string)
{
  return string ? string : "";
}

/* Repairs a message that quotes a file, and returns NULL. */
gpointer gst_onnx_finish_error (GError **error);

/* Refuses a TensorProto.DataType that has no GstNnType, by name. */
gboolean gst_onnx_convert_type (gint64 number, GstNnType *type, GError **error);

/* @external_size adds up the bytes that come from other files. */
GstNnTensor *gst_onnx_read_constant (GstOnnxFile *file, GstNnGraph *graph,
    const Onnx__TensorProto *proto, gint64 *external_size, GError **error);

G_END_DECLS
