/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX models, which are read, planned and decoded, and their .modelinfo. */
#include "fuzz.h"

#include <gst/nn/layers/gstnntransfer.h>
#include <gst/nn/onnx/gstonnxfile.h>
#include <gst/nn/onnx/gstonnxinfo.h>
#include <gst/nn/onnx/onnx.pb-c.h>
#include <gst/nn/passes/gstnnpasses.h>
#include <math.h>
#include <support/onnxmodel.h>

/* Larger networks are only planned, or the device would take all the time. */
#define MAX_RUN_OPERATIONS 2e5
#define MAX_RUN_HEAP_SIZE (1 << 20)

static const gchar *const seed_texts[] = {
  onnx_classifier,
  "1,4,5,6\n"
  "ConvTranspose a x <4,3,3,2> <6> group=2 strides=[2,3] dilations=[2,1] "
  "pads=[1,0,0,1] output_padding=[1,1]\n"
  "BatchNormalization b a <6> <6> <6> (1,2,3,4,5,6)\n"
  "PRelu c b <6,1,1>\n"
  "AveragePool d c kernel_shape=[3,2] strides=[2,2] pads=[1,1,1,0] "
  "ceil_mode=1\n"
  "ArgMax y d axis=1",
  "1,8,4,4\n"
  "DepthToSpace a x blocksize=2 mode=CRD\n"
  "Slice b a [7,1] [0,9] [2,3] [-2,3]\n"
  "Pad c b [0,0,1,-1,0,1,2,3] mode=reflect\n"
  "Tile d c [1,2,1,2]\n"
  "Gather e d [0,-1,2] axis=2\n"
  "Resize y e - - [1,4,7,3] mode=cubic antialias=1",
  "2,3,10\n"
  "Shape s x start=1\n"
  "Mul t s [2,1]\n"
  "Reshape a x t\n"
  "Gemm b a <7,10> <7> transB=1\n"
  "LayerNormalization c b <7> <7> axis=-1\n"
  "Unsqueeze d c [0,3]\n"
  "Expand e d [2,1,1,3]\n"
  "Flatten f e axis=2\n"
  "MatMul y f <21,4>",
  "1,3,8,8\n"
  "Conv a x <6,3,4,4> strides=[8,8] auto_pad=SAME_UPPER\n"
  "Range r [0] [3] [1]\n"
  "Cast q r to=1\n"
  "Reshape b a [1,6,1]\n"
  "Add y b q",
};

static GstCLContext *context;
static guint n_device_runs;

static void
add_model_seeds (GPtrArray *seeds)
{
  for (gsize i = 0; i < G_N_ELEMENTS (seed_texts); i++)
    g_ptr_array_add (seeds, onnx_model_write (seed_texts[i]));
}

/* Lists the 64-bit integers of a message: its shapes, settings and indices. */
static void
list_integers (ProtobufCMessage *root, GPtrArray *integers)
{
  g_autoptr (GPtrArray) messages = g_ptr_array_new ();

  g_ptr_array_add (messages, root);
  for (guint i = 0; i < messages->len; i++) {
    ProtobufCMessage *message = messages->pdata[i];

    for (guint j = 0; j < message->descriptor->n_fields; j++) {
      const ProtobufCFieldDescriptor *field = &message->descriptor->fields[j];
      gpointer values = G_STRUCT_MEMBER_P (message, field->offset);
      gpointer quantifier =
          G_STRUCT_MEMBER_P (message, field->quantifier_offset);
      gsize count = 1;

      if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        count = *(gsize *) quantifier;
        values = *(gpointer *) values;
      } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        count = *(guint32 *) quantifier == field->id;
      } else if (field->type == PROTOBUF_C_TYPE_INT64) {
        count = *(protobuf_c_boolean *) quantifier;
      }
      for (gsize k = 0; k < count; k++) {
        if (field->type == PROTOBUF_C_TYPE_INT64)
          g_ptr_array_add (integers, (gint64 *) values + k);
        else if (field->type == PROTOBUF_C_TYPE_MESSAGE &&
            ((gpointer *) values)[k])
          g_ptr_array_add (messages, ((gpointer *) values)[k]);
      }
    }
  }
}

/* Changed bytes seldom leave a message whole, so this changes one number. */
static void
mutate_model (GRand *random, GByteArray *bytes)
{
  static const gint64 edges[] = { -1, 17, 33, 4096, 4097, 1 << 28, G_MAXINT32,
    G_MININT32, G_MAXINT64, G_MININT64 };
  Onnx__ModelProto *model =
      onnx__model_proto__unpack (NULL, bytes->len, bytes->data);
  g_autoptr (GPtrArray) integers = g_ptr_array_new ();

  if (!model)
    return;
  list_integers (&model->base, integers);
  if (integers->len > 0)
    *(gint64 *)
         integers->pdata[g_rand_int_range (random, 0, (gint) integers->len)] =
        g_rand_int_range (random, 0, 4)
        ? g_rand_int_range (random, -3, 9)
        : edges[g_rand_int_range (random, 0, G_N_ELEMENTS (edges))];
  g_byte_array_set_size (bytes, onnx__model_proto__get_packed_size (model));
  onnx__model_proto__pack (model, bytes->data);
  onnx__model_proto__free_unpacked (model, NULL);
}

