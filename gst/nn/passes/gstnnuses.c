/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/passes/gstnnuses.h>

GstNnUse *
gst_nn_uses_list (const GstNnGraph *graph)
{
  GstNnUse *uses = g_new0 (GstNnUse, graph->tensors->len);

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

GstNnLayer *
gst_nn_uses_find_writer (
    const GstNnUse *uses, const GstNnTensor *tensor, const GstNnKind *kind)
{
  GstNnLayer **writer = uses[tensor->index].writer;

  return writer && *writer && (*writer)->kind == kind ? *writer : NULL;
}
