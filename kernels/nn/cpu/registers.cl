/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a CPU's convolutions share: the products whose sums stay in registers,
 * and the way from those sums to the output. */

/* A tile takes 12 of AVX2's 16 registers, and 24 of NEON's or AVX-512's 32. */
#if CLANG_VECTORS && defined(__AVX512F__)
#define NATIVE_LANES 16
#define TILE_BLOCKS NN_MAX_TILE_BLOCKS
#define NATIVE_OF(block, index) (block)
#else
#define NATIVE_LANES 8
#define TILE_BLOCKS 1
#define NATIVE_OF(block, index) ((index) ? (block).hi : (block).lo)
#endif
#define NATIVES_PER_BLOCK (NN_BLOCK / NATIVE_LANES)
#define TILE_NATIVES (TILE_BLOCKS * NATIVES_PER_BLOCK)
#define WHOLE_NATIVES(count) \
  (DIVIDE_UP (count, NATIVES_PER_BLOCK) * NATIVES_PER_BLOCK)

typedef VECTOR (float, NATIVE_LANES) Native;

#if CLANG_VECTORS
typedef Native LooseNative __attribute__ ((aligned (4)));
typedef int8 LooseInts __attribute__ ((aligned (4)));
#define LOAD_NATIVE(address) (*(__global const LooseNative *) (address))
#define STORE_NATIVE(value, address) \
  (*(__global LooseNative *) (address) = (value))
#define STORE_INTS(value, address) (*(LooseInts *) (address) = as_int8 (value))
#else
#define LOAD_NATIVE(address) vload8 (0, address)
#define STORE_NATIVE(value, address) vstore8 (value, 0, address)
#define STORE_INTS(value, address) vstore8 (as_int8 (value), 0, address)
#endif

#define LANE_NUMBERS ((int8) (0, 1, 2, 3, 4, 5, 6, 7))
#define CACHE_LINE 64

typedef union {
  Vector vector;
  Native natives[NATIVES_PER_BLOCK];
} Block;

/* A panel is the filters whose sums fit the registers together. Returns its
 * native vectors, given the filters that are left. */
INLINE int
count_panel_natives (int n_filters)
{
  const int count = min (DIVIDE_UP (n_filters, NATIVE_LANES), TILE_NATIVES);

  return count == 3 ? 2 : count;
}

