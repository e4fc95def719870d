/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/decode/gstnnengine.h>

void
gst_nn_engine_free (GstNnEngine *engine)
{
  g_clear_pointer (&engine->readbacks, gst_cl_readbacks_free);
  g_clear_pointer (&engine->run, gst_nn_run_free);
  g_array_unref (engine->exports);
  g_array_unref (engine->tensors);
  g_free (engine);
}

static const GstNnTensor *
get_input (const GstNnEngine *engine)
{
  return engine->run->model->plan->graph->inputs->pdata[0];
}

static const GstNnTensor *
get_output (const GstNnEngine *engine, guint index)
{
  return engine->run->model->plan->graph->outputs->pdata[index];
}

/* Returns the bytes from the first slot of @tensor to @slot. */
static gint
locate_slot (const GstNnEngine *engine, const GstNnTensor *tensor, guint slot)
{
  return (gint) (tensor->shape.dims[0] / engine->n_slots * tensor->strides[0] *
      slot * (gint64) gst_nn_type_get_size (tensor->storage));
}

static GstNnTransfer
describe_first_slot (const GstNnEngine *engine, const GstNnTensor *tensor,
    GstNnType type, gboolean is_inward)
{
  GstNnTensor slot = *tensor;

  slot.shape.dims[0] /= engine->n_slots;
  return gst_nn_transfer_describe (engine->run->model, &slot, type, is_inward);
}

static void
add_tensor (GstNnEngine *engine, guint output, GstNnType type)
{
  GstNnTransfer transfer =
      describe_first_slot (engine, get_output (engine, output), type, FALSE);

  g_array_append_val (engine->tensors, transfer);
}

/* @size counts a slot's share of the readback. */
static void
add_export (GstNnEngine *engine, guint output, GstNnType type, gsize *size)
{
  GstNnExport export = { *size,
    .transfer = gst_nn_transfer_describe (
        engine->run->model, get_output (engine, output), type, FALSE) };

  export.size = export.transfer.size / engine->n_slots;
  *size += GST_ROUND_UP_N (export.size, (gsize) GST_NN_ALIGNMENT);
  g_array_append_val (engine->exports, export);
}

static gboolean
prepare_outputs (
    GstNnEngine *engine, const GstNnEngineSettings *settings, GError **error)
{
  const GstNnDecoder *decoder = settings->decoding.decoder;
  GstNnTensor one_value = *get_output (engine, 0);
  gsize size = 0;

  if (settings->delivery & GST_NN_DELIVER_PICTURE)
    add_tensor (engine, 0, GST_NN_FLOAT32);
  for (guint i = 0; i < settings->n_outputs; i++) {
    if (settings->delivery & GST_NN_DELIVER_TENSORS)
      add_tensor (engine, i, get_output (engine, i)->type);
    if (settings->delivery & GST_NN_DELIVER_HOST_TENSORS)
      add_export (engine, i, get_output (engine, i)->type, &size);
  }
  engine->first_decoded = engine->exports->len;
  if (settings->delivery & GST_NN_DELIVER_RESULTS && decoder->decode) {
    for (guint i = 0; i < settings->decoding.n_outputs; i++)
      add_export (engine,
          decoder->extend ? settings->n_outputs : settings->decoding.outputs[i],
          decoder->type, &size);
  }

  one_value.shape.rank = 0;
  engine->token = gst_nn_transfer_describe (
      engine->run->model, &one_value, GST_NN_FLOAT32, FALSE);
  size = MAX (size * engine->n_slots, engine->token.size);
  if (gst_nn_check_range ("The size of the network's outputs", (gint64) size, 1,
          GST_CL_MAX_FRAME_SIZE, error))
    engine->readbacks =
        gst_cl_readbacks_new (engine->run->model->context, size, error);
  return engine->readbacks != NULL;
}

GstNnEngine *
gst_nn_engine_new (GstNnModel *model, guint n_slots,
    const GstNnEngineSettings *settings, GError **error)
{
  g_autoptr (GstNnEngine) engine = g_new0 (GstNnEngine, 1);

  engine->n_slots = n_slots;
  engine->exports = g_array_new (FALSE, FALSE, sizeof (GstNnExport));
  engine->tensors = g_array_new (FALSE, FALSE, sizeof (GstNnTransfer));
  engine->run = gst_nn_run_new (model, error);
  if (!engine->run || !prepare_outputs (engine, settings, error))
    return NULL;
  engine->import = describe_first_slot (
      engine, get_input (engine), settings->input_type, TRUE);
  return g_steal_pointer (&engine);
}

gsize
gst_nn_engine_locate_input (const GstNnEngine *engine, guint slot)
{
  return gst_nn_plan_get_offset (engine->run->model->plan, get_input (engine)) +
      locate_slot (engine, get_input (engine), slot);
}

gboolean
gst_nn_engine_import (GstNnEngine *engine, GstCLQueue *queue,
    const GstCLPlane *tensors, guint count, GError **error)
{
  g_autofree GstNnPlace *places = g_new (GstNnPlace, count);
  guint n_places = 0;

  for (guint slot = 0; slot < count; slot++) {
    if (tensors[slot].memory)
      places[n_places++] = (GstNnPlace){ tensors[slot].memory,
        tensors[slot].offset, locate_slot (engine, get_input (engine), slot) };
  }
  return gst_nn_transfer_run (
      &engine->import, engine->run, queue, places, n_places, error);
}

gboolean
gst_nn_engine_export (GstNnEngine *engine, GstCLQueue *queue, guint tensor,
    GstMemory *const *memories, guint count, GError **error)
{
  g_autofree GstNnPlace *places = g_new (GstNnPlace, count);
  guint n_places = 0;

  for (guint slot = 0; slot < count; slot++) {
    if (memories[slot])
      places[n_places++] = (GstNnPlace){ memories[slot], memories[slot]->offset,
        locate_slot (engine, get_output (engine, tensor), slot) };
  }
  return gst_nn_transfer_run (
      &g_array_index (engine->tensors, GstNnTransfer, tensor), engine->run,
      queue, places, n_places, error);
}

gboolean
gst_nn_engine_submit (GstNnEngine *engine, GstCLQueue *queue,
    gboolean is_watched, GstBuffer **readback, GError **error)
{
  GstMemory *memory;

  if (engine->exports->len == 0 && !is_watched)
    return gst_cl_queue_submit (queue, error);
  if (!(*readback = gst_cl_readback_acquire (engine->readbacks, error)))
    return FALSE;
  memory = gst_buffer_peek_memory (*readback, 0);
  for (guint i = 0; i < engine->exports->len; i++) {
    const GstNnExport *export =
        &g_array_index (engine->exports, GstNnExport, i);
    GstNnPlace place = { memory,
      memory->offset + export->offset * engine->n_slots };

    if (!gst_nn_transfer_run (
            &export->transfer, engine->run, queue, &place, 1, error))
      return FALSE;
  }
  return (engine->exports->len > 0 ||
             gst_nn_transfer_run (&engine->token, engine->run, queue,
                 &(GstNnPlace){ memory, memory->offset }, 1, error)) &&
      gst_cl_readback_start (*readback, queue, error);
}
