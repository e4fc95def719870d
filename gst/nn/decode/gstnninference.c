/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/decode/gstnninference.h>

#include <gst/nn/layers/gstnntransfer.h>
#include <gst/ops/readback/gstclreadback.h>

/* An output on its way to other memory. */
typedef struct {
  GstNnTransfer transfer;
  gsize offset; /* in the readback */
} Export;

/* The conversion between video and a tensor of floats. */
typedef struct {
  GstCLConvertOp *op;
  GstCLConvertParams params;
  GstCLFrameInfo info;
  GstCLFrame tensor;
} Conversion;

struct _GstNnInference {
  GstNnInferenceSettings settings;
  GstNnRun *run;

  Conversion input; /* without an operation if the input is a tensor */
  GstNnTransfer import;

  GArray *tensors; /* Export */
  GArray *decoded; /* Export */
  GstCLReadbacks *readbacks;

  Conversion picture; /* owns the memory of its tensor */
  GstNnTransfer picture_export;
};

void
gst_nn_inference_free (GstNnInference *self)
{
  g_clear_pointer (&self->input.op, gst_cl_convert_op_free);
  g_clear_pointer (&self->picture.op, gst_cl_convert_op_free);
  g_clear_pointer (&self->picture.tensor.planes[0].memory, gst_memory_unref);
  g_clear_pointer (&self->readbacks, gst_cl_readbacks_free);
  g_clear_pointer (&self->run, gst_nn_run_free);
  g_array_unref (self->tensors);
  g_array_unref (self->decoded);
  g_free (self);
}

static const GstNnTensor *
get_output (const GstNnInference *self, guint index)
{
  return self->run->model->plan->graph->outputs->pdata[index];
}

static gboolean
describe_tensor (Conversion *conversion, GstNnPicture picture, GError **error)
{
  guint w = picture.width, h = picture.height, c = picture.n_channels;
  GstCLSample sample;

  gst_cl_sample_init (&sample, GST_CL_FLOAT32);
  if (!gst_cl_frame_info_init_tensor (&conversion->info, &sample,
          picture.channels_are_last ? GST_CL_NHWC : GST_CL_NCHW,
          picture.channels_are_last ? (guint[]){ c, w, h, 1 }
                                    : (guint[]){ w, h, c, 1 },
          error))
    return FALSE;
  conversion->tensor.info = &conversion->info;
  conversion->tensor.planes[0].stride =
      (cl_int) conversion->info.planes[0].stride;
  return TRUE;
}

/* Conventions are stated for samples of 8 bits, whatever @video has. */
static void
set_params (Conversion *conversion, const GstNnConvention *convention,
    const GstCLFrameInfo *video, gboolean is_inward)
{
  GstCLConvertParams *params = &conversion->params;
  gdouble unit = (gdouble) gst_cl_sample_get_max (&video->sample) / G_MAXUINT8;

  params->method = GST_CL_SCALE_AUTO;
  params->border_color = convention->border_color | 0xff000000;
  params->channel_order = convention->channel_order;
  params->gains.count = params->offsets.count = conversion->info.n_components;
  for (guint i = 0; i < params->gains.count; i++) {
    gdouble mean = convention->means[i], deviation = convention->deviations[i];

    params->gains.values[i] =
        is_inward ? 1 / (deviation * unit) : deviation * unit;
    params->offsets.values[i] = is_inward ? -mean / deviation : mean * unit;
  }
}

static gboolean
prepare_input (GstNnInference *self, const GstCLFrameInfo *in, GError **error)
{
  const GstNnModel *model = self->run->model;
  const GstNnTensor *input = model->plan->graph->inputs->pdata[0];
  GstNnPicture picture = self->settings.decoding.input;

  if (in->kind == GST_CL_TENSOR) {
    self->import = gst_nn_transfer_describe (model, input,
        in->sample.type == GST_CL_FLOAT32 ? GST_NN_FLOAT32 : input->type, TRUE);
    return TRUE;
  }
  picture.channels_are_last = TRUE;
  if (!describe_tensor (&self->input, picture, error))
    return FALSE;
  self->input.tensor.planes[0].memory = self->run->heap;
  self->input.tensor.planes[0].offset =
      gst_nn_plan_get_offset (model->plan, input);
  set_params (&self->input, &self->settings.convention, in, TRUE);
  self->input.op =
      gst_cl_convert_op_new (model->context, in, &self->input.info, error);
  return self->input.op != NULL;
}

