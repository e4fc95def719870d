/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves tensors into and out of the heap. An item takes TIDL_COPY_RUN bytes. */
__kernel void
tidl_copy_bytes (__global const uchar *source, int source_offset,
    __global uchar *destination, int destination_offset, int size)
{
  int start = get_global_id (0) * TIDL_COPY_RUN;

  source += source_offset;
  destination += destination_offset;
  if (size - start >= TIDL_COPY_RUN) {
    vstore16 (vload16 (0, source + start), 0, destination + start);
  } else {
    for (int i = start; i < size; i++)
      destination[i] = source[i];
  }
}
