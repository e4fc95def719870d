/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers with weights, for CPUs. They multiply 16-bit values in pairs, which
 * x86 does in one instruction.
 *
 * The convolution skips zero weights. A group first copies what one tile reads
 * into its own patch of scratch, which stays in the cache for all the filters:
 * 16-bit values, with zeros for the padding, and one plane for each phase of
 * the stride. Then any tap reads a row of the tile from consecutive values with
 * no test, and a filter is just a list of taps, taken two at a time. */

/* A row of a tile is held in two vectors, in the order in which x86 interleaves
 * and packs: these are the columns of the first, and of the second. */
#define FRONT s012389ab
#define BACK s4567cdef

INLINE int8
multiply_pairs (short16 a, short16 b)
{
#if X86_AVX2
  return __builtin_ia32_pmaddwd256 (a, b);
#else
  return CAST (int8, a.even) * CAST (int8, b.even) +
      CAST (int8, a.odd) * CAST (int8, b.odd);
#endif
}

INLINE short16
interleave (short8 a, short8 b)
{
  return (short16) (a.s0, b.s0, a.s1, b.s1, a.s2, b.s2, a.s3, b.s3, a.s4, b.s4,
      a.s5, b.s5, a.s6, b.s6, a.s7, b.s7);
}

/* The values of a row at column @left and at each stride after it. */
INLINE short16
gather_slowly (__global uchar *heap, TidlArgs args, int row, int left)
{
  short values[TIDL_TILE_WIDTH];

  NO_UNROLL
  for (int i = 0; i < TIDL_TILE_WIDTH; i++) {
    int x = left + i * args.x.stride;

    values[i] = x >= 0 && x < args.in.width ? load (heap, args.in, row + x) : 0;
  }
  return vload16 (0, values);
}

/* Fills a strip of the patch, a vector wide, in one phase of every channel. */
INLINE void
gather_strip (
    __global uchar *heap, TidlArgs args, __global short *strip, int3 corner)
{
  const int stride = args.x.stride, depth = args.side.channels / stride;
  const short16 columns = LANES_16 * (short) min (stride, 2);
  const short16 inside = (columns >= (short) clamp (-corner.x, 0, SHRT_MAX)) &
      (columns < (short) clamp (args.in.width - corner.x, 0, SHRT_MAX));
  /* A vector may run into other rows, but not out of the tensor. */
  const uint n_starts = stride > 2
      ? 0
      : max (args.in.channels * args.in.height * args.in.width -
                TIDL_TILE_WIDTH * stride + 1,
            0);

  for (int channel = 0; channel < depth; channel++) {
    __global short *to =
        strip + channel * stride * args.side.height * args.side.width;
    int plane = (corner.z + channel) * args.in.height;

    for (int y = corner.y; y < corner.y + args.side.height; y++) {
      short16 values = 0;

      if ((uint) y < (uint) args.in.height) {
        int row = (plane + y) * args.in.width, index = row + corner.x;

        if ((uint) index >= n_starts)
          values = gather_slowly (heap, args, row, corner.x);
        else if (stride == 1)
          values = load_run (heap, args.in, index) & inside;
        else
          values = inside &
              EXTEND (short16,
                  UNALIGNED (short16, heap + args.in.offset + index) &
                      (short) UCHAR_MAX,
                  args.in);
      }
      UNALIGNED (short16, to) = values;
      to += args.side.width;
    }
  }
}

/* The last strip overlaps the one before, so that none overruns a row. */
INLINE void
gather_patch (
    __global uchar *heap, TidlArgs args, __global short *patch, int3 corner)
{
  for (int phase = 0; phase < args.x.stride; phase++) {
    for (int x = 0; x < args.side.width; x += TIDL_TILE_WIDTH) {
      int start = min (x, args.side.width - TIDL_TILE_WIDTH);

      gather_strip (heap, args,
          patch + phase * args.side.height * args.side.width + start,
          corner + (int3) (phase + start * args.x.stride, 0, 0));
    }
  }
}

/* Stores the first @count values, or as many as the row has room for. */
INLINE void
store_row (
    __global uchar *heap, TidlView out, int3 at, short16 values, int count)
{
  if (at.y >= out.height)
    return;

  __global uchar *run =
      heap + out.offset + (at.z * out.height + at.y) * out.width + at.x;
  uchar16 bytes = CAST (uchar16, values & (short) UCHAR_MAX);
  int room = min (count, out.width - at.x);

  if (room == TIDL_TILE_WIDTH) {
    UNALIGNED (uchar16, run) = bytes;
    return;
  }
  if (room >= TIDL_TILE_WIDTH / 2) {
    UNALIGNED (uchar8, run) = bytes.lo;
    bytes.lo = bytes.hi;
    run += TIDL_TILE_WIDTH / 2;
    room -= TIDL_TILE_WIDTH / 2;
  }
  for (ulong rest = as_ulong (bytes.lo); room > 0; room--, rest >>= CHAR_BIT)
    *run++ = rest;
}

INLINE short8
pool_cells (short16 upper, short16 lower, int pooling)
{
  short16 larger = max (upper, lower), sums = upper + lower;

  if (pooling == TIDL_POOL_MAX)
    return max (larger.even, larger.odd);
  return (sums.even + sums.odd + (short) 2) >> (short) 2;
}

/* Makes the tile at @at. @seen is for the front and the back, and takes in the
 * columns beyond the output too. */