static void
use_device (void)
{
  if (!context)
    context = gst_cl_context_obtain (NULL, NULL);
  g_assert_nonnull (context);
  GST_OBJECT_FLAG_SET (context, GST_OBJECT_FLAG_MAY_BE_LEAKED);
  n_device_runs = 0;
}

static guint
count_device_runs (void)
{
  return n_device_runs;
}

static void
run_on_device (GstNnPlan *plan)
{
  g_autoptr (GstCLQueue) queue = gst_cl_queue_new (context, NULL, NULL);
  g_autoptr (GstNnModel) model = gst_nn_model_new (context, plan, NULL);
  g_autoptr (GstNnRun) run = model ? gst_nn_run_new (model, NULL) : NULL;

  g_assert_true (run && gst_nn_run_process (run, queue, NULL) &&
      gst_cl_queue_finish (queue, NULL));
  n_device_runs++;
}

/* Gives each decoder that matches values from anywhere in the file. */
static void
try_decoders (const GstNnGraph *graph, GBytes *file)
{
  const GstNnShape *shape = &((GstNnTensor *) graph->inputs->pdata[0])->shape;
  GstNnPicture input = { (gint) MAX (shape->dims[3], 1),
    (gint) MAX (shape->dims[2], 1), 3 };
  gsize file_size;
  const guint8 *noise = g_bytes_get_data (file, &file_size);

  for (GstNnDecoderId id = 0; id < GST_NN_DECODER_NONE; id++) {
    g_autoptr (GPtrArray) values =
        g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
    g_auto (GstNnFindings) findings = { 0 };
    GstNnDecoding decoding = { .input = input };

    if (!gst_nn_decoding_choose (&decoding, id, graph, NULL) ||
        !decoding.decoder->decode)
      continue;
    for (guint i = 0; i < decoding.n_outputs; i++) {
      gsize size =
          gst_nn_tensor_count (graph->outputs->pdata[decoding.outputs[i]]) *
          sizeof (gfloat);
      guint8 *bytes;

      if (size > MAX_RUN_HEAP_SIZE)
        return;
      bytes = g_malloc (size);
      for (gsize j = 0; j < size; j++)
        bytes[j] = noise[j % file_size];
      g_ptr_array_add (values, g_bytes_new_take (bytes, size));
    }
    decoding.decoder->decode (&decoding, (GBytes **) values->pdata,
        &(GstNnDecodeOptions){ 5, 0, 0.45 }, &findings, NULL);
  }
}

static gboolean
plan_and_run (GstNnGraph *graph, guint variant, GError **error)
{
  static const GstNnSchedule schedules[] = { { 1, 8, 2 },
    { NN_GROUP_SIZE, 8, 2 }, { NN_GROUP_SIZE, 8, 2, .is_half = TRUE } };
  g_autoptr (GstNnPlan) plan = gst_nn_passes_run (
      graph, &schedules[variant % G_N_ELEMENTS (schedules)], error);
  gdouble operations = 0;

  if (!plan)
    return FALSE;
  for (guint i = 0; i < graph->layers->len; i++)
    operations += gst_nn_layer_count_operations (graph->layers->pdata[i]);
  if (context && operations <= MAX_RUN_OPERATIONS &&
      gst_nn_plan_get_heap_size (plan) <= MAX_RUN_HEAP_SIZE)
    run_on_device (g_steal_pointer (&plan));
  return TRUE;
}

static gboolean
run_model (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GstOnnxFile) file = gst_onnx_file_parse (bytes, NULL, &error);
  GstNnGraph *graph = NULL;

  if (file) {
    GstNnShape shape = gst_onnx_file_get_input (file)->shape;

    for (gint i = 0; i < shape.rank; i++)
      shape.dims[i] = MAX (shape.dims[i], 1);
    graph = gst_onnx_file_read_graph (file, &shape, &error);
  }
  if (graph)
    try_decoders (graph, bytes);
  gboolean accepted =
      graph && plan_and_run (graph, g_bytes_hash (bytes), &error);
  return fuzz_check_outcome (accepted, error);
}

const FuzzTarget fuzz_onnx = { "onnx", add_model_seeds, run_model,
  .mutate = mutate_model, .use_device = use_device,
  .count_device_runs = count_device_runs };

static void
add_info_seeds (GPtrArray *seeds)
{
  fuzz_add_text (seeds, "[modelinfo]\nversion=1.0\n[x]\nranges=0,1\n");
  fuzz_add_text (
      seeds, "\xef\xbb\xbf[x]\r\nid=yolo-v8-out\r\nranges=-1,1;0,255;0,1e3");
}

static gboolean
run_info (const guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GKeyFile) info = gst_onnx_info_parse (bytes, &error);
  GstNnConvention convention = { .deviations = { 1, 1, 1 } };
  gboolean accepted =
      info && gst_onnx_info_apply_ranges (info, "x", 3, &convention, &error);

  for (gint i = 0; accepted && i < 3; i++)
    g_assert_true (isfinite (convention.means[i] / convention.deviations[i]));
  if (info)
    g_assert_cmpint (
        gst_onnx_info_get_decoder (info, "x"), <, GST_NN_DECODER_NONE);
  return fuzz_check_outcome (accepted, error);
}

const FuzzTarget fuzz_modelinfo = { "modelinfo", add_info_seeds, run_info };
