/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <gst/nn/passes/gstnnuses.h>
#include <math.h>

/* Tells whether @tensor is a constant with one value, or one for each channel.
 */
static gboolean
is_per_channel (const GstNnLayer *convolution, const GstNnTensor *tensor)
{
  gint axis = gst_nn_convolution_get_channel_axis (convolution) -
      convolution->outputs[0]->shape.rank + tensor->shape.rank;

  return tensor->data &&
      (gst_nn_tensor_count (tensor) == 1 ||
          (axis >= 0 &&
              gst_nn_tensor_count (tensor) == tensor->shape.dims[axis]));
}

static gfloat
get_for_channel (const GstNnTensor *tensor, gint64 channel)
{
  return (gfloat) gst_nn_values_get_real (
      tensor, gst_nn_tensor_count (tensor) == 1 ? 0 : channel);
}

static gint64
count_channels (const GstNnLayer *layer)
{
  return layer->outputs[0]
      ->shape.dims[gst_nn_convolution_get_channel_axis (layer)];
}

static gboolean
is_finite (const GstNnTensor *constant)
{
  gboolean are_all = TRUE;

  for (gint64 i = 0; i < gst_nn_tensor_count (constant); i++)
    are_all &= isfinite (gst_nn_values_get_real (constant, i)) != 0;
  return are_all;
}

/* Folds x * factor + term, of which either may be NULL, into the weights. */
static gboolean
fold_affine (
    GstNnLayer *layer, const GstNnTensor *factor, const GstNnTensor *term)
{
  GstNnConvolution *convolution = layer->params;
  gint64 n_channels = count_channels (layer);

  if ((factor && !(is_per_channel (layer, factor) && is_finite (factor))) ||
      (term && !is_per_channel (layer, term)))
    return FALSE;
  if (!convolution->scales) {
    convolution->scales = g_new (gfloat, n_channels);
    convolution->shifts = g_new0 (gfloat, n_channels);
    for (gint64 i = 0; i < n_channels; i++)
      convolution->scales[i] = 1;
  }
  for (gint64 i = 0; i < n_channels; i++) {
    gfloat scale = factor ? get_for_channel (factor, i) : 1;

    convolution->scales[i] *= scale;
    convolution->shifts[i] =
        convolution->shifts[i] * scale + (term ? get_for_channel (term, i) : 0);
  }
  return TRUE;
}

static gboolean
fold_slopes (GstNnLayer *layer, const GstNnMap *map, const GstNnTensor *slopes)
{
  GstNnConvolution *convolution = layer->params;

  if (!is_per_channel (layer, slopes))
    return FALSE;
  convolution->activation = *map;
  convolution->slopes = g_new (gfloat, count_channels (layer));
  for (gint64 i = 0; i < count_channels (layer); i++)
    convolution->slopes[i] = get_for_channel (slopes, i);
  return TRUE;
}

static gboolean
fold_residual (GstNnLayer *layer, GstNnTensor *residual)
{
  GstNnConvolution *convolution = layer->params;

  if (layer->inputs[GST_NN_CONVOLUTION_RESIDUAL] ||
      !gst_nn_shape_equal (&residual->shape, &layer->outputs[0]->shape) ||
      (convolution->clips && convolution->activation.function != NN_COPY))
    return FALSE;
  /* A clip that was to come last must now precede the sum. */
  if (convolution->clips)
    convolution->activation =
        (GstNnMap){ NN_CLIP, .a = convolution->low, .b = convolution->high };
  convolution->clips = FALSE;
  layer->inputs[GST_NN_CONVOLUTION_RESIDUAL] = residual;
  return TRUE;
}

/* Makes @layer do the work of @reader, whose input @side it computes. */
static gboolean
fold_map (GstNnLayer *layer, const GstNnLayer *reader, guint side)
{
  GstNnConvolution *convolution = layer->params;
  const GstNnMap *map = reader->params;
  GstNnTensor *other = reader->inputs[reader->n_inputs > 1 ? 1 - side : 0];
  gboolean is_linear = convolution->activation.function == NN_COPY &&
      !convolution->clips && !layer->inputs[GST_NN_CONVOLUTION_RESIDUAL];

  switch (map->function) {
    case NN_ADD:
      return other->data ? is_linear && fold_affine (layer, NULL, other)
                         : fold_residual (layer, other);
    case NN_MULTIPLY:
      return is_linear && fold_affine (layer, other, NULL);
    case NN_MULTIPLY_ADD:
      return is_linear && fold_affine (layer, other, reader->inputs[2]);
    case NN_PRELU:
    case NN_SNAP:
      return is_linear && side == 0 && fold_slopes (layer, map, other);
    case NN_CLIP:
      if (convolution->clips)
        return FALSE;
      convolution->clips = TRUE;
      convolution->low = map->a;
      convolution->high = map->b;
      return TRUE;
    default:
      if (!is_linear || map->function >= NN_FIRST_UNFUSED)
        return FALSE;
      convolution->activation = *map;
      return TRUE;
  }
}

