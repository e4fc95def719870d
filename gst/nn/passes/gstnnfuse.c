/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/passes/gstnnpasses.h>

#include <math.h>

/* What is known of a tensor. */
typedef struct {
  GstNnLayer **writer; /* its place among the graph's layers, or NULL */
  guint n_readers; /* an output of the graph counts as one */
} Use;

static Use *
list_uses (const GstNnGraph *graph)
{
  Use *uses = g_new0 (Use, graph->tensors->len);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer **place = (GstNnLayer **) &graph->layers->pdata[i];

    uses[(*place)->outputs[0]->index].writer = place;
    for (guint j = 0; j < (*place)->n_inputs; j++) {
      if ((*place)->inputs[j])
        uses[(*place)->inputs[j]->index].n_readers++;
    }
  }
  for (guint i = 0; i < graph->outputs->len; i++)
    uses[((GstNnTensor *) graph->outputs->pdata[i])->index].n_readers++;
  return uses;
}

/* Returns the layer that makes @tensor by @function, or NULL. */
static const GstNnLayer *
find_map (const Use *uses, const GstNnTensor *tensor, NnFunction function)
{
  GstNnLayer **writer = uses[tensor->index].writer;

  return writer && (*writer)->kind == &gst_nn_kind_map &&
          ((GstNnMap *) (*writer)->params)->function == function
      ? *writer
      : NULL;
}

static gboolean
is_near (gdouble value, gdouble wanted)
{
  return fabs (value - wanted) < 1e-6;
}

/* Turns x times a sigmoid of x into one function, if input @side is the x. */
static gboolean
join_swish (const Use *uses, GstNnLayer *product, guint side)
{
  GstNnTensor *x = product->inputs[side], *gate = product->inputs[1 - side];
  const GstNnLayer *soft = find_map (uses, gate, NN_SIGMOID);
  const GstNnLayer *hard = find_map (uses, gate, NN_HARD_SIGMOID);
  GstNnMap *map = product->params;

  if (soft && soft->inputs[0] == x)
    map->function = NN_SILU;
  else if (hard && hard->inputs[0] == x &&
      is_near (((GstNnMap *) hard->params)->a, 1 / 6.0) &&
      is_near (((GstNnMap *) hard->params)->b, 0.5))
    map->function = NN_HARD_SWISH;
  else
    return FALSE;
  product->inputs[0] = x;
  product->n_inputs = 1;
  return TRUE;
}

static void
join_functions (GstNnGraph *graph)
{
  g_autofree Use *uses = list_uses (graph);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (find_map (uses, layer->outputs[0], NN_MULTIPLY) &&
        !join_swish (uses, layer, 0))
      join_swish (uses, layer, 1);
  }
}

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

/* Folds x * factor + term, of which either may be NULL, into the weights. */
static gboolean
fold_affine (
    GstNnLayer *layer, const GstNnTensor *factor, const GstNnTensor *term)
{
  GstNnConvolution *convolution = layer->params;
  gint64 n_channels = count_channels (layer);

  if ((factor && !is_per_channel (layer, factor)) ||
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
fold_slopes (GstNnLayer *layer, const GstNnTensor *slopes)
{
  GstNnConvolution *convolution = layer->params;

  if (!is_per_channel (layer, slopes))
    return FALSE;
  convolution->activation.function = NN_PRELU;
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
      return is_linear && side == 0 && fold_slopes (layer, other);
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
absorb (Use *uses, GstNnLayer **place, guint side)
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
  g_autofree Use *uses = list_uses (graph);

  for (guint i = 0; i < graph->layers->len; i++) {
    GstNnLayer **place = (GstNnLayer **) &graph->layers->pdata[i];

    if ((*place)->kind == &gst_nn_kind_map && !absorb (uses, place, 0) &&
        (*place)->n_inputs == 2)
      absorb (uses, place, 1);
  }
}

void
gst_nn_pass_fuse (GstNnGraph *graph)
{
  join_functions (graph);
  gst_nn_pass_prune (graph);
  fold_into_convolutions (graph);
  gst_nn_pass_prune (graph);
}
