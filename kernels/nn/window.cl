/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers in which each channel has its own window: depthwise convolutions
 * and poolings. The lanes of a vector are channels. */

typedef struct {
  int image, y, x;
} Pixel;

INLINE Pixel
find_pixel (const NnWindow *window, uint index)
{
  const uint row = index / window->x.out_size;

  return (Pixel){ row / window->y.out_size, row % window->y.out_size,
    index % window->x.out_size };
}

/* The arithmetic is unsigned because a pixel of the padding may overflow it. */
INLINE uint
locate (NnImage image, Pixel pixel)
{
  return image.offset + (uint) pixel.image * image.image_stride +
      (uint) pixel.y * image.row_stride + (uint) pixel.x * image.pixel_stride;
}

/* Returns the input pixel under the first tap. */
INLINE Pixel
find_corner (const NnWindow *window, Pixel pixel)
{
  return (Pixel){ pixel.image, window->y.origin + pixel.y * window->y.stride,
    window->x.origin + pixel.x * window->x.stride };
}

/* Turns a sum with its bias into an output. @filter counts the packed filters,
 * and @count is the number of lanes to store. */
INLINE void
finish (BUFFERS, const NnWindow *window, Vector sum, int out, int residual,
    int filter, int count)
{
  if (window->function != NN_COPY)
    sum = apply_fusable (window->function, sum,
        LOAD (weights + window->slopes + filter), window->a, window->b);
  if (window->has_residual)
    sum += LOAD (heap + residual);
  store (clip (sum, window->low, window->high), heap + out, 1, count);
}

/* Returns the first tap at or after @position, or else the number of taps. */
INLINE int
find_tap (NnAxis axis, int corner, int position)
{
  const int reach = max (position - corner, 0);

  return min (axis.dilation == 1 ? reach : DIVIDE_UP (reach, axis.dilation),
      axis.n_taps);
}

INLINE int2
find_taps (NnAxis axis, int corner, int start, int end)
{
  return (int2) (find_tap (axis, corner, start), find_tap (axis, corner, end));
}

INLINE int
count_taps (NnAxis axis, int corner)
{
  const int2 taps =
      find_taps (axis, corner, axis.counted_start, axis.counted_end);

  return max (taps.y - taps.x, 1);
}

enum {
  WEIGHTED,
  GREATEST,
  AVERAGE
};

/* Computes @n_pixels neighbours whose windows all have the same taps inside. */
#define MAX_NEIGHBOURS 4
INLINE void
combine_taps (BUFFERS, const NnWindow *window, const int method,
    const int n_pixels, uint start, int2 rows, int2 columns, int channel,
    Vector *results)
{
  const NnAxis x = window->x, y = window->y;
  const int spacing = (uint) x.stride * window->in.pixel_stride;
  __global const float *filter = weights + window->filters +
      (channel & -NN_BLOCK) * x.n_taps * y.n_taps + (channel & (NN_BLOCK - 1));
  Vector sums[MAX_NEIGHBOURS];

  UNROLLED_FOR (i, n_pixels, MAX_NEIGHBOURS)
    sums[i] = method == WEIGHTED ? LOAD (weights + window->biases + channel)
                                 : (Vector) (method == AVERAGE ? 0 : -INFINITY);
  for (int row = rows.x; row < rows.y; row++) {
    NO_UNROLL
    for (int column = columns.x; column < columns.y; column++) {
      __global const float *in = heap +
          (int) (start + channel +
              (uint) row * y.dilation * window->in.row_stride +
              (uint) column * x.dilation * window->in.pixel_stride);
      const Vector weight = method == WEIGHTED
          ? LOAD (filter + (row * x.n_taps + column) * NN_BLOCK)
          : ONE;

      UNROLLED_FOR (i, n_pixels, MAX_NEIGHBOURS) {
        const Vector value = LOAD (in + (long) i * spacing);

        if (method == GREATEST)
          sums[i] = value > sums[i] ? value : sums[i];
        else
          sums[i] += value * weight;
      }
    }
  }
  UNROLLED_FOR (i, n_pixels, MAX_NEIGHBOURS)
    results[i] = sums[i];
}

/* Computes the channels from @first and before @end, for @n_pixels neighbours.
 */
INLINE void
slide (BUFFERS, const NnWindow *window, const int method, const int n_pixels,
    Pixel pixel, int first, int end)
{
  const Pixel corner = find_corner (window, pixel);
  const int2 rows = find_taps (window->y, corner.y, 0, window->y.in_size);
  const int2 columns = find_taps (window->x, corner.x, 0, window->x.in_size);
  const float area = method == AVERAGE
      ? count_taps (window->y, corner.y) * count_taps (window->x, corner.x)
      : 1;
  const uint start = locate (window->in, corner);
  const int out = locate (window->out, pixel);
  const int residual = locate (window->residual, pixel);

  for (int channel = first; channel < end; channel += LANES) {
    Vector sums[MAX_NEIGHBOURS];

    combine_taps (heap, weights, window, method, n_pixels, start, rows, columns,
        channel, sums);
    NO_UNROLL
    for (int i = 0; i < n_pixels; i++) {
      const int to = out + i * window->out.pixel_stride + channel;

      if (method == WEIGHTED)
        finish (heap, weights, window, sums[i], to,
            residual + i * window->residual.pixel_stride + channel, channel,
            end - channel);
      else
        store (sums[i] / area, heap + to, 1, end - channel);
    }
  }
}

/* A CPU's work unit is a row, and a GPU's is one value. */
INLINE void
slide_unit (BUFFERS, const NnWindow *window, const int method, uint unit)
{
#if LANES > 1
  const NnAxis x = window->x;
  const int reach =
      (MAX_NEIGHBOURS - 1) * x.stride + (x.n_taps - 1) * x.dilation;
  Pixel pixel = { unit / window->y.out_size, unit % window->y.out_size, 0 };

  while (pixel.x < x.out_size) {
    const int left = find_corner (window, pixel).x;

    if (pixel.x + MAX_NEIGHBOURS <= x.out_size && left >= 0 &&
        left + reach < x.in_size) {
      slide (heap, weights, window, method, MAX_NEIGHBOURS, pixel, 0,
          window->n_filters);
      pixel.x += MAX_NEIGHBOURS;
    } else {
      slide (heap, weights, window, method, 1, pixel, 0, window->n_filters);
      pixel.x++;
    }
  }
#else
  const int channel = unit % window->n_filters;

  slide (heap, weights, window, method, 1,
      find_pixel (window, unit / window->n_filters), channel, channel + 1);
#endif
}

#define DEFINE_WINDOW(name, method) \
  INLINE void name##_unit (BUFFERS, const NnWindow *window, int unit) \
  { \
    slide_unit (heap, weights, window, method, unit); \
  } \
  DEFINE_KERNEL (name, NnWindow, n_units, name##_unit)

DEFINE_WINDOW (nn_depthwise, WEIGHTED)
DEFINE_WINDOW (nn_max_pool, GREATEST)
DEFINE_WINDOW (nn_average_pool, AVERAGE)
