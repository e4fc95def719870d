/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the host and the kernels of real-valued layers share. Both compile this
 * file, so its structures hold only ints and floats.
 *
 * Every value on the device is a float, whatever its tensor's type. Offsets and
 * strides here count floats. */
#ifndef NN_ABI_H
#define NN_ABI_H

#define NN_MAX_RANK 8
#define NN_MAX_OPERANDS 4

/* The lanes of a CPU's vector, and the filters in a block of packed weights. */
#define NN_BLOCK 16
/* The pixels whose sums a CPU keeps in registers. */
#define NN_TILE_PIXELS 6
/* The blocks that the widest CPU keeps in registers for each of them. */
#define NN_MAX_TILE_BLOCKS 4
/* The most pixels in a work unit of those tiles. */
#define NN_MAX_BAND_PIXELS (16 * NN_TILE_PIXELS)
/* The most taps in a window of a CPU's strips. */
#define NN_MAX_STRIP_TAPS 256
#define NN_WHOLE_BLOCKS(count) (((count) + NN_BLOCK - 1) & -NN_BLOCK)
/* The rows of a matrix product that one work unit computes. */
#define NN_PRODUCT_ROWS 4

#define NN_GROUP_SIZE 64

/* The functions of x, y and z, with the constants a and b. */
typedef enum {
  /* A convolution can apply these to its sums. */
  NN_COPY,
  NN_CLIP, /* to the range from a to b */
  NN_LEAKY_RELU, /* with the slope a */
  NN_PRELU, /* with the slope y */
  NN_SIGMOID,
  NN_SILU,
  NN_HARD_SIGMOID, /* a x + b, clipped to the range from 0 to 1 */
  NN_HARD_SWISH,
  NN_SNAP, /* to the nearest multiple of y, from a y to b y */

  NN_FIRST_UNFUSED,
  NN_ABS = NN_FIRST_UNFUSED,
  NN_NEGATE,
  NN_ADD,
  NN_SUBTRACT,
  NN_MULTIPLY,
  NN_DIVIDE,
  NN_MAXIMUM,
  NN_MINIMUM,
  NN_EQUAL,
  NN_LESS,
  NN_LESS_EQUAL,
  NN_WHERE, /* y where x is not zero, and z elsewhere */
  NN_MULTIPLY_ADD,
  NN_QUANTIZE, /* x / y rounded, plus z, clipped to the range from a to b */
  NN_DEQUANTIZE, /* (x - z) y */
  NN_SQRT,
  NN_EXP,
  NN_GELU,
  /* x / a and y / a as the low and high 16-bit integers in a float's bits */
  NN_PAIR,

  /* These take long to compile, so they have a kernel of their own. */
  NN_FIRST_RARE,
  NN_FLOOR = NN_FIRST_RARE,
  NN_CEIL,
  NN_ROUND,
  NN_TO_INTEGER, /* wrapping into the b values from a, unless b is 0 */
  NN_TO_HALF,
  NN_LOG,
  NN_POW,
  NN_TANH,
  NN_ERF,
  NN_GELU_TANH,
  NN_ELU, /* a (exp (x) - 1) below zero */
  NN_SOFTPLUS,
  NN_SIN,
  NN_COS,
} NnFunction;

typedef enum {
  NN_REDUCE_SUM,
  NN_REDUCE_MEAN,
  NN_REDUCE_PRODUCT,
  NN_REDUCE_MAXIMUM,
  NN_REDUCE_MINIMUM,
  NN_REDUCE_FIRST_GREATEST, /* this and the next give a position */
  NN_REDUCE_LAST_GREATEST,
} NnReduction;

/* The types of values outside the heap. */
typedef enum {
  NN_FLOAT32,
  NN_FLOAT16,
  NN_UINT8,
  NN_INT8,
  NN_UINT16,
  NN_INT16,
  NN_INT32,
  NN_INT64,
} NnType;

typedef struct {
  int is_constant; /* and so in the weights, not in the heap */
  int offset;
  int strides[NN_MAX_RANK];
} NnOperand;

/* A walk visits each value of an output, which is operand 0, with the matching
 * values of the other operands. Vectors lie along axis 0. A work unit takes
 * n_columns positions of axis 0, n_rows of axis 1, and one of each other. */
typedef struct {
  int n_units, rank, n_columns, n_rows;
  int dims[NN_MAX_RANK];
  NnOperand operands[NN_MAX_OPERANDS];
} NnWalk;

typedef struct {
  NnWalk walk;
  int function;
  float a, b;
} NnMap;

/* Operand 1 holds the values, operand 2 the positions along the gathered axis,
 * and operand 3 their weights if there are several taps. */
typedef struct {
  NnWalk walk;
  int size, stride; /* of the gathered axis */
  int n_taps, is_weighted;
  float fill; /* for a position outside the axis */
} NnGather;

