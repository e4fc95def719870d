/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "onnxmodel.h"

#include <gst/cl/cl.h>
#include <gst/nn/onnx/onnx.pb-c.h>
#include <string.h>

#define OPSET 18

const gchar onnx_classifier[] =
    "1,3,6,7\n"
    "Conv a x <20,3,3,3> <20> pads=[1,1,1,1]\n"
    "Relu b a\n"
    "Conv c b <20,1,3,3> group=20 pads=[1,1,1,1]\n"
    "Add d c b\n"
    "MaxPool e d kernel_shape=[2,2] strides=[2,2]\n"
    "AveragePool f d kernel_shape=[2,2] strides=[2,2]\n"
    "Concat g e f e axis=1\n"
    "Resize h g - (1,1,1,1.5) mode=linear\n"
    "Conv i h <5,60,2,2>\n"
    "Transpose j i perm=[0,1,3,2]\n"
    "MatMul k i j\n"
    "ReduceMean l k [2,3] keepdims=0\n"
    "Softmax y l";

/* Everything is allocated as the parser would, so its function frees it all. */
static gpointer
new_message (const ProtobufCMessageDescriptor *descriptor)
{
  gpointer message = g_malloc (descriptor->sizeof_message);

  protobuf_c_message_init (descriptor, message);
  return message;
}

#define NEW(type) new_message (&onnx__##type##__descriptor)
#define APPEND(message, field, value) \
  G_STMT_START \
  { \
    (message)->field = g_realloc_n ((message)->field, \
        (message)->n_##field + 1, sizeof (*(message)->field)); \
    (message)->field[(message)->n_##field++] = (value); \
  } \
  G_STMT_END

/* @word has a bracket at each end. */
static GArray *
parse_list (const gchar *word)
{
  g_autofree gchar *inside = g_strndup (word + 1, strlen (word) - 2);

  return gst_cl_parse_numbers ("list", inside, NULL, NULL);
}

static gchar *
add_constant (Onnx__GraphProto *graph, const gchar *word, GRand *random)
{
  Onnx__TensorProto *tensor = NEW (tensor_proto);
  g_autoptr (GArray) list = parse_list (word);
  gint64 n_weights = *word == '<';

  tensor->name = g_strdup_printf ("c%" G_GSIZE_FORMAT, graph->n_initializer);
  tensor->has_data_type = TRUE;
  tensor->data_type = *word == '[' ? ONNX__TENSOR_PROTO__DATA_TYPE__INT64
                                   : ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
  if (*word != '<')
    APPEND (tensor, dims, list->len);
  for (guint i = 0; i < list->len; i++) {
    gdouble number = g_array_index (list, gdouble, i);

    n_weights *= (gint64) number;
    if (*word == '<')
      APPEND (tensor, dims, (gint64) number);
    else if (*word == '[')
      APPEND (tensor, int64_data, (gint64) number);
    else
      APPEND (tensor, float_data, (gfloat) number);
  }
  for (gint64 i = 0; i < n_weights; i++)
    APPEND (
        tensor, float_data, (gfloat) g_rand_double_range (random, -0.2, 0.2));
  APPEND (graph, initializer, tensor);
  return g_strdup (tensor->name);
}

static Onnx__AttributeProto *
new_attribute (const gchar *word)
{
  Onnx__AttributeProto *attribute = NEW (attribute_proto);
  const gchar *value = strchr (word, '=') + 1;

  attribute->name = g_strndup (word, value - 1 - word);
  attribute->has_type = TRUE;
  if (*value == '[') {
    g_autoptr (GArray) list = parse_list (value);

    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
    for (guint i = 0; i < list->len; i++)
      APPEND (attribute, ints, (gint64) g_array_index (list, gdouble, i));
  } else if (g_ascii_isalpha (*value)) {
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__STRING;
    attribute->has_s = TRUE;
    attribute->s =
        (ProtobufCBinaryData){ strlen (value), (guint8 *) g_strdup (value) };
  } else {
    attribute->type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    attribute->has_i = TRUE;
    attribute->i = g_ascii_strtoll (value, NULL, 10);
  }
  return attribute;
}

static void
add_node (Onnx__GraphProto *graph, const gchar *line, GRand *random)
{
  g_auto (GStrv) words = g_strsplit (line, " ", -1);
  Onnx__NodeProto *node = NEW (node_proto);

  node->op_type = g_strdup (words[0]);
  APPEND (node, output, g_strdup (words[1]));
  for (gchar **word = words + 2; *word; word++) {
    if (strchr (*word, '='))
      APPEND (node, attribute, new_attribute (*word));
    else if (strchr ("[(<", **word))
      APPEND (node, input, add_constant (graph, *word, random));
    else
      APPEND (node, input, g_strdup (**word == '-' ? "" : *word));
  }
  APPEND (graph, node, node);
}

static Onnx__ValueInfoProto *
new_input (const gchar *line)
{
  g_autoptr (GArray) sizes = gst_cl_parse_numbers ("shape", line, NULL, NULL);
  Onnx__ValueInfoProto *input = NEW (value_info_proto);
  Onnx__TypeProto__Tensor *tensor = NEW (type_proto__tensor);

  input->name = g_strdup ("x");
  input->type = NEW (type_proto);
  input->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
  input->type->tensor_type = tensor;
  tensor->has_elem_type = TRUE;
  tensor->elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
  tensor->shape = NEW (tensor_shape_proto);
  for (guint i = 0; i < sizes->len; i++) {
    Onnx__TensorShapeProto__Dimension *dim =
        NEW (tensor_shape_proto__dimension);

    dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    dim->dim_value = (gint64) g_array_index (sizes, gdouble, i);
    APPEND (tensor->shape, dim, dim);
  }
  return input;
}

GBytes *
onnx_model_write (const gchar *text)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  Onnx__ModelProto *model = NEW (model_proto);
  Onnx__GraphProto *graph = model->graph = NEW (graph_proto);
  Onnx__OperatorSetIdProto *opset = NEW (operator_set_id_proto);
  Onnx__ValueInfoProto *output = NEW (value_info_proto);
  guint8 *data;
  gsize size;

  opset->has_version = TRUE;
  opset->version = OPSET;
  APPEND (model, opset_import, opset);
  APPEND (graph, input, new_input (lines[0]));
  for (gchar **line = lines + 1; *line; line++)
    add_node (graph, *line, random);
  output->name = g_strdup (
      graph->n_node ? graph->node[graph->n_node - 1]->output[0] : "x");
  APPEND (graph, output, output);

  data = g_malloc (onnx__model_proto__get_packed_size (model));
  size = onnx__model_proto__pack (model, data);
  onnx__model_proto__free_unpacked (model, NULL);
  return g_bytes_new_take (data, size);
}

void
onnx_model_give_classifier (GstElement *element, const gchar *folder)
{
  g_autoptr (GBytes) bytes = onnx_model_write (onnx_classifier);
  g_autofree gchar *path = g_build_filename (folder, "classifier.onnx", NULL);

  g_assert_true (g_file_set_contents (path, g_bytes_get_data (bytes, NULL),
      (gssize) g_bytes_get_size (bytes), NULL));
  g_object_set (element, "model", path, NULL);
}
