/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxsetup.h>

#include <glib/gstdio.h>
#include <gst/common/gstclfile.h>
#include <gst/nn/layers/gstnnwalk.h>
#include <gst/nn/onnx/gstonnxinfo.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <string.h>

#define GST_CAT_DEFAULT gst_cl_log_category (GST_CL_LOG_NN)

/* A free side has this size until a frame arrives. */
#define TRIAL_SIDE 256
#define MAX_NAMES_SIZE (1 << 20)

static void
clear_port (gpointer data)
{
  g_free (((GstOnnxPort *) data)->name);
}

static void
free_variant (GstOnnxVariant *variant)
{
  g_array_unref (variant->outputs);
  g_clear_error (&variant->undecodable);
  g_clear_pointer (&variant->graph, gst_nn_graph_free);
  g_clear_pointer (&variant->model, gst_nn_model_unref);
  g_free (variant);
}

void
gst_onnx_setup_free (GstOnnxSetup *setup)
{
  g_clear_pointer (&setup->variant, free_variant);
  g_clear_pointer (&setup->info, g_key_file_unref);
  clear_port (&setup->input);
  g_strfreev (setup->names);
  g_free (setup->path);
  g_free (setup->identity);
  g_free (setup);
}

/* Returns text that changes with the file. Hashing it would delay each start.
 */
