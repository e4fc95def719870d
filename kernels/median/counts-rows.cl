/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows counts.cl. A work-item slides along a block with the counts of its
 * top window, and of the rows that enter and leave in each move down from it.
 * The host sets SHORT_ROWS if those rows have fewer than 128 samples, and
 * SORTED if a label stands for a bucket of samples. */

typedef struct {
  WindowCounts top;
  /* With SHORT_ROWS, a byte has room for the difference of the two, so @gained
   * takes both and @lost stays at their common bias. */
  LineCounts gained[BLOCK_ROWS - 1];
  LineCounts lost[BLOCK_ROWS - 1];
} Windows;

#define WARM_UP_UNROLL UNROLL_4
#define BIAS (SHORT_ROWS ? 0x80808080u : 0)

/* One slice's part of a checkpoint. */
typedef struct {
  LineCounts counts;
  uint4 labels;
} Column;

INLINE Column
read_column (__global const uint4 *checkpoints, Wave wave, int slice, int x)
{
  __global const uint4 *checkpoint = checkpoints + x * (wave.slices + 1);
  Column column = { checkpoint[slice], checkpoint[wave.slices] };

  return column;
}

INLINE void
add_column (Windows *windows, __local const LineCounts *singles, Column column,
    uint sign)
{
  windows->top += sign * widen (column.counts);
  UNROLL
  for (int row = 0; row < BLOCK_ROWS - 1; row++) {
    LineCounts gained = singles[label_of (column.labels.lo, row)];
    LineCounts lost = singles[label_of (column.labels.hi, row)];

    windows->gained[row] += sign * (SHORT_ROWS ? gained - lost : gained);
    if (!SHORT_ROWS)
      windows->lost[row] += sign * lost;
  }
}

/* Writes the pick if it lies in this slice. The last slice also takes a rank
 * that lies beyond it. @area is the number of samples in a window. */
INLINE void
pick (WindowCounts counts, uint rank, uint area, bool is_last, int slice,
    __global uint *to)
{
  if (rank < (counts.s0 & LOW_HALF) || (rank >= counts.s7 >> 16 && !is_last))
    return;

  bool past_8 = (counts.s4 & LOW_HALF) <= rank;
  uint4 eight = past_8 ? counts.hi : counts.lo;
  bool past_4 = (eight.z & LOW_HALF) <= rank;
  uint2 four = past_4 ? eight.hi : eight.lo;
  bool past_2 = (four.y & LOW_HALF) <= rank;
  uint two = past_2 ? four.y : four.x;
  bool past_1 = two >> 16 <= rank;
  uint label =
      slice * SLICE_LABELS + 8 * past_8 + 4 * past_4 + 2 * past_2 + past_1;

#if SORTED
  uint next = !past_2 ? four.y : !past_4 ? eight.z : !past_8 ? counts.s4 : area;
  uint start = past_1 ? two >> 16 : two & LOW_HALF;
  uint end = past_1 ? next & LOW_HALF : two >> 16;

  /* A bucket is known to be full only if a later one has samples. */
  *to = end < area && end - rank <= rank - start
      ? (end - 1 - rank) << LABEL_BITS | label | FROM_THE_END
      : (rank - start) << LABEL_BITS | label;
#else
  *to = label;
#endif
}

typedef union {
  uint4 words;
  ushort rows[BLOCK_ROWS];
} Ranks;

/* A block is cut into @runs. With @finds_ranks only the first slice runs, since
 * its second counter is the number of zeros. */
ALWAYS_INLINE void
slide (WAVE_ARGUMENTS, __local LineCounts *table, int runs, bool finds_ranks)
{
  int slices = finds_ranks ? 1 : wave.slices, side = 2 * pass.radius + 1;
  int slice = get_global_id (0) % slices;
  int block = get_global_id (0) / slices % wave.blocks;
  int run = get_global_id (0) / slices / wave.blocks, index = run / runs;
  __local const LineCounts *singles = fill_singles (table, slice);

  if (index >= wave.n_tiles)
    return;

  Tile tile = FIND_TILE (wave.first_tile + index);
  int first = run % runs * tile.width / runs;
  int end = (run % runs + 1) * tile.width / runs;
  if (!tile.is_filtered || block * BLOCK_ROWS >= tile.height || first == end)
    return;

  __global uchar *own = TILE_SCRATCH (index);
  __global const uint4 *checkpoints = find_checkpoint (own, wave, block, 0);
  __global uint *picks =
      (__global uint *) (own + wave.picks) + block * BLOCK_ROWS * tiling.width;
  __global uint4 *block_ranks =
      (__global uint4 *) (own + wave.ranks) + block * tiling.width;
  Windows windows;

  windows.top = 0;
  UNROLL
  for (int row = 0; row < BLOCK_ROWS - 1; row++)
    windows.gained[row] = windows.lost[row] = BIAS;

  /* The first column is counted twice, so that every move has one to drop. */
  WARM_UP_UNROLL
  for (int x = first - 1; x < first + side - 1; x++) {
    add_column (&windows, singles,
        read_column (checkpoints, wave, slice, max (x, first)), 1);
  }

  /* Reading a column ahead hides the wait for memory. */
  Column left = read_column (checkpoints, wave, slice, first);
  Column right = read_column (checkpoints, wave, slice, first + side - 1);
  for (int x = first; x < end; x++) {
    Column leaving = left, entering = right;
    Ranks ranks;

    left = read_column (checkpoints, wave, slice, x);
    right =
        read_column (checkpoints, wave, slice, min (x + 1, end - 1) + side - 1);
    if (IGNORE_ZERO && !finds_ranks)
      ranks.words = block_ranks[x];
    add_column (&windows, singles, leaving, -1);
    add_column (&windows, singles, entering, 1);

    WindowCounts counts = windows.top;
    UNROLL
    for (int row = 0; row < BLOCK_ROWS; row++) {
      if (row > 0)
        counts +=
            widen (windows.gained[row - 1]) - widen (windows.lost[row - 1]);
      if (finds_ranks)
        ranks.rows[row] = rank_among (pass, side * side, counts.s0 >> 16);
      else
        pick (counts, IGNORE_ZERO ? ranks.rows[row] : pass.rank, side * side,
            slice == slices - 1, slice, &picks[row * tiling.width + x]);
    }
    if (finds_ranks)
      block_ranks[x] = ranks.words;
  }
}

#define SLIDE(runs, finds_ranks) \
  __local LineCounts table[2 * LABELS]; \
  slide (in, in_offset, in_stride, out, out_offset, out_stride, pass, tiling, \
      scratch, wave, table, runs, finds_ranks)

#if IGNORE_ZERO
__kernel void
find_ranks (WAVE_ARGUMENTS)
{
  SLIDE (wave.rank_runs, true);
}
#endif

__kernel void
count_rows (WAVE_ARGUMENTS)
{
  SLIDE (wave.runs, false);
}
