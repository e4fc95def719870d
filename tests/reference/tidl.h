/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A plain executor of TIDL networks. Its description of a network keeps TI's
 * stored values and codes, so that a test which writes it to TI's files also
 * checks the loader. */
#pragma once

#include <glib.h>

#define REF_TIDL_MAX_LAYERS 256
#define REF_TIDL_MAX_LINKS 16

typedef enum {
  REF_DATA,
  REF_CONVOLUTION,
  REF_POOLING,
  REF_RELU,
  REF_PRELU,
  REF_ELTWISE,
  REF_INNER_PRODUCT,
  REF_SOFTMAX,
  REF_BATCH_NORM,
  REF_BIAS,
  REF_SCALE,
  REF_DECONVOLUTION,
  REF_CONCAT,
  REF_SPLIT,
  REF_SLICE,
  REF_CROP,
  REF_FLATTEN,
  REF_DROPOUT,
  REF_ARGMAX,
  REF_DETECTION,
} RefTidlType;

enum {
  REF_RELU_PLAIN,
  REF_RELU_PARAMETRIC,
  REF_RELU_SIX
};
enum {
  REF_POOL_MAX,
  REF_POOL_AVERAGE
};
enum {
  REF_PRODUCT,
  REF_SUM,
  REF_MAXIMUM
};

typedef struct {
  gint channels, height, width;
  gboolean is_signed;
  gint64 q;
  gint *values;
} RefTidlTensor;

typedef struct {
  gint x, y;
} RefTidlPair;

typedef struct {
  RefTidlType type;
  gint n_inputs, n_outputs;
  RefTidlTensor *inputs[REF_TIDL_MAX_LINKS], *outputs[REF_TIDL_MAX_LINKS];

  RefTidlPair kernel, stride, dilation, pad, offset;
  gint groups, operation, pool_type, relu_type;
  gboolean has_bias, has_pooling, has_relu, centered;

  gint weight_q, zero_weight, bias_q, slope_q, zero_slope;
  gint n_weights, n_biases, n_slopes, n_priors;
  gint *weights, *biases, *slopes; /* as stored */
  gfloat *priors;

  gint n_classes, background, top_k, keep_top_k;
  gfloat score_threshold, overlap_threshold;
  gfloat *records; /* a detection layer's output */

  gboolean requantizes;
  gint64 stored_min, stored_max; /* in the file */
  gint64 range_min, range_max; /* used for the last frame */
  gint64 first_scale, last_scale; /* of the accumulator */
  gint64 seen_min, seen_max; /* in the last frame */
} RefTidlLayer;

typedef struct {
  gint weight_size, slope_size;
  gint early_weight, late_weight, margin;
  gint n_layers, n_tensors;
  RefTidlLayer layers[REF_TIDL_MAX_LAYERS]; /* the first is the input */
  RefTidlTensor tensors[2 * REF_TIDL_MAX_LAYERS];
  gint frame; /* set it to 0 to restart the history */
} RefTidlNet;

gint ref_tidl_get_size (const RefTidlTensor *tensor);

/* Sets each stored range to @percent of what this input gives. */
void ref_tidl_calibrate (RefTidlNet *net, const guint8 *input, gint percent);

/* Fills in every tensor's values and q. */
void ref_tidl_run (RefTidlNet *net, const guint8 *input);

void ref_tidl_detect (RefTidlLayer *layer);