INLINE void
filter_tile (BUFFERS, TidlArgs args, TidlScale scale,
    __global const short *patch, int3 at, short16 inside, Extremes *seen)
{
  const size_t pitch = args.y.stride * args.side.width;
  /* What a position outside the output gives to pooling. */
  const short16 absent =
      (short) (args.pooling == TIDL_POOL_MAX ? scale.out_min : 0);
  __global const TidlTapPair *pairs = CONSTANT (TidlTapPair, args.weights);
  __global const int *starts = CONSTANT (int, args.taps) + at.z;
  int8 front[TIDL_TILE_HEIGHT] = { 0, 0, 0, 0 };
  int8 back[TIDL_TILE_HEIGHT] = { 0, 0, 0, 0 };
  short16 rows[TIDL_TILE_HEIGHT];

  for (__global const TidlTapPair *pair = pairs + starts[0],
                                  *end = pairs + starts[1];
       pair < end; pair++) {
    __global const short *first = patch + pair->positions[0];
    __global const short *second = patch + pair->positions[1];
    short16 weights =
        as_short16 ((int8) (*(__global const int *) pair->weights));

    UNROLL
    for (int row = 0; row < TIDL_TILE_HEIGHT; row++) {
      short16 a = UNALIGNED (short16, first + row * pitch);
      short16 b = UNALIGNED (short16, second + row * pitch);

      front[row] += multiply_pairs (interleave (a.FRONT, b.FRONT), weights);
      back[row] += multiply_pairs (interleave (a.BACK, b.BACK), weights);
    }
  }

  Bias bias = prepare_bias (heap, constants, args, scale, at.z);

  UNROLL
  for (int row = 0; row < TIDL_TILE_HEIGHT; row++) {
    rows[row] = absent;
    if (at.y + row < args.y.length)
      rows[row] = join_row (finish_lanes (front[row], bias, scale, &seen[0]),
          finish_lanes (back[row], bias, scale, &seen[1]));

    if (args.pooling == TIDL_POOL_NONE)
      store_row (
          heap, args.out, at + (int3) (0, row, 0), rows[row], TIDL_TILE_WIDTH);
    else if (row % 2 == 1)
      store_row (heap, args.out, (int3) (at.x / 2, (at.y + row) / 2, at.z),
          (short16) (pool_cells (inside ? rows[row - 1] : absent,
                         inside ? rows[row] : absent, args.pooling),
              (short8) 0),
          TIDL_TILE_WIDTH / 2);
  }
}

INLINE void
merge_extremes (Extremes *all, Extremes part, short8 inside)
{
  int8 mask = CAST (int8, inside);

  all->least = min (all->least, mask ? part.least : all->least);
  all->greatest = max (all->greatest, mask ? part.greatest : all->greatest);
}

/* A work unit is a tile of one channel, and channels change fastest. A group is
 * one item. */
__kernel void
tidl_convolve_sparse (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int tiles_across =
      (args.x.length + TIDL_TILE_WIDTH - 1) / TIDL_TILE_WIDTH;
  const int n_filters = args.out.channels / args.groups;
  const int depth = args.in.channels / args.groups;
  const int end = get_run_start (args.count, OWN_GROUP, 1);
  __global short *patch =
      AT (short, args.side.offset + get_group_id (0) * args.tiling.pitch);
  Extremes all = NO_EXTREMES;

  for (int unit = get_run_start (args.count, OWN_GROUP, 0); unit < end;) {
    int tile = unit / args.out.channels;
    int3 at = (int3) (tile % tiles_across * TIDL_TILE_WIDTH,
        tile / tiles_across * TIDL_TILE_HEIGHT, unit % args.out.channels);
    int stop = min (unit + n_filters - at.z % n_filters, end);
    short16 inside =
        LANES_16 < (short) min (args.x.length - at.x, TIDL_TILE_WIDTH);
    Extremes seen[2] = { NO_EXTREMES, NO_EXTREMES };

    gather_patch (heap, args, patch,
        (int3) (args.x.origin + at.x * args.x.stride,
            args.y.origin + at.y * args.y.stride, at.z / n_filters * depth));
    for (; unit < stop; unit++, at.z++)
      filter_tile (heap, constants, args, scale, patch, at, inside, seen);
    merge_extremes (&all, seen[0], inside.FRONT);
    merge_extremes (&all, seen[1], inside.BACK);
  }
  report_extremes (STATE (args), fold_extremes (all), extremes);
}

/* An inner product, with all its weights in 16 bits. A work unit is an output.
 */
__kernel void
tidl_multiply_dense (BUFFERS, TidlArgs args)
{
  FIND_HEAP (args.heap_stride);
  __local int extremes[2];
  const TidlScale scale = STATE (args)->scale;
  const int length = args.in.channels;
  int2 seen = NOTHING_SEEN;

  FOR_EACH_UNIT (unit, args)
  {
    __global const short *weights =
        CONSTANT (short, args.weights) + unit * length;
    int8 sums = 0;
    int i = 0;

    for (; i + TIDL_RUN <= length; i += TIDL_RUN)
      sums += multiply_pairs (
          load_run (heap, args.in, i), UNALIGNED (short16, weights + i));

    int4 halves = sums.lo + sums.hi;
    long sum = halves.x + halves.y + halves.z + halves.w;

    for (; i < length; i++)
      sum += weights[i] * load (heap, args.in, i);
    heap[args.out.offset + unit] = finish (
        sum + get_bias (heap, constants, args, scale, unit), scale, &seen);
  }
  report_extremes (STATE (args), seen, extremes);
}