static gchar *
identify (const gchar *path)
{
  GStatBuf status = { 0 };

  g_stat (path, &status);
  return g_strdup_printf ("%ju %ju %jd %jd.%ld", (uintmax_t) status.st_dev,
      (uintmax_t) status.st_ino, (intmax_t) status.st_size,
      (intmax_t) status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static GstOnnxFile *
open_file (const GstOnnxSetup *setup, GError **error)
{
  g_autoptr (GBytes) bytes =
      gst_cl_file_read (setup->path, GST_ONNX_MAX_FILE_SIZE, error);
  g_autofree gchar *identity = identify (setup->path);
  GstOnnxFile *file = NULL;

  if (!bytes)
    return NULL;
  if (g_str_equal (identity, setup->identity))
    file = gst_onnx_file_parse (bytes, setup->path, error);
  else
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
        "the file has changed since the element started. Start it again");
  if (!file)
    gst_cl_file_name_in_error ("model", setup->path, error);
  return file;
}

/* Ultralytics writes a Python dictionary, which GVariant's text form matches,
 * as it does a list of names. */
static GStrv
parse_names (const gchar *text)
{
  g_autoptr (GVariant) names = NULL;
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  if (text && strlen (text) <= MAX_NAMES_SIZE &&
      g_utf8_validate (text, -1, NULL))
    names = g_variant_parse (NULL, text, NULL, NULL, NULL);
  if (names && g_variant_is_of_type (names, G_VARIANT_TYPE_STRING_ARRAY))
    return g_variant_dup_strv (names, NULL);
  if (!names || !g_variant_is_of_type (names, G_VARIANT_TYPE ("a{is}")))
    return NULL;
  for (gsize i = 0; i < g_variant_n_children (names); i++) {
    const gchar *name;
    gint32 number;

    g_variant_get_child (names, i, "{i&s}", &number, &name);
    if ((gsize) number != i)
      return NULL;
    g_strv_builder_add (list, name);
  }
  return g_strv_builder_end (list);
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
  decoding->n_names = setup->names ? g_strv_length (setup->names) : 0;
  if (!gst_nn_decoding_choose (
          decoding, id, variant->graph, &variant->undecodable))
    gst_nn_decoding_choose (
        decoding, GST_NN_DECODER_NONE, variant->graph, NULL);
}

static GstNnGraph *
read_graph (const GstOnnxSetup *setup, GstOnnxFile *file,
    const GstNnShape *shape, GError **error)
{
  g_autoptr (GstOnnxFile) opened =
      file ? gst_onnx_file_ref (file) : open_file (setup, error);
  GstNnGraph *graph;

  if (!opened)
    return NULL;
  if (!(graph = gst_onnx_file_read_graph (opened, shape, error))) {
    g_prefix_error (error, "for an input of %s: ", GST_NN_SHAPE_TEXT (shape));
    gst_cl_file_name_in_error ("model", setup->path, error);
  }
  return graph;
}

/* @file may be NULL. The setup does not keep it, since it holds all weights. */
static gboolean
set_shape (GstOnnxSetup *setup, GstOnnxFile *file, const GstNnShape *shape,
    GError **error)
{
  GstOnnxVariant *variant;
  GstNnGraph *graph;

  if (setup->variant && gst_nn_shape_equal (&setup->variant->shape, shape))
    return TRUE;
  g_clear_pointer (&setup->variant, free_variant);
  if (!(graph = read_graph (setup, file, shape, error)))
    return FALSE;

  variant = setup->variant = g_new0 (GstOnnxVariant, 1);
  variant->shape = *shape;
  variant->graph = graph;
  variant->outputs = g_array_new (FALSE, FALSE, sizeof (GstOnnxPort));
  g_array_set_clear_func (variant->outputs, clear_port);
  for (guint i = 0; i < graph->outputs->len; i++) {
    const GstNnTensor *output = graph->outputs->pdata[i];
    GstOnnxPort port = { g_strdup (output->name), output->type, output->shape };

    g_array_append_val (variant->outputs, port);
  }
  choose_decoder (setup, variant);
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
  const GstOnnxInput *input;

  setup->path = g_strdup (path);
  setup->identity = identify (path);
  setup->decoder = decoder;
  if (!(file = open_file (setup, error)) ||
      !(setup->info = gst_onnx_info_load (path, error)))
    return NULL;

  input = gst_onnx_file_get_input (file);
  setup->input = (GstOnnxPort){ g_utf8_make_valid (input->name, -1),
    input->type, input->shape };
  setup->picture = describe_picture (&input->shape);
  setup->names = parse_names (gst_onnx_file_get_metadata (file, "names"));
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

static GstNnModel *
compile (GstOnnxSetup *setup, GstCLContext *context,
    const GstNnSchedule *schedule, GError **error)
{
  GstOnnxVariant *variant = setup->variant;
  const GstNnDecoder *decoder = variant->decoding.decoder;
  g_autoptr (GstNnGraph) graph = variant->graph
      ? g_steal_pointer (&variant->graph)
      : read_graph (setup, NULL, &variant->shape, error);

  if (!graph ||
      (decoder->extend && !decoder->extend (&variant->decoding, graph, error)))
    return NULL;
  if (setup->picture.n_channels > 0 && !setup->picture.channels_are_last)
    gst_nn_tensor_set_dense_axis (graph->inputs->pdata[0], 1);
  return gst_nn_compile (context, g_steal_pointer (&graph), schedule, error);
}

static GstNnModel *
make_model (GstCLContext *context, gpointer setup, GError **error)
{
  GstNnSchedule schedule = gst_nn_schedule_choose (context);
  GstNnModel *model = NULL;

  if (gst_cl_context_get_device (context)->max_group_size >=
      (gsize) schedule.group_size) {
    model = compile (setup, context, &schedule, error);
    if (!model || model->fits_device)
      return model;
    gst_nn_model_unref (model);
  }
  GST_INFO ("the device cannot run groups of %d, so it takes a CPU's kernels",
      schedule.group_size);
  schedule.group_size = 1;
  return compile (setup, context, &schedule, error);
}

GstNnModel *
gst_onnx_setup_get_model (
    GstOnnxSetup *setup, GstCLContext *context, GError **error)
{
  GstOnnxVariant *variant = setup->variant;
  g_autofree gchar *key = g_strdup_printf ("onnx %s %s %s", setup->identity,
      GST_NN_SHAPE_TEXT (&variant->shape), variant->decoding.decoder->name);

  if (!variant->model)
    variant->model =
        gst_nn_model_obtain (context, key, make_model, setup, error);
  g_clear_pointer (&variant->graph, gst_nn_graph_free);
  return variant->model;
}
