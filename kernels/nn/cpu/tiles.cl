/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution on a CPU. The sums of a tile of pixels stay in registers, and
 * each input value is multiplied by a panel of filters. */

/* The lists are written eight entries at a time. */
#define BAND_ROOM (NN_MAX_BAND_PIXELS + 8)

/* The output pixels of a work unit, and the corners of their windows. */
typedef struct {
  int outs[BAND_ROOM], residuals[BAND_ROOM];
  int corners[BAND_ROOM], xs[BAND_ROOM], ys[BAND_ROOM];
  int borders[BAND_ROOM]; /* negative where a tap reads the padding */
  int n_pixels;
} Band;

INLINE uint8
locate_eight (NnImage image, Pixel first, int spacing)
{
  return locate (image, first) +
      as_uint8 (LANE_NUMBERS) * ((uint) spacing * image.pixel_stride);
}

INLINE void
list_pixels (const NnWindow *window, int start, Band *band)
{
  const NnAxis x = window->x, y = window->y;
  const int max_x = x.in_size - 1 - (x.n_taps - 1) * x.dilation;
  const int max_y = y.in_size - 1 - (y.n_taps - 1) * y.dilation;
  Pixel next = find_pixel (window, start);

  for (int i = 0; i < band->n_pixels;) {
    const Pixel corner = find_corner (window, next);
    const int8 xs = corner.x + LANE_NUMBERS * x.stride;
    const int count = min (8, x.out_size - next.x);

    STORE_INTS (locate_eight (window->out, next, 1), band->outs + i);
    STORE_INTS (locate_eight (window->residual, next, 1), band->residuals + i);
    STORE_INTS (locate_eight (window->in, corner, x.stride), band->corners + i);
    STORE_INTS (xs, band->xs + i);
    STORE_INTS ((int8) (corner.y), band->ys + i);
    STORE_INTS (
        xs | (max_x - xs) | (corner.y | (max_y - corner.y)), band->borders + i);
    i += count;
    next.x += count;
    if (next.x == x.out_size) {
      next.x = 0;
      if (++next.y == y.out_size)
        next = (Pixel){ next.image + 1, 0, 0 };
    }
  }

  /* The last pixel fills the spare places of the last tile. */
  NO_UNROLL
  for (int i = band->n_pixels; i % NN_TILE_PIXELS != 0; i++) {
    band->outs[i] = band->outs[i - 1];
    band->residuals[i] = band->residuals[i - 1];
    band->corners[i] = band->corners[i - 1];
    band->xs[i] = band->xs[i - 1];
    band->ys[i] = band->ys[i - 1];
    band->borders[i] = band->borders[i - 1];
  }
}

typedef struct {
  int in_channel, out_channel; /* the first of each */
  int filter; /* the first among the packed filters */
  int n_filters; /* from there to the end of the group */
} Panel;

/* What the tiles of one panel share. */
typedef struct {
  __global const float *in, *filters, *biases, *factors;
  long block_size; /* of the packed filters */
  /* Whether the taps of a row read one stretch of memory. */
  bool has_joined_rows;
  Lookahead ahead;
} Operands;

INLINE bool
reads_padding (const Band *band, long first, const int n_pixels)
{
  int border = 0;

  UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
    border |= band->borders[first + i];
  return border < 0;
}

/* Sums windows that lie inside the input, and whose rows are joined. */
INLINE void
sum_rows (const NnWindow *window, const int *corners, Operands *operands,
    Sums sums, const int n_natives, const int n_pixels, const bool has_pairs)
{
  const long length = window->x.n_taps * window->depth;
  const long row_step = (long) window->y.dilation * window->in.row_stride;
  __global const float *filter = operands->filters, *row = operands->in;

  NO_UNROLL
  for (int left = window->y.n_taps; left > 0; left--) {
    __global const float *in[NN_TILE_PIXELS];

    UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
      in[i] = row + corners[i];
    add_terms (sums, n_natives, n_pixels, has_pairs, in, filter,
        operands->block_size, length, &operands->ahead);
    filter += length * NN_BLOCK;
    row += row_step;
  }
}

