/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstclonnx-meta.h"

#include <gst/nn/onnx/gstonnxinfo.h>

#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 28, 0)
#define HAVE_TENSOR_META 1
#include <gst/analytics/analytics.h>
#else
#define HAVE_TENSOR_META 0
#endif

/* Names become quarks, which are never freed. */
#define ID_PATTERN "^[A-Za-z][A-Za-z0-9/_.:+-]{0,127}$"
#define YOLO_ID "yolo-v8-out"

typedef struct {
  guint output;
  GQuark id;
  /* This is a label only: YOLO's rows of fields count as column-major. */
  gboolean is_column_major;
  GstNnType type;
  GstNnShape shape;
} Tensor;

struct _GstCLOnnxMeta {
  GQuark group;
  GArray *tensors;
};

static GQuark
get_id (
    GKeyFile *info, const gchar *group, const gchar *key, const gchar *usual)
{
  g_autofree gchar *id = gst_onnx_info_dup (info, group, key);

  return g_quark_from_string (
      id && g_regex_match_simple (ID_PATTERN, id, 0, 0) ? id : usual);
}

/* Returns the id by which the stock decoders know the first output, or NULL. */
static const gchar *
get_usual_id (const GstNnDecoding *decoding)
{
  if (decoding->decoder == gst_nn_decoder_get (GST_NN_DECODER_CLASSIFICATION))
    return decoding->has_probabilities ? "classification-generic-softmaxed-out"
                                       : "classification-generic-out";
  return decoding->fields_are_rows ? YOLO_ID : NULL;
}

GstCLOnnxMeta *
gst_cl_onnx_meta_new (const GstOnnxSetup *setup)
{
  const GstOnnxVariant *variant = setup->variant;
  g_autoptr (GstCLOnnxMeta) meta = g_new0 (GstCLOnnxMeta, 1);

  meta->tensors = g_array_new (FALSE, FALSE, sizeof (Tensor));
  for (guint i = 0; HAVE_TENSOR_META && i < variant->outputs->len; i++) {
    const GstOnnxPort *port = &g_array_index (variant->outputs, GstOnnxPort, i);
    g_autofree gchar *order =
        gst_onnx_info_dup (setup->info, port->name, "dims-order");
    Tensor tensor = { i,
      get_id (setup->info, port->name, "id",
          i == 0 ? get_usual_id (&variant->decoding) : NULL),
      .type = port->type == GST_NN_BOOL ? GST_NN_UINT8 : port->type,
      .shape = port->shape };

    tensor.is_column_major = order ? g_str_equal (order, "col-major")
                                   : tensor.id == g_quark_from_string (YOLO_ID);
    if (tensor.id)
      g_array_append_val (meta->tensors, tensor);
  }
  if (meta->tensors->len == 0)
    return NULL;
  meta->group = get_id (setup->info, "modelinfo", "group-id",
      g_quark_to_string (g_array_index (meta->tensors, Tensor, 0).id));
  return g_steal_pointer (&meta);
}

void
gst_cl_onnx_meta_free (GstCLOnnxMeta *meta)
{
  g_array_unref (meta->tensors);
  g_free (meta);
}

static const GstStructure *
get_groups (const GstStructure *fields)
{
  const GValue *groups =
      gst_structure_get_value (fields, GST_CL_ONNX_META_FIELD);

  return groups && GST_VALUE_HOLDS_STRUCTURE (groups)
      ? gst_value_get_structure (groups)
      : NULL;
}

gboolean
gst_cl_onnx_meta_is_listed (
    const GstCLOnnxMeta *meta, const GstStructure *fields)
{
  const GstStructure *groups = get_groups (fields);

  return groups &&
      gst_structure_has_field (groups, g_quark_to_string (meta->group));
}

#if HAVE_TENSOR_META

