/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Replaces patches of a frame, in place. Pixelation and blur are both made from
 * nothing but the means of a few cells, so neither can be undone. */

#define N_CELLS (MAX_CELLS * MAX_CELLS)
#define GPU_ITEMS_ACROSS 8

#if frame_FLOAT
#define Sum float
#else
#define Sum long
#endif

/* Returns the patch in samples of @grid: all that any of its pixels use. The
 * subsampled rows of two fields alternate, so they are taken in pairs. */
INLINE Patch
to_samples (Patch patch, Grid grid, bool interlaced)
{
  int pairs = interlaced && grid.h_sub;

  patch.left >>= grid.w_sub;
  patch.right = min (((patch.right - 1) >> grid.w_sub) + 1, grid.width);
  patch.top = patch.top >> (grid.h_sub + pairs) << pairs;
  patch.bottom = min (
      (((patch.bottom - 1) >> (grid.h_sub + pairs)) + 1) << pairs, grid.height);
  patch.across = min (patch.across, patch.right - patch.left);
  patch.down = min (patch.down, patch.bottom - patch.top);
  return patch;
}

INLINE int
find_cell_edge (int start, int end, int n_cells, int cell)
{
  return start + find_edge (end - start, n_cells, cell);
}

/* One group takes one cell of one patch of one channel. No patch has more
 * cells across and down than @most. */
__kernel void
average (IN_GRID (in), Patches all, int2 most, __global float *means)
{
  __local Sum sums[MAX_GROUP];
  int rest = (uint) get_group_id (0) / most.x;
  int column = (uint) get_group_id (0) % most.x;
  int row = rest % most.y, number = rest / most.y;
  Patch p =
      to_samples (all.patches[number % all.count], in_grid, all.interlaced);
  bool exists = column < p.across && row < p.down;
  int item = get_local_id (0);
  int items_across = min ((int) get_local_size (0), GPU_ITEMS_ACROSS);
  int count = 1;
  Sum sum = 0;

  if (exists) {
    int left = find_cell_edge (p.left, p.right, p.across, column);
    int top = find_cell_edge (p.top, p.bottom, p.down, row);
    int bottom = find_cell_edge (p.top, p.bottom, p.down, row + 1);
    __global const uchar *channel = GRID_ROW (in, number / all.count, 0);
    union {
      VECTOR (Sum, LANES) vector;
      Sum lanes[LANES];
    } parts = { 0 };

    /* PoCL shares a kernel's struct among a group, so this is a copy. */
    Grid cut = in_grid;

    cut.width = find_cell_edge (p.left, p.right, p.across, column + 1);
    count = (cut.width - left) * (bottom - top);
    for (int y = top + item / items_across; y < bottom;
         y += get_local_size (0) / items_across) {
      for (int x = left + item % items_across * LANES; x < cut.width;
           x += items_across * LANES) {
        frame_vector samples = load_lanes (channel + y * cut.stride, cut, x);
#if frame_FLOAT
        Floats values = TO_VALUES (samples);

        parts.vector += fabs (values) < INFINITY ? values / count : (Floats) 0;
#else
        parts.vector += CONVERT (long, LANES, samples);
#endif
      }
    }
    for (int i = 0; i < LANES; i++)
      sum += parts.lanes[i];
  }
  sums[item] = sum;
  barrier (CLK_LOCAL_MEM_FENCE);

  if (item == 0 && exists) {
    for (int i = 1; i < get_local_size (0); i++)
      sum += sums[i];
#if frame_FLOAT
    means[number * N_CELLS + row * MAX_CELLS + column] =
        clamp (sum, -FLT_MAX, FLT_MAX);
#else
    means[number * N_CELLS + row * MAX_CELLS + column] =
        (sum - (long) one_min () * count + count / 2) / count + one_min ();
#endif
  }
}

/* Returns where a sample lies between the cells' centres, which are whole. */
INLINE float
find_position (int offset, float cells_per_sample, int n_cells)
{
  float position = (offset + 0.5f) * cells_per_sample - 0.5f;

  return LIMIT (position, 0.0f, n_cells - 1.0f);
}

#define MIX(a, b, part) ((a) * (1 - (part)) + (b) * (part))

/* Returns the stencil's word around sample @x, for all pixel rows of row @y. */
INLINE uint
read_stencil (__global const uint *stencil, int words, Patch pixels, Grid grid,
    bool interlaced, int x, int y)
{
  int pairs = interlaced && grid.h_sub;
  int top = y >> pairs << (grid.h_sub + pairs);
  int bottom = min (top + (1 << (grid.h_sub + pairs)), pixels.bottom);
  uint word = 0;

  for (int row = max (top, pixels.top); row < bottom; row++)
    word |= stencil[row * words + (x << grid.w_sub) / WORD_BITS];
  return word;
}

/* One group takes one of @bands of rows of one patch of one channel. Unless
 * @words is 0, only the pixels that @stencil marks are written. */
