/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blends an image of palette indices into a rectangle of video, stretched with
 * the nearest index. A work-item is a pixel; a subsampled component belongs to
 * the top left pixel of its block. Samples go through the prefix "frame". */

/* Rectangles are left, top, width and height. */
#define CORNER xy
#define EXTENT zw

/* @layout is the bytes from sample to sample, and the subsampling in x and y.
 * @mix gives the component from red, green, blue and 1. */
INLINE void
blend (OUT_PLANE (plane), int4 layout, float4 mix, int2 at, float4 color,
    float opacity)
{
  int2 site = at >> layout.yz;

  if (site.x << layout.y != at.x || site.y << layout.z != at.y)
    return;

  __global uchar *sample = ROW (plane, site.y) + site.x * layout.x;
  float old = frame_load (sample);

  frame_store (
      sample, frame_from_real (old + (dot (mix, color) - old) * opacity, 0));
}

/* @visible is the part of @target inside the frame. A colour is 0xAARRGGBB. */
__kernel void
paint (OUT_PLANE (c0), OUT_PLANE (c1), OUT_PLANE (c2), OUT_PLANE (alpha),
    int4 layout0, int4 layout1, int4 layout2, int4 alpha_layout, float opaque,
    float4 mix0, float4 mix1, float4 mix2, int n_components, int4 visible,
    int4 target, IN_PLANE (image), int2 image_size, int palette_offset,
    int palette_length)
{
  int2 at = (int2) (get_global_id (0), get_global_id (1));

  if (at.x >= visible.EXTENT.x)
    return;
  at += visible.CORNER;

  /* In halves of a pixel, so that centres are whole numbers. */
  long2 center = 2 * convert_long2 (at - target.CORNER) + 1;
  int2 source = convert_int2 (center * convert_long2 (image_size) /
      (2 * convert_long2 (target.EXTENT)));
  int index = ROW (image, source.y)[source.x];

  if (index >= palette_length)
    return;

  uint argb = ((__global const uint *) (image + palette_offset))[index];
  float4 color =
      convert_float4 (((uint4) argb >> (uint4) (16, 8, 0, 24)) & 0xffu);
  float opacity = color.w / UCHAR_MAX;

  if (opacity == 0)
    return;
  /* The stamp lies over the pixel, whose colour counts as far as it shows. */
  if (n_components > 3) {
    __global uchar *sample = ROW (alpha, at.y) + at.x * alpha_layout.x;
    float covered = opacity + (1 - opacity) * frame_load (sample) / opaque;

    frame_store (sample, frame_from_real (covered * opaque, 0));
    opacity /= covered;
  }

  color.w = 1;
  blend (c0, c0_offset, c0_stride, layout0, mix0, at, color, opacity);
  if (n_components > 1) {
    blend (c1, c1_offset, c1_stride, layout1, mix1, at, color, opacity);
    blend (c2, c2_offset, c2_stride, layout2, mix2, at, color, opacity);
  }
}

/* Copies a frame that may not be painted in place, COPY_RUN bytes to an item.
 */
__kernel void
copy_plane (IN_PLANE (from), OUT_PLANE (to), int row_size)
{
  int x = get_global_id (0) * COPY_RUN, y = get_global_id (1);

  if (row_size - x >= COPY_RUN) {
    vstore16 (vload16 (0, ROW (from, y) + x), 0, ROW (to, y) + x);
  } else {
    for (; x < row_size; x++)
      ROW (to, y)[x] = ROW (from, y)[x];
  }
}
