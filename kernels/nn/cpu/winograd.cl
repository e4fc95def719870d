/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution of 3x3 on a CPU, by Winograd's F(4x4, 3x3): a patch of 6x6
 * inputs gives 4x4 outputs with 36 products instead of 144.
 *
 * A work unit transforms some patches into its item's scratch space. Then, for
 * each panel of filters, it multiplies them at each of the 36 points and
 * transforms the products back. */

#define SIDE NN_WINOGRAD_SIDE
#define OUTPUTS NN_WINOGRAD_OUTPUTS
#define POINTS (SIDE * SIDE)
#define NEAR NN_WINOGRAD_NEAR
#define FAR NN_WINOGRAD_FAR

INLINE void
transform_inputs (const Vector *d, Vector *v)
{
  const Vector even_near = d[4] - d[2] * (FAR * FAR);
  const Vector odd_near = d[3] - d[1] * (FAR * FAR);
  const Vector even_far = d[4] - d[2] * (NEAR * NEAR);
  const Vector odd_far = d[3] - d[1] * (NEAR * NEAR);

  v[0] = d[0] + d[4] - d[2] * (NEAR * NEAR + FAR * FAR);
  v[1] = even_near + odd_near * NEAR;
  v[2] = even_near - odd_near * NEAR;
  v[3] = even_far + odd_far * FAR;
  v[4] = even_far - odd_far * FAR;
  v[5] = d[1] + d[5] - d[3] * (NEAR * NEAR + FAR * FAR);
}

INLINE void
transform_products (const Vector *m, Vector *y)
{
  const Vector even_near = m[1] + m[2], odd_near = m[1] - m[2];
  const Vector even_far = m[3] + m[4], odd_far = m[3] - m[4];

  y[0] = m[0] + even_near + even_far;
  y[1] = odd_near * NEAR + odd_far * FAR;
  y[2] = even_near * (NEAR * NEAR) + even_far * (FAR * FAR);
  y[3] = m[5] + odd_near * (NEAR * NEAR * NEAR) + odd_far * (FAR * FAR * FAR);
}

/* Returns the first output pixel of a patch. */
INLINE Pixel
find_patch_pixel (const NnWindow *window, uint patch)
{
  const uint across = DIVIDE_UP (window->x.out_size, OUTPUTS);
  const uint down = DIVIDE_UP (window->y.out_size, OUTPUTS);

  return (Pixel){ patch / across / down, patch / across % down * OUTPUTS,
    patch % across * OUTPUTS };
}

/* Writes a patch as [point][depth], with the depth in whole blocks. */
OUT_OF_LINE void
transform_patch (__global const float *heap, const NnWindow *restrict window,
    Pixel pixel, __global float *patch)
{
  const Pixel corner = find_corner (window, pixel);
  const long depth = NN_WHOLE_BLOCKS (window->depth);
  const int8 is_inside =
      as_uint8 (corner.x + LANE_NUMBERS) < (uint) window->x.in_size;
  uint8 row = locate_eight (window->in, corner, 1);
  int places[SIDE][8];

  UNROLL
  for (int i = 0; i < SIDE; i++, row += (uint) window->in.row_stride) {
    const int has_row = -((uint) (corner.y + i) < (uint) window->y.in_size);

    STORE_INTS (is_inside & has_row ? as_int8 (row) : (int8) (window->padding),
        places[i]);
  }
  for (long channel = 0; channel < depth; channel += LANES) {
    Vector rows[SIDE][SIDE], d[SIDE], v[SIDE];

    NO_UNROLL
    for (long i = 0; i < SIDE; i++) {
      UNROLL
      for (int j = 0; j < SIDE; j++)
        d[j] = LOAD (heap + channel + places[i][j]);
      transform_inputs (d, rows[i]);
    }
    NO_UNROLL
    for (long j = 0; j < SIDE; j++) {
      UNROLL
      for (int i = 0; i < SIDE; i++)
        d[i] = rows[i][j];
      transform_inputs (d, v);
      UNROLL
      for (int i = 0; i < SIDE; i++)
        STORE (v[i], patch + (i * SIDE + j) * depth + channel);
    }
  }
}

