/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The general kernels for layers with weights. They take any valid shape and
 * any weights, and sum in 64 bits. An inner product and a batch-norm are
 * convolutions with a window of one. */

/* The taps that fall inside the input: the first, and one past the last. */
INLINE int2
clip_taps (TidlAxis axis, int start, int input_length)
{
  if (axis.dilation == 1)
    return (
        int2) (max (-start, 0), min (axis.kernel_size, input_length - start));
  return (int2) ((max (-start, 0) + axis.dilation - 1) / axis.dilation,
      min (axis.kernel_size,
          (max (input_length - start, 0) + axis.dilation - 1) / axis.dilation));
}

INLINE long
convolve_at (__global uchar *heap, TidlStep step, int x, int y, int channel)
{
  int depth = step.in.channels / step.groups;
  int first_plane = channel / (step.out.channels / step.groups) * depth;
  int area = step.y.kernel_size * step.x.kernel_size;
  int plane_size = step.in.height * step.in.width;
  int left = step.x.origin + x * step.x.stride;
  int top = step.y.origin + y * step.y.stride;
  int2 columns = clip_taps (step.x, left, step.in.width);
  int2 rows = clip_taps (step.y, top, step.in.height);
  __global const int *filter = AT (int, step.weights) + channel * depth * area;
  long sum = 0;

  for (int row = rows.x; row < rows.y; row++) {
    for (int column = columns.x; column < columns.y; column++) {
      int tap = row * step.x.kernel_size + column;
      int position = first_plane * plane_size +
          (top + row * step.y.dilation) * step.in.width + left +
          column * step.x.dilation;

      for (int plane = 0; plane < depth; plane++)
        sum += (long) filter[plane * area + tap] *
            load (heap, step.in, position + plane * plane_size);
    }
  }
  return sum;
}

/* A work unit is an output, or with fused pooling a 2x2 cell of them. A cell
 * that pooling drops still counts towards the extremes. */
__kernel void
tidl_convolve (__global uchar *heap, TidlStep step)
{
  __local int extremes[2];
  const TidlScale scale = STATE (step)->scale;
  const int cell = step.pooling == TIDL_POOL_NONE ? 1 : 2;
  TidlView cells = step.out;
  int2 seen = NOTHING_SEEN;

  cells.width = (step.x.length + cell - 1) / cell;
  cells.height = (step.y.length + cell - 1) / cell;

  FOR_EACH_UNIT (unit, step)
  {
    int3 at = locate (cells, unit);
    int bias = get_bias (heap, step, scale, at.z);
    int largest = INT_MIN, total = 0;

    for (int y = at.y * cell; y < min ((at.y + 1) * cell, step.y.length); y++) {
      for (int x = at.x * cell; x < min ((at.x + 1) * cell, step.x.length);
           x++) {
        long sum =
            convert_int_sat (convolve_at (heap, step, x, y, at.z) + bias);

        if (step.slopes && sum < 0)
          sum = (sum * AT (int, step.slopes)[at.z]) >> SLOPE_BITS;

        int value = finish (sum, scale, &seen);

        largest = max (largest, value);
        total += value;
      }
    }
    if (at.x < step.out.width && at.y < step.out.height)
      heap[step.out.offset + (at.z * step.out.height + at.y) * step.out.width +
          at.x] =
          step.pooling == TIDL_POOL_AVERAGE ? ROUND_SHIFT (total, 2) : largest;
  }
  report_extremes (STATE (step), seen, extremes);
}

/* The inputs whose window covers a position: the first, and one past the
 * last. */
INLINE int2
find_sources (TidlAxis axis, int position, int input_length)
{
  return (
      int2) (max (position - axis.kernel_size + axis.stride, 0) / axis.stride,
      min (position / axis.stride + 1, input_length));
}

/* A work unit is an output, which gathers what the inputs would scatter. */
__kernel void
tidl_deconvolve (__global uchar *heap, TidlStep step)
{
  __local int extremes[2];
  const TidlScale scale = STATE (step)->scale;
  const int depth = step.in.channels / step.groups;
  const int filters_in_group = step.out.channels / step.groups;
  const int area = step.y.kernel_size * step.x.kernel_size;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, step)
  {
    int3 at = locate (step.out, unit);
    int x = at.x - step.x.origin, y = at.y - step.y.origin;
    int2 columns = find_sources (step.x, x, step.in.width);
    int2 rows = find_sources (step.y, y, step.in.height);
    long sum = get_bias (heap, step, scale, at.z);

    for (int i = 0; i < depth; i++) {
      __global const int *filter =
          AT (int, step.weights) + (at.z * depth + i) * area;
      int plane = at.z / filters_in_group * depth + i;

      for (int row = rows.x; row < rows.y; row++) {
        for (int column = columns.x; column < columns.y; column++)
          sum += (long) filter[(y - row * step.y.stride) * step.x.kernel_size +
                     x - column * step.x.stride] *
              load (heap, step.in,
                  (plane * step.in.height + row) * step.in.width + column);
      }
    }
    heap[step.out.offset + unit] = finish (sum, scale, &seen);
  }
  report_extremes (STATE (step), seen, extremes);
}

/* The matrix convolution for any layer that has no kernel of its own. */
__kernel void
tidl_convolve_matrix (__global uchar *heap, TidlStep step)
{
  __local uint4 patch[TIDL_PATCH_WORDS / 4];
  __local int extremes[2];

  convolve_matrix (heap, step, OWN_GROUP, patch, extremes);
}
