/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves tensors into and out of the heap. An item takes TIDL_COPY_RUN bytes at
 * a time. The strides lead from frame to frame of a batch, in the source and in
 * the destination. */
__kernel void
tidl_copy_bytes (__global const uchar *source, int source_offset,
    __global uchar *destination, int destination_offset, int size, int2 strides)
{
  source += source_offset + (int) get_group_id (1) * strides.x;
  destination += destination_offset + (int) get_group_id (1) * strides.y;
  for (int start = get_global_id (0) * TIDL_COPY_RUN; start < size;
       start += get_global_size (0) * TIDL_COPY_RUN) {
    if (size - start >= TIDL_COPY_RUN) {
      store_bytes (destination + start, load_bytes (source + start));
    } else {
      for (int i = start; i < size; i++)
        destination[i] = source[i];
    }
  }
}

/* Copies a class map out of the heap, to which it is aligned, and counts its
 * classes. Each group writes a row of counts, from @counts_offset on. */
__kernel void
tidl_copy_classes (__global uchar *heap, int offset, int size,
    __global uchar *destination, int counts_offset, int n_classes, int2 strides)
{
  FIND_HEAP (strides.x);
  destination += (int) get_group_id (1) * strides.y;
  __local int counts[TIDL_MAP_CLASSES];
  __global const uchar *map = heap + offset;
  const int n_runs = size / TIDL_COPY_RUN;
  const int end = get_run_start (n_runs, OWN_GROUP, 1);
  int current = 0, length = 0;

  for (int i = get_local_id (0); i < n_classes; i += get_local_size (0))
    counts[i] = 0;
  barrier (CLK_LOCAL_MEM_FENCE);

  /* Neighbours mostly agree, so an item adds up a class until it changes. */
  for (int run = get_run_start (n_runs, OWN_GROUP, 0) + get_local_id (0);
       run < end; run += get_local_size (0)) {
    ulong2 bits = ((__global const ulong2 *) map)[run];

    ((__global ulong2 *) destination)[run] = bits;
    if (bits.x == bits.y && bits.x == current * (ULONG_MAX / UCHAR_MAX)) {
      length += TIDL_COPY_RUN;
      continue;
    }
    for (int i = 0; i < TIDL_COPY_RUN; i++, length++) {
      int class_id = (i < 8 ? bits.x : bits.y) >> i % 8 * CHAR_BIT & UCHAR_MAX;

      if (class_id != current) {
        atomic_add (&counts[current], length);
        current = class_id;
        length = 0;
      }
    }
  }
  atomic_add (&counts[current], length);
  for (int i = n_runs * TIDL_COPY_RUN; get_global_id (0) == 0 && i < size; i++)
    atomic_inc (&counts[destination[i] = map[i]]);
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = get_local_id (0); i < n_classes; i += get_local_size (0))
    ((__global int *) (destination +
        counts_offset))[get_group_id (0) * n_classes + i] = counts[i];
}
