/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A walk visits each position of a shape, and knows the matching place in each
 * of its operands, whatever their layouts. A layer describes its walk once. The
 * host follows it to fold constants, and a kernel follows its encoded form. */
#pragma once

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/plan/gstnnplan.h>

G_BEGIN_DECLS

typedef struct {
  const GstNnTensor *tensor; /* NULL if the place is no address */
  gint64 place; /* in values from the tensor's first */
  gint64 strides[GST_NN_MAX_RANK]; /* along the axes of the walk */
} GstNnOperand;

typedef struct {
  GstNnShape shape;
  GstNnOperand operands[NN_MAX_OPERANDS]; /* the output first */
  guint n_operands;
  /* A bit for each axis along which a kernel's vectors must not lie. */
  guint scalar_axes;
  gint64 position[GST_NN_MAX_RANK];
} GstNnWalk;

/* Adds an operand whose last axes match those of the walk, or have a size of 1.
 * The caller may then change its strides. */
GstNnOperand *gst_nn_walk_add (GstNnWalk *walk, const GstNnTensor *tensor);

/* Moves to the next position in row-major order, or returns FALSE at the end.
 */
gboolean gst_nn_walk_advance (GstNnWalk *walk);

/* Orders and joins the axes to suit the plan's schedule, and adds constant
 * operands to its weights. @cost is the work for one value, in loads. */
void gst_nn_walk_encode (
    const GstNnWalk *walk, GstNnPlan *plan, gint64 cost, NnWalk *encoded);

/* Launches a copy from operand 1 to operand 0. */
void gst_nn_walk_emit_copy (const GstNnWalk *walk, GstNnPlan *plan);

/* Widens @shape so that @other is broadcast to it, as in numpy. */
gboolean gst_nn_shape_broadcast (
    GstNnShape *shape, const GstNnShape *other, GError **error);

/* Gives @tensor the order of axes that @model, of the same rank, has. */
void gst_nn_tensor_follow (GstNnTensor *tensor, const GstNnTensor *model);
/* Makes @axis the innermost, and keeps the others in row-major order. */
void gst_nn_tensor_set_dense_axis (GstNnTensor *tensor, gint axis);

G_END_DECLS
