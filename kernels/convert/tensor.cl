/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Changes the layout and size of the tensors that picture.cl cannot take:
 * batches, many channels, and integers that a float would round. It follows
 * steps/cast.cl, with the prefixes source_ and target_, and works sample by
 * sample in the order of the output. */

/* A tensor's W, H, C and N, and the samples from one of each to the next. */
typedef struct {
  int4 size;
  int4 stride;
} Shape;

INLINE target_vector
convert_sample (__global const source_scalar *samples, int4 stride,
    __global const int *table, int x, int y, int c, Step cast)
{
  Taps columns = find_taps (table, GST_CL_COLUMNS, 0, 0);
  Taps rows = find_taps (table, GST_CL_ROWS, 0, 0);

  if (columns.n_taps == 1 && rows.n_taps == 1) {
    return cast_apply (
        samples[columns.indices[x] * stride.x + rows.indices[y] * stride.y], c,
        cast);
  }

  source_real sum = EMPTY_SUM, total = 0;
  for (int i = x; i < columns.n_taps * columns.length; i += columns.length) {
    source_real column = EMPTY_SUM;

    for (int j = y; j < rows.n_taps * rows.length; j += rows.length) {
      source_vector sample =
          samples[columns.indices[i] * stride.x + rows.indices[j] * stride.y];

      total += (source_real) rows.weights[j] * columns.weights[i];
      /* Zero times an infinity is not zero. */
      if (rows.weights[j] != 0)
        column +=
            rows.weights[j] * source_to_real (sample, cast.in_quantization);
    }
    if (columns.weights[i] != 0)
      sum += columns.weights[i] * column;
  }
  /* The weights are floats, whose sum is not quite 1 in a double. */
  return cast_finish (
      sizeof total > sizeof (float) ? sum / total : sum, c, cast);
}

__kernel void
convert_tensor (IN_PLANE (input), OUT_PLANE (output), __global const int *table,
    int4 in_stride, Shape shape, int samples_per_item, Step cast, int4 picture,
    float4 border)
{
  __global const source_scalar *from =
      (__global const source_scalar *) ROW (input, 0);
  __global target_scalar *to = (__global target_scalar *) ROW (output, 0);
  int start = get_global_id (0) * samples_per_item;
  int end = min (start + samples_per_item, shape.size.w * shape.stride.w);

  for (int i = start; i < end; i++) {
    int4 at =
        as_int4 ((uint4) i / as_uint4 (shape.stride) % as_uint4 (shape.size));

    if (any (at.xy < picture.lo) || any (at.xy >= picture.hi)) {
      /* Channels past the fourth follow the first, as their gains do. */
      to[i] = target_from_real (at.z == 1 ? border.s1
              : at.z == 2                 ? border.s2
              : at.z == 3                 ? border.s3
                                          : border.s0,
          cast.out_quantization);
      continue;
    }
    to[i] = convert_sample (from + at.z * in_stride.z + at.w * in_stride.w,
        in_stride, table, TRANSPOSES ? at.y : at.x, TRANSPOSES ? at.x : at.y,
        at.z, cast);
  }
}
