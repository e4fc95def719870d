/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes colour apart for equalization, and puts it together again. Each of the
 * grids a, b and c has one component, in one channel for each picture. */

#define IN_COLOR(n) IN_GRID (n##a), IN_GRID (n##b), IN_GRID (n##c)
#define OUT_COLOR(n) OUT_GRID (n##a), OUT_GRID (n##b), OUT_GRID (n##c)
#define LOAD(name) \
  TO_VALUES (load_lanes (GRID_ROW (name, block.z, y), name##_grid, x))
#define STORE(name, values) \
  store_lanes ( \
      GRID_ROW (name, block.z, y), name##_grid, x, FROM_VALUES (values))

/* BT.601's weights, in a form that leaves grey exactly as it is. */
#define LUMA(r, g, b) ((g) + 0.299f * ((r) - (g)) + 0.114f * ((b) - (g)))

__kernel void
find_luma (IN_COLOR (in_), OUT_GRID (out))
{
  Block block = find_block (out_grid);

  FOR_EACH_VECTOR (block, x, y) {
    Floats r = LOAD (in_a), g = LOAD (in_b), b = LOAD (in_c);

    STORE (out, LUMA (r, g, b));
  }
}

/* Gives each pixel a new luma. Its colour moves towards grey as far as it must
 * to stay within @range, because clipping would change its hue. */
__kernel void
replace_luma (IN_COLOR (in_), IN_GRID (luma), OUT_COLOR (out_), float2 range)
{
  Block block = find_block (luma_grid);

  FOR_EACH_VECTOR (block, x, y) {
    Floats r = LOAD (in_a), g = LOAD (in_b), b = LOAD (in_c);
    Floats old = LUMA (r, g, b), wanted = LOAD (luma);
    Floats up = fmax (fmax (r, g), b) - old, down = old - fmin (fmin (r, g), b);
    Floats gain = 1;

    gain = up > range.s1 - wanted ? (range.s1 - wanted) / up : gain;
    gain = down * gain > wanted - range.s0 ? (wanted - range.s0) / down : gain;
    r = wanted + (r - old) * gain;
    g = wanted + (g - old) * gain;
    b = wanted + (b - old) * gain;
    STORE (out_a, LIMIT (r, (Floats) range.s0, (Floats) range.s1));
    STORE (out_b, LIMIT (g, (Floats) range.s0, (Floats) range.s1));
    STORE (out_c, LIMIT (b, (Floats) range.s0, (Floats) range.s1));
  }
}

#define SAMPLE(name, x, y) \
  TO_VALUE (one_load (GRID_ROW (name, 0, (y) >> name##_grid.h_sub) + \
      ((x) >> name##_grid.w_sub) * name##_grid.pitch))

/* Makes one component as a weighted sum of three others and 1, averaged over
 * the pixels that each of its samples covers. */
__kernel void
mix_component (IN_COLOR (in_), OUT_GRID (out), float4 weights)
{
  Block block = find_block (out_grid);

  for (int y = block.top; y < block.bottom; y++) {
    int top = y << out_grid.h_sub;
    int bottom = min ((y + 1) << out_grid.h_sub, in_a_grid.height);

    for (int x = block.left; x < block.right; x++) {
      int left = x << out_grid.w_sub;
      int right = min ((x + 1) << out_grid.w_sub, in_a_grid.width);
      float sum = 0;

      for (int v = top; v < bottom; v++) {
        for (int u = left; u < right; u++) {
          sum += weights.s0 * SAMPLE (in_a, u, v) +
              weights.s1 * SAMPLE (in_b, u, v) +
              weights.s2 * SAMPLE (in_c, u, v);
        }
      }
      one_store (GRID_ROW (out, 0, y) + x * out_grid.pitch,
          FROM_VALUE (sum / ((bottom - top) * (right - left)) + weights.s3));
    }
  }
}
