/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/gpu/gstnnmeans.h>

#include <gst/common/gstclarithmetic.h>
#include <gst/gst.h>
#include <gst/nn/gpu/gstnnvariant.h>
#include <math.h>

#include "kernels/nn/gpu/means.cl.h"

/* Each work-group of an excitation reads all of the first convolution's
 * weights. With more than these, two launches of tiles are faster. */
#define MAX_SQUEEZE_WEIGHTS (96 << 10)
/* An item sums at least this many rows before another shares its columns. */
#define MIN_ROWS 4
#define MIN_ACROSS 4

static gboolean
is_even (const GstNnTensor *in)
{
  const gint64 *dims = in->shape.dims;

  return dims[2] == 1 || dims[3] == 1 ||
      in->strides[2] == dims[3] * in->strides[3];
}

gboolean
gst_nn_means_fit (const GstNnLayer *layer)
{
  const GstNnReduce *reduce = layer->params;

  return layer->kind == &gst_nn_kind_reduce &&
      reduce->reduction == NN_REDUCE_MEAN && reduce->axes == (4 | 8) &&
      layer->inputs[0]->shape.rank == 4 && is_even (layer->inputs[0]) &&
      gst_nn_images_are_aligned (layer->inputs[0], FALSE, NN_GPU_LANES) &&
      gst_nn_images_are_aligned (layer->outputs[0], FALSE, NN_GPU_LANES);
}

static gboolean
is_one_pixel (const GstNnTensor *tensor)
{
  return tensor->shape.rank == 4 && tensor->shape.dims[2] == 1 &&
      tensor->shape.dims[3] == 1;
}

static gboolean
is_product (const GstNnLayer *layer)
{
  const GstNnConvolution *convolution = layer->params;

  return !convolution->is_matrix && !convolution->is_transposed &&
      convolution->n_groups == 1 && convolution->x.pad_before == 0 &&
      convolution->y.pad_before == 0 && is_one_pixel (layer->inputs[0]) &&
      is_one_pixel (layer->inputs[GST_NN_CONVOLUTION_WEIGHTS]) &&
      is_one_pixel (layer->outputs[0]) &&
      !layer->inputs[GST_NN_CONVOLUTION_RESIDUAL];
}

gboolean
gst_nn_means_can_excite (const GstNnLayer *squeeze, const GstNnLayer *expand)
{
  const GstNnTensor *in = squeeze->inputs[0];
  gint64 n_squeezed = squeeze->outputs[0]->shape.dims[1];

  return is_product (squeeze) && is_product (expand) &&
      in->shape.dims[1] <= NN_MAX_EXCITED && n_squeezed <= NN_MAX_SQUEEZED &&
      in->shape.dims[1] * n_squeezed <= MAX_SQUEEZE_WEIGHTS &&
      gst_nn_images_are_aligned (in, FALSE, NN_GPU_LANES) &&
      gst_nn_joint_writes_vectors (expand);
}

/* A work-group sums @length of the columns. */
static void
share_columns (NnColumns *columns, gint group_size, gint length)
{
  gint n_vectors = GST_CL_DIVIDE_UP (length, NN_GPU_LANES);
  gint across =
      GST_CL_DIVIDE_UP (n_vectors, GST_CL_DIVIDE_UP (n_vectors, group_size));

  columns->across = gst_nn_divisor_new (across);
  columns->down = CLAMP (columns->n_rows / MIN_ROWS, 1, group_size / across);
}

static NnColumns
describe_product (GstNnPlan *plan, const GstNnLayer *layer)
{
  GstNnPhase phase = gst_nn_joint_get_phase (plan, layer);
  gint n_columns = GST_ROUND_UP_N (phase.window.n_filters, NN_GPU_LANES);

  return (NnColumns){ gst_nn_joint_pack_columns (plan, &phase),
    phase.window.depth, n_columns, n_columns,
    .activation = gst_nn_epilogue_encode (&phase).activation };
}

static void
describe_mean (GstNnPlan *plan, const GstNnLayer *layer, NnMeans *means)
{
  const GstNnTensor *totals = ((GstNnJoint *) layer->params)->extra;
  const gint64 *dims = layer->inputs[0]->shape.dims;
  NnPixels in = gst_nn_pixels_encode (plan, totals ? totals : layer->inputs[0]);
  gint zeros = gst_nn_plan_add_weights (plan, NULL, dims[1] * sizeof (gfloat)) /
      (gint) sizeof (gfloat);

  means->in_image_stride = in.image_stride;
  means->mean = (NnColumns){ in.offset,
    (gint) (totals ? totals->shape.dims[2] : dims[2] * dims[3]),
    totals || dims[3] > 1 ? in.pixel_stride : in.row_stride, (gint) dims[1],
    .activation = { zeros, zeros, NN_COPY, 1 / (gfloat) (dims[2] * dims[3]),
        .low = -INFINITY, .high = INFINITY } };
}

static void
emit (GstNnPlan *plan, const GstNnLayer *layer, gint scratch)
{
  const GstNnJoint *joint = layer->params;
  const gint64 *dims = layer->outputs[0]->shape.dims;
  gboolean is_excitation = joint->n_members > 1;
  gint group_size = gst_nn_schedule_get_largest_group (&plan->schedule);
  GstNnVariant variant = gst_nn_variant_start (
      plan, group_size, joint->extra ? joint->extra : layer->inputs[0]);
  /* The slices of an excitation all repeat its first steps, so they are fewer.
   */
  gint64 n_slices =
      MAX (plan->schedule.n_cores * (is_excitation ? 1 : 4) / dims[0], 1);
  NnMeans means = { .out = gst_nn_pixels_encode (plan, layer->outputs[0]) };
  NnColumns *last = is_excitation ? &means.expand : &means.mean;

  describe_mean (plan, layer, &means);
  if (is_excitation) {
    means.squeeze =
        describe_product (plan, joint->members[joint->n_members - 2]);
    means.expand =
        describe_product (plan, joint->members[joint->n_members - 1]);
    share_columns (&means.mean, group_size, means.mean.n_columns);
    share_columns (&means.squeeze, group_size, means.squeeze.n_columns);
  }
  means.slice_length =
      (gint) GST_ROUND_UP_N (GST_CL_DIVIDE_UP (dims[1], n_slices),
          (gint64) NN_GPU_LANES * MIN_ACROSS * (is_excitation ? 4 : 1));
  means.n_slices =
      gst_nn_divisor_new (GST_CL_DIVIDE_UP (dims[1], means.slice_length));
  share_columns (last, group_size, MIN (means.slice_length, last->n_columns));

  gst_nn_variant_define (&variant, "IS_EXCITATION", is_excitation);
  gst_nn_variant_launch (&variant, means_cl, "nn_means",
      dims[0] * means.n_slices.value, &means, sizeof (means));
}

const GstNnKind gst_nn_kind_means = GST_NN_JOINT_KIND ("mean", "columns", emit);
