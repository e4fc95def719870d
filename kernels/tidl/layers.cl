/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers without weights. In each, a work unit is one output. */

__kernel void
tidl_pool (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  pool (heap, constants, args, OWN_GROUP);
}

__kernel void
tidl_average_planes (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int area = args.in.height * args.in.width;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, args)
  {
    long sum = 0;

    for (int i = 0; i < area; i++)
      sum += load (heap, args.in, unit * area + i);
    heap[args.out.offset + unit] =
        finish (sum * (TIDL_AVERAGE_UNIT / area), scale, &seen);
  }
  report_extremes (STATE (args), seen, extremes);
}

/* Sum, maximum and product. */
__kernel void
tidl_combine (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  __global TidlState *state = STATE (args);
  const TidlScale scale = state->scale;
  const int rule = state->rule, n_operands = state->n_operands;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, args)
  {
    long result = 0;

    for (int i = 0; i < n_operands; i++) {
      long term = (long) load (heap, state->operands[i].view, unit) *
          state->operands[i].factor;

      if (i == 0 || rule == TIDL_RULE_SUM)
        result += term;
      else
        result = rule == TIDL_RULE_MAXIMUM ? max (result, term) : result * term;
    }
    heap[args.out.offset + unit] = finish (result, scale, &seen);
  }
  report_extremes (state, seen, extremes);
}

__kernel void
tidl_append (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  append (heap, constants, args, OWN_GROUP);
}

/* Crop and ReLU. */
__kernel void
tidl_copy_window (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  const TidlScale scale = STATE (args)->scale;

  FOR_EACH_UNIT (unit, args)
  {
    int3 at =
        locate (args.out, unit) + (int3) (args.x.origin, args.y.origin, 0);
    int value = load (
        heap, args.in, (at.z * args.in.height + at.y) * args.in.width + at.x);

    heap[args.out.offset + unit] =
        clamp (value, scale.clip_min, scale.clip_max);
  }
}

__kernel void
tidl_argmax (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  FOR_EACH_UNIT (unit, args)
  {
    int largest = INT_MIN, winner = 0;

    for (int channel = 0; channel < args.in.channels; channel++) {
      int value = load (heap, args.in, channel * args.count + unit);

      if (value > largest) {
        largest = value;
        winner = channel;
      }
    }
    heap[args.out.offset + unit] = winner;
  }
}
