/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the layer records of a net file into a graph. */
#include <gst/nn/tidl/read/gsttidlloader.h>
#include <gst/nn/tidl/read/gsttidlnetlayout.h>

#include <gst/gst.h>

#define UNIT_WEIGHT_Q (TIDL_UNIT_Q * TIDL_UNIT_Q)
/* Keeps a stored value less its zero within 32 bits. */
#define MAX_ZERO (1 << 30)

#define CHECK(name, value, min, max) \
  gst_nn_check_range (name, value, min, max, error)

typedef struct {
  GstNnGraph *graph;
  const guint8 *header;
  /* The rest describes the layer that is being read. */
  const guint8 *record;
  gint stride_method;
  GstTidlStorage *storage;
  GstNnTensor *inputs[TIDL_MAX_OPERANDS], *outputs[TIDL_MAX_OPERANDS];
  guint n_inputs, n_outputs;
  const GstTidlKind *kind;
  union {
    GstTidlCommon common;
    GstTidlFilters filters;
    GstTidlPooling pooling;
    GstTidlCrop crop;
    GstTidlDetection detection;
  };
} Reader;

static gint32
get (const guint8 *block, gint offset)
{
  return (gint32) GST_READ_UINT32_LE (block + offset);
}

static GstNnShape
get_shape (const guint8 *descriptor)
{
  return GST_NN_SHAPE (get (descriptor, TENSOR_BATCH),
      get (descriptor, TENSOR_CHANNELS), get (descriptor, TENSOR_HEIGHT),
      get (descriptor, TENSOR_WIDTH));
}

/* A name may be used again, and then means the newer tensor. */
static gboolean
link_input (Reader *reader, const guint8 *descriptor, GError **error)
{
  g_autofree gchar *name = g_strdup_printf ("%d", get (descriptor, TENSOR_ID));
  gint channels = get (descriptor, TENSOR_CHANNELS);
  gint height = get (descriptor, TENSOR_HEIGHT);
  gint width = get (descriptor, TENSOR_WIDTH);

  for (guint i = reader->graph->tensors->len; i-- > 0;) {
    GstNnTensor *tensor = reader->graph->tensors->pdata[i];
    TidlView view = gst_tidl_view_of (tensor);

    if (!g_str_equal (tensor->name, name))
      continue;
    if ((gdouble) channels * height * width != gst_tidl_view_get_size (view))
      return GST_NN_FAIL (error, INVALID,
          "it reads tensor %s as %dx%dx%d, but that is %dx%dx%d", name,
          channels, height, width, view.channels, view.height, view.width);
    reader->inputs[reader->n_inputs++] = tensor;
    return TRUE;
  }
  return GST_NN_FAIL (error, INVALID,
      "it reads tensor %s, which no earlier layer writes", name);
}

static gboolean
add_output (Reader *reader, const guint8 *descriptor, GError **error)
{
  g_autofree gchar *name = g_strdup_printf ("%d", get (descriptor, TENSOR_ID));
  GstNnTensor *tensor = gst_nn_graph_add_tensor (reader->graph, name);
  GstNnShape shape = get_shape (descriptor);
  gint type = get (descriptor, TENSOR_TYPE);

  reader->common.range_min = get (descriptor, TENSOR_MIN);
  reader->common.range_max = get (descriptor, TENSOR_MAX);
  reader->outputs[reader->n_outputs++] = tensor;
  return CHECK ("elementType", type, 0, 1) &&
      CHECK ("the batch size", shape.dims[0], 1, 1) &&
      CHECK ("the output's shortest side",
          MIN (shape.dims[1], MIN (shape.dims[2], shape.dims[3])), 1,
          GST_NN_MAX_VALUES) &&
      gst_nn_tensor_describe (
          tensor, type ? GST_NN_INT8 : GST_NN_UINT8, &shape, error);
}

