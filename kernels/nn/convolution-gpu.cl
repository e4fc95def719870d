/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution on a GPU, as a product of matrices through local memory. A
 * group computes a square tile of pixels and filters, and each of its items 4
 * by 4 of that. */

#define ITEMS_ACROSS (NN_GROUP_TILE / 4)
/* The pixels, and the weights, that an item fetches for each round. */
#define N_FETCHES (NN_GROUP_TILE * NN_GROUP_DEPTH / NN_GROUP_SIZE)
#define PIXEL_SPACING (NN_GROUP_SIZE / NN_GROUP_DEPTH)
#define TERM_SPACING (NN_GROUP_SIZE / NN_GROUP_TILE)

typedef struct {
  int ys[N_FETCHES], xs[N_FETCHES];
  uint corners[N_FETCHES];
} Windows;

/* Fetches term @term of each window, or zeros from term @end on. */
INLINE void
fetch_inputs (__global const float *heap, const NnWindow *window,
    const Windows *windows, int term, int end, float *values)
{
  const uint tap = (uint) term / window->depth;
  const int dy = tap / window->x.n_taps * window->y.dilation;
  const int dx = tap % window->x.n_taps * window->x.dilation;
  const uint shift = (uint) term % window->depth +
      (uint) dy * window->in.row_stride + (uint) dx * window->in.pixel_stride;

  UNROLL
  for (int i = 0; i < N_FETCHES; i++) {
    const bool is_inside = term < end &&
        (uint) (windows->ys[i] + dy) < (uint) window->y.in_size &&
        (uint) (windows->xs[i] + dx) < (uint) window->x.in_size;

    values[i] = is_inside ? heap[(int) (windows->corners[i] + shift)] : 0;
  }
}

INLINE void
fetch_weights (__global const float *filter, int term, int end, float *values)
{
  UNROLL
  for (int i = 0; i < N_FETCHES; i++, term += TERM_SPACING)
    values[i] = term < end ? filter[term * NN_BLOCK] : 0;
}

INLINE void
finish_value (
    BUFFERS, const NnWindow *window, float sum, Pixel pixel, int group, int i)
{
  const int channel = group * window->n_filters + i;
  const int filter =
      group * DIVIDE_UP (window->n_filters, NN_BLOCK) * NN_BLOCK + i;

  finish (heap, weights, window, sum + weights[window->biases + filter],
      locate (window->out, pixel) + channel,
      locate (window->residual, pixel) + channel, filter, 1);
}

