/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/decode/gstnninference.h>

/* The conversion between video and a tensor of floats. */
typedef struct {
  GstCLConvertOp *op;
  GstCLConvertParams params;
  GstCLFrameInfo info;
  GstCLFrame tensor;
} Conversion;

struct _GstNnInference {
  GstNnInferenceSettings settings;
  GstNnEngine *engine;
  GstNnMember *member;

  Conversion input; /* without an operation if the input is a tensor */
  Conversion picture; /* owns the memory of its tensor */
};

/* What a pool needs to make engines. */
typedef struct {
  GstNnShared shared;
  GstNnFamily *family;
  GstNnEngineSettings settings;
} Recipe;

void
gst_nn_inference_free (GstNnInference *self)
{
  g_clear_pointer (&self->member, gst_nn_member_free);
  g_clear_pointer (&self->input.op, gst_cl_convert_op_free);
  g_clear_pointer (&self->picture.op, gst_cl_convert_op_free);
  g_clear_pointer (&self->picture.tensor.planes[0].memory, gst_memory_unref);
  g_clear_pointer (&self->engine, gst_nn_engine_free);
  g_free (self);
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
prepare_input (GstNnInference *self, GstCLContext *context,
    const GstCLFrameInfo *in, GError **error)
{
  GstNnPicture picture = self->settings.engine.decoding.input;

  picture.channels_are_last = TRUE;
  if (!describe_tensor (&self->input, picture, error))
    return FALSE;
  set_params (&self->input, &self->settings.convention, in, TRUE);
  self->input.op =
      gst_cl_convert_op_new (context, in, &self->input.info, error);
  return self->input.op != NULL;
}

static gboolean
prepare_picture (GstNnInference *self, GstCLContext *context,
    const GstCLFrameInfo *out, GError **error)
{
  Conversion *picture = &self->picture;

  if (!describe_tensor (picture, self->settings.engine.decoding.output, error))
    return FALSE;
  set_params (picture, &self->settings.output_convention, out, FALSE);
  picture->tensor.planes[0].memory =
      gst_cl_memory_new (context, picture->info.size, NULL, error);
  if (picture->tensor.planes[0].memory)
    picture->op = gst_cl_convert_op_new (context, &picture->info, out, error);
  return picture->op != NULL;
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
convert_into_slot (GstNnEngine *engine, GstCLQueue *queue, guint slot,
    GstNnRequest *request, GError **error)
{
  GstNnInference *self = request->stream;
  Conversion *input = &self->input;

  input->tensor.planes[0].memory = engine->run->heap;
  input->tensor.planes[0].offset = gst_nn_engine_locate_input (engine, slot);
  input->params.view = gst_cl_view_fit (request->in->info, &request->part,
      GST_VIDEO_ORIENTATION_IDENTITY, &input->info,
      self->settings.convention.fit);
  request->view = find_view (&input->params.view, &input->info);
  return gst_cl_convert_op_run (
      input->op, queue, &input->params, request->in, &input->tensor, error);
}

static gboolean
fill_slots (GstNnEngine *engine, GstCLQueue *queue, const GstNnBatch *batch,
    GError **error)
{
  g_autofree GstCLPlane *tensors = g_new0 (GstCLPlane, batch->count);

  for (guint i = 0; i < batch->count; i++) {
    GstNnRequest *request = batch->requests[i];

    if (!((GstNnInference *) request->stream)->input.op)
      tensors[i] = request->in->planes[0];
    else if (!convert_into_slot (engine, queue, i, request, error))
      return FALSE;
  }
  return gst_nn_engine_import (engine, queue, tensors, batch->count, error);
}

static GstMemory *
find_destination (const GstNnRequest *request, guint tensor)
{
  const GstNnInference *self = request->stream;

  if (self->picture.op)
    return self->picture.tensor.planes[0].memory;
  return request->out ? gst_buffer_peek_memory (request->out->buffer, tensor)
                      : NULL;
}

/* Writes each slot's picture or tensors to the request's output, if it has one.
 */
static gboolean
empty_slots (GstNnEngine *engine, GstCLQueue *queue, const GstNnBatch *batch,
    GError **error)
{
  g_autofree GstMemory **memories = g_new (GstMemory *, batch->count);

  for (guint tensor = 0; tensor < engine->tensors->len; tensor++) {
    for (guint i = 0; i < batch->count; i++)
      memories[i] = find_destination (batch->requests[i], tensor);
    if (!gst_nn_engine_export (
            engine, queue, tensor, memories, batch->count, error))
      return FALSE;
  }
  for (guint i = 0; i < batch->count; i++) {
    Conversion *picture =
        &((GstNnInference *) batch->requests[i]->stream)->picture;

    if (picture->op &&
        !gst_cl_convert_op_run (picture->op, queue, &picture->params,
            &picture->tensor, batch->requests[i]->out, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
launch (gpointer engine, GstCLQueue *queue, const GstNnBatch *batch,
    GstBuffer **readback, GError **error)
{
  return fill_slots (engine, queue, batch, error) &&
      gst_nn_run_process (((GstNnEngine *) engine)->run, queue, error) &&
      empty_slots (engine, queue, batch, error) &&
      gst_nn_engine_submit (engine, queue, batch->is_watched, readback, error);
}

static gpointer
make_engine (gpointer data, guint size, GstCLQueue *queue, GError **error)
{
  const Recipe *recipe = data;
  g_autoptr (GstNnModel) model =
      recipe->family->widen (recipe->family, size, error);
  g_autoptr (GstNnEngine) engine =
      model ? gst_nn_engine_new (model, size, &recipe->settings, error) : NULL;

  if (!engine || !gst_nn_run_process (engine->run, queue, error) ||
      !gst_cl_queue_finish (queue, error))
    return NULL;
  return g_steal_pointer (&engine);
}

static void
clear_recipe (gpointer data)
{
  gst_nn_shared_unref (((Recipe *) data)->family);
}

static void
join_pool (GstNnInference *self, GstNnFamily *family)
{
  static const GstNnEngineClass engines = { make_engine,
    (GDestroyNotify) gst_nn_engine_free, launch, .usual_size_on_gpu = 32 };
  Recipe *recipe = gst_nn_shared_new (sizeof (Recipe), clear_recipe);

  recipe->family = gst_nn_shared_ref (family);
  recipe->settings = self->settings.engine;
  self->member = gst_nn_member_new (&engines, family->model,
      recipe->settings.delivery << 8 | recipe->settings.input_type, recipe,
      self->engine, self);
  gst_nn_shared_unref (recipe);
}

GstNnInference *
gst_nn_inference_new (GstNnFamily *family,
    const GstNnInferenceSettings *settings, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  g_autoptr (GstNnInference) self = g_new0 (GstNnInference, 1);
  GstNnModel *model = family->model;
  const GstNnTensor *input = model->plan->graph->inputs->pdata[0];
  gboolean takes_video = in->kind != GST_CL_TENSOR;

  self->settings = *settings;
  self->settings.engine.input_type =
      takes_video || in->sample.type == GST_CL_FLOAT32 ? GST_NN_FLOAT32
                                                       : input->type;
  self->engine = gst_nn_engine_new (model, 1, &self->settings.engine, error);
  if (!self->engine ||
      (takes_video && !prepare_input (self, model->context, in, error)) ||
      (settings->engine.delivery & GST_NN_DELIVER_PICTURE &&
          !prepare_picture (self, model->context, out, error)))
    return NULL;
  join_pool (self, family);
  return g_steal_pointer (&self);
}

GstNnMember *
gst_nn_inference_get_member (GstNnInference *self)
{
  return self->member;
}

static GBytes *
await_export (const GstNnInference *self, const GstNnRequest *request,
    guint index, GError **error)
{
  const GstNnExport *export =
      &g_array_index (self->engine->exports, GstNnExport, index);

  return gst_nn_request_await (request, export->offset, export->size, error);
}

gboolean
gst_nn_inference_decode (const GstNnInference *self,
    const GstNnRequest *request, GstNnDecodeOptions options,
    GstNnFindings *findings, GError **error)
{
  const GstNnDecoding *decoding = &self->settings.engine.decoding;
  const GstNnEngine *engine = self->engine;
  g_autoptr (GPtrArray) values =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);

  for (guint i = engine->first_decoded; i < engine->exports->len; i++) {
    GBytes *bytes = await_export (self, request, i, error);

    if (!bytes)
      return FALSE;
    g_ptr_array_add (values, bytes);
  }
  if (options.threshold < 0)
    options.threshold = decoding->decoder->threshold;
  return values->len == 0 ||
      decoding->decoder->decode (
          decoding, (GBytes *const *) values->pdata, &options, findings, error);
}

GBytes *
gst_nn_inference_get_tensor (
    const GstNnInference *self, const GstNnRequest *request, guint output)
{
  return gst_nn_request_keep (
      request, await_export (self, request, output, NULL));
}
