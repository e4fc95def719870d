/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution as a product of matrices. A team computes a tile of BANDS bands
 * of pixels by BLOCKS blocks of filters.
 *
 * The layout is that of NVIDIA's mma.m16n8k16, with the filters on its left.
 * An item's seat in its team is 4 * major + minor. In each round it loads piece
 * "minor" of pixel "major" of each band, and of the filters from 4 * major of
 * each block. It sums those four filters for the pixels 2 * minor and the next.
 * Tensor cores take the pieces from the items' registers. Without them, the
 * items exchange their pieces through local memory.
 *
 * The host also defines IS_HALF for the arithmetic, FETCH, HAS_GATES, and:
 * IS_POINTWISE  if input pixel i lies under output pixel i, evenly spaced
 * IS_EVEN       if the pixels of the output and the residual are evenly spaced
 * IS_SPLIT      if teams may share a tile's terms
 * STAGES        the rounds that tensor cores load ahead */

#define N_TEAMS (GROUP_SIZE / NN_TEAM)
#define N_SUMS (2 * BANDS * BLOCKS)
#define N_WEIGHTS (4 * BLOCKS)
#define HAS_TENSOR_CORES (HAS_PTX && IS_HALF)

#if IS_HALF
#define N_TERMS 8
typedef float8 Terms;
#define PACK(terms) ((uint4) (narrow ((terms).lo), narrow ((terms).hi)))
#define UNPACK(piece) ((float8) (widen ((piece).lo), widen ((piece).hi)))
#define FOR_TERMS(vector_at) ((float8) (vector_at (0), vector_at (LANES)))
#define VECTOR_AT(terms, lane) ((lane) ? (terms).hi : (terms).lo)
#else
#define N_TERMS 4
typedef float4 Terms;
#define PACK as_uint4
#define UNPACK as_float4
#define FOR_TERMS(vector_at) vector_at (0)
#define VECTOR_AT(terms, lane) (terms)
#endif

/* What an item loads in one round. */
typedef struct {
  uint4 inputs[BANDS], weights[N_WEIGHTS];
} Pieces;

/* Where it loads them from. */
typedef struct {
  int ys[BANDS], xs[BANDS];
  uint corners[BANDS], gates[BANDS];
  __global const uint4 *filters;
  int minor;
} Sources;

typedef struct {
  int dy, dx;
  uint channel, shift;
  bool exists;
} Tap;

INLINE Tap
find_tap (const NnTiles *tiles, uint term)
{
  Tap tap = { 0, 0, term, term, term < tiles->n_terms };

  if (!IS_POINTWISE && FETCH != NN_FETCH_DEPTHWISE) {
    tap.channel = take_digit (&term, tiles->depth);
    tap.dx = take_digit (&term, tiles->taps_across) * tiles->x.dilation;
    tap.dy = term * tiles->y.dilation;
    tap.shift = tap.channel + (uint) tap.dy * tiles->in.row_stride +
        (uint) tap.dx * tiles->in.pixel_stride;
  }
  return tap;
}

INLINE bool
is_inside (const NnTiles *tiles, const Sources *sources, int band, Tap tap)
{
  return tap.exists &
      (IS_POINTWISE |
          (((uint) (sources->ys[band] + tap.dy) < (uint) tiles->y.in_size) &
              ((uint) (sources->xs[band] + tap.dx) < (uint) tiles->x.in_size)));
}

INLINE Terms
load_terms (__global const float *heap, int storage, uint index, bool is_wanted)
{
#if IS_HALF
  if (storage == NN_HALVES) {
    const uint4 piece =
        load_16_if ((__global const ushort *) heap + index, is_wanted);

    return UNPACK (piece);
  }
#endif
#define AT(lane) load_if (heap, NN_FLOATS, index + lane, is_wanted)
  return FOR_TERMS (AT);
#undef AT
}

#if FETCH == NN_FETCH_PIECES