static void
append_caps (GValue *list, const Tensor *tensor)
{
  GstCaps *caps = gst_caps_new_simple ("tensor/strided", "tensor-id",
      G_TYPE_STRING, g_quark_to_string (tensor->id), "dims-order",
      G_TYPE_STRING, tensor->is_column_major ? "col-major" : "row-major",
      "type", G_TYPE_STRING, gst_nn_type_get_name (tensor->type), NULL);
  g_auto (GValue) dims = G_VALUE_INIT;
  g_auto (GValue) size = G_VALUE_INIT;
  GValue entry = G_VALUE_INIT;

  g_value_init (&dims, GST_TYPE_ARRAY);
  g_value_init (&size, G_TYPE_INT);
  for (gint i = 0; i < tensor->shape.rank; i++) {
    g_value_set_int (&size, (gint) tensor->shape.dims[i]);
    gst_value_array_append_value (&dims, &size);
  }
  gst_caps_set_value (caps, "dims", &dims);
  g_value_take_boxed (g_value_init (&entry, GST_TYPE_CAPS), caps);
  gst_value_unique_list_append_and_take_value (list, &entry);
}

void
gst_cl_onnx_meta_describe (const GstCLOnnxMeta *meta, GstStructure *fields)
{
  g_autoptr (GstStructure) groups = gst_structure_new_empty ("tensorgroups");
  GValue list = G_VALUE_INIT;

  g_value_init (&list, GST_TYPE_UNIQUE_LIST);
  for (guint i = 0; i < meta->tensors->len; i++)
    append_caps (&list, &g_array_index (meta->tensors, Tensor, i));
  gst_structure_take_value (groups, g_quark_to_string (meta->group), &list);
  gst_structure_set (
      fields, GST_CL_ONNX_META_FIELD, GST_TYPE_STRUCTURE, groups, NULL);
}

gboolean
gst_cl_onnx_meta_attach (const GstCLOnnxMeta *meta,
    const GstNnInference *inference, const GstNnRequest *request,
    GstBuffer *buffer, GError **error)
{
  static const GstTensorDataType types[] = {
    [GST_NN_FLOAT32] = GST_TENSOR_DATA_TYPE_FLOAT32,
    [GST_NN_FLOAT16] = GST_TENSOR_DATA_TYPE_FLOAT16,
    [GST_NN_UINT8] = GST_TENSOR_DATA_TYPE_UINT8,
    [GST_NN_INT8] = GST_TENSOR_DATA_TYPE_INT8,
    [GST_NN_UINT16] = GST_TENSOR_DATA_TYPE_UINT16,
    [GST_NN_INT16] = GST_TENSOR_DATA_TYPE_INT16,
    [GST_NN_INT32] = GST_TENSOR_DATA_TYPE_INT32,
    [GST_NN_INT64] = GST_TENSOR_DATA_TYPE_INT64,
  };
  GstTensor **tensors;

  if (!gst_nn_outcome_await (request->outcome, error))
    return FALSE;
  tensors = g_new (GstTensor *, meta->tensors->len);
  for (guint i = 0; i < meta->tensors->len; i++) {
    const Tensor *tensor = &g_array_index (meta->tensors, Tensor, i);
    g_autoptr (GBytes) values =
        gst_nn_inference_get_tensor (inference, request, tensor->output);
    gsize dims[GST_NN_MAX_RANK] = { 1 };

    for (gint j = 0; j < tensor->shape.rank; j++)
      dims[j] = tensor->shape.dims[j];
    tensors[i] = gst_tensor_new_simple (tensor->id, types[tensor->type],
        gst_buffer_new_wrapped_bytes (values),
        tensor->is_column_major ? GST_TENSOR_DIM_ORDER_COL_MAJOR
                                : GST_TENSOR_DIM_ORDER_ROW_MAJOR,
        MAX (tensor->shape.rank, 1), dims);
  }
  gst_tensor_meta_set (
      gst_buffer_add_tensor_meta (buffer), meta->tensors->len, tensors);
  return TRUE;
}

#else

/* No GstCLOnnxMeta exists in this build, so these are never called. */

void
gst_cl_onnx_meta_describe (const GstCLOnnxMeta *meta, GstStructure *fields)
{
  g_return_if_reached ();
}

gboolean
gst_cl_onnx_meta_attach (const GstCLOnnxMeta *meta,
    const GstNnInference *inference, const GstNnRequest *request,
    GstBuffer *buffer, GError **error)
{
  g_return_val_if_reached (FALSE);
}

#endif
