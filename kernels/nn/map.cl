/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that compute each value from those at the same position. */

#define DEFINE_MAP(name, apply) \
  INLINE void name##_patch (BUFFERS, const NnMap *map, int unit) \
  { \
    const NnWalk *walk = &map->walk; \
    const Patch patch = find_patch (walk, unit); \
    FOR_EACH (row, column) { \
      const int count = patch.n_columns - column; \
      store (apply (map->function, \
                 load (SOURCE (1, row, column), STRIDE (1), count), \
                 load (SOURCE (2, row, column), STRIDE (2), count), \
                 load (SOURCE (3, row, column), STRIDE (3), count), map->a, \
                 map->b), \
          heap + PLACE (0, row, column), STRIDE (0), count); \
    } \
  } \
  DEFINE_KERNEL (name, NnMap, walk.n_units, name##_patch)

DEFINE_MAP (nn_map, apply_common)
DEFINE_MAP (nn_map_rare, apply_rare)

INLINE void
copy_row (__global float *to, int to_stride, __global const float *from,
    int from_stride, int count)
{
  int i = 0;

#if LANES > 1
  if (to_stride == 1 && from_stride == 1) {
    for (; i + LANES <= count; i += LANES)
      STORE (LOAD (from + i), to + i);
  }
#endif
  for (; i < count; i++)
    to[i * to_stride] = from[i * from_stride];
}

INLINE void
copy_patch (BUFFERS, const NnWalk *walk, int unit)
{
  const Patch patch = find_patch (walk, unit);

  for (int row = 0; row < patch.n_rows; row++)
    copy_row (heap + PLACE (0, row, 0), STRIDE (0), SOURCE (1, row, 0),
        STRIDE (1), patch.n_columns);
}

DEFINE_KERNEL (nn_copy, NnWalk, n_units, copy_patch)

INLINE float
read_value (__global const uchar *values, int type, int index)
{
  switch (type) {
    case NN_FLOAT16:
      return vload_half (index, (__global const half *) values);
    case NN_UINT8:
      return values[index];
    case NN_INT8:
      return ((__global const char *) values)[index];
    case NN_UINT16:
      return ((__global const ushort *) values)[index];
    case NN_INT16:
      return ((__global const short *) values)[index];
    default:
      return ((__global const float *) values)[index];
  }
}

INLINE void
write_value (float value, __global uchar *values, int type, int index)
{
  switch (type) {
    case NN_FLOAT16:
      vstore_half_rte (value, index, (__global half *) values);
      break;
    case NN_UINT8:
    case NN_INT8:
      values[index] = (int) value;
      break;
    case NN_UINT16:
    case NN_INT16:
      ((__global ushort *) values)[index] = (int) value;
      break;
    case NN_INT32:
      ((__global int *) values)[index] = value;
      break;
    case NN_INT64:
      ((__global long *) values)[index] = value;
      break;
    default:
      ((__global float *) values)[index] = value;
  }
}

/* Moves a tensor between the heap and other memory. */
__kernel void
nn_transfer (
    __global uchar *to, __global const uchar *from, const NnTransfer transfer)
{
  const NnWalk *walk = &transfer.walk;

  to += transfer.to_offset;
  from += transfer.from_offset;
  for (int unit = get_global_id (0); unit < walk->n_units;
       unit += get_global_size (0)) {
    const Patch patch = find_patch (walk, unit);

    for (int row = 0; row < patch.n_rows; row++) {
      if (transfer.from_type == NN_FLOAT32 && transfer.to_type == NN_FLOAT32) {
        copy_row ((__global float *) to + PLACE (0, row, 0), STRIDE (0),
            (__global const float *) from + PLACE (1, row, 0), STRIDE (1),
            patch.n_columns);
        continue;
      }
      for (int i = 0; i < patch.n_columns; i++)
        write_value (read_value (from, transfer.from_type, PLACE (1, row, i)),
            to, transfer.to_type, PLACE (0, row, i));
    }
  }
}
