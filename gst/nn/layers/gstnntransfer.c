/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnntransfer.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

#define KERNEL "nn_transfer"
/* On a GPU, a launch for each frame of a batch would cost more than the
 * network.
 */
#define SEVERAL_KERNEL "nn_transfer_several"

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
  if (!gst_nn_plan_has_vectors (plan))
    gst_nn_program_add_kernel (plan, SEVERAL_KERNEL);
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

  if (!gst_nn_plan_has_vectors (plan))
    transfer.several_kernel = gst_nn_program_add_kernel (plan, SEVERAL_KERNEL);
  gst_nn_tensor_set_order (&outside, NULL);
  if (is_inward)
    gst_nn_walk_add (&walk, tensor);
  gst_nn_walk_add (&walk, &outside)->tensor = NULL;
  if (!is_inward)
    gst_nn_walk_add (&walk, tensor);
  gst_nn_walk_encode (&walk, plan, 1, &transfer.arguments.walk);
  return transfer;
}

static GstCLArg
pass_memory (const GstNnTransfer *transfer, const GstNnPlace *place)
{
  GstMapFlags written = place->offset ? GST_MAP_READWRITE : GST_MAP_WRITE;

  return (
      GstCLArg){ place->memory, transfer->is_inward ? GST_MAP_READ : written };
}

static GstCLArg
pass_heap (const GstNnTransfer *transfer, const GstNnRun *run)
{
  return (GstCLArg){ run->heap,
    transfer->is_inward ? GST_MAP_READWRITE : GST_MAP_READ };
}

static gboolean
call (const GstNnTransfer *transfer, GstNnRun *run, GstCLQueue *queue,
    guint kernel, guint count, const GstCLArg *args, guint n_args,
    GError **error)
{
  const GstNnSchedule *schedule = &run->model->plan->schedule;
  gint n_groups =
      GST_CL_DIVIDE_UP (transfer->arguments.walk.n_units, schedule->group_size);

  return n_groups == 0 ||
      gst_nn_run_call (run, queue, kernel,
          MIN (n_groups, GST_CL_DIVIDE_UP (schedule->max_groups, (gint) count)),
          schedule->group_size, count, args, n_args, error);
}

static gboolean
run_one (const GstNnTransfer *transfer, GstNnRun *run, GstCLQueue *queue,
    const GstNnPlace *place, GError **error)
{
  NnTransfer arguments = transfer->arguments;
  gboolean is_inward = transfer->is_inward;
  GstCLArg heap = pass_heap (transfer, run);
  GstCLArg memory = pass_memory (transfer, place);

  arguments.to_offset = is_inward ? place->in_heap : (gint) place->offset;
  arguments.from_offset = is_inward ? (gint) place->offset : place->in_heap;

  GstCLArg args[] = { is_inward ? heap : memory, is_inward ? memory : heap,
    GST_CL_ARG_VALUE (arguments) };
  return call (transfer, run, queue, transfer->kernel, 1, args,
      G_N_ELEMENTS (args), error);
}

static gboolean
run_several (const GstNnTransfer *transfer, GstNnRun *run, GstCLQueue *queue,
    const GstNnPlace *places, guint count, GError **error)
{
  NnPlaces offsets = { transfer->is_inward };
  GstCLArg args[3 + NN_MAX_MEMORIES] = { pass_heap (transfer, run),
    GST_CL_ARG_VALUE (transfer->arguments), GST_CL_ARG_VALUE (offsets) };

  for (guint i = 0; i < NN_MAX_MEMORIES; i++) {
    const GstNnPlace *place = &places[MIN (i, count - 1)];

    offsets.in_heap[i] = place->in_heap;
    offsets.outside[i] = (gint) place->offset;
    args[3 + i] = pass_memory (transfer, place);
  }
  return call (transfer, run, queue, transfer->several_kernel, count, args,
      G_N_ELEMENTS (args), error);
}

gboolean
gst_nn_transfer_run (const GstNnTransfer *transfer, GstNnRun *run,
    GstCLQueue *queue, const GstNnPlace *places, guint n_places, GError **error)
{
  guint most = gst_nn_plan_has_vectors (run->model->plan) ? 1 : NN_MAX_MEMORIES;

  for (guint i = 0; i < n_places; i += most) {
    guint count = MIN (n_places - i, most);

    if (!(count == 1
                ? run_one (transfer, run, queue, &places[i], error)
                : run_several (transfer, run, queue, &places[i], count, error)))
      return FALSE;
  }
  return TRUE;
}
