/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values of constants, on the host. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>

G_BEGIN_DECLS

static inline gboolean
gst_nn_type_is_real (GstNnType type)
{
  return type <= GST_NN_FLOAT64;
}

/* As gst_nn_tensor_describe(), with float32 as the storage of any real type. */
gboolean gst_nn_values_describe (GstNnTensor *tensor, GstNnType type,
    const GstNnShape *shape, GError **error);

/* These read a constant of any type. A real is truncated, and saturates. */
gdouble gst_nn_values_get_real (const GstNnTensor *tensor, gint64 index);
gint64 gst_nn_values_get_integer (const GstNnTensor *tensor, gint64 index);

/* These write into values of @storage. An integer wraps if it is too large. */
void gst_nn_values_set_real (
    gpointer values, GstNnType storage, gint64 index, gdouble value);
void gst_nn_values_set_integer (
    gpointer values, GstNnType storage, gint64 index, gint64 value);

/* Copies a value of @tensor into values of the same storage. */
void gst_nn_values_copy (
    gpointer values, gint64 index, const GstNnTensor *tensor, gint64 source);

/* Refuses a computed @tensor that holds no real numbers, or none at all. */
gboolean gst_nn_values_check_real (const GstNnTensor *tensor, GError **error);

G_END_DECLS
