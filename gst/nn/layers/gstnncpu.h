/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The methods of the schedule with vectors, and its launches of many layers. */
#pragma once

#include <gst/nn/layers/gstnnphase.h>

G_BEGIN_DECLS

/* These run convolutions. The last fits every one on a CPU. */
extern const GstNnMethod gst_nn_method_depthwise_strips;
extern const GstNnMethod gst_nn_method_winograd;
extern const GstNnMethod gst_nn_method_integer_tiles;
extern const GstNnMethod gst_nn_method_register_tiles;

/* Launches the kernel of tiles.cl on a window whose filters are packed. */
void gst_nn_tiles_launch (GstNnPlan *plan, NnWindow *window);

/* Tells whether strips can run windows of this size on the plan's schedule. */
gboolean gst_nn_strips_fit (const GstNnPlan *plan, const GstNnWindowAxis *x,
    const GstNnWindowAxis *y, gint64 n_channels);
/* Launches a kernel of strips.cl, whose taps read @padding outside the input.
 */
void gst_nn_strips_launch (
    GstNnPlan *plan, const gchar *kernel, NnWindow *window, gfloat padding);

/* Adds a pixel of @n_channels to the heap, and returns its place in floats. */
gint gst_nn_cpu_add_padding (GstNnPlan *plan, gint n_channels, gfloat value);

/* Replaces each series of the plan's launches by one launch of nn_tasks, if the
 * schedule joins layers. */
void gst_nn_tasks_join (GstNnPlan *plan);

G_END_DECLS
