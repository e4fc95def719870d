/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution for GPUs, as a product of matrices of bytes.
 *
 * A group copies the patch that its tile reads into local memory, with four
 * channels in each word; a deep patch takes several passes. A table gives the
 * place in the patch of each word of a filter. A warp, which is 32 items, makes
 * some rows of 8 outputs of 16 filters, and takes 8 words of them in a beat.
 * The warps of a group share out pixels, filters and beats.
 *
 * A weight that is too large for a byte is a sum of several, and its word is in
 * the table as many times. Signed inputs are raised by 128, and each filter has
 * a correction for that. Sums may wrap on the way, since the result fits.
 *
 * The layout is that of NVIDIA's mma.m16n8k32. The item whose seat in the
 * warp is 4 * major + minor has words minor and minor + 4 of filters major and
 * major + 8, and gets those filters' sums for columns 2 * minor and 2 * minor
 * + 1.
 *
 * Most tests here are of the arguments alone, and vanish where that is a
 * constant.
 */

#define N_MINORS 4
#define HALF_OF_FILTERS (TIDL_WARP_FILTERS / 2)
#define SIGN_BITS 0x80808080u

/* Exact for a dividend and a divisor from 2 to 65535. */
#define RECIPROCAL(divisor) (UINT_MAX / (uint) (divisor) + 1)

/* The bounds are constant, so that the sums can stay in registers. */
#define FOR_EACH_ROW(row, args) \
  UNROLL \
  for (int row = 0; row < TIDL_MAX_WARP_HEIGHT; row++) \
    if (row < (args).tiling.warp_height)

/* Four bytes from @offset on, which may reach into a tensor's margins. */
INLINE uint
load_word (__global uchar *heap, int offset, bool is_aligned)
{
  int start = offset & ~3;

  if (is_aligned)
    return *AT (uint, offset);
  return upsample (*AT (uint, start + 4), *AT (uint, start)) >>
      (offset & 3) * CHAR_BIT;
}

#if NVIDIA_CAPABILITY >= TIDL_MATRIX_CAPABILITY

INLINE uint
pick_bytes (uint low, uint high, uint digits)
{
  uint picked;

  __asm__("prmt.b32 %0, %1, %2, %3;"
          : "=r"(picked)
          : "r"(low), "r"(high), "r"(digits));
  return picked;
}

INLINE uint4
transpose_bytes (uint4 words)
{
  uint a = pick_bytes (words.x, words.y, 0x5140);
  uint b = pick_bytes (words.z, words.w, 0x5140);
  uint c = pick_bytes (words.x, words.y, 0x7362);
  uint d = pick_bytes (words.z, words.w, 0x7362);

  return (uint4) (pick_bytes (a, b, 0x5410), pick_bytes (a, b, 0x7632),
      pick_bytes (c, d, 0x5410), pick_bytes (c, d, 0x7632));
}

#else

INLINE uint4
transpose_bytes (uint4 words)
{
  return as_uint4 (as_uchar16 (words).s048c159d26ae37bf);
}

#endif

/* An item moves blocks of four channels by four columns. @corner.z is the first
 * channel. Those past @last_channel have zero weights, so they just repeat it.
 */
