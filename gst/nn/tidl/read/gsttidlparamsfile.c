/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The params file is the layers' arrays, one after another, with no header and
 * no padding. Only the net file says where each one ends. */
#include <gst/nn/tidl/read/gsttidlloader.h>

#include <gst/base/gstbytereader.h>
#include <math.h>
#include <string.h>

#define ONE TIDL_UNIT_Q /* a weight or a slope of 1.0 */
#define MAX_HEADS 64
#define MAX_GRID 4096
#define MAX_PRIORS 64 /* in a cell */
#define MAX_IMAGE_SIZE 65536

static gint64
get_stored_size (const GstTidlFilters *filters, const GstTidlStorage *storage)
{
  if (!filters)
    return storage->n_prior_values * (gint64) sizeof (gfloat);
  return filters->out_channels *
      (gst_tidl_filters_get_size (filters) * storage->weight_size +
          storage->bias_size + storage->slope_size);
}

/* Comes before any allocation, so that memory stays in step with the file. */
static gboolean
check_length (const GstNnGraph *graph, const GArray *storages, gint64 length,
    GError **error)
{
  gint64 needed = 0, n_weights = 0;
  guint last = 0; /* the last layer whose arrays start inside the file */

  for (guint i = 0; i < graph->layers->len; i++) {
    const GstTidlFilters *filters =
        gst_tidl_layer_get_filters (gst_nn_graph_get_layer (graph, i));
    gint64 size =
        get_stored_size (filters, &g_array_index (storages, GstTidlStorage, i));

    if (size > 0 && needed <= length)
      last = i;
    needed += size;
    if (filters)
      n_weights += filters->out_channels * gst_tidl_filters_get_size (filters);
  }

  if (needed != length)
    return GST_NN_FAIL (error, INVALID,
        "it has %" G_GINT64_FORMAT " bytes but the network needs "
        "%" G_GINT64_FORMAT ": it %s layer %u (%s). It is damaged, or belongs "
        "to another net file",
        length, needed, needed > length ? "ends inside" : "goes on after", last,
        gst_nn_graph_get_layer (graph, last)->kind->name);
  return gst_nn_check_range (
      "the number of weights", n_weights, 0, GST_TIDL_MAX_WEIGHTS, error);
}

/* Byte by byte, because nothing in the file is aligned. */
static guint32
read_unsigned (GstByteReader *reader, gint size)
{
  guint32 value = 0;

  for (gint i = 0; i < size; i++)
    value |= (guint32) gst_byte_reader_get_uint8_unchecked (reader) << (8 * i);
  return value;
}

static void
read_filters (GstByteReader *reader, GstTidlFilters *filters,
    const GstTidlStorage *storage)
{
  gint64 n_weights =
      filters->out_channels * gst_tidl_filters_get_size (filters);

  filters->weights = g_new (gint32, n_weights);
  for (gint64 i = 0; i < n_weights; i++)
    filters->weights[i] = storage->weight_size
        ? (gint32) read_unsigned (reader, storage->weight_size) -
            storage->zero_weight
        : ONE;

  filters->biases = g_new0 (gint32, filters->out_channels);
  for (gint i = 0; storage->bias_size && i < filters->out_channels; i++)
    filters->biases[i] = (gint16) read_unsigned (reader, storage->bias_size);

  if (!storage->slope_size)
    return;
  filters->slopes = g_new (gint32, filters->out_channels);
  for (gint i = 0; i < filters->out_channels; i++) {
    gint64 slope = (gint64) read_unsigned (reader, storage->slope_size) -
        storage->zero_slope;

    filters->slopes[i] =
        (gint32) CLAMP (slope * ONE / storage->slope_q, G_MININT32, G_MAXINT32);
  }
}

