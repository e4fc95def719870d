/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Separable scaling on a GPU, with the table of gstclquads.c. A work-group
 * makes a tile that is TILE_DEPTH pixels deep. Both passes make four outputs of
 * each load: the first sums a block of columns for a quad of depths, into local
 * memory, and the second a quad along for a quad of depths. */

#define QUADS_DEEP(grid) (TILE_DEPTH / QUAD >> DEPTH_SHIFT (grid))

/* The bits of a small integer are also a subnormal float, 2^-149 times as
 * large, which NVIDIA's GPUs multiply at full speed. That saves the conversion.
 * The first factor keeps the products normal, and the second restores the sums.
 */
#if NVIDIA_CAPABILITY && !in_FLOAT && !in_SIGNED && in_SIZE <= 2
#define TO_TAP(words) REINTERPRET (float, LANES, words)
#define TAP_FACTOR 0x1p100f
#define SUM_FACTOR 0x1p49f
#else
#define TO_TAP(words) words_to_reals (words)
#define TAP_FACTOR 1.0f
#define SUM_FACTOR 1.0f
#endif
#define IS_COVER(c) (WEIGHS_ALPHA && (c) == ALPHA)

typedef union {
  float4 vector;
  float lane[QUAD];
} Quad;

/* The sums down the columns of a pair of grids. Each quad of depths has a row
 * of slots for each component. */
typedef struct {
  __local float4 *sums;
  int first_column;
  int n_blocks;
  int row_slots;
} Columns;

/* A tile's corner and its length, along and in depth. */
typedef struct {
  int2 corner;
  int length;
  Columns columns[2][2];
} Tile;

/* A gap after every eight columns spreads work-items that are 2, 4 or 8 columns
 * apart over all banks. */
INLINE int
slot_of (int column)
{
  return column + (column >> 3);
}

INLINE __local float4 *
find_row (Columns columns, int out_grid, int in_grid, int depth, int c)
{
  int row = depth * count_summed (out_grid, in_grid, N_SLOTS) +
      count_summed (out_grid, in_grid, c);

  return columns.sums +
      (row * columns.row_slots - slot_of (columns.first_column));
}

INLINE __global const float4 *
find_weights (Taps taps, int quad)
{
  return (__global const float4 *) taps.weights +
      QUAD_WEIGHTS ((uint) quad, taps.n_taps);
}

INLINE Columns
plan_columns (const Job *job, int out_grid, int in_grid, const Tile *tile,
    __local float4 *memory)
{
  const int block = LANES >> in_grid * IN_X_SHIFT;
  const int shift = ALONG_SHIFT (out_grid) + 2;
  Taps taps = find_taps (job->table, GST_CL_COLUMNS, out_grid, in_grid);
  int first = tile->corner.x >> shift;
  int last = min (first + (tile->length >> shift), taps.length) - 1;
  int start = taps.indices[MIRRORS ? last : first] & -block;
  int end = taps.indices[MIRRORS ? first : last] + taps.n_taps - 1 | block - 1;
  Columns columns = { memory, start, (uint) (end - start) / block + 1,
    slot_of (end) - slot_of (start) + 1 };

  return columns;
}

/* Work-items take turns from the one after the last that had work, so that
 * short lists do not all fall to the first. */
#define FOR_MY_SHARE(i, count, turn) \
  NO_UNROLL \
  for (int i = take_turn (turn, count); i < (count); i += get_local_size (0))

INLINE int
take_turn (uint *turn, int count)
{
  int first = *turn & (get_local_size (0) - 1);

  *turn -= (count + 31) & -32;
  return first;
}

/* Returns the remainder and the quotient of two small numbers. */
INLINE int2
divide (int i, int count)
{
  int quotient = (int) DIVIDE (i + 0.5f, (float) count);

  return (int2) (i - quotient * count, quotient);
}

INLINE FirstWords
load_some (const Job *job, int c, int x, int y)
{
  int last = subsampled (job->in_size.x, IN_GRID (c) * IN_X_SHIFT) - 1;
  FirstLanes loaded = { (FirstWords) 0 };

  FOR_EACH (i, LANES) {
    if (i < IN_COUNT (c))
      loaded.lane[i] = load_one (input_row (job, c, y), c, min (x + i, last));
  }
  return loaded.vector;
}

/* Adds a block of row @y to the sums of a quad of depths. With alpha, the
 * fourth component's sums are those of covers. */