/* The products of one patch are [block][point][NN_BLOCK]. */
#define PRODUCTS_SIZE (TILE_BLOCKS * POINTS * NN_BLOCK)

INLINE void
multiply_tile (__global const float *patches, __global const float *filter,
    __global float *products, long depth, const int n_natives,
    const int n_patches, Lookahead *ahead)
{
  __global const float *in[NN_TILE_PIXELS];
  Sums sums;

  UNROLLED_FOR (i, n_patches, NN_TILE_PIXELS)
    in[i] = patches + i * NN_WINOGRAD_PATCH_SIZE (depth);
  start_sums (sums, n_natives, n_patches, filter, false);
  add_terms (sums, n_natives, n_patches, false, in, filter,
      POINTS * NN_BLOCK * depth, depth, ahead);
  join_partial_sums (sums, n_natives, n_patches);
  UNROLLED_FOR (v, WHOLE_NATIVES (n_natives), TILE_NATIVES) {
    UNROLLED_FOR (i, n_patches, NN_TILE_PIXELS)
      STORE_NATIVE (sums[v < n_natives ? v : 0][i],
          products + i * PRODUCTS_SIZE +
              v / NATIVES_PER_BLOCK * POINTS * NN_BLOCK +
              v % NATIVES_PER_BLOCK * NATIVE_LANES);
  }
}

INLINE void
multiply_panel (__global const float *patches, __global const float *filter,
    __global float *products, long depth, long n_patches, const int n_natives)
{
  const long size = NN_WINOGRAD_PATCH_SIZE (depth);

  NO_UNROLL
  for (int point = 0; point < POINTS; point++) {
    Lookahead ahead = look_ahead (filter, depth * NN_BLOCK, n_patches);
    long i = 0;

    NO_UNROLL
    for (; i + NN_TILE_PIXELS <= n_patches; i += NN_TILE_PIXELS)
      multiply_tile (patches + i * size, filter, products + i * PRODUCTS_SIZE,
          depth, n_natives, NN_TILE_PIXELS, &ahead);
    NO_UNROLL
    for (; i < n_patches; i++)
      multiply_tile (patches + i * size, filter, products + i * PRODUCTS_SIZE,
          depth, n_natives, 1, &ahead);
    patches += NN_WHOLE_BLOCKS (depth);
    filter += depth * NN_BLOCK;
    products += NN_BLOCK;
  }
}

#define DEFINE_MULTIPLY_PANEL(n_natives) \
  OUT_OF_LINE void multiply_panel_##n_natives (__global const float *patches, \
      __global const float *filter, __global float *products, long depth, \
      long n_patches) \
  { \
    multiply_panel (patches, filter, products, depth, n_patches, n_natives); \
  }
DEFINE_PANELS (DEFINE_MULTIPLY_PANEL)

