/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns video into a network's input: converts each pixel to the network's
 * planes, then averages over areas, as OpenCV's INTER_AREA does. A work-item
 * makes one pixel. Samples are read through the prefix "in". */

INLINE float
get_weight (TidlSpan span, int position)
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
 * zeros give. Where there are @means, the result is signed. @spans has
 * the columns, then the rows. */
__kernel void
tidl_preprocess (IN_PLANE (c0), IN_PLANE (c1), IN_PLANE (c2), int4 layout0,
    int4 layout1, int4 layout2, float4 from_c0, float4 from_c1, float4 from_c2,
    float4 black, int4 means, __global const TidlSpan *spans,
    __global uchar *heap, int offset, int width, int height, int n_planes)
{
  int x = get_global_id (0), y = get_global_id (1);

  if (x >= width)
    return;

  TidlSpan columns = spans[x], rows = spans[width + y];
  float4 sum = 0;

  for (int row = rows.first; row <= rows.last; row++) {
    float4 row_sum = 0;

    for (int column = columns.first; column <= columns.last; column++) {
      float4 pixel = black +
          from_c0 * (float) SAMPLE (c0, layout0, column, row) +
          from_c1 * (float) SAMPLE (c1, layout1, column, row) +
          from_c2 * (float) SAMPLE (c2, layout2, column, row);

      /* Unlike clamp(), these need not care for NaN. */
      pixel = pixel > 0.0f ? pixel : 0.0f;
      pixel = pixel < 255.0f ? pixel : 255.0f;
      row_sum += get_weight (columns, column) * pixel;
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
