/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/onnx/gstonnxfile-private.h>

#include <gst/nn/layers/gstnntransfer.h>
#include <gst/nn/onnx/gstonnxoperator.h>
#include <string.h>

/* Two bytes of a file can ask for a message of hundreds. The parser may take
 * this many times the file's size, and a fixed allowance for the structure. */
#define PARSED_SIZE_FACTOR 4
#define PARSED_SIZE_ALLOWANCE (128 << 20)
#define ALLOCATION_OVERHEAD 16
#define MAX_LISTED_OPERATORS 64

static const struct {
  gsize offset;
  const gchar *mark, *advice;
} other_formats[] = {
  { 0, "version https://git-lfs",
      "a Git LFS pointer, not the model. Fetch that with \"git lfs pull\"" },
  { 0, "PK\3\4",
      "a ZIP archive, such as a PyTorch checkpoint. Export the model to ONNX" },
  { 0, "\x80\2",
      "a Python pickle, such as a PyTorch checkpoint. Export the "
      "model to ONNX" },
  { 4, "TFL3", "a TFLite model. Convert it to ONNX, as with tf2onnx" },
  { 4, "ORTM", "in ONNX Runtime's own format. Use the .onnx file instead" },
  { 0, "\x89HDF", "an HDF5 file, such as a Keras model. Convert it to ONNX" },
  { 0, "<!DOCTYPE", "a web page, not the model. Download the raw file" },
};

static gboolean
check_format (const guint8 *data, gsize size, GError **error)
{
  if (size == 0)
    return GST_NN_FAIL (error, INVALID, "the file is empty");
  for (gsize i = 0; i < G_N_ELEMENTS (other_formats); i++) {
    gsize length = strlen (other_formats[i].mark);

    if (size >= other_formats[i].offset + length &&
        !memcmp (data + other_formats[i].offset, other_formats[i].mark, length))
      return GST_NN_FAIL (
          error, INVALID, "the file is %s", other_formats[i].advice);
  }
  return G_BYTE_ORDER == G_LITTLE_ENDIAN ||
      GST_NN_FAIL (error, UNSUPPORTED, "ONNX needs a little-endian host");
}

static void *
allocate (void *data, size_t size)
{
  gint64 *budget = data;
  void *memory = NULL;

  *budget -= (gint64) MIN (size, G_MAXINT32) + ALLOCATION_OVERHEAD;
  if (*budget < 0 || !(memory = g_try_malloc (MAX (size, 1))))
    *budget = -1;
  return memory;
}

static void
release (void *data, void *memory)
{
  g_free (memory);
}

static gboolean
unpack (GstOnnxFile *file, GBytes *bytes, GError **error)
{
  gsize size;
  const guint8 *data = g_bytes_get_data (bytes, &size);
  gint64 limit = (gint64) size * PARSED_SIZE_FACTOR + PARSED_SIZE_ALLOWANCE;
  gint64 budget = limit;
  ProtobufCAllocator allocator = { allocate, release, &budget };

  if (!check_format (data, size, error))
    return FALSE;
  file->model = onnx__model_proto__unpack (&allocator, size, data);
  if (budget < 0)
    return GST_NN_FAIL (error, TOO_LARGE,
        "parsing the file needs more than the host's memory, or than the "
        "limit of %" G_GINT64_FORMAT " bytes",
        limit);
  if (!file->model || !file->model->graph)
    return GST_NN_FAIL (error, INVALID,
        "the file is cut short, damaged, or not an ONNX model. Compare its "
        "%" G_GSIZE_FORMAT " bytes with the original",
        size);
  return TRUE;
}

static gboolean
is_standard_domain (const gchar *domain)
{
  return !*gst_onnx_text (domain) || g_str_equal (domain, "ai.onnx");
}

