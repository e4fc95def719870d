/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns video into a network's input: converts each pixel to the network's
 * planes, then averages over areas, as OpenCV's INTER_AREA does. A work-item
 * makes one pixel. Samples are read through the prefix "in". */

/* The fields of an axis. A stretch of the video is resized, and the network
 * sees a part of the result. */
#define SOURCE_START s0
#define SOURCE_LENGTH s1
#define RESIZED_LENGTH s2
#define CROP_START s3

typedef struct {
  int first, last;
  float first_weight, middle_weight, last_weight;
} Span;

/* The pixels that one output covers. Unless both axes shrink, OpenCV reads two
 * at most, and gives the second the weight of all that follow. */
INLINE Span
find_span (int4 axis, int position, int max_pixels)
{
  long source = axis.SOURCE_LENGTH, resized = axis.RESIZED_LENGTH;
  long start = (position + axis.CROP_START) * source;
  long first = start / resized;
  long last = min ((start + source - 1) / resized, first + max_pixels - 1);
  long head = min ((first + 1) * resized - start, source);
  long tail = source - head - (last - first - 1) * resized;
  Span span = { axis.SOURCE_START + first, axis.SOURCE_START + last,
    head / (float) source, resized / (float) source, tail / (float) source };

  return span;
}

INLINE float
get_weight (Span span, int position)
{
  if (position == span.first)
    return span.first_weight;
  return position == span.last ? span.last_weight : span.middle_weight;
}

/* @layout is the bytes from sample to sample, and the subsampling in x and y.
 */
#define SAMPLE(plane, layout, column, row) \
  in_load (ROW (plane, (row) >> layout.z) + ((column) >> layout.y) * layout.x)

/* Each from_* holds what one component adds to each plane, and @black what
 * zeros give. Where there are @means, the result is signed. */
__kernel void
tidl_preprocess (IN_PLANE (c0), IN_PLANE (c1), IN_PLANE (c2), int4 layout0,
    int4 layout1, int4 layout2, float4 from_c0, float4 from_c1, float4 from_c2,
    float4 black, int4 means, int4 x_axis, int4 y_axis, int max_pixels,
    __global uchar *heap, int offset, int width, int height, int n_planes)
{
  int x = get_global_id (0), y = get_global_id (1);

  if (x >= width)
    return;

  Span columns = find_span (x_axis, x, max_pixels);
  Span rows = find_span (y_axis, y, max_pixels);
  float4 sum = 0;

  for (int row = rows.first; row <= rows.last; row++) {
    float4 row_sum = 0;

    for (int column = columns.first; column <= columns.last; column++) {
      float4 pixel = black +
          from_c0 * (float) SAMPLE (c0, layout0, column, row) +
          from_c1 * (float) SAMPLE (c1, layout1, column, row) +
          from_c2 * (float) SAMPLE (c2, layout2, column, row);

      row_sum += get_weight (columns, column) * clamp (pixel, 0.0f, 255.0f);
    }
    sum += get_weight (rows, row) * row_sum;
  }

  int4 values = min (convert_int4 (sum + 0.5f), (int4) UCHAR_MAX);
  __global uchar *out = heap + offset + y * width + x;

  if (means.x != 0)
    values = clamp (values - means, (int4) SCHAR_MIN, (int4) SCHAR_MAX);
  out[0] = values.x;
  if (n_planes > 1)
    out[width * height] = values.y;
  if (n_planes > 2)
    out[2 * width * height] = values.z;
}
