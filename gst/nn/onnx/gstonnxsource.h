/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's files as they were when an element started. A source holds none of
 * the weights, and reads them again for each graph. */
#pragma once

#include <gst/nn/onnx/gstonnxfile.h>
#include <gst/nn/run/gstnnshared.h>

G_BEGIN_DECLS

/* What the main file says of itself. All sources of one file share this, so
 * only the first has to parse it. */
typedef struct {
  GstNnShared shared;
  GstOnnxInput input;
  GStrv names; /* of the classes, or NULL */
  GStrv locations; /* of its external data */
} GstOnnxHeader;

/* It never changes. Release it with gst_nn_shared_unref(). */
typedef struct {
  GstNnShared shared;
  gchar *path;
  /* This text changes with the file and with its external data. */
  gchar *identity;
  GstOnnxHeader *header;
} GstOnnxSource;

/* Sets @file if this call had to parse it. */
GstOnnxSource *gst_onnx_source_new (
    const gchar *path, GstOnnxFile **file, GError **error);

/* @file saves reading it again, and may be NULL. Fails if the files have
 * changed. Any thread may call this. */
GstNnGraph *gst_onnx_source_read_graph (const GstOnnxSource *source,
    GstOnnxFile *file, const GstNnShape *shape, GError **error);

G_END_DECLS
