/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves a real-valued network's inputs and outputs between its heap and other
 * memory, where they are row-major and have their own types. */
#pragma once

#include <gst/nn/layers/gstnnlayers.h>
#include <gst/nn/run/gstnnrun.h>

G_BEGIN_DECLS

typedef struct {
  guint kernel, several_kernel;
  NnTransfer arguments;
  gboolean is_inward;
  gsize size; /* of the tensor outside the heap, in bytes */
} GstNnTransfer;

typedef struct {
  GstMemory *memory;
  /* From the start of the memory's allocation, and aligned for the values. An
   * output at offset 0 discards what the memory held. */
  gsize offset;
  gint in_heap; /* bytes that are added to the tensor's own offset */
} GstNnPlace;

/* Tells whether values of @type outside can come in exactly, or go out. */
gboolean gst_nn_transfer_supports (GstNnType type, gboolean is_inward);

/* Adds the kernels of all transfers to a plan, before its model is made. */
void gst_nn_transfer_prepare (GstNnPlan *plan);

/* @tensor is in the model's heap. @type is that of the values outside. */
GstNnTransfer gst_nn_transfer_describe (const GstNnModel *model,
    const GstNnTensor *tensor, GstNnType type, gboolean is_inward);

/* Moves the tensor once for each of @places. */
gboolean gst_nn_transfer_run (const GstNnTransfer *transfer, GstNnRun *run,
    GstCLQueue *queue, const GstNnPlace *places, guint n_places,
    GError **error);

G_END_DECLS
