/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of a user's function. The host compiles this file too. */
#ifndef KERNELS_USER_ABI_H
#define KERNELS_USER_ABI_H

#define gstcl_MAX_PARAMETERS 64

/* A read up to this far from the sample that is being computed needs no clamp,
 * away from the edges. */
#define gstcl_REACH 8

/* The samples of a work-item on a CPU. */
#define gstcl_TILE_WIDTH 512
#define gstcl_TILE_HEIGHT 64

/* Where the components of a frame lie. It has no arrays, which a GPU would keep
 * in memory. */
typedef struct {
  int offset0, offset1, offset2, offset3;
  int stride0, stride1, stride2, stride3;
  int width;
  int height;
  int components;
  int batch;
  float scale;
  float zero_point;
} gstcl_Place;

/* The values after the first @count are zero, and the last one always is. */
typedef struct {
  int count;
  float values[gstcl_MAX_PARAMETERS + 1];
} gstcl_Parameters;

#endif