INLINE void
stage_patch (__global uchar *heap, TidlArgs args, __local uint4 *patch,
    int3 corner, int last_channel)
{
  const int across = args.side.width / 4, area = args.side.height * across;
  const int n_blocks = args.side.channels * area;
  const int plane_size = args.in.height * args.in.width;
  const bool is_aligned = (args.in.offset | args.in.width) % 4 == 0;
  const bool overruns =
      args.tiling.n_passes * args.side.channels * TIDL_WORD_CHANNELS >
      args.in.channels / args.groups;

  /* All the loads of a burst come before its stores, so their waits overlap. */
  NO_UNROLL
  for (int first = 0; first < n_blocks;
       first += TIDL_STAGING_BURST * TIDL_MATRIX_GROUP_SIZE) {
    uint words[TIDL_STAGING_BURST][TIDL_WORD_CHANNELS];
    int lefts[TIDL_STAGING_BURST];

    UNROLL
    for (int i = 0; i < TIDL_STAGING_BURST; i++) {
      if (i * TIDL_MATRIX_GROUP_SIZE >= n_blocks)
        continue;

      int index = first + i * TIDL_MATRIX_GROUP_SIZE + (int) get_local_id (0);
      int plane = mul_hi ((uint) index, RECIPROCAL (area));
      int place = index - plane * area;
      int row = mul_hi ((uint) place, RECIPROCAL (across));
      int x = corner.x + (place - row * across) * 4, y = corner.y + row;
      bool inside = (index < n_blocks) & (x > -4) & (x < args.in.width) &
          ((uint) y < (uint) args.in.height);
      int offset = args.in.offset + (inside ? y * args.in.width + x : 0);

      UNROLL
      for (int byte = 0; byte < TIDL_WORD_CHANNELS; byte++) {
        int channel = corner.z + plane * TIDL_WORD_CHANNELS + byte;

        if (overruns)
          channel = min (channel, last_channel);
        words[i][byte] = inside
            ? load_word (heap, offset + channel * plane_size, is_aligned)
            : 0;
      }
      lefts[i] = x;
    }

    UNROLL
    for (int i = 0; i < TIDL_STAGING_BURST; i++) {
      if (i * TIDL_MATRIX_GROUP_SIZE >= n_blocks)
        continue;

      int index = first + i * TIDL_MATRIX_GROUP_SIZE + (int) get_local_id (0);
      int plane = mul_hi ((uint) index, RECIPROCAL (area));
      uint4 pixels = transpose_bytes (
          (uint4) (words[i][0], words[i][1], words[i][2], words[i][3]));

      /* Otherwise a block is all inside, or all outside. */
      if (args.in.width % 4 != 0)
        pixels &= as_uint4 (
            (uint) lefts[i] + (uint4) (0, 1, 2, 3) < (uint) args.in.width);
      if (index < n_blocks)
        patch[index + plane * (args.tiling.pitch / 4 - area)] =
            pixels ^ (args.in.is_signed ? SIGN_BITS : 0);
    }
  }
}

/* take_beat() adds to an item's sums for each row: two columns of one filter,
 * then of the other. */
#if NVIDIA_CAPABILITY >= TIDL_MATRIX_CAPABILITY

typedef struct {
  uint4 weights;
  int2 places;
} Words;

INLINE Words
fetch_words (
    __global const uint4 *weights, __global const int2 *places, int seat)
{
  Words words = { weights[seat], places[seat % N_MINORS] };

  return words;
}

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
take_beat (TidlArgs args, __local const uint *corner, Words words, int seat,
    uint4 *sums)
{
  FOR_EACH_ROW (row, args)
  {
    __local const uint *pixel = corner + seat / N_MINORS * args.x.stride +
        row * args.y.stride * args.side.width;

    sums[row] = multiply_matrices (words.weights,
        (uint2) (pixel[words.places.x], pixel[words.places.y]), sums[row]);
  }
}

#else

/* With no exchange between items, each reads all that its own sums need. */
typedef struct {
  __global const uint4 *weights;
  __global const int2 *places;
} Words;

INLINE Words
fetch_words (
    __global const uint4 *weights, __global const int2 *places, int seat)
{
  Words words = { weights + seat - seat % N_MINORS, places };

  return words;
}

INLINE uint
multiply_word (uint weights, uint values)
{
  int4 products =
      CAST (int4, as_char4 (weights)) * CAST (int4, as_uchar4 (values));

  return products.x + products.y + products.z + products.w;
}

INLINE void
take_beat (TidlArgs args, __local const uint *corner, Words words, int seat,
    uint4 *sums)
{
  NO_UNROLL
  for (int i = 0; i < 2 * N_MINORS; i++) {
    uint2 weights = ((__global const uint2 *) words.weights)[i];
    __local const uint *pixel = corner + seat % N_MINORS * 2 * args.x.stride +
        ((__global const int *) words.places)[i];

    FOR_EACH_ROW (row, args)
    {
      uint left = pixel[0], right = pixel[args.x.stride];

      sums[row] += (uint4) (multiply_word (weights.x, left),
          multiply_word (weights.x, right), multiply_word (weights.y, left),
          multiply_word (weights.y, right));
      pixel += args.y.stride * args.side.width;
    }
  }
}

#endif