/* Calls NAME_1, NAME_2 or NAME_4, which DEFINE_PANELS makes with a macro. */
#if TILE_NATIVES == 4
#define DEFINE_PANELS(define) define (1) define (2) define (4)
#define CALL_PANEL(name, n_natives, arguments) \
  ((n_natives) == 4          ? name##_4 arguments \
          : (n_natives) == 2 ? name##_2 arguments \
                             : name##_1 arguments)
#else
#define DEFINE_PANELS(define) define (1) define (2)
#define CALL_PANEL(name, n_natives, arguments) \
  ((n_natives) == 2 ? name##_2 arguments : name##_1 arguments)
#endif

/* A CPU fetches the weights that come next while it multiplies by these. */
typedef struct {
  size_t address, step; /* in bytes, for every ROUND_LENGTH terms */
} Lookahead;

#define ROUND_LENGTH 4
/* Fewer pixels than this are faster one by one than in a tile. */
#define MIN_TILE_PIXELS 4

/* Spreads over @n_pixels the fetching of what follows the @count floats that
 * are in use at @filters. */
INLINE Lookahead
look_ahead (__global const float *filters, long count, int n_pixels)
{
  const uint n_tiles = max (n_pixels / NN_TILE_PIXELS, ROUND_LENGTH);

  return (Lookahead){ (size_t) filters + count * sizeof (float),
    CACHE_LINE * ROUND_LENGTH / n_tiles };
}

typedef Native Sums[TILE_NATIVES][NN_TILE_PIXELS];

/* Starts each sum at its bias, or at zero without @biases. */
INLINE void
start_sums (Sums sums, const int n_natives, const int n_pixels,
    __global const float *biases, const bool has_biases)
{
  UNROLLED_FOR (v, n_natives, TILE_NATIVES) {
    UNROLL
    for (int i = 0; i < NN_TILE_PIXELS; i++)
      sums[v][i] = has_biases && i < n_pixels
          ? LOAD_NATIVE (biases + v * NATIVE_LANES)
          : (Native) (0);
  }
}

#define INTEGERS(native) REINTERPRET (int, NATIVE_LANES, native)

/* Here each lane of @sum is an integer, and each of the others holds two. */
INLINE Native
add_pairs (Native sum, Native left, Native right)
{
#if X86_AVX2 && NATIVE_LANES == 8
  const int8 products =
      __builtin_ia32_pmaddwd256 (as_short16 (left), as_short16 (right));
#elif X86_AVX2 && defined(__AVX512BW__)
  typedef short Shorts __attribute__ ((ext_vector_type (32)));
  const int16 products = __builtin_ia32_pmaddwd512 (
      __builtin_astype (left, Shorts), __builtin_astype (right, Shorts));
#else
  const VECTOR (int, NATIVE_LANES) a = INTEGERS (left), b = INTEGERS (right);
  const VECTOR (int, NATIVE_LANES) products =
      (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif

  return REINTERPRET (float, NATIVE_LANES, INTEGERS (sum) + products);
}

/* A single pixel has several partial sums of floats, so that no product waits
 * for the one before. @part chooses among them. */
INLINE void
add_term (Sums sums, const int n_natives, const int n_pixels,
    const bool has_pairs, const int part, __global const float *const *in,
    __global const float *filter, long block_size, long k)
{
  Native factors[TILE_NATIVES];

  UNROLLED_FOR (v, n_natives, TILE_NATIVES)
    factors[v] = LOAD_NATIVE (filter + v / NATIVES_PER_BLOCK * block_size +
        k * NN_BLOCK + v % NATIVES_PER_BLOCK * NATIVE_LANES);
  UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS) {
    UNROLLED_FOR (v, n_natives, TILE_NATIVES) {
      Native *sum = &sums[v][n_pixels == 1 && !has_pairs ? part : i];

      *sum = has_pairs ? add_pairs (*sum, factors[v], (Native) (in[i][k]))
                       : *sum + factors[v] * in[i][k];
    }
  }
}

/* Adds @length terms for one pixel or for NN_TILE_PIXELS. The panel's blocks of
 * filters lie @block_size floats apart. */
INLINE void
add_terms (Sums sums, const int n_natives, const int n_pixels,
    const bool has_pairs, __global const float *const *in,
    __global const float *filter, long block_size, long length,
    Lookahead *ahead)
{
  long k = 0;

  NO_UNROLL
  for (; k + ROUND_LENGTH <= length; k += ROUND_LENGTH) {
    UNROLLED_FOR (b, DIVIDE_UP (n_natives, NATIVES_PER_BLOCK), TILE_BLOCKS)
      PREFETCH (ahead->address + b * block_size * sizeof (float));
    ahead->address += ahead->step;
    UNROLL
    for (int j = 0; j < ROUND_LENGTH; j++)
      add_term (sums, n_natives, n_pixels, has_pairs, j, in, filter, block_size,
          k + j);
  }
  NO_UNROLL
  for (; k < length; k++)
    add_term (
        sums, n_natives, n_pixels, has_pairs, 0, in, filter, block_size, k);
}

INLINE void
join_partial_sums (Sums sums, const int n_natives, const int n_pixels)
{
  UNROLLED_FOR (v, n_pixels == 1 ? n_natives : 0, TILE_NATIVES)
    sums[v][0] = (sums[v][0] + sums[v][1]) + (sums[v][2] + sums[v][3]);
}

/* The places in the heap of the first channel of some output pixels. */
typedef struct {
  const int *outs, *residuals;
} Places;

/* Stores the first @count lanes, which are fewer than all. */
INLINE void
store_part (Vector value, __global float *to, int count)
{
  float8 eight = value.lo;

  if (count & 8) {
    STORE_HALF (eight, to);
    eight = value.hi;
    to += 8;
  }

  float4 four = eight.lo;
  if (count & 4) {
    to[0] = four.s0, to[1] = four.s1, to[2] = four.s2, to[3] = four.s3;
    four = eight.hi;
    to += 4;
  }
  if (count & 2) {
    to[0] = four.s0, to[1] = four.s1;
    four.s0 = four.s2;
    to += 2;
  }
  if (count & 1)
    *to = four.s0;
}

INLINE void
finish_with (BUFFERS, const NnWindow *window, const int function,
    const Block *sums, Places places, int n_pixels, int channel, int filter,
    int count)
{
  const Vector slopes = function == NN_PRELU || function == NN_SNAP
      ? LOAD (weights + window->slopes + filter)
      : ZERO;
  const float a = window->a, b = window->b;
  const float low = window->low, high = window->high;
  const bool has_residual = window->has_residual;
  const bool clips = low > -INFINITY || high < INFINITY;

  heap += channel;
  NO_UNROLL
  for (long i = 0; i < n_pixels; i++) {
    Vector x = apply_fusable (function, sums[i].vector, slopes, a, b);

    if (has_residual)
      x += LOAD (heap + places.residuals[i]);
    if (SELDOM (clips))
      x = clip (x, low, high);
    if (SELDOM (count < LANES))
      store_part (x, heap + places.outs[i], count);
    else
      STORE (x, heap + places.outs[i]);
  }
}

/* Turns one block of sums for each pixel into outputs. @filter counts the
 * packed filters, and @count is the channels from @channel on. */
OUT_OF_LINE void
finish_blocks (BUFFERS, const NnWindow *window, const Block *sums,
    Places places, int n_pixels, int channel, int filter, int count)
{
#define FINISH_WITH(function) \
  finish_with (heap, weights, window, function, sums, places, n_pixels, \
      channel, filter, count)
  if (window->function == NN_SILU)
    FINISH_WITH (NN_SILU);
  else if (window->function == NN_HARD_SWISH)
    FINISH_WITH (NN_HARD_SWISH);
  else if (window->function == NN_COPY)
    FINISH_WITH (NN_COPY);
  else
    FINISH_WITH (window->function);
#undef FINISH_WITH
}

/* A strip is the longest row of sums. Seven divides the sides of most
 * classifiers' layers, and leaves AVX2 enough registers for the weights. */
#define STRIP_PIXELS 7

/* Finishes one native vector for each pixel in the registers. The window must
 * have no function, and all the lanes must be channels. */
INLINE void
finish_plainly (__global float *heap, const NnWindow *window, Native *sums,
    Places places, const int n_pixels, int channel)
{
  const Native low = window->low, high = window->high;

  heap += channel;
  if (window->has_residual) {
    UNROLLED_FOR (i, n_pixels, STRIP_PIXELS)
      sums[i] += LOAD_NATIVE (heap + places.residuals[i]);
  }
  if (SELDOM (window->high < INFINITY)) {
    UNROLLED_FOR (i, n_pixels, STRIP_PIXELS) {
      sums[i] = sums[i] < low ? low : sums[i];
      STORE_NATIVE (sums[i] > high ? high : sums[i], heap + places.outs[i]);
    }
    return;
  }
  UNROLLED_FOR (i, n_pixels, STRIP_PIXELS)
    STORE_NATIVE (sums[i] < low ? low : sums[i], heap + places.outs[i]);
}
