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

/* Sums the windows of the band's pixels from @first on. */
INLINE void
sum_windows (BUFFERS, const NnWindow *window, const Band *band, long first,
    const Panel *panel, Sums sums, const int n_natives, const int n_pixels,
    Lookahead *ahead)
{
  const long block_size =
      window->x.n_taps * window->y.n_taps * window->depth * NN_BLOCK;
  __global const float *filter =
      weights + window->filters + panel->filter / NN_BLOCK * block_size;
  int border = 0;

  UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
    border |= band->borders[first + i];

  /* Where the taps of a row read one stretch of memory, they count as one. */
  const bool is_joined = border >= 0 && window->x.dilation == 1 &&
      window->in.pixel_stride == window->depth;
  const int n_columns = is_joined ? 1 : window->x.n_taps;
  const long length =
      is_joined ? window->x.n_taps * window->depth : window->depth;

  NO_UNROLL
  for (int row = 0, column = 0; row < window->y.n_taps;
       filter += length * NN_BLOCK) {
    const int dy = row * window->y.dilation, dx = column * window->x.dilation;
    const uint shift = panel->in_channel + (uint) dy * window->in.row_stride +
        (uint) dx * window->in.pixel_stride;
    __global const float *in[NN_TILE_PIXELS];

    if (SELDOM (border < 0)) {
      UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS) {
        const bool is_inside =
            ((uint) (band->ys[first + i] + dy) < (uint) window->y.in_size) &
            ((uint) (band->xs[first + i] + dx) < (uint) window->x.in_size);

        in[i] = heap +
            (is_inside ? band->corners[first + i] + shift : window->padding);
      }
    } else {
      UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
        in[i] = heap + (band->corners[first + i] + shift);
    }
    add_terms (
        sums, n_natives, n_pixels, in, filter, block_size, length, ahead);
    if (++column == n_columns) {
      column = 0;
      row++;
    }
  }
}

INLINE void
convolve_tile (BUFFERS, const NnWindow *window, const Band *band, long first,
    const Panel *panel, const int n_natives, const int n_pixels,
    Lookahead *ahead)
{
  const Places places = { band->outs + first, band->residuals + first };
  Block blocks[TILE_BLOCKS][NN_TILE_PIXELS];
  Sums sums;

  start_sums (sums, n_natives, n_pixels,
      weights + window->biases + panel->filter, true);
  sum_windows (heap, weights, window, band, first, panel, sums, n_natives,
      n_pixels, ahead);
  join_partial_sums (sums, n_natives, n_pixels);
  if (window->function == NN_COPY &&
      panel->n_filters >= n_natives * NATIVE_LANES) {
    UNROLLED_FOR (v, n_natives, TILE_NATIVES)
      finish_plainly (heap, window, sums[v], places, n_pixels,
          panel->out_channel + v * NATIVE_LANES);
    return;
  }

  UNROLLED_FOR (v, WHOLE_NATIVES (n_natives), TILE_NATIVES) {
    UNROLLED_FOR (i, n_pixels, NN_TILE_PIXELS)
      blocks[v / NATIVES_PER_BLOCK][i].natives[v % NATIVES_PER_BLOCK] =
          sums[v < n_natives ? v : 0][i];
  }
  NO_UNROLL
  for (int i = 0; i < n_natives * NATIVE_LANES; i += NN_BLOCK)
    finish_blocks (heap, weights, window, blocks[i / NN_BLOCK], places,
        n_pixels, panel->out_channel + i, panel->filter + i,
        panel->n_filters - i);
}

INLINE void
convolve_panel (BUFFERS, const NnWindow *window, const Band *band,
    const Panel *panel, const int n_natives)
{
  const long filter_size = window->x.n_taps * window->y.n_taps * window->depth;
  Lookahead ahead = look_ahead (weights + window->filters +
          (panel->filter +
              DIVIDE_UP (n_natives, NATIVES_PER_BLOCK) * NN_BLOCK) *
              filter_size,
      band->n_pixels);
  long i = 0;

  NO_UNROLL
  for (; i + MIN_TILE_PIXELS <= band->n_pixels; i += NN_TILE_PIXELS)
    convolve_tile (heap, weights, window, band, i, panel, n_natives,
        NN_TILE_PIXELS, &ahead);
  NO_UNROLL
  for (; i < band->n_pixels; i++)
    convolve_tile (heap, weights, window, band, i, panel, n_natives, 1, &ahead);
}

#define DEFINE_CONVOLVE_PANEL(n_natives) \
  OUT_OF_LINE void convolve_panel_##n_natives (BUFFERS, \
      const NnWindow *restrict window, const Band *restrict band, \
      const Panel *restrict panel) \
  { \
    convolve_panel (heap, weights, window, band, panel, n_natives); \
  }
DEFINE_PANELS (DEFINE_CONVOLVE_PANEL)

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

    CALL_PANEL (
        convolve_panel, n_natives, (heap, weights, window, &band, &panel));
    i += n_natives * NATIVE_LANES;
  }
}

DEFINE_KERNEL (nn_convolve, NnWindow, n_units, convolve_unit)