__kernel __attribute__ ((reqd_work_group_size (NN_GROUP_SIZE, 1, 1))) void
nn_convolve (BUFFERS, const NnWindow arguments)
{
  /* The extra column spreads the writes of a pixel's terms over the banks. */
  __local float4 inputs[NN_GROUP_DEPTH][ITEMS_ACROSS + 1];
  __local float4 factors[NN_GROUP_DEPTH][ITEMS_ACROSS];
  const NnWindow *window = &arguments;
  const int item = get_local_id (0);
  const int n_pixels =
      window->n_images * window->y.out_size * window->x.out_size;
  const int n_terms = window->y.n_taps * window->x.n_taps * window->depth;
  const int n_blocks = DIVIDE_UP (window->n_filters, NN_BLOCK);
  const uint n_columns = DIVIDE_UP (window->n_filters, NN_GROUP_TILE);
  const uint n_rows = DIVIDE_UP (n_pixels, NN_GROUP_TILE);
  const uint unit = get_group_id (0);
  const int first_filter = unit % n_columns * NN_GROUP_TILE;
  const int first_pixel = unit / n_columns % n_rows * NN_GROUP_TILE;
  const int group = unit / n_columns / n_rows % window->n_groups;
  const int part = unit / n_columns / n_rows / window->n_groups;
  const int part_length =
      DIVIDE_UP (n_terms, window->n_parts * NN_GROUP_DEPTH) * NN_GROUP_DEPTH;
  const int start = part * part_length;
  const int end = min (start + part_length, n_terms);
  const int fetched_filter =
      min (first_filter + item % NN_GROUP_TILE, window->n_filters - 1);
  __global const float *filter = weights + window->filters +
      (group * n_blocks + fetched_filter / NN_BLOCK) * n_terms * NN_BLOCK +
      fetched_filter % NN_BLOCK;
  const int input_term = item % NN_GROUP_DEPTH;
  const int weight_term = item / NN_GROUP_TILE;
  float next_inputs[N_FETCHES], next_weights[N_FETCHES];
  float4 sums[4] = { 0, 0, 0, 0 };
  Windows windows;

  UNROLL
  for (int i = 0; i < N_FETCHES; i++) {
    const int index = first_pixel + item / NN_GROUP_DEPTH + i * PIXEL_SPACING;
    const Pixel corner =
        find_corner (window, find_pixel (window, min (index, n_pixels - 1)));

    windows.ys[i] = corner.y;
    windows.xs[i] = corner.x;
    windows.corners[i] = locate (window->in, corner) + group * window->depth;
  }

  /* Each round's loads are in flight while the round before is summed. */
  fetch_inputs (heap, window, &windows, start + input_term, end, next_inputs);
  fetch_weights (filter, start + weight_term, end, next_weights);
  for (int term = start; term < end;) {
    barrier (CLK_LOCAL_MEM_FENCE);
    UNROLL
    for (int i = 0; i < N_FETCHES; i++) {
      __local float *pixels = (__local float *) inputs[input_term];
      __local float *filters =
          (__local float *) factors[weight_term + i * TERM_SPACING];

      pixels[item / NN_GROUP_DEPTH + i * PIXEL_SPACING] = next_inputs[i];
      filters[item % NN_GROUP_TILE] = next_weights[i];
    }
    barrier (CLK_LOCAL_MEM_FENCE);

    term += NN_GROUP_DEPTH;
    fetch_inputs (heap, window, &windows, term + input_term, end, next_inputs);
    fetch_weights (filter, term + weight_term, end, next_weights);
    UNROLL_4
    for (int k = 0; k < NN_GROUP_DEPTH; k++) {
      const float4 values = inputs[k][item / ITEMS_ACROSS];
      const float4 factor = factors[k][item % ITEMS_ACROSS];

      sums[0] += values.s0 * factor;
      sums[1] += values.s1 * factor;
      sums[2] += values.s2 * factor;
      sums[3] += values.s3 * factor;
    }
  }

  NO_UNROLL
  for (int row = 0; row < 4; row++) {
    const int index = first_pixel + item / ITEMS_ACROSS * 4 + row;
    const Pixel pixel = find_pixel (window, index);
    float4 sum = sums[0];

    /* Rotating keeps the sums in registers, where an index would not. */
    sums[0] = sums[1];
    sums[1] = sums[2];
    sums[2] = sums[3];
    NO_UNROLL
    for (int column = 0; column < 4; column++, sum = sum.s1230) {
      const int i = first_filter + item % ITEMS_ACROSS * 4 + column;

      if (index >= n_pixels || i >= window->n_filters)
        continue;
      if (window->n_parts == 1)
        finish_value (heap, weights, window, sum.s0, pixel, group, i);
      else
        heap[window->scratch +
            ((part * n_pixels + index) * window->n_groups + group) *
                window->n_filters +
            i] = sum.s0;
    }
  }
}

/* A work unit is one output of a convolution whose sums were split. */
INLINE void
join_parts (BUFFERS, const NnWindow *window, uint unit)
{
  const uint row = unit / window->n_filters;
  float sum = 0;

  for (int part = 0; part < window->n_parts; part++)
    sum += heap[window->scratch + part * window->n_units + unit];
  finish_value (heap, weights, window, sum,
      find_pixel (window, row / window->n_groups), row % window->n_groups,
      unit % window->n_filters);
}

DEFINE_KERNEL (nn_join_parts, NnWindow, n_units, join_parts)
