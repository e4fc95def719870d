/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces each sample by an entry of a palette, whose first PIXEL_SIZE bytes
 * are the pixel. For bytes, the palette is indexed by the stored sample. */

typedef struct __attribute__ ((packed)) {
  uint bytes;
} Pixel;

INLINE void
store_pixel (__global uchar *to, uint color)
{
  uchar4 bytes = as_uchar4 (color);

  to[0] = bytes.s0;
  to[1] = bytes.s1;
  to[2] = bytes.s2;
  if (PIXEL_SIZE == 4)
    to[3] = bytes.s3;
}

INLINE void
store_pixels (__global uchar *to, IntLanes colors, int count)
{
#if GPU_SCHEDULE && PIXEL_SIZE == 4
  if (count >= LANES && IS_ALIGNED (to, sizeof colors)) {
    *(__global Ints *) to = colors.vector;
    return;
  }
#elif GPU_SCHEDULE && defined(__ENDIAN_LITTLE__)
  if (count >= LANES && IS_ALIGNED (to, sizeof (uint))) {
    uint4 words = as_uint4 (colors.vector) & 0xffffff;

    vstore3 (
        words.s012 >> (uint3) (0, 8, 16) | words.s123 << (uint3) (24, 16, 8), 0,
        (__global uint *) to);
    return;
  }
#endif
  UNROLL
  for (int i = 0; i < LANES; i++) {
    if (i < count)
      store_pixel (to + i * PIXEL_SIZE, colors.lanes[i]);
  }
}

/* The entry is (value / 2 - line.s0) * line.s1, and black for @hole or NaN. */
__kernel void
color (IN_GRID (in), OUT_PLANE (out), float2 line, float hole,
    __global const uint *restrict palette)
{
  Block block = find_block (in_grid);
  __global const uchar *channel = GRID_ROW (in, 0, 0);

  for (int y = block.top; y < block.bottom; y++) {
    __global const uchar *from = channel + y * in_grid.stride;
    __global uchar *to = ROW (out, y);
    long x = block.left;

    /* On a CPU, a pixel of three bytes is written as four, and the next one
     * overwrites the last of them. */
#if !GPU_SCHEDULE && frame_SIZE == 1
    for (; in_grid.pitch == 1 && x + LANES < block.right; x += LANES) {
      UNROLL
      for (int i = 0; i < LANES; i++)
        ((__global Pixel *) (to + (x + i) * PIXEL_SIZE))->bytes =
            palette[from[x + i]];
    }
#endif
    for (; x < block.right; x += LANES) {
      frame_vector samples = load_lanes (from, in_grid, x);
#if frame_SIZE == 1
      IntLanes colors = { TO_INTS (frame_to_bits (samples)) };
#else
      Floats values = TO_VALUES (samples);
      Floats position = (values * 0.5f - line.s0) * line.s1;

      position = LIMIT (position, (Floats) 0, (Floats) (N_COLORS - 1));
      IntLanes colors = { values != values || values == hole
            ? (Ints) N_COLORS
            : TO_INTS (position + 0.5f) };
#endif

      UNROLL
      for (int i = 0; i < LANES; i++)
        colors.lanes[i] = palette[(uint) colors.lanes[i]];
      if (!GPU_SCHEDULE && x + LANES < block.right) {
        UNROLL
        for (int i = 0; i < LANES; i++)
          ((__global Pixel *) (to + (x + i) * PIXEL_SIZE))->bytes =
              colors.lanes[i];
      } else {
        store_pixels (to + x * PIXEL_SIZE, colors, block.right - x);
      }
    }
  }
}
