/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/tidl/gsttidldescribe.h>
#include <gst/tidl/gsttidlresults.h>

static gboolean
describe_tensor (GstCLFrameInfo *info, GstCLSampleType type, guint width,
    guint height, guint channels, GError **error)
{
  const guint dimensions[GST_CL_TENSOR_RANK] = { width, height, channels, 1 };
  GstCLSample sample;

  gst_cl_sample_init (&sample, type);
  return gst_cl_frame_info_init_tensor (
      info, &sample, GST_CL_NCHW, dimensions, error);
}

static gboolean
describe_bytes (GstCLFrameInfo *info, GstTidlTensor tensor, GError **error)
{
  return describe_tensor (info, tensor.is_signed ? GST_CL_INT8 : GST_CL_UINT8,
      tensor.width, tensor.height, tensor.channels, error);
}

/* Several outputs make one row, as in TI's output files. */
static gboolean
describe_output (
    GstCLFrameInfo *info, const GstTidlGraph *graph, GError **error)
{
  GstTidlTensor row = { .is_signed = TRUE, .channels = 1, .height = 1 };

  if (gst_tidl_results_get_task (graph) == GST_TIDL_TASK_DETECTION)
    return describe_tensor (info, GST_CL_FLOAT32, GST_TIDL_RECORD_LENGTH,
        gst_tidl_results_get_n_records (graph), 1, error);

  for (guint i = 0; i < graph->outputs->len; i++) {
    const GstTidlTensor *tensor = gst_tidl_graph_get_tensor (
        graph, g_array_index (graph->outputs, guint, i));

    if (graph->outputs->len == 1)
      return describe_bytes (info, *tensor, error);
    row.width += gst_tidl_tensor_get_size (tensor);
    row.is_signed &= tensor->is_signed;
  }
  return describe_bytes (info, row, error);
}

gboolean
gst_tidl_describe_ends (const GstTidlGraph *graph, GstCLFrameInfo *input,
    GstCLFrameInfo *output, GError **error)
{
  return describe_bytes (
             input, *gst_tidl_graph_get_tensor (graph, graph->input), error) &&
      describe_output (output, graph, error);
}
