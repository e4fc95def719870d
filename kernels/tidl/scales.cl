/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs before each frame, as one work-item: folds the last frame's extremes
 * into the ranges, then derives every scale from the ranges, layer by layer.
 * Doing so here spares the host a wait between frames.
 *
 * The caps keep a hostile model's arithmetic within 64 bits. They are far above
 * the values of a working network. */

#define MAX_ACCUMULATOR_Q (1L << 55)
#define MAX_BIAS_FACTOR (1L << 40)
#define RELU6_LIMIT 6
/* TI's concat works in thousandths, towards a factor of 255. */
#define CONCAT_PRECISION 1000L
#define CONCAT_UNIT 255

INLINE long
divide_rounding (long dividend, long divisor)
{
  return (dividend + divisor / 2) / divisor;
}

INLINE int
blend (int old, int seen, int percent)
{
  return ((long) old * (100 - percent) + (long) seen * percent) / 100;
}

/* These two set the operands' factors, and give the accumulator's scale. */
INLINE long
align_to_smallest (__global TidlState *state, __global const TidlState *states)
{
  long smallest = INT_MAX, largest_factor = 0;

  for (int i = 0; i < state->n_operands; i++)
    smallest = min (smallest, (long) states[state->operands[i].layer].q);
  for (int i = 0; i < state->n_operands; i++) {
    long q = states[state->operands[i].layer].q;
    long factor = CONCAT_UNIT * CONCAT_PRECISION * smallest /
        (CONCAT_PRECISION * (q - 1) + smallest);

    state->operands[i].factor = factor;
    largest_factor = max (largest_factor, factor);
  }

  /* A concat's range follows what its inputs can hold, not what they do. */
  state->seen_min = 0;
  state->seen_max = state->scale.out_max * largest_factor;
  return smallest * CONCAT_UNIT * UNIT_Q;
}

INLINE long
align_to_largest (__global TidlState *state, __global const TidlState *states)
{
  long largest = 1;

  for (int i = 0; i < state->n_operands; i++)
    largest = max (largest, (long) states[state->operands[i].layer].q);
  for (int i = 0; i < state->n_operands; i++)
    state->operands[i].factor = convert_int_sat (
        divide_rounding (largest * UNIT_Q, states[state->operands[i].layer].q));
  return largest * UNIT_Q * UNIT_Q;
}

/* The accumulator's scale: real = 65536 * accumulator / scale. */
INLINE long
scale_accumulator (__global TidlState *state, __global const TidlState *states)
{
  long q = states[state->operands[0].layer].q;

  switch (state->rule) {
    case TIDL_RULE_WEIGHTED:
      state->scale.bias_factor =
          min (q * state->weight_q / state->bias_q, MAX_BIAS_FACTOR);
      return min (q * state->weight_q, MAX_ACCUMULATOR_Q);
    case TIDL_RULE_AVERAGE:
      return q * AVERAGE_UNIT * UNIT_Q;
    case TIDL_RULE_CONCAT:
      return align_to_smallest (state, states);
    case TIDL_RULE_SUM:
    case TIDL_RULE_MAXIMUM:
      return align_to_largest (state, states);
    case TIDL_RULE_PRODUCT:
      /* 256 times too large, as on TI's hardware. */
      return UNIT_Q *
          min (q * states[state->operands[1].layer].q,
              MAX_ACCUMULATOR_Q / UNIT_Q);
    default:
      return q * UNIT_Q;
  }
}

INLINE void
scale_output (__global TidlState *state, long accumulator_q, int margin)
{
  long levels = state->scale.out_max;
  long extent =
      max (abs ((long) state->range_min), abs ((long) state->range_max));
  long range = max (extent * (100 + margin) / 100, 1L);
  int factor = divide_rounding (levels << FACTOR_BITS, range);
  long q = (accumulator_q * levels / range + UNIT_Q / 2 - 1) / UNIT_Q;

  state->q = factor == 0 ? 1 : max (convert_int_sat (q), 1);
  state->scale.factor = max (factor, 1);
  state->scale.reach = ((UCHAR_MAX + 1) << FACTOR_BITS) / max (factor, 1) + 1;
}

__kernel void
tidl_update_scales (__global uchar *heap, TidlUpdate update)
{
  __global TidlState *states = AT (TidlState, update.states);

  for (int i = 0; i < update.n_layers; i++) {
    __global TidlState *state = &states[i];

    if (state->rule == TIDL_RULE_FIXED)
      continue;

    state->range_min = update.restart
        ? state->calibrated_min
        : blend (state->range_min, state->seen_min, update.weight);
    state->range_max = update.restart
        ? state->calibrated_max
        : blend (state->range_max, state->seen_max, update.weight);
    state->seen_min = INT_MAX;
    state->seen_max = INT_MIN;

    long accumulator_q = scale_accumulator (state, states);

    state->scale.clip_min = state->clip == TIDL_CLIP_NONE ? INT_MIN : 0;
    state->scale.clip_max = state->clip != TIDL_CLIP_RELU6
        ? INT_MAX
        : convert_int_sat (RELU6_LIMIT * accumulator_q / (UNIT_Q * UNIT_Q));
    if (state->rule == TIDL_RULE_KEEP)
      state->q = states[state->operands[0].layer].q;
    else
      scale_output (state, accumulator_q, update.restart ? 0 : update.margin);
  }
}
