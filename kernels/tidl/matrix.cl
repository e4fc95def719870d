/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution for GPUs, as a product of matrices of bytes.
 *
 * A group copies the patch that its tile reads into local memory, with four
 * channels in each word; a deep patch takes several passes. A table gives the
 * place in the patch of each word of a filter. A warp, which is 32 items, makes
 * 8x4 outputs of 16 filters, and takes 8 words of them in a step. The warps of
 * a group share out pixels, filters and, if the layer is small, steps.
 *
 * Weights need nine bits, but those of one layer span at most 256 values. So
 * each is split into two bytes: a centre that all share, and the rest. Signed
 * inputs are raised by 128, and each filter has a correction for that. Sums may
 * wrap on the way, since the result fits.
 *
 * The layout is that of NVIDIA's mma.m16n8k32. With lane = 4 * major + minor,
 * an item has words minor and minor + 4 of filters major and major + 8, and
 * gets those filters' sums for columns 2 * minor and 2 * minor + 1. */

#define N_MINORS 4
#define HALF_OF_FILTERS (TIDL_WARP_FILTERS / 2)
#define SIGN_BITS 0x80808080u

/* Exact for a dividend and a divisor from 2 to 65535. */
#define RECIPROCAL(divisor) (UINT_MAX / (uint) (divisor) + 1)

/* @corner.z is the first channel. Those past @last_channel have zero weights,
 * so they just repeat it. */
INLINE void
stage_patch (__global const uchar *heap, TidlStep step, __local uint *patch,
    int3 corner, int last_channel)
{
  const int area = step.side.height * step.side.width;
  const int plane_size = step.in.height * step.in.width;
  const uint per_area = RECIPROCAL (area);
  const uint per_width = RECIPROCAL (step.side.width);
  const int n_words = step.side.channels * area;
  __global const uchar *in = heap + step.in.offset;

  /* All the loads of a batch come before its stores, so their waits overlap. */
  for (int first = get_local_id (0); first < n_words;
       first += TIDL_STAGING_BATCH * TIDL_MATRIX_GROUP_SIZE) {
    uint words[TIDL_STAGING_BATCH];

    UNROLL
    for (int i = 0; i < TIDL_STAGING_BATCH; i++) {
      int index = first + i * TIDL_MATRIX_GROUP_SIZE;
      int plane = mul_hi ((uint) index, per_area), place = index - plane * area;
      int row = mul_hi ((uint) place, per_width);
      uint x = corner.x + place - row * step.side.width, y = corner.y + row;
      bool inside = (index < n_words) & (x < (uint) step.in.width) &
          (y < (uint) step.in.height);
      uint position = inside ? y * step.in.width + x : 0, word = 0;

      UNROLL
      for (int byte = 0; byte < TIDL_WORD_CHANNELS; byte++) {
        int channel =
            min (corner.z + plane * TIDL_WORD_CHANNELS + byte, last_channel);

        word |= (uint) in[channel * plane_size + position] << byte * CHAR_BIT;
      }
      words[i] = inside ? word : 0;
    }

    UNROLL
    for (int i = 0; i < TIDL_STAGING_BATCH; i++) {
      int index = first + i * TIDL_MATRIX_GROUP_SIZE;
      int plane = mul_hi ((uint) index, per_area);

      if (index < n_words)
        patch[index + plane * (step.tiling.pitch - area)] =
            words[i] ^ (step.in.is_signed ? SIGN_BITS : 0);
    }
  }
}

/* take_steps() adds to an item's sums for each row: two columns of one filter,
 * then of the other. */
#if NVIDIA_CAPABILITY >= 80

#define ONES 0x01010101u

INLINE uint4
multiply_matrices (uint4 weights, uint2 values, uint4 sums)
{
  uint a = sums.x, b = sums.y, c = sums.z, d = sums.w;

  __asm__ volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
                   "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                   "{%0, %1, %2, %3};"
                   : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
                   : "r"(weights.x), "r"(weights.y), "r"(weights.z),
                   "r"(weights.w), "r"(values.x), "r"(values.y));
  return (uint4) (a, b, c, d);
}

