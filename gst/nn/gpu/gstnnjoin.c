/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pass goes from the last layer to the first. Each layer that becomes a
 * joint takes those before it whose outputs nothing else reads. */
#include <gst/nn/gpu/gstnngpu.h>

#include <gst/nn/gpu/gstnnchannels.h>
#include <gst/nn/gpu/gstnnmeans.h>
#include <gst/nn/gpu/gstnntiles.h>

/* A mean of more values than this for each image takes a launch of its own,
 * unless it has totals, because each slice of an excitation would repeat it. */
#define MAX_REPEATED_MEAN (16 << 10)

typedef struct {
  GstNnLayer **writer; /* its place among the graph's layers, or NULL */
  guint n_readers; /* an output of the graph counts as one */
  GstNnTensor *totals; /* that its writer must give too, or NULL */
} Note;

typedef struct {
  GstNnGraph *graph;
  const GstNnSchedule *schedule;
  Note *notes; /* by tensor */
} Joiner;

/* Returns the layer that writes @tensor, if that has one reader. */
static GstNnLayer *
find_feeder (
    const Joiner *self, const GstNnTensor *tensor, const GstNnKind *kind)
{
  const Note *note = &self->notes[tensor->index];

  return note->n_readers == 1 && note->writer && (*note->writer)->kind == kind
      ? *note->writer
      : NULL;
}

/* Takes @layer out of the graph. */
static GstNnLayer *
take (Joiner *self, const GstNnLayer *layer)
{
  return g_steal_pointer (self->notes[layer->outputs[0]->index].writer);
}

static void
prepend (GstNnJoint *joint, GstNnLayer *layer)
{
  for (guint i = joint->n_members++; i > 0; i--)
    joint->members[i] = joint->members[i - 1];
  joint->members[0] = layer;
}

/* Returns the totals that the writer of @tensor will give, or NULL. */
static GstNnTensor *
ask_for_totals (Joiner *self, const GstNnTensor *tensor)
{
  Note *note = &self->notes[tensor->index];

  if (!note->totals && note->writer && gst_nn_channels_fit (*note->writer)) {
    note->totals = gst_nn_graph_add_tensor (self->graph, NULL);
    note->totals->shape =
        GST_NN_SHAPE (tensor->shape.dims[0], tensor->shape.dims[1],
            gst_nn_channels_count_shares (self->schedule, *note->writer));
    gst_nn_tensor_set_dense_axis (note->totals, 1);
  }
  return note->totals;
}

static gboolean
join_excitation (Joiner *self, GstNnJoint *joint)
{
  const GstNnLayer *expand = joint->members[0], *mean;
  const GstNnLayer *squeeze =
      find_feeder (self, expand->inputs[0], &gst_nn_kind_convolution);
  const GstNnTensor *in;

  if (!squeeze || !gst_nn_means_can_excite (squeeze, expand))
    return FALSE;
  prepend (joint, take (self, squeeze));
  mean = find_feeder (self, squeeze->inputs[0], &gst_nn_kind_reduce);
  if (!mean || !gst_nn_means_fit (mean))
    return TRUE;
  in = mean->inputs[0];
  joint->extra = ask_for_totals (self, in);
  if (joint->extra ||
      gst_nn_tensor_count (in) / in->shape.dims[0] <= MAX_REPEATED_MEAN)
    prepend (joint, take (self, mean));
  return TRUE;
}

static void
join_gates (Joiner *self, GstNnJoint *joint)
{
  GstNnLayer *convolution = joint->members[0];
  const GstNnLayer *product =
      find_feeder (self, convolution->inputs[0], &gst_nn_kind_map);

  if (!product || ((GstNnMap *) product->params)->function != NN_MULTIPLY)
    return;
  for (guint side = 0; side < 2; side++) {
    if (gst_nn_tiles_can_gate (self->schedule, convolution,
            product->inputs[side], product->inputs[1 - side])) {
      convolution->inputs[0] = product->inputs[side];
      joint->extra = product->inputs[1 - side];
      gst_nn_layer_free (take (self, product));
      return;
    }
  }
}

static void
join_input (Joiner *self, GstNnJoint *joint)
{
  const GstNnLayer *convolution = joint->members[0];
  const GstNnLayer *before =
      find_feeder (self, convolution->inputs[0], &gst_nn_kind_convolution);

  if (before && gst_nn_channels_fit (before) &&
      gst_nn_tiles_should_absorb (self->schedule, convolution, before))
    prepend (joint, take (self, before));
  else
    join_gates (self, joint);
}

/* Returns the joint that replaces @layer, or else @layer. */
static GstNnLayer *
join (Joiner *self, GstNnLayer *layer)
{
  GstNnJoint joint = { { layer }, 1 };

  if (!layer->inputs[0])
    return layer;
  if (gst_nn_channels_fit (layer))
    return gst_nn_joint_new (&gst_nn_kind_channels, &joint,
        self->notes[layer->outputs[0]->index].totals);
  if (gst_nn_means_fit (layer)) {
    joint.extra = ask_for_totals (self, layer->inputs[0]);
    return gst_nn_joint_new (&gst_nn_kind_means, &joint, NULL);
  }
  if (layer->kind != &gst_nn_kind_convolution ||
      gst_nn_convolution_is_depthwise (layer))
    return layer;
  if (join_excitation (self, &joint))
    return gst_nn_joint_new (&gst_nn_kind_means, &joint, NULL);
  join_input (self, &joint);
  return gst_nn_joint_new (&gst_nn_kind_tiles, &joint, NULL);
}

void
gst_nn_pass_join (GstNnGraph *graph, const GstNnSchedule *schedule)
{
  g_autofree Note *notes = g_new0 (Note, graph->tensors->len);
  GstNnLayer **layers = (GstNnLayer **) graph->layers->pdata;
  Joiner joiner = { graph, schedule, notes };

  for (guint i = 0; i < graph->outputs->len; i++)
    notes[((GstNnTensor *) graph->outputs->pdata[i])->index].n_readers++;
  for (guint i = 0; i < graph->layers->len; i++) {
    notes[layers[i]->outputs[0]->index].writer = &layers[i];
    for (guint j = 0; j < layers[i]->n_inputs; j++) {
      if (layers[i]->inputs[j])
        notes[layers[i]->inputs[j]->index].n_readers++;
    }
  }
  for (guint i = graph->layers->len; i-- > 0;) {
    if (layers[i])
      layers[i] = join (&joiner, layers[i]);
  }
}
