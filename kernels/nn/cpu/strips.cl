/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Depthwise convolutions and poolings on a CPU. The sums of a strip, which is
 * some neighbours in an output row, stay in registers. A table says where each
 * input of the strip lies, so the padding needs no code of its own. */

/* A strip of a fixed shape reads at most this many columns. */
#define MAX_COLUMNS 16

/* The table lists eight inputs at a time. A strip with a fixed shape has a list
 * of columns for each row of taps, so that it loads each input once. Any other
 * has a list of its pixels for each tap. */
typedef struct {
  int method;
  int n_taps, stride; /* along x; both are 0 where the shape is not fixed */
} StripShape;

INLINE int
count_columns (const StripShape shape)
{
  return (STRIP_PIXELS - 1) * shape.stride + shape.n_taps;
}

INLINE int
count_lists (const NnWindow *window, const StripShape shape)
{
  return shape.n_taps ? DIVIDE_UP (count_columns (shape), 8) : window->x.n_taps;
}

INLINE void
list_inputs (const NnWindow *window, const StripShape shape, Pixel corner,
    int2 rows, int *table)
{
  const int n_lists = count_lists (window, shape);
  const uint row_step = (uint) window->y.dilation * window->in.row_stride;
  const uint start = locate (window->in,
      (Pixel){ corner.image, corner.y + rows.x * window->y.dilation, 0 });

  for (int list = 0; list < n_lists; list++) {
    const uint8 xs = as_uint8 (corner.x +
        (shape.n_taps
                ? list * 8 + LANE_NUMBERS
                : list * window->x.dilation + LANE_NUMBERS * window->x.stride));
    const int8 is_inside = xs < (uint) window->x.in_size;
    uint8 places = start + xs * (uint) window->in.pixel_stride;

    NO_UNROLL
    for (int row = 0; row < rows.y - rows.x; row++, places += row_step)
      STORE_INTS (is_inside ? as_int8 (places) : (int8) (window->padding),
          table + (row * n_lists + list) * 8);
  }
}

/* @in and @filter point to the channels of one native vector. */
INLINE void
combine_strip (const StripShape shape, __global const float *in,
    __global const float *filter, const int *table, int count, Native *sums)
{
  NO_UNROLL
  for (; shape.n_taps && count > 0; count--) {
    UNROLLED_FOR (column, count_columns (shape), MAX_COLUMNS) {
      const Native value = LOAD_NATIVE (in + table[column]);

      UNROLL
      for (int i = 0; i < STRIP_PIXELS; i++) {
        const int tap = column - i * shape.stride;

        if (tap >= 0 && tap < shape.n_taps)
          sums[i] += value * LOAD_NATIVE (filter + tap * NN_BLOCK);
      }
    }
    table += DIVIDE_UP (count_columns (shape), 8) * 8;
    filter += shape.n_taps * NN_BLOCK;
  }
  NO_UNROLL
  for (; !shape.n_taps && count > 0; count--, table += 8, filter += NN_BLOCK) {
    UNROLL
    for (int i = 0; i < STRIP_PIXELS; i++) {
      const Native value = LOAD_NATIVE (in + table[i]);

      if (shape.method == GREATEST)
        sums[i] = value > sums[i] ? value : sums[i];
      else if (shape.method == AVERAGE)
        sums[i] += value;
      else
        sums[i] += value * LOAD_NATIVE (filter);
    }
  }
}

/* Computes the channels from @first and before @end, for the strip at @pixel.
 */