INLINE void
fetch_inputs (BUFFERS, const NnTiles *tiles, const Sources *sources, uint term,
    uint4 *inputs)
{
  const Tap tap = find_tap (tiles, term);

  UNROLL
  for (int i = 0; i < BANDS; i++) {
    const uint index = sources->corners[i] + tap.shift;
    const bool is_wanted = is_inside (tiles, sources, i, tap);

    if (IS_HALF && IN_STORAGE == NN_HALVES && !HAS_GATES) {
      inputs[i] =
          load_16_if ((__global const ushort *) heap + index, is_wanted);
    } else {
      Terms terms = load_terms (heap, IN_STORAGE, index, is_wanted);

      if (HAS_GATES)
        terms *= load_terms (
            heap, NN_FLOATS, sources->gates[i] + tap.channel, is_wanted);
      inputs[i] = PACK (terms);
    }
  }
}

#elif FETCH == NN_FETCH_VALUES

INLINE void
fetch_inputs (BUFFERS, const NnTiles *tiles, const Sources *sources, uint term,
    uint4 *inputs)
{
  float values[BANDS][N_TERMS];

  UNROLL
  for (int k = 0; k < N_TERMS; k++) {
    const Tap tap = find_tap (tiles, term + k);

    UNROLL
    for (int i = 0; i < BANDS; i++) {
      const bool is_wanted = is_inside (tiles, sources, i, tap);
      const float value = load_value (heap, IN_STORAGE,
          is_wanted ? sources->corners[i] + tap.shift : tiles->in.offset);

      values[i][k] = is_wanted ? value : 0;
    }
  }
  UNROLL
  for (int i = 0; i < BANDS; i++) {
#define AT(k) \
  (float4) (values[i][k], values[i][k + 1], values[i][k + 2], values[i][k + 3])
    const Terms terms = FOR_TERMS (AT);
#undef AT

    inputs[i] = PACK (terms);
  }
}

#else

INLINE void
fetch_inputs (BUFFERS, const NnTiles *tiles, const Sources *sources, uint term,
    uint4 *inputs)
{
  const bool exists = term < tiles->n_terms;
  const uint channel = exists ? term : 0;
  NnActivation activation = tiles->depthwise;
  Terms sums[BANDS] = { 0 };

#ifdef DEPTHWISE_FUNCTION
  activation.function = DEPTHWISE_FUNCTION;
#endif
  UNROLL
  for (int k = 0; k < NN_FETCHED_TAPS * NN_FETCHED_TAPS; k++) {
    const Tap tap = { k / NN_FETCHED_TAPS, k % NN_FETCHED_TAPS,
      .exists = exists };
    const uint shift = channel + (uint) tap.dy * tiles->in.row_stride +
        (uint) tap.dx * tiles->in.pixel_stride;
#define AT(lane) \
  load_constants ( \
      weights, tiles->depthwise_filters + k * tiles->n_terms + channel + lane)
    const Terms factors = FOR_TERMS (AT);
#undef AT

    UNROLL
    for (int i = 0; i < BANDS; i++)
      sums[i] += factors *
          load_terms (heap, IN_STORAGE, sources->corners[i] + shift,
              is_inside (tiles, sources, i, tap));
  }
  UNROLL
  for (int i = 0; i < BANDS; i++) {
#define AT(lane) \
  limit (activate ( \
             weights, activation, VECTOR_AT (sums[i], lane), channel + lane), \
      activation.low, activation.high)
    const Terms terms = FOR_TERMS (AT);
#undef AT

    inputs[i] = exists ? PACK (terms) : (uint4) (0);
  }
}

#endif

