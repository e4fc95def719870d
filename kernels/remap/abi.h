/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arguments of the remap kernel. The host compiles this file too. */
#ifndef KERNELS_REMAP_ABI_H
#define KERNELS_REMAP_ABI_H

/* The values of the macro MODEL. Brown's model is the pinhole camera with no
 * more than k1, k2, p1, p2 and k3. */
#define MODEL_MAP 0
#define MODEL_HOMOGRAPHY 1
#define MODEL_BROWN 2
#define MODEL_PINHOLE 3
#define MODEL_FISHEYE 4

/* The rows of one work-item. */
#define CPU_BAND 16
#define GPU_BAND 4

typedef struct {
  float fx, fy, cx, cy;
  float inverse_fx, inverse_fy;
  float k1, k2, k3, k4, k5, k6;
  float p1, p2;
  float s1, s2, s3, s4;
  /* The last step to the input's pixels: the inverse of the homography, or for
   * MODEL_PINHOLE the sensor's tilt and then the camera matrix. */
  float matrix[9];
} Warp;

/* One launch writes the components of a plane that have the same size. Sizes
 * count that plane's pixels. */
typedef struct {
  int in_width, in_height;
  int out_width, out_height;
  int map_width, map_height;
  /* Pixel x of the plane lies at x * sub_x + site_x in the frame. */
  float sub_x, sub_y;
  float site_x, site_y;
  float inverse_sub_x, inverse_sub_y;
  int interlaced;
  /* Whether all rows of the input and the output start at a multiple of 4. */
  int aligned;
  /* The border's value for each channel, or if @layer_period is above 1, for
   * each layer modulo that. */
  float border[4];
  int layer_period;
  float scale, zero_point;
} RemapPass;

#endif
