/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A quantized network, with no trace of the file that it came from.
 *
 * A tensor is planar 8-bit integers x and a scale q, with real = 256 x / q.
 * Only the input's q is fixed; the others follow from the layers' ranges.
 * Weights and biases have scales of the same form. */
#pragma once

#include <gst/tidl/gsttidlerror.h>

G_BEGIN_DECLS

#define GST_TIDL_MAX_LINKS 16 /* inputs, or outputs, of a layer */
#define GST_TIDL_MAX_TENSOR_SIZE (1 << 28)
#define GST_TIDL_MAX_WEIGHTS (1 << 27) /* in all layers together */
#define GST_TIDL_MAX_WINDOW 4096 /* kernel, stride, dilation and padding */
#define GST_TIDL_MAX_OPERATIONS (G_GINT64_CONSTANT (1) << 38) /* a frame */
#define GST_TIDL_MAX_BOXES 4096 /* ranked in a class, and kept in all */

/* The floats in a record of a detection layer's output: image, class, score,
 * left, top, right and bottom. */
#define GST_TIDL_RECORD_LENGTH 7

typedef enum {
  GST_TIDL_LAYER_INPUT,
  GST_TIDL_LAYER_OUTPUT,
  GST_TIDL_LAYER_CONVOLUTION,
  GST_TIDL_LAYER_DECONVOLUTION,
  GST_TIDL_LAYER_INNER_PRODUCT,
  GST_TIDL_LAYER_BATCH_NORM,
  GST_TIDL_LAYER_POOLING,
  GST_TIDL_LAYER_GLOBAL_AVERAGE,
  GST_TIDL_LAYER_SUM,
  GST_TIDL_LAYER_MAXIMUM,
  GST_TIDL_LAYER_PRODUCT,
  GST_TIDL_LAYER_CONCAT,
  GST_TIDL_LAYER_SLICE,
  GST_TIDL_LAYER_RESHAPE, /* each output has the input's bytes */
  GST_TIDL_LAYER_CROP,
  GST_TIDL_LAYER_RELU,
  GST_TIDL_LAYER_ARGMAX,
  GST_TIDL_LAYER_SOFTMAX,
  GST_TIDL_LAYER_DETECTION,
} GstTidlLayerType;

typedef enum {
  GST_TIDL_ACTIVATION_NONE,
  GST_TIDL_ACTIVATION_RELU,
  GST_TIDL_ACTIVATION_RELU6,
  GST_TIDL_ACTIVATION_PRELU,
} GstTidlActivation;

typedef enum {
  GST_TIDL_POOLING_NONE,
  GST_TIDL_POOLING_MAX,
  GST_TIDL_POOLING_AVERAGE,
} GstTidlPooling;

typedef struct {
  gint id; /* its name in messages and traces */
  gboolean is_signed;
  gint channels, height, width;
} GstTidlTensor;

/* A window along rows or columns. Tap k of output i reads position
 * i * stride - pad + shift + k * dilation. A crop uses the shift alone. */
typedef struct {
  gint kernel, stride, dilation, pad, shift;
} GstTidlAxis;

/* A grid of prior boxes. Lengths are in pixels of the image. */
typedef struct {
  gint n_priors, grid_width, grid_height;
  gfloat image_width, image_height, step_x, step_y, offset;
  gfloat variances[4];
  gfloat *sizes; /* width and height of each prior */
} GstTidlHead;

typedef struct {
  gint n_classes, background;
  gint top_k; /* ranked in each class */
  gint keep_top_k;
  gfloat score_threshold, overlap_threshold;
  GArray *heads; /* GstTidlHead */
} GstTidlDetection;

typedef struct {
  GstTidlLayerType type;
  /* Indices into the graph's tensors. */
  guint n_inputs, inputs[GST_TIDL_MAX_LINKS];
  guint n_outputs, outputs[GST_TIDL_MAX_LINKS];

  gint32 range_min, range_max; /* of the accumulator, as calibrated */
  GstTidlActivation activation;
  GstTidlPooling pooling; /* after a convolution: 2x2, with stride 2 */
  GstTidlAxis x, y;

  /* Every layer with weights is described as a convolution. */
  gint in_channels, out_channels, groups;
  gint32 weight_q, bias_q;
  gint32 *weights; /* [out_channels][in_channels / groups][y][x] */
  gint32 *biases; /* [out_channels] */
  gint32 *slopes; /* [out_channels], times 256; only with PReLU */

  GstTidlDetection detection;
} GstTidlLayer;

typedef struct {
  GArray *tensors; /* GstTidlTensor */
  GArray *layers; /* GstTidlLayer, in the order of execution */
  gint32 input_q;

  /* Set by gst_tidl_graph_validate(). */
  guint input; /* a tensor */
  GArray *outputs; /* guint: tensors */
  const GstTidlLayer *last_layer; /* the one that writes the last output */
} GstTidlGraph;

GstTidlGraph *gst_tidl_graph_new (void);
void gst_tidl_graph_free (GstTidlGraph *graph);

/* Checks that a layer's shapes and settings agree and are within the limits,
 * without looking at its weights. A loader calls it for each new layer. */
gboolean gst_tidl_graph_validate_layer (
    const GstTidlGraph *graph, const GstTidlLayer *layer, GError **error);

/* Checks the rest, once everything is loaded. A graph that passes can be
 * executed, unless it is too large to be planned. */
gboolean gst_tidl_graph_validate (GstTidlGraph *graph, GError **error);

const gchar *gst_tidl_layer_get_name (const GstTidlLayer *layer);
gboolean gst_tidl_layer_has_weights (const GstTidlLayer *layer);
/* The weights of one output channel. */
gint64 gst_tidl_layer_get_filter_size (const GstTidlLayer *layer);

/* A convolution's output length before pooling; 0 if the window is too long. */
gint gst_tidl_axis_get_length (const GstTidlAxis *axis, gint input_length);

static inline GstTidlLayer *
gst_tidl_graph_get_layer (const GstTidlGraph *graph, guint index)
{
  return &g_array_index (graph->layers, GstTidlLayer, index);
}

static inline const GstTidlTensor *
gst_tidl_graph_get_tensor (const GstTidlGraph *graph, guint index)
{
  return &g_array_index (graph->tensors, GstTidlTensor, index);
}

static inline gint
gst_tidl_tensor_get_size (const GstTidlTensor *tensor)
{
  return tensor->channels * tensor->height * tensor->width;
}

static inline gint
gst_tidl_head_get_n_boxes (const GstTidlHead *head)
{
  return head->n_priors * head->grid_height * head->grid_width;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstTidlGraph, gst_tidl_graph_free)

G_END_DECLS
