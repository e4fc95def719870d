/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the TIDL kernels share. Both compile this file, so its
 * structures hold only types whose layout is the same on both sides.
 *
 * A layer's kernel takes the run's heap, the model's constants and a TidlArgs.
 * An "offset" counts bytes from the start of one of those two buffers. */
#ifndef TIDL_ABI_H
#define TIDL_ABI_H

#ifdef __OPENCL_VERSION__
typedef long TidlInt64;
#else
#include <stdint.h>
typedef int64_t TidlInt64;
#endif

#define TIDL_MAX_LAYERS 256
#define TIDL_MAX_OPERANDS 16
#define TIDL_BOX_COORDINATES 4
#define TIDL_COPY_RUN 16
#define TIDL_MAP_CLASSES 256
/* A global average weighs each value by this over the area, rounded down. */
#define TIDL_AVERAGE_UNIT 4096
/* NVIDIA's first compute capability with the instructions that are used. */
#define TIDL_MATRIX_CAPABILITY 80
/* The scale of a value that stands for itself. */
#define TIDL_UNIT_Q 256
/* The bytes on each side of a tensor that a kernel may read. */
#define TIDL_MARGIN 128

/* The outputs that the sparse convolution holds in registers. */
#define TIDL_TILE_WIDTH 16
#define TIDL_TILE_HEIGHT 4

/* A tile of the convolution of bytes. */
#define TIDL_VECTOR_BYTES 32
#define TIDL_MAX_VECTORS 4

/* The outputs in a work unit of runs.cl, and the window of its deconvolution.
 */
#define TIDL_RUN 16
#define TIDL_DOUBLING_WINDOW 4

#define TIDL_MATRIX_KERNEL "tidl_convolve_matrix"
/* The shape of the matrix convolution, which its instruction dictates. */
#define TIDL_WARP_SIZE 32
#define TIDL_WARP_FILTERS 16
#define TIDL_WARP_WIDTH 8
#define TIDL_WORD_CHANNELS 4
#define TIDL_BEAT_WORDS 8
#define TIDL_MAX_WARP_HEIGHT 8
#define TIDL_MATRIX_GROUP_SIZE 256
/* A group's local memory, in words, unless the device has less. */
#define TIDL_PATCH_WORDS 7168
/* The blocks, and the beats, whose loads an item has in flight together. */
#define TIDL_STAGING_BURST 4
#define TIDL_BEAT_BURST 4

/* How a layer's scale follows from those of its inputs. From TIDL_RULE_WEIGHTED
 * on, the layer has an accumulator, which it requantizes. */
enum {
  TIDL_RULE_FIXED,
  TIDL_RULE_KEEP,
  TIDL_RULE_WEIGHTED,
  TIDL_RULE_AVERAGE,
  TIDL_RULE_CONCAT,
  TIDL_RULE_SUM,
  TIDL_RULE_MAXIMUM,
  TIDL_RULE_PRODUCT,
};

enum {
  TIDL_ACTIVATION_NONE,
  TIDL_ACTIVATION_RELU,
  TIDL_ACTIVATION_RELU6,
  TIDL_ACTIVATION_PRELU,
};

enum {
  TIDL_POOL_NONE,
  TIDL_POOL_MAX,
  TIDL_POOL_AVERAGE,
};

typedef struct {
  int offset, is_signed, channels, height, width;
} TidlView;

/* Tap k of output i reads position origin + i * stride + k * dilation. */
typedef struct {
  int kernel_size, stride, dilation, origin;
  int length; /* of the output, before fused pooling */
} TidlAxis;

typedef struct {
  TidlView view;
  int layer; /* the one that wrote it, and holds its scale */
  int factor; /* brings it to the scale of the other operands */
} TidlOperand;

/* Turns an accumulator into an output value. Constant during a frame. */
typedef struct {
  TidlInt64 bias_factor;
  int clip_min, clip_max; /* the activation */
  int factor; /* 16.16 fixed point */
  int reach; /* any larger accumulator saturates */
  int out_min, out_max;
} TidlScale;

/* One for each layer, in an array. */
typedef struct {
  TidlScale scale;
  /* The accumulator's scale in the first frame, and in the latest. */
  TidlInt64 first_q, accumulator_q;
  int q; /* of the outputs */
  int range_min, range_max; /* in use for this frame */
  int seen_min, seen_max; /* gathered during this frame */

  /* Set by the host. */
  int rule, activation, weight_q, bias_q, calibrated_min, calibrated_max;
  int n_operands;
  TidlOperand operands[TIDL_MAX_OPERANDS];
} TidlState;

/* Two weights, and where their inputs lie in the patch. */
typedef struct {
  int positions[2];
  short weights[2];
} TidlTapPair;

/* In the convolution of bytes, a filter is a list of series, each followed by
 * its pairs. Their positions count from its base. */
typedef struct {
  int base;
  unsigned short n_pairs, start;
} TidlSeries;

typedef struct {
  unsigned short positions[2];
  unsigned int weights; /* the two bytes, twice */
} TidlBytePair;

typedef union {
  TidlSeries series;
  TidlBytePair pair;
} TidlByteEntry;

typedef struct {
  /* On a CPU, bytes from patch to patch. Matrix: words from plane to plane. */
  int pitch;
  int tiles_across, corrections;
  int tile_width, tile_height; /* for the convolution of bytes */
  /* The rest is for the matrix convolution. A bank is a warp's filters. */
  int warp_height; /* even, for pooling */
  int warps_across, warps_down, filter_warps, n_shares;
  int n_banks;
  int n_passes, n_beats; /* the beats are those of one share of one pass */
  int lead; /* the columns before a patch that align it */
} TidlTiling;

typedef struct {
  float image_width, image_height, step_x, step_y, offset;
  float variances[TIDL_BOX_COORDINATES];
  /* Its channels are the priors, and its offset is that of their sizes. */
  TidlView grid;
  int first_box, n_boxes;
} TidlHead;

/* The pixels of the video that one input pixel covers along an axis. */
typedef struct {
  int first, last;
  float first_weight, middle_weight, last_weight;
} TidlSpan;

/* The settings of one launch. A kernel reads those that apply to it. */
typedef struct {
  int count; /* of work units, which the kernel defines */
  int states, layer;
  TidlView in, out;
  /* A second input; or the patch of the first that a tile reads. */
  TidlView side;
  TidlAxis x, y;
  TidlTiling tiling;
  int groups, pooling;
  /* Offsets of constant arrays; 0 for none. */
  int weights, biases, slopes, taps, heads;
  int heap_stride; /* from frame to frame of a batch */
} TidlArgs;

/* The groups of a joint kernel. Each count has its own cache line. */
typedef struct {
  int n_started, gap[31], n_finished;
} TidlCounters;

/* The settings of tidl_update_scales. */
typedef struct {
  int states, n_layers;
  int restart; /* go back to the calibrated ranges */
  int weight, margin; /* percent */
  int heap_stride;
} TidlUpdate;

#endif