static gboolean
read_floats (GstByteReader *reader, gfloat *values, gint count, GError **error)
{
  for (gint i = 0; i < count; i++) {
    guint32 bits;

    if (gst_byte_reader_get_remaining (reader) < sizeof (bits))
      return GST_NN_FAIL (error, INVALID, "the prior boxes end too early");
    bits = read_unsigned (reader, sizeof (bits));
    memcpy (&values[i], &bits, sizeof (bits));
    if (!isfinite (values[i]))
      return GST_NN_FAIL (
          error, INVALID, "the prior boxes hold the value %g", values[i]);
  }
  return TRUE;
}

static gboolean
read_count (GstByteReader *reader, const gchar *name, gint max, gint *count,
    GError **error)
{
  gfloat value;

  if (!read_floats (reader, &value, 1, error))
    return FALSE;
  if (value < 1 || value > (gfloat) max || value != floorf (value))
    return GST_NN_FAIL (error, INVALID,
        "%s is %g but must be a whole number from 1 to %d", name, value, max);
  *count = (gint) value;
  return TRUE;
}

static gboolean
read_head (GstByteReader *reader, GstTidlHead *head, GError **error)
{
  gint width, height;

  if (!read_count (
          reader, "the number of priors", MAX_PRIORS, &head->n_priors, error) ||
      !read_count (
          reader, "a grid's width", MAX_GRID, &head->grid_width, error) ||
      !read_count (
          reader, "a grid's height", MAX_GRID, &head->grid_height, error) ||
      !read_count (
          reader, "the image's width", MAX_IMAGE_SIZE, &width, error) ||
      !read_count (
          reader, "the image's height", MAX_IMAGE_SIZE, &height, error))
    return FALSE;

  head->image_width = (gfloat) width;
  head->image_height = (gfloat) height;
  head->sizes = g_new (gfloat, 2 * (gsize) head->n_priors);
  return read_floats (reader, &head->step_x, 1, error) &&
      read_floats (reader, &head->step_y, 1, error) &&
      read_floats (reader, &head->offset, 1, error) &&
      read_floats (
          reader, head->variances, G_N_ELEMENTS (head->variances), error) &&
      read_floats (reader, head->sizes, 2 * head->n_priors, error);
}

static gboolean
read_heads (GstByteReader *file, GstTidlDetection *detection,
    const GstTidlStorage *storage, GError **error)
{
  guint size = storage->n_prior_values * sizeof (gfloat);
  GstByteReader reader = GST_BYTE_READER_INIT (
      gst_byte_reader_get_data_unchecked (file, size), size);
  gint n_heads;

  if (!read_count (&reader, "the number of heads", MAX_HEADS, &n_heads, error))
    return FALSE;

  detection->heads = g_array_new (FALSE, TRUE, sizeof (GstTidlHead));
  g_array_set_size (detection->heads, n_heads);
  for (gint i = 0; i < n_heads; i++) {
    if (!read_head (
            &reader, &g_array_index (detection->heads, GstTidlHead, i), error))
      return FALSE;
  }
  return gst_nn_check_range ("the number of bytes after the last prior box",
      gst_byte_reader_get_remaining (&reader), 0, 0, error);
}

gboolean
gst_tidl_loader_parse_params (
    GBytes *bytes, GstNnGraph *graph, const GArray *storages, GError **error)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  GstByteReader reader = GST_BYTE_READER_INIT (data, size);

  if (!gst_nn_check_range (
          "its size", (gint64) size, 0, GST_TIDL_MAX_MODEL_FILE_SIZE, error) ||
      !check_length (graph, storages, (gint64) size, error))
    return FALSE;

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);
    const GstTidlStorage *storage =
        &g_array_index (storages, GstTidlStorage, i);

    if (gst_tidl_layer_get_filters (layer)) {
      read_filters (&reader, layer->params, storage);
    } else if (layer->kind == &gst_tidl_detection.base &&
        !read_heads (&reader, layer->params, storage, error)) {
      g_prefix_error (error, "layer %u (%s): ", i, layer->kind->name);
      return FALSE;
    }
  }
  return TRUE;
}
