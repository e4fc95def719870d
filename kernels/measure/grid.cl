/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Precedes the measuring kernels that touch samples. The prefix frame_ has
 * vectors of LANES samples, and one_ has single samples. */
#include "kernels/measure/abi.h"

#define LANES frame_LANES
#define IN_GRID(name) __global const uchar *name, Grid name##_grid
#define OUT_GRID(name) __global uchar *name, Grid name##_grid
#define GRID_ROW(name, z, y) \
  (name + find_channel (name##_grid, z) + (y) *name##_grid.stride)

typedef VECTOR (float, LANES) Floats;
typedef VECTOR (int, LANES) Ints;

#define TO_FLOATS(x) CONVERT (float, LANES, x)
#define TO_INTS(x) CONVERT (int, LANES, x)
#if LANES == 4
#define LANE_NUMBERS ((int4) (0, 1, 2, 3))
#elif LANES == 8
#define LANE_NUMBERS ((int8) (0, 1, 2, 3, 4, 5, 6, 7))
#else
#define LANE_NUMBERS \
  ((int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#endif

typedef union {
  Ints vector;
  int lanes[LANES];
} IntLanes;

INLINE int
find_channel (Grid grid, int z)
{
  return grid.offset + z % grid.inner * grid.inner_bytes +
      z / grid.inner * grid.outer_bytes;
}

/* A GPU keeps a vector in registers only if its lanes are constants. */
#if GPU_SCHEDULE
#define FOR_LANES(i, count) \
  UNROLL \
  for (int i = 0; i < LANES; i++) \
    if (i < (count))
#else
#define FOR_LANES(i, count) for (int i = 0; i < (count); i++)
#endif

/* Loads the samples of a row from @x on. Lanes past its end are zero. */
INLINE frame_vector
load_lanes (__global const uchar *row, Grid grid, int x)
{
  __global const uchar *from = row + x * grid.pitch;
  int count = min (grid.width - x, LANES);

  if (count == LANES && grid.pitch == frame_SIZE) {
    return GPU_SCHEDULE && IS_ALIGNED (from, LANES * frame_SIZE)
        ? frame_load_aligned (from)
        : frame_load (from);
  }

  frame_lanes some = { (frame_vector) 0 };
  FOR_LANES (i, count) {
    some.lanes[i] = one_load (from + i * grid.pitch);
  }
  return some.vector;
}

INLINE void
store_lanes (__global uchar *row, Grid grid, int x, frame_vector samples)
{
  __global uchar *to = row + x * grid.pitch;
  int count = min (grid.width - x, LANES);

  if (count == LANES && grid.pitch == frame_SIZE) {
    if (GPU_SCHEDULE && IS_ALIGNED (to, LANES * frame_SIZE))
      frame_store_aligned (to, samples);
    else
      frame_store (to, samples);
    return;
  }

  frame_lanes some = { samples };
  FOR_LANES (i, count) {
    one_store (to + i * grid.pitch, some.lanes[i]);
  }
}

/* The kernels take quantized samples as the integers that they are. */
#define TO_VALUES(samples) frame_to_real (samples, (float2) 0)
#define FROM_VALUES(values) frame_from_real (values, (float2) 0)
#define TO_VALUE(sample) one_to_real (sample, (float2) 0)
#define FROM_VALUE(value) one_from_real (value, (float2) 0)

/* Limits a number or a vector. NaN becomes @low. */
#define LIMIT(x, low, high) \
  ((x) > (low) ? ((x) < (high) ? (x) : (high)) : (low))

/* The part of a grid that one work-item maps: whole rows on a CPU, and a few
 * vectors below each other on a GPU. Neighbouring groups take the channels of
 * the same pixels, which are then in the cache. */
typedef struct {
  int z;
  int left;
  int right;
  int top;
  int bottom;
} Block;

INLINE Block
find_block (Grid grid)
{
  uint rest = (uint) get_group_id (0) / grid.count;
  Block block = { (uint) get_group_id (0) % grid.count, 0, grid.width };
  int rows = GPU_SCHEDULE ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS;

#if GPU_SCHEDULE
  uint across = get_local_size (0) * LANES;
  uint columns = (grid.width + across - 1) / across;

  block.left = rest % columns * across + get_local_id (0) * LANES;
  block.right = min (block.left + LANES, grid.width);
  rest /= columns;
#endif
  block.top = rest * rows;
  block.bottom = min (block.top + rows, grid.height);
  return block;
}

#define FOR_EACH_VECTOR(block, x, y) \
  for (int y = block.top; y < block.bottom; y++) \
    for (int x = block.left; x < block.right; x += LANES)

/* A CPU's group is one work-item, which may use these outside of a kernel.
 * PoCL 3.1 crashes on a kernel's local variable in such a function. */
#if GPU_SCHEDULE
#define SHARED __local
#define ITEM ((int) get_local_id (0))
#define GROUP_SIZE ((int) get_local_size (0))
#define GROUP_BARRIER() barrier (CLK_LOCAL_MEM_FENCE)
#else
#define SHARED __private
#define ITEM 0
#define GROUP_SIZE 1
#define GROUP_BARRIER()
#endif

/* A loop that the work-items of a group share. */
#define FOR_GROUP(i, count) for (int i = ITEM; i < (count); i += GROUP_SIZE)

/* Returns where part @index starts, when @length is cut into @n_parts. */
INLINE int
find_edge (uint length, uint n_parts, uint index)
{
  return length / n_parts * index + length % n_parts * index / n_parts;
}
