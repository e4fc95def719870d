/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Connects a file's nodes by the names of their values, and lets each operator
 * add its layers. */
#include <gst/nn/layers/gstnntransfer.h>
#include <gst/nn/onnx/gstonnxnode.h>

#include <math.h>

typedef enum {
  NODE_UNSEEN,
  NODE_WAITING, /* for the nodes that compute its inputs */
  NODE_READ,
} NodeState;

typedef struct {
  const Onnx__NodeProto *proto;
  NodeState state;
  gsize next_input; /* the first whose writer may be unread */
} Node;

typedef struct {
  GstOnnxFile *file;
  GstNnGraph *graph;
  GHashTable *writers; /* Node, by the name of each output */
  GHashTable *values; /* GstNnTensor, by name */
  gint64 external_size;
} Reader;

/* Constants are read when first used, so those that are not cost nothing. */
static GstNnTensor *
find_value (Reader *reader, const gchar *name, GError **error)
{
  GstNnTensor *tensor = g_hash_table_lookup (reader->values, name);
  const Onnx__TensorProto *stored;
  const Node *writer;

  if (tensor)
    return tensor;
  if ((stored = g_hash_table_lookup (reader->file->initializers, name))) {
    tensor = gst_onnx_read_constant (
        reader->file, reader->graph, stored, &reader->external_size, error);
    g_hash_table_insert (reader->values, (gpointer) name, tensor);
  } else if ((writer = g_hash_table_lookup (reader->writers, name))) {
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_UNSUPPORTED,
        "the optional output " NAME " of %s is not supported", name,
        writer->proto->op_type);
  } else {
    g_set_error (error, GST_NN_ERROR, GST_NN_ERROR_INVALID,
        "nothing computes the value " NAME, name);
  }
  return tensor;
}

static const gchar *
get_label (const Onnx__NodeProto *proto)
{
  return *gst_onnx_text (proto->name) || proto->n_output == 0
      ? gst_onnx_text (proto->name)
      : proto->output[0];
}

static gboolean
read_node (Reader *reader, const Onnx__NodeProto *proto, GError **error)
{
  g_autofree GstNnTensor **inputs = g_new0 (GstNnTensor *, proto->n_input);
  g_autofree GstNnTensor **outputs =
      g_new0 (GstNnTensor *, MAX (proto->n_output, 1));
  GstOnnxNode node = { reader->file, reader->graph, proto, inputs, outputs,
    &reader->external_size };
  guint first_layer = reader->graph->layers->len;

  for (gsize i = 0; i < proto->n_input && !node.error; i++) {
    if (*proto->input[i])
      inputs[i] = find_value (reader, proto->input[i], &node.error);
  }
  if (!node.error)
    gst_onnx_node_read (&node);
  if (node.error) {
    g_propagate_prefixed_error (
        error, node.error, "%s " NAME ": ", proto->op_type, get_label (proto));
    return FALSE;
  }

  for (gsize i = 0; i < proto->n_output; i++) {
    if (outputs[i] && *proto->output[i])
      g_hash_table_insert (reader->values, proto->output[i], outputs[i]);
  }
  for (guint i = first_layer; i < reader->graph->layers->len; i++)
    gst_nn_graph_get_layer (reader->graph, i)->name =
        g_strdup_printf ("%s " NAME, proto->op_type, get_label (proto));
  return TRUE;
}

/* A file should list a node after those that it depends on, but not all do.
 * @waiting is an empty stack, since recursion could go too deep. */
static gboolean
read_in_order (Reader *reader, Node *wanted, GPtrArray *waiting, GError **error)
{
  g_ptr_array_add (waiting, wanted);
  while (waiting->len > 0) {
    Node *node = waiting->pdata[waiting->len - 1], *writer;
    const gchar *name;

    node->state = NODE_WAITING;
    if (node->next_input == node->proto->n_input) {
      if (!read_node (reader, node->proto, error))
        return FALSE;
      node->state = NODE_READ;
      g_ptr_array_remove_index (waiting, waiting->len - 1);
      continue;
    }
    name = node->proto->input[node->next_input++];
    writer = g_hash_table_lookup (reader->writers, name);
    if (writer && writer->state == NODE_WAITING)
      return GST_NN_FAIL (error, INVALID,
          "the graph has a cycle: the value " NAME " depends on itself", name);
    if (writer && writer->state == NODE_UNSEEN)
      g_ptr_array_add (waiting, writer);
  }
  return TRUE;
}

static gboolean
note_writer (Reader *reader, Node *node, GError **error)
{
  for (gsize i = 0; i < node->proto->n_output; i++) {
    gchar *name = node->proto->output[i];

    if (*name &&
        (g_hash_table_contains (reader->values, name) ||
            g_hash_table_contains (reader->file->initializers, name) ||
            !g_hash_table_insert (reader->writers, name, node)))
      return GST_NN_FAIL (
          error, INVALID, "the value " NAME " is defined twice", name);
  }
  return TRUE;
}

