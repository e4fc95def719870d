/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One group derives every layer's scale from its range, before the first frame.
 * If ranges adapt, it runs before each frame, and first folds the last frame's
 * extremes into them. Doing so on the device spares the host a wait.
 *
 * The caps keep a hostile model's arithmetic within 64 bits. They are far above
 * the values of a working network. */

#define MAX_ACCUMULATOR_Q (1L << 55)
#define MAX_BIAS_FACTOR (1L << 40)
#define RELU6_LIMIT 6
/* TI's concat works in thousandths, towards a factor of 255. */
#define CONCAT_PRECISION 1000L
#define CONCAT_UNIT 255

/* The scale passes through the layers in order, on one item. What that needs of
 * each layer is kept in local memory. */
typedef struct {
  long range;
  int rule, source, weight_q, levels;
  int q;
} Link;

INLINE int
blend (int old, int seen, int percent)
{
  return ((long) old * (100 - percent) + (long) seen * percent) / 100;
}

/* These two set the operands' factors, and give the accumulator's scale. */
INLINE long
align_to_smallest (__global TidlState *state, __local const Link *links)
{
  long smallest = INT_MAX, largest_factor = 0;

  for (int i = 0; i < state->n_operands; i++)
    smallest = min (smallest, (long) links[state->operands[i].layer].q);
  for (int i = 0; i < state->n_operands; i++) {
    long q = links[state->operands[i].layer].q;
    long factor = CONCAT_UNIT * CONCAT_PRECISION * smallest /
        (CONCAT_PRECISION * (q - 1) + smallest);

    state->operands[i].factor = factor;
    largest_factor = max (largest_factor, factor);
  }

  /* A concat's range follows what its inputs can hold, not what they do. */
  state->seen_min = 0;
  state->seen_max = state->scale.out_max * largest_factor;
  return smallest * CONCAT_UNIT * TIDL_UNIT_Q;
}

INLINE long
align_to_largest (__global TidlState *state, __local const Link *links)
{
  long largest = 1;

  for (int i = 0; i < state->n_operands; i++)
    largest = max (largest, (long) links[state->operands[i].layer].q);
  for (int i = 0; i < state->n_operands; i++)
    state->operands[i].factor = convert_int_sat (divide_rounding (
        largest * TIDL_UNIT_Q, links[state->operands[i].layer].q));
  return largest * TIDL_UNIT_Q * TIDL_UNIT_Q;
}

INLINE long
scale_products (long q, int weight_q)
{
  return min (q * weight_q, MAX_ACCUMULATOR_Q);
}

/* The accumulator's scale: real = 65536 * accumulator / scale. */
INLINE long
scale_accumulator (__global TidlState *state, __local const Link *links)
{
  long q = links[state->operands[0].layer].q;

  switch (state->rule) {
    case TIDL_RULE_WEIGHTED:
      state->scale.bias_factor =
          min (q * state->weight_q / state->bias_q, MAX_BIAS_FACTOR);
      return scale_products (q, state->weight_q);
    case TIDL_RULE_AVERAGE:
      return q * TIDL_AVERAGE_UNIT * TIDL_UNIT_Q;
    case TIDL_RULE_CONCAT:
      return align_to_smallest (state, links);
    case TIDL_RULE_SUM:
    case TIDL_RULE_MAXIMUM:
      return align_to_largest (state, links);
    case TIDL_RULE_PRODUCT:
      /* 256 times too large, as on TI's hardware. */
      return TIDL_UNIT_Q *
          min (q * links[state->operands[1].layer].q,
              MAX_ACCUMULATOR_Q / TIDL_UNIT_Q);
    default:
      return q * TIDL_UNIT_Q;
  }
}

/* Returns value * to / from, truncated and saturated. The product may have 86
 * bits, so the remainder's share is divided bit by bit where it must be. */
INLINE int
rescale (int value, long to, long from)
{
  const long size = abs ((long) value), rest = to % from;
  long result = 0, carried = 0;

  if (rest <= UINT_MAX) {
    result = size * rest / from;
  } else {
    for (int bit = 31; bit >= 0; bit--) {
      carried = 2 * carried + (size >> bit & 1) * rest;
      result *= 2;
      for (; carried >= from; carried -= from)
        result++;
    }
  }
  result += size * min (to / from, 1L << 31);
  return convert_int_sat (value < 0 ? -result : result);
}