INLINE void
add_row (const Job *job, int out_grid, int in_grid, int x, int y, float4 weight,
    bool is_whole, Reals (*sums)[QUAD])
{
  Quad weights = { WEIGHS_ALPHA ? weight : weight * TAP_FACTOR };
  Reals row[N_SLOTS];

  FOR_EACH (c, N_SLOTS) {
    if (IS_SUMMED (out_grid, in_grid, c)) {
      InWords words = decode_words (job,
          is_whole ? load_block (job->from[IN_PLANE_OF (c)] +
                             (uint) (y * job->from_stride[IN_PLANE_OF (c)] +
                                 x * IN_PITCH (c)),
                         c)
                   : load_some (job, c, x, y),
          c);

      row[c] = IS_COVER (c) ? cover_of (words_to_reals (words)) * TAP_FACTOR
                            : TO_TAP (words);
    }
  }
  FOR_EACH (c, N_SLOTS) {
    if (!IS_SUMMED (out_grid, in_grid, c))
      continue;

    Reals tap = WEIGHS_ALPHA && c < ALPHA ? row[c] * row[ALPHA] : row[c];
    FOR_EACH (depth, QUAD)
      sums[c][depth] = add_tap (sums[c][depth], tap, weights.lane[depth]);
  }
}

INLINE void
sum_down (
    const Job *job, int out_grid, int in_grid, const Tile *tile, uint *turn)
{
  const int block = LANES >> in_grid * IN_X_SHIFT;
  Columns columns = tile->columns[out_grid][in_grid];
  Taps rows = find_taps (job->table, job->row_axis, out_grid, in_grid);
  int first_quad = tile->corner.y >> (DEPTH_SHIFT (out_grid) + 2);
  int count =
      columns.n_blocks * min (QUADS_DEEP (out_grid), rows.length - first_quad);
  int whole_end = can_load_blocks (job)
      ? subsampled (job->in_size.x, in_grid * IN_X_SHIFT)
      : 0;

  FOR_MY_SHARE (i, count, turn)
  {
    int2 at = divide (i, columns.n_blocks);
    int x = columns.first_column + at.x * block;
    int y = rows.indices[first_quad + at.y];
    __global const float4 *weights = find_weights (rows, first_quad + at.y);
    Reals sums[N_SLOTS][QUAD];

    FOR_EACH (k, N_SLOTS * QUAD)
      sums[k / QUAD][k % QUAD] = EMPTY_SUM;
    if (x + block <= whole_end) {
      UNROLL_4
      for (int t = 0; t < rows.n_taps; t++)
        add_row (job, out_grid, in_grid, x, y + t, weights[t * QUAD_PITCH],
            true, sums);
    } else {
      NO_UNROLL
      for (int t = 0; t < rows.n_taps; t++)
        add_row (job, out_grid, in_grid, x, y + t, weights[t * QUAD_PITCH],
            false, sums);
    }

    /* No gap falls within a block. */
    FOR_EACH (c, N_SLOTS) {
      __local float4 *to =
          find_row (columns, out_grid, in_grid, at.y, c) + slot_of (x);
      RealLanes a = { sums[c][0] }, b = { sums[c][1] }, d = { sums[c][2] },
                e = { sums[c][3] };

      FOR_EACH (n, LANES) {
        if (IS_SUMMED (out_grid, in_grid, c) && n < block) {
          to[n] = (float4) (a.lane[n], b.lane[n], d.lane[n], e.lane[n]) *
              (IS_COVER (c) ? 1 / TAP_FACTOR : SUM_FACTOR);
        }
      }
    }
  }
}

/* Finishes the sums of the tile's quad at @at, along and in depth. For each
 * component they are four outputs along, each with its four depths. */
INLINE void
sum_along (const Job *job, int out_grid, int in_grid, const Tile *tile, int2 at,
    Quad (*sums)[QUAD])
{
  Columns columns = tile->columns[out_grid][in_grid];
  Taps taps = find_taps (job->table, GST_CL_COLUMNS, out_grid, in_grid);
  int quad = (tile->corner.x >> (ALONG_SHIFT (out_grid) + 2)) + at.x;
  __global const float4 *weights = find_weights (taps, quad);
  int first = taps.indices[quad];

  UNROLL_4
  for (int t = 0; t < taps.n_taps; t++) {
    Quad weight = { weights[t * QUAD_PITCH] };

    FOR_EACH (c, N_SLOTS) {
      if (!IS_SUMMED (out_grid, in_grid, c))
        continue;

      float4 column =
          find_row (columns, out_grid, in_grid, at.y, c)[slot_of (first + t)];
      FOR_EACH (n, QUAD) {
        if (!in_FLOAT || weight.lane[n] != 0)
          sums[c][n].vector =
              fma (column, (float4) weight.lane[n], sums[c][n].vector);
      }
    }
  }
}

