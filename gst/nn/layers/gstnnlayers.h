/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rows of the layers that compute in real numbers, and their settings. Each
 * has one output.
 *
 * On the device every value is a float, which holds an integer exactly up to
 * GST_NN_MAX_EXACT_INTEGER. Constants keep their integer types, and those of
 * any floating-point type are held as float32. */
#pragma once

#include <gst/nn/graph/gstnngraph.h>
#include <kernels/nn/abi.h>

G_BEGIN_DECLS

#define GST_NN_MAX_EXACT_INTEGER (1 << 24)
/* This limits a window's taps, stride, dilation and padding along one axis. */
#define GST_NN_MAX_WINDOW 4096

/* Applies a function to up to three inputs, which are broadcast as in numpy. */
extern const GstNnKind gst_nn_kind_map;
typedef struct {
  NnFunction function;
  GstNnType type; /* of the output */
  gfloat a, b;
} GstNnMap;

/* Slices, transposes or broadcasts its input, and moves nothing. */
extern const GstNnKind gst_nn_kind_view;
typedef struct {
  GstNnShape shape;
  /* For each axis of the output, the input's axis along which it moves, and how
   * far each time. An increment of 0 repeats the values. */
  gint axes[GST_NN_MAX_RANK];
  gint64 increments[GST_NN_MAX_RANK];
  gint64 starts[GST_NN_MAX_RANK]; /* for each axis of the input */
} GstNnView;
/* Returns the view that shows all of a tensor of @shape as it is. */
GstNnView gst_nn_view_whole (const GstNnShape *shape);

/* Keeps the values in row-major order. Its settings are the new GstNnShape. */
extern const GstNnKind gst_nn_kind_reshape;

/* Joins its inputs. Its settings are the axis, as a gint. */
extern const GstNnKind gst_nn_kind_concat;

/* Replaces an axis of input 0 by the values at the positions of input 1, whose
 * axes take its place. A negative position counts from the end. With a third
 * input, both are constants of [outputs, taps], and it weighs the taps. */
extern const GstNnKind gst_nn_kind_gather;
typedef struct {
  gint axis;
  gfloat fill; /* the value at a position outside the axis */
} GstNnGather;

/* Reduces some axes to a size of 1. */
extern const GstNnKind gst_nn_kind_reduce;
typedef struct {
  NnReduction reduction;
  guint axes; /* a bit for each */
} GstNnReduce;

/* Multiplies the matrices in the last two axes, and broadcasts the others. */
extern const GstNnKind gst_nn_kind_product;

typedef struct {
  gint64 n_taps, stride, dilation;
  /* A transposed convolution crops its output by these instead, and a negative
   * number extends it. */
  gint64 pad_before, pad_after;
} GstNnWindowAxis;
#define GST_NN_ONE_TAP ((GstNnWindowAxis){ 1, 1, 1, 0, 0 })

/* Pools [N, C, H, W], or [N, C, W] with one tap along y. */
extern const GstNnKind gst_nn_kind_pool;
typedef struct {
  GstNnWindowAxis x, y;
  gboolean averages, counts_padding;
  gboolean rounds_up; /* whether a last window may pass the padding's end */
} GstNnPool;

/* Convolves [N, C, H, W] or [N, C, W]. */
extern const GstNnKind gst_nn_kind_convolution;
enum {
  GST_NN_CONVOLUTION_INPUT,
  /* These constants are [outputs, inputs of a group, y, x], or in a transposed
   * convolution [inputs, outputs of a group, y, x]. */
  GST_NN_CONVOLUTION_WEIGHTS,
  GST_NN_CONVOLUTION_BIASES, /* optional, and constant */
  GST_NN_CONVOLUTION_RESIDUAL, /* optional, and only set by fusion */
  GST_NN_CONVOLUTION_N_INPUTS,
};
typedef struct {
  GstNnWindowAxis x, y;
  gint64 n_groups;
  gboolean is_transposed;
  /* This makes it a product with a constant matrix: the channels are the last
   * of one to four axes, and the weights have two axes. */
  gboolean is_matrix;

  /* Fusion sets the rest. Each array has a value for each output channel, or is
   * NULL. The output is function (scale * (sum + bias) + shift), plus the
   * residual, clipped to the range from low to high. */
  gfloat *scales, *shifts, *slopes;
  GstNnMap activation;
  gboolean clips;
  gfloat low, high;
  /* Unless this is 0, each input is this times an integer from -255 to 255. */
  gfloat input_step;
} GstNnConvolution;
gint gst_nn_convolution_get_channel_axis (const GstNnLayer *layer);
/* Tells whether there are several channels, each with one filter of its own. */
gboolean gst_nn_convolution_is_depthwise (const GstNnLayer *layer);

G_END_DECLS
