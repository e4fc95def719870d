/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums, products and extremes over some axes. */

#define COMBINE(reduction, a, b) \
  ((reduction) <= NN_REDUCE_MEAN             ? (a) + (b) \
          : (reduction) == NN_REDUCE_PRODUCT ? (a) * (b) \
          : (reduction) == NN_REDUCE_MINIMUM ? ((b) < (a) ? (b) : (a)) \
                                             : ((b) > (a) ? (b) : (a)))

INLINE float
get_neutral (int reduction)
{
  if (reduction <= NN_REDUCE_PRODUCT)
    return reduction == NN_REDUCE_PRODUCT;
  return reduction == NN_REDUCE_MINIMUM ? INFINITY : -INFINITY;
}

/* Returns where a line along the innermost reduced axis starts. */
INLINE int
find_line (const NnReduce *reduce, uint line)
{
  int offset = 0;

  UNROLL
  for (int axis = 1; axis < NN_MAX_RANK; axis++) {
    if (axis < reduce->rank) {
      offset += line % reduce->dims[axis] * reduce->strides[axis];
      line /= reduce->dims[axis];
    }
  }
  return offset;
}

/* Combines the terms @first, @first + @spacing and so on, for each lane. */
INLINE Vector
reduce_lanes (const NnReduce *reduce, __global const float *values, int stride,
    int count, int first, int spacing)
{
  const int reduction = reduce->reduction, length = reduce->dims[0];
  Vector total = (Vector) (get_neutral (reduction)), best = ZERO;

  for (int line = 0; line < reduce->count / length; line++) {
    __global const float *start = values + find_line (reduce, line);

    for (int i = first; i < length; i += spacing) {
      const Vector x = load (start + i * reduce->strides[0], stride, count);

      if (reduction == NN_REDUCE_FIRST_GREATEST)
        best = x > total ? (Vector) ((float) i) : best;
      else if (reduction == NN_REDUCE_LAST_GREATEST)
        best = x >= total ? (Vector) ((float) i) : best;
      total = COMBINE (reduction, total, x);
    }
  }
  return reduction >= NN_REDUCE_FIRST_GREATEST ? best : total;
}

#if LANES > 1

/* Computes one output whose terms are neighbours, with vectors of terms. */
INLINE float
reduce_lines (const NnReduce *reduce, __global const float *values)
{
  const int reduction = reduce->reduction, length = reduce->dims[0];
  float total = get_neutral (reduction);
  Vector totals = (Vector) (total);

  for (int line = 0; line < reduce->count / length; line++) {
    __global const float *start = values + find_line (reduce, line);
    int i = 0;

    for (; i + LANES <= length; i += LANES) {
      const Vector x = LOAD (start + i);

      totals = COMBINE (reduction, totals, x);
    }
    for (; i < length; i++)
      total = COMBINE (reduction, total, start[i]);
  }

  const Lanes parts = { totals };
  for (int lane = 0; lane < LANES; lane++)
    total = COMBINE (reduction, total, parts.lanes[lane]);
  return total;
}

INLINE void
reduce_patch (BUFFERS, const NnReduce *reduce, int unit)
{
  const NnWalk *walk = &reduce->walk;
  const Patch patch = find_patch (walk, unit);
  const float divisor = reduce->reduction == NN_REDUCE_MEAN ? reduce->count : 1;
  const bool has_lines = reduce->strides[0] == 1 && reduce->dims[0] >= LANES &&
      reduce->reduction < NN_REDUCE_FIRST_GREATEST;

  FOR_EACH (row, column) {
    const int count = min (patch.n_columns - column, LANES);

    if (has_lines) {
      for (int i = column; i < column + count; i++)
        heap[PLACE (0, row, i)] =
            reduce_lines (reduce, SOURCE (1, row, i)) / divisor;
    } else {
      const Vector total = reduce_lanes (
          reduce, SOURCE (1, row, column), STRIDE (1), count, 0, 1);

      store (total / divisor, heap + PLACE (0, row, column), STRIDE (0), count);
    }
  }
}

DEFINE_KERNEL (nn_reduce, NnReduce, walk.n_units, reduce_patch)

#else

__kernel __attribute__ ((reqd_work_group_size (NN_GROUP_SIZE, 1, 1))) void
nn_reduce (BUFFERS, const NnReduce reduce)
{
  __local float totals[NN_GROUP_SIZE];
  const NnWalk *walk = &reduce.walk;
  const int item = get_local_id (0), n_outputs = NN_GROUP_SIZE / reduce.n_parts;
  const int unit = get_group_id (0) * n_outputs + item % n_outputs;
  const Patch patch = find_patch (walk, min (unit, walk->n_units - 1));
  float total = reduce_lanes (
      &reduce, SOURCE (1, 0, 0), 0, 1, item / n_outputs, reduce.n_parts);

  totals[item] = total;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (item < n_outputs && unit < walk->n_units) {
    for (int i = item + n_outputs; i < NN_GROUP_SIZE; i += n_outputs)
      total = COMBINE (reduce.reduction, total, totals[i]);
    heap[PLACE (0, 0, 0)] =
        reduce.reduction == NN_REDUCE_MEAN ? total / reduce.count : total;
  }
}

#endif
