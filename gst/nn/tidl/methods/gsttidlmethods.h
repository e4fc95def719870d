/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The ways to run a layer with weights. Each has its own kernel and its own
 * layout of the weights, and all give the same bytes. */
#pragma once

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/nn/tidl/plan/gsttidlplan.h>

G_BEGIN_DECLS

extern const GstNnMethod gst_tidl_method_bytes, gst_tidl_method_sparse,
    gst_tidl_method_dense, gst_tidl_method_matrix, gst_tidl_method_scaling,
    gst_tidl_method_doubling, gst_tidl_method_general;

/* This limits the patches of a CPU's convolution. */
#define MAX_SCRATCH_SIZE (64 << 20)
/* With fewer outputs in a plane, nearly all of a tile is wasted. */
#define MIN_TILED_AREA 4

/* Returns the layer's shapes and windows. */
TidlArgs gst_tidl_method_describe (
    const GstNnPlan *plan, const GstNnLayer *layer);
/* The same, after adding the biases. @scratch becomes the side's offset. */
TidlArgs gst_tidl_method_start (
    GstNnPlan *plan, const GstNnLayer *layer, gint scratch);

/* Defines a method that sums in 32 bits and has no PReLU, from two functions
 * that take the layer's filters and its arguments. */
#define GST_TIDL_DEFINE_FAST_METHOD(name, fits, add) \
  static gboolean name##_fits_layer ( \
      const GstNnPlan *plan, const GstNnLayer *layer, gint64 *scratch_size) \
  { \
    const GstTidlFilters *filters = layer->params; \
    TidlArgs args = gst_tidl_method_describe (plan, layer); \
    return filters->suits_fast_methods && \
        fits (filters, &args, &gst_tidl_plan_get_dialect (plan)->schedule, \
            scratch_size); \
  } \
  static void name##_emit ( \
      GstNnPlan *plan, const GstNnLayer *layer, gint scratch) \
  { \
    add (plan, layer->params, gst_tidl_method_start (plan, layer, scratch)); \
  } \
  const GstNnMethod gst_tidl_method_##name = { #name, name##_fits_layer, \
    name##_emit }

/* Returns how many inputs @n_outputs neighbouring outputs span. */
static inline gint
get_reach (const TidlAxis *axis, gint n_outputs)
{
  return (n_outputs - 1) * axis->stride +
      (axis->kernel_size - 1) * axis->dilation + 1;
}

G_END_DECLS
