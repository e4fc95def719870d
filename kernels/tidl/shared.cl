/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shared by the layers. All of their arithmetic is in integers, up to softmax
 * and box decoding, so every device gives the same bytes. */

#define FACTOR_BITS 16
#define BIAS_BITS 8
#define SLOPE_BITS 8

#define ROUND_SHIFT(value, bits) (((value) + (1 << ((bits) -1))) >> (bits))
#define AT(type, offset) ((__global type *) (heap + (offset)))
#define CONSTANT(type, offset) ((__global const type *) (constants + (offset)))
#define BUFFERS __global uchar *heap, __global const uchar *constants
/* A batch has a heap for each frame. Every kernel starts by finding its own. */
#define FIND_HEAP(stride) heap += (int) get_group_id (1) * (stride)
#define STATE(args) (AT (TidlState, (args).states) + (args).layer)

/* A group's number among those that work on a layer, and how many they are. */
#define OWN_GROUP ((int2) ((int) get_group_id (0), (int) get_num_groups (0)))

/* Each group takes a run of the launch's work units, and its items take turns
 * in it. So one item on a CPU walks through memory, and many on a GPU coalesce.
 */
#define FOR_EACH_UNIT_OF(group, unit, args) \
  for (int unit = get_run_start ((args).count, group, 0) + get_local_id (0), \
           end = get_run_start ((args).count, group, 1); \
       unit < end; unit += get_local_size (0))
#define FOR_EACH_UNIT(unit, args) FOR_EACH_UNIT_OF (OWN_GROUP, unit, args)

INLINE int
get_run_start (int count, int2 group, int groups_ahead)
{
  int run = (count + group.y - 1) / group.y;

  return min ((group.x + groups_ahead) * run, count);
}

INLINE long
divide_rounding (long dividend, long divisor)
{
  return (dividend + divisor / 2) / divisor;
}

INLINE int
load (__global const uchar *heap, TidlView view, int index)
{
  uchar bits = heap[view.offset + index];

  return view.is_signed ? (int) as_char (bits) : (int) bits;
}

/* Splits an index into x, y and channel. */
INLINE int3
locate (TidlView view, int index)
{
  int row = index / view.width;

  return (int3) (index % view.width, row % view.height, row / view.height);
}

INLINE int
get_operand_q (__global uchar *heap, TidlArgs args, int operand)
{
  return AT (TidlState, args.states)[STATE (args)->operands[operand].layer].q;
}

INLINE int
scale_bias (TidlScale scale, int stored)
{
  return convert_int_sat (ROUND_SHIFT (stored * scale.bias_factor, BIAS_BITS));
}

INLINE int
get_bias (BUFFERS, TidlArgs args, TidlScale scale, int channel)
{
  return scale_bias (scale, CONSTANT (int, args.biases)[channel]);
}

/* Oclgrind misreads scalar bounds on a vector of integers. */
#define LIMIT(type, value, low, high) clamp (value, (type) (low), (type) (high))

/* For scalars and vectors. Limiting to the reach keeps the product in 32 bits
 * and changes no result. */
#define REQUANTIZE(type, accumulator, scale) \
  LIMIT (type, \
      ROUND_SHIFT (LIMIT (type, accumulator, -(scale).reach, (scale).reach) * \
              (scale).factor, \
          FACTOR_BITS), \
      (scale).out_min, (scale).out_max)

/* The least and the greatest accumulator so far. */
#define NOTHING_SEEN ((int2) (INT_MAX, INT_MIN))

INLINE int
finish (long sum, TidlScale scale, int2 *seen)
{
  int accumulator =
      clamp (convert_int_sat (sum), scale.clip_min, scale.clip_max);

  *seen = (int2) (min (seen->x, accumulator), max (seen->y, accumulator));
  return REQUANTIZE (int, accumulator, scale);
}

/* Every item of the group must call this. Only one of them touches the layer's
 * state, for which all groups compete. */
INLINE void
report_extremes (__global TidlState *state, int2 seen, __local int *extremes)
{
  if (get_local_id (0) == 0) {
    extremes[0] = INT_MAX;
    extremes[1] = INT_MIN;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
#if NVIDIA_CAPABILITY >= TIDL_MATRIX_CAPABILITY
  /* Whole warps agree on their extremes first. */
  if (get_local_size (0) % TIDL_WARP_SIZE == 0) {
    int least, greatest;

    __asm__ volatile("redux.sync.min.s32 %0, %1, 0xffffffff;"
                     : "=r"(least)
                     : "r"(seen.x));
    __asm__ volatile("redux.sync.max.s32 %0, %1, 0xffffffff;"
                     : "=r"(greatest)
                     : "r"(seen.y));
    seen = get_local_id (0) % TIDL_WARP_SIZE == 0 ? (int2) (least, greatest)
                                                  : NOTHING_SEEN;
  }
#endif
  if (seen.x <= seen.y) {
    atomic_min (&extremes[0], seen.x);
    atomic_max (&extremes[1], seen.y);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  if (get_local_id (0) == 0) {
    atomic_min (&state->seen_min, extremes[0]);
    atomic_max (&state->seen_max, extremes[1]);
  }
}