#define BEAT_BURST \
  (NVIDIA_CAPABILITY >= TIDL_MATRIX_CAPABILITY ? TIDL_BEAT_BURST : 1)

INLINE void
store_columns (
    __global uchar *heap, TidlView out, int offset, int2 values, int2 inside)
{
  if ((out.offset | out.width) % 2 == 0) {
    if (inside.x)
      *AT (ushort, offset) = values.x & UCHAR_MAX | values.y << CHAR_BIT;
    return;
  }
  if (inside.x)
    heap[offset] = values.x;
  if (inside.y)
    heap[offset + 1] = values.y;
}

/* Finishes two columns and all the rows of a filter, from @at on. */
INLINE void
finish_columns (__global uchar *heap, TidlArgs args, TidlScale scale, Bias bias,
    int3 at, const int2 *sums, int2 *seen)
{
  const TidlTiling tiling = args.tiling;
  const Ramp ramp = prepare_ramp (scale, bias);
  const int2 columns =
      args.x.length % (tiling.warps_across * TIDL_WARP_WIDTH) == 0
      ? (int2) -1
      : (int2) (0, 1) < args.x.length - at.x;
  const bool all_rows =
      args.y.length % (tiling.warps_down * tiling.warp_height) == 0;
  const int plane = args.out.offset + at.z * args.out.height * args.out.width;
  int2 least = INT_MAX, greatest = INT_MIN, above = 0;

  FOR_EACH_ROW (row, args)
  {
    int y = at.y + row;
    int2 inside = all_rows || y < args.y.length ? columns : (int2) 0;
    int2 lowered = inside ? sums[row] : (int2) INT_MIN;
    int2 values = REQUANTIZE_SUMS (int2, sums[row], ramp, scale);
    int pooled;

    least = min (least, inside ? sums[row] : (int2) INT_MAX);
    greatest = max (greatest, lowered);
    if (args.pooling == TIDL_POOL_NONE) {
      store_columns (
          heap, args.out, plane + y * args.out.width + at.x, values, inside);
      continue;
    }

    /* The greatest sum gives the greatest value. */
    values = args.pooling == TIDL_POOL_MAX ? lowered : values & inside;
    pooled = args.pooling == TIDL_POOL_MAX
        ? REQUANTIZE_SUMS (int,
              max (max (above.x, above.y), max (values.x, values.y)), ramp,
              scale)
        : ROUND_SHIFT (above.x + above.y + values.x + values.y, 2);
    if (row % 2 == 1 && at.x / 2 < args.out.width && y / 2 < args.out.height)
      heap[plane + y / 2 * args.out.width + at.x / 2] = pooled;
    above = values;
  }

  int2 own = (int2) (min (least.x, least.y), max (greatest.x, greatest.y));

  if (own.x <= own.y) {
    own = ACTIVATE (int2, own, bias);
    *seen = (int2) (min (seen->x, own.x), max (seen->y, own.y));
  }
}