static gboolean
check_operators (const Onnx__GraphProto *graph, GError **error)
{
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) list = g_string_new (NULL);

  for (gsize i = 0; i < graph->n_node; i++) {
    const Onnx__NodeProto *node = graph->node[i];
    const gchar *type = gst_onnx_text (node->op_type);
    gboolean is_standard = is_standard_domain (node->domain);
    gchar *name;

    if (is_standard && gst_onnx_find_operator (type))
      continue;
    if (g_hash_table_size (seen) == MAX_LISTED_OPERATORS) {
      g_string_append (list, " and more");
      break;
    }
    name = is_standard ? g_strdup_printf ("%.80s", *type ? type : "(unnamed)")
                       : g_strdup_printf ("%.80s.%.80s", node->domain, type);
    if (g_hash_table_add (seen, name))
      g_string_append_printf (list, "%s%s", list->len ? ", " : "", name);
  }
  return list->len == 0 ||
      GST_NN_FAIL (error, UNSUPPORTED,
          "these operators are not supported: %s. If they only follow the "
          "network, as the suppression of boxes does, export it without them",
          list->str);
}

static gboolean
find_opset (GstOnnxFile *file, GError **error)
{
  for (gsize i = 0; i < file->model->n_opset_import; i++) {
    const Onnx__OperatorSetIdProto *set = file->model->opset_import[i];

    if (!is_standard_domain (set->domain))
      continue;
    if (set->version < 1 || set->version > GST_ONNX_MAX_OPSET)
      return GST_NN_FAIL (error, UNSUPPORTED,
          "opset %" G_GINT64_FORMAT " is not supported. Export the model with "
          "an opset of %d or less",
          (gint64) set->version, GST_ONNX_MAX_OPSET);
    file->opset = MAX (file->opset, (gint) set->version);
  }
  return file->opset > 0 ||
      GST_NN_FAIL (error, INVALID,
          "the file names no opset, so it is cut short or damaged");
}

static gboolean
describe_input (
    const Onnx__TypeProto *type, GstOnnxInput *input, GError **error)
{
  const Onnx__TensorShapeProto *shape;

  if (!type || type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "a sequence, map or optional value is not supported");
  if (!gst_onnx_convert_type (
          type->tensor_type->elem_type, &input->type, error))
    return FALSE;
  if (!gst_nn_transfer_supports (input->type, TRUE))
    return GST_NN_FAIL (error, UNSUPPORTED, "the type %s is not supported",
        gst_nn_type_get_name (input->type));
  shape = type->tensor_type->shape;
  if (!shape)
    return GST_NN_FAIL (error, UNSUPPORTED, "its rank is not stated");
  if (!gst_nn_check_range (
          "its rank", (gint64) shape->n_dim, 0, GST_NN_MAX_RANK, error))
    return FALSE;

  input->shape.rank = (gint) shape->n_dim;
  for (gsize i = 0; i < shape->n_dim; i++) {
    const Onnx__TensorShapeProto__Dimension *dim = shape->dim[i];
    gboolean is_fixed = dim->value_case ==
            ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
        dim->dim_value > 0;

    input->shape.dims[i] = is_fixed ? dim->dim_value : -1;
  }
  return TRUE;
}

/* Older files also list their weights as inputs. */
static gboolean
find_input (GstOnnxFile *file, GError **error)
{
  const Onnx__GraphProto *graph = file->model->graph;

  for (gsize i = 0; i < graph->n_initializer; i++)
    g_hash_table_insert (file->initializers,
        (gpointer) gst_onnx_text (graph->initializer[i]->name),
        graph->initializer[i]);
  for (gsize i = 0; i < graph->n_input; i++) {
    const gchar *name = gst_onnx_text (graph->input[i]->name);

    if (g_hash_table_contains (file->initializers, name))
      continue;
    if (file->input.name)
      return GST_NN_FAIL (error, UNSUPPORTED,
          "the model has a second input, " NAME ", after " NAME
          ", and only one is supported",
          name, file->input.name);
    file->input.name = name;
    if (!describe_input (graph->input[i]->type, &file->input, error)) {
      g_prefix_error (error, "the input " NAME ": ", name);
      return FALSE;
    }
  }
  return file->input.name ||
      GST_NN_FAIL (error, UNSUPPORTED, "the model has no input");
}

