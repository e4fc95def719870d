/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <gst/nn/layers/gstnnwindow.h>

GstNnImages
gst_nn_images_describe (const GstNnTensor *tensor, gboolean channels_are_last)
{
  const GstNnShape *shape = &tensor->shape;
  gint rank = shape->rank;
  gint image_axis = channels_are_last ? rank - 4 : 0;
  GstNnImages images = { 1, 1, 1, shape->dims[channels_are_last ? rank - 1 : 1],
    .x_axis = channels_are_last ? rank - 2 : rank - 1,
    .y_axis = channels_are_last ? MAX (rank - 3, -1)
        : rank == 4             ? 2
                                : -1 };

  if (image_axis >= 0) {
    images.n_images = shape->dims[image_axis];
    images.image_stride = tensor->strides[image_axis];
  }
  if (images.y_axis >= 0) {
    images.height = shape->dims[images.y_axis];
    images.row_stride = tensor->strides[images.y_axis];
  }
  if (images.x_axis >= 0) {
    images.width = shape->dims[images.x_axis];
    images.pixel_stride = tensor->strides[images.x_axis];
  }
  return images;
}

NnImage
gst_nn_images_encode (const GstNnPlan *plan, const GstNnTensor *tensor,
    gboolean channels_are_last)
{
  GstNnImages images = gst_nn_images_describe (tensor, channels_are_last);

  return (NnImage){
    gst_nn_plan_get_offset (plan, tensor) /
        (gint) gst_nn_type_get_size (tensor->storage),
    (gint) images.image_stride,
    (gint) images.row_stride,
    (gint) images.pixel_stride,
  };
}

gboolean
gst_nn_window_check_input (const GstNnTensor *in, GError **error)
{
  if (in->shape.rank != 3 && in->shape.rank != 4)
    return GST_NN_FAIL (error, UNSUPPORTED,
        "a window on %s is not supported: it must have one or two dimensions",
        GST_NN_SHAPE_TEXT (&in->shape));
  return gst_nn_values_check_real (in, error);
}

gboolean
gst_nn_window_check_axis (const GstNnWindowAxis *axis, GError **error)
{
  const gint64 limit = GST_NN_MAX_WINDOW;

  return gst_nn_check_range (
             "the window's size", axis->n_taps, 1, limit, error) &&
      gst_nn_check_range ("the stride", axis->stride, 1, limit, error) &&
      gst_nn_check_range ("the dilation", axis->dilation, 1, limit, error) &&
      gst_nn_check_range (
          "the padding", axis->pad_before, -limit, limit, error) &&
      gst_nn_check_range ("the padding", axis->pad_after, -limit, limit, error);
}

gboolean
gst_nn_window_count (const GstNnWindowAxis *axis, gboolean rounds_up,
    gint64 *size, GError **error)
{
  gint64 room, count;

  if (!gst_nn_window_check_axis (axis, error))
    return FALSE;
  room = *size + axis->pad_before + axis->pad_after -
      gst_nn_window_get_span (axis) + (rounds_up ? axis->stride - 1 : 0);
  if (room < 0)
    return GST_NN_FAIL (error, INVALID,
        "a window of %" G_GINT64_FORMAT " does not fit an input of "
        "%" G_GINT64_FORMAT,
        gst_nn_window_get_span (axis), *size);
  count = room / axis->stride + 1;
  /* No window that rounding adds may start beyond the input. */
  if (rounds_up && count > 1 &&
      (count - 1) * axis->stride >= *size + axis->pad_before)
    count--;
  *size = count;
  return TRUE;
}

NnAxis
gst_nn_window_encode_axis (
    const GstNnWindowAxis *axis, gint64 in_size, gint64 out_size)
{
  return (NnAxis){ (gint) in_size, (gint) out_size, (gint) axis->n_taps,
    (gint) axis->stride, (gint) axis->dilation, (gint) -axis->pad_before, 0,
    (gint) in_size };
}

void
gst_nn_window_launch (GstNnPlan *plan, const gchar *kernel, NnWindow *window)
{
  window->n_units = window->n_images * window->y.out_size;
  if (!gst_nn_plan_has_vectors (plan))
    window->n_units *= window->x.out_size * window->n_filters;
  gst_nn_program_launch (
      plan, kernel, window->n_units, window, sizeof (*window));
}
