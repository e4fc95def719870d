/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the kernels of real-valued layers share. The host defines LANES: a CPU's
 * work-item computes vectors of NN_BLOCK values, and a GPU's single values. */
#include "kernels/nn/abi.h"

#pragma OPENCL FP_CONTRACT ON

typedef VECTOR (float, LANES) Vector;

#define BUFFERS __global float *heap, __global const float *weights
#define DIVIDE_UP(number, divisor) (((number) + (divisor) -1) / (divisor))

/* Unrolls a loop whose @count is an argument that is constant in each caller.
 * Clang would else unroll it before inlining, and keep a loop for the rest. */
#define UNROLLED_FOR(i, count, most) \
  UNROLL \
  for (int i = 0; i < (most); i++) \
    if (i < (count))

#if LANES == 1

#define LOAD(address) (*(address))

INLINE Vector
load (__global const float *from, int stride, int count)
{
  return *from;
}

INLINE void
store (Vector value, __global float *to, int stride, int count)
{
  *to = value;
}

/* Defines a kernel that calls @work for each of the work units. */
#define DEFINE_KERNEL(name, Arguments, n_units, work) \
  __kernel void name (BUFFERS, const Arguments arguments) \
  { \
    for (int unit = get_global_id (0); unit < arguments.n_units; \
         unit += get_global_size (0)) \
      work (heap, weights, &arguments, unit); \
  }

#else

#if CLANG_VECTORS
typedef float16 LooseVector __attribute__ ((aligned (4)));
typedef float8 LooseHalf __attribute__ ((aligned (4)));
#define LOAD(address) (*(__global const LooseVector *) (address))
#define STORE(value, address) (*(__global LooseVector *) (address) = (value))
#define STORE_HALF(value, address) (*(__global LooseHalf *) (address) = (value))
#else
#define LOAD(address) vload16 (0, address)
#define STORE(value, address) vstore16 (value, 0, address)
#define STORE_HALF(value, address) vstore8 (value, 0, address)
#endif

typedef union {
  Vector vector;
  float lanes[LANES];
} Lanes;

/* The lanes from @count on hold anything. Each tensor has a margin, so a whole
 * vector may be read at any of its values. */
INLINE Vector
load (__global const float *from, int stride, int count)
{
  if (stride == 1)
    return LOAD (from);
  if (stride == 0)
    return (Vector) (*from);

  const int last = min (count, LANES) - 1;
#define AT(lane) from[min (lane, last) * stride]
  return (Vector) (AT (0), AT (1), AT (2), AT (3), AT (4), AT (5), AT (6),
      AT (7), AT (8), AT (9), AT (10), AT (11), AT (12), AT (13), AT (14),
      AT (15));
#undef AT
}

INLINE void
store (Vector value, __global float *to, int stride, int count)
{
  if (stride == 1 && count >= LANES) {
    STORE (value, to);
    return;
  }

  const Lanes parts = { value };
  int lane = 0;

  if (stride == 1 && count >= LANES / 2) {
    STORE_HALF (value.lo, to);
    lane = LANES / 2;
  }
  NO_UNROLL
  for (; lane < min (count, LANES); lane++)
    to[lane * stride] = parts.lanes[lane];
}

#define FIRST_UNIT(n_units, item) \
  ((int) ((long) (n_units) * (long) (item) / (long) get_global_size (0)))

/* Each work-item takes a series of units, so that neighbours share a cache. */
#define DEFINE_KERNEL(name, Arguments, n_units, work) \
  OUT_OF_LINE void name##_units ( \
      BUFFERS, const Arguments *given, int first, int end) \
  { \
    const Arguments arguments = *given; \
    for (int unit = first; unit < end; unit++) \
      work (heap, weights, &arguments, unit); \
  } \
  __kernel void name (BUFFERS, const Arguments arguments) \
  { \
    name##_units (heap, weights, &arguments, \
        FIRST_UNIT (arguments.n_units, get_global_id (0)), \
        FIRST_UNIT (arguments.n_units, get_global_id (0) + 1)); \
  }

#endif

/* The part of a walk that one work unit covers. */
typedef struct {
  int starts[NN_MAX_OPERANDS];
  int n_columns, n_rows;
} Patch;

INLINE Patch
find_patch (const NnWalk *walk, uint unit)
{
  Patch patch = { .n_columns = 1, .n_rows = 1 };

  UNROLL
  for (int i = 0; i < NN_MAX_OPERANDS; i++)
    patch.starts[i] = walk->operands[i].offset;
  UNROLL
  for (int axis = 0; axis < NN_MAX_RANK; axis++) {
    if (axis < walk->rank) {
      const int length = LANES == 1 || axis > 1 ? 1
          : axis == 0                           ? walk->n_columns
                                                : walk->n_rows;
      const uint count = DIVIDE_UP (walk->dims[axis], length);
      const int position = unit % count * length;

      unit /= count;
      if (LANES > 1 && axis == 0)
        patch.n_columns = min (length, walk->dims[0] - position);
      if (LANES > 1 && axis == 1)
        patch.n_rows = min (length, walk->dims[1] - position);
      UNROLL
      for (int i = 0; i < NN_MAX_OPERANDS; i++)
        patch.starts[i] += position * walk->operands[i].strides[axis];
    }
  }
  return patch;
}

/* These expect variables named walk and patch. */
#define FOR_EACH(row, column) \
  for (int row = 0; row < patch.n_rows; row++) \
    for (int column = 0; column < patch.n_columns; column += LANES)
#define STRIDE(operand) (walk->operands[operand].strides[0])
#define PLACE(operand, row, column) \
  (patch.starts[operand] + (row) *walk->operands[operand].strides[1] + \
      (column) *STRIDE (operand))
#define SOURCE(operand, row, column) \
  ((walk->operands[operand].is_constant ? weights : heap) + \
      PLACE (operand, row, column))
