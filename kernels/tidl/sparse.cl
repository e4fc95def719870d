/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution for CPUs that skips zero weights.
 *
 * tidl_pad first copies the input into scratch, as 16-bit values with zeros
 * around them. It deals the columns of each channel into one plane for each
 * phase of the stride. Then any tap reads a tile of neighbouring outputs from
 * consecutive values with no test, and a filter is just a list of taps.
 *
 * The host chooses it only where no sum can pass 32 bits. */

#define LANES ((int16) (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

/* A work unit is a row of the copy. */
__kernel void
tidl_pad (__global uchar *heap, TidlStep step)
{
  FOR_EACH_UNIT (unit, step) {
    __global short *padded =
        AT (short, step.side.offset) + unit * step.side.width;
    int plane = unit / step.side.height;
    int y = step.y.origin + unit % step.side.height;
    int left = step.x.origin + plane % step.x.stride;
    int x = 0;

    if (y >= 0 && y < step.in.height) {
      int row = (plane / step.x.stride * step.in.height + y) * step.in.width;
      int stop = min (step.side.width,
          (step.in.width - left + step.x.stride - 1) / step.x.stride);

      for (; x < step.side.width && left + x * step.x.stride < 0; x++)
        padded[x] = 0;
      for (; x < stop; x++)
        padded[x] = load (heap, step.in, row + left + x * step.x.stride);
    }
    for (; x < step.side.width; x++)
      padded[x] = 0;
  }
}

/* Stores the first @count values, or as many as the row has room for. */
INLINE void
store_run (__global uchar *heap, TidlView out, int3 at, int16 values, int count)
{
  if (at.y >= out.height)
    return;

  __global uchar *run =
      heap + out.offset + (at.z * out.height + at.y) * out.width + at.x;
  uchar16 bytes = convert_uchar16 (values & UCHAR_MAX);
  uchar tail[TIDL_TILE_WIDTH];

  count = min (count, out.width - at.x);
  if (count == TIDL_TILE_WIDTH) {
    vstore16 (bytes, 0, run);
  } else {
    vstore16 (bytes, 0, tail);
    for (int i = 0; i < count; i++)
      run[i] = tail[i];
  }
}

INLINE int8
pool_cells (int16 upper, int16 lower, int pooling)
{
  if (pooling == TIDL_POOL_MAX)
    return max (max (upper.even, upper.odd), max (lower.even, lower.odd));
  return ROUND_SHIFT (upper.even + upper.odd + lower.even + lower.odd, 2);
}

#define FOLD(function, v) \
  (v.lo = function (v.lo, v.hi), v.lo.lo = function (v.lo.lo, v.lo.hi), \
      function (function (v.s0, v.s1), function (v.s2, v.s3)))

/* A work unit is a tile of one channel. Channels change fastest, so that the
 * tile's input stays in the cache. */
__kernel void
tidl_convolve_sparse (__global uchar *heap, TidlStep step)
{
  __local int extremes[2];
  const TidlScale scale = STATE (step)->scale;
  const int tiles_across =
      (step.x.length + TIDL_TILE_WIDTH - 1) / TIDL_TILE_WIDTH;
  const size_t pitch = step.y.stride * step.side.width;
  /* What a position outside the output gives to pooling. */
  const int16 absent = step.pooling == TIDL_POOL_MAX ? scale.out_min : 0;
  __global const TidlTap *taps = AT (TidlTap, step.weights);
  __global const int *starts = AT (int, step.tap_starts);
  int16 least = INT_MAX, greatest = INT_MIN;

  FOR_EACH_UNIT (unit, step) {
    int channel = unit % step.out.channels, tile = unit / step.out.channels;
    int x = tile % tiles_across * TIDL_TILE_WIDTH;
    int y = tile / tiles_across * TIDL_TILE_HEIGHT;
    __global const short *corner = AT (short, step.side.offset) + y * pitch + x;
    int16 bias = get_bias (heap, step, scale, channel);
    int16 rows[TIDL_TILE_HEIGHT] = { 0, 0, 0, 0 };

    for (int i = starts[channel]; i < starts[channel + 1]; i++) {
      __global const short *source = corner + taps[i].position;
      int weight = taps[i].weight;

      UNROLL
      for (int row = 0; row < TIDL_TILE_HEIGHT; row++)
        rows[row] += weight * convert_int16 (vload16 (0, source + row * pitch));
    }

    UNROLL
    for (int row = 0; row < TIDL_TILE_HEIGHT; row++) {
      int16 inside = LANES < (y + row < step.y.length ? step.x.length - x : 0);
      int16 sums = LIMIT (
          int16, add_sat (rows[row], bias), scale.clip_min, scale.clip_max);

      least = select (least, min (least, sums), inside);
      greatest = select (greatest, max (greatest, sums), inside);
      rows[row] = select (absent, REQUANTIZE (int16, sums, scale), inside);

      if (step.pooling == TIDL_POOL_NONE)
        store_run (heap, step.out, (int3) (x, y + row, channel), rows[row],
            TIDL_TILE_WIDTH);
      else if (row % 2 == 1)
        store_run (heap, step.out, (int3) (x / 2, (y + row) / 2, channel),
            (int16) (pool_cells (rows[row - 1], rows[row], step.pooling),
                (int8) 0),
            TIDL_TILE_WIDTH / 2);
    }
  }
  report_extremes (
      STATE (step), (int2) (FOLD (min, least), FOLD (max, greatest)), extremes);
}