/* The reduced axes, with the innermost first. */
typedef struct {
  NnWalk walk;
  int reduction, count, rank;
  int dims[NN_MAX_RANK], strides[NN_MAX_RANK];
  int n_parts; /* a GPU's items that share one output */
} NnReduce;

/* The walk covers the output's columns and the first of each NN_PRODUCT_ROWS
 * rows. Its operand 3 is no tensor: it counts those rows. */
typedef struct {
  NnWalk walk;
  int n_rows, depth;
  int out_row_stride, left_row_stride, left_depth_stride, right_depth_stride;
} NnProduct;

typedef struct {
  NnWalk walk;
  int from_type, to_type;
  int from_offset, to_offset; /* in bytes, added to the operands' own */
} NnTransfer;

/* One transfer of several memories. Each has its own offsets, in bytes. */
#define NN_MAX_MEMORIES 16
typedef struct {
  int is_inward;
  int in_heap[NN_MAX_MEMORIES], outside[NN_MAX_MEMORIES];
} NnPlaces;

/* Pixels whose channels are neighbours in the heap. */
typedef struct {
  int offset, image_stride, row_stride, pixel_stride;
} NnImage;

/* Tap k of output i reads position origin + i * stride + k * dilation. */
typedef struct {
  int in_size, out_size;
  int n_taps, stride, dilation, origin;
  /* An average counts the taps from this position, and before that one. */
  int counted_start, counted_end;
} NnAxis;

/* A convolution or a pooling. Its output is the function of the sum, plus the
 * residual, clipped to the range from low to high. */
typedef struct {
  int n_units, n_images;
  NnImage in, out, residual;
  NnAxis x, y;
  int n_groups;
  int depth, n_filters; /* the inputs and outputs of one group */

  /* These are in the weights. Each group's filters fill whole blocks. */
  int filters; /* [block][y][x][depth][NN_BLOCK] */
  int biases, slopes; /* [block][NN_BLOCK] */

  int function, has_residual;
  float a, b, low, high;

  /* A CPU's work unit has some blocks, for some pixels or rows. Successive
   * units either keep the filters or keep the pixels. */
  int unit_blocks, unit_pixels, unit_rows, keeps_filters;
  /* A CPU reads this pixel in the heap for any outside the input. It is 0 if no
   * tap lies outside. */
  int padding;
  /* Unless this is 0, a CPU's inputs and filters are pairs of integers. It then
   * points to a factor for each sum in the weights, laid out as the biases. */
  int factors;
  int scratch; /* in the heap, for a method that asked for it */
} NnWindow;

/* Winograd's method evaluates at 0, at NEAR and FAR with both signs, and at
 * infinity. These points lose fewer digits than the usual 1 and 2. */
#define NN_WINOGRAD_NEAR 0.707106781f
#define NN_WINOGRAD_FAR 1.41421356f
#define NN_WINOGRAD_SIDE 6
#define NN_WINOGRAD_OUTPUTS 4 /* along each side of a patch */
#define NN_WINOGRAD_MAX_PATCHES (5 * NN_TILE_PIXELS) /* in a work unit */
/* The extra block keeps the patches of a tile in different sets of the cache.
 */
#define NN_WINOGRAD_PATCH_SIZE(depth) \
  (NN_WINOGRAD_SIDE * NN_WINOGRAD_SIDE * NN_WHOLE_BLOCKS (depth) + NN_BLOCK)

/* The window's filters are transformed, and so have 6x6 taps. */
typedef struct {
  NnWindow window;
  int n_patches;
  int item_size; /* of each work-item's scratch space */
} NnWinograd;

/* The kernels that a CPU can run as tasks, with the member that holds their
 * arguments. nn_winograd is one too, and also takes the number of its item. */
#define NN_FOR_EACH_TASK(apply) \
  apply (nn_convolve, window) apply (nn_depthwise_strips, window) \
      apply (nn_max_strips, window) apply (nn_average_strips, window) \
          apply (nn_map, map) apply (nn_copy, walk) apply (nn_gather, gather) \
              apply (nn_reduce, reduce) apply (nn_multiply, product)

#define NN_NAME_TASK(name, member) NN_TASK_##name,
enum {
  NN_FOR_EACH_TASK (NN_NAME_TASK) NN_TASK_nn_winograd
};

/* A task lies in the heap. Its units are taken in chunks of about equal size.
 */
typedef struct {
  int kernel_index, n_units, n_chunks;
  int next; /* the place of the launch's next task, or 0 */
  union {
    NnWindow window;
    NnWinograd winograd;
    NnMap map;
    NnWalk walk;
    NnGather gather;
    NnReduce reduce;
    NnProduct product;
  } arguments;
} NnTask;

#define NN_MAX_TASKS 128 /* in one launch */
#define NN_COUNTERS_SIZE(n_shares) ((2 + (n_shares)) * NN_MAX_TASKS)

typedef struct {
  int first; /* the place of the first task */
  int n_shares; /* into which each task's chunks are divided */
  int counters; /* in the heap; they are zeros between launches */
} NnTasks;

#endif