/* The instruction wants column "major" of the inputs from each item. */
INLINE void
take_steps (TidlStep step, __local const uint *corner,
    __global const uint4 *weights, __global const int2 *places, int lane,
    uint4 *sums)
{
  const uint4 centers = (uchar) step.tiling.center * ONES;
  uint4 own_weights[TIDL_STEP_BATCH];
  int2 own_places[TIDL_STEP_BATCH];

  UNROLL
  for (int i = 0; i < TIDL_STEP_BATCH; i++) {
    own_weights[i] = weights[i * TIDL_WARP_SIZE + lane];
    own_places[i] = places[i * N_MINORS + lane % N_MINORS];
  }
  corner += lane / N_MINORS * step.x.stride;

  UNROLL
  for (int i = 0; i < TIDL_STEP_BATCH; i++) {
    UNROLL
    for (int row = 0; row < TIDL_WARP_HEIGHT; row++) {
      __local const uint *pixel =
          corner + row * step.y.stride * step.side.width;
      uint2 values = (uint2) (pixel[own_places[i].x], pixel[own_places[i].y]);

      sums[row] = multiply_matrices (own_weights[i], values, sums[row]);
      sums[row] = multiply_matrices (centers, values, sums[row]);
    }
  }
}

#else

INLINE uint
multiply_word (int4 weights, uint values)
{
  int4 products = weights * CAST (int4, as_uchar4 (values));

  return products.x + products.y + products.z + products.w;
}

INLINE void
take_word (TidlStep step, __local const uint *pixel, uint2 weights, uint4 *sums)
{
  int4 first = CAST (int4, as_char4 (weights.x)) + step.tiling.center;
  int4 second = CAST (int4, as_char4 (weights.y)) + step.tiling.center;

  UNROLL
  for (int row = 0; row < TIDL_WARP_HEIGHT; row++) {
    uint left = pixel[0], right = pixel[step.x.stride];

    sums[row] +=
        (uint4) (multiply_word (first, left), multiply_word (first, right),
            multiply_word (second, left), multiply_word (second, right));
    pixel += step.y.stride * step.side.width;
  }
}

/* With no exchange between items, each reads all that its own sums need. */
INLINE void
take_steps (TidlStep step, __local const uint *corner,
    __global const uint4 *weights, __global const int2 *places, int lane,
    uint4 *sums)
{
  corner += lane % N_MINORS * 2 * step.x.stride;
  weights += lane - lane % N_MINORS;

  NO_UNROLL
  for (int i = 0; i < TIDL_STEP_BATCH * N_MINORS; i++) {
    uint4 words = weights[i / N_MINORS * TIDL_WARP_SIZE + i % N_MINORS];

    take_word (step, corner + places[i].x, words.lo, sums);
    take_word (step, corner + places[i].y, words.hi, sums);
  }
}

#endif

/* Finishes two columns and all the rows of a filter, from @at on. */
INLINE void
finish_columns (
    __global uchar *heap, TidlStep step, int3 at, const int2 *sums, int2 *seen)
{
  const TidlScale scale = STATE (step)->scale;
  const Bias bias = prepare_bias (heap, step, scale, at.z);
  const int correction = AT (int, step.tiling.corrections)[at.z];
  /* What a position outside the output gives to pooling. */
  const int2 absent = step.pooling == TIDL_POOL_MAX ? scale.out_min : 0;
  __global uchar *plane =
      heap + step.out.offset + at.z * step.out.height * step.out.width;
  int2 above = absent;

  UNROLL
  for (int row = 0; row < TIDL_WARP_HEIGHT; row++) {
    int y = at.y + row;
    int2 inside =
        (int2) (0, 1) < (y < step.y.length ? step.x.length - at.x : 0);
    int2 accumulators = ACTIVATE (
        int2, as_int2 (as_uint2 (sums[row]) + (uint) correction), bias);
    int2 least = inside ? accumulators : (int2) INT_MAX;
    int2 greatest = inside ? accumulators : (int2) INT_MIN;
    int2 values = inside ? REQUANTIZE (int2, accumulators, scale) : absent;

    *seen = (int2) (min (seen->x, min (least.x, least.y)),
        max (seen->y, max (greatest.x, greatest.y)));

    if (step.pooling == TIDL_POOL_NONE) {
      __global uchar *to = plane + y * step.out.width + at.x;

      if (inside.y && IS_ALIGNED (to, sizeof (ushort))) {
        *(__global ushort *) to = as_ushort (CAST (uchar2, values & UCHAR_MAX));
      } else {
        if (inside.x)
          to[0] = values.x;
        if (inside.y)
          to[1] = values.y;
      }
    } else if (row % 2 == 1 && at.x / 2 < step.out.width &&
        y / 2 < step.out.height) {
      plane[y / 2 * step.out.width + at.x / 2] = step.pooling == TIDL_POOL_MAX
          ? max (max (above.x, above.y), max (values.x, values.y))
          : ROUND_SHIFT (above.x + above.y + values.x + values.y, 2);
    }
    above = values;
  }
}

