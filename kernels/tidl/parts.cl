/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers without weights that can be part of a chain's kernel. In each, a
 * work unit is one output. */

/* Positions outside the input are left out, of the average too. */
INLINE void
pool (__global uchar *heap, TidlStep step, int2 group)
{
  FOR_EACH_UNIT_OF (group, unit, step)
  {
    int3 at = locate (step.out, unit);
    int left = step.x.origin + at.x * step.x.stride;
    int top = step.y.origin + at.y * step.y.stride;
    int right = min (left + step.x.kernel_size, step.in.width);
    int bottom = min (top + step.y.kernel_size, step.in.height);
    int largest = INT_MIN, count = 0, result = 0;
    long sum = 0;

    for (int y = max (top, 0); y < bottom; y++) {
      for (int x = max (left, 0); x < right; x++) {
        int value = load (
            heap, step.in, (at.z * step.in.height + y) * step.in.width + x);

        largest = max (largest, value);
        /* Made positive, so that the division rounds down. */
        sum += value - SCHAR_MIN;
        count++;
      }
    }
    if (count > 0)
      result = step.pooling == TIDL_POOL_MAX
          ? largest
          : divide_rounding (sum, count) + SCHAR_MIN;
    heap[step.out.offset + unit] = result;
  }
}

/* Concat. An item's units only rise, so it passes each input once. */
INLINE void
append (__global uchar *heap, TidlStep step, int2 group)
{
  const TidlScale scale = STATE (step)->scale;
  __global const TidlOperand *next = STATE (step)->operands;
  TidlOperand operand = *next;
  int start = 0, stop = 0;

  FOR_EACH_UNIT_OF (group, unit, step)
  {
    while (unit >= stop) {
      operand = *next++;
      start = stop;
      stop += operand.view.channels * operand.view.height * operand.view.width;
    }
    heap[step.out.offset + unit] = REQUANTIZE (
        int, load (heap, operand.view, unit - start) * operand.factor, scale);
  }
}
