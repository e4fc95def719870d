/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxsetup.h>

#include <gst/nn/layers/gstnnwalk.h>
#include <gst/nn/onnx/gstonnxinfo.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <gst/nn/passes/gstnnwiden.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* A free side has this size until a frame arrives. */
#define TRIAL_SIDE 256

static void
clear_port (gpointer data)
{
  g_free (((GstOnnxPort *) data)->name);
}

/* Any thread may take the graph of a variant that setups share. */
static GstNnGraph *
take_graph (GstOnnxVariant *variant)
{
  G_LOCK_DEFINE_STATIC (graphs);
  GstNnGraph *graph;

  G_LOCK (graphs);
  graph = g_steal_pointer (&variant->graph);
  G_UNLOCK (graphs);
  return graph;
}

static void
drop_graph (GstOnnxVariant *variant)
{
  GstNnGraph *graph = take_graph (variant);

  g_clear_pointer (&graph, gst_nn_graph_free);
}

static void
clear_variant (gpointer data)
{
  GstOnnxVariant *variant = data;

  g_array_unref (variant->outputs);
  g_clear_error (&variant->undecodable);
  drop_graph (variant);
}

void
gst_onnx_setup_free (GstOnnxSetup *setup)
{
  g_clear_pointer (&setup->family, gst_nn_shared_unref);
  g_clear_pointer (&setup->variant, gst_nn_shared_unref);
  g_clear_pointer (&setup->info, g_key_file_unref);
  g_clear_pointer (&setup->source, gst_nn_shared_unref);
  g_free (setup);
}

static gboolean
is_colour_axis (gint64 size)
{
  return size == 1 || size == 3;
}

/* A free number of channels is taken to be 3, and to come first. */
static GstNnPicture
describe_picture (const GstNnShape *shape)
{
  const gint64 *dims = shape->dims;
  gboolean is_last = !is_colour_axis (dims[1]) && is_colour_axis (dims[3]);
  gint64 n_channels = dims[is_last ? 3 : 1];

  if (shape->rank != 4 || dims[0] > 1 ||
      !(is_colour_axis (n_channels) || n_channels < 0))
    return (GstNnPicture){ 1, 1, 0 };
  return (GstNnPicture){ (gint) MIN (dims[is_last ? 2 : 3], G_MAXINT),
    (gint) MIN (dims[is_last ? 1 : 2], G_MAXINT),
    n_channels < 0 ? 3 : (gint) n_channels, is_last };
}

/* The free sides become @width and @height. */
static GstNnShape
get_picture_shape (const GstNnPicture *picture, gint64 width, gint64 height)
{
  gint64 w = picture->width > 0 ? picture->width : width;
  gint64 h = picture->height > 0 ? picture->height : height;

  return picture->channels_are_last
      ? GST_NN_SHAPE (1, h, w, picture->n_channels)
      : GST_NN_SHAPE (1, picture->n_channels, h, w);
}

static void
choose_decoder (const GstOnnxSetup *setup, GstOnnxVariant *variant)
{
  const GstNnTensor *first = variant->graph->outputs->pdata[0];
  GstNnDecoding *decoding = &variant->decoding;
  GstNnDecoderId id = setup->decoder;

  if (id == GST_NN_DECODER_AUTO)
    id = gst_onnx_info_get_decoder (setup->info, first->name);
  decoding->input = setup->picture;
  if (setup->picture.n_channels > 0) {
    gint rows = setup->picture.channels_are_last ? 1 : 2;

    decoding->input.height = (gint) variant->shape.dims[rows];
    decoding->input.width = (gint) variant->shape.dims[rows + 1];
  }
  decoding->n_names = setup->names ? g_strv_length ((GStrv) setup->names) : 0;
  if (!gst_nn_decoding_choose (
          decoding, id, variant->graph, &variant->undecodable))
    gst_nn_decoding_choose (
        decoding, GST_NN_DECODER_NONE, variant->graph, NULL);
}

