/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the layer records of a net file into a graph. */
#include <gst/tidl/gsttidlloader.h>
#include <gst/tidl/gsttidlnetlayout.h>

#include <gst/gst.h>

#define UNIT_WEIGHT_Q 65536
/* Keeps a stored value less its zero within 32 bits. */
#define MAX_ZERO (1 << 30)

#define CHECK(name, value, min, max) \
  gst_tidl_check_range (name, value, min, max, error)

typedef struct {
  GstTidlGraph *graph;
  const guint8 *header;
  /* Of the layer being read. */
  const guint8 *record;
  gint stride_method;
  GstTidlLayer *layer;
  GstTidlStorage *storage;
} Reader;

static gint32
get (const guint8 *block, gint offset)
{
  return (gint32) GST_READ_UINT32_LE (block + offset);
}

/* A name may be used again, and then means the newer tensor. */
static gboolean
link_input (Reader *reader, const guint8 *descriptor, GError **error)
{
  GstTidlLayer *layer = reader->layer;
  gint id = get (descriptor, TENSOR_ID);
  gint channels = get (descriptor, TENSOR_CHANNELS);
  gint height = get (descriptor, TENSOR_HEIGHT);
  gint width = get (descriptor, TENSOR_WIDTH);

  for (guint i = reader->graph->tensors->len; i-- > 0;) {
    const GstTidlTensor *tensor = gst_tidl_graph_get_tensor (reader->graph, i);

    if (tensor->id != id)
      continue;
    if ((gdouble) channels * height * width !=
        gst_tidl_tensor_get_size (tensor))
      return GST_TIDL_FAIL (error, INVALID,
          "it reads tensor %d as %dx%dx%d, but that is %dx%dx%d", id, channels,
          height, width, tensor->channels, tensor->height, tensor->width);
    layer->inputs[layer->n_inputs++] = i;
    return TRUE;
  }
  return GST_TIDL_FAIL (
      error, INVALID, "it reads tensor %d, which no earlier layer writes", id);
}

static gboolean
add_output (Reader *reader, const guint8 *descriptor, GError **error)
{
  GstTidlLayer *layer = reader->layer;
  GstTidlTensor tensor = {
    .id = get (descriptor, TENSOR_ID),
    .is_signed = get (descriptor, TENSOR_TYPE) == 1,
    .channels = get (descriptor, TENSOR_CHANNELS),
    .height = get (descriptor, TENSOR_HEIGHT),
    .width = get (descriptor, TENSOR_WIDTH),
  };

  layer->range_min = get (descriptor, TENSOR_MIN);
  layer->range_max = get (descriptor, TENSOR_MAX);
  layer->outputs[layer->n_outputs++] = reader->graph->tensors->len;
  g_array_append_val (reader->graph->tensors, tensor);
  return CHECK ("elementType", get (descriptor, TENSOR_TYPE), 0, 1) &&
      CHECK ("the batch size", get (descriptor, TENSOR_BATCH), 1, 1);
}

static gboolean
read_links (Reader *reader, GError **error)
{
  gint n_inputs = get (reader->record, RECORD_N_INPUTS);
  gint n_outputs = get (reader->record, RECORD_N_OUTPUTS);

  if (!CHECK ("numInBufs", n_inputs, -1, GST_TIDL_MAX_LINKS) ||
      !CHECK ("numOutBufs", n_outputs, -1, GST_TIDL_MAX_LINKS))
    return FALSE;
  for (gssize i = 0; i < n_inputs; i++) {
    if (!link_input (
            reader, reader->record + RECORD_INPUTS + i * TENSOR_SIZE, error))
      return FALSE;
  }
  for (gssize i = 0; i < n_outputs; i++) {
    if (!add_output (
            reader, reader->record + RECORD_OUTPUTS + i * TENSOR_SIZE, error))
      return FALSE;
  }
  return TRUE;
}