INLINE void
slide_strip (BUFFERS, const NnWindow *window, const StripShape shape,
    Pixel pixel, long first, long end)
{
  const Pixel corner = find_corner (window, pixel);
  const int2 rows = find_taps (window->y, corner.y, 0, window->y.in_size);
  const int n_pixels = min (window->x.out_size, STRIP_PIXELS);
  const int count = (rows.y - rows.x) * (shape.n_taps ? 1 : window->x.n_taps);
  const long n_taps = window->x.n_taps * window->y.n_taps;
  const bool is_plain = window->function == NN_COPY && n_pixels == STRIP_PIXELS;
  /* The strip below this one will need these inputs. */
  const long below = (long) window->y.stride * window->in.row_stride;
  int table[NN_MAX_STRIP_TAPS * 8], outs[8], residuals[8];
  const int *last_row =
      table + max (count - 1, 0) * DIVIDE_UP (count_columns (shape), 8) * 8;
  const Places places = { outs, residuals };
  float areas[STRIP_PIXELS];

  list_inputs (window, shape, corner, rows, table);
  STORE_INTS (locate_eight (window->out, pixel, 1), outs);
  STORE_INTS (locate_eight (window->residual, pixel, 1), residuals);
  NO_UNROLL
  for (int i = 0; shape.method == AVERAGE && i < STRIP_PIXELS; i++)
    areas[i] = count_taps (window->y, corner.y) *
        count_taps (window->x, corner.x + i * window->x.stride);

  for (long block = first; block < end; block += NN_BLOCK) {
    __global const float *filter = weights + window->filters + block * n_taps +
        rows.x * window->x.n_taps * NN_BLOCK;
    const bool is_whole = end - block >= NN_BLOCK || end % NATIVE_LANES == 0;
    Block blocks[STRIP_PIXELS];

    if (shape.n_taps && count > 0) {
      UNROLLED_FOR (i, STRIP_PIXELS * shape.stride, MAX_COLUMNS)
        PREFETCH ((size_t) (heap + block) +
            (below + last_row[i + 1]) * sizeof (float));
    }
    NO_UNROLL
    for (long lane = 0; lane < NN_BLOCK; lane += NATIVE_LANES) {
      Native sums[STRIP_PIXELS];

      UNROLL
      for (int i = 0; i < STRIP_PIXELS; i++)
        sums[i] = shape.method == WEIGHTED
            ? LOAD_NATIVE (weights + window->biases + block + lane)
            : (Native) (shape.method == AVERAGE ? 0 : -INFINITY);
      combine_strip (
          shape, heap + block + lane, filter + lane, table, count, sums);
      UNROLLED_FOR (i, shape.method == AVERAGE ? STRIP_PIXELS : 0, STRIP_PIXELS)
        sums[i] /= areas[i];
      if (is_plain && is_whole) {
        finish_plainly (heap, window, sums, places, STRIP_PIXELS, block + lane);
        if (block + lane + NATIVE_LANES == end)
          break;
      } else {
        UNROLL
        for (int i = 0; i < STRIP_PIXELS; i++)
          blocks[i].natives[lane / NATIVE_LANES] = sums[i];
      }
    }
    if (!(is_plain && is_whole))
      finish_blocks (heap, weights, window, blocks, places, n_pixels, block,
          block, end - block);
  }
}

/* A work unit is a share of the channels, for a band of rows. It goes down each
 * column of strips, whose windows then find most of their rows in the cache. */
INLINE void
slide_band (BUFFERS, const NnWindow *window, const StripShape shape, uint unit)
{
  const int width = window->x.out_size, height = window->y.out_size;
  const int n_channels = window->unit_blocks * NN_BLOCK;
  const uint n_shares = DIVIDE_UP (window->n_filters, n_channels);
  const uint n_bands = DIVIDE_UP (height, window->unit_rows);
  const int first = unit % n_shares * n_channels;
  const int top = unit / n_shares % n_bands * window->unit_rows;
  const int image = unit / n_shares / n_bands;

  NO_UNROLL
  for (int x = 0; x < width; x += STRIP_PIXELS) {
    /* The last strip overlaps the one before it, and so is whole. */
    const int left = max (min (x, width - STRIP_PIXELS), 0);

    NO_UNROLL
    for (int y = top; y < min (top + window->unit_rows, height); y++)
      slide_strip (heap, weights, window, shape, (Pixel){ image, y, left },
          first, min (first + n_channels, window->n_filters));
  }
}

#define DEFINE_BAND(name, method, n_taps, stride) \
  OUT_OF_LINE void name (BUFFERS, const NnWindow *restrict window, int unit) \
  { \
    slide_band ( \
        heap, weights, window, (StripShape){ method, n_taps, stride }, unit); \
  }
DEFINE_BAND (weigh_3, WEIGHTED, 3, 1)
DEFINE_BAND (weigh_3_halving, WEIGHTED, 3, 2)
DEFINE_BAND (weigh_5, WEIGHTED, 5, 1)
DEFINE_BAND (weigh_any, WEIGHTED, 0, 0)
DEFINE_BAND (find_greatest, GREATEST, 0, 0)
DEFINE_BAND (find_average, AVERAGE, 0, 0)

INLINE void
weigh_band (BUFFERS, const NnWindow *window, int unit)
{
  const NnAxis x = window->x;

  if (x.dilation == 1 && x.n_taps == 3 && x.stride == 1)
    weigh_3 (heap, weights, window, unit);
  else if (x.dilation == 1 && x.n_taps == 3 && x.stride == 2)
    weigh_3_halving (heap, weights, window, unit);
  else if (x.dilation == 1 && x.n_taps == 5 && x.stride == 1)
    weigh_5 (heap, weights, window, unit);
  else
    weigh_any (heap, weights, window, unit);
}

DEFINE_KERNEL (nn_depthwise_strips, NnWindow, n_units, weigh_band)
DEFINE_KERNEL (nn_max_strips, NnWindow, n_units, find_greatest)
DEFINE_KERNEL (nn_average_strips, NnWindow, n_units, find_average)