/* Sums any windows, one tap at a time. */
INLINE void
sum_taps (__global const float *heap, const NnWindow *window, const Band *band,
    long first, Operands *operands, Sums sums, const int n_natives,
    const int n_pixels, const bool has_pairs)
{
  const long length = window->depth;
  __global const float *filter = operands->filters;

  NO_UNROLL
  for (int row = 0, column = 0; row < window->y.n_taps;
       filter += length * NN_BLOCK) {
    const int dy = row * window->y.dilation, dx = column * window->x.dilation;
    const uint shift =
        (uint) dy * window->in.row_stride + (uint) dx * window->in.pixel_stride;
    __global const float *in[NN_TILE_PIXELS];
    bool has_inputs = false;

    UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS) {
      const bool is_inside =
          ((uint) (band->ys[first + i] + dy) < (uint) window->y.in_size) &
          ((uint) (band->xs[first + i] + dx) < (uint) window->x.in_size);

      in[i] = is_inside ? operands->in + (band->corners[first + i] + shift)
                        : heap + window->padding;
      has_inputs |= is_inside;
    }
    if (has_inputs)
      add_terms (sums, n_natives, n_pixels, has_pairs, in, filter,
          operands->block_size, length, &operands->ahead);
    if (++column == window->x.n_taps) {
      column = 0;
      row++;
    }
  }
}

INLINE void
convert_sums (const Operands *operands, Sums sums, const int n_natives,
    const int n_pixels)
{
  UNROLLED_FOR (v, n_natives, TILE_NATIVES) {
    UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
      sums[v][i] = CONVERT (float, NATIVE_LANES, INTEGERS (sums[v][i])) *
              LOAD_NATIVE (operands->factors + v * NATIVE_LANES) +
          LOAD_NATIVE (operands->biases + v * NATIVE_LANES);
  }
}

/* The sums of a band that wait for a function, or that do not fill a vector. */
typedef Block Pending[TILE_BLOCKS][NN_MAX_BAND_PIXELS];

/* Computes the band's pixels from @first on. They go to the output's channels
 * from @channel on if @is_plain, and else to @pending. */
INLINE void
convolve_tile (__global float *heap, const NnWindow *window, const Band *band,
    long first, Operands *operands, bool is_plain, int channel, Pending pending,
    const int n_natives, const int n_pixels, const bool has_pairs)
{
  const Places places = { band->outs + first, band->residuals + first };
  Sums sums;

  start_sums (sums, n_natives, n_pixels, operands->biases, !has_pairs);
  if (n_pixels == 1 ||
      SELDOM (!operands->has_joined_rows ||
          (window->padding && reads_padding (band, first, n_pixels))))
    sum_taps (heap, window, band, first, operands, sums, n_natives, n_pixels,
        has_pairs);
  else
    sum_rows (window, band->corners + first, operands, sums, n_natives,
        n_pixels, has_pairs);
  if (has_pairs)
    convert_sums (operands, sums, n_natives, n_pixels);
  else
    join_partial_sums (sums, n_natives, n_pixels);
  if (is_plain) {
    UNROLLED_FOR (v, n_natives, TILE_NATIVES)
      finish_plainly (
          heap, window, sums[v], places, n_pixels, channel + v * NATIVE_LANES);
  } else {
    UNROLLED_FOR (v, WHOLE_NATIVES (n_natives), TILE_NATIVES) {
      UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
        pending[v / NATIVES_PER_BLOCK][first + i]
            .natives[v % NATIVES_PER_BLOCK] = sums[v < n_natives ? v : 0][i];
    }
  }
}