/* The patch's memory carries the other shares' sums to the first. */
INLINE void
gather_shares (TidlArgs args, __local uint4 *partial, uint4 *sums)
{
  const int share_size = TIDL_MATRIX_GROUP_SIZE / args.tiling.n_shares;
  const int item = get_local_id (0);

  FOR_EACH_ROW (row, args)
  {
    if (args.tiling.n_shares > 1)
      partial[row * TIDL_MATRIX_GROUP_SIZE + item] = sums[row];
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = share_size; item < share_size && i < TIDL_MATRIX_GROUP_SIZE;
       i += share_size) {
    FOR_EACH_ROW (row, args)
    {
      sums[row] += partial[row * TIDL_MATRIX_GROUP_SIZE + i + item];
    }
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
INLINE void
convolve_matrix (BUFFERS, TidlArgs args, int2 group_of_all,
    __local uint4 *patch, __local int *extremes)
{
  const TidlTiling tiling = args.tiling;
  const int seat = (uint) get_local_id (0) % TIDL_WARP_SIZE;
  const int depth = args.in.channels / args.groups;
  const int n_filters = args.out.channels / args.groups;
  uint warp = (uint) get_local_id (0) / TIDL_WARP_SIZE, unit = group_of_all.x;

  const int x = take_digit (&warp, tiling.warps_across) * TIDL_WARP_WIDTH;
  const int y = take_digit (&warp, tiling.warps_down) * tiling.warp_height;
  const int bank = take_digit (&warp, tiling.filter_warps) +
      take_digit (&unit, tiling.n_banks / tiling.filter_warps) *
          tiling.filter_warps;
  const int share = take_digit (&warp, tiling.n_shares);
  const int group = take_digit (&unit, args.groups);
  const int left = take_digit (&unit, tiling.tiles_across) *
      tiling.warps_across * TIDL_WARP_WIDTH;
  const int top = unit * tiling.warps_down * tiling.warp_height;
  const int filter = bank * TIDL_WARP_FILTERS + seat / N_MINORS;

  /* These come first, so that they arrive while the patch does. */
  const int2 channels = group * n_filters +
      min ((int2) (filter, filter + HALF_OF_FILTERS), (int2) (n_filters - 1));
  const TidlScale scale = STATE (args)->scale;
  const int2 biases = (int2) (CONSTANT (int, args.biases)[channels.x],
      CONSTANT (int, args.biases)[channels.y]);
  const uint2 corrections = !args.in.is_signed || share > 0
      ? (uint2) 0
      : (uint2) (CONSTANT (uint, tiling.corrections)[channels.x],
            CONSTANT (uint, tiling.corrections)[channels.y]);

  __global const int2 *places =
      CONSTANT (int2, args.taps) + share * tiling.n_beats * N_MINORS;
  __local const uint *corner = (__local const uint *) patch + tiling.lead +
      y * args.y.stride * args.side.width + x * args.x.stride;
  uint4 sums[TIDL_MAX_WARP_HEIGHT];

  UNROLL
  for (int row = 0; row < TIDL_MAX_WARP_HEIGHT; row++)
    sums[row] = 0;

  NO_UNROLL
  for (int pass = 0; pass < tiling.n_passes; pass++) {
    __global const uint4 *weights = CONSTANT (uint4, args.weights) +
        (((group * tiling.n_banks + bank) * tiling.n_passes + pass) *
                tiling.n_shares +
            share) *
            tiling.n_beats * TIDL_WARP_SIZE;
    Words ahead[BEAT_BURST];

    UNROLL
    for (int i = 0; i < BEAT_BURST; i++) {
      int next = min (i, tiling.n_beats - 1);

      ahead[i] = fetch_words (
          weights + next * TIDL_WARP_SIZE, places + next * N_MINORS, seat);
    }
    stage_patch (heap, args, patch,
        (int3) (args.x.origin - tiling.lead + left * args.x.stride,
            args.y.origin + top * args.y.stride,
            group * depth + pass * args.side.channels * TIDL_WORD_CHANNELS),
        (group + 1) * depth - 1);
    barrier (CLK_LOCAL_MEM_FENCE);

    for (int first = 0; first < tiling.n_beats; first += BEAT_BURST) {
      UNROLL
      for (int i = 0; i < BEAT_BURST; i++) {
        int next = first + i + BEAT_BURST;

        if (first + i < tiling.n_beats)
          take_beat (args, corner, ahead[i], seat, sums);
        if (next < tiling.n_beats)
          ahead[i] = fetch_words (
              weights + next * TIDL_WARP_SIZE, places + next * N_MINORS, seat);
      }
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }
  gather_shares (args, patch, sums);

  const int3 at = (int3) (left + x + seat % N_MINORS * 2, top + y, 0);
  int2 upper[TIDL_MAX_WARP_HEIGHT], lower[TIDL_MAX_WARP_HEIGHT];
  int2 seen = NOTHING_SEEN;

  UNROLL
  for (int row = 0; row < TIDL_MAX_WARP_HEIGHT; row++) {
    upper[row] = as_int2 (sums[row].lo + corrections.x);
    lower[row] = as_int2 (sums[row].hi + corrections.y);
  }
  if (share == 0 && filter < n_filters)
    finish_columns (heap, args, scale, limit_bias (scale, biases.x),
        (int3) (at.xy, channels.x), upper, &seen);
  if (share == 0 && filter + HALF_OF_FILTERS < n_filters)
    finish_columns (heap, args, scale, limit_bias (scale, biases.y),
        (int3) (at.xy, channels.y), lower, &seen);
  report_extremes (STATE (args), seen, extremes);
}