/* Makes four rows of a block of an output grid, from the output's pixel @x, @y
 * on. @block counts blocks across the tile, and quads down it. */
INLINE void
finish_block (const Job *job, int grid, const Tile *tile, int2 block, int x,
    int y, bool has_sums)
{
  const int n_quads = LANES / QUAD >> grid * OUT_X_SHIFT;
  Quad sums[LANES / QUAD][N_SLOTS][QUAD];

  FOR_EACH (q, LANES / QUAD) {
    FOR_EACH (k, N_SLOTS * QUAD)
      sums[q][k / QUAD][k % QUAD].vector = EMPTY_SUM;
    FOR_EACH (in_grid, IN_GRIDS) {
      if (q < n_quads && count_summed (grid, in_grid, N_SLOTS) > 0 &&
          has_sums) {
        sum_along (job, grid, in_grid, tile,
            ALONG_FIRST ((int2) (block.x * n_quads + q, block.y)), sums[q]);
      }
    }
  }

  LastWords results[QUAD][N_SLOTS];
  FOR_EACH (r, QUAD) {
    Reals components[N_SLOTS];

    FOR_EACH (c, N_SLOTS) {
      RealLanes row;

      FOR_EACH (i, LANES) {
        row.lane[i] = TRANSPOSES ? sums[i / QUAD][c][r].lane[i % QUAD]
                                 : sums[i / QUAD][c][i % QUAD].lane[r];
      }
      components[c] = row.vector;
    }
    mix_sums (
        job, grid, x, y + (r << grid * OUT_Y_SHIFT), components, results[r]);
  }

  if (x + LANES <= job->out_size.x && can_store_blocks (job) &&
      y + (QUAD << grid * OUT_Y_SHIFT) <= job->out_size.y) {
    FOR_EACH (r, QUAD)
      store_grid (
          job, grid, x, y + (r << grid * OUT_Y_SHIFT), results[r], true);
    return;
  }
  FOR_EACH (r, QUAD) {
    if (y + (r << grid * OUT_Y_SHIFT) < job->out_size.y)
      store_grid (
          job, grid, x, y + (r << grid * OUT_Y_SHIFT), results[r], false);
  }
}

INLINE void
finish_grid (
    const Job *job, int grid, const Tile *tile, bool has_sums, uint *turn)
{
  const int rows = QUAD << grid * OUT_Y_SHIFT;
  int2 corner = ALONG_FIRST (tile->corner);
  int2 size = ALONG_FIRST ((int2) (tile->length, TILE_DEPTH));
  int across = (uint) size.x / LANES, count = across * ((uint) size.y / rows);

  FOR_MY_SHARE (i, count, turn)
  {
    int2 block = divide (i, across);
    int x = corner.x + block.x * LANES, y = corner.y + block.y * rows;

    if (x < job->out_size.x && y < job->out_size.y)
      finish_block (job, grid, tile, block, x, y, has_sums);
  }
}

__kernel void
convert_scale (JOB_PARAMETERS, int tile_length, __local float4 *memory)
{
  const Job job = JOB_OF_PARAMETERS;
  int depth = get_group_id (2) * get_num_groups (1) + get_group_id (1);
  Tile tile = { (int2) (get_group_id (0) * tile_length, depth * TILE_DEPTH),
    tile_length };
  bool has_sums = tile.corner.y < ALONG_FIRST (out_size).y &&
      shows_picture (&job, tile.corner, (int2) (tile_length, TILE_DEPTH));
  uint turn = get_local_id (0);

  FOR_EACH (out_grid, OUT_GRIDS) {
    FOR_EACH (in_grid, IN_GRIDS) {
      const int count = count_summed (out_grid, in_grid, N_SLOTS);

      if (count == 0)
        continue;

      Columns columns = plan_columns (&job, out_grid, in_grid, &tile, memory);
      tile.columns[out_grid][in_grid] = columns;
      memory += columns.row_slots * count * QUADS_DEEP (out_grid);
    }
  }
  FOR_EACH (out_grid, OUT_GRIDS) {
    FOR_EACH (in_grid, IN_GRIDS) {
      if (count_summed (out_grid, in_grid, N_SLOTS) > 0 && has_sums)
        sum_down (&job, out_grid, in_grid, &tile, &turn);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  turn = get_local_id (0);
  FOR_EACH (grid, OUT_GRIDS)
    finish_grid (&job, grid, &tile, has_sums, &turn);
}
