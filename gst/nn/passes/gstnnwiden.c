/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Exporters write a batch of 1 into every Reshape, so reading a file again for
 * a larger input seldom works. This pass follows the frames through the graph
 * instead. In each tensor they lie along one axis, as its outermost part. */
#include <gst/nn/passes/gstnnwiden.h>

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/layers/gstnnvalues.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <string.h>

/* For a tensor, this says that it is the same for all frames. From a rule, it
 * says that the layer cannot keep the frames apart. */
#define NO_AXIS (-1)

typedef struct {
  GstNnGraph *graph;
  gint64 n_frames;
  gint *axes; /* by tensor's index */
  guint n_axes;
} Widener;

static gint
get_axis (const Widener *self, const GstNnTensor *tensor)
{
  return tensor && tensor->index < self->n_axes ? self->axes[tensor->index]
                                                : NO_AXIS;
}

static gint64
count_before (const GstNnShape *shape, gint axis)
{
  gint64 count = 1;

  for (gint i = 0; i < axis; i++)
    count *= shape->dims[i];
  return count;
}

/* Replaces a constant input by one that repeats it for each frame. */
static gboolean
repeat_constant (Widener *self, GstNnTensor **input, gint axis)
{
  const GstNnTensor *old = *input;
  GstNnTensor *wide = gst_nn_graph_add_tensor (self->graph, NULL);
  GstNnShape shape = old->shape;
  gint64 n_runs = count_before (&shape, axis);
  gsize run = gst_nn_tensor_get_size (old) / MAX (n_runs, 1);
  guint8 *values;

  shape.dims[axis] *= self->n_frames;
  if (!old->data || !gst_nn_values_describe (wide, old->type, &shape, NULL) ||
      !(values = gst_nn_graph_allocate_constant (self->graph, wide, NULL)))
    return FALSE;
  for (gint64 i = 0; run > 0 && i < n_runs * self->n_frames; i++)
    memcpy (values + i * run,
        (const guint8 *) g_bytes_get_data (old->data, NULL) +
            i / self->n_frames * run,
        run);
  *input = wide;
  return TRUE;
}

/* Each rule below sees a layer whose inputs are widened and whose output is
 * not. It adapts the settings, and returns the output's axis of frames. @first
 * is the first input that has such an axis. */

/* The inputs' last axes match the output's. The frames must not lie along any
 * of the @n_mixed last ones. */
static gint
align_inputs (Widener *self, GstNnLayer *layer, const GstNnTensor *first,
    gint n_mixed, gboolean broadcasts)
{
  const GstNnShape *out = &layer->outputs[0]->shape;
  gint from_end = first->shape.rank - get_axis (self, first);

  if (from_end <= n_mixed)
    return NO_AXIS;
  for (guint i = 0; i < layer->n_inputs; i++) {
    const GstNnTensor *in = layer->inputs[i];
    gint axis = in ? in->shape.rank - from_end : NO_AXIS;

    if (get_axis (self, in) != NO_AXIS) {
      if (get_axis (self, in) != axis ||
          in->shape.dims[axis] !=
              out->dims[out->rank - from_end] * self->n_frames)
        return NO_AXIS;
    } else if (axis >= 0 && (in->shape.dims[axis] > 1 || !broadcasts) &&
        !repeat_constant (self, &layer->inputs[i], axis)) {
      return NO_AXIS;
    }
  }
  return out->rank - from_end;
}

static gint
widen_map (Widener *self, GstNnLayer *layer, const GstNnTensor *first)
{
  return align_inputs (self, layer, first, 0, TRUE);
}

static gint
widen_product (Widener *self, GstNnLayer *layer, const GstNnTensor *first)
{
  return align_inputs (self, layer, first, 2, TRUE);
}

static gint
widen_concat (Widener *self, GstNnLayer *layer, const GstNnTensor *first)
{
  if (layer->n_inputs > 1 && get_axis (self, first) == *(gint *) layer->params)
    return NO_AXIS;
  return align_inputs (self, layer, first, 0, FALSE);
}

static gint
widen_view (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  GstNnView *view = layer->params;
  gint axis = get_axis (self, in), found = NO_AXIS;
  gint64 size = in->shape.dims[axis] / self->n_frames;

  /* An axis of size 1 may have been dropped, and another of that size serves.
   */
  for (gint i = view->shape.rank - 1; i >= 0; i--) {
    if (view->increments[i] != 0 && view->axes[i] == axis) {
      found = i;
      break;
    }
    if (size == 1 && view->increments[i] == 0 && view->shape.dims[i] == 1)
      found = i;
  }
  if (found == NO_AXIS || view->shape.dims[found] != size ||
      (size > 1 && view->increments[found] != 1))
    return NO_AXIS;
  view->axes[found] = axis;
  view->increments[found] = 1;
  view->shape.dims[found] *= self->n_frames;
  return found;
}