/* Zeros where there is no input, which validation then reports. */
static GstTidlTensor
get_first_input (const Reader *reader)
{
  if (reader->layer->n_inputs == 0)
    return (GstTidlTensor){ 0 };
  return *gst_tidl_graph_get_tensor (reader->graph, reader->layer->inputs[0]);
}

static gboolean
read_relu (Reader *reader, gboolean enabled, gint block, GError **error)
{
  gint type = get (reader->record, block + RELU_TYPE);

  if (!enabled)
    return TRUE;
  reader->layer->activation =
      type == RELU_SIX ? GST_TIDL_ACTIVATION_RELU6 : GST_TIDL_ACTIVATION_RELU;
  return CHECK ("reluType", type, RELU_PLAIN, RELU_SIX);
}

static gboolean
read_prelu (Reader *reader, gint block, GError **error)
{
  GstTidlStorage *storage = reader->storage;

  reader->layer->activation = GST_TIDL_ACTIVATION_PRELU;
  storage->slope_size = get (reader->header, HEADER_SLOPE_SIZE);
  storage->slope_q = get (reader->record, block + RELU_SLOPE_Q);
  storage->zero_slope = get (reader->record, block + RELU_ZERO);
  return CHECK ("slopeElementSize", storage->slope_size, 1, 2) &&
      CHECK ("slopeQ", storage->slope_q, 1, G_MAXINT32) &&
      CHECK ("zeroSlope", storage->zero_slope, -MAX_ZERO, MAX_ZERO);
}

static gboolean
read_weight_format (Reader *reader, gint q, gint zero, GError **error)
{
  reader->layer->weight_q = get (reader->record, q);
  reader->storage->weight_size = get (reader->header, HEADER_WEIGHT_SIZE);
  reader->storage->zero_weight = get (reader->record, zero);
  return CHECK (
      "zeroWeight", reader->storage->zero_weight, -MAX_ZERO, MAX_ZERO);
}

static void
read_bias_format (Reader *reader, gint q)
{
  reader->layer->bias_q = get (reader->record, q);
  reader->storage->bias_size = get (reader->header, HEADER_BIAS_SIZE);
}

static gboolean
read_pooling_type (Reader *reader, gint block, GError **error)
{
  gint type = get (reader->record, block + POOL_TYPE);

  reader->layer->pooling =
      type == 0 ? GST_TIDL_POOLING_MAX : GST_TIDL_POOLING_AVERAGE;
  return CHECK ("the pooling type", type, 0, 1);
}

static GstTidlAxis
get_pooling_axis (const guint8 *block)
{
  return (GstTidlAxis){ .kernel = get (block, POOL_KERNEL),
    .stride = get (block, POOL_STRIDE),
    .dilation = 1,
    .pad = get (block, POOL_PAD) };
}

static gboolean
read_pooling (Reader *reader, GError **error)
{
  GstTidlLayer *layer = reader->layer;

  if (!read_pooling_type (reader, 0, error))
    return FALSE;

  layer->type = GST_TIDL_LAYER_POOLING;
  if (get (reader->record, POOL_KERNEL) != 0) {
    layer->x = get_pooling_axis (reader->record);
    layer->y = get_pooling_axis (reader->record + NEXT_AXIS);
  } else if (layer->pooling == GST_TIDL_POOLING_AVERAGE) {
    layer->type = GST_TIDL_LAYER_GLOBAL_AVERAGE;
  } else {
    layer->x.kernel = layer->x.stride = get_first_input (reader).width;
    layer->y.kernel = layer->y.stride = get_first_input (reader).height;
  }
  return TRUE;
}

static gboolean
check_fused_axis (const guint8 *block, GError **error)
{
  GstTidlAxis axis = get_pooling_axis (block);

  return CHECK ("the fused pooling's size", axis.kernel, 2, 2) &&
      CHECK ("the fused pooling's stride", axis.stride, 2, 2) &&
      CHECK ("the fused pooling's padding", axis.pad, 0, 0);
}

