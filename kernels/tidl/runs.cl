/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The common forms of the light layers, for any device. A work unit is a run of
 * TIDL_RUN outputs, so the host chooses these only for sizes that are whole
 * runs. */

INLINE void
store_run (__global uchar *heap, TidlView view, int index, int16 values)
{
  store_bytes (heap + view.offset + index, CAST (uchar16, values & UCHAR_MAX));
}

/* Batch-norm. */
__kernel void
tidl_scale_runs (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int runs_in_plane = args.count / args.out.channels;
  Extremes seen = NO_EXTREMES;
  Bias bias = { 0, 0, 0 };
  int weight = 0, plane_end = 0;

  FOR_EACH_UNIT (unit, args)
  {
    if (unit >= plane_end) {
      int channel = unit / runs_in_plane;

      bias = prepare_bias (heap, constants, args, scale, channel);
      weight = CONSTANT (int, args.weights)[channel];
      plane_end = (channel + 1) * runs_in_plane;
    }

    int16 sums =
        weight * CAST (int16, load_run (heap, args.in, unit * TIDL_RUN));

    store_run (heap, args.out, unit * TIDL_RUN,
        (int16) (finish_lanes (sums.lo, bias, scale, &seen),
            finish_lanes (sums.hi, bias, scale, &seen)));
  }
  report_extremes (STATE (args), fold_extremes (seen), extremes);
}

/* Half a run of a row, and the same moved by one column each way. */
typedef struct {
  int8 left, middle, right;
} Neighbors;

INLINE Neighbors
load_neighbors (__global uchar *heap, TidlView in, int3 at)
{
  const int length = TIDL_RUN / 2;
  Neighbors row = { (int8) 0, (int8) 0, (int8) 0 };

  if (at.y >= 0 && at.y < in.height) {
    int index = (at.z * in.height + at.y) * in.width + at.x;

    row.middle = EXTEND (
        int8, CAST (int8, UNALIGNED (uchar8, heap + in.offset + index)), in);
    row.left = row.middle.s00123456;
    row.left.s0 = at.x > 0 ? load (heap, in, index - 1) : 0;
    row.right = row.middle.s12345677;
    row.right.s7 =
        at.x + length < in.width ? load (heap, in, index + length) : 0;
  }
  return row;
}

/* The deconvolution that doubles each channel's size: 4x4, with a stride of 2
 * and a padding of 1. Each output has two rows and two columns of inputs. A
 * work unit is a run in each of two rows. */
__kernel void
tidl_double_runs (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  Extremes seen = NO_EXTREMES;

  FOR_EACH_UNIT (unit, args)
  {
    int3 at = locate (args.in, unit * (TIDL_RUN / 2));
    __global const int4 *filter =
        CONSTANT (int4, args.weights) + at.z * TIDL_DOUBLING_WINDOW;
    Bias bias = prepare_bias (heap, constants, args, scale, at.z);
    Neighbors upper = load_neighbors (heap, args.in, at - (int3) (0, 1, 0));

    UNROLL
    for (int row = 0; row < 2; row++) {
      Neighbors lower = load_neighbors (heap, args.in, at + (int3) (0, row, 0));
      int4 above = filter[3 - row], below = filter[1 - row];
      int8 even = upper.left * above.s3 + upper.middle * above.s1 +
          lower.left * below.s3 + lower.middle * below.s1;
      int8 odd = upper.middle * above.s2 + upper.right * above.s0 +
          lower.middle * below.s2 + lower.right * below.s0;
      int8 pairs = (finish_lanes (even, bias, scale, &seen) & UCHAR_MAX) |
          (finish_lanes (odd, bias, scale, &seen) & UCHAR_MAX) << CHAR_BIT;

      store_bytes (heap + args.out.offset +
              (at.z * args.out.height + 2 * at.y + row) * args.out.width +
              2 * at.x,
          as_uchar16 (CAST (ushort8, pairs)));
      upper = lower;
    }
  }
  report_extremes (STATE (args), fold_extremes (seen), extremes);
}

/* Max pooling that halves both sides exactly. */
__kernel void
tidl_halve_runs (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  FOR_EACH_UNIT (unit, args)
  {
    int index = unit * TIDL_RUN;
    int corner = 4 * index - 2 * (index % args.out.width);
    short16 left = max (load_run (heap, args.in, corner),
        load_run (heap, args.in, corner + args.in.width));
    short16 right = max (load_run (heap, args.in, corner + TIDL_RUN),
        load_run (heap, args.in, corner + TIDL_RUN + args.in.width));

    store_run (heap, args.out, index,
        CAST (int16,
            max ((short16) (left.even, right.even),
                (short16) (left.odd, right.odd))));
  }
}

/* The sum of two tensors. The factors are known only here, and may be so large
 * that it needs 64 bits. */
__kernel void
tidl_add_runs (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  __global TidlState *state = STATE (args);
  const TidlScale scale = state->scale;
  const TidlOperand a = state->operands[0], b = state->operands[1];
  const Bias no_bias = { 0, scale.clip_min, scale.clip_max };
  Extremes seen = NO_EXTREMES;

  FOR_EACH_UNIT (unit, args)
  {
    int16 first = CAST (int16, load_run (heap, a.view, unit * TIDL_RUN));
    int16 second = CAST (int16, load_run (heap, b.view, unit * TIDL_RUN));
    int16 sums;

    if (max (a.factor, b.factor) <= INT_MAX / (2 * UCHAR_MAX))
      sums = first * a.factor + second * b.factor;
    else
      sums = convert_int16_sat (CAST (long16, first) * (long) a.factor +
          CAST (long16, second) * (long) b.factor);
    store_run (heap, args.out, unit * TIDL_RUN,
        (int16) (finish_lanes (sums.lo, no_bias, scale, &seen),
            finish_lanes (sums.hi, no_bias, scale, &seen)));
  }
  report_extremes (state, fold_extremes (seen), extremes);
}

__kernel void
tidl_argmax_runs (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  FOR_EACH_UNIT (unit, args)
  {
    short16 largest = (short) SHRT_MIN, winners = (short) 0;

    for (int channel = 0; channel < args.in.channels; channel++) {
      short16 values =
          load_run (heap, args.in, (channel * args.count + unit) * TIDL_RUN);

      winners = values > largest ? (short16) ((short) channel) : winners;
      largest = max (largest, values);
    }
    store_run (heap, args.out, unit * TIDL_RUN, CAST (int16, winners));
  }
}
