/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A real-valued network with room for some frames, each in a *slot*, and the
 * transfers that take their values in and out. */
#pragma once

#include <gst/nn/decode/gstnndecoder.h>
#include <gst/nn/layers/gstnntransfer.h>
#include <gst/ops/readback/gstclreadback.h>

G_BEGIN_DECLS

typedef enum {
  GST_NN_DELIVER_RESULTS = 1 << 0, /* if the decoder has any */
  GST_NN_DELIVER_TENSORS = 1 << 1, /* each in one memory of the output */
  GST_NN_DELIVER_HOST_TENSORS = 1 << 2, /* in the readback */
  GST_NN_DELIVER_PICTURE = 1 << 3,
} GstNnDelivery;

/* All that an engine depends on, besides its model. */
typedef struct {
  GstNnDecoding decoding;
  guint n_outputs; /* the graph's own, without one that a decoder has added */
  GstNnDelivery delivery;
  GstNnType input_type; /* of the tensors that are fed to it */
} GstNnEngineSettings;

/* An output's place in the readback, as gst_nn_request_await() takes it. */
typedef struct {
  gsize offset, size;
  GstNnTransfer transfer; /* of all slots */
} GstNnExport;

typedef struct {
  GstNnRun *run;
  guint n_slots;
  /* The readback holds the host's tensors, and then what the decoder reads. */
  GArray *exports; /* GstNnExport */
  guint first_decoded;
  GArray *tensors; /* GstNnTransfer: a slot of each output, or the picture */

  /*< private >*/
  GstNnTransfer import;
  GstNnTransfer token;
  GstCLReadbacks *readbacks;
} GstNnEngine;

/* Axis 0 of the model's input and outputs holds @n_slots frames. */
GstNnEngine *gst_nn_engine_new (GstNnModel *model, guint n_slots,
    const GstNnEngineSettings *settings, GError **error);
void gst_nn_engine_free (GstNnEngine *engine);

/* Returns where a slot's input lies in the heap. */
gsize gst_nn_engine_locate_input (const GstNnEngine *engine, guint slot);
/* Fills each of the first @count slots whose plane in @tensors has a memory. */
gboolean gst_nn_engine_import (GstNnEngine *engine, GstCLQueue *queue,
    const GstCLPlane *tensors, guint count, GError **error);
/* Writes one tensor of each of the first @count slots to the start of the
 * slot's memory, unless that is NULL. A picture is tensor 0, in floats. */
gboolean gst_nn_engine_export (GstNnEngine *engine, GstCLQueue *queue,
    guint tensor, GstMemory *const *memories, guint count, GError **error);

/* Submits the queue with the exports. @readback is set if there are any, or if
 * @is_watched. */
gboolean gst_nn_engine_submit (GstNnEngine *engine, GstCLQueue *queue,
    gboolean is_watched, GstBuffer **readback, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstNnEngine, gst_nn_engine_free)

G_END_DECLS