/* The convolution takes the map's place, where a residual is sure to exist. */
static gboolean
absorb (GstNnUse *uses, GstNnLayer **place, guint side)
{
  GstNnLayer *reader = *place;
  const GstNnTensor *in = reader->inputs[side];
  GstNnLayer **writer = uses[in->index].writer;

  if (!writer || (*writer)->kind != &gst_nn_kind_convolution ||
      uses[in->index].n_readers != 1 ||
      !gst_nn_shape_equal (&in->shape, &reader->outputs[0]->shape) ||
      !fold_map (*writer, reader, side))
    return FALSE;
  *place = g_steal_pointer (writer);
  (*place)->outputs[0] = reader->outputs[0];
  gst_nn_layer_free (reader);
  return TRUE;
}

static void
fold_into_convolutions (GstNnGraph *graph)
{
  g_autofree GstNnUse *uses = gst_nn_uses_list (graph);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer **place = (GstNnLayer **) &graph->layers->pdata[i];

    if ((*place)->kind == &gst_nn_kind_map && !absorb (uses, place, 0) &&
        (*place)->n_inputs == 2)
      absorb (uses, place, 1);
  }
}

/* Tells whether a gather only adds zeros at both ends, and counts the first. */
static gboolean
is_zero_padding (const GstNnLayer *layer, gint64 *before)
{
  const GstNnGather *gather = layer->params;
  const GstNnTensor *table = layer->inputs[1];
  gint64 size = layer->inputs[0]->shape.dims[gather->axis];
  gint64 length = gst_nn_tensor_count (table);

  if (layer->n_inputs != 2 || gather->fill != 0 || !table->data ||
      table->shape.rank != 1)
    return FALSE;
  *before = 0;
  while (*before < length && gst_nn_values_get_integer (table, *before) == size)
    ++*before;
  for (gint64 i = *before; i < length; i++) {
    if (gst_nn_values_get_integer (table, i) != MIN (i - *before, size))
      return FALSE;
  }
  return *before + size <= length;
}

static gboolean
fold_padding (const GstNnUse *uses, GstNnLayer *layer)
{
  GstNnConvolution *convolution = layer->params;
  const GstNnTensor *in = layer->inputs[GST_NN_CONVOLUTION_INPUT];
  const GstNnLayer *pad =
      gst_nn_uses_find_writer (uses, in, &gst_nn_kind_gather);
  gint axis = pad ? ((GstNnGather *) pad->params)->axis : 0;
  GstNnWindowAxis *window =
      axis == in->shape.rank - 1 ? &convolution->x : &convolution->y;
  gint64 before, after;

  if (axis < 2 || convolution->is_transposed || convolution->is_matrix ||
      uses[in->index].n_readers != 1 || !is_zero_padding (pad, &before))
    return FALSE;
  after = in->shape.dims[axis] - pad->inputs[0]->shape.dims[axis] - before;
  if (MAX (window->pad_before + before, window->pad_after + after) >
      GST_NN_MAX_WINDOW)
    return FALSE;
  window->pad_before += before;
  window->pad_after += after;
  layer->inputs[GST_NN_CONVOLUTION_INPUT] = pad->inputs[0];
  return TRUE;
}

/* Tells a convolution whose input holds 8-bit integers, times a step, of that
 * step. */
static void
note_input_step (const GstNnUse *uses, GstNnLayer *layer)
{
  const GstNnLayer *writer = gst_nn_uses_find_writer (
      uses, layer->inputs[GST_NN_CONVOLUTION_INPUT], &gst_nn_kind_map);
  const GstNnMap *map = writer ? writer->params : NULL;

  if (map && map->function == NN_SNAP && map->a >= -G_MAXUINT8 &&
      map->b <= G_MAXUINT8)
    ((GstNnConvolution *) layer->params)->input_step =
        get_for_channel (writer->inputs[1], 0);
}

static void
look_before_convolutions (GstNnGraph *graph)
{
  g_autofree GstNnUse *uses = gst_nn_uses_list (graph);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (layer->kind != &gst_nn_kind_convolution)
      continue;
    while (fold_padding (uses, layer))
      ;
    note_input_step (uses, layer);
  }
}

void
gst_nn_pass_fuse (GstNnGraph *graph)
{
  look_before_convolutions (graph);
  gst_nn_pass_prune (graph);
  fold_into_convolutions (graph);
  gst_nn_pass_prune (graph);
}