static GstTidlAxis
get_convolution_axis (const guint8 *block, gboolean centered, gint length)
{
  GstTidlAxis axis = { .kernel = get (block, CONV_KERNEL),
    .stride = get (block, CONV_STRIDE),
    .dilation = get (block, CONV_DILATION),
    .pad = get (block, CONV_PAD) };

  if (centered && axis.stride > 0)
    axis.shift = (length - 1) % axis.stride;
  return axis;
}

static gboolean
read_convolution (Reader *reader, GstTidlLayerType type, GError **error)
{
  const guint8 *record = reader->record;
  GstTidlLayer *layer = reader->layer;
  GstTidlTensor in = get_first_input (reader);
  gboolean centered =
      reader->stride_method == 1 && type == GST_TIDL_LAYER_CONVOLUTION;

  layer->type = type;
  layer->in_channels = get (record, CONV_IN);
  layer->out_channels = get (record, CONV_OUT);
  layer->groups = get (record, CONV_GROUPS);
  layer->x = get_convolution_axis (record, centered, in.width);
  layer->y = get_convolution_axis (record + NEXT_AXIS, centered, in.height);
  if (get (record, CONV_HAS_BIAS))
    read_bias_format (reader, CONV_BIAS_Q);
  if (get (record, CONV_HAS_POOLING) &&
      !(read_pooling_type (reader, CONV_POOLING, error) &&
          check_fused_axis (record + CONV_POOLING, error) &&
          check_fused_axis (record + CONV_POOLING + NEXT_AXIS, error)))
    return FALSE;
  return CHECK ("strideOffsetMethod", reader->stride_method, 0, 1) &&
      read_weight_format (reader, CONV_WEIGHT_Q, CONV_ZERO, error) &&
      read_relu (reader, get (record, CONV_HAS_RELU), CONV_ACTIVATION, error);
}

static gboolean
read_inner_product (Reader *reader, GError **error)
{
  GstTidlLayer *layer = reader->layer;

  layer->type = GST_TIDL_LAYER_INNER_PRODUCT;
  layer->in_channels = get (reader->record, INNER_IN);
  layer->out_channels = get (reader->record, INNER_OUT);
  read_bias_format (reader, INNER_BIAS_Q);
  return read_weight_format (reader, INNER_WEIGHT_Q, INNER_ZERO, error) &&
      read_relu (reader, get (reader->record, INNER_HAS_RELU), INNER_ACTIVATION,
          error);
}

/* Bias and PReLU layers are batch-norms that leave arrays out. */
static void
start_batch_norm (Reader *reader, gint channels)
{
  GstTidlLayer *layer = reader->layer;

  layer->type = GST_TIDL_LAYER_BATCH_NORM;
  layer->in_channels = layer->out_channels = layer->groups =
      get (reader->record, channels);
  layer->weight_q = UNIT_WEIGHT_Q;
}

static gboolean
read_batch_norm (Reader *reader, GError **error)
{
  start_batch_norm (reader, NORM_CHANNELS);
  read_bias_format (reader, NORM_BIAS_Q);
  if (!read_weight_format (reader, NORM_WEIGHT_Q, NORM_ZERO, error))
    return FALSE;
  if (get (reader->record, NORM_ACTIVATION + RELU_TYPE) == RELU_PARAMETRIC)
    return read_prelu (reader, NORM_ACTIVATION, error);
  return read_relu (
      reader, get (reader->record, NORM_HAS_RELU), NORM_ACTIVATION, error);
}

static gboolean
read_eltwise (Reader *reader, GError **error)
{
  static const GstTidlLayerType types[] = { GST_TIDL_LAYER_PRODUCT,
    GST_TIDL_LAYER_SUM, GST_TIDL_LAYER_MAXIMUM };
  gint operation = get (reader->record, ELTWISE_OPERATION);

  if (!CHECK (
          "the element-wise operation", operation, 0, G_N_ELEMENTS (types) - 1))
    return FALSE;
  reader->layer->type = types[operation];
  return read_relu (reader, get (reader->record, ELTWISE_HAS_RELU),
      ELTWISE_ACTIVATION, error);
}

