/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies a plane of 8-bit or 16-bit samples to an image, and back. @slots says
 * which sample of a pixel each channel is, or is negative if there is none. */

#define PIXEL(plane, at) (ROW (plane, at.y) + at.x * period * size)

INLINE float
load_channel (
    __global const uchar *pixel, int slot, int size, int swapped, float absent)
{
  if (slot < 0)
    return absent;
  if (size == 1)
    return pixel[slot] / 255.0f;

  ushort value = ((__global const ushort *) pixel)[slot];
  return (swapped ? rotate (value, (ushort) 8) : value) / 65535.0f;
}

INLINE void
store_channel (
    __global uchar *pixel, int slot, int size, int swapped, float real)
{
  ushort value = (ushort) (real * (size == 1 ? 255 : 65535) + 0.5f);

  if (slot >= 0 && size == 1)
    pixel[slot] = value;
  else if (slot >= 0)
    ((__global ushort *) pixel)[slot] =
        swapped ? rotate (value, (ushort) 8) : value;
}

__kernel void
to_image (__write_only image2d_t image, IN_PLANE (plane), int4 slots,
    int period, int size, int swapped)
{
  int2 at = (int2) (get_global_id (0), get_global_id (1));
  __global const uchar *pixel = PIXEL (plane, at);

  if (at.x < get_image_width (image)) {
    write_imagef (image, at,
        (float4) (load_channel (pixel, slots.x, size, swapped, 0),
            load_channel (pixel, slots.y, size, swapped, 0),
            load_channel (pixel, slots.z, size, swapped, 0),
            load_channel (pixel, slots.w, size, swapped, 1)));
  }
}

__kernel void
from_image (__read_only image2d_t image, OUT_PLANE (plane), int4 slots,
    int period, int size, int swapped)
{
  int2 at = (int2) (get_global_id (0), get_global_id (1));
  __global uchar *pixel = PIXEL (plane, at);

  if (at.x < get_image_width (image)) {
    float4 value = read_imagef (image, at);

    store_channel (pixel, slots.x, size, swapped, value.x);
    store_channel (pixel, slots.y, size, swapped, value.y);
    store_channel (pixel, slots.z, size, swapped, value.z);
    store_channel (pixel, slots.w, size, swapped, value.w);
  }
}
