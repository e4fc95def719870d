/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An ONNX file, which is untrusted, and the graph that it describes. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>

G_BEGIN_DECLS

#define GST_ONNX_MAX_FILE_SIZE (1 << 30) /* also of all external data */
#define GST_ONNX_MAX_NODES (1 << 16)
#define GST_ONNX_MAX_OUTPUTS 256
#define GST_ONNX_MAX_OPSET 25

typedef struct {
  const gchar *name;
  GstNnType type;
  GstNnShape shape; /* with -1 for a free size */
} GstOnnxInput;

typedef struct _GstOnnxFile GstOnnxFile;

/* Refuses other kinds of file, and lists the unsupported operators. External
 * data is sought beside @path, and refused if that is NULL. */
GstOnnxFile *gst_onnx_file_parse (
    GBytes *bytes, const gchar *path, GError **error);
GstOnnxFile *gst_onnx_file_ref (GstOnnxFile *file);
void gst_onnx_file_unref (GstOnnxFile *file);

/* What these return lives as long as the file. */
const GstOnnxInput *gst_onnx_file_get_input (const GstOnnxFile *file);
const gchar *gst_onnx_file_get_metadata (
    const GstOnnxFile *file, const gchar *key);

/* Returns the files that the model names for its external data, each once. It
 * leaves out those whose names alone put them outside its folder. */
GStrv gst_onnx_file_list_locations (const GstOnnxFile *file);

/* Returns the graph of real-valued layers for an input of @shape, with all that
 * follows from constants and shapes folded. Its outputs have their names. Its
 * constants keep the file in memory. */
GstNnGraph *gst_onnx_file_read_graph (
    GstOnnxFile *file, const GstNnShape *shape, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOnnxFile, gst_onnx_file_unref)

G_END_DECLS