static gboolean
read_detection (Reader *reader, GError **error)
{
  const guint8 *record = reader->record;
  gfloat eta = GST_READ_FLOAT_LE (record + SSD_ETA);

  reader->layer->type = GST_TIDL_LAYER_DETECTION;
  reader->layer->detection = (GstTidlDetection){
    .n_classes = get (record, SSD_CLASSES),
    .background = get (record, SSD_BACKGROUND),
    .top_k = get (record, SSD_TOP_K),
    .keep_top_k = get (record, SSD_KEEP),
    .score_threshold = GST_READ_FLOAT_LE (record + SSD_SCORE),
    .overlap_threshold = GST_READ_FLOAT_LE (record + SSD_OVERLAP),
  };
  reader->storage->n_prior_values = get (record, SSD_PRIOR_VALUES);
  if (eta != 1)
    return GST_TIDL_FAIL (error, UNSUPPORTED, "eta is %g but must be 1", eta);
  return CHECK ("priorSize", reader->storage->n_prior_values, 1,
             GST_TIDL_MAX_WEIGHTS) &&
      CHECK ("codeType", get (record, SSD_CODE), CODE_CENTER_SIZE,
          CODE_CENTER_SIZE) &&
      CHECK ("shareLocation", get (record, SSD_SHARED), 1, 1) &&
      CHECK ("varianceEncoded", get (record, SSD_ENCODED), 0, 0);
}

static gboolean
read_settings (Reader *reader, GError **error)
{
  GstTidlLayer *layer = reader->layer;
  gint type = get (reader->record, RECORD_TYPE);

  switch (type) {
    case TYPE_DATA:
      layer->type =
          layer->n_outputs ? GST_TIDL_LAYER_INPUT : GST_TIDL_LAYER_OUTPUT;
      if (layer->n_outputs)
        reader->graph->input_q =
            get (reader->record, RECORD_OUTPUTS + TENSOR_Q);
      return TRUE;
    case TYPE_CONVOLUTION:
      return read_convolution (reader, GST_TIDL_LAYER_CONVOLUTION, error);
    case TYPE_DECONVOLUTION:
      return read_convolution (reader, GST_TIDL_LAYER_DECONVOLUTION, error);
    case TYPE_POOLING:
      return read_pooling (reader, error);
    case TYPE_RELU:
      layer->type = GST_TIDL_LAYER_RELU;
      return read_relu (reader, TRUE, 0, error);
    case TYPE_PRELU:
      start_batch_norm (reader, RELU_CHANNELS);
      return read_prelu (reader, 0, error);
    case TYPE_ELTWISE:
      return read_eltwise (reader, error);
    case TYPE_INNER_PRODUCT:
      return read_inner_product (reader, error);
    case TYPE_BATCH_NORM:
      return read_batch_norm (reader, error);
    case TYPE_BIAS:
      start_batch_norm (reader, BIAS_CHANNELS);
      read_bias_format (reader, BIAS_Q);
      return TRUE;
    case TYPE_SOFTMAX:
      layer->type = GST_TIDL_LAYER_SOFTMAX;
      /* It gives 0 to 255, whatever the descriptor says. */
      for (guint i = 0; i < layer->n_outputs; i++)
        g_array_index (reader->graph->tensors, GstTidlTensor, layer->outputs[i])
            .is_signed = FALSE;
      return TRUE;
    case TYPE_CONCAT:
      layer->type = GST_TIDL_LAYER_CONCAT;
      return TRUE;
    case TYPE_SLICE:
      layer->type = GST_TIDL_LAYER_SLICE;
      return TRUE;
    case TYPE_SPLIT:
    case TYPE_FLATTEN:
    case TYPE_DROPOUT:
      layer->type = GST_TIDL_LAYER_RESHAPE;
      return TRUE;
    case TYPE_CROP:
      layer->type = GST_TIDL_LAYER_CROP;
      layer->x.shift = get (reader->record, CROP_OFFSET);
      layer->y.shift = get (reader->record, CROP_OFFSET + NEXT_AXIS);
      return TRUE;
    case TYPE_ARGMAX:
      layer->type = GST_TIDL_LAYER_ARGMAX;
      return TRUE;
    case TYPE_DETECTION:
      return read_detection (reader, error);
    case TYPE_SCALE:
      return GST_TIDL_FAIL (error, UNSUPPORTED,
          "a scale layer has no known layout. Import the model again: TI's "
          "importer turns it into a batch-norm");
    default:
      return GST_TIDL_FAIL (error, UNSUPPORTED,
          "its type, %d, is unknown. The file is damaged, or from a newer "
          "generation of TIDL",
          type);
  }
}

