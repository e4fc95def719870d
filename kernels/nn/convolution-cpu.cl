/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution on a CPU. The sums of a tile of pixels stay in registers, and
 * each input value is multiplied by whole blocks of filters. */

/* A tile takes 12 of AVX2's 16 registers, and 24 of NEON's or AVX-512's 32. */
#if CLANG_VECTORS && defined(__AVX512F__)
#define TILE_BLOCKS NN_MAX_TILE_BLOCKS
#else
#define TILE_BLOCKS 1
#endif

typedef struct {
  int ys[NN_TILE_PIXELS], xs[NN_TILE_PIXELS]; /* of each window's corner */
  uint corners[NN_TILE_PIXELS];
  int outs[NN_TILE_PIXELS], residuals[NN_TILE_PIXELS];
  bool is_inside; /* whether no tap reads the padding */
} Tile;

/* Takes up to @count pixels from @next on. The last one fills any spare places.
 */
INLINE void
take_tile (const NnWindow *window, Pixel *next, int count, Tile *tile)
{
  const NnAxis x = window->x, y = window->y;
  const int max_x = x.in_size - 1 - (x.n_taps - 1) * x.dilation;
  const int max_y = y.in_size - 1 - (y.n_taps - 1) * y.dilation;

  tile->is_inside = true;
  UNROLL
  for (int i = 0; i < NN_TILE_PIXELS; i++) {
    const Pixel corner = find_corner (window, *next);

    tile->ys[i] = corner.y;
    tile->xs[i] = corner.x;
    tile->corners[i] = locate (window->in, corner);
    tile->outs[i] = locate (window->out, *next);
    tile->residuals[i] = locate (window->residual, *next);
    tile->is_inside &=
        (corner.x | corner.y | (max_x - corner.x) | (max_y - corner.y)) >= 0;
    if (i + 1 < count && SELDOM (++next->x == x.out_size)) {
      next->x = 0;
      if (++next->y == y.out_size)
        *next = (Pixel){ next->image + 1, 0, 0 };
    }
  }
}

/* Computes @n_blocks blocks from @block on, which reads the input's channels
 * from @channel on. */
INLINE void
sum_tile (BUFFERS, const NnWindow *window, const Tile *tile, const int n_blocks,
    int block, int channel, Vector results[][NN_TILE_PIXELS])
{
  const NnAxis x = window->x, y = window->y;
  const int block_size = x.n_taps * y.n_taps * window->depth;
  /* Where the taps of a row read one stretch of memory, they count as one. */
  const bool is_joined = tile->is_inside && x.dilation == 1 &&
      window->in.pixel_stride == window->depth;
  const int n_columns = is_joined ? 1 : x.n_taps;
  const long length = is_joined ? x.n_taps * window->depth : window->depth;
  __global const Vector *filter =
      (__global const Vector *) (weights + window->filters) +
      block * block_size;
  Vector sums[TILE_BLOCKS][NN_TILE_PIXELS];

  UNROLL
  for (int b = 0; b < n_blocks; b++) {
    UNROLL
    for (int i = 0; i < NN_TILE_PIXELS; i++)
      sums[b][i] = LOAD (weights + window->biases + (block + b) * NN_BLOCK);
  }
  for (int row = 0; row < y.n_taps; row++) {
    for (int column = 0; column < n_columns; column++, filter += length) {
      const int dy = row * y.dilation, dx = column * x.dilation;
      const uint shift = channel + (uint) dy * window->in.row_stride +
          (uint) dx * window->in.pixel_stride;
      __global const float *in[NN_TILE_PIXELS];

      UNROLL
      for (int i = 0; i < NN_TILE_PIXELS; i++)
        in[i] = heap + (int) (tile->corners[i] + shift);
      if (!tile->is_inside) {
        UNROLL
        for (int i = 0; i < NN_TILE_PIXELS; i++) {
          if ((uint) (tile->ys[i] + dy) >= (uint) y.in_size ||
              (uint) (tile->xs[i] + dx) >= (uint) x.in_size)
            in[i] = weights + window->zeros;
        }
      }
      NO_UNROLL
      for (long k = 0; k < length; k++) {
        UNROLL
        for (int i = 0; i < NN_TILE_PIXELS; i++) {
          UNROLL
          for (int b = 0; b < n_blocks; b++)
            sums[b][i] += filter[b * block_size + k] * in[i][k];
        }
      }
    }
  }
  UNROLL
  for (int b = 0; b < n_blocks; b++) {
    UNROLL
    for (int i = 0; i < NN_TILE_PIXELS; i++)
      results[b][i] = sums[b][i];
  }
}

/* Computes as many of the @available blocks as fit the registers, and returns
 * their number. */
INLINE int
sum_widest (BUFFERS, const NnWindow *window, const Tile *tile, int available,
    int block, int channel, Vector results[][NN_TILE_PIXELS])
{
#if TILE_BLOCKS > 1
  if (available >= TILE_BLOCKS) {
    sum_tile (
        heap, weights, window, tile, TILE_BLOCKS, block, channel, results);
    return TILE_BLOCKS;
  }
  if (available >= 2) {
    sum_tile (heap, weights, window, tile, 2, block, channel, results);
    return 2;
  }
#endif
  sum_tile (heap, weights, window, tile, 1, block, channel, results);
  return 1;
}

/* A work unit is some blocks of one group, whose weights stay in the cache, for
 * some pixels. Successive units have the same blocks. */
INLINE void
convolve_unit (BUFFERS, const NnWindow *window, int unit)
{
  const int n_pixels =
      window->n_images * window->y.out_size * window->x.out_size;
  const int n_bands = DIVIDE_UP (n_pixels, window->unit_pixels);
  const int n_blocks = DIVIDE_UP (window->n_filters, NN_BLOCK);
  const int n_shares = DIVIDE_UP (n_blocks, window->unit_blocks);
  const int group = unit / n_bands / n_shares;
  const int first = unit / n_bands % n_shares * window->unit_blocks;
  const int end = min (first + window->unit_blocks, n_blocks);
  const int start = unit % n_bands * window->unit_pixels;
  Pixel next = find_pixel (window, start);

  for (int left = min (window->unit_pixels, n_pixels - start); left > 0;
       left -= NN_TILE_PIXELS) {
    Tile tile;

    take_tile (window, &next, left, &tile);
    for (int block = first; block < end;) {
      Vector sums[TILE_BLOCKS][NN_TILE_PIXELS];
      const int count = sum_widest (heap, weights, window, &tile, end - block,
          group * n_blocks + block, group * window->depth, sums);

      NO_UNROLL
      for (int b = 0; b < count; b++, block++) {
        const int channel = group * window->n_filters + block * NN_BLOCK;

        NO_UNROLL
        for (int i = 0; i < min (left, NN_TILE_PIXELS); i++)
          finish (heap, weights, window, sums[b][i], tile.outs[i] + channel,
              tile.residuals[i] + channel,
              (group * n_blocks + block) * NN_BLOCK,
              window->n_filters - block * NN_BLOCK);
      }
    }
  }
}

DEFINE_KERNEL (nn_convolve, NnWindow, n_units, convolve_unit)