INLINE long
get_extent (__global const TidlState *state, int margin)
{
  long extent =
      max (abs ((long) state->range_min), abs ((long) state->range_max));

  return max (extent * (100 + margin) / 100, 1L);
}

/* A range counts in units of the accumulator, which move with the scale of the
 * layer before. This carries it over to the new units, and keeps it at least as
 * wide as the calibrated one. */
INLINE void
follow_scale (__global TidlState *state, long q)
{
  state->range_min = min (rescale (state->range_min, q, state->accumulator_q),
      rescale (state->calibrated_min, q, state->first_q));
  state->range_max = max (rescale (state->range_max, q, state->accumulator_q),
      rescale (state->calibrated_max, q, state->first_q));
}

INLINE Link
update_range (__global TidlState *state, TidlUpdate update)
{
  Link link = { 1, state->rule, state->operands[0].layer, state->weight_q,
    state->scale.out_max, state->q };

  if (link.rule == TIDL_RULE_FIXED)
    return link;

  state->range_min = update.restart
      ? state->calibrated_min
      : blend (state->range_min, state->seen_min, update.weight);
  state->range_max = update.restart
      ? state->calibrated_max
      : blend (state->range_max, state->seen_max, update.weight);
  state->seen_min = INT_MAX;
  state->seen_max = INT_MIN;
  return link;
}

INLINE Link
derive_q (__global TidlState *state, Link link, __local const Link *links,
    TidlUpdate update)
{
  if (link.rule == TIDL_RULE_KEEP)
    link.q = links[link.source].q;
  if (link.rule < TIDL_RULE_WEIGHTED)
    return link;

  long accumulator_q = link.rule == TIDL_RULE_WEIGHTED
      ? scale_products (links[link.source].q, link.weight_q)
      : scale_accumulator (state, links);

  if (update.restart)
    state->first_q = accumulator_q;
  else
    follow_scale (state, accumulator_q);
  state->accumulator_q = accumulator_q;
  link.range = get_extent (state, update.restart ? 0 : update.margin);

  /* TI's scale is 1 where the factor rounds to 0. */
  link.q = ((long) link.levels << FACTOR_BITS) + link.range / 2 < link.range
      ? 1
      : max (convert_int_sat ((accumulator_q * link.levels / link.range +
                                  TIDL_UNIT_Q / 2 - 1) /
                 TIDL_UNIT_Q),
            1);
  return link;
}

INLINE void
set_scale (__global TidlState *state, Link link, __local const Link *links)
{
  long accumulator_q = scale_accumulator (state, links);
  int factor =
      max (divide_rounding ((long) link.levels << FACTOR_BITS, link.range), 1L);

  state->q = link.q;
  state->scale.clip_min = state->activation == TIDL_ACTIVATION_RELU ||
          state->activation == TIDL_ACTIVATION_RELU6
      ? 0
      : INT_MIN;
  state->scale.clip_max = state->activation != TIDL_ACTIVATION_RELU6
      ? INT_MAX
      : convert_int_sat (
            RELU6_LIMIT * accumulator_q / (TIDL_UNIT_Q * TIDL_UNIT_Q));
  state->scale.factor = factor;
  state->scale.reach = ((UCHAR_MAX + 1) << FACTOR_BITS) / factor + 1;
}

__kernel void
tidl_update_scales (__global uchar *heap, TidlUpdate update)
{
  FIND_HEAP (update.heap_stride);
  __local Link links[TIDL_MAX_LAYERS];
  __global TidlState *states = AT (TidlState, update.states);

  for (int i = get_local_id (0); i < update.n_layers; i += get_local_size (0))
    links[i] = update_range (&states[i], update);
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  if (get_local_id (0) == 0) {
    for (int i = 0; i < update.n_layers; i++)
      links[i] = derive_q (&states[i], links[i], links, update);
  }
  barrier (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (int i = get_local_id (0); i < update.n_layers; i += get_local_size (0)) {
    if (links[i].rule != TIDL_RULE_FIXED)
      set_scale (&states[i], links[i], links);
  }
}
