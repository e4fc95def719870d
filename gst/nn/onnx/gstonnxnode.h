/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an operator uses to turn its node into layers.
 *
 * The first failure stays in the node. After it, these functions do nothing and
 * return harmless values: a tensor is never NULL, and an axis is always below
 * GST_NN_MAX_RANK. So an operator is written as a formula, with no checks
 * between its steps. */
#pragma once

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/onnx/gstonnxfile-private.h>
#include <gst/nn/onnx/gstonnxoperator.h>

G_BEGIN_DECLS

#define GST_ONNX_INEXACT_INTEGER \
  "the integer %.0f is not supported, because a float cannot hold it"

#define GST_ONNX_NO_INPUT G_MAXUINT

struct _GstOnnxNode {
  GstOnnxFile *file;
  GstNnGraph *graph;
  const Onnx__NodeProto *proto;
  GstNnTensor **inputs; /* NULL where one is left out */
  GstNnTensor **outputs; /* an operator sets those after the first */
  gint64 *external_size;

  /* A bit for each attribute that was asked for. Any other is refused. */
  guint64 known_attributes;
  GError *error;
};

/* Runs the node's operator, which must exist. */
void gst_onnx_node_read (GstOnnxNode *node);

/* Failures. Each returns a harmless tensor. */

GstNnTensor *gst_onnx_fail (GstOnnxNode *node, GstNnError code,
    const gchar *format, ...) G_GNUC_PRINTF (3, 4);
#define GST_ONNX_FAIL(node, code, ...) \
  gst_onnx_fail (node, GST_NN_ERROR_##code, __VA_ARGS__)
/* Returns @value, or @min after a failure. */
gint64 gst_onnx_check (
    GstOnnxNode *node, const gchar *name, gint64 value, gint64 min, gint64 max);
/* Checks @axis, and counts a negative one from the end. */
gint gst_onnx_check_axis (GstOnnxNode *node, gint64 axis, gint rank);

/* Inputs and attributes. */

GstNnTensor *gst_onnx_input (GstOnnxNode *node, guint index);
GstNnTensor *gst_onnx_optional (GstOnnxNode *node, guint index);
const Onnx__AttributeProto *gst_onnx_attribute (
    GstOnnxNode *node, const gchar *name);
gint64 gst_onnx_integer (GstOnnxNode *node, const gchar *name, gint64 fallback);
gfloat gst_onnx_real (GstOnnxNode *node, const gchar *name, gfloat fallback);
/* Returns the index of a string among @choices, of which the first is the
 * default, and the last NULL. */
gint gst_onnx_choice (
    GstOnnxNode *node, const gchar *name, const gchar *const *choices);
/* Refuses any value of an attribute but @value. */
void gst_onnx_require (GstOnnxNode *node, const gchar *name, gint64 value);
GstNnType gst_onnx_type (GstOnnxNode *node, gint64 number);

/* Returns the constant that older opsets give as attribute @name and newer ones
 * as input @index, or NULL if there is neither. */
GstNnTensor *gst_onnx_setting (
    GstOnnxNode *node, const gchar *name, guint index);

typedef struct {
  gint length; /* 0 if the setting is absent */
  gint64 values[2 * GST_NN_MAX_RANK];
  gdouble reals[2 * GST_NN_MAX_RANK];
} GstOnnxList;
/* Returns a short setting's values. */
GstOnnxList gst_onnx_list (GstOnnxNode *node, const gchar *name, guint index);
/* Returns the checked axes of the setting "axes", or else the first @count. */
GstOnnxList gst_onnx_axes (
    GstOnnxNode *node, guint index, gint rank, gint count);

/* New tensors. */

/* Sets @values to the zeros to fill, or to NULL after a failure. */
GstNnTensor *gst_onnx_constant (GstOnnxNode *node, GstNnType type,
    const GstNnShape *shape, gpointer *values);
GstNnTensor *gst_onnx_scalar (GstOnnxNode *node, GstNnType type, gdouble value);
GstNnTensor *gst_onnx_apply (GstOnnxNode *node, const GstNnKind *kind,
    gconstpointer params, GstNnTensor *const *inputs, guint n_inputs);
/* @y and @z may be NULL in this. */
GstNnTensor *gst_onnx_map (GstOnnxNode *node, GstNnMap map, GstNnTensor *x,
    GstNnTensor *y, GstNnTensor *z);
/* The result has the type of @x, and @y may be NULL. */
GstNnTensor *gst_onnx_compute (
    GstOnnxNode *node, NnFunction function, GstNnTensor *x, GstNnTensor *y);
GstNnTensor *gst_onnx_reshape (
    GstOnnxNode *node, GstNnTensor *x, const GstNnShape *shape);
/* Removes the axes that have a bit in @axes. */
GstNnTensor *gst_onnx_squeeze (GstOnnxNode *node, GstNnTensor *x, guint axes);
/* Reshapes a list so that it is broadcast along @axis of @model. */
GstNnTensor *gst_onnx_align (
    GstOnnxNode *node, GstNnTensor *list, const GstNnTensor *model, gint axis);
/* @order has a checked axis of @x for each of the result's. */
GstNnTensor *gst_onnx_transpose (
    GstOnnxNode *node, GstNnTensor *x, const gint64 *order);
GstNnTensor *gst_onnx_expand (
    GstOnnxNode *node, GstNnTensor *x, const GstNnShape *shape);

G_END_DECLS
