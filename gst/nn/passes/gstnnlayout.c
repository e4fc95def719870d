/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution writes its channels as neighbours, and every other layer keeps
 * the order of its input. So the layout lasts from layer to layer. */
#include <gst/nn/layers/gstnnwalk.h>
#include <gst/nn/passes/gstnnpasses.h>

#include <string.h>

/* What the pass knows of a tensor that was there before it. */
typedef struct {
  gboolean is_movable; /* whether its layer can write it anywhere */
  gboolean is_fixed; /* whether a concat has settled its strides */
  GstNnTensor *copy; /* the latest in another layout, or NULL */
} Note;

static void
arrange (GstNnLayer *layer, const Note *notes)
{
  if (layer->kind->arrange && !notes[layer->outputs[0]->index].is_fixed)
    layer->kind->arrange (layer);
}

static gboolean
is_dense (const GstNnTensor *tensor, gint axis)
{
  return tensor->shape.dims[axis] == 1 || tensor->strides[axis] == 1;
}

/* An input stays where it is if its neighbours would no longer be such. */
static gboolean
fits_within (const GstNnTensor *in, const GstNnTensor *out)
{
  for (gint axis = 0; axis < in->shape.rank; axis++) {
    if (in->shape.dims[axis] > 1 && in->strides[axis] == 1 &&
        out->strides[axis] != 1)
      return FALSE;
  }
  return gst_nn_tensor_count (in) > 0;
}

static void
place_inputs (const GstNnLayer *concat, Note *notes)
{
  GstNnTensor *out = concat->outputs[0];
  gint axis = *(gint *) concat->params;
  gint64 position = 0;

  for (guint i = 0; i < concat->n_inputs; i++) {
    GstNnTensor *in = concat->inputs[i];

    if (notes[in->index].is_movable && fits_within (in, out)) {
      in->parent = out;
      in->offset = position * out->strides[axis];
      memcpy (in->strides, out->strides, sizeof (in->strides));
      notes[in->index] = (Note){ .is_fixed = TRUE };
      notes[out->index].is_fixed = TRUE;
    }
    position += in->shape.dims[axis];
  }
}

/* Appends the layer of a copy, which is never folded, and returns its output.
 */
static GstNnTensor *
add_copy (GstNnGraph *graph, GstNnTensor *in, gint axis)
{
  GstNnTensor *copy = gst_nn_graph_add_tensor (graph, NULL);
  GstNnMap map = { NN_COPY, in->type };

  copy->name = g_strdup (in->name);
  copy->type = in->type;
  copy->shape = in->shape;
  gst_nn_tensor_set_dense_axis (copy, axis);
  g_ptr_array_add (graph->layers,
      gst_nn_layer_new (&gst_nn_kind_map, &map, &in, 1, &copy, 1));
  return copy;
}

static void
make_inputs_dense (GstNnGraph *graph, GstNnLayer *layer, Note *notes)
{
  for (guint i = 0; layer->kind->get_dense_axis && i < layer->n_inputs; i++) {
    GstNnTensor *in = layer->inputs[i];
    gint axis = layer->kind->get_dense_axis (layer, i);

    if (!in || axis < 0 || (!in->data && is_dense (in, axis)))
      continue;
    if (!notes[in->index].copy || !is_dense (notes[in->index].copy, axis))
      notes[in->index].copy = add_copy (graph, in, axis);
    layer->inputs[i] = notes[in->index].copy;
  }
}

void
gst_nn_pass_choose_layouts (GstNnGraph *graph)
{
  g_autofree Note *notes = g_new0 (Note, graph->tensors->len);
  gsize n_layers;
  g_autofree GstNnLayer **layers =
      (GstNnLayer **) g_ptr_array_steal (graph->layers, &n_layers);

  for (gsize i = 0; i < n_layers; i++) {
    arrange (layers[i], notes);
    notes[layers[i]->outputs[0]->index].is_movable =
        layers[i]->kind != &gst_nn_kind_view &&
        layers[i]->kind != &gst_nn_kind_reshape;
  }
  /* A concat may itself lie in a later one, so the last goes first. */
  for (gsize i = n_layers; i-- > 0;) {
    if (layers[i]->kind == &gst_nn_kind_concat)
      place_inputs (layers[i], notes);
  }
  /* The views of what has moved need new strides. */
  for (gsize i = 0; i < n_layers; i++) {
    make_inputs_dense (graph, layers[i], notes);
    arrange (layers[i], notes);
    g_ptr_array_add (graph->layers, layers[i]);
  }

  for (guint i = 0; i < graph->outputs->len; i++) {
    GstNnTensor *output = graph->outputs->pdata[i];

    if (output->data)
      graph->outputs->pdata[i] =
          add_copy (graph, output, output->shape.rank - 1);
  }
  for (guint i = 0; i < graph->tensors->len; i++) {
    GstNnTensor *tensor = graph->tensors->pdata[i];

    if (!tensor->data)
      tensor->storage = GST_NN_FLOAT32;
  }
  gst_nn_pass_prune (graph);
}
