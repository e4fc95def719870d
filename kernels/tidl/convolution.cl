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
convolve_at (BUFFERS, TidlArgs args, int x, int y, int channel)
{
  int depth = args.in.channels / args.groups;
  int first_plane = channel / (args.out.channels / args.groups) * depth;
  int area = args.y.kernel_size * args.x.kernel_size;
  int plane_size = args.in.height * args.in.width;
  int left = args.x.origin + x * args.x.stride;
  int top = args.y.origin + y * args.y.stride;
  int2 columns = clip_taps (args.x, left, args.in.width);
  int2 rows = clip_taps (args.y, top, args.in.height);
  __global const int *filter =
      CONSTANT (int, args.weights) + channel * depth * area;
  long sum = 0;

  for (int row = rows.x; row < rows.y; row++) {
    for (int column = columns.x; column < columns.y; column++) {
      int tap = row * args.x.kernel_size + column;
      int position = first_plane * plane_size +
          (top + row * args.y.dilation) * args.in.width + left +
          column * args.x.dilation;

      for (int plane = 0; plane < depth; plane++)
        sum += (long) filter[plane * area + tap] *
            load (heap, args.in, position + plane * plane_size);
    }
  }
  return sum;
}

/* A work unit is an output, or with fused pooling a 2x2 cell of them. A cell
 * that pooling drops still counts towards the extremes. */
__kernel void
tidl_convolve (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int cell = args.pooling == TIDL_POOL_NONE ? 1 : 2;
  TidlView cells = args.out;
  int2 seen = NOTHING_SEEN;

  cells.width = (args.x.length + cell - 1) / cell;
  cells.height = (args.y.length + cell - 1) / cell;

  FOR_EACH_UNIT (unit, args)
  {
    int3 at = locate (cells, unit);
    int bias = get_bias (heap, constants, args, scale, at.z);
    int largest = INT_MIN, total = 0;

    for (int y = at.y * cell; y < min ((at.y + 1) * cell, args.y.length); y++) {
      for (int x = at.x * cell; x < min ((at.x + 1) * cell, args.x.length);
           x++) {
        long sum = convert_int_sat (
            convolve_at (heap, constants, args, x, y, at.z) + bias);

        if (args.slopes && sum < 0)
          sum = (sum * CONSTANT (int, args.slopes)[at.z]) >> SLOPE_BITS;

        int value = finish (sum, scale, &seen);

        largest = max (largest, value);
        total += value;
      }
    }
    if (at.x < args.out.width && at.y < args.out.height)
      heap[args.out.offset + (at.z * args.out.height + at.y) * args.out.width +
          at.x] =
          args.pooling == TIDL_POOL_AVERAGE ? ROUND_SHIFT (total, 2) : largest;
  }
  report_extremes (STATE (args), seen, extremes);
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
tidl_deconvolve (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int depth = args.in.channels / args.groups;
  const int filters_in_group = args.out.channels / args.groups;
  const int area = args.y.kernel_size * args.x.kernel_size;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, args)
  {
    int3 at = locate (args.out, unit);
    int x = at.x - args.x.origin, y = at.y - args.y.origin;
    int2 columns = find_sources (args.x, x, args.in.width);
    int2 rows = find_sources (args.y, y, args.in.height);
    long sum = get_bias (heap, constants, args, scale, at.z);

    for (int i = 0; i < depth; i++) {
      __global const int *filter =
          CONSTANT (int, args.weights) + (at.z * depth + i) * area;
      int plane = at.z / filters_in_group * depth + i;

      for (int row = rows.x; row < rows.y; row++) {
        for (int column = columns.x; column < columns.y; column++)
          sum += (long) filter[(y - row * args.y.stride) * args.x.kernel_size +
                     x - column * args.x.stride] *
              load (heap, args.in,
                  (plane * args.in.height + row) * args.in.width + column);
      }
    }
    heap[args.out.offset + unit] = finish (sum, scale, &seen);
  }
  report_extremes (STATE (args), seen, extremes);
}

#if PATCH_WORDS
/* The matrix convolution for any layer that has no kernel of its own. */
__kernel void
tidl_convolve_matrix (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local uint4 patch[PATCH_WORDS / 4];
  __local int extremes[2];

  convolve_matrix (heap, constants, args, OWN_GROUP, patch, extremes);
}
#endif
