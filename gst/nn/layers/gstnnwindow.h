/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What convolutions and poolings share. */
#pragma once

#include <gst/nn/layers/gstnnprogram.h>
#include <gst/nn/layers/gstnnwalk.h>

G_BEGIN_DECLS

/* A tensor as images, with the strides that its layout gives them. The axes
 * other than the channels are x, y and the images, from the innermost. */
typedef struct {
  gint64 n_images, height, width, channels;
  gint64 image_stride, row_stride, pixel_stride;
  gint x_axis, y_axis; /* -1 if the tensor has none */
} GstNnImages;

/* The channels are axis 1 of three or four, or else the last of up to four. */
GstNnImages gst_nn_images_describe (
    const GstNnTensor *tensor, gboolean channels_are_last);
NnImage gst_nn_images_encode (const GstNnPlan *plan, const GstNnTensor *tensor,
    gboolean channels_are_last);

/* Refuses an input that is not a picture or a row of real numbers. */
gboolean gst_nn_window_check_input (const GstNnTensor *in, GError **error);
gboolean gst_nn_window_check_axis (const GstNnWindowAxis *axis, GError **error);

/* The positions that one window spans. */
static inline gint64
gst_nn_window_get_span (const GstNnWindowAxis *axis)
{
  return (axis->n_taps - 1) * axis->dilation + 1;
}

/* Replaces the input's @size by the number of windows that fit in it. */
gboolean gst_nn_window_count (const GstNnWindowAxis *axis, gboolean rounds_up,
    gint64 *size, GError **error);

NnAxis gst_nn_window_encode_axis (
    const GstNnWindowAxis *axis, gint64 in_size, gint64 out_size);

/* Launches a kernel of window.cl, and sets the number of its work units. */
void gst_nn_window_launch (
    GstNnPlan *plan, const gchar *kernel, NnWindow *window);

G_END_DECLS