/* Video that is scaled for an input of bytes arrives with fractions. */
static GstNnTensor *
round_to_bytes (Reader *reader, GstNnTensor *tensor, GError **error)
{
  GstOnnxNode node = { reader->file, reader->graph };
  gfloat least = tensor->type == GST_NN_INT8 ? G_MININT8 : 0;

  tensor = gst_onnx_map (&node,
      (GstNnMap){ NN_QUANTIZE, tensor->type, least, least + G_MAXUINT8 },
      tensor, gst_onnx_scalar (&node, GST_NN_FLOAT32, 1),
      gst_onnx_scalar (&node, tensor->type, 0));
  if (node.error)
    g_propagate_error (error, node.error);
  return node.error ? NULL : tensor;
}

static gboolean
add_input (Reader *reader, const GstNnShape *shape, GError **error)
{
  const GstOnnxInput *input = &reader->file->input;
  GstNnTensor *tensor = gst_nn_graph_add_tensor (reader->graph, input->name);

  g_ptr_array_add (reader->graph->inputs, tensor);
  if (!gst_nn_values_describe (tensor, input->type, shape, error))
    return FALSE;
  if (input->type == GST_NN_UINT8 || input->type == GST_NN_INT8)
    tensor = round_to_bytes (reader, tensor, error);
  g_hash_table_insert (reader->values, (gpointer) input->name, tensor);
  return tensor != NULL;
}

static gboolean
check_output (const GstNnTensor *tensor, GError **error)
{
  gboolean has_integers = tensor->data && !gst_nn_type_is_real (tensor->type);

  if (!gst_nn_transfer_supports (tensor->type, FALSE))
    return GST_NN_FAIL (error, UNSUPPORTED, "the type %s is not supported",
        gst_nn_type_get_name (tensor->type));
  if (gst_nn_tensor_count (tensor) == 0)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "the empty shape %s is not supported",
        GST_NN_SHAPE_TEXT (&tensor->shape));
  for (gint64 i = 0; has_integers && i < gst_nn_tensor_count (tensor); i++) {
    if (fabs (gst_nn_values_get_real (tensor, i)) > GST_NN_MAX_EXACT_INTEGER)
      return GST_NN_FAIL (error, UNSUPPORTED,
          "an integer beyond %d is not supported", GST_NN_MAX_EXACT_INTEGER);
  }
  return TRUE;
}

static gboolean
add_output (Reader *reader, const gchar *name, GError **error)
{
  GstNnTensor *tensor = find_value (reader, name, error);

  /* One tensor may have several names, and a reshape costs nothing. */
  if (tensor && tensor->name)
    tensor = gst_nn_graph_apply (
        reader->graph, &gst_nn_kind_reshape, &tensor->shape, &tensor, 1, error);
  if (!tensor || !check_output (tensor, error)) {
    g_prefix_error (error, "the output " NAME ": ", name);
    return FALSE;
  }
  tensor->name = g_utf8_make_valid (name, -1);
  g_ptr_array_add (reader->graph->outputs, tensor);
  return TRUE;
}

static gboolean
read_all (Reader *reader, const GstNnShape *shape, GError **error)
{
  const Onnx__GraphProto *proto = reader->file->model->graph;
  g_autofree Node *nodes = g_new0 (Node, proto->n_node);
  g_autoptr (GPtrArray) waiting = g_ptr_array_new ();

  if (!add_input (reader, shape, error))
    return FALSE;
  for (gsize i = 0; i < proto->n_node; i++) {
    nodes[i].proto = proto->node[i];
    if (!note_writer (reader, &nodes[i], error))
      return FALSE;
  }
  for (gsize i = 0; i < proto->n_node; i++) {
    if (nodes[i].state == NODE_UNSEEN &&
        !read_in_order (reader, &nodes[i], waiting, error))
      return FALSE;
  }
  for (gsize i = 0; i < proto->n_output; i++) {
    if (!add_output (reader, gst_onnx_text (proto->output[i]->name), error))
      return FALSE;
  }
  return TRUE;
}

GstNnGraph *
gst_onnx_file_read_graph (
    GstOnnxFile *file, const GstNnShape *shape, GError **error)
{
  g_autoptr (GstNnGraph) graph = gst_nn_graph_new ();
  g_autoptr (GHashTable) writers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) values = g_hash_table_new (g_str_hash, g_str_equal);
  Reader reader = { file, graph, writers, values };

  if (read_all (&reader, shape, error))
    return g_steal_pointer (&graph);
  return gst_onnx_finish_error (error);
}
