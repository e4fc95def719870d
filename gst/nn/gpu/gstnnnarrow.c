/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tensor has the storage of its root, which is the ancestor that owns its
 * space. So one kernel that needs floats keeps the whole root wide. */
#include <gst/nn/gpu/gstnngpu.h>

#include <gst/nn/gpu/gstnnjoint.h>

typedef struct {
  const GstNnTensor *root; /* NULL until it is asked for */
  gboolean is_wide; /* only set for a root */
} Note;

/* Notes the answer for each ancestor too, so that long series of views take
 * linear time. */
static Note *
find_root (Note *notes, const GstNnTensor *tensor)
{
  const GstNnTensor *root = tensor;

  while (root->parent)
    root = notes[root->index].root ? notes[root->index].root : root->parent;
  for (; tensor && !notes[tensor->index].root; tensor = tensor->parent)
    notes[tensor->index].root = root;
  return &notes[root->index];
}

static void
keep_wide (Note *notes, GstNnTensor *const *tensors, guint count)
{
  for (guint i = 0; i < count; i++) {
    if (tensors[i])
      find_root (notes, tensors[i])->is_wide = TRUE;
  }
}

static gboolean
has_inputs_in_place (const GstNnLayer *concat)
{
  const GstNnTensor *out = concat->outputs[0];
  gint axis = *(gint *) concat->params;
  gint64 position = 0;

  for (guint i = 0; i < concat->n_inputs; i++) {
    const GstNnTensor *in = concat->inputs[i];

    if (in->parent != out || in->offset != position * out->strides[axis])
      return FALSE;
    position += in->shape.dims[axis];
  }
  return TRUE;
}

static gboolean
launches_nothing (const GstNnLayer *layer)
{
  if (layer->kind == &gst_nn_kind_concat)
    return has_inputs_in_place (layer);
  if (layer->kind == &gst_nn_kind_reshape)
    return layer->outputs[0]->parent == layer->inputs[0];
  return !layer->kind->methods;
}

void
gst_nn_pass_narrow (GstNnGraph *graph)
{
  g_autofree Note *notes = g_new0 (Note, graph->tensors->len);

  keep_wide (notes, (GstNnTensor **) graph->inputs->pdata, graph->inputs->len);
  keep_wide (
      notes, (GstNnTensor **) graph->outputs->pdata, graph->outputs->len);
  for (guint i = 0; i < graph->layers->len; i++) {
    const GstNnLayer *layer = gst_nn_graph_get_layer (graph, i);

    if (gst_nn_layer_is_joint (layer)) {
      keep_wide (notes, &((GstNnJoint *) layer->params)->extra, 1);
      keep_wide (notes, layer->outputs + 1, layer->n_outputs - 1);
    } else if (!launches_nothing (layer)) {
      keep_wide (notes, layer->inputs, layer->n_inputs);
      keep_wide (notes, layer->outputs, layer->n_outputs);
    }
  }
  for (guint i = 0; i < graph->tensors->len; i++) {
    GstNnTensor *tensor = graph->tensors->pdata[i];

    if (!tensor->data && !find_root (notes, tensor)->is_wide)
      tensor->storage = GST_NN_FLOAT16;
  }
}
