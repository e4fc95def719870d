/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's function on a GPU. A work-item has a block of gstcl_ACROSS by
 * gstcl_DOWN samples of each component, whose loads the compiler shares.
 * Dimension 2 counts pictures. */

__kernel void
gstcl_function (gstcl_KERNEL_PARAMETERS)
{
  const int left = get_global_id (0) * gstcl_ACROSS;
  const int top = get_global_id (1) * gstcl_DOWN, picture = get_global_id (2);
  const Frame out = gstcl_FRAME (out, gstcl_out, -1);
  gstcl_EACH_INPUT (gstcl_DECLARE_FRAME);

#if gstcl_out_COMPONENTS
  UNROLL
#endif
  for (int c = 0; c < frame_components (out); c++) {
    const int width = frame_width (out, c), height = frame_height (out, c);
    gstcl_DECLARE_INNER;

    if (top >= height)
      continue;
    if (left >= gstcl_REACH && left + gstcl_ACROSS <= inner.x &&
        top >= gstcl_REACH && top + gstcl_DOWN <= inner.y) {
      union {
        gstcl_out_scalar samples[gstcl_ACROSS];
        uint word;
      } rows[gstcl_DOWN];

      UNROLL
      for (int i = 0; i < gstcl_ACROSS * gstcl_DOWN; i++) {
        int x = left + i % gstcl_ACROSS, y = top + i / gstcl_ACROSS;

        rows[y - top].samples[x - left] = gstcl_VALUE (gstcl_INNER_ARGUMENT);
      }
      UNROLL
      for (int i = 0; i < gstcl_DOWN; i++) {
        __global uchar *to = gstcl_address (out, left, top + i, c);

        if (gstcl_ACROSS == 4 && gstcl_out_SIZE == 1 && IS_ALIGNED (to, 4)) {
          *(__global uint *) to = rows[i].word;
          continue;
        }
        UNROLL
        for (int j = 0; j < gstcl_ACROSS; j++)
          gstcl_store (
              out, gstcl_frame0, left + j, top + i, c, rows[i].samples[j]);
      }
      continue;
    }
    NO_UNROLL
    for (int i = 0; i < gstcl_ACROSS * gstcl_DOWN; i++) {
      int x = left + i % gstcl_ACROSS, y = top + i / gstcl_ACROSS;

      if (x < width && y < height)
        gstcl_store (
            out, gstcl_frame0, x, y, c, gstcl_VALUE (gstcl_FRAME_ARGUMENT));
    }
  }
}