/* A round past the last has zeros as its inputs. */
INLINE void
fetch (BUFFERS, const NnTiles *tiles, const Sources *sources, int round,
    Pieces *pieces)
{
  __global const uint4 *filters = sources->filters +
      (uint) min (round, tiles->n_rounds - 1) * (4 * NN_TEAM);

  UNROLL
  for (int i = 0; i < N_WEIGHTS; i++)
    pieces->weights[i] =
        filters[(i / 4 * tiles->n_rounds * 4 + i % 4) * NN_TEAM];
  fetch_inputs (heap, weights, tiles, sources,
      (round * NN_ROUND_PIECES + sources->minor) * N_TERMS, pieces->inputs);
}

/* The sums of pixel 2 * minor + @side of a band, for the filters of a block. */
#define SUM(band, side, block) sums[(2 * (band) + (side)) * BLOCKS + (block)]

#if HAS_TENSOR_CORES

#define ROOM N_SUMS

INLINE float4
multiply_matrices (uint4 filters, uint2 pixels, float4 sums)
{
  float a = sums.x, b = sums.y, c = sums.z, d = sums.w;

  __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                   "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
                   "{%0, %1, %2, %3};"
                   : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
                   : "r"(filters.x), "r"(filters.y), "r"(filters.z),
                   "r"(filters.w), "r"(pixels.x), "r"(pixels.y));
  return (float4) (a, b, c, d);
}

INLINE void
sum_terms (BUFFERS, const NnTiles *tiles, const Sources *sources, int part,
    int n_parts, __local uint4 *room, float4 *sums)
{
  /* Each holds two filters for two pixels. */
  float4 squares[BANDS][2 * BLOCKS] = { 0 };
  Pieces pieces[STAGES];

  UNROLL
  for (int stage = 0; stage < STAGES; stage++)
    fetch (
        heap, weights, tiles, sources, part + stage * n_parts, &pieces[stage]);
  NO_UNROLL
  for (int round = part; round < tiles->n_rounds;) {
    UNROLL
    for (int stage = 0; stage < STAGES; stage++, round += n_parts) {
      const Pieces *now = &pieces[stage];

      if (stage > 0 && round >= tiles->n_rounds)
        break;
      UNROLL
      for (int k = 0; k < 2; k++) {
        UNROLL
        for (int i = 0; i < BANDS; i++) {
          UNROLL
          for (int j = 0; j < 2 * BLOCKS; j++)
            squares[i][j] = multiply_matrices (now->weights[2 * j + k],
                k ? now->inputs[i].hi : now->inputs[i].lo, squares[i][j]);
        }
      }
      if (round + STAGES * n_parts < tiles->n_rounds)
        fetch (heap, weights, tiles, sources, round + STAGES * n_parts,
            &pieces[stage]);
    }
  }
  UNROLL
  for (int i = 0; i < BANDS; i++) {
    UNROLL
    for (int j = 0; j < BLOCKS; j++) {
      const float8 both = (float8) (squares[i][2 * j], squares[i][2 * j + 1]);

      SUM (i, 0, j) = both.even;
      SUM (i, 1, j) = both.odd;
    }
  }
}

#else

#define ROOM \
  (IS_SPLIT && N_SUMS > BANDS + N_WEIGHTS ? N_SUMS : BANDS + N_WEIGHTS)

#if HAS_PTX
#define AWAIT_TEAM() __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#define UNROLL_ROUND UNROLL
#else
#define AWAIT_TEAM() barrier (CLK_LOCAL_MEM_FENCE)
#define UNROLL_ROUND NO_UNROLL
#endif

/* This order spreads both the writes and the reads over the banks. */
#define PLACE(array, major, minor) \
  ((array) *NN_TEAM + (minor) *NN_BAND_PIXELS + ((major) ^ 2 * (minor)))

INLINE float
add_products (float sum, Terms a, Terms b)
{
  sum = a.s3 * b.s3 + (a.s2 * b.s2 + (a.s1 * b.s1 + (a.s0 * b.s0 + sum)));
#if IS_HALF
  sum = a.s7 * b.s7 + (a.s6 * b.s6 + (a.s5 * b.s5 + (a.s4 * b.s4 + sum)));
#endif
  return sum;
}

