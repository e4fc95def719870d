/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/gpu/gstnnjoint.h>

#include <gst/gst.h>

/* A tensor with more ancestors counts as unaligned, so that the time to plan
 * stays linear in a long series of views. */
#define MAX_ANCESTORS 64

GstNnLayer *
gst_nn_joint_new (
    const GstNnKind *kind, const GstNnJoint *joint, GstNnTensor *totals)
{
  const GstNnLayer *last = joint->members[joint->n_members - 1];
  GstNnTensor *outputs[] = { last->outputs[0], totals };
  g_autoptr (GPtrArray) inputs = g_ptr_array_new ();
  GstNnLayer *layer;

  for (guint i = 0; i < joint->n_members; i++) {
    for (guint j = i > 0; j < joint->members[i]->n_inputs; j++)
      g_ptr_array_add (inputs, joint->members[i]->inputs[j]);
  }
  g_ptr_array_add (inputs, joint->extra);
  layer = gst_nn_layer_new (kind, joint, (GstNnTensor **) inputs->pdata,
      inputs->len, outputs, totals ? 2 : 1);
  layer->name = g_strdup (last->name);
  return layer;
}

void
gst_nn_joint_clear (gpointer joint)
{
  GstNnJoint *self = joint;

  for (guint i = 0; i < self->n_members; i++)
    gst_nn_layer_free (self->members[i]);
}

gdouble
gst_nn_joint_count_operations (const GstNnLayer *layer)
{
  const GstNnJoint *joint = layer->params;
  gdouble count = 0;

  for (guint i = 0; i < joint->n_members; i++)
    count += gst_nn_layer_count_operations (joint->members[i]);
  return count;
}

gboolean
gst_nn_images_are_aligned (
    const GstNnTensor *tensor, gboolean channels_are_last, gint lanes)
{
  gint axis = channels_are_last ? tensor->shape.rank - 1 : 1;
  gint64 offset = 0;

  if (tensor->data || tensor->shape.dims[axis] % lanes != 0 ||
      tensor->strides[axis] != 1)
    return FALSE;
  for (gint i = 0; i < tensor->shape.rank; i++) {
    if (i != axis && tensor->shape.dims[i] > 1 &&
        tensor->strides[i] % lanes != 0)
      return FALSE;
  }
  for (gint i = 0; i < MAX_ANCESTORS && tensor->parent; i++) {
    offset += tensor->offset;
    tensor = tensor->parent;
  }
  return !tensor->parent && offset % lanes == 0;
}

gboolean
gst_nn_joint_writes_vectors (const GstNnLayer *convolution)
{
  const GstNnTensor *residual =
      convolution->inputs[GST_NN_CONVOLUTION_RESIDUAL];
  gboolean is_matrix = ((GstNnConvolution *) convolution->params)->is_matrix;

  return gst_nn_images_are_aligned (
             convolution->outputs[0], is_matrix, NN_GPU_LANES) &&
      (!residual ||
          gst_nn_images_are_aligned (residual, is_matrix, NN_GPU_LANES));
}

gboolean
gst_nn_pixels_make_even (
    NnPixels *pixels, gint64 n_images, gint64 height, gint64 width)
{
  gint spacing = width > 1 ? pixels->pixel_stride
      : height > 1         ? pixels->row_stride
                           : pixels->image_stride;

  if ((height > 1 && pixels->row_stride != width * spacing) ||
      (n_images > 1 && pixels->image_stride != height * width * spacing))
    return FALSE;
  pixels->pixel_stride = spacing;
  return TRUE;
}

/* This is Granlund and Montgomery's division by multiplication. */
NnDivisor
gst_nn_divisor_new (gint64 value)
{
  guint shift = value > 1 ? g_bit_storage (value - 1) : 0;
  guint64 excess = (G_GUINT64_CONSTANT (1) << shift) - value;

  return (NnDivisor){ (gint) value, (gint) ((excess << 32) / value + 1),
    (gint) shift };
}

NnStorage
gst_nn_storage_of (const GstNnTensor *tensor)
{
  if (!tensor)
    return NN_ABSENT;
  return tensor->storage == GST_NN_FLOAT16 ? NN_HALVES : NN_FLOATS;
}

NnPixels
gst_nn_pixels_from (NnImage image, const GstNnTensor *tensor)
{
  return (NnPixels){ gst_nn_storage_of (tensor), image.offset,
    image.image_stride, image.row_stride, image.pixel_stride };
}

NnPixels
gst_nn_pixels_encode (const GstNnPlan *plan, const GstNnTensor *tensor)
{
  return gst_nn_pixels_from (
      gst_nn_images_encode (plan, tensor, FALSE), tensor);
}

NnEpilogue
gst_nn_epilogue_encode (const GstNnPhase *phase)
{
  const NnWindow *window = &phase->window;
  const GstNnLayer *layer = phase->layer;

  return (NnEpilogue){
    { window->biases, window->slopes, window->function, 1, window->a, window->b,
        window->low, window->high },
    gst_nn_pixels_from (window->out, layer->outputs[0]),
    gst_nn_pixels_from (
        window->residual, layer->inputs[GST_NN_CONVOLUTION_RESIDUAL]),
    window->n_filters % NN_GPU_LANES == 0 &&
        gst_nn_joint_writes_vectors (layer),
  };
}

GstNnPhase
gst_nn_joint_get_phase (GstNnPlan *plan, const GstNnLayer *layer)
{
  g_autoptr (GArray) phases = gst_nn_phases_list (plan, layer, 0);

  return g_array_index (phases, GstNnPhase, 0);
}

gint
gst_nn_joint_pack_columns (GstNnPlan *plan, const GstNnPhase *phase)
{
  const NnWindow *window = &phase->window;
  gint64 stride = GST_ROUND_UP_N (window->n_filters, NN_GPU_LANES);
  gint offset;
  gfloat *packed = gst_nn_plan_reserve_weights (plan,
      sizeof (gfloat) * stride * window->depth * window->x.n_taps *
          window->y.n_taps,
      &offset);

  for (gint i = 0; packed && i < window->n_filters; i++)
    gst_nn_phase_read_filter (phase, i, packed + i, stride);
  return offset / (gint) sizeof (gfloat);
}
