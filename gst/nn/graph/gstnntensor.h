/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A typed N-dimensional array: a constant, or what a layer computes. */
#pragma once

#include <gst/nn/graph/gstnnerror.h>

G_BEGIN_DECLS

#define GST_NN_MAX_RANK 8
#define GST_NN_MAX_VALUES (1 << 28) /* in one tensor */

typedef enum {
  GST_NN_FLOAT32,
  GST_NN_FLOAT16,
  GST_NN_FLOAT64,
  GST_NN_BOOL,
  GST_NN_UINT8,
  GST_NN_INT8,
  GST_NN_UINT16,
  GST_NN_INT16,
  GST_NN_INT32,
  GST_NN_INT64,
} GstNnType;

/* The outermost axis comes first. A rank of 0 describes one value. */
typedef struct {
  gint rank;
  gint64 dims[GST_NN_MAX_RANK];
} GstNnShape;

#define GST_NN_SHAPE(...) \
  ((GstNnShape){ \
      sizeof ((gint64[]){ __VA_ARGS__ }) / sizeof (gint64), { __VA_ARGS__ } })

typedef struct _GstNnTensor GstNnTensor;

struct _GstNnTensor {
  guint index; /* among the graph's tensors; it never changes */
  gchar *name; /* untrusted text for messages, or NULL */
  GstNnType type;
  GstNnShape shape;
  /* The type in which the values are held, on the host and on the device. */
  GstNnType storage;
  /* A constant's values in row-major order; NULL for any other tensor. */
  GBytes *data;
  /* Whether this constant of float64 has lost bits as a float32. */
  gboolean is_rounded;
  /* A constant that was dequantized from 8 bits keeps its steps, as floats: one
   * for all values, or one for each position along @step_axis. Else NULL. */
  GBytes *steps;
  gint step_axis;

  /* The distance between neighbours along each axis, in values. It is row-major
   * until a pass chooses another layout. */
  gint64 strides[GST_NN_MAX_RANK];
  /* A tensor with a parent has no space of its own. Its first value lies
   * @offset values after the parent's first. */
  GstNnTensor *parent;
  gint64 offset;
};

const gchar *gst_nn_type_get_name (GstNnType type);
gsize gst_nn_type_get_size (GstNnType type);

/* Refuses negative sizes and more than GST_NN_MAX_VALUES values. The functions
 * below need a shape that passes. */
gboolean gst_nn_shape_check (const GstNnShape *shape, GError **error);
gint64 gst_nn_shape_count (const GstNnShape *shape);
gboolean gst_nn_shape_equal (const GstNnShape *a, const GstNnShape *b);

/* Holds a shape as "[1, 3, 224, 224]", until the end of the statement. */
typedef struct {
  gchar text[GST_NN_MAX_RANK * 22 + 3];
} GstNnShapeText;
GstNnShapeText gst_nn_shape_to_text (const GstNnShape *shape);
#define GST_NN_SHAPE_TEXT(shape) (gst_nn_shape_to_text (shape).text)

/* Checks @shape, and gives the tensor row-major strides and @type as its type
 * and storage. */
gboolean gst_nn_tensor_describe (GstNnTensor *tensor, GstNnType type,
    const GstNnShape *shape, GError **error);
/* Lays the values out with no gaps. @order lists the axes from the outermost,
 * and NULL stands for row-major. */
void gst_nn_tensor_set_order (GstNnTensor *tensor, const gint *order);
/* The bytes of its values, without any gaps. */
gsize gst_nn_tensor_get_size (const GstNnTensor *tensor);

static inline gint64
gst_nn_tensor_count (const GstNnTensor *tensor)
{
  return gst_nn_shape_count (&tensor->shape);
}

G_END_DECLS