INLINE void
convolve_panel (BUFFERS, const NnWindow *window, const Band *band,
    const Panel *panel, const int n_natives, const bool has_pairs)
{
  const NnAxis x = window->x;
  const long filter_size = x.n_taps * window->y.n_taps * window->depth;
  const bool is_plain = window->function == NN_COPY &&
      panel->n_filters >= n_natives * NATIVE_LANES;
  Operands operands = {
    .in = heap + panel->in_channel,
    .filters = weights + window->filters + panel->filter * filter_size,
    .biases = weights + window->biases + panel->filter,
    .factors = weights + window->factors + panel->filter,
    .block_size = filter_size * NN_BLOCK,
    .has_joined_rows = x.n_taps == 1 ||
        (x.dilation == 1 && window->in.pixel_stride == window->depth),
  };
  Pending pending;
  long first = 0;

  operands.ahead = look_ahead (operands.filters,
      WHOLE_NATIVES (n_natives) * NATIVE_LANES * filter_size, band->n_pixels);
  NO_UNROLL
  for (; first + MIN_TILE_PIXELS <= band->n_pixels; first += NN_TILE_PIXELS)
    convolve_tile (heap, window, band, first, &operands, is_plain,
        panel->out_channel, pending, n_natives, NN_TILE_PIXELS, has_pairs);
  NO_UNROLL
  for (; first < band->n_pixels; first++)
    convolve_tile (heap, window, band, first, &operands, is_plain,
        panel->out_channel, pending, n_natives, 1, has_pairs);
  NO_UNROLL
  for (int i = 0; !is_plain && i < n_natives * NATIVE_LANES; i += NN_BLOCK)
    finish_blocks (heap, weights, window, pending[i / NN_BLOCK],
        (Places){ band->outs, band->residuals }, band->n_pixels,
        panel->out_channel + i, panel->filter + i, panel->n_filters - i);
}

#define DEFINE_PANEL(name, n_natives, has_pairs) \
  OUT_OF_LINE void name##_##n_natives (BUFFERS, \
      const NnWindow *restrict window, const Band *restrict band, \
      const Panel *restrict panel) \
  { \
    convolve_panel (heap, weights, window, band, panel, n_natives, has_pairs); \
  }
#define DEFINE_BOTH_PANELS(n_natives) \
  DEFINE_PANEL (convolve_floats, n_natives, false) \
  DEFINE_PANEL (convolve_pairs, n_natives, true)
DEFINE_PANELS (DEFINE_BOTH_PANELS)

/* A work unit is a share of one group's filters, for a band of pixels. */
INLINE void
convolve_unit (BUFFERS, const NnWindow *window, uint unit)
{
  const int n_pixels =
      window->n_images * window->y.out_size * window->x.out_size;
  const uint n_bands = DIVIDE_UP (n_pixels, window->unit_pixels);
  const uint n_blocks = DIVIDE_UP (window->n_filters, NN_BLOCK);
  const uint n_shares = DIVIDE_UP (n_blocks, window->unit_blocks);
  const uint all_shares = n_shares * window->n_groups;
  const uint share = window->keeps_filters ? unit / n_bands : unit % all_shares;
  const int start = window->unit_pixels *
      (window->keeps_filters ? unit % n_bands : unit / all_shares);
  const int group = share / n_shares;
  const int first = share % n_shares * window->unit_blocks * NN_BLOCK;
  const int end =
      min (first + window->unit_blocks * NN_BLOCK, window->n_filters);
  Band band;

  band.n_pixels = min (window->unit_pixels, n_pixels - start);
  list_pixels (window, start, &band);
  for (int i = first; i < end;) {
    const int n_natives = count_panel_natives (end - i);
    const Panel panel = { group * window->depth, group * window->n_filters + i,
      group * n_blocks * NN_BLOCK + i, window->n_filters - i };

    if (window->factors)
      CALL_PANEL (
          convolve_pairs, n_natives, (heap, weights, window, &band, &panel));
    else
      CALL_PANEL (
          convolve_floats, n_natives, (heap, weights, window, &band, &panel));
    i += n_natives * NATIVE_LANES;
  }
}

DEFINE_KERNEL (nn_convolve, NnWindow, n_units, convolve_unit)