/* Turns one block of a patch's products into outputs. */
OUT_OF_LINE void
finish_patch (BUFFERS, const NnWindow *restrict window, Pixel pixel,
    __global const float *products, int channel)
{
  const int n_rows = min (window->y.out_size - pixel.y, OUTPUTS);
  const int n_columns = min (window->x.out_size - pixel.x, OUTPUTS);
  const int count = window->n_filters - channel;
  const bool is_plain =
      window->function == NN_COPY && count >= LANES && n_columns == OUTPUTS;
  uint8 out_row = locate_eight (window->out, pixel, 1);
  uint8 residual_row = locate_eight (window->residual, pixel, 1);
  int outs[OUTPUTS * OUTPUTS + 8], residuals[OUTPUTS * OUTPUTS + 8];
  Vector columns[SIDE][OUTPUTS], m[SIDE], y[OUTPUTS];
  Block blocks[OUTPUTS * OUTPUTS];

  UNROLL
  for (int i = 0; i < OUTPUTS; i++) {
    STORE_INTS (out_row, outs + i * n_columns);
    STORE_INTS (residual_row, residuals + i * n_columns);
    out_row += (uint) window->out.row_stride;
    residual_row += (uint) window->residual.row_stride;
  }
  NO_UNROLL
  for (long j = 0; j < SIDE; j++) {
    UNROLL
    for (int i = 0; i < SIDE; i++)
      m[i] = LOAD (products + (i * SIDE + j) * NN_BLOCK);
    transform_products (m, columns[j]);
  }
  NO_UNROLL
  for (long i = 0; i < n_rows; i++) {
    const Places places = { outs + i * OUTPUTS, residuals + i * OUTPUTS };

    UNROLL
    for (int j = 0; j < SIDE; j++)
      m[j] = columns[j][i];
    transform_products (m, y);
    UNROLL
    for (int j = 0; j < OUTPUTS; j++)
      y[j] += LOAD (weights + window->biases + channel);
    if (is_plain) {
      UNROLL
      for (int v = 0; v < NATIVES_PER_BLOCK; v++) {
        Native sums[OUTPUTS];

        UNROLL
        for (int j = 0; j < OUTPUTS; j++)
          sums[j] = NATIVE_OF (y[j], v);
        finish_plainly (
            heap, window, sums, places, OUTPUTS, channel + v * NATIVE_LANES);
      }
    } else {
      UNROLL
      for (int j = 0; j < OUTPUTS; j++)
        blocks[i * n_columns + j].vector = y[j];
    }
  }
  if (!is_plain)
    finish_blocks (heap, weights, window, blocks, (Places){ outs, residuals },
        n_rows * n_columns, channel, channel, count);
}

/* The units divide the whole tiles of patches, and the last takes the rest. */
INLINE int
find_first_patch (const NnWinograd *winograd, int unit)
{
  const int n_units = winograd->window.n_units;

  return unit == n_units ? winograd->n_patches
                         : (long) (winograd->n_patches / NN_TILE_PIXELS) *
          unit / n_units * NN_TILE_PIXELS;
}

OUT_OF_LINE void
nn_winograd_units (
    BUFFERS, const NnWinograd *winograd, int unit, int end, int item)
{
  const NnWindow *window = &winograd->window;
  const long depth = window->depth, size = NN_WINOGRAD_PATCH_SIZE (depth);
  __global float *patches = heap + window->scratch + item * winograd->item_size;

  for (; unit < end; unit++) {
    const int first = find_first_patch (winograd, unit);
    const int n_patches = find_first_patch (winograd, unit + 1) - first;
    __global float *products = patches + n_patches * size;
    Pixel pixels[NN_WINOGRAD_MAX_PATCHES];

    NO_UNROLL
    for (int i = 0; i < n_patches; i++) {
      pixels[i] = find_patch_pixel (window, first + i);
      transform_patch (heap, window, pixels[i], patches + i * size);
    }
    for (int channel = 0; channel < window->n_filters;) {
      const int n_natives = count_panel_natives (window->n_filters - channel);

      CALL_PANEL (multiply_panel, n_natives,
          (patches, weights + window->filters + channel * POINTS * depth,
              products, depth, n_patches));
      NO_UNROLL
      for (int i = 0; i < n_patches; i++) {
        NO_UNROLL
        for (int j = 0; j < n_natives * NATIVE_LANES; j += NN_BLOCK)
          finish_patch (heap, weights, window, pixels[i],
              products + i * PRODUCTS_SIZE + j * POINTS, channel + j);
      }
      channel += n_natives * NATIVE_LANES;
    }
  }
}

__kernel void
nn_winograd (BUFFERS, const NnWinograd winograd)
{
  const int item = get_global_id (0), n_units = winograd.window.n_units;

  nn_winograd_units (heap, weights, &winograd, FIRST_UNIT (n_units, item),
      FIRST_UNIT (n_units, item + 1), item);
}

#undef SIDE
#undef OUTPUTS
#undef POINTS
#undef NEAR
#undef FAR
