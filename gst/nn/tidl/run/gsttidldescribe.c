/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/tidl/run/gsttidldescribe.h>
#include <gst/nn/tidl/run/gsttidlresults.h>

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
describe_bytes (GstCLFrameInfo *info, TidlView tensor, GError **error)
{
  return describe_tensor (info, tensor.is_signed ? GST_CL_INT8 : GST_CL_UINT8,
      tensor.width, tensor.height, tensor.channels, error);
}

/* Several outputs make one row, as in TI's output files. */
static gboolean
describe_output (GstCLFrameInfo *info, const GstNnGraph *graph, GError **error)
{
  TidlView row = { .is_signed = TRUE, .channels = 1, .height = 1 };

  if (gst_tidl_results_get_task (graph) == GST_TIDL_TASK_DETECTION)
    return describe_tensor (info, GST_CL_FLOAT32, GST_TIDL_RECORD_LENGTH,
        ((const GstTidlDetection *) gst_tidl_graph_get_last_layer (graph)
                ->params)
            ->n_records,
        1, error);

  for (guint i = 0; i < graph->outputs->len; i++) {
    TidlView tensor = gst_tidl_view_of (graph->outputs->pdata[i]);

    if (graph->outputs->len == 1)
      return describe_bytes (info, tensor, error);
    row.width += gst_tidl_view_get_size (tensor);
    row.is_signed &= tensor.is_signed;
  }
  return describe_bytes (info, row, error);
}

gboolean
gst_tidl_describe_ends (const GstNnGraph *graph, GstCLFrameInfo *input,
    GstCLFrameInfo *output, GError **error)
{
  return describe_bytes (
             input, gst_tidl_view_of (graph->inputs->pdata[0]), error) &&
      describe_output (output, graph, error);
}
