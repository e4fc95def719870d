/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnntransfer.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

#define KERNEL "nn_transfer"

static const NnType device_types[] = {
  [GST_NN_FLOAT32] = NN_FLOAT32,
  [GST_NN_FLOAT16] = NN_FLOAT16,
  [GST_NN_BOOL] = NN_UINT8,
  [GST_NN_UINT8] = NN_UINT8,
  [GST_NN_INT8] = NN_INT8,
  [GST_NN_UINT16] = NN_UINT16,
  [GST_NN_INT16] = NN_INT16,
  [GST_NN_INT32] = NN_INT32,
  [GST_NN_INT64] = NN_INT64,
};

gboolean
gst_nn_transfer_supports (GstNnType type, gboolean is_inward)
{
  return type != GST_NN_FLOAT64 &&
      !(is_inward && (type == GST_NN_INT32 || type == GST_NN_INT64));
}

void
gst_nn_transfer_prepare (GstNnPlan *plan)
{
  gst_nn_program_add_kernel (plan, KERNEL);
}

GstNnTransfer
gst_nn_transfer_describe (const GstNnModel *model, const GstNnTensor *tensor,
    GstNnType type, gboolean is_inward)
{
  /* The plan stays unchanged: it has the kernel, and no operand is constant. */
  GstNnPlan *plan = model->plan;
  GstNnTransfer transfer = {
    .kernel = gst_nn_program_add_kernel (plan, KERNEL),
    .arguments.from_type = is_inward ? device_types[type] : NN_FLOAT32,
    .arguments.to_type = is_inward ? NN_FLOAT32 : device_types[type],
    .is_inward = is_inward,
    .size = gst_nn_tensor_count (tensor) * gst_nn_type_get_size (type),
  };
  GstNnTensor outside = { .shape = tensor->shape };
  GstNnWalk walk = { tensor->shape };

  gst_nn_tensor_set_order (&outside, NULL);
  if (is_inward)
    gst_nn_walk_add (&walk, tensor);
  gst_nn_walk_add (&walk, &outside)->tensor = NULL;
  if (!is_inward)
    gst_nn_walk_add (&walk, tensor);
  gst_nn_walk_encode (&walk, plan, 1, &transfer.arguments.walk);
  return transfer;
}

gboolean
gst_nn_transfer_run (const GstNnTransfer *transfer, GstNnRun *run,
    GstCLQueue *queue, GstMemory *memory, gsize offset, GError **error)
{
  const GstNnSchedule *schedule = &run->model->plan->schedule;
  NnTransfer arguments = transfer->arguments;
  GstCLArg args[] = { GST_CL_ARG_INOUT (run->heap), GST_CL_ARG_IN (memory),
    GST_CL_ARG_VALUE (arguments) };
  gint n_groups =
      GST_CL_DIVIDE_UP (arguments.walk.n_units, schedule->group_size);

  if (transfer->is_inward) {
    arguments.from_offset = (gint) offset;
  } else {
    arguments.to_offset = (gint) offset;
    args[0] = (GstCLArg){ memory, offset ? GST_MAP_READWRITE : GST_MAP_WRITE };
    args[1] = (GstCLArg) GST_CL_ARG_IN (run->heap);
  }
  return n_groups == 0 ||
      gst_nn_run_call (run, queue, transfer->kernel,
          MIN (n_groups, schedule->max_groups), schedule->group_size, args,
          G_N_ELEMENTS (args), error);
}
