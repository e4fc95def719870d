/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A user's function on a CPU. A work-item has a tile of gstcl_TILE_WIDTH by
 * gstcl_TILE_HEIGHT samples of each component, and dimension 2 counts pictures.
 * The inputs around the rows at hand wait in a ring of lines, as floats and
 * with their edges repeated. What remains of the function is then a plain loop,
 * which the compiler turns into vectors. */

/* The loop takes this many samples a turn, and so has no remainder. */
#define gstcl_STRIDE 32
/* A function's sums are long chains, and several overlap only side by side. */
#if CLANG_VECTORS && defined(__AVX512F__)
#define gstcl_INTERLEAVE \
  _Pragma ("clang loop vectorize_width(16) interleave_count(2)")
#elif CLANG_VECTORS
#define gstcl_INTERLEAVE _Pragma ("clang loop interleave_count(4)")
#else
#define gstcl_INTERLEAVE
#endif
#define gstcl_RESULTS (gstcl_out_COMPONENTS ? gstcl_out_COMPONENTS : 1)

/* The samples of one subsampling, in one column of tiles. */
typedef struct {
  /* The first component of the output that has it: 0, or 1 for chroma. */
  int grid;
  /* Tiles start at gstcl_REACH, so the first one also has the left edge. */
  int left;
  int right;
  /* The column with which a line starts. */
  int origin;
} gstcl_Strip;

INLINE bool
gstcl_is_on_grid (Frame out, int c, int grid)
{
  return gstcl_shares_grid (out.shape.format, c, out.shape.format, grid);
}

INLINE bool
gstcl_shares_plane (Frame out, int a, int b)
{
  return gstcl_is_on_grid (out, a, b) &&
      gstcl_PICK (a, out.shape.format.c, .lead) ==
      gstcl_PICK (b, out.shape.format.c, .lead);
}

INLINE void
gstcl_stage_row (Frame f, gstcl_Strip strip, int y)
{
  UNROLL
  for (int c = 0; c < 4; c++) {
    if (!f.has_lines || c >= frame_components (f) ||
        !gstcl_shares_grid (f.shape.format, c, f.output.format, strip.grid))
      continue;

    const int width = frame_width (f, c), end = strip.right + gstcl_REACH;
    const int row = gstcl_clamp (y, frame_height (f, c));
    const int first = strip.origin > 0 ? strip.origin : 0;
    const int last = gstcl_least (end, width);
    __global const uchar *next = gstcl_address (f, first, row + 2, c);
    float *line = gstcl_line (f, y, c);

    NO_UNROLL
    for (; next < gstcl_address (f, last, row + 2, c); next += 64)
      PREFETCH (next);
    for (gstcl_Column x = first; x < last; x++)
      line[x - strip.origin] = gstcl_load (f, x, row, c);
    for (int x = -gstcl_REACH; x < 0 && first == 0; x++)
      line[x - strip.origin] = line[-strip.origin];
    NO_UNROLL
    for (int x = last; x < end; x++)
      line[x - strip.origin] = line[last - 1 - strip.origin];
  }
}

/* Stores a plane once component @c, its last, is there. Together its components
 * fill whole vectors. */
INLINE void
gstcl_store_row (Frame out, Frame in, gstcl_Strip strip, int y, int c,
    gstcl_out_scalar (*results)[gstcl_LINE])
{
  UNROLL
  for (int i = 0; i < gstcl_out_COMPONENTS; i++) {
    if (i > c && gstcl_shares_plane (out, i, c))
      return;
  }
  for (gstcl_Column x = strip.left; x < strip.right; x++) {
    UNROLL
    for (int i = 0; i < gstcl_RESULTS; i++) {
      if (!gstcl_out_COMPONENTS || gstcl_shares_plane (out, i, c)) {
        gstcl_store (out, in, x, y, gstcl_out_COMPONENTS ? i : c,
            results[i][x - strip.origin]);
      }
    }
  }
}

/* Returns whole turns that lead up to @end, or zeros. A short tile's go back
 * into the tile before it. */