/* Adds the products of piece @k of the round. */
INLINE void
multiply_pieces (
    __local const uint4 *room, int major, int minor, int k, float4 *sums)
{
  Terms filters[N_WEIGHTS];

  UNROLL
  for (int j = 0; j < N_WEIGHTS; j += 2) {
    const uint8 pair = (uint8) (room[PLACE (BANDS + j, major, k)],
        room[PLACE (BANDS + j + 1, major, k)]);

    filters[j] = UNPACK (pair.even);
    filters[j + 1] = UNPACK (pair.odd);
  }
  UNROLL
  for (int i = 0; i < 2 * BANDS; i++) {
    const uint4 piece = room[PLACE (i / 2, 2 * minor + i % 2, k)];
    const Terms pixel = UNPACK (piece);

    UNROLL
    for (int j = 0; j < BLOCKS; j++) {
      const float4 sum = SUM (0, i, j);

      SUM (0, i, j) = (float4) (add_products (sum.s0, pixel, filters[4 * j]),
          add_products (sum.s1, pixel, filters[4 * j + 1]),
          add_products (sum.s2, pixel, filters[4 * j + 2]),
          add_products (sum.s3, pixel, filters[4 * j + 3]));
    }
  }
}

INLINE void
sum_terms (BUFFERS, const NnTiles *tiles, const Sources *sources, int part,
    int n_parts, __local uint4 *room, float4 *sums)
{
  const int major = get_local_id (0) % NN_TEAM / 4, minor = sources->minor;
  Pieces pieces;

  UNROLL
  for (int i = 0; i < N_SUMS; i++)
    sums[i] = 0;
  /* Each round's loads are in flight while the round before is summed. */
  fetch (heap, weights, tiles, sources, part, &pieces);
  NO_UNROLL
  for (int round = 0; round < tiles->n_rounds; round += n_parts) {
    UNROLL
    for (int i = 0; i < BANDS; i++)
      room[PLACE (i, major, minor)] = pieces.inputs[i];
    UNROLL
    for (int j = 0; j < N_WEIGHTS; j++)
      room[PLACE (BANDS + j, major, minor)] = pieces.weights[j];
    AWAIT_TEAM ();
    if (round + n_parts < tiles->n_rounds)
      fetch (heap, weights, tiles, sources, round + n_parts + part, &pieces);
    UNROLL_ROUND
    for (int k = 0; k < NN_ROUND_PIECES; k++)
      multiply_pieces (room, major, minor, k, sums);
    AWAIT_TEAM ();
  }
}

#endif

/* An item's outputs. Its filters count from the start of their group. */
typedef struct {
  int first_pixel, first_filter;
  int group_channel, group_bias;
} Outputs;

typedef struct {
  uint out, residual, bias;
  int count;
} Target;

INLINE Target
find_target (const NnTiles *tiles, const Outputs *outputs, uint index)
{
  const NnEpilogue *epilogue = &tiles->epilogue;
  const int filter = outputs->first_filter + index % BLOCKS * NN_BLOCK_FILTERS;
  const uint channel = outputs->group_channel + filter;
  const uint pixel = outputs->first_pixel +
      index / BLOCKS / 2 * NN_BAND_PIXELS + index / BLOCKS % 2;
  uint image = IS_EVEN ? 0 : pixel;
  const uint x = IS_EVEN ? pixel : take_digit (&image, tiles->width);
  const uint y = IS_EVEN ? 0 : take_digit (&image, tiles->height);

  return (Target){ locate (epilogue->out, image, y, x) + channel,
    locate (epilogue->residual, image, y, x) + channel,
    outputs->group_bias + filter,
    pixel < tiles->n_pixels ? tiles->n_filters - filter : 0 };
}