static gboolean
read_layer (Reader *reader, guint index, GError **error)
{
  const GstTidlAxis point = { .kernel = 1, .stride = 1, .dilation = 1 };
  GstTidlLayer *layer = reader->layer;

  *layer = (GstTidlLayer){ .x = point, .y = point, .groups = 1, .bias_q = 1 };
  if (!read_links (reader, error) || !read_settings (reader, error)) {
    g_prefix_error (error, "layer %u: ", index);
    return FALSE;
  }
  if (!gst_tidl_graph_validate_layer (reader->graph, layer, error)) {
    g_prefix_error (
        error, "layer %u (%s): ", index, gst_tidl_layer_get_name (layer));
    return FALSE;
  }
  return TRUE;
}

static gboolean
check_header (const guint8 *header, gsize size, GError **error)
{
  if (size != FILE_SIZE && size != OLD_FILE_SIZE)
    return GST_TIDL_FAIL (error, INVALID,
        "it has %" G_GSIZE_FORMAT " bytes, but the 256 layer records of an "
        "AM57x net file make %d or %d. It may be cut short or grown, swapped "
        "with the params file, or from a newer generation of TIDL",
        size, FILE_SIZE, OLD_FILE_SIZE);
  return CHECK ("numLayers", get (header, HEADER_LAYERS), 1, N_RECORDS) &&
      CHECK ("weightsElementSize", get (header, HEADER_WEIGHT_SIZE), 1, 2) &&
      CHECK ("biasElementSize", get (header, HEADER_BIAS_SIZE), 2, 2) &&
      CHECK ("dataElementSize", get (header, HEADER_DATA_SIZE), 1, 1) &&
      CHECK ("quantizationStyle", get (header, HEADER_QUANTIZATION),
          QUANTIZATION_DYNAMIC, QUANTIZATION_DYNAMIC);
}

gboolean
gst_tidl_loader_parse_net (
    GBytes *bytes, GstTidlGraph *graph, GArray *storages, GError **error)
{
  gsize size;
  Reader reader = { .graph = graph, .header = g_bytes_get_data (bytes, &size) };
  gboolean is_old = size == OLD_FILE_SIZE;

  if (!check_header (reader.header, size, error))
    return FALSE;

  g_array_set_size (graph->layers, get (reader.header, HEADER_LAYERS));
  g_array_set_size (storages, graph->layers->len);
  reader.record = reader.header + (is_old ? OLD_HEADER_SIZE : HEADER_SIZE);
  for (guint i = 0; i < graph->layers->len; i++) {
    reader.layer = gst_tidl_graph_get_layer (graph, i);
    reader.storage = &g_array_index (storages, GstTidlStorage, i);
    reader.stride_method = is_old ? get (reader.header, HEADER_STRIDE_METHOD)
                                  : get (reader.record, RECORD_STRIDE_METHOD);
    if (!read_layer (&reader, i, error))
      return FALSE;
    reader.record += is_old ? OLD_RECORD_SIZE : RECORD_SIZE;
  }
  return TRUE;
}
