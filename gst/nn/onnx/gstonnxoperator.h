/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of the operators that can be read. */
#pragma once

#include <gst/nn/graph/gstnntensor.h>

G_BEGIN_DECLS

typedef struct _GstOnnxNode GstOnnxNode; /* see gstonnxnode.h */

/* A row of the table of operators. */
typedef struct {
  const gchar *name;
  /* Returns the first output. */
  GstNnTensor *(*read) (GstOnnxNode *node, gint variant);
  gint variant; /* for a function that serves several operators */
  guint max_inputs;
} GstOnnxOperator;

/* Each file of operators has a table, which ends with an empty row. */
extern const GstOnnxOperator gst_onnx_arithmetic_operators[];
extern const GstOnnxOperator gst_onnx_network_operators[];
extern const GstOnnxOperator gst_onnx_resampling_operators[];
extern const GstOnnxOperator gst_onnx_shape_operators[];

const GstOnnxOperator *gst_onnx_find_operator (const gchar *name);

G_END_DECLS