INLINE void
find_windows (
    const NnTiles *tiles, int first_pixel, int group, Sources *sources)
{
  UNROLL
  for (int i = 0; i < BANDS; i++) {
    const uint pixel =
        min (first_pixel + i * NN_BAND_PIXELS, tiles->n_pixels - 1);
    uint image = pixel;
    const int x = take_digit (&image, tiles->width);
    const int y = take_digit (&image, tiles->height);

    sources->ys[i] = tiles->y.origin + y * tiles->y.stride;
    sources->xs[i] = tiles->x.origin + x * tiles->x.stride;
    sources->corners[i] = group * tiles->depth.value +
        (IS_POINTWISE
                ? locate (tiles->in, 0, 0, pixel)
                : locate (tiles->in, image, sources->ys[i], sources->xs[i]));
    sources->gates[i] = locate (tiles->gates, image, 0, 0);
  }
}

KERNEL
nn_tiles (BUFFERS, const NnTiles arguments)
{
  __local uint4
      rooms[IS_SPLIT || !HAS_TENSOR_CORES ? N_TEAMS * ROOM * NN_TEAM : 1];
  const NnTiles *tiles = &arguments;
  const NnEpilogue epilogue = specialize (tiles->epilogue);
  const int seat = get_local_id (0) % NN_TEAM,
            team = get_local_id (0) / NN_TEAM;
  const int part_shift = IS_SPLIT ? tiles->part_shift : 0;
  const int n_parts = 1 << part_shift, part = team & (n_parts - 1);
  const int tile = team >> part_shift, across_shift = tiles->across_shift;
  uint row = get_group_id (0);
  const int column = take_digit (&row, tiles->groups_across) << across_shift |
      (tile & ((1 << across_shift) - 1));
  const int first_pixel = BANDS * NN_BAND_PIXELS *
      (row * (N_TEAMS >> part_shift >> across_shift) + (tile >> across_shift));
  uint group = column;
  const int first_filter =
      take_digit (&group, tiles->group_columns) * (BLOCKS * NN_BLOCK_FILTERS);
  const Outputs outputs = { first_pixel + seat % 4 * 2,
    first_filter + seat / 4 * LANES, group * tiles->n_filters,
    group * ((tiles->n_filters + NN_BLOCK - 1) & -NN_BLOCK) };
  __local uint4 *room = rooms + team * (ROOM * NN_TEAM);
  float4 sums[N_SUMS];
  Sources sources;

  if (HAS_PTX && !IS_SPLIT && first_pixel >= tiles->n_pixels)
    return;
  sources.minor = seat % 4;
  sources.filters = (__global const uint4 *) weights +
      (uint) (tiles->filters + column * tiles->n_rounds * N_WEIGHTS * NN_TEAM +
          seat);
  find_windows (tiles, first_pixel + seat / 4, group, &sources);
  sum_terms (heap, weights, tiles, &sources, part, n_parts, room, sums);

#if IS_SPLIT
  UNROLL
  for (int i = 0; i < N_SUMS; i++)
    room[i * NN_TEAM + seat] = as_uint4 (sums[i]);
  barrier (CLK_LOCAL_MEM_FENCE);
  room -= part * (ROOM * NN_TEAM);
  NO_UNROLL
  for (int i = part; i < N_SUMS; i += n_parts) {
    const Target target = find_target (tiles, &outputs, i);
    float4 sum = 0;

    UNROLL
    for (int other = 0; other < N_TEAMS; other++) {
      if (other < n_parts)
        sum += as_float4 (room[(other * ROOM + i) * NN_TEAM + seat]);
    }
    store (heap, epilogue.out.storage, epilogue.is_aligned, target.out,
        complete (heap, weights, &epilogue, sum, target.bias, target.residual,
            target.count),
        target.count);
  }
#else
  UNROLL
  for (int i = 0; i < N_SUMS; i++) {
    const Target target = find_target (tiles, &outputs, i);

    store (heap, epilogue.out.storage, epilogue.is_aligned, target.out,
        complete (heap, weights, &epilogue, sums[i], target.bias,
            target.residual, target.count),
        target.count);
  }
#endif
}
