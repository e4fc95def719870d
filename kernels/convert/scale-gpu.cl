/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Separable scaling on a GPU. A work-group makes a tile that is GPU_TILE_DEPTH
 * pixels deep, in local memory. Along the rows, a work-item sums all depths of
 * one output, so that they share each tap's index and weight. */

#define DEPTHS(out_grid) (GPU_TILE_DEPTH >> DEPTH_SHIFT (out_grid))
#define FOR_MY_SHARE(i, count) \
  NO_UNROLL \
  for (int i = get_local_id (0); i < (count); i += get_local_size (0))
#define UNROLL_TAPS _Pragma ("unroll 2")
/* Every tile's length is a multiple of this. */
#define TILE_UNIT 2

/* A tile's corner and size, along and in depth, and its local memory. */
typedef struct {
  int2 corner;
  int length;
  __local float *sums;
  __local float *columns;
} Tile;

/* Finds the sums of a component, which are rows along the tile. For a component
 * past the last, it finds their end. */
INLINE __local float *
find_sums (Tile tile, int grid, int c)
{
  int floats = 0;

  FOR_EACH (i, 2 * N_SLOTS) {
    const int g = i / N_SLOTS;

    if (i < grid * N_SLOTS + c && IS_READ (g, i % N_SLOTS))
      floats += DEPTHS (g) * (TILE_UNIT >> ALONG_SHIFT (g));
  }
  return tile.sums + floats * (tile.length / TILE_UNIT);
}

/* A column holds each component's depths. The odd pitch, and the gap after
 * every 32 columns, spread neighbouring work-items over the banks. */
INLINE __local float *
find_column (Tile tile, int out_grid, int in_grid, int column)
{
  return tile.columns +
      (column + (column >> 5)) *
      (count_summed (out_grid, in_grid, N_SLOTS) * DEPTHS (out_grid) + 1);
}

INLINE Reals
load_some_reals (const Job *job, int c, int x, int y)
{
  int last = subsampled (job->in_size.x, IN_GRID (c) * IN_X_SHIFT) - 1;
  FirstLanes loaded = { (FirstWords) 0 };

  FOR_EACH (i, LANES) {
    if (i < IN_COUNT (c))
      loaded.lane[i] = load_one (input_row (job, c, y), c, min (x + i, last));
  }
  return words_to_reals (decode_words (job, loaded.vector, c));
}

INLINE void
add_tap_row (const Job *job, int out_grid, int in_grid, Taps rows, int j, int x,
    bool is_whole, Reals *sums)
{
  Reals row[N_SLOTS];

  FOR_EACH (c, N_SLOTS) {
    if (IS_SUMMED (out_grid, in_grid, c)) {
      row[c] = is_whole ? load_reals (job, c, x, rows.indices[j])
                        : load_some_reals (job, c, x, rows.indices[j]);
    }
  }
  add_row (out_grid, in_grid, row, rows.weights[j], sums);
}

/* Sums the columns from @reach.x, which starts a block, to @reach.y. */
INLINE void
sum_down (const Job *job, int out_grid, int in_grid, Tile tile, int2 reach)
{
  const int block = LANES >> in_grid * IN_X_SHIFT;
  Taps rows = find_taps (job->table, job->row_axis, out_grid, in_grid);
  int n_blocks = (uint) (reach.y - reach.x) / block + 1;
  int whole_end = can_load_blocks (job)
      ? subsampled (job->in_size.x, in_grid * IN_X_SHIFT)
      : 0;
  float per_block = native_recip ((float) n_blocks);

  FOR_MY_SHARE (i, n_blocks * DEPTHS (out_grid))
  {
    int depth = (int) ((i + 0.5f) * per_block);
    int column = (i - depth * n_blocks) * block, x = reach.x + column;
    int j = (tile.corner.y >> DEPTH_SHIFT (out_grid)) + depth;
    Reals sums[N_SLOTS] = { EMPTY_SUM, EMPTY_SUM, EMPTY_SUM, EMPTY_SUM };

    if (x + block <= whole_end) {
      UNROLL_TAPS
      for (int t = 0; t < rows.n_taps; t++)
        add_tap_row (
            job, out_grid, in_grid, rows, j + t * rows.length, x, true, sums);
    } else {
      NO_UNROLL
      for (int t = 0; t < rows.n_taps; t++)
        add_tap_row (
            job, out_grid, in_grid, rows, j + t * rows.length, x, false, sums);
    }

    /* No gap falls within a block. */
    __local float *to = find_column (tile, out_grid, in_grid, column) + depth;
    FOR_EACH (c, N_SLOTS) {
      RealLanes lanes = { sums[c] };

      FOR_EACH (n, LANES) {
        if (IS_SUMMED (out_grid, in_grid, c) && n < block) {
          to[find_column (tile, out_grid, in_grid, n) - tile.columns +
              count_summed (out_grid, in_grid, c) * DEPTHS (out_grid)] =
              lanes.lane[n];
        }
      }
    }
  }
}