static gboolean
read_links (Reader *reader, GError **error)
{
  gint n_inputs = get (reader->record, RECORD_N_INPUTS);
  gint n_outputs = get (reader->record, RECORD_N_OUTPUTS);

  if (!CHECK ("numInBufs", n_inputs, -1, TIDL_MAX_OPERANDS) ||
      !CHECK ("numOutBufs", n_outputs, -1, TIDL_MAX_OPERANDS))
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

/* Returns zeros where there is no input, which the layer's checks then report.
 */
static TidlView
get_first_input (const Reader *reader)
{
  return reader->n_inputs > 0 ? gst_tidl_view_of (reader->inputs[0])
                              : (TidlView){ 0 };
}

/* A layer with weights starts as a convolution of 1x1, with no bias. */
static GstTidlFilters *
start_filters (Reader *reader, const GstTidlKind *kind)
{
  const GstTidlAxis point = { .kernel = 1, .stride = 1, .dilation = 1 };

  reader->kind = kind;
  reader->filters = (GstTidlFilters){ reader->common, point, point, .groups = 1,
    .bias_q = 1 };
  return &reader->filters;
}

static gboolean
read_relu (Reader *reader, gboolean enabled, gint block, GError **error)
{
  gint type = get (reader->record, block + RELU_TYPE);

  if (!enabled)
    return TRUE;
  reader->common.activation =
      type == RELU_SIX ? TIDL_ACTIVATION_RELU6 : TIDL_ACTIVATION_RELU;
  return CHECK ("reluType", type, RELU_PLAIN, RELU_SIX);
}

static gboolean
read_prelu (Reader *reader, gint block, GError **error)
{
  GstTidlStorage *storage = reader->storage;

  reader->common.activation = TIDL_ACTIVATION_PRELU;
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
  reader->filters.weight_q = get (reader->record, q);
  reader->storage->weight_size = get (reader->header, HEADER_WEIGHT_SIZE);
  reader->storage->zero_weight = get (reader->record, zero);
  return CHECK (
      "zeroWeight", reader->storage->zero_weight, -MAX_ZERO, MAX_ZERO);
}

static void
read_bias_format (Reader *reader, gint q)
{
  reader->filters.bias_q = get (reader->record, q);
  reader->storage->bias_size = get (reader->header, HEADER_BIAS_SIZE);
}

static gboolean
read_pooling_type (const guint8 *block, gint *pooling, GError **error)
{
  gint type = get (block, POOL_TYPE);

  *pooling = type == 0 ? TIDL_POOL_MAX : TIDL_POOL_AVERAGE;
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
  GstTidlPooling *pooling = &reader->pooling;
  TidlView in = get_first_input (reader);

  if (!read_pooling_type (reader->record, &pooling->type, error))
    return FALSE;

  reader->kind = &gst_tidl_pooling;
  if (get (reader->record, POOL_KERNEL) != 0) {
    pooling->x = get_pooling_axis (reader->record);
    pooling->y = get_pooling_axis (reader->record + NEXT_AXIS);
  } else if (pooling->type == TIDL_POOL_AVERAGE) {
    reader->kind = &gst_tidl_global_average;
  } else {
    pooling->x = (GstTidlAxis){ in.width, in.width, 1 };
    pooling->y = (GstTidlAxis){ in.height, in.height, 1 };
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
read_convolution (Reader *reader, const GstTidlKind *kind, GError **error)
{
  const guint8 *record = reader->record;
  GstTidlFilters *filters = start_filters (reader, kind);
  TidlView in = get_first_input (reader);
  gboolean centered =
      reader->stride_method == 1 && kind == &gst_tidl_convolution;

  filters->in_channels = get (record, CONV_IN);
  filters->out_channels = get (record, CONV_OUT);
  filters->groups = get (record, CONV_GROUPS);
  filters->x = get_convolution_axis (record, centered, in.width);
  filters->y = get_convolution_axis (record + NEXT_AXIS, centered, in.height);
  if (get (record, CONV_HAS_BIAS))
    read_bias_format (reader, CONV_BIAS_Q);
  if (get (record, CONV_HAS_POOLING) &&
      !(read_pooling_type (record + CONV_POOLING, &filters->pooling, error) &&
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
  GstTidlFilters *filters = start_filters (reader, &gst_tidl_inner_product);

  filters->in_channels = get (reader->record, INNER_IN);
  filters->out_channels = get (reader->record, INNER_OUT);
  read_bias_format (reader, INNER_BIAS_Q);
  return read_weight_format (reader, INNER_WEIGHT_Q, INNER_ZERO, error) &&
      read_relu (reader, get (reader->record, INNER_HAS_RELU), INNER_ACTIVATION,
          error);
}

/* Bias and PReLU layers are batch-norms that leave arrays out. */
static void
start_batch_norm (Reader *reader, gint channels)
{
  GstTidlFilters *filters = start_filters (reader, &gst_tidl_batch_norm);

  filters->in_channels = filters->out_channels = filters->groups =
      get (reader->record, channels);
  filters->weight_q = UNIT_WEIGHT_Q;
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
  static const GstTidlKind *const kinds[] = { &gst_tidl_product, &gst_tidl_sum,
    &gst_tidl_maximum };
  gint operation = get (reader->record, ELTWISE_OPERATION);

  if (!CHECK (
          "the element-wise operation", operation, 0, G_N_ELEMENTS (kinds) - 1))
    return FALSE;
  reader->kind = kinds[operation];
  return read_relu (reader, get (reader->record, ELTWISE_HAS_RELU),
      ELTWISE_ACTIVATION, error);
}

static gboolean
read_detection (Reader *reader, GError **error)
{
  const guint8 *record = reader->record;
  gfloat eta = GST_READ_FLOAT_LE (record + SSD_ETA);

  reader->kind = &gst_tidl_detection;
  reader->detection = (GstTidlDetection){
    .common = reader->common,
    .n_classes = get (record, SSD_CLASSES),
    .background = get (record, SSD_BACKGROUND),
    .top_k = get (record, SSD_TOP_K),
    .keep_top_k = get (record, SSD_KEEP),
    .score_threshold = GST_READ_FLOAT_LE (record + SSD_SCORE),
    .overlap_threshold = GST_READ_FLOAT_LE (record + SSD_OVERLAP),
  };
  reader->storage->n_prior_values = get (record, SSD_PRIOR_VALUES);
  if (eta != 1)
    return GST_NN_FAIL (error, UNSUPPORTED, "eta is %g but must be 1", eta);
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
  gint type = get (reader->record, RECORD_TYPE);

  switch (type) {
    case TYPE_DATA:
      reader->kind = reader->n_outputs ? &gst_tidl_input : &gst_tidl_output;
      if (reader->n_outputs)
        reader->common.q = get (reader->record, RECORD_OUTPUTS + TENSOR_Q);
      return TRUE;
    case TYPE_CONVOLUTION:
      return read_convolution (reader, &gst_tidl_convolution, error);
    case TYPE_DECONVOLUTION:
      return read_convolution (reader, &gst_tidl_deconvolution, error);
    case TYPE_POOLING:
      return read_pooling (reader, error);
    case TYPE_RELU:
      reader->kind = &gst_tidl_relu;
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
      reader->kind = &gst_tidl_softmax;
      return TRUE;
    case TYPE_CONCAT:
      reader->kind = &gst_tidl_concat;
      return TRUE;
    case TYPE_SLICE:
      reader->kind = &gst_tidl_slice;
      return TRUE;
    case TYPE_SPLIT:
    case TYPE_FLATTEN:
    case TYPE_DROPOUT:
      reader->kind = &gst_tidl_reshape;
      return TRUE;
    case TYPE_CROP:
      reader->kind = &gst_tidl_crop;
      reader->crop.left = get (reader->record, CROP_OFFSET);
      reader->crop.top = get (reader->record, CROP_OFFSET + NEXT_AXIS);
      return TRUE;
    case TYPE_ARGMAX:
      reader->kind = &gst_tidl_argmax;
      return TRUE;
    case TYPE_DETECTION:
      return read_detection (reader, error);
    case TYPE_SCALE:
      return GST_NN_FAIL (error, UNSUPPORTED,
          "a scale layer has no known layout. Import the model again: TI's "
          "importer turns it into a batch-norm");
    default:
      return GST_NN_FAIL (error, UNSUPPORTED,
          "its type, %d, is unknown. The file is damaged, or from a newer "
          "generation of TIDL",
          type);
  }
}

static gboolean
read_layer (Reader *reader, guint index, GError **error)
{
  GstNnLayer *layer;

  reader->n_inputs = reader->n_outputs = 0;
  reader->common = (GstTidlCommon){ .q = TIDL_UNIT_Q };
  if (!read_links (reader, error) || !read_settings (reader, error)) {
    g_prefix_error (error, "layer %u: ", index);
    return FALSE;
  }
  layer = gst_nn_layer_new (&reader->kind->base, &reader->common,
      reader->inputs, reader->n_inputs, reader->outputs, reader->n_outputs);
  if (!gst_tidl_graph_add_layer (reader->graph, layer, error)) {
    g_prefix_error (error, "layer %u (%s): ", index, reader->kind->base.name);
    return FALSE;
  }
  return TRUE;
}

static gboolean
check_header (const guint8 *header, gsize size, GError **error)
{
  if (size != FILE_SIZE && size != OLD_FILE_SIZE)
    return GST_NN_FAIL (error, INVALID,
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
    GBytes *bytes, GstNnGraph *graph, GArray *storages, GError **error)
{
  gsize size;
  Reader reader = { .graph = graph, .header = g_bytes_get_data (bytes, &size) };
  gboolean is_old = size == OLD_FILE_SIZE;

  if (!check_header (reader.header, size, error))
    return FALSE;

  g_array_set_size (storages, get (reader.header, HEADER_LAYERS));
  reader.record = reader.header + (is_old ? OLD_HEADER_SIZE : HEADER_SIZE);
  for (guint i = 0; i < storages->len; i++) {

    reader.storage = &g_array_index (storages, GstTidlStorage, i);
    reader.stride_method = is_old ? get (reader.header, HEADER_STRIDE_METHOD)
                                  : get (reader.record, RECORD_STRIDE_METHOD);
    if (!read_layer (&reader, i, error))
      return FALSE;
    reader.record += is_old ? OLD_RECORD_SIZE : RECORD_SIZE;
  }
  return TRUE;
}