static gboolean
check_counts (const Onnx__GraphProto *graph, GError **error)
{
  if (graph->n_node > GST_ONNX_MAX_NODES)
    return GST_NN_FAIL (error, TOO_LARGE,
        "the model has %" G_GSIZE_FORMAT " nodes, and the limit is %d",
        graph->n_node, GST_ONNX_MAX_NODES);
  if (graph->n_sparse_initializer > 0)
    return GST_NN_FAIL (error, UNSUPPORTED, "sparse weights are not supported");
  return gst_nn_check_range ("the number of outputs", (gint64) graph->n_output,
      1, GST_ONNX_MAX_OUTPUTS, error);
}

gpointer
gst_onnx_finish_error (GError **error)
{
  if (error && *error) {
    g_autofree gchar *message = (*error)->message;

    (*error)->message = g_utf8_make_valid (message, -1);
  }
  return NULL;
}

GstOnnxFile *
gst_onnx_file_parse (GBytes *bytes, const gchar *path, GError **error)
{
  g_autoptr (GstOnnxFile) file = g_atomic_rc_box_new0 (GstOnnxFile);

  file->path = g_strdup (path);
  file->initializers = g_hash_table_new (g_str_hash, g_str_equal);
  if (unpack (file, bytes, error) && check_counts (file->model->graph, error) &&
      check_operators (file->model->graph, error) && find_opset (file, error) &&
      find_input (file, error))
    return g_steal_pointer (&file);
  return gst_onnx_finish_error (error);
}

GstOnnxFile *
gst_onnx_file_ref (GstOnnxFile *file)
{
  return g_atomic_rc_box_acquire (file);
}

static void
clear_file (gpointer data)
{
  GstOnnxFile *file = data;

  if (file->model)
    onnx__model_proto__free_unpacked (
        file->model, &(ProtobufCAllocator){ allocate, release });
  g_hash_table_unref (file->initializers);
  g_free (file->path);
}

void
gst_onnx_file_unref (GstOnnxFile *file)
{
  g_atomic_rc_box_release_full (file, clear_file);
}

const GstOnnxInput *
gst_onnx_file_get_input (const GstOnnxFile *file)
{
  return &file->input;
}

const gchar *
gst_onnx_file_get_metadata (const GstOnnxFile *file, const gchar *key)
{
  for (gsize i = 0; i < file->model->n_metadata_props; i++) {
    const Onnx__StringStringEntryProto *entry = file->model->metadata_props[i];

    if (g_strcmp0 (entry->key, key) == 0)
      return entry->value;
  }
  return NULL;
}

static void
add_locations (
    GStrvBuilder *list, GHashTable *seen, const Onnx__TensorProto *tensor)
{
  for (gsize i = 0; tensor && i < tensor->n_external_data; i++) {
    const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
    g_auto (GStrv) parts = NULL;

    if (g_strcmp0 (entry->key, "location") != 0 || !entry->value ||
        !g_hash_table_add (seen, entry->value))
      continue;
    parts = g_strsplit (entry->value, "/", -1);
    if (!g_strv_contains ((const gchar *const *) parts, ".."))
      g_strv_builder_add (list, entry->value);
  }
}

GStrv
gst_onnx_file_list_locations (const GstOnnxFile *file)
{
  const Onnx__GraphProto *graph = file->model->graph;
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GStrvBuilder) list = g_strv_builder_new ();

  for (gsize i = 0; i < graph->n_initializer; i++)
    add_locations (list, seen, graph->initializer[i]);
  for (gsize i = 0; i < graph->n_node; i++) {
    for (gsize j = 0; j < graph->node[i]->n_attribute; j++)
      add_locations (list, seen, graph->node[i]->attribute[j]->t);
  }
  return g_strv_builder_end (list);
}