INLINE void
sum_along (Taps columns, int out_grid, int in_grid, Tile tile, int count,
    int first_column)
{
  const int n_sums =
      count_summed (out_grid, in_grid, N_SLOTS) * DEPTHS (out_grid);
  int length = tile.length >> ALONG_SHIFT (out_grid);

  FOR_MY_SHARE (n, count)
  {
    float sums[N_SLOTS * GPU_TILE_DEPTH];
    int i = (tile.corner.x >> ALONG_SHIFT (out_grid)) + n;

    FOR_EACH (k, N_SLOTS * GPU_TILE_DEPTH)
      sums[k] = EMPTY_SUM;
    UNROLL_TAPS
    for (int t = 0; t < columns.n_taps; t++, i += columns.length) {
      __local const float *column = find_column (
          tile, out_grid, in_grid, columns.indices[i] - first_column);
      float weight = columns.weights[i];

      FOR_EACH (k, N_SLOTS * GPU_TILE_DEPTH) {
        if (k < n_sums && !(in_FLOAT && weight == 0))
          sums[k] = fma (column[k], weight, sums[k]);
      }
    }
    FOR_EACH (c, N_SLOTS) {
      FOR_EACH (depth, GPU_TILE_DEPTH) {
        if (IS_SUMMED (out_grid, in_grid, c) && depth < DEPTHS (out_grid)) {
          find_sums (tile, out_grid, c)[depth * length + n] =
              sums[count_summed (out_grid, in_grid, c) * DEPTHS (out_grid) +
                  depth];
        }
      }
    }
  }
}

/* Runs the first or the second pass of a pair of grids. */
INLINE void
sum_pair (const Job *job, int out_grid, int in_grid, Tile tile, bool has_sums,
    bool is_second)
{
  const int shift = ALONG_SHIFT (out_grid);
  Taps columns = find_taps (job->table, GST_CL_COLUMNS, out_grid, in_grid);
  int first = tile.corner.x >> shift;
  int count = min (tile.length >> shift, columns.length - first);
  int2 reach = find_reach (columns, first, count);

  reach.x &= -(LANES >> in_grid * IN_X_SHIFT);
  if (has_sums && is_second)
    sum_along (columns, out_grid, in_grid, tile, count, reach.x);
  else if (has_sums)
    sum_down (job, out_grid, in_grid, tile, reach);
}

/* Loads the sums for the block at @x, @y of the tile, in the output's axes. */
INLINE Reals
load_sums (Tile tile, int grid, int c, int x, int y)
{
  const int count = LANES >> grid * OUT_X_SHIFT;
  int length = tile.length >> ALONG_SHIFT (grid);
  int2 at =
      ALONG_FIRST ((int2) (x >> grid * OUT_X_SHIFT, y >> grid * OUT_Y_SHIFT));
  __local const float *from = find_sums (tile, grid, c) + at.y * length + at.x;
  RealLanes sums = { (Reals) 0 };

  if (!TRANSPOSES && count == LANES)
    return *(__local const Reals *) from;
  FOR_EACH (i, LANES) {
    if (i < count)
      sums.lane[i] = from[TRANSPOSES ? i * length : i];
  }
  return sums.vector;
}

INLINE void
store_tile (const Job *job, Tile tile, bool has_sums)
{
  int2 corner = ALONG_FIRST (tile.corner);
  /* The length is a power of two. */
  int shift = 31 - clz ((TRANSPOSES ? GPU_TILE_DEPTH : tile.length) / LANES);
  int whole_end = can_store_blocks (job) ? job->out_size.x : 0;

  FOR_MY_SHARE (i, tile.length * GPU_TILE_DEPTH / LANES)
  {
    int r = i >> shift, column = (i - (r << shift)) * LANES;
    int x = corner.x + column;
    LastWords result[N_SLOTS] = { 0, 0, 0, 0 };

    if (x >= job->out_size.x || corner.y + r >= job->out_size.y)
      continue;
    FOR_EACH (grid, OUT_GRIDS) {
      Reals sums[N_SLOTS] = { 0, 0, 0, 0 };

      if (!HAS_ROW (grid, r))
        continue;
      FOR_EACH (c, IN_COMPONENTS) {
        if (IS_READ (grid, c) && has_sums)
          sums[c] = load_sums (tile, grid, c, column, r);
      }
      mix_sums (job, grid, x, corner.y + r, sums, result);
    }
    store_row (job, x, corner.y, r, result, x + LANES <= whole_end);
  }
}

__kernel void
convert_scale (JOB_PARAMETERS, int tile_length, __local Reals *memory)
{
  const Job job = JOB_OF_PARAMETERS;
  int along = ALONG_FIRST (out_size).x;
  uint n_tiles = (along - 1) / tile_length + 1, group = get_group_id (0);
  Tile tile = { (int2) (group % n_tiles * tile_length,
                    group / n_tiles * GPU_TILE_DEPTH),
    tile_length, (__local float *) memory };
  bool has_sums =
      shows_picture (&job, tile.corner, (int2) (tile_length, GPU_TILE_DEPTH));

  tile.columns = find_sums (tile, 1, N_SLOTS);

  /* Each barrier stands outside of all loops and branches. */
#define SUM_PAIR(out_grid, in_grid) \
  sum_pair (&job, out_grid, in_grid, tile, has_sums, false); \
  barrier (CLK_LOCAL_MEM_FENCE); \
  sum_pair (&job, out_grid, in_grid, tile, has_sums, true); \
  barrier (CLK_LOCAL_MEM_FENCE)
#define HAS_PAIR(out_grid, in_grid) \
  (IS_SUMMED (out_grid, in_grid, 0) || IS_SUMMED (out_grid, in_grid, 1) || \
      IS_SUMMED (out_grid, in_grid, 2))
#if HAS_PAIR(0, 0)
  SUM_PAIR (0, 0);
#endif
#if HAS_PAIR(0, 1)
  SUM_PAIR (0, 1);
#endif
#if HAS_PAIR(1, 0)
  SUM_PAIR (1, 0);
#endif
#if HAS_PAIR(1, 1)
  SUM_PAIR (1, 1);
#endif
  store_tile (&job, tile, has_sums);
}
