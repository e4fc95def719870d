/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the GPU's own kernels share. These kernels read and write
 * floats or halves, and an offset or a stride counts its tensor's values. */
#ifndef NN_GPU_ABI_H
#define NN_GPU_ABI_H

#include <kernels/nn/abi.h>

/* The items that compute one tile together. They are a warp of NVIDIA's. */
#define NN_TEAM 32
/* A tile is some bands of pixels by some blocks of filters. */
#define NN_BAND_PIXELS 8
#define NN_BLOCK_FILTERS 32
/* A piece is the neighbouring terms of a sum that an item loads at once. In
 * each round a team takes this many pieces of every pixel and filter. */
#define NN_PIECE_SIZE 16
#define NN_ROUND_PIECES 4
/* The neighbouring channels that an item computes as one vector. */
#define NN_GPU_LANES 4

/* The ways in which tiles get their input. */
#define NN_FETCH_PIECES 0
#define NN_FETCH_VALUES 1 /* one at a time, at any alignment */
#define NN_FETCH_DEPTHWISE 2 /* by computing a depthwise convolution */
#define NN_FETCHED_TAPS 3 /* along each axis of that convolution */

/* The most channels that an excitation takes, and that it squeezes them to. */
#define NN_MAX_EXCITED 2048
#define NN_MAX_SQUEEZED 512

typedef enum {
  NN_ABSENT,
  NN_FLOATS,
  NN_HALVES,
} NnStorage;

/* A number below 2^31 divided by the value is
 * (mul_hi (number, multiplier) + number) >> shift. */
typedef struct {
  int value, multiplier, shift;
} NnDivisor;

typedef struct {
  int storage;
  int offset, image_stride, row_stride, pixel_stride;
} NnPixels;

/* The function of scale * sum + bias. Its arrays are floats in the weights. */
typedef struct {
  int biases, slopes;
  int function;
  float scale, a, b;
  float low, high; /* the range to which the output is clipped */
} NnActivation;

/* An output is the activation, plus the residual, clipped. */
typedef struct {
  NnActivation activation;
  NnPixels out, residual;
  int is_aligned; /* whether both hold whole, aligned vectors */
} NnEpilogue;

typedef struct {
  NnPixels in;
  NnAxis x, y;
  NnDivisor width, height; /* of the output */
  int n_pixels;
  NnDivisor depth, taps_across;
  int n_terms, n_rounds;
  int n_groups, n_filters; /* the filters are those of one group */
  NnDivisor group_columns; /* the tiles across one group's filters */

  /* A work-group has 1 << part_shift teams that share each tile's terms, and
   * 1 << across_shift tiles side by side. Its other teams take more pixels. */
  int part_shift, across_shift;
  NnDivisor groups_across;

  int filters; /* in pieces, as [block][round][4][seat] */
  NnEpilogue epilogue;
  NnPixels gates; /* factors for each image and input channel */
  int depthwise_filters; /* floats, as [y][x][channel] */
  NnActivation depthwise;
} NnTiles;

/* A depthwise convolution or a maximum. An item computes a run of pixels in one
 * row, and a work-group some vectors of channels for some runs of one image. */
typedef struct {
  NnPixels in;
  NnAxis x, y;
  int n_channels;
  NnDivisor height; /* of the output */
  NnDivisor across; /* the vectors of a work-group */
  int down; /* its runs */
  NnDivisor n_slices, n_shares; /* the work-groups across and down an image */
  int filters; /* floats, as [y][x][channel] */
  NnEpilogue epilogue;
  int totals; /* floats in the heap, as [image][share][channel] */
} NnChannels;

/* The sums of the columns of a matrix, with a factor for each row. */
typedef struct {
  int offset, n_rows, stride, n_columns;
  NnDivisor across; /* the vectors that a work-group sums at a time */
  int down; /* the items that share each of them */
  NnActivation activation;
} NnColumns;

/* The mean of each channel, and in an excitation two products after it. A
 * work-group computes one slice of one image's outputs. */
typedef struct {
  int in_image_stride;
  NnColumns mean, squeeze, expand;
  NnDivisor n_slices;
  int slice_length;
  NnPixels out;
} NnMeans;

#endif
