/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formulas that say where each pixel of a remapped picture comes from. They
 * follow OpenCV, in which whole coordinates are the centres of pixels. */
#pragma once

#include <gst/cl/cl.h>

#include "kernels/remap/abi.h"

typedef enum {
  GST_CL_LENS_PINHOLE,
  GST_CL_LENS_FISHEYE,
} GstCLLens;

/* It may be copied by assignment. */
typedef struct {
  /* One of the kernel's MODEL_ values. */
  gint model;
  Warp numbers;
} GstCLWarp;

/* These two read the texts of clremap's properties, and name them in errors. */
gboolean gst_cl_warp_init_lens (GstCLWarp *warp, const gchar *camera,
    const gchar *distortion, GstCLLens lens, GError **error);
gboolean gst_cl_warp_init_homography (
    GstCLWarp *warp, const gchar *homography, GError **error);

/* These two make results follow the picture. @map holds the samples of a
 * float32 tensor of 2:W:H, where W and H are the size of the geometry's output.
 */
void gst_cl_warp_describe_geometry (
    const GstCLWarp *warp, GstCLGeometry *geometry);
void gst_cl_map_describe_geometry (GstBuffer *map, GstCLGeometry *geometry);