typedef struct {
  const GstOnnxSetup *setup;
  GstOnnxFile *file;
  const GstNnShape *shape;
} Reading;

static gpointer
make_variant (gpointer data, GError **error)
{
  const Reading *reading = data;
  GstNnGraph *graph = gst_onnx_source_read_graph (
      reading->setup->source, reading->file, reading->shape, error);
  GstOnnxVariant *variant;

  if (!graph)
    return NULL;
  variant = gst_nn_shared_new (sizeof (GstOnnxVariant), clear_variant);
  variant->shape = *reading->shape;
  variant->graph = graph;
  variant->outputs = g_array_new (FALSE, FALSE, sizeof (GstOnnxPort));
  g_array_set_clear_func (variant->outputs, clear_port);
  for (guint i = 0; i < graph->outputs->len; i++) {
    const GstNnTensor *output = graph->outputs->pdata[i];
    GstOnnxPort port = { g_strdup (output->name), output->type, output->shape };

    g_array_append_val (variant->outputs, port);
  }
  choose_decoder (reading->setup, variant);
  return variant;
}

/* @file may be NULL. The setup does not keep it, since it holds all weights. */
static gboolean
set_shape (GstOnnxSetup *setup, GstOnnxFile *file, const GstNnShape *shape,
    GError **error)
{
  g_autofree gchar *hints = NULL, *key = NULL;
  GstOnnxVariant *variant;

  if (setup->variant && gst_nn_shape_equal (&setup->variant->shape, shape))
    return TRUE;
  /* Two graphs at once would hold the weights twice. */
  if (setup->variant)
    drop_graph (setup->variant);
  hints = gst_onnx_info_list_decoders (setup->info);
  key = g_strdup_printf ("%s as %s by %d %s", setup->source->identity,
      GST_NN_SHAPE_TEXT (shape), setup->decoder, hints);
  variant = gst_nn_shared_obtain (
      key, make_variant, &(Reading){ setup, file, shape }, error);
  if (!variant)
    return FALSE;
  g_clear_pointer (&setup->family, gst_nn_shared_unref);
  g_clear_pointer (&setup->variant, gst_nn_shared_unref);
  setup->variant = variant;
  return TRUE;
}

static gboolean
fix_side (gint *side, guint wanted, const gchar *property, GError **error)
{
  if (wanted > 0 && *side > 0 && (guint) *side != wanted)
    return gst_cl_fail (error, GST_CL_ERROR_SETTINGS,
        "%s=%u, but the model's input has a fixed %s of %d. Leave \"%s\" "
        "unset.",
        property, wanted, property, *side, property);
  if (wanted > 0)
    *side = (gint) wanted;
  return TRUE;
}

/* Finds the faults of a model early. One that may be due to the trial's size
 * has to wait for the caps. */
