/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Separable scaling on a CPU. A work-item makes a band of TILE_DEPTH
 * pixels, tile by tile. The sums down the columns are transposed into a ring,
 * so that a vector holds one column at eight depths: any tap along is then one
 * load and one multiplication, whatever the ratio. */

#define TILE_LENGTH 16
#define EIGHTS (TILE_DEPTH / 8)
#define EIGHTS_OF(out_grid) (EIGHTS >> DEPTH_SHIFT (out_grid))

/* The compiler would else load neighbours as a vector, only to take it apart.
 */
typedef volatile __global const int *Indices;

/* Each of these shuffles is one instruction of AVX. */
INLINE void
transpose (float8 *m)
{
  float8 t[8];

  FOR_EACH (i, 4) {
    float16 both = (float16) (m[2 * i], m[2 * i + 1]);

    t[2 * i] = both.s08194c5d;
    t[2 * i + 1] = both.s2a3b6e7f;
  }
  FOR_EACH (i, 4) {
    const int first = i / 2 * 4 + i % 2;
    float16 both = (float16) (t[first], t[first + 2]);

    m[2 * i] = both.s018945cd;
    m[2 * i + 1] = both.s23ab67ef;
  }
  FOR_EACH (i, 4) {
    float16 both = (float16) (m[i], m[i + 4]);

    m[i] = both.s012389ab;
    m[i + 4] = both.s4567cdef;
  }
}

/* The sums of a pair of grids. An entry has each component's depths. */
typedef struct {
  __local float8 *entries;
  uint mask;
} Ring;

INLINE __local float8 *
find_entry (Ring ring, int out_grid, int in_grid, int column)
{
  return ring.entries +
      (column & ring.mask) *
      (count_summed (out_grid, in_grid, N_SLOTS) * EIGHTS_OF (out_grid));
}

#define PLACE_IN_ENTRY(c, eight) \
  (count_summed (out_grid, in_grid, c) * EIGHTS_OF (out_grid) + (eight))

/* Returns the first and the last column that a run of outputs reads. */
INLINE int2
find_reach (Taps columns, int first, int count)
{
  int last = first + count - 1;

  return (int2) (columns.indices[MIRRORS ? last : first],
      columns.indices[(columns.n_taps - 1) * columns.length +
          (MIRRORS ? first : last)]);
}

/* Reads a block of row @y. With alpha, the fourth is the cover, and the others
 * are weighted by it. */
INLINE void
decode_row (const Job *job, int out_grid, int in_grid, int x, int y, Reals *row)
{
  FOR_EACH (c, N_SLOTS) {
    if (IS_SUMMED (out_grid, in_grid, c)) {
      row[c] = words_to_reals (decode_words (
          job, load_block (input_row (job, c, y) + x * IN_PITCH (c), c), c));
    }
  }
  if (WEIGHS_ALPHA) {
    row[ALPHA] = cover_of (row[ALPHA]);
    FOR_EACH (c, ALPHA) {
      if (IS_SUMMED (out_grid, in_grid, c))
        row[c] *= row[ALPHA];
    }
  }
}

/* With KEEPS_ROWS, the block of each row that a tile reads is decoded once, and
 * not for each tap. */
typedef struct {
  int first;
  int last;
  Reals (*blocks)[IN_COMPONENTS];
} Rows;

INLINE void
find_rows (Rows *kept, Taps rows, int depth, int count)
{
  kept->first = INT_MAX;
  kept->last = INT_MIN;
  for (int i = depth; i < depth + count; i++) {
    int first = rows.indices[i];
    int last = rows.indices[(rows.n_taps - 1) * rows.length + i];

    kept->first = first < kept->first ? first : kept->first;
    kept->last = last > kept->last ? last : kept->last;
  }
}

INLINE void
add_row (const Job *job, int out_grid, int in_grid, int x, int y, float weight,
    Rows kept, Reals *sums)
{
  Reals row[N_SLOTS];

  if (!KEEPS_ROWS)
    decode_row (job, out_grid, in_grid, x, y, row);
  FOR_EACH (c, N_SLOTS) {
    if (IS_SUMMED (out_grid, in_grid, c)) {
      sums[c] = add_tap (sums[c],
          KEEPS_ROWS ? kept.blocks[y - (long) kept.first][c] : row[c], weight);
    }
  }
}

/* Outputs that are summed together share a loop, and fill eight registers. */
#define TOGETHER(registers) ((registers) > 4 ? 1 : (registers) > 2 ? 2 : 4)

/* Sums a block of columns from @x on, for eight depths from @depth on. @halves
 * gets each component's first and last eight columns. */
