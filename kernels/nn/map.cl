/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The layers that compute each value from those at the same position. */

/* Returns the columns that whole vectors cover with no gathering: the output's
 * values are neighbours, and each input's are too or are all the same. */
INLINE int
count_even_columns (const NnWalk *walk, Patch patch)
{
  const bool is_even = LANES > 1 && STRIDE (0) == 1 &&
      ((STRIDE (1) | STRIDE (2) | STRIDE (3)) & ~1) == 0;

  return is_even ? patch.n_columns & -LANES : 0;
}

#define LOAD_EVEN(operand, row) \
  (STRIDE (operand) ? LOAD (row + column) : (Vector) (*row))

#define DEFINE_MAP(name, apply, has_fast_loop) \
  INLINE void name##_patch (BUFFERS, const NnMap *map, int unit) \
  { \
    const NnWalk *walk = &map->walk; \
    const Patch patch = find_patch (walk, unit); \
    const long n_even = has_fast_loop ? count_even_columns (walk, patch) : 0; \
    for (int row = 0; row < patch.n_rows; row++) { \
      __global float *out = heap + PLACE (0, row, 0); \
      __global const float *x = SOURCE (1, row, 0); \
      __global const float *y = SOURCE (2, row, 0), *z = SOURCE (3, row, 0); \
      for (long column = 0; column < n_even; column += LANES) \
        store (apply (map->function, LOAD_EVEN (1, x), LOAD_EVEN (2, y), \
                   LOAD_EVEN (3, z), map->a, map->b), \
            out + column, 1, LANES); \
      for (int column = n_even; column < patch.n_columns; column += LANES) { \
        const int count = patch.n_columns - column; \
        store (apply (map->function, \
                   load (x + column * STRIDE (1), STRIDE (1), count), \
                   load (y + column * STRIDE (2), STRIDE (2), count), \
                   load (z + column * STRIDE (3), STRIDE (3), count), map->a, \
                   map->b), \
            out + column * STRIDE (0), STRIDE (0), count); \
      } \
    } \
  } \
  DEFINE_KERNEL (name, NnMap, walk.n_units, name##_patch)

DEFINE_MAP (nn_map, apply_common, true)
DEFINE_MAP (nn_map_rare, apply_rare, false)

INLINE void
copy_row (__global float *to, long to_stride, __global const float *from,
    long from_stride, long count)
{
#if LANES > 1
  if (to_stride == 1 && from_stride == 1 && count >= LANES) {
    for (long i = 0; i < count - LANES; i += LANES)
      STORE (LOAD (from + i), to + i);
    STORE (LOAD (from + count - LANES), to + count - LANES);
    return;
  }
  for (; count >= 4; count -= 4, to += 4 * to_stride, from += 4 * from_stride) {
    UNROLL
    for (int i = 0; i < 4; i++)
      to[i * to_stride] = from[i * from_stride];
  }
#endif
  NO_UNROLL
  for (long i = 0; i < count; i++)
    to[i * to_stride] = from[i * from_stride];
}

/* Copies operand 1 of a patch to operand 0. */
INLINE void
copy_rows (__global float *to, __global const float *from, const NnWalk *walk,
    Patch patch)
{
  int column = 0;

#if LANES > 1
  /* This is the way from the three planes of a picture to its pixels. */
  if (patch.n_rows == 3 && STRIDE (0) == 3 && STRIDE (1) == 1 &&
      walk->operands[0].strides[1] == 1) {
    for (; column + LANES <= patch.n_columns; column += LANES) {
      const Vector a = LOAD (from + PLACE (1, 0, column));
      const Vector b = LOAD (from + PLACE (1, 1, column));
      const Vector c = LOAD (from + PLACE (1, 2, column));
      __global float *pixels = to + PLACE (0, 0, column);

#define PIXEL(lane) a.s##lane, b.s##lane, c.s##lane
      STORE ((Vector) (PIXEL (0), PIXEL (1), PIXEL (2), PIXEL (3), PIXEL (4),
                 a.s5),
          pixels);
      STORE ((Vector) (b.s5, c.s5, PIXEL (6), PIXEL (7), PIXEL (8), PIXEL (9),
                 a.sa, b.sa),
          pixels + LANES);
      STORE ((Vector) (c.sa, PIXEL (b), PIXEL (c), PIXEL (d), PIXEL (e),
                 PIXEL (f)),
          pixels + 2 * LANES);
#undef PIXEL
    }
  }
#endif
  for (int row = 0; row < patch.n_rows; row++)
    copy_row (to + PLACE (0, row, column), STRIDE (0),
        from + PLACE (1, row, column), STRIDE (1), patch.n_columns - column);
}

INLINE void
copy_patch (BUFFERS, const NnWalk *walk, int unit)
{
  copy_rows (heap, walk->operands[1].is_constant ? weights : heap, walk,
      find_patch (walk, unit));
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

INLINE void
transfer_unit (__global uchar *to, __global const uchar *from,
    const NnTransfer *restrict transfer, int unit)
{
  const NnWalk *walk = &transfer->walk;
  const Patch patch = find_patch (walk, unit);

  to += transfer->to_offset;
  from += transfer->from_offset;
  if (transfer->from_type == NN_FLOAT32 && transfer->to_type == NN_FLOAT32) {
    copy_rows (
        (__global float *) to, (__global const float *) from, walk, patch);
    return;
  }
  for (int row = 0; row < patch.n_rows; row++) {
    for (int i = 0; i < patch.n_columns; i++)
      write_value (read_value (from, transfer->from_type, PLACE (1, row, i)),
          to, transfer->to_type, PLACE (0, row, i));
  }
}

/* Moves a tensor between the heap and other memory. */
__kernel void
nn_transfer (
    __global uchar *to, __global const uchar *from, const NnTransfer transfer)
{
  const int n_units = transfer.walk.n_units, item = get_global_id (0);

#if LANES > 1
  for (int unit = FIRST_UNIT (n_units, item);
       unit < FIRST_UNIT (n_units, item + 1); unit++)
#else
  for (int unit = item; unit < n_units; unit += get_global_size (0))
#endif
    transfer_unit (to, from, &transfer, unit);
}

#if LANES == 1

/* clang-format off */
#define FOR_EACH_MEMORY(F) \
  F (0) F (1) F (2) F (3) F (4) F (5) F (6) F (7) \
  F (8) F (9) F (10) F (11) F (12) F (13) F (14) F (15)
/* clang-format on */
#define DECLARE_MEMORY(n) , __global uchar *memory##n
#define CHOOSE_MEMORY(n) \
  if (get_global_id (1) == n) { \
    inside = heap + places.in_heap[n]; \
    outside = memory##n + places.outside[n]; \
  }

/* Dimension 1 counts the memories. */
__kernel void
nn_transfer_several (__global uchar *heap, const NnTransfer transfer,
    const NnPlaces places FOR_EACH_MEMORY (DECLARE_MEMORY))
{
  __global uchar *inside = heap, *outside = heap;

  FOR_EACH_MEMORY (CHOOSE_MEMORY)
  for (int unit = get_global_id (0); unit < transfer.walk.n_units;
       unit += get_global_size (0))
    transfer_unit (places.is_inward ? inside : outside,
        places.is_inward ? outside : inside, &transfer, unit);
}

#endif