static gboolean
prepare_picture (
    GstNnInference *self, const GstCLFrameInfo *out, GError **error)
{
  const GstNnModel *model = self->run->model;
  Conversion *picture = &self->picture;

  if (!describe_tensor (picture, self->settings.decoding.output, error))
    return FALSE;
  self->picture_export = gst_nn_transfer_describe (
      model, get_output (self, 0), GST_NN_FLOAT32, FALSE);
  set_params (picture, &self->settings.output_convention, out, FALSE);
  picture->tensor.planes[0].memory =
      gst_cl_memory_new (model->context, picture->info.size, NULL, error);
  if (picture->tensor.planes[0].memory)
    picture->op =
        gst_cl_convert_op_new (model->context, &picture->info, out, error);
  return picture->op != NULL;
}

/* @size counts the readback, and is NULL for an output that goes elsewhere. */
static void
add_export (GstNnInference *self, GArray *exports, guint output, GstNnType type,
    gsize *size)
{
  Export export = { gst_nn_transfer_describe (
      self->run->model, get_output (self, output), type, FALSE) };

  if (size) {
    export.offset = *size;
    *size += GST_ROUND_UP_N (export.transfer.size, (gsize) GST_NN_ALIGNMENT);
  }
  g_array_append_val (exports, export);
}

static gboolean
prepare_exports (GstNnInference *self, GError **error)
{
  const GstNnInferenceSettings *settings = &self->settings;
  const GstNnDecoder *decoder = settings->decoding.decoder;
  gboolean to_host = (settings->delivery & GST_NN_DELIVER_HOST_TENSORS) != 0;
  gsize size = 0;

  if (to_host || settings->delivery & GST_NN_DELIVER_TENSORS) {
    for (guint i = 0; i < settings->n_outputs; i++)
      add_export (self, self->tensors, i, get_output (self, i)->type,
          to_host ? &size : NULL);
  }
  if (settings->delivery & GST_NN_DELIVER_RESULTS && decoder->decode) {
    for (guint i = 0; i < settings->decoding.n_outputs; i++)
      add_export (self, self->decoded,
          decoder->extend ? settings->n_outputs : settings->decoding.outputs[i],
          decoder->type, &size);
  }
  if (size == 0)
    return TRUE;
  if (!gst_nn_check_range ("The size of the network's outputs", (gint64) size,
          1, GST_CL_MAX_FRAME_SIZE, error))
    return FALSE;
  self->readbacks =
      gst_cl_readbacks_new (self->run->model->context, size, error);
  return self->readbacks != NULL;
}

GstNnInference *
gst_nn_inference_new (GstNnModel *model, const GstNnInferenceSettings *settings,
    const GstCLFrameInfo *in, const GstCLFrameInfo *out, GError **error)
{
  g_autoptr (GstNnInference) self = g_new0 (GstNnInference, 1);

  self->settings = *settings;
  self->tensors = g_array_new (FALSE, FALSE, sizeof (Export));
  self->decoded = g_array_new (FALSE, FALSE, sizeof (Export));
  self->run = gst_nn_run_new (model, error);
  if (!self->run || !prepare_input (self, in, error) ||
      !prepare_exports (self, error) ||
      (settings->delivery & GST_NN_DELIVER_PICTURE &&
          !prepare_picture (self, out, error)))
    return NULL;
  return g_steal_pointer (&self);
}

