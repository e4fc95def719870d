/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The argument of a window filter. The host compiles this file too. */
#ifndef KERNELS_WINDOW_ABI_H
#define KERNELS_WINDOW_ABI_H

#include <gst/cl/window/gstclwindowgrid.h>

/* One launch of a window filter; see filter.cl. */
typedef struct {
  GstCLWindowGrid grid;
  int radius_x;
  int radius_y;
  int is_chroma;
  /* Layers from one picture to the next: more than 1 where the channels that
   * are filtered together are layers of one plane. */
  int layer_spacing;
} FilterPass;

#endif