/* Takes the next digit off a number in a mixed base. */
INLINE int
take_digit (uint *number, uint base)
{
  uint digit = *number % base;

  *number /= base;
  return digit;
}

/* A work unit is a group: a tile of some filters of one group of channels. */
__kernel void
tidl_convolve_matrix (__global uchar *heap, TidlStep step)
{
  __local uint patch[TIDL_PATCH_WORDS] __attribute__ ((aligned (16)));
  __local int extremes[2];
  const TidlTiling tiling = step.tiling;
  const int item = get_local_id (0), lane = item % TIDL_WARP_SIZE;
  const int depth = step.in.channels / step.groups;
  const int n_filters = step.out.channels / step.groups;
  uint warp = item / TIDL_WARP_SIZE, unit = get_group_id (0);

  const int x = take_digit (&warp, tiling.warps_across) * TIDL_WARP_WIDTH;
  const int y = take_digit (&warp, TIDL_WARPS_DOWN) * TIDL_WARP_HEIGHT;
  const int bank = take_digit (&warp, tiling.filter_warps) +
      take_digit (&unit, tiling.n_banks / tiling.filter_warps) *
          tiling.filter_warps;
  const int share = warp;
  const int group = take_digit (&unit, step.groups);
  const int left = take_digit (&unit, tiling.tiles_across) *
      tiling.warps_across * TIDL_WARP_WIDTH;
  const int top = unit * TIDL_WARPS_DOWN * TIDL_WARP_HEIGHT;

  __global const uint4 *weights = AT (uint4, step.weights) +
      (group * tiling.n_banks + bank) * tiling.n_passes * tiling.n_steps *
          TIDL_WARP_SIZE;
  uint4 sums[TIDL_WARP_HEIGHT];

  UNROLL
  for (int row = 0; row < TIDL_WARP_HEIGHT; row++)
    sums[row] = 0;

  for (int pass = 0; pass < tiling.n_passes; pass++) {
    stage_patch (heap, step, patch,
        (int3) (step.x.origin + left * step.x.stride,
            step.y.origin + top * step.y.stride,
            group * depth + pass * step.side.channels * TIDL_WORD_CHANNELS),
        (group + 1) * depth - 1);
    barrier (CLK_LOCAL_MEM_FENCE);

    for (int i = share * TIDL_STEP_BATCH; i < tiling.n_steps;
         i += tiling.n_shares * TIDL_STEP_BATCH)
      take_steps (step,
          patch + y * step.y.stride * step.side.width + x * step.x.stride,
          weights + (pass * tiling.n_steps + i) * TIDL_WARP_SIZE,
          AT (int2, step.taps) + i * N_MINORS, lane, sums);
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  /* The patch's memory now carries the other shares' sums to the first. */
  __local uint4 *partial = (__local uint4 *) patch + item;

  UNROLL
  for (int row = 0; row < TIDL_WARP_HEIGHT; row++) {
    if (share > 0)
      partial[row * TIDL_MATRIX_GROUP_SIZE] = sums[row];
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  int2 seen = NOTHING_SEEN;

  if (share == 0) {
    const int share_size = TIDL_MATRIX_GROUP_SIZE / tiling.n_shares;
    int filter = bank * TIDL_WARP_FILTERS + lane / N_MINORS;
    int3 at = (int3) (left + x + lane % N_MINORS * 2, top + y,
        group * n_filters + filter);
    int2 first[TIDL_WARP_HEIGHT], second[TIDL_WARP_HEIGHT];

    UNROLL
    for (int row = 0; row < TIDL_WARP_HEIGHT; row++) {
      for (int i = 1; i < tiling.n_shares; i++)
        sums[row] += partial[row * TIDL_MATRIX_GROUP_SIZE + i * share_size];
      first[row] = as_int2 (sums[row].lo);
      second[row] = as_int2 (sums[row].hi);
    }
    if (filter < n_filters)
      finish_columns (heap, step, at, first, &seen);
    if (filter + HALF_OF_FILTERS < n_filters)
      finish_columns (
          heap, step, at + (int3) (0, 0, HALF_OF_FILTERS), second, &seen);
  }
  report_extremes (STATE (step), seen, extremes);
}
