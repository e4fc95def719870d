/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/cl/cl-prelude.h>

G_BEGIN_DECLS

/**
 * GstCLWindowSpec:
 * @name: the method's name, for the log
 * @arithmetic: OpenCL C, as `kernels/window/filter.cl` describes it
 * @numbers: (nullable): what the arithmetic finds at `filter.numbers`; a change
 *   builds nothing
 * @numbers_size: their size in bytes
 * @components: the set of components to filter, such as %GST_CL_WINDOW_ALL
 * @radius_x: neighbours to each side: up to 127 if @separable, else up to 15
 * @radius_y: neighbours above and below, likewise
 * @separable: whether the arithmetic has `across`, and is linear
 * @costly: whether a neighbour takes a dozen operations or more; less is then
 *   unrolled
 * @joins_colours: whether R, G and B, or the three channels of a tensor, come
 *   to the arithmetic together. Alpha, or an unused byte, is then a fourth
 *   channel. It does not go with @separable.
 * @fixed_point: whether lanes are 16-bit integers instead of floats. This is
 *   only for unsigned bytes, and not for %GST_CL_TRAIT_GPU_SCHEDULE.
 *
 * Describes a window filter.
 */
typedef struct {
  const gchar *name;
  const gchar *arithmetic;
  gconstpointer numbers;
  gsize numbers_size;
  guint components;
  guint radius_x;
  guint radius_y;
  gboolean separable;
  gboolean costly;
  gboolean joins_colours;
  gboolean fixed_point;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
} GstCLWindowSpec;

G_END_DECLS
