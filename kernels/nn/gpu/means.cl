/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of each channel. With IS_EXCITATION, two small products follow in
 * the same launch, as in a block that squeezes and excites. */

/* An item has this many loads in flight. */
#define N_AHEAD (HAS_PTX ? 16 : 1)

/* Sums the vectors of columns from @first, and returns one to each of the first
 * columns->across items. Without @factors, each row counts once. */
INLINE float4
sum_columns (__global const float *matrix, int storage,
    const NnColumns *columns, __global const float *weights, bool has_factors,
    __local const float *factors, int first, int end, __local float4 *parts)
{
  const NnActivation activation = columns->activation;
  const int item = get_local_id (0), down = columns->down;
  uint line = item;
  const int column = first + take_digit (&line, columns->across) * LANES;
  float4 sum = 0;

  for (int row = line; line < down && row < columns->n_rows;
       row += N_AHEAD * down) {
    UNROLL
    for (int i = 0; i < N_AHEAD; i++) {
      const int k = row + i * down;
      const float4 value = load_if (matrix, storage,
          columns->offset + (uint) k * columns->stride + column,
          (k < columns->n_rows) & (column < end));

      sum +=
          has_factors ? value * factors[min (k, columns->n_rows - 1)] : value;
    }
  }
  parts[item] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (line == 0 && column < end) {
    UNROLL_4
    for (int i = 1; i < down; i++)
      sum += parts[item + i * columns->across.value];
    sum = limit (activate (weights, activation, sum, column), activation.low,
        activation.high);
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  return sum;
}

INLINE void
keep_columns (__global const float *matrix, int storage,
    const NnColumns *columns, __global const float *weights, bool has_factors,
    __local const float *factors, __local float4 *parts,
    __local float4 *results)
{
  const int item = get_local_id (0), across = columns->across.value;

  for (int first = 0; first < columns->n_columns; first += across * LANES) {
    const float4 sum = sum_columns (matrix, storage, columns, weights,
        has_factors, factors, first, columns->n_columns, parts);

    if (item < across && first + item * LANES < columns->n_columns)
      results[first / LANES + item] = sum;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

KERNEL
nn_means (BUFFERS, const NnMeans arguments)
{
  __local float4 parts[GROUP_SIZE];
  const int item = get_local_id (0);
  uint image = get_group_id (0);
  const int start =
      take_digit (&image, arguments.n_slices) * arguments.slice_length;
  NnColumns mean = arguments.mean;

  mean.offset += image * arguments.in_image_stride;
  mean.activation.function = NN_COPY;
#if IS_EXCITATION
  __local float4 means[NN_MAX_EXCITED / LANES];
  __local float4 squeezed[NN_MAX_SQUEEZED / LANES];
  const NnColumns *last = &arguments.expand;

  keep_columns (heap, IN_STORAGE, &mean, weights, false, 0, parts, means);
  keep_columns (weights, NN_FLOATS, &arguments.squeeze, weights, true,
      (__local float *) means, parts, squeezed);
#else
  const NnColumns *last = &mean;
#endif
  const int end = min (start + arguments.slice_length, last->n_columns);

  for (int first = start; first < end; first += last->across.value * LANES) {
    const int column = first + item * LANES;
#if IS_EXCITATION
    const float4 sum = sum_columns (weights, NN_FLOATS, last, weights, true,
        (__local float *) squeezed, first, end, parts);
#else
    const float4 sum = sum_columns (
        heap, IN_STORAGE, last, weights, false, 0, first, end, parts);
#endif

    store (heap, arguments.out.storage, true,
        locate (arguments.out, image, 0, 0) + column, sum,
        item < last->across.value ? end - column : 0);
  }
}