INLINE void
sum_down (const Job *job, int out_grid, int in_grid, int x, int depth,
    Rows kept, float8 (*halves)[2][8])
{
  const int together = TOGETHER (
      count_summed (out_grid, in_grid, N_SLOTS) * 2 >> in_grid * IN_X_SHIFT);
  Taps rows = find_taps (job->table, job->row_axis, out_grid, in_grid);

  NO_UNROLL
  for (int r = 0; r < 8; r += together) {
    Indices indices = rows.indices + depth + r;
    __global const float *weights = rows.weights + depth + r;
    Reals sums[4][N_SLOTS];

    FOR_EACH (k, 4 * N_SLOTS)
      sums[k / N_SLOTS][k % N_SLOTS] = EMPTY_SUM;
    NO_UNROLL
    for (int t = rows.n_taps; t > 0;
         t--, indices += rows.length, weights += rows.length) {
      FOR_EACH (k, 4) {
        if (k < together)
          add_row (
              job, out_grid, in_grid, x, indices[k], weights[k], kept, sums[k]);
      }
    }
    FOR_EACH (k, 4) {
      FOR_EACH (c, N_SLOTS) {
        if (k < together && IS_SUMMED (out_grid, in_grid, c)) {
          float8 *column = halves[count_summed (out_grid, in_grid, c)][0] + r;

          column[k] = sums[k][c].lo;
          if (IN_COUNT (c) == LANES)
            column[8 + k] = sums[k][c].hi;
        }
      }
    }
  }
}

/* Only the block that ends a row can start between multiples of eight, and so
 * wrap around the ring. */
INLINE void
fill_ring (Ring ring, int out_grid, int in_grid, int x, int eight,
    float8 (*halves)[2][8])
{
  NO_UNROLL
  for (int h = 0; h < 2 >> in_grid * IN_X_SHIFT; h++, x += 8) {
    NO_UNROLL
    for (int k = 0; k < count_summed (out_grid, in_grid, N_SLOTS); k++) {
      int place = k * EIGHTS_OF (out_grid) + eight;
      __local float8 *to = find_entry (ring, out_grid, in_grid, x) + place;
      float8 *from = halves[k][h], m[8];

      FOR_EACH (i, 8)
        m[i] = from[i];
      transpose (m);
      if (SELDOM (x % 8 != 0)) {
        FOR_EACH (i, 8)
          from[i] = m[i];
        NO_UNROLL
        for (int i = 0; i < 8; i++)
          find_entry (ring, out_grid, in_grid, x + i)[place] = from[i];
      } else {
        FOR_EACH (i, 8)
          to[i * PLACE_IN_ENTRY (N_SLOTS, 0)] = m[i];
      }
    }
  }
}

/* The sums of one component in a tile, by their place along and in depth. */
typedef float8 Tile[TILE_LENGTH][EIGHTS];

/* Two eights go together, which makes one register of AVX-512. */
INLINE void
add_column (__local const float8 *entry, int count, float weight, float16 *sums)
{
  FOR_EACH (k, N_SLOTS * EIGHTS / 2) {
    if (2 * k < count && !(in_FLOAT && weight == 0))
      sums[k] = MULTIPLY_ADD (2 * k + 1 < count
              ? (float16) (entry[2 * k], entry[2 * k + 1])
              : (float16) (entry[2 * k], (float8) 0),
          (float16) weight, sums[k]);
  }
}

INLINE void
sum_along (
    Taps columns, int out_grid, int in_grid, int first, Ring ring, Tile *tiles)
{
  const int count = PLACE_IN_ENTRY (N_SLOTS, 0), together = TOGETHER (count);

  NO_UNROLL
  for (int n = 0; n < TILE_LENGTH >> ALONG_SHIFT (out_grid); n += together) {
    Indices indices = columns.indices + first + n;
    __global const float *weights = columns.weights + first + n;
    float16 sums[4][N_SLOTS * EIGHTS / 2];

    FOR_EACH (k, 4) {
      FOR_EACH (i, N_SLOTS * EIGHTS / 2)
        sums[k][i] = EMPTY_SUM;
    }
    NO_UNROLL
    for (int t = columns.n_taps; t > 0;
         t--, indices += columns.length, weights += columns.length) {
      FOR_EACH (k, 4) {
        if (k < together) {
          add_column (find_entry (ring, out_grid, in_grid, indices[k]), count,
              weights[k], sums[k]);
        }
      }
    }
    FOR_EACH (i, 4 * N_SLOTS * EIGHTS) {
      const int k = i / (N_SLOTS * EIGHTS), c = i / EIGHTS % N_SLOTS,
                eight = i % EIGHTS, place = PLACE_IN_ENTRY (c, eight);

      if (k < together && IS_SUMMED (out_grid, in_grid, c) &&
          eight < EIGHTS_OF (out_grid))
        (tiles[c] + n)[k][eight] =
            place % 2 ? sums[k][place / 2].hi : sums[k][place / 2].lo;
    }
  }
}

/* Fills the tiles of a pair of grids. @next is the first column that the ring
 * still lacks. */