static gboolean
try_shape (GstOnnxSetup *setup, GstOnnxFile *file, GError **error)
{
  GstNnShape shape = setup->input.shape;
  gboolean is_final = setup->picture.width > 0 && setup->picture.height > 0;
  g_autoptr (GError) cause = NULL;

  for (gint i = 0; i < shape.rank; i++) {
    is_final &= shape.dims[i] > 0 || i == 0 || setup->picture.n_channels > 0;
    shape.dims[i] = MAX (shape.dims[i], 1);
  }
  if (setup->picture.n_channels > 0)
    shape = get_picture_shape (&setup->picture, TRIAL_SIDE, TRIAL_SIDE);
  if (set_shape (setup, file, &shape, &cause) ||
      (!is_final &&
          g_error_matches (cause, GST_NN_ERROR, GST_NN_ERROR_INVALID)))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

GstOnnxSetup *
gst_onnx_setup_new (const gchar *path, GstNnDecoderId decoder, guint width,
    guint height, GError **error)
{
  g_autoptr (GstOnnxSetup) setup = g_new0 (GstOnnxSetup, 1);
  g_autoptr (GstOnnxFile) file = NULL;

  setup->decoder = decoder;
  if (!(setup->source = gst_onnx_source_new (path, &file, error)) ||
      !(setup->info = gst_onnx_info_load (path, error)))
    return NULL;

  setup->input = setup->source->header->input;
  setup->names = (const gchar *const *) setup->source->header->names;
  setup->picture = describe_picture (&setup->input.shape);
  if (setup->picture.n_channels > 0 &&
      (!fix_side (&setup->picture.width, width, "width", error) ||
          !fix_side (&setup->picture.height, height, "height", error)))
    return NULL;
  return try_shape (setup, file, error) ? g_steal_pointer (&setup) : NULL;
}

/* Networks that halve a picture and double it again need sides that are
 * multiples of their largest stride. The frame's own size is tried first. */
static gboolean
adapt_to_video (GstOnnxSetup *setup, const GstCLFrameInfo *in, GError **error)
{
  static const gint64 multiples[] = { 1, 32, 64, 128 };
  gboolean is_free = setup->picture.width < 0 || setup->picture.height < 0;
  g_autoptr (GError) cause = NULL;

  if (setup->picture.n_channels == 0)
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The model's input %s is not one picture of 1 or 3 channels, so it "
        "cannot take video. Give it other/tensors of that shape.",
        GST_NN_SHAPE_TEXT (&setup->input.shape));
  for (gsize i = 0; i < (is_free ? G_N_ELEMENTS (multiples) : 1); i++) {
    GstNnShape shape = get_picture_shape (&setup->picture,
        GST_ROUND_UP_N ((gint64) in->width, multiples[i]),
        GST_ROUND_UP_N ((gint64) in->height, multiples[i]));

    if (set_shape (setup, NULL, &shape, cause ? NULL : &cause))
      return TRUE;
  }
  g_set_error (error, cause->domain, cause->code, "%s%s", cause->message,
      is_free ? ". Set \"width\" and \"height\" to a size that it takes" : "");
  return FALSE;
}

void
gst_onnx_shape_to_dimensions (const GstNnShape *shape, guint *dimensions)
{
  for (gint i = 0; i < GST_CL_TENSOR_RANK; i++)
    dimensions[i] = 1;
  for (gint i = 0; i < shape->rank; i++)
    dimensions[MIN (i, GST_CL_TENSOR_RANK - 1)] *=
        (guint) shape->dims[shape->rank - 1 - i];
}

/* Caps have no type for bool, and floats suit any real input. */
static gboolean
takes_samples (GstNnType type, const GstCLFrameInfo *in)
{
  return g_str_equal (in->format,
             gst_nn_type_get_name (
                 type == GST_NN_BOOL ? GST_NN_UINT8 : type)) ||
      (gst_nn_type_is_real (type) && in->sample.type == GST_CL_FLOAT32);
}

static gboolean
adapt_to_tensor (GstOnnxSetup *setup, const GstCLFrameInfo *in, GError **error)
{
  const guint *given = in->dimensions;
  GstNnShape shape = setup->input.shape;
  guint wanted[GST_CL_TENSOR_RANK];

  for (gint i = 0; i < shape.rank; i++) {
    gint64 *size = &shape.dims[shape.rank - 1 - i];

    if (*size < 0)
      *size = i < GST_CL_TENSOR_RANK ? given[i] : 1;
  }
  if (!gst_nn_shape_check (&shape, error))
    return FALSE;
  gst_onnx_shape_to_dimensions (&shape, wanted);
  if (memcmp (wanted, given, sizeof (wanted)) != 0 ||
      !takes_samples (setup->input.type, in))
    return gst_cl_fail (error, GST_CL_ERROR_FORMAT,
        "The model takes %s of %s, which is dimensions=(string)%u:%u:%u:%u, "
        "but "
        "the tensor is %s of %u:%u:%u:%u.",
        gst_nn_type_get_name (setup->input.type), GST_NN_SHAPE_TEXT (&shape),
        wanted[0], wanted[1], wanted[2], wanted[3], in->format, given[0],
        given[1], given[2], given[3]);
  return set_shape (setup, NULL, &shape, error);
}