static GstNnBox
find_view (const GstCLView *view, const GstCLFrameInfo *tensor)
{
  gfloat across = (gfloat) view->from.w / (gfloat) view->to.w;
  gfloat down = (gfloat) view->from.h / (gfloat) view->to.h;
  gfloat left = (gfloat) view->from.x - (gfloat) view->to.x * across;
  gfloat top = (gfloat) view->from.y - (gfloat) view->to.y * down;

  return (GstNnBox){ left, top, left + (gfloat) tensor->width * across,
    top + (gfloat) tensor->height * down };
}

static gboolean
queue_input (GstNnInference *self, GstCLQueue *queue, const GstCLFrame *in,
    const GstVideoRectangle *part, GstNnBox *view, GError **error)
{
  Conversion *input = &self->input;

  if (!input->op)
    return gst_nn_transfer_run (&self->import, self->run, queue,
        in->planes[0].memory, in->planes[0].offset, error);
  input->params.view =
      gst_cl_view_fit (in->info, part, GST_VIDEO_ORIENTATION_IDENTITY,
          &input->info, self->settings.convention.fit);
  *view = find_view (&input->params.view, &input->info);
  return gst_cl_convert_op_run (
      input->op, queue, &input->params, in, &input->tensor, error);
}

/* Export i goes to the buffer's memory i, unless the buffer has only one. */
static gboolean
queue_exports (GstNnInference *self, GstCLQueue *queue, const GArray *exports,
    GstBuffer *buffer, GError **error)
{
  for (guint i = 0; i < exports->len; i++) {
    const Export *export = &g_array_index (exports, Export, i);
    GstMemory *memory = gst_buffer_peek_memory (
        buffer, gst_buffer_n_memory (buffer) > 1 ? i : 0);

    if (!gst_nn_transfer_run (&export->transfer, self->run, queue, memory,
            memory->offset + export->offset, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
queue_picture (GstNnInference *self, GstCLQueue *queue, const GstCLFrame *out,
    GError **error)
{
  Conversion *picture = &self->picture;

  return gst_nn_transfer_run (&self->picture_export, self->run, queue,
             picture->tensor.planes[0].memory, 0, error) &&
      gst_cl_convert_op_run (
          picture->op, queue, &picture->params, &picture->tensor, out, error);
}

gboolean
gst_nn_inference_queue (GstNnInference *self, GstCLQueue *queue,
    const GstCLFrame *in, const GstVideoRectangle *part, const GstCLFrame *out,
    GstNnBox *view, GstBuffer **readback, GError **error)
{
  gboolean to_host = self->settings.delivery & GST_NN_DELIVER_HOST_TENSORS;

  if (self->readbacks &&
      !(*readback = gst_cl_readback_acquire (self->readbacks, error)))
    return FALSE;
  return queue_input (self, queue, in, part, view, error) &&
      gst_nn_run_process (self->run, queue, error) &&
      (!self->picture.op || queue_picture (self, queue, out, error)) &&
      queue_exports (self, queue, self->tensors,
          to_host ? *readback : out->buffer, error) &&
      queue_exports (self, queue, self->decoded, *readback, error) &&
      (self->readbacks ? gst_cl_readback_start (*readback, queue, error)
                       : gst_cl_queue_submit (queue, error));
}

static GBytes *
get_export (const GArray *exports, guint index, GBytes *readback)
{
  const Export *export = &g_array_index (exports, Export, index);

  return g_bytes_new_from_bytes (
      readback, export->offset, export->transfer.size);
}

void
gst_nn_inference_decode (const GstNnInference *self, GBytes *readback,
    GstNnDecodeOptions options, GstNnFindings *findings)
{
  const GstNnDecoding *decoding = &self->settings.decoding;
  g_autoptr (GPtrArray) values =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  for (guint i = 0; i < self->decoded->len; i++)
    g_ptr_array_add (values, get_export (self->decoded, i, readback));
  if (options.threshold < 0)
    options.threshold = decoding->decoder->threshold;
  if (values->len > 0)
    decoding->decoder->decode (
        decoding, (GBytes *const *) values->pdata, &options, findings);
}

GBytes *
gst_nn_inference_get_tensor (
    const GstNnInference *self, GBytes *readback, guint output)
{
  return get_export (self->tensors, output, readback);
}
