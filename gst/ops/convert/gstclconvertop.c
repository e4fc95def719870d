/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks a conversion, and chooses among its three kernels. */
#include "gstclconvert-private.h"

struct _GstCLConvertOp {
  GstCLContext *context;
  GstCLFrameInfo in;
  GstCLFrameInfo out;
  GstCLCarrier *carrier;
  GstMemory *table;
  GstCLScaleMethod table_method;
};

static const gchar *
find_obstacle (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  const GstCLFrameInfo *tensor = in->kind == GST_CL_TENSOR ? in : out;

  if (in->kind == GST_CL_TENSOR && out->kind == GST_CL_TENSOR) {
    return in->n_components == out->n_components && in->batch == out->batch
        ? NULL
        : "two tensors must have the same number of channels and the same "
          "batch. Dimensions are C:W:H:N, or W:H:C:N with layout=nchw";
  }
  if (tensor->kind == GST_CL_TENSOR &&
      (tensor->n_components == 2 || tensor->n_components > N_SLOTS ||
          tensor->batch != 1)) {
    return "a picture is a tensor of 1, 3 or 4 channels and a batch of 1. "
           "Dimensions are C:W:H:N, or W:H:C:N with layout=nchw";
  }
  if (in->kind == GST_CL_BAYER && out->kind == GST_CL_BAYER &&
      !gst_cl_frame_info_has_same_sites (in, out))
    return "the colour sites of Bayer cannot move. Ask for the same pattern";
  return NULL;
}

GstCLConvertOp *
gst_cl_convert_op_new (GstCLContext *context, const GstCLFrameInfo *in,
    const GstCLFrameInfo *out, GError **error)
{
  const gchar *obstacle = find_obstacle (in, out);

  if (obstacle) {
    g_autofree gchar *from = gst_cl_frame_info_to_string (in);
    g_autofree gchar *to = gst_cl_frame_info_to_string (out);

    gst_cl_fail (error, GST_CL_ERROR_FORMAT, "Cannot convert %s to %s: %s.",
        from, to, obstacle);
    return NULL;
  }

  GstCLConvertOp *op = g_new0 (GstCLConvertOp, 1);
  op->context = gst_object_ref (context);
  op->in = *in;
  op->out = *out;
  return op;
}

void
gst_cl_convert_op_free (GstCLConvertOp *op)
{
  g_clear_pointer (&op->carrier, gst_cl_carrier_unref);
  g_clear_pointer (&op->table, gst_memory_unref);
  gst_object_unref (op->context);
  g_free (op);
}

static gboolean
is_picture (const GstCLFrameInfo *in, const GstCLFrameInfo *out)
{
  return in->kind != GST_CL_TENSOR || out->kind != GST_CL_TENSOR ||
      (in->n_components <= N_SLOTS && in->batch == 1 &&
          !gst_cl_sample_exceeds_float (&in->sample) &&
          !gst_cl_sample_exceeds_float (&out->sample));
}

gboolean
gst_cl_convert_op_describe (GstCLConvertOp *op,
    const GstCLConvertParams *params, GstCLStep *step, GError **error)
{
  const GstCLFrameInfo *in = &op->in, *out = &op->out;
  GstCLMix mix;

  if (!gst_cl_mix_init (&mix, in, out, params, error))
    return FALSE;
  if (gst_cl_frame_info_is_same_shape (in, out) &&
      gst_cl_mix_is_diagonal (&mix) &&
      gst_cl_grids_match (in, out, GST_CL_COLUMNS) &&
      gst_cl_grids_match (in, out, GST_CL_ROWS)) {
    gst_cl_cast_step (step, in, out, &mix);
    return TRUE;
  }

  if (!op->table || op->table_method != params->method) {
    g_clear_pointer (&op->table, gst_memory_unref);
    op->table = gst_cl_taps_new (op->context, in, out, params->method, error);
    op->table_method = params->method;
    if (!op->table)
      return FALSE;
  }

  g_clear_pointer (&op->carrier, gst_cl_carrier_unref);
  op->carrier = is_picture (in, out)
      ? gst_cl_picture_carrier_new (op->context, in, out, &mix, params->method)
      : gst_cl_tensor_carrier_new (in, out, &mix);
  op->carrier->table = gst_memory_ref (op->table);
  gst_cl_step_init_carrier (step, op->carrier);
  return TRUE;
}