INLINE void
sum_tile (const Job *job, int out_grid, int in_grid, int2 corner, Ring ring,
    int *next, Tile *tiles)
{
  const int block = LANES >> in_grid * IN_X_SHIFT;
  Taps columns = find_taps (job->table, GST_CL_COLUMNS, out_grid, in_grid);
  int first = corner.x >> ALONG_SHIFT (out_grid);
  int2 reach =
      find_reach (columns, first, TILE_LENGTH >> ALONG_SHIFT (out_grid));
  int last_block = subsampled (job->in_size.x, in_grid * IN_X_SHIFT) - block;
  int depth = corner.y >> DEPTH_SHIFT (out_grid);
  Reals blocks[KEEPS_ROWS ? MOST_KEPT_ROWS : 1][IN_COMPONENTS];
  Rows kept = { 0, -1, blocks };

  if (KEEPS_ROWS) {
    find_rows (&kept, find_taps (job->table, job->row_axis, out_grid, in_grid),
        depth, 8 * EIGHTS_OF (out_grid));
  }
  NO_UNROLL
  for (int x = max (*next, reach.x & -8); x <= reach.y; *next = x += block) {
    x = min (x, last_block);
    NO_UNROLL
    for (int y = kept.first; y <= kept.last; y++)
      decode_row (job, out_grid, in_grid, x, y, blocks[y - kept.first]);
    NO_UNROLL
    for (int eight = 0; eight < EIGHTS_OF (out_grid); eight++) {
      float8 halves[N_SLOTS][2][8];

      sum_down (job, out_grid, in_grid, x, depth + 8 * eight, kept, halves);
      fill_ring (ring, out_grid, in_grid, x, eight, halves);
    }
  }
  sum_along (columns, out_grid, in_grid, first, ring, tiles);
}

/* Rearranges the sums of a component into the output's rows. */
INLINE void
turn_tile (int grid, Tile sums, Tile rows)
{
  NO_UNROLL
  for (int n = 0; n < TILE_LENGTH >> ALONG_SHIFT (grid); n += 8) {
    NO_UNROLL
    for (int eight = 0; eight < EIGHTS_OF (grid); eight++) {
      const float8 *from = &sums[n][eight];
      float8 *to = &rows[8 * eight][n / 8], m[8];

      FOR_EACH (i, 8)
        m[i] = from[i * EIGHTS];
      transpose (m);
      FOR_EACH (i, 8)
        to[i * EIGHTS] = m[i];
    }
  }
}

INLINE void
store_tile (const Job *job, int2 at, bool has_sums, Tile (*rows)[N_SLOTS])
{
  NO_UNROLL
  for (int r = 0; r < min (TILE_LENGTH, job->out_size.y - at.y); r++) {
    LastWords result[N_SLOTS] = { 0, 0, 0, 0 };

    FOR_EACH (grid, OUT_GRIDS) {
      Reals sums[N_SLOTS] = { 0, 0, 0, 0 };

      if (!HAS_ROW (grid, r))
        continue;
      FOR_EACH (c, IN_COMPONENTS) {
        const float8 *row = rows[grid][c][r >> grid * OUT_Y_SHIFT];

        if (IS_READ (grid, c) && has_sums)
          sums[c] = (Reals) (row[0], grid * OUT_X_SHIFT ? (float8) 0 : row[1]);
      }
      mix_sums (job, grid, at.x, at.y + r, sums, result);
    }
    store_row (job, at.x, at.y, r, result, at.x + LANES <= job->out_size.x);
  }
}

OUT_OF_LINE void
scale_band (const Job *given, int depth, int ring_length, __local float8 *rings)
{
  const Job copy = *given, *job = &copy;
  int n_tiles = (ALONG_FIRST (job->out_size).x - 1) / TILE_LENGTH + 1;
  int next[2][2] = { { 0, 0 }, { 0, 0 } };
  Tile sums[2][N_SLOTS], rows[2][N_SLOTS];

  /* The tiles come in the order in which the ring moves on. */
  NO_UNROLL
  for (int t = 0; t < n_tiles; t++) {
    int2 corner = (int2) ((MIRRORS ? n_tiles - 1 - t : t) * TILE_LENGTH, depth);
    bool has_sums =
        shows_picture (job, corner, (int2) (TILE_LENGTH, TILE_DEPTH));
    Ring ring = { rings, ring_length - 1 };

    FOR_EACH (out_grid, OUT_GRIDS) {
      FOR_EACH (in_grid, IN_GRIDS) {
        const int count = count_summed (out_grid, in_grid, N_SLOTS);

        if (count > 0 && has_sums) {
          sum_tile (job, out_grid, in_grid, corner, ring,
              &next[out_grid][in_grid], sums[out_grid]);
        }
        ring.entries += ring_length * count * EIGHTS;
      }
      NO_UNROLL
      for (int c = 0; !TRANSPOSES && has_sums && c < IN_COMPONENTS; c++) {
        if (IS_READ (out_grid, c))
          turn_tile (out_grid, sums[out_grid][c], rows[out_grid][c]);
      }
    }
    store_tile (job, ALONG_FIRST (corner), has_sums, TRANSPOSES ? sums : rows);
  }
}

__kernel void
convert_scale (JOB_PARAMETERS, int ring_length, __local float8 *rings)
{
  const Job job = JOB_OF_PARAMETERS;

  scale_band (&job, get_global_id (0) * TILE_DEPTH, ring_length, rings);
}