INLINE int2
gstcl_find_run (int start, int end)
{
  int count = gstcl_least (end - start + gstcl_STRIDE - 1, end - gstcl_REACH) &
      -gstcl_STRIDE;

  return count > 0 ? (int2) (end - count, end) : (int2) 0;
}

#define gstcl_DECLARE_LINES(n) \
  float gstcl_lines##n[gstcl_in##n##_LINES * gstcl_RING * gstcl_LINE + 1] \
      __attribute__ ((aligned (64))); \
  gstcl_frame##n.has_lines = gstcl_in##n##_LINES > 0; \
  gstcl_frame##n.lines = gstcl_lines##n; \
  gstcl_frame##n.origin = origin;
#define gstcl_STAGE_ROW(n) gstcl_stage_row (gstcl_frame##n, strip, entering);

OUT_OF_LINE void
gstcl_compute (int start, int top, int picture, gstcl_KERNEL_PARAMETERS)
{
  const int origin = start - gstcl_MARGIN;
  const Frame out = gstcl_FRAME (out, gstcl_out, -1);
  gstcl_EACH_INPUT (gstcl_DECLARE_FRAME);
  gstcl_EACH_INPUT (gstcl_DECLARE_LINES);
  /* Results wait in private memory, which no read of a frame can alias. */
  gstcl_out_scalar results[gstcl_RESULTS][gstcl_LINE]
      __attribute__ ((aligned (64)));

  UNROLL
  for (int grid = 0; grid < 2; grid++) {
    const int width = frame_width (out, grid),
              height = frame_height (out, grid);
    const int bottom = gstcl_least (top + gstcl_TILE_HEIGHT, height);
    const gstcl_Strip strip = { grid, start > gstcl_REACH ? start : 0,
      gstcl_least (start + gstcl_TILE_WIDTH, width), origin };
    int entering = top - gstcl_REACH;

    if ((grid &&
            (frame_components (out) == 1 || gstcl_is_on_grid (out, 1, 0))) ||
        strip.left >= strip.right)
      continue;

    NO_UNROLL
    for (int y = top; y < bottom; y++) {
      NO_UNROLL
      for (; entering <= y + gstcl_REACH; entering++) {
        gstcl_EACH_INPUT (gstcl_STAGE_ROW);
      }

#if gstcl_out_COMPONENTS
      UNROLL
#endif
      for (int c = 0; c < frame_components (out); c++) {
        gstcl_out_scalar *line = results[gstcl_out_COMPONENTS ? c : 0];
        gstcl_DECLARE_INNER;

        if (!gstcl_is_on_grid (out, c, grid))
          continue;

        const int2 run =
            gstcl_find_run (start, gstcl_least (strip.right, inner.x));

        /* The compiler sees that a read is at a constant distance only if x and
         * y are the plain counters of loops. */
        gstcl_INTERLEAVE for (int x = run.s0; x < run.s1; x++)
            line[x - (gstcl_Column) origin] =
                gstcl_VALUE (gstcl_INNER_ARGUMENT);
        NO_UNROLL
        for (int side = 0; side < 2; side++) {
          const int end = side ? strip.right : run.s0;

          NO_UNROLL
          for (int x = side && run.s1 ? run.s1 : strip.left; x < end; x++)
            line[x - origin] = gstcl_VALUE (gstcl_EDGE_ARGUMENT);
        }
        gstcl_store_row (out, gstcl_frame0, strip, y, c, results);
      }
    }
  }
}

__kernel void
gstcl_function (gstcl_KERNEL_PARAMETERS)
{
  gstcl_compute (get_global_id (0) * gstcl_TILE_WIDTH + gstcl_REACH,
      get_global_id (1) * gstcl_TILE_HEIGHT, get_global_id (2), p,
      parameters gstcl_ARGUMENTS (out) gstcl_EACH_INPUT (gstcl_ARGUMENTS));
}

/* Only a loop with no loops inside becomes vectors, and PoCL unrolls none
 * unless it is told to. This affects only the text that follows. */
#if CLANG_VECTORS && gstcl_UNROLLS
#pragma clang diagnostic ignored "-Wpass-failed"
#define for _Pragma ("clang loop unroll(full)") for
#endif