static gint
widen_reshape (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  GstNnShape *shape = layer->params;

  for (gint axis = 0; axis < shape->rank; axis++) {
    if (count_before (shape, axis) ==
        count_before (&in->shape, get_axis (self, in))) {
      shape->dims[axis] *= self->n_frames;
      return axis;
    }
  }
  return NO_AXIS;
}

static gint
widen_gather (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  gint axis = get_axis (self, in),
       picked = ((GstNnGather *) layer->params)->axis;

  if (get_axis (self, layer->inputs[1]) != NO_AXIS || axis == picked)
    return NO_AXIS;
  return axis < picked ? axis
                       : axis + layer->outputs[0]->shape.rank - in->shape.rank;
}

static gint
widen_reduce (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  GstNnReduce *reduce = layer->params;
  gint axis = get_axis (self, in);

  if (axis == NO_AXIS ||
      (reduce->axes >> axis & 1 &&
          (in->shape.dims[axis] != self->n_frames ||
              reduce->axes == 1U << axis)))
    return NO_AXIS;
  reduce->axes &= ~(1U << axis);
  return axis;
}

static gint
widen_pool (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  return get_axis (self, in) == 0 ? 0 : NO_AXIS;
}

/* Only the input can differ between frames, since the weights are constant. */
static gint
widen_convolution (Widener *self, GstNnLayer *layer, const GstNnTensor *in)
{
  gint axis = get_axis (self, in);

  return axis < gst_nn_convolution_get_channel_axis (layer) ? axis : NO_AXIS;
}

static const struct {
  const GstNnKind *kind;
  gint (*widen) (Widener *self, GstNnLayer *layer, const GstNnTensor *first);
} rules[] = {
  { &gst_nn_kind_concat, widen_concat },
  { &gst_nn_kind_convolution, widen_convolution },
  { &gst_nn_kind_gather, widen_gather },
  { &gst_nn_kind_map, widen_map },
  { &gst_nn_kind_pool, widen_pool },
  { &gst_nn_kind_product, widen_product },
  { &gst_nn_kind_reduce, widen_reduce },
  { &gst_nn_kind_reshape, widen_reshape },
  { &gst_nn_kind_view, widen_view },
};

static gboolean
refuse (GError **error, const gchar *name)
{
  return GST_NN_FAIL (error, UNSUPPORTED,
      "the frames cannot be kept apart in %s", name ? name : "a layer");
}

static gboolean
widen_layer (Widener *self, GstNnLayer *layer, GError **error)
{
  GstNnTensor *out = layer->outputs[0];
  GstNnShape expected = out->shape;
  const GstNnTensor *first = NULL;
  gint axis = NO_AXIS;

  for (guint i = 0; i < layer->n_inputs && !first; i++) {
    if (get_axis (self, layer->inputs[i]) != NO_AXIS)
      first = layer->inputs[i];
  }
  if (!first)
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++) {
    if (rules[i].kind == layer->kind)
      axis = rules[i].widen (self, layer, first);
  }
  if (axis == NO_AXIS)
    return refuse (error, layer->name);

  self->axes[out->index] = axis;
  expected.dims[axis] *= self->n_frames;
  return layer->kind->infer (layer, error) &&
      (gst_nn_shape_equal (&out->shape, &expected) ||
          refuse (error, layer->name));
}

gboolean
gst_nn_pass_widen (GstNnGraph *graph, guint n_frames, GError **error)
{
  g_autofree gint *axes = g_new (gint, graph->tensors->len);
  Widener self = { graph, n_frames, axes, graph->tensors->len };

  gst_nn_pass_prune (graph);
  for (guint i = 0; i < self.n_axes; i++)
    axes[i] = NO_AXIS;
  for (guint i = 0; i < graph->inputs->len; i++) {
    GstNnTensor *input = graph->inputs->pdata[i];
    GstNnShape shape = input->shape;

    if (shape.rank == 0)
      return refuse (error, input->name);
    axes[input->index] = 0;
    shape.dims[0] *= n_frames;
    if (!gst_nn_values_describe (input, input->type, &shape, error))
      return FALSE;
  }
  for (guint i = 0; i < graph->layers->len; i++) {
    if (!widen_layer (&self, gst_nn_graph_get_layer (graph, i), error))
      return FALSE;
  }
  for (guint i = 0; i < graph->outputs->len; i++) {
    const GstNnTensor *output = graph->outputs->pdata[i];

    if (get_axis (&self, output) != 0)
      return refuse (error, output->name);
  }
  return TRUE;
}
