/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIDL's rows in the table of layers, and each row's settings.
 *
 * A tensor has the shape [1, channels, height, width], and 8-bit integers x
 * with a scale q: real = 256 x / q. Only the input's q is fixed, and the others
 * follow from the layers' ranges. Weights and biases have scales of the same
 * form. The file states every shape, so a row's `infer` only checks them. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>
#include <kernels/tidl/abi.h>

G_BEGIN_DECLS

#define GST_TIDL_MAX_WEIGHTS (1 << 27) /* in all layers together */
#define GST_TIDL_MAX_WINDOW 4096 /* kernel, stride, dilation and padding */
#define GST_TIDL_MAX_OPERATIONS (G_GINT64_CONSTANT (1) << 38) /* a frame */
#define GST_TIDL_MAX_BOXES 4096 /* ranked in a class, and kept in all */

/* The floats in a record of a detection layer's output: image, class, score,
 * left, top, right and bottom. */
#define GST_TIDL_RECORD_LENGTH 7

typedef struct {
  GstNnKind base;
  /* A layer has at least one output, unless this is 0. */
  guint max_outputs;
  /* How the outputs' scale follows from the inputs': a TIDL_RULE_*. */
  gint rule;
  /* Optional: checks and completes a layer once the whole graph is loaded. */
  gboolean (*finish) (
      GstNnLayer *layer, const GstNnGraph *graph, GError **error);
} GstTidlKind;

/* The settings of every layer start with this. */
typedef struct {
  guint number; /* its place in the graph */
  gint32 q; /* of the outputs, under TIDL_RULE_FIXED */
  gint32 range_min, range_max; /* of the accumulator, as calibrated */
  gint activation; /* a TIDL_ACTIVATION_* */
} GstTidlCommon;

/* These have no other settings. */
extern const GstTidlKind gst_tidl_input, gst_tidl_output, gst_tidl_sum,
    gst_tidl_maximum, gst_tidl_product, gst_tidl_concat, gst_tidl_slice,
    gst_tidl_reshape, gst_tidl_relu, gst_tidl_global_average, gst_tidl_argmax,
    gst_tidl_softmax;

/* A window along rows or columns. Tap k of output i reads position
 * i * stride - pad + shift + k * dilation. */
typedef struct {
  gint kernel, stride, dilation, pad, shift;
} GstTidlAxis;

/* Every layer with weights is described as a convolution. */
typedef struct {
  GstTidlCommon common;
  GstTidlAxis x, y;
  gint pooling; /* a TIDL_POOL_* of 2x2, with stride 2, that follows */
  gint in_channels, out_channels, groups;
  gint32 weight_q, bias_q;
  /* A model frees the arrays once it has its own form of them. */
  gint32 *weights; /* [out_channels][in_channels / groups][y][x] */
  gint32 *biases; /* [out_channels] */
  gint32 *slopes; /* [out_channels], times 256; only with PReLU */

  /* `finish` sets these. The extremes are those of the weights and of zero. */
  gint32 least_weight, greatest_weight;
  gboolean suits_fast_methods; /* it has no PReLU, and its sums fit 32 bits */
} GstTidlFilters;

extern const GstTidlKind gst_tidl_convolution, gst_tidl_deconvolution,
    gst_tidl_inner_product, gst_tidl_batch_norm;

typedef struct {
  GstTidlCommon common;
  GstTidlAxis x, y;
  gint type; /* a TIDL_POOL_* */
} GstTidlPooling;

extern const GstTidlKind gst_tidl_pooling;

typedef struct {
  GstTidlCommon common;
  gint left, top;
} GstTidlCrop;

extern const GstTidlKind gst_tidl_crop;

/* A grid of prior boxes. Lengths are in pixels of the image. */
typedef struct {
  gint n_priors, grid_width, grid_height;
  gfloat image_width, image_height, step_x, step_y, offset;
  gfloat variances[TIDL_BOX_COORDINATES];
  gfloat *sizes; /* width and height of each prior */
} GstTidlHead;

/* The host completes this layer. So `finish` turns its output into floats:
 * every decoded box as four coordinates, and then a row of scores for each
 * class. */
typedef struct {
  GstTidlCommon common;
  gint n_classes, background;
  gint top_k; /* ranked in each class */
  gint keep_top_k;
  gfloat score_threshold, overlap_threshold;
  GArray *heads; /* GstTidlHead */
  guint n_records, n_boxes; /* `finish` sets these */
} GstTidlDetection;

extern const GstTidlKind gst_tidl_detection;

/* Takes @layer, whose outputs are described, checks it and appends it. */
gboolean gst_tidl_graph_add_layer (
    GstNnGraph *graph, GstNnLayer *layer, GError **error);
/* Finds the inputs and outputs and checks the rest, once the arrays are loaded.
 * A graph that passes can be run, unless it is too large to be planned. */
gboolean gst_tidl_graph_finish (GstNnGraph *graph, GError **error);
/* Frees the layers' weights, biases and slopes, and keeps their shapes. */
void gst_tidl_graph_drop_weights (GstNnGraph *graph);
/* Returns the layer that writes the graph's last output. */
const GstNnLayer *gst_tidl_graph_get_last_layer (const GstNnGraph *graph);

static inline const GstNnTensor *
gst_tidl_graph_get_last_output (const GstNnGraph *graph)
{
  return graph->outputs->pdata[graph->outputs->len - 1];
}

static inline const GstTidlKind *
gst_tidl_layer_get_kind (const GstNnLayer *layer)
{
  return (const GstTidlKind *) layer->kind;
}

/* Returns NULL for a layer without weights. */
static inline GstTidlFilters *
gst_tidl_layer_get_filters (const GstNnLayer *layer)
{
  return gst_tidl_layer_get_kind (layer)->rule == TIDL_RULE_WEIGHTED
      ? layer->params
      : NULL;
}

/* Returns the number of weights of one output channel. */
gint64 gst_tidl_filters_get_size (const GstTidlFilters *filters);

/* Returns a tensor's sign and shape, with an offset of 0. */
static inline TidlView
gst_tidl_view_of (const GstNnTensor *tensor)
{
  const gint64 *dims = tensor->shape.dims;

  return (TidlView){ 0, tensor->type == GST_NN_INT8, (gint) dims[1],
    (gint) dims[2], (gint) dims[3] };
}

static inline gint
gst_tidl_view_get_size (TidlView view)
{
  return view.channels * view.height * view.width;
}

/* The rest is for the files that define rows. */

/* Returns a window's output length before any pooling; 0 if it is too long. */
gint gst_tidl_axis_get_length (const GstTidlAxis *axis, gint input_length);
gboolean gst_tidl_check_axis (const GstTidlAxis *axis, GError **error);
gboolean gst_tidl_check_shape (const GstNnTensor *tensor, gint channels,
    gint64 height, gint64 width, GError **error);
gboolean gst_tidl_check_size (
    const GstNnTensor *tensor, gint64 size, GError **error);
gint64 gst_tidl_add_sizes (GstNnTensor *const *tensors, guint count);

G_END_DECLS
