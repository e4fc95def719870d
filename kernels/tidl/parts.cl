/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers without weights that can be part of a joint kernel. In each, a
 * work unit is one output. */

/* Positions outside the input are left out, of the average too. */
INLINE void
pool (BUFFERS, TidlArgs args, int2 group)
{
  FOR_EACH_UNIT_OF (group, unit, args)
  {
    int3 at = locate (args.out, unit);
    int left = args.x.origin + at.x * args.x.stride;
    int top = args.y.origin + at.y * args.y.stride;
    int right = min (left + args.x.kernel_size, args.in.width);
    int bottom = min (top + args.y.kernel_size, args.in.height);
    int largest = INT_MIN, count = 0, result = 0;
    long sum = 0;

    for (int y = max (top, 0); y < bottom; y++) {
      for (int x = max (left, 0); x < right; x++) {
        int value = load (
            heap, args.in, (at.z * args.in.height + y) * args.in.width + x);

        largest = max (largest, value);
        /* Made positive, so that the division rounds down. */
        sum += value - SCHAR_MIN;
        count++;
      }
    }
    if (count > 0)
      result = args.pooling == TIDL_POOL_MAX
          ? largest
          : divide_rounding (sum, count) + SCHAR_MIN;
    heap[args.out.offset + unit] = result;
  }
}

/* Concatenates. An item's units only rise, so it passes each input once. It
 * counts the inputs, because a pointer that moves in the inner loop crashes
 * Intel's GPU compiler. */
INLINE void
append (BUFFERS, TidlArgs args, int2 group)
{
  const TidlScale scale = STATE (args)->scale;
  __global const TidlOperand *operands = STATE (args)->operands;
  TidlOperand operand = operands[0];
  int next = 0, start = 0, stop = 0;

  FOR_EACH_UNIT_OF (group, unit, args)
  {
    while (unit >= stop) {
      operand = operands[next++];
      start = stop;
      stop += operand.view.channels * operand.view.height * operand.view.width;
    }
    heap[args.out.offset + unit] = REQUANTIZE (
        int, load (heap, operand.view, unit - start) * operand.factor, scale);
  }
}