__kernel void
hide (OUT_GRID (out), Patches all, int bands, int method, int n_channels,
    float4 fill, __global const float *means, __global const uint *stencil,
    int words)
{
  int band = get_group_id (0) % bands, number = get_group_id (0) / bands;
  int z = number / all.count, channel = (out_grid.first + z) % n_channels;
  Patch pixels = all.patches[number % all.count];
  Patch p = to_samples (pixels, out_grid, all.interlaced);
  int top = p.top + band * (GPU_SCHEDULE ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS);
  int bottom =
      min (top + (GPU_SCHEDULE ? GPU_BLOCK_ROWS : CPU_BLOCK_ROWS), p.bottom);
  __global uchar *samples = GRID_ROW (out, z, 0);
  float2 fills = channel < 2 ? fill.lo : fill.hi;
  int row = 0;

  means += number * N_CELLS;
  for (int y = top; y < bottom && p.across > 0; y++) {
    float down =
        find_position (y - p.top, (float) p.down / (p.bottom - p.top), p.down);
    float per_sample = (float) p.across / (p.right - p.left);
    __global const float *upper = means + (int) down * MAX_CELLS;
    __global const float *lower =
        means + min ((int) down + 1, p.down - 1) * MAX_CELLS;
    int column = 0, edge = p.left;
    float value = 0;

    while (y >= find_cell_edge (p.top, p.bottom, p.down, row + 1))
      row++;
    down -= (int) down;
    for (int x = p.left + get_local_id (0); x < p.right;
         x += get_local_size (0)) {
      if (words) {
        uint word = read_stencil (
            stencil, words, pixels, out_grid, all.interlaced, x, y);

        if (!GPU_SCHEDULE && !word)
          x |= (WORD_BITS - 1) >> out_grid.w_sub;
        if (!(word >> (x << out_grid.w_sub) % WORD_BITS &
                ((1 << (1 << out_grid.w_sub)) - 1)))
          continue;
      }
      if (method == REDACT_BLUR) {
        float across = find_position (x - p.left, per_sample, p.across);
        int before = across, after = min (before + 1, p.across - 1);

        across -= before;
        value = MIX (MIX (upper[before], upper[after], across),
            MIX (lower[before], lower[after], across), down);
      } else if (x >= edge) {
        while (x >= edge)
          edge = find_cell_edge (p.left, p.right, p.across, ++column);
        value = method == REDACT_PIXELATE ? means[row * MAX_CELLS + column - 1]
            : channel % 2                 ? fills.s1
                                          : fills.s0;
      }
      one_store (samples + y * out_grid.stride + x * out_grid.pitch,
          FROM_VALUE (value));
    }
  }
}

/* Returns the first and one past the last of a mask's @size cells that pixels
 * @start to @end touch, when it is stretched over @length pixels. */
INLINE int2
find_cells (long start, long end, int length, int size)
{
  return (int2) (clamp (start * size / length, 0L, (long) size),
      clamp ((end * size + length - 1) / length, 0L, (long) size));
}

INLINE bool
is_any_marked (__global const uint *mask, int words, int2 across, int2 down)
{
  for (int y = down.s0; y < down.s1; y++) {
    for (int x = across.s0; x < across.s1; x = (x | (WORD_BITS - 1)) + 1) {
      int count = min (across.s1 - x, WORD_BITS);

      if (mask[y * words + x / WORD_BITS] >> x % WORD_BITS
              << (WORD_BITS - count))
        return true;
    }
  }
  return false;
}

/* Stretches a mask of @size over @target, which is x, y, width and height. Each
 * group writes one row of @patch, in which a pixel is marked if any part of it
 * is. */
__kernel void
make_stencil (__global const uint *mask, int first_word, int2 size, int4 target,
    Patch patch, __global uint *stencil, int words)
{
  int y = patch.top + get_group_id (0), first = patch.left / WORD_BITS;
  int mask_words = (size.x + WORD_BITS - 1) / WORD_BITS;
  int2 down = find_cells (y - target.s1, y + 1 - target.s1, target.s3, size.y);

  mask += first_word;
  FOR_GROUP (i, (patch.right - 1) / WORD_BITS + 1 - first) {
    long x = (first + i) * WORD_BITS - target.s0;
    uint word = 0;

    if (target.s0 == 0 && target.s2 == size.x) {
      for (int row = down.s0; row < down.s1; row++)
        word |= mask[row * mask_words + first + i];
    } else if (is_any_marked (mask, mask_words,
                   find_cells (x, x + WORD_BITS, target.s2, size.x), down)) {
      for (int bit = 0; bit < WORD_BITS; bit++, x++) {
        word |= (uint) is_any_marked (mask, mask_words,
                    find_cells (x, x + 1, target.s2, size.x), down)
            << bit;
      }
    }
    stencil[y * words + first + i] = word;
  }
}
