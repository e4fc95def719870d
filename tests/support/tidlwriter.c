/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes a model as TI's importer would. The numbers are byte offsets in TI's
 * structures, kept apart from the loader's on purpose. */
#include "tidlmodel.h"

#include <gst/base/gstbytewriter.h>
#include <string.h>

/* What TI's pointers and run-time fields leave in the file. */
#define JUNK 0xa5

static void
put (guint8 *block, gint offset, const gint *values, gsize count)
{
  for (gsize i = 0; i < count; i++)
    GST_WRITE_UINT32_LE (block + offset + 4 * i, values[i]);
}

/* Consecutive fields. */
#define PUT(block, offset, ...) \
  put (block, offset, (const gint[]){ __VA_ARGS__ }, \
      sizeof ((const gint[]){ __VA_ARGS__ }) / sizeof (gint))

static void
write_tensor (
    guint8 *descriptor, const TidlModel *model, const RefTidlTensor *tensor)
{
  gint index = (gint) (tensor - model->net.tensors);

  /* Names are not indices. */
  PUT (descriptor, 0, 3 * index + 1, tensor->is_signed);
  PUT (descriptor, 36, 1, tensor->channels, tensor->height, tensor->width);
  if (index == 0)
    PUT (descriptor, 12, (gint) tensor->q);
}

static void
write_activation (guint8 *block, const RefTidlLayer *layer)
{
  PUT (block, 16, layer->n_slopes);
  PUT (block, 28, layer->slope_q, layer->zero_slope, layer->relu_type);
}

static void
write_settings (guint8 *record, const RefTidlLayer *layer)
{
  const RefTidlTensor *in = layer->inputs[0];

  switch (layer->type) {
    case REF_CONVOLUTION:
    case REF_DECONVOLUTION:
      PUT (record, 36, in->channels, layer->outputs[0]->channels, layer->groups,
          layer->kernel.x, layer->kernel.y, layer->stride.x, layer->stride.y,
          layer->dilation.x, layer->dilation.y, layer->pad.x, layer->pad.y,
          layer->weight_q, layer->zero_weight, layer->bias_q);
      PUT (record, 104, layer->has_bias, layer->has_pooling, layer->has_relu);
      PUT (record, 124, layer->pool_type, 2, 2, 2, 2, 0, 0);
      write_activation (record + 160, layer);
      break;
    case REF_POOLING:
      PUT (record, 0, in->channels, layer->pool_type, layer->kernel.x,
          layer->kernel.y, layer->stride.x, layer->stride.y, layer->pad.x,
          layer->pad.y);
      break;
    case REF_RELU:
    case REF_PRELU:
      write_activation (record, layer);
      break;
    case REF_BATCH_NORM:
      PUT (record, 32, layer->n_biases, layer->bias_q);
      PUT (record, 48, layer->weight_q, layer->zero_weight, layer->has_relu);
      write_activation (record + 60, layer);
      break;
    case REF_INNER_PRODUCT:
      PUT (record, 36, ref_tidl_get_size (in), layer->n_biases, layer->weight_q,
          layer->zero_weight, layer->bias_q);
      PUT (record, 68, layer->has_relu);
      write_activation (record + 72, layer);
      break;
    case REF_ELTWISE:
      PUT (record, 16, in->channels, layer->operation, layer->n_inputs);
      PUT (record, 100, layer->has_relu);
      write_activation (record + 104, layer);
      break;
    case REF_BIAS:
      PUT (record, 16, layer->n_biases, layer->bias_q);
      break;
    case REF_CROP:
      PUT (record, 12, layer->offset.x, layer->offset.y);
      break;
    case REF_DETECTION:
      PUT (record, 16, layer->n_priors, layer->n_classes, layer->background, 2);
      GST_WRITE_FLOAT_LE (record + 32, layer->score_threshold);
      GST_WRITE_FLOAT_LE (record + 36, layer->overlap_threshold);
      GST_WRITE_FLOAT_LE (record + 40, 1);
      PUT (record, 44, layer->top_k, layer->keep_top_k, 1, 0);
      break;
    default:
      break;
  }
}

GBytes *
tidl_model_write_net (const TidlModel *model, gboolean old_version)
{
  const RefTidlNet *net = &model->net;
  gsize header_size = old_version ? 36 : 32;
  gsize record_size = old_version ? 1888 : 1892;
  gsize size = header_size + REF_TIDL_MAX_LAYERS * record_size;
  guint8 *file = memset (g_malloc (size), JUNK, size);
  gboolean any_centered = FALSE;

  for (gint i = 0; i < net->n_layers; i++) {
    const RefTidlLayer *layer = &net->layers[i];
    guint8 *record = file + header_size + i * record_size;

    write_settings (record, layer);
    PUT (record, 200, layer->type, layer->n_inputs ? layer->n_inputs : -1,
        layer->n_outputs ? layer->n_outputs : -1);
    for (gssize j = 0; j < layer->n_inputs; j++)
      write_tensor (record + 212 + 52 * j, model, layer->inputs[j]);
    for (gssize j = 0; j < layer->n_outputs; j++)
      write_tensor (record + 1044 + 52 * j, model, layer->outputs[j]);
    if (layer->requantizes)
      PUT (record, 1044 + 16, (gint) layer->stored_min,
          (gint) layer->stored_max);
    if (!old_version)
      PUT (record, 1888, layer->centered);
    any_centered |= layer->centered;
  }

  PUT (file, 0, net->n_layers, net->weight_size, net->slope_size, 2, 1, 4, 1);
  if (old_version)
    PUT (file, 28, any_centered);
  return g_bytes_new_take (file, size);
}

static void
write_array (GstByteWriter *writer, const gint *values, gint count, gint size)
{
  for (gint i = 0; i < count; i++) {
    for (gint byte = 0; byte < size; byte++)
      gst_byte_writer_put_uint8 (writer, values[i] >> (8 * byte));
  }
}

GBytes *
tidl_model_write_params (const TidlModel *model)
{
  GstByteWriter writer;
  gsize size;

  gst_byte_writer_init (&writer);
  for (gint i = 0; i < model->net.n_layers; i++) {
    const RefTidlLayer *layer = &model->net.layers[i];

    write_array (
        &writer, layer->weights, layer->n_weights, model->net.weight_size);
    write_array (&writer, layer->biases, layer->n_biases, 2);
    write_array (
        &writer, layer->slopes, layer->n_slopes, model->net.slope_size);
    for (gint j = 0; j < layer->n_priors; j++) {
      gint bits;

      memcpy (&bits, &layer->priors[j], sizeof (bits));
      write_array (&writer, &bits, 1, sizeof (bits));
    }
  }
  size = gst_byte_writer_get_size (&writer);
  return g_bytes_new_take (gst_byte_writer_reset_and_get_data (&writer), size);
}
