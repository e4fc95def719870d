/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers without weights. In each, a work unit is one output. */

__kernel void
tidl_pool (__global uchar *heap, TidlStep step)
{
  pool (heap, step, OWN_GROUP);
}

__kernel void
tidl_average_planes (__global uchar *heap, TidlStep step)
{
  __local int extremes[2];
  const TidlScale scale = STATE (step)->scale;
  const int area = step.in.height * step.in.width;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, step)
  {
    long sum = 0;

    for (int i = 0; i < area; i++)
      sum += load (heap, step.in, unit * area + i);
    heap[step.out.offset + unit] =
        finish (sum * (TIDL_AVERAGE_UNIT / area), scale, &seen);
  }
  report_extremes (STATE (step), seen, extremes);
}

/* Sum, maximum and product. */
__kernel void
tidl_combine (__global uchar *heap, TidlStep step)
{
  __local int extremes[2];
  __global TidlState *state = STATE (step);
  const TidlScale scale = state->scale;
  const int rule = state->rule, n_operands = state->n_operands;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, step)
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
    heap[step.out.offset + unit] = finish (result, scale, &seen);
  }
  report_extremes (state, seen, extremes);
}

__kernel void
tidl_append (__global uchar *heap, TidlStep step)
{
  append (heap, step, OWN_GROUP);
}

/* Crop and ReLU. */
__kernel void
tidl_copy_window (__global uchar *heap, TidlStep step)
{
  const TidlScale scale = STATE (step)->scale;

  FOR_EACH_UNIT (unit, step)
  {
    int3 at =
        locate (step.out, unit) + (int3) (step.x.origin, step.y.origin, 0);
    int value = load (
        heap, step.in, (at.z * step.in.height + at.y) * step.in.width + at.x);

    heap[step.out.offset + unit] =
        clamp (value, scale.clip_min, scale.clip_max);
  }
}

__kernel void
tidl_argmax (__global uchar *heap, TidlStep step)
{
  FOR_EACH_UNIT (unit, step)
  {
    int largest = INT_MIN, winner = 0;

    for (int channel = 0; channel < step.in.channels; channel++) {
      int value = load (heap, step.in, channel * step.count + unit);

      if (value > largest) {
        largest = value;
        winner = channel;
      }
    }
    heap[step.out.offset + unit] = winner;
  }
}