gboolean
gst_onnx_setup_adapt (
    GstOnnxSetup *setup, const GstCLFrameInfo *in, GError **error)
{
  return in->kind == GST_CL_TENSOR ? adapt_to_tensor (setup, in, error)
                                   : adapt_to_video (setup, in, error);
}

typedef struct {
  GstNnFamily parent;
  GstOnnxSource *source;
  GstOnnxVariant *variant;
  GstCLContext *context;
  gboolean is_half;
} Family;

static GstNnModel *
compile (const Family *family, guint n_frames, const GstNnSchedule *schedule,
    GError **error)
{
  GstOnnxVariant *variant = family->variant;
  const GstNnDecoding *decoding = &variant->decoding;
  g_autoptr (GstNnGraph) graph = take_graph (variant);

  if (!graph)
    graph = gst_onnx_source_read_graph (
        family->source, NULL, &variant->shape, error);
  if (!graph ||
      (decoding->decoder->extend &&
          !decoding->decoder->extend (decoding, graph, error)) ||
      (n_frames > 1 && !gst_nn_pass_widen (graph, n_frames, error)))
    return NULL;
  if (decoding->input.n_channels > 0 && !decoding->input.channels_are_last)
    gst_nn_tensor_set_dense_axis (graph->inputs->pdata[0], 1);
  return gst_nn_compile (
      family->context, g_steal_pointer (&graph), schedule, error);
}

/* A built kernel may allow smaller groups than its device does. Then this tries
 * the least groups of a GPU's kernels, and at last a CPU's kernels. */
static GstNnModel *
make_model (const Family *family, guint n_frames, GError **error)
{
  GstNnSchedule schedule = gst_nn_schedule_choose (family->context);

  schedule.is_half = family->is_half;
  if (gst_cl_context_get_device (family->context)->max_group_size <
      (gsize) schedule.group_size)
    schedule.largest_group = schedule.group_size = 1;
  for (;;) {
    GstNnModel *model = compile (family, n_frames, &schedule, error);

    if (!model || model->fits_device || schedule.group_size == 1)
      return model;
    gst_nn_model_unref (model);
    if (schedule.largest_group <= schedule.group_size)
      schedule.group_size = 1;
    schedule.largest_group = schedule.group_size;
    GST_INFO ("the kernels need smaller groups, so they get at most %d items",
        schedule.group_size);
  }
}

static GstNnModel *
widen (GstNnFamily *family, guint n_frames, GError **error)
{
  GstNnModel *model = make_model ((Family *) family, n_frames, error);

  if (model)
    gst_nn_model_share_weights (model, family->model);
  return model;
}

static void
clear_family (gpointer data)
{
  Family *family = data;

  gst_nn_model_unref (family->parent.model);
  gst_nn_shared_unref (family->variant);
  gst_nn_shared_unref (family->source);
}

static gpointer
make_family (gpointer data, GError **error)
{
  const Family *wanted = data;
  GstNnModel *model = make_model (wanted, 1, error);
  Family *family;

  if (!model)
    return NULL;
  family = gst_nn_shared_new (sizeof (Family), clear_family);
  *family = (Family){ { family->parent.shared, model, widen },
    gst_nn_shared_ref (wanted->source), gst_nn_shared_ref (wanted->variant),
    model->context, wanted->is_half };
  return family;
}

GstNnFamily *
gst_onnx_setup_get_family (GstOnnxSetup *setup, GstCLContext *context,
    gboolean is_half, GError **error)
{
  GstOnnxVariant *variant = setup->variant;
  g_autofree gchar *key = g_strdup_printf ("%s as %s for %s on %p %d",
      setup->source->identity, GST_NN_SHAPE_TEXT (&variant->shape),
      variant->decoding.decoder->name, context, is_half);

  if (!setup->family)
    setup->family = gst_nn_shared_obtain (key, make_family,
        &(Family){ .source = setup->source, variant, context, is_half }, error);
  drop_graph (variant);
  return setup->family;
}
